package tracegen

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// bundleEvents keeps bundles near the size that a device writes.
const bundleEvents = 512

type eventKind uint8

const (
	plainEvent eventKind = iota
	switchEvent
	enterEvent // a switch that takes its state from a leaveEvent of the same moment
	leaveEvent // a switch to idle, unless there is such an enterEvent
	wakingEvent
)

// event is an ftrace event that waits to be sorted.
type event struct {
	ts         int64
	value      int64   // a switch's state, a waking's target CPU
	thread     *Thread // the next or the woken thread
	start, end int32   // a plain event's payload
	tid        int32
	kind       eventKind
	first      bool // goes before the others of its timestamp
}

type cpuStream struct {
	events  []event
	current *Thread
	lost    bool
}

func (t *Trace) stream(cpu int) *cpuStream {
	for len(t.cpus) <= cpu {
		t.cpus = append(t.cpus, cpuStream{current: &t.idle})
	}
	return &t.cpus[cpu]
}

func (t *Trace) add(cpu int, e event) {
	s := t.stream(cpu)
	s.events = append(s.events, e)
}

// Event writes any ftrace event: field is its number in FtraceEvent.
func (th *Thread) Event(ts int64, field protowire.Number, payload Msg) {
	t := th.trace
	start := len(t.payloads)
	t.payloads = t.payloads.Sub(field, payload)
	t.add(th.CPU, event{ts: ts, tid: int32(th.TID), start: int32(start), end: int32(len(t.payloads))})
}

// LostEvents flushes the trace, and marks that the kernel lost events before the CPU's next ones.
func (t *Trace) LostEvents(cpu int) {
	t.Flush()
	t.stream(cpu).lost = true
}

// RestartProbes flushes the trace, and writes later ftrace events as a new traced_probes would.
func (t *Trace) RestartProbes() {
	const apart = 1000 // from the profilers' sequences
	t.Flush()
	t.ftraceSequence += apart
	t.symbols, t.hasSymbols = interner{}, false
}

func (t *Trace) earliestEvent() int64 {
	var earliest int64
	for _, s := range t.cpus {
		for _, e := range s.events {
			if earliest == 0 || e.ts < earliest {
				earliest = e.ts
			}
		}
	}
	return earliest
}

func (t *Trace) flushCPU(cpu int) {
	s := &t.cpus[cpu]
	if !slices.IsSortedFunc(s.events, compareEvents) {
		slices.SortStableFunc(s.events, compareEvents)
	}
	for events := range slices.Chunk(joinRuns(s.events), bundleEvents) {
		packet := Msg{}.Sub(1, t.bundle(cpu, events)).Int(10, t.ftraceSequence)
		if fresh := t.symbols.takeFresh(); len(fresh) > 0 {
			// Interned data counts only once the sequence's state has been cleared.
			packet = packet.optBool(13, !t.hasSymbols).Sub(12, fresh)
			t.hasSymbols = true
		}
		t.Raw(packet)
	}
	s.events = s.events[:0]
}

func compareEvents(a, b event) int {
	switch {
	case a.ts != b.ts || a.first == b.first:
		return cmp.Compare(a.ts, b.ts)
	case a.first:
		return -1
	}
	return 1
}

// joinRuns turns the end of one Run and the start of another at the same moment into one switch.
func joinRuns(events []event) []event {
	joined := events[:0]
	for start := 0; start < len(events); {
		end := start + 1
		for end < len(events) && events[end].ts == events[start].ts {
			end++
		}
		moment := events[start:end]
		enter := slices.IndexFunc(moment, func(e event) bool { return e.kind == enterEvent })
		leave := slices.IndexFunc(moment, func(e event) bool { return e.kind == leaveEvent })
		if enter >= 0 && leave >= 0 {
			moment[enter].value = moment[leave].value
			moment = slices.Delete(moment, leave, leave+1)
		}
		joined = append(joined, moment...)
		start = end
	}
	return joined
}

func (t *Trace) bundle(cpu int, events []event) Msg {
	s := &t.cpus[cpu]
	bundle := make(Msg, 0, 40*len(events)).Int(1, int64(cpu)).optBool(3, s.lost)
	s.lost = false
	var compact compactSched
	var scratch, body Msg
	for _, e := range events {
		scratch = scratch[:0].Int(1, e.ts)
		switch {
		case e.kind == plainEvent:
			scratch = append(scratch.Int(2, int64(e.tid)), t.payloads[e.start:e.end]...)
		case t.Compact:
			compact.add(e)
			continue
		case e.kind == wakingEvent:
			body = body[:0].Str(1, e.thread.comm()).Int(2, int64(e.thread.TID)).Int(3, int64(e.thread.Prio)).Int(4, 1).Int(5, e.value)
			scratch = scratch.Int(2, int64(e.tid)).Sub(20, body)
		default:
			prev, next := s.current, e.thread
			body = body[:0].Str(1, prev.comm()).Int(2, int64(prev.TID)).Int(3, int64(prev.Prio)).Int(4, e.value).
				Str(5, next.comm()).Int(6, int64(next.TID)).Int(7, int64(next.Prio))
			scratch = scratch.Int(2, int64(prev.TID)).Sub(4, body)
			s.current = next
		}
		bundle = bundle.Sub(2, scratch)
	}
	if len(compact.comms) > 0 {
		bundle = bundle.Sub(4, compact.encode())
	}
	return bundle
}

// compactSched is a bundle's switches and wakings as parallel arrays, indexed by field number.
type compactSched struct {
	comms                  []string
	arrays                 [13]Msg
	lastSwitch, lastWaking int64
}

func (c *compactSched) add(e event) {
	comm := slices.Index(c.comms, e.thread.comm())
	if comm < 0 {
		comm, c.comms = len(c.comms), append(c.comms, e.thread.comm())
	}
	put := func(field int, v int64) { c.arrays[field] = c.arrays[field].packed(v) }
	if e.kind == wakingEvent {
		put(7, e.ts-c.lastWaking)
		put(8, int64(e.thread.TID))
		put(9, e.value)
		put(10, int64(e.thread.Prio))
		put(11, int64(comm))
		put(12, 0)
		c.lastWaking = e.ts
		return
	}
	put(1, e.ts-c.lastSwitch)
	put(2, e.value)
	put(3, int64(e.thread.TID))
	put(4, int64(e.thread.Prio))
	put(6, int64(comm))
	c.lastSwitch = e.ts
}

func (c *compactSched) encode() Msg {
	m := Msg{}.strs(5, c.comms)
	for field, array := range c.arrays {
		if len(array) > 0 {
			m = m.Sub(protowire.Number(field), array)
		}
	}
	return m
}
