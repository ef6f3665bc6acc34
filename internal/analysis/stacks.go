package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capture/capture/internal/profile"
	"github.com/capture/capture/internal/trace"
)

// listedFunctions bounds the lists of functions and allocators.
const listedFunctions = 20

// Stacks is what the CPU and heap profilers recorded. A part that the trace lacks is nil.
type Stacks struct {
	CPU    *CPUSamples `json:"cpu,omitempty"`
	Native *HeapStacks `json:"native,omitempty"`
	Java   *HeapStacks `json:"java,omitempty"`
	// Profiles has the whole of each part, for flame graphs.
	Profiles []StackProfile `json:"-"`
}

// StackProfile is one source's call stacks.
type StackProfile struct {
	Source profile.Source
	Graph  *profile.Profile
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
	Function   string  `json:"function"`
	Library    string  `json:"library,omitempty"`
	Self       int     `json:"self_samples"`
	SelfShare  Percent `json:"self_pct"`
	Total      int     `json:"total_samples"`
	TotalShare Percent `json:"total_pct"`
}

// HeapStacks is what heapprofd saw of one kind of heap. Its sizes are estimates from samples.
type HeapStacks struct {
	Allocated Bytes `json:"allocated_bytes"`
	// Retained is what was allocated during the trace and not freed. ART does not report it.
	Retained *Bytes `json:"retained_bytes,omitempty"`
	// Allocators is by falling bytes allocated, and Retainers by falling bytes retained.
	Allocators []Allocator `json:"allocators"`
	Retainers  []Allocator `json:"retainers,omitempty"`

	// last is the time of the last dump, and owner the process of the biggest row.
	last  int64
	owner ProcessRef
}

func analyzeStacks(s *scope, out *section) *Stacks {
	stacks := &Stacks{}
	sites := profile.NewSites(s.t, s.mapping)
	sources := slices.DeleteFunc(profile.SourcesIn(s.t), func(source profile.Source) bool { return source == profile.SourceSlices })
	for _, source := range sources {
		o := profile.Options{Source: source, Mapping: s.mapping}
		if s.app != nil {
			o.Within = s.processes
		}
		graph, err := profile.Build(s.t, o)
		if err != nil || len(s.processes) == 0 {
			continue // the stacks are all of other processes
		}
		switch source {
		case profile.SourceCPU:
			stacks.CPU = s.cpuSamples(out, graph)
		case profile.SourceNative:
			stacks.Native = s.heapStacks(source, sites)
		default:
			stacks.Java = s.heapStacks(source, sites)
		}
		if graph.Total().Value > 0 {
			graph.Group(profile.GroupAuto)
			stacks.Profiles = append(stacks.Profiles, StackProfile{source, graph})
		}
	}
	switch {
	case len(sources) == 0:
		out.absent("the trace has no call stacks; record with --preset callstacks, native-heap or java-alloc")
	case stacks.CPU == nil && stacks.Native == nil && stacks.Java == nil:
		out.absent("the trace's call stacks are all of other processes; capture profile shows them")
	default:
		s.measureStacks(out, stacks)
		return stacks
	}
	return nil
}

