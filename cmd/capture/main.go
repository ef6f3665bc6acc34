// Capture records Perfetto traces from Android devices over ADB and explains them.
//
// Run "capture --help" for its commands, and see the docs folder for the manual.
package main

import (
	"context"
	"os"

	"github.com/capture/capture/internal/base/console"
)

func main() {
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	con := &console.Console{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Signals: console.TakeSignals}
	os.Exit(run(context.Background(), os.Args[1:], con))
}
