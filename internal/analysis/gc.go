package analysis

import (
	"cmp"
	"slices"

	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/trace"
)

// maxListedCollections bounds a process's list of collections. Of more, the longest are listed.
const maxListedCollections = 2000

// GC is the garbage collections of each process.
type GC struct {
	// Threshold is the duration from which a collection is long.
	Threshold Duration `json:"threshold_ms"`
	// Processes has the app's first, then any other that collected, each by falling time in GC.
	Processes []ProcessGC `json:"processes"`
}

// ProcessGC is one process's collections and Java heap. A figure that is nil was not measured:
// pauses need the collector's own slices, CPU needs scheduling, and sizes need the heap counter.
type ProcessGC struct {
	ProcessRef
	// Covered reports that the report, and so its metrics, is about this process.
	Covered bool `json:"covered"`
	// Observed is how much of the trace the process lived through. Rates and Paused are relative to it.
	Observed Duration `json:"observed_ms"`
	GCStats
	PerMinute float64  `json:"collections_per_min"`
	Paused    *Percent `json:"paused_pct,omitempty"`
	// CPUShare is the collector's part of the process's CPU time.
	CPUShare *Percent `json:"cpu_pct,omitempty"`
	// AllocationRate is in MB a second.
	AllocationRate *float64 `json:"allocation_mb_per_s,omitempty"`

	ByGeneration []GCGroup `json:"by_generation,omitempty"`
	ByCause      []GCGroup `json:"by_cause,omitempty"`
	// Collections are in time order.
	Collections []Collection `json:"collections,omitempty"`
	// Waiters are the threads that collections held up, beyond the pauses: the main thread first.
	Waiters []GCWaiter `json:"waiters,omitempty"`
	// Frames is nil when the process drew none.
	Frames *GCFrames `json:"frames,omitempty"`
	// Growth and Stacks say who allocated, over the whole trace.
	Growth *HeapGrowth      `json:"growth,omitempty"`
	Stacks *AllocatedStacks `json:"stacks,omitempty"`

	id        trace.ProcessID
	cpuTime   Duration
	worstWait *android.GCWait // the main thread's
}

// GCStats sums up some collections.
type GCStats struct {
	Count int `json:"count"`
	// Long counts those over the threshold.
	Long int `json:"long_count"`
	// Time is the collections' whole length, which is Pause plus Concurrent.
	Time         Duration  `json:"time_ms"`
	Longest      Duration  `json:"longest_ms"`
	Concurrent   *Duration `json:"concurrent_ms,omitempty"`
	Pause        *Duration `json:"pause_total_ms,omitempty"`
	MeanPause    *Duration `json:"pause_mean_ms,omitempty"`
	LongestPause *Duration `json:"pause_max_ms,omitempty"`
	CPU          *Duration `json:"cpu_ms,omitempty"`
	// Allocated is what led up to them; for a whole process, all that it allocated.
	Allocated *Bytes `json:"allocated_bytes,omitempty"`
	// Copied is how much the collector itself grew the heap, by copying live objects. It is not in Allocated.
	Copied   Bytes  `json:"copied_bytes,omitempty"`
	Freed    *Bytes `json:"freed_bytes,omitempty"`
	PeakHeap *Bytes `json:"peak_heap_bytes,omitempty"`

	withPause int
}

// GCGroup is the collections of one generation, "young" or "full", or of one cause.
type GCGroup struct {
	Name string `json:"name"`
	GCStats
}

