package query

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/capture/capture/internal/base/child"
)

// ProcessorError is trace_processor's refusal of a script or a trace.
type ProcessorError struct {
	Trace string
	// Output is the end of what it printed.
	Output string
}

func (e *ProcessorError) Error() string {
	return fmt.Sprintf("trace_processor failed on %s:\n%s", e.Trace, e.Output)
}

// RunProcessor is Run through Perfetto's own trace_processor, at the path program.
func (s *Script) RunProcessor(ctx context.Context, program, tracePath string, out Sink) error {
	dir, err := os.MkdirTemp("", "capture-query-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// Its output goes to a file: which result is the last shows only at the end.
	printed, err := os.Create(filepath.Join(dir, "output"))
	if err != nil {
		return err
	}
	defer printed.Close()
	scriptPath := filepath.Join(dir, "query.sql")
	absoluteTrace, err := filepath.Abs(tracePath) // or it could pass for a flag or a subcommand
	if err := errors.Join(err, os.WriteFile(scriptPath, []byte(s.text), 0o600)); err != nil {
		return err
	}
	var log tail
	cmd := exec.CommandContext(ctx, program, "-q", scriptPath, absoluteTrace)
	cmd.Stdout, cmd.Stderr = printed, &log
	err = child.Run(cmd)
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("trace_processor was stopped before it answered: %w", ctx.Err())
	case exited && exit.Exited():
		return &ProcessorError{tracePath, log.lastLines()}
	case err != nil:
		return fmt.Errorf("running %s: %w", program, err)
	}
	return readLastResult(printed, out)
}

func readLastResult(printed io.ReadSeeker, out Sink) error {
	var start int64
	for _, sink := range []Sink{discard{}, out} {
		_, err := printed.Seek(start, io.SeekStart)
		if err == nil {
			start, err = readResults(printed, sink)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// tail keeps the end of what is written to it.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	const kept = 16 << 10
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-kept):]
	return len(p), nil
}

// lastLines shows each line as a terminal would, where a progress line overwrites itself.
// It leaves out what trace_processor logs of its progress.
func (t *tail) lastLines() string {
	const shown = 20
	logPrefix := regexp.MustCompile(`^\[[\d.]+\] +\S+:\d+ +`)
	progress := regexp.MustCompile(`^(\[[\d.]+\] +\S+:\d+ +)?(Loading trace|Trace loaded|Query execution time|Executing query)`)
	var lines []string
	for line := range bytes.Lines(t.text) {
		line = bytes.TrimRight(line, " \r\n")
		if line = line[bytes.LastIndexByte(line, '\r')+1:]; len(line) > 0 && !progress.Match(line) {
			lines = append(lines, string(logPrefix.ReplaceAll(line, nil)))
		}
	}
	return strings.Join(lines[max(0, len(lines)-shown):], "\n")
}
