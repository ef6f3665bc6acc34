package gpu_test

import (
	"testing"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics/gpu"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

var resultOf = analysis.ResultOf[*gpu.Result]

func TestGPU(t *testing.T) {
	s := scene.New(34)
	s.GPUFrequency(scene.At(0), 0)
	s.GPUFrequency(scene.At(5000), 400_000)
	s.GPUFrequency(scene.At(7500), 800_000)
	s.Idle(0).GPUMemory(scene.At(100), 90e6)
	s.Main.GPUMemory(scene.At(100), 30e6)
	counters := func(busy float64) []tracegen.GPUCounter {
		return []tracegen.GPUCounter{{ID: 1, Name: "Vertices", Value: 7}, {ID: 2, Unit: 37, Name: "GPU % Utilization", Value: busy}}
	}
	s.DescribeGPUCounters(counters(0)...)
	for i, busy := range []float64{99, 40, 60} {
		s.GPUCounters(scene.At(float64(100*i)), counters(busy)...)
	}
	r := s.Analyze(t, scene.App)
	scene.WantMetrics(t, r, metric.Values{
		"gpu.frequency_mean_mhz": 600, "gpu.memory_peak_mb": 90, "gpu.app_memory_peak_mb": 30,
		"gpu.counter.gpu_utilization": 50, "gpu.counter.vertices": 7,
	})
	scene.Equal(t, "first counter", resultOf(r).Counters[0].Name, "GPU % Utilization")
}

func TestPolledGPUFrequencyIsInMHz(t *testing.T) {
	s := scene.New(34)
	s.Packet(scene.At(0), 7, tracegen.Msg{}.Int(17, 450))
	scene.WantMetrics(t, s.Analyze(t), metric.Values{"gpu.frequency_mean_mhz": 450})
}
