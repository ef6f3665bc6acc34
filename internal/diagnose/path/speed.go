package path

import (
	"slices"
	"sort"

	"github.com/capture/capture/internal/model/trace"
)

// core is how fast a CPU can be.
type core struct {
	// size is its share of the biggest core's speed.
	size   float64
	topKHz float64
	clock  []trace.CounterID
}

// coresOf sizes the CPUs by their capacities, or else by their top clocks. Where the trace lists neither,
// the highest clock that it shows stands for the top.
func coresOf(t *trace.Trace) []core {
	var cores []core
	at := func(cpu int64) *core {
		for int64(len(cores)) <= cpu {
			cores = append(cores, core{})
		}
		return &cores[cpu]
	}
	for cpu, listing := range t.Listings[trace.CPUListing] {
		at(int64(cpu)).size = float64(listing.Number("capacity"))
	}
	for _, listing := range t.Listings[trace.FrequencyListing] {
		c := at(listing.Number("cpu"))
		c.topKHz = max(c.topKHz, float64(listing.Number("freq")))
	}
	for _, track := range t.TracksOfType(trace.CPUFrequencyTrack) {
		c := at(int64(t.Tracks[track].Core))
		c.clock = t.TrackCounters(track)
		for _, id := range c.clock {
			c.topKHz = max(c.topKHz, t.Counters.At(id).Value)
		}
	}
	hasCapacities, biggest := !slices.ContainsFunc(cores, func(c core) bool { return c.size <= 0 }), 0.0
	for i := range cores {
		if !hasCapacities {
			cores[i].size = cores[i].topKHz
		}
		biggest = max(biggest, cores[i].size)
	}
	for i := range cores {
		if cores[i].size <= 0 {
			cores[i].size = 1
		} else {
			cores[i].size /= biggest
		}
	}
	return cores
}

// speedPieces cuts a part of a run into the time that the biggest core would have needed at its top
// clock, and the rest.
func (w *walker) speedPieces(run trace.ThreadState, span trace.Span, visit func(Kind, trace.Span)) {
	c := core{size: 1}
	if int(run.CPU) < len(w.cores()) {
		c = w.cores()[run.CPU]
	}
	counters := &w.t.Counters
	next := sort.Search(len(c.clock), func(i int) bool { return counters.At(c.clock[i]).TS > span.Start })
	for start := span.Start; start < span.End; next++ {
		end, clock := span.End, 1.0
		if next < len(c.clock) {
			end = min(end, counters.At(c.clock[next]).TS)
		}
		if next > 0 && counters.At(c.clock[next-1]).Value > 0 {
			clock = counters.At(c.clock[next-1]).Value / c.topKHz
		}
		// Each amount is a difference of two that count from the start of the run, so that rounding adds up.
		atTopClock := func(ts trace.Nanos) trace.Nanos { return trace.Nanos(float64(ts-run.TS) * clock) }
		onBiggest := func(ts trace.Nanos) trace.Nanos { return trace.Nanos(float64(atTopClock(ts)) * c.size) }
		needed, clocked := start+onBiggest(end)-onBiggest(start), start+atTopClock(end)-atTopClock(start)
		visit(Running, trace.Span{Start: start, End: needed})
		visit(SlowCore, trace.Span{Start: needed, End: clocked})
		visit(LowClock, trace.Span{Start: clocked, End: end})
		start = end
	}
}
