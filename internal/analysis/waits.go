package analysis

import (
	"slices"
	"sort"

	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/trace"
)

// WaitKind says what a thread waited for.
type WaitKind string

// The kinds of wait.
const (
	WaitLock   WaitKind = "lock"   // a Java monitor, or one of ART's locks
	WaitBinder WaitKind = "binder" // the reply to a binder call
	WaitGC     WaitKind = "gc"     // a garbage collection, or its pause
	WaitThread WaitKind = "thread" // another thread, which then woke it
	WaitTimer  WaitKind = "timer"  // a timer or another interrupt
	WaitIO     WaitKind = "io"     // the disk
	WaitKernel WaitKind = "kernel" // any other uninterruptible sleep
	WaitCPU    WaitKind = "cpu"    // a CPU to run on
	WaitSleep  WaitKind = "sleep"  // something that the trace does not show
)

// Wait is the time that a thread spent waiting for one thing.
type Wait struct {
	Kind  WaitKind `json:"kind"`
	Dur   Duration `json:"duration_ms"`
	Count int      `json:"count"`
	// Longest is the longest of these waits, which the remaining fields describe.
	Longest Duration `json:"longest_ms"`
	Ts      int64    `json:"ts_ns"`
	// In is the slice that the thread was in.
	In string `json:"in,omitempty"`
	// What is the lock's owning method or name, the binder method, the collection or the kernel function.
	What string `json:"what,omitempty"`
	// Chain starts with the lock's owner, the binder server or the waker. Each next thread is the one
	// that the one before it mostly waited for meanwhile.
	Chain []Link `json:"chain,omitempty"`
	// Description is all of this as a clause: "waited 12.0 ms for ...".
	Description string `json:"description"`
}

// Link is a thread in a chain of waits.
type Link struct {
	ThreadRef
	// Via says how the previous thread depended on this one: lock, binder, gc, thread or cpu.
	Via WaitKind `json:"via"`
	// What is the lock's owning method or name, or the binder method.
	What string `json:"what,omitempty"`
	// Slice is the one in which this thread spent most of the wait.
	Slice string `json:"slice,omitempty"`
	// State is the one in which it spent most of the wait, such as "running".
	State string `json:"state,omitempty"`
	// Uncertain marks a waker that may only have been on the CPU when an interrupt did the waking.
	// Traces from older releases do not tell the two apart.
	Uncertain bool `json:"uncertain,omitempty"`
	// Released marks a lock's owner that let go early in the wait, and then queued for it again.
	Released bool `json:"released,omitempty"`
	// Deadlocked marks a lock's owner that, until the trace ended, wanted a lock of a thread before it.
	Deadlocked bool `json:"deadlocked,omitempty"`
}

// maxChain bounds the threads in a Wait's chain.
const maxChain = 4

// waitKey is what the waits that are summed together share.
type waitKey struct {
	kind WaitKind
	what string
	// who is the server's process for a binder call, or else the thread waited for.
	who string
}

// waitEvent is one wait.
type waitEvent struct {
	waitKey
	waiter trace.ThreadID
	// other is the thread waited for, or NoThread, and during is the part of its time that mattered.
	other  trace.ThreadID
	during trace.Span
	// row is the slice or state that shows the wait. Several pieces of time may belong to it.
	row int32
}

type waitSum struct {
	total Duration
	count int
	// The latest wait may yet grow by further pieces.
	lastRow int32
	lastDur Duration
	// The longest wait lay in slice in.
	longest    waitEvent
	longestDur Duration
	in         trace.SliceID
}

func (l *ledger) addWait(event waitEvent, in trace.SliceID, piece trace.Span) {
	key := event.waitKey
	if key.kind == WaitBinder {
		key.what = "" // many small calls to one server add up
	}
	sum, isNew := l.waits.at(key)
	if isNew || event.row != sum.lastRow {
		sum.count, sum.lastRow, sum.lastDur = sum.count+1, event.row, 0
	}
	sum.total, sum.lastDur = sum.total+Duration(piece.Dur()), sum.lastDur+Duration(piece.Dur())
	if sum.lastDur > sum.longestDur {
		sum.longest, sum.longestDur, sum.in = event, sum.lastDur, in
	}
}

