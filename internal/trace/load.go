package trace

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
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

// Load reads the trace in a file: plain, gzip, zstd, or a zip that holds one trace.
func Load(ctx context.Context, path string, o Options) (*Trace, error) {
	return readFile(ctx, path, newReader(o))
}

// Read reads a trace from a stream, in any of the forms that Load accepts.
func Read(ctx context.Context, r io.Reader, o Options) (*Trace, error) {
	return readStream(ctx, "", r, newReader(o))
}

// Survey reads what a file holds and what it lost, but keeps no events, so it needs little memory
// at any size.
func Survey(ctx context.Context, path string) (*Trace, error) {
	return readFile(ctx, path, newSurveyor())
}

func readFile(ctx context.Context, path string, r *reader) (*Trace, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, inputError(path, err)
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })() // which ends a wait on a pipe
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, inputError(path, errors.New("this is a folder; name a trace file in it"))
	}
	return readStream(ctx, path, file, r)
}

func readStream(ctx context.Context, path string, stream io.Reader, r *reader) (*Trace, error) {
	in, err := openInput(stream)
	if err != nil {
		return nil, inputError(path, err)
	}
	defer in.close()
	err = r.readAll(ctx, in)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, inputError(path, err)
	}
	return r.trace, nil
}

func inputError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == path {
		err = pathErr.Err
	}
	return &InputError{path, err}
}

// IsTrace reports whether a file starts as a trace does, in any of the forms that Load accepts.
func IsTrace(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	in, err := openInput(file)
	if err == nil {
		in.close()
	}
	return err == nil
}
