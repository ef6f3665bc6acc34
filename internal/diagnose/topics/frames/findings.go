package frames

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/blame"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/model/trace"
)

const (
	// maxCauses bounds the groups of frames that are explained.
	maxCauses = 10
	// habit is how many frames make jank a habit rather than an accident.
	habit = 5
)

// JankCause is the janky frames of one process that were late for one reason.
type JankCause struct {
	analysis.ProcessRef
	Cause string `json:"cause"`
	// Count includes Followers, which began late only because the frame before them did not end in time.
	Count     int `json:"count"`
	Followers int `json:"follower_count,omitempty"`
	// Late sums how late they were.
	Late units.Duration `json:"late_ms"`
	// Each is the cause's mean time in one of them, and Smooth in a smooth frame. Both are nil if the
	// app was not at fault, and Smooth is if no frame was smooth.
	Each   *units.Duration `json:"each_ms,omitempty"`
	Smooth *units.Duration `json:"smooth_ms,omitempty"`
	// Ts is the start of a typical one.
	Ts int64 `json:"ts_ns"`
}

// findCauses makes one finding of each cause of jank.
func findCauses(b blame.Blamer, out *analysis.Output, frames []judgedFrame) (causes []JankCause) {
	g := groupFrames(b, frames)
	for i, own := range tally.First(g.groups.Rows, maxCauses) {
		cause, explanation := g.explain(own)
		causes = append(causes, cause)
		var f analysis.Finding
		if len(own.frames) >= habit {
			f = g.habitFinding(own, cause, explanation)
		} else {
			f = g.frameFinding(own, explanation)
		}
		f.Pid, f.Tid, f.Cost = cause.Pid, cause.Pid, analysis.InBackground(own.cost)
		if own.culprit != nil {
			if len(own.culprit.Stretches) > 0 {
				f.Tid = g.ThreadRef(own.culprit.Stretches[0].Thread).Tid
			}
			f.Cost, f.Culprits, f.Advice, f.Extent, f.Spans = own.cost, explanation.Culprits, explanation.Advice, analysis.FrameExtent, own.spans()
		}
		if i == 0 || f.Severity != analysis.Low || f.ID == "jank" {
			out.Find(f)
		}
	}
	g.findScatteredJank(out)
	return causes
}

func (g *grouping) explain(own *group) (JankCause, blame.Explanation) {
	cause := JankCause{
		ProcessRef: g.ProcessRef(own.process), Count: own.count(), Followers: len(own.followers), Late: own.late,
		Ts: own.byLateness(50).Span.Start, Cause: "drawn in time, but missed the screen (" + own.notApps + ")",
	}
	if own.culprit == nil {
		return cause, blame.Explanation{}
	}
	explanation := g.Explain(own.culprit)
	if explanation.States == nil && own.cause == (blame.Cause{Name: blame.NoSliceName}) && !g.Evidence.Has(evidence.Slices) {
		cause.Cause, explanation.Advice = "the trace has neither slices nor thread states to say why", ""
		return cause, explanation
	}
	cause.Cause, cause.Each = explanation.Label, new(own.culprit.Each())
	if len(g.drawerOf(own.process).smooth) > 0 {
		cause.Smooth = &own.culprit.Usual
	}
	return cause, explanation
}

// habitFinding tells of a cause that many frames share.
func (g *grouping) habitFinding(own *group, cause JankCause, explanation blame.Explanation) analysis.Finding {
	d, typical, worst := g.drawerOf(own.process), own.byLateness(50), own.byLateness(100)
	share := units.Share(cause.Count, d.frames)
	f := analysis.Finding{
		ID: "jank", Ts: typical.due, Dur: units.Duration(typical.whole().Dur()),
		Summary: fmt.Sprintf("%s of %s%s: %s", units.Number(cause.Count), units.Count(d.janky, "janky frame"), g.Of(cause.ProcessRef), cause.Cause),
	}
	f.Typical, f.Smooth = typical.whole(), d.typicalSmooth()
	if cause.Each != nil {
		f.Summary += fmt.Sprintf(", %v each", *cause.Each)
	}
	f.Summary += "."
	if own.culprit == nil {
		f.Severity = analysis.Grade(share, 20, math.MaxFloat64)
		f.Causes = []string{fmt.Sprintf("They are %v of the %s drawn. The fault is SurfaceFlinger's or the display's.", share, units.Count(d.frames, "frame"))}
		return f
	}
	f.Severity = analysis.Worst(gradeHabit(cause.Count, share), analysis.Worst(gradeFrame(worst), g.GradeTotal(own.late)))
	f.Causes = slices.Concat(explanation.Details("They"), differences(own.culprit, cause, explanation.Within))
	toll := fmt.Sprintf("They are %v of the %s drawn, and were %v late in all; the worst, at %s, by %v.",
		share, units.Count(d.frames, "frame"), own.late, g.At(worst.Span.Start), max(0, worst.lateness()))
	f.Causes = append(f.Causes, toll+followerWords(own))
	return f
}

func gradeHabit(janky int, share units.Percent) analysis.Severity {
	if janky < 4*habit {
		share = min(share, 5)
	}
	return analysis.Grade(share, 5, 20)
}

