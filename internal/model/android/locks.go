package android

import (
	"strconv"
	"strings"

	"github.com/capture/capture/internal/model/trace"
)

const (
	monitorPrefix = "monitor contention with owner "
	lockPrefix    = "Lock contention on "
	// monitorLock is ART's name for the mutex inside a Java monitor.
	monitorLock = "a monitor lock"
)

// Contention is what the name of a lock wait's slice says.
type Contention struct {
	// Lock is the name of one of ART's own locks, such as "thread list lock", or "" for a Java monitor.
	Lock string
	// Described marks a "monitor contention" slice. The others give no more than Lock and OwnerTID.
	Described bool
	// OwnerTID is the number as printed, which on some releases is not a kernel tid; 0 if unknown.
	OwnerTID  int32
	OwnerName string
	// Methods look like "void a.B.c(int)" and sources like "B.java:12". ART omits the owner's when it
	// cannot tell where the owner is.
	OwnerMethod, OwnerSource   string
	WaiterMethod, WaiterSource string
	// Waiters counts the threads that were already waiting.
	Waiters int
}

// LockWait is a thread waiting for a Java monitor or for one of ART's locks.
type LockWait struct {
	*Contention
	Slice  trace.SliceID
	Waiter trace.ThreadID
	// Owner held the lock, as far as its tid, its name or the waking of the waiter shows; or NoThread.
	Owner trace.ThreadID
	// OwnerByTID is the thread of the same process that has OwnerTID, or NoThread. Perfetto looks no further.
	OwnerByTID trace.ThreadID
	// Nested marks a wait inside another, whose time the outer one already counts.
	Nested bool
}

// Locks finds lock waits. It is safe for concurrent use.
type Locks struct {
	t *trace.Trace
	// byName is indexed by StringID, and is nil for the names of other slices.
	byName []*Contention
	// byTID spares a search of all its threads in a process that starts thousands.
	byTID map[processTID][]trace.ThreadID
}

type processTID struct {
	process trace.ProcessID
	tid     int32
}

// FindLocks reads the names of a trace's lock waits.
func FindLocks(t *trace.Trace) *Locks {
	locks := &Locks{t, make([]*Contention, t.StringCount()), map[processTID][]trace.ThreadID{}}
	for id := range t.Threads {
		if key := (processTID{t.Threads[id].Process, t.Threads[id].TID}); key.process != trace.NoProcess {
			locks.byTID[key] = append(locks.byTID[key], trace.ThreadID(id))
		}
	}
	for name := range locks.byName {
		locks.byName[name] = parseContention(t.Text(trace.StringID(name)))
	}
	return locks
}

// IsWait reports whether a slice is a lock wait.
func (l *Locks) IsWait(id trace.SliceID) bool { return l.byName[l.t.Slices.Name(id)] != nil }

// Slices lists the slices of all lock waits on threads, by start time.
func (l *Locks) Slices() []trace.SliceID {
	var ids []trace.SliceID
	for _, id := range l.t.SlicesNamed(func(name string) bool {
		return strings.HasPrefix(name, monitorPrefix) || strings.HasPrefix(name, lockPrefix)
	}) {
		if l.IsWait(id) && l.t.SliceThread(id) != trace.NoThread {
			ids = append(ids, id)
		}
	}
	return ids
}

// Wait describes a thread's slice for which IsWait holds.
func (l *Locks) Wait(id trace.SliceID) LockWait {
	t := l.t
	wait := LockWait{Contention: l.byName[t.Slices.Name(id)], Slice: id, Waiter: t.SliceThread(id)}
	for outer := t.Slices.Parent(id); outer != trace.NoSlice && !wait.Nested; outer = t.Slices.Parent(outer) {
		// After lost events a wait may never end, and so seem to hold all later ones.
		wait.Nested = l.IsWait(outer) && (t.Slices.At(outer).Dur != trace.Unfinished || t.Slices.At(id).Dur == trace.Unfinished)
	}
	wait.OwnerByTID = l.sibling(wait, l.byTID[processTID{t.Threads[wait.Waiter].Process, wait.OwnerTID}], func(*trace.Thread) bool { return true })
	wait.Owner = l.owner(wait)
	return wait
}

// Listed reports whether Perfetto's android_monitor_contention has the wait.
func (l *Locks) Listed(wait LockWait) bool {
	t := l.t
	if !isWholeMethod(wait.OwnerMethod) || !isWholeMethod(wait.WaiterMethod) || t.Slices.At(wait.Slice).Dur == trace.Unfinished {
		return false
	}
	for child := range t.Children(wait.Slice) {
		if strings.HasPrefix(t.SliceName(child), "Lock contention") && len(t.Descendants(child)) == 0 {
			return true
		}
	}
	return len(t.Descendants(wait.Slice)) == 0
}

// isWholeMethod is false for ART's "null", and for a method that the end of a long marker cut short.
func isWholeMethod(method string) bool {
	name, _, hasParameters := strings.Cut(method, "(")
	return hasParameters && strings.Contains(name, " ")
}

