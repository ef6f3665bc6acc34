// Package longslices reports on the work that held the main thread, and the time in each of the app's slices.
package longslices

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/analysis/blame"
	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/metric"
	"github.com/capture/capture/internal/tally"
	"github.com/capture/capture/internal/trace"
	"github.com/capture/capture/internal/units"
)

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "slices", Title: "Long slices", Analyze: analyze,
		Needs:    trace.StateTable,
		Findings: []analysis.FindingID{"long_slice"},
		Metrics: metric.Watched(
			metric.Lower("slices.long_count", "the main thread's outermost slices of 16 ms or more"),
			metric.Lower("slices.long_ms", "their total time"),
			metric.Lower("slices.main_thread_max_ms", "the main thread's longest slice"),
		),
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
	blame.Breakdown
}

// SliceTotal sums up the finished slices of one name. The name leaves out what changes from run to
// run, such as a frame's id or a lock owner's tid.
type SliceTotal struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
	// Total counts recursion once. Self leaves out nested slices, and MainSelf is its part on a main thread.
	Total    units.Duration `json:"total_ms"`
	Self     units.Duration `json:"self_ms"`
	MainSelf units.Duration `json:"main_thread_self_ms"`
	Max      units.Duration `json:"max_ms"`
}

const (
	// stutter is the duration from which a slice makes a finding.
	stutter = 50 * units.Millisecond
	// maxLongSlices bounds the slices that get a breakdown.
	maxLongSlices = 10
)

func analyze(s *analysis.Scope, out *analysis.Output) analysis.Result {
	b := blame.New(s)
	totals := sliceTotals{Blamer: b, byName: make([]*openTotal, s.Trace.StringCount())}
	var outermost []trace.SliceID
	for i, thread := range s.Trace.Threads {
		if id := trace.ThreadID(i); thread.Track != trace.NoTrack && s.CoversThread(id) {
			totals.addThread(id)
			if s.IsUIThread(id) {
				outermost = appendOutermost(outermost, s.Trace, id)
			}
		}
	}
	outermost = s.Slices(outermost)
	if len(totals.sums.Rows) == 0 && len(outermost) == 0 {
		out.Absent("the trace has no slices of the app; record with --app")
		return nil
	}
	result := &Result{Totals: totals.List()}
	result.Names = tally.First(result.Totals, analysis.MaxRows)
	if len(outermost) == 0 {
		out.Absent("the trace has no slices of the app's main thread")
		return result
	}
	dur := func(id trace.SliceID) units.Duration { return units.Duration(s.Trace.LivedSpan(id).Dur()) }
	var long []trace.SliceID
	var total, longest units.Duration
	for _, id := range outermost {
		longest = max(longest, dur(id))
		if dur(id) >= analysis.OneFrame {
			long = append(long, id)
			total += dur(id)
		}
	}
	result.LongCount = len(long)
	out.Measure("slices.long_count", float64(len(long)))
	out.Measure("slices.long_ms", total.Millis())
	out.Measure("slices.main_thread_max_ms", longest.Millis())
	for _, id := range tally.GreatestFirst(long, maxLongSlices, dur) {
		result.Long = append(result.Long, explainSlice(b, id))
	}
	findLongSlices(b, out, long)
	return result
}

// findLongSlices reports the worst slice of each of a few names. long is in order, longest first.
// Startups, lock waits and binder calls are left to their own topics.
func findLongSlices(b blame.Blamer, out *analysis.Output, long []trace.SliceID) {
	const maxNames = 6
	var names tally.ByKey[string, []trace.SliceID]
	for _, id := range long {
		span := b.Trace.LivedSpan(id)
		if units.Duration(span.Dur()) < stutter {
			break
		}
		if wait := b.WaitKindOf(id); wait == blame.WaitLock || wait == blame.WaitBinder {
			continue
		}
		if !slices.ContainsFunc(b.Events.Startups(), func(s android.Startup) bool {
			return s.Process == b.Trace.SliceProcess(id) && s.Span.Overlap(span) > span.Dur()/2
		}) {
			ids, _ := names.At(b.PhaseName(id))
			*ids = append(*ids, id)
		}
	}
	for _, ids := range tally.First(names.List(), maxNames) {
		out.Find(longSliceFinding(b.Scope, explainSlice(b, ids[0]), len(ids)-1))
	}
}

