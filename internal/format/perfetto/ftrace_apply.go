package perfetto

import (
	"fmt"
	"strconv"

	"github.com/capture/capture/internal/model/trace"
)

var gpuWorkKind = trace.SliceKind(trace.GPUWorkTrack, trace.GPUScope)

// ftraceImporter unpacks the kernel's events for the builder.
type ftraceImporter struct {
	*trace.Builder
	runImporter
	seen                *ftraceState
	extra, earlierExtra *event
	states              stateDecoder
	raw                 rawEvents
	// Events before dropBefore vanish. Those before useFrom, when not every CPU was being recorded,
	// count only towards the trace's bounds. Both are set by the first event.
	dropBefore, useFrom trace.Nanos
	hasBegun            bool
}

func (b *ftraceImporter) applyEarly(e *event) {
	if !b.hasBegun {
		b.hasBegun = true
		if !b.seen.keepsOldEvents {
			b.dropBefore = b.Trace.Contents.Started
		}
		b.useFrom = max(b.dropBefore, b.seen.allCPUsFrom)
		b.states = newStateDecoder(b.Trace.Device)
	}
	switch {
	case e.ts >= b.useFrom, e.kind == markerRun:
		b.apply(e)
	case e.ts < b.dropBefore, e.kind == fullSwitch:
	case e.kind == rawFtrace:
		b.raw.add(e)
	case e.kind == compactSwitch:
		b.raw.addCompact(e)
		b.Sched.Assume(e.ts, e.aux, b.named(e.tid, e.name))
	case e.kind == compactWaking:
		if b.raw.addCompact(e); b.Sched.Current(e.aux) != trace.NoThread {
			b.Touch(e.ts)
		}
	default:
		b.Tasks.Thread(e.tid)
		b.Touch(e.ts)
	}
}

// named returns a thread, and gives it the name that an event has for it.
func (b *ftraceImporter) named(tid int32, name trace.StringID) *trace.Task {
	t := b.Tasks.Thread(tid)
	t.Rename(name, trace.KernelName)
	return t
}

func (b *ftraceImporter) switchOf(e *event) trace.Switch {
	return trace.Switch{CPU: e.aux, EndState: b.states.decode(e.previousState()), Priority: e.nextPriority()}
}

func (b *ftraceImporter) apply(e *event) {
	switch e.kind {
	case rawFtrace:
		b.raw.add(e)
		b.raw.addDetails(e)
	case compactSwitch:
		b.raw.addCompact(e)
		b.Sched.SwitchTo(e.ts, b.switchOf(e), b.named(e.tid, e.name))
	case fullSwitch:
		next := b.named(e.tid, e.name)
		b.Sched.SwitchFrom(e.ts, b.switchOf(e), b.named(b.extra.tid, b.extra.name), next)
	case compactWaking:
		b.raw.addCompact(e)
		if waker := b.Sched.Current(e.aux); waker != trace.NoThread {
			b.Touch(e.ts)
			b.Sched.Wake(e.ts, b.Tasks.Thread(e.tid), waker, trace.MaybeOf(e.flag != 0))
		}
	case marker:
		b.applyMarker(e)
	case markerRun:
		b.applyRun(e)
	default:
		b.Touch(e.ts)
		b.applyEmitted(e, b.Tasks.Thread(e.tid))
	}
}

func (b *ftraceImporter) applyMarker(e *event) {
	b.Touch(e.ts)
	if emitter := b.Tasks.Thread(e.tid); !b.Markers.AddPlain(e.ts, emitter, e.flag, e.arg, e.name) {
		b.Markers.Add(e.ts, emitter, trace.Marker{Letter: e.flag, ByDriver: e.aux == 0, PID: e.arg, Name: e.name, Track: b.extra.name, Value: b.extra.value()})
	}
}

