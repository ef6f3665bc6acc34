package path

import (
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// binderPools lists each process's threads that served a call.
func binderPools(t *trace.Trace) map[trace.ProcessID][]trace.ThreadID {
	pools, isListed := map[trace.ProcessID][]trace.ThreadID{}, make([]bool, len(t.Threads))
	for _, call := range t.Binder.All() {
		if call.Server == trace.NoSlice || t.Slices.Parent(call.Server) != trace.NoSlice {
			continue
		}
		if thread := t.SliceThread(call.Server); !isListed[thread] {
			process := t.Threads[thread].Process
			pools[process], isListed[thread] = append(pools[process], thread), true
		}
	}
	return pools
}

func (w *walker) waitForReply(p piece, state trace.ThreadState) {
	hop := Hop{Kind: Binder, To: trace.NoThread, Process: trace.NoProcess, Wait: w.t.SliceSpan(p.marker)}
	call := w.t.BinderCallFrom(p.marker)
	if call == nil {
		w.follow(p, hop)
		return
	}
	transaction, served := android.TransactionOf(w.t, call), trace.Span{Start: hop.Wait.End, End: hop.Wait.End}
	hop.Name, hop.To = transaction.Method(w.t), transaction.ServerThread
	hop.Process = w.events.ProcessByPID(call.ToPID, hop.Wait.Start)
	if call.Server != trace.NoSlice {
		served = w.t.SliceSpan(call.Server).Clip(hop.Wait)
	}
	queued := trace.Span{Start: hop.Wait.Start, End: hop.Wait.Start}
	if p.Start < served.Start {
		if busy := w.busyPool(call, hop); len(busy) > 0 {
			queued.End = served.Start
			w.waitInQueue(p, Hop{Kind: BinderQueue, Name: hop.Name, Wait: queued}, busy)
		}
	}
	// The client's own part is to send the call and to read the reply. In between it sleeps.
	if !state.State.IsRunning() {
		w.follow(p.during(queued.End, p.End), hop)
		return
	}
	w.run(p.during(queued.End, served.Start), state)
	w.follow(p.during(served.Start, served.End), hop)
	w.run(p.during(served.End, p.End), state)
}

// busyPool lists the server's threads that had work when a call was sent, if the call had to wait for one.
func (w *walker) busyPool(call *trace.BinderCall, hop Hop) (busy []trace.ThreadID) {
	isBusy := func(thread trace.ThreadID) bool {
		return w.nestingAt(thread, hop.Wait.Start).innermost != trace.NoSlice
	}
	// A call back goes straight to the thread that waits in the first call.
	if call.Server != trace.NoSlice && (w.t.Slices.Parent(call.Server) != trace.NoSlice || !isBusy(hop.To)) {
		return nil
	}
	for _, thread := range w.pools()[hop.Process] {
		if isBusy(thread) {
			busy = append(busy, thread)
		}
	}
	return busy
}

// waitInQueue gives each of a pool's threads an equal part of the wait, since any of them could have ended it.
func (w *walker) waitInQueue(p piece, hop Hop, busy []trace.ThreadID) {
	at := func(i int) trace.Nanos { return hop.Wait.Start + hop.Wait.Dur()*trace.Nanos(i)/trace.Nanos(len(busy)) }
	for i, thread := range busy {
		hop.To, hop.Caller = thread, trace.NoThread
		if reply := w.OutermostAt(thread, at(i)); reply != trace.NoSlice {
			if call := w.t.BinderCallTo(reply); call != nil {
				hop.Caller = w.t.SliceThread(call.Client)
			}
		}
		w.follow(p.during(at(i), at(i+1)), hop)
	}
}
