package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capture/capture/internal/trace"
)

// GPU is the graphics processor's clock, memory and counters.
type GPU struct {
	Frequency *Frequency `json:"frequency,omitempty"`
	// FrequencySeries is in MHz.
	FrequencySeries Series `json:"-"`
	// Memory is the whole device's.
	Memory *Level `json:"memory,omitempty"`
	// Processes are the app's, or without an app the largest; largest first.
	Processes []ProcessGPU `json:"processes,omitempty"`
	// Counters are the vendor's, those that give a utilisation first.
	Counters []GPUCounter `json:"counters,omitempty"`
}

// ProcessGPU is the GPU memory of one process.
type ProcessGPU struct {
	ProcessRef
	Memory Level `json:"memory"`
}

// GPUCounter sums up one of the vendor's counters over its samples.
type GPUCounter struct {
	Name    string  `json:"name"`
	Unit    string  `json:"unit,omitempty"`
	Samples int     `json:"samples"`
	Mean    float64 `json:"mean"`
	Max     float64 `json:"max"`
	// Series is kept for the first few counters only.
	Series Series `json:"-"`
}

const (
	maxGPUCounters = 500
	// maxCharts bounds the counters or rails that keep their series.
	maxCharts = 6
)

func gpuMetrics() []MetricInfo {
	return []MetricInfo{
		{"gpu.frequency_mean_mhz", Neutral, "the GPU's mean clock rate"},
		{"gpu.memory_peak_mb", LowerIsBetter, "the most GPU memory that the device used"},
		{"gpu.app_memory_peak_mb", LowerIsBetter, "the most that a process of the app used"},
		{"gpu.counter.*", Neutral, "the mean of a vendor's counter, in its own unit"},
	}
}

func analyzeGPU(s *scope, out *section) *GPU {
	const noGPU = "the trace has no such GPU data; record with --preset gpu"
	t := s.t
	result := &GPU{Counters: gpuCounters(t), Processes: gpuProcesses(s)}
	if tracks := tracksOfType(t, trace.GPUFrequencyTrack); len(tracks) > 0 {
		result.Frequency = frequencyOf(t, tracks[0])
		result.FrequencySeries = seriesOf("GPU frequency", "MHz", pointsOf(t, tracks[0], 1/perMHz(t, tracks[0])))
	}
	if tracks := tracksOfType(t, trace.GPUMemoryTrack); len(tracks) > 0 {
		result.Memory = levelOf("GPU memory", pointsOf(t, tracks[0], 1))
	}
	if result.Frequency == nil && result.Memory == nil && len(result.Processes)+len(result.Counters) == 0 {
		out.absent(noGPU)
		return nil
	}
	measure := func(metric string, known bool, value func() float64) {
		if known {
			out.measure(metric, value())
		} else {
			out.unmeasured(metric, noGPU)
		}
	}
	measure("gpu.frequency_mean_mhz", result.Frequency != nil, func() float64 { return result.Frequency.MeanMHz })
	measure("gpu.memory_peak_mb", result.Memory != nil, func() float64 { return result.Memory.Peak.MB() })
	measure("gpu.app_memory_peak_mb", s.app != nil && len(result.Processes) > 0, func() float64 { return result.Processes[0].Memory.Peak.MB() })
	for _, counter := range slices.Backward(result.Counters) {
		if word := metricWord(counter.Name); word != "" {
			out.measure("gpu.counter."+word, counter.Mean)
		}
	}
	return result
}

func gpuProcesses(s *scope) []ProcessGPU {
	var processes []ProcessGPU
	for _, track := range tracksOfType(s.t, trace.GPUProcessTrack) {
		if process := s.t.Tracks[track].Process; s.covers(process) {
			if level := levelOf("GPU memory", pointsOf(s.t, track, 1)); level != nil && level.Peak > 0 {
				processes = append(processes, ProcessGPU{s.processRef(process), *level})
			}
		}
	}
	return greatestFirst(processes, maxChartedProcesses, func(p ProcessGPU) Bytes { return p.Memory.Peak })
}

func gpuCounters(t *trace.Trace) []GPUCounter {
	var counters []GPUCounter
	for _, track := range tracksOfType(t, trace.GPUCounterTrack) {
		points := pointsOf(t, track, 1)
		// A value describes the interval before it and is stored at that interval's start, which
		// leaves a last row of 0 that no sample gave.
		if n := len(points); n > 0 && points[n-1].Value == 0 {
			points = points[:n-1]
		}
		if len(points) == 0 {
			continue
		}
		name, unit := t.Tracks[track].Name, t.Tracks[track].Unit
		peak := slices.MaxFunc(points, func(a, b Point) int { return cmp.Compare(a.Value, b.Value) })
		counters = append(counters, GPUCounter{name, unit, len(points), meanOfPoints(points), round(peak.Value), seriesOf(name, unit, points)})
	}
	counters = greatestFirst(counters, maxGPUCounters, GPUCounter.interest)
	for i := range counters[min(maxCharts, len(counters)):] {
		counters[maxCharts+i].Series = Series{}
	}
	return counters
}

// interest puts first the counters that say how busy the GPU was, the busiest part on top, and
// last those that never moved.
func (c GPUCounter) interest() float64 {
	name := strings.ToLower(c.Name)
	switch {
	case c.Max == 0:
		return -1
	case strings.Contains(name, "utili") || strings.Contains(name, "busy"):
		return 1 + min(100, max(0, c.Mean))
	}
	return 0
}
