package trend

import (
	"fmt"
	"io"
	"slices"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/base/version"
	"github.com/capture/capture/internal/history/compare"
	"github.com/capture/capture/internal/render/doc"
	"github.com/capture/capture/internal/render/page"
)

// maxChartPoints bounds the points of all charts together, and so the page's size.
const maxChartPoints = 22000

// WriteHTML writes a page with the changes, and with charts of the metrics that matter most.
func (r *Result) WriteHTML(w io.Writer) error {
	axis := doc.Axis{Dur: units.Duration(len(r.Builds))}
	for _, build := range r.Builds {
		axis.Names = append(axis.Names, build.Name)
	}
	d := &doc.Document{
		Title: "History of " + r.Path, Opening: r.opening(), Footer: "Written by capture " + version.String(),
		Facts: []string{units.Count(len(r.Builds), "build")},
	}
	room := min(24, maxChartPoints/len(r.Builds)/len(r.Groups))
	for i, g := range r.Groups {
		p := &doc.Writer{Full: true}
		p.Heading(g.Name(), "%s", units.Count(len(g.Changes), "change"))
		g.describe(p)
		charted := tally.GreatestFirst(slices.Clone(g.Metrics), room, func(s *Series) int { return 100*min(1, len(g.stepsOf(s))) + compare.Prominence(s.Name) })
		for _, s := range charted {
			p.Illustrate(g.chart(axis, s))
		}
		if more := len(g.Metrics) - len(charted); more > 0 {
			p.Sentence("There is no room for charts of %s; --only and --model choose them.", units.Count(more, "more metric"))
		}
		d.Chapters = append(d.Chapters, doc.Chapter{ID: fmt.Sprint("group", i), Name: g.Name(), Sections: p.Sections})
	}
	return page.Write(w, d)
}

func (g *Group) stepsOf(s *Series) (bands []doc.Band) {
	for _, change := range g.Changes {
		if _, step := g.stepAt(change.index, s.Name); step != nil {
			bands = append(bands, doc.Band{Ts: int64(change.index), Dur: 1, Label: step.changeText() + ", " + step.remark()})
		}
	}
	return bands
}

func (g *Group) chart(axis doc.Axis, s *Series) doc.Figure {
	medians := doc.Line{Series: series.Series{Name: "median"}, Colour: "series0"}
	for _, point := range s.Points {
		medians.Series.Points = append(medians.Series.Points, series.Point{Ts: int64(point.Build), Value: point.Median})
		spread := doc.Range{Low: point.Median, High: point.Median}
		if point.Interval != nil {
			spread = doc.Range(*point.Interval)
		}
		medians.Spread = append(medians.Spread, spread)
	}
	levels := doc.Line{Series: series.Series{Name: "level"}, Colour: "alarm"}
	for _, stretch := range s.stretches {
		levels.Series.Points = append(levels.Series.Points, series.Point{Ts: int64(s.Points[stretch.first].Build), Value: stretch.level})
	}
	medians.Series.Until = int64(s.Points[len(s.Points)-1].Build + 1)
	levels.Series.Until = medians.Series.Until
	return doc.Figure{
		Title: s.Name, Small: len(g.stepsOf(s)) == 0,
		Legend: []doc.Key{{Colour: medians.Colour, Name: "median, with its 95% interval"}, {Colour: levels.Colour, Name: "level"}},
		Chart: &doc.Chart{
			Axis: axis, Unit: s.Unit, Lines: []doc.Line{medians, levels}, Bands: g.stepsOf(s), Floating: true,
			Format: func(value float64) string { return compare.Format(s.Name, value) },
		},
	}
}
