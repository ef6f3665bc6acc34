package analysis_test

import (
	"testing"
	"time"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

// busyMoment writes one of every kind of event in the half second from a time, scaled by size.
func busyMoment(s scene.Scene, from, size float64) {
	at := func(offset float64) int64 { return scene.At(from + offset) }
	s.Frame(int64(from), from, from+20*size, tracegen.JankApp)
	scene.Slice(s.Main, from+100, from+100+20*size, "work")
	scene.Slice(s.Main, from+101, from+101+size, "Lock contention on a monitor lock (owner tid: 102)")
	scene.Slice(s.Main, from+110, from+110+size, "VerifyClass a.B")
	s.Main.Binder(at(200), int64(size)*tracegen.Ms, s.Server)
	scene.Run(s.Main, from+100, from+100+10*size)
	scene.Slice(s.Worker, from+300, from+300+10*size, "Background concurrent copying GC")
	s.Main.Counter(at(1), trace.HeapCounter, int64(1000*size))
	s.Main.RSS(at(2), tracegen.RSSAnon, int64(size*1e6))
	s.GPUFrequency(at(0), int64(size*100_000))
}

func TestAWindowLeavesOutWhatLiesOutsideIt(t *testing.T) {
	window := analysis.Options{Apps: []string{scene.App}, Window: scene.Between(4*time.Second, 4500*time.Millisecond)}
	s := scene.New(34)
	s.ColdStart(34)
	busyMoment(s, 3000, 4)
	busyMoment(s, 4000, 2)
	busyMoment(s, 5000, 3)
	s.Render.Run(scene.At(4490), 100*tracegen.Ms, 1, tracegen.Sleeping) // 10 ms of it are in the window
	r := s.AnalyzeWith(t, window)
	scene.WantMetrics(t, r, metric.Values{
		"frames.count": 1, "frames.max_ms": 40, "slices.long_count": 2, "slices.long_ms": 78,
		"contention.monitor_ms": 2, "binder.count": 1, "binder.main_thread_ms": 2,
		"cpu.main_thread_ms": 20, "cpu.app_ms": 32, "runtime.class_verify_ms": 2,
		"gc.count": 1, "gc.time_ms": 20, "gc.rate_per_min": 120, "gc.peak_heap_mb": 4.096,
		"memory.anon_peak_mb": 4, "gpu.frequency_mean_mhz": 200,
	})
	scene.WantUnmeasured(t, r, "startup.duration_ms")
	for _, f := range r.Findings {
		if f.Ts < scene.At(4000) || f.Ts >= scene.At(4500) {
			t.Errorf("outside the window: %s", f.Summary)
		}
	}
}
