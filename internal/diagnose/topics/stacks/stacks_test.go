package stacks_test

import (
	"strings"
	"testing"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics/stacks"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

var resultOf = analysis.ResultOf[*stacks.Result]

func TestHottestFunctionsAreTheApps(t *testing.T) {
	a := scene.NewJavaApp()
	profiler, other := a.Profiler(100), a.Process(200, "com.other")
	profiler.Sample(scene.At(1), other, tracegen.Stack{"spin"})
	if r := a.Analyze(t, analysis.Options{}); resultOf(r) != nil || !strings.Contains(r.NotMeasured.Why("stacks.cpu_samples"), "other processes") {
		t.Errorf("another process's samples gave %+v", resultOf(r))
	}
	for i := range 40 {
		stack := tracegen.Stack{"_ZN3app6decodeEv", "/system/lib64/libz.so!inflate"}
		profiler.Sample(scene.At(float64(10*i+2)), a.Main, stack[:1+min(i%4, 1)])
	}
	r := a.Analyze(t, analysis.Options{})
	if got, want := resultOf(r).CPU.Hottest[0], (stacks.HotFunction{"inflate", "libz.so", 30, 75, 30, 75}); got != want {
		t.Errorf("the hottest is %+v, want %+v", got, want)
	}
	if got, want := resultOf(r).CPU.InApp[0], (stacks.HotFunction{"app::decode", "libapp.so", 10, 25, 40, 100}); got != want {
		t.Errorf("the app's hottest is %+v, want %+v", got, want)
	}
	scene.WantFinding(t, r, "hot_function", "75% of 40 CPU samples were in inflate")
}

func TestRetainedMemoryLeadsToTheApp(t *testing.T) {
	a := scene.NewJavaApp()
	leak := tracegen.Stack{"loadFont"}
	for _, name := range []string{"f", "e", "d", "c", "b", "a", "_Znwm", "malloc"} {
		leak = append(leak, "/system/lib64/libtext.so!"+name)
	}
	a.Profiler(0).Dump(scene.At(5000), tracegen.HeapDump{PID: 100, Heap: tracegen.NativeHeap, Allocations: []tracegen.Allocation{
		{Stack: leak, Bytes: 12e6, Count: 3},
		{Stack: tracegen.Stack{"scratch", "malloc"}, Bytes: 90e6, Count: 9, FreedBytes: 90e6, FreedCount: 9},
	}})
	r := a.Analyze(t, analysis.Options{})
	scene.WantMetrics(t, r, metric.Values{"stacks.native_allocated_mb": 102, "stacks.native_retained_mb": 12})
	scene.WantFinding(t, r, "native_retained", "12.0 MB by operator new < a < b < … < loadFont")
	if got := resultOf(r).Native.Allocators[0].Site(3); got != "malloc < scratch" {
		t.Errorf("the biggest allocator is %q", got)
	}
}
