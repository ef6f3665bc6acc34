package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/capture/capture/internal/model/trace"
)

// Filter selects part of a trace. The zero value selects all of it.
type Filter struct {
	// Processes are pids, or globs for names. A package also selects its "package:name" processes.
	Processes []string
	// Threads are tids, globs for names, or "main".
	Threads []string
	// From and To bound the time.
	From, To trace.Moment
	// Within limits the processes to these, for a caller that has found them already.
	Within []trace.ProcessID
}

// selection is a Filter applied to a trace.
type selection struct {
	// processes and threads are nil where all are selected.
	processes   map[trace.ProcessID]bool
	threads     map[trace.ThreadID]bool
	span        trace.Span
	toEnd       bool // the span includes its end, which is the trace's
	description string
}

func (s *selection) has(whose owner) bool {
	return (s.processes == nil || s.processes[whose.process]) && (s.threads == nil || s.threads[whose.thread])
}

func (s *selection) holds(ts trace.Nanos) bool {
	return ts >= s.span.Start && (ts < s.span.End || s.toEnd)
}

func (f Filter) selectIn(t *trace.Trace) (selection, error) {
	var s selection
	var err error
	if s.span, err = trace.Between(t.Span, f.From, f.To); err != nil {
		return s, err
	}
	s.toEnd = s.span.End == t.Span.End
	if s.processes, err = f.processes(t); err != nil {
		return s, err
	}
	if s.threads, err = f.threads(t, s.processes); err != nil {
		return s, err
	}
	var parts []string
	if len(f.Processes) > 0 {
		parts = append(parts, "process "+strings.Join(f.Processes, ", "))
	}
	if len(f.Threads) > 0 {
		parts = append(parts, "thread "+strings.Join(f.Threads, ", "))
	}
	if s.span != t.Span {
		parts = append(parts, fmt.Sprintf("from %s to %s", offset(t, s.span.Start), offset(t, s.span.End)))
	}
	s.description = strings.Join(parts, "; ")
	return s, nil
}

func offset(t *trace.Trace, ts trace.Nanos) string {
	return fmt.Sprintf("%.3f s", time.Duration(ts-t.Span.Start).Seconds())
}

func (f Filter) processes(t *trace.Trace) (map[trace.ProcessID]bool, error) {
	if len(f.Processes)+len(f.Within) == 0 {
		return nil, nil
	}
	selected := map[trace.ProcessID]bool{}
	for _, id := range f.Within {
		selected[id] = true
	}
	for _, pattern := range f.Processes {
		glob, found := compileGlob(pattern), false
		busy := map[string]trace.Nanos{}
		for id, process := range t.Processes {
			app, _, _ := strings.Cut(process.Name, ":")
			if pattern == strconv.Itoa(int(process.PID)) || glob.MatchString(process.Name) || pattern == app || pattern == shortProcessName(process.Name) {
				selected[trace.ProcessID(id)], found = true, true
			}
			for _, thread := range process.Threads {
				busy[process.Name] += t.Threads[thread].CPUTime
			}
		}
		if !found {
			return nil, noMatch("--process", pattern, "process", busiestFirst(busy))
		}
	}
	return selected, nil
}

func (f Filter) threads(t *trace.Trace, processes map[trace.ProcessID]bool) (map[trace.ThreadID]bool, error) {
	if len(f.Threads) == 0 {
		return nil, nil
	}
	selected := map[trace.ThreadID]bool{}
	for _, pattern := range f.Threads {
		glob, found := compileGlob(pattern), false
		busy := map[string]trace.Nanos{}
		for i, thread := range t.Threads {
			id := trace.ThreadID(i)
			if processes != nil && !processes[thread.Process] {
				continue
			}
			wasCut := trace.IsCutFrom(thread.Name, pattern)
			if pattern == strconv.Itoa(int(thread.TID)) || glob.MatchString(thread.Name) || wasCut || pattern == "main" && t.IsMainThread(id) {
				selected[id], found = true, true
			}
			busy[thread.Name] += thread.CPUTime
		}
		if !found {
			return nil, noMatch("--thread", pattern, "thread", busiestFirst(busy))
		}
	}
	return selected, nil
}

func busiestFirst(cpuTime map[string]trace.Nanos) []string {
	delete(cpuTime, "")
	delete(cpuTime, "swapper")
	return slices.SortedFunc(maps.Keys(cpuTime), func(a, b string) int {
		return cmp.Or(cmp.Compare(cpuTime[b], cpuTime[a]), cmp.Compare(a, b))
	})
}
