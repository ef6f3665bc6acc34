package android

import (
	"cmp"
	"maps"
	"slices"

	"github.com/capture/capture/internal/model/trace"
)

// Engine is what draws an app's frames.
type Engine string

// The engines. The frame timeline leaves out what is drawn into a SurfaceView, as the last two are.
const (
	Views   Engine = "" // Android's own, which Compose uses too
	Flutter Engine = "flutter"
	Surface Engine = "surface" // any other thread that queues buffers, such as a game's
)

const (
	flutterBuild  = "Animator::BeginFrame"
	flutterRaster = "GPURasterizer::Draw"
	queueBuffer   = "queueBuffer"
	// fewestEngineFrames keeps a thread that draws a picture once from counting as a game's.
	fewestEngineFrames = 5
)

// withEngineFrames adds the frames of Flutter and of games to those of views. It leaves them out in
// a process whose views drew more, where a map or a preview is only a part of the screen.
func withEngineFrames(t *trace.Trace, views []Frame, lost *LostEnds) []Frame {
	own := flutterFrames(t, lost)
	for process, frames := range surfaceFrames(t, lost) {
		if len(own[process]) == 0 {
			own[process] = frames
		}
	}
	viewCounts := map[trace.ProcessID]int{}
	for _, frame := range views {
		viewCounts[frame.Process]++
	}
	all := slices.Clip(views)
	for _, process := range slices.Sorted(maps.Keys(own)) {
		if frames := own[process]; len(frames) >= max(fewestEngineFrames, viewCounts[process]) {
			all = append(all, withoutLostEnds(t, frames, lost)...)
		}
	}
	if len(all) > len(views) {
		slices.SortStableFunc(all, func(a, b Frame) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	}
	return all
}

func engineFrame(t *trace.Trace, engine Engine, build, draw trace.SliceID, start trace.Nanos) Frame {
	return Frame{
		Engine: engine, Process: t.SliceProcess(draw), DoFrame: build, FirstDoFrame: build, Draws: []trace.SliceID{draw},
		Expected: trace.NoSlice, Span: trace.Span{Start: start, End: t.SliceSpan(draw).End}, Unfinished: t.Slices.At(draw).Dur == trace.Unfinished,
	}
}

// flutterFrames pairs each draw of the raster thread with the last frame that the UI thread built for it.
func flutterFrames(t *trace.Trace, lost *LostEnds) map[trace.ProcessID][]Frame {
	frames, built := map[trace.ProcessID][]Frame{}, map[trace.ProcessID][]trace.SliceID{}
	for _, id := range slices.Sorted(slices.Values(slices.Concat(slicesCalled(t, flutterBuild), slicesCalled(t, flutterRaster)))) {
		process := t.SliceProcess(id)
		if process == trace.NoProcess || t.SliceThread(id) == trace.NoThread {
			continue
		}
		waiting := built[process]
		if t.SliceName(id) == flutterBuild {
			built[process] = append(waiting, id)
			continue
		}
		build, start := trace.NoSlice, t.Slices.Start(id)
		if n := len(waiting); n > 0 {
			if n > 1 && t.SliceSpan(waiting[n-1]).End > start && !lost.Has(waiting[n-1]) {
				n-- // the UI thread is already at work on the next
			}
			build, start, built[process] = waiting[n-1], t.Slices.Start(waiting[n-1]), waiting[n:]
		}
		frames[process] = append(frames[process], engineFrame(t, Flutter, build, id, start))
	}
	return frames
}

// LacksFlutterMarks reports whether one of the processes ran Flutter's engine, which wrote none of its frames' marks.
func LacksFlutterMarks(t *trace.Trace, e *Events, processes []trace.ProcessID) bool {
	ranEngine := func(id trace.ThreadID) bool {
		role, thread := e.RoleOf(id), &t.Threads[id]
		return (role == BuildRole || role == RasterRole) && (thread.CPUTime > 0 || len(t.TrackSlices(thread.Track)) > 0)
	}
	marks := slices.Concat(slicesCalled(t, flutterBuild), slicesCalled(t, flutterRaster))
	return slices.ContainsFunc(processes, func(process trace.ProcessID) bool {
		isOwn := func(id trace.SliceID) bool { return t.SliceProcess(id) == process }
		return slices.ContainsFunc(t.Processes[process].Threads, ranEngine) && !slices.ContainsFunc(marks, isOwn)
	})
}
