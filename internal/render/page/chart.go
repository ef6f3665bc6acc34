package page

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	json "github.com/go-json-experiment/json/v1"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/grid"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/render/doc"
)

// plotSize is the width and height of a chart's drawing, which the page stretches to fit.
const plotSize = 1000

// chart is values over the time of the trace. All charts share that axis, so they line up.
// Positions are percentages, from the left and from the top.
type chart struct {
	Seconds float64
	// Names is JSON, for an axis of things.
	Names          string
	XTicks, YTicks []tick
	Lines          []line
	Bands          []band
	Links          []link
	// Limit, if not nil, is a level to draw across the chart.
	Limit *tick

	axis        doc.Axis
	unit        string
	format      func(float64) string
	bottom, top float64
	curve       func(share float64) float64
}

type tick struct {
	At    float64
	Label string
}

// line is one series as SVG path data.
type line struct {
	Colour             doc.Colour
	Name               string
	Path, Area, Spread string
	Stems              bool
	// Readings is JSON: a position and a value for each point, to show under the pointer.
	Readings string
}

// link lies over a stem that leads somewhere.
type link struct {
	Left, Top     float64
	Anchor, Label string
}

// band marks a stretch of time.
type band struct {
	Left, Width float64
	Label       string
}

// newChart makes room for the highest point of any series, and for the limit.
func newChart(from *doc.Chart) *chart {
	c := &chart{
		Seconds: from.Axis.Dur.Seconds(), XTicks: timeTicks(from.Axis.Dur),
		axis: from.Axis, unit: from.Unit, curve: linear, format: from.Format,
	}
	if names := from.Axis.Names; len(names) > 0 {
		text, _ := json.Marshal(pageTexts(names)) // they are strings
		c.Names, c.XTicks = string(text), nameTicks(names)
	}
	c.scaleTo(extentOf(from))
	if from.SquareRoot {
		c.compress()
	}
	if from.Limit != nil {
		c.Limit = &tick{c.y(from.Limit.Value), pageText(from.Limit.Label)}
	}
	for _, line := range from.Lines {
		if line.Shape == doc.Stems {
			c.addStems(line)
		} else {
			c.addSteps(line)
		}
	}
	for _, b := range from.Bands {
		c.Bands = append(c.Bands, newBand(from.Axis, b))
	}
	return c
}

func linear(share float64) float64 { return share }

func newBand(axis doc.Axis, from doc.Band) band {
	left := position(axis, from.Ts)
	return band{left, hundredths(position(axis, from.End()) - left), pageText(from.Label)}
}

func extentOf(from *doc.Chart) (lowest, highest float64) {
	var values []float64
	if from.Limit != nil {
		values = append(values, 1.2*from.Limit.Value)
	}
	for _, line := range from.Lines {
		for _, point := range finitePoints(line.Series) {
			values = append(values, point.Value)
		}
		for _, spread := range line.Spread {
			values = append(values, spread.Low, spread.High)
		}
	}
	if !from.Floating || len(values) == 0 {
		values = append(values, 0)
	}
	return slices.Min(values), slices.Max(values)
}

func (c *chart) scaleTo(lowest, highest float64) {
	// Labels have few digits, so ticks must not be closer than those can tell apart.
	interval := roundInterval(max(highest-lowest, math.Abs(highest)/25) / 4.5)
	first := math.Floor(lowest / interval)
	last := max(first+1, math.Ceil(highest/interval))
	c.bottom, c.top, c.YTicks = first*interval, last*interval, nil
	for i := first; i <= last; i++ {
		c.addTick(i * interval)
	}
}

// nameTicks names a few things, evenly apart.
func nameTicks(names []string) (ticks []tick) {
	const most, longest = 4, 12
	step := (len(names) + most - 1) / most
	for i := step / 2; i < len(names); i += step {
		name, _, _ := strings.Cut(names[i], " (")
		ticks = append(ticks, tick{hundredths(100 * (float64(i) + 0.5) / float64(len(names))), grid.Shorten(pageText(name), longest)})
	}
	return ticks
}

// compress switches to a square-root scale.
func (c *chart) compress() {
	c.bottom, c.curve, c.YTicks = 0, math.Sqrt, nil
	c.addTick(0)
	for _, share := range []float64{1. / 50, 1. / 10, 1. / 3} {
		c.addTick(roundInterval(c.top * share * 0.7))
	}
	c.addTick(c.top)
}

func (c *chart) addTick(value float64) {
	label := strings.NewReplacer(".0 ", " ", ".00 ", " ", ".0%", "%").Replace(formatReading(value, c.unit))
	if value == 0 {
		label = "0"
	} else if c.bottom > 0 && c.top < 100 { // such ticks can be closer than a reading's digits
		label = strings.TrimSpace(fmt.Sprint(units.Round(value), " ", c.unit))
	}
	c.YTicks = append(c.YTicks, tick{c.y(value), label})
}

func timeTicks(dur units.Duration) []tick {
	var ticks []tick
	interval := roundInterval(dur.Seconds() / 7)
	for i := 0.0; i*interval <= dur.Seconds()*0.98 && dur > 0; i++ {
		ticks = append(ticks, tick{hundredths(100 * i * interval / dur.Seconds()), humanize.FtoaWithDigits(i*interval+1e-10, 7) + " s"})
	}
	return ticks
}

