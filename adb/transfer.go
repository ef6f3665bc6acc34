package adb

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/electricbubble/gadb"
)

// pushScript stores its input under a temporary name first, since a lost connection cuts it short.
// The head of Android 8 and older cannot count bytes.
const pushScript = `trap '' HUP PIPE; f=%s
{ mkdir -p %s && { head -c %d || dd bs=1 count=%[3]d; } 2>/dev/null >"$f.$$" && [ $(wc -c <"$f.$$") = %[3]d ] && chmod %o "$f.$$" && mv "$f.$$" "$f" && echo pushed; } 2>&1 ||
{ rm -f "$f.$$"; echo failed; }`

// Push writes data to a file on the device.
func (d *Device) Push(ctx context.Context, data []byte, file string, mode fs.FileMode) error {
	err := d.viaLibrary(ctx, func(device gadb.Device, g *gate) error {
		return device.Push(g.reader(bytes.NewReader(data)), file, time.Now(), mode.Perm())
	})
	if err == nil || ctx.Err() != nil {
		return err
	}
	// This reaches every device, and tells a lost connection from a refused file.
	s, err := d.open(ctx, fmt.Sprintf(pushScript, Quote(file), Quote(path.Dir(file)), len(data), mode.Perm()))
	if err != nil {
		return err
	}
	defer s.Close()
	defer s.closeWhenDone(ctx)()
	_, writeErr := s.Write(data)
	reply, readErr := io.ReadAll(io.LimitReader(s, 4096))
	switch text := strings.TrimSpace(string(reply)); {
	case text == "pushed":
		return nil
	case strings.HasSuffix(text, "failed"):
		return fmt.Errorf("cannot write %s on the device: %s", file, strings.TrimSpace(strings.TrimSuffix(text, "failed")))
	}
	return cmp.Or(ctx.Err(), disconnected(cmp.Or(writeErr, readErr, io.EOF)))
}

// Pull copies the bytes of a file from offset up to size to w, and returns how many it wrote.
// After ErrDisconnected, a call with a later offset resumes it. It gives up on a stall, never on
// slow progress. An error from w is returned as it is.
func (d *Device) Pull(ctx context.Context, file string, offset, size int64, w io.Writer) (int64, error) {
	out := &boundedWriter{w: w, left: size - offset}
	var err error
	if offset == 0 && size > 0 {
		err = d.viaLibrary(ctx, func(device gadb.Device, g *gate) error { return device.Pull(file, g.writer(out)) })
	}
	// The sync service cannot start at an offset, and Android 9 denies it traces.
	if out.written == 0 && out.left > 0 && out.err == nil && ctx.Err() == nil {
		err = d.pullStream(ctx, file, offset, out)
	}
	switch {
	case out.err != nil:
		return out.written, out.err
	case out.left <= 0:
		return out.written, nil
	case err == nil:
		return out.written, fmt.Errorf("%w: %s ended after %d of %d bytes", ErrDisconnected, file, offset+out.written, size)
	}
	return out.written, cmp.Or(ctx.Err(), err)
}

func (d *Device) pullStream(ctx context.Context, file string, offset int64, w io.Writer) error {
	command := "cat " + Quote(file)
	if offset > 0 {
		command = fmt.Sprintf("tail -c +%d %s", offset+1, Quote(file))
	}
	s, err := d.open(ctx, command+" 2>/dev/null")
	if err != nil {
		return err
	}
	defer s.Close()
	defer s.closeWhenDone(ctx)()
	if _, err := io.CopyBuffer(w, s, make([]byte, 256<<10)); err != nil {
		return disconnected(err)
	}
	return nil
}

// boundedWriter ends a transfer at the size asked for, and tells w's errors from the transport's.
type boundedWriter struct {
	w             io.Writer
	written, left int64
	err           error
}

var errEnough = errors.New("the file is longer than was asked for")

func (b *boundedWriter) Write(p []byte) (int, error) {
	var n int
	n, b.err = b.w.Write(p[:min(int64(len(p)), b.left)])
	b.written += int64(n)
	b.left -= int64(n)
	if b.err == nil && n < len(p) {
		return n, errEnough
	}
	return n, b.err
}