// Collection is one garbage collection.
type Collection struct {
	// Number counts the process's collections from 1.
	Number     int             `json:"number"`
	Ts         int64           `json:"ts_ns"`
	Dur        Duration        `json:"duration_ms"`
	Unfinished bool            `json:"unfinished,omitempty"`
	Long       bool            `json:"long,omitempty"`
	Cause      android.GCCause `json:"cause"`
	Generation string          `json:"generation"`
	Collector  string          `json:"collector"`
	Tid        int             `json:"tid"`
	Thread     string          `json:"thread,omitempty"`
	// Pause is the sum of the times in which every thread was stopped. Suspending is the part of it
	// spent waiting for them to stop.
	Pause      *Duration `json:"pause_ms,omitempty"`
	Suspending Duration  `json:"suspending_ms,omitempty"`
	Concurrent *Duration `json:"concurrent_ms,omitempty"`
	CPU        *Duration `json:"cpu_ms,omitempty"`
	// Runnable is the time that the collector waited for a CPU.
	Runnable *Duration `json:"runnable_ms,omitempty"`
	Phases   []GCPhase `json:"phases,omitempty"`
	// Allocated is what the app added to the heap since the previous collection began.
	Allocated  *Bytes `json:"allocated_bytes,omitempty"`
	Copied     Bytes  `json:"copied_bytes,omitempty"`
	HeapBefore *Bytes `json:"heap_before_bytes,omitempty"`
	HeapPeak   *Bytes `json:"heap_peak_bytes,omitempty"`
	HeapAfter  *Bytes `json:"heap_after_bytes,omitempty"`
	// Caller, Growth and Stacks say what caused it. Each tells whether it is measured or inferred.
	Caller *GCCaller        `json:"caller,omitempty"`
	Growth *HeapGrowth      `json:"growth,omitempty"`
	Stacks *AllocatedStacks `json:"stacks,omitempty"`
}

// GCPhase is a step of the collector. Steps of one name are added up.
type GCPhase struct {
	Name string   `json:"name"`
	Dur  Duration `json:"duration_ms"`
}

func analyzeGC(s *scope, out *section) *GC {
	if !s.tracesART() {
		out.absent("the trace has no events of the Java runtime; record with --preset gc")
		return nil
	}
	if len(s.processes) == 0 {
		out.absent("the app has no process in the trace")
		return nil
	}
	all := s.collections()
	collections, waits := map[trace.ProcessID][]android.Collection{}, map[trace.ProcessID][]android.GCWait{}
	for _, c := range all {
		collections[c.Process] = append(collections[c.Process], c)
	}
	for _, wait := range android.GCWaits(s.t, all) {
		process := s.t.Threads[wait.Thread].Process
		waits[process] = append(waits[process], wait)
	}
	gc := &GC{Threshold: s.gcThreshold, Processes: []ProcessGC{}}
	dumps := newJavaDumps(s)
	for i := range s.t.Processes {
		id := trace.ProcessID(i)
		if len(collections[id])+len(waits[id]) > 0 || s.covers(id) && len(android.HeapSamples(s.t, id)) > 0 {
			gc.Processes = append(gc.Processes, s.processGC(id, collections[id], waits[id], dumps))
		}
	}
	slices.SortStableFunc(gc.Processes, func(a, b ProcessGC) int {
		return cmp.Or(trueFirst(a.Covered, b.Covered), cmp.Compare(b.Time, a.Time), cmp.Compare(orZero(b.Allocated), orZero(a.Allocated)))
	})
	s.measureGC(out, gc)
	s.findGC(out, gc)
	return gc
}

// tracesART reports whether the dalvik category was on, so that no event means that none happened.
func (s *scope) tracesART() bool {
	return slices.Contains(s.t.Setup.AtraceCategories, "dalvik") && s.t.Slices.Len() > 0 || len(s.collections()) > 0 ||
		slices.ContainsFunc(s.t.Tracks, func(track trace.Track) bool { return track.Name == android.HeapCounter })
}

func (s *scope) processGC(id trace.ProcessID, events []android.Collection, waits []android.GCWait, dumps *javaDumps) ProcessGC {
	life := s.lifeInTrace(id)
	p := ProcessGC{ProcessRef: s.processRef(id), Covered: s.covers(id), Observed: Duration(life.Dur()), id: id}
	heap := newHeapHistory(s, id, events)
	since := life.Start
	for i := range events {
		c := s.describeCollection(&events[i])
		c.Number, c.Copied = i+1, heap.copied[i]
		s.attribute(&c, &events[i], trace.Span{Start: since, End: c.Ts}, heap, dumps)
		since = c.Ts
		p.add(&c)
		p.ByGeneration, p.ByCause = addToGroup(p.ByGeneration, c.Generation, &c), addToGroup(p.ByCause, string(c.Cause), &c)
		p.Collections = append(p.Collections, c)
	}
	p.Allocated, p.PeakHeap = heap.allocated(s.t.Span), heap.peak
	p.Growth, p.Stacks = heap.growth(s.t.Span, listedOverall), dumps.overall(id)
	p.Waiters, p.worstWait = s.gcWaiters(waits)
	p.Frames = s.gcFrames(id, events, waits)
	p.cpuTime = s.cpuTimeOf(id)
	p.setRates()
	if len(p.Collections) > maxListedCollections {
		slices.SortStableFunc(p.Collections, func(a, b Collection) int { return cmp.Compare(b.Dur, a.Dur) })
		p.Collections = p.Collections[:maxListedCollections]
		slices.SortFunc(p.Collections, func(a, b Collection) int { return a.Number - b.Number })
	}
	return p
}

