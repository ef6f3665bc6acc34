package android

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/model/trace"
)

// StartupType says how much of an app had to be created. It is "" where the trace does not show it.
type StartupType string

// The types of startup.
const (
	Cold StartupType = "cold" // a new process
	Warm StartupType = "warm" // a new activity
	Hot  StartupType = "hot"  // an activity brought back
)

// Startup is one launch of an app, from the intent to its first window being drawn.
type Startup struct {
	// ID is the number in the launch's marker from Android 13. Before that it counts from 1.
	ID      int64
	Package string
	Span    trace.Span
	// Process is the one that started, or NoProcess.
	Process trace.ProcessID
	// Type is the best that the trace shows. PerfettoType is that of android_startups, which is ""
	// unless the marker gives it or the app's process resumed an activity.
	Type, PerfettoType StartupType
	// Unlisted marks a launch that Perfetto omits, for want of its release's usual markers.
	Unlisted bool
	// Unfinished reports that the trace ends before the launch does. It implies Unlisted.
	Unfinished bool
	// Unmarked reports that only the app's own slices show the launch. Span then lacks the system's part.
	Unmarked bool
}

const (
	launchPrefix  = "launching: "
	markerPrefix  = "launchingActivity#"
	loggerPrefix  = "MetricsLogger:"
	intentStarted = loggerPrefix + "launchObserverNotifyIntentStarted"
	launchEnded   = loggerPrefix + "launchObserverNotifyActivityLaunchFinished"

	bindApplication = "bindApplication"
	activityStart   = "activityStart"
	activityResume  = "activityResume"
)

