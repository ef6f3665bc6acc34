// Package report renders an analysis as text, JSON or HTML. All three show the same values.
package report

import (
	"cmp"
	"io"
	"strings"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/verdict"
)

// screenLines is what a short report tries to fit in.
const screenLines = 50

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
	var text string
	// The more topics a trace has, the fewer rows each gets.
	for rows := 5; rows >= 1; rows-- {
		p := newPage(o)
		p.report, p.full, p.rows = r, o.Verbose || len(r.Only) > 0, rows
		p.all()
		if text = p.String(); p.full || strings.Count(text, "\n") <= screenLines {
			break
		}
	}
	_, err := io.WriteString(w, text)
	return err
}

// Verdict writes only the judgement on a trace, as a report begins.
func Verdict(w io.Writer, v verdict.Verdict, o TextOptions) error {
	p := newPage(o)
	p.verdict(v)
	_, err := io.WriteString(w, p.String())
	return err
}

func newPage(o TextOptions) *page {
	return &page{verbose: o.Verbose, full: o.Verbose, color: o.Color, width: cmp.Or(o.Width, defaultWidth)}
}

func (p *page) all() {
	r := p.report
	p.title()
	p.verdict(r.Verdict)
	p.app()
	p.findings()
	if !p.full && len(r.Metrics) > 0 {
		p.WriteString("\n")
	}
	topic(r.Lifecycle, p.lifecycle)
	topic(r.Startup, p.startups)
	topic(r.Frames, p.frames)
	topic(r.Contention, p.contention)
	topic(r.Slices, p.slices)
	topic(r.Binder, p.binder)
	topic(r.CPU, p.cpu)
	topic(r.GC, p.gc)
	topic(r.Runtime, p.runtime)
	topic(r.Stacks, p.stacks)
	topic(r.Memory, p.memory)
	topic(r.GPU, p.gpu)
	topic(r.Power, p.power)
	if p.full {
		p.notMeasured()
	}
	if p.verbose {
		p.metrics()
	}
	p.budgets()
}

// topic writes a topic that the report has.
func topic[Result any](result *Result, write func(*Result)) {
	if result != nil {
		write(result)
	}
}
