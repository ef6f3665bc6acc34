package analysis

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/metric"
	"github.com/capture/capture/internal/suggest"
	"github.com/capture/capture/internal/trace"
	"github.com/capture/capture/internal/units"
)

// Window is the part of a trace that the user asks about. The zero value is all of it.
type Window struct {
	From, To *trace.Moment
	// During is a pattern for SlicesCalled. The window runs from the first such slice's start to the
	// last one's end, within From and To.
	During string
}

// Part is the span to which a report was narrowed.
type Part struct {
	Ts     int64          `json:"ts_ns"`
	Dur    units.Duration `json:"duration_ms"`
	During string         `json:"during,omitempty"`
	// Loaded, if not nil, is the only part of a large trace that was read in full.
	Loaded *Part `json:"loaded,omitempty"`
}

// narrow sets the scope's window.
func (s *Scope) narrow(w Window) error {
	if w == (Window{}) {
		return nil
	}
	span, err := trace.Between(s.Trace.Span, w.From, w.To)
	if err != nil {
		return err
	}
	if w.During != "" {
		if span, err = s.spanOfSlices(w.During, span); err != nil {
			return err
		}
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
	return span.Clip(limit), nil
}

// SlicesCalled lists the slices of all processes that the user means by a name, by start time. The
// name may be a slice's own or the one that it shares with others, and * or % stands for any text.
func (s *Scope) SlicesCalled(pattern string) []trace.SliceID {
	pattern = strings.ReplaceAll(pattern, "%", "*")
	var found []trace.SliceID
	for i := range s.Trace.StringCount() {
		name := trace.StringID(i)
		ids := s.Trace.SlicesWithName(name)
		if len(ids) > 0 && (metric.Matches(pattern, s.Trace.Text(name)) || metric.Matches(pattern, s.SliceNames().Of(name))) {
			found = append(found, ids...)
		}
	}
	slices.Sort(found)
	return slices.DeleteFunc(found, s.LostItsEnd)
}

// NoSliceCalled says that SlicesCalled found none, and suggests the nearest name.
func (s *Scope) NoSliceCalled(pattern string) string {
	var names []string
	for i := range s.Trace.StringCount() {
		if name := s.SliceNames().Of(trace.StringID(i)); name != "" && name != pattern {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	text := fmt.Sprintf("the trace has no slice called %q", pattern)
	if nearest, ok := suggest.Misspelt(pattern, slices.Compact(names)); ok {
		text += fmt.Sprintf("; the nearest is %q", nearest)
	}
	return text
}
