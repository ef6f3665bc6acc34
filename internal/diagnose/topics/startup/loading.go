package startup

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/blame"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// Loading is the time from an app's first frame until it said that it was fully drawn.
type Loading struct {
	Ts  int64          `json:"ts_ns"`
	Dur units.Duration `json:"duration_ms"`
	// Breakdown is that of the main thread, which is often idle while it waits for the content.
	blame.Breakdown
	// Meanwhile are the longest slices that the app's other threads, or its asynchronous sections,
	// began and ended in that time.
	Meanwhile []Phase `json:"meanwhile,omitempty"`
}

func explainLoading(b blame.Blamer, main trace.ThreadID, launch Launch) *Loading {
	if launch.InitialDisplay == nil || launch.FullDisplay == nil || *launch.FullDisplay <= *launch.InitialDisplay {
		return nil
	}
	span := trace.Span{Start: launch.Ts + int64(*launch.InitialDisplay), End: launch.Ts + int64(*launch.FullDisplay)}
	return &Loading{
		Ts: span.Start, Dur: units.Duration(span.Dur()), Breakdown: b.Breakdown(blame.On(main, span)),
		Meanwhile: workElsewhere(b, main, launch.Ts, span),
	}
}

// workElsewhere sums what began after the launch and was over by the end of the span, within the span.
// What outlasts it cannot have been waited for.
func workElsewhere(b blame.Blamer, main trace.ThreadID, launched trace.Nanos, span trace.Span) []Phase {
	const listed = 3
	t, process := b.Trace, b.Trace.Threads[main].Process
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
		var stretches []blame.Stretch
		for _, id := range slices.DeleteFunc(b.Outermost(thread), func(id trace.SliceID) bool { return !isAwaited(id) }) {
			stretches = append(stretches, blame.On(thread, t.SliceSpan(id).Clip(span)))
		}
		for _, share := range b.Breakdown(stretches...).Slices {
			add(share.Name, share.Self)
		}
	}
	for _, track := range t.ProcessTracks(process) {
		for _, id := range t.TrackSlices(track) {
			if t.Tracks[track].Type == trace.AsyncTrack && isAwaited(id) {
				add(b.WorkName(id), units.Duration(t.SliceSpan(id).Overlap(span)))
			}
		}
	}
	phases := slices.DeleteFunc(work.List(), func(p Phase) bool { return p.Dur < units.Duration(span.Dur())/10 })
	return tally.GreatestFirst(phases, listed, func(p Phase) units.Duration { return p.Dur })
}

// causes puts the work of other threads first if the main thread was mostly idle.
func (l *Loading) causes() []string {
	causes := l.Causes("The main thread")
	var texts []string
	for _, work := range l.Meanwhile {
		texts = append(texts, fmt.Sprintf("%s (%v)", work.Name, work.Dur))
	}
	if len(texts) == 0 {
		return causes
	}
	meanwhile := "Meanwhile the app was in " + prose.JoinAnd(texts) + "."
	if l.isIdle() {
		return append([]string{meanwhile}, l.Details("The main thread")...)
	}
	return append(causes, meanwhile)
}

func (l *Loading) isIdle() bool {
	return l.Culprit() == blame.NoSliceName && l.States.Mostly() != "running"
}

func findSlowLoading(b blame.Blamer, out *analysis.Output, launch Launch) {
	loading := launch.Loading
	if loading == nil || loading.Dur < 200*units.Millisecond {
		return
	}
	f := analysis.Finding{
		ID: "full_display", Severity: analysis.Grade(loading.Dur, units.Second/2, 2*units.Second), Causes: loading.causes(),
		Summary: fmt.Sprintf("%s was fully drawn %v after its first frame, and %v after its start at %s.",
			launch.name(), loading.Dur, *launch.FullDisplay, b.At(launch.Ts)),
		Ts: loading.Ts, Dur: loading.Dur, Pid: launch.Pid, Tid: launch.Pid, Cost: loading.Dur, Culprits: loading.Culprits(),
	}
	switch {
	case !loading.isIdle():
		f.Advice = b.Advice(loading.Breakdown)
	case len(loading.Meanwhile) > 0:
		f.Culprits[0], f.Advice = loading.Meanwhile[0].Name, "Start that work earlier, or show cached content first."
	default:
		f.Cost = analysis.InBackground(loading.Dur) // it names no cause, so it follows those that do
	}
	out.Find(f)
}
