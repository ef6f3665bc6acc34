// Package startup reports on how long the app's launches took, and why.
package startup

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capture/capture/internal/diagnose/breakdown"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

var (
	start   = metric.Subject{Name: "startup", Noun: "the start"}
	loading = metric.Subject{Name: "loading", Noun: "loading, from the start's end to full display,", IsSum: true}
)

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "startup", Title: "Startup", Analyze: analyze,
		Needs: path.Needs,
		Further: map[string]evidence.Kinds{
			"startup.running_ms": evidence.Scheduling, "startup.runnable_ms": evidence.Wakeups,
			"startup.sleeping_ms": evidence.Wakeups, "startup.uninterruptible_ms": evidence.Wakeups,
			"startup.full_display_ms": evidence.Slices | evidence.Frames,
		},
		Findings: finding.Catalogue{
			"startup":      "a start; medium from 500 ms cold, 200 ms warm or 150 ms hot, and high from three times that",
			"full_display": "200 ms from the first frame to `reportFullyDrawn`; medium from 500 ms, high from 2 s",
		},
		Metrics: metric.Catalogue{
			metric.Fact("startup.count", "launches of the app; the other metrics describe the first"),
			metric.Lower("startup.duration_ms", "from the intent to the first window being drawn, as the system measures it").Of(start),
			metric.Lower("startup.initial_display_ms", "from the intent to the end of the app's first frame").Of(start),
			metric.Lower("startup.full_display_ms", "from the intent to the end of the frame that follows reportFullyDrawn").Of(loading),
			metric.Lower("startup.running_ms", "the main thread's time in that state; IO is uninterruptible").Of(start),
			metric.Lower("startup.runnable_ms", "the main thread's time in that state; IO is uninterruptible").Of(start),
			metric.Lower("startup.sleeping_ms", "the main thread's time in that state; IO is uninterruptible").Of(start),
			metric.Lower("startup.uninterruptible_ms", "the main thread's time in that state; IO is uninterruptible").Of(start),
			metric.Lower("startup.from_bind_ms", "from bindApplication to the end of the first frame, in a cold start").Of(start),
		},
	}
}

// Result is the app's launches. The metrics describe the first.
type Result struct {
	Count int `json:"count"`
	// Launches are in time order. Of very many, the first and the slowest are kept.
	Launches []Launch `json:"launches"`
}

// Launch is one launch of an app.
type Launch struct {
	Package string `json:"package"`
	Pid     int    `json:"pid,omitempty"`
	User    int    `json:"user,omitempty"`
	// Type is cold, warm or hot, or "" if the trace does not show it.
	Type string         `json:"type,omitempty"`
	Ts   int64          `json:"ts_ns"`
	Dur  units.Duration `json:"duration_ms"`
	// Unfinished reports that the trace ended first, so that Dur is a lower bound.
	Unfinished bool `json:"unfinished,omitempty"`
	// Unmarked reports that the trace lacks the system's part, so that Ts is when bindApplication began.
	Unmarked bool `json:"unmarked,omitempty"`
	// FromBind runs from bindApplication to the end of the first frame.
	FromBind *units.Duration `json:"from_bind_ms,omitempty"`
	// InitialDisplay and FullDisplay run from Ts to the end of the first frame, and to the end of the
	// frame that follows reportFullyDrawn.
	InitialDisplay *units.Duration `json:"initial_display_ms,omitempty"`
	FullDisplay    *units.Duration `json:"full_display_ms,omitempty"`
	// Phases split Dur by the main thread's outermost slices, in time order.
	Phases []Phase `json:"phases,omitempty"`
	// Loading explains the time from InitialDisplay to FullDisplay.
	Loading *Loading `json:"until_full_display,omitempty"`
	// Breakdown is that of the main thread, from when it first had work.
	breakdown.Breakdown

	// isReported says that the app called reportFullyDrawn.
	isReported bool
}

// Phase is a step of a startup, such as bindApplication.
type Phase struct {
	Name string         `json:"name"`
	Dur  units.Duration `json:"duration_ms"`

	longest trace.Span
	// spans say when it ran.
	spans []trace.Span
}

// maxLaunches bounds the startups that get a breakdown.
const maxLaunches = 5

