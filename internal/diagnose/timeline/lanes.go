package timeline

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/breakdown"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/render/doc"
)

// maxDepth bounds the rows of a thread's slices.
const maxDepth = 24

func (s subject) threadLane(thread trace.ThreadID, shown trace.Span, actors involved, mostStates int, omitted *omissions) doc.Lane {
	ref := s.ThreadRef(thread)
	lane := doc.Lane{Name: ref.ThreadLabel(), Pieces: s.slices(thread, shown, actors, omitted)}
	if s.Trace.Threads[thread].Process != s.process {
		lane.Name += prose.After(" of ", android.ProgramName(ref.Process))
	}
	if time := actors.worked[thread]; time > 0 {
		lane.Aside = fmt.Sprintf("did %v of the work", time)
	}
	if breakdown.StatesOf(s.Scope, path.On(thread, shown)) == nil {
		return lane
	}
	spans, resolution := s.stateSpans(thread, shown, mostStates)
	omitted.mergedUnder = max(omitted.mergedUnder, units.Duration(resolution))
	for _, span := range spans {
		piece := s.state(thread, span)
		piece.IsCause = piece.Colour != "running" && actors.isCause(thread, span)
		lane.States = append(lane.States, piece)
	}
	return lane
}

func (s subject) slices(thread trace.ThreadID, shown trace.Span, actors involved, omitted *omissions) (pieces []doc.Piece) {
	var openUntil []trace.Nanos
	for id := range s.Trace.SlicesOverlapping(s.Trace.Threads[thread].Track, shown) {
		span := s.Trace.SliceSpan(id)
		if s.LostItsEnd(id) {
			omitted.endless++
			continue
		}
		for len(openUntil) > 0 && openUntil[len(openUntil)-1] <= span.Start {
			openUntil = openUntil[:len(openUntil)-1]
		}
		piece := doc.Piece{Ts: span.Start, Dur: units.Duration(span.Dur()), Depth: len(openUntil), Name: s.SliceName(id)}
		if openUntil = append(openUntil, span.End); piece.Depth >= maxDepth {
			omitted.deep++
			continue
		}
		if s.Trace.Slices.At(id).Dur == trace.Unfinished {
			piece.Detail = "unfinished when the trace ended"
		}
		piece.IsCause = actors.slices[id]
		pieces = append(pieces, piece)
	}
	return pieces
}

// stateSpans cuts a span by a thread's states. Of too many, it joins neighbours that are shorter than resolution.
func (s subject) stateSpans(thread trace.ThreadID, shown trace.Span, most int) (spans []trace.Span, resolution trace.Nanos) {
	if len(s.Trace.StatesOverlapping(thread, shown)) > most {
		resolution = 2 * shown.Dur() / trace.Nanos(max(1, most))
	}
	path.StatePieces(s.Trace, thread, shown, func(_ trace.StateID, piece trace.Span) {
		if last := len(spans) - 1; last >= 0 && spans[last].Dur() < resolution && piece.Dur() < resolution {
			spans[last].End = piece.End
		} else {
			spans = append(spans, piece)
		}
	})
	return spans, resolution
}

// state names what a thread was doing in a span, or mostly doing.
func (s subject) state(thread trace.ThreadID, span trace.Span) doc.Piece {
	piece := doc.Piece{Ts: span.Start, Dur: units.Duration(span.Dur()), Name: "unknown", Colour: "unknown"}
	states := breakdown.StatesOf(s.Scope, path.On(thread, span))
	if states == nil {
		return piece
	}
	longest := slices.MaxFunc(states.Segments(), func(a, b doc.Segment) int { return cmp.Compare(a.Dur, b.Dur) })
	piece.Name, piece.Colour = longest.Name, longest.Colour
	if longest.Dur < piece.Dur {
		piece.Name, piece.Detail = "mostly "+piece.Name, states.String()
		return piece
	}
	path.StatePieces(s.Trace, thread, span, func(id trace.StateID, _ trace.Span) {
		if id == trace.NoState {
			return
		}
		if state := s.Trace.States.At(id); state.State == trace.Running {
			piece.Detail = fmt.Sprint("on CPU ", state.CPU)
		} else if state.State.IsUninterruptible() {
			piece.Detail = prose.After("in ", s.Trace.Text(state.BlockedFunction()))
		}
	})
	return piece
}

// collections draws the process's garbage collections, with their pauses below them.
func (s subject) collections(shown trace.Span) doc.Lane {
	lane := doc.Lane{Name: "Garbage collections"}
	for _, c := range s.Events.Collections() {
		if c.Process != s.process || c.Span.Overlap(shown) == 0 {
			continue
		}
		lane.Pieces = append(lane.Pieces, doc.Piece{Ts: c.Span.Start, Dur: units.Duration(c.Span.Dur()), Name: s.SliceName(c.Slice), Colour: "gc"})
		for _, pause := range c.Pauses {
			lane.Pieces = append(lane.Pieces, doc.Piece{
				Ts: pause.Start, Dur: units.Duration(pause.Dur()), Depth: 1, Name: "pause", Detail: "every Java thread is stopped", Colour: "missed",
			})
		}
	}
	return lane
}
