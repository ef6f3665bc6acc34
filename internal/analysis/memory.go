package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/trace"
)

// Memory is what the app and the device held.
type Memory struct {
	// Processes are the app's, or without an app the largest; largest first.
	Processes []ProcessMemory `json:"processes,omitempty"`
	// DeviceTotal and DeviceAvailable are the kernel's MemTotal and MemAvailable.
	DeviceTotal     *Bytes `json:"device_total_bytes,omitempty"`
	DeviceAvailable *Level `json:"device_available,omitempty"`
	// KillCount counts the low-memory kills on the whole device. Kills are the first of them.
	KillCount int    `json:"low_memory_kill_count,omitempty"`
	Kills     []Kill `json:"low_memory_kills,omitempty"`
	// HeapDumps are Java heap graphs, which the Perfetto UI can explore.
	HeapDumps []HeapDump `json:"heap_dumps,omitempty"`
}

// ProcessMemory is one process's memory. What the trace lacks is nil.
type ProcessMemory struct {
	ProcessRef
	RSS      *Level `json:"rss,omitempty"`
	Anon     *Level `json:"anon,omitempty"`
	File     *Level `json:"file,omitempty"`
	Swap     *Level `json:"swap,omitempty"`
	JavaHeap *Level `json:"java_heap,omitempty"`
}

// Kill is a process that was killed to free memory.
type Kill struct {
	ProcessRef
	Ts     int64  `json:"ts_ns"`
	Reason string `json:"reason,omitempty"`
	// OOMScore is the process's oom_score_adj: 0 in the foreground, from 900 when cached.
	OOMScore *int `json:"oom_score_adj,omitempty"`
}

// HeapDump notes a Java heap graph.
type HeapDump struct {
	ProcessRef
	Ts    int64 `json:"ts_ns"`
	Size  Bytes `json:"size_bytes"`
	Whole bool  `json:"whole"`
}

// maxChartedProcesses bounds the processes whose memory is read in full.
const maxChartedProcesses = 10

func memoryMetrics() []MetricInfo {
	return []MetricInfo{
		{"memory.rss_peak_mb", LowerIsBetter, "the greatest resident size of the app's largest process"},
		{"memory.anon_peak_mb", LowerIsBetter, "the greatest anonymous part of it"},
		{"memory.anon_growth_mb", LowerIsBetter, "how much its anonymous memory grew from the first sample to the last"},
		{"memory.swap_peak_mb", LowerIsBetter, "the most that it had swapped out"},
		{"memory.java_heap_peak_mb", LowerIsBetter, "the greatest size of its Java heap"},
		{"memory.available_min_mb", HigherIsBetter, "the least memory that the device had available"},
		{"memory.low_memory_kill_count", LowerIsBetter, "processes of the device that were killed to free memory"},
	}
}

func analyzeMemory(s *scope, out *section) *Memory {
	t := s.t
	result := &Memory{
		Processes:       processMemories(s),
		DeviceAvailable: levelOf("available", pointsOf(t, namedTrack(t, trace.MeminfoTrack, "MemAvailable"), 1)),
		KillCount:       len(t.Kills),
	}
	if total := peakOf(t, namedTrack(t, trace.MeminfoTrack, "MemTotal")); total > 0 {
		result.DeviceTotal = new(Bytes(total))
	}
	for _, kill := range t.Kills[:min(maxRows, len(t.Kills))] {
		result.Kills = append(result.Kills, Kill{ProcessRef{int(kill.PID), s.processRef(kill.Process).Process}, kill.TS, kill.Reason, nil})
		if kill.HasDetails {
			result.Kills[len(result.Kills)-1].OOMScore = new(int(kill.OOMScore))
		}
	}
	for _, dump := range t.HeapDumps[:min(maxRows, len(t.HeapDumps))] {
		process := ProcessRef{int(dump.PID), s.processRef(dump.Process).Process}
		result.HeapDumps = append(result.HeapDumps, HeapDump{process, dump.TS, Bytes(dump.Bytes), dump.Whole})
	}
	if len(result.Processes)+len(result.Kills)+len(result.HeapDumps) == 0 && result.DeviceAvailable == nil {
		out.absent(noMemory)
		return nil
	}
	measureMemory(s, out, result)
	findMemory(s, out, result)
	return result
}

const noMemory = "the trace has no such memory counter; record with --preset memory"

func processMemories(s *scope) []ProcessMemory {
	type sized struct {
		id   trace.ProcessID
		size float64
	}
	var candidates []sized
	for _, id := range s.processes {
		peak := func(name string) float64 { return peakOf(s.t, s.t.ProcessCounter(id, name)) }
		size := max(peak("mem.rss"), peak("mem.rss.anon")+peak("mem.rss.file"), 1024*peak(android.HeapCounter))
		if size > 0 {
			candidates = append(candidates, sized{id, size})
		}
	}
	var processes []ProcessMemory
	for _, candidate := range greatestFirst(candidates, maxChartedProcesses, func(c sized) float64 { return c.size }) {
		processes = append(processes, processMemory(s, candidate.id))
	}
	return processes
}

