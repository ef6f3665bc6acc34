package page

import (
	"html/template"
	"math"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/base/text/grid"
	"github.com/capture/capture/internal/render/doc"
)

// timeline is what html/timeline.js draws. Times are nanoseconds.
type timeline struct {
	// Texts are referred to by their index.
	Texts   []string `json:"texts"`
	Moments []moment `json:"moments"`

	indexOf map[string]int64
}

type moment struct {
	Title string `json:"title"`
	Note  string `json:"note"`
	// Start counts from the start of the trace, and all other times from Start.
	Start  int64    `json:"start"`
	Dur    int64    `json:"dur"`
	Focus  [2]int64 `json:"focus"`
	Lanes  []lane   `json:"lanes"`
	Arrows []arrow  `json:"arrows,omitempty"`
}

type lane struct {
	Name  string `json:"name"`
	Aside string `json:"aside,omitempty"`
	Rows  []row  `json:"rows"`
}

type row struct {
	Class string `json:"class,omitempty"`
	// Each piece is a start, a length, and the texts of its name, detail and class. In a level, its
	// height follows as a percentage.
	Pieces [][]int64 `json:"pieces"`
}

type arrow struct {
	From  int    `json:"from"`
	To    int    `json:"to"`
	Ts    int64  `json:"ts"`
	Dur   int64  `json:"dur"`
	Label string `json:"label"`
}

// timelineData returns JSON that is safe in a script element, since Marshal escapes <, > and &.
func timelineData(moments doc.Timeline, traceStart int64) template.JS {
	t := &timeline{indexOf: map[string]int64{}}
	for _, from := range moments {
		start := from.Shown.Ts
		m := moment{
			Title: pageText(from.Title), Note: pageText(from.Note), Start: start - traceStart, Dur: int64(from.Shown.Dur),
			Focus: [2]int64{from.Focus.Ts - start, int64(from.Focus.Dur)},
		}
		for _, l := range from.Lanes {
			m.Lanes = append(m.Lanes, lane{pageText(l.Name), l.Aside, t.rows(l, from.Shown)})
		}
		for _, a := range from.Arrows {
			m.Arrows = append(m.Arrows, arrow{a.From, a.To, a.During.Ts - start, int64(a.During.Dur), pageText(a.During.Label)})
		}
		t.Moments = append(t.Moments, m)
	}
	data, _ := json.Marshal(t) // it has only strings and integers
	return template.JS(data)
}

func (t *timeline) rows(from doc.Lane, shown doc.Band) []row {
	rows := []row{}
	if level := t.level(from.Level, shown); len(level) > 0 {
		rows = append(rows, row{"level", level})
	}
	if len(from.States) > 0 {
		states := row{Class: "thin"}
		for _, piece := range from.States {
			states.Pieces = append(states.Pieces, t.piece(piece, shown))
		}
		rows = append(rows, states)
	}
	var byDepth [][][]int64
	for _, piece := range from.Pieces {
		for len(byDepth) <= piece.Depth {
			byDepth = append(byDepth, nil)
		}
		byDepth[piece.Depth] = append(byDepth[piece.Depth], t.piece(piece, shown))
	}
	for _, pieces := range byDepth {
		if len(pieces) > 0 {
			rows = append(rows, row{Pieces: pieces})
		}
	}
	return rows
}

func (t *timeline) piece(from doc.Piece, shown doc.Band) []int64 {
	class := string(from.Colour)
	if from.IsCause {
		class = strings.TrimSpace(class + " cause")
	}
	return []int64{from.Ts - shown.Ts, int64(from.Dur), t.text(from.Name), t.text(from.Detail), t.text(class)}
}

// level gives each value a piece, as high as its share of the greatest.
func (t *timeline) level(from series.Series, shown doc.Band) (pieces [][]int64) {
	points, greatest := finitePoints(from), math.SmallestNonzeroFloat64
	for _, point := range points {
		greatest = max(greatest, math.Abs(point.Value))
	}
	for i, point := range points {
		end := shown.End()
		if i+1 < len(points) {
			end = points[i+1].Ts
		} else if from.Until != 0 {
			end = from.Until
		}
		if end > max(shown.Ts, point.Ts) && point.Ts < shown.End() {
			held := doc.BandOf(point.Ts, end)
			piece := t.piece(doc.Piece{Ts: held.Ts, Dur: held.Dur, Name: formatReading(point.Value, from.Unit), Colour: "series0"}, shown)
			pieces = append(pieces, append(piece, int64(100*math.Abs(point.Value)/greatest)))
		}
	}
	return pieces
}

func (t *timeline) text(text string) int64 {
	const longest = 200
	index, known := t.indexOf[text]
	if !known {
		index = int64(len(t.Texts))
		t.indexOf[text] = index
		t.Texts = append(t.Texts, grid.Shorten(pageText(text), longest))
	}
	return index
}
