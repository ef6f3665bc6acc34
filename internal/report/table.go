package report

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/capture/capture/internal/safetext"
)

// table writes rows in columns, and nothing when there are none. A header that starts with ">"
// aligns its column to the right. Unless the report is full, long names are cut to fit the page.
func table[Row any](p *page, rows []Row, headers []string, cells func(Row) []string) {
	if len(rows) == 0 {
		return
	}
	lines := [][]string{make([]string, len(headers))}
	for i, header := range headers {
		lines[0][i] = strings.TrimPrefix(header, ">")
	}
	for _, row := range rows {
		lines = append(lines, cells(row))
	}
	if p.outline != nil {
		p.outline.table(headers, lines[1:])
		return
	}
	widths := make([]int, len(headers))
	for _, line := range lines {
		for i := range line {
			line[i] = safetext.Line(line[i])
			widths[i] = max(widths[i], utf8.RuneCountInString(line[i]))
		}
	}
	if p.full {
		for i := range widths {
			widths[i] = min(widths[i], p.width) // a very long name pushes only its own row out of line
		}
	} else {
		fitColumns(widths, p.width)
	}
	for n, line := range lines {
		text := p.tableLine(line, headers, widths)
		if n == 0 {
			text = p.paint(dim, text)
		}
		p.WriteString(text + "\n")
	}
}

func (p *page) tableLine(cells, headers []string, widths []int) string {
	var line strings.Builder
	for i, cell := range cells {
		if !p.full {
			cell = shorten(cell, widths[i])
		}
		padding := strings.Repeat(" ", max(0, widths[i]-utf8.RuneCountInString(cell)))
		if strings.HasPrefix(headers[i], ">") {
			line.WriteString(indent + padding + cell)
		} else {
			line.WriteString(indent + cell + padding)
		}
	}
	return strings.TrimRight(line.String(), " ")
}

// fitColumns narrows the widest columns until the table fits in room.
func fitColumns(widths []int, room int) {
	excess := -room
	for i := range widths {
		widths[i] = min(widths[i], room)
		excess += len(indent) + widths[i]
	}
	for ; excess > 0 && slices.Max(widths) > minCellWidth; excess-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
}

// shorten cuts the middle out of a long name, since both of its ends tell names apart.
func shorten(name string, width int) string {
	runes := []rune(name)
	if len(runes) <= width {
		return name
	}
	head := (width - 1) / 2
	return string(runes[:head]) + "…" + string(runes[len(runes)-(width-1-head):])
}
