// Package javaheap reports on Java heap dumps: what retains the most, and what leaks.
package javaheap

import (
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/model/heap"
	"github.com/capture/capture/internal/model/trace"
)

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "heap", Title: "Heap", Analyze: analyze, Needs: trace.HeapTable, Evidence: evidence.HeapDump,
		Formats: []trace.Format{trace.HeapDumpFormat},
		Findings: finding.Catalogue{
			"leak":           "an object whose life has ended is still held; high, but low for one service under 100 kB",
			"suspected_leak": "an object whose life seems to have ended; medium, or high if its class also grew",
			"platform_leak":  "only a known leak of Android's holds it",
			"heap_growth":    "a class keeps growing between dumps, by 3 instances, 10% and 1 MB; medium from 5 MB, high from 100 MB",
			"heap_dump":      "with no leak, one field retains 32 MB and 25% of the heap; medium from 128 MB",
		},
		Metrics: metric.Catalogue{
			metric.Lower("heap.retained_mb", "what strong references hold in the last dump of the app's largest process, native memory included"),
			metric.Lower("heap.native_mb", "the native part of that"),
			metric.Lower("heap.object_count", "the reachable objects of that dump"),
			metric.Lower("heap.leak_count", "the objects in it that are known to have leaked, by the app's fault"),
			metric.Lower("heap.leaked_mb", "what they retain"),
			metric.Lower("heap.platform_leak_count", "those that only a known leak of Android's holds"),
			metric.Lower("heap.suspect_count", "the objects in it that may have leaked"),
			metric.Lower("heap.growth_mb", "how much more that process retains than in its first dump"),
		},
	}
}

// Result has the processes that were dumped, the largest first.
type Result struct {
	Processes []*Process `json:"processes"`
}

// Process is a process's last dump, and how it came to be.
type Process struct {
	analysis.ProcessRef
	// Dumps are in time order. The rest describes the last.
	Dumps   []Dump  `json:"dumps"`
	Classes []Class `json:"classes"`
	Holders []Class `json:"holders"`
	Leaks   []Leak  `json:"leaks,omitempty"`
	// IgnoredLeaks counts the objects that --ignore-leak left out.
	IgnoredLeaks int `json:"ignored_leak_count,omitempty"`
	// Growing has the classes with more instances in each dump than in the one before.
	Growing []Growth `json:"growing,omitempty"`
	// All has the classes that retain the most, without their paths, for comparing runs.
	All []Class `json:"-"`

	hasValues, isObfuscated bool
}

// Dump sums one dump.
type Dump struct {
	// Ts is nil for an hprof file.
	Ts *int64 `json:"ts_ns,omitempty"`
	// Objects includes garbage, and Reachable what only soft references lead to.
	Objects   int `json:"object_count"`
	Reachable int `json:"reachable_count"`
	// Retained is what strong references hold, and includes Native.
	Retained units.Bytes `json:"retained_bytes"`
	Native   units.Bytes `json:"native_bytes"`
	Soft     units.Bytes `json:"soft_bytes"`
	Garbage  units.Bytes `json:"garbage_bytes"`
}

// Class is the held instances of a class or, among Holders, the objects that a field refers to.
type Class struct {
	Name     string      `json:"name"`
	Count    int         `json:"count"`
	Own      units.Bytes `json:"own_bytes,omitempty"`
	Retained units.Bytes `json:"retained_bytes"`
	// Holder keeps more of their memory than any other, and Path leads to the largest of those.
	Holder string     `json:"held_by,omitempty"`
	Path   *heap.Path `json:"path,omitempty"`

	example heap.ObjectID
}

const (
	maxProcesses = 10
	// maxCompared bounds the classes that a comparison looks at.
	maxCompared = 2000
)

