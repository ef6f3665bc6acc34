package repeats

import (
	"fmt"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// waits is a thread's short waits of one sort.
type waits struct {
	occasions
	what string
}

// shortWaits finds the binder calls, disk waits and sleeps that add up on the threads that take input.
// Locks have their own topic.
func shortWaits(s *analysis.Scope) (costs []Cost) {
	threads := threadsWhere(s, android.Role.TakesEvents)
	all := binderCalls(s, threads)
	for _, thread := range threads {
		all = append(all, blockedAndAsleep(s, thread)...)
	}
	for _, group := range all {
		if group.addUp() && group.total >= s.Length()/200 {
			title := fmt.Sprintf("%s lost %v in %s short %s", subject(s, group.legs[0].Thread), group.total, units.Number(group.count), group.what)
			costs = append(costs, group.cost(s, finding.ShortHolds, "repeated_wait", group.what, title))
		}
	}
	return costs
}

func binderCalls(s *analysis.Scope, threads []trace.ThreadID) []*waits {
	type key struct {
		client trace.ThreadID
		server int32
	}
	var groups tally.ByKey[key, waits]
	isWanted := make([]bool, len(s.Trace.Threads))
	for _, thread := range threads {
		isWanted[thread] = s.Evidence.Has(evidence.Binder)
	}
	for _, call := range s.Trace.Binder.All() {
		slice, client := s.Trace.Slices.At(call.Client), s.Trace.SliceThread(call.Client)
		if isWanted[client] && slice.Dur > 0 && units.Duration(slice.Dur) < finding.OneFrame && s.HasSlice(call.Client) {
			group, isNew := groups.At(key{client, call.ToPID})
			if isNew {
				group.what = "binder calls to " + android.ProgramName(s.BinderServer(android.TransactionOf(s.Trace, call)).ProcessName())
			}
			group.add(client, s.PartOf(call.Client), int64(s.TimeOf(call.Client)))
		}
	}
	return groups.Rows
}

// blockedAndAsleep gathers a thread's uninterruptible waits, and its sleeps in the midst of some work.
// A longer one makes its slice a stall.
func blockedAndAsleep(s *analysis.Scope, thread trace.ThreadID) []*waits {
	const shortestSleep = units.Millisecond / 2
	t := s.Trace
	blocked, asleep := waits{what: "uninterruptible waits"}, waits{what: "sleeps"}
	states := t.StatesOverlapping(thread, s.Window)
	for i, id := range states {
		state := t.States.At(id)
		dur, isBlocked := units.Duration(state.Dur), state.State.IsUninterruptible()
		if dur <= 0 || dur >= finding.OneFrame || !isBlocked && (state.State != trace.Sleeping || dur < shortestSleep) {
			continue
		}
		span := s.Clip(t.SpanOf(state.TS, state.Dur))
		switch slice := t.SliceAt(t.Threads[thread].Track, state.TS); {
		case span.Dur() == 0 || s.Paths.Marks(slice) != "":
		case isBlocked:
			blocked.add(thread, span, span.Dur())
		case slice == trace.NoSlice || android.IsFramePhase(s.Paths.WorkName(slice)) || s.LostItsEnd(slice) || t.Slices.At(slice).Dur == trace.Unfinished:
		case i+1 == len(states) || !isRenderThread(t, t.States.At(states[i+1]).Waker()):
			asleep.add(thread, span, span.Dur())
		}
	}
	return []*waits{&blocked, &asleep}
}

func isRenderThread(t *trace.Trace, thread trace.ThreadID) bool {
	return thread != trace.NoThread && t.Threads[thread].Name == android.RenderThread
}
