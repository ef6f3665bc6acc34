// Package gc reports on garbage collections, their causes and what they held up.
package gc

import (
	"cmp"
	"slices"

	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "gc", Title: "GC", Analyze: analyze,
		Needs:    trace.StateTable | trace.CounterTable | trace.StackTables,
		Evidence: evidence.Runtime,
		Further: map[string]evidence.Kinds{
			"gc.cpu_ms": evidence.Scheduling, "gc.cpu_pct": evidence.Scheduling | evidence.Threads, "gc.overlapping_frames": evidence.Frames,
			"gc.main_wait_ms": evidence.MainThreads,
		},
		Findings: finding.Catalogue{
			"gc_blocked_main": "the main thread waited for collections, or ran them, for 8 ms; graded as a stall",
			"gc_pause":        "a collection paused every thread for 8 ms",
			"gc_pressure":     "five collections that came every 2 s, or took 10% of the process's CPU time",
			"gc_long":         "a collection over `--gc-threshold`",
		},
		Metrics: metric.Catalogue{
			metric.Lower("gc.count", "garbage collections"),
			metric.Lower("gc.young_count", "collections of the young generation"),
			metric.Lower("gc.full_count", "collections of the whole heap"),
			metric.Lower("gc.long_count", "collections over --gc-threshold"),
			metric.Lower("gc.rate_per_min", "collections a minute"),
			metric.Lower("gc.time_ms", "length of all collections, pauses included"),
			metric.Lower("gc.longest_ms", "length of the longest collection"),
			metric.Lower("gc.concurrent_ms", "time in collections outside their pauses"),
			metric.Lower("gc.pause_total_ms", "the pauses in which collections stopped every thread"),
			metric.Lower("gc.pause_mean_ms", "the pauses in which collections stopped every thread"),
			metric.Lower("gc.pause_max_ms", "the pauses in which collections stopped every thread"),
			metric.Lower("gc.paused_pct", "share of the time paused, in the process that was paused most"),
			metric.Lower("gc.cpu_ms", "CPU time in collections"),
			metric.Lower("gc.cpu_pct", "share of CPU time in collections"),
			metric.Lower("gc.allocated_mb", "Java memory allocated, by the rises of the heap's size"),
			metric.Lower("gc.allocation_mb_per_s", "Java memory allocated a second"),
			metric.Lower("gc.peak_heap_mb", "greatest Java heap of any one process"),
			metric.Lower("gc.wait_ms", "time that threads waited for collections, or ran them, summed over threads"),
			metric.Lower("gc.main_wait_ms", "the same for the main thread"),
			metric.Lower("gc.overlapping_frames", "frames drawn during a collection"),
		},
	}
}

// maxListedCollections bounds a process's list of collections. Of more, the longest are listed.
const maxListedCollections = 2000

// Result is the garbage collections of each process.
type Result struct {
	// Threshold is the duration from which a collection is long.
	Threshold units.Duration `json:"threshold_ms"`
	// Processes has the app's first, then any other that collected, each by falling time in GC.
	Processes []Process `json:"processes"`
}

// Process is one process's collections and Java heap. A figure that is nil was not measured:
// pauses need the collector's own slices, CPU needs scheduling, and sizes need the heap counter.
type Process struct {
	analysis.ProcessRef
	// Covered reports that the report, and so its metrics, is about this process.
	Covered bool `json:"covered"`
	// Observed is how much of the trace the process lived through. Rates and Paused are relative to it.
	Observed units.Duration `json:"observed_ms"`
	Stats
	PerMinute float64        `json:"collections_per_min"`
	Paused    *units.Percent `json:"paused_pct,omitempty"`
	// CPUShare is the collector's part of the process's CPU time.
	CPUShare *units.Percent `json:"cpu_pct,omitempty"`
	// AllocationRate is in MB a second.
	AllocationRate *float64 `json:"allocation_mb_per_s,omitempty"`

	ByGeneration []Group `json:"by_generation,omitempty"`
	ByCause      []Group `json:"by_cause,omitempty"`
	// Collections are in time order.
	Collections []Collection `json:"collections,omitempty"`
	// Waiters are the threads that collections held up, beyond the pauses: the main thread first.
	Waiters []Waiter `json:"waiters,omitempty"`
	// Frames is nil when the process drew none.
	Frames *Frames `json:"frames,omitempty"`
	// Growth and Stacks say who allocated, over the whole trace.
	Growth *HeapGrowth      `json:"growth,omitempty"`
	Stacks *AllocatedStacks `json:"stacks,omitempty"`

	id        trace.ProcessID
	cpuTime   units.Duration
	worstWait *android.GCWait // the main thread's
	mainWaits []path.Leg
}

