// Package binder reports on the app's calls to other processes.
package binder

import (
	"github.com/capture/capture/internal/diagnose/breakdown"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

var mainCalls = metric.Subject{Name: "binder", Noun: "the main thread's time in binder calls", IsSum: true}

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "binder", Title: "Binder", Analyze: analyze,
		Needs:    path.Needs,
		Evidence: evidence.Binder,
		Further:  map[string]evidence.Kinds{"binder.count": evidence.Threads, "binder.main_thread_*": evidence.MainThreads},
		Findings: finding.Catalogue{"slow_binder_call": "the main thread waited 16 ms for a call; graded as a stall"},
		Metrics: metric.Catalogue{
			metric.Lower("binder.count", "synchronous calls from all of the app's threads"),
			metric.Lower("binder.main_thread_count", "those from the main thread").Of(mainCalls),
			metric.Lower("binder.main_thread_ms", "their total time").Of(mainCalls),
			metric.Lower("binder.main_thread_max_ms", "the longest of them").Of(mainCalls),
		},
	}
}

// Result is the app's synchronous calls to other processes.
type Result struct {
	Count     int            `json:"count"`
	Total     units.Duration `json:"total_ms"`
	MainCount int            `json:"main_thread_count"`
	MainTotal units.Duration `json:"main_thread_total_ms"`
	// Methods group the main thread's calls by server and method, the most time first.
	Methods []Method `json:"main_thread_methods,omitempty"`
	// Slowest are the main thread's slowest calls, slowest first.
	Slowest []Call `json:"main_thread_slowest,omitempty"`
}

// Method sums up the calls of one method of one server.
type Method struct {
	Server string `json:"server"`
	// Method is "Interface.method" where the trace names it.
	Method string         `json:"method,omitempty"`
	Count  int            `json:"count"`
	Total  units.Duration `json:"total_ms"`
	Max    units.Duration `json:"max_ms"`
}

// Call is one slow call.
type Call struct {
	Client analysis.ThreadRef `json:"client"`
	// Server has no Tid if the trace did not see the call arrive.
	Server analysis.ThreadRef `json:"server"`
	Method string             `json:"method,omitempty"`
	// In is the client's slice around the call.
	In  string         `json:"in,omitempty"`
	Ts  int64          `json:"ts_ns"`
	Dur units.Duration `json:"duration_ms"`
	// Breakdown is that of the server's thread while it replied.
	breakdown.Breakdown
}

// maxSlowCalls bounds the calls that get a breakdown.
const maxSlowCalls = 10

func analyze(s *analysis.Scope, out *analysis.Output) analysis.Result {
	if len(s.Processes) == 0 {
		out.Absent(analysis.NoProcess)
		return nil
	}
	result := &Result{}
	var methods tally.ByKey[[2]string, Method]
	var onMain []*trace.BinderCall
	dur := func(call *trace.BinderCall) units.Duration { return s.TimeOf(call.Client) }
	legOf := func(call *trace.BinderCall) path.Leg {
		return path.On(s.Trace.SliceThread(call.Client), s.PartOf(call.Client))
	}
	for _, call := range s.Trace.Binder.All() {
		// A call that failed has no end, so one that is unfinished proves no wait.
		isWait := !call.OneWay && s.Trace.Slices.At(call.Client).Dur != trace.Unfinished
		if !isWait || !s.HasSlice(call.Client) || !s.CoversThread(s.Trace.SliceThread(call.Client)) {
			continue
		}
		result.Count++
		result.Total += dur(call)
		if !s.IsUIThread(s.Trace.SliceThread(call.Client)) {
			continue
		}
		onMain = append(onMain, call)
		result.MainTotal += dur(call)
		transaction := android.TransactionOf(s.Trace, call)
		server, name := s.BinderServer(transaction).ProcessName(), transaction.Method(s.Trace)
		method, _ := methods.At([2]string{server, name})
		if dur(call) >= finding.OneFrame { // package repeats adds up the short ones
			out.ExplainWaits(s, finding.Finding{ID: "slow_binder_call"}, []path.Leg{legOf(call)}, "")
		}
		*method = Method{server, name, method.Count + 1, method.Total + dur(call), max(method.Max, dur(call))}
	}
	result.MainCount = len(onMain)
	out.Outline(mainCalls, analysis.Each(onMain, legOf))
	result.Methods = tally.GreatestFirst(methods.List(), analysis.MaxRows, func(m Method) units.Duration { return m.Total })
	var longest units.Duration
	for _, call := range tally.GreatestFirst(onMain, maxSlowCalls, dur) {
		result.Slowest = append(result.Slowest, explainCall(s, call))
		longest = max(longest, dur(call))
		out.Stalled(s.Trace.SliceSpan(call.Client), "binder.main_thread_ms", "binder.main_thread_max_ms")
	}
	out.Measure("binder.count", float64(result.Count))
	out.Measure("binder.main_thread_count", float64(result.MainCount))
	out.Measure("binder.main_thread_ms", result.MainTotal.Millis())
	out.Measure("binder.main_thread_max_ms", longest.Millis())
	return result
}

func explainCall(s *analysis.Scope, call *trace.BinderCall) Call {
	transaction, span := android.TransactionOf(s.Trace, call), s.PartOf(call.Client)
	result := Call{
		Client: s.ThreadRef(transaction.ClientThread), Server: s.BinderServer(transaction),
		Method: transaction.Method(s.Trace), Ts: span.Start, Dur: units.Duration(span.Dur()),
		In: s.Paths.WorkAt(transaction.ClientThread, span.Start),
	}
	if call.Server != trace.NoSlice {
		result.Breakdown = breakdown.Of(s, path.On(transaction.ServerThread, s.Trace.SliceSpan(call.Server).Clip(span)))
	}
	return result
}
