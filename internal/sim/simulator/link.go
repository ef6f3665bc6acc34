package simulator

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"sync"
	"time"
)

// Action is what a Fault does to a connection.
type Action int

// The actions of a Fault.
const (
	Proceed   Action = iota
	Refuse           // answer with a failure; the request has no effect
	CutBefore        // close the connection; the request has no effect
	CutAfter         // let the request take effect, and close the connection after AfterBytes of the answer
	Stall            // as CutAfter, but fall silent and leave the connection open
)

// Fault is what goes wrong with a request. The zero value is nothing.
type Fault struct {
	Action         Action
	AfterBytes     int64
	Delay          time.Duration // before the request is looked at
	BytesPerSecond int64         // of the answer
}

// link is a client's connection, with the fault that is being played on it.
type link struct {
	conn   net.Conn
	reader *bufio.Reader
	device *Device // guarded by the server's mutex
	closed chan struct{}
	close  func()

	mu      sync.Mutex // keeps writes whole
	fault   Fault
	opened  bool // the handshakes are over, and what follows is the answer
	stalled bool
}

func newLink(conn net.Conn) *link {
	l := &link{conn: conn, reader: bufio.NewReader(conn), closed: make(chan struct{})}
	l.close = sync.OnceFunc(func() {
		close(l.closed)
		_ = conn.Close()
	})
	return l
}

// finish closes the link; a stalled one only once the client gives up.
func (l *link) finish() {
	if l.isStalled() {
		_, _ = io.Copy(io.Discard, l.conn)
	}
	l.close()
}

func (l *link) isStalled() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stalled
}

func (l *link) readRequest() (string, error) {
	header, err := l.readBytes(4)
	if err != nil {
		return "", err
	}
	length, err := strconv.ParseUint(string(header), 16, 16)
	if err != nil {
		return "", err
	}
	request, err := l.readBytes(int(length))
	return string(request), err
}

func (l *link) readBytes(n int) ([]byte, error) {
	data := make([]byte, n)
	_, err := io.ReadFull(l.reader, data)
	return data, err
}

// accept answers a request with OKAY or with err, and reports which.
func (l *link) accept(err error) bool {
	if err != nil {
		fmt.Fprintf(l, "FAIL%04x%s", len(err.Error()), err)
		return false
	}
	fmt.Fprint(l, "OKAY")
	return true
}

// open accepts a device's service.
func (l *link) open() {
	l.accept(nil)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.opened = true
}

// admit puts a request to the device's hook, and reports whether it is to take effect.
func (l *link) admit(request string) bool {
	fault := l.device.faultFor(request)
	if !l.pause(fault.Delay) {
		return false
	}
	l.mu.Lock()
	opened := l.opened
	if fault != (Fault{}) {
		l.fault = fault
	}
	l.mu.Unlock()
	if fault.Action == Refuse && !opened {
		l.accept(errors.New("closed"))
	}
	if fault.Action == Refuse || fault.Action == CutBefore {
		l.close()
		return false
	}
	return true
}

// pause waits, and reports whether the link is still open.
func (l *link) pause(d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-l.closed:
		}
	}
	select {
	case <-l.closed:
		return false
	default:
		return true
	}
}

func (l *link) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	limited := l.opened && (l.fault.Action == CutAfter || l.fault.Action == Stall)
	allowed := p
	if l.stalled {
		allowed = nil
	} else if limited {
		allowed = p[:min(int64(len(p)), l.fault.AfterBytes)]
		l.fault.AfterBytes -= int64(len(allowed))
	}
	if !l.send(allowed) || len(allowed) < len(p) && l.fault.Action == CutAfter {
		l.close()
		return 0, io.ErrClosedPipe
	}
	l.stalled = l.stalled || len(allowed) < len(p)
	return len(p), nil
}

// send writes at the fault's pace.
func (l *link) send(p []byte) bool {
	const stepsPerSecond = 100
	for len(p) > 0 {
		n := int64(len(p))
		if rate := l.fault.BytesPerSecond; rate > 0 {
			n = min(n, rate/stepsPerSecond+1)
			l.pause(time.Duration(n) * time.Second / time.Duration(rate))
		}
		if _, err := l.conn.Write(p[:n]); err != nil {
			return false
		}
		p = p[n:]
	}
	return true
}
