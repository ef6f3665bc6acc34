// Package tables lays a trace out as the tables of Perfetto's trace_processor, with its names, its
// NULLs and its flaws.
package tables

import (
	"slices"
	"strings"

	"github.com/capture/capture/internal/explore/query/vtab"
	"github.com/capture/capture/internal/model/trace"
)

// EndColumn is a hidden column of every table with ts and dur, and holds their sum.
const EndColumn = "ts + dur"

// Definition is a table apart from any trace.
type Definition struct {
	Name string
	// Module is what trace_processor wants included before the table is used, if anything.
	Module string
	// Needs is what must be loaded of the trace.
	Needs trace.Tables
	// Shows is what its rows are made of.
	Shows trace.Subjects
	build func(*trace.Trace) vtab.Table
}

// Over returns the table for a trace. It costs nothing until the table is read.
func (d Definition) Over(t *trace.Trace) vtab.Table {
	table := d.build(t)
	table.Name = d.Name
	if i := slices.IndexFunc(table.Columns, func(c vtab.Column) bool { return c.Name == "dur" }); i >= 0 && table.Call == nil {
		ts := table.Columns[slices.IndexFunc(table.Columns, func(c vtab.Column) bool { return c.Name == "ts" })].Value
		dur := table.Columns[i].Value
		table.Columns = append(table.Columns, hidden(EndColumn, integer("", func(row int) int64 { return ts(row).Int() + dur(row).Int() })))
	}
	return table
}

// All lists the tables.
func All() []Definition {
	const sliced, withContext = trace.SliceTable, "slices.with_context"
	return []Definition{
		{"slice", "", sliced, trace.AnySlices, sliceTable},
		{"thread_slice", withContext, sliced, trace.ThreadSlices, threadSliceTable},
		{"process_slice", withContext, sliced, trace.ProcessSlices, processSliceTable},
		{"ancestor_slice", "", sliced, trace.AnySlices, ancestorTable},
		{"descendant_slice", "", sliced, trace.AnySlices, descendantTable},
		{"slice_with_stack_id", "slices.stack", sliced, trace.AnySlices, stackedSliceTable},
		{"expected_frame_timeline_slice", "", sliced, trace.FrameRows, expectedTimelineTable},
		{"actual_frame_timeline_slice", "", sliced, trace.FrameRows, actualTimelineTable},
		{"track", "", 0, trace.AnySlices | trace.AnyCounters, trackTable},
		{"thread_track", "", 0, trace.ThreadSlices, scopedTracks(false, trace.ThreadScope)},
		{"process_track", "", 0, trace.ProcessSlices, scopedTracks(false, trace.ProcessScope)},
		{"thread", "", 0, trace.TaskRows, threadTable},
		{"process", "", 0, trace.TaskRows, processTable},
		{"sched", "", trace.SchedTable, trace.SchedRows, schedTable},
		{"sched_slice", "", trace.SchedTable, trace.SchedRows, schedTable},
		{"thread_state", "", trace.StateTable, trace.SchedRows, stateTable},
		{"counter", "", trace.CounterTable | trace.BulkCounters, trace.AnyCounters, counterTable},
		{"counter_track", "", 0, trace.AnyCounters, counterTrackTable},
		{"thread_counter_track", "", 0, trace.TaskCounters, scopedTracks(true, trace.ThreadScope)},
		{"process_counter_track", "", 0, trace.TaskCounters, scopedTracks(true, trace.ProcessScope)},
		{"cpu_counter_track", "", 0, trace.OtherCounters, scopedTracks(true, trace.CPUScope)},
		{"gpu_counter_track", "", 0, trace.OtherCounters, scopedTracks(true, trace.GPUScope)},
		{"trace_bounds", "", 0, trace.DeviceRows, boundsTable},
		{"package_list", "", 0, trace.DeviceRows, packageTable},
		{"android_logs", "", trace.LogTable, trace.LogRows, logTable},
		{"perf_sample", "", trace.StackTables, trace.StackRows, sampleTable},
		{"heap_profile_allocation", "", trace.StackTables, trace.StackRows, allocationTable},
		{"stack_profile_callsite", "", 0, trace.StackRows, callsiteTable},
		{"stack_profile_frame", "", 0, trace.StackRows, frameTable},
		{"stack_profile_mapping", "", 0, trace.StackRows, mappingTable},
		{"args", "", sliced | trace.ArgTable, trace.ArgRows, argTable},
		{"flow", "", sliced | trace.ArgTable, trace.FlowRows | trace.AnySlices, flowTable},
		{"ftrace_event", "", trace.RawTable, trace.RawRows, rawTable},
		{"stats", "", trace.FigureTable, trace.FigureRows, statsTable},
		{"metadata", "", trace.FigureTable, trace.FigureRows, metadataTable},
		{"cpu", "", 0, trace.DeviceRows, cpuTable},
		{"cpu_freq", "", 0, trace.DeviceRows, frequencyTable},
		{"android_game_intervention_list", "", 0, trace.DeviceRows, gameTable},
		{"android_aflags", "android.aflags", 0, trace.DeviceRows, flagTable},
		{"cpu_track", "", 0, trace.OtherSlices, scopedTracks(false, trace.CPUScope)},
		{"gpu_track", "", 0, trace.OtherSlices, scopedTracks(false, trace.GPUScope)},
		{"heap_graph", "", 0, trace.HeapRows, graphTable},
		{"heap_graph_object", "", trace.HeapTable, trace.HeapRows, objectTable},
		{"heap_graph_class", "", trace.HeapTable, trace.HeapRows, classTable},
		{"heap_graph_reference", "", trace.HeapTable, trace.HeapRows, referenceTable},
		{"heap_graph_dominator_tree", "android.memory.heap_graph.dominator_tree", trace.HeapTable, trace.HeapRows, dominatorTable},
		{"android_heap_graph_class_summary_tree", "android.memory.heap_graph.class_summary_tree", trace.HeapTable, trace.HeapRows, classTreeTable},
		{"_class_dominance", "", trace.HeapTable, trace.HeapRows, classDominanceTable},
		{"_stack_tree", "", trace.StackTables, trace.StackRows, stackTreeTable},
		{"_sampler", "", 0, trace.StackRows, samplerTable},
		{"android_startup_processes", "android.startup.startups", sliced, trace.ThreadSlices | trace.ProcessSlices, startupProcessTable},
		{"android_frames", "android.frames.timeline", sliced, trace.ThreadSlices | trace.FrameRows, androidFrameTable},
		{"android_startups", "android.startup.startups", sliced, trace.ThreadSlices | trace.ProcessSlices, startupTable},
		{"android_monitor_contention", "android.monitor_contention", sliced, trace.ThreadSlices, contentionTable},
		{"android_binder_txns", "android.binder", sliced, trace.ThreadSlices, binderTable},
		{"android_garbage_collection_events", "android.garbage_collection", sliced | trace.CounterTable | trace.BulkCounters | trace.StateTable, trace.ThreadSlices | trace.SchedRows, collectionTable},
	}
}

// Find returns the table with a name, in any case.
func Find(name string) (Definition, bool) {
	all := All()
	if i := slices.IndexFunc(all, func(d Definition) bool { return strings.EqualFold(d.Name, name) }); i >= 0 {
		return all[i], true
	}
	return Definition{}, false
}

// Columns lists those of "SELECT *".
func (d Definition) Columns() []vtab.Column {
	return slices.DeleteFunc(d.build(&trace.Trace{}).Columns, isHidden)
}

// IsFunction reports whether the table takes an argument.
func (d Definition) IsFunction() bool { return d.build(&trace.Trace{}).Call != nil }
