package gc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/allocs"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/render/doc"
)

// Describe writes the topic.
func (gc *Result) Describe(p *analysis.Page) {
	collected := slices.DeleteFunc(slices.Clone(gc.Processes), func(process Process) bool {
		return process.Count == 0 || !p.Full && !process.Covered && process.Long == 0
	})
	if !p.Full && len(collected) == 0 {
		return
	}
	p.Heading("GC", "%s", headline(p, gc))
	if count := int(p.Metrics["gc.count"]); count > 0 {
		p.Tile("Time in GC", durationOf(p, "gc.time_ms").String(), units.Count(count, "collection"))
	}
	if !p.Full {
		if len(collected) > 1 || !collected[0].Covered || p.App == nil {
			describeProcessTable(p, doc.Top(p.Writer, collected, 3))
		}
		return
	}
	if len(gc.Processes) > 1 {
		describeProcessTable(p, slices.DeleteFunc(slices.Clone(gc.Processes), func(process Process) bool {
			return p.App == nil && process.Count == 0 && (process.Allocated == nil || *process.Allocated < 1e6)
		}))
	}
	for _, process := range gc.Processes {
		if app := p.App; process.Count > 0 && (process.Covered || app.Source != analysis.AppRequested) || process.Covered && app != nil {
			describeProcess(p, process, gc.Threshold)
		}
	}
}

// headline gives the figures of the processes that the report is about.
func headline(p *analysis.Page, gc *Result) string {
	m := p.Metrics
	has := func(name string) bool { _, ok := m[name]; return ok }
	parts := []string{"no collections"}
	if p.App != nil {
		parts[0] += " in the app"
	}
	if count := int(m["gc.count"]); count > 0 {
		parts[0] = fmt.Sprintf("%s took %s", units.Count(count, "collection"), durationOf(p, "gc.time_ms"))
		if has("gc.pause_total_ms") {
			parts[0] += fmt.Sprintf(", paused %s (longest %s)", durationOf(p, "gc.pause_total_ms"), durationOf(p, "gc.pause_max_ms"))
		}
		if has("gc.cpu_pct") {
			parts = append(parts, fmt.Sprintf("%s of CPU", units.Percent(m["gc.cpu_pct"])))
		}
	}
	if has("gc.allocated_mb") {
		parts = append(parts, fmt.Sprintf("%.1f MB allocated", m["gc.allocated_mb"]))
	}
	if long := int(m["gc.long_count"]); long > 0 && p.Full {
		parts = append(parts, fmt.Sprintf("%d over %s", long, gc.Threshold))
	}
	return strings.Join(parts, "; ")
}

func describeProcessTable(p *analysis.Page, processes []Process) {
	headers := []string{"process", ">GCs", ">time", ">paused", ">max pause", ">CPU", ">allocated", ">peak heap"}
	p.Add(doc.NewTable(processes, headers, func(r Process) []string {
		return []string{
			r.ProcessLabel(), units.Number(r.Count), r.Time.Precise(), units.Optional(r.Pause), units.Optional(r.LongestPause),
			units.Optional(r.CPUShare), units.Optional(r.Allocated), units.Optional(r.PeakHeap),
		}
	}))
}

func describeProcess(p *analysis.Page, r Process, threshold units.Duration) {
	if r.Count == 0 {
		p.Heading("GC in "+r.ProcessLabel(), "none in %s", r.Observed)
	} else {
		p.Heading("GC in "+r.ProcessLabel(), "%s in %s, %.1f a minute", units.Count(r.Count, "collection"), r.Observed, r.PerMinute)
	}
	if r.MeanPause != nil {
		p.Sentence("Paused %s, %s of the time: mean %s, longest %s. Concurrent for %s.",
			r.Pause, r.Paused, r.MeanPause, r.LongestPause, r.Concurrent.Precise())
	}
	if r.Count > 0 && r.CPUShare != nil {
		p.Sentence("The collector used %s of CPU, %s of the process's.", r.CPU, r.CPUShare)
	}
	if r.Allocated != nil {
		var copied string
		if r.Copied > 0 {
			copied = fmt.Sprintf(", apart from %s that the collector copied", r.Copied)
		}
		p.Sentence("Allocated %s (%.2f MB/s)%s. The heap peaked at %s.", r.Allocated, *r.AllocationRate, copied, r.PeakHeap)
	}
	if r.Count > 1 {
		describeGroups(p, "generation", r.ByGeneration)
		describeGroups(p, "cause", r.ByCause)
	}
	describeCollections(p, r, threshold)
	describeWaiters(p, r.Waiters)
	describeFrames(p, r)
	if r.Growth != nil && (r.Count == 0 || *r.Allocated >= 1e5) {
		p.Subheading("Who grew the heap (%s from the heap counter):", r.Growth.Basis)
		p.Add(doc.NewTable(r.Growth.Top, []string{">allocated", ">share", "thread", "slice"}, func(g HeapGrower) []string {
			return []string{g.Bytes.String(), g.Share.String(), g.ThreadLabel(), cmp.Or(g.Path(), "-")}
		}))
	}
	if r.Stacks != nil {
		p.Subheading("The stacks that allocated most (%s by heapprofd):", r.Stacks.Basis)
		allocs.Describe(p.Writer, r.Stacks.Top, false)
	}
}

