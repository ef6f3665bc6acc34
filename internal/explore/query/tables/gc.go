package tables

import (
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/capture/capture/internal/explore/query/vtab"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// collection is a garbage collection as Perfetto sees it.
type collection struct {
	slice trace.SliceID
	span  trace.Span
	// The heap's sizes are NaN if no sample closes the collection.
	minHeapMB, maxHeapMB                   float64
	running, runnable, io, nonIO, sleeping trace.Nanos
}

func collectionTable(t *trace.Trace) vtab.Table {
	events := derive(func() []*collection { return perfettoCollections(t) })
	at := events.at
	slice := func(row int) trace.SliceID { return at(row).slice }
	return events.table(
		[]vtab.Column{
			integer("gc_id", slice),
			integer("gc_ts", func(row int) int64 { return at(row).span.Start }),
			integer("gc_dur", func(row int) int64 { return at(row).span.Dur() }),
			text("gc_type", func(row int) string { return collectionType(t.SliceName(slice(row))) }),
			flag("is_mark_compact", func(row int) bool { return strings.Contains(t.SliceName(slice(row)), "mark compact") }),
		},
		borrow(threadTable(t), func(row int) trace.ThreadID { return t.SliceThread(slice(row)) },
			rename{"utid", "utid"}, rename{"tid", "tid"}, rename{"name", "thread_name"}),
		processOfSlice(t, slice),
		[]vtab.Column{
			fraction("min_heap_mb", func(row int) float64 { return at(row).minHeapMB }),
			fraction("max_heap_mb", func(row int) float64 { return at(row).maxHeapMB }),
			fraction("reclaimed_mb", func(row int) float64 { return at(row).maxHeapMB - at(row).minHeapMB }),
			integer("gc_running_dur", func(row int) int64 { return at(row).running }),
			integer("gc_runnable_dur", func(row int) int64 { return at(row).runnable }),
			integer("gc_unint_io_dur", func(row int) int64 { return at(row).io }),
			integer("gc_unint_non_io_dur", func(row int) int64 { return at(row).nonIO }),
			integer("gc_int_dur", func(row int) int64 { return at(row).sleeping }),
		})
}

// perfettoCollections keeps the concurrent collections at depth 0 that the heap counter overlaps.
func perfettoCollections(t *trace.Trace) []*collection {
	var all []*collection
	ends := map[trace.ProcessID][]trace.Nanos{}
	for _, found := range android.Collections(t) {
		if t.Slices.At(found.Slice).Depth == 0 && strings.Contains(t.SliceName(found.Slice), "concurrent") {
			c := &collection{slice: found.Slice, span: t.SliceSpan(found.Slice)}
			c.span.End += followingDur(t, c.slice)
			all = append(all, c)
			ends[found.Process] = append(ends[found.Process], c.span.End)
		}
	}
	for _, list := range ends {
		slices.Sort(list)
	}
	// Perfetto's joins never step back. Where a lengthened collection overlaps the next one, that
	// one misses the samples and states that were over before the first one's end.
	samplesUsed, statesUsed := map[trace.ProcessID]trace.Nanos{}, map[trace.ThreadID]trace.Nanos{}
	var listed []*collection
	for _, c := range all {
		process, thread := t.SliceProcess(c.slice), t.SliceThread(c.slice)
		if c.readHeap(t, ends[process], samplesUsed[process]) {
			c.splitTime(t, statesUsed[thread])
			listed, statesUsed[thread] = append(listed, c), max(statesUsed[thread], c.span.End)
		}
		samplesUsed[process] = max(samplesUsed[process], c.span.End)
	}
	return listed
}

// followingDur returns what Perfetto adds for the thread's next slice, which it takes for the rest
// of this collection even when it is another one.
func followingDur(t *trace.Trace, id trace.SliceID) trace.Nanos {
	siblings := t.TrackSlices(t.Slices.Track(id))
	position, _ := slices.BinarySearch(siblings, id)
	if next := position + 1 + len(t.Descendants(id)); next < len(siblings) {
		if name := t.SliceName(siblings[next]); name == "CompactionPhase" || name == "Background concurrent copying GC" {
			return t.Slices.At(siblings[next]).Dur
		}
	}
	return 0
}

// readHeap finds the heap's range, given the ends of all the process's collections. It reports
// whether any sample was in force during this one.
func (c *collection) readHeap(t *trace.Trace, ends []trace.Nanos, usedUntil trace.Nanos) bool {
	samples := android.HeapSamples(t, t.SliceProcess(c.slice))
	from := func(ts trace.Nanos) int {
		return sort.Search(len(samples), func(i int) bool { return t.Counters.At(samples[i]).TS >= ts })
	}
	first, after := max(0, from(max(c.span.Start, usedUntil)+1)-1), from(c.span.End)
	if first >= after {
		return false
	}
	c.minHeapMB, c.maxHeapMB = math.NaN(), math.NaN()
	nextEnd, _ := slices.BinarySearch(ends, c.span.End+1)
	if after == len(samples) || nextEnd < len(ends) && ends[nextEnd] <= t.Counters.At(samples[after]).TS {
		return true
	}
	c.minHeapMB, c.maxHeapMB = math.Inf(1), math.Inf(-1)
	for _, id := range samples[first : after+1] {
		megabytes := t.Counters.At(id).Value / 1000 // Perfetto's megabyte is 1000 KiB
		c.minHeapMB, c.maxHeapMB = min(c.minHeapMB, megabytes), max(c.maxHeapMB, megabytes)
	}
	return true
}

func (c *collection) splitTime(t *trace.Trace, usedUntil trace.Nanos) {
	for _, id := range t.StatesOverlapping(t.SliceThread(c.slice), c.span) {
		state := t.States.At(id)
		shared := c.span.Overlap(trace.Span{Start: state.TS, End: state.TS + state.Dur})
		if state.Dur == trace.Unfinished && state.TS >= c.span.Start {
			shared = trace.Unfinished // Perfetto adds the -1
		}
		switch {
		case state.TS+state.Dur <= usedUntil:
		case state.State == trace.Running:
			c.running += shared
		case state.State.IsRunnable():
			c.runnable += shared
		case state.State == trace.Uninterruptible && state.IOWait == trace.Yes:
			c.io += shared
		case state.State == trace.Uninterruptible && state.IOWait == trace.No:
			c.nonIO += shared
		case state.State == trace.Sleeping:
			c.sleeping += shared
		}
	}
}

func collectionType(name string) string {
	for _, kind := range []struct{ word, name string }{
		{"NativeAlloc", "native_alloc"}, {"Alloc", "alloc"}, {"young", "young"},
		{"CollectorTransition", "collector_transition"}, {"Explicit", "explicit"},
	} {
		if strings.Contains(name, kind.word) {
			return kind.name
		}
	}
	return "full"
}
