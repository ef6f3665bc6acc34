package startup

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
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
	Meanwhile []Phase `json:"meanwhile,omitempty"`
}

func explainLoading(s *analysis.Scope, main trace.ThreadID, launch Launch) *Loading {
	if launch.InitialDisplay == nil || launch.FullDisplay == nil || *launch.FullDisplay <= *launch.InitialDisplay {
		return nil
	}
	span := trace.Span{Start: launch.Ts + int64(*launch.InitialDisplay), End: launch.Ts + int64(*launch.FullDisplay)}
	return &Loading{
		Ts: span.Start, Dur: units.Duration(span.Dur()), Breakdown: breakdown.Of(s, path.On(main, span)),
		Meanwhile: workElsewhere(s, main, launch.Ts, span),
	}
}

// workElsewhere sums what began after the launch and was over by the end of the span, within the span.
// What outlasts it cannot have been waited for.
func workElsewhere(s *analysis.Scope, main trace.ThreadID, launched trace.Nanos, span trace.Span) []Phase {
	const listed = 3
	t, process := s.Trace, s.Trace.Threads[main].Process
	var work tally.ByKey[string, Phase]
	add := func(name string, dur units.Duration) {
		phase, _ := work.At(name)
		phase.Name, phase.Dur = name, phase.Dur+dur
	}
	isAwaited := func(id trace.SliceID) bool {
		slice := t.Slices.At(id)
		return slice.Dur > 0 && slice.TS >= launched && slice.TS+slice.Dur <= span.End && slice.TS+slice.Dur > span.Start
	}
	for _, thread := range t.Processes[process].Threads {
		if thread == main || android.IsPlatformThread(t.Threads[thread].Name) {
			continue
		}
		var legs []path.Leg
		for _, id := range slices.DeleteFunc(s.Outermost(thread), func(id trace.SliceID) bool { return !isAwaited(id) }) {
			legs = append(legs, path.Leg{Thread: thread, Span: t.SliceSpan(id).Clip(span), IsOwnTime: true})
		}
		for _, share := range breakdown.Of(s, legs...).Slices {
			add(share.Name, share.Self)
		}
	}
	for _, track := range t.ProcessTracks(process) {
		for _, id := range t.TrackSlices(track) {
			if t.Tracks[track].Type == trace.AsyncTrack && isAwaited(id) {
				add(s.Paths.WorkName(id), units.Duration(t.SliceSpan(id).Overlap(span)))
			}
		}
	}
	phases := slices.DeleteFunc(work.List(), func(p Phase) bool { return p.Dur < units.Duration(span.Dur())/10 })
	return tally.GreatestFirst(phases, listed, func(p Phase) units.Duration { return p.Dur })
}

// episode has the main thread wait for its content, which is due. A spinner's frames wake it first, and so hide
// whom it waits for; what the app did meanwhile then has to stand in.
func (l *Loading) episode(s *analysis.Scope, launch android.Startup, fullDisplay units.Duration) *finding.Episode {
	span := trace.Span{Start: l.Ts, End: l.Ts + int64(l.Dur)}
	e := &finding.Episode{
		Kind: finding.Loading, Finding: finding.Finding{ID: "full_display"}, Process: launch.Process, Span: span,
		Legs: []path.Leg{path.Due(s.Trace.Processes[launch.Process].MainThread, span)},
		Title: func() string {
			return fmt.Sprintf("%s was fully drawn %v after its start at %s, and %v after its first frame",
				nameOf(launch.Package, s.ProcessRef(launch.Process).User), fullDisplay, s.At(launch.Span.Start), l.Dur)
		},
	}
	var texts []string
	for _, work := range l.Meanwhile {
		texts, e.Culprits = append(texts, fmt.Sprintf("%s (%v)", work.Name, work.Dur)), append(e.Culprits, work.Name)
	}
	if len(texts) > 0 {
		e.Causes = []string{"Meanwhile the app was in " + prose.JoinAnd(texts) + "."}
	}
	if len(texts) > 0 && l.States.Mostly() != "running" {
		e.Advice = "Start that work earlier, or show cached content first."
	}
	return e
}