func analyze(s *analysis.Scope, out *analysis.Output) analysis.Result {
	own := s.Launches()
	if len(own) == 0 {
		reason := s.Evidence.Lacks("the trace has no launch of the app", evidence.Launches)
		if s.Narrowed {
			reason = "no launch of the app begins in the window"
		}
		out.Absent(reason)
		return nil
	}
	result := &Result{Count: len(own)}
	slowest := tally.GreatestFirst(slices.Clone(own[1:]), maxLaunches-1, func(s android.Startup) trace.Nanos { return s.Span.Dur() })
	for i, startup := range own {
		if i > 0 && !slices.Contains(slowest, startup) {
			continue
		}
		// What the process draws after its next launch is not this one's.
		until := s.Trace.Span.End + 1
		if next := slices.IndexFunc(own[i+1:], func(n android.Startup) bool { return n.Package == startup.Package }); next >= 0 {
			until = own[i+1+next].Span.Start
		}
		launch := explainLaunch(s, startup, until)
		result.Launches = append(result.Launches, launch)
		if launch.Loading != nil {
			out.Explain(launch.Loading.episode(s, startup, *launch.FullDisplay))
		}
	}
	measureStartup(s, out, result)
	explainStarts(s, out, own)
	outline(s, out, own[0], result.Launches[0].FullDisplay)
	return result
}

func explainLaunch(s *analysis.Scope, event android.Startup, until trace.Nanos) Launch {
	startup := Launch{
		Package: event.Package, Pid: s.ProcessRef(event.Process).Pid, User: s.ProcessRef(event.Process).User, Type: string(event.Type),
		Ts: event.Span.Start, Dur: units.Duration(event.Span.Dur()), Unfinished: event.Unfinished, Unmarked: event.Unmarked,
	}
	if event.Process == trace.NoProcess || s.Trace.Processes[event.Process].MainThread == trace.NoThread {
		return startup
	}
	main := s.Trace.Processes[event.Process].MainThread
	window := trace.Span{Start: event.Span.Start, End: until}
	startup.InitialDisplay = displayedAfter(s, event.Process, window, window.Start)
	for _, id := range s.Trace.SlicesStartingIn(s.Trace.Threads[main].Track, window) {
		if strings.HasPrefix(s.Trace.SliceName(id), "reportFullyDrawn") {
			startup.isReported = true
			startup.FullDisplay = fullDisplay(s, event, window, s.Trace.Slices.Start(id))
			startup.Loading = explainLoading(s, main, startup)
			break
		}
	}
	startup.FromBind = fromBind(s, main, event.Span, startup.InitialDisplay)
	own := path.On(main, trace.Span{Start: firstPart(s, main, event), End: event.Span.End})
	if end := s.Trace.ThreadEnd(main); end > own.Span.Start {
		own.Span.End = min(own.Span.End, end)
	}
	startup.Phases = phasesOf(s, own, event)
	startup.Breakdown = breakdown.Of(s, own)
	return startup
}

// fullDisplay returns the time to full display of a launch whose app called reportFullyDrawn, or nil.
func fullDisplay(s *analysis.Scope, launch android.Startup, window trace.Span, reported trace.Nanos) *units.Duration {
	// The system ends a launch within a few refreshes of the frame that completes it.
	const longestLag = 50 * units.Millisecond
	drawn, dur := displayedAfter(s, launch.Process, window, reported), units.Duration(launch.Span.Dur())
	switch {
	case reported >= launch.Span.End: // an app that reports after its last frame was fully drawn when it said so
		return cmp.Or(drawn, new(units.Duration(reported-window.Start)))
	case drawn != nil && (launch.Unfinished || *drawn >= dur-longestLag):
		return drawn
	case launch.Unfinished:
		return nil
	}
	return &dur // the system holds an early report back until the window is drawn
}

func fromBind(s *analysis.Scope, main trace.ThreadID, launch trace.Span, initialDisplay *units.Duration) *units.Duration {
	for _, id := range s.Trace.SlicesStartingIn(s.Trace.Threads[main].Track, launch) {
		if s.Trace.SliceName(id) == "bindApplication" && initialDisplay != nil {
			return new(*initialDisplay - units.Duration(s.Trace.Slices.Start(id)-launch.Start))
		}
	}
	return nil
}

// firstPart returns when the main thread's part of a startup began: when it was created or first
// left the sleep in which the launch found it.
func firstPart(s *analysis.Scope, main trace.ThreadID, event android.Startup) trace.Nanos {
	began := event.Span.End
	path.StatePieces(s.Trace, main, event.Span, func(id trace.StateID, piece trace.Span) {
		if id != trace.NoState && piece.Start < began &&
			(s.Trace.States.At(id).State != trace.Sleeping || s.Trace.SliceAt(s.Trace.Threads[main].Track, piece.Start) != trace.NoSlice) {
			began = piece.Start
		}
	})
	if began < event.Span.End {
		return began
	}
	if inside := s.Trace.SlicesStartingIn(s.Trace.Threads[main].Track, event.Span); len(inside) > 0 {
		return s.Trace.Slices.Start(inside[0])
	}
	return event.Span.Start
}

