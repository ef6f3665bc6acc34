package android

import (
	"sort"
	"sync"

	"github.com/capture/capture/internal/model/trace"
)

// Events finds each kind of event in a trace once, on first use. It is safe for concurrent use.
type Events struct {
	// Frames has those of every engine, and Startups those that only the app's own slices show too.
	Frames      func() []Frame
	Startups    func() []Startup
	LostEnds    func() *LostEnds
	Locks       func() *Locks
	Collections func() []Collection
	Inputs      func() []Input
	Journeys    func() []Journey

	t                    *trace.Trace
	collectionsByProcess func() map[trace.ProcessID][]*Collection
	drawing              func() []bool
	roles                func() []Role
	front                func() map[trace.ProcessID]bool
	// byPID lists the lives of each pid in order.
	byPID func() map[int32][]trace.ProcessID
}

// EventsOf returns a trace's events, and does no work yet.
func EventsOf(t *trace.Trace) *Events {
	e := &Events{t: t}
	e.LostEnds = sync.OnceValue(func() *LostEnds { return FindLostEnds(t) })
	e.Frames = sync.OnceValue(func() []Frame { return withEngineFrames(t, withoutLostEnds(t, Frames(t), e.LostEnds()), e.LostEnds()) })
	e.Startups = sync.OnceValue(func() []Startup {
		marked := withoutLostLaunches(t, Startups(t, e.Frames()), e.Frames(), e.LostEnds())
		return withUnmarkedStartups(t, marked, e.Frames())
	})
	e.roles = sync.OnceValue(func() []Role { return findRoles(t, e.Frames()) })
	e.Inputs = sync.OnceValue(func() []Input { return Inputs(t, e.Frames()) })
	e.Journeys = sync.OnceValue(func() []Journey { return Journeys(t) })
	e.front = sync.OnceValue(e.findFront)
	e.Locks = sync.OnceValue(func() *Locks { return FindLocks(t) })
	e.Collections = sync.OnceValue(func() []Collection { return Collections(t) })
	e.collectionsByProcess = sync.OnceValue(func() map[trace.ProcessID][]*Collection {
		groups, all := map[trace.ProcessID][]*Collection{}, e.Collections()
		for i := range all {
			groups[all[i].Process] = append(groups[all[i].Process], &all[i])
		}
		return groups
	})
	e.drawing = sync.OnceValue(func() []bool {
		drawing := make([]bool, len(t.Processes))
		for _, frame := range e.Frames() {
			drawing[frame.Process] = true
		}
		return drawing
	})
	e.byPID = sync.OnceValue(func() map[int32][]trace.ProcessID {
		lives := map[int32][]trace.ProcessID{}
		for id, process := range t.Processes {
			lives[process.PID] = append(lives[process.PID], trace.ProcessID(id))
		}
		return lives
	})
	return e
}

// Draws reports whether a process drew a frame.
func (e *Events) Draws(process trace.ProcessID) bool { return e.drawing()[process] }

// ProcessByPID returns the process that had a pid at a time, or NoProcess.
func (e *Events) ProcessByPID(pid int32, ts trace.Nanos) trace.ProcessID {
	found := trace.NoProcess
	for _, id := range e.byPID()[pid] {
		if pid != 0 && (found == trace.NoProcess || e.t.Processes[id].Start <= ts) {
			found = id
		}
	}
	return found
}

// CollectionDuring returns the last collection in a thread's process that overlaps the span, or nil.
func (e *Events) CollectionDuring(thread trace.ThreadID, span trace.Span) *Collection {
	own := e.collectionsByProcess()[e.t.Threads[thread].Process]
	n := sort.Search(len(own), func(i int) bool { return own[i].Span.Start >= span.End })
	if n == 0 || own[n-1].Span.End <= span.Start {
		return nil
	}
	return own[n-1]
}

// RoleOf says why a user may be waiting for a thread.
func (e *Events) RoleOf(thread trace.ThreadID) Role { return e.roles()[thread] }
