package trace

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

const (
	// minGap is the shortest silence on all CPUs that is looked into.
	minGap = Nanos(500 * time.Millisecond)
	// minUnwitnessedGap is longer than a device that is awake ever leaves all its CPUs idle.
	minUnwitnessedGap = Nanos(2 * time.Second)
	// witnessMargin keeps a witness from the edges of a silence, where clocks may disagree.
	witnessMargin = Nanos(50 * time.Millisecond)
	// maxStretches bounds the work on a trace whose events are all far apart.
	maxStretches = 1 << 16
)

// Gap is a time in the middle of a trace for which it has no ftrace event, although some happened.
type Gap struct {
	Span
	// Restarted says that another traced_probes wrote what follows.
	Restarted bool
}

// coverage finds the gaps in ftrace. Its memory depends on the number of silences, not of events.
type coverage struct {
	// stretches are the times that have events, in order, and at least minGap apart.
	stretches []Span
	// witnesses are times at which one of Perfetto's processes ran, which takes a context switch.
	witnesses []Nanos
	pruneAt   int
	// writers has the time that each sequence of ftrace packets covers.
	writers map[uint32]*extent
}

// addEvents takes one CPU's events of one stream, which are in order.
func (c *coverage) addEvents(events []event, sequence uint32) {
	first, last := events[0].ts, events[len(events)-1].ts
	if c.writers[sequence] == nil {
		put(&c.writers, sequence, &extent{})
	}
	c.writers[sequence].include(first)
	c.writers[sequence].include(last)
	for i := 1; last-first >= minGap && i < len(events); i++ {
		if events[i].ts-events[i-1].ts >= minGap {
			c.addStretch(Span{first, events[i-1].ts})
			first = events[i].ts
		}
	}
	c.addStretch(Span{first, last})
}

func (c *coverage) addStretch(s Span) {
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
		s = Span{min(s.Start, c.stretches[from].Start), max(s.End, c.stretches[to-1].End)}
	}
	c.stretches = slices.Replace(c.stretches, from, to, s)
}

func (c *coverage) addWitness(ts Nanos) {
	if c.witnesses = append(c.witnesses, ts); len(c.witnesses) > c.pruneAt {
		c.witnesses = slices.DeleteFunc(c.witnesses, c.covers)
		c.pruneAt = 2*len(c.witnesses) + 1024
	}
}

func (c *coverage) covers(ts Nanos) bool {
	i := sort.Search(len(c.stretches), func(i int) bool { return c.stretches[i].End >= ts })
	return i < len(c.stretches) && c.stretches[i].Start <= ts
}

// findGaps returns the gaps that the packets so far show, in order.
func (r *reader) findGaps() []Gap {
	c, contents := &r.ftrace.coverage, &r.trace.Contents
	gaps := c.restarts()
	// Only context switches are sure to happen, and only in what a real service recorded.
	if contents.Switches == 0 || !contents.FromService {
		return gaps
	}
	slices.Sort(c.witnesses)
	for i := 1; i < len(c.stretches); i++ {
		silence := Span{c.stretches[i-1].End, c.stretches[i].Start}
		if silence.Start < r.ftrace.allCPUsFrom || slices.ContainsFunc(gaps, func(g Gap) bool { return g.Restarted && g.Overlap(silence) > 0 }) {
			continue
		}
		next, _ := slices.BinarySearch(c.witnesses, silence.Start+witnessMargin)
		isWitnessed := next < len(c.witnesses) && c.witnesses[next] < silence.End-witnessMargin
		// The service compares its clocks as the session ends, so by then every suspend shows in them.
		wasAwake := contents.Disabled != 0 && r.clocks.awakeDuring(silence) >= minUnwitnessedGap
		if isWitnessed || wasAwake {
			gaps = append(gaps, Gap{Span: silence})
		}
	}
	slices.SortFunc(gaps, func(a, b Gap) int { return cmp.Compare(a.Start, b.Start) })
	return gaps
}

// restarts finds the writers that begin only after all earlier ones have ended.
func (c *coverage) restarts() []Gap {
	var spans []Span
	for _, writer := range c.writers {
		spans = append(spans, writer.Span)
	}
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	var gaps []Gap
	var end Nanos
	for i, span := range spans {
		if i > 0 && span.Start-end >= witnessMargin {
			gaps = append(gaps, Gap{Span{end, span.Start}, true})
		}
		end = max(end, span.End)
	}
	return gaps
}

// endAtGap ends every run, state and thread's slice where a gap begins, since their true ends are lost.
func (b *builder) endAtGap(ts Nanos) {
	for i := range b.cpus {
		cpu := &b.cpus[i]
		if cpu.hasRun {
			b.threads.At(cpu.current).cpuTime += ts - cpu.since
			if cpu.run != nil {
				cpu.run.Dur = ts - cpu.since
			}
		}
		cpu.current, cpu.hasRun = NoThread, false
	}
	for id := range ThreadID(b.threads.Len()) {
		t := b.threads.At(id)
		b.closeState(ts, t)
		t.row, t.blocked, t.state, t.calls = NoState, NoState, 0, nil
		if t.track != NoTrack {
			for range b.open[t.track].depth {
				b.endThreadSlice(ts, t, NoString, NoCategory)
			}
		}
	}
}

// expectGaps tells the builder of the gaps that it has not passed yet.
func (b *builder) expectGaps(gaps []Gap) {
	b.gaps = slices.DeleteFunc(gaps, func(g Gap) bool { return g.Start < b.appliedUntil })
}
