package analysis

import (
	"fmt"

	"github.com/capture/capture/internal/trace"
)

// Frame is one janky frame.
type Frame struct {
	ProcessRef
	// ID is the vsync id, from Android 12.
	ID  int64    `json:"id,omitempty"`
	Ts  int64    `json:"ts_ns"`
	Dur Duration `json:"duration_ms"`
	// Budget is the time that it was given, and Late how long after its vsync it began.
	Budget Duration `json:"budget_ms"`
	Late   Duration `json:"late_start_ms,omitempty"`
	Jank   string   `json:"jank"`
	// The time from the vsync to the frame's end splits into these: the UI thread being busy with
	// something else, its work on the frame, the render thread's work after that, and the GPU and
	// buffer queue. They are absent without the app's slices.
	Delay        *Duration `json:"start_delay_ms,omitempty"`
	UIThread     *Duration `json:"ui_thread_ms,omitempty"`
	RenderThread *Duration `json:"render_thread_ms,omitempty"`
	AfterDraw    *Duration `json:"after_draw_ms,omitempty"`
	// Breakdown follows the UI thread from the vsync until it hands the frame over, and then the
	// render thread.
	Breakdown
}

func (b blamer) frame(f judgedFrame) Frame {
	frame := Frame{
		ProcessRef: b.processRef(f.Process), ID: f.ID, Ts: f.Span.Start, Dur: f.dur(),
		Budget: f.budget, Late: Duration(f.Span.Start - f.due), Jank: f.kinds,
	}
	whole := trace.Span{Start: f.due, End: f.Span.End}
	if f.DoFrame == trace.NoSlice || len(f.Draws) == 0 {
		frame.Breakdown = b.breakdown(b.legsWithoutSlices(f, whole)...)
		return frame
	}
	doFrame := clip(b.t.SliceSpan(f.DoFrame), whole)
	draws := trace.Span{Start: b.t.SliceSpan(f.Draws[0]).Start, End: b.t.SliceSpan(f.Draws[len(f.Draws)-1]).End}
	draws = clip(draws, trace.Span{Start: doFrame.Start, End: whole.End})
	// A render thread that is busy with the previous frame starts after doFrame has ended.
	handover := min(draws.Start, doFrame.End)
	frame.Delay, frame.UIThread = new(Duration(doFrame.Start-whole.Start)), new(Duration(handover-doFrame.Start))
	frame.RenderThread, frame.AfterDraw = new(Duration(draws.End-handover)), new(Duration(max(0, whole.End-draws.End)))
	frame.Breakdown = b.breakdown(
		leg{b.t.SliceThread(f.DoFrame), trace.Span{Start: whole.Start, End: handover}},
		leg{b.t.SliceThread(f.Draws[0]), trace.Span{Start: handover, End: draws.End}},
	)
	return frame
}

// legsWithoutSlices follows a frame that only the timeline shows in full. The main thread's last
// waking of the render thread stands for the handover.
func (b blamer) legsWithoutSlices(f judgedFrame, whole trace.Span) []leg {
	process := &b.t.Processes[f.Process]
	switch {
	case len(f.Draws) > 0:
		return []leg{{b.t.SliceThread(f.Draws[0]), whole}}
	case f.DoFrame != trace.NoSlice:
		return []leg{{b.t.SliceThread(f.DoFrame), whole}}
	case process.MainThread == trace.NoThread:
		return nil
	}
	render := leg{trace.NoThread, trace.Span{Start: whole.End, End: whole.End}}
	for _, thread := range process.Threads {
		if b.t.Threads[thread].Name != "RenderThread" {
			continue
		}
		for _, id := range b.t.StatesOverlapping(thread, f.Span) {
			if state := b.t.States.At(id); state.Waker() == process.MainThread && state.TS >= f.Span.Start {
				render.thread, render.span.Start = thread, state.TS
			}
		}
	}
	legs := []leg{{process.MainThread, trace.Span{Start: whole.Start, End: render.span.Start}}}
	if render.thread != trace.NoThread {
		legs = append(legs, render)
	}
	return legs
}

func (b blamer) frameFinding(f judgedFrame, frame Frame) Finding {
	took := frame.Late + frame.Dur
	late := ""
	if frame.Late >= took/5 {
		late = fmt.Sprintf("began %v late and ", frame.Late)
	}
	finding := Finding{
		ID: "slow_frame", Severity: grade(took, 50*Millisecond, 200*Millisecond),
		Summary: fmt.Sprintf("A frame%s at %s %stook %v, with a budget of %v.", b.of(frame.ProcessRef), b.at(frame.Ts), late, frame.Dur, frame.Budget),
		Ts:      f.due, Dur: took, Pid: frame.Pid, Tid: frame.Pid, extent: frameExtent,
	}
	if !f.byApp && took <= frame.Budget {
		finding.Summary = fmt.Sprintf("A frame%s at %s was ready in %v, in good time, but missed the screen (%s).",
			b.of(frame.ProcessRef), b.at(frame.Ts), frame.Dur, frame.Jank)
		return finding
	}
	if frame.AfterDraw != nil && *frame.AfterDraw >= took/3 {
		finding.Causes = []string{fmt.Sprintf("The GPU and the buffer queue took %v after the app had drawn it.", *frame.AfterDraw)}
	}
	finding.Causes = append(finding.Causes, frame.causes("It")...)
	if len(finding.Causes) == 0 {
		finding.Causes = []string{"The trace has neither slices nor thread states for it, so it cannot say why."}
	}
	return finding
}