func (s *scope) cpuSamples(out *section, graph *profile.Profile) *CPUSamples {
	cpu := &CPUSamples{Samples: int(graph.Total().Value), Event: profile.SampledEvent(s.t)}
	hottest := func(functions []*profile.Function, cost func(*profile.Function) int64) []HotFunction {
		var rows []HotFunction
		for _, f := range greatestFirst(functions, listedFunctions, cost) {
			if self, total := int(f.Self.Value), int(f.Total.Value); cost(f) > 0 {
				rows = append(rows, HotFunction{f.Name, f.Library(), self, Share(self, cpu.Samples), total, Share(total, cpu.Samples)})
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
		f := Finding{
			ID: "hot_function", Severity: Low, Ts: s.info.Start, Dur: s.info.Dur,
			Summary: fmt.Sprintf("%s of %s were in %s.", hottest.SelfShare, Count(cpu.Samples, "CPU sample"), hottest.Function),
			Causes:  []string{"capture profile --leaf with that name shows its callers."},
			cost:    Duration(max(1, int64(hottest.Self)*profile.SamplePeriod(s.t))),
		}
		if s.app != nil {
			f.Pid = s.processRef(s.processes[0]).Pid
		}
		out.find(f)
	}
	return cpu
}

func (s *scope) heapStacks(source profile.Source, sites *profile.Sites) *HeapStacks {
	heap, sums := &HeapStacks{}, newSiteSums()
	var biggest int64
	for _, a := range s.t.Allocations.All() {
		if a.Callsite == trace.NoCallsite || !s.covers(a.Process) || profile.HeapSource(s.t.Text(a.Heap)) != source {
			continue
		}
		sums.add(sites.Of(a.Callsite), a.Size, a.Count)
		heap.last = max(heap.last, a.TS)
		if a.Size > biggest {
			biggest, heap.owner = a.Size, s.processRef(a.Process)
		}
	}
	isNative := source == profile.SourceNative
	heap.Allocated, heap.Allocators = sums.allocated, sums.top(listedFunctions, isNative)
	if isNative {
		heap.Retained, heap.Retainers = new(sums.retained), sums.topRetained(listedFunctions)
	}
	return heap
}

func stackMetrics() []MetricInfo {
	return []MetricInfo{
		{"stacks.cpu_samples", LowerIsBetter, "CPU samples with a stack"},
		{"stacks.native_allocated_mb", LowerIsBetter, "native memory allocated, by heapprofd"},
		{"stacks.native_retained_mb", LowerIsBetter, "native memory allocated during the trace and not freed"},
		{"stacks.java_allocated_mb", LowerIsBetter, "Java memory allocated, by heapprofd"},
	}
}

func (s *scope) measureStacks(out *section, stacks *Stacks) {
	if stacks.CPU != nil {
		out.measure("stacks.cpu_samples", float64(stacks.CPU.Samples))
	} else {
		out.unmeasured("stacks.cpu_samples", "there are no CPU samples; record with --preset callstacks")
	}
	if heap := stacks.Native; heap != nil {
		out.measure("stacks.native_allocated_mb", heap.Allocated.MB())
		out.measure("stacks.native_retained_mb", heap.Retained.MB())
		if *heap.Retained >= 1e6 {
			out.find(s.heapFinding(heap, "native_retained", grade(*heap.Retained, 10e6, 200e6), heap.Retainers,
				fmt.Sprintf("%s of native memory%s was allocated and still not freed at %s.", heap.Retained, s.of(heap.owner), s.at(heap.last))))
		}
	} else {
		for _, name := range []string{"stacks.native_allocated_mb", "stacks.native_retained_mb"} {
			out.unmeasured(name, "there are no native allocations; record with --preset native-heap")
		}
	}
	if heap := stacks.Java; heap != nil {
		out.measure("stacks.java_allocated_mb", heap.Allocated.MB())
		// With collections in the trace, their findings say this, and what it cost.
		if heap.Allocated >= 50e6 && len(s.collections()) == 0 {
			out.find(s.heapFinding(heap, "java_allocated", Low, heap.Allocators,
				fmt.Sprintf("%s of Java objects%s had been allocated by %s.", heap.Allocated, s.of(heap.owner), s.at(heap.last))))
		}
	} else {
		out.unmeasured("stacks.java_allocated_mb", "there are no Java allocations; record with --preset java-alloc")
	}
}

func (s *scope) heapFinding(heap *HeapStacks, id string, severity Severity, rows []Allocator, summary string) Finding {
	f := Finding{ID: id, Severity: severity, Summary: summary, Ts: s.info.Start, Dur: Duration(heap.last - s.info.Start), Pid: heap.owner.Pid, cost: 1}
	for i, row := range rows[:min(len(rows), 3)] {
		if i == 0 || row.Share >= 10 {
			f.Causes = append(f.Causes, fmt.Sprintf("%s by %s.", *cmp.Or(row.Retained, &row.Allocated), row.Site(2)))
		}
	}
	return f
}
