package trace

import "strings"

// rssMembers is how many parts of a process's memory rss_stat reports.
const rssMembers = 4

type counterState struct {
	// rssOwners has the thread last seen using each address space.
	rssOwners map[int32]ThreadID
	// unplaced has the values about threads whose process was not yet known.
	unplaced []unplacedCounter
	gpuSpecs map[uint64]gpuCounterSpec
	// gpuRows has the last row of each GPU counter's track.
	gpuRows map[TrackID]*Counter
	// discarded stands in for a row when the table is skipped.
	discarded Counter
}

type unplacedCounter struct {
	row    *Counter
	thread ThreadID
	name   StringID
}

func (b *builder) addCounter(ts Nanos, track TrackID, value float64) *Counter {
	b.touch(ts)
	row := &b.counters.discarded
	if b.skip&CounterTable == 0 {
		_, row = b.trace.Counters.add()
	}
	*row = Counter{TS: ts, Value: value, Track: track, Writer: NoThread}
	return row
}

func (b *builder) cpuCounter(e *event) {
	cpu := b.cpu(e.aux)
	track, kind, name := &cpu.idleTrack, cpuIdleKind, b.names.cpuIdle
	if e.kind == cpuFrequency {
		track, kind, name = &cpu.frequencyTrack, cpuFrequencyKind, b.names.cpuFrequency
	}
	if *track == NoTrack {
		*track = b.track(kind, int32(e.aux), name)
	}
	if e.kind == cpuFrequency || b.skip&IdleCounters == 0 {
		b.addCounter(e.ts, *track, float64(uint32(e.arg)))
	}
}

func (b *builder) atraceCounter(e *event, writer *threadState) {
	value := b.extra.value()
	switch name := b.trace.Text(e.name); {
	case name == "ScreenState":
		b.addCounter(e.ts, b.track(screenStateKind, 0, e.name), float64(value))
		return
	case strings.HasPrefix(name, "battery_stats."):
		b.addCounter(e.ts, b.track(batteryStatsKind, 0, e.name), float64(value))
		return
	case name == "kill_one_process" && int32(value) != 0: // older lmkd reports its victim's pid so
		b.addKill(LowMemoryKill{TS: e.ts, PID: int32(value), Process: b.process(int32(value))})
	}
	track := b.track(atraceCounterKind, int32(b.process(e.arg)), e.name)
	b.addCounter(e.ts, track, float64(value)).Writer = writer.id
}

func (b *builder) counterEvent(e *event, emitter *threadState) {
	switch e.kind {
	case ftraceCounter:
		b.addCounter(e.ts, b.track(trackKind(e.flag), e.arg, e.name), b.extra.float())
	case gpuMemory:
		if e.arg == 0 || b.liveThread(e.arg) != nil { // a dead process still reports what it frees
			b.gpuMemory(e.ts, e.arg, b.extra.float())
		}
	case rssStat:
		if owner := b.rssOwner(e, emitter); owner != nil {
			b.addThreadCounter(e.ts, owner, b.names.rss[e.aux], b.extra.float())
		}
	case oomScore:
		b.addThreadCounter(e.ts, b.thread(e.arg), b.names.oomScore, float64(int16(e.aux)))
	case kernelKill:
		kill := LowMemoryKill{TS: e.ts, PID: e.arg, Process: NoProcess}
		if victim := b.liveThread(e.arg); victim != nil {
			kill.Process = victim.process
		}
		b.trace.Kills = append(b.trace.Kills, kill)
	}
}

func (b *builder) gpuMemory(ts Nanos, pid int32, bytes float64) {
	if pid == 0 {
		b.addCounter(ts, b.track(gpuMemoryKind, 0, b.names.gpuMemory), bytes)
		return
	}
	b.addCounter(ts, b.track(processGPUMemoryKind, int32(b.threadIn(pid, pid).process), b.names.gpuMemory), bytes)
}

// rssOwner returns the thread whose memory an rss_stat event is about, or nil. The kernel also
// changes one process's memory on behalf of another, and then names only the address space.
func (b *builder) rssOwner(e *event, emitter *threadState) *threadState {
	switch Maybe(e.flag) {
	case Unknown:
		return emitter
	case Yes:
		put(&b.counters.rssOwners, e.arg, emitter.id)
		return emitter
	}
	id, ok := b.counters.rssOwners[e.arg]
	if !ok {
		return nil
	}
	if owner := b.threads.At(id); !owner.isDead {
		return owner
	}
	delete(b.counters.rssOwners, e.arg)
	return nil
}

// addThreadCounter adds a value to a counter of a thread's process, which may be learnt only later.
func (b *builder) addThreadCounter(ts Nanos, t *threadState, name StringID, value float64) {
	if t.process != NoProcess {
		b.addCounter(ts, b.trackOfThreadCounter(t, name), value)
		return
	}
	b.counters.unplaced = append(b.counters.unplaced, unplacedCounter{b.addCounter(ts, NoTrack, value), t.id, name})
}

func (b *builder) trackOfThreadCounter(t *threadState, name StringID) TrackID {
	processKind, threadKind := memoryKind, threadMemoryKind
	if name == b.names.oomScore {
		processKind, threadKind = oomScoreKind, threadOOMScoreKind
	}
	if t.process == NoProcess {
		return b.track(threadKind, int32(t.id), name)
	}
	return b.track(processKind, int32(t.process), name)
}

func (b *builder) placeThreadCounters() {
	for _, c := range b.counters.unplaced {
		c.row.Track = b.trackOfThreadCounter(b.threads.At(c.thread), c.name)
	}
}
