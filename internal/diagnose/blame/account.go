package blame

import (
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/model/trace"
)

// maxFollowed bounds how many threads an account goes through, from one that waits to the one it waits for.
const maxFollowed = 2

// Cause is what some of a thread's time is put down to: a slice, with the calls and sleeps in it, or
// a wait that would be the same in any slice.
type Cause struct {
	// Wait is "" for a slice.
	Wait WaitKind
	// Name is that of the slice, the lock, the server or the thread.
	Name string
}

// Account is the time of some stretches, cut up by cause.
type Account []entry

type entry struct {
	Cause
	// slice is the one in which the time was spent, on whichever thread, or NoSlice.
	slice trace.SliceID
	// doer is the thread of that slice.
	doer trace.ThreadID
	// waiter is the time of the thread that the account is about.
	waiter Stretch
}

// Account puts the time of the stretches down to causes. Time spent waiting for another thread of
// the process goes to what that thread did. The account takes the memory of spent, which may be nil.
func (b Blamer) Account(spent Account, stretches ...Stretch) Account {
	account := spent[:0]
	for _, stretch := range stretches {
		b.enter(&account, stretch, stretch.Thread, 0)
	}
	return account
}

// WithGPU adds time that passed after the app had drawn.
func (a Account) WithGPU(span trace.Span) Account {
	return append(a, entry{Cause{Wait: WaitGPU}, trace.NoSlice, trace.NoThread, On(trace.NoThread, span)})
}

// Since takes out what a thread did before a time, and returns how much that was.
func (a Account) Since(thread trace.ThreadID, ts trace.Nanos) (rest Account, earlier units.Duration) {
	rest = a[:0]
	for _, e := range a {
		if e.doer == thread && e.waiter.Span.Start < ts {
			start := min(ts, e.waiter.Span.End)
			earlier += units.Duration(start - e.waiter.Span.Start)
			e.waiter.Span.Start = start
		}
		if e.dur() > 0 {
			rest = append(rest, e)
		}
	}
	return rest, earlier
}

func (b Blamer) enter(account *Account, stretch Stretch, waiter trace.ThreadID, depth int) {
	states := walkStates(b.Trace, stretch)
	b.slicePieces(stretch.Thread, stretch.Span, func(p piece) {
		marker, work, piece := p.marker, p.work, p.Span
		add := func(cause Cause, span trace.Span) {
			if depth > 0 && work == trace.NoSlice && cause.Wait != WaitCPU {
				cause = Cause{WaitThread, threadWord(b.ThreadRef(stretch.Thread))}
			}
			account.add(entry{cause, work, stretch.Thread, On(waiter, span)})
		}
		if marker != trace.NoSlice {
			add(b.causeOfWait(b.markedWait(stretch, marker), work), piece)
			return
		}
		states.pieces(piece, func(id trace.StateID, part trace.Span) {
			if id == trace.NoState || b.Trace.States.At(id).State == trace.Running {
				add(Cause{Name: b.kinds.of(work).name}, part)
				return
			}
			wait := b.stateWait(stretch, id)
			if depth < maxFollowed && b.leadsOn(wait, work) {
				b.enter(account, On(wait.other, part), waiter, depth+1)
			} else {
				add(b.causeOfWait(wait, work), part)
			}
		})
	})
}

// leadsOn reports whether another thread of the process can say more about a wait than the waiter's slice does.
func (b Blamer) leadsOn(wait waitEvent, work trace.SliceID) bool {
	return wait.kind == WaitThread && b.Trace.Threads[wait.other].Process == b.Trace.Threads[wait.waiter].Process &&
		(b.IsFramePhase(work) || b.Trace.SliceAt(b.Trace.Threads[wait.other].Track, (wait.during.Start+wait.during.End)/2) != trace.NoSlice)
}

func (b Blamer) causeOfWait(wait waitEvent, work trace.SliceID) Cause {
	switch kind := b.kinds.of(work); {
	case wait.kind == WaitLock:
		return Cause{WaitLock, wait.what}
	case wait.kind == WaitCPU, wait.kind == WaitGC:
		return Cause{Wait: wait.kind}
	case kind.isPhase, kind.wait != "":
		return Cause{wait.kind, wait.who}
	default:
		return Cause{Name: kind.name}
	}
}

func (a *Account) add(e entry) {
	if last := len(*a) - 1; last >= 0 && (*a)[last].slice == e.slice && (*a)[last].waiter.Span.End == e.waiter.Span.Start &&
		(*a)[last].doer == e.doer && (*a)[last].waiter.Thread == e.waiter.Thread && (*a)[last].Cause == e.Cause {
		(*a)[last].waiter.Span.End = e.waiter.Span.End
		return
	}
	*a = append(*a, e)
}

func (e entry) dur() units.Duration { return units.Duration(e.waiter.Span.Dur()) }

// enclosing visits the slices around an entry that say what the work was, from the innermost, each name once.
func (b Blamer) enclosing(e entry, visit func(id trace.SliceID, kind *sliceKind)) {
	var seen [16]*sliceName
	names, lost := seen[:0], b.Events.LostEnds()
	for id := e.slice; id != trace.NoSlice && !lost.Has(id); id = b.Trace.Slices.Parent(id) {
		if kind := b.kinds.of(id); kind.saysWhat() && !slices.Contains(names, kind.shared) {
			names = append(names, kind.shared)
			visit(id, kind)
		}
	}
}

// enclosingTimes sums an account by the slices that enclosing would visit, in that order. Neighbouring
// entries share most of those, so it keeps them on a stack, and passes time outwards as each is left.
func (b Blamer) enclosingTimes(account Account) []*CauseTime {
	type level struct {
		id trace.SliceID
		// row is nil for a slice that says nothing, or only what one around it does.
		row  *CauseTime
		time units.Duration
	}
	var rows tally.ByKey[*sliceName, CauseTime]
	var entered []level
	stack, lost := []level{{id: trace.NoSlice}}, b.Events.LostEnds()
	leaveUntil := func(id trace.SliceID) {
		for top := len(stack) - 1; stack[top].id > id; top-- {
			if stack[top].row != nil {
				stack[top].row.Time += stack[top].time
			}
			stack[top-1].time += stack[top].time
			stack = stack[:top]
		}
	}
	for _, e := range account {
		for id := e.slice; ; id = b.Trace.Slices.Parent(id) {
			if id != trace.NoSlice && lost.Has(id) {
				id = trace.NoSlice
			}
			if leaveUntil(id); stack[len(stack)-1].id == id {
				break
			}
			next := level{id: id}
			if kind := b.kinds.of(id); kind.saysWhat() {
				next.row, _ = rows.At(kind.shared)
				next.row.Name = kind.name
			}
			entered = append(entered, next)
		}
		for _, next := range slices.Backward(entered) {
			if slices.ContainsFunc(stack, func(outer level) bool { return outer.row == next.row }) {
				next.row = nil
			}
			stack = append(stack, next)
		}
		entered = entered[:0]
		stack[len(stack)-1].time += e.dur()
	}
	leaveUntil(trace.NoSlice)
	return rows.Rows
}
