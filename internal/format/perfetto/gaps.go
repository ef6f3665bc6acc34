package perfetto

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

const (
	// minGap is the shortest silence on all CPUs that is looked into.
	minGap = trace.Nanos(500 * time.Millisecond)
	// minUnwitnessedGap is longer than a device that is awake ever leaves all its CPUs idle.
	minUnwitnessedGap = trace.Nanos(2 * time.Second)
	// witnessMargin keeps a witness from the edges of a silence, where clocks may disagree.
	witnessMargin = trace.Nanos(50 * time.Millisecond)
	// maxStretches bounds the work on a trace whose events are all far apart.
	maxStretches = 1 << 16
)

// coverage finds the gaps in ftrace. Its memory depends on the number of silences, not of events.
type coverage struct {
	// stretches are the times that have events, in order, and at least minGap apart.
	stretches []trace.Span
	// witnesses are times at which one of Perfetto's processes ran, which takes a context switch.
	witnesses []trace.Nanos
	pruneAt   int
	// writers has the time that each sequence of ftrace packets covers.
	writers map[uint32]*extent
}

// addEvents takes one CPU's events of one stream, which are in order.
func (c *coverage) addEvents(events []event, sequence uint32) {
	first, last := events[0].ts, events[len(events)-1].ts
	if c.writers[sequence] == nil {
		lookup.Put(&c.writers, sequence, &extent{})
	}
	c.writers[sequence].include(first)
	c.writers[sequence].include(last)
	for i := 1; last-first >= minGap && i < len(events); i++ {
		if events[i].ts-events[i-1].ts >= minGap {
			c.addStretch(trace.Span{Start: first, End: events[i-1].ts})
			first = events[i].ts
		}
	}
	c.addStretch(trace.Span{Start: first, End: last})
}

func (c *coverage) addStretch(s trace.Span) {
	from := sort.Search(len(c.stretches), func(i int) bool { return s.Start-c.stretches[i].End < minGap })
	to := from
	for to < len(c.stretches) && c.stretches[to].Start-s.End < minGap {
		to++
	}
	if from == to && len(c.stretches) == maxStretches { // it joins a neighbour
		from = max(0, from-1)
		to = from + 1
	}
	if from < to {
		s = trace.Span{Start: min(s.Start, c.stretches[from].Start), End: max(s.End, c.stretches[to-1].End)}
	}
	c.stretches = slices.Replace(c.stretches, from, to, s)
}

func (c *coverage) addWitness(ts trace.Nanos) {
	c.witnesses = append(c.witnesses, ts)
	if len(c.witnesses) > c.pruneAt {
		c.witnesses = slices.DeleteFunc(c.witnesses, c.covers)
		c.pruneAt = 2*len(c.witnesses) + 1024
	}
}

func (c *coverage) covers(ts trace.Nanos) bool {
	i := sort.Search(len(c.stretches), func(i int) bool { return c.stretches[i].End >= ts })
	return i < len(c.stretches) && c.stretches[i].Start <= ts
}

// findGaps returns the gaps that the packets so far show, in order.
func (r *reader) findGaps() []trace.Gap {
	c, contents := &r.ftrace.coverage, &r.trace.Contents
	gaps := c.restarts()
	// Only context switches are sure to happen, and only in what a real service recorded.
	if contents.Switches == 0 || !contents.FromService {
		return gaps
	}
	slices.Sort(c.witnesses)
	for i := 1; i < len(c.stretches); i++ {
		silence := trace.Span{Start: c.stretches[i-1].End, End: c.stretches[i].Start}
		isRestart := slices.ContainsFunc(gaps, func(g trace.Gap) bool { return g.Restarted && g.Overlap(silence) > 0 })
		if silence.Start < r.ftrace.allCPUsFrom || isRestart {
			continue
		}
		next, _ := slices.BinarySearch(c.witnesses, silence.Start+witnessMargin)
		isWitnessed := next < len(c.witnesses) && c.witnesses[next] < silence.End-witnessMargin
		// The service compares its clocks as the session ends, so by then every suspend shows in them.
		wasAwake := contents.Disabled != 0 && r.clocks.awakeDuring(silence) >= minUnwitnessedGap
		if isWitnessed || wasAwake {
			gaps = append(gaps, trace.Gap{Span: silence})
		}
	}
	slices.SortFunc(gaps, func(a, b trace.Gap) int { return cmp.Compare(a.Start, b.Start) })
	return gaps
}

// restarts finds the writers that begin only after all earlier ones have ended.
func (c *coverage) restarts() []trace.Gap {
	var spans []trace.Span
	for _, writer := range c.writers {
		spans = append(spans, writer.Span)
	}
	slices.SortFunc(spans, func(a, b trace.Span) int { return cmp.Compare(a.Start, b.Start) })
	var gaps []trace.Gap
	var end trace.Nanos
	for i, span := range spans {
		if i > 0 && span.Start-end >= witnessMargin {
			gaps = append(gaps, trace.Gap{Span: trace.Span{Start: end, End: span.Start}, Restarted: true})
		}
		end = max(end, span.End)
	}
	return gaps
}
