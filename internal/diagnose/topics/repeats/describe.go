package repeats

import (
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/render/doc"
)

// Describe writes the topic. A short report has only the composables, since the findings tell the rest.
func (r *Result) Describe(p *analysis.Page) {
	if p.Full && len(r.Costs) > 0 {
		p.Heading("Repeats", "small costs that add up")
		costs := tally.GreatestFirst(slices.Clone(r.Costs), len(r.Costs), func(c Cost) units.Duration { return c.Total })
		p.Illustrate(doc.Ranking("Time in all", costs, func(c Cost) (string, doc.Segment) { return c.What, doc.Segment{Dur: c.Total} })...)
		p.Add(doc.NewTable(r.Costs, []string{">total", ">count", "thread", "what"}, func(c Cost) []string {
			return []string{c.Total.String(), units.Number(c.Count), p.In(c.Process, c.ThreadLabel()), c.What}
		}))
	}
	if len(r.Composables) > 0 {
		p.Heading("Compose", "compositions by composable")
		p.Illustrate(doc.Ranking("Self time", r.Composables, func(c Composable) (string, doc.Segment) { return c.Name, doc.Segment{Dur: c.Self} })...)
		p.Add(doc.NewTable(doc.Top(p.Writer, r.Composables, 3), []string{">self", ">count", "composable"}, func(c Composable) []string {
			return []string{c.Self.String(), units.Number(c.Count), c.Name}
		}))
	}
}
