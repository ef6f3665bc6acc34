package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/android"
)

func (p *page) gc(gc *analysis.GC) {
	collected := slices.DeleteFunc(slices.Clone(gc.Processes), func(process analysis.ProcessGC) bool {
		return process.Count == 0 || !p.full && !process.Covered && process.Long == 0
	})
	if !p.full && len(collected) == 0 {
		return
	}
	p.heading("GC", "%s", p.gcHeadline(gc))
	if !p.full {
		if len(collected) > 1 || !collected[0].Covered || p.report.App == nil {
			p.gcProcessTable(top(p, collected, 3))
		}
		return
	}
	if len(gc.Processes) > 1 {
		p.gcProcessTable(slices.DeleteFunc(slices.Clone(gc.Processes), func(process analysis.ProcessGC) bool {
			return p.report.App == nil && process.Count == 0 && (process.Allocated == nil || *process.Allocated < 1e6)
		}))
	}
	for _, process := range gc.Processes {
		if app := p.report.App; process.Count > 0 && (process.Covered || app.Source != analysis.AppRequested) || process.Covered && app != nil {
			p.gcOfProcess(process, gc.Threshold)
		}
	}
}

// gcHeadline gives the figures of the processes that the report is about.
func (p *page) gcHeadline(gc *analysis.GC) string {
	m := p.report.Metrics
	duration := func(name string) analysis.Duration { return analysis.Duration(m[name] * float64(analysis.Millisecond)) }
	has := func(name string) bool { _, ok := m[name]; return ok }
	parts := []string{"no collections"}
	if p.report.App != nil {
		parts[0] += " in the app"
	}
	if count := int(m["gc.count"]); count > 0 {
		parts[0] = fmt.Sprintf("%s took %s", analysis.Count(count, "collection"), duration("gc.time_ms"))
		if has("gc.pause_total_ms") {
			parts[0] += fmt.Sprintf(", paused %s (longest %s)", duration("gc.pause_total_ms"), duration("gc.pause_max_ms"))
		}
		if has("gc.cpu_pct") {
			parts = append(parts, fmt.Sprintf("%s of CPU", analysis.Percent(m["gc.cpu_pct"])))
		}
	}
	if has("gc.allocated_mb") {
		parts = append(parts, fmt.Sprintf("%.1f MB allocated", m["gc.allocated_mb"]))
	}
	if long := int(m["gc.long_count"]); long > 0 && p.full {
		parts = append(parts, fmt.Sprintf("%d over %s", long, gc.Threshold))
	}
	return strings.Join(parts, "; ")
}

func (p *page) gcProcessTable(processes []analysis.ProcessGC) {
	table(p, processes, []string{"process", ">GCs", ">time", ">paused", ">max pause", ">CPU", ">allocated", ">peak heap"}, func(r analysis.ProcessGC) []string {
		return []string{
			r.ProcessLabel(), number(r.Count), r.Time.Precise(), optional(r.Pause), optional(r.LongestPause),
			optional(r.CPUShare), optional(r.Allocated), optional(r.PeakHeap),
		}
	})
}

func (p *page) gcOfProcess(r analysis.ProcessGC, threshold analysis.Duration) {
	if r.Count == 0 {
		p.heading("GC in "+r.ProcessLabel(), "none in %s", r.Observed)
	} else {
		p.heading("GC in "+r.ProcessLabel(), "%s in %s, %.1f a minute", analysis.Count(r.Count, "collection"), r.Observed, r.PerMinute)
	}
	if r.MeanPause != nil {
		p.linef("Paused %s, %s of the time: mean %s, longest %s. Concurrent for %s.", r.Pause, r.Paused, r.MeanPause, r.LongestPause, r.Concurrent.Precise())
	}
	if r.Count > 0 && r.CPUShare != nil {
		p.linef("The collector used %s of CPU, %s of the process's.", r.CPU, r.CPUShare)
	}
	if r.Allocated != nil {
		var copied string
		if r.Copied > 0 {
			copied = fmt.Sprintf(", apart from %s that the collector copied", r.Copied)
		}
		p.linef("Allocated %s (%.2f MB/s)%s. The heap peaked at %s.", r.Allocated, *r.AllocationRate, copied, r.PeakHeap)
	}
	if r.Count > 1 {
		p.gcGroups("generation", r.ByGeneration)
		p.gcGroups("cause", r.ByCause)
	}
	p.gcCollections(r, threshold)
	p.gcWaiters(r.Waiters)
	p.gcFrames(r)
	if r.Growth != nil && (r.Count == 0 || *r.Allocated >= 1e5) {
		p.subheading("Who grew the heap (%s from the heap counter):", r.Growth.Basis)
		table(p, r.Growth.Top, []string{">allocated", ">share", "thread", "slice"}, func(g analysis.HeapGrower) []string {
			return []string{g.Bytes.String(), g.Share.String(), g.ThreadLabel(), cmp.Or(g.Path(), "-")}
		})
	}
	if r.Stacks != nil {
		p.subheading("The stacks that allocated most (%s by heapprofd):", r.Stacks.Basis)
		p.allocators(r.Stacks.Top, false)
	}
}

