package analysis

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/trace"
)

// holderCause says who held the lock during a wait, and what that thread was doing.
func (b blamer) holderCause(wait timedWait) string {
	l := b.sum(leg{wait.Waiter, wait.span})
	longest := l.longestWaits(1)
	if len(longest) == 0 {
		return ""
	}
	return fmt.Sprintf("At %s, %s %s.", b.at(wait.span.Start),
		threadSeenFrom(b.threadRef(wait.Waiter), b.threadRef(wait.Waiter)), b.describe(longest[0]).Description)
}

// findMainThreadLocks reports the locks that cost a main thread at least half a frame at 60 Hz.
func (b blamer) findMainThreadLocks(out *section, sums []*lockSum) {
	for _, sum := range sums[:min(2, len(sums))] {
		if sum.MainTotal < 8*Millisecond {
			return
		}
		worst, waiter := sum.worst, b.threadRef(sum.worst.Waiter)
		f := Finding{
			ID: "main_thread_lock", Severity: grade(Duration(worst.span.Dur()), 16*Millisecond, 200*Millisecond),
			Summary: fmt.Sprintf("The main thread%s lost %v in %s for %s.",
				b.of(b.processRef(sum.process)), sum.MainTotal, Count(sum.MainCount, "wait"), b.lockName(worst.Contention)),
			Causes: []string{b.holderCause(worst)},
			Ts:     worst.span.Start, Dur: Duration(worst.span.Dur()), Pid: waiter.Pid, Tid: waiter.Tid, cost: sum.MainTotal,
		}
		if sum.MainCount == 1 {
			f.extent = callExtent
		}
		out.find(f)
	}
}

// findBusyMonitors reports the process whose other threads lost most to monitors, if that is much.
func (b blamer) findBusyMonitors(out *section, sums []*lockSum) {
	type processSum struct {
		LockTotals
		locks []*lockSum
	}
	var processes tally[trace.ProcessID, processSum]
	for _, sum := range sums {
		if sum.name == "" {
			p, _ := processes.at(sum.process)
			p.Count, p.Total, p.MainCount, p.MainTotal = p.Count+sum.Count, p.Total+sum.Total, p.MainCount+sum.MainCount, p.MainTotal+sum.MainTotal
			p.locks = append(p.locks, sum)
		}
	}
	background := func(p *processSum) Duration { return p.Total - p.MainTotal }
	busiest := greatestFirst(processes.rows, 1, background)
	if len(busiest) == 0 || background(busiest[0]) < max(100*Millisecond, b.info.Dur/20) {
		return
	}
	p := busiest[0]
	locks := greatestFirst(p.locks, len(p.locks), func(l *lockSum) Duration { return l.Total })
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
		causes = append(causes, fmt.Sprintf("%s (%v in %s) went to %s.", which, locks[i].Total, Count(locks[i].Count, "wait"), b.lockName(worst.Contention)))
	}
	waiter := b.threadRef(worst.Waiter)
	out.find(Finding{
		ID: "monitor_contention", Severity: grade(background(p), b.info.Dur/4, 2*b.info.Dur),
		Summary: fmt.Sprintf("Threads%s spent %v in %s, %s.", b.of(b.processRef(locks[0].process)), p.Total, Count(p.Count, "monitor wait"), onMain),
		Causes:  append(causes, b.holderCause(worst)),
		Ts:      worst.span.Start, Dur: Duration(worst.span.Dur()), Pid: waiter.Pid, Tid: waiter.Tid, cost: background(p),
	})
}
