// Package perfetto reads Perfetto's protobuf traces.
//
// Blocks of packets are decoded on several cores. The reader takes them in file order, the sorter
// puts their events in time order, and the importer passes those to the builder. What is done with
// each kind of data is in two tables, packets and ftraceEvents.
package perfetto

import (
	"context"

	"github.com/capture/capture/internal/format/container"
	"github.com/capture/capture/internal/model/trace"
)

const (
	// firstPacketTag starts every packet of a Trace message.
	firstPacketTag = tracePacket<<3 | bytesType
	maxEvents      = 1 << 30
)

// Recognize reports whether data starts as a trace does.
func Recognize(head []byte) bool {
	return len(head) > 0 && uint64(head[0]) == firstPacketTag && !container.IsText(head) && startsWithPacket(head)
}

// startsWithPacket tells a trace from other messages whose first field is a message. Theirs mostly
// start with a number, where a packet's fields 1 and 2 are messages.
func startsWithPacket(head []byte) bool {
	const processTree = 2
	length, start := varint(head, 1)
	if length == 0 || start >= len(head) {
		return true
	}
	return uint64(head[start]) != uint64(ftracePayload)<<3|varintType && uint64(head[start]) != processTree<<3|varintType
}

// Read reads a trace. With FactsOnly it needs little memory at any size.
func Read(ctx context.Context, in *container.Input, b *trace.Builder) error {
	r := &reader{builder: b, trace: b.Trace, clocks: newClocks(), sequences: map[uint32]*sequence{}}
	r.inventory = newInventory(b.Trace, &r.clocks)
	if !b.Options.FactsOnly {
		r.sorter, r.importer = newSorter(&b.Memory), newImporter(b, &r.clocks, &r.ftrace)
	}
	if b.Options.Excerpt != nil {
		r.excerpt = newExcerpter(r)
	}
	if b.Wants(trace.FigureTable) && b.Trace.Format == trace.PerfettoFormat {
		r.figures = newFigures(b)
	}
	return r.readAll(ctx, in)
}

func (r *reader) finishForSQL() {
	r.trace.ToMonotonic, r.trace.ToRealtime = r.clocks.reverser(monotonicClock), r.clocks.reverser(realtimeClock)
	r.finishCutGraphs()
	if r.figures != nil {
		r.figures.finish(r.clocks.primary)
	}
}
