package longslices

import (
	"slices"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/breakdown"
	"github.com/capture/capture/internal/render/doc"
)

// Describe writes the topic.
func (s *Result) Describe(p *analysis.Page) {
	if s.LongCount == 0 && !p.Full {
		return
	}
	p.Heading("Long slices", "%s on the main thread took 16 ms or more", units.Number(s.LongCount))
	if !p.Full {
		headers := slices.Concat([]string{">at", ">slice"}, breakdown.StateHeaders(), []string{"name"})
		p.Add(doc.NewTable(doc.Top(p.Writer, s.Long, 3), headers, func(l LongSlice) []string {
			return append(append([]string{p.At(l.Ts), l.Dur.String()}, breakdown.StateCells(l.States)...), p.In(l.Process, l.Name))
		}))
		return
	}
	for _, long := range s.Long {
		unfinished := ""
		if long.Unfinished {
			unfinished = ", unfinished"
		}
		p.Subheading("%s at %s: %v%s", p.In(long.Process, long.Name), p.At(long.Ts), long.Dur, unfinished)
		long.Describe(p.Writer)
	}
	p.Subheading("Slices of all threads, by self time")
	headers := []string{">self", ">self on main", ">total", ">count", ">longest", "name"}
	p.Add(doc.NewTable(s.Names, headers, func(t SliceTotal) []string {
		return []string{t.Self.Precise(), t.MainSelf.Precise(), t.Total.Precise(), units.Number(t.Count), t.Max.Precise(), t.Name}
	}))
}