// Stats sums up some collections.
type Stats struct {
	Count int `json:"count"`
	// Long counts those over the threshold.
	Long int `json:"long_count"`
	// Time is the collections' whole length, which is Pause plus Concurrent.
	Time         units.Duration  `json:"time_ms"`
	Longest      units.Duration  `json:"longest_ms"`
	Concurrent   *units.Duration `json:"concurrent_ms,omitempty"`
	Pause        *units.Duration `json:"pause_total_ms,omitempty"`
	MeanPause    *units.Duration `json:"pause_mean_ms,omitempty"`
	LongestPause *units.Duration `json:"pause_max_ms,omitempty"`
	CPU          *units.Duration `json:"cpu_ms,omitempty"`
	// Allocated is what led up to them; for a whole process, all that it allocated.
	Allocated *units.Bytes `json:"allocated_bytes,omitempty"`
	// Copied is how much the collector itself grew the heap, by copying live objects. It is not in Allocated.
	Copied   units.Bytes  `json:"copied_bytes,omitempty"`
	Freed    *units.Bytes `json:"freed_bytes,omitempty"`
	PeakHeap *units.Bytes `json:"peak_heap_bytes,omitempty"`

	withPause int
}

// Group is the collections of one generation, "young" or "full", or of one cause.
type Group struct {
	Name string `json:"name"`
	Stats
}

// Collection is one garbage collection.
type Collection struct {
	// Number counts the process's collections from 1.
	Number     int             `json:"number"`
	Ts         int64           `json:"ts_ns"`
	Dur        units.Duration  `json:"duration_ms"`
	Unfinished bool            `json:"unfinished,omitempty"`
	Long       bool            `json:"long,omitempty"`
	Cause      android.GCCause `json:"cause"`
	Generation string          `json:"generation"`
	Collector  string          `json:"collector"`
	Tid        int             `json:"tid"`
	Thread     string          `json:"thread,omitempty"`
	// Pause is the sum of the times in which every thread was stopped. Suspending is the part of it
	// spent waiting for them to stop.
	Pause      *units.Duration `json:"pause_ms,omitempty"`
	Suspending units.Duration  `json:"suspending_ms,omitempty"`
	Concurrent *units.Duration `json:"concurrent_ms,omitempty"`
	CPU        *units.Duration `json:"cpu_ms,omitempty"`
	// Runnable is the time that the collector waited for a CPU.
	Runnable *units.Duration `json:"runnable_ms,omitempty"`
	Phases   []Phase         `json:"phases,omitempty"`
	// Allocated is what the app added to the heap since the previous collection began.
	Allocated  *units.Bytes `json:"allocated_bytes,omitempty"`
	Copied     units.Bytes  `json:"copied_bytes,omitempty"`
	HeapBefore *units.Bytes `json:"heap_before_bytes,omitempty"`
	HeapPeak   *units.Bytes `json:"heap_peak_bytes,omitempty"`
	HeapAfter  *units.Bytes `json:"heap_after_bytes,omitempty"`
	// Caller, Growth and Stacks say what caused it. Each tells whether it is measured or inferred.
	Caller *Caller          `json:"caller,omitempty"`
	Growth *HeapGrowth      `json:"growth,omitempty"`
	Stacks *AllocatedStacks `json:"stacks,omitempty"`
}

// Phase is a step of the collector. Steps of one name are added up.
type Phase struct {
	Name string         `json:"name"`
	Dur  units.Duration `json:"duration_ms"`
}

