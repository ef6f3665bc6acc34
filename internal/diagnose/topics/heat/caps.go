package heat

import (
	"slices"
	"sort"
	"strings"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/trace"
)

// notable is the part of its top speed under which a clock counts as capped.
const notable = 0.9

// period is a time for which a clock could not pass khz.
type period struct {
	trace.Span
	khz float64
}

// core is one CPU and its clock.
type core struct {
	cpu int32
	// top is the most that the trace shows it to be allowed, or to run at.
	top       float64
	frequency trace.TrackID
	periods   []period
	// isCopy says that its limit is that of a lower CPU, which stands for its cluster.
	isCopy bool
}

// eachLevel visits a counter's values with the times for which they hold.
func eachLevel(t *trace.Trace, track trace.TrackID, within trace.Span, visit func(trace.Span, float64)) {
	ids := t.TrackCounters(track)
	first := max(0, sort.Search(len(ids), func(i int) bool { return t.Counters.At(ids[i]).TS > within.Start })-1)
	for i := first; i < len(ids) && t.Counters.At(ids[i]).TS < within.End; i++ {
		span := trace.Span{Start: t.Counters.At(ids[i]).TS, End: within.End}
		if i+1 < len(ids) {
			span.End = t.Counters.At(ids[i+1]).TS
		}
		visit(span.Clip(within), t.Counters.At(ids[i]).Value)
	}
}

func peakOf(t *trace.Trace, track trace.TrackID, within trace.Span) (peak float64) {
	eachLevel(t, track, within, func(span trace.Span, khz float64) {
		// The governor takes a moment to follow a limit.
		if span.Start > within.Start || span.Dur() > int64(units.Second/10) || span == within {
			peak = max(peak, khz)
		}
	})
	return peak
}

// coolingSpans lists the times for which the kernel was slowing a CPU to cool it.
func coolingSpans(t *trace.Trace) (spans []trace.Span) {
	for _, track := range t.TracksOfType(trace.CoolingTrack) {
		if strings.Contains(t.Tracks[track].Name, "cpu") {
			eachLevel(t, track, t.Span, func(span trace.Span, state float64) {
				if state > 0 {
					spans = append(spans, span)
				}
			})
		}
	}
	return trace.Union(spans)
}

// findCores returns the CPUs by number, with nil for one that was never capped. Without limits in the
// trace, the most that a CPU reached while it was being cooled stands for its cap.
func findCores(s *analysis.Scope) (cores []*core) {
	t := s.Trace
	byCPU := func(trackType string) (tracks []trace.TrackID) {
		for _, track := range t.TracksOfType(trackType) {
			for cpu := int(t.Tracks[track].Core); len(tracks) <= cpu; {
				tracks = append(tracks, trace.NoTrack)
			}
			tracks[t.Tracks[track].Core] = track
		}
		return tracks
	}
	limits, frequencies, cooling := byCPU(trace.CPULimitTrack), byCPU(trace.CPUFrequencyTrack), coolingSpans(t)
	cpus, hasLimits := max(len(limits), len(frequencies)), len(limits) > 0
	padding := slices.Repeat([]trace.TrackID{trace.NoTrack}, cpus)
	limits, frequencies = append(limits, padding...), append(frequencies, padding...)
	everything := trace.Span{Start: t.Span.Start - 1, End: t.Span.End + 1}
	var cluster *core
	for cpu := range cpus {
		c := &core{cpu: int32(cpu), frequency: frequencies[cpu], top: peakOf(t, frequencies[cpu], everything)}
		add := func(span trace.Span, khz float64) {
			if span = span.Clip(s.Window); khz > 0 && khz < notable*c.top && span.Dur() > 0 {
				c.periods = append(c.periods, period{span, khz})
			}
		}
		switch {
		case limits[cpu] != trace.NoTrack:
			c.top, cluster = max(c.top, peakOf(t, limits[cpu], everything)), c
			eachLevel(t, limits[cpu], t.Span, add)
		case cluster != nil && c.top > 0 && c.top == peakOf(t, cluster.frequency, everything):
			c.top, c.periods, c.isCopy = cluster.top, cluster.periods, true
		case !hasLimits:
			for _, span := range cooling {
				add(span, peakOf(t, c.frequency, span))
			}
			c.isCopy = cpu > 0 && cores[cpu-1] != nil && slices.Equal(c.periods, cores[cpu-1].periods)
		default:
			cluster = nil
		}
		if len(c.periods) == 0 {
			c = nil
		}
		cores = append(cores, c)
	}
	return cores
}

// lost is how much sooner a run on this CPU would have ended at its top speed. A clock that the
// governor kept below its cap has lost nothing by it.
func (c *core) lost(t *trace.Trace, run trace.Span) (lost float64) {
	i := sort.Search(len(c.periods), func(i int) bool { return c.periods[i].End > run.Start })
	for ; i < len(c.periods) && c.periods[i].Start < run.End; i++ {
		p := c.periods[i]
		if now := t.CounterAt(c.frequency, run.Clip(p.Span).End-1); now < 0 || t.Counters.At(now).Value >= notable*p.khz {
			lost += float64(run.Overlap(p.Span)) * (1 - p.khz/c.top)
		}
	}
	return lost
}
