package android

import (
	"slices"
	"strings"

	"github.com/capture/capture/internal/model/trace"
)

// GCCause is why ART began a collection, in ART's words.
type GCCause string

// The causes that analyses treat apart. ART has others.
const (
	GCBackground          GCCause = "Background"          // the heap passed its threshold
	GCAlloc               GCCause = "Alloc"               // an allocation failed, so its thread collects
	GCExplicit            GCCause = "Explicit"            // System.gc or Runtime.gc
	GCNativeAlloc         GCCause = "NativeAlloc"         // native memory owned by Java objects grew
	GCCollectorTransition GCCause = "CollectorTransition" // the app left the foreground
)

// Collection is one garbage collection.
type Collection struct {
	Slice   trace.SliceID
	Thread  trace.ThreadID
	Process trace.ProcessID // or NoProcess
	// Span is mostly time in which the app keeps running. Only Pauses stop it.
	Span       trace.Span
	Unfinished bool
	Cause      GCCause
	Collector  string // such as "young concurrent copying"
	Young      bool
	// Phases are the collector's own top-level slices.
	Phases []trace.SliceID
	// Pauses are the times in which every Java thread was stopped, in order. A finished collection
	// has at least one, so none means that the trace lacks them.
	Pauses []trace.Span
	// Suspending is the part of the pauses that went on waiting for threads to stop.
	Suspending trace.Nanos
	// Before is the last sample of the heap's size at the start, or else the first since. Peak is the
	// greatest in force during the collection, and After the one written at its end. Each may be
	// NoCounter. See HeapBytes.
	Before, Peak, After trace.CounterID
}

// Pause returns the sum of the collection's pauses.
func (c *Collection) Pause() trace.Nanos {
	var sum trace.Nanos
	for _, pause := range c.Pauses {
		sum += pause.Dur()
	}
	return sum
}

// Collections returns every collection of every process, by start time. It includes those nested
// in an app's slices and those that the trace's end cut short.
func Collections(t *trace.Trace) []Collection {
	var all []Collection
	for _, id := range t.SlicesNamed(IsCollection) {
		thread := t.SliceThread(id)
		if thread == trace.NoThread {
			continue
		}
		cause, collector, _ := parseCollection(t.SliceName(id))
		c := Collection{
			Slice: id, Thread: thread, Process: t.Threads[thread].Process,
			Span: t.SliceSpan(id), Unfinished: t.Slices.At(id).Dur == trace.Unfinished,
			Cause: cause, Collector: collector,
			Young: strings.HasPrefix(collector, "young ") || strings.HasPrefix(collector, "sticky "),
		}
		c.readPhases(t)
		all = append(all, c)
	}
	next := map[trace.ProcessID]trace.Nanos{}
	for i := range slices.Backward(all) {
		c := &all[i]
		limit, ok := next[c.Process]
		if !ok {
			limit = t.Span.End
		}
		c.readHeap(t, limit)
		next[c.Process] = c.Span.Start
	}
	return all
}

// IsCollection reports whether a slice's name is that of a collection.
func IsCollection(name string) bool {
	_, _, ok := parseCollection(name)
	return ok
}

// parseCollection reads "<cause> <collector> GC".
func parseCollection(name string) (cause GCCause, collector string, ok bool) {
	rest, ok := strings.CutSuffix(name, " GC")
	if !ok {
		return "", "", false
	}
	first, collector, _ := strings.Cut(rest, " ")
	ok = slices.ContainsFunc([]string{"concurrent copying", "mark compact", "mark sweep", "semispace"},
		func(family string) bool { return strings.HasSuffix(collector, family) })
	return GCCause(first), collector, ok
}

func (c *Collection) readPhases(t *trace.Trace) {
	own := t.Slices.At(c.Slice)
	ids := t.TrackSlices(own.Track)
	position, _ := slices.BinarySearch(ids, c.Slice)
	for _, id := range ids[position+1:] {
		s := t.Slices.At(id)
		name := t.Text(s.Name)
		if IsCollection(name) {
			// ART runs one collection at a time, so this one's end was lost.
			c.Span.End = min(c.Span.End, s.TS)
			break
		}
		if s.Depth <= own.Depth {
			// Some releases close the slice before the mark-compact collector's last phases.
			if s.Depth < own.Depth || !isLatePhase(name) || !strings.HasSuffix(c.Collector, "mark compact") {
				break
			}
			c.Span.End, c.Unfinished = t.SliceSpan(id).End, s.Dur == trace.Unfinished
		}
		if (s.Parent == c.Slice || s.Depth == own.Depth) && !isSuspension(name) && !strings.HasPrefix(name, "Lock contention") {
			c.Phases = append(c.Phases, id)
		}
		c.readPause(t, id, name)
	}
}

func isLatePhase(name string) bool {
	return name == "CompactionPhase" || name == "ThreadListFlip" || name == "FinishPhase"
}

// The three slices, in order, of a suspension of every thread.
const (
	suspendingAll = "Suspending mutator threads"
	suspendedAll  = "Mutator threads suspended"
	resumingAll   = "Resuming mutator threads"
)

func isSuspension(name string) bool {
	return name == suspendingAll || name == resumingAll || strings.HasPrefix(name, suspendedAll)
}

func (c *Collection) readPause(t *trace.Trace, id trace.SliceID, name string) {
	if t.Slices.At(id).Dur == trace.Unfinished {
		return // its length is unknown, and the time to the trace's end would be a false alarm
	}
	span := t.SliceSpan(id)
	switch {
	case name == suspendingAll, name == "ThreadFlipSuspendAll":
		c.Suspending += span.Dur()
		c.addPause(span, false)
	case strings.HasPrefix(name, suspendedAll):
		c.addPause(span, true)
	case name == "ThreadListFlip":
		c.addPause(flipPause(t, id), false)
	}
}

// addPause joins a span to the last pause if it continues or overlaps it.
func (c *Collection) addPause(span trace.Span, continues bool) {
	if n := len(c.Pauses); n > 0 {
		last := &c.Pauses[n-1]
		const slack = 1e6 // between two markers of one thread, unless it was preempted
		if span.Start <= last.End || continues && span.Start-last.End < slack {
			last.End = max(last.End, span.End)
			return
		}
	}
	c.Pauses = append(c.Pauses, span)
}

// flipPause returns the part of a thread flip in which no Java thread runs. The rest of it visits
// the threads that were asleep anyway.
func flipPause(t *trace.Trace, flip trace.SliceID) trace.Span {
	pause := t.SliceSpan(flip)
	for _, id := range t.Descendants(flip) {
		// Android 14 writes the first, and later releases the second.
		if name := t.SliceName(id); name == "ResumeRunnableThreads" || name == resumingAll {
			pause.End = t.SliceSpan(id).End
			break
		}
	}
	return pause
}
