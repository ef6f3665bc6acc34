package repeats

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/blame"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

const (
	// longCall is the duration from which a binder call is a stall of its own.
	longCall = 50 * units.Millisecond
	// fullWaitShare is for occasions.delay. A wait could be avoided altogether, so it soon counts in full.
	fullWaitShare = 0.1
)

// waits is a thread's short waits of one sort.
type waits struct {
	occasions
	// calls is empty unless they are binder calls.
	calls []*trace.BinderCall
}

// shortWaits finds the binder calls, disk waits and sleeps that add up on the threads that take input.
// Locks have their own topic.
func shortWaits(b blame.Blamer) (costs []Cost) {
	threads := threadsWhere(b.Scope, android.Role.TakesEvents)
	all := binderCalls(b, threads)
	for _, thread := range threads {
		all = append(all, blockedAndAsleep(b, thread)...)
	}
	for _, group := range all {
		if group.addUp() && group.total >= b.Length()/200 {
			costs = append(costs, waitCost(b, group))
		}
	}
	return costs
}

func binderCalls(b blame.Blamer, threads []trace.ThreadID) []*waits {
	type key struct {
		client trace.ThreadID
		server int32
	}
	var groups tally.ByKey[key, waits]
	isWanted := make([]bool, len(b.Trace.Threads))
	for _, thread := range threads {
		isWanted[thread] = b.Evidence.Has(evidence.Binder)
	}
	for _, call := range b.Trace.Binder.All() {
		slice, client := b.Trace.Slices.At(call.Client), b.Trace.SliceThread(call.Client)
		if isWanted[client] && slice.Dur > 0 && units.Duration(slice.Dur) < longCall && b.HasSlice(call.Client) {
			group, _ := groups.At(key{client, call.ToPID})
			group.add(client, b.PartOf(call.Client))
			group.calls = append(group.calls, call)
		}
	}
	return groups.Rows
}

// blockedAndAsleep gathers a thread's uninterruptible waits, and its sleeps in the midst of some work.
// A longer one makes its slice a stall.
func blockedAndAsleep(b blame.Blamer, thread trace.ThreadID) []*waits {
	const shortestSleep = units.Millisecond / 2
	t := b.Trace
	var blocked, asleep waits
	states := t.StatesOverlapping(thread, b.Window)
	for i, id := range states {
		state := t.States.At(id)
		dur, isBlocked := units.Duration(state.Dur), state.State.IsUninterruptible()
		if dur <= 0 || dur >= longCall || !isBlocked && (state.State != trace.Sleeping || dur < shortestSleep) {
			continue
		}
		span := b.Clip(t.SpanOf(state.TS, state.Dur))
		switch slice := t.SliceAt(t.Threads[thread].Track, state.TS); {
		case span.Dur() == 0 || b.WaitKindOf(slice) != "":
		case isBlocked:
			blocked.add(thread, span)
		case b.IsFramePhase(slice) || b.LostItsEnd(slice) || t.Slices.At(slice).Dur == trace.Unfinished:
		case i+1 == len(states) || !isRenderThread(t, t.States.At(states[i+1]).Waker()):
			asleep.add(thread, span)
		}
	}
	return []*waits{&blocked, &asleep}
}

func isRenderThread(t *trace.Trace, thread trace.ThreadID) bool {
	return thread != trace.NoThread && t.Threads[thread].Name == android.RenderThread
}

func waitCost(b blame.Blamer, group *waits) Cost {
	thread, breakdown := group.stretches[0].Thread, b.Breakdown(group.stretches...)
	cost := Cost{Kind: "repeated_wait", ThreadRef: b.ThreadRef(thread), Count: len(group.stretches), Total: group.total, What: "sleeps"}
	f := group.delay(fullWaitShare)
	f.Causes, f.Advice, f.Culprits = breakdown.Details("It"), b.Advice(breakdown), breakdown.Culprits()
	switch {
	case len(group.calls) > 0:
		server := b.BinderServer(android.TransactionOf(b.Trace, group.calls[0]))
		cost.What = "binder calls to " + analysis.ProgramName(blame.ServerName(server))
		if method, count := commonestMethod(b.Trace, group.calls); method != "" {
			f.Causes = slices.Insert(f.Causes, 0, fmt.Sprintf("%s of them were %s.", units.Number(count), method))
			f.Culprits = append(f.Culprits, method)
		}
	case breakdown.States.IO >= group.total/2:
		cost.What = "waits for disk IO"
	case breakdown.States.Sleeping == 0:
		cost.What = "uninterruptible waits"
	case len(breakdown.Waits) > 0 && breakdown.Waits[0].Kind != blame.WaitTimer:
		cost.What = "waits"
	}
	if top := breakdown.Slices[0]; top.Self >= group.total/3 && (blame.Cause{Name: top.Name}).Key() != "" && top.Name != "binder transaction" {
		if top.Self < group.total*9/10 {
			cost.What += ", " + analysis.Mostly(top.Self, group.total)
		}
		cost.What += " in " + top.Name
	}
	f.Summary = fmt.Sprintf("%s lost %v in %s short %s.", subject(b.Scope, thread), cost.Total, units.Number(cost.Count), cost.What)
	f.Severity = analysis.Grade(group.total, max(2*leastTotal, b.Length()/20), max(2*units.Second, b.Length()/5))
	cost.finding = f
	return cost
}

func commonestMethod(t *trace.Trace, calls []*trace.BinderCall) (commonest string, count int) {
	counts := map[string]int{}
	for _, call := range calls {
		method := android.TransactionOf(t, call).Method(t)
		if counts[method]++; counts[method] > count {
			commonest, count = method, counts[method]
		}
	}
	return commonest, count
}
