package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/render/doc"
)

// marks is rows of spans on one axis, as SVG path data that is 100 wide.
type marks struct {
	Ticks  []tick
	Rows   []markRow
	Shaded string
}

type markRow struct {
	Label, Value, Anchor string
	Colour               doc.Colour
	Path                 string
}

func newMarks(from *doc.Marks, limit limits) *marks {
	if from == nil {
		return nil
	}
	m := &marks{Ticks: timeTicks(from.Axis.Dur), Shaded: bandsPath(from.Axis, from.Shaded)}
	for _, row := range tally.First(from.Rows, max(limit.rows, 20)) {
		m.Rows = append(m.Rows, markRow{pageText(row.Label), pageText(row.Value), row.Anchor, row.Colour, bandsPath(from.Axis, row.Bands)})
	}
	return m
}

// bandsPath joins bands that are too close to tell apart, which bounds its length.
func bandsPath(axis doc.Axis, bands []doc.Band) string {
	const narrowestGap = 0.2
	var path strings.Builder
	for i := 0; i < len(bands); {
		left, right := position(axis, bands[i].Ts), position(axis, bands[i].End())
		for i++; i < len(bands) && position(axis, bands[i].Ts) < right+narrowestGap; i++ {
			right = max(right, position(axis, bands[i].End()))
		}
		fmt.Fprintf(&path, "M%g 0H%gV1H%[1]gZ", left, right)
	}
	return path.String()
}

// dots is samples on one scale. Positions are percentages.
type dots struct {
	Ticks []tick
	Rows  []dotRow
}

type dotRow struct {
	Label  string
	Colour doc.Colour
	Dots   []tick
	Middle tick
}

func newDots(from *doc.Dots) *dots {
	if from == nil {
		return nil
	}
	var values []float64
	for _, row := range from.Rows {
		values = append(append(values, row.Values...), row.Middle)
	}
	scale := &chart{unit: from.Unit, format: from.Format, curve: linear}
	scale.scaleTo(slices.Min(values), slices.Max(values))
	place := func(value float64) tick {
		return tick{hundredths(100 - scale.y(value)), scale.read(value)}
	}
	d := &dots{}
	for _, t := range scale.YTicks {
		d.Ticks = append(d.Ticks, tick{hundredths(100 - t.At), t.Label})
	}
	for _, row := range from.Rows {
		drawn := dotRow{Label: pageText(row.Label), Colour: row.Colour, Middle: place(row.Middle)}
		for _, value := range row.Values {
			drawn.Dots = append(drawn.Dots, place(value))
		}
		d.Rows = append(d.Rows, drawn)
	}
	return d
}
