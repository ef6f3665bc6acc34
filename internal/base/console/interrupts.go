package console

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// EchoWindow is the time in which a second signal is the first one again: timeout(1) and some
// runners signal both a process and its group.
const EchoWindow = 5 * time.Millisecond

// Interrupts turns the first Ctrl-C into the end of stopping, and the second into the end of
// abandoning. Calling release gives the signals back.
func (c *Console) Interrupts(parent context.Context) (stopping, abandoning context.Context, release func()) {
	abandoning, abandon := context.WithCancel(parent)
	stopping, stop := context.WithCancel(abandoning)
	signals, finished := c.Signals(), make(chan struct{})
	go func() {
		defer close(finished)
		defer stop()
		var first time.Time
		for {
			select {
			case <-abandoning.Done():
				return
			case received := <-signals:
				switch {
				case first.IsZero():
					first = time.Now()
					if IsTerminal(c.Stderr) {
						fmt.Fprint(c.Stderr, "\r  \r") // the terminal's echo of ^C would shift the next line
					}
					stop()
				case received == syscall.SIGHUP: // a closing terminal hangs up repeatedly
				case time.Since(first) > EchoWindow:
					abandon()
				}
			}
		}
	}()
	return stopping, abandoning, func() { abandon(); <-finished }
}

// UntilSignal returns a context that Ctrl-C or SIGTERM cancels, for commands that must clean up.
func (c *Console) UntilSignal(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, _, release := c.Interrupts(parent)
	return ctx, release
}

// TakeSignals is the Signals of a real process.
func TakeSignals() <-chan os.Signal {
	// Ctrl-C also ends the tee or grep that we write to, and the next line must not kill us.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	return signals
}
