package viewer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/diagnose/timeline"
	"github.com/capture/capture/internal/model/trace"
)

// Views returns a view of each of a report's findings, and the one to open on: that of the worst,
// or the whole trace if there is none.
func Views(s *analysis.Scope, r *analysis.Report) (opening View, findings []View) {
	for i := range r.Findings {
		view := View{Episode: r.Findings[i].Span(), Bounds: s.Trace.Span}
		if err := analysis.Contain(func() { view = ViewOf(s, r, &r.Findings[i]) }); err != nil {
			r.Warnings = append(r.Warnings, fmt.Sprintf("Finding %d selects nothing in the UI: %v.", i+1, err))
		}
		findings = append(findings, view)
	}
	if len(findings) > 0 {
		return findings[0], findings
	}
	return View{Pinned: threadsToPin(s.Trace, mainProcess(s), 0)}, nil
}

// ViewOf selects a finding's cause, in the episode that has its longest occasion. It pins the app's main thread
// and RenderThread, and the threads on the path. The finding need not be one of the report's.
func ViewOf(s *analysis.Scope, r *analysis.Report, f *finding.Finding) View {
	t := s.Trace
	view := View{Episode: f.Span(), Bounds: t.Span, Tracks: []Track{findingsTrack(r.Findings)}}
	process := processAt(t, f.Pid, f.Span().End)
	// A finding in a sub-process or an earlier run of the app is best seen with that one's threads.
	if app := mainProcess(s); app == nil || process != nil && slices.ContainsFunc(r.App.Processes, func(p analysis.ProcessRef) bool { return p.Pid == f.Pid }) {
		view.Pinned = threadsToPin(t, process, f.Tid)
	} else {
		view.Pinned = threadsToPin(t, app, 0)
	}
	var legs []path.Leg
	if f.Tree != nil {
		legs = f.CaseAt(f.Cause.Ts)
	}
	if legs == nil {
		view.Selected = selectionWithoutPath(s, f)
		return view
	}
	if len(f.Cases) > 1 || f.Dur == 0 {
		view.Episode = path.SpanOf(legs)
	}
	view.Selected = selectionOf(s, f.Cause, legs)
	view.Tracks = append(view.Tracks, pathTrack(s, legs))
	for _, wait := range timeline.Follow(s, legs, f.Cause.Key, func(*path.Segment) {}) {
		for _, id := range []trace.ThreadID{wait.From, wait.To} {
			if thread := (Thread{t.Threads[id].Name, int(t.Threads[id].TID)}); !slices.Contains(view.Pinned, thread) {
				view.Pinned = append(view.Pinned, thread)
			}
		}
	}
	return view
}

// mainProcess returns the app's process with the package's own name and the most threads, or nil.
func mainProcess(s *analysis.Scope) *trace.Process {
	if s.App == nil || len(s.Processes) == 0 {
		return nil
	}
	t := s.Trace
	weight := func(id trace.ProcessID) int {
		if slices.Contains(s.App.Names, s.ProcessRef(id).Process) {
			return len(t.Threads) + len(t.Processes[id].Threads)
		}
		return len(t.Processes[id].Threads)
	}
	return &t.Processes[slices.MaxFunc(s.Processes, func(a, b trace.ProcessID) int { return cmp.Compare(weight(a), weight(b)) })]
}

// processAt returns the process that had pid at ts, or else the first that ever had it, or nil.
func processAt(t *trace.Trace, pid int, ts int64) *trace.Process {
	var found *trace.Process
	for i := range t.Processes {
		if p := &t.Processes[i]; pid != 0 && int(p.PID) == pid && (found == nil || p.Start != 0 && p.Start <= ts) {
			found = p
		}
	}
	return found
}

// threadsToPin returns a process's main thread, its RenderThread, and the thread tid if it is another.
func threadsToPin(t *trace.Trace, process *trace.Process, tid int) []Thread {
	if process == nil {
		return nil
	}
	var main, render, other []Thread
	for _, id := range process.Threads {
		thread := Thread{t.Threads[id].Name, int(t.Threads[id].TID)}
		switch {
		case thread.Tid == int(process.PID):
			main = []Thread{thread}
		// Threads that a GPU driver starts from the RenderThread inherit its name.
		case thread.Name == "RenderThread" && (render == nil || thread.Tid < render[0].Tid):
			render = []Thread{thread}
		case thread.Tid == tid:
			other = []Thread{thread}
		}
	}
	return slices.Concat(main, render, other)
}
