package doc

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
)

// Figure is one picture. It has one of Chart, Bars, Marks, Dots and Widget.
type Figure struct {
	Title, Note string
	Legend      []Key
	// Small figures stand two to a row.
	Small bool

	Chart *Chart
	// Bars share one scale.
	Bars   []Bar
	Marks  *Marks
	Dots   *Dots
	Widget *Widget
}

// Colour is a class of the page's style sheet.
type Colour string

// Key explains a colour.
type Key struct {
	Colour Colour
	Name   string
}

// Axis is the time that a chart spans, on the trace's clock.
type Axis struct {
	Start int64
	Dur   units.Duration
	// Until, unless 0, is where the data ends, short of the axis's end.
	Until int64
	// Names, if any, make it an axis of things rather than of time. Each takes one unit of Dur.
	Names []string
}

// Chart is values over time.
type Chart struct {
	Axis Axis
	// Unit is that of a Series, or "" for plain numbers.
	Unit string
	// Format, if not nil, writes a value as the table beside the chart does.
	Format func(float64) string
	Lines  []Line
	Bands  []Band
	// Limit, if not nil, is a level to draw across the chart.
	Limit *Limit
	// SquareRoot asks for a scale on which one very high value leaves the others readable.
	SquareRoot bool
	// Floating asks for a scale that need not reach zero.
	Floating bool
}

// Line is one series of a chart.
type Line struct {
	Series series.Series
	Colour Colour
	Shape  Shape
	// Spread, if any, has a range for each point, to shade.
	Spread []Range
	// Anchors, if any, has for each stem the place on the page that it leads to.
	Anchors []string
}

// Range is the values between two.
type Range struct{ Low, High float64 }

// Shape is how a line is drawn.
type Shape int

// The shapes.
const (
	Level       Shape = iota // each value holds until the next
	FilledLevel              // the same, with the area below it
	Stems                    // an upright line for each point
)

// Band marks a stretch of time.
type Band struct {
	Ts    int64
	Dur   units.Duration
	Label string
}

// BandOf returns the band between two times.
func BandOf(start, end int64) Band { return Band{Ts: start, Dur: units.Duration(end - start)} }

// End is the time at which it ends.
func (b Band) End() int64 { return b.Ts + int64(b.Dur) }

// Dots is rows of single values on one scale.
type Dots struct {
	// Unit is that of a Chart, and Format writes a value as the table beside the dots does.
	Unit   string
	Format func(float64) string
	Rows   []DotRow
}

// DotRow is a sample, with the value that stands for it.
type DotRow struct {
	Label  string
	Colour Colour
	Values []float64
	Middle float64
}

// Limit is a level that the values should stay under.
type Limit struct {
	Value float64
	Label string
}

// Bar is a length of time or a size, split into segments.
type Bar struct {
	Label, Value string
	Segments     []Segment
}

// Segment is a part of a length of time, of a size, or of a plain number.
type Segment struct {
	Colour Colour
	Name   string
	Dur    units.Duration
	Bytes  units.Bytes
	Number float64
}

// Length is whichever of those it has.
func (s Segment) Length() float64 { return float64(s.Dur) + float64(s.Bytes) + s.Number }

// Amount is Length with its unit. A plain number is left to its bar's Value.
func (s Segment) Amount() string {
	switch {
	case s.Number != 0:
		return ""
	case s.Bytes != 0:
		return s.Bytes.String()
	}
	return s.Dur.String()
}

// Widget is a picture that brings its own markup, which it must have made safe.
type Widget struct {
	Style, Script string
	Markup        func(maxBytes int) string
}

// Ranking draws the first few rows as bars. It returns nothing for fewer than two.
func Ranking[Row any](title string, rows []Row, bar func(Row) (label string, length Segment)) []Figure {
	const most = 8
	if len(rows) < 2 {
		return nil
	}
	figure := Figure{Title: title}
	for _, row := range tally.First(rows, most) {
		label, length := bar(row)
		length.Colour = "series0"
		figure.Bars = append(figure.Bars, Bar{Label: label, Value: length.Amount(), Segments: []Segment{length}})
	}
	return []Figure{figure}
}

// Levels charts series of one unit together. It returns nothing if all are zero, or none has two points.
func Levels(axis Axis, title string, all ...series.Series) []Figure {
	all = slices.DeleteFunc(all, func(s series.Series) bool {
		return len(s.Points) < 2 && s.Until == 0 || !slices.ContainsFunc(s.Points, func(point series.Point) bool { return point.Value != 0 })
	})
	if len(all) == 0 {
		return nil
	}
	chart := &Chart{Axis: axis, Unit: all[0].Unit}
	figure := Figure{Title: title, Chart: chart}
	// A vendor's unit can be long, so it goes in the caption rather than on the axis.
	if !slices.Contains([]string{"bytes", "%", "MHz", "mW", "mA"}, chart.Unit) {
		figure.Note, chart.Unit = chart.Unit, ""
	}
	const colours = 7
	for i, level := range tally.First(all, colours) {
		line := Line{Series: level, Colour: Colour(fmt.Sprint("series", i))}
		chart.Lines = append(chart.Lines, line)
		if len(all) > 1 {
			figure.Legend = append(figure.Legend, Key{line.Colour, level.Name})
		}
	}
	chart.Lines[0].Shape = FilledLevel
	return []Figure{figure}
}
