package compare

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/base/version"
	"github.com/capture/capture/internal/render/doc"
	"github.com/capture/capture/internal/render/page"
)

// plotBytes is the room for the plots of runs in a page, of which each plot and each run take about this much.
const plotBytes, bytesPerPlot, bytesPerRun = 1_200_000, 900, 60

const baseColour, newColour doc.Colour = "series6", "series0"

// WriteHTML writes a page with each metric's runs, and with what changed behind them.
func (r *Result) WriteHTML(w io.Writer) error {
	d := &doc.Document{
		Title: filepath.Base(r.New.Path) + " against " + filepath.Base(r.Base.Path), Footer: "Written by capture " + version.String(),
		Facts: []string{"base: " + units.Count(r.Base.Runs, "run"), "new: " + units.Count(r.New.Runs, "run")},
	}
	d.Opening = append([]doc.Block{r.answer()}, r.differences(true)...)
	for _, warning := range r.Warnings {
		d.Opening = append(d.Opening, doc.Notice{Tone: doc.Warning, Lead: "Warning.", Text: warning})
	}
	for i, g := range r.Groups {
		d.Chapters = append(d.Chapters, doc.Chapter{ID: fmt.Sprint("group", i), Name: g.Name(), Sections: g.pageSections(plotBytes / len(r.Groups))})
	}
	return page.Write(w, d)
}

func (g *Group) pageSections(room int) []*doc.Section {
	p := &doc.Writer{Full: true}
	if g.describeDoubts(p); !g.paired() {
		return p.Sections
	}
	plots := room / (bytesPerPlot + bytesPerRun*(g.BaseRuns+g.NewRuns))
	main := g.shown(false)
	rest := slices.DeleteFunc(slices.Clone(g.Metrics), func(m *Metric) bool { return slices.Contains(main, m) })
	p.Heading("Metrics", "a dot for each run, and a line at the value in the table")
	plots -= g.plot(p, main, plots)
	if changed := g.changeFigures(); len(changed)+len(g.Causes) > 0 {
		p.Heading("What changed most", "")
		if g.steady() {
			p.Sentence("No metric changed, so these differences may be noise.")
		}
		p.Illustrate(changed...)
		g.describeChanges(p)
	}
	if len(rest) > 0 {
		p.Heading("Other metrics", "")
		g.plot(p, rest, plots)
	}
	return p.Sections
}

// plot draws as many metrics as there is room for, lists them all, and returns how many it drew.
func (g *Group) plot(p *doc.Writer, metrics []*Metric, room int) int {
	varied := slices.DeleteFunc(slices.Clone(metrics), func(m *Metric) bool { return m.constant })
	drawn := tally.First(varied, room)
	for _, m := range drawn {
		p.Illustrate(m.figure())
	}
	if more := len(varied) - len(drawn); more > 0 {
		p.Sentence("There is no room to draw %s; --model chooses fewer groups.", units.Count(more, "more metric"))
	}
	if len(varied) < len(metrics) {
		p.Sentence("Not drawn, since every run gave the same value: %s.", units.Count(len(metrics)-len(varied), "metric"))
	}
	p.Add(g.metricTable(metrics))
	return len(drawn)
}

func (m *Metric) figure() doc.Figure {
	colour := newColour
	switch m.Outcome {
	case Worse:
		colour = "bad"
	case Better:
		colour = "good"
	default:
	}
	dots := &doc.Dots{Unit: m.Unit, Format: m.format}
	if m.Base != nil {
		dots.Rows = append(dots.Rows, doc.DotRow{Label: "base", Colour: baseColour, Values: m.Base.sample.Values, Middle: m.Base.level()})
	}
	if m.New != nil {
		dots.Rows = append(dots.Rows, doc.DotRow{Label: "new", Colour: colour, Values: m.New.sample.Values, Middle: m.New.level()})
	}
	note := m.outcomeText()
	if change := m.changeText(); change != "" {
		note = change + ", " + note
	}
	return doc.Figure{Title: m.Name, Note: note, Small: true, Dots: dots}
}

// changeFigures draws each slice, stack and class that changed as two bars.
func (g *Group) changeFigures() []doc.Figure {
	var figures tally.ByKey[string, doc.Figure]
	add := func(title, name string, base, next float64, format func(float64) string) {
		figure, _ := figures.At(title)
		figure.Title, figure.Legend = title, []doc.Key{{Colour: baseColour, Name: "base"}, {Colour: newColour, Name: "new"}}
		figure.Bars = append(figure.Bars,
			doc.Bar{Label: name, Value: format(base), Segments: []doc.Segment{{Colour: baseColour, Name: "in base", Number: base}}},
			doc.Bar{Value: format(next), Segments: []doc.Segment{{Colour: newColour, Name: "in new", Number: next}}})
	}
	for _, s := range g.Slices {
		title := "Self time of slices on other threads"
		if s.MainThread {
			title = "Self time of slices on the main thread"
		}
		add(title, s.Name, s.BaseMs, s.NewMs, func(ms float64) string { return fmt.Sprintf("%.1f ms", ms) })
	}
	for _, s := range g.Stacks {
		add("Call stacks, by "+s.Measure.Title(), s.Stack, s.Base, s.New, s.Measure.Format)
	}
	for _, c := range g.Classes {
		add("Retained by class", c.Name, float64(c.Base), float64(c.New), func(bytes float64) string { return units.Bytes(bytes).String() })
	}
	return figures.List()
}