func gradeFrame(f judgedFrame) analysis.Severity {
	return analysis.Grade(f.took(), 50*units.Millisecond, 200*units.Millisecond)
}

// differences say where the cause lies, and how its frames differ from the smooth ones.
func differences(culprit *blame.Culprit, cause JankCause, within string) []string {
	var facts, others []string
	if calls := (culprit.Calls + culprit.Occasions/2) / culprit.Occasions; calls > 1 && culprit.Wait == "" && culprit.Key() != "" {
		facts = append(facts, fmt.Sprintf("It ran %s a frame%s.", units.Count(calls, "time"), prose.After(", in ", within)))
	} else if within != "" {
		facts = append(facts, "That was in "+within+".")
	}
	if cause.Smooth != nil && *cause.Smooth < *cause.Each/100 {
		facts = append(facts, "The smooth frames have next to none of it.")
	} else if cause.Smooth != nil {
		facts = append(facts, fmt.Sprintf("In a smooth frame it takes %v.", *cause.Smooth))
	}
	for _, other := range culprit.Others.Greatest(2) {
		if other.Time >= culprit.Time/4 {
			others = append(others, fmt.Sprintf("%v (%v)", other.Cause, other.Time/units.Duration(culprit.Occasions)))
		}
	}
	if len(others) > 0 {
		facts = append(facts, "Next came "+prose.JoinAnd(others)+".")
	}
	if len(facts) == 0 {
		return nil
	}
	return []string{strings.Join(facts, " ")}
}

func followerWords(own *group) string {
	if len(own.followers) == 0 {
		return ""
	}
	return fmt.Sprintf(" %s began late only because of the one before.", units.Count(len(own.followers), "frame"))
}

// frameFinding tells of the worst of a few frames.
func (g *grouping) frameFinding(own *group, explanation blame.Explanation) analysis.Finding {
	worst := own.byLateness(100)
	frame := explainFrame(g.Blamer, worst)
	took, subject := frame.Late+frame.Dur, fmt.Sprintf("A frame%s at %s", g.Of(frame.ProcessRef), g.At(frame.Ts))
	f := analysis.Finding{ID: "slow_frame", Severity: analysis.Low, Ts: worst.due, Dur: took}
	if own.culprit == nil {
		f.Summary = fmt.Sprintf("%s was ready in %v, in good time, but missed the screen (%s).", subject, frame.Dur, frame.Jank)
		return f
	}
	if frame.Late >= took/5 {
		subject += fmt.Sprintf(" began %v late and", frame.Late)
	}
	f.Summary = fmt.Sprintf("%s took %v, with a budget of %v.", subject, frame.Dur, frame.Budget)
	if others := len(own.frames) - 1; others > 0 {
		f.Summary += fmt.Sprintf(" %s had the same cause.", units.Count(others, "other frame"))
	}
	f.Summary += followerWords(own)
	f.Severity, f.Causes = analysis.Worst(gradeFrame(worst), g.GradeTotal(own.late)), frame.Causes("It")
	if frame.AfterDraw != nil && *frame.AfterDraw >= took/3 {
		f.Causes = slices.Insert(f.Causes, 0, fmt.Sprintf("The GPU and the buffer queue took %v after the app had drawn it.", *frame.AfterDraw))
	}
	f.Causes = explanation.Complete(f.Causes, frame.Breakdown, own.culprit)
	if len(f.Causes) == 0 {
		f.Causes = []string{"The trace has neither slices nor thread states for it, so it cannot say why."}
	}
	return f
}

// findScatteredJank reports a process with many janky frames, of which few have the same cause.
func (g *grouping) findScatteredJank(out *analysis.Output) {
	var scattered tally.ByKey[trace.ProcessID, []*group]
	for _, own := range g.groups.Rows {
		if len(own.frames) < habit && !own.inStartup {
			groups, _ := scattered.At(own.process)
			*groups = append(*groups, own)
		}
	}
	for _, groups := range scattered.List() {
		var count, byApp int
		var names []string
		for i, own := range groups {
			count += len(own.frames)
			if own.culprit != nil {
				byApp += len(own.frames)
			}
			if i < 3 {
				names = append(names, fmt.Sprintf("%s (%s)", cmp.Or(own.notApps, own.cause.String()), units.Count(len(own.frames), "frame")))
			}
		}
		d, process, worst := g.drawerOf(groups[0].process), g.ProcessRef(groups[0].process), groups[0].byLateness(100)
		if share := units.Share(count, d.frames); count >= habit && share >= 5 {
			out.Find(analysis.Finding{
				ID: "jank", Severity: analysis.Worst(analysis.Medium, gradeHabit(byApp, units.Share(byApp, d.frames))),
				Summary: fmt.Sprintf("%d of %s%s (%v) were janky with no common cause.", count, units.Count(d.frames, "frame"), g.Of(process), share),
				Causes:  []string{fmt.Sprintf("The costliest causes were %s. The app itself was late with %d of them.", prose.JoinAnd(names), byApp)},
				Ts:      worst.due, Dur: units.Duration(worst.whole().Dur()), Pid: process.Pid, Tid: process.Pid,
				Cost: analysis.InBackground(groups[0].cost), // it names no cause, so it follows those that do
			})
			return
		}
	}
}
