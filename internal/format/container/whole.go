package container

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/capture/capture/internal/base/headroom"
	"github.com/capture/capture/internal/base/text/units"
)

// MaxWhole bounds a file whose format must be in memory to be read.
const MaxWhole = 2 << 30

// ReadAll reads the rest of the data. isCut says that its container ended early.
func (in *Input) ReadAll() (data []byte, isCut bool, err error) {
	tooLarge := fmt.Errorf("it is over the limit of %s for this format; record for a shorter time", units.Bytes(MaxWhole).Binary())
	most := int64(MaxWhole)
	if third := int64(in.Memory / 3); third > 0 && third < most { // the rest is for what is made of it
		most, tooLarge = third, &headroom.TooLargeError{Limit: units.Bytes(in.Memory)}
	}
	if in.plainSize > most {
		return nil, false, tooLarge
	}
	whole := bytes.NewBuffer(make([]byte, 0, in.plainSize+bytes.MinRead))
	for {
		switch _, err := io.CopyN(whole, in, 1<<20); {
		case int64(whole.Len()) > most:
			return nil, false, tooLarge
		case in.CheckExpansion(int64(whole.Len())) != nil:
			return nil, false, ErrExpansion
		case err != nil:
			return whole.Bytes(), !errors.Is(err, io.EOF), Refusal(err)
		}
	}
}

// IsPacked reports whether the data is in a container.
func (in *Input) IsPacked() bool { return in.isPacked }

// CopyTo writes the rest of the data, up to where its container is cut off or damaged.
func (in *Input) CopyTo(ctx context.Context, w io.Writer) error {
	_, err := io.Copy(w, untilDamage{&bounded{ctx: ctx, in: in}})
	return err
}

type untilDamage struct{ source io.Reader }

func (u untilDamage) Read(p []byte) (int, error) {
	n, err := u.source.Read(p)
	if err != nil {
		err = cmp.Or(Refusal(err), io.EOF)
	}
	return n, err
}

// Cursor reads little-endian values. Past the end of its data it gives zeros, and is Short.
type Cursor struct {
	Data  []byte
	Short bool
}

// Take returns the next n bytes, or none.
func (c *Cursor) Take(n uint64) []byte {
	if n > uint64(len(c.Data)) {
		c.Data, c.Short = nil, true
		return nil
	}
	taken := c.Data[:n:n]
	c.Data = c.Data[n:]
	return taken
}

// Uint reads a number of at most 8 bytes.
func (c *Cursor) Uint(size uint64) uint64 {
	var word [8]byte
	copy(word[:], c.Take(size))
	return binary.LittleEndian.Uint64(word[:])
}

// Text reads up to a zero byte, or the end.
func (c *Cursor) Text() string {
	text, rest, _ := bytes.Cut(c.Data, []byte{0})
	c.Data = rest
	return string(text)
}
