package analysis

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/r8"
	"github.com/capture/capture/internal/testenv"
	"github.com/capture/capture/internal/trace"
	"github.com/capture/capture/internal/tracegen"
)

// javaApp writes what ART does for com.example. Its times are milliseconds into a trace of 10 s.
// No public trace has a mark-compact collection or Java allocations, so these follow ART's source.
type javaApp struct {
	*tracegen.Trace
	main, daemon, worker *tracegen.Thread
}

func nanosIn(ms float64) int64 { return 100*tracegen.Sec + int64(ms*tracegen.Ms) }

func newJavaApp() javaApp {
	g := tracegen.New()
	main := g.Process(100, "com.example")
	main.Instant(nanosIn(0), "start")
	main.Instant(nanosIn(10000), "end")
	return javaApp{g, main, main.Thread(101, "HeapTaskDaemon"), main.Thread(102, "decoder")}
}

func (javaApp) slice(thread *tracegen.Thread, from, to float64, name string) {
	thread.Slice(nanosIn(from), nanosIn(to)-nanosIn(from), name)
}

func (javaApp) heap(thread *tracegen.Thread, at float64, kb int64) {
	thread.Counter(nanosIn(at), android.HeapCounter, kb)
}

// copyingGC writes a collection whose flip takes 3 ms, of which the first 2 are the pause.
func (a javaApp) copyingGC(thread *tracegen.Thread, from, to float64, name string) {
	a.slice(thread, from, to, name+" concurrent copying GC")
	a.slice(thread, from+1, from+4, "FlipThreadRoots")
	a.slice(thread, from+1, from+4, "ThreadListFlip")
	a.slice(thread, from+1.5, from+2.5, "(Paused)FlipCallback")
	a.slice(thread, from+1.75, from+2, "(Paused)SetFromSpace")
	a.slice(thread, from+2.5, from+3, "ResumeRunnableThreads")
	a.slice(thread, from+3, from+4, "FlipOtherThreads")
	a.slice(thread, from+4, to-1, "CopyingPhase")
}

func (a javaApp) analyze(t *testing.T, o Options) *Report {
	t.Helper()
	tr, err := trace.Read(t.Context(), bytes.NewReader(a.Bytes()), LoadOptions())
	if err != nil {
		t.Fatal(err)
	}
	o.Apps, o.Only = []string{"com.example"}, []Topic{TopicGC, TopicRuntime, TopicStacks}
	return analyzeKnownMetrics(t, tr, o)
}

func analyzeKnownMetrics(t *testing.T, tr *trace.Trace, o Options) *Report {
	t.Helper()
	r, err := Analyze(t.Context(), tr, o)
	if err != nil {
		t.Fatal(err)
	}
	for name := range r.Metrics {
		if _, ok := LookupMetric(name); !ok {
			t.Errorf("the metric %s is not listed", name)
		}
	}
	return r
}

func analyzePublicTrace(t *testing.T, name string, only Topic) *Report {
	t.Helper()
	tr, err := trace.Load(t.Context(), testenv.Shared(t, "traces/"+name+".pftrace"), LoadOptions())
	if err != nil {
		t.Fatal(err)
	}
	return analyzeKnownMetrics(t, tr, Options{Only: []Topic{only}})
}

func expectMetricValues(t *testing.T, r *Report, want Metrics) {
	t.Helper()
	for name, value := range want {
		if got, ok := r.Metrics[name]; !ok || got != value {
			t.Errorf("%s is %v (%s), want %v", name, got, r.WhyNotMeasured(name), value)
		}
	}
}

func expectFindingText(t *testing.T, r *Report, id string, texts ...string) {
	t.Helper()
	i := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.ID == id })
	if i < 0 {
		t.Fatalf("no finding %s among %+v", id, r.Findings)
	}
	whole := r.Findings[i].Summary + " " + strings.Join(r.Findings[i].Causes, " ")
	for _, text := range texts {
		if !strings.Contains(whole, text) {
			t.Errorf("%q lacks %q", whole, text)
		}
	}
}

