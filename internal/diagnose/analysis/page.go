package analysis

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/render/doc"
)

// Page is where a result describes itself. The same description becomes text, Markdown and HTML.
type Page struct {
	*doc.Writer
	TraceInfo
	// Window is nil unless the report was narrowed.
	Window *Part
	// App is nil when the report covers the whole device.
	App     *App
	Metrics metric.Values
	// IsHTML says that there is room for what text would drown in.
	IsHTML bool
	// Tiles are the headline figures for the top of an HTML page.
	Tiles doc.Tiles
}

// Axis returns the trace's span, for charts.
func (p *Page) Axis() doc.Axis {
	axis := p.TraceInfo.Axis()
	if p.Window != nil {
		axis.Until = p.Window.Ts + int64(p.Window.Dur)
	}
	return axis
}

// Tile adds a headline figure.
func (p *Page) Tile(label, value, detail string) {
	p.Tiles = append(p.Tiles, doc.Tile{Label: label, Value: value, Detail: detail})
}

// TableAnchor is the place on a page of the table behind one process's findings of a kind.
func TableAnchor(id finding.ID, pid int) string { return fmt.Sprint("table-", id, "-", pid) }

// AddTableOf adds the table to which such findings link, instead of to the start of their topic.
func (p *Page) AddTableOf(id finding.ID, pid int, table doc.Table) {
	table.Anchor = TableAnchor(id, pid)
	p.Add(table)
}

// OneProcess reports whether the report is about a single process, which rows then need not name.
func (p *Page) OneProcess() bool {
	return p.App != nil && !slices.ContainsFunc(p.App.Processes, func(process ProcessRef) bool {
		return process.Process != p.App.Processes[0].Process || process.User != p.App.Processes[0].User
	})
}

// In puts a process's name before a cell's text, unless it is the one that goes without saying.
func (p *Page) In(process, text string) string {
	if p.OneProcess() || process == "" || p.App.isNamed(process) {
		return text
	}
	return android.ProgramName(process) + ": " + text
}

// Bands turns spans into what a figure draws.
func Bands(spans []trace.Span) (bands []doc.Band) {
	for _, span := range spans {
		bands = append(bands, doc.BandOf(span.Start, span.End))
	}
	return bands
}