// displayedAfter returns the time from the window's start to the end of the first draw in it that
// ends after ts, or nil.
func displayedAfter(s *analysis.Scope, process trace.ProcessID, window trace.Span, ts trace.Nanos) *units.Duration {
	for _, frame := range s.Events.Frames() {
		if frame.Process != process || frame.Span.Start < window.Start || frame.Span.Start >= window.End {
			continue
		}
		if frame.Untimed == android.EndLost && frame.Span.Start >= ts {
			return nil // a later frame cannot stand in for it
		}
		if len(frame.Draws) == 0 {
			continue
		}
		if draw := s.Trace.Slices.At(frame.Draws[0]); draw.Dur != trace.Unfinished && draw.TS+draw.Dur > ts {
			return new(units.Duration(draw.TS + draw.Dur - window.Start))
		}
	}
	return nil
}

// phasesOf splits a startup by the main thread's outermost slices. Small ones join the time between them.
func phasesOf(s *analysis.Scope, own path.Leg, event android.Startup) []Phase {
	var sums tally.ByKey[string, Phase]
	add := func(name string, span trace.Span) {
		phase, _ := sums.At(name)
		phase.Dur, phase.spans = phase.Dur+units.Duration(span.Dur()), append(phase.spans, span)
		if span.Dur() > phase.longest.Dur() {
			phase.Name, phase.longest = name, span
		}
	}
	add("before the app ran", trace.Span{Start: event.Span.Start, End: own.Span.Start})
	covered := own.Span.Start
	for id := range s.Trace.SlicesOverlapping(s.Trace.Threads[own.Thread].Track, own.Span) {
		if span := s.Trace.SliceSpan(id).Clip(own.Span); span.Start >= covered && !s.LostItsEnd(id) {
			add(s.Paths.PhaseName(id), span)
			covered = span.End
		}
	}
	rest := units.Duration(event.Span.Dur())
	phases := slices.DeleteFunc(sums.List(), func(p Phase) bool { return p.Dur <= rest/50 })
	slices.SortFunc(phases, func(a, b Phase) int { return cmp.Compare(a.longest.Start, b.longest.Start) })
	var named []trace.Span
	for _, phase := range phases {
		rest, named = rest-phase.Dur, append(named, phase.spans...)
	}
	if rest > 0 {
		phases = append(phases, Phase{Name: "other", Dur: rest, spans: trace.Without([]trace.Span{event.Span}, trace.Union(named))})
	}
	return phases
}

func measureStartup(s *analysis.Scope, out *analysis.Output, result *Result) {
	first := result.Launches[0]
	end := max(first.Dur, *cmp.Or(first.FullDisplay, first.InitialDisplay, &first.Dur))
	out.MeasuresOnly(trace.Span{Start: first.Ts, End: first.Ts + int64(end)})
	set := func(metric string, value *units.Duration, reason string) {
		if value == nil {
			out.Unmeasured(metric, reason)
			return
		}
		out.Measure(metric, value.Millis())
	}
	noSlices := s.Evidence.WhyNot(evidence.Slices)
	set("startup.from_bind_ms", first.FromBind, cmp.Or(noSlices, "the launch has no bindApplication with a frame after it"))
	if first.Unmarked {
		out.Unmeasured("startup", "the trace lacks system_server's marks, so it does not show when the launch began; see startup.from_bind_ms")
		return
	}
	out.Measure("startup.count", float64(result.Count))
	noFrame := cmp.Or(noSlices, "the trace lacks the app's first frame, or the end of it")
	set("startup.initial_display_ms", first.InitialDisplay, noFrame)
	notFull := "the app did not call reportFullyDrawn during the trace"
	if first.isReported {
		notFull = "the app called reportFullyDrawn before its first frame, and the trace ends before that"
	}
	set("startup.full_display_ms", first.FullDisplay, cmp.Or(noSlices, notFull))
	if first.Unfinished {
		out.Unmeasured("startup", "the trace ends before the launch does; record for longer")
		return
	}
	out.Measure("startup.duration_ms", first.Dur.Millis())
	if first.States == nil || first.States.Unknown > first.States.Total()/20 {
		out.Unmeasured("startup", cmp.Or(s.Evidence.WhyNot(evidence.Scheduling), "the trace lacks the main thread's states for some or all of the launch"))
		return
	}
	out.Measure("startup.running_ms", first.States.Running.Millis())
	out.Measure("startup.runnable_ms", first.States.Runnable.Millis())
	out.Measure("startup.sleeping_ms", first.States.Sleeping.Millis())
	out.Measure("startup.uninterruptible_ms", (first.States.IO + first.States.Uninterruptible).Millis())
}
