package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/trace"
)

// Startups are the app's launches. The metrics describe the first.
type Startups struct {
	Count int `json:"count"`
	// Launches are in time order. Of very many, the first and the slowest are kept.
	Launches []Startup `json:"launches"`
}

// Startup is one launch of an app.
type Startup struct {
	Package string `json:"package"`
	Pid     int    `json:"pid,omitempty"`
	// Type is cold, warm or hot, or "" if the trace does not show it.
	Type string   `json:"type,omitempty"`
	Ts   int64    `json:"ts_ns"`
	Dur  Duration `json:"duration_ms"`
	// Unfinished reports that the trace ended first, so that Dur is a lower bound.
	Unfinished bool `json:"unfinished,omitempty"`
	// InitialDisplay and FullDisplay run from Ts to the end of the first frame, and to the end of the
	// frame that follows reportFullyDrawn.
	InitialDisplay *Duration `json:"initial_display_ms,omitempty"`
	FullDisplay    *Duration `json:"full_display_ms,omitempty"`
	// Phases split Dur by the main thread's outermost slices, in time order.
	Phases []Phase `json:"phases,omitempty"`
	// Breakdown is that of the main thread, from when it first had work.
	Breakdown
}

// Phase is a step of a startup, such as bindApplication.
type Phase struct {
	Name string   `json:"name"`
	Dur  Duration `json:"duration_ms"`

	longest trace.Span
}

// maxLaunches bounds the startups that get a breakdown.
const maxLaunches = 5

func startupMetrics() []MetricInfo {
	return []MetricInfo{
		{"startup.count", Neutral, "launches of the app; the other metrics describe the first"},
		{"startup.duration_ms", LowerIsBetter, "from the intent to the first window being drawn, as the system measures it"},
		{"startup.initial_display_ms", LowerIsBetter, "from the intent to the end of the app's first frame"},
		{"startup.full_display_ms", LowerIsBetter, "from the intent to the end of the frame that follows reportFullyDrawn"},
		{"startup.running_ms", LowerIsBetter, "the main thread's time on a CPU"},
		{"startup.runnable_ms", LowerIsBetter, "the main thread's time waiting for a CPU"},
		{"startup.sleeping_ms", LowerIsBetter, "the main thread's time asleep"},
		{"startup.uninterruptible_ms", LowerIsBetter, "the main thread's time in uninterruptible sleep, IO included"},
	}
}

func analyzeStartups(s *scope, out *section) *Startups {
	var own []android.Startup
	for _, startup := range s.startups() {
		if s.app == nil || slices.Contains(s.app.Names, startup.Package) || s.covers(startup.Process) {
			own = append(own, startup)
		}
	}
	if len(own) == 0 {
		out.absent("the trace has no launch of the app; record with --preset startup --launch cold")
		return nil
	}
	result := &Startups{Count: len(own)}
	slowest := greatestFirst(slices.Clone(own[1:]), maxLaunches-1, func(s android.Startup) trace.Nanos { return s.Span.Dur() })
	b := newBlamer(s)
	for i, startup := range own {
		if i > 0 && !slices.Contains(slowest, startup) {
			continue
		}
		// What the process draws after its next launch is not this one's.
		until := s.t.Span.End + 1
		if next := slices.IndexFunc(own[i+1:], func(n android.Startup) bool { return n.Package == startup.Package }); next >= 0 {
			until = own[i+1+next].Span.Start
		}
		result.Launches = append(result.Launches, b.startup(startup, until))
	}
	out.measure("startup.count", float64(result.Count))
	measureStartup(out, result.Launches[0])
	told := map[[2]string]bool{}
	for _, launch := range greatestFirst(slices.Clone(result.Launches), maxLaunches, func(l Startup) Duration { return l.Dur }) {
		if kind := [2]string{launch.Package, launch.Type}; !told[kind] {
			told[kind] = true
			out.find(s.startupFinding(launch))
		}
	}
	return result
}

func (b blamer) startup(event android.Startup, until trace.Nanos) Startup {
	startup := Startup{
		Package: event.Package, Pid: b.processRef(event.Process).Pid, Type: string(event.Type),
		Ts: event.Span.Start, Dur: Duration(event.Span.Dur()), Unfinished: event.Unfinished,
	}
	if event.Process == trace.NoProcess || b.t.Processes[event.Process].MainThread == trace.NoThread {
		return startup
	}
	main := b.t.Processes[event.Process].MainThread
	window := trace.Span{Start: event.Span.Start, End: until}
	startup.InitialDisplay = b.displayedAfter(event.Process, window, window.Start)
	for _, id := range b.t.SlicesStartingIn(b.t.Threads[main].Track, window) {
		if strings.HasPrefix(b.t.SliceName(id), "reportFullyDrawn") {
			startup.FullDisplay = b.displayedAfter(event.Process, window, b.t.Slices.At(id).TS)
			// An app that reports after its last frame was fully drawn when it said so.
			startup.FullDisplay = cmp.Or(startup.FullDisplay, new(Duration(b.t.Slices.At(id).TS-window.Start)))
			break
		}
	}
	own := leg{main, trace.Span{Start: b.firstPart(main, event), End: event.Span.End}}
	if end := threadEnd(b.t, main); end > own.span.Start {
		own.span.End = min(own.span.End, end)
	}
	startup.Phases = b.phases(own, event)
	startup.Breakdown = b.breakdown(own)
	return startup
}

