package gpu

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/render/doc"
)

// Describe writes the topic.
func (g *Result) Describe(p *analysis.Page) {
	var facts []string
	if g.Frequency != nil {
		facts = append(facts, fmt.Sprintf("mean clock %.0f MHz", g.Frequency.MeanMHz))
		if lowest := g.Frequency.Residency[0]; lowest.MHz == 0 {
			facts[0] += fmt.Sprintf(" while on, off for %v of the time", lowest.Share)
		}
	}
	if g.Memory != nil {
		facts = append(facts, fmt.Sprintf("peak memory %v", g.Memory.Peak))
	}
	if len(g.Processes) > 0 && p.App != nil {
		facts = append(facts, fmt.Sprintf("the app's peak %v", g.Processes[0].Memory.Peak))
	}
	if len(g.Counters) > 0 {
		facts = append(facts, units.Count(len(g.Counters), "counter"))
	}
	p.Heading("GPU", "%s", strings.Join(facts, "; "))
	p.Illustrate(g.charts(p.Axis())...)
	if g.Frequency != nil && p.Full {
		g.Frequency.Describe(p.Writer, "Clock")
	}
	if p.Full || len(facts) == 0 {
		p.Add(doc.NewTable(doc.Top(p.Writer, g.Processes, 3), []string{">peak memory", "process"}, func(g Process) []string {
			return []string{g.Memory.Peak.String(), g.ProcessLabel()}
		}))
	}
	p.Add(doc.NewTable(doc.Top(p.Writer, g.Counters, 5), []string{">mean", ">max", "unit", "counter"}, func(c Counter) []string {
		return []string{units.Decimal(c.Mean), units.Decimal(c.Max), c.Unit, c.Name}
	}))
}

func (g *Result) charts(axis doc.Axis) []doc.Figure {
	figures := slices.Concat(
		doc.Levels(axis, "Clock", g.FrequencySeries),
		doc.Levels(axis, "Memory of the whole device", series.OfLevels(g.Memory)...))
	if len(g.Processes) > 0 {
		figures = append(figures, doc.Levels(axis, "Memory of "+g.Processes[0].ProcessLabel(), g.Processes[0].Memory.Series)...)
	}
	for _, counter := range g.Counters {
		figures = append(figures, doc.Levels(axis, counter.Name, counter.Series)...)
	}
	for i := range figures {
		figures[i].Small = len(figures) > 1
	}
	return figures
}
