package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/suggest"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/verdict"
)

// Part is the span to which a report was narrowed.
type Part struct {
	Ts     int64          `json:"ts_ns"`
	Dur    units.Duration `json:"duration_ms"`
	During string         `json:"during,omitempty"`
	// Loaded, if not nil, is the only part of a large trace that was read in full.
	Loaded *Part `json:"loaded,omitempty"`
}

// narrow sets the scope's window.
func (s *Scope) narrow(w trace.Window) error {
	if w == (trace.Window{}) {
		if s.Trace.Setup.AwaitsEvent {
			s.narrowToRing()
		}
		return nil
	}
	span, err := trace.Between(s.Trace.Span, w.From, w.To)
	if err != nil {
		return err
	}
	s.asked = span
	if w.To.IsSet() {
		s.asked.End = w.To.Timestamp(s.Trace.Span.Start)
	}
	if w.During != "" {
		if span, err = s.spanOfSlices(w.During, span); err != nil {
			return err
		}
		s.asked = span
	}
	if span.Dur() <= 0 {
		return errors.New("the window is empty; give a later --to")
	}
	s.Window, s.Narrowed = span, true
	return nil
}

// spanOfSlices prefers the app's slices. Those of a launch, an interaction or a test are another process's.
func (s *Scope) spanOfSlices(pattern string, limit trace.Span) (trace.Span, error) {
	called := s.SlicesCalled(pattern)
	if len(called) == 0 {
		return limit, fmt.Errorf("--during: %s", s.NoSliceCalled(pattern))
	}
	called = slices.DeleteFunc(called, func(id trace.SliceID) bool { return s.Trace.LivedSpan(id).Overlap(limit) == 0 })
	if own := slices.DeleteFunc(slices.Clone(called), func(id trace.SliceID) bool { return !s.Covers(s.Trace.SliceProcess(id)) }); len(own) > 0 {
		called = own
	}
	if len(called) == 0 {
		return limit, fmt.Errorf("--during: no slice called %q takes any time from %s to %s", pattern, s.At(limit.Start), s.At(limit.End))
	}
	span := s.Trace.LivedSpan(called[0])
	for _, id := range called {
		span.End = max(span.End, s.Trace.LivedSpan(id).End)
	}
	span = span.Clip(limit)
	// Where there are many, as of frames, any trace may end in the midst of one.
	longest := slices.MaxFunc(called, func(a, b trace.SliceID) int {
		return cmp.Compare(s.Trace.LivedSpan(a).Dur(), s.Trace.LivedSpan(b).Dur())
	})
	if s.Trace.Slices.At(longest).Dur == trace.Unfinished && s.Trace.LivedSpan(longest).Clip(limit).End == s.Trace.Span.End {
		s.openSlice = s.SliceName(longest)
	}
	return span, nil
}

// shortfall says what part of the window the trace lacks, or is "" if it covers the window.
func (s *Scope) shortfall(v verdict.Verdict) string {
	if !s.Narrowed || s.isRingWindow {
		return ""
	}
	if s.openSlice != "" {
		return fmt.Sprintf("%s had not ended when the trace did, at %s; record for longer",
			s.openSlice, s.At(s.Trace.Span.End))
	}
	// A trace runs from its first event to its last, so it is a little shorter than its capture was.
	const leastSlack, mostSlack, slowestStart = 100e6, 500e6, 1e9
	end := s.Trace.Span.End
	if session := s.Trace.Contents; len(v.Problems) == 0 && session.Started > 0 {
		end = max(end, session.Disabled) + min(max(s.Trace.Span.Start-session.Started, 0), slowestStart)
	}
	slack := min(max(s.asked.Dur()/20, leastSlack), mostSlack, s.asked.Dur()/2)
	// Some sources report on the time before the capture began, and offsets count from there.
	started := s.Trace.Contents.Started
	if s.asked.End < s.Trace.Span.End-slack && started-s.asked.Start > max(s.asked.Dur()/2, slack) {
		return fmt.Sprintf("recording began only at %s; give a later window", s.At(started))
	}
	if s.asked.End-end <= slack {
		return ""
	}
	return fmt.Sprintf("it ends at %s, and --to is %s; record for longer, or give an earlier --to",
		s.At(s.Trace.Span.End), s.At(s.asked.End))
}

// SlicesCalled lists the slices of all processes that the user means by a name, by start time. The
// name may be a slice's own or the one that it shares with others, and * or % stands for any text.
func (s *Scope) SlicesCalled(pattern string) []trace.SliceID {
	pattern = strings.ReplaceAll(pattern, "%", "*")
	var found []trace.SliceID
	for i := range s.Trace.StringCount() {
		name := trace.StringID(i)
		ids := s.Trace.SlicesWithName(name)
		if len(ids) > 0 && (metric.Matches(pattern, s.Trace.Text(name)) || metric.Matches(pattern, s.Paths.SliceNames().Of(name))) {
			found = append(found, ids...)
		}
	}
	return slices.DeleteFunc(s.Trace.ByStart(found), s.LostItsEnd)
}

// NoSliceCalled says that SlicesCalled found none, and suggests the nearest name.
func (s *Scope) NoSliceCalled(pattern string) string {
	text := fmt.Sprintf("the trace has no slice called %q", pattern)
	if nearest, ok := s.MisspeltSlice(pattern); ok {
		text += fmt.Sprintf("; the nearest is %q", nearest)
	}
	return text
}

// MisspeltSlice returns the name of a slice that differs from a pattern by only a slip or two.
func (s *Scope) MisspeltSlice(pattern string) (string, bool) {
	var names []string
	for i := range s.Trace.StringCount() {
		if name := s.Paths.SliceNames().Of(trace.StringID(i)); name != "" && name != pattern {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return suggest.Misspelt(pattern, slices.Compact(names))
}
