// Package gpu reports on the graphics processor's clock, memory and counters.
package gpu

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capture/capture/internal/diagnose/evidence"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/clock"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/model/trace"
)

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "gpu", Title: "GPU", Analyze: analyze,
		Needs: trace.CounterTable, Evidence: evidence.GPU,
		Metrics: metric.Catalogue{
			metric.Fact("gpu.frequency_mean_mhz", "the GPU's mean clock rate"),
			metric.Lower("gpu.memory_peak_mb", "the most GPU memory that the device used"),
			metric.Lower("gpu.app_memory_peak_mb", "the most that a process of the app used"),
			metric.Fact("gpu.counter.*", "the mean of a vendor's counter, in its own unit"),
		},
	}
}

// Result is the graphics processor's clock, memory and counters.
type Result struct {
	Frequency *clock.Frequency `json:"frequency,omitempty"`
	// FrequencySeries is in MHz.
	FrequencySeries series.Series `json:"-"`
	// Memory is the whole device's.
	Memory *series.Level `json:"memory,omitempty"`
	// Processes are the app's, or without an app the largest; largest first.
	Processes []Process `json:"processes,omitempty"`
	// Counters are the vendor's, those that give a utilisation first.
	Counters []Counter `json:"counters,omitempty"`
}

// Process is the GPU memory of one process.
type Process struct {
	analysis.ProcessRef
	Memory series.Level `json:"memory"`
}

// Counter sums up one of the vendor's counters over its samples.
type Counter struct {
	Name    string  `json:"name"`
	Unit    string  `json:"unit,omitempty"`
	Samples int     `json:"samples"`
	Mean    float64 `json:"mean"`
	Max     float64 `json:"max"`
	// Series is kept for the first few counters only.
	Series series.Series `json:"-"`
}

const (
	maxGPUCounters = 500
	maxProcesses   = 10
	// maxCharts bounds the counters that keep their series.
	maxCharts = 6
)

func analyze(s *analysis.Scope, out *analysis.Output) analysis.Result {
	noGPU := s.Evidence.Lacks("the trace has no such GPU data", evidence.GPU)
	t := s.Trace
	result := &Result{Counters: gpuCounters(s), Processes: gpuProcesses(s)}
	if tracks := t.TracksOfType(trace.GPUFrequencyTrack); len(tracks) > 0 {
		result.Frequency = clock.Of(s, tracks[0])
		result.FrequencySeries = series.Of("GPU frequency", "MHz", s.Levels(tracks[0], 1/clock.PerMHz(t, tracks[0])))
	}
	if tracks := t.TracksOfType(trace.GPUMemoryTrack); len(tracks) > 0 {
		result.Memory = series.LevelOf("GPU memory", s.Levels(tracks[0], 1))
	}
	if result.Frequency == nil && result.Memory == nil && len(result.Processes)+len(result.Counters) == 0 {
		out.Absent(noGPU)
		return nil
	}
	measure := func(metric string, known bool, value func() float64) {
		if known {
			out.Measure(metric, value())
		} else {
			out.Unmeasured(metric, noGPU)
		}
	}
	measure("gpu.frequency_mean_mhz", result.Frequency != nil, func() float64 { return result.Frequency.MeanMHz })
	measure("gpu.memory_peak_mb", result.Memory != nil, func() float64 { return result.Memory.Peak.MB() })
	measure("gpu.app_memory_peak_mb", s.App != nil && len(result.Processes) > 0, func() float64 { return result.Processes[0].Memory.Peak.MB() })
	for _, counter := range slices.Backward(result.Counters) {
		if word := metric.Word(counter.Name); word != "" {
			out.Measure("gpu.counter."+word, counter.Mean)
		}
	}
	return result
}

func gpuProcesses(s *analysis.Scope) []Process {
	var processes []Process
	for _, track := range s.Trace.TracksOfType(trace.GPUProcessTrack) {
		if process := s.Trace.Tracks[track].Process; s.Covers(process) {
			if level := series.LevelOf("GPU memory", s.Levels(track, 1)); level != nil && level.Peak > 0 {
				processes = append(processes, Process{s.ProcessRef(process), *level})
			}
		}
	}
	return tally.GreatestFirst(processes, maxProcesses, func(p Process) units.Bytes { return p.Memory.Peak })
}

func gpuCounters(s *analysis.Scope) []Counter {
	t := s.Trace
	var counters []Counter
	for _, track := range t.TracksOfType(trace.GPUCounterTrack) {
		points := s.Points(track, 1)
		// A value describes the interval before it and is stored at that interval's start, which
		// leaves a last row of 0 that no sample gave.
		if n := len(points); n > 0 && points[n-1].Value == 0 {
			points = points[:n-1]
		}
		if len(points) == 0 {
			continue
		}
		name, unit := t.Tracks[track].Name, t.Tracks[track].Unit
		peak := slices.MaxFunc(points, func(a, b series.Point) int { return cmp.Compare(a.Value, b.Value) })
		counters = append(counters, Counter{name, unit, len(points), series.Mean(points), units.Round(peak.Value), series.Of(name, unit, points)})
	}
	counters = tally.GreatestFirst(counters, maxGPUCounters, Counter.interest)
	for i := range counters[min(maxCharts, len(counters)):] {
		counters[maxCharts+i].Series = series.Series{}
	}
	return counters
}

// interest puts first the counters that say how busy the GPU was, the busiest part on top, and
// last those that never moved.
func (c Counter) interest() float64 {
	name := strings.ToLower(c.Name)
	switch {
	case c.Max == 0:
		return -1
	case strings.Contains(name, "utili") || strings.Contains(name, "busy"):
		return 1 + min(100, max(0, c.Mean))
	}
	return 0
}
