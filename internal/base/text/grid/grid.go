// Package grid lines text up in columns for a terminal. It measures text by the cells that it takes
// there, so wide characters and emoji stay aligned. The text must already be safe to print.
package grid

import (
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

// Gap stands between two columns.
const Gap = "  "

// Column is one column's layout.
type Column struct {
	Width int
	Right bool
}

// Grid is the layout of a table.
type Grid []Column

// Fit returns the grid that holds every cell of the rows, with all columns aligned to the left.
func Fit(rows [][]string) Grid {
	var g Grid
	for _, row := range rows {
		for i, cell := range row {
			if i == len(g) {
				g = append(g, Column{})
			}
			g[i].Width = max(g[i].Width, Width(cell))
		}
	}
	return g
}

// AlignRight aligns the columns from first up to end to the right.
func (g Grid) AlignRight(first, end int) {
	for i := first; i < end; i++ {
		g[i].Right = true
	}
}

// Limit narrows any column that is wider than width. A longer cell then pushes only its own row out
// of line.
func (g Grid) Limit(width int) {
	for i := range g {
		g[i].Width = min(g[i].Width, width)
	}
}

// Squeeze narrows the widest columns until a line fits in room, but none below narrowest.
func (g Grid) Squeeze(room, narrowest int) {
	excess := -room - len(Gap)
	for _, column := range g {
		excess += len(Gap) + column.Width
	}
	for ; excess > 0; excess-- {
		widest := slices.MaxFunc(g, func(a, b Column) int { return a.Width - b.Width }).Width
		if widest <= narrowest {
			return
		}
		g[slices.IndexFunc(g, func(c Column) bool { return c.Width == widest })].Width--
	}
}

// Line sets one row. It does not pad the last cell on its right.
func (g Grid) Line(cells []string) string {
	var line strings.Builder
	for i, cell := range cells {
		if i > 0 {
			line.WriteString(Gap)
		}
		switch {
		case g[i].Right:
			cell = runewidth.FillLeft(cell, g[i].Width)
		case i < len(cells)-1:
			cell = runewidth.FillRight(cell, g[i].Width)
		}
		line.WriteString(cell)
	}
	return line.String()
}

// Lines sets the rows, each after indent and without spaces at its end.
func (g Grid) Lines(indent string, rows [][]string) string {
	var text strings.Builder
	for _, row := range rows {
		text.WriteString(strings.TrimRight(indent+g.Line(row), " ") + "\n")
	}
	return text.String()
}

// Width returns how many cells of a terminal text takes.
func Width(text string) int { return runewidth.StringWidth(text) }

// Truncate cuts the end off text that is wider than width.
func Truncate(text string, width int) string { return runewidth.Truncate(text, width, "…") }

// Shorten cuts the middle out of text that is wider than width, for names that differ at either end.
func Shorten(text string, width int) string {
	if Width(text) <= width {
		return text
	}
	head := runewidth.Truncate(text, (width-1)/2, "")
	tail := width - 1 - Width(head)
	return head + "…" + runewidth.TruncateLeft(text, Width(text)-tail, "")
}