func TestGCFigures(t *testing.T) {
	a := newJavaApp()
	a.heap(a.main, 10, 1000)
	a.slice(a.main, 20, 40, "Choreographer#doFrame 1")
	a.slice(a.main, 21, 30, "inflate")
	a.slice(a.main, 22, 24, "Lcom/example/Row;")
	a.heap(a.main, 23, 7000)
	a.heap(a.worker, 50, 9000)
	a.copyingGC(a.daemon, 100, 150, "Background young")
	a.daemon.Run(nanosIn(100), 40*tracegen.Ms, 0, tracegen.Sleeping)
	a.heap(a.worker, 120, 10000)
	a.heap(a.daemon, 150.1, 2000)
	a.copyingGC(a.daemon, 1000, 1300, "CollectorTransition")
	a.heap(a.daemon, 1100, 2256)
	a.heap(a.daemon, 1300.1, 1500)
	a.main.Run(nanosIn(2000), 360*tracegen.Ms, 0, tracegen.Sleeping)

	r := a.analyze(t, Options{})
	expectMetricValues(t, r, Metrics{
		"gc.count": 2, "gc.young_count": 1, "gc.full_count": 1, "gc.long_count": 1, "gc.rate_per_min": 12,
		"gc.time_ms": 350, "gc.concurrent_ms": 346, "gc.pause_total_ms": 4, "gc.pause_mean_ms": 2, "gc.pause_max_ms": 2, "gc.paused_pct": 0.04,
		"gc.cpu_ms": 40, "gc.cpu_pct": 10, "gc.allocated_mb": 9.216, "gc.allocation_mb_per_s": 0.922, "gc.peak_heap_mb": 10.24,
	})
	first := r.GC.Processes[0].Collections[0]
	if *first.HeapBefore != 9000*1024 || *first.HeapPeak != 10000*1024 || *first.HeapAfter != 2000*1024 || first.Caller != nil {
		t.Errorf("the heap went %v, %v, %v; caller %v", first.HeapBefore, first.HeapPeak, first.HeapAfter, first.Caller)
	}
	if second := r.GC.Processes[0].Collections[1]; second.Copied != 256*1024 || *second.Allocated != 1000*1024 {
		t.Errorf("the collector copied %v, after %v was allocated", second.Copied, second.Allocated)
	}
	want := []string{"The heap grew 6.1 MB by main (100) in Choreographer#doFrame > inflate, 2.0 MB by decoder (102) (inferred)."}
	if diff := cmp.Diff(want, first.Explain()); diff != "" {
		t.Error(diff)
	}
	expectFindingText(t, r, "gc_long", "took 300.0 ms, but paused the process for only 2.0 ms", "CopyingPhase, 295.0 ms")
	expectMetricValues(t, a.analyze(t, Options{GCThreshold: 50 * time.Millisecond}), Metrics{"gc.long_count": 2})
}

func TestMarkCompactHasTwoPauses(t *testing.T) {
	for name, end := range map[string]float64{"whole": 200, "closed before its compaction": 150} {
		a := newJavaApp()
		a.slice(a.daemon, 100, end, "Background concurrent mark compact GC")
		a.slice(a.daemon, 101, 120, "MarkingPhase")
		a.slice(a.daemon, 120, 129, "Suspending mutator threads")
		a.slice(a.daemon, 129, 133, "Mutator threads suspended for ScopedPause")
		a.slice(a.daemon, 130, 132, "(Paused)MarkingPause")
		a.slice(a.daemon, 133, 134, "Resuming mutator threads")
		a.slice(a.daemon, 134, 140, "ReclaimPhase")
		a.slice(a.daemon, 140, 150, "ThreadListFlip")
		a.slice(a.daemon, 140, 141, "ThreadFlipSuspendAll")
		a.slice(a.daemon, 141, 143, "CompactionPause")
		a.slice(a.daemon, 143, 144, "Resuming mutator threads")
		a.slice(a.daemon, 144, 150, "RunningThreadFlips")
		a.slice(a.daemon, 150, 200, "CompactionPhase")
		a.heap(a.daemon, 200.1, 500)
		t.Run(name, func(t *testing.T) {
			r := a.analyze(t, Options{})
			expectMetricValues(t, r, Metrics{"gc.count": 1, "gc.time_ms": 100, "gc.pause_total_ms": 17, "runtime.suspension_ms": 17})
			expectFindingText(t, r, "gc_pause", "17.0 ms", "10.0 ms of that was spent waiting")
		})
	}
}

func TestGCNestedInAnAppSlice(t *testing.T) {
	a := newJavaApp()
	render := a.main.Thread(103, "RenderThread")
	for i, from := range []float64{100, 500} {
		id := string(rune('1' + i))
		a.slice(a.main, from, from+80, "Choreographer#doFrame "+id)
		a.slice(render, from+80, from+85, "DrawFrames "+id)
	}
	a.slice(a.main, 105, 175, "decodeBitmap")
	a.copyingGC(a.main, 110, 170, "Alloc")
	a.slice(a.worker, 120, 170, "GC: Wait For Completion Alloc")
	a.slice(a.daemon, 130, 170, "GC: Wait For Completion Background")
	a.slice(a.worker, 900, 990, "trimCache")
	a.copyingGC(a.worker, 910, 980, "Explicit")

	r := a.analyze(t, Options{})
	expectMetricValues(t, r, Metrics{"gc.count": 2, "gc.main_wait_ms": 60, "gc.wait_ms": 180, "gc.overlapping_frames": 1})
	expectFindingText(t, r, "gc_blocked_main", "ran a garbage collection itself for 60.0 ms", "main (100) in Choreographer#doFrame 1 > decodeBitmap (measured)")
	process := r.GC.Processes[0]
	if caller := process.Collections[1].Caller; caller.Basis != Measured || caller.Tid != 102 || !slices.Equal(caller.Slices, []string{"trimCache"}) {
		t.Errorf("the explicit collection's caller is %+v", caller)
	}
	if frame := process.Frames.Worst[0]; frame.Held != 60*Millisecond || process.Frames.Total != 2 {
		t.Errorf("of %d frames, the worst was held for %s", process.Frames.Total, frame.Held)
	}
	if _, ok := r.Metrics["gc.allocated_mb"]; ok || r.WhyNotMeasured("gc.allocated_mb") == "" {
		t.Error("allocation without a heap counter should be absent, with a reason")
	}
}

