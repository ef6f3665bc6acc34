package profile

import (
	"errors"
	"fmt"
	"slices"

	pprof "github.com/google/pprof/profile"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/model/trace"
)

// The places of a heap sample's values. A Java sample has only the first two.
const (
	allocatedCountAt = iota
	allocatedBytesAt
	retainedCountAt
	retainedBytesAt
)

// heapTypes has the names of Go's heap profiles, so that pprof's -inuse_space and its kin work.
func heapTypes() []*pprof.ValueType {
	return []*pprof.ValueType{
		allocatedCountAt: {Type: "alloc_objects", Unit: string(UnitCount)},
		allocatedBytesAt: {Type: "alloc_space", Unit: string(UnitBytes)},
		retainedCountAt:  {Type: "inuse_objects", Unit: string(UnitCount)},
		retainedBytesAt:  {Type: "inuse_space", Unit: string(UnitBytes)},
	}
}

func (b *builder) describeHeap() {
	types, language := heapTypes(), "Native"
	if b.options.Source == SourceJava {
		types, language = types[:retainedCountAt], "Java"
	}
	switch b.options.Measure {
	case AllocatedCount:
		b.describe(language+" allocations made", types[allocatedCountAt].Type, types...)
	case AllocatedBytes:
		b.describe(language+" memory allocated", types[allocatedBytesAt].Type, types...)
	case RetainedCount:
		b.describe(language+" allocations retained", types[retainedCountAt].Type, types...)
	default:
		b.describe(language+" memory retained", types[retainedBytesAt].Type, types...)
	}
}

// addAllocations sums what heapprofd's dumps say that each stack allocated and freed.
func (b *builder) addAllocations() error {
	if len(b.options.Threads) > 0 {
		return errors.New("heapprofd does not record which thread allocated; select by --process, or by a thread's entry function with --root")
	}
	b.describeHeap()
	data := b.profile.data
	type key struct {
		process  trace.ProcessID
		callsite trace.CallsiteID
	}
	seen := map[key][]int64{}
	var dumps []trace.Nanos
	for _, a := range b.t.Allocations.All() {
		whose := owner{a.Process, trace.NoThread}
		if a.Callsite == trace.NoCallsite || HeapSource(b.t.Text(a.Heap)) != b.options.Source || !b.selection.has(whose) {
			continue
		}
		if len(dumps) == 0 || dumps[len(dumps)-1] != a.TS {
			dumps = append(dumps, a.TS)
		}
		if !b.selection.holds(a.TS) {
			continue
		}
		k := key{a.Process, a.Callsite}
		if seen[k] == nil {
			seen[k] = make([]int64, retainedBytesAt+1)
			b.add(whose, b.code.stack(a.Callsite), seen[k][:len(data.SampleType)]...)
		}
		values := seen[k]
		values[allocatedCountAt] += max(a.Count, 0)
		values[allocatedBytesAt] += max(a.Size, 0)
		values[retainedCountAt] += a.Count
		values[retainedBytesAt] += a.Size
	}
	if len(seen) == 0 && len(dumps) > 0 {
		return fmt.Errorf("%w: allocations are timed by the dump that reports them, and none falls in that range; they run from %s to %s",
			ErrNoData, offset(b.t, slices.Min(dumps)), offset(b.t, slices.Max(dumps)))
	}
	// A range that starts late holds frees of older blocks, which are not its own to give back.
	var allocated, retained int64
	for _, values := range seen {
		values[retainedCountAt], values[retainedBytesAt] = max(values[retainedCountAt], 0), max(values[retainedBytesAt], 0)
		allocated, retained = allocated+values[allocatedBytesAt], retained+values[retainedBytesAt]
	}
	if retained == 0 && b.options.Measure.isRetained() {
		b.notef("All %s bytes allocated were freed; --measure allocated-bytes shows them.", units.Number(allocated))
	}
	b.noteHeap()
	return nil
}

func (b *builder) noteHeap() {
	var interval uint64
	for _, dump := range b.t.HeapProfiles {
		if HeapSource(dump.Heap) == b.options.Source && b.selection.has(owner{dump.Process, trace.NoThread}) {
			interval = max(interval, dump.IntervalBytes)
		}
	}
	if interval > 1 {
		b.notef("heapprofd sampled every %s bytes: sizes are estimates, and counts are of the sampled allocations.", units.Number(interval))
	}
	if b.options.From.IsSet() && b.options.Measure.isRetained() {
		b.notef("Retained is what each stack gained within the range.")
	}
}
