package path

import "github.com/capture/capture/internal/model/trace"

// Kind says what a segment's time went on, or what a hop waited for. Scripts may depend on it.
type Kind string

// The kinds that end a path.
const (
	Running Kind = "running"
	// SlowCore and LowClock are the parts of a run that the biggest core, or the top clock, would have
	// saved at most.
	SlowCore Kind = "slow_core"
	LowClock Kind = "low_clock"
	// Runnable is a wait for a CPU that a rival had, and Throttled one for a CPU that was idle.
	Runnable  Kind = "runnable"
	Throttled Kind = "throttled"
	IO        Kind = "io"
	PageFault Kind = "page_fault"
	Reclaim   Kind = "reclaim"
	Kernel    Kind = "kernel"
	GPU       Kind = "gpu"
	// Sleep was ended by a timer or another interrupt.
	Sleep   Kind = "sleep"
	Idle    Kind = "idle"
	Unknown Kind = "unknown"
	// InSlice is time in a slice for which the trace has no thread state.
	InSlice Kind = "slice"
)

// The kinds of hop. A segment has one where its hop could not be followed.
const (
	Lock        Kind = "lock"
	Binder      Kind = "binder"
	BinderQueue Kind = "binder_queue"
	GC          Kind = "gc"
	Thread      Kind = "thread"
)

// IsHop reports whether the kind is a wait for another thread.
func (k Kind) IsHop() bool {
	return k == Lock || k == Binder || k == BinderQueue || k == GC || k == Thread
}

// IsSpeed reports whether the kind is a part of a run that a faster CPU would have saved.
func (k Kind) IsSpeed() bool { return k == SlowCore || k == LowClock }

// IsRun reports whether the thread was on a CPU.
func (k Kind) IsRun() bool { return k == Running || k.IsSpeed() }

// Stop says why a path ends before its cause.
type Stop int

// The reasons.
const (
	// Cycle is a wait for a thread that is on the path already, and Deadlock one that neither ever left.
	Cycle Stop = iota + 1
	Deadlock
	TooDeep
	// NoThread is a lock without a known owner, a call that never arrived, or an untraced collection.
	NoThread
	NoWaker
	NeverWoken
	// MaybeInterrupt is a waking by a thread of another process, in a trace that does not mark interrupts.
	MaybeInterrupt
	NoStates
	// AwaitsVsync is idleness with a frame to draw.
	AwaitsVsync
)

// Leg is a span of one thread's time on the way to something that a user waits for.
type Leg struct {
	Thread trace.ThreadID
	Span   trace.Span
	// IsDue says that work is known to be waiting for the thread, so that a sleep outside any slice is a wait.
	IsDue bool
	// IsOwnTime leaves the thread's waits for others unfollowed.
	IsOwnTime bool
	// Within, if not 0, is a slice of the thread. Those that enclose it are left out of the segments.
	Within trace.SliceID
	// As, if set, is the kind of all of the span, whatever the thread did.
	As Kind
}

// On returns a leg of a thread for which no work is known to be due.
func On(thread trace.ThreadID, span trace.Span) Leg { return Leg{Thread: thread, Span: span} }

// Due returns a leg of a thread for which work is.
func Due(thread trace.ThreadID, span trace.Span) Leg {
	return Leg{Thread: thread, Span: span, IsDue: true}
}

// SpanOf runs from the first of some legs to the last.
func SpanOf(legs []Leg) trace.Span {
	if len(legs) == 0 {
		return trace.Span{}
	}
	return trace.Span{Start: legs[0].Span.Start, End: legs[len(legs)-1].Span.End}
}

// Within returns the parts of some legs that lie in a span.
func Within(legs []Leg, span trace.Span) (parts []Leg) {
	for _, leg := range legs {
		if leg.Span.Overlap(span) > 0 {
			leg.Span = leg.Span.Clip(span)
			parts = append(parts, leg)
		}
	}
	return parts
}

// Place is a thread on a path.
type Place struct {
	Thread trace.ThreadID
	// Slices are those of its work, from the outermost. They leave out the slices that only mark a wait.
	Slices []trace.SliceID
	// Via is the wait that led here. It is nil on the leg's own thread.
	Via *Hop
}

// Slice returns the innermost of Slices, or NoSlice.
func (p Place) Slice() trace.SliceID {
	if len(p.Slices) == 0 {
		return trace.NoSlice
	}
	return p.Slices[len(p.Slices)-1]
}

// Hop is one thread's wait for another.
type Hop struct {
	Kind Kind
	// Name is the lock's or where it was held, the binder method, or the function that waited
	// for a thread. It may be "".
	Name string
	From Place
	// To may be NoThread, and Process NoProcess.
	To      trace.ThreadID
	Process trace.ProcessID
	// Wait is all of the wait, whatever part of it is being walked.
	Wait trace.Span
	// Caller is the thread whose call occupied To, in a BinderQueue. It may be NoThread.
	Caller trace.ThreadID
	// Marker is the slice that marks the wait, or NoSlice.
	Marker trace.SliceID
}

// Segment is a part of a leg that has one explanation.
type Segment struct {
	Span trace.Span
	Kind Kind
	// Place is the end of the chain.
	Place
	// Since is when the state began, whatever part of it is being walked.
	Since trace.Nanos
	// CPU is set for a run.
	CPU uint16
	// Function is the one that a CPU sample found, or in which the kernel blocked. It may be "".
	Function string
	// SleptIn is the function in which a wait outside any slice began. It may be "".
	SleptIn string
	// Rival had the CPU, if the segment is Runnable. It is NoThread if the trace does not show who did.
	Rival trace.ThreadID
	Stop  Stop
}
