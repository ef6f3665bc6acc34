package trace

import (
	"math"
	"sort"
)

// builder takes events in time order and fills the Trace's tables.
type builder struct {
	trace  *Trace
	skip   Tables
	clocks *clocks
	ftrace *ftraceState
	names  fixedNames

	// first and last are the trace's bounds so far.
	first, last Nanos
	// extra is the extension of the event at hand, and earlierExtra the one before it.
	extra, earlierExtra event

	// Ftrace events before dropBefore vanish. Those before useFrom, when not every CPU was being
	// recorded, count only towards the bounds.
	dropBefore, useFrom Nanos
	hasFtrace           bool
	// gaps are those still to come, if the options ask to stop at them.
	gaps         []Gap
	appliedUntil Nanos

	held  Table[int32, heldData]
	arena arena

	tasks
	scheduler
	tracks
	binder      binderState
	counters    counterState
	syscalls    syscallTable
	timeline    timelineState
	trackEvents trackEventState
	stacks      stackState
}

// heldData is a packet that waits for its turn undecoded.
type heldData struct {
	payload  []byte
	heap     *heapPacket
	kind     payloadKind
	heapDump int32 // its place in Trace.HeapDumps
}

func newBuilder(t *Trace, o Options, clocks *clocks, ftrace *ftraceState) *builder {
	b := &builder{trace: t, skip: o.Skip, clocks: clocks, ftrace: ftrace, first: math.MaxInt64, last: math.MinInt64}
	b.names = newFixedNames(&t.strings)
	t.index.categories = []string{NoCategory: "", BinderCategory: "binder", workqueueCategory: "workqueue"}
	b.startIdleTask()
	return b
}

// fixedNames are the strings that the builder gives to frequent rows.
type fixedNames struct {
	emptySlice, call, oneWayCall, reply, oneWayReceipt StringID
	oomScore, gpuMemory, cpuFrequency, cpuIdle         StringID
	rss                                                [rssMembers]StringID
}

func newFixedNames(s *stringTable) fixedNames {
	return fixedNames{
		emptySlice:    s.intern("[empty slice name]"),
		call:          s.intern("binder transaction"),
		oneWayCall:    s.intern("binder transaction async"),
		reply:         s.intern("binder reply"),
		oneWayReceipt: s.intern("binder async rcv"),
		oomScore:      s.intern("oom_score_adj"),
		gpuMemory:     s.intern("GPU Memory"),
		cpuFrequency:  s.intern("cpufreq"),
		cpuIdle:       s.intern("cpuidle"),
		rss:           [...]StringID{s.intern("mem.rss.file"), s.intern("mem.rss.anon"), s.intern("mem.swap"), s.intern("mem.rss.shmem")},
	}
}

func (b *builder) intern(text string) StringID { return b.trace.strings.intern(text) }

// touch extends the trace's bounds.
func (b *builder) touch(ts Nanos) {
	b.first, b.last = min(b.first, ts), max(b.last, ts)
}

func (b *builder) hold(ts Nanos, data heldData) event {
	place, row := b.held.add()
	*row = data
	return event{ts: ts, kind: heldPacket, arg: place}
}

func (b *builder) apply(events []event) {
	if len(events) == 0 {
		return
	}
	b.appliedUntil = events[len(events)-1].ts
	for len(b.gaps) > 0 && b.gaps[0].Start < b.appliedUntil {
		gap := b.gaps[0]
		before := sort.Search(len(events), func(i int) bool { return events[i].ts > gap.Start })
		b.applyEach(events[:before])
		b.endAtGap(gap.Start)
		events, b.gaps = events[before:], b.gaps[1:]
	}
	b.applyEach(events)
}

func (b *builder) applyEach(events []event) {
	for i := range events {
		switch e := &events[i]; {
		case e.kind == extension:
			b.earlierExtra, b.extra = b.extra, *e
		case e.kind > lastFtraceEvent:
			b.applyPacket(e)
		case e.ts < b.useFrom || !b.hasFtrace:
			b.applyEarlyFtrace(e)
		default:
			b.applyFtrace(e)
		}
	}
}

