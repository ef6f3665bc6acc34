package ingest

import (
	"context"
	"io"
	"os"
	"sync"

	"github.com/capture/capture/internal/model/trace"
)

// Preload asks the recorder for the whole of the first trace that it saves, where it would only
// survey it, so that a report need not decode it again. It goes by the context, since the recorder's
// API is public and this is not.
type Preload struct {
	Options Options
	// Admit, if set, says whether a trace of a size may be held in memory. It may wait, while the file is written.
	Admit func(ctx context.Context, size int64) bool
	// Trace is set if that worked.
	Trace *trace.Trace

	isTaken bool
}

type preloadKey struct{}

// WithPreload returns a context for Follow.
func WithPreload(ctx context.Context, p *Preload) context.Context {
	return context.WithValue(ctx, preloadKey{}, p)
}

// Follower reads a file back while it is being written. It trails the writer, and never holds it up.
type Follower struct {
	ctx    context.Context
	cancel func()
	file   io.ReaderAt
	size   int64

	// read belongs to the reading goroutine. grown tells it how much has been written.
	read, written int64
	grown         chan int64
	// released is closed once the file is no longer needed, and ended once there is a result.
	released, ended chan struct{}
	release         func()
	trace           *trace.Trace
	// preload is nil for a survey.
	preload *Preload
}

// Follow surveys a file that will grow to a size, or loads it as the context's Preload asks.
func Follow(ctx context.Context, file io.ReaderAt, size int64) *Follower {
	preload, _ := ctx.Value(preloadKey{}).(*Preload)
	isAsked := preload != nil && !preload.isTaken
	if isAsked {
		preload.isTaken = true
	}
	f := &Follower{file: file, size: size, grown: make(chan int64, 1), released: make(chan struct{}), ended: make(chan struct{})}
	f.ctx, f.cancel = context.WithCancel(ctx)
	f.release = sync.OnceFunc(func() { close(f.released) })
	go func() {
		defer close(f.ended)
		defer f.release()
		options := Options{FactsOnly: true}
		if isAsked && (preload.Admit == nil || preload.Admit(f.ctx, size)) {
			options, f.preload = preload.Options, preload
		}
		// Whatever goes wrong here will be met again, and reported, by reading the finished file.
		if t, err := Read(f.ctx, readerFunc(f.next), options); err == nil && f.read == size && f.ctx.Err() == nil {
			f.trace = t
		}
	}()
	return f
}

type readerFunc func([]byte) (int, error)

func (read readerFunc) Read(p []byte) (int, error) { return read(p) }

func (f *Follower) next(p []byte) (int, error) {
	if f.read == f.size {
		return 0, io.EOF
	}
	for f.written <= f.read {
		select {
		case f.written = <-f.grown:
		case <-f.ctx.Done():
			return 0, f.ctx.Err()
		}
	}
	n, err := f.file.ReadAt(p[:min(int64(len(p)), min(f.written, f.size)-f.read)], f.read)
	if f.read += int64(n); f.read == f.size {
		f.release()
	}
	return n, err
}

// Wrote says how long the file is now. Only one goroutine may call it.
func (f *Follower) Wrote(length int64) {
	select {
	case <-f.grown:
	default:
	}
	f.grown <- length
}

// AwaitRelease returns once the file, which must be whole, may be closed.
func (f *Follower) AwaitRelease() {
	f.Wrote(f.size)
	<-f.released
}

// Abandon ends the reading, and forgets what it read.
func (f *Follower) Abandon() {
	f.cancel()
	<-f.ended
	f.trace = nil
}

// Trace returns what was read, unless the finished file is gone or has another length. Then it surveys that.
func (f *Follower) Trace(ctx context.Context, path string) (*trace.Trace, error) {
	<-f.ended
	f.cancel()
	if info, err := os.Stat(path); f.trace == nil || err != nil || info.Size() != f.size {
		return Survey(ctx, path)
	}
	if f.preload != nil {
		f.preload.Trace = f.trace
	}
	return f.trace, nil
}
