package report

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/profile"
)

// figure is one picture: a chart, bars, a waterfall or a flame graph.
type figure struct {
	Title, Note string
	Legend      []legendEntry
	// Small figures stand two to a row.
	Small     bool
	Chart     *chart
	Bars      []*bar
	Waterfall *waterfall
	Flame     template.HTML
}

type legendEntry struct{ Colour, Name string }

// drawFrames also unfolds the worst frame.
func (p *page) drawFrames(f *analysis.Frames, parts []*part) {
	parts[0].Figures = p.frameChart(f)
	for _, group := range parts[0].Groups {
		group.Open = group.Open || group.FirstBar
	}
}

func (p *page) frameChart(f *analysis.Frames) []figure {
	if len(f.Times.Points) == 0 {
		return nil
	}
	budget := analysis.Series{Points: []analysis.Point{{Value: 1.2 * f.Budget.Millis()}}}
	c := newChart(p.report.Trace, "ms", f.Times, f.JankyTimes, budget)
	fig := figure{Title: "Frame times", Chart: c, Legend: []legendEntry{{"calm", "frame"}}}
	if f.Budget > 0 {
		if f.Max > 12*f.Budget {
			c.compress()
			fig.Note = "square-root scale"
		}
		c.Limit = &tick{c.y(f.Budget.Millis()), "usual budget " + f.Budget.String()}
	}
	c.addStems("calm", f.Times)
	if len(f.JankyTimes.Points) > 0 {
		c.addStems("alarm", f.JankyTimes)
		fig.Legend = append(fig.Legend, legendEntry{"alarm", "janky"})
	}
	if f.Count > len(f.Times.Points) {
		fig.Note = cmp.Or(fig.Note, "linear scale") + "; the fastest and slowest of neighbouring frames"
	}
	return []figure{fig}
}

// levels charts series of one unit together. It returns nothing if none has two points.
func (p *page) levels(title string, all ...analysis.Series) []figure {
	all = slices.DeleteFunc(all, func(s analysis.Series) bool {
		return len(s.Points) < 2 || !slices.ContainsFunc(s.Points, func(point analysis.Point) bool { return point.Value > 0 })
	})
	if len(all) == 0 {
		return nil
	}
	fig := figure{Title: pageText(title)}
	unit := all[0].Unit
	// A vendor's unit can be long, so it goes in the caption rather than on the axis.
	if !slices.Contains([]string{"bytes", "%", "MHz", "mW", "mA"}, unit) {
		fig.Note, unit = pageText(unit), ""
	}
	fig.Chart = newChart(p.report.Trace, unit, all...)
	const colours = 7
	for i, series := range all[:min(colours, len(all))] {
		colour := fmt.Sprint("series", i)
		fig.Chart.addSteps(colour, series, i == 0)
		if len(all) > 1 {
			fig.Legend = append(fig.Legend, legendEntry{colour, pageText(series.Name)})
		}
	}
	return []figure{fig}
}

func seriesOfLevels(levels ...*analysis.Level) []analysis.Series {
	var all []analysis.Series
	for _, level := range levels {
		if level != nil {
			all = append(all, level.Series)
		}
	}
	return all
}

func (p *page) memoryCharts(m *analysis.Memory) []figure {
	const mostProcesses = 3
	var figures []figure
	for _, process := range m.Processes[:min(mostProcesses, len(m.Processes))] {
		own := slices.Concat(
			p.levels("Java heap of "+process.ProcessLabel(), seriesOfLevels(process.JavaHeap)...),
			p.levels("RSS of "+process.ProcessLabel(), seriesOfLevels(process.RSS, process.Anon, process.File, process.Swap)...))
		for i := range own {
			if own[i].Chart.Bands = p.collectionBands(process.ProcessRef); len(own[i].Chart.Bands) > 0 {
				own[i].Legend = append(own[i].Legend, legendEntry{"gc", "garbage collection"})
			}
		}
		figures = append(figures, own...)
	}
	figures = append(figures, p.levels("Available on the device", seriesOfLevels(m.DeviceAvailable)...)...)
	for i := range figures {
		figures[i].Small = i >= 2 && len(figures) > 3
	}
	return figures
}

// collectionBands marks a process's collections, or of very many the longest.
func (p *page) collectionBands(process analysis.ProcessRef) []band {
	const most = 300
	var collections []analysis.Collection
	if gc := p.report.GC; gc != nil {
		for _, candidate := range gc.Processes {
			if candidate.ProcessRef == process {
				collections = append(collections, candidate.Collections...)
			}
		}
	}
	slices.SortStableFunc(collections, func(a, b analysis.Collection) int { return cmp.Compare(b.Dur, a.Dur) })
	var bands []band
	for _, c := range collections[:min(most, len(collections))] {
		left := position(p.report.Trace, c.Ts)
		bands = append(bands, band{left, hundredths(position(p.report.Trace, c.Ts+int64(c.Dur)) - left),
			pageText(fmt.Sprintf("GC #%d (%s), %s", c.Number, c.Cause, c.Dur.Precise()))})
	}
	return bands
}

func (p *page) gpuCharts(g *analysis.GPU) []figure {
	figures := slices.Concat(p.levels("Clock", g.FrequencySeries), p.levels("Memory of the whole device", seriesOfLevels(g.Memory)...))
	if len(g.Processes) > 0 {
		figures = append(figures, p.levels("Memory of "+g.Processes[0].ProcessLabel(), g.Processes[0].Memory.Series)...)
	}
	for _, counter := range g.Counters {
		figures = append(figures, p.levels(counter.Name, counter.Series)...)
	}
	for i := range figures {
		figures[i].Small = len(figures) > 1
	}
	return figures
}

func (p *page) powerCharts(power *analysis.Power) []figure {
	var rails []analysis.Series
	if power.Total != nil {
		rails = append(rails, power.Total.Series)
	}
	for _, rail := range power.Rails {
		rails = append(rails, rail.Series)
	}
	figures := p.levels("Power by rail", rails...)
	if power.Battery != nil {
		figures = append(figures, p.levels("Battery current", power.Battery.Current)...)
	}
	return figures
}

// drawFlameGraphs puts each graph in its profiler's part. They come as CPU, native, Java.
func drawFlameGraphs(maxBytes int) illustrator[analysis.Stacks] {
	return func(stacks *analysis.Stacks, parts []*part) {
		for _, stack := range stacks.Profiles {
			part := parts[0]
			if stack.Source == profile.SourceJava {
				part = parts[len(parts)-1]
			} else if stack.Source == profile.SourceNative && stacks.CPU != nil {
				part = parts[min(1, len(parts)-1)]
			}
			heading := stack.Graph.Heading()
			part.Figures = append(part.Figures, figure{
				Title: pageText(heading[0]), Note: pageText(strings.Join(heading[1:], " ")),
				Flame: template.HTML(stack.Graph.FlameGraphFragment(maxBytes)),
			})
		}
	}
}
