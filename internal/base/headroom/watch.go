package headroom

import (
	"context"
	"errors"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/capture/capture/internal/base/text/units"
)

// Baseline is the size of the heap before some work, which does not count against that work.
type Baseline uint64

// Now is the baseline for work that is about to start.
func Now() Baseline {
	live, _ := heapSizes()
	return Baseline(live)
}

// heapSizes returns what the last collection found in use, and all that the heap now holds of the system's memory.
func heapSizes() (live, held uint64) {
	sizes := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"}}
	metrics.Read(sizes)
	return sizes[0].Value.Uint64(), sizes[1].Value.Uint64() + sizes[2].Value.Uint64()
}

// Watch returns a context that ends once the heap has grown by more than limit. Watching the
// heap holds every format and topic to it, whatever that keeps.
func (before Baseline) Watch(ctx context.Context, limit uint64) (limited context.Context, stop func()) {
	limited, cancel := context.WithCancelCause(ctx)
	go func() {
		ticks := time.NewTicker(10 * time.Millisecond)
		defer ticks.Stop()
		for least := uint64(before); ; {
			select {
			case <-limited.Done():
				return
			case <-ticks.C:
			}
			live, held := heapSizes()
			if least = min(least, live); held <= least+limit {
				continue
			}
			debug.FreeOSMemory() // garbage takes memory too, but is no reason to give up
			if live, _ = heapSizes(); live > least+limit {
				cancel(&TooLargeError{units.Bytes(limit)})
			}
		}
	}()
	return limited, func() { cancel(nil) }
}

// Hold runs work under a watch, and returns as soon as the heap is past the limit. A long computation that does
// not look at its context then winds down alone, so it must touch nothing that the caller uses after an error.
func Hold[T any](ctx context.Context, before Baseline, limit uint64, work func(context.Context) (T, error)) (T, error) {
	limited, stop := before.Watch(ctx, limit)
	defer stop()
	var result, nothing T
	var err error
	var fault any
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() { fault = recover() }()
		result, err = work(limited)
	}()
	select {
	case <-done:
	case <-limited.Done():
	}
	if tooLarge, ok := errors.AsType[*TooLargeError](context.Cause(limited)); ok {
		return nothing, tooLarge
	}
	if <-done; fault != nil {
		panic(fault) // where the caller can contain it
	}
	return result, err
}
