package repeats

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

const (
	// A poll is told once it keeps a core awake for a 200th of the time. Each wakeup does so for roughly
	// wakeupCost, besides its run.
	leastLoad, wakeupCost = 200, units.Millisecond
	// oftenEvery is the period under which the waking matters more than what the thread then does.
	oftenEvery = 25 * units.Millisecond
	// stillness is how long the app must go without a frame to count as drawing nothing.
	stillness = units.Second
)

// idleWakeups finds the threads that a timer keeps waking while their process draws nothing. Where a
// thread wakes seldom, what it then does says more, so it is left out if one of the others tells of it.
func idleWakeups(s *analysis.Scope, others []Cost) (costs []Cost) {
	drawing := map[trace.ProcessID][]trace.Span{}
	for _, frame := range s.Events.Frames() {
		half := trace.Nanos(stillness / 2)
		drawing[frame.Process] = append(drawing[frame.Process], trace.Span{Start: frame.Span.Start - half, End: frame.Span.End + half})
	}
	for process, spans := range drawing {
		drawing[process] = trace.Union(spans)
	}
	for _, thread := range threadsWhere(s, func(role android.Role) bool { return role == android.NoRole || role.TakesEvents() }) {
		about := &s.Trace.Threads[thread]
		// Sound and video have to follow a clock.
		if android.IsPlatformThread(about.Name) || android.IsMediaThread(about.Name) || len(s.Trace.ThreadStates(thread)) < 2*fewest {
			continue
		}
		woken := timerWakeups(s, thread, drawing[about.Process])
		period := regularPeriod(woken.legs)
		isTold := slices.ContainsFunc(others, func(c Cost) bool { return c.Tid == int(about.TID) })
		if period > 0 && (woken.mean()+wakeupCost)*leastLoad >= period && (!isTold || period <= oftenEvery) {
			costs = append(costs, wakeupsCost(s, woken, period))
		}
	}
	return costs
}

// timerWakeups lists the runs that follow a sleep that no other thread is known to have ended. It lists
// none for a thread that others often wake, since that puts their work off rather than polls.
func timerWakeups(s *analysis.Scope, thread trace.ThreadID, drawing []trace.Span) *occasions {
	t, woken := s.Trace, &occasions{}
	asleep, isCounted, byOthers := trace.NoState, false, 0
	for id, state := range t.States.Each(t.StatesOverlapping(thread, s.Window)) {
		if asleep != trace.NoState {
			isStill := trace.Span{Start: state.TS, End: state.TS + 1}.OverlapAll(drawing) == 0
			isCounted = isStill && s.Paths.MayBeTimer(asleep)
			if isCounted {
				woken.add(thread, trace.Span{Start: state.TS, End: state.TS}, 0)
			} else if isStill {
				byOthers++
			}
		}
		asleep = trace.NoState
		if state.State == trace.Sleeping {
			asleep = id
		}
		if isCounted && state.State == trace.Running && state.Dur > 0 {
			run := s.Clip(t.SpanOf(state.TS, state.Dur))
			woken.total += units.Duration(run.Dur())
			if woken.count <= mostLegs {
				woken.legs[woken.count-1].Span.End = run.End
			}
		}
	}
	if byOthers > woken.count/2 {
		return &occasions{}
	}
	return woken
}

// regularPeriod returns the usual time between wakeups, or 0 if they keep no time, as those by the
// network or the disk do not.
func regularPeriod(wakeups []path.Leg) units.Duration {
	if len(wakeups) < fewest {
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

func wakeupsCost(s *analysis.Scope, woken *occasions, period units.Duration) Cost {
	thread, still := s.ThreadRef(woken.legs[0].Thread), ""
	if s.Evidence.Has(evidence.Frames) || s.Evidence.WasRecorded(evidence.Frames) {
		still = " while the app drew nothing"
	}
	title := fmt.Sprintf("Thread %s%s woke %s%s, once every %v, and ran for %v",
		thread.ThreadLabel(), s.Of(thread.ProcessRef()), units.Count(woken.count, "time"), still, period, woken.total)
	cost := woken.cost(s, finding.BackgroundWork, "idle_wakeups", fmt.Sprintf("a wakeup every %v", period), title)
	cost.episode.Advice = "Wait for the event instead of polling, or stop the timer while nothing is shown."
	last := woken.legs[len(woken.legs)-1]
	if slices.ContainsFunc(s.Trace.SlicesStartingIn(s.Trace.Threads[last.Thread].Track, last.Span), func(id trace.SliceID) bool {
		return android.IsFramePhase(s.Paths.PhaseName(id))
	}) {
		cost.episode.Advice = "Stop the animator or the frame callback that keeps running while nothing changes."
	}
	return cost
}
