package perfetto

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/capture/capture/internal/ingest/container"
	"github.com/capture/capture/internal/trace"
	"github.com/capture/capture/internal/units"
)

const (
	// maxPacketBytes is more than Perfetto ever writes.
	maxPacketBytes = 256 << 20
	// blockBytes keeps a block and its events within a core's own cache.
	blockBytes = 128 << 10
	// Beyond maxDecoders, the stage that takes blocks in order is the limit.
	maxDecoders = 6
	// A survey must stay small, and one block of compressed packets can grow to several megabytes.
	maxSurveyDecoders = 2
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

// decodeAll splits the stream, decodes its blocks on several cores, and passes them to consume in
// file order. A block is valid only during that call.
func decodeAll(ctx context.Context, s *splitter, isFull bool, o trace.Options, consume func(*block) error) error {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()

	decoders := min(runtime.GOMAXPROCS(0), maxDecoders)
	inFlight := 2*decoders + 1
	if !isFull {
		decoders, inFlight = min(decoders, maxSurveyDecoders), maxSurveyDecoders+1
	}
	free, inOrder := make(chan *block, inFlight), make(chan *block, inFlight)
	for range inFlight {
		free <- &block{decoded: make(chan struct{}, 1)}
	}
	// Each decoder reads its own block, which is then already in its core's cache.
	var splitting sync.Mutex
	take := func(b *block) bool {
		splitting.Lock()
		defer splitting.Unlock()
		if s.done {
			return false
		}
		b.data, b.err = s.next(b.data)
		s.done = s.done || b.err != nil
		b.isLast = s.done
		inOrder <- b
		return true
	}
	for range decoders {
		running.Go(func() {
			d := newDecoder(isFull, o)
			defer d.close()
			for {
				select {
				case b := <-free:
					if !take(b) {
						return
					}
					d.decodeBlock(b)
					b.decoded <- struct{}{}
				case <-ctx.Done():
					return
				}
			}
		})
	}
	return consumeInOrder(ctx, inOrder, free, consume)
}

func consumeInOrder(ctx context.Context, inOrder <-chan *block, free chan<- *block, consume func(*block) error) error {
	for ctx.Err() == nil {
		select {
		case b := <-inOrder:
			<-b.decoded
			if b.err != nil {
				return b.err
			}
			if err := consume(b); err != nil || b.isLast {
				return err
			}
			free <- b
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
