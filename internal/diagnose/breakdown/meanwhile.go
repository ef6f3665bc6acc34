package breakdown

import (
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// Meanwhile lists the longest work in a span of a process's other threads, and of its asynchronous sections. Only
// what lies wholly within bounds counts: what outlasts a wait cannot have been waited for.
func Meanwhile(s *analysis.Scope, main trace.ThreadID, span, bounds trace.Span) []finding.Work {
	const listed = 3
	t, process := s.Trace, s.Trace.Threads[main].Process
	var work tally.ByKey[string, finding.Work]
	add := func(name string, dur units.Duration) {
		row, _ := work.At(name)
		row.Name, row.Dur = name, row.Dur+dur
	}
	isAwaited := func(id trace.SliceID) bool {
		whole := t.SliceSpan(id)
		return whole.Overlap(span) > 0 && whole.Clip(bounds) == whole
	}
	for _, thread := range t.Processes[process].Threads {
		if thread == main || android.IsPlatformThread(t.Threads[thread].Name) {
			continue
		}
		var legs []path.Leg
		for _, id := range s.Outermost(thread) {
			if isAwaited(id) {
				legs = append(legs, path.Leg{Thread: thread, Span: t.SliceSpan(id).Clip(span), IsOwnTime: true})
			}
		}
		for _, share := range Of(s, legs...).Slices {
			add(share.Name, share.Self)
		}
	}
	for _, track := range t.ProcessTracks(process) {
		for _, id := range t.TrackSlices(track) {
			if t.Tracks[track].Type == trace.AsyncTrack && isAwaited(id) {
				add(s.Paths.WorkName(id), units.Duration(t.SliceSpan(id).Overlap(span)))
			}
		}
	}
	long := slices.DeleteFunc(work.List(), func(w finding.Work) bool {
		return w.Dur < units.Duration(span.Dur())/10 || w.Name == NoSliceName
	})
	return tally.GreatestFirst(long, listed, func(w finding.Work) units.Duration { return w.Dur })
}
