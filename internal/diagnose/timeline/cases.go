package timeline

import (
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/model/trace"
)

// repeated is how many occasions make a cause a repeated one.
const repeated = 5

// slowCase returns the span to draw. Of many occasions, half of all their time lies in ones as long as that.
func (s subject) slowCase() (span trace.Span, isRepeated bool) {
	f := s.finding
	if f.Typical.Dur() > 0 {
		return f.Typical, true
	}
	if len(f.Spans) < repeated || s.thread == trace.NoThread {
		return f.Span(), false
	}
	var rest trace.Nanos
	for _, span := range f.Spans {
		rest += span.Dur()
	}
	half := rest / 2
	for _, span = range tally.GreatestFirst(slices.Clone(f.Spans), len(f.Spans), trace.Span.Dur) {
		if rest -= span.Dur(); rest <= half {
			break
		}
	}
	return span, true
}

// withSmoothCase finds the same work done without the cause, and widens slow to all of that work.
// smooth is empty if there is none.
func (s subject) withSmoothCase(slow trace.Span) (whole, smooth trace.Span) {
	if s.finding.Typical.Dur() > 0 {
		return slow, s.finding.Smooth
	}
	work := s.OutermostAt(s.thread, (slow.Start+slow.End)/2)
	if work == trace.NoSlice || s.Trace.SliceSpan(work).Dur() > 10*slow.Dur() {
		return slow, trace.Span{}
	}
	own, affected := s.Trace.SliceSpan(work), trace.Union(slices.Clone(s.finding.Spans))
	whole = trace.Span{Start: min(slow.Start, own.Start), End: max(slow.End, own.End)}
	var others []trace.Span
	for _, id := range s.Outermost(s.thread) {
		if span := s.Trace.SliceSpan(id); s.WorkName(id) == s.WorkName(work) && span.Dur() < own.Dur() && span.OverlapAll(affected) == 0 {
			others = append(others, span)
		}
	}
	if len(others) == 0 {
		return whole, trace.Span{}
	}
	return whole, tally.GreatestFirst(others, len(others), trace.Span.Dur)[len(others)/2]
}

// surroundings adds what led up to a span, and what followed.
func (s subject) surroundings(span trace.Span) trace.Span {
	const leastMargin, beforeAnInstant = 1e6, 500e6
	margin := max(span.Dur()/8, leastMargin)
	shown := trace.Span{Start: span.Start - margin, End: span.End + margin}
	if span.Dur() == 0 && len(s.finding.Lanes) > 0 {
		shown = s.Window
	} else if span.Dur() == 0 {
		shown = trace.Span{Start: span.Start - beforeAnInstant, End: span.End + beforeAnInstant/8}
	}
	shown = shown.Clip(s.Trace.Span)
	shown.End = max(shown.End, shown.Start+leastMargin)
	return shown
}
