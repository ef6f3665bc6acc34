package path

import (
	"math"

	"github.com/capture/capture/internal/model/trace"
)

// StatePieces cuts a span of a thread's time by its states. Time without one comes as NoState.
func StatePieces(t *trace.Trace, thread trace.ThreadID, span trace.Span, visit func(trace.StateID, trace.Span)) {
	walk := walkStates(t, thread, span)
	walk.pieces(span, visit)
}

// stateWalk is StatePieces for the parts of one span in time order, without a search for each.
type stateWalk struct {
	t    *trace.Trace
	rest []trace.StateID
	// last is the thread's last state, and first is the span of the first of rest.
	last  trace.StateID
	first trace.Span
}

func walkStates(t *trace.Trace, thread trace.ThreadID, span trace.Span) stateWalk {
	w := stateWalk{t: t}
	if all := t.ThreadStates(thread); len(all) > 0 {
		w.last = all[len(all)-1]
		w.moveTo(t.StatesOverlapping(thread, span))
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

// maxWorkDepth bounds a Place's slices. Deeper ones count as the last of those, so no tree is too deep for JSON.
const maxWorkDepth = 128

// nesting is what the slices that are open on a thread say together.
type nesting struct {
	// innermost may be any slice, and marker is the one that marks a wait. Either may be NoSlice.
	innermost, marker trace.SliceID
	inFence           bool
}

// slicePieces cuts a span of a thread's time by its innermost slice. work lists the open slices that name work.
func (n *Names) slicePieces(thread trace.ThreadID, span trace.Span, visit func(_ trace.Span, work []trace.SliceID, _ nesting)) {
	type level struct {
		nesting
		end trace.Nanos
		// depth is how much of work is open.
		depth int
	}
	open := append(make([]level, 0, 16), level{nesting{trace.NoSlice, trace.NoSlice, false}, math.MaxInt64, 0})
	var work []trace.SliceID
	done := span.Start
	advance := func(to trace.Nanos) {
		for {
			top := &open[len(open)-1]
			if end := min(to, top.end); end > done {
				visit(trace.Span{Start: done, End: end}, work[:top.depth], top.nesting)
				done = end
			}
			if top.end > to || len(open) == 1 {
				return
			}
			open = open[:len(open)-1]
		}
	}
	lost := n.events.LostEnds()
	for id := range n.t.SlicesOverlapping(n.t.Threads[thread].Track, span) {
		slice := n.t.Slices.At(id)
		if slice.Dur == 0 || lost.Has(id) {
			continue
		}
		advance(slice.TS)
		next, kind := open[len(open)-1], n.kindOf(id)
		if kind.isPoll && next.innermost == trace.NoSlice {
			continue
		}
		next.innermost, next.end, next.inFence = id, n.t.SpanOf(slice.TS, slice.Dur).End, next.inFence || kind.isFence
		if n.Marks(next.marker) == Binder { // what nests in a call is a call back into this thread
			next.marker = trace.NoSlice
		}
		switch {
		case next.marker != trace.NoSlice, kind.isPlumbing:
		case kind.marks != "":
			next.marker = id
		case next.depth == maxWorkDepth, kind.isDetail && next.depth > 0 && n.kindOf(work[next.depth-1]).takesDetails:
		default:
			work = append(work[:next.depth], id)
			next.depth++
		}
		open = append(open, next)
	}
	advance(span.End)
}

// nestingAt says what is open on a thread at a time.
func (n *Names) nestingAt(thread trace.ThreadID, ts trace.Nanos) (at nesting) {
	n.slicePieces(thread, trace.Span{Start: ts, End: ts + 1}, func(_ trace.Span, _ []trace.SliceID, in nesting) { at = in })
	return at
}

// WorkAt names the innermost slice of a thread's work at a time, or is "" if there is none.
func (n *Names) WorkAt(thread trace.ThreadID, ts trace.Nanos) (name string) {
	n.slicePieces(thread, trace.Span{Start: ts, End: ts + 1}, func(_ trace.Span, work []trace.SliceID, _ nesting) {
		name = n.WorkName(Place{Slices: work}.Slice())
	})
	return name
}
