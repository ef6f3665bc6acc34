package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/suggest"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

func threadEpisode(s *analysis.Scope, name string) (*finding.Episode, subject, error) {
	lives, err := findThread(s, name)
	if err != nil {
		return nil, subject{}, err
	}
	var processes []trace.ProcessID
	for _, id := range lives {
		processes = append(processes, s.Trace.Threads[id].Process)
	}
	e := &finding.Episode{Kind: finding.Window, Finding: finding.Finding{ID: "window"}, Process: processes[0], Span: s.Window}
	due := topics.WithDeadlines().Due(s, tally.Only(processes, func(id trace.ProcessID) bool { return id != trace.NoProcess })...)
	for _, id := range lives {
		span := s.Window
		if len(lives) > 1 {
			span = lifeOf(s, id)
		}
		e.Legs = append(e.Legs, due.Legs(id, span)...)
	}
	if len(lives) > 1 {
		e.Causes = []string{fmt.Sprintf("That is %d threads of that name in turn, as when an app is started again.", len(lives))}
	}
	title := s.ThreadRef(lives[0]).ThreadLabel() + s.Diagnoser.Of(e.Process)
	e.Title = func() string {
		return fmt.Sprintf("From %s to %s, the thread %s had %v", s.At(e.Span.Start), s.At(e.Span.End), title, finding.TimeOf(e.Legs))
	}
	return e, subject{title: title}, nil
}

// lifeOf is the part of the window in which a thread existed.
func lifeOf(s *analysis.Scope, id trace.ThreadID) trace.Span {
	life := trace.Span{Start: s.Trace.Threads[id].Start, End: cmp.Or(s.Trace.ThreadEnd(id), s.Window.End)}
	// Its end may be known only from another's taking its id.
	later := s.Trace.Threads[id+1:]
	if i := slices.IndexFunc(later, func(t trace.Thread) bool { return t.TID == s.Trace.Threads[id].TID }); i >= 0 && later[i].Start != 0 {
		life.End = min(life.End, later[i].Start)
	}
	return life.Clip(s.Window)
}

// followOneAnother reports whether threads have one name and one process's name, and no time in common.
func followOneAnother(s *analysis.Scope, threads []trace.ThreadID) bool {
	for i, id := range threads[1:] {
		own, before := s.ThreadRef(id), s.ThreadRef(threads[i])
		if own.Thread != before.Thread || own.Process != before.Process || lifeOf(s, id).Start < lifeOf(s, threads[i]).End {
			return false
		}
	}
	return true
}

// isCalled reports whether a user means a thread by its id, its name, a pattern, or "main".
func isCalled(s *analysis.Scope, id trace.ThreadID, name string) bool {
	thread := &s.Trace.Threads[id]
	if tid, err := strconv.Atoi(name); err == nil {
		return int(thread.TID) == tid
	}
	own, name := strings.ToLower(thread.Name), strings.ToLower(name)
	return metric.Matches(name, own) || trace.IsCutFrom(own, name) || name == cause.MainThread && s.Trace.IsMainThread(id)
}

// findThread prefers a thread of the app's, and one that existed in the window. It gives several only if they
// followed one another.
func findThread(s *analysis.Scope, name string) ([]trace.ThreadID, error) {
	var all []trace.ThreadID
	for i := range s.Trace.Threads {
		if id := trace.ThreadID(i); id > trace.IdleThread {
			all = append(all, id)
		}
	}
	called := tally.Only(all, func(id trace.ThreadID) bool { return isCalled(s, id, name) })
	if len(called) == 0 {
		near := tally.Only(all, func(id trace.ThreadID) bool {
			_, isPlausible := suggest.Distance(name, s.Trace.Threads[id].Name)
			return isPlausible && s.Trace.Threads[id].Name != ""
		})
		if len(near) == 0 {
			return nil, threadChoice(s, fmt.Sprintf("the trace has no thread %q; these ran most", name), tally.Prefer(all, s.CoversThread))
		}
		return nil, threadChoice(s, fmt.Sprintf("the trace has no thread %q; these are nearest", name), tally.Prefer(near, s.CoversThread))
	}
	called = tally.Prefer(tally.Prefer(called, s.CoversThread), func(id trace.ThreadID) bool {
		return lifeOf(s, id).Dur() > 0
	})
	if strings.EqualFold(name, cause.MainThread) {
		called = tally.Prefer(called, func(id trace.ThreadID) bool {
			if process := s.Trace.Threads[id].Process; s.App == nil {
				return s.Diagnoser.IsInFront(process) && android.MayBeApp(s.Trace, process)
			}
			return slices.Contains(s.App.Names, s.ThreadRef(id).Process) // rather than a sub-process's
		})
	}
	// A list of processes may name a thread before the event that creates it, which makes two of it.
	called = slices.DeleteFunc(slices.Clone(called), func(id trace.ThreadID) bool {
		isLater := func(other trace.ThreadID) bool {
			return other > id && s.Trace.Threads[other].TID == s.Trace.Threads[id].TID
		}
		return len(s.Trace.ThreadStates(id))+len(s.Trace.ThreadSlices(id)) == 0 && slices.ContainsFunc(called, isLater)
	})
	if strings.EqualFold(name, android.RenderThread) { // threads that a GPU driver starts from it inherit its name
		called = tally.Prefer(called, func(id trace.ThreadID) bool { return len(s.Trace.ThreadSlices(id)) > 0 })
	}
	if !followOneAnother(s, called) {
		return nil, threadChoice(s, fmt.Sprintf("%d threads are called %q; choose one, or another window", len(called), name), called)
	}
	return called, nil
}

func threadChoice(s *analysis.Scope, problem string, threads []trace.ThreadID) error {
	ran := map[trace.ThreadID]units.Duration{}
	for _, id := range threads {
		ran[id] = s.RunningTime(id)
	}
	var offers []suggest.Offer
	for _, id := range tally.GreatestFirst(threads, len(threads), func(id trace.ThreadID) units.Duration { return ran[id] }) {
		ref := s.ThreadRef(id)
		detail := cmp.Or(ref.Thread, "unnamed") + prose.After(" of ", ref.Process)
		if ref.IsMain() {
			detail = "the main thread of " + ref.ProcessName()
		}
		if ran[id] > 0 {
			detail += fmt.Sprintf(", which ran for %v", ran[id])
		}
		offers = append(offers, suggest.Offer{Words: []string{"--thread", strconv.Itoa(ref.Tid)}, Detail: detail})
	}
	return suggest.Choose(problem, offers)
}
