package startup

import (
	"fmt"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/breakdown"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// Loading is the time from an app's first frame until it said that it was fully drawn.
type Loading struct {
	Ts  int64          `json:"ts_ns"`
	Dur units.Duration `json:"duration_ms"`
	// Breakdown is that of the main thread, which is often idle while it waits for the content.
	breakdown.Breakdown
	// Meanwhile are the longest slices that the app's other threads, or its asynchronous sections,
	// began and ended in that time.
	Meanwhile []finding.Work `json:"meanwhile,omitempty"`
}

func explainLoading(s *analysis.Scope, main trace.ThreadID, launch Launch) *Loading {
	if launch.InitialDisplay == nil || launch.FullDisplay == nil || *launch.FullDisplay <= *launch.InitialDisplay {
		return nil
	}
	span := trace.Span{Start: launch.Ts + int64(*launch.InitialDisplay), End: launch.Ts + int64(*launch.FullDisplay)}
	return &Loading{
		Ts: span.Start, Dur: units.Duration(span.Dur()), Breakdown: breakdown.Of(s, path.On(main, span)),
		Meanwhile: breakdown.Meanwhile(s, main, span, trace.Span{Start: launch.Ts, End: span.End}),
	}
}

// episode has the main thread wait for its content, which is due.
func (l *Loading) episode(s *analysis.Scope, launch android.Startup, fullDisplay units.Duration) *finding.Episode {
	span := trace.Span{Start: l.Ts, End: l.Ts + int64(l.Dur)}
	return &finding.Episode{
		Meanwhile: func() []finding.Work { return l.Meanwhile },
		Kind:      finding.Loading, Finding: finding.Finding{ID: "full_display"}, Process: launch.Process, Span: span,
		Legs: []path.Leg{path.Due(s.Trace.Processes[launch.Process].MainThread, span)},
		Title: func() string {
			return fmt.Sprintf("%s was fully drawn %v after its start at %s, and %v after its first frame",
				nameOf(launch.Package, s.ProcessRef(launch.Process).User), fullDisplay, s.At(launch.Span.Start), l.Dur)
		},
	}
}
