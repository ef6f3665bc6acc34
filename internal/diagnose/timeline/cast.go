package timeline

import (
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/blame"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// cast is the threads of a moment, and what they are to blame for.
type cast struct {
	threads   []trace.ThreadID
	handovers []handover
	// The cause is the slices with these names in focus, and these waits.
	focus    trace.Span
	culprits []string
	delays   []blame.Wait
}

// handover is one step in a chain of waits.
type handover struct {
	waiter trace.ThreadID
	blame.Link
}

func (s subject) castOf(focus trace.Span) cast {
	const mostWaits = 3
	c := cast{focus: focus, culprits: slices.DeleteFunc(slices.Clone(s.finding.Culprits), func(name string) bool { return name == "" })}
	if s.thread == trace.NoThread {
		if len(s.finding.Lanes) == 0 {
			c.threads = s.busiestThreads(focus)
		}
		return c
	}
	stretches := []blame.Stretch{blame.On(s.thread, focus)}
	for _, thread := range s.drawingThreads(focus) {
		c.add(thread)
		if thread != s.thread && s.finding.Extent == analysis.FrameExtent {
			stretches = append(stretches, blame.On(thread, focus))
		}
	}
	c.add(s.thread)
	if len(c.culprits) == 0 && len(s.finding.Lanes) == 0 {
		c.culprits = s.Breakdown(stretches[0]).Culprits()
	}
	for _, stretch := range stretches {
		for _, wait := range tally.First(s.Breakdown(stretch).Waits, mostWaits) {
			if wait.Dur >= units.Duration(focus.Dur()/10) && !s.isIdle(wait) {
				c.follow(wait)
			}
		}
	}
	return c
}

// isIdle reports whether a thread only had nothing to do, as between two frames. Without slices that
// cannot be told, and the finding's own thread gets the benefit of the doubt.
func (s subject) isIdle(wait blame.Wait) bool {
	if wait.During.Thread == s.thread && len(s.Trace.ThreadSlices(s.thread)) == 0 {
		return false
	}
	isAsleep := wait.Kind == blame.WaitThread || wait.Kind == blame.WaitTimer || wait.Kind == blame.WaitSleep
	return isAsleep && wait.In == "" && s.finding.Extent != analysis.StartupExtent && s.finding.Extent != analysis.ANRExtent
}

func (c *cast) add(thread trace.ThreadID) {
	if !slices.Contains(c.threads, thread) {
		c.threads = append(c.threads, thread)
	}
}

func (c *cast) follow(wait blame.Wait) {
	if wait.Dur >= units.Duration(c.focus.Dur()/4) {
		c.delays = append(c.delays, wait)
	}
	waiter := wait.During.Thread
	for _, link := range wait.Chain {
		if link.During.Thread <= trace.IdleThread {
			return
		}
		c.add(link.During.Thread)
		c.handovers = append(c.handovers, handover{waiter, link})
		waiter = link.During.Thread
	}
}

// waits reports whether an arrow begins or ends at a thread.
func (c *cast) waits(thread trace.ThreadID) bool {
	return slices.ContainsFunc(c.handovers, func(h handover) bool { return h.waiter == thread || h.During.Thread == thread })
}

// isDelay reports whether a state holds most of one of the waits to blame.
func (c *cast) isDelay(thread trace.ThreadID, state trace.Span) bool {
	return slices.ContainsFunc(c.delays, func(wait blame.Wait) bool {
		return wait.During.Thread == thread && 2*state.Overlap(wait.During.Span) > wait.During.Span.Dur()
	})
}

// blames reports whether a slice is a culprit, a wait to blame, or the work at the end of such a wait's chain.
func (c *cast) blames(slice blame.Stretch, name string, marks blame.WaitKind) bool {
	return slice.Span.Overlap(c.focus) > 0 && (slices.Contains(c.culprits, name) || slices.ContainsFunc(c.delays, func(wait blame.Wait) bool {
		if last := len(wait.Chain) - 1; last >= 0 && wait.Chain[last].During.Thread == slice.Thread {
			return wait.Chain[last].Slice == name && slice.Span.Overlap(wait.Chain[last].During.Span) > 0
		}
		return wait.During.Thread == slice.Thread && wait.Kind == marks
	}))
}

// drawingThreads lists the process's main thread and the others that a frame passes through, if they had work.
func (s subject) drawingThreads(focus trace.Span) (threads []trace.ThreadID) {
	if s.process == trace.NoProcess || !s.draws(s.thread) {
		return nil
	}
	for _, thread := range s.Trace.Processes[s.process].Threads {
		// Threads that a GPU driver starts from the RenderThread inherit its name.
		isNamesake := func(other trace.ThreadID) bool { return s.Trace.Threads[other].Name == s.Trace.Threads[thread].Name }
		if s.Trace.IsMainThread(thread) {
			threads = slices.Insert(threads, 0, thread)
		} else if s.draws(thread) && !slices.ContainsFunc(threads, isNamesake) && s.worked(thread, focus) {
			threads = append(threads, thread)
		}
	}
	return tally.First(threads, 4)
}

func (s subject) draws(thread trace.ThreadID) bool {
	return s.Events.RoleOf(thread) != android.NoRole || s.Trace.Threads[thread].Name == android.RenderThread
}

func (s subject) worked(thread trace.ThreadID, span trace.Span) bool {
	return len(s.Trace.SlicesStartingIn(s.Trace.Threads[thread].Track, span)) > 0 || s.Trace.TimeIn(thread, span, trace.State.IsRunning) > 0
}

// busiestThreads stands in for a finding that names no thread.
func (s subject) busiestThreads(focus trace.Span) []trace.ThreadID {
	const most = 4
	var threads []trace.ThreadID
	ran := map[trace.ThreadID]trace.Nanos{}
	for i, thread := range s.Trace.Threads {
		if id := trace.ThreadID(i); id > trace.IdleThread && (s.process == trace.NoProcess || thread.Process == s.process) {
			if ran[id] = s.Trace.TimeIn(id, focus, trace.State.IsRunning); ran[id] > 0 {
				threads = append(threads, id)
			}
		}
	}
	return tally.GreatestFirst(threads, most, func(id trace.ThreadID) trace.Nanos { return ran[id] })
}

func waitLabel(link blame.Link) string {
	switch {
	case link.Uncertain:
		return "perhaps woken by"
	case link.Via == blame.WaitLock:
		return "waits for its lock"
	case link.Via == blame.WaitBinder:
		return "binder call"
	case link.Via == blame.WaitGC:
		return "waits for the collector"
	case link.Via == blame.WaitCPU:
		return "waits for its CPU"
	}
	return "waits for"
}