func (s *scope) cpuTimeOf(processes ...trace.ProcessID) (sum Duration) {
	for _, id := range processes {
		for _, thread := range s.t.Processes[id].Threads {
			sum += Duration(s.t.Threads[thread].CPUTime)
		}
	}
	return sum
}

// lifeInTrace returns the part of the trace in which a process existed.
func (s *scope) lifeInTrace(id trace.ProcessID) trace.Span {
	process := &s.t.Processes[id]
	start := max(s.t.Span.Start, process.Start)
	return trace.Span{Start: start, End: max(start+1, min(s.t.Span.End, cmp.Or(process.End, s.t.Span.End)))}
}

func (p *ProcessGC) setRates() {
	p.PerMinute = round(float64(p.Count) * 60 / p.Observed.Seconds())
	if p.Count == 0 {
		p.Concurrent, p.Pause, p.LongestPause = new(Duration), new(Duration), new(Duration)
		if p.cpuTime > 0 {
			p.CPU = new(Duration)
		}
	}
	if p.Pause != nil {
		p.Paused = new(Share(*p.Pause, p.Observed))
	}
	if p.CPU != nil && p.cpuTime > 0 {
		p.CPUShare = new(Share(*p.CPU, p.cpuTime))
	}
	if p.Allocated != nil {
		p.AllocationRate = new(round(p.Allocated.MB() / p.Observed.Seconds()))
	}
}

func (s *scope) describeCollection(event *android.Collection) Collection {
	thread := s.threadRef(event.Thread)
	c := Collection{
		Ts: event.Span.Start, Dur: Duration(event.Span.Dur()), Unfinished: event.Unfinished,
		Cause: event.Cause, Generation: "full", Collector: event.Collector, Tid: thread.Tid, Thread: thread.Thread,
		Suspending: Duration(event.Suspending),
		HeapBefore: s.heapSize(event.Before), HeapPeak: s.heapSize(event.Peak), HeapAfter: s.heapSize(event.After),
	}
	c.Long = c.Dur >= s.gcThreshold
	if event.Young {
		c.Generation = "young"
	}
	if len(event.Pauses) > 0 {
		c.Pause = new(Duration(event.Pause()))
		c.Concurrent = new(c.Dur - *c.Pause)
	}
	for _, id := range event.Phases {
		name := s.t.SliceName(id)
		i := slices.IndexFunc(c.Phases, func(phase GCPhase) bool { return phase.Name == name })
		if i < 0 {
			i, c.Phases = len(c.Phases), append(c.Phases, GCPhase{Name: name})
		}
		c.Phases[i].Dur += Duration(s.t.SliceSpan(id).Overlap(event.Span))
	}
	if states := s.t.StatesOverlapping(event.Thread, event.Span); len(states) > 0 {
		c.CPU, c.Runnable = new(Duration), new(Duration)
		for _, id := range states {
			switch state := s.t.States.At(id); {
			case state.Dur == trace.Unfinished:
			case state.State == trace.Running:
				*c.CPU += Duration(s.t.SpanOf(state.TS, state.Dur).Overlap(event.Span))
			case state.State.IsRunnable():
				*c.Runnable += Duration(s.t.SpanOf(state.TS, state.Dur).Overlap(event.Span))
			}
		}
	}
	return c
}

func (s *scope) heapSize(sample trace.CounterID) *Bytes {
	if sample == trace.NoCounter {
		return nil
	}
	return new(Bytes(android.HeapBytes(s.t, sample)))
}

func (g *GCStats) add(c *Collection) {
	one := GCStats{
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

func (g *GCStats) merge(other GCStats) {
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
		g.MeanPause = new(*g.Pause / Duration(g.withPause))
	}
}

func addToGroup(groups []GCGroup, name string, c *Collection) []GCGroup {
	i, found := slices.BinarySearchFunc(groups, name, func(g GCGroup, name string) int { return cmp.Compare(g.Name, name) })
	if !found {
		groups = slices.Insert(groups, i, GCGroup{Name: name})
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
