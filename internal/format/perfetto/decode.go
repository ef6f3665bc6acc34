package perfetto

import (
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/capture/capture/internal/base/text/utf8text"
	"github.com/capture/capture/internal/format/container"
	"github.com/capture/capture/internal/model/trace"
)

// Bits of TracePacket.sequence_flags.
const (
	stateCleared = 1
	needsState   = 2
)

// packet is a TracePacket with its header decoded.
type packet struct {
	payload, interned, defaults []byte

	ts                      trace.Nanos
	kind                    payloadKind
	sequence, clock, flags  uint32
	trustedPID              int32
	bundle                  int32 // its place in the block's bundles
	hasTS, dropped, isFirst bool
	isForeign               bool
}

// block is a run of packets on its way from the file, through a decoder, to the reader.
type block struct {
	data     []byte
	expanded bytes.Buffer // the contents of its compressed packets
	err      error

	packets []packet
	bundles []bundle
	events  []event
	damaged int
	// markers are those of its runs, and dropped has the times of the events that it lacks.
	markers []runMarker
	dropped []trace.Nanos
	// payloads are those of its rawFtrace events. They point into its data.
	payloads [][]byte
	// unread has the fields that are passed over, for SQL.
	unread []unreadField

	// Events name strings by the decoder's own numbers. newNames are those first used in this block.
	names    *nameList
	newNames []string
}

// nameList is the reader's copy of one decoder's strings.
type nameList struct {
	texts []string
	ids   []trace.StringID
}

// Past these bounds a decoder forgets its strings, and starts again.
const (
	maxDecoderNames     = 1 << 15
	maxDecoderNameBytes = 2 << 20
)

// decoder does the part of reading that needs no other block: it expands compressed packets, and
// turns ftrace bundles into events.
type decoder struct {
	block *block
	// isFull is false in a survey, which has no use for most names and payloads.
	isFull bool
	tables trace.Tables
	// forSQL says that kernelDetails apply.
	forSQL    bool
	condenses bool
	condenser condenser
	names     *nameSet
	nameList  *nameList

	event      event // the one at hand
	lastMarker lastMarker
	fields     message
	scratch    []byte
	compact    compactSched
	bundle     bundle // the one at hand

	zlib io.ReadCloser
	zstd *zstd.Decoder
}

func newDecoder(isFull bool, o trace.Options) *decoder {
	return &decoder{isFull: isFull, tables: o.Tables, forSQL: isFull && !o.Corrected, condenses: isFull && o.Corrected && o.Excerpt == nil}
}

func (d *decoder) close() {
	if d.zstd != nil {
		d.zstd.Close()
	}
}

func (d *decoder) decodeBlock(b *block) {
	if d.names == nil || d.names.len() > maxDecoderNames || len(d.names.text) > maxDecoderNameBytes {
		d.names = newNameSet()
		d.nameList = &nameList{texts: []string{""}, ids: []trace.StringID{trace.NoString}}
	}
	b.packets, b.bundles, b.events, b.newNames = b.packets[:0], b.bundles[:0], b.events[:0], b.newNames[:0]
	b.names, b.damaged, b.payloads, b.unread = d.nameList, 0, b.payloads[:0], b.unread[:0]
	b.markers, b.dropped = b.markers[:0], b.dropped[:0]
	b.expanded.Reset()
	d.block = b
	d.decodePackets(b.data, true)
}

// name returns the decoder's number for a string.
func (d *decoder) name(text []byte) trace.StringID {
	if len(text) == 0 {
		return trace.NoString
	}
	id, isNew := d.names.find(text)
	if isNew {
		d.block.newNames = append(d.block.newNames, utf8text.Repair(string(text)))
	}
	return id
}

// label is name, for strings that a survey does not need.
func (d *decoder) label(text []byte) trace.StringID {
	if !d.isFull {
		return trace.NoString
	}
	return d.name(text)
}

