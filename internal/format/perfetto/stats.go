package perfetto

import (
	"cmp"
	"slices"

	"github.com/capture/capture/internal/model/trace"
)

// The severities of stats.
const info, lost, fault = "info", "data_loss", "error"

// The names of stats that are set in more than one place.
const filteredOut, emptyPages, setupErrors = "traced_buf_bytes_filtered_out", "ftrace_abi_errors_skipped_zero_data_length", "ftrace_setup_errors"

// statField is a field whose value is a row of stats.
type statField struct {
	number         uint
	name, severity string
}

var (
	bufferStats = []statField{
		{1, "bytes_written", info}, {2, "chunks_written", info}, {3, "chunks_overwritten", info}, {4, "write_wrap_count", info},
		{5, "patches_succeeded", info}, {6, "patches_failed", lost}, {7, "readaheads_succeeded", info}, {8, "readaheads_failed", info},
		{9, "abi_violations", lost}, {10, "chunks_rewritten", info}, {11, "chunks_committed_out_of_order", info}, {12, "buffer_size", info},
		{13, "bytes_overwritten", info}, {14, "bytes_read", info}, {15, "padding_bytes_written", info}, {16, "padding_bytes_cleared", info},
		{17, "chunks_read", info}, {18, "chunks_discarded", info}, {19, "trace_writer_packet_loss", lost},
	}
	serviceStats = []statField{
		{2, "producers_connected", info}, {3, "producers_seen", info}, {4, "data_sources_registered", info}, {5, "data_sources_seen", info},
		{6, "tracing_sessions", info}, {7, "total_buffers", info}, {8, "chunks_discarded", info}, {9, "patches_discarded", info},
		{12, "flushes_requested", info}, {13, "flushes_succeeded", info}, {14, "flushes_failed", lost},
	}
	// kernelStats have the severity of their change over the trace.
	kernelStats = []statField{
		{2, "entries", info}, {3, "overrun", lost}, {4, "commit_overrun", fault}, {5, "bytes_read", info}, {8, "dropped_events", fault}, {9, "read_events", info},
	}
	filterStats = []statField{
		{1, "input_packets", info}, {2, "input_bytes", info}, {3, "output_bytes", info}, {4, "errors", fault}, {5, "time_taken_ns", info},
	}
	logStatFields = []statField{{1, "total", info}, {2, "failed", fault}, {3, "skipped", info}}
	heapStats     = []statField{
		{4, "rejected_concurrent", fault}, {6, "client_disconnected", info}, {7, "buffer_overran", lost}, {8, "buffer_corrupted", fault},
		{10, "hit_guardrail", fault}, {14, "client_error", fault},
	}
)

// figures gathers stats and metadata, for SQL.
type figures struct {
	*trace.Builder
	writers map[uint32]*writerLoss
	// buffers has the one that each sequence wrote to.
	buffers map[uint32]int64
	facts   metadataState
}

// writerLoss counts a sequence's gaps, its packets that depend on earlier ones, and those of them that were dropped for that.
type writerLoss struct {
	gaps, dependent, dropped int64
	gaveSetupErrors          bool
}

func newFigures(b *trace.Builder) *figures {
	f := &figures{Builder: b, writers: map[uint32]*writerLoss{}, buffers: map[uint32]int64{}}
	b.Trace.Figures = trace.Figures{Stats: map[string]*trace.Stat{}, Metadata: map[string][]trace.Value{}}
	var empty message
	f.setAll("traced_", serviceStats, trace.NoIndex, &empty)
	f.setAll("android_log_num_", logStatFields, trace.NoIndex, &empty)
	f.setAll("filter_", filterStats, trace.NoIndex, &empty)
	f.stat(filteredOut, info)
	for prefix, fields := range map[string][]statField{"traced_buf_": bufferStats, "heapprofd_": heapStats} {
		for _, field := range fields {
			f.stat(prefix+field.name, field.severity)
		}
	}
	for _, field := range kernelStats {
		f.kernelStat(field)
	}
	for _, name := range []string{
		"ftrace_cpu_has_data_loss", "perf_cpu_lost_records", "traced_buf_sequence_packet_loss", "traced_buf_incremental_sequences_dropped",
		"long_trace_mode_bytes_overwritten",
	} {
		f.stat(name, lost)
	}
	for name, severity := range map[string]string{
		"traced_final_flush_succeeded": info, "traced_final_flush_failed": lost, "perf_samples_skipped": info, "traced_clone_trigger_timestamp_ns": info,
		emptyPages: info, setupErrors: "notice",
	} {
		f.stat(name, severity)[trace.NoIndex] = 0
	}
	return f
}

// stat returns the values of one. The severity counts only the first time.
func (f *figures) stat(name, severity string) map[int64]int64 {
	stats := f.Trace.Figures.Stats
	if stats[name] == nil {
		stats[name] = &trace.Stat{Severity: severity, Values: map[int64]int64{}}
	}
	return stats[name].Values
}

func (f *figures) kernelStat(field statField) (begin, end, delta map[int64]int64) {
	name := "ftrace_cpu_" + field.name
	return f.stat(name+"_begin", info), f.stat(name+"_end", info), f.stat(name+"_delta", field.severity)
}

func (f *figures) setAll(prefix string, fields []statField, index int64, m *message) {
	for _, field := range fields {
		f.stat(prefix+field.name, field.severity)[index] = m.int(field.number)
	}
}

