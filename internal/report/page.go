package report

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/safetext"
)

const (
	defaultWidth = 100
	// minCellWidth is the least that a table cuts a name to, however narrow the terminal.
	minCellWidth = 24
	indent       = "  "
)

// style is the parameter of an ANSI "select graphic rendition" sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "1;31"
	green  style = "32"
	yellow style = "33"
)

// page is a text report being written. Its methods make the text that they are given safe for a
// terminal, so the topics pass them names from the trace as they are.
type page struct {
	strings.Builder
	report *analysis.Report
	// full asks for all of each topic, as --verbose and --only do. Otherwise a table has at most rows.
	full, verbose bool
	rows          int
	color         bool
	width         int
	// outline, if set, receives the topics in place of the text.
	outline *outline
}

func (p *page) paint(s style, text string) string {
	if !p.color || s == plain {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// heading starts a topic with its title and, on the same line, its main figures.
func (p *page) heading(title, format string, args ...any) {
	if p.outline != nil {
		p.outline.heading(title, fmt.Sprintf(format, args...))
		return
	}
	if p.full {
		p.WriteString("\n")
	}
	p.paragraph(bold, title+indent, indent, fmt.Sprintf(format, args...))
}

// subheading introduces a further table of a topic in a full report.
func (p *page) subheading(format string, args ...any) {
	if p.outline != nil {
		p.outline.subheading(fmt.Sprintf(format, args...))
		return
	}
	p.WriteString("\n")
	p.linef(format, args...)
}

// linef writes an indented sentence, wrapped to the page.
func (p *page) linef(format string, args ...any) {
	p.paragraph(plain, indent, indent+indent, fmt.Sprintf(format, args...))
}

// paragraph writes text after a styled lead, and starts the lines that it wraps onto with hang.
func (p *page) paragraph(s style, lead, hang, text string) {
	if p.outline != nil {
		p.outline.paragraph(lead, text)
		return
	}
	lead = safetext.Line(lead)
	line, column, empty := p.paint(s, lead), utf8.RuneCountInString(lead), true
	for _, word := range unbreakableWords(safetext.Line(text)) {
		size := utf8.RuneCountInString(word)
		switch {
		case empty:
		case column+1+size > p.width:
			p.WriteString(line + "\n")
			line, column = hang, len(hang)
		default:
			line, column = line+" ", column+1
		}
		line, column, empty = line+word, column+size, false
	}
	p.WriteString(strings.TrimRight(line, " ") + "\n")
}

// unbreakableWords splits text at spaces, but keeps a number with its unit.
func unbreakableWords(text string) []string {
	units, labels := []string{"ms", "s", "B", "kB", "MB", "GB", "MHz", "mW", "mJ", "mA", "mAh"}, []string{"p50", "p90", "p99", "API", "Android"}
	var words []string
	for word := range strings.FieldsSeq(text) {
		last := len(words) - 1
		if last >= 0 && (slices.Contains(units, strings.TrimRight(word, ".,;:)")) || slices.Contains(labels, words[last])) {
			words[last] += " " + word
		} else {
			words = append(words, word)
		}
	}
	return words
}

// at gives a trace time as seconds since the start of the trace: "1.234 s".
func (p *page) at(ts int64) string { return p.report.Trace.At(ts) }

// top returns the first few rows of a list, or all of them in a full report.
func top[Row any](p *page, rows []Row, few int) []Row {
	if p.full {
		return rows
	}
	return rows[:min(few, p.rows, len(rows))]
}

// number gives a count with thousands separators.
func number[N ~int | ~int64](n N) string { return humanize.Comma(int64(n)) }

// optional gives a value that may not have been measured.
func optional[Value fmt.Stringer](value *Value) string {
	if value == nil {
		return "-"
	}
	return (*value).String()
}
