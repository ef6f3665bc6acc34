package blame

import (
	"math"

	"github.com/capture/capture/internal/model/trace"
)

// StatePieces cuts a span of a thread's time by its states. Time without one comes as NoState.
func StatePieces(t *trace.Trace, thread trace.ThreadID, span trace.Span, visit func(trace.StateID, trace.Span)) {
	walk := walkStates(t, On(thread, span))
	walk.pieces(span, visit)
}

// stateWalk is StatePieces for the parts of one stretch in time order, without a search for each.
type stateWalk struct {
	t    *trace.Trace
	rest []trace.StateID
	// last is the thread's last state, and first is the span of the first of rest.
	last  trace.StateID
	first trace.Span
}

func walkStates(t *trace.Trace, stretch Stretch) stateWalk {
	w := stateWalk{t: t}
	if all := t.ThreadStates(stretch.Thread); len(all) > 0 {
		w.last = all[len(all)-1]
		w.moveTo(t.StatesOverlapping(stretch.Thread, stretch.Span))
	}
	return w
}

func (w *stateWalk) moveTo(rest []trace.StateID) {
	for w.rest = rest; len(w.rest) > 0; w.rest = w.rest[1:] {
		if state := w.t.States.At(w.rest[0]); state.Dur != trace.Unfinished || w.rest[0] == w.last { // or its end was lost
			w.first = w.t.SpanOf(state.TS, state.Dur)
			return
		}
	}
}

func (w *stateWalk) pieces(span trace.Span, visit func(trace.StateID, trace.Span)) {
	done := span.Start
	for len(w.rest) > 0 && w.first.Start < span.End {
		if part := w.first.Clip(trace.Span{Start: done, End: span.End}); part.Dur() > 0 {
			if part.Start > done {
				visit(trace.NoState, trace.Span{Start: done, End: part.Start})
			}
			visit(w.rest[0], part)
			done = part.End
		}
		if w.first.End > span.End {
			break
		}
		w.moveTo(w.rest[1:])
	}
	if done < span.End {
		visit(trace.NoState, trace.Span{Start: done, End: span.End})
	}
}

// piece is time that a thread spent directly in one slice, or outside any.
type piece struct {
	trace.Span
	// marker is the slice that marks it as a wait, and work the one that it belongs to. Either may be NoSlice.
	marker, work trace.SliceID
}

// slicePieces cuts a span of a thread's time by its innermost slice.
func (b Blamer) slicePieces(thread trace.ThreadID, span trace.Span, visit func(piece)) {
	t := b.Trace
	type openSlice struct {
		marker, work trace.SliceID
		end          trace.Nanos
		// inWait says that it, or a slice around it, marks a wait.
		inWait bool
	}
	open, done := append(make([]openSlice, 0, 32), openSlice{trace.NoSlice, trace.NoSlice, math.MaxInt64, false}), span.Start
	advance := func(to trace.Nanos) {
		for done < to {
			top := &open[len(open)-1]
			end := min(to, top.end)
			if end > done {
				visit(piece{trace.Span{Start: done, End: end}, top.marker, top.work})
				done = end
			}
			if end < to {
				open = open[:len(open)-1]
			}
		}
	}
	lost := b.Events.LostEnds()
	for id := range t.SlicesOverlapping(t.Threads[thread].Track, span) {
		if slice := t.Slices.At(id); slice.Dur != 0 && !lost.Has(id) {
			advance(slice.TS)
			kind := b.kinds.of(id)
			next := openSlice{trace.NoSlice, id, t.SpanOf(slice.TS, slice.Dur).End, open[len(open)-1].inWait || kind.wait != ""}
			if next.inWait || kind.isLibraryComposable {
				next.marker, next.work = b.splitWait(id)
			}
			open = append(open, next)
		}
	}
	advance(span.End)
}
