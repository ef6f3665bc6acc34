package android

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/model/trace"
)

const (
	doFrameName   = "Choreographer#doFrame"
	drawFrameName = "DrawFrame"
)

// Frame is one frame that a process drew. It has a doFrame and a draw, or an entry in the actual
// timeline, or all of these.
//
// Perfetto lists only frames that have both DoFrame and Draws: those with an ID where the trace has
// an actual timeline, and those without one where it has none.
type Frame struct {
	// ID is the vsync id. It is 0 before Android 12, whose slices are paired by their order.
	ID      int64
	Process trace.ProcessID
	// DoFrame is the UI thread's Choreographer#doFrame slice, or NoSlice.
	DoFrame trace.SliceID
	// FirstDoFrame differs from it where another UI thread, which drew nothing, began earlier.
	FirstDoFrame trace.SliceID
	// Draws are the render thread's DrawFrame slices, one for each window, by start time.
	Draws []trace.SliceID
	// Actual has the frame's slice in the actual timeline for each layer, by start time.
	Actual []trace.SliceID
	// Expected is its slice in the expected timeline, or NoSlice.
	Expected trace.SliceID
	// Jank is what SurfaceFlinger found, for all layers together. It is 0 without Actual.
	Jank trace.Jank
	// Span covers the finished Actual slices or, without any, runs from DoFrame to the last draw's end.
	Span trace.Span
	// Unfinished reports that the trace ends before the frame does.
	Unfinished bool
	// Engine is what drew it. Perfetto knows only the frames of Views.
	Engine Engine
	// Pauses are the parts of Span in which a game slept to keep its pace. They are not the frame's time.
	Pauses []trace.Span
	// Untimed says why the trace does not show how long the frame took, and is 0 if it does.
	Untimed WhyUntimed
}

// WhyUntimed is a reason that a frame has no duration.
type WhyUntimed int

// The reasons.
const (
	// EndLost leaves a frame only its start. It is Unfinished, and has no slices of the app's.
	EndLost WhyUntimed = iota + 1
	// StartUnseen is for a buffer of which the trace shows the queueing, but not the work.
	StartUnseen
)

// Dur returns how long the frame took.
func (f *Frame) Dur() trace.Nanos { return f.Span.Dur() - f.Span.OverlapAll(f.Pauses) }

