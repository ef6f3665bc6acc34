// Package stacks reports on what the CPU and heap profilers recorded.
package stacks

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/allocs"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/judge"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/profile"
	"github.com/capture/capture/internal/model/trace"
)

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "stacks", Title: "Call stacks", Analyze: analyze,
		Needs: trace.StackTables, Formats: []trace.Format{trace.SimpleperfFormat, trace.MethodTraceFormat, trace.JSONFormat},
		Further: map[string]evidence.Kinds{
			"stacks.cpu_samples": evidence.CPUSamples, "hot_function": evidence.CPUSamples,
			"*native_*": evidence.NativeHeap, "*java_allocated*": evidence.JavaHeap,
		},
		Findings: finding.Catalogue{
			"hot_function":    "a function has 30 CPU samples, and 15% of all",
			"native_retained": "1 MB of native memory was not freed; medium from 10 MB, high from 200 MB",
			"java_allocated":  "50 MB was allocated, in a trace without collections",
		},
		Metrics: metric.Catalogue{
			metric.Lower("stacks.cpu_samples", "CPU samples with a stack"),
			metric.Lower("stacks.native_allocated_mb", "native memory allocated, by heapprofd"),
			metric.Lower("stacks.native_retained_mb", "native memory allocated during the trace and not freed"),
			metric.Lower("stacks.java_allocated_mb", "Java memory allocated, by heapprofd"),
			metric.Lower("stacks.cpu_time_ms", "the CPU time in a simpleperf recording of a clock, or in a method trace"),
			metric.Lower("stacks.event_count", "the sum of any other event in a simpleperf recording, such as cpu-cycles"),
			metric.Fact("stacks.off_cpu_ms", "the time that its threads were off the CPU, where it has that"),
		},
	}
}

// listedFunctions bounds the lists of functions and allocators.
const listedFunctions = 20

// Result is what the CPU and heap profilers recorded. A part that the trace lacks is nil.
type Result struct {
	CPU *CPUSamples `json:"cpu,omitempty"`
	// OffCPU is weighted by the time until each thread ran again.
	OffCPU *CPUSamples `json:"off_cpu,omitempty"`
	Native *HeapStacks `json:"native,omitempty"`
	Java   *HeapStacks `json:"java,omitempty"`
	// Unnamed has the libraries that lack symbols, by the first part that has any.
	Unnamed []profile.Unnamed `json:"unnamed_libraries,omitempty"`
	// Graphs has the whole of each part, for flame graphs.
	Graphs map[profile.Source]*profile.Profile `json:"-"`
	// Sites has the cost of each stack, for comparing runs.
	Sites map[Site]float64 `json:"-"`

	samples judge.SampleCounts
}

// SampleCounts says how whole the CPU samples are.
func (r *Result) SampleCounts() judge.SampleCounts { return r.samples }

// HeapStacks is what heapprofd saw of one kind of heap. Its sizes are estimates from samples.
type HeapStacks struct {
	Allocated units.Bytes `json:"allocated_bytes"`
	// Retained is what was allocated during the trace and not freed. ART does not report it.
	Retained *units.Bytes `json:"retained_bytes,omitempty"`
	// Allocators is by falling bytes allocated, and Retainers by falling bytes retained.
	Allocators []allocs.Allocator `json:"allocators"`
	Retainers  []allocs.Allocator `json:"retainers,omitempty"`

	// last is the time of the last dump, and owner the process of the biggest row.
	last  int64
	owner analysis.ProcessRef
}

