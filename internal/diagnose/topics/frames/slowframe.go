package frames

import (
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/breakdown"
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
	breakdown.Breakdown
}

func (f judgedFrame) describe(s *analysis.Scope) Frame {
	frame := Frame{
		ProcessRef: s.ProcessRef(f.Process), ID: f.ID, Ts: f.Span.Start, Dur: f.dur(),
		Budget: f.budget, Late: units.Duration(f.Span.Start - f.due), Jank: f.kinds, Breakdown: breakdown.Of(s, f.legs(s.Trace)...),
	}
	if f.hasBothSlices() {
		began, handover, drawn := f.steps(s.Trace)
		frame.Delay, frame.UIThread = new(units.Duration(began-f.due)), new(units.Duration(handover-began))
		frame.RenderThread, frame.AfterDraw = new(units.Duration(drawn-handover)), new(units.Duration(max(0, f.Span.End-drawn)))
	}
	return frame
}
