// Package contention reports on waits for locks, and who held them.
package contention

import (
	"cmp"
	"slices"

	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

var mainWaits = metric.Subject{Name: "contention", Noun: "the main thread's wait for locks", IsSum: true}

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "contention", Title: "Contention", Analyze: analyze,
		Needs:    path.Needs,
		Evidence: evidence.Runtime,
		Further:  map[string]evidence.Kinds{"contention.main_thread_*": evidence.MainThreads},
		Findings: finding.Catalogue{
			"main_thread_lock":   "the main thread waited 16 ms for a lock, or 8 ms in short waits; graded as a stall",
			"monitor_contention": "other threads waited for locks for 100 ms and 5% of the trace",
		},
		Metrics: metric.Catalogue{
			metric.Lower("contention.monitor_count", "waits for Java monitors, on all threads"),
			metric.Lower("contention.monitor_ms", "their total time"),
			metric.Lower("contention.runtime_lock_ms", "the time spent waiting for ART's own locks, on all threads"),
			metric.Lower("contention.main_thread_count", "the main thread's waits for locks of both kinds").Of(mainWaits),
			metric.Lower("contention.main_thread_ms", "the total time of those").Of(mainWaits),
		},
	}
}

// Result is the time that threads spent waiting for locks. No wait is counted twice.
type Result struct {
	LockWaits
	// Elsewhere has the monitor waits of the device's other processes, which the app feels through
	// its binder calls. Their locks are in order of time alone.
	Elsewhere *LockWaits `json:"other_processes,omitempty"`
}

// LockWaits are the lock waits of a set of processes.
type LockWaits struct {
	// Monitors are Java's synchronized blocks and methods, and RuntimeLocks are ART's own mutexes.
	Monitors     LockTotals `json:"monitors"`
	RuntimeLocks LockTotals `json:"runtime_locks"`
	// Locks group the waits by what was held: those that held up a main thread first, then by time.
	Locks []Lock `json:"locks"`
}

// LockTotals sums up lock waits.
type LockTotals struct {
	Count     int            `json:"count"`
	Total     units.Duration `json:"total_ms"`
	Max       units.Duration `json:"max_ms"`
	MainCount int            `json:"main_thread_count"`
	MainTotal units.Duration `json:"main_thread_total_ms"`
	// OwnerKnown counts the waits whose owner was resolved to a thread.
	OwnerKnown int `json:"owner_known_count"`
}

// Lock is the waits for one of ART's locks, or for a monitor held in one method, in one process.
type Lock struct {
	analysis.ProcessRef
	// Name is that of ART's lock, or "" for a monitor.
	Name string `json:"name,omitempty"`
	// Method is where the monitor's owner was, and Source its file and line; "" if ART did not say.
	Method string `json:"owner_method,omitempty"`
	Source string `json:"owner_source,omitempty"`
	LockTotals
	// Owners are the threads that held it, by the time that they made others wait.
	Owners []LockOwner `json:"owners,omitempty"`
	// The rest describes the longest wait; a main thread's, if one waited. In is the slice around it.
	Ts           int64              `json:"ts_ns"`
	Waiter       analysis.ThreadRef `json:"waiter"`
	WaiterMethod string             `json:"waiter_method,omitempty"`
	WaiterSource string             `json:"waiter_source,omitempty"`
	In           string             `json:"in,omitempty"`
}

// LockOwner is a thread that held a lock while others waited.
type LockOwner struct {
	analysis.ThreadRef
	Count int            `json:"count"`
	Total units.Duration `json:"total_ms"`
}

func (t *LockTotals) add(wait timedWait) {
	dur := units.Duration(wait.span.Dur())
	t.Count++
	t.Total += dur
	t.Max = max(t.Max, dur)
	if wait.Owner != trace.NoThread {
		t.OwnerKnown++
	}
	if wait.main {
		t.MainCount++
		t.MainTotal += dur
	}
}

// lockKey says what was held, as well as the waits name it: ART's lock, the owner's method, the
// waiter's method, or only the slice that the waiter was in.
type lockKey struct {
	process                         trace.ProcessID
	name, ownerMethod, waiterMethod string
	in                              string
}

type lockSum struct {
	lockKey
	LockTotals
	owners tally.ByKey[trace.ThreadID, LockOwner]
	// worst is the main thread's longest wait, or else any thread's.
	worst             timedWait
	onMain, elsewhere []path.Leg
}

type timedWait struct {
	android.LockWait
	span trace.Span
	main bool
}

// lockTally sums the waits of a set of processes.
type lockTally struct {
	LockWaits
	sums tally.ByKey[lockKey, lockSum]
}

