package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/base/exit"
)

const (
	exitOK, exitFault, exitUsage, exitBadTrace = exit.OK, exit.Fault, exit.Usage, exit.BadTrace
	exitCheckFailed, exitPartial               = exit.CheckFailed, exit.Partial
	exitCommandFailed, exitAbandoned           = exit.CommandFailed, exit.Abandoned
)

// seen is what a user sees of one run of the program.
type seen struct {
	code           int
	stdout, stderr string
}

// syncBuffer is a stream that a test may read while the program writes to it.
type syncBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// runCapture runs the program in this process.
func runCapture(t testing.TB, args ...string) seen {
	t.Helper()
	return runCaptureWithInput(t, "", args...)
}

func runCaptureWithInput(t testing.TB, stdin string, args ...string) seen {
	t.Helper()
	var stdout, stderr syncBuffer
	code := run(t.Context(), args, &console.Console{
		Stdin:   strings.NewReader(stdin),
		Stdout:  &stdout,
		Stderr:  &stderr,
		Signals: func() <-chan os.Signal { return nil },
	})
	return seen{code, stdout.String(), stderr.String()}
}

// expect fails the test unless the run ended with code and printed each text on either stream.
func (o seen) expect(t testing.TB, code int, texts ...string) seen {
	t.Helper()
	if o.code != code {
		t.Fatalf("exit %d, want %d\nstdout:\n%s\nstderr:\n%s", o.code, code, o.stdout, o.stderr)
	}
	for _, text := range texts {
		if !strings.Contains(o.stdout, text) && !strings.Contains(o.stderr, text) {
			t.Fatalf("the output lacks %q\nstdout:\n%s\nstderr:\n%s", text, o.stdout, o.stderr)
		}
	}
	return o
}

func writeFile(t testing.TB, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
		t.Fatal(err)
	}
}
