package hprof

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/capture/capture/internal/format/container"
)

// bufferBytes also bounds a name, and the fields of an instance.
const bufferBytes = 1 << 20

// stream reads big-endian numbers. After its first error it gives zeros.
type stream struct {
	ctx      context.Context //nolint:containedctx // a stream lives for one call of Read
	in       *container.Input
	buffered *bufio.Reader
	// window is what buffered holds, less what has been taken.
	window  []byte
	offset  int64
	idBytes int
	err     error
}

func (s *stream) failf(format string, args ...any) {
	if s.err == nil {
		s.err, s.window = fmt.Errorf(format, args...), nil
	}
}

// fill reports whether the window then has n bytes, and if not why.
func (s *stream) fill(n int) error {
	if s.err != nil {
		return s.err
	}
	_, _ = s.buffered.Discard(s.buffered.Buffered() - len(s.window))
	_, err := s.buffered.Peek(n)
	s.window, _ = s.buffered.Peek(s.buffered.Buffered())
	return cmp.Or(err, s.ctx.Err(), s.in.CheckExpansion(s.offset))
}

func (s *stream) isAtEnd() bool { return len(s.window) == 0 && errors.Is(s.fill(1), io.EOF) }

// take returns the next bytes, which are valid until the next call, or none.
func (s *stream) take(n int64) []byte {
	if n < 0 || n > bufferBytes {
		s.failf("a record is said to have %d bytes", n)
	} else if int(n) > len(s.window) {
		if s.err = s.fill(int(n)); s.err != nil {
			s.offset, s.window = s.offset+int64(len(s.window)), nil
		}
	}
	if s.err != nil {
		return nil
	}
	data := s.window[:n]
	s.window, s.offset = s.window[n:], s.offset+n
	return data
}

func (s *stream) skip(n int64) {
	if n < 0 {
		s.failf("a record runs past its end")
	}
	for ; n > 0 && s.err == nil; n -= bufferBytes / 2 {
		s.take(min(n, bufferBytes/2))
	}
}

func (s *stream) number(bytes int) uint64 { return bigEndian(s.take(int64(bytes))) }

func (s *stream) id() uint64 { return s.number(s.idBytes) }

func bigEndian(data []byte) (value uint64) {
	for _, b := range data {
		value = value<<8 | uint64(b)
	}
	return value
}
