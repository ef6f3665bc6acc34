package trace

import (
	"cmp"
	"slices"
	"sort"
)

// Span is the time from Start up to End.
type Span struct{ Start, End Nanos }

// Dur returns the span's length.
func (s Span) Dur() Nanos { return s.End - s.Start }

// Overlap returns how much time the two spans share.
func (s Span) Overlap(other Span) Nanos {
	return max(0, min(s.End, other.End)-max(s.Start, other.Start))
}

// Clip returns the part of s that lies within limit, which may be empty.
func (s Span) Clip(limit Span) Span {
	start := max(s.Start, limit.Start)
	return Span{start, max(start, min(s.End, limit.End))}
}

// Union returns the time that lies in any of the spans, as spans that are in order and apart. It
// reuses their memory.
func Union(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	union := spans[:0]
	for _, span := range spans {
		if last := len(union) - 1; last >= 0 && span.Start <= union[last].End {
			union[last].End = max(union[last].End, span.End)
		} else {
			union = append(union, span)
		}
	}
	return union
}

// Without cuts holes out of spans. Both must be unions.
func Without(spans, holes []Span) (rest []Span) {
	for _, span := range spans {
		for len(holes) > 0 && holes[0].End <= span.Start {
			holes = holes[1:]
		}
		for _, hole := range holes {
			if hole.Start >= span.End {
				break
			}
			rest, span.Start = append(rest, Span{Start: span.Start, End: hole.Start}), hole.End
		}
		rest = append(rest, span)
	}
	return slices.DeleteFunc(rest, func(span Span) bool { return span.Dur() <= 0 })
}

// OverlapAll returns how much of s lies in a Union.
func (s Span) OverlapAll(union []Span) (shared Nanos) {
	i := sort.Search(len(union), func(i int) bool { return union[i].End > s.Start })
	for ; i < len(union) && union[i].Start < s.End; i++ {
		shared += s.Overlap(union[i])
	}
	return shared
}

// FtraceSpan returns the time for which ftrace was recorded, or without it the trace's span. That
// may be longer, since other sources report on the past, or shorter, where little happened.
func (t *Trace) FtraceSpan() Span {
	c := &t.Contents
	if t.Loss.FtraceLast == 0 || c.Markers+c.Switches == 0 && c.Disabled == 0 {
		return t.Span
	}
	span := Span{Start: t.Loss.FtraceFirst, End: max(t.Loss.FtraceLast, c.Disabled)}
	if c.AllStarted > 0 && !slices.ContainsFunc(t.Loss.Buffers, func(b BufferStats) bool { return b.ChunksOverwritten > 0 }) {
		span.Start = min(span.Start, c.AllStarted)
	}
	return span
}