func describeGroups(p *analysis.Page, by string, groups []Group) {
	p.Add(doc.Space{})
	headers := []string{by, ">GCs", ">time", ">paused", ">mean pause", ">max pause", ">allocated", ">freed", ">peak heap"}
	p.Add(doc.NewTable(groups, headers, func(g Group) []string {
		return []string{
			g.Name, units.Number(g.Count), g.Time.Precise(), units.Optional(g.Pause), units.Optional(g.MeanPause), units.Optional(g.LongestPause),
			units.Optional(g.Allocated), units.Optional(g.Freed), units.Optional(g.PeakHeap),
		}
	}))
}

func describeCollections(p *analysis.Page, r Process, threshold units.Duration) {
	if r.Count == 0 {
		return
	}
	p.Add(doc.Space{})
	headers := []string{">#", ">at", "cause", "collector", ">time", ">pause", ">heap before", ">after", ""}
	p.Add(doc.NewTable(r.Collections, headers, func(c Collection) []string {
		var marks []string
		if c.Long {
			marks = append(marks, "over "+threshold.String())
		}
		if c.Unfinished {
			marks = append(marks, "unfinished")
		}
		return []string{
			fmt.Sprint(c.Number), p.At(c.Ts), string(c.Cause), c.Collector, c.Dur.Precise(), units.Optional(c.Pause),
			units.Optional(c.HeapBefore), units.Optional(c.HeapAfter), strings.Join(marks, ", "),
		}
	}))
	if len(r.Collections) < r.Count {
		p.Sentence("These are the longest %s of %s.", units.Number(len(r.Collections)), units.Number(r.Count))
	}
	p.Add(doc.Space{})
	var details doc.List
	for _, c := range r.Collections {
		if lines := detailsOf(c); len(lines) > 0 {
			details = append(details, doc.Item{Label: fmt.Sprint("#", c.Number), Text: lines[0], More: lines[1:]})
		}
	}
	p.Add(details)
}

// detailsOf gives a collection's phases and what caused it.
func detailsOf(c Collection) []string {
	var phases []string
	for _, phase := range c.Phases {
		phases = append(phases, phase.Name+" "+phase.Dur.Precise())
	}
	lines := c.Explain()
	if len(phases) > 0 {
		lines = append(lines, "Phases: "+strings.Join(phases, ", ")+".")
	}
	return lines
}

func describeWaiters(p *analysis.Page, waiters []Waiter) {
	if len(waiters) == 0 {
		return
	}
	p.Subheading("Threads that waited, apart from the pauses:")
	p.Add(doc.NewTable(waiters, []string{"thread", "how", ">times", ">total", ">longest", ">at"}, func(w Waiter) []string {
		how := map[android.GCWaitKind]string{
			android.GCWaitCompletion: "for a GC to end", android.GCWaitReferences: "for a weak reference", android.GCWaitCollecting: "ran the GC itself",
		}[w.Kind]
		return []string{w.ThreadLabel(), how, units.Number(w.Count), w.Total.Precise(), w.Longest.Precise(), p.At(w.LongestTs)}
	}))
}

func describeFrames(p *analysis.Page, r Process) {
	if r.Frames == nil || r.Count == 0 {
		return
	}
	p.Subheading("%s of %s overlapped a collection.", units.Number(r.Frames.Overlapping), units.Count(r.Frames.Total, "frame"))
	p.Add(doc.NewTable(r.Frames.Worst, []string{">frame at", ">length", ">GC", ">overlap", ">held up"}, func(f Frame) []string {
		return []string{p.At(f.Ts), f.Dur.Precise(), fmt.Sprint("#", f.Collection), f.Overlap.Precise(), f.Held.Precise()}
	}))
}
func durationOf(p *analysis.Page, metric string) units.Duration {
	return units.Duration(p.Metrics[metric] * float64(units.Millisecond))
}
