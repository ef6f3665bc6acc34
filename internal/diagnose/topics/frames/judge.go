package frames

import (
	"cmp"
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

const (
	// missedFrame is the kinds of jank that a user sees. Buffer stuffing only adds latency.
	missedFrame = trace.JankByApp | trace.JankBySurfaceFlinger | trace.JankDropped
	// overBudget is the kind of jank of a frame that SurfaceFlinger did not judge.
	overBudget = "Over Budget"
)

// judgedFrame is a frame with its deadline.
type judgedFrame struct {
	*android.Frame
	budget units.Duration
	// due is when it should have begun.
	due trace.Nanos
	// kinds says why it was janky, and is "" if it was not.
	kinds string
	byApp bool
}

func (f judgedFrame) dur() units.Duration { return units.Duration(f.Dur()) }

// whole runs from when the frame was due to its end.
func (f judgedFrame) whole() trace.Span { return trace.Span{Start: f.due, End: f.Span.End} }

// took is its time from when it was due.
func (f judgedFrame) took() units.Duration { return units.Duration(f.Span.Start-f.due) + f.dur() }

// lateness ranks frames: a quick frame that began late looks as bad as a slow one.
func (f judgedFrame) lateness() units.Duration { return f.took() - f.budget }

// judgeFrames returns the timed frames that the report covers, and their usual budget.
func judgeFrames(s *analysis.Scope) (frames []judgedFrame, usual units.Duration) {
	all := s.Frames()
	for i := range all {
		if all[i].Unfinished || all[i].Untimed != 0 || !s.Covers(all[i].Process) {
			continue
		}
		frame := judgedFrame{Frame: &all[i], due: all[i].Span.Start}
		if frame.Expected != trace.NoSlice && s.Trace.Slices.At(frame.Expected).Dur > 0 {
			expected := s.Trace.SliceSpan(frame.Expected)
			frame.budget, frame.due = units.Duration(expected.Dur()), min(frame.due, expected.Start)
		}
		frames = append(frames, frame)
	}
	expected, paces := medianBudget(frames), surfacePaces(frames)
	appTicks := ticksOf(s.Trace, trace.VsyncCounter)
	display := display{vsyncsBetween(appTicks), vsyncsBetween(ticksOf(s.Trace, trace.DisplayVsyncCounter))}
	asked := requests{s, appTicks, map[trace.ThreadID]trace.SliceID{}}
	for i := range frames {
		frame := &frames[i]
		if frame.budget == 0 {
			frame.budget = display.refreshAt(frame.Span.Start)
			if frame.Engine == android.Views {
				frame.budget = cmp.Or(expected, frame.budget)
			}
		}
		if frame.Engine == android.Views && len(frame.Actual) == 0 && frame.Expected == trace.NoSlice {
			frame.due = asked.dueOf(frame.DoFrame, int64(frame.budget))
		}
		frame.judge(s.Trace, paces[frame.Process])
	}
	return frames, medianBudget(frames)
}

func medianBudget(frames []judgedFrame) units.Duration {
	var budgets []units.Duration
	for _, frame := range frames {
		if frame.budget > 0 {
			budgets = append(budgets, frame.budget)
		}
	}
	return tally.Median(budgets)
}

// judge decides whether the frame was janky. pace is the usual time between its process's surface frames.
func (f *judgedFrame) judge(t *trace.Trace, pace units.Duration) {
	isOver := f.Jank == 0 && f.lateness() > 0
	switch period := f.budget; f.Engine {
	case android.Flutter: // its two threads work on different frames, so each has a whole period
		overran := func(id trace.SliceID) bool {
			return id != trace.NoSlice && units.Duration(t.Slices.At(id).Dur) > period
		}
		isOver = overran(f.DoFrame) || overran(f.Draws[0])
	case android.Surface:
		// Many games choose 30 frames a second, or 60 on a faster display.
		for _, chosen := range []units.Duration{units.Second / 60, units.Second / 30} {
			if max(pace-chosen, chosen-pace) < chosen/10 {
				f.budget = max(period, chosen)
			}
		}
		// A game's loop waits for the display, so a frame in good time may fill its budget.
		isOver = f.dur() > f.budget+period/2
	}
	missed := f.Jank & missedFrame
	if missed == trace.JankPredictionError && f.finishedInTime(t) {
		missed = 0 // SurfaceFlinger guessed its vsync wrongly, and nothing was late
	}
	if missed != 0 {
		f.kinds, f.byApp = missed.String(), missed&trace.JankByApp != 0
	} else if isOver {
		f.kinds, f.byApp = overBudget, true
	}
}

func (f *judgedFrame) finishedInTime(t *trace.Trace) bool {
	return !slices.ContainsFunc(f.Actual, func(id trace.SliceID) bool { return !t.TimelineFrameOf(id).OnTimeFinish }) || f.lateness() <= 0
}

// surfacePaces gives each process's usual time from one surface frame to the next.
func surfacePaces(frames []judgedFrame) map[trace.ProcessID]units.Duration {
	ends, intervals := map[trace.ProcessID]trace.Nanos{}, map[trace.ProcessID][]units.Duration{}
	for _, frame := range frames {
		if frame.Engine != android.Surface {
			continue
		}
		if end, ok := ends[frame.Process]; ok {
			intervals[frame.Process] = append(intervals[frame.Process], units.Duration(frame.Span.End-end))
		}
		ends[frame.Process] = frame.Span.End
	}
	paces := map[trace.ProcessID]units.Duration{}
	for process, own := range intervals {
		paces[process] = tally.Median(own)
	}
	return paces
}

// rule is what one engine's frames were held to.
type rule struct {
	engine android.Engine
	count  int
	budget units.Duration
}

// rulesOf has a rule for each engine, the one with the most frames first.
func rulesOf(frames []judgedFrame) (rules []rule) {
	var byEngine tally.ByKey[android.Engine, []judgedFrame]
	for _, frame := range frames {
		own, _ := byEngine.At(frame.Engine)
		*own = append(*own, frame)
	}
	for _, own := range byEngine.List() {
		rules = append(rules, rule{own[0].Engine, len(own), medianBudget(own)})
	}
	return tally.GreatestFirst(rules, len(rules), func(r rule) int { return r.count })
}
