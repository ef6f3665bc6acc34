package tables

import (
	"cmp"
	"math"
	"slices"

	"github.com/capture/capture/internal/explore/query/vtab"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// frame is a row of android_frames.
type frame struct {
	id, ts, dur                     int64
	doFrame, draw, actual, expected trace.SliceID
	// process is that of the expected slice where there is a timeline, so it may be NoProcess.
	process        trace.ProcessID
	actuals, draws int
}

func androidFrameTable(t *trace.Trace) vtab.Table {
	frames := derive(func() []frame {
		if android.HasActualTimeline(t) {
			return framesWithTimeline(t)
		}
		return framesWithoutTimeline(t)
	})
	at := frames.at
	return frames.table([]vtab.Column{
		integer("frame_id", func(row int) int64 { return at(row).id }),
		integer("ts", func(row int) int64 { return at(row).ts }),
		integer("dur", func(row int) int64 { return at(row).dur }),
		integer("do_frame_id", func(row int) trace.SliceID { return at(row).doFrame }),
		integer("draw_frame_id", func(row int) trace.SliceID { return at(row).draw }),
		optional("actual_frame_timeline_id", trace.NoSlice, func(row int) trace.SliceID { return at(row).actual }),
		optional("expected_frame_timeline_id", trace.NoSlice, func(row int) trace.SliceID { return at(row).expected }),
		integer("render_thread_utid", func(row int) trace.ThreadID { return t.SliceThread(at(row).draw) }),
		integer("ui_thread_utid", func(row int) trace.ThreadID { return t.SliceThread(at(row).doFrame) }),
		integer("actual_frame_timeline_count", func(row int) int { return at(row).actuals }),
		integer("expected_frame_timeline_count", func(int) int { return 1 }),
		integer("draw_frame_count", func(row int) int { return at(row).draws }),
		optional("upid", trace.NoProcess, func(row int) trace.ProcessID { return at(row).process }),
		text("process_name", func(row int) string { return t.Processes[t.SliceProcess(at(row).doFrame)].Name }),
	})
}

// framesWithoutTimeline has a row for each draw, and numbers the rows.
func framesWithoutTimeline(t *trace.Trace) []frame {
	var rows []frame
	for _, f := range android.Frames(t) {
		if f.ID != 0 || f.DoFrame == trace.NoSlice {
			continue
		}
		ts := t.Slices.Start(f.DoFrame)
		for _, draw := range f.Draws {
			rows = append(rows, frame{int64(len(rows) + 1), ts, lastEnd(t, f.Draws) - ts, f.DoFrame, draw, trace.NoSlice, trace.NoSlice, f.Process, 0, 1})
		}
	}
	return rows
}

// framesWithTimeline has a row for each vsync id and process of an expected slice.
func framesWithTimeline(t *trace.Trace) []frame {
	frames := drawnFrames(t)
	// Without an actual slice, a frame takes the times of whichever processes drew that id.
	fallbacks := map[int64]frame{}
	for _, f := range frames {
		ts := t.Slices.Start(f.DoFrame)
		own := frame{ts: ts, dur: lastEnd(t, f.Draws) - ts}
		if others, ok := fallbacks[f.ID]; ok {
			own.widen(others.ts, others.dur)
		}
		fallbacks[f.ID] = own
	}
	var rows []frame
	for _, f := range frames {
		row := frame{f.ID, fallbacks[f.ID].ts, fallbacks[f.ID].dur, f.DoFrame, slices.Min(f.Draws), trace.NoSlice, f.Expected, f.Process, distinct(f.Actual), distinct(f.Draws)}
		if f.Expected == trace.NoSlice {
			row.process = trace.NoProcess
		}
		if len(f.Actual) > 0 {
			row.ts, row.dur, row.actual = math.MaxInt64, math.MinInt64, slices.Min(f.Actual)
		}
		for _, id := range f.Actual {
			row.widen(t.Slices.Start(id), t.Slices.At(id).Dur)
		}
		rows = append(rows, row)
	}
	order := func(a, b frame) int { return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.process, b.process)) }
	slices.SortStableFunc(rows, order)
	merged := rows[:0]
	for _, row := range rows {
		if last := len(merged) - 1; last >= 0 && order(merged[last], row) == 0 {
			merged[last].widen(row.ts, row.dur)
			merged[last].actuals += row.actuals
			merged[last].draws += row.draws
		} else {
			merged = append(merged, row)
		}
	}
	return merged
}

// drawnFrames has one frame for each vsync id and process that has both a doFrame and a draw.
func drawnFrames(t *trace.Trace) []*android.Frame {
	type key struct {
		id      int64
		process trace.ProcessID
	}
	var frames []*android.Frame
	seen := map[key]*android.Frame{}
	for _, f := range android.Frames(t) {
		f.DoFrame = f.FirstDoFrame // Perfetto takes the earliest, whether it drew or not
		first := seen[key{f.ID, f.Process}]
		if first == nil {
			seen[key{f.ID, f.Process}], frames = &f, append(frames, &f)
			continue
		}
		first.Draws, first.Actual = append(first.Draws, f.Draws...), append(first.Actual, f.Actual...)
		first.Expected = max(first.Expected, f.Expected)
		if first.DoFrame == trace.NoSlice || f.DoFrame != trace.NoSlice && f.DoFrame < first.DoFrame {
			first.DoFrame = f.DoFrame
		}
	}
	return slices.DeleteFunc(frames, func(f *android.Frame) bool { return f.ID == 0 || f.DoFrame == trace.NoSlice || len(f.Draws) == 0 })
}

func distinct(ids []trace.SliceID) int { return len(slices.Compact(slices.Sorted(slices.Values(ids)))) }

// widen keeps the least start and the greatest duration, which need not come from one slice.
func (f *frame) widen(ts, dur int64) { f.ts, f.dur = min(f.ts, ts), max(f.dur, dur) }

// lastEnd takes an unfinished slice to end 1 ns before it starts, as ts + dur does.
func lastEnd(t *trace.Trace, ids []trace.SliceID) trace.Nanos {
	end := trace.Nanos(math.MinInt64)
	for _, id := range ids {
		end = max(end, t.Slices.Start(id)+t.Slices.At(id).Dur)
	}
	return end
}
