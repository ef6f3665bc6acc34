package gc

import (
	"cmp"
	"slices"
	"sort"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// maxGCRows bounds the lists of waiters and frames.
const maxGCRows = 20

// Waiter is the waits of one kind by one thread.
type Waiter struct {
	analysis.ThreadRef
	Kind    android.GCWaitKind `json:"kind"`
	Count   int                `json:"count"`
	Total   units.Duration     `json:"total_ms"`
	Longest units.Duration     `json:"longest_ms"`
	// LongestTs is when the longest began.
	LongestTs int64 `json:"longest_ts_ns"`
}

// Frames is the frames that were being drawn during a collection.
type Frames struct {
	Total       int `json:"total"`
	Overlapping int `json:"overlapping"`
	// Worst are those that collections held up longest, and then the longest.
	Worst []Frame `json:"worst,omitempty"`
}

// Frame is a frame that overlapped a collection. That alone does not delay it: Held does.
type Frame struct {
	ID  int64          `json:"frame_id,omitempty"`
	Ts  int64          `json:"ts_ns"`
	Dur units.Duration `json:"duration_ms"`
	// Collection is the number of the first collection that it overlapped.
	Collection int            `json:"collection"`
	Overlap    units.Duration `json:"overlap_ms"`
	// Held is the part of the frame in which its UI thread was paused, or waited for the collector.
	Held units.Duration `json:"held_ms"`
}

// describeWaiters sums up waits by thread and kind. It also returns the main thread's longest, or nil.
func gcWaiters(s *analysis.Scope, waits []android.GCWait) (waiters []Waiter, worstOnMain *android.GCWait) {
	type key struct {
		thread trace.ThreadID
		kind   android.GCWaitKind
	}
	rows := map[key]int{}
	for i, wait := range waits {
		row, ok := rows[key{wait.Thread, wait.Kind}]
		if !ok {
			row, waiters = len(waiters), append(waiters, Waiter{ThreadRef: s.ThreadRef(wait.Thread), Kind: wait.Kind})
			rows[key{wait.Thread, wait.Kind}] = row
		}
		w, dur := &waiters[row], units.Duration(wait.Span.Dur())
		w.Count++
		w.Total += dur
		if w.Count == 1 || dur > w.Longest {
			w.Longest, w.LongestTs = dur, wait.Span.Start
		}
		if w.IsMain() && (worstOnMain == nil || wait.Span.Dur() > worstOnMain.Span.Dur()) {
			worstOnMain = &waits[i]
		}
	}
	slices.SortStableFunc(waiters, func(a, b Waiter) int {
		return cmp.Or(trueFirst(a.IsMain(), b.IsMain()), cmp.Compare(b.Total, a.Total))
	})
	return waiters, worstOnMain
}

func gcFrames(s *analysis.Scope, process trace.ProcessID, events []android.Collection, waits []android.GCWait) *Frames {
	result := &Frames{}
	frames := s.Frames()
	for i := range frames {
		frame := &frames[i]
		if frame.Process != process || frame.Unfinished {
			continue
		}
		result.Total++
		first := sort.Search(len(events), func(i int) bool { return events[i].Span.End > frame.Span.Start })
		row := Frame{ID: frame.ID, Ts: frame.Span.Start, Dur: units.Duration(frame.Span.Dur()), Collection: first + 1}
		var held []trace.Span
		for j := first; j < len(events) && events[j].Span.Start < frame.Span.End; j++ {
			row.Overlap += units.Duration(events[j].Span.Overlap(frame.Span))
			held = append(held, events[j].Pauses...)
		}
		if row.Overlap == 0 {
			continue
		}
		for _, wait := range waits {
			if wait.Span.Overlap(frame.Span) > 0 && drawsFrame(s, wait.Thread, frame) {
				held = append(held, wait.Span)
			}
		}
		row.Held = units.Duration(frame.Span.OverlapAll(trace.Union(held)))
		result.Overlapping++
		result.Worst = append(result.Worst, row)
	}
	if result.Total == 0 {
		return nil
	}
	slices.SortStableFunc(result.Worst, func(a, b Frame) int { return cmp.Or(cmp.Compare(b.Held, a.Held), cmp.Compare(b.Dur, a.Dur)) })
	result.Worst = tally.First(result.Worst, maxGCRows)
	return result
}

func drawsFrame(s *analysis.Scope, thread trace.ThreadID, frame *android.Frame) bool {
	if frame.DoFrame == trace.NoSlice {
		return s.Trace.IsMainThread(thread)
	}
	return s.Trace.SliceThread(frame.DoFrame) == thread
}
