package tables

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/capture/capture/internal/base/pb"
	"github.com/capture/capture/internal/explore/query/vtab"
	"github.com/capture/capture/internal/model/trace"
)

type stat struct {
	name, severity string
	index          int64 // or -1
	value          uint64
}

func statsOf(loss *trace.Loss) []stat {
	const info, lost, fault = "info", "data_loss", "error"
	stats := []stat{
		{"traced_flushes_failed", lost, -1, loss.FlushesFailed},
		{"traced_final_flush_failed", lost, -1, uint64(vtab.Bool(loss.FinalFlushFailed).Int())},
		{"perf_samples_skipped_dataloss", lost, -1, loss.SamplesSkipped},
		{"heapprofd_missing_packet", fault, -1, uint64(loss.HeapPacketsLost)},
		{"android_log_num_failed", fault, -1, loss.LogsFailed},
	}
	for i, b := range loss.Buffers {
		add := func(name, severity string, value uint64) {
			stats = append(stats, stat{"traced_buf_" + name, severity, int64(i), value})
		}
		add("buffer_size", info, b.Size)
		add("bytes_written", info, b.BytesWritten)
		add("bytes_overwritten", info, b.BytesOverwritten)
		add("chunks_overwritten", info, b.ChunksOverwritten)
		add("chunks_discarded", info, b.ChunksDiscarded)
		add("patches_failed", lost, b.PatchesFailed)
		add("abi_violations", lost, b.ABIViolations)
		add("trace_writer_packet_loss", lost, b.WriterLoss)
	}
	byCPU := func(name string, counts map[uint64]uint64) {
		for _, cpu := range slices.Sorted(maps.Keys(counts)) {
			stats = append(stats, stat{name, lost, int64(cpu), counts[cpu]})
		}
	}
	byCPU("ftrace_cpu_overrun_delta", loss.Overruns)
	byCPU("perf_cpu_lost_records", loss.RecordsLost)
	return stats
}

func statsTable(t *trace.Trace) vtab.Table {
	stats := statsOf(&t.Loss)
	return listTable(stats,
		text("name", func(row int) string { return stats[row].name }),
		optional("idx", -1, func(row int) int64 { return stats[row].index }),
		text("severity", func(row int) string { return stats[row].severity }),
		text("source", func(int) string { return "trace" }),
		integer("value", func(row int) uint64 { return stats[row].value }),
		missing("description"),
	)
}

type fact struct {
	name, text string
	number     int64
}

func metadataTable(t *trace.Trace) vtab.Table {
	facts := derive(func() []fact {
		var config pb.TraceConfig
		_ = proto.Unmarshal(t.Config, &config) // one that does not decode has no name
		d, c := t.Device, t.Contents
		const session = "unique_session_name"
		return slices.DeleteFunc([]fact{
			{"android_build_fingerprint", d.Fingerprint, 0}, {"android_sdk_version", "", int64(d.SDK)}, {"android_soc_model", d.SoC, 0},
			{"android_device_manufacturer", d.Manufacturer, 0}, {"system_name", d.System, 0}, {"system_release", d.KernelRelease, 0},
			{"system_machine", d.Machine, 0}, {"trace_uuid", t.UUID, 0}, {session, config.GetUniqueSessionName(), 0},
			{"tracing_started_ns", "", c.Started}, {"tracing_disabled_ns", "", c.Disabled}, {"all_data_source_started_ns", "", c.AllStarted},
		}, func(f fact) bool {
			return f.text == "" && f.number == 0 && (f.name != session || config.UniqueSessionName == nil) || t.Format != trace.PerfettoFormat
		})
	})
	return facts.table([]vtab.Column{
		vtab.RowNumber("id"),
		text("name", func(row int) string { return facts.at(row).name }),
		text("key_type", func(int) string { return "single" }),
		optional("int_value", 0, func(row int) int64 { return facts.at(row).number }),
		{Name: "str_value", Kind: vtab.Text, Value: func(row int) vtab.Value {
			return map[int64]vtab.Value{0: vtab.String(facts.at(row).text)}[facts.at(row).number]
		}},
	})
}

// samplerTable has one row, which says what took the CPU samples.
func samplerTable(t *trace.Trace) vtab.Table {
	event := t.Timebase.Name
	return listTable([]trace.Timebase{t.Timebase},
		text("source", func(int) string {
			return map[bool]string{true: "linux.perf", false: "simpleperf"}[t.Format == trace.PerfettoFormat]
		}),
		flag("measures_cpu", func(int) bool {
			return t.Timebase.CountsTime() || slices.Contains([]string{"", "cpu-cycles", "instructions"}, event)
		}),
	)
}
