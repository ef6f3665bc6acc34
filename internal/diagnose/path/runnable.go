package path

import (
	"github.com/capture/capture/internal/model/trace"
)

// waitForCPU divides a piece among the threads that had the CPU.
func (w *walker) waitForCPU(p piece) {
	since, done := w.t.States.Start(p.state), p.Start
	emit := func(kind Kind, rival trace.ThreadID, end trace.Nanos) {
		end = min(end, p.End)
		if end > done {
			w.emit(Segment{Span: trace.Span{Start: done, End: end}, Kind: kind, Place: p.Place, Since: since, Rival: rival})
			done = end
		}
	}
	cpu, isKnown := w.queueOf(p)
	if !isKnown {
		emit(Runnable, trace.NoThread, p.End)
		return
	}
	states := &w.t.States
	for id := w.lastRun(cpu, p.state); int(id) < states.Len() && done < p.End; id++ {
		run := states.At(id)
		if run.TS >= p.End {
			break
		}
		if run.State != trace.Running || run.CPU != cpu || run.Thread == trace.IdleThread {
			continue
		}
		if run.Dur != trace.Unfinished || w.t.NextState(id) == trace.NoState { // or its end was lost
			emit(Throttled, trace.NoThread, run.TS)
			emit(Runnable, run.Thread, w.t.SpanOf(run.TS, run.Dur).End)
		}
	}
	emit(Throttled, trace.NoThread, p.End)
}

// queueOf returns the CPU for which a runnable thread waited: the one that it was taken off, or else the one
// that it then got.
func (w *walker) queueOf(p piece) (cpu uint16, isKnown bool) {
	for _, id := range [...]trace.StateID{w.t.StateAt(p.Thread, w.t.States.Start(p.state)-1), w.t.NextState(p.state)} {
		if id != trace.NoState && w.t.States.At(id).State == trace.Running {
			return w.t.States.At(id).CPU, true
		}
	}
	return 0, false
}

// lastRun returns the last run on a CPU before a state, or the first state of all. The waiting thread runs
// there next or has just done so, which makes the rows searched for all waits together few.
func (w *walker) lastRun(cpu uint16, before trace.StateID) trace.StateID {
	for id := before - 1; id > 0; id-- {
		if state := w.t.States.At(id); state.State == trace.Running && state.CPU == cpu {
			return id
		}
	}
	return 0
}
