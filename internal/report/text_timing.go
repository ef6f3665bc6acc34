package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/capture/capture/internal/analysis"
)

func (p *page) startups(s *analysis.Startups) {
	for i, launch := range top(p, s.Launches, 3) {
		facts := []string{fmt.Sprintf("%s at %s, %v", cmp.Or(launch.Type, "of unknown type"), p.at(launch.Ts), launch.Dur)}
		if launch.Unfinished {
			facts[0] += " and unfinished"
		}
		if launch.InitialDisplay != nil {
			facts = append(facts, fmt.Sprintf("initial display %v", *launch.InitialDisplay))
		}
		if launch.FullDisplay != nil {
			facts = append(facts, fmt.Sprintf("full display %v", *launch.FullDisplay))
		}
		if app := p.report.App; app == nil || len(app.Names) > 1 {
			facts[0] = launch.Package + ", " + facts[0]
		}
		if i == 0 && s.Count > 1 {
			facts = append(facts, fmt.Sprintf("the first of %d", s.Count))
		}
		p.heading("Startup", "%s", strings.Join(facts, "; "))
		var phases []string
		for _, phase := range launch.Phases {
			phases = append(phases, fmt.Sprintf("%s %v", phase.Name, phase.Dur))
		}
		if len(phases) > 0 && (i == 0 || p.full) {
			p.linef("Phases: %s", strings.Join(phases, ", "))
		}
		if p.full {
			p.breakdown(launch.Breakdown)
		}
	}
}

// breakdown writes all that is known of where a span's time went.
func (p *page) breakdown(b analysis.Breakdown) {
	if p.outline != nil {
		p.outline.states(b.States)
	} else if b.States != nil {
		p.linef("States: %v", b.States)
	}
	for _, wait := range b.Waits {
		p.linef("- %s", wait.Description)
	}
	var total analysis.Duration
	for _, share := range b.Slices {
		total += share.Self
	}
	var shares []analysis.SliceShare
	for _, share := range b.Slices {
		if share.Self >= total/50 && (share.Name != analysis.NoSliceName || len(b.Slices) > 1) {
			shares = append(shares, share)
		}
	}
	table(p, shares, []string{">self time", ">count", "mostly", "thread", "slice"}, func(s analysis.SliceShare) []string {
		return []string{s.Self.Precise(), number(s.Count), mostly(s.States), s.Thread, s.Name}
	})
}

func mostly(states *analysis.States) string {
	if states == nil {
		return "-"
	}
	return cmp.Or(states.Mostly(), "-")
}

// stateHeaders and stateCells are the columns that split a span by thread state.
func stateHeaders() []string {
	return []string{">running", ">runnable", ">sleeping", ">IO", ">other D"}
}

func stateCells(s *analysis.States) []string {
	if s == nil {
		return []string{"-", "-", "-", "-", "-"}
	}
	var cells []string
	for _, dur := range []analysis.Duration{s.Running, s.Runnable, s.Sleeping, s.IO, s.Uninterruptible} {
		cells = append(cells, fmt.Sprintf("%.1f", dur.Millis()))
	}
	return cells
}

// culprit names the slice that took most of a span.
func culprit(b analysis.Breakdown) string {
	if len(b.Slices) == 0 {
		return ""
	}
	return b.Slices[0].Name
}

// oneProcess reports whether the report is about a single process, which rows then need not name.
func (p *page) oneProcess() bool {
	app := p.report.App
	if app == nil {
		return false
	}
	for _, process := range app.Processes {
		if process.Process != app.Processes[0].Process {
			return false
		}
	}
	return true
}

// in puts a process's name before a cell's text, unless it is the one that goes without saying.
func (p *page) in(process, text string) string {
	if app := p.report.App; p.oneProcess() || process == "" || app != nil && len(app.Names) == 1 && app.Names[0] == process {
		return text
	}
	return analysis.ProgramName(process) + ": " + text
}

