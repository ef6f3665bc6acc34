package frames

import (
	"fmt"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// Untimed is the frames of which the trace does not show how long they took.
type Untimed struct {
	Count  int    `json:"count"`
	Reason string `json:"reason"`
}

// untimedFrames leaves out the frames that were still under way when the trace ended.
func untimedFrames(s *analysis.Scope) Untimed {
	// No frame is still under way once its process has been starting others for this long.
	const longestOverlap = 500e6
	frames, lastStarts := s.Frames(), map[trace.ProcessID]trace.Nanos{}
	for _, frame := range frames {
		lastStarts[frame.Process] = frame.Span.Start
	}
	var endless, unseen int
	for _, frame := range frames {
		wasOvertaken := frame.Unfinished && lastStarts[frame.Process]-frame.Span.Start > longestOverlap
		switch {
		case !s.Covers(frame.Process):
		case frame.Untimed == android.EndLost, wasOvertaken:
			endless++
		case frame.Untimed == android.StartUnseen:
			unseen++
		}
	}
	if endless >= unseen {
		return Untimed{endless + unseen, "end marks are missing"}
	}
	return Untimed{endless + unseen, "only the queueing of the buffer is in the trace"}
}

// outweighs reports whether figures made from the other frames would mislead. A game's first frame is
// often untimed, so one alone does not.
func (u Untimed) outweighs(timed int) bool {
	return u.Count > 0 && timed == 0 || u.Count > max(1, timed/10)
}

func (u Untimed) clause(all int) string {
	return fmt.Sprintf("the duration of %s of %s is unknown: %s",
		units.Number(u.Count), units.Count(all, "frame"), u.Reason)
}

// timed counts the frames that have a duration.
func (f *Result) timed() int {
	if f.Untimed == nil {
		return f.Count
	}
	return f.Count - f.Untimed.Count
}
