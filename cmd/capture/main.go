// Capture records Perfetto traces from Android devices over ADB and explains them.
//
// Run "capture --help" for its commands, and see the docs folder for the manual.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	os.Exit(int(run(context.Background(), os.Args[1:], &console{
		stdin:  os.Stdin,
		stdout: os.Stdout,
		stderr: os.Stderr,
		signals: func() <-chan os.Signal {
			signals := make(chan os.Signal, 2)
			signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			return signals
		},
	})))
}
