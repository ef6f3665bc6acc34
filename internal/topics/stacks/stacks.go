// Package stacks reports on what the CPU and heap profilers recorded.
package stacks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capture/capture/internal/analysis/evidence"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/analysis/allocs"
	"github.com/capture/capture/internal/metric"
	"github.com/capture/capture/internal/profile"
	"github.com/capture/capture/internal/tally"
	"github.com/capture/capture/internal/trace"
	"github.com/capture/capture/internal/units"
)

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "stacks", Title: "Call stacks", Analyze: analyze,
		Needs: trace.StackTables,
		Further: map[string]evidence.Kinds{
			"stacks.cpu_samples": evidence.CPUSamples, "hot_function": evidence.CPUSamples,
			"*native_*": evidence.NativeHeap, "*java_allocated*": evidence.JavaHeap,
		},
		Findings: []analysis.FindingID{"hot_function", "native_retained", "java_allocated"},
		Metrics: metric.Watched(
			metric.Lower("stacks.cpu_samples", "CPU samples with a stack"),
			metric.Lower("stacks.native_allocated_mb", "native memory allocated, by heapprofd"),
			metric.Lower("stacks.native_retained_mb", "native memory allocated during the trace and not freed"),
			metric.Lower("stacks.java_allocated_mb", "Java memory allocated, by heapprofd"),
		),
	}
}

// listedFunctions bounds the lists of functions and allocators.
const listedFunctions = 20

// Result is what the CPU and heap profilers recorded. A part that the trace lacks is nil.
type Result struct {
	CPU    *CPUSamples `json:"cpu,omitempty"`
	Native *HeapStacks `json:"native,omitempty"`
	Java   *HeapStacks `json:"java,omitempty"`
	// Graphs has the whole of each part, for flame graphs.
	Graphs map[profile.Source]*profile.Profile `json:"-"`
	// Sites has the cost of each stack, for comparing runs.
	Sites map[Site]float64 `json:"-"`
}

// CPUSamples is where CPU samples found the code.
type CPUSamples struct {
	// Samples counts those with a stack.
	Samples int `json:"samples"`
	// Event is set where the samples were taken at an event, such as "sched_switch", and so do not
	// measure CPU time. Originators are then the functions outside the kernel and libc that led to it.
	Event       string        `json:"event,omitempty"`
	Originators []HotFunction `json:"originators,omitempty"`
	// Hottest is by falling self samples. InApp is the app's own code, by falling total.
	Hottest []HotFunction `json:"hottest"`
	InApp   []HotFunction `json:"in_app,omitempty"`
}

// HotFunction is the samples that ended in a function, and those that had it anywhere on the stack.
type HotFunction struct {
	Function   string        `json:"function"`
	Library    string        `json:"library,omitempty"`
	Self       int           `json:"self_samples"`
	SelfShare  units.Percent `json:"self_pct"`
	Total      int           `json:"total_samples"`
	TotalShare units.Percent `json:"total_pct"`
}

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
	for _, source := range sources {
		o := profile.Options{Source: source, Mapping: s.Mapping}
		if s.App != nil {
			o.Within = s.Processes
		}
		if s.Narrowed {
			o.From, o.To = trace.MomentAt(s.Window.Start), trace.MomentAt(s.Window.End)
		}
		graph, err := profile.Build(s.Trace, o)
		if err != nil || len(s.Processes) == 0 {
			continue // the stacks are all of other processes
		}
		switch source {
		case profile.SourceCPU:
			stacks.CPU = cpuSamples(s, out, graph)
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
		if graph.Total().Value > 0 {
			graph.Group(profile.GroupAuto)
			stacks.Graphs[source] = graph
		}
	}
	switch {
	case len(sources) == 0:
		out.Absent(s.Evidence.Lacks("the trace has no call stacks", evidence.CPUSamples|evidence.NativeHeap|evidence.JavaHeap))
	case stacks.CPU == nil && stacks.Native == nil && stacks.Java == nil:
		out.Absent("the trace's call stacks are all of other processes; capture profile shows them")
	default:
		measureStacks(s, out, stacks)
		return stacks
	}
	return nil
}

