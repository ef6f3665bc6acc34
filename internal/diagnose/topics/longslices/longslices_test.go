package longslices_test

import (
	"testing"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics/longslices"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

var resultOf = analysis.ResultOf[*longslices.Result]

func TestLongSlicesAreToldOnceByCause(t *testing.T) {
	s := scene.New(34)
	scene.Slice(s.Main, 100, 220, "onClick")
	scene.Slice(s.Main, 110, 210, "sort")
	scene.Slice(s.Main, 300, 360, "onClick")
	scene.Slice(s.Main, 305, 355, "sort")
	scene.Slice(s.Main, 400, 420, "onScroll")
	scene.Slice(s.Main, 500, 505, "onScroll")
	scene.Slice(s.Worker, 100, 900, "download")
	r := s.Analyze(t, scene.App)
	scene.WantMetrics(t, r, metric.Values{"slices.long_count": 3, "slices.long_ms": 200, "slices.main_thread_max_ms": 120})
	scene.Equal(t, "findings", scene.FindingIDs(r), []string{"long_slice"})
	scene.WantFinding(t, r, "long_slice", "2 stalls", "The worst, at 0.100 s, took 120 ms")
	scene.WantCause(t, r, "long_slice", "slice sort", 150)
}

func TestSliceTotalsAreTheSameFromRunToRun(t *testing.T) {
	s := scene.New(34)
	scene.Slice(s.Main, 100, 200, "measure")
	scene.Slice(s.Main, 120, 160, "measure")
	scene.Slice(s.Worker, 110, 120, "measure")
	scene.Slice(s.Main, 300, 310, "Choreographer#doFrame 41")
	scene.Slice(s.Main, 320, 330, "Choreographer#doFrame 42")
	scene.Slice(s.Main, 400, 405, "OpenDexFilesFromOat(/data/app/~~aB3==/com.example-xY9==/base.apk)")
	scene.Equal(t, "totals", resultOf(s.Analyze(t, scene.App)).Totals, []longslices.SliceTotal{
		{Name: "measure", Count: 3, Total: 110 * scene.Ms, Self: 110 * scene.Ms, MainSelf: 100 * scene.Ms, Max: 100 * scene.Ms},
		{Name: "Choreographer#doFrame", Count: 2, Total: 20 * scene.Ms, Self: 20 * scene.Ms, MainSelf: 20 * scene.Ms, Max: 10 * scene.Ms},
		{Name: "OpenDexFilesFromOat(base.apk)", Count: 1, Total: 5 * scene.Ms, Self: 5 * scene.Ms, MainSelf: 5 * scene.Ms, Max: 5 * scene.Ms},
	})
}

func TestUnfinishedSlices(t *testing.T) {
	stuck := scene.New(34)
	stuck.Main.Begin(scene.At(8000), "onResume")
	scene.WantFinding(t, stuck.Analyze(t, scene.App), "long_slice", "held for 2000 ms at 8.000 s, by onResume", "did not end")

	lostEnd := scene.New(34)
	lostEnd.Main.Begin(scene.At(100), "onResume")
	lostEnd.Frame(1, 200, 232, tracegen.JankNone)
	scene.WantMetrics(t, lostEnd.Analyze(t, scene.App), metric.Values{"slices.long_count": 1, "slices.main_thread_max_ms": 30})

	died := scene.New(34)
	died.Main.Begin(scene.At(100), "onResume")
	died.Main.Exit(scene.At(110))
	scene.WantMetrics(t, died.Analyze(t, scene.App), metric.Values{"slices.main_thread_max_ms": 10})
}

func TestReactNativesScriptThreadCanStall(t *testing.T) {
	s := scene.New(34)
	scene.Slice(s.Main.Thread(110, "mqt_js"), 100, 400, "JSON.parse")
	scene.Slice(s.Worker, 100, 400, "decode")
	r := s.Analyze(t, scene.App)
	scene.Equal(t, "findings", scene.FindingIDs(r), []string{"long_slice"})
	scene.WantFinding(t, r, "long_slice", "The JavaScript thread was held for 300 ms", "JSON.parse")
}

func TestAFindingSaysWhoseCopyOfTheAppItIs(t *testing.T) {
	s := scene.New(34)
	scene.Slice(s.ProcessWith(tracegen.ProcessInfo{PID: 200, PPID: 1, UID: 1010123, Name: scene.App}), 100, 400, "sync")
	scene.WantFinding(t, s.Analyze(t, scene.App), "long_slice", "The main thread of com.example (user 10)")
}

func TestAKillableWaitIsPartOfAStall(t *testing.T) {
	const killable = tracegen.Uninterruptible | 0x80 // DK, as kernels before 4.14 tell it
	s := scene.New(34)
	s.Frame(1, 10, 20, 0)
	for from := 1000.0; from < 1400; from += 80 {
		s.Main.Run(scene.At(from), 40*tracegen.Ms, 0, killable)
	}
	scene.Run(s.Main, 1400, 1440)
	scene.WantFinding(t, s.Analyze(t, scene.App), "long_slice", "for 440 ms at 1.000 s")
}
