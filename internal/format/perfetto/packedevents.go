package perfetto

import (
	"encoding/binary"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/slab"
)

// packedEvents is a list of events that is written at one end and read at the other. An event takes
// about half its size: a word with the time since the one before, and a word for each field that differs.
type packedEvents struct {
	pool   *slab.Pool
	blocks []*slab.Block
	count  int
	// head is in the first block, and tail in the last.
	head, tail cursor
}

// cursor is a place in a block, with the event before it.
type cursor struct {
	offset         int
	ts             trace.Nanos
	tid, arg, tags uint32
}

// The bits of an event's first word that say which others follow.
const (
	hasTID = iota
	hasArg
	hasTags // aux, kind and flag
	hasName
	hasTime // in full, since the rest of the first word cannot hold the step

	stepShift = 5
)

const (
	// window is more than the longest event, and lets the compiler see that offsets are within it.
	window     = 64
	offsetMask = 31
	lastOffset = slab.BlockBytes - window
)

// Both loops write or read every field, and step over it only if it counts, so as not to branch.

func (p *packedEvents) append(events []event) {
	at := p.tail
	for i := range events {
		if at.offset > lastOffset || len(p.blocks) == 0 {
			p.blocks, at.offset = append(p.blocks, p.pool.Get()), 0
		}
		e, out := &events[i], (*[window]byte)(p.blocks[len(p.blocks)-1][at.offset:])
		tid, arg, tags := uint32(e.tid), uint32(e.arg), uint32(e.aux)|uint32(e.kind)<<16|uint32(e.flag)<<24
		newTID, newArg, newTags, named := uint32(flagOf(tid != at.tid)), uint32(flagOf(arg != at.arg)), uint32(flagOf(tags != at.tags)), uint32(flagOf(e.name != 0))
		n, step := uint32(4), uint64(e.ts-at.ts)
		first := uint32(step)<<stepShift | newTID<<hasTID | newArg<<hasArg | newTags<<hasTags | named<<hasName
		if step>>(32-stepShift) != 0 {
			binary.LittleEndian.PutUint64(out[n:], uint64(e.ts))
			n, first = n+8, first|1<<hasTime
		}
		binary.LittleEndian.PutUint32(out[:], first)
		put := func(word, counts uint32) {
			binary.LittleEndian.PutUint32(out[n&offsetMask:], word)
			n += 4 * counts
		}
		put(tid, newTID)
		put(arg, newArg)
		put(tags, newTags)
		put(uint32(e.name), named)
		at.offset, at.ts, at.tid, at.arg, at.tags = at.offset+int(n), e.ts, tid, arg, tags
	}
	p.tail, p.count = at, p.count+len(events)
}

// take moves the first events into a buffer, as many as it holds.
func (p *packedEvents) take(events []event) []event {
	events = events[:min(len(events), p.count)]
	at := p.head
	for i := range events {
		if at.offset > lastOffset {
			p.pool.Put(p.blocks[0])
			p.blocks, at.offset = p.blocks[1:], 0
		}
		in := (*[window]byte)(p.blocks[0][at.offset:])
		n, first := uint32(4), binary.LittleEndian.Uint32(in[:])
		if at.ts += trace.Nanos(first >> stepShift); first&(1<<hasTime) != 0 {
			at.ts, n = trace.Nanos(binary.LittleEndian.Uint64(in[n:])), n+8
		}
		get := func(bit, otherwise uint32) uint32 {
			counts, word := first>>bit&1, binary.LittleEndian.Uint32(in[n&offsetMask:])
			n += 4 * counts
			return otherwise ^ (otherwise^word)&-counts
		}
		at.tid = get(hasTID, at.tid)
		at.arg = get(hasArg, at.arg)
		at.tags = get(hasTags, at.tags)
		e := &events[i]
		e.ts, e.tid, e.name, e.arg = at.ts, int32(at.tid), trace.StringID(get(hasName, 0)), int32(at.arg)
		e.aux, e.kind, e.flag = uint16(at.tags), eventKind(at.tags>>16), uint8(at.tags>>24)
		at.offset += int(n)
	}
	p.head, p.count = at, p.count-len(events)
	return events
}
