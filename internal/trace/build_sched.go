package trace

import "fmt"

// scheduler follows what runs on each CPU.
type scheduler struct {
	cpus   []cpuState
	states stateDecoder
}

type cpuState struct {
	current ThreadID // or NoThread before the first switch
	// since is when the current thread's run began, if hasRun. run is its row, unless those are skipped.
	since  Nanos
	hasRun bool
	run    *Sched

	idleTrack, frequencyTrack TrackID
}

func (b *builder) cpu(number uint16) *cpuState {
	for len(b.cpus) <= int(number) {
		b.cpus = append(b.cpus, cpuState{current: NoThread, idleTrack: NoTrack, frequencyTrack: NoTrack})
	}
	return &b.cpus[number]
}

// stateDecoder reads sched_switch's prev_state, whose bits depend on the kernel's version.
type stateDecoder struct {
	isModern  bool // 4.14 or later
	preempted uint16
}

func newStateDecoder(d Device) stateDecoder {
	var major, minor int
	if n, _ := fmt.Sscanf(d.KernelRelease, "%d.%d", &major, &minor); n < 2 || d.System != "Linux" {
		major, minor = 4, 4
	}
	switch {
	case major > 4 || major == 4 && minor >= 14:
		return stateDecoder{isModern: true, preempted: 0x100}
	case major == 4 && minor >= 8:
		return stateDecoder{preempted: 0x1000}
	}
	return stateDecoder{preempted: 0x800}
}

func (d stateDecoder) decode(raw uint16) State {
	const sameInAllKernels = 0x3f
	state := State(raw & sameInAllKernels)
	if d.isModern {
		if raw&0xfe00 != 0 {
			return 0
		}
		state |= State(raw&0x40) | State(raw&0x80)<<4 // Parked, Idle
	} else {
		state |= State(raw&0x1c0)<<1 | State(raw&0x200)>>3 | State(raw&0x400) // TaskDead to Waking, Parked, NoLoad
		if state == Uninterruptible|NoLoad {
			state = Idle
		}
	}
	switch {
	case state != 0:
		return state
	case raw&d.preempted != 0:
		return Preempted
	}
	return Runnable
}

// earlySwitch notes a compact switch that makes no row. A CPU's first has no previous task, so it
// does not even count towards the bounds.
func (b *builder) earlySwitch(e *event) {
	next, cpu := b.thread(e.tid), b.cpu(e.aux)
	next.rename(e.name, ftraceName)
	if cpu.current != NoThread {
		b.touch(e.ts)
	}
	cpu.current = next.id
}

func (b *builder) compactSwitch(e *event) {
	cpu := b.cpu(e.aux)
	if cpu.current == NoThread {
		b.earlySwitch(e)
		return
	}
	next := b.thread(e.tid)
	next.rename(e.name, ftraceName)
	b.switchTo(e, cpu, b.threads.At(cpu.current), next)
}

func (b *builder) fullSwitch(e *event) {
	next, previous, cpu := b.thread(e.tid), b.thread(b.extra.tid), b.cpu(e.aux)
	next.rename(e.name, ftraceName)
	previous.rename(b.extra.name, ftraceName)
	if cpu.hasRun && b.threads.At(cpu.current).tid != previous.tid {
		cpu.hasRun = false // events were lost, so its end is unknown
	}
	b.switchTo(e, cpu, previous, next)
}

func (b *builder) switchTo(e *event, cpu *cpuState, previous, next *threadState) {
	ts, endState := e.ts, b.states.decode(e.previousState())
	b.touch(ts)
	if cpu.hasRun {
		b.threads.At(cpu.current).cpuTime += ts - cpu.since
		if cpu.run != nil {
			cpu.run.Dur, cpu.run.EndState = ts-cpu.since, endState
		}
	}
	cpu.current, cpu.since, cpu.hasRun = next.id, ts, true
	if b.skip&SchedTable == 0 {
		_, cpu.run = b.trace.Sched.add()
		*cpu.run = Sched{TS: ts, Dur: Unfinished, Thread: next.id, Priority: e.nextPriority(), CPU: e.aux}
	}
	if b.skip&StateTable != 0 {
		return
	}
	if previous.id != IdleThread {
		// Any other open state means that events were lost, and its end with them.
		if previous.state == Running {
			b.closeState(ts, previous)
		}
		if b.openState(ts, previous, endState); endState != Runnable {
			previous.blocked = previous.row
		}
	}
	if next.id != IdleThread {
		b.closeState(ts, next)
		b.openState(ts, next, Running).CPU = e.aux
		next.blocked = NoState
	}
}

func (b *builder) openState(ts Nanos, t *threadState, state State) *ThreadState {
	id, row := b.trace.States.add()
	row.TS, row.Dur, row.Thread, row.State = ts, Unfinished, t.id, state
	t.row, t.state, t.since = id, state, ts
	b.trace.index.statesByThread.count(int32(t.id))
	return row
}

func (b *builder) closeState(ts Nanos, t *threadState) {
	if t.row != NoState {
		b.trace.States.At(t.row).Dur = ts - t.since
	}
}

func (b *builder) compactWaking(e *event) {
	if waker := b.cpu(e.aux).current; waker != NoThread {
		b.touch(e.ts)
		b.wake(e.ts, b.thread(e.tid), waker, maybe(e.flag != 0))
	}
}

func (b *builder) wake(ts Nanos, t *threadState, waker ThreadID, fromIRQ Maybe) {
	if t.state != Running && t.state != Runnable {
		b.closeState(ts, t)
		b.makeRunnable(ts, t, waker, fromIRQ)
	}
}

func (b *builder) makeRunnable(ts Nanos, t *threadState, waker ThreadID, fromIRQ Maybe) {
	if t.id != IdleThread && b.skip&StateTable == 0 {
		row := b.openState(ts, t, Runnable)
		row.detail, row.FromIRQ = int32(waker)+1, fromIRQ
	}
}

// explain records why a thread was blocked, as far as it is known.
func (s *ThreadState) explain(ioWait Maybe, function StringID) {
	if ioWait != Unknown {
		s.IOWait = ioWait
	}
	if function != NoString {
		s.detail = int32(function)
	}
}
