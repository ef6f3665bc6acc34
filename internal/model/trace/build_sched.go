package trace

// SchedBuilder follows what runs on each CPU, and what each thread is doing.
type SchedBuilder struct {
	*common
	tasks *TaskBuilder
	cpus  []cpuState

	hasSwitched, hasWakings bool
}

type cpuState struct {
	current ThreadID // or NoThread before the first switch
	// since is when the current thread's run began, if hasRun. run is its row, if Sched is filled.
	since  Nanos
	hasRun bool
	run    *Sched
}

// Switch is a context switch.
type Switch struct {
	CPU uint16
	// EndState is what the previous thread goes on to.
	EndState State
	// Priority is that of the next thread.
	Priority int32
}

func (b *SchedBuilder) cpu(number uint16) *cpuState {
	for len(b.cpus) <= int(number) {
		b.cpus = append(b.cpus, cpuState{current: NoThread})
	}
	return &b.cpus[number]
}

// Current returns the thread on a CPU, or NoThread before its first switch.
func (b *SchedBuilder) Current(cpu uint16) ThreadID { return b.cpu(cpu).current }

// Assume notes which thread is on a CPU, and makes no row. A CPU's first switch has no previous
// thread, so it does not even count towards the trace's bounds.
func (b *SchedBuilder) Assume(ts Nanos, number uint16, next *Task) {
	cpu := b.cpu(number)
	if cpu.current != NoThread {
		b.Touch(ts)
	}
	cpu.current = next.ID
}

// SwitchTo applies a switch from whichever thread is on the CPU.
func (b *SchedBuilder) SwitchTo(ts Nanos, s Switch, next *Task) {
	if cpu := b.cpu(s.CPU); cpu.current == NoThread {
		cpu.current = next.ID
	} else {
		b.apply(ts, s, cpu, b.tasks.At(cpu.current), next)
	}
}

// SwitchFrom applies a switch that names both of its threads.
func (b *SchedBuilder) SwitchFrom(ts Nanos, s Switch, previous, next *Task) {
	cpu := b.cpu(s.CPU)
	if cpu.hasRun && b.tasks.At(cpu.current).tid != previous.tid {
		cpu.hasRun = false // events were lost, so its end is unknown
	}
	b.apply(ts, s, cpu, previous, next)
}

func (b *SchedBuilder) apply(ts Nanos, s Switch, cpu *cpuState, previous, next *Task) {
	b.Touch(ts)
	b.hasSwitched = true
	b.endRun(ts, cpu, s.EndState)
	cpu.current, cpu.since, cpu.hasRun = next.ID, ts, true
	if b.Wants(SchedTable) {
		_, cpu.run = b.Trace.Sched.add()
		*cpu.run = Sched{TS: ts, Dur: Unfinished, Thread: next.ID, Priority: s.Priority, CPU: s.CPU}
	}
	if !b.Wants(StateTable) {
		return
	}
	if previous.ID != IdleThread {
		// Any other open state means that events were lost, and its end with them.
		if previous.state == Running {
			b.closeState(ts, previous)
		}
		b.openState(ts, previous, s.EndState, 0, Unknown)
		if s.EndState != Runnable {
			previous.blocked = previous.row
		}
		if previous.hasAskedDisk && s.EndState.IsUninterruptible() {
			b.Trace.States.setReason(previous.row, Yes, NoString)
		}
		previous.hasAskedDisk = previous.hasAskedDisk && s.EndState.IsRunnable()
	}
	if next.ID != IdleThread {
		b.closeState(ts, next)
		b.openState(ts, next, Running, int32(s.CPU), Unknown)
		next.blocked = NoState
	}
}

func (b *SchedBuilder) endRun(ts Nanos, cpu *cpuState, endState State) {
	if !cpu.hasRun {
		return
	}
	b.tasks.At(cpu.current).cpuTime += ts - cpu.since
	if cpu.run != nil {
		cpu.run.Dur, cpu.run.EndState = ts-cpu.since, endState
	}
}

func (b *SchedBuilder) openState(ts Nanos, t *Task, state State, detail int32, fromIRQ Maybe) {
	t.row, t.state, t.since = b.Trace.States.open(&b.Memory, ts, t.ID, state, detail, fromIRQ), state, ts
	b.Trace.index.statesByThread.count(int32(t.ID))
}

func (b *SchedBuilder) closeState(ts Nanos, t *Task) {
	if t.row != NoState {
		b.Trace.States.setDur(t.row, ts-t.since)
	}
}

// Wake makes a thread runnable, unless it is already.
func (b *SchedBuilder) Wake(ts Nanos, t *Task, waker ThreadID, fromIRQ Maybe) {
	b.hasWakings = true
	if t.state != Running && t.state != Runnable {
		b.closeState(ts, t)
		b.makeRunnable(ts, t, waker, fromIRQ)
	}
}

// Woken applies a sched_wakeup, which is all that user builds of Android 10 and 11 give. It names no
// waker, since the woken thread's own CPU may emit it.
func (b *SchedBuilder) Woken(ts Nanos, tid int32) {
	if !b.Options.Corrected || b.hasWakings {
		return
	}
	if t := b.tasks.Thread(tid); t.state != Running && !t.state.IsRunnable() {
		b.closeState(ts, t)
		b.makeRunnable(ts, t, NoThread, Unknown)
	}
}

func (b *SchedBuilder) makeRunnable(ts Nanos, t *Task, waker ThreadID, fromIRQ Maybe) {
	if t.ID != IdleThread && b.Wants(StateTable) {
		b.openState(ts, t, Runnable, int32(waker)+1, fromIRQ)
	}
}

// Spawn makes a new thread of its creator's process, or else a new process, which is then runnable.
func (b *SchedBuilder) Spawn(ts Nanos, creator *Task, tid int32, name StringID, isThread bool) {
	if tid != 0 {
		b.makeRunnable(ts, b.tasks.spawn(ts, creator, tid, name, isThread), creator.ID, No)
	}
}

// Blocked records why a thread was last off the run queue, as far as that is known.
func (b *SchedBuilder) Blocked(tid int32, ioWait Maybe, function StringID) {
	if t := b.tasks.Live(tid); t != nil && t.blocked != NoState {
		b.Trace.States.setReason(t.blocked, ioWait, function)
	}
}

// RequestDisk notes that a thread sent the disk a request. If it then blocks, that is for the disk, unless the
// kernel gives another reason. Only Android's kernels give any.
func (b *SchedBuilder) RequestDisk(t *Task) { t.hasAskedDisk = b.Options.Corrected }
