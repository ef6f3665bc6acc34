package gc

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/allocs"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// How many allocators are listed for one collection, and for a whole process.
const (
	listedPerCollection = 3
	listedOverall       = 10
)

// Basis says how far an explanation can be trusted.
type Basis string

// The bases.
const (
	// Measured is what the trace records.
	Measured Basis = "measured"
	// Inferred is the likeliest reading of what it records.
	Inferred Basis = "inferred"
)

// Caller is the code that ran an Alloc or Explicit collection. It is always Measured.
type Caller struct {
	Basis Basis `json:"basis"`
	analysis.ThreadRef
	// Slices are those open on the thread, outermost first.
	Slices []string `json:"slices,omitempty"`
}

// HeapGrowth says who grew the heap. It is always Inferred: each rise of the heap counter is put
// down to the thread that wrote it and to the slice that was then open, although the thread only
// took a buffer at that moment, and fills it later.
type HeapGrowth struct {
	Basis Basis        `json:"basis"`
	Top   []HeapGrower `json:"top"`
}

// HeapGrower is the growth put down to one thread within slices of one name.
type HeapGrower struct {
	analysis.ThreadRef
	// Slice is the innermost that is not the runtime's own, and Within the outermost. Both are
	// empty outside any slice.
	Slice  string        `json:"slice,omitempty"`
	Within string        `json:"within,omitempty"`
	Bytes  units.Bytes   `json:"allocated_bytes"`
	Share  units.Percent `json:"share_pct"`
}

// AllocatedStacks is the call stacks that allocated most, by heapprofd. It is Inferred where the
// dumps are too far apart to time a collection's own allocations, which are then taken pro rata.
type AllocatedStacks struct {
	Basis Basis              `json:"basis"`
	Top   []allocs.Allocator `json:"top"`
}

// attribute says what caused a collection, given the time since the one before began.
func attribute(s *analysis.Scope, c *Collection, event *android.Collection, since trace.Span, heap *heapHistory, dumps *javaDumps) {
	c.Allocated = heap.allocated(since)
	if event.Cause == android.GCAlloc || event.Cause == android.GCExplicit {
		c.Caller = &Caller{Basis: Measured, ThreadRef: s.ThreadRef(event.Thread)}
		for id := s.Trace.Slices.Parent(event.Slice); id != trace.NoSlice; id = s.Trace.Slices.Parent(id) {
			c.Caller.Slices = append(c.Caller.Slices, s.SliceName(id))
		}
		slices.Reverse(c.Caller.Slices)
	}
	// The other causes would have come whatever was allocated.
	if event.Cause == android.GCAlloc || event.Cause == android.GCBackground {
		c.Growth, c.Stacks = heap.growth(since, listedPerCollection), dumps.between(event.Process, since, heap)
	}
}

// heapHistory is the rises of a process's heap counter.
type heapHistory struct {
	s     *analysis.Scope
	rises []heapRise
	sums  []units.Bytes // sums[i] is the total of the rises before i
	// copied is, for each collection, what the collector itself added by copying live objects.
	copied  []units.Bytes
	growers []HeapGrower
	peak    *units.Bytes // nil without samples
	// hasRises is false where there are too few samples to show one.
	hasRises bool
}

type heapRise struct {
	ts     trace.Nanos
	bytes  units.Bytes
	grower int // in growers, or -1 for nobody
}

