package doc

import (
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/grid"
	"github.com/capture/capture/internal/base/text/safetext"
)

// Tree is parts within parts. Each has a figure for each column.
type Tree struct {
	Columns []string
	Top     Branch
}

// Branch is a part of a Tree. Share is that of the top, in percent.
type Branch struct {
	Label    string
	Figures  []string
	Share    float64
	Colour   Colour
	IsCause  bool
	Branches []Branch
	// On a page, IsFolded hides its branches at first, and Place is where it leads. It may be nil.
	IsFolded bool
	Place    *Place
}

// Place is a time in a lane, in the first moment of one of a Picture's timelines.
type Place struct {
	Timeline, Lane int
	During         Band
}

// lines sets the tree for a terminal. Labels come last and are never cut, so that each can be searched for.
func (t Tree) lines(margin string) string {
	rows := [][]string{append(slices.Clone(t.Columns), "")}
	var add func(b Branch, depth int)
	add = func(b Branch, depth int) {
		label := safetext.Line(b.Label)
		if b.IsCause {
			label += "  <- the cause"
		}
		rows = append(rows, append(slices.Clone(b.Figures), strings.Repeat(indent, depth)+label))
		for _, inner := range b.Branches {
			add(inner, depth+1)
		}
	}
	add(t.Top, 0)
	layout := grid.Fit(rows)
	layout.AlignRight(0, len(t.Columns))
	return layout.Lines(margin, rows)
}
