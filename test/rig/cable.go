package rig

import (
	"io"
	"net"
	"sync"
)

// cable is a TCP proxy in front of adbd that a test can cut.
type cable struct {
	listener net.Listener
	target   string
	tasks    sync.WaitGroup

	mu      sync.Mutex
	conns   []net.Conn
	carried int64 // from the guest
	isCut   bool
	cutAt   int64
	wasCut  chan struct{} // nil unless a cut is planned
}

func newCable(target string) (*cable, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	c := &cable{listener: listener, target: target}
	c.tasks.Go(func() {
		for host, err := listener.Accept(); err == nil; host, err = listener.Accept() {
			c.join(host)
		}
	})
	return c, nil
}

func (c *cable) address() string { return c.listener.Addr().String() }

func (c *cable) join(host net.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isCut {
		host.Close()
		return
	}
	guest, err := net.Dial("tcp", c.target)
	if err != nil {
		host.Close()
		return
	}
	c.conns = append(c.conns, host, guest)
	relay := func(to io.Writer, from io.Reader) {
		defer host.Close()
		defer guest.Close()
		_, _ = io.Copy(to, from) // either end may break
	}
	c.tasks.Go(func() { relay(guest, host) })
	c.tasks.Go(func() { relay(host, io.TeeReader(guest, c)) })
}

// Write counts what the guest sends.
func (c *cable) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.carried += int64(len(p))
	c.cutIfDue()
	return len(p), nil
}

func (c *cable) sent() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.carried
}

func (c *cable) cutAfter(n int64) <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	wasCut := make(chan struct{})
	c.cutAt, c.wasCut = c.carried+n, wasCut
	c.cutIfDue()
	return wasCut
}

func (c *cable) cutIfDue() {
	if c.wasCut == nil || c.carried < c.cutAt {
		return
	}
	for _, conn := range c.conns {
		conn.Close()
	}
	close(c.wasCut)
	c.conns, c.isCut, c.wasCut = nil, true, nil
}

func (c *cable) mend() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.isCut, c.wasCut = false, nil
}

func (c *cable) close() {
	c.listener.Close()
	c.cutAfter(0)
	c.tasks.Wait()
}
