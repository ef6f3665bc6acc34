package path

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/capture/capture/internal/model/trace"
)

// core is how fast a CPU can be.
type core struct {
	// size is its share of the biggest core's speed.
	size   float64
	topKHz float64
	clock  []trace.CounterID
	// cluster names the CPUs of its size: "4-6".
	cluster string
}

// inOrderShare is the least that a little core does in a cycle, as a share of what a big one does. It stands in
// for capacities, which traces have only from Android 15.
const inOrderShare = 0.5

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
	if slices.ContainsFunc(cores, func(c core) bool { return c.size <= 0 }) {
		sizeByClock(cores)
	}
	biggest := 0.0
	for _, c := range cores {
		biggest = max(biggest, c.size)
	}
	for i, c := range cores {
		if i > 0 && c.size == cores[i-1].size {
			continue
		}
		last := i
		for last+1 < len(cores) && cores[last+1].size == c.size {
			last++
		}
		for member := i; member <= last; member++ {
			cores[member].cluster = strings.TrimSuffix(fmt.Sprintf("%d-%d", i, last), fmt.Sprint("-", i))
		}
	}
	for i := range cores {
		cores[i].size = cmp.Or(cores[i].size, max(1, biggest)) / max(1, biggest)
	}
	return cores
}

// sizeByClock takes the cores for little ones if they come first, are at least two, and have the lowest top clock.
func sizeByClock(cores []core) {
	little := slices.IndexFunc(cores, func(c core) bool { return c.topKHz != cores[0].topKHz })
	isSlowest := !slices.ContainsFunc(cores, func(c core) bool { return c.topKHz < cores[0].topKHz })
	for i := range cores {
		cores[i].size = cores[i].topKHz
		if i < little && little > 1 && isSlowest {
			cores[i].size *= inOrderShare
		}
	}
}

// Cluster names the CPUs that are as big as one: "4-6". It is "" if the trace does not size them.
func (p *Paths) Cluster(cpu uint16) string {
	if int(cpu) >= len(p.cores()) {
		return ""
	}
	return p.cores()[cpu].cluster
}

// speedPieces cuts a part of a run into the time that the biggest core would have needed at its top
// clock, and the rest.
func (w *walker) speedPieces(run trace.ThreadState, span trace.Span, visit func(Kind, trace.Span)) {
	cores := w.cores()
	if int(run.CPU) >= len(cores) || span.Dur() <= 0 {
		visit(Running, span)
		return
	}
	c, counters := &cores[run.CPU], &w.t.Counters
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
