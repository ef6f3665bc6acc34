package memory_test

import (
	"testing"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics/memory"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

func TestMemory(t *testing.T) {
	s := scene.New(34)
	s.Main.RSS(scene.At(100), tracegen.RSSAnon, 100e6)
	s.Main.RSS(scene.At(200), tracegen.RSSFile, 80e6)
	s.Main.RSS(scene.At(300), tracegen.RSSFile, 20e6)
	s.Main.RSS(scene.At(400), tracegen.RSSAnon, 300e6)
	s.Main.RSS(scene.At(500), tracegen.RSSAnon, 250e6)
	s.Main.RSS(scene.At(500), tracegen.RSSSwap, 5e6)
	s.Main.Counter(scene.At(600), "Heap size (KB)", 2000)
	s.Meminfo(scene.At(100), 4000_000, 100_000, 1000_000)
	s.Meminfo(scene.At(900), 4000_000, 100_000, 500_000)
	s.Process(300, "com.other")
	scene.Slice(s.Process(20, "lmkd"), 700, 701, "lmk,300,3,900,0")
	s.HeapGraph(scene.At(800), 100, &tracegen.Heap{})
	r := s.Analyze(t, scene.App)
	scene.WantMetrics(t, r, metric.Values{
		"memory.rss_peak_mb": 320, "memory.anon_peak_mb": 300, "memory.anon_growth_mb": 150, "memory.swap_peak_mb": 5,
		"memory.java_heap_peak_mb": 2.048, "memory.available_min_mb": 512, "memory.low_memory_kill_count": 1,
	})
	scene.WantFinding(t, r, "memory_growth", "from 100.0 MB to 250.0 MB")
	scene.WantFinding(t, r, "low_memory_kills", "com.other (300) at 0.700 s")
	scene.Equal(t, "dumps", len(analysis.ResultOf[*memory.Result](r).HeapDumps), 1)
}

func TestPolledMemory(t *testing.T) {
	s := scene.New(34)
	s.ProcessStats(scene.At(100), tracegen.Memory{PID: 100, AnonKB: 1000, FileKB: 2000})
	s.ProcessStats(scene.At(200), tracegen.Memory{PID: 100, AnonKB: 3000, FileKB: 2000})
	r := s.Analyze(t, scene.App)
	scene.WantMetrics(t, r, metric.Values{"memory.rss_peak_mb": 5.12})
	scene.WantUnmeasured(t, r, "memory.java_heap_peak_mb", "memory.available_min_mb")
}

func TestAKillSaysWhoWasGrowing(t *testing.T) {
	s := scene.New(34)
	hog, lmkd := s.Process(300, "com.hog"), s.Process(20, "lmkd")
	s.Process(301, "com.idle")
	hog.RSS(scene.At(100), tracegen.RSSAnon, 100e6)
	hog.RSS(scene.At(600), tracegen.RSSAnon, 900e6)
	hog.RSS(scene.At(900), tracegen.RSSAnon, 2000e6)
	scene.Slice(lmkd, 500, 501, "lmk,301,3,950,0")
	scene.Slice(lmkd, 700, 701, "lmk,100,4,0,0")
	f := scene.WantFinding(t, s.Analyze(t, scene.App), "low_memory_kills",
		"killed com.example (100) at 0.700 s: low memory and thrashing", "2 low-memory kills", "com.hog (300) from 100.0 MB to 900.0 MB")
	scene.Equal(t, "severity", f.Severity, finding.High)
}