// firstPart returns when the main thread's part of a startup began: when it was created or first
// left the sleep in which the launch found it.
func (b blamer) firstPart(main trace.ThreadID, event android.Startup) trace.Nanos {
	for id, piece := range statePieces(b.t, main, event.Span) {
		if id != trace.NoState && (b.t.States.At(id).State != trace.Sleeping || b.t.SliceAt(b.t.Threads[main].Track, piece.Start) != trace.NoSlice) {
			return piece.Start
		}
	}
	if inside := b.t.SlicesStartingIn(b.t.Threads[main].Track, event.Span); len(inside) > 0 {
		return b.t.Slices.At(inside[0]).TS
	}
	return event.Span.Start
}

// displayedAfter returns the time from the window's start to the end of the first draw in it that
// ends after ts, or nil.
func (b blamer) displayedAfter(process trace.ProcessID, window trace.Span, ts trace.Nanos) *Duration {
	for _, frame := range b.frames() {
		if frame.Process != process || len(frame.Draws) == 0 || frame.Span.Start < window.Start || frame.Span.Start >= window.End {
			continue
		}
		if draw := b.t.Slices.At(frame.Draws[0]); draw.Dur != trace.Unfinished && draw.TS+draw.Dur > ts {
			return new(Duration(draw.TS + draw.Dur - window.Start))
		}
	}
	return nil
}

// phases splits a startup by the main thread's outermost slices. Small ones join the time between them.
func (b blamer) phases(own leg, event android.Startup) []Phase {
	var sums tally[string, Phase]
	add := func(name string, span trace.Span) {
		phase, _ := sums.at(name)
		if phase.Dur += Duration(span.Dur()); span.Dur() > phase.longest.Dur() {
			phase.Name, phase.longest = name, span
		}
	}
	add("before the app ran", trace.Span{Start: event.Span.Start, End: own.span.Start})
	covered := own.span.Start
	for id := range b.t.SlicesOverlapping(b.t.Threads[own.thread].Track, own.span) {
		if span := clip(b.t.SliceSpan(id), own.span); span.Start >= covered && !lostItsEnd(b.t, id) {
			add(b.phaseName(id), span)
			covered = span.End
		}
	}
	rest := Duration(event.Span.Dur())
	phases := slices.DeleteFunc(sums.list(), func(p Phase) bool { return p.Dur <= rest/50 })
	slices.SortFunc(phases, func(a, b Phase) int { return cmp.Compare(a.longest.Start, b.longest.Start) })
	for _, phase := range phases {
		rest -= phase.Dur
	}
	if rest > 0 {
		phases = append(phases, Phase{Name: "other", Dur: rest})
	}
	return phases
}

// phaseName is an outermost slice's name. Newer releases wrap the activity's steps, and a
// frame, in slices whose own names say little.
func (b blamer) phaseName(id trace.SliceID) string {
	name := b.kinds.of(id).name
	if strings.HasSuffix(name, "Choreographer$FrameDisplayEventReceiver") {
		return "Choreographer#doFrame"
	}
	if name != "clientTransactionExecuted" {
		return name
	}
	var steps []string
	for child := range b.t.Children(id) {
		if step := b.kinds.of(child).name; strings.HasPrefix(step, "activity") && !slices.Contains(steps, step) {
			steps = append(steps, step)
		}
	}
	return cmp.Or(strings.Join(steps, "+"), name)
}

func measureStartup(out *section, first Startup) {
	set := func(metric string, value *Duration, reason string) {
		if value == nil {
			out.unmeasured(metric, reason)
			return
		}
		out.measure(metric, value.Millis())
	}
	set("startup.initial_display_ms", first.InitialDisplay, "the trace has no frame of the app after its launch; record with --app")
	set("startup.full_display_ms", first.FullDisplay, "the app did not call reportFullyDrawn during the trace")
	if first.Unfinished {
		out.absent("the trace ends before the launch does; record for longer")
		return
	}
	out.measure("startup.duration_ms", first.Dur.Millis())
	if first.States == nil {
		for _, state := range []string{"running", "runnable", "sleeping", "uninterruptible"} {
			out.unmeasured("startup."+state+"_ms", noScheduling)
		}
		return
	}
	out.measure("startup.running_ms", first.States.Running.Millis())
	out.measure("startup.runnable_ms", first.States.Runnable.Millis())
	out.measure("startup.sleeping_ms", first.States.Sleeping.Millis())
	out.measure("startup.uninterruptible_ms", (first.States.IO + first.States.Uninterruptible).Millis())
}

// startupGoal is the time within which Android's guidance wants a launch of each type to end.
func startupGoal(kind string) Duration {
	switch android.StartupType(kind) {
	case android.Warm:
		return 200 * Millisecond
	case android.Hot:
		return 150 * Millisecond
	}
	return 500 * Millisecond
}

func (s *scope) startupFinding(launch Startup) Finding {
	goal := startupGoal(launch.Type)
	subject := fmt.Sprintf("The %s of %s at %s", strings.TrimSpace(launch.Type+" start"), launch.Package, s.at(launch.Ts))
	f := Finding{
		ID: "startup", Severity: grade(launch.Dur, goal, 3*goal), Causes: launch.causes("The main thread"),
		Summary: fmt.Sprintf("%s took %v.", subject, launch.Dur),
		Ts:      launch.Ts, Dur: launch.Dur, Pid: launch.Pid, Tid: launch.Pid, extent: startupExtent,
	}
	if launch.Unfinished {
		f.Summary = fmt.Sprintf("%s had not finished when the trace ended, %v later.", subject, launch.Dur)
	}
	if len(launch.Slices) == 0 || len(launch.Slices) == 1 && launch.Slices[0].Name == NoSliceName {
		f.Causes = append(f.Causes, "The trace has no slices of the app: record with --app to see what took the time.")
	}
	if s.app != nil && s.app.Debuggable && f.Severity != Low {
		f.Causes = append(f.Causes, "The app is debuggable, which makes it much slower than a release build.")
	}
	return f
}
