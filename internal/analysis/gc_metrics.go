package analysis

import (
	"cmp"

	"github.com/capture/capture/internal/trace"
)

func gcMetrics() []MetricInfo {
	return []MetricInfo{
		{"gc.count", LowerIsBetter, "garbage collections"},
		{"gc.young_count", LowerIsBetter, "collections of the young generation"},
		{"gc.full_count", LowerIsBetter, "collections of the whole heap"},
		{"gc.long_count", LowerIsBetter, "collections over --gc-threshold"},
		{"gc.rate_per_min", LowerIsBetter, "collections a minute"},
		{"gc.time_ms", LowerIsBetter, "length of all collections, pauses included"},
		{"gc.longest_ms", LowerIsBetter, "length of the longest collection"},
		{"gc.concurrent_ms", LowerIsBetter, "time in collections outside their pauses"},
		{"gc.pause_total_ms", LowerIsBetter, "time for which collections stopped every thread"},
		{"gc.pause_mean_ms", LowerIsBetter, "mean pause of a collection"},
		{"gc.pause_max_ms", LowerIsBetter, "longest pause of a collection"},
		{"gc.paused_pct", LowerIsBetter, "share of the time paused, in the process that was paused most"},
		{"gc.cpu_ms", LowerIsBetter, "CPU time in collections"},
		{"gc.cpu_pct", LowerIsBetter, "share of CPU time in collections"},
		{"gc.allocated_mb", LowerIsBetter, "Java memory allocated"},
		{"gc.allocation_mb_per_s", LowerIsBetter, "Java memory allocated a second"},
		{"gc.peak_heap_mb", LowerIsBetter, "greatest Java heap of any one process"},
		{"gc.wait_ms", LowerIsBetter, "time that threads waited for collections, or ran them, summed over threads"},
		{"gc.main_wait_ms", LowerIsBetter, "the same for the main thread"},
		{"gc.overlapping_frames", LowerIsBetter, "frames drawn during a collection"},
	}
}

func (s *scope) measureGC(out *section, gc *GC) {
	total := ProcessGC{Observed: s.info.Dur, cpuTime: s.cpuTimeOf(s.processes...)}
	var life trace.Span
	var young, frames int
	var wait, mainWait Duration
	var paused Percent
	for i := range gc.Processes {
		p := &gc.Processes[i]
		if p.Covered {
			own := s.lifeInTrace(p.id)
			life = trace.Span{Start: min(cmp.Or(life.Start, own.Start), own.Start), End: max(life.End, own.End)}
			total.Observed = Duration(life.Dur())
			total.merge(p.GCStats)
			paused = max(paused, orZero(p.Paused))
			for _, group := range p.ByGeneration {
				if group.Name == "young" {
					young += group.Count
				}
			}
			for _, waiter := range p.Waiters {
				if wait += waiter.Total; waiter.IsMain() {
					mainWait += waiter.Total
				}
			}
			if p.Frames != nil {
				frames += p.Frames.Overlapping
			}
		}
		p.Waiters = p.Waiters[:min(len(p.Waiters), maxGCRows)]
	}
	total.setRates()
	for name, value := range map[string]float64{
		"gc.count": float64(total.Count), "gc.young_count": float64(young), "gc.full_count": float64(total.Count - young),
		"gc.long_count": float64(total.Long), "gc.rate_per_min": total.PerMinute,
		"gc.time_ms": total.Time.Millis(), "gc.longest_ms": total.Longest.Millis(),
		"gc.wait_ms": wait.Millis(), "gc.main_wait_ms": mainWait.Millis(),
	} {
		out.measure(name, value)
	}
	measureKnown := func(known bool, reason string, values map[string]float64) {
		for name, value := range values {
			if known {
				out.measure(name, value)
			} else {
				out.unmeasured(name, reason)
			}
		}
	}
	measureKnown(total.Count == 0 || total.withPause > 0, "the collections have no slices for their pauses", map[string]float64{
		"gc.concurrent_ms": orZero(total.Concurrent).Millis(), "gc.pause_total_ms": orZero(total.Pause).Millis(),
		"gc.pause_max_ms": orZero(total.LongestPause).Millis(), "gc.paused_pct": float64(paused),
	})
	measureKnown(total.MeanPause != nil, "no collection has a pause", map[string]float64{"gc.pause_mean_ms": orZero(total.MeanPause).Millis()})
	measureKnown(total.CPUShare != nil || total.Count == 0 && s.t.States.Len() > 0, "the trace has no scheduling of the collector; record with --preset cpu",
		map[string]float64{"gc.cpu_ms": orZero(total.CPU).Millis(), "gc.cpu_pct": float64(orZero(total.CPUShare))})
	measureKnown(total.Allocated != nil, "the heap's size was reported fewer than two times",
		map[string]float64{"gc.allocated_mb": orZero(total.Allocated).MB(), "gc.allocation_mb_per_s": orZero(total.AllocationRate)})
	measureKnown(total.PeakHeap != nil, "the heap's size was never reported", map[string]float64{"gc.peak_heap_mb": orZero(total.PeakHeap).MB()})
	measureKnown(len(s.frames()) > 0, "the trace has no frames", map[string]float64{"gc.overlapping_frames": float64(frames)})
}
