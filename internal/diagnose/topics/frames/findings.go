package frames

import (
	"cmp"
	"fmt"
	"math"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/model/trace"
)

// maxSmoothFrames bounds the frames of a process that its janky ones are set against.
const maxSmoothFrames = 60

// JankCause is the janky frames of one process that were late for one reason.
type JankCause struct {
	analysis.ProcessRef
	Cause string `json:"cause"`
	// Count includes Followers, which were late only through time that something before them took.
	Count     int `json:"count"`
	Followers int `json:"follower_count,omitempty"`
	// Late sums how late the others were.
	Late units.Duration `json:"late_ms"`
	// Each is the cause's mean time in one of them, and Smooth in a smooth frame. Both are nil if the
	// app was not at fault, and Smooth is if no frame was smooth.
	Each   *units.Duration `json:"each_ms,omitempty"`
	Smooth *units.Duration `json:"smooth_ms,omitempty"`
	// Ts is the start of the first.
	Ts int64 `json:"ts_ns"`

	time units.Duration
}

// explain makes an episode of each frame that the app drew late, and fills the table of causes afterwards.
func (r *Result) explain(s *analysis.Scope, out *analysis.Output, frames []judgedFrame) {
	populations := populationsOf(s.Trace, frames)
	episodes := map[int]*finding.Episode{}
	var missed tally.ByKey[trace.ProcessID, []judgedFrame]
	for i, frame := range frames {
		switch {
		case frame.kinds == "":
		case frame.byApp || frame.lateness() > 0:
			episodes[i] = frame.episode(s, populations[frame.Process])
			out.Explain(episodes[i])
		default:
			own, _ := missed.At(frame.Process)
			*own = append(*own, frame)
		}
	}
	for _, own := range missed.List() {
		out.Find(missedScreen(s, own, populations[own[0].Process]))
	}
	out.AfterDiagnosis(func() { r.Causes = causesOf(s, frames, episodes) })
}

// populationsOf takes each process's smooth frames from all over the window.
func populationsOf(t *trace.Trace, frames []judgedFrame) map[trace.ProcessID]*finding.Population {
	populations, smooth := map[trace.ProcessID]*finding.Population{}, map[trace.ProcessID][]judgedFrame{}
	for _, frame := range frames {
		population := cmp.Or(populations[frame.Process], &finding.Population{})
		populations[frame.Process], population.Count = population, population.Count+1
		if frame.kinds != "" {
			population.Late++
		} else {
			smooth[frame.Process] = append(smooth[frame.Process], frame)
		}
	}
	for process, all := range smooth {
		var some []judgedFrame
		for i := 0; i < len(all); i += 1 + len(all)/maxSmoothFrames {
			some = append(some, all[i])
		}
		for _, frame := range tally.GreatestFirst(some, len(some), judgedFrame.took) {
			if legs := frame.legs(t); len(legs) > 0 {
				populations[process].Smooth = append(populations[process].Smooth, legs)
			}
		}
	}
	return populations
}

func (f judgedFrame) episode(s *analysis.Scope, population *finding.Population) *finding.Episode {
	e := &finding.Episode{
		Kind: finding.Frame, Finding: finding.Finding{ID: "slow_frame"},
		Process: f.Process, Legs: f.legs(s.Trace), Span: f.whole(), Budget: f.budget, Population: population,
		Title: func() string {
			return fmt.Sprintf("A frame%s at %s took %v from its vsync, with a budget of %v", s.Diagnoser.Of(f.Process), s.At(f.due), f.took(), f.budget)
		},
	}
	// SurfaceFlinger may report a frame from long before the recording.
	e.IsQuiet = s.Evidence.Has(evidence.Scheduling) && e.Span.End < s.Trace.FtraceSpan().Start-int64(units.Second)
	for _, journey := range s.Events.Journeys() {
		if !journey.IsLatency() && journey.Process == f.Process && journey.Span.Overlap(e.Span) > 0 {
			e.Causes = []string{"The user was in the journey " + journey.Name + "."}
		}
	}
	return e
}

// missedScreen tells of one process's frames that it drew in time.
func missedScreen(s *analysis.Scope, frames []judgedFrame, population *finding.Population) finding.Finding {
	const habit, mediumShare = 5, 20
	first, process, kinds := frames[0], s.ProcessRef(frames[0].Process), jankKinds(frames)
	f := finding.Finding{
		ID: "slow_frame", Severity: finding.Low, Reach: finding.OnUIThread, Ts: first.due, Dur: first.took(), Pid: process.Pid, Tid: process.Pid,
		Summary: fmt.Sprintf("%s of %s%s: drawn in time, but missed the screen (%s).",
			units.Number(len(frames)), units.Count(population.Late, "janky frame"), s.Of(process), kinds[0].Kind),
	}
	share := units.Share(len(frames), population.Count)
	f.Causes = []string{fmt.Sprintf("That is %v of the %s drawn. The fault is SurfaceFlinger's or the display's.", share, units.Count(population.Count, "frame"))}
	if len(frames) >= habit {
		f.ID = "jank"
		if s.Diagnoser.IsInFront(first.Process) {
			f.Severity, f.Reach = finding.Grade(share, mediumShare, math.MaxFloat64), finding.Felt
		}
	}
	return f
}

func causesOf(s *analysis.Scope, frames []judgedFrame, episodes map[int]*finding.Episode) []JankCause {
	const listed = 10
	type key struct {
		process trace.ProcessID
		phrase  string
	}
	var causes tally.ByKey[key, JankCause]
	for i, frame := range frames {
		if frame.kinds == "" {
			continue
		}
		e, phrase := episodes[i], "drawn in time, but missed the screen"+prose.After(" (", frame.kinds+")")
		if e != nil {
			phrase = cmp.Or(e.Outcome.Phrase, "the trace does not show why")
		}
		cause, isNew := causes.At(key{frame.Process, phrase})
		if isNew {
			cause.ProcessRef, cause.Cause, cause.Ts = s.ProcessRef(frame.Process), phrase, frame.Span.Start
		}
		cause.Count++
		switch {
		case e == nil:
		case e.Outcome.IsFollower:
			cause.Followers++
		default:
			cause.Late, cause.time = cause.Late+max(0, frame.lateness()), cause.time+e.Outcome.Time
			if cause.time > 0 {
				cause.Each = new(cause.time / units.Duration(cause.Count-cause.Followers))
			}
			if cause.time > 0 && len(e.Population.Smooth) > 0 {
				cause.Smooth = new(e.Outcome.Usual)
			}
		}
	}
	return tally.GreatestFirst(causes.List(), listed, func(c JankCause) units.Duration { return c.Late })
}