func cpuSamples(s *analysis.Scope, out *analysis.Output, graph *profile.Profile) *CPUSamples {
	cpu := &CPUSamples{Samples: int(graph.Total().Value), Event: profile.SampledEvent(s.Trace)}
	hottest := func(functions []*profile.Function, cost func(*profile.Function) int64) []HotFunction {
		var rows []HotFunction
		for _, f := range tally.GreatestFirst(functions, listedFunctions, cost) {
			if self, total := int(f.Self.Value), int(f.Total.Value); cost(f) > 0 {
				rows = append(rows, HotFunction{f.Name, f.Library(), self, units.Share(self, cpu.Samples), total, units.Share(total, cpu.Samples)})
			}
		}
		return rows
	}
	self := func(f *profile.Function) int64 { return f.Self.Value }
	functions := graph.Functions()
	cpu.Hottest = hottest(functions, self)
	inApp := slices.DeleteFunc(functions, func(f *profile.Function) bool { return !f.InApp() })
	cpu.InApp = hottest(inApp, func(f *profile.Function) int64 { return f.Total.Value })
	if cpu.Event != "" {
		cpu.Originators = hottest(graph.Originators(), self)
	}

	// Fewer samples than this say little, and a smaller share is no single thing to fix.
	if hottest := cpu.Hottest[0]; cpu.Event == "" && hottest.Self >= 30 && hottest.SelfShare >= 15 {
		f := analysis.Finding{
			ID: "hot_function", Severity: analysis.Low, Ts: s.Window.Start, Dur: s.Length(),
			Summary: fmt.Sprintf("%s of %s were in %s.", hottest.SelfShare, units.Count(cpu.Samples, "CPU sample"), hottest.Function),
			Advice:  "capture profile --leaf with that name shows its callers.", Culprits: []string{hottest.Function},
			Cost: analysis.InBackground(units.Duration(int64(hottest.Self) * profile.SamplePeriod(s.Trace))),
		}
		if s.App != nil {
			f.Pid = s.ProcessRef(s.Processes[0]).Pid
		}
		out.Find(f)
	}
	return cpu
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
	if stacks.CPU != nil {
		out.Measure("stacks.cpu_samples", float64(stacks.CPU.Samples))
	} else {
		out.Unmeasured("stacks.cpu_samples", s.Evidence.Lacks("the app has no CPU samples", evidence.CPUSamples))
	}
	if heap := stacks.Native; heap != nil {
		out.Measure("stacks.native_allocated_mb", heap.Allocated.MB())
		out.Measure("stacks.native_retained_mb", heap.Retained.MB())
		if *heap.Retained >= 1e6 {
			out.Find(heapFinding(s, heap, "native_retained", analysis.Grade(*heap.Retained, 10e6, 200e6), heap.Retainers,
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
			out.Find(heapFinding(s, heap, "java_allocated", analysis.Low, heap.Allocators,
				fmt.Sprintf("%s of Java objects%s had been allocated by %s.", heap.Allocated, s.Of(heap.owner), s.At(heap.last))))
		}
	} else {
		out.Unmeasured("stacks.java_allocated_mb", s.Evidence.Lacks("the app has no Java allocations", evidence.JavaHeap))
	}
}

func heapFinding(s *analysis.Scope, heap *HeapStacks, id analysis.FindingID, severity analysis.Severity, rows []allocs.Allocator, summary string) analysis.Finding {
	f := analysis.Finding{
		ID: id, Severity: severity, Summary: summary,
		Ts: s.Window.Start, Dur: units.Duration(heap.last - s.Window.Start), Pid: heap.owner.Pid,
	}
	for i, row := range tally.First(rows, 3) {
		if i == 0 || row.Share >= 10 {
			f.Causes = append(f.Causes, fmt.Sprintf("%s by %s.", *cmp.Or(row.Retained, &row.Allocated), row.Site(2)))
		}
	}
	return f
}