func (b *builder) applyEarlyFtrace(e *event) {
	if !b.hasFtrace {
		b.hasFtrace = true
		if !b.ftrace.keepsOldEvents {
			b.dropBefore = b.trace.Contents.Started
		}
		b.useFrom = max(b.dropBefore, b.ftrace.allCPUsFrom)
		b.states = newStateDecoder(b.trace.Device)
	}
	switch {
	case e.ts >= b.useFrom:
		b.applyFtrace(e)
	case e.ts < b.dropBefore, e.kind == fullSwitch:
	case e.kind == compactSwitch:
		b.earlySwitch(e)
	case e.kind == compactWaking:
		if b.cpu(e.aux).current != NoThread {
			b.touch(e.ts)
		}
	default:
		b.thread(e.tid)
		b.touch(e.ts)
	}
}

func (b *builder) applyFtrace(e *event) {
	switch e.kind {
	case compactSwitch:
		b.compactSwitch(e)
		return
	case compactWaking:
		b.compactWaking(e)
		return
	case fullSwitch:
		b.fullSwitch(e)
		return
	}
	b.touch(e.ts)
	emitter := b.thread(e.tid)
	switch e.kind {
	case marker:
		b.marker(e, emitter)
	case cpuIdle, cpuFrequency:
		b.cpuCounter(e)
	case fullWaking, blockedReason, newTask, renameTask, freeTask:
		b.taskEvent(e, emitter)
	case binderSend, binderReceive, binderCommand, binderReturn, binderLock:
		b.binderEvent(e, emitter)
	case ftraceCounter, gpuMemory, rssStat, oomScore, kernelKill:
		b.counterEvent(e, emitter)
	case syscallEnter, syscallExit:
		b.syscall(e, emitter)
	case kernelBegin, kernelInstant, kernelEnd, suspendResume, gpuWork:
		b.kernelSlice(e, emitter)
	}
}

func (b *builder) applyPacket(e *event) {
	switch e.kind {
	case ignoredPacket:
		if e.flag != 0 {
			b.touch(e.ts)
		}
	case heldPacket:
		held := b.held.At(e.arg)
		b.applyHeld(e.ts, held)
		*held = heldData{}
	case logLine:
		b.logLine(e)
	case railEnergy:
		b.addCounter(e.ts, b.track(railKind, e.arg, e.name), b.extra.float())
	case cpuSample:
		b.sample(e)
	case trackEvent:
		b.trackEvent(e)
	}
}

func (b *builder) applyHeld(ts Nanos, held *heldData) {
	switch payload := held.payload; held.kind {
	case processTreePayload:
		b.processTree(payload)
	case processStatsPayload:
		b.processStats(ts, payload)
	case sysStatsPayload:
		b.sysStats(ts, payload)
	case batteryPayload:
		b.battery(ts, payload)
	case gpuCountersPayload:
		b.gpuCounters(ts, payload)
	case gpuMemoryPayload:
		b.initialGPUMemory(ts, payload)
	case displayStatePayload:
		m := parse(payload)
		b.addCounter(ts, b.track(screenStateKind, 0, b.intern("ScreenState")), float64(m.int32(1)))
	case timelinePayload:
		b.timelineEvent(ts, payload)
	case trackDescriptorPayload:
		b.describeTrack(payload)
	case legacyProcessPayload:
		b.describeProcess(parse(payload))
	case legacyThreadPayload:
		b.describeThread(parse(payload))
	case heapProfilePayload:
		b.heapProfile(ts, held.heap)
	case heapGraphPayload:
		b.heapGraph(ts, held.heapDump)
	}
}

func (b *builder) finish() {
	t := b.trace
	b.placeThreadCounters()
	b.finishTasks()
	if b.first <= b.last {
		t.Span = Span{b.first, max(b.last, b.first+1)}
	}
	if b.skip&SliceTable != 0 {
		t.Slices, t.Binder, t.Timeline = Table[SliceID, Slice]{}, Table[BinderID, BinderCall]{}, Table[TimelineID, TimelineFrame]{}
		t.index.slicesByTrack.ends, t.index.slicesByName.ends = nil, nil
	}
}

// arena copies small byte strings into large blocks, to save an allocation for each.
type arena struct{ block []byte }

func (a *arena) copy(data []byte) []byte {
	const blockSize = 64 << 10
	if len(data) > cap(a.block)-len(a.block) {
		a.block = make([]byte, 0, max(blockSize, len(data)))
	}
	a.block = append(a.block, data...)
	return tail(a.block, uint64(len(data)), len(a.block))
}
