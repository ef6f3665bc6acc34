package judge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/diagnose/problem"
	"github.com/capture/capture/verdict"
)

// severity orders problems, worst first.
type severity int

const (
	fatal   severity = iota // the trace is bad
	lost                    // data was recorded, and is gone
	missing                 // data was asked for, and never came
)

type rankedProblem struct {
	verdict.Problem
	severity severity
}

// findings gathers what the judges say of one trace.
type findings struct {
	verdict  verdict.Verdict
	problems []rankedProblem
}

// add notes a problem. Its text may quote the trace or the device, so it is made safe to print.
func (f *findings) add(s severity, id, message, remedy string) {
	p := verdict.Problem{ID: id, Message: safetext.Line(message), Remedy: safetext.Line(remedy)}
	f.problems = append(f.problems, rankedProblem{p, s})
}

func (f *findings) tolerate(id, message string) {
	f.verdict.Tolerated = append(f.verdict.Tolerated, verdict.Problem{ID: id, Message: safetext.Line(message)})
	f.caveat("%s", message)
}

func (f *findings) note(format string, args ...any) {
	f.verdict.Notes = append(f.verdict.Notes, safetext.Line(fmt.Sprintf(format, args...)))
}

func (f *findings) caveat(format string, args ...any) {
	f.verdict.Caveats = append(f.verdict.Caveats, safetext.Line(fmt.Sprintf(format, args...)))
}

func (f *findings) noTrigger() {
	f.add(fatal, problem.NoTrigger,
		"The trace is empty: its config keeps data only when a trigger fires, and none did.",
		"Fire one with `adb shell /system/bin/trigger_perfetto NAME`, or record with --ring and no triggers.")
}

func (f *findings) conclude() verdict.Verdict {
	v := f.verdict
	v.Status = verdict.Good
	slices.SortStableFunc(f.problems, func(a, b rankedProblem) int { return cmp.Compare(a.severity, b.severity) })
	for _, p := range f.problems {
		v.Problems = append(v.Problems, p.Problem)
	}
	if len(f.problems) > 0 {
		v.Status = verdict.Incomplete
		if f.problems[0].severity == fatal {
			v.Status = verdict.Bad
		}
	}
	return v
}

// explainThemselves reports that the device's log could add nothing to any of the problems.
func (f *findings) explainThemselves() bool {
	return !slices.ContainsFunc(f.problems, func(p rankedProblem) bool {
		hasKnownCause := p.severity == lost && p.ID != problem.FtraceGap || p.ID == problem.SourceUnsupported
		return !hasKnownCause
	})
}