func (p *page) gcGroups(by string, groups []analysis.GCGroup) {
	p.WriteString("\n")
	headers := []string{by, ">GCs", ">time", ">paused", ">mean pause", ">max pause", ">allocated", ">freed", ">peak heap"}
	table(p, groups, headers, func(g analysis.GCGroup) []string {
		return []string{
			g.Name, number(g.Count), g.Time.Precise(), optional(g.Pause), optional(g.MeanPause), optional(g.LongestPause),
			optional(g.Allocated), optional(g.Freed), optional(g.PeakHeap),
		}
	})
}

func (p *page) gcCollections(r analysis.ProcessGC, threshold analysis.Duration) {
	if r.Count == 0 {
		return
	}
	p.WriteString("\n")
	headers := []string{">#", ">at", "cause", "collector", ">time", ">pause", ">heap before", ">after", ""}
	table(p, r.Collections, headers, func(c analysis.Collection) []string {
		var marks []string
		if c.Long {
			marks = append(marks, "over "+threshold.String())
		}
		if c.Unfinished {
			marks = append(marks, "unfinished")
		}
		return []string{
			fmt.Sprint(c.Number), p.at(c.Ts), string(c.Cause), c.Collector, c.Dur.Precise(), optional(c.Pause),
			optional(c.HeapBefore), optional(c.HeapAfter), strings.Join(marks, ", "),
		}
	})
	if len(r.Collections) < r.Count {
		p.linef("These are the longest %s of %s.", number(len(r.Collections)), number(r.Count))
	}
	p.WriteString("\n")
	for _, c := range r.Collections {
		p.gcDetails(c)
	}
}

// gcDetails writes a collection's phases and what caused it.
func (p *page) gcDetails(c analysis.Collection) {
	var phases []string
	for _, phase := range c.Phases {
		phases = append(phases, phase.Name+" "+phase.Dur.Precise())
	}
	lead := fmt.Sprintf("%s#%d ", indent, c.Number)
	hang := strings.Repeat(" ", len(lead))
	lines := c.Explain()
	if len(phases) > 0 {
		lines = append(lines, "Phases: "+strings.Join(phases, ", ")+".")
	}
	for _, line := range lines {
		p.paragraph(plain, lead, hang+indent, line)
		lead = hang
	}
}

func (p *page) gcWaiters(waiters []analysis.GCWaiter) {
	if len(waiters) == 0 {
		return
	}
	p.subheading("Threads that waited, apart from the pauses:")
	table(p, waiters, []string{"thread", "how", ">times", ">total", ">longest", ">at"}, func(w analysis.GCWaiter) []string {
		how := map[android.GCWaitKind]string{
			android.GCWaitCompletion: "for a GC to end", android.GCWaitReferences: "for a weak reference", android.GCWaitCollecting: "ran the GC itself",
		}[w.Kind]
		return []string{w.ThreadLabel(), how, number(w.Count), w.Total.Precise(), w.Longest.Precise(), p.at(w.LongestTs)}
	})
}

func (p *page) gcFrames(r analysis.ProcessGC) {
	if r.Frames == nil || r.Count == 0 {
		return
	}
	p.subheading("%s of %s overlapped a collection.", number(r.Frames.Overlapping), analysis.Count(r.Frames.Total, "frame"))
	table(p, r.Frames.Worst, []string{">frame at", ">length", ">GC", ">overlap", ">held up"}, func(f analysis.GCFrame) []string {
		return []string{p.at(f.Ts), f.Dur.Precise(), fmt.Sprint("#", f.Collection), f.Overlap.Precise(), f.Held.Precise()}
	})
}
