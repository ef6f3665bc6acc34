package main

import (
	"context"
	"fmt"
	"syscall"
	"time"
)

// echoWindow is the time in which a second signal is the first one again: timeout(1) and some
// runners signal both a process and its group.
const echoWindow = 5 * time.Millisecond

// interrupts turns the first Ctrl-C into the end of stopping, and the second into the end of
// abandoning. Calling release gives the signals back.
func (con *console) interrupts(parent context.Context) (stopping, abandoning context.Context, release func()) {
	abandoning, abandon := context.WithCancel(parent)
	stopping, stop := context.WithCancel(abandoning)
	signals, finished := con.signals(), make(chan struct{})
	go func() {
		defer close(finished)
		defer stop()
		var first time.Time
		for {
			select {
			case <-abandoning.Done():
				return
			case signal := <-signals:
				switch {
				case first.IsZero():
					first = time.Now()
					if isTerminal(con.stderr) {
						fmt.Fprint(con.stderr, "\r  \r") // the terminal's echo of ^C would shift the next line
					}
					stop()
				case signal != syscall.SIGHUP && time.Since(first) > echoWindow: // a closing terminal hangs up repeatedly
					abandon()
				}
			}
		}
	}()
	return stopping, abandoning, func() { abandon(); <-finished }
}