func analyze(s *analysis.Scope, out *analysis.Output) analysis.Result {
	if len(s.Processes) == 0 {
		out.Absent(analysis.NoProcess)
		return nil
	}
	collections, waits := map[trace.ProcessID][]android.Collection{}, map[trace.ProcessID][]android.GCWait{}
	for _, c := range s.Collections() {
		collections[c.Process] = append(collections[c.Process], c)
	}
	for _, wait := range s.GCWaits() {
		process := s.Trace.Threads[wait.Thread].Process
		waits[process] = append(waits[process], wait)
	}
	gc := &Result{Threshold: s.GCThreshold, Processes: []Process{}}
	dumps := newJavaDumps(s)
	for i := range s.Trace.Processes {
		id := trace.ProcessID(i)
		if s.Trace.Processes[id].PID == 0 {
			continue // a driver may write any marker from an interrupt of the idle task
		}
		if len(collections[id])+len(waits[id]) > 0 || s.Covers(id) && len(android.HeapSamples(s.Trace, id)) > 0 {
			gc.Processes = append(gc.Processes, processGC(s, id, collections[id], waits[id], dumps))
		}
	}
	slices.SortStableFunc(gc.Processes, func(a, b Process) int {
		return cmp.Or(trueFirst(a.Covered, b.Covered), cmp.Compare(b.Time, a.Time), cmp.Compare(orZero(b.Allocated), orZero(a.Allocated)))
	})
	measureGC(s, out, gc)
	findGC(s, out, gc)
	return gc
}

func processGC(s *analysis.Scope, id trace.ProcessID, events []android.Collection, waits []android.GCWait, dumps *javaDumps) Process {
	life := s.Life(id)
	p := Process{ProcessRef: s.ProcessRef(id), Covered: s.Covers(id), Observed: units.Duration(life.Dur()), id: id}
	heap := newHeapHistory(s, id, events)
	since := life.Start
	for i := range events {
		c := readCollection(s, &events[i])
		c.Number, c.Copied = i+1, heap.copied[i]
		attribute(s, &c, &events[i], trace.Span{Start: since, End: c.Ts}, heap, dumps)
		since = c.Ts
		p.add(&c)
		p.ByGeneration, p.ByCause = addToGroup(p.ByGeneration, c.Generation, &c), addToGroup(p.ByCause, string(c.Cause), &c)
		p.Collections = append(p.Collections, c)
	}
	p.Allocated, p.PeakHeap = heap.allocated(s.Window), heap.peak
	p.Growth, p.Stacks = heap.growth(s.Window, listedOverall), dumps.overall(id)
	p.Waiters, p.worstWait = gcWaiters(s, waits)
	for _, wait := range waits {
		if s.Trace.IsMainThread(wait.Thread) {
			p.mainWaits = append(p.mainWaits, path.On(wait.Thread, wait.Span))
		}
	}
	p.Frames = gcFrames(s, id, events, waits)
	p.cpuTime = s.ProcessTime(id)
	p.setRates()
	if len(p.Collections) > maxListedCollections {
		slices.SortStableFunc(p.Collections, func(a, b Collection) int { return cmp.Compare(b.Dur, a.Dur) })
		p.Collections = p.Collections[:maxListedCollections]
		slices.SortFunc(p.Collections, func(a, b Collection) int { return a.Number - b.Number })
	}
	return p
}

func (p *Process) setRates() {
	p.PerMinute = units.Round(float64(p.Count) * 60 / p.Observed.Seconds())
	if p.Count == 0 {
		p.Concurrent, p.Pause, p.LongestPause = new(units.Duration), new(units.Duration), new(units.Duration)
		if p.cpuTime > 0 {
			p.CPU = new(units.Duration)
		}
	}
	if p.Pause != nil {
		p.Paused = new(units.Share(*p.Pause, p.Observed))
	}
	if p.CPU != nil && p.cpuTime > 0 {
		p.CPUShare = new(units.Share(*p.CPU, p.cpuTime))
	}
	if p.Allocated != nil {
		p.AllocationRate = new(units.Round(p.Allocated.MB() / p.Observed.Seconds()))
	}
}

