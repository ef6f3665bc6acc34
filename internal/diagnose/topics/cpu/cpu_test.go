package cpu_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/clock"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/report"
	"github.com/capture/capture/internal/diagnose/topics/cpu"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

var resultOf = analysis.ResultOf[*cpu.Result]

func TestCPUTimeAndResidency(t *testing.T) {
	s := scene.New(34)
	scene.Run(s.Main, 0, 1000)
	s.Idle(0).Wake(scene.At(1900), s.Main)
	scene.Run(s.Main, 2000, 2500)
	scene.Run(s.Worker, 1000, 10000)
	scene.Run(s.Server, 0, 1500)
	for cpu := range 2 {
		s.CPUFrequency(scene.At(0), cpu, 500_000)
		s.CPUFrequency(scene.At(7500), cpu, 1_500_000)
	}
	s.CPUFrequency(scene.At(5000), 2, 2_000_000)
	r := s.Analyze(t, scene.App)
	scene.WantMetrics(t, r, metric.Values{"cpu.app_ms": 10500, "cpu.main_thread_ms": 1500, "cpu.main_thread_runnable_ms": 100, "cpu.busy_pct": 40})
	scene.Equal(t, "second process", resultOf(r).Processes[1], cpu.Process{ProcessRef: analysis.ProcessRef{Pid: 50, Process: "system_server"}, Time: 1500 * scene.Ms, Share: 15})
	scene.Equal(t, "clusters", resultOf(r).Clusters, []cpu.Cluster{
		{Cores: []int{0, 1}, Frequency: clock.Frequency{MeanMHz: 750, Residency: []clock.Residency{{MHz: 500, Time: 7500 * scene.Ms, Share: 75}, {MHz: 1500, Time: 2500 * scene.Ms, Share: 25}}}},
		{Cores: []int{2}, Frequency: clock.Frequency{MeanMHz: 2000, Residency: []clock.Residency{{MHz: 2000, Time: 5000 * scene.Ms, Share: 100}}}},
	})
	scene.WantFinding(t, r, "busy_thread", "worker (102) ran for 9000 ms, 90%")
}

func TestASaturatedDevice(t *testing.T) {
	s := scene.New(34)
	scene.Run(s.Main, 0, 9000)
	scene.Run(s.Server, 0, 10000)
	if r := s.Analyze(t); slices.Contains(scene.FindingIDs(r), "cpu_saturated") {
		t.Error("busy cores are no fault while nothing waits for them")
	}
	s = scene.New(34)
	scene.Run(s.Main, 0, 9000)
	scene.Run(s.Server, 0, 10000)
	s.Main.Wake(scene.At(1000), s.Worker)
	s.Worker.Run(scene.At(9000), 1, 0, tracegen.Sleeping)
	r := s.Analyze(t)
	scene.WantFinding(t, r, "cpu_saturated", "2 cores 95% busy", "system_server (10.0 s) and com.example (9000 ms)")
	scene.WantUnmeasured(t, r, "cpu.app_ms")
}

func TestTheCoresThatWereUsedAreNotCalledAll(t *testing.T) {
	for cpus, want := range map[int]string{0: "; 2 cores used, ", 2: "; 2 cores, ", 8: "; 2 of 8 cores used, "} {
		s := scene.New(34)
		s.Trace.System(tracegen.System{SDK: 34, CPUs: cpus})
		scene.Run(s.Main, 0, 1000)
		scene.Run(s.Worker, 0, 1000)
		var text strings.Builder
		if err := report.Text(&text, s.Analyze(t, scene.App), report.TextOptions{}); err != nil || !strings.Contains(text.String(), want) {
			t.Errorf("no %q in %s (%v)", want, text.String(), err)
		}
	}
}