func (p *page) frames(f *analysis.Frames) {
	var kinds []string
	for _, kind := range f.Kinds {
		kinds = append(kinds, fmt.Sprintf("%d %s", kind.Count, strings.TrimSuffix(kind.Kind, " Missed")))
	}
	jank := "none janky"
	if f.Janky > 0 {
		jank = fmt.Sprintf("%s janky (%v: %s)", number(f.Janky), f.JankShare, strings.Join(kinds, ", "))
	}
	p.heading("Frames", "%s drawn, %s; p50 %v, p90 %v, p99 %v", number(f.Count), jank, f.P50, f.P90, f.P99)
	if !f.FromTimeline {
		p.linef("With no frame timeline, a frame counts as janky when it takes over %v.", f.Budget)
	}
	if len(f.Processes) > 1 {
		table(p, top(p, f.Processes, 3), []string{">frames", ">janky", ">p50", ">p90", ">p99", ">max", "process"}, func(s analysis.ProcessFrames) []string {
			return []string{number(s.Count), number(s.Janky), s.P50.String(), s.P90.String(), s.P99.String(), s.Max.String(), s.ProcessLabel()}
		})
	}
	if !p.full && len(f.Processes) == 1 {
		table(p, top(p, f.Worst, 3), append(append([]string{">at", ">frame", ">began late"}, stateHeaders()...), "most time in"), func(w analysis.Frame) []string {
			return append(append([]string{p.at(w.Ts), w.Dur.String(), w.Late.String()}, stateCells(w.States)...), culprit(w.Breakdown))
		})
	}
	if p.full {
		for _, frame := range f.Worst {
			p.slowFrame(frame)
		}
	}
}

func (p *page) slowFrame(f analysis.Frame) {
	p.subheading("%s at %s: %v with a budget of %v (%s)", p.in(f.Process, "Frame"), p.at(f.Ts), f.Dur, f.Budget, f.Jank)
	if f.UIThread != nil {
		p.linef("From its vsync: %v until it began, %v on the UI thread, %v on the render thread, %v after drawing",
			*f.Delay, *f.UIThread, *f.RenderThread, *f.AfterDraw)
	}
	p.breakdown(f.Breakdown)
}

func (p *page) slices(s *analysis.Slices) {
	if s.LongCount == 0 && !p.full {
		return
	}
	p.heading("Long slices", "%s on the main thread took 16 ms or more", number(s.LongCount))
	if !p.full {
		table(p, top(p, s.Long, 3), append(append([]string{">at", ">slice"}, stateHeaders()...), "name"), func(l analysis.LongSlice) []string {
			return append(append([]string{p.at(l.Ts), l.Dur.String()}, stateCells(l.States)...), p.in(l.Process, l.Name))
		})
		return
	}
	for _, long := range s.Long {
		unfinished := ""
		if long.Unfinished {
			unfinished = ", unfinished"
		}
		p.subheading("%s at %s: %v%s", p.in(long.Process, long.Name), p.at(long.Ts), long.Dur, unfinished)
		p.breakdown(long.Breakdown)
	}
	p.subheading("Slices of all threads, by self time")
	table(p, s.Names, []string{">self", ">on main", ">total", ">count", ">longest", "name"}, func(t analysis.SliceTotal) []string {
		return []string{t.Self.Precise(), t.MainSelf.Precise(), t.Total.Precise(), number(t.Count), t.Max.Precise(), t.Name}
	})
}

func (p *page) lifecycle(l *analysis.Lifecycle) {
	// A launch says for itself that a process started.
	if len(l.Events) == 1 && l.Events[0].Kind == analysis.Started && p.report.Startup != nil && !p.full {
		return
	}
	describe := func(e analysis.LifeEvent) string {
		if e.Kind == analysis.ANR {
			return "had an ANR"
		}
		return string(e.Kind)
	}
	if !p.full {
		var events []string
		for _, e := range l.Events[:min(4, len(l.Events))] {
			events = append(events, p.in(e.Process, fmt.Sprintf("pid %d %s at %s", e.Pid, describe(e), p.at(e.Ts))))
		}
		if more := len(l.Events) - len(events); more > 0 {
			events = append(events, fmt.Sprintf("%d more", more))
		}
		p.heading("Lifecycle", "%s", strings.Join(events, "; "))
		return
	}
	p.heading("Lifecycle", "")
	table(p, l.Events, []string{">at", "process", "event", ""}, func(e analysis.LifeEvent) []string {
		return []string{p.at(e.Ts), e.ProcessLabel(), describe(e), e.Detail}
	})
}