func readCollection(s *analysis.Scope, event *android.Collection) Collection {
	thread := s.ThreadRef(event.Thread)
	c := Collection{
		Ts: event.Span.Start, Dur: units.Duration(event.Span.Dur()), Unfinished: event.Unfinished,
		Cause: event.Cause, Generation: "full", Collector: event.Collector, Tid: thread.Tid, Thread: thread.Thread,
		Suspending: units.Duration(event.Suspending),
		HeapBefore: heapSize(s, event.Before), HeapPeak: heapSize(s, event.Peak), HeapAfter: heapSize(s, event.After),
	}
	c.Long = units.Duration(s.WholeCollection(event).Dur()) >= s.GCThreshold
	if event.Young {
		c.Generation = "young"
	}
	if len(event.Pauses) > 0 {
		c.Pause = new(units.Duration(event.Pause()))
		c.Concurrent = new(c.Dur - *c.Pause)
	}
	for _, id := range event.Phases {
		name := s.Trace.SliceName(id)
		i := slices.IndexFunc(c.Phases, func(phase Phase) bool { return phase.Name == name })
		if i < 0 {
			i, c.Phases = len(c.Phases), append(c.Phases, Phase{Name: name})
		}
		c.Phases[i].Dur += units.Duration(s.Trace.SliceSpan(id).Overlap(event.Span))
	}
	if len(s.Trace.StatesOverlapping(event.Thread, event.Span)) > 0 {
		c.CPU = new(units.Duration(s.Trace.TimeIn(event.Thread, event.Span, trace.State.IsRunning)))
		if s.Evidence.Has(evidence.Wakeups) {
			c.Runnable = new(units.Duration(s.Trace.TimeIn(event.Thread, event.Span, trace.State.IsRunnable)))
		}
	}
	return c
}

func heapSize(s *analysis.Scope, sample trace.CounterID) *units.Bytes {
	if sample == trace.NoCounter {
		return nil
	}
	return new(units.Bytes(android.HeapBytes(s.Trace, sample)))
}

func (g *Stats) add(c *Collection) {
	one := Stats{
		Count: 1, Time: c.Dur, Longest: c.Dur, Concurrent: c.Concurrent, Pause: c.Pause, LongestPause: c.Pause,
		CPU: c.CPU, Allocated: c.Allocated, Copied: c.Copied, PeakHeap: c.HeapPeak,
	}
	if c.Long {
		one.Long = 1
	}
	if c.Pause != nil {
		one.withPause = 1
	}
	if c.HeapPeak != nil && c.HeapAfter != nil {
		one.Freed = new(max(*c.HeapPeak-c.Copied-*c.HeapAfter, 0))
	}
	g.merge(one)
}

func (g *Stats) merge(other Stats) {
	g.Count += other.Count
	g.Long += other.Long
	g.Copied += other.Copied
	g.withPause += other.withPause
	g.Time, g.Longest = g.Time+other.Time, max(g.Longest, other.Longest)
	g.Concurrent, g.CPU = sumKnown(g.Concurrent, other.Concurrent), sumKnown(g.CPU, other.CPU)
	g.Pause, g.LongestPause = sumKnown(g.Pause, other.Pause), maxKnown(g.LongestPause, other.LongestPause)
	g.Allocated, g.Freed = sumKnown(g.Allocated, other.Allocated), sumKnown(g.Freed, other.Freed)
	g.PeakHeap = maxKnown(g.PeakHeap, other.PeakHeap)
	if g.withPause > 0 {
		g.MeanPause = new(*g.Pause / units.Duration(g.withPause))
	}
}

func addToGroup(groups []Group, name string, c *Collection) []Group {
	i, found := slices.BinarySearchFunc(groups, name, func(g Group, name string) int { return cmp.Compare(g.Name, name) })
	if !found {
		groups = slices.Insert(groups, i, Group{Name: name})
	}
	groups[i].add(c)
	return groups
}

// sumKnown adds figures of which either may not have been measured.
func sumKnown[N ~int64](a, b *N) *N {
	if a == nil && b == nil {
		return nil
	}
	return new(orZero(a) + orZero(b))
}

func maxKnown[N ~int64](a, b *N) *N {
	if a == nil && b == nil {
		return nil
	}
	return new(max(orZero(a), orZero(b)))
}

func orZero[N ~int64 | ~float64](value *N) N {
	if value == nil {
		return 0
	}
	return *value
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
