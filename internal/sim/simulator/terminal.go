package simulator

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"sync"

	"github.com/capture/capture/internal/sim/simulator/shell"
)

// The kinds of packet in shell v2.
const (
	packetStdin byte = iota
	packetStdout
	packetStderr
	packetExit
	packetCloseStdin
)

const (
	maxPacket = 64 << 10
	// maxUnreadInput is how far a client may run ahead of the command that reads its input.
	maxUnreadInput = 64 << 20
)

// shellMode is the variant of adbd's shell service.
type shellMode struct {
	framed bool // shell v2
	// terminal merges stderr into stdout, and hangs up on every process when the shell or the
	// connection ends. adbd uses one for all but shell v2, even for exec.
	terminal bool
	crlf     bool
}

func (ph *phone) serveShell(l *link, command string, mode shellMode) {
	p, err := ph.startShell(command)
	if err != nil {
		return
	}
	input := newInbox()
	context.AfterFunc(p.ctx, input.close)
	var reading sync.WaitGroup
	reading.Go(func() {
		l.relayInput(input, mode.framed)
		l.close()
		p.hangUp(mode.terminal)
		input.close()
	})
	streams := shell.Streams{Stdin: input, Stdout: output{l, mode, packetStdout}, Stderr: output{l, mode, packetStderr}}
	if mode.terminal {
		streams.Stderr = streams.Stdout
	}
	var status int
	if command == "" {
		status = shell.RunInput(p, shell.Command{Streams: streams})
	} else {
		status = shell.Run(p, command, shell.Command{Streams: streams})
	}
	status = p.statusOr(status)
	p.Exit()
	p.hangUp(mode.terminal)
	if mode.framed {
		_, _ = output{l, mode, packetExit}.Write([]byte{byte(status)}) // the link is closed next
	}
	if !l.isStalled() {
		l.close()
	}
	reading.Wait()
}

// relayInput passes on what the client sends, until the client or a fault ends the connection.
func (l *link) relayInput(input *inbox, framed bool) {
	for {
		kind, data, err := l.readInput(framed)
		switch {
		case err != nil:
			return
		case kind == packetCloseStdin:
			input.close()
		case kind == packetStdin && (!l.admit("stdin:"+string(data)) || !input.add(data)):
			return
		}
	}
}

func (l *link) readInput(framed bool) (kind byte, data []byte, err error) {
	if !framed {
		if _, err := l.reader.Peek(1); err != nil {
			return 0, nil, err
		}
		data, err := l.readBytes(l.reader.Buffered())
		return packetStdin, data, err
	}
	header, err := l.readBytes(5)
	if err != nil {
		return 0, nil, err
	}
	length := binary.LittleEndian.Uint32(header[1:])
	if length > maxUnreadInput {
		return 0, nil, io.ErrShortBuffer
	}
	data, err = l.readBytes(int(length))
	return header[0], data, err
}

// output is one of a command's streams to the client.
type output struct {
	link *link
	mode shellMode
	kind byte
}

func (o output) Write(p []byte) (int, error) {
	for sent := 0; sent < len(p); sent += maxPacket {
		part := p[sent:min(sent+maxPacket, len(p))]
		if o.mode.crlf {
			part = bytes.ReplaceAll(part, []byte("\n"), []byte("\r\n"))
		}
		if o.mode.framed {
			part = append(binary.LittleEndian.AppendUint32(append(make([]byte, 0, 5+len(part)), o.kind), uint32(len(part))), part...)
		}
		if _, err := o.link.Write(part); err != nil {
			return sent, err
		}
	}
	return len(p), nil
}

// inbox is a command's stdin. Adding to it never blocks, so a lost connection is seen at once.
type inbox struct {
	mu      sync.Mutex
	changed sync.Cond
	unread  bytes.Buffer
	closed  bool
}

func newInbox() *inbox {
	in := &inbox{}
	in.changed.L = &in.mu
	return in
}

func (in *inbox) add(data []byte) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.unread.Write(data)
	in.changed.Broadcast()
	return in.unread.Len() <= maxUnreadInput
}

func (in *inbox) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.closed = true
	in.changed.Broadcast()
}

func (in *inbox) Read(p []byte) (int, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for in.unread.Len() == 0 && !in.closed {
		in.changed.Wait()
	}
	return in.unread.Read(p)
}
