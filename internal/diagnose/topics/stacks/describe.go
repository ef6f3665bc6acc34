package stacks

import (
	"strings"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/allocs"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/profile"
	"github.com/capture/capture/internal/render/doc"
)

// Describe writes the topic.
func (s *Result) Describe(p *analysis.Page) {
	if s.CPU != nil {
		describeSamples(p, s.CPU)
		s.drawFlameGraph(p, profile.SourceCPU)
	}
	if s.OffCPU != nil {
		p.Heading("Off the CPU", "%v over all threads, by the code that waited", s.OffCPU.Time)
		describeFunctions(p, doc.Top(p.Writer, s.OffCPU.Originators, 3))
	}
	if heap := s.Native; heap != nil {
		p.Heading("Native allocations", "%s allocated, %s of it not freed", heap.Allocated, heap.Retained)
		p.Tile("Native, not freed", heap.Retained.String(), "of "+heap.Allocated.String()+" allocated")
		s.drawFlameGraph(p, profile.SourceNative)
		allocs.Describe(p.Writer, doc.Top(p.Writer, heap.Allocators, 3), true)
		if p.Full && len(heap.Retainers) > 0 && len(heap.Allocators) > 1 {
			p.Subheading("By what was not freed:")
			allocs.Describe(p.Writer, heap.Retainers, true)
		}
	}
	if heap := s.Java; heap != nil {
		p.Heading("Java allocations", "%s allocated", heap.Allocated)
		s.drawFlameGraph(p, profile.SourceJava)
		allocs.Describe(p.Writer, doc.Top(p.Writer, heap.Allocators, 3), false)
	}
	for _, library := range doc.Top(p.Writer, s.Unnamed, 1) {
		p.Sentence("%v", library)
	}
}

func describeSamples(p *analysis.Page, cpu *CPUSamples) {
	if cpu.Event == "" {
		p.Heading("Hottest functions", "%s; capture profile draws the call graph", cpu.amount())
		describeFunctions(p, doc.Top(p.Writer, cpu.Hottest, 3))
	} else {
		p.Heading("Hottest functions", "%s of %s, not of CPU time; by the code that led to it", units.Count(cpu.Samples, "sample"), cpu.Event)
		describeFunctions(p, doc.Top(p.Writer, cpu.Originators, 3))
		if p.Full {
			p.Subheading("By the innermost frame:")
			describeFunctions(p, cpu.Hottest)
		}
	}
	if p.Full && len(cpu.InApp) > 0 {
		p.Subheading("Code that came with an app, with what it calls:")
		describeFunctions(p, cpu.InApp)
	}
}

func describeFunctions(p *analysis.Page, functions []HotFunction) {
	p.Add(doc.NewTable(functions, []string{">self", ">total", "library", "function"}, func(f HotFunction) []string {
		return []string{f.SelfShare.String(), f.TotalShare.String(), f.Library, f.Function}
	}))
}

func (s *Result) drawFlameGraph(p *analysis.Page, source profile.Source) {
	if graph := s.Graphs[source]; graph != nil {
		note := strings.TrimSpace(graph.Scope + " " + strings.Join(graph.Notes, " ")) // the report has the caveats
		p.Illustrate(doc.Figure{Title: graph.Heading()[0], Note: note, Widget: &doc.Widget{
			Style: profile.FlameGraphStyle(), Script: profile.FlameGraphScript(), Markup: graph.FlameGraphFragment,
		}})
	}
}