// Startups lists the startups of all apps by start time. frames are the trace's, from Frames.
func Startups(t *trace.Trace, frames []Frame) []Startup {
	launches := launchSlices(t)
	markers := slicesPrefixed(t, markerPrefix)
	var startups []Startup
	switch sdk := startupSDK(t, markers); {
	case sdk >= 33:
		startups = markedStartups(t, markers)
	case sdk >= 29:
		startups = loggedStartups(t, launches)
	default:
		startups = bareStartups(t, launches, frames)
	}
	startups = append(startups, unlistedStartups(t, launches, markers, startups)...)
	slices.SortStableFunc(startups, func(a, b Startup) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	for i := range startups {
		startups[i].ID = cmp.Or(startups[i].ID, int64(i+1))
		startups[i].classify(t)
	}
	// A launch that the system gave up, or that found the app already in front, is no startup.
	return slices.DeleteFunc(startups, func(s Startup) bool { return s.Unlisted && s.Type == "" })
}

func startupSDK(t *trace.Trace, markers []trace.SliceID) int {
	switch {
	case t.Device.SDK != 0:
		return t.Device.SDK
	case slices.ContainsFunc(markers, func(id trace.SliceID) bool { return strings.Contains(t.SliceName(id), ":") }):
		return 33
	case len(slicesPrefixed(t, loggerPrefix)) > 0:
		return 29
	}
	return 28
}

// launchSlices lists system_server's "launching: PACKAGE" slices.
func launchSlices(t *trace.Trace) []trace.SliceID {
	return slices.DeleteFunc(slicesPrefixed(t, launchPrefix), func(id trace.SliceID) bool {
		process := t.Tracks[t.Slices.Track(id)].Process
		return process == trace.NoProcess || t.Processes[process].Name != "" && t.Processes[process].Name != "system_server"
	})
}

func launchStartup(t *trace.Trace, launch trace.SliceID) Startup {
	unfinished := t.Slices.At(launch).Dur == trace.Unfinished
	return Startup{
		Package:  strings.TrimPrefix(t.SliceName(launch), launchPrefix),
		Span:     t.SliceSpan(launch),
		Unlisted: unfinished, Unfinished: unfinished,
	}
}

// markedStartups pairs each launchingActivity#ID slice with its launchingActivity#ID:completed-TYPE:PACKAGE.
func markedStartups(t *trace.Trace, markers []trace.SliceID) []Startup {
	completions := map[string][]trace.SliceID{}
	for _, marker := range markers {
		id, outcome, _ := strings.Cut(t.SliceName(marker), ":")
		if t.Slices.At(marker).Dur == 0 && strings.HasPrefix(outcome, "completed") && strings.Contains(outcome, ":") {
			completions[id] = append(completions[id], marker)
		}
	}
	var startups []Startup
	for _, marker := range markers {
		name := t.SliceName(marker)
		candidates := completions[name]
		if len(candidates) == 0 || t.Slices.At(marker).Dur <= 0 {
			continue
		}
		next, _ := slices.BinarySearch(candidates, marker)
		parts := strings.Split(t.SliceName(candidates[min(next, len(candidates)-1)]), ":")
		if parts[1] == "completed-same-process" {
			continue
		}
		startup := Startup{Package: parts[2], Span: t.SliceSpan(marker)}
		startup.ID, _ = strconv.ParseInt(strings.TrimPrefix(name, markerPrefix), 10, 64)
		if kind := StartupType(strings.TrimPrefix(parts[1], "completed-")); kind == Cold || kind == Warm || kind == Hot {
			startup.PerfettoType = kind
		}
		startups = append(startups, startup)
	}
	return startups
}

// loggedStartups finds each intent that led to exactly one finished launch before the next intent.
func loggedStartups(t *trace.Trace, launches []trace.SliceID) []Startup {
	intents, ends := slicesCalled(t, intentStarted), slicesCalled(t, launchEnded)
	var startups []Startup
	for i, intent := range intents {
		span := trace.Span{Start: t.Slices.Start(intent), End: t.Span.End + 1}
		if i+1 < len(intents) {
			span.End = t.Slices.Start(intents[i+1])
		}
		inside := startingIn(t, launches, span)
		if len(inside) != 1 || len(startingIn(t, ends, span)) == 0 {
			continue
		}
		if startup := launchStartup(t, inside[0]); startup.Span.End <= span.End {
			startup.Span.Start = span.Start
			startups = append(startups, startup)
		}
	}
	return startups
}

// bareStartups takes each launch, and as a hot start each activity that resumes without one.
func bareStartups(t *trace.Trace, launches []trace.SliceID, frames []Frame) []Startup {
	var startups []Startup
	for _, launch := range launches {
		startups = append(startups, launchStartup(t, launch))
	}
	launched := startups
	for _, resume := range slicesCalled(t, activityResume) {
		ts := t.Slices.Start(resume)
		next := sort.Search(len(frames), func(i int) bool { return frames[i].Span.Start > ts })
		hasEnd := next < len(frames) && frames[next].Untimed != EndLost
		if !onMainThread(t, resume) || !hasEnd || overlapsAny(launched, trace.Span{Start: ts, End: ts + 1}) {
			continue
		}
		startups = append(startups, Startup{
			Package:      t.Processes[t.SliceProcess(resume)].Name,
			Span:         trace.Span{Start: ts, End: frames[next].Span.End},
			PerfettoType: Hot,
		})
	}
	return startups
}

// unlistedStartups takes the launches that no startup or finished marker accounts for.
func unlistedStartups(t *trace.Trace, launches, markers []trace.SliceID, found []Startup) []Startup {
	accounted := slices.Clone(found)
	for _, marker := range markers {
		if strings.Contains(t.SliceName(marker), ":completed-same-process:") {
			ts := t.Slices.Start(marker)
			// The marker is written just after its launch ends.
			accounted = append(accounted, Startup{Span: trace.Span{Start: ts - 5e6, End: ts + 1}})
		}
	}
	var startups []Startup
	for _, launch := range launches {
		startup := launchStartup(t, launch)
		if startup.Unlisted = true; !overlapsAny(accounted, startup.Span) && startup.Span.Dur() > 0 {
			startups = append(startups, startup)
		}
	}
	return startups
}

func overlapsAny(startups []Startup, span trace.Span) bool {
	return slices.ContainsFunc(startups, func(s Startup) bool { return s.Span.Overlap(span) > 0 })
}

// startingIn narrows a list of slices in time order to those that start within the span.
func startingIn(t *trace.Trace, ids []trace.SliceID, span trace.Span) []trace.SliceID {
	from := func(ts trace.Nanos) int {
		return sort.Search(len(ids), func(i int) bool { return t.Slices.Start(ids[i]) >= ts })
	}
	return ids[from(span.Start):max(from(span.Start), from(span.End))]
}

// classify finds the startup's process, and its type from what that process's main thread did.
func (s *Startup) classify(t *trace.Trace) {
	doing := func(step string) []trace.ProcessID {
		var processes []trace.ProcessID
		for _, id := range startingIn(t, slicesCalled(t, step), s.Span) {
			if onMainThread(t, id) {
				processes = append(processes, t.SliceProcess(id))
			}
		}
		return processes
	}
	bound, started, resumed := doing(bindApplication), doing(activityStart), doing(activityResume)
	typeOf := func(process trace.ProcessID) StartupType {
		switch {
		case !slices.Contains(started, process):
			return Hot
		case !slices.Contains(bound, process):
			return Warm
		}
		return Cold
	}
	s.Type, s.Process = s.PerfettoType, trace.NoProcess
	for _, process := range resumed {
		if s.Type == "" && inPackageForPerfetto(t, process, s.Package) {
			s.PerfettoType = max(s.PerfettoType, typeOf(process)) // of several, the last in the alphabet
		}
	}
	candidates := slices.Concat(resumed, started, bound)
	if i := slices.IndexFunc(candidates, func(p trace.ProcessID) bool { return InApp(t, p, s.Package) }); i >= 0 {
		s.Process = candidates[i]
		if slices.Contains(bound, s.Process) {
			s.Type = cmp.Or(s.Type, Cold)
		}
		s.Type = cmp.Or(s.Type, typeOf(s.Process))
		return
	}
	s.Process = runningProcess(t, s.Package, s.Span)
	if s.Process != trace.NoProcess && t.Processes[s.Process].Start >= s.Span.Start {
		s.Type = cmp.Or(s.Type, Cold)
	}
	s.Type = cmp.Or(s.Type, s.PerfettoType)
}

// runningProcess returns the newest process named after the package that lived during the span.
func runningProcess(t *trace.Trace, name string, span trace.Span) trace.ProcessID {
	for i := len(t.Processes) - 1; i >= 0; i-- {
		if p := &t.Processes[i]; p.Name == name && p.Start < span.End && (p.End == 0 || p.End > span.Start) {
			return trace.ProcessID(i)
		}
	}
	return trace.NoProcess
}
