package frames

import (
	"sort"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/trace"
)

// requests finds the vsync that a frame was asked for, where no timeline says. A trace does not show the
// asking, so it takes the latest time by which that must have happened.
type requests struct {
	*analysis.Scope
	// ticks are the vsyncs that apps were sent.
	ticks []trace.Nanos
	// previous has each thread's last doFrame.
	previous map[trace.ThreadID]trace.SliceID
}

// dueOf must be given each doFrame of a thread in turn.
func (r *requests) dueOf(doFrame trace.SliceID, period trace.Nanos) trace.Nanos {
	t := r.Trace
	thread, began := t.SliceThread(doFrame), t.Slices.Start(doFrame)
	previous, hasPrevious := r.previous[thread]
	r.previous[thread] = doFrame
	last := r.firstTickAfter(began) - 1
	if last < 0 || !hasPrevious || r.ticks[last] <= t.Slices.Start(previous) {
		return began
	}
	tick := r.ticks[last]
	asked, isPending := r.askedBy(thread, tick, began, period)
	if !isPending {
		return began
	}
	// An animation asks for its next frame in each one, and gets it unless the thread is busy from then on.
	next := r.ticks[r.firstTickAfter(t.Slices.Start(previous))]
	if r.animates(previous) && r.animates(doFrame) && !r.rested(thread, trace.Span{Start: next, End: asked}) {
		return next
	}
	return r.ticks[r.firstTickAfter(max(asked, t.Slices.Start(previous)))]
}

func (r *requests) firstTickAfter(ts trace.Nanos) int {
	return sort.Search(len(r.ticks), func(i int) bool { return r.ticks[i] > ts })
}

// askedBy returns a time before a tick by which a frame that began after it had been asked for. A thread that
// sleeps through a tick and then draws without another had asked before it slept. One that is woken from
// outside later than the tick had its vsync from something that the trace does not show.
func (r *requests) askedBy(thread trace.ThreadID, tick, began, period trace.Nanos) (asked trace.Nanos, isPending bool) {
	t := r.Trace
	asked = tick - 1
	for _, id := range t.StatesOverlapping(thread, trace.Span{Start: tick, End: began}) {
		state := t.States.At(id)
		if state.State != trace.Sleeping {
			continue
		}
		isRest := r.Paths.OutermostAt(thread, state.TS) == trace.NoSlice
		switch awaitedVsync := isRest && !r.Paths.IsWokenFromWithin(id); {
		case awaitedVsync && (state.TS > tick || state.TS+state.Dur > tick+period):
			return 0, false
		case !awaitedVsync && state.TS < tick:
			asked = state.TS
		}
	}
	return asked, t.States.Len() > 0 || began-tick < period || r.Paths.OutermostAt(thread, tick) != trace.NoSlice
}

func (r *requests) animates(doFrame trace.SliceID) bool {
	for _, id := range r.Trace.Descendants(doFrame) {
		if r.Trace.SliceName(id) == "animation" {
			return true
		}
	}
	return false
}

// rested reports whether a thread may have been back in its Looper with nothing to do.
func (r *requests) rested(thread trace.ThreadID, span trace.Span) bool {
	t := r.Trace
	if len(t.ThreadStates(thread)) == 0 {
		work := r.Paths.OutermostAt(thread, span.Start)
		return work == trace.NoSlice || t.SliceSpan(work).End < span.End
	}
	for _, state := range t.States.Each(t.StatesOverlapping(thread, span)) {
		if state.State == trace.Sleeping && r.Paths.OutermostAt(thread, state.TS) == trace.NoSlice {
			return true
		}
	}
	return false
}
