package blame

import (
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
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
	WaitGPU    WaitKind = "gpu"    // the GPU or the buffer queue, after a frame was drawn
	WaitSleep  WaitKind = "sleep"  // something that the trace does not show
)

// Wait is the time that a thread spent waiting for one thing.
type Wait struct {
	Kind  WaitKind       `json:"kind"`
	Dur   units.Duration `json:"duration_ms"`
	Count int            `json:"count"`
	// Longest is the longest of these waits, which the remaining fields describe.
	Longest units.Duration `json:"longest_ms"`
	Ts      int64          `json:"ts_ns"`
	// In is the slice that the thread was in.
	In string `json:"in,omitempty"`
	// What is the lock's owning method or name, the binder method, the collection or the kernel function.
	What string `json:"what,omitempty"`
	// Chain starts with the lock's owner, the binder server or the waker. Each next thread is the one
	// that the one before it mostly waited for meanwhile.
	Chain []Link `json:"chain,omitempty"`
	// Description is all of this as a clause: "waited 12.0 ms for ...".
	Description string `json:"description"`
	// During is the longest of these waits.
	During Stretch `json:"-"`
}

// Link is a thread in a chain of waits.
type Link struct {
	analysis.ThreadRef
	// Via says how the previous thread depended on this one: lock, binder, gc, thread or cpu.
	Via WaitKind `json:"via"`
	// What is the lock's owning method or name, or the binder method.
	What string `json:"what,omitempty"`
	// Slice is the one in which this thread spent most of the wait.
	Slice string `json:"slice,omitempty"`
	// Function is the one that most CPU samples found, where no slice says what the thread did.
	Function string `json:"function,omitempty"`
	// State is the one in which it spent most of the wait, such as "running".
	State string `json:"state,omitempty"`
	// Uncertain marks a waker that may only have been on the CPU when an interrupt did the waking.
	// Traces from Android 12 lack the kernel's common_flags that tell the two apart; those from 15 have them.
	Uncertain bool `json:"uncertain,omitempty"`
	// Released marks a lock's owner that let go early in the wait, and then queued for it again.
	Released bool `json:"released,omitempty"`
	// Deadlocked marks a lock's owner that, until the trace ended, wanted a lock of a thread before it.
	Deadlocked bool `json:"deadlocked,omitempty"`
	// During is the part of this thread's time that was waited for.
	During Stretch `json:"-"`
}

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
	total units.Duration
	count int
	// The latest wait may yet grow by further pieces.
	lastRow int32
	lastDur units.Duration
	// The longest wait lay in slice in.
	longest    waitEvent
	longestDur units.Duration
	in         trace.SliceID
}

func (sums *totals) addWait(event waitEvent, in trace.SliceID, piece trace.Span) {
	key := event.waitKey
	if key.kind == WaitBinder {
		key.what = "" // many small calls to one server add up
	}
	sum, isNew := sums.waits.At(key)
	if isNew || event.row != sum.lastRow {
		sum.count++
		sum.lastRow, sum.lastDur = event.row, 0
	}
	sum.total += units.Duration(piece.Dur())
	sum.lastDur += units.Duration(piece.Dur())
	if sum.lastDur > sum.longestDur {
		sum.longest, sum.longestDur, sum.in = event, sum.lastDur, in
	}
}

// markedWait reads the slice of a lock wait, a binder call or a wait for the collector.
func (b Blamer) markedWait(stretch Stretch, slice trace.SliceID) waitEvent {
	kind := b.kinds.of(slice)
	event := waitEvent{
		waitKey: waitKey{kind: kind.wait}, waiter: stretch.Thread, other: trace.NoThread,
		during: b.Trace.SliceSpan(slice).Clip(stretch.Span), row: int32(slice),
	}
	switch kind.wait {
	case WaitLock:
		wait := b.Events.Locks().Wait(slice)
		event.other, event.what = wait.Owner, b.LockName(wait.Contention)
	case WaitBinder:
		if call := b.Trace.BinderCallFrom(slice); call != nil {
			transaction := android.TransactionOf(b.Trace, call)
			event.other, event.what = transaction.ServerThread, transaction.Method(b.Trace)
			event.who = analysis.ProgramName(ServerName(b.BinderServer(transaction)))
			if call.Server != trace.NoSlice {
				event.during = b.Trace.SliceSpan(call.Server).Clip(event.during)
			}
		}
	default:
		event.what = kind.name
		if collection := b.Events.CollectionDuring(stretch.Thread, event.during); collection != nil {
			event.what = b.Trace.SliceName(collection.Slice)
			if collection.Thread != stretch.Thread {
				event.other = collection.Thread
			}
		}
	}
	return event
}

// stateWait explains a state other than running that no slice accounts for.
func (b Blamer) stateWait(stretch Stretch, id trace.StateID) waitEvent {
	state := b.Trace.States.At(id)
	whole := b.Trace.SpanOf(state.TS, state.Dur)
	event := waitEvent{waiter: stretch.Thread, other: trace.NoThread, during: whole.Clip(stretch.Span), row: int32(id)}
	switch {
	case state.State.IsRunnable():
		event.kind = WaitCPU
		return event
	case state.State.IsUninterruptible():
		event.kind, event.what = WaitKernel, b.Trace.Text(state.BlockedFunction())
		if state.IOWait == trace.Yes {
			event.kind = WaitIO
		}
		return event
	}
	event.kind = WaitSleep
	if next := b.Trace.NextState(id); next != trace.NoState && b.Trace.States.At(next).Waker() != trace.NoThread {
		event.kind = WaitTimer
		if woken := b.Trace.States.At(next); woken.Waker() != trace.IdleThread && woken.FromIRQ != trace.Yes {
			event.kind, event.other = WaitThread, woken.Waker()
			event.who = ThreadSeenFrom(b.ThreadRef(event.other), b.ThreadRef(stretch.Thread))
		}
	}
	if collection := b.Events.CollectionDuring(stretch.Thread, whole); collection != nil && stoppedBy(collection, event.other, whole) {
		event.waitKey, event.other = waitKey{kind: WaitGC, what: b.Trace.SliceName(collection.Slice)}, collection.Thread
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
