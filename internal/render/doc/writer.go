package doc

import (
	"fmt"
	"strings"

	"github.com/capture/capture/internal/base/tally"
)

// Writer builds sections from top to bottom. Its methods need a Heading to have come first.
type Writer struct {
	// Full asks for everything. Otherwise a table should have at most Rows rows.
	Full     bool
	Rows     int
	Sections []*Section
}

// Heading starts a section with its title and its main figures.
func (w *Writer) Heading(title, format string, args ...any) {
	w.Sections = append(w.Sections, &Section{Title: title, Summary: fmt.Sprintf(format, args...)})
}

// Subheading starts a group.
func (w *Writer) Subheading(format string, args ...any) {
	section := w.section()
	section.Groups = append(section.Groups, &Group{Title: fmt.Sprintf(format, args...)})
}

// Sentence adds a paragraph.
func (w *Writer) Sentence(format string, args ...any) {
	w.Add(Paragraph{Text: fmt.Sprintf(format, args...)})
}

// Add adds a block to the current group.
func (w *Writer) Add(block Block) {
	group := w.Group()
	group.Blocks = append(group.Blocks, block)
}

// Illustrate adds figures to the current section.
func (w *Writer) Illustrate(figures ...Figure) {
	section := w.section()
	section.Figures = append(section.Figures, figures...)
}

// Group returns the current group.
func (w *Writer) Group() *Group {
	section := w.section()
	if len(section.Groups) == 0 {
		section.Groups = append(section.Groups, &Group{})
	}
	return section.Groups[len(section.Groups)-1]
}

func (w *Writer) section() *Section { return w.Sections[len(w.Sections)-1] }

// Top returns the first few rows of a list, or all of them if w is Full.
func Top[Row any](w *Writer, rows []Row, few int) []Row {
	if w.Full {
		return rows
	}
	return tally.First(rows, min(few, w.Rows))
}

// NewTable makes a row of cells of each of rows. A header that starts with ">" is that of numbers.
// A table without rows is not shown.
func NewTable[Row any](rows []Row, headers []string, cells func(Row) []string) Table {
	var table Table
	for _, header := range headers {
		title, numeric := strings.CutPrefix(header, ">")
		table.Columns = append(table.Columns, Column{title, numeric})
	}
	for _, row := range rows {
		table.Rows = append(table.Rows, cells(row))
	}
	return table
}

// Dashed makes a list of sentences.
func Dashed(sentences []string) List { return Labelled("", sentences) }

// Labelled makes a list of sentences that each have the same label.
func Labelled(label string, sentences []string) List {
	var list List
	for _, text := range sentences {
		list = append(list, Item{Label: label, Text: text})
	}
	return list
}
