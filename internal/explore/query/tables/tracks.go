package tables

import (
	"slices"
	"strings"

	"github.com/capture/capture/internal/explore/query/vtab"
	"github.com/capture/capture/internal/model/trace"
)

// trackArguments returns a track's dimensions for twice its id, and its source for one more.
func trackArguments(t *trace.Trace, set int64) []trace.Value {
	if set/2 >= int64(len(t.Tracks)) {
		return nil
	}
	track, given := &t.Tracks[set/2], t.TrackArguments[trace.TrackID(set/2)]
	if set%2 == 1 {
		if given.Source == nil && track.Description != "" {
			return []trace.Value{trace.TextValue("description", track.Description)}
		}
		return given.Source
	}
	var values []trace.Value
	if owner := [...]trace.Value{
		trace.ThreadScope: {Key: "utid", Number: int64(track.Thread)}, trace.ProcessScope: {Key: "upid", Number: int64(track.Process)},
		trace.CPUScope: {Key: "cpu", Number: int64(track.Core)}, trace.GPUScope: {Key: "gpu", Number: int64(track.Core)},
	}[track.Scope]; owner.Key != "" {
		values = append(values, owner)
	}
	if strings.HasPrefix(track.Type, "atrace_") {
		values = append(values, trace.TextValue("name", track.Name))
	}
	return append(values, given.Dimensions...)
}

// HasAllArguments reports whether the tracks of a type have the dimensions and the source that trace_processor gives them.
// The others have only their owner.
func HasAllArguments(trackType string) bool {
	return strings.HasSuffix(trackType, "_track_event") || slices.Contains([]string{
		trace.ThreadTrack, trace.AtraceCounter, trace.CPUFrequencyTrack, trace.CPUIdleTrack, trace.CPULimitTrack, "cpu_min_frequency_limit",
		"cpu_idle_state", "cpu_irq", "cpu_softirq", "perf_cpu_counter", "oom_score_adj", "triggers", "thread_time", "thread_instructions",
	}, trackType)
}

func trackTable(t *trace.Trace) vtab.Table {
	set := func(name string, which int) vtab.Column {
		return nullable(name, func(row int) (int, bool) {
			return t.Slices.Len() + t.Raw.Len() + 2*row + which, len(trackArguments(t, int64(2*row+which))) > 0
		})
	}
	return listTable(t.Tracks,
		vtab.RowNumber("id"),
		text("name", func(row int) string { return t.Tracks[row].Name }),
		text("type", func(row int) string { return t.Tracks[row].Type }),
		set("dimension_arg_set_id", 0),
		optional("parent_id", trace.NoTrack, func(row int) trace.TrackID { return t.Tracks[row].Parent }),
		set("source_arg_set_id", 1), machineColumn(),
	)
}

func counterTrackColumns(t *trace.Trace) []vtab.Column {
	return append(trackTable(t).Columns,
		text("unit", func(row int) string { return t.Tracks[row].Unit }),
		text("description", func(row int) string { return t.Tracks[row].Description }),
		hidden("_source_name", text("", func(row int) string { return t.Tracks[row].SourceName })),
	)
}

func counterTrackTable(t *trace.Trace) vtab.Table {
	ids := where(len(t.Tracks), func(id trace.TrackID) bool { return t.Tracks[id].IsCounter })
	return ids.table(through(counterTrackColumns(t), ids.at))
}

// scopedTracks makes the table of slice or counter tracks in a scope, with a column for their owner.
func scopedTracks(counters bool, scope trace.Scope) func(*trace.Trace) vtab.Table {
	return func(t *trace.Trace) vtab.Table {
		columns := trackTable(t).Columns
		if counters {
			columns = counterTrackColumns(t)
		}
		if scope != trace.GPUScope { // as in trace_processor, though it can still be named
			columns[3] = hidden(columns[3].Name, columns[3])
		}
		switch scope {
		case trace.ThreadScope:
			columns = append(columns, integer("utid", func(row int) trace.ThreadID { return t.Tracks[row].Thread }))
		case trace.ProcessScope:
			columns = append(columns, integer("upid", func(row int) trace.ProcessID { return t.Tracks[row].Process }))
		case trace.CPUScope:
			columns = append(columns, integer("cpu", func(row int) int32 { return t.Tracks[row].Core }))
		case trace.GPUScope:
			columns = append(columns, integer("gpu_id", func(row int) int32 { return t.Tracks[row].Core }))
			if !counters {
				columns = append(columns, text("scope", func(row int) string { return t.Tracks[row].Type }),
					text("description", func(row int) string { return t.Tracks[row].Description }))
			}
		}
		ids := where(len(t.Tracks), func(id trace.TrackID) bool {
			return t.Tracks[id].IsCounter == counters && t.Tracks[id].Scope == scope && t.Tracks[id].Type != trace.GPUWorkTrack // as in trace_processor
		})
		return ids.table(through(columns, ids.at))
	}
}

func counterTable(t *trace.Trace) vtab.Table {
	at := func(row int) *trace.Counter { return t.Counters.At(trace.CounterID(row)) }
	return vtab.Table{Rows: t.Counters.Len, Columns: []vtab.Column{
		vtab.RowNumber("id"),
		integer("ts", func(row int) int64 { return at(row).TS }),
		integer("track_id", func(row int) trace.TrackID { return at(row).Track }),
		fraction("value", func(row int) float64 { return at(row).Value }),
		missing("arg_set_id"),
	}}
}
