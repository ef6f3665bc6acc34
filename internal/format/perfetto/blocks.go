package perfetto

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/format/container"
)

const (
	// maxPacketBytes is more than Perfetto ever writes.
	maxPacketBytes = 256 << 20
	// blockBytes keeps a block and its events within a core's own cache.
	blockBytes = 128 << 10
)

// splitter cuts a stream into blocks of whole packets.
type splitter struct {
	in   io.Reader
	rest []byte // the start of a packet that the last block had no room for
	done bool
	// cutOff and damaged say why the stream ended, if not at the end of a packet.
	cutOff, damaged bool
}

// next fills a buffer with the following packets.
func (s *splitter) next(buffer []byte) ([]byte, error) {
	buffer = append(buffer[:0], s.rest...)
	for {
		// Growing by steps means that a false length costs no more memory than the file has bytes.
		buffer = slices.Grow(buffer, max(blockBytes-len(buffer), len(buffer)))
		n, readErr := fill(s.in, buffer[len(buffer):max(blockBytes, 2*len(buffer))])
		buffer = buffer[:len(buffer)+n]
		whole, err := s.wholePackets(buffer)
		if err != nil {
			return nil, err
		}
		if readErr != nil || s.damaged {
			return buffer[:whole], s.end(readErr, whole < len(buffer))
		}
		if whole > 0 {
			s.rest = append(s.rest[:0], buffer[whole:]...)
			return buffer[:whole], nil
		}
	}
}

// fill is io.ReadFull, but keeps a clean end apart from a decompressor's unexpected one.
func fill(r io.Reader, buffer []byte) (n int, err error) {
	for n < len(buffer) && err == nil {
		var more int
		more, err = r.Read(buffer[n:])
		n += more
	}
	return n, err
}

func (s *splitter) end(err error, leftover bool) error {
	s.done = true
	switch refusal := container.Refusal(err); {
	case refusal != nil:
		return refusal
	case err == nil, errors.Is(err, io.EOF):
		s.cutOff = leftover
	case errors.Is(err, io.ErrUnexpectedEOF):
		s.cutOff = true
	default:
		s.cutOff, s.damaged = true, true
	}
	return nil
}

// wholePackets returns how much of b is whole top-level fields.
func (s *splitter) wholePackets(b []byte) (int, error) {
	whole := 0
	for whole < len(b) {
		_, _, next := field(b, whole)
		if next == malformed {
			return whole, s.checkUnfinished(b[whole:])
		}
		whole = next
	}
	return whole, nil
}

// checkUnfinished decides whether more bytes could complete the field that b starts with.
func (s *splitter) checkUnfinished(b []byte) error {
	_, _, n := protowire.ConsumeField(b)
	length, _ := varint(b, 1)
	isPacket := uint64(b[0]) == firstPacketTag
	switch {
	case isPacket && length > maxPacketBytes:
		return fmt.Errorf("a packet claims %s, over the limit of %s; the file is damaged or is no trace",
			units.Bytes(length).Binary(), units.Bytes(maxPacketBytes).Binary())
	case !errors.Is(protowire.ParseError(n), io.ErrUnexpectedEOF), !isPacket && len(b) > blockBytes:
		s.damaged = true
	}
	return nil
}
