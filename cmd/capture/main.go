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
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	con := &console{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, signals: takeSignals}
	os.Exit(int(run(context.Background(), os.Args[1:], con)))
}

func takeSignals() <-chan os.Signal {
	// Ctrl-C also ends the tee or grep that we write to, and the next line must not kill us.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	return signals
}
