// Package memory reports on the memory that the app and the device held.
package memory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/render/doc"
)

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "memory", Title: "Memory", Analyze: analyze,
		Needs: trace.CounterTable,
		Further: map[string]evidence.Kinds{
			"memory.rss_*": evidence.Memory, "memory.anon_*": evidence.Memory, "memory.swap_*": evidence.Memory,
			"memory.available_*": evidence.Memory, "memory_growth": evidence.Memory,
		},
		Findings: finding.Catalogue{
			"low_memory_kills": "a kill; medium for 3 or the app, high for 20 or a process that the user could see or hear",
			"memory_growth":    "growth of 50 MB and 25%, outside a start; medium from 100 MB, high from 1 GB",
		},
		Metrics: metric.Catalogue{
			metric.Lower("memory.rss_peak_mb", "the greatest resident size of the app's largest process"),
			metric.Lower("memory.anon_peak_mb", "the greatest anonymous part of it"),
			metric.Lower("memory.anon_growth_mb", "how much its anonymous memory grew from the first sample to the last"),
			metric.Lower("memory.swap_peak_mb", "the most that it had swapped out"),
			metric.Lower("memory.java_heap_peak_mb", "the greatest size of its Java heap"),
			metric.Higher("memory.available_min_mb", "the least memory that the device had available"),
			metric.Lower("memory.low_memory_kill_count", "processes of the device that were killed to free memory"),
		},
	}
}

// Result is what the app and the device held.
type Result struct {
	// Processes are the app's, or without an app the largest; largest first.
	Processes []Process `json:"processes,omitempty"`
	// DeviceTotal and DeviceAvailable are the kernel's MemTotal and MemAvailable.
	DeviceTotal     *units.Bytes  `json:"device_total_bytes,omitempty"`
	DeviceAvailable *series.Level `json:"device_available,omitempty"`
	// KillCount counts the low-memory kills on the whole device. Kills are the first of them.
	KillCount int    `json:"low_memory_kill_count,omitempty"`
	Kills     []Kill `json:"low_memory_kills,omitempty"`
	// HeapDumps lists the trace's Java heap dumps. The topic heap reads them.
	HeapDumps []HeapDump `json:"heap_dumps,omitempty"`
}

// Process is one process's memory. What the trace lacks is nil.
type Process struct {
	analysis.ProcessRef
	RSS      *series.Level `json:"rss,omitempty"`
	Anon     *series.Level `json:"anon,omitempty"`
	File     *series.Level `json:"file,omitempty"`
	Swap     *series.Level `json:"swap,omitempty"`
	JavaHeap *series.Level `json:"java_heap,omitempty"`
	// collections marks the garbage collections on the charts.
	collections []doc.Band
}

// HeapDump notes a Java heap graph.
type HeapDump struct {
	analysis.ProcessRef
	Ts    int64       `json:"ts_ns"`
	Size  units.Bytes `json:"size_bytes"`
	Whole bool        `json:"whole"`
}

// maxChartedProcesses bounds the processes whose memory is read in full.
const maxChartedProcesses = 10

func analyze(s *analysis.Scope, out *analysis.Output) analysis.Result {
	t := s.Trace
	kills := analysis.Within(s.View, t.Kills, func(k trace.LowMemoryKill) trace.Nanos { return k.TS })
	dumps := analysis.Within(s.View, t.HeapDumps, func(d trace.HeapDump) trace.Nanos { return d.TS })
	result := &Result{
		Processes:       processMemories(s),
		DeviceAvailable: series.LevelOf("available", s.Levels(t.NamedTrack(trace.MeminfoTrack, "MemAvailable"), 1)),
		KillCount:       len(kills),
		Kills:           readKills(s, kills),
	}
	if total := s.Peak(t.NamedTrack(trace.MeminfoTrack, "MemTotal")); total > 0 {
		result.DeviceTotal = new(units.Bytes(total))
	}
	for _, dump := range tally.First(dumps, analysis.MaxRows) {
		process := analysis.ProcessRef{Pid: int(dump.PID), Process: s.ProcessRef(dump.Process).Process}
		result.HeapDumps = append(result.HeapDumps, HeapDump{process, dump.TS, units.Bytes(dump.Bytes), dump.Whole})
	}
	if len(result.Processes)+len(result.Kills)+len(result.HeapDumps) == 0 && result.DeviceAvailable == nil {
		out.Absent(noMemory(s))
		return nil
	}
	measureMemory(s, out, result)
	findMemory(s, out, result)
	return result
}

func noMemory(s *analysis.Scope) string {
	return s.Evidence.Lacks("the trace has no such memory counter", evidence.Memory)
}

func processMemories(s *analysis.Scope) []Process {
	type sized struct {
		id   trace.ProcessID
		size float64
	}
	var candidates []sized
	for _, id := range s.Processes {
		peak := func(name string) float64 { return s.Peak(s.Trace.ProcessCounter(id, name)) }
		size := max(peak("mem.rss"), peak("mem.rss.anon")+peak("mem.rss.file"), 1024*peak(trace.HeapCounter))
		if size > 0 {
			candidates = append(candidates, sized{id, size})
		}
	}
	var processes []Process
	for _, candidate := range tally.GreatestFirst(candidates, maxChartedProcesses, func(c sized) float64 { return c.size }) {
		processes = append(processes, processMemory(s, candidate.id))
	}
	return processes
}

