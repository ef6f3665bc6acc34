package android

import (
	"slices"
	"strings"

	"github.com/capture/capture/internal/model/trace"
)

// LostEnds knows the slices whose end mark is missing although their thread went on to other work.
// Such a slice says nothing, and what seems to nest in it does not.
type LostEnds struct {
	// lost has a bit for each SliceID, and is nil if there are none.
	lost []byte
	// All reports that the trace has no end marks, as when a config's print_filter drops them.
	All bool
}

// Has reports whether a slice lost its end.
func (l *LostEnds) Has(id trace.SliceID) bool { return l.lost != nil && l.lost[id>>3]>>(id&7)&1 != 0 }

// FindLostEnds tells the slices that lost their end from those that were still under way.
func FindLostEnds(t *trace.Trace) *LostEnds {
	f := lostEndFinder{t: t, frames: t.SlicesNamed(isDoFrame), lastFrame: map[trace.TrackID]trace.SliceID{}}
	for _, id := range f.frames {
		f.lastFrame[t.Slices.Track(id)] = id
	}
	for _, thread := range t.Threads {
		f.judgeOpenSlices(thread.Track)
	}
	f.judgeSlicesAround(f.frames)
	f.judgeSlicesAround(drawsOnRenderThreads(t))
	if f.All = t.Contents.Markers > 0 && t.Contents.Events&trace.EndMarks == 0 && (f.lost != nil || openSlices(t) > mostDeadlocked); f.All {
		clear(f.lost)
		for id, slice := range t.Slices.All() {
			// Even a finished one is wrong: the end of a binder call ends whichever slice is innermost.
			if slice.Dur != 0 && t.SliceThread(id) != trace.NoThread {
				f.add(id)
			}
		}
	}
	return &f.LostEnds
}

// mostDeadlocked is how many slices may be open, in a trace where none ends, for a deadlock to explain it.
const mostDeadlocked = 20

func openSlices(t *trace.Trace) (count int) {
	for id, slice := range t.Slices.All() {
		if slice.Dur == trace.Unfinished && t.SliceThread(id) != trace.NoThread {
			count++
		}
	}
	return count
}

type lostEndFinder struct {
	LostEnds
	t *trace.Trace
	// frames are the doFrame slices.
	frames    []trace.SliceID
	lastFrame map[trace.TrackID]trace.SliceID
}

func (f *lostEndFinder) add(id trace.SliceID) {
	if f.lost == nil {
		f.lost = make([]byte, f.t.Slices.Len()/8+1)
	}
	f.lost[id>>3] |= 1 << (id & 7)
}

// judgeOpenSlices looks at the slices of a track that never ended, from the innermost outwards.
func (f *lostEndFinder) judgeOpenSlices(track trace.TrackID) {
	t := f.t
	ids := t.TrackSlices(track)
	if len(ids) == 0 {
		return
	}
	innermost := trace.NoSlice
	for id := ids[len(ids)-1]; id != trace.NoSlice; id = t.Slices.Parent(id) {
		slice := t.Slices.At(id)
		if slice.Dur != trace.Unfinished {
			continue
		}
		position, _ := slices.BinarySearch(ids, id)
		later := ids[position+1:]
		if innermost == trace.NoSlice {
			innermost = id
		}
		wentOn := f.lastFrame[track] > id || f.recurs(id, later)
		// A thread that rests again and again, with other slices in between, is back in its event loop.
		if wentOn || f.restsIn(id, later) >= 3-min(1, len(later)) {
			f.add(id)
		}
		// The code that skipped this end has skipped it again.
		if id != innermost && f.Has(id) && t.Slices.Name(innermost) == slice.Name && f.restsIn(innermost, t.Descendants(innermost)) > 0 {
			f.add(innermost)
		}
	}
}

// recurs reports whether one of the later slices of its track has a slice's name. It searches the shorter list.
func (f *lostEndFinder) recurs(id trace.SliceID, later []trace.SliceID) bool {
	rows := &f.t.Slices
	name, track := rows.Name(id), rows.Track(id)
	namesakes := f.t.SlicesWithName(name)
	if position, _ := slices.BinarySearch(namesakes, id); len(namesakes)-position < len(later) {
		later = namesakes[position+1:]
	}
	return slices.ContainsFunc(later, func(next trace.SliceID) bool { return rows.Name(next) == name && rows.Track(next) == track })
}

// restsIn counts the times that a thread slept in an unfinished slice, outside those nested in it.
// It returns 0 unless that was most of the slice's time.
func (f *lostEndFinder) restsIn(id trace.SliceID, nested []trace.SliceID) (rests int) {
	const shortestRest, leastInAll = 5e6, 100e6
	t := f.t
	if name := t.SliceName(id); parseContention(name) != nil || IsGCWait(name) || t.Slices.At(id).Category == trace.BinderCategory {
		return 0 // these mark a wait
	}
	var rested trace.Nanos
	rest := func(dur trace.Nanos) {
		if dur >= shortestRest {
			rests, rested = rests+1, rested+dur
		}
	}
	between := func(gap trace.Span) {
		if t.States.Len() == 0 {
			rest(gap.Dur())
		} else if gap.Dur() >= shortestRest {
			for _, row := range t.StatesOverlapping(t.SliceThread(id), gap) {
				if state := t.States.At(row); state.State == trace.Sleeping {
					rest(t.SpanOf(state.TS, state.Dur).Overlap(gap))
				}
			}
		}
	}
	whole := t.LivedSpan(id)
	done := whole.Start
	for _, inner := range nested {
		if span := t.SliceSpan(inner); span.Start >= done && !f.Has(inner) {
			between(trace.Span{Start: done, End: span.Start})
			done = span.End
		}
	}
	between(trace.Span{Start: done, End: whole.End})
	if rested < max(leastInAll, whole.Dur()/2) {
		return 0
	}
	return rests
}

// judgeSlicesAround finds the slices that a stray end mark closed long after they were over: those
// that hold two frames. The looper's own slice holds one, and no work that holds a thread has two.
func (f *lostEndFinder) judgeSlicesAround(frames []trace.SliceID) {
	t := f.t
	holdsOne := map[trace.SliceID]bool{}
	for _, frame := range frames {
		for id := t.Slices.Parent(frame); id != trace.NoSlice && !f.Has(id); id = t.Slices.Parent(id) {
			if holdsOne[id] {
				f.add(id)
			}
			holdsOne[id] = true
		}
	}
}

// drawsOnRenderThreads leaves out other threads, where a game may well mark a loop of DrawFrame slices.
func drawsOnRenderThreads(t *trace.Trace) []trace.SliceID {
	return slices.DeleteFunc(slices.Clone(slicesPrefixed(t, drawFrameName)), func(id trace.SliceID) bool {
		thread := t.SliceThread(id)
		return thread == trace.NoThread || t.Threads[thread].Name != RenderThread
	})
}

func isDoFrame(name string) bool {
	return strings.HasPrefix(name, doFrameName) && !strings.Contains(name, "resynced")
}
