package adb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"time"
)

// connection is a socket to a server, on which no read or write waits longer than stallTimeout.
type connection struct {
	server       *Server
	socket       net.Conn
	stallTimeout time.Duration
}

func newConnection(server *Server, socket net.Conn) *connection {
	return &connection{server, socket, server.stallTimeout()}
}

func (c *connection) Read(p []byte) (int, error) {
	_ = c.socket.SetReadDeadline(time.Now().Add(c.stallTimeout)) // fails only when Read will
	return c.socket.Read(p)
}

func (c *connection) Write(p []byte) (int, error) {
	_ = c.socket.SetWriteDeadline(time.Now().Add(c.stallTimeout)) // fails only when Write will
	return c.socket.Write(p)
}

func (c *connection) Close() error { return c.socket.Close() }

// closeWhenDone lets ctx interrupt reads and writes until the returned function is called.
func (c *connection) closeWhenDone(ctx context.Context) (release func() bool) {
	return context.AfterFunc(ctx, func() { _ = c.Close() })
}

// request asks for a service and reads whether it was granted.
func (c *connection) request(service string) error {
	if len(service) > 0xffff {
		return fmt.Errorf("an adb request of %d bytes is over the protocol's limit", len(service))
	}
	if _, err := fmt.Fprintf(c, "%04x%s", len(service), service); err != nil {
		return disconnected(err)
	}
	var status [4]byte
	if _, err := io.ReadFull(c, status[:]); err != nil {
		return disconnected(err)
	}
	switch string(status[:]) {
	case "OKAY":
		return nil
	case "FAIL":
		text, err := c.readString()
		if err != nil {
			return err
		}
		return refusal(text)
	}
	return c.server.notADB()
}

func (c *connection) readString() (string, error) {
	var header [4]byte
	if _, err := io.ReadFull(c, header[:]); err != nil {
		return "", disconnected(err)
	}
	length, err := strconv.ParseUint(string(header[:]), 16, 16)
	if err != nil {
		return "", c.server.notADB()
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(c, text); err != nil {
		return "", disconnected(err)
	}
	return string(text), nil
}

var errStalled = fmt.Errorf("%w: the other side stopped answering", ErrDisconnected)

// disconnected marks a transport's error as one that a new connection may cure.
func disconnected(err error) error {
	switch {
	case errors.Is(err, ErrDisconnected):
		return err
	case os.IsTimeout(err):
		return errStalled
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return ErrDisconnected
	}
	return fmt.Errorf("%w: %w", ErrDisconnected, err)
}
