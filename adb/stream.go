package adb

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
)

// The packet kinds of shell v2 that are in use.
const (
	packetStdin  = 0
	packetStdout = 1
	packetExit   = 3
)

// maxStdinPacket fits the smallest buffer of any adbd.
const maxStdinPacket = 4000

// stream is the standard input and output of a command on a device. Its standard error is dropped
// under shell v2 and merged in without, so commands must redirect it.
type stream struct {
	*connection
	reader *bufio.Reader
	framed bool
	unread int // of the current packet
}

// open starts a command: over shell v2 where there is one, and else over exec:, which unlike
// shell v1 leaves bytes as they are.
func (d *Device) open(ctx context.Context, command string) (*stream, error) {
	if err := d.rememberBootID(ctx); err != nil {
		return nil, err
	}
	features, err := d.listFeatures(ctx)
	if err != nil {
		return nil, err
	}
	framed, service := slices.Contains(features, "shell_v2"), "exec:"
	if framed {
		service = "shell,v2,raw:"
	}
	c, err := d.connect(ctx, service+command)
	if err != nil {
		return nil, err
	}
	return &stream{connection: c, reader: bufio.NewReader(c), framed: framed}, nil
}

// connect opens one of the device's services.
func (d *Device) connect(ctx context.Context, service string) (*connection, error) {
	c, err := d.Server.dial(ctx)
	if err != nil {
		return nil, err
	}
	defer c.closeWhenDone(ctx)()
	_, transport := d.selectors()
	for _, request := range []string{transport, service} {
		if err := c.request(request); err != nil {
			_ = c.Close()
			return nil, cmp.Or(ctx.Err(), d.explain(err))
		}
	}
	return c, nil
}

func (d *Device) listFeatures(ctx context.Context) ([]string, error) {
	d.mu.Lock()
	features := d.features
	d.mu.Unlock()
	if features != nil {
		return features, nil
	}
	host, _ := d.selectors()
	reply, err := d.Server.query(ctx, host+"features")
	if _, refused := errors.AsType[refusal](err); refused {
		// Old servers lack the request, and some misread a serial with colons in it. Every device
		// has exec:, and if the device itself is the trouble, the next request will say so.
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.features = strings.Split(reply, ",")
	return d.features, nil
}

func (s *stream) Read(p []byte) (int, error) {
	if !s.framed {
		return s.reader.Read(p)
	}
	for s.unread == 0 {
		var header [5]byte
		if _, err := io.ReadFull(s.reader, header[:]); err != nil {
			return 0, disconnected(err)
		}
		length := int(binary.LittleEndian.Uint32(header[1:]))
		switch header[0] {
		case packetStdout:
			s.unread = length
		case packetExit:
			return 0, io.EOF
		default:
			if _, err := s.reader.Discard(length); err != nil {
				return 0, disconnected(err)
			}
		}
	}
	n, err := s.reader.Read(p[:min(len(p), s.unread)])
	s.unread -= n
	if err != nil {
		return n, disconnected(err)
	}
	return n, nil
}

func (s *stream) Write(p []byte) (int, error) {
	written := 0
	for part := range slices.Chunk(p, maxStdinPacket) {
		packet := part
		if s.framed {
			packet = append(binary.LittleEndian.AppendUint32([]byte{packetStdin}, uint32(len(part))), part...)
		}
		if _, err := s.connection.Write(packet); err != nil {
			return written, disconnected(err)
		}
		written += len(part)
	}
	return written, nil
}
