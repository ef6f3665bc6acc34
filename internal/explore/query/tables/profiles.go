package tables

import (
	"github.com/capture/capture/internal/explore/query/vtab"
	"github.com/capture/capture/internal/model/trace"
)

func sampleTable(t *trace.Trace) vtab.Table {
	at := func(row int) *trace.Sample { return t.AllSamples().At(trace.SampleID(row)) }
	return vtab.Table{Rows: t.AllSamples().Len, Columns: []vtab.Column{
		vtab.RowNumber("id"),
		integer("ts", func(row int) int64 { return at(row).TS }),
		optional("utid", trace.NoThread, func(row int) trace.ThreadID { return at(row).Thread }),
		integer("cpu", func(row int) uint32 { return at(row).CPU }),
		text("cpu_mode", func(row int) string { return t.Text(at(row).Mode) }),
		optional("callsite_id", trace.NoCallsite, func(row int) trace.CallsiteID { return at(row).Callsite }),
		text("unwind_error", func(row int) string { return t.Text(at(row).UnwindError) }),
		integer("perf_session_id", func(row int) uint16 { return at(row).Session }),
		hidden("_measures_cpu", flag("", func(row int) bool { return measuresCPU(t, at(row)) })),
	}}
}

// measuresCPU goes by the sample's own profiler, since another in the trace may count page faults or switches.
func measuresCPU(t *trace.Trace, s *trace.Sample) bool {
	base := t.Timebase
	if int(s.Sampler) < len(t.Samplers) {
		base = t.Samplers[s.Sampler]
	}
	return base.CountsTime() || base.Name == "" || base.Name == "cpu-cycles" || base.Name == "instructions"
}

func allocationTable(t *trace.Trace) vtab.Table {
	at := func(row int) *trace.Allocation { return t.Allocations.At(trace.AllocID(row)) }
	return vtab.Table{Rows: t.Allocations.Len, Columns: []vtab.Column{
		vtab.RowNumber("id"),
		integer("ts", func(row int) int64 { return at(row).TS }),
		optional("upid", trace.NoProcess, func(row int) trace.ProcessID { return at(row).Process }),
		text("heap_name", func(row int) string { return t.Text(at(row).Heap) }),
		optional("callsite_id", trace.NoCallsite, func(row int) trace.CallsiteID { return at(row).Callsite }),
		integer("count", func(row int) int64 { return at(row).Count }),
		integer("size", func(row int) int64 { return at(row).Size }),
	}}
}

func callsiteTable(t *trace.Trace) vtab.Table {
	return listTable(t.Callsites,
		vtab.RowNumber("id"),
		integer("depth", func(row int) int32 { return t.Callsites[row].Depth }),
		optional("parent_id", trace.NoCallsite, func(row int) trace.CallsiteID { return t.Callsites[row].Parent }),
		integer("frame_id", func(row int) trace.FrameID { return t.Callsites[row].Frame }),
	)
}

func frameTable(t *trace.Trace) vtab.Table {
	return listTable(t.Frames,
		vtab.RowNumber("id"),
		text("name", func(row int) string { return t.Text(t.Frames[row].Name) }),
		integer("mapping", func(row int) trace.MappingID { return t.Frames[row].Mapping }),
		integer("rel_pc", func(row int) uint64 { return t.Frames[row].RelPC }),
		restored("deobfuscated_name", func(row int) (string, string) { return t.Text(t.Frames[row].Name), t.OriginalName(t.Frames[row]) }),
	)
}

func mappingTable(t *trace.Trace) vtab.Table {
	return listTable(t.Mappings,
		vtab.RowNumber("id"),
		text("build_id", func(row int) string { return t.Mappings[row].BuildID }),
		integer("exact_offset", func(row int) uint64 { return t.Mappings[row].ExactOffset }),
		integer("start_offset", func(row int) uint64 { return t.Mappings[row].StartOffset }),
		integer("start", func(row int) uint64 { return t.Mappings[row].Start }),
		integer("end", func(row int) uint64 { return t.Mappings[row].End }),
		integer("load_bias", func(row int) uint64 { return t.Mappings[row].LoadBias }),
		text("name", func(row int) string { return t.Mappings[row].Name }),
	)
}
