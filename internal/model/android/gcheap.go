package android

import (
	"slices"
	"sort"
	"strings"

	"github.com/capture/capture/internal/model/trace"
)

// HeapSamples lists a process's samples of HeapCounter in time order. A thread writes one whenever
// it takes a new allocation buffer, and the collector just after each collection.
func HeapSamples(t *trace.Trace, process trace.ProcessID) []trace.CounterID {
	if process == trace.NoProcess {
		return nil
	}
	return t.TrackCounters(t.ProcessCounter(process, trace.HeapCounter))
}

// HeapBytes returns the value of one of HeapSamples.
func HeapBytes(t *trace.Trace, sample trace.CounterID) int64 {
	return int64(t.Counters.At(sample).Value * 1024)
}

// readHeap finds the samples around c. The process's next collection starts at limit.
func (c *Collection) readHeap(t *trace.Trace, limit trace.Nanos) {
	c.Before, c.Peak, c.After = trace.NoCounter, trace.NoCounter, trace.NoCounter
	samples := HeapSamples(t, c.Process)
	first := sort.Search(len(samples), func(i int) bool { return t.Counters.At(samples[i]).TS > c.Span.Start })
	if first > 0 {
		c.Before, c.Peak = samples[first-1], samples[first-1]
	}
	for _, id := range samples[first:] {
		sample := t.Counters.At(id)
		switch {
		case sample.TS < c.Span.End:
			if c.Before == trace.NoCounter {
				c.Before = id // within one allocation buffer of the size at the start
			}
			if c.Peak == trace.NoCounter || sample.Value > t.Counters.At(c.Peak).Value {
				c.Peak = id
			}
		case c.Unfinished || sample.TS > limit:
			return
		default:
			c.After = id
			return
		}
	}
}

// GCWaitKind is what a thread waited for.
type GCWaitKind string

// The ways in which a collection holds up one thread, apart from its pauses.
const (
	// GCWaitCompletion is a wait for a running collection to end.
	GCWaitCompletion GCWaitKind = "completion"
	// GCWaitReferences is a read of a weak reference while the collector decides its fate.
	GCWaitReferences GCWaitKind = "references"
	// GCWaitCollecting is a thread of the app running a collection itself.
	GCWaitCollecting GCWaitKind = "collecting"
)

// GCWait is a time in which one thread could not go on because of a collection.
type GCWait struct {
	Slice  trace.SliceID
	Thread trace.ThreadID
	Span   trace.Span
	Kind   GCWaitKind
	// Collection is the position in Collections of the one waited for, or -1 if it was not traced.
	Collection int
}

// IsGCWait reports whether a slice's name is that of a thread blocked on the collector.
func IsGCWait(name string) bool {
	return strings.HasPrefix(name, "GC: Wait For Completion") || name == "GetReferent blocked" || name == "Blocking on WeakGlobal access"
}

// IsHeapDaemon reports whether a thread is the one that ART keeps for collections.
func IsHeapDaemon(t *trace.Trace, thread trace.ThreadID) bool {
	return t.Threads[thread].Name == "HeapTaskDaemon"
}

// Blocks reports whether the collection ran on a thread that had other work to do.
func (c *Collection) Blocks(t *trace.Trace) bool {
	return (c.Cause == GCAlloc || c.Cause == GCExplicit) && !IsHeapDaemon(t, c.Thread)
}

// GCWaits returns, by start time, the waits that collections caused. The heap daemon's own hold
// nobody up and are left out.
func GCWaits(t *trace.Trace, collections []Collection) []GCWait {
	var waits []GCWait
	byProcess := map[trace.ProcessID][]int{}
	for i := range collections {
		c := &collections[i]
		byProcess[c.Process] = append(byProcess[c.Process], i)
		if c.Blocks(t) {
			waits = append(waits, GCWait{c.Slice, c.Thread, c.Span, GCWaitCollecting, i})
		}
	}
	for _, id := range t.SlicesNamed(IsGCWait) {
		thread := t.SliceThread(id)
		if thread == trace.NoThread || IsHeapDaemon(t, thread) {
			continue
		}
		wait := GCWait{id, thread, t.SliceSpan(id), GCWaitReferences, -1}
		if strings.HasPrefix(t.SliceName(id), "GC:") {
			wait.Kind = GCWaitCompletion
		}
		own := byProcess[t.Threads[thread].Process]
		if n := sort.Search(len(own), func(i int) bool { return collections[own[i]].Span.End > wait.Span.Start }); n < len(own) &&
			collections[own[n]].Span.Start < wait.Span.End {
			wait.Collection = own[n]
			if collections[own[n]].Thread == thread {
				continue // already counted as its collecting
			}
		}
		waits = append(waits, wait)
	}
	slices.SortFunc(waits, func(a, b GCWait) int { return int(a.Slice - b.Slice) })
	return waits
}
