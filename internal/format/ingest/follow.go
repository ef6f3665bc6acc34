package ingest

import (
	"context"
	"hash"
	"hash/crc32"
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
	// Trace is set if that worked.
	Trace *trace.Trace

	isTaken bool
}

type preloadKey struct{}

// WithPreload returns a context for Follow.
func WithPreload(ctx context.Context, p *Preload) context.Context {
	return context.WithValue(ctx, preloadKey{}, p)
}

// Follower reads a file while it is being written. It trails the writer, and never holds it up.
type Follower struct {
	ctx    context.Context
	cancel func()
	file   io.ReaderAt
	size   int64

	// read belongs to the reading goroutine. grown tells it how much has been written.
	read, written int64
	grown         chan int64
	sum           hash.Hash32
	// released is closed once the file is no longer needed, and ended once there is a result.
	released, ended chan struct{}
	release         func()
	trace           *trace.Trace
	preload         *Preload
}

// Follow surveys a file that will grow to a size, or loads it as the context's Preload asks.
func Follow(ctx context.Context, file io.ReaderAt, size int64) *Follower {
	preload, _ := ctx.Value(preloadKey{}).(*Preload)
	if preload == nil || preload.isTaken {
		preload = &Preload{Options: Options{FactsOnly: true}}
	}
	preload.isTaken = true
	f := &Follower{preload: preload, file: file, size: size, sum: crc32.NewIEEE(), grown: make(chan int64, 1), released: make(chan struct{}), ended: make(chan struct{})}
	f.ctx, f.cancel = context.WithCancel(ctx)
	f.release = sync.OnceFunc(func() { close(f.released) })
	go func() {
		defer close(f.ended)
		defer f.release()
		// Whatever goes wrong here will be met again, and reported, by reading the finished file.
		if t, err := Read(f.ctx, readerFunc(f.next), preload.Options); err == nil && f.read == size && f.ctx.Err() == nil {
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
	f.sum.Write(p[:n])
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

// Trace returns what was read, if that is what the finished file holds. Otherwise it surveys that.
func (f *Follower) Trace(ctx context.Context, path string) (*trace.Trace, error) {
	sum, err := checksum(path)
	<-f.ended
	f.cancel()
	if f.trace == nil || err != nil || sum != f.sum.Sum32() {
		return Survey(ctx, path)
	}
	f.preload.Trace = f.trace
	return f.trace, nil
}

func checksum(path string) (uint32, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, file)
	return sum.Sum32(), err
}
