package page

import (
	"html/template"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/render/doc"
)

type figure struct {
	Title, Note string
	Legend      []doc.Key
	Small       bool
	Chart       *chart
	Bars        []*bar
	Marks       *marks
	Dots        *dots
	Widget      template.HTML
}

type bar struct {
	Label, Value string
	Segments     []segment
	// Width is a percentage of the room that there is.
	Width float64

	total float64
	// keys has every segment's colour, those of no length too.
	keys []doc.Key
}

type segment struct {
	doc.Segment
	// Width is a percentage of the whole.
	Width float64
}

func (limit limits) figure(from doc.Figure) figure {
	f := figure{Title: pageText(from.Title), Note: pageText(from.Note), Small: from.Small, Marks: newMarks(from.Marks, limit), Dots: newDots(from.Dots)}
	for _, key := range from.Legend {
		f.Legend = append(f.Legend, doc.Key{Colour: key.Colour, Name: pageText(key.Name)})
	}
	if from.Chart != nil {
		f.Chart = newChart(from.Chart)
	}
	for _, b := range from.Bars {
		f.Bars = append(f.Bars, newBar(b))
	}
	shareScale(f.Bars)
	if from.Widget != nil {
		f.Widget = template.HTML(from.Widget.Markup(max(50_000, 600*limit.rows)))
	}
	return f
}

func newBar(from doc.Bar) *bar {
	b := &bar{Label: pageText(from.Label), Value: pageText(from.Value), Width: 100}
	for _, part := range from.Segments {
		b.total += max(part.Length(), 0)
	}
	for _, part := range from.Segments {
		part.Name = pageText(part.Name)
		b.keys = append(b.keys, doc.Key{Colour: part.Colour, Name: part.Name})
		if part.Length() > 0 {
			b.Segments = append(b.Segments, segment{part, float64(units.Share(part.Length(), b.total))})
		}
	}
	return b
}

// shareScale makes the lengths of bars comparable.
func shareScale(bars []*bar) {
	var longest float64
	for _, b := range bars {
		longest = max(longest, b.total)
	}
	for _, b := range bars {
		b.Width = float64(units.Share(b.total, longest))
	}
}
