package container

import (
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// ErrCorrupt says that data did not come out of its compression as it went in.
var ErrCorrupt = errors.New("it is damaged: its compressed data is invalid or fails its checksum; copy it again")

// checked ends the data where its decompressor finds it corrupt, and tells the input.
type checked struct {
	source io.Reader
	in     *Input
	// err is kept, since not every decompressor gives its error twice.
	err error
}

// Checked returns what a decompressor gives. If that proves corrupt, so does the whole input.
func (in *Input) Checked(decompressor io.Reader) io.Reader {
	return &checked{source: decompressor, in: in}
}

func (c *checked) Read(p []byte) (n int, err error) {
	if c.err == nil {
		n, c.err = c.source.Read(p)
	}
	if IsCorruption(c.err) {
		c.in.isCorrupt, c.err = true, io.EOF
	}
	return n, c.err
}

// IsCorruption reports whether a decompressor's error casts doubt on what it has given so far.
// An early end does not, nor do stray bytes after a whole stream.
func IsCorruption(err error) bool {
	isEnd := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	isStray := errors.Is(err, gzip.ErrHeader) || errors.Is(err, zstd.ErrMagicMismatch)
	return err != nil && !isEnd && !isStray && Refusal(err) == nil
}

// IsCorrupt reports whether any of the data may be wrong. A checksum comes last, so it first reads
// what the format has left of a container.
func (in *Input) IsCorrupt() bool {
	const step = 1 << 20
	for size := int64(0); in.isPacked && in.CheckExpansion(size) == nil; size += step {
		if _, err := io.CopyN(io.Discard, in, step); err != nil {
			break
		}
	}
	return in.isCorrupt
}
