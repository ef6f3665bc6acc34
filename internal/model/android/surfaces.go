package android

import (
	"slices"
	"strings"

	"github.com/capture/capture/internal/model/trace"
)

const (
	// These bound the sleeps by which a game keeps its pace. After a longer one it starts afresh.
	shortestPause, longestPause = 0.5e6, 100e6
	// leastWork is the least before a pause that counts as work on the next frame.
	leastWork = 1e6
)

// surfaceFrames takes each buffer that an app's own thread queued for a frame.
func surfaceFrames(t *trace.Trace, lost *LostEnds) map[trace.ProcessID][]Frame {
	frames, previousEnds := map[trace.ProcessID][]Frame{}, map[trace.ThreadID]trace.Nanos{}
	for _, id := range slicesCalled(t, queueBuffer) {
		thread := t.SliceThread(id)
		if thread == trace.NoThread || !mayDrawItself(t, thread) {
			continue
		}
		outermost, isOwn := loopAround(t, id, lost)
		if !isOwn {
			continue
		}
		loop := t.SliceSpan(outermost)
		frame := engineFrame(t, Surface, trace.NoSlice, id, loop.Start)
		own := frames[frame.Process]
		previousEnd, hasPrevious := previousEnds[thread]
		isSeen := !isGraphicsCall(t.SliceName(outermost))
		switch {
		case !hasPrevious:
		case previousEnd > loop.Start: // one slice around several frames
			frame.Span.Start, isSeen = min(t.Slices.Start(id), max(loop.Start, own[len(own)-1].Span.End)), true
		default:
			isSeen = frame.addWorkIn(t, thread, trace.Span{Start: previousEnd, End: loop.Start}, lost) || isSeen
		}
		if !isSeen {
			frame.Untimed = StartUnseen
		}
		if previousEnds[thread] = loop.End; lost.Has(id) {
			delete(previousEnds, thread)
		}
		frames[frame.Process] = append(own, frame)
	}
	return frames
}

// mayDrawItself leaves out the system, the views' render thread, and decoders, which follow a video's clock.
func mayDrawItself(t *trace.Trace, id trace.ThreadID) bool {
	thread := &t.Threads[id]
	return MayBeApp(t, thread.Process) && thread.Name != RenderThread && !IsMediaThread(thread.Name)
}

// loopAround returns the outermost slice around a queueBuffer. It returns false for one that is the
// inner half of another, serves a binder call, or belongs to a frame of views.
func loopAround(t *trace.Trace, id trace.SliceID, lost *LostEnds) (trace.SliceID, bool) {
	for parent := t.Slices.Parent(id); parent != trace.NoSlice && !lost.Has(parent); parent = t.Slices.Parent(parent) {
		name := t.SliceName(parent)
		isViews := strings.HasPrefix(name, drawFrameName) || name == "traversal"
		if isViews || name == queueBuffer || t.Slices.At(parent).Category == trace.BinderCategory {
			return trace.NoSlice, false
		}
		id = parent
	}
	return id, true
}

// isGraphicsCall reports whether Android writes a slice of this name for any thread that draws. Such a
// slice shows nothing of the app's own work.
func isGraphicsCall(name string) bool {
	return name == "query" || slices.ContainsFunc([]string{
		queueBuffer, "dequeueBuffer", "requestBuffer", "egl", "vk", "QueuePresentKHR", "AcquireNextImage", "binder ",
	}, func(start string) bool { return strings.HasPrefix(name, start) })
}

// addWorkIn extends a frame by its thread's work since the last one, and reports whether the trace shows
// that work. It is all but the pauses, which a game may take before its work or in the middle of it.
func (f *Frame) addWorkIn(t *trace.Trace, thread trace.ThreadID, gap trace.Span, lost *LostEnds) bool {
	if gap.Dur() == 0 {
		return true
	}
	if len(t.StatesOverlapping(thread, gap)) == 0 {
		marked := t.SlicesStartingIn(t.Threads[thread].Track, gap)
		if len(marked) > 0 {
			f.Span.Start = t.Slices.Start(marked[0])
		}
		return slices.ContainsFunc(marked, func(id trace.SliceID) bool { return !isGraphicsCall(t.SliceName(id)) })
	}
	f.Span.Start = gap.Start
	for _, pause := range pausesIn(t, thread, gap, lost) {
		hasBegun := len(f.Pauses) > 0 || pause.Start-f.Span.Start >= leastWork
		if hasBegun && pause.Dur() <= longestPause {
			f.Pauses = append(f.Pauses, pause)
		} else {
			f.Span.Start, f.Pauses = pause.End, nil
		}
	}
	return true
}

// pausesIn lists a thread's sleeps outside its slices, but for those in which another of the app's
// threads did the frame's work.
func pausesIn(t *trace.Trace, thread trace.ThreadID, gap trace.Span, lost *LostEnds) (pauses []trace.Span) {
	states := t.StatesOverlapping(thread, gap)
	for i, id := range states {
		state := t.States.At(id)
		slept := t.SpanOf(state.TS, state.Dur).Clip(gap)
		if state.State != trace.Sleeping || slept.Dur() < shortestPause {
			continue
		}
		if around := t.SliceAt(t.Threads[thread].Track, slept.Start); around != trace.NoSlice && !lost.Has(around) {
			continue
		}
		waker := trace.NoThread
		if i+1 < len(states) && t.States.At(states[i+1]).FromIRQ != trace.Yes {
			waker = t.States.At(states[i+1]).Waker()
		}
		isAppsOwn := waker > trace.IdleThread && t.Threads[waker].Process == t.Threads[thread].Process
		if !isAppsOwn || 2*t.TimeIn(waker, slept, trace.State.IsRunning) <= slept.Dur() {
			pauses = append(pauses, slept)
		}
	}
	return pauses
}
