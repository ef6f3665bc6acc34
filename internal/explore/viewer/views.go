package viewer

import (
	"cmp"
	"slices"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/trace"
)

// Views returns a view of each of a report's findings, and the one to open on: that of the worst,
// or the whole trace if there is none. Each pins the app's main thread and RenderThread.
func Views(s *analysis.Scope, r *analysis.Report) (opening View, findings []View) {
	t, app := s.Trace, mainProcess(s)
	for _, finding := range r.Findings {
		view := View{Ts: finding.Ts, Dur: int64(finding.Dur), Pid: finding.Pid, Tid: finding.Tid, Bounds: t.Span}
		process := processAt(t, finding.Pid, finding.Ts)
		// A finding in a sub-process or an earlier run of the app is best seen with that one's threads.
		if app == nil || process != nil && slices.ContainsFunc(r.App.Processes, func(p analysis.ProcessRef) bool { return p.Pid == finding.Pid }) {
			view.Pinned = threadsToPin(t, process, finding.Tid)
		} else {
			view.Pinned = threadsToPin(t, app, 0)
		}
		findings = append(findings, view)
	}
	if len(findings) > 0 {
		return findings[0], findings
	}
	return View{Pinned: threadsToPin(t, app, 0)}, nil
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
