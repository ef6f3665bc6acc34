package trace

import (
	"cmp"
	"maps"
)

// Fields of ProfilePacket.
const (
	heapDumps     = 5
	heapContinued = 6
	heapIndex     = 7
)

// javaHeap reports what is allocated, but never what is freed.
const javaHeap = "com.android.art"

// heapSequence is a sequence's heap profile while its packets arrive.
type heapSequence struct {
	nextIndex uint64
	// profiles has the places in Trace.HeapProfiles of the dumps that are not finished.
	// finished has those that the latest packet completed.
	profiles, finished map[dumpKey]int
	// unfinished has the packets of the former.
	unfinished *heapPacket
	totals     map[allocationKey]heapTotals
}

type dumpKey struct {
	pid  int32
	heap string
}

// heapPacket is the ProfilePackets of one dump.
type heapPacket struct {
	payloads [][]byte
	tables   *internTables
	profiles map[dumpKey]int
	totals   map[allocationKey]heapTotals // the sequence's, as of the previous dump
}

type allocationKey struct {
	process   ProcessID
	heap      StringID
	callstack uint64
	callsite  CallsiteID
}

type heapTotals struct{ count, size, freedCount, freedSize int64 }

func keyOfDump(dump *message) dumpKey {
	return dumpKey{dump.int32(1), cmp.Or(dump.text(11), "unknown")}
}

func (c *census) countHeapProfile(payload []byte, s *sequence, ts Nanos) (samples int64) {
	m, t, h := parse(payload), c.trace, &s.heap
	if m.has(heapIndex) {
		if m.uint(heapIndex) != h.nextIndex {
			t.Loss.HeapPacketsLost++
		}
		h.nextIndex = m.uint(heapIndex) + 1
	}
	for entry := range each(payload, heapDumps) {
		dump := parse(entry)
		key := keyOfDump(&dump)
		place, ok := h.profiles[key]
		if !ok {
			place = len(t.HeapProfiles)
			put(&h.profiles, key, place)
			t.HeapProfiles = append(t.HeapProfiles, HeapProfile{TS: ts, PID: key.pid, Process: NoProcess, Heap: key.heap})
		}
		samples += t.HeapProfiles[place].read(&dump)
		c.process(key.pid)
	}
	if h.finished = nil; !m.bool(heapContinued) {
		for _, place := range h.profiles {
			t.HeapProfiles[place].Whole = true
		}
		h.finished, h.profiles = h.profiles, nil
	}
	return samples
}

// read adds one packet's part of a dump.
func (p *HeapProfile) read(dump *message) (samples int64) {
	for range each(dump.data, 2) {
		samples++
	}
	p.Samples += int(samples)
	p.IntervalBytes = max(p.IntervalBytes, dump.uint(12))
	for number, flag := range map[uint]*bool{
		3: &p.FromStartup, 4: &p.RejectedConcurrent, 7: &p.BufferOverran, 8: &p.BufferCorrupted, 10: &p.HitGuardrail, 14: &p.ClientError,
	} {
		*flag = *flag || dump.bool(number)
	}
	return samples
}

// enqueueHeapProfile gathers a dump's packets, and sends them on with the last.
func (r *reader) enqueueHeapProfile(payload []byte, s *sequence, ts Nanos) {
	h := &s.heap
	if h.totals == nil {
		h.totals = map[allocationKey]heapTotals{}
	}
	if h.unfinished == nil {
		h.unfinished = &heapPacket{totals: h.totals}
	}
	dump := h.unfinished
	dump.payloads = append(dump.payloads, r.builder.arena.copy(payload))
	if m := parse(payload); m.bool(heapContinued) {
		r.push(event{ts: ts, kind: ignoredPacket})
		return
	}
	dump.tables, dump.profiles, h.unfinished = s.tables, h.finished, nil
	r.push(r.builder.hold(ts, heldData{kind: heapProfilePayload, heap: dump}))
}

