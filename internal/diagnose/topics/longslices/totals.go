package longslices

import (
	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/trace"
)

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

// sliceTotals sums slices by their general names.
type sliceTotals struct {
	*analysis.Scope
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
	for id, slice := range s.Trace.Slices.Each(s.ThreadSlices(thread)) {
		if slice.Dur <= 0 || s.LostItsEnd(id) {
			continue
		}
		dur := s.Clip(trace.Span{Start: slice.TS, End: slice.TS + slice.Dur}).Dur()
		sum := s.byName[slice.Name]
		if sum == nil {
			name := s.Paths.WorkName(id)
			sum, _ = s.sums.At(name)
			sum.Name, s.byName[slice.Name] = name, sum
		}
		if sum.thread != thread || slice.TS >= sum.covered {
			sum.Total += units.Duration(dur)
			sum.thread, sum.covered = thread, slice.TS+slice.Dur
		}
		sum.Count++
		sum.Max = max(sum.Max, units.Duration(dur))
		addSelf(sum, dur)
		hasFinishedParent := slice.Parent != trace.NoSlice && s.Trace.Slices.At(slice.Parent).Dur > 0
		if hasFinishedParent && !s.LostItsEnd(slice.Parent) && s.HasSlice(slice.Parent) {
			addSelf(s.byName[s.Trace.Slices.Name(slice.Parent)], -dur)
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
