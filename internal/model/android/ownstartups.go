package android

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capture/capture/internal/model/trace"
)

// withoutLostLaunches drops the unfinished launches whose end mark was lost: a launch ends with the
// app's first frame.
func withoutLostLaunches(t *trace.Trace, startups []Startup, frames []Frame, lost *LostEnds) []Startup {
	const longestDelay = 1e9
	return slices.DeleteFunc(startups, func(s Startup) bool {
		return s.Unfinished && (lost.All || slices.ContainsFunc(frames, func(f Frame) bool {
			return f.Process == s.Process && f.Span.Start >= s.Span.Start && f.Span.End < t.Span.End-longestDelay
		}))
	})
}

// withUnmarkedStartups adds the cold starts that system_server did not mark, as in a trace from
// ProfilingManager, which holds only the app. Each runs from bindApplication to the first frame's end.
func withUnmarkedStartups(t *trace.Trace, marked []Startup, frames []Frame) []Startup {
	// A process that starts for a broadcast or a service may show an activity much later.
	const longestWait = 1e9
	all := slices.Clone(marked)
	for _, bind := range slicesCalled(t, bindApplication) {
		process, bound := t.SliceProcess(bind), t.SliceSpan(bind)
		isMarked := func(s Startup) bool {
			return s.Span.Overlap(bound) > 0 || s.Process == process && (s.Type != Hot || s.Span.Start < bound.End)
		}
		if !onMainThread(t, bind) || slices.ContainsFunc(marked, isMarked) {
			continue
		}
		soon := trace.Span{Start: bound.End, End: bound.End + longestWait}
		showsActivity := slices.ContainsFunc(t.SlicesStartingIn(t.Slices.Track(bind), soon), func(id trace.SliceID) bool {
			name := t.SliceName(id)
			return name == activityStart || name == activityResume
		})
		first := slices.IndexFunc(frames, func(f Frame) bool { return f.Process == process && f.Span.Start >= bound.End })
		if !showsActivity || first < 0 || frames[first].Unfinished {
			continue
		}
		name, _, _ := strings.Cut(cmp.Or(t.Processes[process].Name, t.Threads[t.SliceThread(bind)].Name), ":")
		span := trace.Span{Start: bound.Start, End: frames[first].DrawnAt(t)}
		// Without the system's marks, this start's activityResume was taken for a hot start.
		all = slices.DeleteFunc(all, func(s Startup) bool { return s.Process == process && s.Span.Overlap(span) > 0 })
		all = append(all, Startup{Package: name, Span: span, Process: process, Type: Cold, Unlisted: true, Unmarked: true})
	}
	slices.SortStableFunc(all, func(a, b Startup) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	return all
}
