package repeats

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/blame"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

const (
	// fewestWakeups at leastRate a second make a finding, and at busyRate a medium one.
	fewestWakeups = 20
	leastRate     = 5
	busyRate      = 40
	// wakeupCost ranks wakeups among other findings: roughly how long one keeps a core out of deep idle.
	wakeupCost = units.Millisecond
	// stillness is how long the app must go without a frame to count as drawing nothing.
	stillness = units.Second
)

// idleWakeups finds the threads that a timer keeps waking while their process draws nothing. Where a
// thread wakes seldom, what it then does says more, so it is left out if one of the others tells of it.
func idleWakeups(b blame.Blamer, others []Cost) (costs []Cost) {
	drawing := map[trace.ProcessID][]trace.Span{}
	for _, frame := range b.Events.Frames() {
		half := trace.Nanos(stillness / 2)
		drawing[frame.Process] = append(drawing[frame.Process], trace.Span{Start: frame.Span.Start - half, End: frame.Span.End + half})
	}
	for process, spans := range drawing {
		drawing[process] = trace.Union(spans)
	}
	for _, thread := range threadsWhere(b.Scope, func(role android.Role) bool { return role == android.NoRole || role.TakesEvents() }) {
		about := &b.Trace.Threads[thread]
		// Sound and video have to follow a clock.
		if android.IsPlatformThread(about.Name) || android.IsMediaThread(about.Name) || len(b.Trace.ThreadStates(thread)) < 2*fewestWakeups {
			continue
		}
		woken := timerWakeups(b, thread, drawing[about.Process])
		period := regularPeriod(woken.stretches)
		isTold := slices.ContainsFunc(others, func(c Cost) bool { return c.Tid == int(about.TID) })
		if period > 0 && period <= units.Second/leastRate && (!isTold || period <= units.Second/busyRate) {
			costs = append(costs, wakeupsCost(b, woken, period))
		}
	}
	return costs
}

// timerWakeups lists the runs that follow a sleep that no other thread is known to have ended. It lists
// none for a thread that others often wake, since that puts their work off rather than polls.
func timerWakeups(b blame.Blamer, thread trace.ThreadID, drawing []trace.Span) *occasions {
	t, woken := b.Trace, &occasions{}
	wasAsleep, isCounted, byOthers := false, false, 0
	for _, state := range t.States.Each(t.StatesOverlapping(thread, b.Window)) {
		if wasAsleep {
			isStill := trace.Span{Start: state.TS, End: state.TS + 1}.OverlapAll(drawing) == 0
			if isCounted = isStill && b.MayBeTimer(state); isCounted {
				woken.add(thread, trace.Span{Start: state.TS, End: state.TS})
			} else if isStill {
				byOthers++
			}
		}
		wasAsleep = state.State == trace.Sleeping
		if isCounted && state.State == trace.Running && state.Dur > 0 {
			run := b.Clip(t.SpanOf(state.TS, state.Dur))
			woken.stretches[len(woken.stretches)-1].Span.End = run.End
			woken.total += units.Duration(run.Dur())
		}
	}
	if byOthers > len(woken.stretches)/2 {
		return &occasions{}
	}
	return woken
}

// regularPeriod returns the usual time between wakeups, or 0 if they keep no time, as those by the
// network or the disk do not.
func regularPeriod(wakeups []blame.Stretch) units.Duration {
	if len(wakeups) < fewestWakeups {
		return 0
	}
	intervals := make([]units.Duration, len(wakeups)-1)
	for i := range intervals {
		intervals[i] = units.Duration(wakeups[i+1].Span.Start - wakeups[i].Span.Start)
	}
	period := tally.Median(intervals)
	if tally.Percentile(intervals, 80)-tally.Percentile(intervals, 20) > period/2 {
		return 0
	}
	return period
}

func wakeupsCost(b blame.Blamer, woken *occasions, period units.Duration) Cost {
	thread, count, extent := woken.stretches[0].Thread, len(woken.stretches), woken.extent()
	breakdown := b.Breakdown(woken.stretches...)
	cost := Cost{Kind: "idle_wakeups", ThreadRef: b.ThreadRef(thread), What: fmt.Sprintf("a wakeup every %v", period), Count: count, Total: woken.total}
	f := analysis.Finding{
		Severity: analysis.Low, Ts: extent.Start, Dur: units.Duration(extent.Dur()), Culprits: breakdown.Culprits(),
		Cost:    analysis.InBackground(woken.total + units.Duration(count)*wakeupCost),
		Summary: fmt.Sprintf("Thread %s%s woke %s, once every %v", cost.ThreadLabel(), b.Of(cost.ProcessRef()), units.Count(count, "time"), period),
		Advice:  "Wait for the event instead of polling, or stop the timer while nothing is shown.",
	}
	if b.Evidence.Has(evidence.Frames) || b.Evidence.WasRecorded(evidence.Frames) {
		f.Summary += ", while the app drew nothing"
		if period <= units.Second/busyRate && units.Duration(count)*period >= units.Second {
			f.Severity = analysis.Medium
		}
	}
	f.Summary += "."
	in := ""
	if i := slices.IndexFunc(breakdown.Slices, func(s blame.SliceShare) bool { return s.Name != blame.NoSliceName }); i >= 0 {
		in, f.Culprits[0] = breakdown.Slices[i].Name, breakdown.Slices[i].Name
	}
	f.Causes = []string{fmt.Sprintf("It ran for %v in all%s.", woken.total, prose.After(", in ", cmp.Or(in, breakdown.HottestFunction())))}
	cost.finding = f
	return cost
}
