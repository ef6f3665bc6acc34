package tracegen

// State is why a thread left its CPU, as kernels from 4.14 encode it.
type State int64

// The states of sched_switch. Preempted needs a System with such a kernel.
const (
	Runnable        State = 0
	Sleeping        State = 0x1
	Uninterruptible State = 0x2
	Dead            State = 0x10
	Preempted       State = 0x100
)

// Switch gives a CPU to next, or with nil to the idle task. Whatever ran there goes into state.
func (t *Trace) Switch(ts int64, cpu int, state State, next *Thread) {
	if next == nil {
		next = &t.idle
	} else {
		next.CPU = cpu
	}
	t.add(cpu, event{ts: ts, kind: switchEvent, thread: next, value: int64(state)})
}

// Run puts the thread on a CPU for dur, after which it goes into state. The CPU is then idle,
// unless another Run starts there at that moment.
func (th *Thread) Run(ts, dur int64, cpu int, state State) {
	th.CPU = cpu
	th.trace.add(cpu, event{ts: ts, kind: enterEvent, thread: th})
	th.trace.add(cpu, event{ts: ts + dur, kind: leaveEvent, thread: &th.trace.idle, value: int64(state)})
}

// Wake writes that this thread makes another runnable. In a compact trace the waker is
// whatever runs on this thread's CPU. Use Idle for a timer or an interrupt.
func (th *Thread) Wake(ts int64, woken *Thread) {
	th.trace.add(th.CPU, event{ts: ts, kind: wakingEvent, tid: int32(th.TID), thread: woken, value: int64(woken.CPU)})
}

// Wakeup writes sched_wakeup, which unlike a waking does not tell who did it.
func (t *Trace) Wakeup(ts int64, woken *Thread) {
	t.Idle(woken.CPU).Event(ts, 17, Msg{}.Str(1, woken.comm()).Int(2, int64(woken.TID)).Int(3, int64(woken.Prio)).Int(5, int64(woken.CPU)))
}

// Blocked says why the thread is uninterruptible. Write it before the thread runs again.
// The kernel function may be empty.
func (th *Thread) Blocked(ts int64, io bool, function string) {
	reason := Msg{}.Int(1, int64(th.TID)).Bool(3, io)
	if function != "" {
		reason = reason.Int(2, th.trace.symbols.intern(26, function))
	}
	th.trace.Idle(th.CPU).Event(ts, 18, reason)
}

// CPUFrequency writes a change of a CPU's frequency.
func (t *Trace) CPUFrequency(ts int64, cpu int, khz int64) {
	t.Idle(cpu).Event(ts, 11, Msg{}.Int(1, khz).Int(2, int64(cpu)))
}

// NotIdle is the state of CPUIdle for a CPU that wakes up.
const NotIdle = 1<<32 - 1

// CPUIdle writes that a CPU enters an idle state.
func (t *Trace) CPUIdle(ts int64, cpu int, state int64) {
	t.Idle(cpu).Event(ts, 13, Msg{}.Int(1, state).Int(2, int64(cpu)))
}
