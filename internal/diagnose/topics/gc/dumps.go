package gc

import (
	"slices"
	"sort"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/allocs"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/profile"
	"github.com/capture/capture/internal/model/trace"
)

// javaDumps is what each of heapprofd's dumps of a Java heap says was allocated since the last.
type javaDumps struct {
	byProcess map[trace.ProcessID][]javaDump
}

type javaDump struct {
	span  trace.Span
	sites *allocs.Sums
	// biggest is all that a collection looks at, since one dump may span thousands of them.
	biggest []allocs.Sum
}

const sitesPerDump = 100

func newJavaDumps(s *analysis.Scope) *javaDumps {
	d := &javaDumps{map[trace.ProcessID][]javaDump{}}
	// A dump without new allocations has no rows, but it still ends the time that the next covers.
	times := map[trace.ProcessID][]trace.Nanos{}
	for _, dump := range s.Trace.HeapProfiles {
		if profile.HeapSource(dump.Heap) == profile.SourceJava && dump.Process != trace.NoProcess {
			times[dump.Process] = append(times[dump.Process], dump.TS)
		}
	}
	if len(times) == 0 {
		return d
	}
	for process, ends := range times {
		slices.Sort(ends)
		start := s.Life(process).Start
		for _, end := range slices.Compact(ends) {
			span := trace.Span{Start: min(start, end-1), End: end}
			d.byProcess[process] = append(d.byProcess[process], javaDump{span: span, sites: allocs.NewSums()})
			start = end
		}
	}
	sites := profile.NewSites(s.Trace, s.Mapping)
	for _, a := range s.Trace.Allocations.All() {
		dumps := d.byProcess[a.Process]
		i := sort.Search(len(dumps), func(i int) bool { return dumps[i].span.End >= a.TS })
		if i < len(dumps) && a.Callsite != trace.NoCallsite && profile.HeapSource(s.Trace.Text(a.Heap)) == profile.SourceJava {
			dumps[i].sites.Add(sites.Of(a.Callsite), a.Size, a.Count)
		}
	}
	for _, dumps := range d.byProcess {
		for i := range dumps {
			dumps[i].biggest = tally.GreatestFirst(slices.Clone(dumps[i].sites.Rows), sitesPerDump, func(row allocs.Sum) units.Bytes { return row.Allocated })
		}
	}
	return d
}

func (d *javaDumps) overall(process trace.ProcessID) *AllocatedStacks {
	sums := allocs.NewSums()
	for _, dump := range d.byProcess[process] {
		sums.AddScaled(dump.sites.Rows, 1)
	}
	if sums.Allocated == 0 {
		return nil
	}
	return &AllocatedStacks{Measured, sums.Top(listedOverall, false)}
}

func (d *javaDumps) between(process trace.ProcessID, span trace.Span, heap *heapHistory) *AllocatedStacks {
	sums := allocs.NewSums()
	var total, certain float64 // certain is from the dumps that lie almost wholly in the span
	for _, dump := range d.byProcess[process] {
		if part := heap.partOf(dump.span, span); part > 0 {
			sums.AddScaled(dump.biggest, part)
			total += part * float64(dump.sites.Allocated)
			if part >= 0.9 {
				certain += part * float64(dump.sites.Allocated)
			}
		}
	}
	if sums.Allocated == 0 {
		return nil
	}
	basis := Inferred
	sums.Allocated = max(sums.Allocated, units.Bytes(total))
	if certain >= total/2 {
		basis = Measured
	}
	return &AllocatedStacks{basis, sums.Top(listedPerCollection, false)}
}
