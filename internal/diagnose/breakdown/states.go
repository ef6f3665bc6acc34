package breakdown

import (
	"fmt"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/path"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/model/trace"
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
	// NoWakeups says that Sleeping includes waiting for a CPU after a sleep, and that Runnable is only
	// the time for which the thread was preempted. NoReasons says that Uninterruptible includes IO.
	NoWakeups, NoReasons bool `json:"-"`
}

// MarshalJSON leaves out the states that the trace cannot tell apart.
func (s States) MarshalJSON() ([]byte, error) {
	type plain States
	shown := struct {
		plain
		Runnable *units.Duration `json:"runnable_ms,omitempty"`
		Sleeping *units.Duration `json:"sleeping_ms,omitempty"`
		IO       *units.Duration `json:"uninterruptible_io_ms,omitempty"`
		Either   *units.Duration `json:"sleeping_or_runnable_ms,omitempty"`
	}{plain(s), &s.Runnable, &s.Sleeping, &s.IO, nil}
	if s.NoWakeups {
		shown.Runnable, shown.Sleeping, shown.Either = nil, nil, new(s.Sleeping+s.Runnable)
	}
	if s.NoReasons {
		shown.IO = nil
	}
	return json.Marshal(shown)
}

// add counts dur towards a state, or with NoState towards Unknown.
func (s *States) add(t *trace.Trace, id trace.StateID, dur units.Duration) {
	if id == trace.NoState {
		s.Unknown += dur
		return
	}
	switch state := t.States.At(id); {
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

// shown returns nil for a span of which the scheduler says nothing.
func (s States) shown(e evidence.Evidence) *States {
	if s.known() == 0 {
		return nil
	}
	s.NoWakeups = !e.Has(evidence.Wakeups) && s.Sleeping+s.IO+s.Uninterruptible > 0
	s.NoReasons = !e.Has(evidence.BlockedReasons) && s.Uninterruptible > 0 && s.IO == 0
	return &s
}

// offCPUNames returns what to call Runnable and Sleeping.
func (s States) offCPUNames() (runnable, sleeping string) {
	if s.NoWakeups {
		return "preempted", "asleep or runnable"
	}
	return "runnable", "sleeping"
}

type statePart struct {
	name string
	dur  units.Duration
}

func (s States) parts() []statePart {
	runnable, sleeping := s.offCPUNames()
	return tally.GreatestFirst([]statePart{
		{"running", s.Running}, {runnable, s.Runnable}, {sleeping, s.Sleeping},
		{"blocked on IO", s.IO}, {"uninterruptible", s.Uninterruptible}, {"unknown", s.Unknown},
	}, 6, func(p statePart) units.Duration { return p.dur })
}

// Mostly names the state that took the most time, or is "" if that is unknown. The receiver may be nil.
func (s *States) Mostly() string {
	if s == nil {
		return ""
	}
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

// StatesOf splits legs by the states of their own threads. It returns nil if the scheduler says nothing of them.
func StatesOf(s *analysis.Scope, legs ...path.Leg) *States {
	var states States
	for _, leg := range legs {
		if leg.As == "" {
			path.StatePieces(s.Trace, leg.Thread, leg.Span, func(id trace.StateID, piece trace.Span) {
				states.add(s.Trace, id, units.Duration(piece.Dur()))
			})
		}
	}
	return states.shown(s.Evidence)
}
