package perfetto

import (
	"cmp"
	"maps"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

// Fields of ProfilePacket.
const (
	heapStrings    = 1
	heapFrames     = 2
	heapCallstacks = 3
	heapMappings   = 4
	heapDumps      = 5
	heapContinued  = 6
	heapIndex      = 7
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
	process   trace.ProcessID
	heap      trace.StringID
	callstack uint64
	callsite  trace.CallsiteID
}

type heapTotals struct{ count, size, freedCount, freedSize int64 }

func keyOfDump(dump *message) dumpKey {
	return dumpKey{dump.int32(dumpPID), cmp.Or(dump.text(dumpHeap), "unknown")}
}

func countHeapProfile(c *inventory, p timedPacket) (samples int64) {
	payload, ts := p.payload, p.time
	m, t, h := parse(payload), c.trace, &p.state.heap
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
			lookup.Put(&h.profiles, key, place)
			t.HeapProfiles = append(t.HeapProfiles, trace.HeapProfile{TS: ts, PID: key.pid, Process: trace.NoProcess, Heap: key.heap})
		}
		samples += addDumpPart(&t.HeapProfiles[place], &dump)
		c.process(key.pid)
	}
	h.finished = nil
	if !m.bool(heapContinued) {
		for _, place := range h.profiles {
			t.HeapProfiles[place].Whole = true
		}
		h.finished, h.profiles = h.profiles, nil
	}
	return samples
}

// addDumpPart adds one packet's part of a dump.
func addDumpPart(p *trace.HeapProfile, dump *message) (samples int64) {
	for range each(dump.data, dumpSamples) {
		samples++
	}
	p.Samples += int(samples)
	p.IntervalBytes = max(p.IntervalBytes, dump.uint(dumpInterval))
	for number, flag := range map[uint]*bool{
		dumpFromStartup: &p.FromStartup, dumpRejected: &p.RejectedConcurrent, dumpOverran: &p.BufferOverran,
		dumpCorrupted: &p.BufferCorrupted, dumpHitGuardrail: &p.HitGuardrail, dumpClientError: &p.ClientError,
	} {
		*flag = *flag || dump.bool(number)
	}
	return samples
}

// enqueueHeapProfile gathers a dump's packets, and sends them on with the last.
func enqueueHeapProfile(r *reader, p timedPacket) {
	payload, ts, s := p.payload, p.time, p.state
	h := &s.heap
	if h.totals == nil {
		h.totals = map[allocationKey]heapTotals{}
	}
	if h.unfinished == nil {
		h.unfinished = &heapPacket{totals: h.totals}
	}
	dump := h.unfinished
	dump.payloads = append(dump.payloads, r.importer.arena.copy(payload))
	if m := parse(payload); m.bool(heapContinued) {
		r.push(event{ts: ts, kind: ignoredPacket})
		return
	}
	dump.tables, dump.profiles, h.unfinished = s.tables, h.finished, nil
	r.push(r.importer.hold(ts, dump.apply, nil))
}

// withInlineTables returns the tables for a dump. Android 10 writes them into the dump itself.
func (p *heapPacket) withInlineTables() *internTables {
	inline := newInternTables()
	for _, payload := range p.payloads {
		for entry := range each(payload, heapStrings) {
			inline.add(internedFunctionNames, entry)
			inline.add(internedBuildIDs, entry)
			inline.add(internedMappingPaths, entry)
		}
		for number, table := range map[uint64]uint32{heapFrames: internedFrames, heapCallstacks: internedCallstacks, heapMappings: internedMappings} {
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

func (p *heapPacket) apply(b *importer, packetTS trace.Nanos, _ []byte) {
	tables := p.withInlineTables()
	var m message
	for _, payload := range p.payloads {
		for entry := range each(payload, heapDumps) {
			dump := parse(entry)
			key := keyOfDump(&dump)
			row := trace.Allocation{TS: packetTS, Process: b.Tasks.Process(key.pid), Heap: b.Intern(key.heap)}
			// trace_processor lets a dump come before time 0. The bound keeps the trace's length from overflowing.
			earliest := map[bool]trace.Nanos{false: -1 << 60}[b.Options.Corrected]
			if ts, ok := b.clocks.convert(monotonicCoarseClock, dump.int(dumpTime)); ok && (dump.has(dumpTime) || !b.Options.Corrected) && ts >= earliest {
				row.TS = ts
			}
			if place, ok := p.profiles[key]; ok {
				b.Trace.HeapProfiles[place].TS, b.Trace.HeapProfiles[place].Process = row.TS, row.Process
			}
			for sample := range each(entry, dumpSamples) {
				m.reset(sample)
				row.Callsite = callsite(b.Builder, tables, m.uint(heapSampleCallstack))
				if row.Callsite != trace.NoCallsite {
					stack := allocationKey{row.Process, row.Heap, m.uint(heapSampleCallstack), row.Callsite}
					allocate(b.Builder, row, stack, totalsOf(&m, &dump), p.totals)
				}
			}
		}
	}
}

func totalsOf(sample, dump *message) heapTotals {
	if !sample.has(heapSamplePeak) {
		return heapTotals{
			count: sample.int(heapSampleAllocCount), size: sample.int(heapSampleAllocated),
			freedCount: sample.int(heapSampleFreeCount), freedSize: sample.int(heapSampleFreed),
		}
	}
	// A dump of the peak has only what was live then. Its counts are sound from the version that
	// also gives the original sampling interval.
	peak := heapTotals{size: sample.int(heapSamplePeak)}
	if dump.uint(dumpOriginalInterval) > 0 {
		peak.count = sample.int(heapSamplePeakCount)
	}
	return peak
}

// allocate adds rows for how a stack's running totals have changed.
func allocate(b *trace.Builder, row trace.Allocation, key allocationKey, now heapTotals, totals map[allocationKey]heapTotals) {
	before := totals[key]
	if now.count < before.count || now.size < before.size || now.freedCount < before.freedCount || now.freedSize < before.freedSize {
		return
	}
	totals[key] = now
	add := func(count, size int64) {
		row.Count, row.Size = count, size
		b.Stacks.Allocate(row)
	}
	add(now.count-before.count, now.size-before.size)
	if b.Trace.Text(row.Heap) != javaHeap {
		add(before.freedCount-now.freedCount, before.freedSize-now.freedSize)
	}
}
