package tables

import (
	"slices"

	"github.com/capture/capture/internal/explore/query/vtab"
	"github.com/capture/capture/internal/model/trace"
)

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
	// A module reads these, since source_arg_set_id would warn of every type of track.
	source := func(key string) vtab.Column {
		return hidden("_"+key, text("", func(row int) string { return valueAt(t.TrackArguments[trace.TrackID(row)].Source, key).Text }))
	}
	return append(trackTable(t).Columns,
		text("unit", func(row int) string { return t.Tracks[row].Unit }),
		text("description", func(row int) string { return t.Tracks[row].Description }),
		source("raw_name"), source("subsystem_name"),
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
		nullable("arg_set_id", func(row int) (int, bool) {
			place, has := slices.BinarySearchFunc(t.CounterArguments, row, func(a trace.CounterArgument, row int) int { return int(a.Counter) - row })
			return firstProcessSet(t) + len(t.Processes) + place, has
		}),
	}}
}
