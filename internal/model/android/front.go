package android

import (
	"strings"

	"github.com/capture/capture/internal/model/trace"
)

// IsInFront reports whether a user was looking at a process, as far as the trace shows. Where it shows that of
// none, it holds for all.
func (e *Events) IsInFront(process trace.ProcessID) bool {
	return len(e.front()) == 0 || e.front()[process]
}

// findFront takes the processes that were launched, touched or in a journey, and those that drew an activity.
// Without any of those it takes the app that drew most, unless that is a part of the home screen's backdrop.
func (e *Events) findFront() map[trace.ProcessID]bool {
	t, front := e.t, map[trace.ProcessID]bool{}
	for _, startup := range e.Startups() {
		front[startup.Process] = true
	}
	for _, input := range e.Inputs() {
		if process := t.Threads[input.Thread].Process; e.Draws(process) && MayBeApp(t, process) {
			front[process] = true
		}
	}
	for _, journey := range e.Journeys() {
		front[journey.Process] = true
	}
	frames, busiest := map[trace.ProcessID]int{}, trace.NoProcess
	for _, frame := range e.Frames() {
		process := &t.Processes[frame.Process]
		if name := strings.ToLower(process.Name); strings.Contains(name, "wallpaper") || !MayBeApp(t, frame.Process) {
			continue
		}
		if signs := t.Contents.Process(process.PID); signs != nil && signs.Window != "" {
			front[frame.Process] = true
		}
		frames[frame.Process]++
		if frames[frame.Process] > frames[busiest] && !strings.HasSuffix(process.Name, "systemui") {
			busiest = frame.Process
		}
	}
	if len(front) == 0 && busiest != trace.NoProcess {
		front[busiest] = true
	}
	return front
}
