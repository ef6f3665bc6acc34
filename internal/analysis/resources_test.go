package analysis_test

import (
	"testing"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/tracegen"
)

func TestCPUTimeAndResidency(t *testing.T) {
	s := newScene(34)
	run(s.main, 0, 1000)
	s.Idle(0).Wake(at(1900), s.main)
	run(s.main, 2000, 2500)
	run(s.worker, 1000, 10000)
	run(s.server, 0, 1500)
	for cpu := range 2 {
		s.CPUFrequency(at(0), cpu, 500_000)
		s.CPUFrequency(at(7500), cpu, 1_500_000)
	}
	s.CPUFrequency(at(5000), 2, 2_000_000)
	r := s.analyze(t, app)
	wantMetrics(t, r, analysis.Metrics{"cpu.app_ms": 10500, "cpu.main_thread_ms": 1500, "cpu.main_thread_runnable_ms": 100, "cpu.busy_pct": 40})
	equal(t, "second process", r.CPU.Processes[1], analysis.ProcessCPU{ProcessRef: analysis.ProcessRef{Pid: 50, Process: "system_server"}, Time: 1500 * ms, Share: 15})
	equal(t, "clusters", r.CPU.Clusters, []analysis.Cluster{
		{Cores: []int{0, 1}, Frequency: analysis.Frequency{MeanMHz: 750, Residency: []analysis.Residency{{MHz: 500, Time: 7500 * ms, Share: 75}, {MHz: 1500, Time: 2500 * ms, Share: 25}}}},
		{Cores: []int{2}, Frequency: analysis.Frequency{MeanMHz: 2000, Residency: []analysis.Residency{{MHz: 2000, Time: 5000 * ms, Share: 100}}}},
	})
	wantFinding(t, r, "busy_thread", "worker (102) ran for 9000 ms, 90%")
}

func TestASaturatedDevice(t *testing.T) {
	s := newScene(34)
	run(s.main, 0, 9000)
	run(s.server, 0, 10000)
	r := s.analyze(t)
	wantFinding(t, r, "cpu_saturated", "2 cores were 95% busy", "system_server (10.0 s) and com.example (9000 ms)")
	wantUnmeasured(t, r, "cpu.app_ms")
}

func TestMemory(t *testing.T) {
	s := newScene(34)
	s.main.RSS(at(100), tracegen.RSSAnon, 100e6)
	s.main.RSS(at(200), tracegen.RSSFile, 80e6)
	s.main.RSS(at(300), tracegen.RSSFile, 20e6)
	s.main.RSS(at(400), tracegen.RSSAnon, 300e6)
	s.main.RSS(at(500), tracegen.RSSAnon, 250e6)
	s.main.RSS(at(500), tracegen.RSSSwap, 5e6)
	s.main.Counter(at(600), "Heap size (KB)", 2000)
	s.Meminfo(at(100), 4000_000, 100_000, 1000_000)
	s.Meminfo(at(900), 4000_000, 100_000, 500_000)
	s.Process(300, "com.other")
	slice(s.Process(20, "lmkd"), 700, 701, "lmk,300,3,900,0")
	s.HeapGraph(at(800), 100)
	r := s.analyze(t, app)
	wantMetrics(t, r, analysis.Metrics{
		"memory.rss_peak_mb": 320, "memory.anon_peak_mb": 300, "memory.anon_growth_mb": 150, "memory.swap_peak_mb": 5,
		"memory.java_heap_peak_mb": 2.048, "memory.available_min_mb": 512, "memory.low_memory_kill_count": 1,
	})
	wantFinding(t, r, "memory_growth", "from 100.0 MB to 250.0 MB")
	wantFinding(t, r, "low_memory_kills", "com.other (300) at 0.700 s")
	wantFinding(t, r, "heap_dump", "com.example (100)", "Perfetto UI")
}

func TestPolledMemory(t *testing.T) {
	s := newScene(34)
	s.ProcessStats(at(100), tracegen.Memory{PID: 100, AnonKB: 1000, FileKB: 2000})
	s.ProcessStats(at(200), tracegen.Memory{PID: 100, AnonKB: 3000, FileKB: 2000})
	r := s.analyze(t, app)
	wantMetrics(t, r, analysis.Metrics{"memory.rss_peak_mb": 5.12})
	wantUnmeasured(t, r, "memory.java_heap_peak_mb", "memory.available_min_mb")
}

func TestGPU(t *testing.T) {
	s := newScene(34)
	s.GPUFrequency(at(0), 0)
	s.GPUFrequency(at(5000), 400_000)
	s.GPUFrequency(at(7500), 800_000)
	s.Idle(0).GPUMemory(at(100), 90e6)
	s.main.GPUMemory(at(100), 30e6)
	counters := func(busy float64) []tracegen.GPUCounter {
		return []tracegen.GPUCounter{{ID: 1, Name: "Vertices", Value: 7}, {ID: 2, Unit: 37, Name: "GPU % Utilization", Value: busy}}
	}
	s.DescribeGPUCounters(counters(0)...)
	for i, busy := range []float64{99, 40, 60} {
		s.GPUCounters(at(float64(100*i)), counters(busy)...)
	}
	r := s.analyze(t, app)
	wantMetrics(t, r, analysis.Metrics{
		"gpu.frequency_mean_mhz": 600, "gpu.memory_peak_mb": 90, "gpu.app_memory_peak_mb": 30,
		"gpu.counter.gpu_utilization": 50, "gpu.counter.vertices": 7,
	})
	equal(t, "first counter", r.GPU.Counters[0].Name, "GPU % Utilization")
}

func TestPolledGPUFrequencyIsInMHz(t *testing.T) {
	s := newScene(34)
	s.Packet(at(0), 7, tracegen.Msg{}.Int(17, 450))
	wantMetrics(t, s.analyze(t), analysis.Metrics{"gpu.frequency_mean_mhz": 450})
}

func TestPower(t *testing.T) {
	s := newScene(34)
	s.Rails(at(0), "PANEL", "RADIO")
	s.RailEnergy(at(0), 5_000_000, 1_000_000)
	s.RailEnergy(at(1000), 5_100_000, 1_300_000)
	s.RailEnergy(at(2000), 5_200_000, 1_800_000)
	s.Battery(at(0), tracegen.Battery{ChargeUAh: 3_000_000, CurrentUA: -200_000, Percent: 80})
	s.Battery(at(2000), tracegen.Battery{ChargeUAh: 2_998_000, CurrentUA: -400_000, Percent: 79})
	s.Temperature(at(100), "skin", 41_500)
	s.Temperature(at(100), "vbat", 4_100_000)
	s.Idle(0).Event(at(300), 342, tracegen.Msg{}.Int(1, 2).Str(2, "thermal-cpufreq-1"))
	r := s.analyze(t)
	wantMetrics(t, r, analysis.Metrics{
		"power.rails_mean_mw": 500, "power.rails_energy_mj": 1000, "power.rail.radio_mw": 400, "power.rail.panel_mw": 100,
		"power.battery_current_ma": 300, "power.battery_used_mah": 2, "power.temperature_max_celsius": 41.5,
	})
	equal(t, "total over time", r.Power.Total.Series.Points, []analysis.Point{{Ts: at(0), Value: 400}, {Ts: at(1000), Value: 600}})
	wantFinding(t, r, "thermal_throttling", "thermal-cpufreq-1 at 0.300 s")
}