func (b *ftraceImporter) applyEmitted(e *event, emitter *trace.Task) {
	switch e.kind {
	case cpuIdle:
		b.Counters.CPUIdle(e.ts, e.aux, uint32(e.arg))
	case cpuFrequency:
		b.Counters.CPUFrequency(e.ts, e.aux, uint32(e.arg))
	case fullWaking:
		b.Sched.Wake(e.ts, b.named(e.arg, e.name), emitter.ID, trace.Unknown)
	case wakeup:
		b.Sched.Woken(e.ts, e.arg)
	case blockedReason:
		b.Sched.Blocked(e.arg, trace.Maybe(e.flag), e.name)
	case diskRequest:
		b.Sched.RequestDisk(emitter)
	case newTask:
		b.Sched.Spawn(e.ts, emitter, e.arg, e.name, e.flag != 0)
	case renameTask:
		b.Tasks.Rename(e.arg, e.name)
	case freeTask:
		b.Tasks.Free(e.ts, e.arg)
	case binderSend:
		b.Binder.Send(e.ts, emitter, trace.Transaction{
			ID: e.arg, Kind: trace.BinderKind(e.flag), ToPID: b.extra.tid, Code: uint32(b.extra.arg),
			Flags: b.extra.aux, ToTID: b.earlierExtra.tid, Node: b.earlierExtra.arg,
		})
	case binderReceive:
		b.Binder.Receive(e.ts, emitter, e.arg)
	case binderCommand:
		b.Binder.Command(emitter, uint32(e.arg))
	case binderReturn:
		b.Binder.Return(e.ts, emitter, uint32(e.arg))
	case binderLock:
		b.Binder.Lock(e.ts, emitter, trace.LockStep(e.flag))
	case ftraceCounter, cpuLimits, gpuMemory, rssStat, oomScore, kernelKill:
		b.applyCounter(e, emitter)
	case syscallEnter:
		b.Syscalls.Enter(e.ts, emitter, e.arg)
	case syscallExit:
		b.Syscalls.Exit(e.ts, emitter, e.arg)
	case kernelBegin, kernelInstant, kernelEnd, suspendResume, wakeupSource, gpuWork:
		b.applyKernelSlice(e, emitter)
	}
}

func (b *ftraceImporter) applyCounter(e *event, emitter *trace.Task) {
	switch e.kind {
	case ftraceCounter:
		b.Counters.AddTo(e.ts, ftraceEvents[e.aux].track, e.arg, e.name, b.extra.float())
	case cpuLimits:
		if e.flag != 0 {
			b.Counters.CPUCeiling(e.ts, e.aux, uint32(e.arg))
		}
		if least := b.extra.value(); least >= 0 {
			b.Counters.CPUFloor(e.ts, e.aux, uint32(least))
		}
	case gpuMemory:
		if e.arg == 0 || b.Tasks.Live(e.arg) != nil { // a dead process still reports what it frees
			b.Counters.GPUMemory(e.ts, e.arg, b.extra.float())
		}
	case rssStat:
		b.Counters.RSS(e.ts, emitter, trace.RSS{Member: e.aux, Bytes: b.extra.float(), AddressSpace: e.arg, IsEmitters: trace.Maybe(e.flag)})
	case oomScore:
		b.Counters.OOMScore(e.ts, b.Tasks.Thread(e.arg), int16(e.aux))
	case kernelKill:
		b.KernelKill(e.ts, e.arg)
	}
}

// applyKernelSlice applies the events in which the kernel reports its own work.
func (b *ftraceImporter) applyKernelSlice(e *event, emitter *trace.Task) {
	switch category := trace.CategoryID(e.aux); e.kind {
	case kernelBegin:
		name := e.name
		if name == trace.NoString { // a work item without a symbol
			name = b.Intern(fmt.Sprintf("%#x", uint64(b.extra.value())))
		}
		b.Slices.AddOnThread(e.ts, trace.Unfinished, emitter, name, category)
	case kernelInstant:
		b.Slices.AddOnThread(e.ts, 0, b.Tasks.Thread(e.arg), e.name, trace.NoCategory)
	case kernelEnd:
		b.Slices.EndOnThread(e.ts, emitter, e.name, category)
	case suspendResume:
		if isMinimal := e.aux != 0; isMinimal {
			b.Slices.Suspend(e.ts, e.flag != 0)
		} else {
			b.Slices.SuspendStep(e.ts, e.name, e.flag != 0)
		}
	case wakeupSource:
		b.Slices.WakeupSource(e.ts, e.name, e.flag != 0)
	case gpuWork:
		dur, active := b.extra.value(), b.earlierExtra.value()
		track := b.Tracks.Get(gpuWorkKind, int32(e.aux), b.Intern("uid "+strconv.Itoa(int(e.arg))))
		name := b.Intern(fmt.Sprintf("%%%.2f", float64(active)/float64(dur)*100))
		if id := b.Slices.Add(e.ts, dur, track, name, trace.NoCategory); id != trace.NoSlice {
			b.Slices.SetThreadDur(id, active)
		}
	}
}