func (l *Locks) owner(wait LockWait) trace.ThreadID {
	t := l.t
	named := func(thread *trace.Thread) bool { return isThreadCalled(thread.Name, wait.OwnerName) }
	if wait.OwnerByTID != trace.NoThread {
		return wait.OwnerByTID
	}
	// Releasing a lock wakes a waiter, so the last waker in the process settles a repeated name.
	waker := lastWaker(t, wait.Waiter, t.SliceSpan(wait.Slice))
	if waker != trace.NoThread && (wait.OwnerName == "" || named(&t.Threads[waker])) {
		return waker
	}
	if wait.OwnerName == "" {
		return trace.NoThread
	}
	if id := t.Threads[wait.Waiter].Process; id != trace.NoProcess {
		if owner := l.sibling(wait, t.Processes[id].Threads, named); owner != trace.NoThread {
			return owner
		}
		if wait.OwnerName == "main" {
			return t.Processes[id].MainThread
		}
	}
	return waker
}

// sibling returns the first of some threads, other than the waiter, that matches, preferring one that
// was alive during the wait.
func (l *Locks) sibling(wait LockWait, threads []trace.ThreadID, matches func(*trace.Thread) bool) trace.ThreadID {
	t, found := l.t, trace.NoThread
	span := t.SliceSpan(wait.Slice)
	for _, id := range threads {
		thread := &t.Threads[id]
		if !matches(thread) || id == wait.Waiter && thread.TID != wait.OwnerTID {
			continue
		}
		if thread.Start <= span.End && (thread.End == 0 || thread.End >= span.Start) {
			return id
		}
		if found == trace.NoThread {
			found = id
		}
	}
	return found
}

// isThreadCalled compares a thread's name in the kernel with its name in Java.
func isThreadCalled(comm, name string) bool {
	return comm != "" && comm == name || trace.IsCutFrom(comm, name)
}

// lastWaker returns the last thread of its own process to wake a thread during the span, or NoThread.
func lastWaker(t *trace.Trace, thread trace.ThreadID, span trace.Span) trace.ThreadID {
	states := t.StatesOverlapping(thread, span)
	for i := len(states) - 1; i >= 0; i-- {
		state := t.States.At(states[i])
		waker := state.Waker()
		if waker > trace.IdleThread && waker != thread && state.TS >= span.Start && state.FromIRQ != trace.Yes &&
			t.Threads[waker].Process == t.Threads[thread].Process {
			return waker
		}
	}
	return trace.NoThread
}

// parseContention reads either form of a lock wait's name, and returns nil for any other name:
//
//	monitor contention with owner NAME (TID)[ at METHOD(SOURCE)] waiters=N blocking from METHOD(SOURCE)
//	Lock contention on LOCK (owner tid: TID)
func parseContention(name string) *Contention {
	if rest, ok := strings.CutPrefix(name, lockPrefix); ok {
		lock, tid, _ := strings.Cut(rest, " (owner tid: ")
		if lock == monitorLock {
			lock = ""
		}
		return &Contention{Lock: lock, OwnerTID: parseTID(strings.TrimSuffix(tid, ")"))}
	}
	rest, ok := strings.CutPrefix(name, monitorPrefix)
	if !ok {
		return nil
	}
	c := &Contention{Described: true}
	rest, waiter, _ := strings.Cut(rest, " blocking from ")
	c.WaiterMethod, c.WaiterSource = splitSite(waiter)
	rest, waiters, _ := strings.Cut(rest, " waiters=")
	c.Waiters, _ = strconv.Atoi(waiters)
	owner, site, _ := strings.Cut(rest, ") at ")
	c.OwnerMethod, c.OwnerSource = splitSite(site)
	c.OwnerName = owner
	if i := strings.LastIndex(owner, " ("); i >= 0 {
		c.OwnerName, c.OwnerTID = owner[:i], parseTID(strings.TrimSuffix(owner[i+2:], ")"))
	}
	return c
}

// parseTID returns 0 for what ART prints when it knows no owner: -1, signed or not.
func parseTID(text string) int32 {
	tid, err := strconv.ParseInt(text, 10, 32)
	if err != nil || tid < 0 {
		return 0
	}
	return int32(tid)
}

// splitSite splits "void a.B.c(int)(B.java:12)". The kernel may have cut the end off a long marker.
func splitSite(site string) (method, source string) {
	if strings.HasPrefix(site, "null(") { // a thread with no Java frame
		return "", ""
	}
	if i := strings.LastIndex(site, ")("); i >= 0 {
		return site[:i+1], strings.TrimSuffix(site[i+2:], ")")
	}
	return site, ""
}

// ShortMethod drops a method's return type and parameters: "void a.B.c(int)" is "a.B.c".
func ShortMethod(method string) string {
	method, _, _ = strings.Cut(method, "(")
	return method[strings.LastIndexByte(method, ' ')+1:]
}

// EnclosingReply returns the innermost "binder reply" slice around a slice, or NoSlice.
func EnclosingReply(t *trace.Trace, id trace.SliceID) trace.SliceID {
	for id = t.Slices.Parent(id); id != trace.NoSlice; id = t.Slices.Parent(id) {
		if t.Slices.At(id).Category == trace.BinderCategory && t.SliceName(id) == "binder reply" {
			return id
		}
	}
	return trace.NoSlice
}