func analyze(s *analysis.Scope, out *analysis.Output) analysis.Result {
	var own, others lockTally
	for _, id := range s.Slices(s.Events.Locks().Slices()) {
		wait := timedWait{LockWait: s.Events.Locks().Wait(id), span: s.PartOf(id)}
		switch {
		case wait.Nested || s.LostItsEnd(id):
		case s.CoversThread(wait.Waiter):
			wait.main = s.IsUIThread(wait.Waiter)
			own.add(s, wait)
		case wait.Lock == "":
			wait.main = wait.Waiter != trace.NoThread && s.Trace.IsMainThread(wait.Waiter)
			others.add(s, wait)
		}
	}
	if len(s.Processes) == 0 {
		out.Absent(analysis.NoProcess)
		return nil
	}
	result := &Result{LockWaits: own.finish(s, mainThreadFirst)}
	if len(others.sums.Rows) > 0 {
		result.Elsewhere = new(others.finish(s, longestFirst))
	}
	out.Measure("contention.monitor_count", float64(result.Monitors.Count))
	out.Measure("contention.monitor_ms", result.Monitors.Total.Millis())
	out.Measure("contention.runtime_lock_ms", result.RuntimeLocks.Total.Millis())
	out.Measure("contention.main_thread_count", float64(result.Monitors.MainCount+result.RuntimeLocks.MainCount))
	out.Measure("contention.main_thread_ms", (result.Monitors.MainTotal + result.RuntimeLocks.MainTotal).Millis())
	findMainThreadLocks(s, out, own.sums.Rows)
	findBusyMonitors(s, out, own.sums.Rows)
	return result
}

func (l *lockTally) add(s *analysis.Scope, wait timedWait) {
	key := lockKey{process: s.Trace.Threads[wait.Waiter].Process, name: wait.Lock, ownerMethod: wait.OwnerMethod}
	switch {
	case wait.Lock != "", wait.OwnerMethod != "":
	case wait.WaiterMethod != "":
		key.waiterMethod = wait.WaiterMethod
	default:
		key.in = s.Paths.WorkAt(wait.Waiter, wait.span.Start)
	}
	if wait.Lock == "" {
		l.Monitors.add(wait)
	} else {
		l.RuntimeLocks.add(wait)
	}
	sum, isNew := l.sums.At(key)
	sum.lockKey = key
	sum.add(wait)
	if leg := path.On(wait.Waiter, wait.span); wait.main {
		sum.onMain = append(sum.onMain, leg)
	} else if s.CoversThread(wait.Waiter) && wait.Lock == "" {
		sum.elsewhere = append(sum.elsewhere, leg)
	}
	if isNew || wait.main && !sum.worst.main || wait.main == sum.worst.main && wait.span.Dur() > sum.worst.span.Dur() {
		sum.worst = wait
	}
	if wait.Owner != trace.NoThread {
		owner, _ := sum.owners.At(wait.Owner)
		*owner = LockOwner{s.ThreadRef(wait.Owner), owner.Count + 1, owner.Total + units.Duration(wait.span.Dur())}
	}
}

func longestFirst(a, b *lockSum) int { return cmp.Compare(b.Total, a.Total) }

func mainThreadFirst(a, b *lockSum) int {
	return cmp.Or(cmp.Compare(b.MainTotal, a.MainTotal), longestFirst(a, b))
}

// finish puts the sums in order, and lists the first of them.
func (l *lockTally) finish(s *analysis.Scope, order func(a, b *lockSum) int) LockWaits {
	const maxOwners = 5
	slices.SortStableFunc(l.sums.Rows, order)
	l.Locks = []Lock{}
	for _, sum := range tally.First(l.sums.Rows, analysis.MaxRows) {
		lock := Lock{
			ProcessRef: s.ProcessRef(sum.process), Name: sum.name, LockTotals: sum.LockTotals,
			Owners: tally.GreatestFirst(sum.owners.List(), maxOwners, func(o LockOwner) units.Duration { return o.Total }),
			Ts:     sum.worst.span.Start, Waiter: s.ThreadRef(sum.worst.Waiter), In: s.Paths.WorkAt(sum.worst.Waiter, sum.worst.span.Start),
		}
		lock.Method, lock.Source = android.Site(s.Mapping, sum.worst.OwnerMethod, sum.worst.OwnerSource)
		lock.WaiterMethod, lock.WaiterSource = android.Site(s.Mapping, sum.worst.WaiterMethod, sum.worst.WaiterSource)
		l.Locks = append(l.Locks, lock)
	}
	return l.LockWaits
}
