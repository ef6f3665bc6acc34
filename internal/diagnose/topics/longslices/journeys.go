package longslices

import (
	"fmt"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// explainJourneys follows each of Android's journeys that is judged by its length, back from the thread that ended it.
func explainJourneys(s *analysis.Scope, out *analysis.Output) {
	for _, journey := range s.Events.Journeys() {
		if !journey.IsLatency() || !s.Covers(journey.Process) || !s.Holds(journey.Span.Start) {
			continue
		}
		e := &finding.Episode{
			Kind: finding.Journey, Finding: finding.Finding{ID: "slow_journey"}, Process: journey.Process, Span: journey.Span,
			Title: func() string {
				return fmt.Sprintf("The journey %s%s at %s took %v",
					journey.Name, s.Diagnoser.Of(journey.Process), s.At(journey.Span.Start), units.Duration(journey.Span.Dur()))
			},
		}
		if ender := android.RunningAt(s.Trace, journey.Process, journey.Span.End); ender != trace.NoThread {
			e.Legs = []path.Leg{path.Due(ender, journey.Span)}
		}
		out.Explain(e)
	}
}

// explainWindow says where the app's main thread spent the time that the user asked about.
func explainWindow(s *analysis.Scope, out *analysis.Output) {
	for _, process := range s.Processes {
		main := s.Trace.Processes[process].MainThread
		if !s.Narrowed || main == trace.NoThread || !s.IsUIThread(main) || !s.Diagnoser.IsInFront(process) {
			continue
		}
		out.Explain(&finding.Episode{
			Kind: finding.Window, Finding: finding.Finding{ID: "window"}, Process: process, Span: s.Window, Legs: []path.Leg{path.On(main, s.Window)},
			Title: func() string {
				return fmt.Sprintf("The window is %v of the main thread%s", s.Length(), s.Diagnoser.Of(process))
			},
		})
	}
}
