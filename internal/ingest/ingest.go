// Package ingest reads a file into the trace model.
package ingest

import (
	"context"
	"io"

	"github.com/capture/capture/internal/trace"
)

// InputError says that a file is unreadable, is not a trace, or is past a limit.
type InputError = trace.InputError

// Options says what to load.
type Options struct {
	// Tables names the large tables to fill. The others stay empty, which saves their memory and some time.
	Tables trace.Tables
	// EndAtGaps ends runs, states and threads' slices where one of Loss.Gaps begins.
	EndAtGaps bool
	Reclaim   func()
}

func (o Options) skipping() trace.Options {
	return trace.Options{Skip: trace.AllTables &^ o.Tables, EndAtGaps: o.EndAtGaps}
}

// Load reads the trace in a file.
func Load(ctx context.Context, path string, o Options) (*trace.Trace, error) {
	return trace.Load(ctx, path, o.skipping())
}

// Read reads a trace from a stream.
func Read(ctx context.Context, r io.Reader, o Options) (*trace.Trace, error) {
	return trace.Read(ctx, r, o.skipping())
}

// Survey reads what a file holds and what it lost, but keeps no events.
func Survey(ctx context.Context, path string) (*trace.Trace, error) { return trace.Survey(ctx, path) }

// IsTrace reports whether a file starts as a trace does.
func IsTrace(path string) bool { return trace.IsTrace(path) }