func (d *decoder) decodePackets(data []byte, mayExpand bool) {
	b := d.block
	for i := 0; i < len(data) && b.err == nil; {
		var tag, length uint64
		if tag, length, i = field(data, i); i == malformed {
			b.damaged++
		}
		if tag != firstPacketTag || length == 0 {
			continue
		}
		var p packet
		isWhole := p.decode(tail(data, length, i))
		if d.forSQL && isWhole {
			b.unread = packetFields().appendUnread(b.unread, tail(data, length, i))
		}
		isCompressed := p.kind == deflatedPayload || p.kind == zstdPayload
		switch {
		case !isWhole, isCompressed && !mayExpand:
			b.damaged++
		case isCompressed:
			d.decodePackets(d.expand(&p), false)
		case p.kind == ftracePayload:
			p.bundle = int32(len(b.bundles))
			b.bundles = append(b.bundles, d.decodeBundle(p.payload))
			fallthrough
		default:
			b.packets = append(b.packets, p)
		}
	}
}

func (p *packet) decode(b []byte) (isWhole bool) {
	i := 0
	for i < len(b) {
		var tag, value uint64
		switch tag, value, i = field(b, i); tag {
		case packetTimestamp<<3 | varintType:
			p.ts, p.hasTS = trace.Nanos(value), true
		case packetSequence<<3 | varintType:
			p.sequence = uint32(value)
		case packetFlags<<3 | varintType:
			p.flags |= uint32(value)
		case packetStateCleared<<3 | varintType:
			p.flags |= uint32(min(value, stateCleared))
		case packetPreviousDropped<<3 | varintType:
			p.dropped = value != 0
		case packetClock<<3 | varintType:
			p.clock = uint32(value)
		case packetTrustedPID<<3 | varintType:
			p.trustedPID = int32(value)
		case packetIsFirst<<3 | varintType:
			p.isFirst = value != 0
		case packetMachine<<3 | varintType:
			p.isForeign = value != 0
		case packetInterned<<3 | bytesType:
			p.interned = tail(b, value, i)
		case packetDefaults<<3 | bytesType:
			p.defaults = tail(b, value, i)
		default:
			// A packet has one payload. Should a newer field sit beside it, the known one counts.
			if kind := payloadKind(tag >> 3); tag&7 == bytesType && (p.kind == 0 || kind.isKnown()) {
				p.kind, p.payload = kind, tail(b, value, i)
			}
		}
	}
	return i != malformed
}

// expand returns the packets inside a compressed one: as many as can be had if it is cut short,
// and none if it is corrupt, since any of them may then be wrong.
func (d *decoder) expand(p *packet) []byte {
	b := d.block
	start := b.expanded.Len()
	room := min(container.MaxExpanded(int64(len(b.data))), maxPacketBytes) - int64(start)
	contents, err := d.decompressor(p)
	if err == nil {
		_, err = io.CopyN(&b.expanded, contents, room+1)
	}
	switch {
	case err == nil:
		b.err = container.ErrExpansion
	case !errors.Is(err, io.EOF):
		b.damaged++
		if container.IsCorruption(err) {
			b.expanded.Truncate(start)
		}
	}
	return b.expanded.Bytes()[start:]
}

func (d *decoder) decompressor(p *packet) (contents io.Reader, err error) {
	source := bytes.NewReader(p.payload)
	switch {
	case p.kind == zstdPayload:
		if d.zstd == nil {
			if d.zstd, err = container.NewZstdReader(nil); err != nil {
				return nil, err
			}
		}
		return d.zstd, d.zstd.Reset(source)
	case container.HasPrefix(p.payload, container.GzipMagic):
		return gzip.NewReader(source)
	case d.zlib == nil:
		d.zlib, err = zlib.NewReader(source)
		return d.zlib, err
	}
	return d.zlib, d.zlib.(zlib.Resetter).Reset(source, nil)
}
