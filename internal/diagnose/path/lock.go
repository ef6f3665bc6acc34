package path

import (
	"slices"

	"github.com/capture/capture/internal/model/trace"
)

// tenure is a time for which one thread held a lock. It lasts until the next one's.
type tenure struct {
	owner trace.ThreadID
	start trace.Nanos
}

func (w *walker) waitForLock(p piece) {
	hop := Hop{Kind: Lock, Name: w.kindOf(p.marker).lock, Process: w.t.Threads[p.Thread].Process, Wait: w.t.SliceSpan(p.marker)}
	tenures := w.tenures(p)
	for i, held := range tenures {
		end := p.End
		if i+1 < len(tenures) {
			end = tenures[i+1].start
		}
		hop.To = held.owner
		w.follow(p.during(held.start, end), hop)
	}
}

// tenures lists the owners of a lock during the state of a piece. The slice names the first, and the last
// is the one that woke the waiter. Each of those between was woken by the one before.
func (w *walker) tenures(p piece) []tenure {
	first := tenure{w.events.Locks().Wait(p.marker).Owner, p.Start}
	if p.state == trace.NoState || w.t.States.At(p.state).State.IsRunning() {
		return []tenure{first}
	}
	s := w.sleepOf(p.Thread, p.state)
	isSibling := func(thread trace.ThreadID) bool {
		return thread > trace.IdleThread && w.t.Threads[thread].Process == w.t.Threads[p.Thread].Process
	}
	var later []tenure
	owner, until := s.waker, s.End
	for isSibling(owner) && owner != first.owner {
		since, giver := w.tookLock(owner, trace.Span{Start: s.Start, End: until})
		if since <= s.Start { // the lock had changed hands before this sleep
			first.owner = owner
			break
		}
		later = append(later, tenure{owner, since})
		owner, until = giver, since
	}
	first.start = min(s.Start, p.Start)
	slices.Reverse(later)
	return append([]tenure{first}, later...)
}

// tookLock says when a thread that held a lock at the end of a span had got it, and from whom. One that
// did not have to wait got it at the earliest with its work, from nobody that the trace shows.
func (w *walker) tookLock(owner trace.ThreadID, span trace.Span) (since trace.Nanos, giver trace.ThreadID) {
	work := w.OutermostAt(owner, span.End-1)
	if work != trace.NoSlice {
		since = w.t.Slices.Start(work)
	}
	for _, id := range slices.Backward(w.t.StatesOverlapping(owner, span)) {
		state := w.t.States.At(id)
		if state.State != trace.Sleeping || state.Dur <= 0 || state.TS+state.Dur >= span.End {
			continue
		}
		switch in := w.nestingAt(owner, state.TS); {
		case w.Marks(in.marker) == Lock:
			return state.TS + state.Dur, w.sleepOf(owner, id).waker
		case in.innermost == trace.NoSlice:
			return state.TS + state.Dur, trace.NoThread
		}
	}
	return since, trace.NoThread
}
