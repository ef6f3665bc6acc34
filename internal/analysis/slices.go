package analysis

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/trace"
)

// Slices is what the app's threads marked as their work.
type Slices struct {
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
	ThreadRef
	Name       string   `json:"name"`
	Ts         int64    `json:"ts_ns"`
	Dur        Duration `json:"duration_ms"`
	Unfinished bool     `json:"unfinished,omitempty"`
	Breakdown
}

// SliceTotal sums up the finished slices of one name. The name leaves out what changes from run to
// run, such as a frame's id or a lock owner's tid.
type SliceTotal struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
	// Total counts recursion once. Self leaves out nested slices, and MainSelf is its part on a main thread.
	Total    Duration `json:"total_ms"`
	Self     Duration `json:"self_ms"`
	MainSelf Duration `json:"main_thread_self_ms"`
	Max      Duration `json:"max_ms"`
}

const (
	// longSlice is a frame at 60 Hz.
	longSlice = 16 * Millisecond
	// stutter is the duration from which a slice makes a finding.
	stutter = 50 * Millisecond
	// maxLongSlices bounds the slices that get a breakdown.
	maxLongSlices = 10
)

func sliceMetrics() []MetricInfo {
	return []MetricInfo{
		{"slices.long_count", LowerIsBetter, "the main thread's outermost slices of 16 ms or more"},
		{"slices.long_ms", LowerIsBetter, "their total time"},
		{"slices.main_thread_max_ms", LowerIsBetter, "the main thread's longest slice"},
	}
}

func analyzeSlices(s *scope, out *section) *Slices {
	b := newBlamer(s)
	totals := sliceTotals{blamer: b, byName: make([]*openTotal, s.t.StringCount())}
	var outermost []trace.SliceID
	for i, thread := range s.t.Threads {
		if id := trace.ThreadID(i); thread.Track != trace.NoTrack && s.coversThread(id) {
			totals.addThread(id)
			if s.isUIThread(id) {
				outermost = appendOutermost(outermost, s.t, id)
			}
		}
	}
	if len(totals.sums.rows) == 0 && len(outermost) == 0 {
		out.absent("the trace has no slices of the app; record with --app")
		return nil
	}
	result := &Slices{Totals: totals.list()}
	result.Names = result.Totals[:min(maxRows, len(result.Totals))]
	if len(outermost) == 0 {
		out.absent("the trace has no slices of the app's main thread")
		return result
	}
	dur := func(id trace.SliceID) Duration { return Duration(livedSpan(s.t, id).Dur()) }
	var long []trace.SliceID
	var total, longest Duration
	for _, id := range outermost {
		if longest = max(longest, dur(id)); dur(id) >= longSlice {
			long, total = append(long, id), total+dur(id)
		}
	}
	result.LongCount = len(long)
	out.measure("slices.long_count", float64(len(long)))
	out.measure("slices.long_ms", total.Millis())
	out.measure("slices.main_thread_max_ms", longest.Millis())
	for _, id := range greatestFirst(long, maxLongSlices, dur) {
		result.Long = append(result.Long, b.longSlice(id))
	}
	b.findLongSlices(out, long)
	return result
}

// findLongSlices reports the worst slice of each of a few names. long is in order, longest first.
// Startups, lock waits and binder calls are left to their own topics.
func (b blamer) findLongSlices(out *section, long []trace.SliceID) {
	const maxNames = 6
	var names tally[string, []trace.SliceID]
	for _, id := range long {
		span := livedSpan(b.t, id)
		if Duration(span.Dur()) < stutter {
			break
		}
		if wait := b.kinds.of(id).wait; wait == WaitLock || wait == WaitBinder {
			continue
		}
		if !slices.ContainsFunc(b.startups(), func(s android.Startup) bool {
			return s.Process == b.t.SliceProcess(id) && s.Span.Overlap(span) > span.Dur()/2
		}) {
			ids, _ := names.at(b.phaseName(id))
			*ids = append(*ids, id)
		}
	}
	for _, ids := range names.list()[:min(maxNames, len(names.rows))] {
		out.find(b.longSliceFinding(b.longSlice(ids[0]), len(ids)-1))
	}
}

func (b blamer) longSlice(id trace.SliceID) LongSlice {
	thread, span := b.t.SliceThread(id), livedSpan(b.t, id)
	return LongSlice{
		ThreadRef: b.threadRef(thread), Name: b.phaseName(id), Ts: span.Start, Dur: Duration(span.Dur()),
		Unfinished: b.t.Slices.At(id).Dur == trace.Unfinished, Breakdown: b.breakdown(leg{thread, span}),
	}
}

// appendOutermost adds the slices of a thread that no other encloses.
func appendOutermost(ids []trace.SliceID, t *trace.Trace, thread trace.ThreadID) []trace.SliceID {
	var covered trace.Nanos
	for _, id := range t.ThreadSlices(thread) {
		if slice := t.Slices.At(id); slice.TS >= covered && slice.Dur != 0 && !lostItsEnd(t, id) {
			ids, covered = append(ids, id), t.SliceSpan(id).End
		}
	}
	return ids
}

func (s *scope) longSliceFinding(slice LongSlice, repeats int) Finding {
	f := Finding{
		ID: "long_slice", Severity: grade(slice.Dur, 100*Millisecond, frozenFrame), Causes: slice.causes("It"),
		Summary: fmt.Sprintf("%s held the main thread%s for %v at %s", slice.Name, s.of(ProcessRef{slice.Pid, slice.Process}), slice.Dur, s.at(slice.Ts)),
		Ts:      slice.Ts, Dur: slice.Dur, Pid: slice.Pid, Tid: slice.Tid, extent: sliceExtent,
	}
	if slice.Unfinished {
		f.Summary += ", and did not end in the trace"
	}
	if f.Summary += "."; repeats > 0 {
		f.Summary += fmt.Sprintf(" It took %v or more on %s.", stutter, Count(repeats, "other occasion"))
	}
	return f
}

// sliceTotals sums slices by their general names.
type sliceTotals struct {
	blamer
	sums tally[string, openTotal]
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
	main := s.t.IsMainThread(thread)
	addSelf := func(sum *openTotal, dur trace.Nanos) {
		if sum.Self += Duration(dur); main {
			sum.MainSelf += Duration(dur)
		}
	}
	for _, id := range s.t.ThreadSlices(thread) {
		slice := s.t.Slices.At(id)
		if slice.Dur <= 0 {
			continue
		}
		sum := s.byName[slice.Name]
		if sum == nil {
			name := s.kinds.of(id).name
			sum, _ = s.sums.at(name)
			sum.Name, s.byName[slice.Name] = name, sum
		}
		if sum.thread != thread || slice.TS >= sum.covered {
			sum.Total, sum.thread, sum.covered = sum.Total+Duration(slice.Dur), thread, slice.TS+slice.Dur
		}
		sum.Count, sum.Max = sum.Count+1, max(sum.Max, Duration(slice.Dur))
		addSelf(sum, slice.Dur)
		if slice.Parent != trace.NoSlice && s.t.Slices.At(slice.Parent).Dur > 0 {
			addSelf(s.byName[s.t.Slices.At(slice.Parent).Name], -slice.Dur)
		}
	}
}

func (s *sliceTotals) list() []SliceTotal {
	totals := make([]SliceTotal, len(s.sums.rows))
	for i, sum := range s.sums.rows {
		totals[i] = sum.SliceTotal
	}
	return greatestFirst(totals, len(totals), func(t SliceTotal) Duration { return t.Self })
}
