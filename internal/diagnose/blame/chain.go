package blame

import (
	"slices"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/model/trace"
)

// maxChain bounds the threads in a Wait's chain.
const maxChain = 4

// describe follows the longest of a sum's waits to its root.
func (b Blamer) describe(sum *waitSum) Wait {
	event := sum.longest
	wait := Wait{Kind: event.kind, Dur: sum.total, Count: sum.count, Longest: sum.longestDur, Ts: event.during.Start, What: event.what}
	wait.During = On(event.waiter, event.during)
	if kind := b.kinds.of(sum.in); sum.in != trace.NoSlice && kind.wait == "" {
		wait.In = kind.name
	}
	if event.kind == WaitCPU {
		if rival := b.rival(trace.StateID(event.row)); rival != trace.NoThread {
			wait.Chain = []Link{{ThreadRef: b.ThreadRef(rival), Via: WaitCPU, During: On(rival, event.during)}}
		}
	} else {
		wait.Chain = b.chain(event)
	}
	wait.Description = describeWait(wait, b.waitVerb(wait.Kind), b.ThreadRef(event.waiter), event.who)
	return wait
}

// chain starts with the thread that an event waited for, and goes on for as long as that thread
// spent most of the time waiting for yet another.
func (b Blamer) chain(event waitEvent) []Link {
	var chain []Link
	seen := []trace.ThreadID{event.waiter}
	for event.other != trace.NoThread && !slices.Contains(seen, event.other) && len(chain) < maxChain {
		seen = append(seen, event.other)
		during := On(event.other, event.during)
		if event.kind == WaitThread && !b.marksInterrupts() && b.Trace.Threads[event.other].Process != b.Trace.Threads[event.waiter].Process {
			return append(chain, Link{ThreadRef: b.ThreadRef(event.other), Via: event.kind, Uncertain: true, During: during})
		}
		sums := b.sum(during)
		link := Link{ThreadRef: b.ThreadRef(event.other), Via: event.kind, What: event.what, State: sums.states.shown(b.Evidence).Mostly(), During: during}
		// These names would only repeat what the link says.
		redundant := []string{NoSliceName, "binder reply", event.what}
		if longest := sums.longestSlices(1); len(longest) > 0 && !slices.Contains(redundant, longest[0].name) {
			link.Slice = longest[0].name
		} else if len(longest) > 0 {
			link.Function = hottest(b.samples().functions(longest[0].sampled))
		}
		chain = append(chain, link)
		next := sums.longestWaits(1)
		if len(next) == 0 || 2*next[0].total < sums.states.Total() {
			break
		}
		if b.deadlocked(event, next[0].longest, seen) {
			chain[len(chain)-1].Deadlocked = true
			break
		}
		if requeued(event, next[0].longest) {
			chain[len(chain)-1] = Link{ThreadRef: link.ThreadRef, Via: link.Via, What: link.What, Released: true, During: during}
			break
		}
		event = next[0].longest
	}
	return chain
}

// deadlocked reports whether the owner of the lock in one wait wants a lock held by one of the
// threads that wait for it, and neither wait ever ends.
func (b Blamer) deadlocked(wait, owners waitEvent, waiting []trace.ThreadID) bool {
	endless := func(w waitEvent) bool {
		return w.kind == WaitLock && b.Trace.Slices.At(trace.SliceID(w.row)).Dur == trace.Unfinished &&
			units.Duration(b.Trace.SliceSpan(trace.SliceID(w.row)).Dur()) >= units.Second
	}
	return endless(wait) && endless(owners) && slices.Contains(waiting, owners.other)
}

// requeued reports whether the owner of the lock in one wait went on to wait for what looks like
// that same lock. A busy lock changes hands many times within one thread's wait.
func requeued(wait, owners waitEvent) bool {
	return wait.kind == WaitLock && owners.kind == WaitLock && owners.row > wait.row &&
		(wait.what == owners.what || wait.what == unnamedLock || owners.what == unnamedLock)
}

// rival returns the thread that ran longest, during a runnable state, on the CPU that the waiting
// thread then got. It returns NoThread if that CPU was mostly idle.
func (b Blamer) rival(runnable trace.StateID) trace.ThreadID {
	// The run that was under way began a bounded number of rows earlier, or is not looked for.
	const lookBack = 5000
	t := b.Trace
	next := t.NextState(runnable)
	if next == trace.NoState || t.States.At(next).State != trace.Running {
		return trace.NoThread
	}
	waited := trace.Span{Start: t.States.At(runnable).TS, End: t.States.At(next).TS}
	ran, rival := map[trace.ThreadID]trace.Nanos{}, trace.NoThread
	for id := next - 1; id >= max(0, runnable-lookBack); id-- {
		state := t.States.At(id)
		if state.State != trace.Running || state.CPU != t.States.At(next).CPU || state.Dur <= 0 {
			continue
		}
		ran[state.Thread] += t.SpanOf(state.TS, state.Dur).Overlap(waited)
		if ran[state.Thread] > ran[rival] {
			rival = state.Thread
		}
		if state.TS <= waited.Start {
			break
		}
	}
	if 3*ran[rival] < waited.Dur() {
		return trace.NoThread
	}
	return rival
}

// marksInterrupts reports whether a trace says which wakings came from interrupts. All that the
// idle task makes do, so the first few of those settle it.
func marksInterrupts(t *trace.Trace) bool {
	unmarked := 0
	for _, state := range t.States.All() {
		if state.FromIRQ == trace.Yes {
			return true
		}
		if state.Waker() == trace.IdleThread {
			unmarked++
			if unmarked == 100 {
				break
			}
		}
	}
	return false
}

// MayBeTimer reports whether a timer may have ended the sleep before a state.
func (b Blamer) MayBeTimer(next trace.ThreadState) bool {
	waker := next.Waker()
	if waker <= trace.IdleThread || next.FromIRQ == trace.Yes {
		return true
	}
	return !b.marksInterrupts() && b.Trace.Threads[waker].Process != b.Trace.Threads[next.Thread].Process
}
