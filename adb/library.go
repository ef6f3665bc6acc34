package adb

import (
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/electricbubble/gadb"
)

var errUnreachable = errors.New("gadb cannot address this device")

// viaLibrary runs a transfer through gadb, which takes no context. On cancellation or a stall the
// transfer is cut off from the caller's data and left to end at its next chunk or its own deadline.
func (d *Device) viaLibrary(ctx context.Context, transfer func(gadb.Device, *gate) error) error {
	if d.Server.network != "tcp" || d.ambiguous || strings.ContainsAny(d.Serial, " \t") {
		return errUnreachable
	}
	stallTimeout := d.Server.stallTimeout()
	g := &gate{lastUse: time.Now()}
	defer g.close()
	done := make(chan error, 1)
	go func() {
		device, err := d.libraryDevice()
		if err == nil {
			err = transfer(device, g)
		}
		done <- err
	}()
	for {
		left := stallTimeout - g.idle()
		if left <= 0 {
			return errStalled
		}
		select {
		case err := <-done:
			if err != nil {
				return disconnected(err)
			}
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(left):
		}
	}
}

func (d *Device) libraryDevice() (gadb.Device, error) {
	d.mu.Lock()
	known := d.library
	d.mu.Unlock()
	if known != nil {
		return *known, nil
	}
	_, port, _ := net.SplitHostPort(d.Server.address)
	number, _ := strconv.Atoi(port)
	client, err := gadb.NewClientWith(strings.TrimSuffix(d.Server.address, ":"+port), number)
	if err != nil {
		return gadb.Device{}, err
	}
	devices, err := client.DeviceList()
	if err != nil {
		return gadb.Device{}, err
	}
	for _, device := range devices {
		if device.Serial() == d.Serial {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.library = &device
			return device, nil
		}
	}
	return gadb.Device{}, errUnreachable
}

// gate stands between gadb and the caller's data. It notes progress, and once closed passes nothing.
type gate struct {
	mu      sync.Mutex
	closed  bool
	lastUse time.Time
}

func (g *gate) pass(move func([]byte) (int, error), p []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return 0, io.ErrClosedPipe
	}
	n, err := move(p)
	g.lastUse = time.Now()
	return n, err
}

func (g *gate) idle() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	return time.Since(g.lastUse)
}

func (g *gate) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
}

// gated is a Read or Write method behind a gate.
type gated struct {
	gate *gate
	move func([]byte) (int, error)
}

func (g gated) Read(p []byte) (int, error)  { return g.gate.pass(g.move, p) }
func (g gated) Write(p []byte) (int, error) { return g.gate.pass(g.move, p) }

func (g *gate) reader(r io.Reader) io.Reader { return gated{g, r.Read} }
func (g *gate) writer(w io.Writer) io.Writer { return gated{g, w.Write} }