// withInlineTables returns the tables for a dump. Android 10 writes them into the dump itself.
func (p *heapPacket) withInlineTables() *internTables {
	inline := newInternTables()
	for _, payload := range p.payloads {
		for entry := range each(payload, 1) {
			inline.add(internedFunctionNames, entry)
			inline.add(internedBuildIDs, entry)
			inline.add(internedMappingPaths, entry)
		}
		for number, table := range map[uint64]uint32{2: internedFrames, 3: internedCallstacks, 4: internedMappings} {
			for entry := range each(payload, number) {
				inline.add(table, entry)
			}
		}
	}
	if inline.entries == nil {
		return p.tables
	}
	if p.tables.entries != nil {
		all := maps.Clone(p.tables.entries)
		maps.Copy(all, inline.entries)
		inline.entries = all
	}
	return inline
}

func (b *builder) heapProfile(packetTS Nanos, p *heapPacket) {
	tables := p.withInlineTables()
	var m message
	for _, payload := range p.payloads {
		for entry := range each(payload, heapDumps) {
			dump := parse(entry)
			key := keyOfDump(&dump)
			row := Allocation{TS: packetTS, Process: b.process(key.pid), Heap: b.intern(key.heap)}
			if ts, ok := b.clocks.convert(monotonicCoarseClock, dump.int(9)); ok && dump.has(9) && ts >= 0 {
				row.TS = ts
			}
			if place, ok := p.profiles[key]; ok {
				b.trace.HeapProfiles[place].TS, b.trace.HeapProfiles[place].Process = row.TS, row.Process
			}
			for sample := range each(entry, 2) {
				m.reset(sample)
				if row.Callsite = b.callsite(tables, m.uint(1)); row.Callsite != NoCallsite {
					b.allocate(row, allocationKey{row.Process, row.Heap, m.uint(1), row.Callsite}, totalsOf(&m, &dump), p.totals)
				}
			}
		}
	}
}

func totalsOf(sample, dump *message) heapTotals {
	if !sample.has(8) {
		return heapTotals{sample.int(5), sample.int(2), sample.int(6), sample.int(3)}
	}
	// A dump of the peak has only what was live then. Its counts are sound from the version that
	// also gives the original sampling interval.
	peak := heapTotals{size: sample.int(8)}
	if dump.uint(13) > 0 {
		peak.count = sample.int(9)
	}
	return peak
}

// allocate adds rows for how a stack's running totals have changed.
func (b *builder) allocate(row Allocation, key allocationKey, now heapTotals, totals map[allocationKey]heapTotals) {
	before := totals[key]
	if now.count < before.count || now.size < before.size || now.freedCount < before.freedCount || now.freedSize < before.freedSize {
		return
	}
	totals[key] = now
	add := func(count, size int64) {
		if count != 0 || size != 0 {
			_, added := b.trace.Allocations.add()
			*added = row
			added.Count, added.Size = count, size
			b.touch(row.TS)
		}
	}
	add(now.count-before.count, now.size-before.size)
	if b.trace.Text(row.Heap) != javaHeap {
		add(before.freedCount-now.freedCount, before.freedSize-now.freedSize)
	}
}

func (c *census) countHeapGraph(payload []byte, ts Nanos) {
	m, t := parse(payload), c.trace
	pid := m.int32(1)
	place, ok := c.openHeapDumps[pid]
	if !ok {
		place = len(t.HeapDumps)
		put(&c.openHeapDumps, pid, place)
		t.HeapDumps = append(t.HeapDumps, HeapDump{TS: ts, PID: pid, Process: NoProcess})
		c.process(pid)
	}
	t.HeapDumps[place].Bytes += int64(len(payload))
	if !m.bool(5) {
		t.HeapDumps[place].Whole = true
		delete(c.openHeapDumps, pid)
	}
	c.lastHeapDump = place
}

func (b *builder) heapGraph(ts Nanos, place int32) {
	b.touch(ts)
	if dump := &b.trace.HeapDumps[place]; dump.Process == NoProcess {
		dump.Process = b.process(dump.PID)
	}
}
