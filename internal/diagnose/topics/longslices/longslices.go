// Package longslices reports on the work that held the threads that a user waits for, and the time in each of the app's slices.
package longslices

import (
	"cmp"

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

var longWork = metric.Subject{Name: "long_slices", Noun: "the main thread's work in long slices", IsSum: true}

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "slices", Title: "Long slices", Analyze: analyze,
		Needs:   path.Needs,
		Further: map[string]evidence.Kinds{"slices.*": evidence.Slices | evidence.MainThreads},
		Findings: finding.Catalogue{
			"long_slice":   "a stall of 50 ms, or like ones of 100 ms together",
			"slow_journey": "one of Android's `L<…>` journeys took 200 ms; medium from 500 ms, high from 2 s",
			"window":       "what the main thread did in your window, unless it was mostly idle",
		},
		Formats: []trace.Format{trace.MethodTraceFormat, trace.JSONFormat},
		Metrics: metric.Catalogue{
			metric.Lower("slices.long_count", "the main thread's outermost slices of 16 ms or more").Of(longWork),
			metric.Lower("slices.long_ms", "their total time").Of(longWork),
			metric.Lower("slices.main_thread_max_ms", "the main thread's longest slice").Of(longWork),
		},
	}
}

// Result is what the app's threads marked as their work.
type Result struct {
	// LongCount counts the main thread's outermost slices that took longer than a frame.
	LongCount int `json:"long_count"`
	// Long are the longest of those, longest first.
	Long []LongSlice `json:"long,omitempty"`
	// Names are the names with the most self time, over all of the app's threads.
	Names []SliceTotal `json:"names"`
	// Totals is Names in full, for comparing runs.
	Totals []SliceTotal `json:"-"`
}

// LongSlice is work that kept a main thread from drawing and from taking input.
type LongSlice struct {
	analysis.ThreadRef
	Name       string         `json:"name"`
	Ts         int64          `json:"ts_ns"`
	Dur        units.Duration `json:"duration_ms"`
	Unfinished bool           `json:"unfinished,omitempty"`
	breakdown.Breakdown
}

// maxLongSlices bounds the slices that get a breakdown.
const maxLongSlices = 10

func analyze(s *analysis.Scope, out *analysis.Output) analysis.Result {
	totals := sliceTotals{Scope: s, byName: make([]*openTotal, s.Trace.StringCount())}
	stalls := stalls{s, out}
	var outermost []trace.SliceID
	for i := range s.Trace.Threads {
		id := trace.ThreadID(i)
		if s.CoversThread(id) {
			totals.addThread(id)
		}
		if role := stalls.roleOf(id); role != android.NoRole {
			own := s.Outermost(id)
			stalls.addThread(id, role, own)
			if s.RoleOf(id) == android.MainRole {
				outermost = append(outermost, own...)
			}
		}
	}
	explainJourneys(s, out)
	explainWindow(s, out)
	if s.Trace.Format == trace.MethodTraceFormat {
		out.Absent("a method trace slows each call, so its times are no metrics")
		return nil
	}
	if !s.Evidence.Has(evidence.Slices) || len(totals.sums.Rows) == 0 && len(outermost) == 0 {
		out.Absent(cmp.Or(s.Evidence.WhyNot(evidence.Slices), "the app's threads have no slices"))
		return nil
	}
	result := &Result{Totals: totals.List()}
	result.Names = tally.First(result.Totals, analysis.MaxRows)
	if len(outermost) == 0 {
		out.Absent("the trace has no slices of the app's main thread")
		return result
	}
	var long []trace.SliceID
	var total, longest units.Duration
	for _, id := range outermost {
		longest = max(longest, s.TimeOf(id))
		if whole := s.Trace.LivedSpan(id); units.Duration(whole.Dur()) >= finding.OneFrame {
			long = append(long, id)
			total += s.TimeOf(id)
			out.Stalled(whole, "slices.long_ms", "slices.main_thread_max_ms")
		}
	}
	result.LongCount = len(long)
	out.Outline(longWork, analysis.Each(long, s.LegOf))
	out.Measure("slices.long_count", float64(len(long)))
	out.Measure("slices.long_ms", total.Millis())
	out.Measure("slices.main_thread_max_ms", longest.Millis())
	for _, id := range tally.GreatestFirst(long, maxLongSlices, s.TimeOf) {
		result.Long = append(result.Long, explainSlice(s, id))
	}
	return result
}

func explainSlice(s *analysis.Scope, id trace.SliceID) LongSlice {
	thread, span := s.Trace.SliceThread(id), s.PartOf(id)
	return LongSlice{
		ThreadRef: s.ThreadRef(thread), Name: s.Paths.PhaseName(id), Ts: span.Start, Dur: units.Duration(span.Dur()),
		Unfinished: s.Trace.Slices.At(id).Dur == trace.Unfinished, Breakdown: breakdown.Of(s, path.On(thread, span)),
	}
}
