// Package ingest reads a file into the model of a trace, whatever its format and its containers.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/capture/capture/internal/base/headroom"
	"github.com/capture/capture/internal/format/chromejson"
	"github.com/capture/capture/internal/format/container"
	"github.com/capture/capture/internal/model/trace"
)

// InputError says that a file is unreadable, is in no known format, or is past a limit.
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

// Options says what to load.
type Options = trace.Options

// SplitPath parts ARCHIVE#NAME. The path of a file that exists is never parted.
func SplitPath(path string) (file, entry string) {
	for at := len(path); at > 0; at = strings.LastIndexByte(path[:at], '#') {
		if info, err := os.Stat(path[:at]); err == nil && (at == len(path) || !info.IsDir()) {
			return path[:at], strings.TrimPrefix(path[at:], "#")
		}
	}
	return path, ""
}

// Load reads the trace in a file: plain, in gzip or zstd, or in a zip or a tar. ARCHIVE#NAME chooses among several.
func Load(ctx context.Context, path string, o Options) (*trace.Trace, error) {
	name, entry := SplitPath(path)
	file, err := os.Open(name)
	if err != nil {
		return nil, inputError(path, err)
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })() // which ends a wait on a pipe
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, inputError(path, errors.New("this is a folder; name a trace file in it"))
	}
	return readStream(ctx, path, entry, file, o)
}

// Read reads a trace from a stream, in any of the forms that Load accepts.
func Read(ctx context.Context, r io.Reader, o Options) (*trace.Trace, error) {
	return readStream(ctx, "", "", r, o)
}

// Survey reads what a file holds and what it lost, but keeps no events, so it needs little memory
// at any size.
func Survey(ctx context.Context, path string) (*trace.Trace, error) {
	return Load(ctx, path, Options{FactsOnly: true})
}

func readStream(ctx context.Context, path, entry string, stream io.Reader, o Options) (*trace.Trace, error) {
	var limit uint64
	load := func(ctx context.Context) (*trace.Trace, error) {
		in, err := container.Open(stream, container.Choice{RoleOf: roleOf, Name: entry})
		if err != nil {
			return nil, inputError(path, err)
		}
		defer in.Close()
		in.Memory = limit
		b := trace.NewBuilder(o)
		if err = read(ctx, path, in, b); err != nil || ctx.Err() != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
		return b.Finish(), nil
	}
	// A survey is small, and must not call a trace unreadable for the memory that others took meanwhile.
	if o.FactsOnly {
		return load(ctx)
	}
	limit, err := headroom.Limit()
	if err != nil {
		return nil, inputError("", err)
	}
	t, err := headroom.Hold(ctx, headroom.Now(), limit, load)
	return t, naming(path, err)
}

// naming says which file was too large.
func naming(path string, err error) error {
	if tooLarge, ok := errors.AsType[*headroom.TooLargeError](err); ok {
		return inputError(path, tooLarge)
	}
	return err
}

// Work holds a loaded trace and the work on it to one limit on memory. The baseline is from before the load.
func Work[Result any](
	ctx context.Context, path string, before headroom.Baseline, work func(context.Context) (Result, error),
) (result Result, err error) {
	limit, err := headroom.WorkLimit()
	if err != nil {
		return result, inputError("", err)
	}
	result, err = headroom.Hold(ctx, before, limit, work)
	return result, naming(path, err)
}

// read reads a file, and then any dumps that go with it.
func read(ctx context.Context, path string, in *container.Input, b *trace.Builder) (err error) {
	t := b.Trace
	if format := formatOf(in.Head); format != nil {
		err = format.read(ctx, in, b)
	} else if textKind(textOf(in.Head)).name == otherJSON {
		err = chromejson.Read(ctx, in, b)
	} else {
		t.Format, err = readDump(ctx, in, b)
	}
	if errors.Is(err, chromejson.ErrNothing) {
		err = whatIsIt(in.Head)
	}
	if t.Loss.Corrupt = !errors.Is(err, container.ErrExpansion) && ctx.Err() == nil && in.IsCorrupt(); err != nil &&
		t.Loss.Corrupt {
		err = container.ErrCorrupt
	}
	wantsDumps := t.Format.IsDump() || b.Wants(trace.DumpTable)
	if err == nil && wantsDumps {
		err = readPacked(ctx, in, b)
	}
	if err != nil {
		return inputError(path, err)
	} else if wantsDumps {
		return readAllBeside(ctx, path, in.Memory, b)
	}
	return nil
}

func inputError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == path {
		err = pathErr.Err
	}
	return &InputError{path, err}
}

// IsTrace reports whether a file starts as one that Load reads.
func IsTrace(path string) bool {
	isReadable, _ := Classify(path)
	return isReadable
}

// Classify is IsTrace and IsDump, with one look at the file.
func Classify(path string) (isReadable, isDump bool) {
	isReadable = inspect(path, func(in *container.Input, err error) bool {
		_, hasSeveral := errors.AsType[*container.SeveralError](err)
		isDump = in != nil && dumpFormatOf(in.Head) != nil
		return hasSeveral || err == nil && roleOf(in.Head) != container.Useless
	})
	return isReadable, isDump
}

// inspect asks a question of a regular file's start, or of the error in opening it.
func inspect(path string, question func(*container.Input, error) bool) bool {
	name, entry := SplitPath(path)
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return false
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	in, err := container.Open(file, container.Choice{RoleOf: roleOf, Name: entry})
	if err == nil {
		defer in.Close()
	}
	return question(in, err)
}

// leastExcerpted is the size of file from which a window is not worth loading the rest for.
const leastExcerpted = 64 << 20

// LoadAround is Load for work on a window. Of a trace that is large, or past the limit on memory, it
// loads only an excerpt.
func LoadAround(ctx context.Context, path string, o Options, window trace.Window) (*trace.Trace, error) {
	name, _ := SplitPath(path)
	info, err := os.Stat(name)
	isBounded := window.From.IsSet() || window.To.IsSet()
	if err != nil || !info.Mode().IsRegular() || !isBounded {
		return Load(ctx, path, o)
	}
	if info.Size() < leastExcerpted {
		t, err := Load(ctx, path, o)
		if _, isTooLarge := errors.AsType[*headroom.TooLargeError](err); !isTooLarge {
			return t, err
		}
	}
	o.Excerpt = &window
	t, err := Load(ctx, path, o)
	if err != nil || t.Excerpt == nil {
		return t, err
	}
	// Times count from the trace's first event, which need not be the first in its file.
	const tolerance = 1e9
	wanted := window.Around(t.Span.Start)
	if t.Excerpt.Start <= max(wanted.Start+tolerance, t.Span.Start) && t.Excerpt.End >= wanted.End-tolerance {
		return t, nil
	}
	o.Excerpt = &trace.Window{From: window.From.AsTimestamp(t.Span.Start), To: window.To.AsTimestamp(t.Span.Start)}
	return Load(ctx, path, o)
}
