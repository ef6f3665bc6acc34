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
		{"slice", "", sliced, sliceTable},
		{"thread_slice", withContext, sliced, threadSliceTable},
		{"process_slice", withContext, sliced, processSliceTable},
		{"ancestor_slice", "", sliced, ancestorTable},
		{"descendant_slice", "", sliced, descendantTable},
		{"expected_frame_timeline_slice", "", sliced, expectedTimelineTable},
		{"actual_frame_timeline_slice", "", sliced, actualTimelineTable},
		{"track", "", 0, trackTable},
		{"thread_track", "", 0, scopedTracks(false, trace.ThreadScope)},
		{"process_track", "", 0, scopedTracks(false, trace.ProcessScope)},
		{"thread", "", 0, threadTable},
		{"process", "", 0, processTable},
		{"sched", "", trace.SchedTable, schedTable},
		{"sched_slice", "", trace.SchedTable, schedTable},
		{"thread_state", "", trace.StateTable, stateTable},
		{"counter", "", trace.CounterTable | trace.BulkCounters, counterTable},
		{"counter_track", "", 0, counterTrackTable},
		{"thread_counter_track", "", 0, scopedTracks(true, trace.ThreadScope)},
		{"process_counter_track", "", 0, scopedTracks(true, trace.ProcessScope)},
		{"cpu_counter_track", "", 0, scopedTracks(true, trace.CPUScope)},
		{"gpu_counter_track", "", 0, scopedTracks(true, trace.GPUScope)},
		{"trace_bounds", "", 0, boundsTable},
		{"package_list", "", 0, packageTable},
		{"android_logs", "", trace.LogTable, logTable},
		{"perf_sample", "", trace.StackTables, sampleTable},
		{"heap_profile_allocation", "", trace.StackTables, allocationTable},
		{"stack_profile_callsite", "", 0, callsiteTable},
		{"stack_profile_frame", "", 0, frameTable},
		{"stack_profile_mapping", "", 0, mappingTable},
		{"args", "", sliced | trace.ArgTable, argTable},
		{"flow", "", sliced | trace.ArgTable, flowTable},
		{"ftrace_event", "", trace.RawTable, rawTable},
		{"stats", "", 0, statsTable},
		{"metadata", "", 0, metadataTable},
		{"cpu", "", 0, cpuTable},
		{"cpu_freq", "", 0, frequencyTable},
		{"android_game_intervention_list", "", 0, gameTable},
		{"android_aflags", "android.aflags", 0, flagTable},
		{"cpu_track", "", 0, scopedTracks(false, trace.CPUScope)},
		{"gpu_track", "", 0, scopedTracks(false, trace.GPUScope)},
		{"heap_graph_object", "", trace.HeapTable, objectTable},
		{"heap_graph_class", "", trace.HeapTable, classTable},
		{"heap_graph_reference", "", trace.HeapTable, referenceTable},
		{"heap_graph_dominator_tree", "android.memory.heap_graph.dominator_tree", trace.HeapTable, dominatorTable},
		{"android_heap_graph_class_summary_tree", "android.memory.heap_graph.class_summary_tree", trace.HeapTable, classTreeTable},
		{"_class_dominance", "", trace.HeapTable, classDominanceTable},
		{"_stack_tree", "", trace.StackTables, stackTreeTable},
		{"_sampler", "", 0, samplerTable},
		{"android_startup_processes", "android.startup.startups", sliced, startupProcessTable},
		{"android_frames", "android.frames.timeline", sliced, androidFrameTable},
		{"android_startups", "android.startup.startups", sliced, startupTable},
		{"android_monitor_contention", "android.monitor_contention", sliced, contentionTable},
		{"android_binder_txns", "android.binder", sliced, binderTable},
		{"android_garbage_collection_events", "android.garbage_collection", sliced | trace.CounterTable | trace.BulkCounters | trace.StateTable, collectionTable},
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
