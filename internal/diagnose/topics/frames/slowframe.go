package frames

import (
	"github.com/capture/capture/internal/model/android"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/blame"
	"github.com/capture/capture/internal/model/trace"
)

// Frame is one janky frame.
type Frame struct {
	analysis.ProcessRef
	// ID is the vsync id, from Android 12.
	ID  int64          `json:"id,omitempty"`
	Ts  int64          `json:"ts_ns"`
	Dur units.Duration `json:"duration_ms"`
	// Budget is the time that it was given, and Late how long after its vsync it began.
	Budget units.Duration `json:"budget_ms"`
	Late   units.Duration `json:"late_start_ms,omitempty"`
	Jank   string         `json:"jank"`
	// The time from the vsync to the frame's end splits into these: the UI thread being busy with
	// something else, its work on the frame, the render thread's work after that, and the GPU and
	// buffer queue. They are absent without the app's slices.
	Delay        *units.Duration `json:"start_delay_ms,omitempty"`
	UIThread     *units.Duration `json:"ui_thread_ms,omitempty"`
	RenderThread *units.Duration `json:"render_thread_ms,omitempty"`
	AfterDraw    *units.Duration `json:"after_draw_ms,omitempty"`
	// Breakdown follows the UI thread from the vsync until it hands the frame over, and then the
	// render thread.
	blame.Breakdown
}

// path is the way that a frame took from its vsync: the UI thread until it handed the frame over, the
// render thread, and then the GPU.
type path struct {
	stretches []blame.Stretch
	// began, handover and drawn are 0 without the app's slices.
	began, handover, drawn trace.Nanos
}

func pathOf(b blame.Blamer, f judgedFrame) path {
	whole := f.whole()
	if f.DoFrame == trace.NoSlice || len(f.Draws) == 0 {
		return path{stretches: stretchesWithoutSlices(b, f, whole)}
	}
	doFrame := b.Trace.SliceSpan(f.DoFrame).Clip(whole)
	draws := trace.Span{Start: b.Trace.SliceSpan(f.Draws[0]).Start, End: b.Trace.SliceSpan(f.Draws[len(f.Draws)-1]).End}
	draws = draws.Clip(trace.Span{Start: doFrame.Start, End: whole.End})
	// A render thread that is busy with the previous frame starts after doFrame has ended.
	handover := min(draws.Start, doFrame.End)
	return path{began: doFrame.Start, handover: handover, drawn: draws.End, stretches: []blame.Stretch{
		blame.On(b.Trace.SliceThread(f.DoFrame), trace.Span{Start: whole.Start, End: handover}),
		blame.On(b.Trace.SliceThread(f.Draws[0]), trace.Span{Start: handover, End: draws.End}),
	}}
}

func explainFrame(b blame.Blamer, f judgedFrame) Frame {
	way := pathOf(b, f)
	frame := Frame{
		ProcessRef: b.ProcessRef(f.Process), ID: f.ID, Ts: f.Span.Start, Dur: f.dur(),
		Budget: f.budget, Late: units.Duration(f.Span.Start - f.due), Jank: f.kinds, Breakdown: b.Breakdown(way.stretches...),
	}
	if way.drawn != 0 {
		frame.Delay, frame.UIThread = new(units.Duration(way.began-f.due)), new(units.Duration(way.handover-way.began))
		frame.RenderThread, frame.AfterDraw = new(units.Duration(way.drawn-way.handover)), new(units.Duration(max(0, f.Span.End-way.drawn)))
	}
	return frame
}

// stretchesWithoutSlices follows a frame that only the timeline shows in full. The main thread's last
// waking of the render thread stands for the handover.
func stretchesWithoutSlices(b blame.Blamer, f judgedFrame, whole trace.Span) []blame.Stretch {
	process := &b.Trace.Processes[f.Process]
	switch {
	case len(f.Draws) > 0:
		var stretches []blame.Stretch
		for _, span := range trace.Without([]trace.Span{whole}, f.Pauses) {
			stretches = append(stretches, blame.On(b.Trace.SliceThread(f.Draws[0]), span))
		}
		return stretches
	case f.DoFrame != trace.NoSlice:
		return []blame.Stretch{blame.On(b.Trace.SliceThread(f.DoFrame), whole)}
	case process.MainThread == trace.NoThread:
		return nil
	}
	render := blame.On(trace.NoThread, trace.Span{Start: whole.End, End: whole.End})
	for _, thread := range process.Threads {
		if b.Trace.Threads[thread].Name != android.RenderThread {
			continue
		}
		for _, id := range b.Trace.StatesOverlapping(thread, f.Span) {
			if state := b.Trace.States.At(id); state.Waker() == process.MainThread && state.TS >= f.Span.Start {
				render.Thread, render.Span.Start = thread, state.TS
			}
		}
	}
	stretches := []blame.Stretch{blame.On(process.MainThread, trace.Span{Start: whole.Start, End: render.Span.Start})}
	if render.Thread != trace.NoThread {
		stretches = append(stretches, render)
	}
	return stretches
}
