package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/trace"
)

// Contention is the time that threads spent waiting for locks. No wait is counted twice.
type Contention struct {
	LockWaits
	// Elsewhere has the monitor waits of the device's other processes, which the app feels through
	// its binder calls. None of them counts as a main thread's.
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
	Count     int      `json:"count"`
	Total     Duration `json:"total_ms"`
	Max       Duration `json:"max_ms"`
	MainCount int      `json:"main_thread_count"`
	MainTotal Duration `json:"main_thread_total_ms"`
	// OwnerKnown counts the waits whose owner was resolved to a thread.
	OwnerKnown int `json:"owner_known_count"`
}

// Lock is the waits for one of ART's locks, or for a monitor held in one method, in one process.
type Lock struct {
	ProcessRef
	// Name is that of ART's lock, or "" for a monitor.
	Name string `json:"name,omitempty"`
	// Method is where the monitor's owner was, and Source its file and line; "" if ART did not say.
	Method string `json:"owner_method,omitempty"`
	Source string `json:"owner_source,omitempty"`
	LockTotals
	// Owners are the threads that held it, by the time that they made others wait.
	Owners []LockOwner `json:"owners,omitempty"`
	// The rest describes the longest wait; a main thread's, if one waited. In is the slice around it.
	Ts           int64     `json:"ts_ns"`
	Waiter       ThreadRef `json:"waiter"`
	WaiterMethod string    `json:"waiter_method,omitempty"`
	WaiterSource string    `json:"waiter_source,omitempty"`
	In           string    `json:"in,omitempty"`
}

// LockOwner is a thread that held a lock while others waited.
type LockOwner struct {
	ThreadRef
	Count int      `json:"count"`
	Total Duration `json:"total_ms"`
}

func contentionMetrics() []MetricInfo {
	return []MetricInfo{
		{"contention.monitor_count", LowerIsBetter, "waits for Java monitors, on all threads"},
		{"contention.monitor_ms", LowerIsBetter, "their total time"},
		{"contention.runtime_lock_ms", LowerIsBetter, "the time spent waiting for ART's own locks, on all threads"},
		{"contention.main_thread_count", LowerIsBetter, "the main thread's waits for locks of both kinds"},
		{"contention.main_thread_ms", LowerIsBetter, "their total time"},
	}
}

