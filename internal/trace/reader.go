package trace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
)

// reader takes decoded packets in file order. It applies what holds from where it stands (clocks,
// interned data, facts about the trace), and sends the rest through the sorter to the builder.
type reader struct {
	trace     *Trace
	clocks    clocks
	sequences map[uint32]*sequence
	census    *census
	ftrace    ftraceState
	rails     map[railKey]rail

	// sorter and builder are nil in a survey.
	sorter  *sorter
	builder *builder
	// waiting has the packets whose clock is not known yet.
	waiting []waitingPacket
	flushes int // since the last release

	recognized bool
	endAtGaps  bool
	// serviceTime is that of the service's latest event.
	serviceTime Nanos
}

type waitingPacket struct {
	packet   packet
	sequence sequence
}

func newSurveyor() *reader {
	t := &Trace{strings: newStringTable()}
	return &reader{trace: t, clocks: newClocks(), sequences: map[uint32]*sequence{}, census: newCensus(t)}
}

func newReader(o Options) *reader {
	r := newSurveyor()
	r.endAtGaps = o.EndAtGaps
	r.sorter, r.builder = newSorter(), newBuilder(r.trace, o, &r.clocks, &r.ftrace)
	return r
}

func (r *reader) readAll(ctx context.Context, in *input) error {
	t, stream := r.trace, &splitter{in: in}
	err := decodeAll(ctx, stream, r.builder != nil, func(b *block) error {
		t.Contents.FileBytes += int64(len(b.data))
		t.Contents.Bytes += int64(len(b.data) + b.expanded.Len())
		if err := in.checkExpansion(t.Contents.Bytes); err != nil {
			return err
		}
		return r.readBlock(ctx, b)
	})
	switch {
	case err != nil:
		return err
	case !r.recognized && stream.cutOff && !stream.damaged:
		return errors.New("the file ends before its first packet does; it is cut off, or is no Perfetto trace")
	case !r.recognized:
		return fmt.Errorf(notATrace, "an unknown kind of file", nameATrace)
	}
	t.CutOff = stream.cutOff
	if stream.damaged {
		t.Loss.Damaged++
	}
	r.finish(ctx)
	return nil
}

func (r *reader) finish(ctx context.Context) {
	t := r.trace
	r.ftrace.finish(&t.Loss)
	r.census.finish()
	t.Loss.Gaps = r.findGaps()
	if r.builder == nil {
		t.Span = t.Contents.Span
		return
	}
	for i := range r.waiting {
		w := &r.waiting[i]
		if ts, ok := r.timeOf(&w.packet, &w.sequence); ok {
			r.enqueue(&w.packet, &w.sequence, ts)
		} else {
			t.Loss.Unsorted++
		}
	}
	r.sorter.releaseAll(r.applier(ctx))
	t.Loss.Unsorted += r.sorter.tooLate
	r.builder.finish()
}

func (r *reader) applier(ctx context.Context) func([]event) bool {
	if r.endAtGaps {
		r.builder.expectGaps(r.findGaps())
	}
	return func(events []event) bool {
		r.builder.apply(events)
		return ctx.Err() == nil
	}
}

func (r *reader) readBlock(ctx context.Context, b *block) error {
	r.trace.Loss.Damaged += b.damaged
	b.names.texts = append(b.names.texts, b.newNames...)
	if r.builder != nil {
		for _, text := range b.newNames {
			b.names.ids = append(b.names.ids, r.trace.strings.intern(text))
		}
	}
	for i := 0; i < len(b.packets) && ctx.Err() == nil; i++ {
		r.readPacket(ctx, &b.packets[i], b)
	}
	if r.sorter != nil && r.sorter.pushed > maxEvents {
		return errors.New("it has over a billion events, more than can be loaded; record a shorter trace")
	}
	return nil
}

func (r *reader) readPacket(ctx context.Context, p *packet, b *block) {
	r.recognized = r.recognized || p.hasTS || p.sequence != 0 || p.kind.isKnown()
	if p.isForeign {
		r.trace.Contents.ForeignPackets++
		return
	}
	s := r.sequenceOf(p)
	switch {
	case s == nil:
	case p.kind == ftracePayload:
		r.readBundle(&b.bundles[p.bundle], b, p.sequence, s)
	case p.kind == serviceEventPayload:
		r.readServiceEvent(ctx, p)
	case r.readFacts(p):
	default:
		r.readTimed(p, s)
	}
}

