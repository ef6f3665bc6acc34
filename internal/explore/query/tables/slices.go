package tables

import (
	"encoding/binary"
	"hash/fnv"
	"slices"

	"github.com/capture/capture/internal/explore/query/vtab"
	"github.com/capture/capture/internal/model/trace"
)

// sliceColumns are those from id to arg_set_id, which every kind of slice has.
func sliceColumns(t *trace.Trace) []vtab.Column {
	at := func(row int) trace.Slice { return t.Slices.At(trace.SliceID(row)) }
	category := text("category", func(row int) string { return t.Category(at(row).Category) })
	return []vtab.Column{
		vtab.RowNumber("id"),
		integer("ts", func(row int) int64 { return at(row).TS }),
		integer("dur", func(row int) int64 { return at(row).Dur }),
		integer("track_id", func(row int) trace.TrackID { return at(row).Track }),
		category,
		text("name", func(row int) string { return t.Text(at(row).Name) }),
		integer("depth", func(row int) uint16 { return at(row).Depth }),
		optional("parent_id", trace.NoSlice, func(row int) trace.SliceID { return at(row).Parent }),
		argSetColumn(t),
		hidden("slice_id", vtab.RowNumber("")),
		hidden("cat", category),
	}
}

func sliceTable(t *trace.Trace) vtab.Table {
	return vtab.Table{Rows: t.Slices.Len, Columns: append(sliceColumns(t),
		nullable("thread_ts", func(row int) (int64, bool) { return t.SliceThreadStart(trace.SliceID(row)) }),
		nullable("thread_dur", func(row int) (int64, bool) { return t.SliceThreadDur(trace.SliceID(row)) }),
	)}
}

// slicesIn derives the slices on tracks of one scope, and gives their columns with the track's name.
func slicesIn(t *trace.Trace, scope trace.Scope) (*derived[trace.SliceID], []vtab.Column) {
	ids := where(t.Slices.Len(), func(id trace.SliceID) bool { return t.Tracks[t.Slices.Track(id)].Scope == scope })
	return ids, append(through(sliceTable(t).Columns, ids.at),
		text("track_name", func(row int) string { return t.Tracks[t.Slices.Track(ids.at(row))].Name }))
}

func threadSliceTable(t *trace.Trace) vtab.Table {
	ids, columns := slicesIn(t, trace.ThreadScope)
	return ids.table(columns,
		borrow(threadTable(t), func(row int) trace.ThreadID { return t.SliceThread(ids.at(row)) },
			rename{"utid", "utid"}, rename{"tid", "tid"}, rename{"name", "thread_name"}, rename{"is_main_thread", "is_main_thread"}),
		processOfSlice(t, ids.at))
}

func processSliceTable(t *trace.Trace) vtab.Table {
	ids, columns := slicesIn(t, trace.ProcessScope)
	return ids.table(columns, processOfSlice(t, ids.at))
}

func processOfSlice(t *trace.Trace, slice func(row int) trace.SliceID) []vtab.Column {
	return borrow(processTable(t), func(row int) trace.ProcessID { return t.SliceProcess(slice(row)) },
		rename{"upid", "upid"}, rename{"pid", "pid"}, rename{"name", "process_name"})
}

func ancestorTable(t *trace.Trace) vtab.Table {
	return relativesTable(t, func(id trace.SliceID) (ancestors []trace.SliceID) {
		for id = t.Slices.Parent(id); id != trace.NoSlice; id = t.Slices.Parent(id) {
			ancestors = append(ancestors, id)
		}
		slices.Reverse(ancestors)
		return ancestors
	})
}

func descendantTable(t *trace.Trace) vtab.Table { return relativesTable(t, t.Descendants) }

func relativesTable(t *trace.Trace, relatives func(trace.SliceID) []trace.SliceID) vtab.Table {
	table := sliceTable(t)
	table.Columns = slices.DeleteFunc(table.Columns, isHidden)
	table.Call = func(id int64) (rows []int32) {
		if id < 0 || id >= int64(t.Slices.Len()) {
			return nil
		}
		for _, relative := range relatives(trace.SliceID(id)) {
			rows = append(rows, int32(relative))
		}
		return rows
	}
	return table
}

// timeline derives the expected or actual frames, and gives the columns that both have.
func timeline(t *trace.Trace, actual bool) (*derived[trace.TimelineID], []vtab.Column) {
	ids := where(t.Timeline.Len(), func(id trace.TimelineID) bool { return t.Timeline.At(id).Actual == actual })
	at := func(row int) *trace.TimelineFrame { return t.Timeline.At(ids.at(row)) }
	return ids, append(through(sliceColumns(t), func(row int) trace.SliceID { return at(row).Slice }),
		integer("display_frame_token", func(row int) int64 { return at(row).DisplayToken }),
		nullable("surface_frame_token", func(row int) (int64, bool) { return at(row).SurfaceToken, !at(row).IsDisplay }),
		optional("upid", trace.NoProcess, func(row int) trace.ProcessID { return at(row).Process }),
		text("layer_name", func(row int) string { return t.Text(at(row).Layer) }),
	)
}

func expectedTimelineTable(t *trace.Trace) vtab.Table {
	ids, columns := timeline(t, false)
	return ids.table(columns)
}

func actualTimelineTable(t *trace.Trace) vtab.Table {
	ids, columns := timeline(t, true)
	at := func(row int) *trace.TimelineFrame { return t.Timeline.At(ids.at(row)) }
	return ids.table(columns, []vtab.Column{
		text("present_type", func(row int) string { return at(row).Present.String() }),
		flag("on_time_finish", func(row int) bool { return at(row).OnTimeFinish }),
		flag("gpu_composition", func(row int) bool { return at(row).GPUComposition }),
		text("jank_type", func(row int) string { return at(row).Jank.String() }),
		text("jank_severity_type", func(row int) string { return at(row).Severity.String() }),
		text("prediction_type", func(row int) string { return at(row).Prediction.String() }),
		text("jank_tag", func(row int) string { return at(row).JankTag() }),
	})
}

// stackedSliceTable gives each slice a hash of the categories and names from its track's root down to it.
func stackedSliceTable(t *trace.Trace) vtab.Table {
	stacks := derive(func() []int64 {
		all, hash := make([]int64, t.Slices.Len()+1), fnv.New64a() // the first stands for NoSlice
		var text []byte
		for id, s := range t.Slices.All() {
			text = binary.LittleEndian.AppendUint64(text[:0], uint64(all[s.Parent+1]))
			text = append(append(append(text, t.Category(s.Category)...), 0), t.Text(s.Name)...)
			hash.Reset()
			hash.Write(text)
			all[id+1] = int64(hash.Sum64()>>11) + 1 // few enough bits for any reader of JSON
		}
		return all[1:]
	})
	return stacks.table(sliceTable(t).Columns, []vtab.Column{
		integer("stack_id", stacks.at),
		integer("parent_stack_id", func(row int) int64 {
			if parent := t.Slices.Parent(trace.SliceID(row)); parent != trace.NoSlice {
				return stacks.at(int(parent))
			}
			return 0
		}),
	})
}
