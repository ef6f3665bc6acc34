package analysis

import (
	"cmp"
	"fmt"

	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/trace"
)

// Binder is the app's synchronous calls to other processes.
type Binder struct {
	Count     int      `json:"count"`
	Total     Duration `json:"total_ms"`
	MainCount int      `json:"main_thread_count"`
	MainTotal Duration `json:"main_thread_total_ms"`
	// Methods group the main thread's calls by server and method, the most time first.
	Methods []BinderMethod `json:"main_thread_methods,omitempty"`
	// Slowest are the main thread's slowest calls, slowest first.
	Slowest []BinderCall `json:"main_thread_slowest,omitempty"`
}

// BinderMethod sums up the calls of one method of one server.
type BinderMethod struct {
	Server string `json:"server"`
	// Method is "Interface.method" where the trace names it.
	Method string   `json:"method,omitempty"`
	Count  int      `json:"count"`
	Total  Duration `json:"total_ms"`
	Max    Duration `json:"max_ms"`
}

// BinderCall is one slow call.
type BinderCall struct {
	Client ThreadRef `json:"client"`
	// Server has no Tid if the trace did not see the call arrive.
	Server ThreadRef `json:"server"`
	Method string    `json:"method,omitempty"`
	// In is the client's slice around the call.
	In  string   `json:"in,omitempty"`
	Ts  int64    `json:"ts_ns"`
	Dur Duration `json:"duration_ms"`
	// Breakdown is that of the server's thread while it replied.
	Breakdown
}

// maxSlowCalls bounds the calls that get a breakdown.
const maxSlowCalls = 10

func binderMetrics() []MetricInfo {
	return []MetricInfo{
		{"binder.count", LowerIsBetter, "synchronous calls from all of the app's threads"},
		{"binder.main_thread_count", LowerIsBetter, "those from the main thread"},
		{"binder.main_thread_ms", LowerIsBetter, "their total time"},
		{"binder.main_thread_max_ms", LowerIsBetter, "the longest of them"},
	}
}

func analyzeBinder(s *scope, out *section) *Binder {
	if s.t.Binder.Len() == 0 || len(s.processes) == 0 {
		out.absent("the trace has no binder calls; record with --preset binder")
		return nil
	}
	result := &Binder{}
	var methods tally[[2]string, BinderMethod]
	var onMain []*trace.BinderCall
	dur := func(call *trace.BinderCall) Duration { return Duration(s.t.Slices.At(call.Client).Dur) }
	for _, call := range s.t.Binder.All() {
		// A call that failed has no end, so one that is unfinished proves no wait.
		if call.OneWay || dur(call) < 0 || !s.coversThread(s.t.SliceThread(call.Client)) {
			continue
		}
		result.Count, result.Total = result.Count+1, result.Total+dur(call)
		if !s.isUIThread(s.t.SliceThread(call.Client)) {
			continue
		}
		onMain, result.MainTotal = append(onMain, call), result.MainTotal+dur(call)
		transaction := android.TransactionOf(s.t, call)
		server, name := serverName(s.binderServer(transaction)), transaction.Method(s.t)
		method, _ := methods.at([2]string{server, name})
		*method = BinderMethod{server, name, method.Count + 1, method.Total + dur(call), max(method.Max, dur(call))}
	}
	result.MainCount = len(onMain)
	result.Methods = greatestFirst(methods.list(), maxRows, func(m BinderMethod) Duration { return m.Total })
	b := newBlamer(s)
	var longest Duration
	for i, call := range greatestFirst(onMain, maxSlowCalls, dur) {
		result.Slowest, longest = append(result.Slowest, b.binderCall(call)), max(longest, dur(call))
		if i < 2 && dur(call) >= longSlice {
			out.find(s.binderFinding(result.Slowest[i]))
		}
	}
	out.measure("binder.count", float64(result.Count))
	out.measure("binder.main_thread_count", float64(result.MainCount))
	out.measure("binder.main_thread_ms", result.MainTotal.Millis())
	out.measure("binder.main_thread_max_ms", longest.Millis())
	return result
}

// binderServer returns the thread that served a call, or only the process that it was sent to.
func (s *scope) binderServer(x android.Transaction) ThreadRef {
	if x.ServerThread != trace.NoThread && s.t.Threads[x.ServerThread].Process != trace.NoProcess {
		return s.threadRef(x.ServerThread)
	}
	process := s.processRef(s.processByPID(x.ToPID, s.t.Slices.At(x.Client).TS))
	return ThreadRef{Pid: int(x.ToPID), Process: process.Process}
}

func serverName(server ThreadRef) string {
	return cmp.Or(server.Process, ProcessRef{Pid: server.Pid}.ProcessLabel())
}

func (b blamer) binderCall(call *trace.BinderCall) BinderCall {
	transaction, slice := android.TransactionOf(b.t, call), b.t.Slices.At(call.Client)
	result := BinderCall{
		Client: b.threadRef(transaction.ClientThread), Server: b.binderServer(transaction),
		Method: transaction.Method(b.t), Ts: slice.TS, Dur: Duration(slice.Dur), In: b.enclosingWork(call.Client),
	}
	if call.Server != trace.NoSlice {
		result.Breakdown = b.breakdown(leg{transaction.ServerThread, clip(b.t.SliceSpan(call.Server), b.t.SliceSpan(call.Client))})
	}
	return result
}

func (s *scope) binderFinding(call BinderCall) Finding {
	f := Finding{
		ID: "slow_binder_call", Severity: grade(call.Dur, 50*Millisecond, 200*Millisecond), Causes: call.causes("The server"),
		Summary: fmt.Sprintf("The main thread%s waited %v at %s %s%s.", s.of(ProcessRef{call.Client.Pid, call.Client.Process}),
			call.Dur, s.at(call.Ts), waitTarget(WaitBinder, call.Method, serverName(call.Server)), after(", in ", call.In)),
		Ts: call.Ts, Dur: call.Dur, Pid: call.Client.Pid, Tid: call.Client.Tid, extent: callExtent,
	}
	if call.States != nil && call.States.Total() < call.Dur/2 {
		f.Causes = []string{fmt.Sprintf("The server needed only %v. The rest went on waiting for one of its threads to take the call, or for a CPU.", call.States.Total())}
	}
	return f
}
