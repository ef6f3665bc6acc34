package timeline

import (
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/trace"
)

// involved is the threads of a moment, and what they are to blame for.
type involved struct {
	threads   []trace.ThreadID
	handovers []Handover
	// The cause is these slices, and these times of each thread.
	slices map[trace.SliceID]bool
	times  map[trace.ThreadID][]trace.Span
	// worked is the cause's time on each thread at the end of a chain of waits.
	worked map[trace.ThreadID]units.Duration
}

var waitLabels = map[path.Kind]string{
	path.Lock: "waits for its lock", path.Binder: "calls it by binder", path.BinderQueue: "waits for it to take a call",
	path.GC: "waits for its collection", path.Runnable: "waits for its CPU", path.Thread: "waits for it",
}

func (s subject) involvedIn(focus trace.Span, legs []path.Leg) involved {
	c := involved{slices: map[trace.SliceID]bool{}, times: map[trace.ThreadID][]trace.Span{}, worked: map[trace.ThreadID]units.Duration{}}
	if s.thread == trace.NoThread {
		if len(s.finding.Lanes) == 0 {
			c.threads = s.busiestThreads(focus)
		}
		return c
	}
	for _, thread := range s.drawingThreads(focus) {
		c.add(thread)
	}
	c.add(s.thread)
	if s.finding.Tree == nil {
		return c
	}
	root := s.finding.Cause.Key
	c.handovers = Follow(s.Scope, legs, root, func(segment *path.Segment) { c.blame(s.Paths, segment, root) })
	for _, wait := range c.handovers {
		c.add(wait.From)
		c.add(wait.To)
	}
	for thread, spans := range c.times {
		c.times[thread] = trace.Union(spans)
	}
	return c
}

// blame marks a segment's own state and slice, and on each thread before it the wait that led there.
func (c *involved) blame(paths *path.Paths, segment *path.Segment, root cause.Key) {
	c.slices[segment.Slice()] = c.slices[segment.Slice()] || root.Kind != cause.Slice
	if segment.Via != nil && segment.Kind.IsRun() {
		c.worked[segment.Thread] += units.Duration(segment.Span.Dur())
	}
	for place := &segment.Place; ; place = &place.Via.From {
		c.times[place.Thread] = append(c.times[place.Thread], segment.Span)
		for _, id := range place.Slices {
			c.slices[id] = c.slices[id] || root.Kind == cause.Slice && paths.WorkName(id) == root.Name
		}
		if place.Via == nil {
			return
		}
		c.slices[place.Via.Marker] = true
	}
}

func (c *involved) add(thread trace.ThreadID) {
	if !slices.Contains(c.threads, thread) {
		c.threads = append(c.threads, thread)
	}
}

// waits reports whether an arrow begins or ends at a thread.
func (c *involved) waits(thread trace.ThreadID) bool {
	return slices.ContainsFunc(c.handovers, func(h Handover) bool { return h.From == thread || h.To == thread })
}

// isCause reports whether most of a state went to the root.
func (c *involved) isCause(thread trace.ThreadID, state trace.Span) bool {
	return 2*state.OverlapAll(c.times[thread]) > state.Dur()
}

// drawingThreads lists the process's main thread and the others that a frame passes through, if they had work.
func (s subject) drawingThreads(focus trace.Span) (threads []trace.ThreadID) {
	if s.process == trace.NoProcess || !s.Paths.Draws(s.thread) {
		return nil
	}
	for _, thread := range s.Trace.Processes[s.process].Threads {
		// Threads that a GPU driver starts from the RenderThread inherit its name.
		isNamesake := func(other trace.ThreadID) bool { return s.Trace.Threads[other].Name == s.Trace.Threads[thread].Name }
		if s.Trace.IsMainThread(thread) {
			threads = slices.Insert(threads, 0, thread)
		} else if s.Paths.Draws(thread) && !slices.ContainsFunc(threads, isNamesake) && s.worked(thread, focus) {
			threads = append(threads, thread)
		}
	}
	return tally.First(threads, 4)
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
			ran[id] = s.Trace.TimeIn(id, focus, trace.State.IsRunning)
			if ran[id] > 0 {
				threads = append(threads, id)
			}
		}
	}
	return tally.GreatestFirst(threads, most, func(id trace.ThreadID) trace.Nanos { return ran[id] })
}