// markedWait reads the slice of a lock wait, a binder call or a wait for the collector.
func (b blamer) markedWait(leg leg, slice trace.SliceID) waitEvent {
	kind := b.kinds.of(slice)
	event := waitEvent{
		waitKey: waitKey{kind: kind.wait}, waiter: leg.thread, other: trace.NoThread,
		during: clip(b.t.SliceSpan(slice), leg.span), row: int32(slice),
	}
	switch kind.wait {
	case WaitLock:
		wait := b.locks().Wait(slice)
		event.other, event.what = wait.Owner, b.lockName(wait.Contention)
	case WaitBinder:
		if call := b.t.BinderCallFrom(slice); call != nil {
			transaction := android.TransactionOf(b.t, call)
			event.other, event.what = transaction.ServerThread, transaction.Method(b.t)
			event.who = ProgramName(serverName(b.binderServer(transaction)))
			if call.Server != trace.NoSlice {
				event.during = clip(b.t.SliceSpan(call.Server), event.during)
			}
		}
	default:
		event.what = kind.name
		if collection := b.collectionDuring(leg.thread, event.during); collection != nil {
			event.what = b.t.SliceName(collection.Slice)
			if collection.Thread != leg.thread {
				event.other = collection.Thread
			}
		}
	}
	return event
}

// stateWait explains a state other than running that no slice accounts for.
func (b blamer) stateWait(leg leg, id trace.StateID) waitEvent {
	state := b.t.States.At(id)
	whole := b.t.SpanOf(state.TS, state.Dur)
	event := waitEvent{waiter: leg.thread, other: trace.NoThread, during: clip(whole, leg.span), row: int32(id)}
	switch {
	case state.State.IsRunnable():
		event.kind = WaitCPU
		return event
	case state.State.IsUninterruptible():
		event.kind, event.what = WaitKernel, b.t.Text(state.BlockedFunction())
		if state.IOWait == trace.Yes {
			event.kind = WaitIO
		}
		return event
	}
	event.kind = WaitSleep
	if next := b.t.NextState(id); next != trace.NoState && b.t.States.At(next).Waker() != trace.NoThread {
		event.kind = WaitTimer
		if woken := b.t.States.At(next); woken.Waker() != trace.IdleThread && woken.FromIRQ != trace.Yes {
			event.kind, event.other = WaitThread, woken.Waker()
			event.who = threadSeenFrom(b.threadRef(event.other), b.threadRef(leg.thread))
		}
	}
	if collection := b.collectionDuring(leg.thread, whole); collection != nil && stoppedBy(collection, event.other, whole) {
		event.waitKey, event.other = waitKey{kind: WaitGC, what: b.t.SliceName(collection.Slice)}, collection.Thread
	}
	return event
}

// stoppedBy reports whether a sleep was the collector's doing: it lay mostly in a pause, or the
// collecting thread ended it.
func stoppedBy(collection *android.Collection, waker trace.ThreadID, sleep trace.Span) bool {
	var paused trace.Nanos
	for _, pause := range collection.Pauses {
		paused += pause.Overlap(sleep)
	}
	return 2*paused > sleep.Dur() || waker == collection.Thread && sleep.Start >= collection.Span.Start
}

// marksInterrupts reports whether a trace says which wakings came from interrupts. All that the
// idle task makes do, so the first few of those settle it.
func marksInterrupts(t *trace.Trace) bool {
	unmarked := 0
	for _, state := range t.States.All() {
		if state.FromIRQ == trace.Yes {
			return true
		}
		if state.Waker() == trace.IdleThread {
			if unmarked++; unmarked == 100 {
				break
			}
		}
	}
	return false
}

// collectionDuring returns the last collection in a thread's process that overlaps the span, or nil.
func (s *scope) collectionDuring(thread trace.ThreadID, span trace.Span) *android.Collection {
	own := s.collectionsByProcess()[s.t.Threads[thread].Process]
	n := sort.Search(len(own), func(i int) bool { return own[i].Span.Start >= span.End })
	if n == 0 || own[n-1].Span.End <= span.Start {
		return nil
	}
	return own[n-1]
}