func explainSlice(b blame.Blamer, id trace.SliceID) LongSlice {
	thread, span := b.Trace.SliceThread(id), b.Trace.LivedSpan(id)
	return LongSlice{
		ThreadRef: b.ThreadRef(thread), Name: b.PhaseName(id), Ts: span.Start, Dur: units.Duration(span.Dur()),
		Unfinished: b.Trace.Slices.At(id).Dur == trace.Unfinished, Breakdown: b.Breakdown(blame.On(thread, span)),
	}
}

// appendOutermost adds the slices of a thread that no other encloses.
func appendOutermost(ids []trace.SliceID, t *trace.Trace, thread trace.ThreadID) []trace.SliceID {
	var covered trace.Nanos
	for _, id := range t.ThreadSlices(thread) {
		if slice := t.Slices.At(id); slice.TS >= covered && slice.Dur != 0 && !android.LostItsEnd(t, id) {
			ids, covered = append(ids, id), t.SliceSpan(id).End
		}
	}
	return ids
}

func longSliceFinding(s *analysis.Scope, slice LongSlice, repeats int) analysis.Finding {
	f := analysis.Finding{
		ID: "long_slice", Severity: analysis.Grade(slice.Dur, 100*units.Millisecond, analysis.FrozenFrame), Causes: slice.Causes("It"),
		Summary: fmt.Sprintf("%s held the main thread%s for %v at %s", slice.Name, s.Of(slice.ProcessRef()), slice.Dur, s.At(slice.Ts)),
		Ts:      slice.Ts, Dur: slice.Dur, Pid: slice.Pid, Tid: slice.Tid, Extent: analysis.SliceExtent,
	}
	if slice.Unfinished {
		f.Summary += ", and did not end in the trace"
	}
	f.Summary += "."
	if repeats > 0 {
		f.Summary += fmt.Sprintf(" It took %v or more on %s.", stutter, units.Count(repeats, "other occasion"))
	}
	return f
}

// sliceTotals sums slices by their general names.
type sliceTotals struct {
	blame.Blamer
	sums tally.ByKey[string, openTotal]
	// byName is indexed by StringID, and spares a map lookup for each slice.
	byName []*openTotal
}

type openTotal struct {
	SliceTotal
	// covered is the end of this name's last outermost slice on the current thread.
	covered trace.Nanos
	thread  trace.ThreadID
}

func (s *sliceTotals) addThread(thread trace.ThreadID) {
	main := s.Trace.IsMainThread(thread)
	addSelf := func(sum *openTotal, dur trace.Nanos) {
		sum.Self += units.Duration(dur)
		if main {
			sum.MainSelf += units.Duration(dur)
		}
	}
	for _, id := range s.Slices(s.Trace.ThreadSlices(thread)) {
		slice := s.Trace.Slices.At(id)
		if slice.Dur <= 0 {
			continue
		}
		sum := s.byName[slice.Name]
		if sum == nil {
			name := s.WorkName(id)
			sum, _ = s.sums.At(name)
			sum.Name, s.byName[slice.Name] = name, sum
		}
		if sum.thread != thread || slice.TS >= sum.covered {
			sum.Total += units.Duration(slice.Dur)
			sum.thread, sum.covered = thread, slice.TS+slice.Dur
		}
		sum.Count++
		sum.Max = max(sum.Max, units.Duration(slice.Dur))
		addSelf(sum, slice.Dur)
		if slice.Parent != trace.NoSlice && s.Trace.Slices.At(slice.Parent).Dur > 0 && s.Holds(s.Trace.Slices.At(slice.Parent).TS) {
			addSelf(s.byName[s.Trace.Slices.At(slice.Parent).Name], -slice.Dur)
		}
	}
}

func (s *sliceTotals) List() []SliceTotal {
	totals := make([]SliceTotal, len(s.sums.Rows))
	for i, sum := range s.sums.Rows {
		totals[i] = sum.SliceTotal
	}
	return tally.GreatestFirst(totals, len(totals), func(t SliceTotal) units.Duration { return t.Self })
}
