package trace

import "sort"

type (
	// StateID is a row of States.
	StateID int32
	// SchedID is a row of Sched.
	SchedID int32
)

// NoState refers to no row of States.
const NoState StateID = -1

// State is what a thread is doing: Running, Runnable, Preempted, or a set of the kernel's reasons
// to be off the run queue. The zero value is a state that the kernel's number does not explain.
type State uint16

// The kernel's states, in the order of their letters, and then the three that have none.
const (
	Sleeping        State = 1 << iota // S
	Uninterruptible                   // D
	Stopped                           // T
	Traced                            // t
	ExitDead                          // X
	Zombie                            // Z
	Parked                            // P
	TaskDead                          // x
	WakeKill                          // K
	Waking                            // W
	NoLoad                            // N
	Idle                              // I

	Runnable  // R
	Preempted // R+
	Running
)

const stateLetters = "SDTtXZPxKWNI"

// IsRunning reports whether the thread is on a CPU.
func (s State) IsRunning() bool { return s == Running }

// IsRunnable reports whether the thread is waiting for a CPU.
func (s State) IsRunnable() bool { return s&(Runnable|Preempted) != 0 }

// IsUninterruptible reports whether the state includes D.
func (s State) IsUninterruptible() bool { return s&Uninterruptible != 0 }

// String returns Perfetto's name for the state, such as "Running", "R+" or "DK"; "" means NULL.
func (s State) String() string {
	switch s {
	case Running:
		return "Running"
	case Runnable:
		return "R"
	case Preempted:
		return "R+"
	}
	var letters []byte
	for i := range len(stateLetters) {
		if s == 1<<i {
			return stateLetters[i : i+1]
		}
		if s&(1<<i) != 0 && len(letters) < 3 {
			letters = append(letters, stateLetters[i])
		}
	}
	return string(letters)
}

// Maybe is a truth value that the trace may not give.
type Maybe uint8

// The values of Maybe.
const (
	Unknown Maybe = iota
	No
	Yes
)

// MaybeOf turns a truth value that is known into a Maybe.
func MaybeOf(b bool) Maybe {
	if b {
		return Yes
	}
	return No
}

// ThreadState is a span of time that a thread spent in one state.
type ThreadState struct {
	TS, Dur Nanos // Dur may be Unfinished, and after lost events not only in a thread's last row
	Thread  ThreadID
	// detail is the waker plus one in a Runnable row, and the blocked function in any other.
	detail int32
	State  State
	CPU    uint16 // only when Running
	IOWait Maybe
	// FromIRQ says that an interrupt did the waking, so Waker merely happened to be on that CPU.
	FromIRQ Maybe
}

// Waker returns the thread that made this one Runnable, or NoThread. It may be IdleThread.
func (s ThreadState) Waker() ThreadID {
	if s.State != Runnable {
		return NoThread
	}
	return ThreadID(s.detail - 1)
}

// BlockedFunction returns the kernel function in which the thread was blocked, or NoString.
func (s ThreadState) BlockedFunction() StringID {
	if s.State == Runnable {
		return NoString
	}
	return StringID(s.detail)
}

// Sched is one run of a thread, IdleThread included, on a CPU.
type Sched struct {
	TS, Dur  Nanos // Dur may be Unfinished
	Thread   ThreadID
	Priority int32
	CPU      uint16
	EndState State // 0 while Unfinished
}

// ThreadStates lists a thread's states in time order.
func (t *Trace) ThreadStates(thread ThreadID) []StateID { return t.statesByThread().of(int(thread)) }

// StatesOverlapping lists a thread's states from the one in force at the span's start to the last
// that starts within it. The row after a sleep is the Runnable one that names its waker.
func (t *Trace) StatesOverlapping(thread ThreadID, span Span) []StateID {
	ids := t.ThreadStates(thread)
	ids = ids[max(0, t.firstStateFrom(ids, span.Start+1)-1):]
	return ids[:t.firstStateFrom(ids, span.End)]
}

// StateAt returns the thread's last state that starts at or before ts, or NoState.
func (t *Trace) StateAt(thread ThreadID, ts Nanos) StateID {
	ids := t.ThreadStates(thread)
	if n := t.firstStateFrom(ids, ts+1); n > 0 {
		return ids[n-1]
	}
	return NoState
}

// NextState returns the same thread's following state, or NoState.
func (t *Trace) NextState(id StateID) StateID {
	ids := t.ThreadStates(t.States.Thread(id))
	if n := firstIDAfter(ids, id); n < len(ids) {
		return ids[n]
	}
	return NoState
}

// WakerState returns the Running row of the waker of a Runnable row (Perfetto's waker_id), or NoState.
func (t *Trace) WakerState(id StateID) StateID {
	waker := t.States.At(id).Waker()
	if waker == NoThread {
		return NoState
	}
	ids := t.ThreadStates(waker)
	if n := firstIDAfter(ids, id-1); n > 0 && t.States.At(ids[n-1]).State == Running {
		return ids[n-1]
	}
	return NoState
}

func (t *Trace) firstStateFrom(ids []StateID, ts Nanos) int {
	return sort.Search(len(ids), func(i int) bool { return t.States.Start(ids[i]) >= ts })
}

func firstIDAfter(ids []StateID, id StateID) int {
	return sort.Search(len(ids), func(i int) bool { return ids[i] > id })
}

// ThreadEnd returns when a thread exited, or 0 if the trace does not show that it did.
func (t *Trace) ThreadEnd(id ThreadID) Nanos {
	// The kernel frees a thread some time after its last run, and not every trace records that.
	if states := t.ThreadStates(id); len(states) > 0 {
		if last := t.States.At(states[len(states)-1]); last.State&(ExitDead|Zombie) != 0 || last.State == TaskDead {
			return last.TS
		}
	}
	thread := &t.Threads[id]
	if thread.End == 0 && thread.Process != NoProcess {
		return t.Processes[thread.Process].End
	}
	return thread.End
}

// ProcessEnd returns when a process's main thread exited, or 0 if the trace does not show that it did.
func (t *Trace) ProcessEnd(id ProcessID) Nanos {
	if main := t.Processes[id].MainThread; main != NoThread {
		return t.ThreadEnd(main)
	}
	return t.Processes[id].End
}

// TimeIn is how long within a span a thread was in the states that match. One that never ended does not count.
func (t *Trace) TimeIn(thread ThreadID, span Span, matches func(State) bool) (total Nanos) {
	for _, state := range t.States.Each(t.StatesOverlapping(thread, span)) {
		if state.Dur > 0 && matches(state.State) {
			total += t.SpanOf(state.TS, state.Dur).Overlap(span)
		}
	}
	return total
}