func TestStacksThatAllocatedBetweenCollections(t *testing.T) {
	mapping, err := r8.Read("mapping.txt", strings.NewReader("com.example.Feed -> a.b:\n    void parse() -> c\n"))
	if err != nil {
		t.Fatal(err)
	}
	const allocator = "/apex/com.android.art/lib64/libart.so!art_quick_alloc_object_resolved_region_tlab"
	parse, bind := tracegen.Stack{"run", "a.b.c", allocator}, tracegen.Stack{"run", "bind", allocator}
	analyze := func(dumps map[float64][2]int64) *Report {
		a := newJavaApp()
		profiler := a.Profiler(0)
		for i := range 6 {
			a.copyingGC(a.daemon, float64(1000*i+1010), float64(1000*i+1050), "Background young")
		}
		for _, at := range []float64{1000, 2000, 9000} {
			if sizes, ok := dumps[at]; ok {
				profiler.Dump(nanosIn(at), tracegen.HeapDump{PID: 100, Heap: tracegen.JavaHeap, Allocations: []tracegen.Allocation{
					{Stack: parse, Bytes: sizes[0], Count: 1}, {Stack: bind, Bytes: sizes[1], Count: 1},
				}})
			}
		}
		return a.analyze(t, Options{Mapping: mapping})
	}
	r := analyze(map[float64][2]int64{1000: {9e6, 1e6}, 2000: {10e6, 21e6}})
	for i, want := range []string{"com.example.Feed.parse < run", "bind < run"} {
		if stacks := r.GC.Processes[0].Collections[i].Stacks; stacks.Basis != Measured || stacks.Top[0].Site(3) != want {
			t.Errorf("collection %d is put down to %+v, want %s, measured", i+1, stacks, want)
		}
	}
	expectFindingText(t, r, "gc_pressure", "6 garbage collections", "bind < run: 21.0 MB, 68% (measured)")
	expectMetricValues(t, r, Metrics{"stacks.java_allocated_mb": 31})

	process := analyze(map[float64][2]int64{9000: {9e6, 1e6}}).GC.Processes[0]
	if one := process.Collections[1].Stacks; one.Basis != Inferred || one.Top[0].Allocated != 1e6 || process.Stacks.Basis != Measured {
		t.Errorf("one late dump gives %+v for a collection, and %+v for the process", one, process.Stacks)
	}
}

func TestGCThatWasNotTracedIsNotZero(t *testing.T) {
	a := newJavaApp()
	if r := a.analyze(t, Options{}); r.GC != nil || !strings.Contains(r.WhyNotMeasured("gc.count"), "--preset gc") {
		t.Errorf("without the runtime's events there is %+v, because %q", r.GC, r.WhyNotMeasured("gc.count"))
	}
	a.heap(a.main, 10, 1000)
	expectMetricValues(t, a.analyze(t, Options{}), Metrics{"gc.count": 0, "gc.pause_max_ms": 0})

	a.daemon.Begin(nanosIn(9900), "Background concurrent copying GC")
	r := a.analyze(t, Options{})
	if c := r.GC.Processes[0].Collections[0]; !c.Unfinished || c.Pause != nil || r.WhyNotMeasured("gc.pause_max_ms") == "" {
		t.Errorf("a collection that was cut short is %+v", c)
	}
}

func TestLongConcurrentGCOnAPixel(t *testing.T) {
	r := analyzePublicTrace(t, "a12-pixel6-power-rails-gc", TopicGC)
	i := slices.IndexFunc(r.GC.Processes, func(p ProcessGC) bool { return p.Pid == 21334 })
	if i < 0 {
		t.Fatal("pid 21334 has no collection")
	}
	if c := r.GC.Processes[i].Collections[0]; *c.Pause <= 0 || *c.Pause >= 2*Millisecond || c.Cause != android.GCCollectorTransition {
		t.Errorf("the %s collection paused for %s", c.Cause, c.Pause)
	}
	expectFindingText(t, r, "gc_long", "21334", "took 319.4 ms", "CopyingPhase, 282.7 ms")
}
