package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/trace"
)

// Contention is the time that threads spent waiting for locks. No wait is counted twice.
type Contention struct {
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
}

// Lock is the waits for one of ART's locks, or for a monitor held in one method, in one process.
type Lock struct {
	ProcessRef
	// Name is that of ART's lock, or "" for a monitor.
	Name string `json:"name,omitempty"`
	// Method is where the monitor's owner was, and Source its file and line; "" if ART did not say.
	Method string `json:"owner_method,omitempty"`
	Source string `json:"owner_source,omitempty"`
	// WaiterMethod is where the longest wait that names one was.
	WaiterMethod string `json:"waiter_method,omitempty"`
	WaiterSource string `json:"waiter_source,omitempty"`
	LockTotals
	// Owners are the threads that held it, by the time that they made others wait.
	Owners []LockOwner `json:"owners,omitempty"`
	// Ts and Waiter are those of the longest wait; of a main thread's, if one waited.
	Ts     int64     `json:"ts_ns"`
	Waiter ThreadRef `json:"waiter"`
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

func (t *LockTotals) add(dur Duration, main bool) {
	t.Count, t.Total, t.Max = t.Count+1, t.Total+dur, max(t.Max, dur)
	if main {
		t.MainCount, t.MainTotal = t.MainCount+1, t.MainTotal+dur
	}
}

type lockKey struct {
	process      trace.ProcessID
	name, method string
}

type lockSum struct {
	lockKey
	LockTotals
	owners tally[trace.ThreadID, LockOwner]
	// worst is the main thread's longest wait, or else any thread's. named is the longest to give methods.
	worst, named timedWait
}

type timedWait struct {
	android.LockWait
	span trace.Span
	main bool
}

func analyzeContention(s *scope, out *section) *Contention {
	result := &Contention{}
	var sums tally[lockKey, lockSum]
	for _, id := range s.locks().Slices() {
		if !s.coversThread(s.t.SliceThread(id)) || lostItsEnd(s.t, id) {
			continue
		}
		wait := timedWait{LockWait: s.locks().Wait(id), span: livedSpan(s.t, id)}
		if wait.Nested {
			continue
		}
		wait.main = s.isUIThread(wait.Waiter)
		if wait.Lock == "" {
			result.Monitors.add(Duration(wait.span.Dur()), wait.main)
		} else {
			result.RuntimeLocks.add(Duration(wait.span.Dur()), wait.main)
		}
		key := lockKey{s.t.Threads[wait.Waiter].Process, wait.Lock, wait.OwnerMethod}
		sum, _ := sums.at(key)
		sum.lockKey = key
		sum.addWait(s, wait)
	}
	if len(sums.rows) == 0 && !s.recorded("dalvik") {
		out.absent("the trace has none of ART's slices for the app; record with --app")
		return nil
	}
	out.measure("contention.monitor_count", float64(result.Monitors.Count))
	out.measure("contention.monitor_ms", result.Monitors.Total.Millis())
	out.measure("contention.runtime_lock_ms", result.RuntimeLocks.Total.Millis())
	out.measure("contention.main_thread_count", float64(result.Monitors.MainCount+result.RuntimeLocks.MainCount))
	out.measure("contention.main_thread_ms", (result.Monitors.MainTotal + result.RuntimeLocks.MainTotal).Millis())
	slices.SortStableFunc(sums.rows, func(a, b *lockSum) int {
		return cmp.Or(cmp.Compare(b.MainTotal, a.MainTotal), cmp.Compare(b.Total, a.Total))
	})
	result.Locks = []Lock{}
	for _, sum := range sums.rows[:min(maxRows, len(sums.rows))] {
		result.Locks = append(result.Locks, sum.lock(s))
	}
	b := newBlamer(s)
	b.findMainThreadLocks(out, sums.rows)
	b.findBusyMonitors(out, sums.rows)
	return result
}

func (sum *lockSum) addWait(s *scope, wait timedWait) {
	dur := Duration(wait.span.Dur())
	sum.add(dur, wait.main)
	if sum.Count == 1 || wait.main && !sum.worst.main || wait.main == sum.worst.main && wait.span.Dur() > sum.worst.span.Dur() {
		sum.worst = wait
	}
	if wait.WaiterMethod != "" && (sum.named.Contention == nil || wait.span.Dur() > sum.named.span.Dur()) {
		sum.named = wait
	}
	if wait.Owner != trace.NoThread {
		owner, isNew := sum.owners.at(wait.Owner)
		if isNew {
			owner.ThreadRef = s.threadRef(wait.Owner)
		}
		owner.Count, owner.Total = owner.Count+1, owner.Total+dur
	}
}

func (sum *lockSum) lock(s *scope) Lock {
	const maxOwners = 5
	lock := Lock{
		ProcessRef: s.processRef(sum.process), Name: sum.name, LockTotals: sum.LockTotals,
		Owners: greatestFirst(sum.owners.list(), maxOwners, func(o LockOwner) Duration { return o.Total }),
		Ts:     sum.worst.span.Start, Waiter: s.threadRef(sum.worst.Waiter),
	}
	lock.Method, lock.Source = s.site(sum.worst.OwnerMethod, sum.worst.OwnerSource)
	if named := cmp.Or(sum.named.Contention, sum.worst.Contention); sum.worst.WaiterMethod == "" {
		lock.WaiterMethod, lock.WaiterSource = s.site(named.WaiterMethod, named.WaiterSource)
	} else {
		lock.WaiterMethod, lock.WaiterSource = s.site(sum.worst.WaiterMethod, sum.worst.WaiterSource)
	}
	return lock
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

// lockName names a lock for a sentence.
func (s *scope) lockName(c *android.Contention) string {
	switch {
	case c.Lock != "":
		return "ART's " + c.Lock
	case c.OwnerMethod != "":
		return "a lock taken in " + Place(s.site(c.OwnerMethod, c.OwnerSource))
	case c.WaiterMethod != "":
		return "a lock wanted in " + Place(s.site(c.WaiterMethod, c.WaiterSource))
	}
	return "a Java lock"
}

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
	if i := slices.IndexFunc(locks, func(l *lockSum) bool { return l.named.Contention != nil }); i >= 0 {
		worst = locks[i].named
		causes = append(causes, fmt.Sprintf("Of the waits that name their code, the most time (%v in %s) went to %s.",
			locks[i].Total, Count(locks[i].Count, "wait"), b.lockName(worst.Contention)))
	}
	waiter := b.threadRef(worst.Waiter)
	out.find(Finding{
		ID: "monitor_contention", Severity: grade(background(p), b.info.Dur/4, 2*b.info.Dur),
		Summary: fmt.Sprintf("Threads%s spent %v in %s, %s.", b.of(b.processRef(locks[0].process)), p.Total, Count(p.Count, "monitor wait"), onMain),
		Causes:  append(causes, b.holderCause(worst)),
		Ts:      worst.span.Start, Dur: Duration(worst.span.Dur()), Pid: waiter.Pid, Tid: waiter.Tid, cost: background(p),
	})
}
