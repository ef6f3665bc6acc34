package analysis

// Breakdown says where the time of a frame, a startup or a slice went.
type Breakdown struct {
	// States is nil when the trace has no scheduling data for the thread.
	States *States `json:"states,omitempty"`
	// Slices took the most time themselves, apart from the slices nested in them. Longest first.
	Slices []SliceShare `json:"slices,omitempty"`
	// Waits say who the thread waited for. Longest first.
	Waits []Wait `json:"waits,omitempty"`
}

// States splits a span of a thread's time by what the scheduler says it was doing.
type States struct {
	Running Duration `json:"running_ms"`
	// Runnable is time spent waiting for a CPU.
	Runnable Duration `json:"runnable_ms"`
	Sleeping Duration `json:"sleeping_ms"`
	// IO is uninterruptible sleep for disk IO, and Uninterruptible the rest of such sleep.
	IO              Duration `json:"uninterruptible_io_ms"`
	Uninterruptible Duration `json:"uninterruptible_other_ms"`
	// Unknown is the time before the thread existed, or that the trace has no state for.
	Unknown Duration `json:"unknown_ms,omitempty"`
}

// SliceShare is the part of a span that the slices of one name took.
type SliceShare struct {
	Name   string `json:"name"`
	Thread string `json:"thread"`
	Count  int    `json:"count"`
	// Self leaves out the slices nested in them.
	Self Duration `json:"self_ms"`
	// States splits Self. It is nil without scheduling data.
	States *States `json:"states,omitempty"`
	// Ts is the start of the one that took longest.
	Ts int64 `json:"ts_ns"`
}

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
	// Ts is the start of the longest of these waits, which the remaining fields describe.
	Ts int64 `json:"ts_ns"`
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
	// Via says how the previous thread depended on this one: lock, binder or thread.
	Via WaitKind `json:"via"`
	// What is the lock's owning method or name, or the binder method.
	What string `json:"what,omitempty"`
	// Slice is the one in which this thread spent most of the wait.
	Slice string `json:"slice,omitempty"`
	// State is the one in which it spent most of the wait, such as "running".
	State string `json:"state,omitempty"`
}