func (t *LockTotals) add(wait timedWait) {
	dur := Duration(wait.span.Dur())
	t.Count, t.Total, t.Max = t.Count+1, t.Total+dur, max(t.Max, dur)
	if wait.Owner != trace.NoThread {
		t.OwnerKnown++
	}
	if wait.main {
		t.MainCount, t.MainTotal = t.MainCount+1, t.MainTotal+dur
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
	owners tally[trace.ThreadID, LockOwner]
	// worst is the main thread's longest wait, or else any thread's.
	worst timedWait
}

type timedWait struct {
	android.LockWait
	span trace.Span
	main bool
}

// lockLedger sums the waits of a set of processes.
type lockLedger struct {
	LockWaits
	sums tally[lockKey, lockSum]
}

func analyzeContention(s *scope, out *section) *Contention {
	b := newBlamer(s)
	var own, others lockLedger
	for _, id := range s.locks().Slices() {
		wait := timedWait{LockWait: s.locks().Wait(id), span: livedSpan(s.t, id)}
		switch {
		case wait.Nested || lostItsEnd(s.t, id):
		case s.coversThread(wait.Waiter):
			wait.main = s.isUIThread(wait.Waiter)
			own.add(b, wait)
		case wait.Lock == "":
			others.add(b, wait)
		}
	}
	if len(own.sums.rows) == 0 && !s.recorded("dalvik") {
		out.absent("the trace has none of ART's slices for the app; record with --app")
		return nil
	}
	result := &Contention{LockWaits: own.finish(b)}
	if len(others.sums.rows) > 0 {
		result.Elsewhere = new(others.finish(b))
	}
	out.measure("contention.monitor_count", float64(result.Monitors.Count))
	out.measure("contention.monitor_ms", result.Monitors.Total.Millis())
	out.measure("contention.runtime_lock_ms", result.RuntimeLocks.Total.Millis())
	out.measure("contention.main_thread_count", float64(result.Monitors.MainCount+result.RuntimeLocks.MainCount))
	out.measure("contention.main_thread_ms", (result.Monitors.MainTotal + result.RuntimeLocks.MainTotal).Millis())
	b.findMainThreadLocks(out, own.sums.rows)
	b.findBusyMonitors(out, own.sums.rows)
	return result
}

func (l *lockLedger) add(b blamer, wait timedWait) {
	key := lockKey{process: b.t.Threads[wait.Waiter].Process, name: wait.Lock, ownerMethod: wait.OwnerMethod}
	switch {
	case wait.Lock != "", wait.OwnerMethod != "":
	case wait.WaiterMethod != "":
		key.waiterMethod = wait.WaiterMethod
	default:
		key.in = b.enclosingWork(wait.Slice)
	}
	if wait.Lock == "" {
		l.Monitors.add(wait)
	} else {
		l.RuntimeLocks.add(wait)
	}
	sum, isNew := l.sums.at(key)
	sum.lockKey = key
	sum.add(wait)
	if isNew || wait.main && !sum.worst.main || wait.main == sum.worst.main && wait.span.Dur() > sum.worst.span.Dur() {
		sum.worst = wait
	}
	if wait.Owner != trace.NoThread {
		owner, _ := sum.owners.at(wait.Owner)
		*owner = LockOwner{b.threadRef(wait.Owner), owner.Count + 1, owner.Total + Duration(wait.span.Dur())}
	}
}

// finish puts the sums in order, and lists the first of them.
func (l *lockLedger) finish(b blamer) LockWaits {
	const maxOwners = 5
	slices.SortStableFunc(l.sums.rows, func(a, b *lockSum) int {
		return cmp.Or(cmp.Compare(b.MainTotal, a.MainTotal), cmp.Compare(b.Total, a.Total))
	})
	l.Locks = []Lock{}
	for _, sum := range l.sums.rows[:min(maxRows, len(l.sums.rows))] {
		lock := Lock{
			ProcessRef: b.processRef(sum.process), Name: sum.name, LockTotals: sum.LockTotals,
			Owners: greatestFirst(sum.owners.list(), maxOwners, func(o LockOwner) Duration { return o.Total }),
			Ts:     sum.worst.span.Start, Waiter: b.threadRef(sum.worst.Waiter), In: b.enclosingWork(sum.worst.Slice),
		}
		lock.Method, lock.Source = b.site(sum.worst.OwnerMethod, sum.worst.OwnerSource)
		lock.WaiterMethod, lock.WaiterSource = b.site(sum.worst.WaiterMethod, sum.worst.WaiterSource)
		l.Locks = append(l.Locks, lock)
	}
	return l.LockWaits
}

// site restores a method and its source, and drops the method's types.
func (s *scope) site(method, source string) (shortMethod, restoredSource string) {
	if method == "" {
		return "", ""
	}
	method, source = s.mapping.Site(method, source)
	var candidates []string
	for candidate := range strings.SplitSeq(method, " | ") {
		candidates = append(candidates, android.ShortMethod(candidate))
	}
	// ART prints an unknown file as nothing, and an unknown line as -1 or, in native code, -2.
	if file, line, _ := strings.Cut(source, ":"); file == "" || strings.HasPrefix(line, "-") {
		source = file
	}
	return strings.Join(slices.Compact(candidates), " | "), source
}

// Place gives a method without its package, and its source: "Cache.load (Cache.java:12)".
func Place(method, source string) string {
	var names []string
	for candidate := range strings.SplitSeq(method, " | ") {
		parts := strings.Split(candidate, ".")
		names = append(names, strings.Join(parts[max(0, len(parts)-2):], "."))
	}
	if source == "" {
		return strings.Join(names, " | ")
	}
	return strings.Join(names, " | ") + " (" + source + ")"
}

const unnamedLock = "a Java lock"

// lockName names a lock for a sentence.
func (s *scope) lockName(c *android.Contention) string {
	switch {
	case c.Lock != "":
		return "ART's " + c.Lock
	case c.OwnerMethod != "":
		return "a lock in " + Place(s.site(c.OwnerMethod, c.OwnerSource))
	case c.WaiterMethod != "":
		return "a lock wanted in " + Place(s.site(c.WaiterMethod, c.WaiterSource))
	}
	return unnamedLock
}
