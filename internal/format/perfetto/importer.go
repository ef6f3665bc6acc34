package perfetto

import (
	"slices"
	"sort"

	"github.com/capture/capture/internal/model/trace"
)

// importer takes events in time order, and passes them to the builder.
type importer struct {
	*trace.Builder
	clocks *clocks
	// extra is the extension of the event at hand, and earlierExtra the one before it.
	extra, earlierExtra event
	// gaps are those still to come, if the options ask to stop at them.
	gaps         []trace.Gap
	appliedUntil trace.Nanos

	held  []heldData
	arena arena

	ftrace      ftraceImporter
	trackEvents trackEventState
	timeline    timelineState
	gpu         gpuState
	uidTimes    uidTimes
	// entityStates has the counter's name for each state of each part of the device, by their indexes.
	entityStates map[[2]int32]trace.StringID
	perfSessions []*perfSession
}

// applyFunc applies a packet's payload at its time.
type applyFunc func(b *importer, ts trace.Nanos, payload []byte)

// heldData is a packet that stays undecoded until the sorter reaches its time.
type heldData struct {
	apply   applyFunc
	payload []byte
}

func newImporter(builder *trace.Builder, clocks *clocks, ftrace *ftraceState) *importer {
	b := &importer{Builder: builder, clocks: clocks}
	b.ftrace = ftraceImporter{Builder: builder, seen: ftrace, extra: &b.extra, earlierExtra: &b.earlierExtra}
	b.ftrace.raw.start(builder)
	return b
}

// hold returns the event that applies a copy of payload.
func (b *importer) hold(ts trace.Nanos, apply applyFunc, payload []byte) event {
	b.held = append(b.held, heldData{apply, b.arena.copy(payload)})
	return event{ts: ts, kind: heldPacket, arg: int32(len(b.held) - 1)}
}

// expectGaps tells the builder of the gaps that it has not passed yet.
func (b *importer) expectGaps(gaps []trace.Gap) {
	b.gaps = slices.DeleteFunc(gaps, func(g trace.Gap) bool { return g.Start < b.appliedUntil })
}

func (b *importer) apply(events []event) {
	if len(events) == 0 {
		return
	}
	b.appliedUntil = events[len(events)-1].ts
	for len(b.gaps) > 0 && b.gaps[0].Start < b.appliedUntil {
		gap := b.gaps[0]
		before := sort.Search(len(events), func(i int) bool { return events[i].ts > gap.Start })
		b.applyEach(events[:before])
		b.ftrace.applyDue(gap.Start)
		b.EndAtGap(gap.Start)
		events, b.gaps = events[before:], b.gaps[1:]
	}
	b.applyEach(events)
}

func (b *importer) applyEach(events []event) {
	for i := range events {
		e := &events[i]
		if len(b.ftrace.due) > 0 {
			b.ftrace.applyDue(e.ts)
		}
		switch {
		case e.kind == extension:
			b.earlierExtra, b.extra = b.extra, *e
		case e.kind > lastFtraceEvent:
			b.applyPacket(e)
		case e.ts < b.ftrace.useFrom || !b.ftrace.hasBegun:
			b.ftrace.applyEarly(e)
		default:
			b.ftrace.apply(e)
		}
	}
}

func (b *importer) applyPacket(e *event) {
	switch e.kind {
	case boundingPacket:
		b.Touch(e.ts)
	case heldPacket:
		held := b.held[e.arg]
		b.held[e.arg] = heldData{}
		held.apply(b, e.ts, held.payload)
	case logLine:
		applyLogLine(b, e)
	case railEnergy:
		b.Counters.AddTo(e.ts, railKind, e.arg, e.name, b.extra.float())
		b.Args.LastCounter(trace.Value{Key: "packet_ts", Kind: trace.UintArg, Number: b.earlierExtra.value()})
	case cpuSample:
		applySample(b, e)
	case trackEvent:
		b.trackEvent(e)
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
