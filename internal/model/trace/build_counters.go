package trace

import (
	"strings"

	"github.com/capture/capture/internal/model/trace/lookup"
)

// RSSMembers is how many parts of a process's memory the kernel reports: file, anonymous, swap, shared.
const RSSMembers = 4

// The kinds of counter that both the builder and the formats add to.
var (
	CPUFrequencyKind = CounterKind(CPUFrequencyTrack, CPUScope, "")
	MemoryKind       = CounterKind(MemoryTrack, ProcessScope, "")
	OOMScoreKind     = CounterKind("oom_score_adj", ProcessScope, "")
	ScreenStateKind  = CounterKind("screen_state", GlobalScope, "")
)

var (
	cpuIdleKind          = CounterKind(CPUIdleTrack, CPUScope, "")
	gpuMemoryKind        = CounterKind(GPUMemoryTrack, GlobalScope, "bytes")
	processGPUMemoryKind = CounterKind(GPUProcessTrack, ProcessScope, "bytes")
	threadMemoryKind     = CounterKind("process_memory_thread_fallback", ThreadScope, "")
	faultKind            = CounterKind("mm_event", ProcessScope, "")
	threadFaultKind      = CounterKind("mm_event_thread_fallback", ThreadScope, "")
	threadOOMScoreKind   = CounterKind("oom_score_adj_thread_fallback", ThreadScope, "")
)

// CounterBuilder adds the values of counters.
type CounterBuilder struct {
	*common
	tasks  *TaskBuilder
	tracks *TrackBuilder
	// idleTracks and frequencyTracks spare a map lookup for the most frequent counters. They are by CPU.
	idleTracks, frequencyTracks []TrackID
	// rssOwners has the thread last seen using each address space.
	rssOwners map[int32]ThreadID
	// unplaced has the values about threads whose process was not yet known.
	unplaced []unplacedCounter
	// discarded stands in for a row when the table is not filled.
	discarded Counter
}

type unplacedCounter struct {
	row    *Counter
	thread ThreadID
	name   StringID
}

// Add adds a value to a track, and returns its row.
func (b *CounterBuilder) Add(ts Nanos, track TrackID, value float64) *Counter {
	b.Touch(ts)
	row := &b.discarded
	if b.Wants(CounterTable) {
		_, row = b.Trace.Counters.add()
	}
	*row = Counter{TS: ts, Value: value, Track: track, Writer: NoThread}
	return row
}

// AddTo is Add on the track of a kind, owner and name.
func (b *CounterBuilder) AddTo(ts Nanos, kind *TrackKind, owner int32, name StringID, value float64) *Counter {
	return b.Add(ts, b.tracks.Get(kind, owner, name), value)
}

// CPUFrequency adds a CPU's clock rate.
func (b *CounterBuilder) CPUFrequency(ts Nanos, cpu uint16, khz uint32) {
	b.Add(ts, b.cpuTrack(&b.frequencyTracks, cpu, CPUFrequencyKind, b.names.cpuFrequency), float64(khz))
}

// CPUIdle adds the idle state that a CPU enters.
func (b *CounterBuilder) CPUIdle(ts Nanos, cpu uint16, state uint32) {
	track := b.cpuTrack(&b.idleTracks, cpu, cpuIdleKind, b.names.cpuIdle)
	if b.Wants(BulkCounters) {
		b.Add(ts, track, float64(state))
	}
}

func (b *CounterBuilder) cpuTrack(known *[]TrackID, cpu uint16, kind *TrackKind, name StringID) TrackID {
	for len(*known) <= int(cpu) {
		*known = append(*known, NoTrack)
	}
	track := &(*known)[cpu]
	if *track == NoTrack {
		*track = b.tracks.Get(kind, int32(cpu), name)
	}
	return *track
}

// GPUMemory adds the GPU memory of a process or, for pid 0, of the device.
func (b *CounterBuilder) GPUMemory(ts Nanos, pid int32, bytes float64) {
	if pid == 0 {
		b.AddTo(ts, gpuMemoryKind, 0, b.names.gpuMemory, bytes)
		return
	}
	b.AddTo(ts, processGPUMemoryKind, int32(b.tasks.ThreadIn(pid, pid).process), b.names.gpuMemory, bytes)
}

// RSS is the size of one part of an address space.
type RSS struct {
	Member       uint16 // below RSSMembers
	Bytes        float64
	AddressSpace int32
	// IsEmitters says whether the address space is that of the thread that reports it. The kernel also
	// changes one process's memory on behalf of another.
	IsEmitters Maybe
}

// RSS adds a size to the counters of the address space's process, if that is known.
func (b *CounterBuilder) RSS(ts Nanos, emitter *Task, rss RSS) {
	owner := emitter
	switch rss.IsEmitters {
	case Yes:
		lookup.Put(&b.rssOwners, rss.AddressSpace, emitter.ID)
	case No:
		id, ok := b.rssOwners[rss.AddressSpace]
		if !ok || b.tasks.At(id).isDead {
			delete(b.rssOwners, rss.AddressSpace)
			return
		}
		owner = b.tasks.At(id)
	}
	b.AddForThread(ts, owner, b.names.rss[rss.Member], rss.Bytes)
}

// OOMScore adds the oom_score_adj of a thread's process.
func (b *CounterBuilder) OOMScore(ts Nanos, t *Task, score int16) {
	b.AddForThread(ts, t, b.names.oomScore, float64(score))
}

// AddForThread adds a value to a counter of a thread's process, which may be learnt only later.
func (b *CounterBuilder) AddForThread(ts Nanos, t *Task, name StringID, value float64) {
	if t.process != NoProcess {
		b.Add(ts, b.trackOfThreadCounter(t, name), value)
		return
	}
	b.unplaced = append(b.unplaced, unplacedCounter{b.Add(ts, NoTrack, value), t.ID, name})
}

func (b *CounterBuilder) trackOfThreadCounter(t *Task, name StringID) TrackID {
	processKind, threadKind := MemoryKind, threadMemoryKind
	if name == b.names.oomScore {
		processKind, threadKind = OOMScoreKind, threadOOMScoreKind
	} else if !b.Options.Corrected && strings.HasPrefix(b.Trace.Text(name), "mem.mm.") {
		processKind, threadKind = faultKind, threadFaultKind
	}
	if t.process == NoProcess {
		return b.tracks.Get(threadKind, int32(t.ID), name)
	}
	return b.tracks.Get(processKind, int32(t.process), name)
}

func (b *CounterBuilder) finish() {
	for _, c := range b.unplaced {
		c.row.Track = b.trackOfThreadCounter(b.tasks.At(c.thread), c.name)
	}
}