// readTimed reads a packet that stands for something at a moment.
func (r *reader) readTimed(p *packet, s *sequence) {
	ts, ok := r.timeOf(p, s)
	if p.kind == timelinePayload && (ts < 0 || ts >= unknownFrameTimes) {
		return
	}
	if r.census.countPacket(p, s, ts, &r.clocks) && ok && p.hasTS {
		r.census.span.include(ts)
		if p.kind == sysStatsPayload || p.kind == processStatsPayload || p.kind == batteryPayload {
			r.ftrace.coverage.addWitness(ts)
		}
	}
	if r.builder == nil {
		return
	}
	r.declare(p, s)
	if ok {
		r.enqueue(p, s, ts)
		return
	}
	held := *p
	held.payload, held.interned, held.defaults = bytes.Clone(p.payload), nil, nil
	r.waiting = append(r.waiting, waitingPacket{held, *s})
}

func (r *reader) timeOf(p *packet, s *sequence) (Nanos, bool) {
	if !p.hasTS {
		if r.sorter == nil {
			return r.census.span.End, true
		}
		return r.sorter.latest, true
	}
	clock := p.clock
	if clock == 0 {
		clock = s.defaultClock
	}
	if clock == 0 {
		return p.ts, true
	}
	return r.clocks.convert(clockOf(clock, p.sequence), p.ts)
}

// declare applies what a packet says about ids, which events from before its time may use.
func (r *reader) declare(p *packet, s *sequence) {
	switch p.kind {
	case trackDescriptorPayload:
		r.builder.declareTrack(p.payload)
	case legacyThreadPayload:
		r.declareLegacyThread(p.payload, s)
	case gpuCountersPayload:
		r.builder.declareGPUCounters(p.payload)
	case powerRailsPayload:
		r.declareRails(p.payload)
	}
}

// enqueue turns a packet into events. The frequent kinds are decoded now, which takes less memory
// than holding their bytes.
func (r *reader) enqueue(p *packet, s *sequence, ts Nanos) {
	switch p.kind {
	case trackEventPayload:
		r.enqueueTrackEvent(p.payload, s, ts)
	case perfSamplePayload:
		r.enqueueSample(p.payload, s, ts)
	case logPayload:
		r.enqueueLogs(p.payload)
	case powerRailsPayload:
		r.enqueueRails(p.payload, ts)
	case heapProfilePayload:
		r.enqueueHeapProfile(p.payload, s, ts)
	case heapGraphPayload:
		r.push(r.builder.hold(ts, heldData{kind: p.kind, heapDump: int32(r.census.lastHeapDump)}))
	case processTreePayload, processStatsPayload, sysStatsPayload, batteryPayload, gpuCountersPayload,
		gpuMemoryPayload, timelinePayload, displayStatePayload, trackDescriptorPayload, legacyProcessPayload,
		legacyThreadPayload:
		r.push(r.builder.hold(ts, heldData{kind: p.kind, payload: r.builder.arena.copy(p.payload)}))
	default:
		r.enqueueUnread(p, ts)
	}
}

func (r *reader) push(events ...event) { r.sorter.push(r.sorter.queues[packetQueue], events...) }

// Fields of TracingServiceEvent.
const (
	allSourcesStarted  = 1
	tracingStarted     = 2
	allSourcesFlushed  = 3
	buffersRead        = 4
	tracingDisabled    = 5
	seizedForBugreport = 6
	flushStarted       = 9
)

func (r *reader) readServiceEvent(ctx context.Context, p *packet) {
	m, t := parse(p.payload), r.trace
	ts := p.ts
	if r.clocks.primary != bootClock {
		ts, _ = r.clocks.convert(bootClock, ts)
	}
	r.serviceTime = max(r.serviceTime, ts)
	r.ftrace.coverage.addWitness(ts)
	switch {
	case m.bool(allSourcesStarted):
		t.Contents.AllStarted = ts
	case m.bool(tracingStarted) && t.Contents.Started == 0:
		t.Contents.Started = ts
	case m.bool(tracingDisabled):
		t.Contents.Disabled = ts
	case m.bool(flushStarted):
		t.Contents.LastFlush = max(t.Contents.LastFlush, ts)
	case m.bool(seizedForBugreport):
		t.Loss.SeizedForBugreport = true
	case m.bool(allSourcesFlushed):
		r.flushes++
	case m.bool(buffersRead) && r.flushes >= 2 && r.builder != nil:
		// After two flushes, every writer has handed over what it had at the last release.
		r.flushes = 0
		r.sorter.releaseOld(r.applier(ctx))
	}
}
