package frames

import (
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/breakdown"
	"github.com/capture/capture/internal/diagnose/path"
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
	breakdown.Breakdown

	// own is Breakdown from when it began, and before says what kept it from beginning. That may be "".
	own    breakdown.Breakdown
	before string
}

// leastLate is how long after its vsync a frame may begin without that being worth a word.
const leastLate = units.Millisecond

// began is when the app took the frame up.
func (f judgedFrame) began(t *trace.Trace) trace.Nanos {
	if f.DoFrame != trace.NoSlice {
		return t.SliceSpan(f.DoFrame).Clip(f.whole()).Start
	}
	return f.Span.Start
}

// split parts a frame's legs where it began, if that was late. What its thread did until then was other work.
func (f judgedFrame) split(t *trace.Trace) (before, own []path.Leg) {
	legs, began := f.legs(t), f.began(t)
	if units.Duration(began-f.due) < leastLate {
		return nil, legs
	}
	return path.Within(legs, trace.Span{Start: f.due, End: began}), path.Within(legs, trace.Span{Start: began, End: f.Span.End})
}

// heldUpBy says what the time before a frame began went to: mostly an earlier frame, or else a slice.
func (f judgedFrame) heldUpBy(s *analysis.Scope, before []path.Leg, all []judgedFrame) string {
	wait := path.SpanOf(before)
	for _, other := range all {
		if other.Process == f.Process && other.Frame != f.Frame && analysis.IsMost(units.Duration(other.Span.Overlap(wait)), units.Duration(wait.Dur())) {
			return "the frame at " + s.At(other.Span.Start)
		}
	}
	if culprit := breakdown.Of(s, before...).Culprit(); culprit != breakdown.NoSliceName {
		return culprit
	}
	return ""
}

func (f judgedFrame) describe(s *analysis.Scope, row int, all []judgedFrame) Frame {
	frame := Frame{
		ProcessRef: s.ProcessRef(f.Process), ID: f.ID, Ts: f.Span.Start, Dur: f.dur(),
		Budget: f.budget, Late: units.Duration(f.Span.Start - f.due), Jank: f.kinds, Breakdown: breakdown.OfRow(s, row, f.legs(s.Trace)...),
	}
	frame.own = frame.Breakdown
	if before, own := f.split(s.Trace); len(before) > 0 {
		frame.own, frame.before = breakdown.Of(s, own...), f.heldUpBy(s, before, all)
	}
	if f.hasBothSlices() {
		began, handover, drawn := f.steps(s.Trace)
		frame.Delay, frame.UIThread = new(units.Duration(began-f.due)), new(units.Duration(handover-began))
		frame.RenderThread, frame.AfterDraw = new(units.Duration(drawn-handover)), new(units.Duration(max(0, f.Span.End-drawn)))
	}
	return frame
}
