package judge

import (
	"cmp"
	"fmt"
	"math"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/verdict"
)

// wholeTime narrows, loss by loss, to the time that none has touched.
type wholeTime struct {
	*trace.Trace
	span    trace.Span
	hasLoss bool
	// isScattered says that some loss may lie anywhere.
	isScattered bool
}

func newWholeTime(t *trace.Trace) *wholeTime {
	span := t.Contents.Span
	span.Start = max(span.Start, min(t.Contents.Started, span.End))
	return &wholeTime{Trace: t, span: span}
}

// result is nil if nothing was lost, or if no time is sure to be whole.
func (w *wholeTime) result() *verdict.Span {
	if !w.hasLoss || w.isScattered || w.span.Dur() <= 0 {
		return nil
	}
	return &verdict.Span{StartNS: w.span.Start, EndNS: w.span.End}
}

// origin is when recording began.
func (w *wholeTime) origin() trace.Nanos { return cmp.Or(w.Contents.Started, w.Contents.Span.Start) }

// at writes a time as a report does, from the start of the trace.
func (w *wholeTime) at(ts trace.Nanos) string { return seconds(ts - w.Span.Start) }

// keep narrows the time that is whole, and returns a sentence about what one loss has left.
func (w *wholeTime) keep(s trace.Span) string {
	s = trace.Span{Start: max(s.Start, w.origin(), w.Contents.Span.Start), End: min(s.End, w.Contents.Span.End)}
	w.hasLoss = true
	w.span = trace.Span{Start: max(w.span.Start, s.Start), End: min(w.span.End, s.End)}
	if s.Dur() <= 0 || w.Loss.Damaged > 0 { // damage may lie anywhere
		return ""
	}
	const noticeable = 1e8
	whole := fmt.Sprintf(" It is whole from %s to %s", w.at(s.Start), w.at(s.End))
	if gone := w.Span.Start - w.origin(); gone >= noticeable {
		return fmt.Sprintf("%s, counted from the first event that is left, which came %s into the capture.",
			whole, seconds(gone))
	}
	return whole + "."
}

func (w *wholeTime) keepUntil(end trace.Nanos) string { return w.keep(trace.Span{End: end}) }

// keepOutside says when a span of losses was, and keeps its longer side.
func (w *wholeTime) keepOutside(gaps trace.Span) string {
	if gaps.End == 0 {
		w.isScattered = true
		return ""
	}
	when := fmt.Sprintf(" That was between %s and %s.", w.at(gaps.Start), w.at(gaps.End))
	if w.at(gaps.Start) == w.at(gaps.End) {
		when = fmt.Sprintf(" That was at %s.", w.at(gaps.Start))
	}
	return when + w.keepLongerSide(gaps)
}

func (w *wholeTime) keepLongerSide(gaps trace.Span) string {
	if gaps.Start-w.origin() >= w.Contents.Span.End-gaps.End {
		return w.keepUntil(gaps.Start)
	}
	return w.keep(trace.Span{Start: gaps.End, End: math.MaxInt64})
}

// keepUntilCut keeps a trace that stops short up to where it stops for the first of its CPUs.
func (w *wholeTime) keepUntilCut() string {
	return w.keepUntil(cmp.Or(w.Loss.Ftrace.End, w.Contents.Span.End))
}
