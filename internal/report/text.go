// Package report renders an analysis as text, JSON or HTML. All three show the same values.
package report

import (
	"cmp"
	"io"

	"github.com/capture/capture/internal/analysis"
)

// TextOptions says how to lay out a text report.
type TextOptions struct {
	// Verbose gives everything, rather than about one screen.
	Verbose bool
	Color   bool
	// Width is the number of columns to fill; 100 if 0.
	Width int
}

// Text writes a report for a terminal or a log.
func Text(w io.Writer, r *analysis.Report, o TextOptions) error {
	p := &page{report: r, full: o.Verbose || len(r.Only) > 0, color: o.Color, width: cmp.Or(o.Width, defaultWidth)}
	topic(r.GC, p.gc)
	topic(r.Runtime, p.runtime)
	topic(r.Stacks, p.stacks)
	_, err := io.WriteString(w, p.String())
	return err
}

// topic writes a topic that the report has.
func topic[Result any](result *Result, write func(*Result)) {
	if result != nil {
		write(result)
	}
}
