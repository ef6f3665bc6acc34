package report

import "github.com/capture/capture/internal/analysis"

func (p *page) stacks(s *analysis.Stacks) {
	if s.CPU != nil {
		p.cpuSamples(s.CPU)
	}
	if heap := s.Native; heap != nil {
		p.heading("Native allocations", "%s allocated, %s of it not freed", heap.Allocated, heap.Retained)
		p.allocators(top(p, heap.Allocators, 3), true)
		if p.full && len(heap.Retainers) > 0 && len(heap.Allocators) > 1 {
			p.subheading("By what was not freed:")
			p.allocators(heap.Retainers, true)
		}
	}
	if heap := s.Java; heap != nil {
		p.heading("Java allocations", "%s allocated", heap.Allocated)
		p.allocators(top(p, heap.Allocators, 3), false)
	}
}

func (p *page) cpuSamples(cpu *analysis.CPUSamples) {
	if cpu.Event == "" {
		p.heading("Hottest functions", "%s; capture profile draws the call graph", analysis.Count(cpu.Samples, "CPU sample"))
		p.hotFunctions(top(p, cpu.Hottest, 3))
	} else {
		p.heading("Hottest functions", "%s of %s, not of CPU time; by the code that led to it", analysis.Count(cpu.Samples, "sample"), cpu.Event)
		p.hotFunctions(top(p, cpu.Originators, 3))
		if p.full {
			p.subheading("By the innermost frame:")
			p.hotFunctions(cpu.Hottest)
		}
	}
	if p.full && len(cpu.InApp) > 0 {
		p.subheading("Code that came with an app, with what it calls:")
		p.hotFunctions(cpu.InApp)
	}
}

func (p *page) hotFunctions(functions []analysis.HotFunction) {
	table(p, functions, []string{">self", ">total", "library", "function"}, func(f analysis.HotFunction) []string {
		return []string{f.SelfShare.String(), f.TotalShare.String(), f.Library, f.Function}
	})
}

func (p *page) allocators(rows []analysis.Allocator, withRetained bool) {
	headers, frames := []string{">allocated", ">share", "stack, innermost first"}, 1
	if withRetained {
		headers[1] = ">not freed"
	}
	if p.full {
		frames = 3
	}
	table(p, rows, headers, func(a analysis.Allocator) []string {
		if withRetained {
			return []string{a.Allocated.String(), optional(a.Retained), a.Site(frames)}
		}
		return []string{a.Allocated.String(), a.Share.String(), a.Site(frames)}
	})
}