// roundInterval returns the least of 1, 2 or 5 times a power of ten that is not below rough.
func roundInterval(rough float64) float64 {
	if rough < 1e-12 {
		return 1
	}
	power := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= rough {
			return factor * power
		}
	}
	return 10 * power
}

func position(axis doc.Axis, ts int64) float64 {
	return hundredths(min(max(100*float64(ts-axis.Start)/float64(max(axis.Dur, 1)), 0), 100))
}

func (c *chart) y(value float64) float64 {
	return hundredths(100 - 100*c.curve(min(max((value-c.bottom)/(c.top-c.bottom), 0), 1)))
}

// addSteps draws a level that holds until its next sample.
func (c *chart) addSteps(from doc.Line) {
	points := finitePoints(from.Series)
	until := cmp.Or(from.Series.Until, c.axis.Until, c.axis.Start+int64(c.axis.Dur))
	if n := len(points); n > 0 && until > points[n-1].Ts {
		points = append(points, series.Point{Ts: until, Value: points[n-1].Value})
	}
	var path strings.Builder
	for _, point := range points {
		x, y := c.plot(point)
		if path.Len() == 0 {
			fmt.Fprintf(&path, "M%g %g", x, y)
		}
		fmt.Fprintf(&path, "H%gV%g", x, y)
	}
	drawn := line{Colour: from.Colour, Name: pageText(from.Series.Name), Path: path.String(), Readings: c.readings(points)}
	if from.Shape == doc.FilledLevel && len(points) > 0 {
		left, zero := c.plot(series.Point{Ts: points[0].Ts})
		drawn.Area = fmt.Sprintf("%sV%gH%gZ", drawn.Path, zero, left)
	}
	var spread strings.Builder
	for i, within := range tally.First(from.Spread, max(0, len(points)-1)) {
		left, low := c.plot(series.Point{Ts: points[i].Ts, Value: within.Low})
		right, high := c.plot(series.Point{Ts: points[i+1].Ts, Value: within.High})
		fmt.Fprintf(&spread, "M%g %gH%gV%gH%[1]gZ", left, low, right, high)
	}
	drawn.Spread = spread.String()
	c.Lines = append(c.Lines, drawn)
}

// addStems draws each point as an upright line.
func (c *chart) addStems(from doc.Line) {
	var path strings.Builder
	points, name := finitePoints(from.Series), pageText(from.Series.Name)
	for _, point := range points {
		x, y := c.plot(point)
		fmt.Fprintf(&path, "M%g %dV%g", x, plotSize, min(y, plotSize-8))
	}
	c.Lines = append(c.Lines, line{Colour: from.Colour, Name: name, Path: path.String(), Stems: true, Readings: c.readings(points)})
	for i, anchor := range from.Anchors {
		point := from.Series.Points[i]
		label := fmt.Sprintf("%s: %s at %.3f s", name, c.read(point.Value), units.Duration(point.Ts-c.axis.Start).Seconds())
		c.Links = append(c.Links, link{position(c.axis, point.Ts), c.y(point.Value), anchor, label})
	}
}

func (c *chart) plot(point series.Point) (x, y float64) {
	return hundredths(position(c.axis, point.Ts) * plotSize / 100), math.Round(c.y(point.Value) * plotSize / 100)
}

func (c *chart) readings(points []series.Point) string {
	var readings struct {
		At    []float64 `json:"at"`
		Value string    `json:"value"` // joined by "|": quotes cost five bytes each in an attribute
	}
	var texts []string
	for _, point := range points {
		readings.At = append(readings.At, position(c.axis, point.Ts))
		texts = append(texts, c.read(point.Value))
	}
	readings.Value = strings.Join(texts, "|")
	text, _ := json.Marshal(readings) // the numbers are finite
	return string(text)
}

// read writes a value as the table beside the chart does, if there is one.
func (c *chart) read(value float64) string {
	if c.format != nil {
		return c.format(value)
	}
	return formatReading(value, c.unit)
}

func formatReading(value float64, unit string) string {
	switch {
	case value < 0:
		return "-" + formatReading(-value, unit)
	case unit == "bytes":
		return units.Bytes(value).String()
	case unit == "ms":
		return units.Duration(value * float64(units.Millisecond)).String()
	case unit == "%":
		return units.Percent(value).String()
	case unit == "" && math.Abs(value) >= 1e4:
		scaled, prefix := humanize.ComputeSI(value)
		return strings.TrimSuffix(units.Decimal(scaled), ".0") + " " + prefix
	case math.Abs(value) < 1:
		return strings.TrimSpace(strconv.FormatFloat(value, 'g', 2, 64) + " " + unit)
	}
	return strings.TrimSpace(strings.TrimSuffix(units.Decimal(value), ".0") + " " + unit)
}

func finitePoints(values series.Series) []series.Point {
	return slices.DeleteFunc(slices.Clone(values.Points), func(point series.Point) bool { return !isFinite(point.Value) })
}

// isFinite also refuses what would overflow when an axis is rounded up.
func isFinite(value float64) bool { return math.Abs(value) < 1e300 }

func hundredths(value float64) float64 { return math.Round(value*100) / 100 }
