package android

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/capture/capture/internal/trace"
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
			all = append(all, frames...)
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
		if process == trace.NoProcess || t.SliceThread(id) == trace.NoThread || lost.Has(id) {
			continue
		}
		waiting := built[process]
		if t.SliceName(id) == flutterBuild {
			built[process] = append(waiting, id)
			continue
		}
		build, start := trace.NoSlice, t.Slices.Start(id)
		if n := len(waiting); n > 0 {
			if n > 1 && t.SliceSpan(waiting[n-1]).End > start {
				n-- // the UI thread is already at work on the next
			}
			build, start, built[process] = waiting[n-1], t.Slices.Start(waiting[n-1]), waiting[n:]
		}
		frames[process] = append(frames[process], engineFrame(t, Flutter, build, id, start))
	}
	return frames
}

// surfaceFrames takes each buffer that an app's own thread queued for a frame.
func surfaceFrames(t *trace.Trace, lost *LostEnds) map[trace.ProcessID][]Frame {
	frames, previousEnds := map[trace.ProcessID][]Frame{}, map[trace.ThreadID]trace.Nanos{}
	for _, id := range slicesCalled(t, queueBuffer) {
		thread := t.SliceThread(id)
		if thread == trace.NoThread || !mayDrawItself(t, thread) || lost.Has(id) {
			continue
		}
		loop, isOwn := loopAround(t, id, lost)
		if !isOwn {
			continue
		}
		start := loop.Start
		if previousEnd, ok := previousEnds[thread]; ok && previousEnd < start {
			start = workBegins(t, thread, trace.Span{Start: previousEnd, End: start})
		} else if ok && previousEnd > start { // one slice around several frames
			own := frames[t.SliceProcess(id)]
			start = min(t.Slices.Start(id), max(start, own[len(own)-1].Span.End))
		}
		previousEnds[thread] = loop.End
		frames[t.SliceProcess(id)] = append(frames[t.SliceProcess(id)], engineFrame(t, Surface, trace.NoSlice, id, start))
	}
	return frames
}

// mayDrawItself leaves out the system, the views' render thread, and decoders, which follow a video's clock.
func mayDrawItself(t *trace.Trace, id trace.ThreadID) bool {
	thread := &t.Threads[id]
	return MayBeApp(t, thread.Process) && thread.Name != RenderThread && !IsMediaThread(thread.Name)
}

// loopAround returns the span of the outermost slice around a queueBuffer. It returns false for one
// that is the inner half of another, serves a binder call, or belongs to a frame of views.
func loopAround(t *trace.Trace, id trace.SliceID, lost *LostEnds) (trace.Span, bool) {
	for parent := t.Slices.Parent(id); parent != trace.NoSlice && !lost.Has(parent); parent = t.Slices.Parent(parent) {
		name := t.SliceName(parent)
		if name == queueBuffer || t.Slices.At(parent).Category == trace.BinderCategory || strings.HasPrefix(name, drawFrameName) || name == "traversal" {
			return trace.Span{}, false
		}
		id = parent
	}
	return t.SliceSpan(id), true
}

// workBegins returns when a thread began on its next frame, given the time since its last one that no
// slice around the frames covers. That is after its longest sleep, unless it slept until another of
// the app's threads had done the frame's work.
func workBegins(t *trace.Trace, thread trace.ThreadID, gap trace.Span) trace.Nanos {
	states := t.StatesOverlapping(thread, gap)
	if len(states) == 0 {
		if first := t.SlicesStartingIn(t.Threads[thread].Track, gap); len(first) > 0 {
			return t.Slices.Start(first[0])
		}
		return gap.End
	}
	rest, waker := trace.Span{Start: gap.Start, End: gap.Start}, trace.NoThread
	for i, id := range states {
		state := t.States.At(id)
		slept := t.SpanOf(state.TS, state.Dur).Clip(gap)
		if state.State != trace.Sleeping || slept.Dur() <= rest.Dur() || t.SliceAt(t.Threads[thread].Track, slept.Start) != trace.NoSlice {
			continue
		}
		if rest, waker = slept, trace.NoThread; i+1 < len(states) && t.States.At(states[i+1]).FromIRQ != trace.Yes {
			waker = t.States.At(states[i+1]).Waker()
		}
	}
	if waker > trace.IdleThread && t.Threads[waker].Process == t.Threads[thread].Process && 2*t.TimeIn(waker, rest, trace.State.IsRunning) > rest.Dur() {
		return gap.Start
	}
	return rest.End
}
