package perfetto

import (
	"bytes"
	"context"
	"errors"
	"math"

	"github.com/capture/capture/internal/format/container"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/model/trace"
)

// reader takes decoded packets in file order. It applies what holds from where it stands (clocks,
// interned data, facts about the trace), and sends the rest through the sorter to the importer.
type reader struct {
	builder   *trace.Builder
	trace     *trace.Trace
	clocks    clocks
	sequences map[uint32]*sequence
	inventory *inventory
	ftrace    ftraceState
	rails     map[railKey]rail

	// sorter and importer are nil in a survey.
	sorter   *sorter
	importer *importer
	// excerpt and figures are nil unless they were asked for.
	excerpt *excerpter
	figures *figures
	// waiting has the packets whose clock is not known yet.
	waiting []waitingPacket
	flushes int // since the last release

	recognized bool
	// serviceTime is that of the service's latest event.
	serviceTime trace.Nanos
}

type waitingPacket struct {
	packet   packet
	sequence sequence
}

func (r *reader) readAll(ctx context.Context, in *container.Input) error {
	t, stream := r.trace, &splitter{in: in}
	err := decodeAll(ctx, stream, r.importer != nil, r.builder.Options, func(b *block) error {
		t.Contents.FileBytes += int64(len(b.data))
		t.Contents.Bytes += int64(len(b.data) + b.expanded.Len())
		if err := in.CheckExpansion(t.Contents.Bytes); err != nil {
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
		return errors.New("this is an unknown kind of file, not a Perfetto trace; name a trace recorded by capture or perfetto")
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
	t.Contents.CPUs = len(r.ftrace.cpus)
	r.ftrace.numbers.noteUnread(r.builder)
	r.inventory.finish()
	t.Loss.Gaps = r.findGaps()
	if r.importer == nil {
		t.Span = t.Contents.Span
		return
	}
	for i := range r.waiting {
		w := &r.waiting[i]
		if ts, ok := r.timeOf(&w.packet, &w.sequence); ok {
			r.enqueue(timedPacket{&w.packet, ts, &w.sequence})
		} else {
			t.Loss.Unsorted++
		}
	}
	if r.excerpt != nil {
		r.excerpt.addCrossings()
	}
	r.sorter.releaseAll(r.applier(ctx))
	r.importer.ftrace.applyDue(math.MaxInt64)
	t.Loss.Unsorted += r.sorter.tooLate
	if r.excerpt != nil {
		r.excerpt.finish()
	}
	t.FromMonotonic = r.clocks.converter(monotonicClock)
	if !r.builder.Options.Corrected {
		r.finishForSQL()
	}
}

func (r *reader) applier(ctx context.Context) func([]event) bool {
	if r.builder.Options.Corrected {
		r.importer.expectGaps(r.findGaps())
		for _, d := range r.importer.trackEvents.descriptors {
			if d.root == trace.ThreadScope && !d.isSeparate {
				r.importer.ftrace.shared.Set(d.tid, 1)
			}
		}
	}
	return func(events []event) bool {
		r.importer.apply(events)
		return ctx.Err() == nil
	}
}

func (r *reader) readBlock(ctx context.Context, b *block) error {
	r.trace.Loss.Damaged += b.damaged
	for _, unread := range b.unread {
		unread.note(r.builder)
	}
	b.names.texts = append(b.names.texts, b.newNames...)
	if r.importer != nil {
		for _, text := range b.newNames {
			b.names.ids = append(b.names.ids, r.builder.Intern(text))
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
		r.builder.Unread("packets of other machines", trace.AnyRows)
		return
	}
	s := r.sequenceOf(p)
	if r.figures != nil {
		r.figures.read(p, b, s == nil)
	}
	switch {
	case s == nil:
	case p.kind == ftracePayload:
		r.readBundle(&b.bundles[p.bundle], b, p.sequence, s)
	case p.kind == serviceEventPayload:
		r.readServiceEvent(ctx, p)
	case p.kind.row().facts != nil:
		p.kind.row().facts(r, p)
	default:
		r.readTimed(p, s)
	}
}

// readTimed reads a packet that stands for something at a moment.
func (r *reader) readTimed(p *packet, s *sequence) {
	ts, isPlaced := r.timeOf(p, s)
	if p.kind == timelinePayload && (ts < 0 || ts >= unknownFrameTimes) {
		return
	}
	row, timed := p.kind.row(), timedPacket{p, ts, s}
	if r.inventory.add(row, timed) && !row.isUntimed && isPlaced && p.hasTS {
		r.inventory.span.include(ts)
		if row.isPoll {
			r.ftrace.coverage.addWitness(ts)
		}
	}
	if r.importer == nil {
		return
	}
	if row.declare != nil {
		row.declare(r, timed)
	}
	if isPlaced {
		r.enqueue(timed)
		return
	}
	held := *p
	held.payload, held.interned, held.defaults = bytes.Clone(p.payload), nil, nil
	r.waiting = append(r.waiting, waitingPacket{held, *s})
}

func (r *reader) enqueue(p timedPacket) {
	switch row := p.kind.row(); {
	case r.excerpt != nil && row.source == datasource.Perf && !r.excerpt.keeps(p.time):
		r.excerpt.ends.include(p.time)
	case row.enqueue != nil:
		row.enqueue(r, p)
	case row.apply != nil:
		r.push(r.importer.hold(p.time, row.apply, p.payload))
	default:
		r.push(event{ts: p.time, kind: ignoredPacket})
	}
}

func (r *reader) timeOf(p *packet, s *sequence) (trace.Nanos, bool) {
	if !p.hasTS {
		if r.sorter == nil {
			return r.inventory.span.End, true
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
	case m.bool(buffersRead) && r.flushes >= 2 && r.importer != nil:
		// After two flushes, every writer has handed over what it had at the last release.
		r.flushes = 0
		if r.excerpt == nil {
			r.sorter.releaseOld(r.applier(ctx))
		} else { // the excerpt waits for what crosses its edges
			r.excerpt.crossings.sorter.releaseOld(r.excerpt.crossings.follow)
		}
	}
}
