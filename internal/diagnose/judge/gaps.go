package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/capture/capture/internal/diagnose/problem"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/verdict"
)

// judgeGaps reports the times within the capture for which ftrace has nothing.
func (j lossJudge) judgeGaps() {
	gaps := j.Loss.Gaps
	isCrowdedOut := j.wasCrowdedOut(datasource.Ftrace)
	if isCrowdedOut { // what an idle CPU wrote long ago may have outlasted the rest
		gaps = slices.DeleteFunc(slices.Clone(gaps), func(g trace.Gap) bool { return g.Start < j.Loss.Ftrace.Start })
	} else if late := j.lateStart(); late.Dur() > 0 {
		gaps = append([]trace.Gap{{Span: late}}, gaps...)
	}
	if len(gaps) == 0 {
		return
	}
	var spans []string
	for _, gap := range gaps {
		j.verdict.Gaps = append(j.verdict.Gaps, verdict.Span{StartNS: gap.Start, EndNS: gap.End})
		if j.whole.at(gap.End) == j.whole.at(j.Span.Start) {
			spans = append(spans, "for the "+seconds(gap.Dur())+" before its first event")
		} else {
			spans = append(spans, fmt.Sprintf("from %s to %s", j.whole.at(gap.Start), j.whole.at(gap.End)))
		}
	}
	cause := "another program switched ftrace off, or traced_probes was not running"
	remedy := "Record again, with no other tracer on the device."
	switch {
	case slices.ContainsFunc(gaps, func(g trace.Gap) bool { return g.Restarted }):
		cause, remedy = "traced_probes crashed or was killed, and started again", crashRemedy
	case isCrowdedOut || j.Loss.KernelGaps > 0:
		cause, remedy = "a buffer overran", ""
	}
	j.add(lost, problem.FtraceGap, fmt.Sprintf("The trace has no kernel events or slices %s: %s.", list(spans), cause)+
		j.whole.keepLongerSide(trace.Span{Start: gaps[0].Start, End: gaps[len(gaps)-1].End}), remedy)
}

// lateStart returns the time that passed without a context switch after every source had started,
// if that is too long to be true.
func (j lossJudge) lateStart() trace.Span {
	const plausible = trace.Nanos(2 * time.Second)
	c := &j.Contents
	late := trace.Span{Start: c.AllStarted, End: j.Loss.FtraceFirst}
	isKnown := c.FromService && c.Switches > 0 && c.AllStarted != 0
	if isKnown && late.Dur() > plausible {
		return late
	}
	return trace.Span{}
}

// judgeStatistics says for how long a streamed trace goes on after the service last counted its losses.
func (j lossJudge) judgeStatistics() {
	const harmless = trace.Nanos(time.Second)
	end := max(j.Contents.Disabled, j.Contents.Span.End)
	uncounted := end - j.Loss.CountedUntil
	if j.Setup.Streams && len(j.Loss.Buffers) > 0 && uncounted > harmless {
		j.caveat("The last %.1f s were not checked for a full buffer: the service wrote no statistics after them.",
			float64(uncounted)/1e9)
	}
}
