package gc

import (
	"cmp"

	"github.com/capture/capture/internal/diagnose/evidence"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/trace"
)

func measureGC(s *analysis.Scope, out *analysis.Output, gc *Result) {
	total := Process{Observed: s.Length(), cpuTime: s.ProcessTime(s.Processes...)}
	var life trace.Span
	var young, frames int
	var wait, mainWait units.Duration
	var paused units.Percent
	for i := range gc.Processes {
		p := &gc.Processes[i]
		if p.Covered {
			own := s.Life(p.id)
			life = trace.Span{Start: min(cmp.Or(life.Start, own.Start), own.Start), End: max(life.End, own.End)}
			total.Observed = units.Duration(max(1, s.Clip(life).Dur())) // a process may begin after the window
			total.merge(p.Stats)
			paused = max(paused, orZero(p.Paused))
			for _, group := range p.ByGeneration {
				if group.Name == "young" {
					young += group.Count
				}
			}
			for _, waiter := range p.Waiters {
				wait += waiter.Total
				if waiter.IsMain() {
					mainWait += waiter.Total
				}
			}
			if p.Frames != nil {
				frames += p.Frames.Overlapping
			}
		}
		p.Waiters = tally.First(p.Waiters, maxGCRows)
	}
	total.setRates()
	for name, value := range map[string]float64{
		"gc.count": float64(total.Count), "gc.young_count": float64(young), "gc.full_count": float64(total.Count - young),
		"gc.long_count": float64(total.Long), "gc.rate_per_min": total.PerMinute,
		"gc.time_ms": total.Time.Millis(), "gc.longest_ms": total.Longest.Millis(),
		"gc.wait_ms": wait.Millis(), "gc.main_wait_ms": mainWait.Millis(),
	} {
		out.Measure(name, value)
	}
	measureKnown := func(known bool, reason string, values map[string]float64) {
		for name, value := range values {
			if known {
				out.Measure(name, value)
			} else {
				out.Unmeasured(name, reason)
			}
		}
	}
	measureKnown(total.Count == 0 || total.withPause > 0, "the collections have no slices for their pauses", map[string]float64{
		"gc.concurrent_ms": orZero(total.Concurrent).Millis(), "gc.pause_total_ms": orZero(total.Pause).Millis(),
		"gc.pause_max_ms": orZero(total.LongestPause).Millis(), "gc.paused_pct": float64(paused),
	})
	measureKnown(total.MeanPause != nil, "no collection has a pause", map[string]float64{"gc.pause_mean_ms": orZero(total.MeanPause).Millis()})
	measureKnown(total.CPUShare != nil || total.Count == 0 && s.Trace.States.Len() > 0, s.Evidence.Lacks("the trace has no scheduling of the collector", evidence.Scheduling),
		map[string]float64{"gc.cpu_ms": orZero(total.CPU).Millis(), "gc.cpu_pct": float64(orZero(total.CPUShare))})
	measureKnown(total.Allocated != nil, "the heap's size was reported fewer than two times",
		map[string]float64{"gc.allocated_mb": orZero(total.Allocated).MB(), "gc.allocation_mb_per_s": orZero(total.AllocationRate)})
	measureKnown(total.PeakHeap != nil, "the heap's size was never reported", map[string]float64{"gc.peak_heap_mb": orZero(total.PeakHeap).MB()})
	measureKnown(len(s.Frames()) > 0, "the trace has no frames", map[string]float64{"gc.overlapping_frames": float64(frames)})
}
