package trace

import (
	"context"
	"errors"
	"io"
)

// InputError says that a file is unreadable, is not a Perfetto trace, or is past a limit.
type InputError struct {
	Path string // "" for Read
	Err  error
}

func (e *InputError) Error() string {
	if e.Path == "" {
		return e.Err.Error()
	}
	return e.Path + ": " + e.Err.Error()
}

func (e *InputError) Unwrap() error { return e.Err }

// Load reads the trace in a file.
func Load(context.Context, string, Options) (*Trace, error) { return nil, errors.ErrUnsupported }

// Read reads a trace from a stream.
func Read(context.Context, io.Reader, Options) (*Trace, error) { return nil, errors.ErrUnsupported }

// Survey reads what a file holds and what it lost, but no events, in constant memory.
func Survey(context.Context, string) (*Trace, error) { return nil, errors.ErrUnsupported }