// describe follows the longest of a sum's waits to its root.
func (b blamer) describe(sum *waitSum) Wait {
	event := sum.longest
	wait := Wait{Kind: event.kind, Dur: sum.total, Count: sum.count, Longest: sum.longestDur, Ts: event.during.Start, What: event.what}
	if kind := b.kinds.of(sum.in); sum.in != trace.NoSlice && kind.wait == "" {
		wait.In = kind.name
	}
	if event.kind == WaitCPU {
		if rival := b.rival(trace.StateID(event.row)); rival != trace.NoThread {
			wait.Chain = []Link{{ThreadRef: b.threadRef(rival), Via: WaitCPU}}
		}
	} else {
		wait.Chain = b.chain(event)
	}
	wait.Description = describeWait(wait, b.threadRef(event.waiter), event.who)
	return wait
}

// chain starts with the thread that an event waited for, and goes on for as long as that thread
// spent most of the time waiting for yet another.
func (b blamer) chain(event waitEvent) []Link {
	var chain []Link
	seen := []trace.ThreadID{event.waiter}
	for event.other != trace.NoThread && !slices.Contains(seen, event.other) && len(chain) < maxChain {
		seen = append(seen, event.other)
		if event.kind == WaitThread && !b.marksInterrupts() && b.t.Threads[event.other].Process != b.t.Threads[event.waiter].Process {
			return append(chain, Link{ThreadRef: b.threadRef(event.other), Via: event.kind, Uncertain: true})
		}
		l := b.sum(leg{event.other, event.during})
		link := Link{ThreadRef: b.threadRef(event.other), Via: event.kind, What: event.what, State: l.states.Mostly()}
		// These names would only repeat what the link says.
		if longest := l.longestSlices(1); len(longest) > 0 && !slices.Contains([]string{NoSliceName, "binder reply", event.what}, longest[0].name) {
			link.Slice = longest[0].name
		}
		chain = append(chain, link)
		next := l.longestWaits(1)
		if len(next) == 0 || 2*next[0].total < l.states.Total() {
			break
		}
		if b.deadlocked(event, next[0].longest, seen) {
			chain[len(chain)-1].Deadlocked = true
			break
		}
		if requeued(event, next[0].longest) {
			chain[len(chain)-1] = Link{ThreadRef: link.ThreadRef, Via: link.Via, What: link.What, Released: true}
			break
		}
		event = next[0].longest
	}
	return chain
}

// deadlocked reports whether the owner of the lock in one wait wants a lock held by one of the
// threads that wait for it, and neither wait ever ends.
func (b blamer) deadlocked(wait, owners waitEvent, waiting []trace.ThreadID) bool {
	endless := func(w waitEvent) bool {
		return w.kind == WaitLock && b.t.Slices.At(trace.SliceID(w.row)).Dur == trace.Unfinished &&
			Duration(b.t.SliceSpan(trace.SliceID(w.row)).Dur()) >= Second
	}
	return endless(wait) && endless(owners) && slices.Contains(waiting, owners.other)
}

// requeued reports whether the owner of the lock in one wait went on to wait for what looks like
// that same lock. A busy lock changes hands many times within one thread's wait.
func requeued(wait, owners waitEvent) bool {
	return wait.kind == WaitLock && owners.kind == WaitLock && owners.row > wait.row &&
		(wait.what == owners.what || wait.what == unnamedLock || owners.what == unnamedLock)
}

// rival returns the thread that ran longest, during a runnable state, on the CPU that the waiting
// thread then got. It returns NoThread if that CPU was mostly idle.
func (b blamer) rival(runnable trace.StateID) trace.ThreadID {
	// The run that was under way began a bounded number of rows earlier, or is not looked for.
	const lookBack = 5000
	t := b.t
	next := t.NextState(runnable)
	if next == trace.NoState || t.States.At(next).State != trace.Running {
		return trace.NoThread
	}
	waited := trace.Span{Start: t.States.At(runnable).TS, End: t.States.At(next).TS}
	ran, rival := map[trace.ThreadID]trace.Nanos{}, trace.NoThread
	for id := next - 1; id >= max(0, runnable-lookBack); id-- {
		state := t.States.At(id)
		if state.State != trace.Running || state.CPU != t.States.At(next).CPU || state.Dur <= 0 {
			continue
		}
		if ran[state.Thread] += t.SpanOf(state.TS, state.Dur).Overlap(waited); ran[state.Thread] > ran[rival] {
			rival = state.Thread
		}
		if state.TS <= waited.Start {
			break
		}
	}
	if 3*ran[rival] < waited.Dur() {
		return trace.NoThread
	}
	return rival
}
