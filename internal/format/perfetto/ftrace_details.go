package perfetto

import (
	"cmp"
	"strconv"

	"github.com/capture/capture/internal/model/trace"
)

// detailsFunc makes rows that only SQL reads, and that reports are spared. The event has the name of its kernel symbol.
type detailsFunc func(b *trace.Builder, e *event, cpu int32, m *message)

// kernelDetails is by an event's number.
var kernelDetails = [...]detailsFunc{
	24: softInterrupts.begin(func(m *message) string {
		return nameAt(m.uint(1)+1, "HI", "TIMER", "NET_TX", "NET_RX", "BLOCK", "BLOCK_IOPOLL", "TASKLET", "SCHED", "HRTIMER", "RCU")
	}),
	25:          softInterrupts.end,
	36:          interrupts.begin(func(m *message) string { return "IRQ (" + m.text(2) + ")" }),
	37:          interrupts.end,
	320:         clockChanges(clockStateKind, " State", func(*message) float64 { return 1 }),
	321:         clockChanges(clockStateKind, " State", func(*message) float64 { return 0 }),
	322:         clockChanges(clockFrequencyKind, " Frequency", func(m *message) float64 { return float64(m.uint(2)) }),
	bufferEvent: binderBuffer,
	328:         memoryEvents,
	335:         bufferChanges("android_ion", "mem.ion_change", "mem.ion_buffer", ""),
	351:         bufferChanges("android_dma_heap", "mem.dma_heap_change", "mem.dma_buffer", "inode"),
	437:         kernelCall(true, 2),
	438:         kernelCall(false, 3),
}

func detailsOf(number uint64) detailsFunc {
	if number < uint64(len(kernelDetails)) {
		return kernelDetails[number]
	}
	return nil
}

// interruptTracks has one for each CPU.
type interruptTracks struct {
	kind   *trace.TrackKind
	prefix string
}

var (
	interrupts     = interruptTracks{trace.SliceKind("cpu_irq", trace.CPUScope), "Irq Cpu "}
	softInterrupts = interruptTracks{trace.SliceKind("cpu_softirq", trace.CPUScope), "SoftIrq Cpu "}
)

func (i interruptTracks) of(b *trace.Builder, cpu int32) trace.TrackID {
	return b.Tracks.Get(i.kind, cpu, b.Intern(i.prefix+strconv.Itoa(int(cpu))))
}

func (i interruptTracks) begin(name func(*message) string) detailsFunc {
	return func(b *trace.Builder, e *event, cpu int32, m *message) {
		b.Slices.Add(e.ts, trace.Unfinished, i.of(b, cpu), b.Intern(cmp.Or(name(m), "UNKNOWN")), b.Slices.Category([]byte("irq")))
	}
}

func (i interruptTracks) end(b *trace.Builder, e *event, cpu int32, _ *message) {
	b.Slices.End(e.ts, i.of(b, cpu), trace.NoString, trace.NoCategory)
}

// bufferChanges gives each allocation to its thread's counter, and a slice for as long as the buffer lives.
func bufferChanges(heap, counterName, trackName, bufferKey string) detailsFunc {
	const buffer, length = 1, 2
	changes, buffers := trace.CounterKind(heap+"_change", trace.ThreadScope, ""), trace.SliceKind(heap+"_allocations", trace.GlobalScope)
	return func(b *trace.Builder, e *event, _ int32, m *message) {
		b.Counters.AddTo(e.ts, changes, int32(b.Tasks.Thread(e.tid).ID), b.Intern(counterName), float64(m.int(length)))
		if bufferKey != "" {
			b.Args.LastCounter(trace.Value{Key: bufferKey, Kind: trace.UintArg, Number: m.int(buffer)})
		}
		if lanes := b.Slices.Lanes(buffers, 0, b.Intern(trackName)); m.int(length) > 0 {
			b.Slices.BeginOnLane(e.ts, lanes, m.int(buffer), b.Intern(strconv.FormatInt(m.int(length)/1024, 10)+" kB"),
				trace.NoCategory)
		} else {
			b.Slices.EndOnLane(e.ts, lanes, m.int(buffer))
		}
	}
}

func memoryEvents(b *trace.Builder, e *event, _ int32, m *message) {
	const average, count, longest, kind = 1, 2, 3, 4
	if name := nameAt(m.uint(kind)+1, "min_flt", "maj_flt", "read_io", "compaction", "reclaim", "swp_flt", "kern_alloc"); name != "" {
		for _, field := range []uint{count, longest, average} {
			suffix := nameAt(uint64(field), "avg_lat", "count", "max_lat")
			b.Counters.AddForThread(e.ts, b.Tasks.Thread(e.tid), b.Intern("mem.mm."+name+"."+suffix), float64(m.uint(field)))
		}
	}
}

var (
	threadCallsKind = trace.SliceKind("thread_funcgraph", trace.ThreadScope)
	idleCallsKind   = trace.SliceKind("cpu_funcgraph", trace.CPUScope)
)

// kernelCall reads an entry or an exit of the function_graph tracer.
func kernelCall(enters bool, addressField uint) detailsFunc {
	return func(b *trace.Builder, e *event, cpu int32, m *message) {
		kind, owner, trackName := threadCallsKind, int32(b.Tasks.Thread(e.tid).ID), "Funcgraph"
		if e.tid == 0 { // each CPU has an idle task of its own
			kind, owner, trackName = idleCallsKind, cpu, "swapper"+strconv.Itoa(int(cpu))+" -funcgraph"
		}
		track, name := b.Tracks.Get(kind, owner, b.Intern(trackName)), e.name
		if name == trace.NoString {
			name = b.Intern("0x" + strconv.FormatUint(m.uint(addressField), 16))
		}
		if enters {
			b.Slices.Add(e.ts, trace.Unfinished, track, name, trace.NoCategory)
		} else {
			b.Slices.End(e.ts, track, name, trace.NoCategory)
		}
	}
}

func clockChanges(kind *trace.TrackKind, suffix string, value func(*message) float64) detailsFunc {
	const name = 1
	return func(b *trace.Builder, e *event, _ int32, m *message) {
		b.Counters.AddTo(e.ts, kind, 0, b.Intern(m.text(name)+suffix), value(m))
	}
}

func binderBuffer(b *trace.Builder, e *event, _ int32, m *message) {
	const dataSize, offsetsSize = 1, 3
	b.Binder.Buffer(b.Tasks.Thread(e.tid), m.int(dataSize), m.int(offsetsSize))
}