// Frames lists the frames that the views of all processes drew, by start time.
func Frames(t *trace.Trace) []Frame {
	finder := frameFinder{t: t, byID: map[frameKey]int{}}
	for _, id := range t.SlicesNamed(func(name string) bool {
		return strings.HasPrefix(name, doFrameName) || strings.HasPrefix(name, drawFrameName)
	}) {
		finder.addSlice(id)
	}
	finder.addTimeline()
	frames := slices.DeleteFunc(finder.frames, func(f Frame) bool {
		return len(f.Actual) == 0 && (f.DoFrame == trace.NoSlice || len(f.Draws) == 0)
	})
	for i := range frames {
		frames[i].measure(t)
	}
	slices.SortStableFunc(frames, func(a, b Frame) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	return frames
}

type frameKey struct {
	process trace.ProcessID
	id      int64
}

type frameFinder struct {
	t      *trace.Trace
	frames []Frame
	// byID has the position of the latest frame with each id. Under id 0 that is the process's latest
	// doFrame, which owns the draws that follow it.
	byID map[frameKey]int
}

func (f *frameFinder) start(key frameKey) *Frame {
	f.byID[key] = len(f.frames)
	f.frames = append(f.frames, Frame{ID: key.id, Process: key.process, DoFrame: trace.NoSlice, FirstDoFrame: trace.NoSlice, Expected: trace.NoSlice})
	return &f.frames[len(f.frames)-1]
}

func (f *frameFinder) find(key frameKey) *Frame {
	if i, ok := f.byID[key]; ok {
		return &f.frames[i]
	}
	return f.start(key)
}

func (f *frameFinder) addSlice(slice trace.SliceID) {
	name, process := f.t.SliceName(slice), f.t.SliceProcess(slice)
	id, ok := frameID(name)
	if !ok || process == trace.NoProcess || f.t.SliceThread(slice) == trace.NoThread {
		return
	}
	key := frameKey{process, id}
	switch {
	case strings.HasPrefix(name, drawFrameName):
		frame := f.find(key)
		frame.Draws = append(frame.Draws, slice)
	case id != 0 || onMainThread(f.t, slice):
		switch frame := f.find(key); {
		case id == 0, frame.DoFrame != trace.NoSlice && f.t.Slices.Start(slice)-f.t.Slices.Start(frame.DoFrame) > idReuse:
			frame = f.start(key)
			fallthrough
		case frame.DoFrame == trace.NoSlice:
			frame.DoFrame, frame.FirstDoFrame = slice, slice
		case traverses(f.t, slice) && !traverses(f.t, frame.DoFrame):
			// Each UI thread of a process runs a doFrame for the same vsync. Keep the one that drew.
			frame.DoFrame = slice
		}
	}
}

// idReuse is the gap after which a vsync id stands for a new frame, as in a trace joined from several.
const idReuse = 1e9

func traverses(t *trace.Trace, doFrame trace.SliceID) bool {
	return slices.ContainsFunc(t.Descendants(doFrame), func(id trace.SliceID) bool { return t.SliceName(id) == "traversal" })
}

// frameID returns the vsync id in a slice's name, or 0 for a bare name. It returns false for the
// likes of "Choreographer#doFrame - resynced to 12", and for ids that stand for no vsync.
func frameID(name string) (int64, bool) {
	if name == doFrameName || name == drawFrameName {
		return 0, true
	}
	_, rest, _ := strings.Cut(name, " ")
	// Some vendors append their own text to the id, with or without a space.
	id, err := strconv.ParseInt(strings.TrimSuffix(rest, strings.TrimLeft(rest, "0123456789")), 10, 64)
	return id, err == nil && id > 0
}

func (f *frameFinder) addTimeline() {
	// The timeline's id is that of the first frame to use it. Only a trace joined from several has more.
	for i := range slices.Backward(f.frames) {
		f.byID[frameKey{f.frames[i].Process, f.frames[i].ID}] = i
	}
	for _, entry := range f.t.Timeline.All() {
		if entry.IsDisplay || entry.SurfaceToken <= 0 || entry.Process == trace.NoProcess {
			continue
		}
		frame := f.find(frameKey{entry.Process, entry.SurfaceToken})
		if entry.Actual {
			frame.Actual = append(frame.Actual, entry.Slice)
			frame.Jank |= entry.Jank
		} else if frame.Expected == trace.NoSlice {
			frame.Expected = entry.Slice
		}
	}
}

func (f *Frame) measure(t *trace.Trace) {
	var first trace.SliceID
	parts := f.Actual
	unfinished := func(id trace.SliceID) bool { return t.Slices.At(id).Dur == trace.Unfinished }
	if f.DoFrame != trace.NoSlice && len(f.Draws) > 0 && (len(parts) == 0 || slices.ContainsFunc(parts, unfinished)) {
		parts, first = f.Draws, f.DoFrame
	} else {
		first = parts[0]
	}
	f.Span.Start = min(t.Slices.Start(first), t.Slices.Start(parts[0]))
	for _, id := range parts {
		f.Span.End = max(f.Span.End, t.SliceSpan(id).End)
	}
	f.Unfinished = slices.ContainsFunc(parts, unfinished)
}

// DrawnAt returns when the app had drawn the frame's first window, or without slices when the frame ended.
func (f *Frame) DrawnAt(t *trace.Trace) trace.Nanos {
	if len(f.Draws) == 0 {
		return f.Span.End
	}
	return t.SliceSpan(f.Draws[0]).End
}

// withoutLostEnds takes the slices whose end was lost out of the frames. A frame that the timeline
// has is still measured by that.
func withoutLostEnds(t *trace.Trace, frames []Frame, lost *LostEnds) []Frame {
	for i := range frames {
		frames[i].dropLostEnds(t, lost)
	}
	return frames
}

func (f *Frame) dropLostEnds(t *trace.Trace, lost *LostEnds) {
	lostDoFrame := f.DoFrame != trace.NoSlice && lost.Has(f.DoFrame)
	if !lostDoFrame && !slices.ContainsFunc(f.Draws, lost.Has) {
		return
	}
	f.DoFrame, f.FirstDoFrame, f.Draws = trace.NoSlice, trace.NoSlice, nil
	if len(f.Actual) > 0 {
		f.Span = trace.Span{}
		f.measure(t)
		return
	}
	f.Span.End, f.Pauses, f.Unfinished, f.Untimed = f.Span.Start, nil, true, EndLost
}

// HasActualTimeline reports whether a trace has any slice of the actual timeline, which is how
// Perfetto chooses its way of finding frames.
func HasActualTimeline(t *trace.Trace) bool {
	for _, entry := range t.Timeline.All() {
		if entry.Actual {
			return true
		}
	}
	return false
}
