package viewer

import (
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/diagnose/timeline"
	"github.com/capture/capture/internal/model/trace"
)

// selectionOf returns the cause's own slice. For a cause that has none it is the nearest around it on its thread,
// or on one that waited for it.
func selectionOf(s *analysis.Scope, c *finding.Cause, legs []path.Leg) Slice {
	occasion, marker := c.Longest.Span(), trace.NoSlice
	var threads []trace.ThreadID
	if c.Kind != path.Runnable || c.Process != "" { // no one of many rivals is the cause
		threads = append(threads, c.Longest.Thread)
	}
	for _, leg := range path.Within(legs, trace.Span{Start: occasion.Start, End: occasion.Start + 1}) {
		s.Paths.Walk(leg, func(segment *path.Segment) {
			threads = append(threads, segment.Thread)
			for hop := segment.Via; hop != nil; hop = hop.From.Via {
				if threads = append(threads, hop.From.Thread); hop.Kind == c.Kind && (c.Name == "" || hop.Name == c.Name) {
					marker = hop.Marker
				}
			}
		})
	}
	if marker != trace.NoSlice {
		return sliceOf(s, marker)
	}
	threads = tally.Only(append(threads, legs[0].Thread), func(id trace.ThreadID) bool { return id != trace.NoThread })
	return selectionOn(s, threads, occasion, path.SpanOf(legs), c.Name)
}

// selectionWithoutPath is for a finding that is no delay, or that the trace does not explain. One that names no
// thread may itself be a slice, as a wakelock is.
func selectionWithoutPath(s *analysis.Scope, f *finding.Finding) Slice {
	if thread := timeline.ThreadOf(s, f); thread != trace.NoThread {
		return selectionOn(s, []trace.ThreadID{thread}, f.Span(), f.Span(), "")
	}
	return Slice{Ts: f.Ts, Dur: int64(f.Dur), Pid: f.Pid}
}

// selectionOn looks for a slice around a span, on each thread in turn. Failing that, one that is merely near it
// in the episode still brings the UI to the right thread, or to the last one's process.
func selectionOn(s *analysis.Scope, threads []trace.ThreadID, span, episode trace.Span, work string) Slice {
	var tracks []trace.TrackID
	for _, thread := range threads {
		tracks = append(tracks, s.Trace.Threads[thread].Track)
		if id := around(s, tracks[len(tracks)-1], span, work); id != trace.NoSlice {
			return sliceOf(s, id)
		}
	}
	process := s.Trace.Threads[threads[len(threads)-1]].Process
	for id, track := range s.Trace.Tracks {
		if track.Process == process && process != trace.NoProcess {
			tracks = append(tracks, trace.TrackID(id))
		}
	}
	for _, track := range tracks {
		if id := nearest(s, track, span, episode); id != trace.NoSlice {
			return sliceOf(s, id)
		}
	}
	return Slice{}
}

// around looks among a track's slices that are open at the start of a span: for one of some work, then for
// the innermost that lasts to the span's end, and then for the outermost.
func around(s *analysis.Scope, track trace.TrackID, span trace.Span, work string) trace.SliceID {
	var open []trace.SliceID
	for id := s.Trace.SliceAt(track, span.Start); id != trace.NoSlice && !s.LostItsEnd(id); id = s.Trace.Slices.Parent(id) {
		open = append(open, id)
	}
	if len(open) == 0 {
		return trace.NoSlice
	}
	open = tally.Prefer(open, func(id trace.SliceID) bool { return s.Paths.WorkName(id) == work })
	if lasting := tally.Only(open, func(id trace.SliceID) bool { return s.Trace.SliceSpan(id).End >= span.End }); len(lasting) > 0 {
		return lasting[0]
	}
	return open[len(open)-1]
}

// nearest returns the slice of a track in an episode that is closest to a span, the longest of those that touch it.
func nearest(s *analysis.Scope, track trace.TrackID, span, episode trace.Span) trace.SliceID {
	ids := slices.DeleteFunc(slices.Collect(s.Trace.SlicesOverlapping(track, episode)), s.LostItsEnd)
	if len(ids) == 0 {
		return trace.NoSlice
	}
	return tally.GreatestFirst(ids, 1, func(id trace.SliceID) trace.Nanos {
		own := s.Trace.SliceSpan(id)
		return min(own.End, span.End) - max(own.Start, span.Start)
	})[0]
}

func sliceOf(s *analysis.Scope, id trace.SliceID) Slice {
	row := s.Trace.Slices.At(id)
	slice := Slice{Ts: row.TS, Dur: row.Dur, Pid: s.ProcessRef(s.Trace.SliceProcess(id)).Pid}
	if thread := s.Trace.SliceThread(id); thread != trace.NoThread {
		slice.Tid = s.ThreadRef(thread).Tid
	}
	return slice
}