func (f *figures) read(p *packet, b *block, isDropped bool) {
	const ftraceStats, traceStats, heapProfile, log, sample = 34, 35, 37, 39, 66
	writer := f.writers[p.sequence]
	if writer == nil { // the first packet of every sequence says that some were lost
		writer = &writerLoss{}
		f.writers[p.sequence] = writer
	} else if p.dropped {
		writer.gaps++
	}
	writer.dependent += int64(flagOf(p.flags&needsState != 0))
	if isDropped {
		writer.dropped++
		return
	}
	if p.kind == ftracePayload {
		if in := &b.bundles[p.bundle]; in.followsLoss {
			f.stat("ftrace_cpu_has_data_loss", lost)[int64(in.cpu)] = 1
		}
		return
	}
	switch m := parse(p.payload); p.kind {
	case ftraceStats:
		f.readKernel(&m, writer)
	case traceStats:
		f.readService(&m)
	case heapProfile:
		for entry := range each(p.payload, heapDumps) {
			for dump, i := parse(entry), 0; i < len(heapStats); i++ {
				if field := heapStats[i]; dump.bool(field.number) {
					f.stat("heapprofd_"+field.name, field.severity)[dump.int(dumpPID)] = dump.int(field.number)
				}
			}
		}
	case log:
		if stats := m.message(logStats); m.has(logStats) {
			f.setAll("android_log_num_", logStatFields, trace.NoIndex, &stats)
		}
	case sample:
		if records := m.int(sampleRecordsLost); records > 0 {
			f.stat("perf_cpu_lost_records", lost)[m.int(sampleCPU)] += records
		} else if reason := m.uint(sampleSkipReason); reason == 1 || reason == 2 { // in reading or in unwinding
			f.stat("perf_samples_skipped", info)[trace.NoIndex]++
		}
	default:
		f.readMetadata(p, &m)
	}
}

func (f *figures) readKernel(m *message, writer *writerLoss) {
	const startPhase, endPhase = 1, 2
	if m.uint(ftraceStatsPhase) == startPhase && !writer.gaveSetupErrors { // each flush repeats them
		writer.gaveSetupErrors = f.readSetupErrors(m)
	}
	if slices.Contains(appendInts(nil, m.data, ftraceStatsParseErrors), zeroLengthPage) {
		f.stat(emptyPages, info)[trace.NoIndex]++
	}
	for entry := range each(m.data, ftraceStatsCPUs) {
		stats := parse(entry)
		for cpu, i := stats.int(cpuStatsCPU), 0; i < len(kernelStats); i++ {
			begin, end, delta := f.kernelStat(kernelStats[i])
			switch value := stats.int(kernelStats[i].number); m.uint(ftraceStatsPhase) {
			case startPhase:
				begin[cpu] = value
			case endPhase:
				if end[cpu] = value; hasKey(begin, cpu) {
					delta[cpu] = value - begin[cpu]
				}
			}
		}
	}
}

func hasKey(values map[int64]int64, key int64) bool {
	_, ok := values[key]
	return ok
}

func (f *figures) readService(m *message) {
	const filter, filteredBytes, writers, writerSequence, writerBuffer, succeeded, failed = 11, 20, 18, 1, 4, 1, 2
	f.setAll("traced_", serviceStats, trace.NoIndex, m)
	f.stat("traced_final_flush_succeeded", info)[trace.NoIndex] += int64(flagOf(m.uint(statsFinalFlush) == succeeded))
	f.stat("traced_final_flush_failed", lost)[trace.NoIndex] += int64(flagOf(m.uint(statsFinalFlush) == failed))
	for i, entry := range slices.Collect(each(m.data, statsBuffers)) {
		buffer := parse(entry)
		f.setAll("traced_buf_", bufferStats, int64(i), &buffer)
	}
	if stats := m.message(filter); m.has(filter) {
		f.setAll("filter_", filterStats, trace.NoIndex, &stats)
		for i, size := range appendInts(nil, stats.data, filteredBytes) {
			f.stat(filteredOut, info)[int64(i)] = int64(size)
		}
	}
	for entry := range each(m.data, writers) {
		writer := parse(entry)
		f.buffers[uint32(writer.uint(writerSequence))] = writer.int(writerBuffer)
	}
}

func (f *figures) finish(clock clockID) {
	t := f.Trace
	for sequence, buffer := range f.buffers {
		w := cmp.Or(f.writers[sequence], &writerLoss{})
		f.stat("traced_buf_sequence_packet_loss", lost)[buffer] += w.gaps
		f.stat("traced_buf_incremental_sequences_dropped", lost)[buffer] += int64(flagOf(w.dependent > 0 && w.dropped == w.dependent))
	}
	for i, buffer := range t.Loss.Buffers {
		if t.Setup.Streams && buffer.BytesOverwritten > 0 {
			f.stat("long_trace_mode_bytes_overwritten", lost)[int64(i)] = int64(buffer.BytesOverwritten)
		}
	}
	f.stat("perf_samples_skipped_dataloss", lost)[trace.NoIndex] = int64(t.Loss.SamplesSkipped)
	f.stat("heapprofd_missing_packet", fault)[trace.NoIndex] = int64(t.Loss.HeapPacketsLost)
	f.finishMetadata(clock)
}
