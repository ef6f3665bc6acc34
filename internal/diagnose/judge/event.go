package judge

import (
	"fmt"

	"github.com/capture/capture/internal/diagnose/problem"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/until"
)

// FreezeLeadUp is the least that a thread has been held when it logs a freeze: 30 frames at 120 Hz.
const FreezeLeadUp = 250e6

// LeadUp is the time before an event without which a trace cannot explain it.
func LeadUp(e *until.Event) trace.Span {
	needed := trace.Nanos(FreezeLeadUp)
	if e.Kind == until.ANR {
		needed = android.ANRTimeout(e.Detail).Nanoseconds()
	}
	return trace.Span{Start: e.TS - needed, End: e.TS}
}

// judgeRing is for one that was meant to wrap, and holds the time from a moment on.
func (j lossJudge) judgeRing(from trace.Nanos, hasFtrace bool) {
	j.whole.keep(trace.Span{Start: from, End: j.Contents.Span.End})
	if !hasFtrace && j.Loss.Ftrace.End != 0 {
		j.tolerate(problem.RingWrapped, "A profiler's ring has wrapped, so its earliest data is gone.")
		return
	}
	j.tolerate(problem.RingWrapped, fmt.Sprintf("The ring holds the last %s of the capture.", seconds(j.Contents.Span.End-from)))
	switch e := j.Contents.Event; {
	case e == nil && j.request.OverwrittenBy > 0:
		j.add(lost, problem.EventOverwritten, fmt.Sprintf("The ring no longer holds the event, which came %s before its beginning.", seconds(j.request.OverwrittenBy)),
			"Use a larger --buffer, or keep the device connected.")
	case e != nil && LeadUp(e).Start < from:
		j.add(lost, problem.EventOverwritten, fmt.Sprintf("The ring holds only %s of the %s that led to the event.", seconds(e.TS-from), seconds(LeadUp(e).Dur())),
			"Use a larger --buffer, or a shorter --after.")
	}
}