func processMemory(s *scope, id trace.ProcessID) ProcessMemory {
	read := func(name string, scale float64) []Point {
		return pointsOf(s.t, s.t.ProcessCounter(id, name), scale)
	}
	anon, file, rss := read("mem.rss.anon", 1), read("mem.rss.file", 1), read("mem.rss", 1)
	// The kernel reports each part when it changes, which catches peaks that polling misses.
	if len(anon) > 0 && len(file) > 0 && len(anon)+len(file) > 2*len(rss) {
		known := max(anon[0].Ts, file[0].Ts)
		rss = slices.DeleteFunc(sumOverTime(anon, file, read("mem.rss.shmem", 1)), func(p Point) bool { return p.Ts < known })
	}
	return ProcessMemory{
		ProcessRef: s.processRef(id), RSS: levelOf("RSS", rss), Anon: levelOf("anonymous", anon), File: levelOf("file", file),
		Swap: levelOf("swap", read("mem.swap", 1)), JavaHeap: levelOf("Java heap", read(android.HeapCounter, 1024)),
	}
}

func measureMemory(s *scope, out *section, memory *Memory) {
	var largest ProcessMemory
	reason := noMemory
	if s.app == nil {
		reason = noApp
	} else if len(memory.Processes) > 0 {
		largest = memory.Processes[0]
	}
	measure := func(metric string, level *Level, value func(*Level) Bytes) {
		if level == nil {
			out.unmeasured(metric, reason)
			return
		}
		out.measure(metric, value(level).MB())
	}
	peak := func(l *Level) Bytes { return l.Peak }
	measure("memory.rss_peak_mb", largest.RSS, peak)
	measure("memory.anon_peak_mb", largest.Anon, peak)
	measure("memory.anon_growth_mb", largest.Anon, func(l *Level) Bytes { return l.Last - l.First })
	measure("memory.swap_peak_mb", largest.Swap, peak)
	measure("memory.java_heap_peak_mb", largest.JavaHeap, peak)
	reason = noMemory
	measure("memory.available_min_mb", memory.DeviceAvailable, func(l *Level) Bytes { return l.Min })
	// lmkd marks its kills whichever categories are on, but only into a running ftrace session.
	if memory.KillCount > 0 || s.t.Contents.Markers > 0 {
		out.measure("memory.low_memory_kill_count", float64(memory.KillCount))
	} else {
		out.unmeasured("memory.low_memory_kill_count", noMemory)
	}
}

func findMemory(s *scope, out *section, memory *Memory) {
	if len(memory.Kills) > 0 {
		first := memory.Kills[0]
		out.find(Finding{
			ID: "low_memory_kills", Severity: grade(memory.KillCount, 3, 20), Ts: first.Ts, Pid: first.Pid,
			Summary: fmt.Sprintf("The device ran short of memory: it made %s, the first of %s at %s.",
				Count(memory.KillCount, "low-memory kill"), first.ProcessLabel(), s.at(first.Ts)),
		})
	}
	if len(memory.HeapDumps) > 0 {
		dump := memory.HeapDumps[0]
		out.find(Finding{
			ID: "heap_dump", Severity: Low, Ts: dump.Ts, Pid: dump.Pid,
			Summary: fmt.Sprintf("The trace has a Java heap dump of %s at %s. Explore it in the Perfetto UI with capture open.", dump.ProcessLabel(), s.at(dump.Ts)),
		})
	}
	for _, process := range memory.Processes {
		if f, ok := s.growthFinding(process); ok {
			out.find(f)
			return
		}
	}
}

// growthFinding reports a process that ends the trace much bigger than it began. A process that
// started meanwhile is expected to.
func (s *scope) growthFinding(process ProcessMemory) (Finding, bool) {
	level := cmp.Or(process.Anon, process.RSS)
	if level == nil {
		return Finding{}, false
	}
	growth, points := level.Last-level.First, level.Series.Points
	launched := slices.ContainsFunc(s.startups(), func(l android.Startup) bool { return s.processRef(l.Process).Pid == process.Pid })
	id := s.processByPID(int32(process.Pid), level.PeakTs)
	if growth < max(50e6, level.First/4) || launched || id != trace.NoProcess && s.t.Processes[id].Start > s.t.Span.Start {
		return Finding{}, false
	}
	dur := Duration(points[len(points)-1].Ts - points[0].Ts)
	return Finding{
		ID: "memory_growth", Severity: grade(growth, 100e6, 1e9), Ts: points[0].Ts, Dur: dur, Pid: process.Pid, cost: 1,
		Summary: fmt.Sprintf("The %s memory%s grew from %v to %v in %v.", level.Series.Name, s.of(process.ProcessRef), level.First, level.Last, dur),
		Causes:  []string{"To see which code allocates, record with --preset native-heap or java-alloc."},
	}, true
}