func analyze(s *analysis.Scope, out *analysis.Output) analysis.Result {
	stacks := &Result{Graphs: map[profile.Source]*profile.Profile{}, Sites: map[Site]float64{}}
	sites := profile.NewSites(s.Trace, s.Mapping)
	sources := slices.DeleteFunc(profile.SourcesIn(s.Trace), func(source profile.Source) bool {
		return source == profile.SourceSlices || source == profile.SourceHeap
	})
	var noStacks profile.NoStacksError
	for _, source := range sources {
		o := profile.Options{Source: source, Mapping: s.Mapping}
		if s.App != nil {
			o.Within = s.Processes
		}
		if s.Narrowed {
			o.From, o.To = trace.MomentAt(s.Window.Start), trace.MomentAt(s.Window.End)
		}
		if source == profile.SourceCPU && s.Trace.OffCPU.Len() > 0 {
			stacks.OffCPU = offCPU(s, o)
		}
		graph, err := profile.Build(s.Trace, o)
		if errors.As(err, &noStacks) {
			stacks.samples = judge.SampleCounts{All: noStacks.Samples, WithoutStack: noStacks.Samples}
		}
		if err != nil || len(s.Processes) == 0 {
			continue // the stacks are all of other processes
		}
		switch source {
		case profile.SourceCPU:
			stacks.CPU = cpuSamples(graph, profile.SampledEvent(s.Trace))
			stacks.samples = graph.Samples
			stacks.CPU.find(s, out)
			stacks.addSampleSites(s, sites)
		case profile.SourceNative:
			var sums *allocs.Sums
			stacks.Native, sums = heapStacks(s, source, sites)
			stacks.addSites(NativeRetained, sums.TopRetained(maxSites), retained)
			stacks.addSites(NativeAllocated, sums.Top(maxSites, false), allocated)
		default:
			var sums *allocs.Sums
			stacks.Java, sums = heapStacks(s, source, sites)
			stacks.addSites(JavaAllocated, sums.Top(maxSites, false), allocated)
		}
		if len(stacks.Unnamed) == 0 {
			stacks.Unnamed = graph.Unnamed
		}
		if graph.Total().Value > 0 {
			graph.Group(profile.GroupAuto)
			stacks.Graphs[source] = graph
		}
	}
	isEmpty := stacks.CPU == nil && stacks.OffCPU == nil && stacks.Native == nil && stacks.Java == nil
	switch {
	case len(sources) == 0:
		out.Absent(s.Evidence.Lacks("the trace has no call stacks", evidence.CPUSamples|evidence.NativeHeap|evidence.JavaHeap))
	case isEmpty && noStacks.Samples > 0:
		out.Absent(noStacks.Error())
	case isEmpty:
		out.Absent("the trace's call stacks are all of other processes; capture profile shows them")
	default:
		measureStacks(s, out, stacks)
		return stacks
	}
	return nil
}

func heapStacks(s *analysis.Scope, source profile.Source, sites *profile.Sites) (*HeapStacks, *allocs.Sums) {
	heap, sums := &HeapStacks{}, allocs.NewSums()
	var biggest int64
	for _, a := range s.Trace.Allocations.All() {
		if a.Callsite == trace.NoCallsite || !s.Covers(a.Process) || !s.Holds(a.TS) || profile.HeapSource(s.Trace.Text(a.Heap)) != source {
			continue
		}
		sums.Add(sites.Of(a.Callsite), a.Size, a.Count)
		heap.last = max(heap.last, a.TS)
		if a.Size > biggest {
			biggest, heap.owner = a.Size, s.ProcessRef(a.Process)
		}
	}
	isNative := source == profile.SourceNative
	heap.Allocated, heap.Allocators = sums.Allocated, sums.Top(listedFunctions, isNative)
	if isNative {
		heap.Retained, heap.Retainers = new(sums.Retained), sums.TopRetained(listedFunctions)
	}
	return heap, sums
}

func measureStacks(s *analysis.Scope, out *analysis.Output, stacks *Result) {
	stacks.measureSamples(s, out)
	if heap := stacks.Native; heap != nil {
		out.Measure("stacks.native_allocated_mb", heap.Allocated.MB())
		out.Measure("stacks.native_retained_mb", heap.Retained.MB())
		if *heap.Retained >= 1e6 {
			out.Find(heapFinding(s, heap, "native_retained", finding.Grade(*heap.Retained, 10e6, 200e6), heap.Retainers,
				fmt.Sprintf("%s of native memory%s was allocated and still not freed at %s.",
					heap.Retained, s.Of(heap.owner), s.At(heap.last))))
		}
	} else {
		for _, name := range []string{"stacks.native_allocated_mb", "stacks.native_retained_mb"} {
			out.Unmeasured(name, s.Evidence.Lacks("the app has no native allocations", evidence.NativeHeap))
		}
	}
	if heap := stacks.Java; heap != nil {
		out.Measure("stacks.java_allocated_mb", heap.Allocated.MB())
		// With collections in the trace, their findings say this, and what it cost.
		if heap.Allocated >= 50e6 && len(s.Collections()) == 0 {
			out.Find(heapFinding(s, heap, "java_allocated", finding.Low, heap.Allocators,
				fmt.Sprintf("%s of Java objects%s had been allocated by %s.", heap.Allocated, s.Of(heap.owner), s.At(heap.last))))
		}
	} else {
		out.Unmeasured("stacks.java_allocated_mb", s.Evidence.Lacks("the app has no Java allocations", evidence.JavaHeap))
	}
}

func heapFinding(s *analysis.Scope, heap *HeapStacks, id finding.ID, severity finding.Severity, rows []allocs.Allocator, summary string) finding.Finding {
	f := finding.Finding{
		ID: id, Severity: severity, Summary: summary,
		Ts: s.Window.Start, Dur: units.Duration(heap.last - s.Window.Start), Pid: heap.owner.Pid,
	}
	rows = tally.First(rows, 3)
	sites := allocs.Sites(rows, 2)
	for i, row := range rows {
		if i == 0 || row.Share >= 10 {
			f.Causes = append(f.Causes, fmt.Sprintf("%s by %s.", *cmp.Or(row.Retained, &row.Allocated), sites[i]))
		}
	}
	return f
}
