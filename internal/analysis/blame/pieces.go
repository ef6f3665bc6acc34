package blame

import (
	"math"

	"github.com/capture/capture/internal/trace"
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
		if piece := w.first.Clip(trace.Span{Start: done, End: span.End}); piece.Dur() > 0 {
			if piece.Start > done {
				visit(trace.NoState, trace.Span{Start: done, End: piece.Start})
			}
			visit(w.rest[0], piece)
			done = piece.End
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

// slicePieces cuts a span of a thread's time by its innermost slice. Time outside any comes as NoSlice.
func (b Blamer) slicePieces(thread trace.ThreadID, span trace.Span, visit func(trace.SliceID, trace.Span)) {
	t := b.Trace
	type openSlice struct {
		id  trace.SliceID
		end trace.Nanos
	}
	open, done := append(make([]openSlice, 0, 32), openSlice{trace.NoSlice, math.MaxInt64}), span.Start
	advance := func(to trace.Nanos) {
		for done < to {
			top := open[len(open)-1]
			end := min(to, top.end)
			if end > done {
				visit(top.id, trace.Span{Start: done, End: end})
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
			open = append(open, openSlice{id, t.SpanOf(slice.TS, slice.Dur).End})
		}
	}
	advance(span.End)
}
