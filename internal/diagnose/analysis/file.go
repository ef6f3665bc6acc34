package analysis

import (
	"context"
	"errors"
	"os"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/capture/capture/internal/base/headroom"
	"github.com/capture/capture/internal/format/ingest"
)

const (
	// mostMemory bounds the traces that a process has in memory at once. A larger one goes alone.
	mostMemory = 1 << 30
	// memoryPerByte allows for compression; a plain trace needs from 1 to 4.
	memoryPerByte = 8
)

var (
	memory = semaphore.NewWeighted(mostMemory)
	// begun and ended count analyses.
	begun, ended atomic.Int64
)

// AnalyzeFile reads a trace and reports on it. Calls wait for one another, so as to stay within
// the memory limit. An unusable file gives an *ingest.InputError.
func (all Topics) AnalyzeFile(ctx context.Context, path string, o Options) (*Report, error) {
	// More analyses than cores would only hold more memory.
	weight := mostMemory / int64(runtime.GOMAXPROCS(0))
	o.Path = path
	info, statErr := os.Stat(path)
	if limit, err := headroom.Limit(); err == nil && statErr == nil {
		share := float64(info.Size()) * memoryPerByte / float64(min(limit, mostMemory))
		weight = max(weight, int64(min(1, share)*mostMemory))
	}
	r, wasAlone, err := all.analyzeWithin(ctx, weight, o)
	// The limit is on the whole heap, of which other traces may have had a part.
	_, isTooLarge := errors.AsType[*headroom.TooLargeError](err)
	if isTooLarge && (!wasAlone || o.Loaded != nil) && statErr == nil && info.Mode().IsRegular() {
		r, _, err = all.analyzeWithin(ctx, mostMemory, o)
	}
	return r, err
}

func (all Topics) analyzeWithin(ctx context.Context, weight int64, o Options) (r *Report, wasAlone bool, err error) {
	if err := memory.Acquire(ctx, weight); err != nil {
		return nil, false, err
	}
	defer memory.Release(weight)
	turn := begun.Add(1)
	isAlone := turn == ended.Load()+1
	defer ended.Add(1)
	r, err = all.loadAndAnalyze(ctx, o)
	return r, isAlone && begun.Load() == turn, err
}

func (all Topics) loadAndAnalyze(ctx context.Context, o Options) (_ *Report, err error) {
	before := headroom.Now()
	if o.answers = ask(ctx, o); o.Loaded == nil {
		if o.Loaded, err = ingest.LoadAround(ctx, o.Path, all.LoadOptions(o), o.Window); err != nil {
			return nil, err
		}
	}
	return ingest.Work(ctx, o.Path, before, func(ctx context.Context) (*Report, error) { return all.Analyze(ctx, o.Loaded, o) })
}