func processMemory(s *analysis.Scope, id trace.ProcessID) Process {
	read := func(name string, scale float64) []series.Point {
		return s.Levels(s.Trace.ProcessCounter(id, name), scale)
	}
	anon, file, rss := read("mem.rss.anon", 1), read("mem.rss.file", 1), read("mem.rss", 1)
	// The kernel reports each part when it changes, which catches peaks that polling misses.
	if len(anon) > 0 && len(file) > 0 && len(anon)+len(file) > 2*len(rss) {
		known := max(anon[0].Ts, file[0].Ts)
		rss = slices.DeleteFunc(series.Sum(anon, file, read("mem.rss.shmem", 1)), func(p series.Point) bool { return p.Ts < known })
	}
	level := func(name string, points []series.Point) *series.Level {
		l := series.LevelOf(name, points)
		if end := s.Trace.Processes[id].End; l != nil && s.Holds(end) {
			l.Series.Until = end
		}
		return l
	}
	return Process{
		ProcessRef: s.ProcessRef(id), RSS: level("RSS", rss), Anon: level("anonymous", anon), File: level("file", file),
		Swap: level("swap", read("mem.swap", 1)), JavaHeap: level("Java heap", read(trace.HeapCounter, 1024)),
		collections: collectionBands(s, id),
	}
}

func measureMemory(s *analysis.Scope, out *analysis.Output, memory *Result) {
	var largest Process
	reason := noMemory(s)
	if s.App == nil {
		reason = analysis.NoApp
	} else if len(memory.Processes) > 0 {
		largest = memory.Processes[0]
	}
	measure := func(metric string, level *series.Level, value func(*series.Level) units.Bytes) {
		if level == nil {
			out.Unmeasured(metric, reason)
			return
		}
		out.Measure(metric, value(level).MB())
	}
	peak := func(l *series.Level) units.Bytes { return l.Peak }
	measure("memory.rss_peak_mb", largest.RSS, peak)
	measure("memory.anon_peak_mb", largest.Anon, peak)
	measure("memory.anon_growth_mb", largest.Anon, func(l *series.Level) units.Bytes { return l.Last - l.First })
	measure("memory.swap_peak_mb", largest.Swap, peak)
	measure("memory.java_heap_peak_mb", largest.JavaHeap, peak)
	reason = noMemory(s)
	measure("memory.available_min_mb", memory.DeviceAvailable, func(l *series.Level) units.Bytes { return l.Min })
	// lmkd marks its kills whichever categories are on, but only into a running ftrace session.
	if memory.KillCount > 0 || s.Trace.Contents.Markers > 0 {
		out.Measure("memory.low_memory_kill_count", float64(memory.KillCount))
	} else {
		out.Unmeasured("memory.low_memory_kill_count", noMemory(s))
	}
}

func findMemory(s *analysis.Scope, out *analysis.Output, memory *Result) {
	if len(memory.Kills) > 0 {
		out.Find(killFinding(s, memory))
	}
	for _, process := range memory.Processes {
		if f, ok := growthFinding(s, process); ok {
			out.Find(f)
			return
		}
	}
}

// growthFinding reports a process that ends the trace much bigger than it began. A process that
// started meanwhile is expected to.
func growthFinding(s *analysis.Scope, process Process) (finding.Finding, bool) {
	level := cmp.Or(process.Anon, process.RSS)
	if level == nil {
		return finding.Finding{}, false
	}
	growth, points := level.Last-level.First, level.Series.Points
	launched := slices.ContainsFunc(s.Events.Startups(), func(l android.Startup) bool { return s.ProcessRef(l.Process).Pid == process.Pid })
	id := s.Events.ProcessByPID(int32(process.Pid), level.PeakTs)
	if growth < max(50e6, level.First/4) || launched || id != trace.NoProcess && s.Trace.Processes[id].Start > s.Window.Start {
		return finding.Finding{}, false
	}
	dur := units.Duration(points[len(points)-1].Ts - points[0].Ts)
	return finding.Finding{
		ID: "memory_growth", Severity: finding.Grade(growth, 100e6, 1e9), Ts: points[0].Ts, Dur: dur, Pid: process.Pid,
		Lanes: []doc.Lane{{Name: prose.Capital(level.Series.Name) + " memory of " + process.ProcessLabel(), Level: level.Series}},
		Summary: fmt.Sprintf("The %s memory%s grew from %v to %v in %v.",
			level.Series.Name, s.Of(process.ProcessRef), level.First, level.Last, dur),
		Advice: prose.After("To see which code allocates, ", strings.TrimPrefix(s.Evidence.HowToRecord(evidence.NativeHeap|evidence.JavaHeap)+".", ".")),
	}, true
}
