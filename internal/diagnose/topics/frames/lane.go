package frames

import (
	"fmt"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/render/doc"
)

// laneOf draws a process's frames, each from when it was due, under their deadlines.
func laneOf(frames []judgedFrame) analysis.LaneMaker {
	// More lines than this would hide what they cross.
	const mostDeadlines = 12
	return func(process trace.ProcessID, span trace.Span) doc.Lane {
		lane := doc.Lane{Name: "Frames"}
		var deadlines, missed []doc.Piece
		var rowEnds []trace.Nanos
		for _, f := range frames {
			if f.Process != process || f.whole().Overlap(span) == 0 {
				continue
			}
			row := 0
			for row < len(rowEnds) && rowEnds[row] > f.due {
				row++
			}
			if row == len(rowEnds) {
				rowEnds = append(rowEnds, 0)
			}
			rowEnds[row] = f.Span.End
			piece := doc.Piece{
				Ts: f.due, Dur: units.Duration(f.whole().Dur()), Depth: 1 + row, Name: "frame", Colour: "fine",
				Detail: fmt.Sprintf("from its vsync, with a budget of %v", f.budget),
			}
			deadline := doc.Piece{Ts: f.due + int64(f.budget), Name: "deadline", Colour: doc.Deadline}
			if f.kinds != "" {
				piece.Name, piece.Colour = "janky frame: "+f.kinds, "missed"
				missed = append(missed, deadline)
			}
			lane.Pieces, deadlines = append(lane.Pieces, piece), append(deadlines, deadline)
		}
		if len(deadlines) > mostDeadlines {
			deadlines = missed
		}
		if len(deadlines) <= mostDeadlines {
			lane.Pieces = append(lane.Pieces, deadlines...)
		}
		return lane
	}
}
