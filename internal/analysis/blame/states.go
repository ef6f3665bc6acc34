package blame

import (
	"fmt"
	"iter"
	"strings"

	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/tally"
	"github.com/capture/capture/internal/trace"
	"github.com/capture/capture/internal/units"
)

// States splits a span of a thread's time by what the scheduler says it was doing.
type States struct {
	Running units.Duration `json:"running_ms"`
	// Runnable is time spent waiting for a CPU.
	Runnable units.Duration `json:"runnable_ms"`
	Sleeping units.Duration `json:"sleeping_ms"`
	// IO is uninterruptible sleep for disk IO, and Uninterruptible the rest of such sleep.
	IO              units.Duration `json:"uninterruptible_io_ms"`
	Uninterruptible units.Duration `json:"uninterruptible_other_ms"`
	// Unknown is time that the trace has no state for.
	Unknown units.Duration `json:"unknown_ms,omitempty"`
}

// add counts dur towards a state, or with nil towards Unknown.
func (s *States) add(state *trace.ThreadState, dur units.Duration) {
	switch {
	case state == nil:
		s.Unknown += dur
	case state.State == trace.Running:
		s.Running += dur
	case state.State.IsRunnable():
		s.Runnable += dur
	case !state.State.IsUninterruptible():
		s.Sleeping += dur
	case state.IOWait == trace.Yes:
		s.IO += dur
	default:
		s.Uninterruptible += dur
	}
}

// Total is the length of the span.
func (s States) Total() units.Duration { return s.known() + s.Unknown }

func (s States) known() units.Duration {
	return s.Running + s.Runnable + s.Sleeping + s.IO + s.Uninterruptible
}

// orNil returns nil for a span of which the scheduler says nothing.
func (s States) orNil() *States {
	if s.known() == 0 {
		return nil
	}
	return &s
}

type statePart struct {
	name string
	dur  units.Duration
}

func (s States) parts() []statePart {
	return tally.GreatestFirst([]statePart{
		{"running", s.Running}, {"runnable", s.Runnable}, {"sleeping", s.Sleeping},
		{"blocked on IO", s.IO}, {"uninterruptible", s.Uninterruptible}, {"unknown", s.Unknown},
	}, 6, func(p statePart) units.Duration { return p.dur })
}

// Mostly names the state that took the most time, or is "" if that is unknown.
func (s States) Mostly() string {
	if first := s.parts()[0]; first.dur > s.Unknown {
		return first.name
	}
	return ""
}

// String lists the states that took at least 1% of the time: "12.0 ms running, 3.1 ms runnable".
func (s States) String() string {
	var texts []string
	for _, part := range s.parts() {
		if part.dur > 0 && part.dur >= s.Total()/100 {
			texts = append(texts, fmt.Sprintf("%v %s", part.dur, part.name))
		}
	}
	return strings.Join(texts, ", ")
}

// StatePieces cuts a span of a thread's time by its states. Time without one comes as NoState.
func StatePieces(t *trace.Trace, thread trace.ThreadID, span trace.Span) iter.Seq2[trace.StateID, trace.Span] {
	return func(yield func(trace.StateID, trace.Span) bool) {
		all, done := t.ThreadStates(thread), span.Start
		for _, id := range t.StatesOverlapping(thread, span) {
			state := t.States.At(id)
			if state.Dur == trace.Unfinished && id != all[len(all)-1] {
				continue // its end was lost
			}
			piece := t.SpanOf(state.TS, state.Dur).Clip(trace.Span{Start: done, End: span.End})
			if piece.Dur() == 0 {
				continue
			}
			if piece.Start > done && !yield(trace.NoState, trace.Span{Start: done, End: piece.Start}) || !yield(id, piece) {
				return
			}
			done = piece.End
		}
		if done < span.End {
			yield(trace.NoState, trace.Span{Start: done, End: span.End})
		}
	}
}

// slicePieces cuts a span of a thread's time by its innermost slice. Time outside any comes as NoSlice.
func slicePieces(t *trace.Trace, thread trace.ThreadID, span trace.Span, visit func(trace.SliceID, trace.Span)) {
	open, done := []trace.SliceID{trace.NoSlice}, span.Start
	advance := func(to trace.Nanos) {
		for done < to {
			top, end := open[len(open)-1], to
			if top != trace.NoSlice {
				end = min(to, t.SliceSpan(top).End)
			}
			if end > done {
				visit(top, trace.Span{Start: done, End: end})
				done = end
			}
			if end < to {
				open = open[:len(open)-1]
			}
		}
	}
	for id := range t.SlicesOverlapping(t.Threads[thread].Track, span) {
		if slice := t.Slices.At(id); slice.Dur != 0 && !android.LostItsEnd(t, id) {
			advance(slice.TS)
			open = append(open, id)
		}
	}
	advance(span.End)
}