func analyze(s *analysis.Scope, out *analysis.Output) analysis.Result {
	var byProcess tally.ByKey[trace.ProcessID, []trace.HeapDump]
	why := "the trace has no heap dump of the app in this time"
	for _, dump := range s.Trace.HeapDumps {
		switch isOurs := dump.Process == trace.NoProcess || s.Covers(dump.Process); {
		case !isOurs || !s.Holds(dump.TS):
		case dump.Graph == nil:
			why = "a part of the heap dump is missing, and could hold any object; record with a larger --buffer"
		case dump.Graph.Len() == 0:
			why = "the heap dump has no objects"
		default:
			dumps, _ := byProcess.At(dump.Process)
			*dumps = append(*dumps, dump)
		}
	}
	result := &Result{}
	for _, dumps := range tally.GreatestFirst(byProcess.List(), maxProcesses, func(dumps []trace.HeapDump) int { return dumps[len(dumps)-1].Graph.Len() }) {
		result.Processes = append(result.Processes, readProcess(s, dumps))
	}
	if len(result.Processes) == 0 {
		out.Absent(why)
		return nil
	}
	result.Processes = tally.GreatestFirst(result.Processes, maxProcesses, func(p *Process) units.Bytes { return p.last().Retained })
	result.Processes[0].measure(out)
	for _, p := range result.Processes {
		p.find(s, out)
		p.Leaks = tally.First(p.Leaks, analysis.MaxRows)
	}
	return result
}

func (p *Process) last() Dump { return p.Dumps[len(p.Dumps)-1] }

func readProcess(s *analysis.Scope, dumps []trace.HeapDump) *Process {
	p := &Process{ProcessRef: s.ProcessRef(dumps[0].Process)}
	var h *heap.Holdings
	var history [][]heap.Share
	for _, dump := range dumps {
		h = heap.Hold(heap.Retain(dump.Graph.Restored(s.Mapping), ignorer(s.IgnoredLeaks)))
		t := h.Totals()
		sum := Dump{nil, t.Objects, t.Reachable, units.Bytes(t.Held + t.Native), units.Bytes(t.Native), units.Bytes(t.Soft), units.Bytes(t.Garbage)}
		if dump.Process != trace.NoProcess {
			sum.Ts = &dump.TS
		}
		p.Dumps, history = append(p.Dumps, sum), append(history, h.ByClass())
	}
	// A mapping need not name every class, so one that names any is believed.
	isRestored := !slices.EqualFunc(h.Classes, dumps[len(dumps)-1].Graph.Classes,
		func(a, b heap.Class) bool { return a.Name == b.Name })
	p.hasValues, p.isObfuscated = h.HasValues, !isRestored && h.IsObfuscated()
	p.All = largest(h, slices.Clone(history[len(history)-1]), maxCompared)
	p.Classes, p.Holders = withPaths(h, p.All), withPaths(h, largest(h, h.ByField(), analysis.MaxRows))
	for i := range p.Holders {
		p.Holders[i].Holder = ""
	}
	p.readLeaks(h, ignorer(s.IgnoredLeaks))
	p.Growing = growing(h, history)
	return p
}

func classOf(h *heap.Holdings, share heap.Share) Class {
	return Class{share.Name, share.Objects, units.Bytes(share.Own), units.Bytes(share.Retained), h.HolderName(share.Example), nil, share.Example}
}

func largest(h *heap.Holdings, shares []heap.Share, limit int) []Class {
	classes := []Class{}
	for _, share := range tally.GreatestFirst(shares, limit, func(share heap.Share) int64 { return share.Retained }) {
		classes = append(classes, classOf(h, share))
	}
	return classes
}

func withPaths(h *heap.Holdings, classes []Class) []Class {
	classes = slices.Clone(tally.First(classes, analysis.MaxRows))
	for i := range classes {
		classes[i].Path = new(h.PathTo(classes[i].example))
	}
	return classes
}

func (p *Process) measure(out *analysis.Output) {
	last := p.last()
	out.Measure("heap.retained_mb", last.Retained.MB())
	out.Measure("heap.object_count", float64(last.Reachable))
	if last.Native > 0 {
		out.Measure("heap.native_mb", last.Native.MB())
	} else {
		out.Unmeasured("heap.native_mb", "the dump has no native sizes")
	}
	p.measureLeaks(out)
	if len(p.Dumps) > 1 {
		out.Measure("heap.growth_mb", (last.Retained - p.Dumps[0].Retained).MB())
	} else {
		out.Unmeasured("heap.growth_mb", "there is only one dump; --preset heap-dump with --scroll or a command makes two")
	}
}
