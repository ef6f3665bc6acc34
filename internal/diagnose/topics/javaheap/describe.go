package javaheap

import (
	"fmt"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/render/doc"
)

// Describe writes the topic.
func (r *Result) Describe(p *analysis.Page) {
	last := r.Processes[0].last()
	p.Tile("Java heap", last.Retained.String(), "in "+units.Count(last.Reachable, "object"))
	for _, process := range doc.Top(p.Writer, r.Processes, 1) {
		process.describe(p)
	}
}

func (process *Process) describe(p *analysis.Page) {
	last := process.last()
	text := fmt.Sprintf("%v held by strong references", last.Retained)
	if last.Native > 0 {
		text += fmt.Sprintf(", %v of it native", last.Native)
	}
	if len(process.Dumps) > 1 {
		text += fmt.Sprintf(", from %v in the first of %d dumps", process.Dumps[0].Retained, len(process.Dumps))
	}
	p.Heading(p.In(process.Process, "Java heap"), "%s; %s of %s are reachable", text, units.Number(last.Reachable), units.Count(last.Objects, "object"))
	p.Illustrate(process.figures(p.Axis())...)
	if p.Full && last.Soft+last.Garbage > 0 {
		p.Sentence("Besides that, only soft references hold %v, and %v is garbage.", last.Soft, last.Garbage)
	}
	p.Add(doc.NewTable(doc.Top(p.Writer, process.Classes, 5), []string{">retained", ">own", ">count", "class", "largest holder"}, func(c Class) []string {
		return []string{c.Retained.String(), c.Own.String(), units.Number(c.Count), c.Name, c.Holder}
	}))
	p.AddTableOf("heap_dump", process.Pid, doc.NewTable(doc.Top(p.Writer, process.Holders, 3), []string{">retained", ">count", "field"}, func(c Class) []string {
		return []string{c.Retained.String(), units.Number(c.Count), c.Name}
	}))
	if !p.Full {
		return
	}
	if len(process.Leaks) > 0 {
		p.Subheading("Leaks and suspicions")
		p.AddTableOf("leak", process.Pid, doc.NewTable(process.Leaks, []string{">retained", ">count", "sign", "class", "held by"}, func(l Leak) []string {
			whose := ""
			if l.IsPlatforms {
				whose = " (Android's)"
			}
			return []string{l.Retained.String(), units.Number(l.Count), string(l.Sign), l.Name, l.Holder + whose}
		}))
	}
	if len(process.Growing) > 0 {
		p.Subheading("Classes that grew")
		p.AddTableOf("heap_growth", process.Pid, doc.NewTable(process.Growing, []string{">gain", ">count", "class", "largest holder"}, func(g Growth) []string {
			return []string{g.gain().String(), units.Number(g.Counts[0]) + " → " + units.Number(g.Count), g.Name, g.Holder}
		}))
	}
	var paths []string
	for _, class := range tally.First(process.Classes, 10) {
		paths = append(paths, class.Path.String())
	}
	p.Subheading("Shortest strong paths to the largest classes")
	p.Add(doc.Dashed(paths))
}

func (process *Process) figures(axis doc.Axis) []doc.Figure {
	retained := doc.Figure{Title: "What each class retains"}
	for _, class := range tally.First(process.Classes, 10) {
		retained.Bars = append(retained.Bars, doc.Bar{Label: class.Name, Value: class.Retained.String(), Segments: []doc.Segment{
			{Colour: "series0", Name: "its own size", Bytes: class.Own}, {Colour: "series1", Name: "what it holds", Bytes: class.Retained - class.Own},
		}})
	}
	var points []series.Point
	for _, dump := range process.Dumps {
		if dump.Ts != nil {
			points = append(points, series.Point{Ts: *dump.Ts, Value: float64(dump.Retained)})
		}
	}
	return append([]doc.Figure{retained}, doc.Levels(axis, "Retained at each dump", series.Of("retained", "bytes", points))...)
}
