package contention

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/blame"
	"github.com/capture/capture/internal/model/trace"
)

// blameHolder adds who held the lock during a wait, what that thread was doing, and what to try.
func blameHolder(b blame.Blamer, f *analysis.Finding, wait timedWait) {
	f.Culprits = []string{blame.Cause{Wait: blame.WaitLock, Name: b.LockName(wait.Contention)}.Key()}
	longest, ok := b.LongestWait(blame.On(wait.Waiter, wait.span))
	if !ok {
		return
	}
	for _, link := range longest.Chain {
		f.Culprits = append(f.Culprits, link.Slice)
	}
	f.Culprits, f.Advice = append(f.Culprits, longest.In), blame.WaitAdvice(longest)
	f.Causes = append(f.Causes, fmt.Sprintf("At %s, %s %s.", b.At(wait.span.Start),
		blame.ThreadSeenFrom(b.ThreadRef(wait.Waiter), b.ThreadRef(wait.Waiter)), longest.Description))
}

// findMainThreadLocks reports the locks that cost a main thread at least half a frame at 60 Hz.
func findMainThreadLocks(b blame.Blamer, out *analysis.Output, sums []*lockSum) {
	for _, sum := range tally.First(sums, 2) {
		if sum.MainTotal < 8*units.Millisecond {
			return
		}
		worst, waiter := sum.worst, b.ThreadRef(sum.worst.Waiter)
		f := analysis.Finding{
			ID: "main_thread_lock", Severity: analysis.Grade(units.Duration(worst.span.Dur()), 16*units.Millisecond, 200*units.Millisecond),
			Summary: fmt.Sprintf("The main thread%s lost %v in %s for %s.",
				b.Of(b.ProcessRef(sum.process)), sum.MainTotal, units.Count(sum.MainCount, "wait"), b.LockName(worst.Contention)),
			Extent: analysis.CallExtent, Spans: sum.onMain,
			Ts: worst.span.Start, Dur: units.Duration(worst.span.Dur()), Pid: waiter.Pid, Tid: waiter.Tid, Cost: sum.MainTotal,
		}
		f.Severity = analysis.Worst(f.Severity, b.GradeTotal(sum.MainTotal))
		blameHolder(b, &f, worst)
		out.Find(f)
	}
}

// findBusyMonitors reports the process whose other threads lost most to monitors, if that is much.
func findBusyMonitors(b blame.Blamer, out *analysis.Output, sums []*lockSum) {
	type processSum struct {
		LockTotals
		locks []*lockSum
	}
	var processes tally.ByKey[trace.ProcessID, processSum]
	for _, sum := range sums {
		if sum.name == "" {
			p, _ := processes.At(sum.process)
			p.Count += sum.Count
			p.Total += sum.Total
			p.MainCount += sum.MainCount
			p.MainTotal += sum.MainTotal
			p.locks = append(p.locks, sum)
		}
	}
	background := func(p *processSum) units.Duration { return p.Total - p.MainTotal }
	busiest := tally.GreatestFirst(processes.Rows, 1, background)
	if len(busiest) == 0 || background(busiest[0]) < max(100*units.Millisecond, b.Length()/20) {
		return
	}
	p := busiest[0]
	locks := tally.GreatestFirst(p.locks, len(p.locks), func(l *lockSum) units.Duration { return l.Total })
	onMain := "none on the main thread"
	if p.MainCount > 0 {
		onMain = fmt.Sprintf("%d on the main thread (%v)", p.MainCount, p.MainTotal)
	}
	worst := locks[0].worst
	var causes []string
	if i := slices.IndexFunc(locks, func(l *lockSum) bool { return l.worst.Described }); i >= 0 {
		worst = locks[i].worst
		which := "The most time"
		if i > 0 {
			which = "Of the waits that name their code, the most time"
		}
		causes = append(causes, fmt.Sprintf("%s (%v in %s) went to %s.",
			which, locks[i].Total, units.Count(locks[i].Count, "wait"), b.LockName(worst.Contention)))
	}
	waiter := b.ThreadRef(worst.Waiter)
	f := analysis.Finding{
		ID: "monitor_contention", Severity: analysis.Grade(background(p), b.Length()/4, 2*b.Length()),
		Summary: fmt.Sprintf("Threads%s spent %v in %s, %s.",
			b.Of(b.ProcessRef(locks[0].process)), p.Total, units.Count(p.Count, "monitor wait"), onMain),
		Causes: causes,
		Ts:     worst.span.Start, Dur: units.Duration(worst.span.Dur()), Pid: waiter.Pid, Tid: waiter.Tid, Cost: analysis.InBackground(background(p)),
	}
	blameHolder(b, &f, worst)
	out.Find(f)
}