func newHeapHistory(s *analysis.Scope, process trace.ProcessID, events []android.Collection) *heapHistory {
	samples := android.HeapSamples(s.Trace, process)
	h := &heapHistory{s: s, hasRises: len(samples) > 1, copied: make([]units.Bytes, len(events))}
	growers := growerIndex{h, map[growerKey]int{}, map[HeapGrower]int{}}
	var previous, peak units.Bytes
	latest := -1 // the last collection that has begun
	for i, id := range samples {
		size, sample := units.Bytes(android.HeapBytes(s.Trace, id)), s.Trace.Counters.At(id)
		for latest+1 < len(events) && events[latest+1].Span.Start < sample.TS {
			latest++
		}
		byCollector := latest >= 0 && sample.Writer == events[latest].Thread
		switch rise := size - previous; {
		case i == 0 || rise <= 0:
		case byCollector && sample.TS < events[latest].Span.End:
			h.copied[latest] += rise
		case byCollector && id == events[latest].After, sample.Writer == trace.NoThread:
			// It reports what others allocated meanwhile.
			h.rises = append(h.rises, heapRise{sample.TS, rise, -1})
		default:
			h.rises = append(h.rises, heapRise{sample.TS, rise, growers.rowOf(sample.Writer, sample.TS)})
		}
		previous = size
	}
	for _, id := range s.LevelSamples(s.Trace.ProcessCounter(process, trace.HeapCounter)) {
		peak = max(peak, units.Bytes(android.HeapBytes(s.Trace, id)))
		h.peak = &peak
	}
	h.sums = make([]units.Bytes, len(h.rises)+1)
	for i, rise := range h.rises {
		h.sums[i+1] = h.sums[i] + rise.bytes
	}
	return h
}

// growerIndex finds a writer's row of growers, working out each distinct slice's name only once.
type growerIndex struct {
	history *heapHistory
	byID    map[growerKey]int
	byName  map[HeapGrower]int
}

type growerKey struct {
	thread        trace.ThreadID
	slice, within trace.StringID
}

func (g *growerIndex) rowOf(thread trace.ThreadID, ts trace.Nanos) int {
	s := g.history.s
	key := growerKey{thread: thread}
	for id := s.Trace.SliceAt(s.Trace.Threads[thread].Track, ts); id != trace.NoSlice; id = s.Trace.Slices.Parent(id) {
		key.within = s.Trace.Slices.Name(id)
		if name := s.Trace.Text(key.within); key.slice == trace.NoString && android.RuntimeKindOf(name) == "" {
			key.slice = key.within
		}
	}
	if row, ok := g.byID[key]; ok {
		return row
	}
	name := s.Paths.SliceNames().Of
	grower := HeapGrower{ThreadRef: s.ThreadRef(thread), Slice: name(key.slice)}
	if key.slice != trace.NoString && name(key.within) != grower.Slice {
		grower.Within = name(key.within)
	}
	row, ok := g.byName[grower]
	if !ok {
		row, g.history.growers = len(g.history.growers), append(g.history.growers, grower)
	}
	g.byID[key], g.byName[grower] = row, row
	return row
}

// within returns the range of the rises after the span's start, up to and including its end.
func (h *heapHistory) within(span trace.Span) (first, end int) {
	after := func(ts trace.Nanos) int {
		return sort.Search(len(h.rises), func(i int) bool { return h.rises[i].ts > ts })
	}
	return after(span.Start), after(max(span.Start, span.End))
}

func (h *heapHistory) allocated(span trace.Span) *units.Bytes {
	if !h.hasRises {
		return nil
	}
	first, end := h.within(span)
	return new(h.sums[end] - h.sums[first])
}

func (h *heapHistory) growth(span trace.Span, listed int) *HeapGrowth {
	first, end := h.within(span)
	sums := map[int]units.Bytes{}
	var total units.Bytes
	for _, rise := range h.rises[first:end] {
		total += rise.bytes
		sums[rise.grower] += rise.bytes
	}
	delete(sums, -1)
	if len(sums) == 0 {
		return nil
	}
	growth := &HeapGrowth{Basis: Inferred}
	rows := slices.SortedFunc(maps.Keys(sums), func(a, b int) int { return cmp.Or(cmp.Compare(sums[b], sums[a]), a-b) })
	for _, row := range tally.First(rows, listed) {
		grower := h.growers[row]
		grower.Bytes, grower.Share = sums[row], units.Share(sums[row], total)
		growth.Top = append(growth.Top, grower)
	}
	return growth
}

// partOf returns how much of what was allocated in whole falls in span: by the heap's growth or,
// without any, by time.
func (h *heapHistory) partOf(whole, span trace.Span) float64 {
	if whole.Overlap(span) == 0 {
		return 0
	}
	if grown := orZero(h.allocated(whole)); grown > 0 {
		return float64(*h.allocated(span.Clip(whole))) / float64(grown)
	}
	return float64(whole.Overlap(span)) / float64(whole.Dur())
}
