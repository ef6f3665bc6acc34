package android

import (
	"strings"

	"github.com/capture/capture/internal/model/trace"
)

// Journey is one of Android's critical user journeys, such as opening the shade.
type Journey struct {
	// Name is that of its slice: J<NAME> for one that is judged by its frames, and L<NAME> by its length.
	Name    string
	Process trace.ProcessID
	Span    trace.Span
}

// IsLatency reports whether the journey is judged by its length.
func (j Journey) IsLatency() bool { return j.Name[0] == 'L' }

// Journeys lists those that ended and were not cancelled, by start time.
func Journeys(t *trace.Trace) (journeys []Journey) {
	cancels := t.SlicesNamed(func(name string) bool { return strings.Contains(name, "FT#cancel") || name == "cancel" })
	for _, id := range t.SlicesNamed(func(name string) bool {
		return (strings.HasPrefix(name, "J<") || strings.HasPrefix(name, "L<")) && strings.HasSuffix(name, ">")
	}) {
		journey := Journey{t.SliceName(id), t.SliceProcess(id), t.SliceSpan(id)}
		isCancelled := false
		for _, cancel := range startingIn(t, cancels, trace.Span{Start: journey.Span.Start, End: journey.Span.End + 1}) {
			track := t.Slices.Track(cancel)
			isCancelled = isCancelled || t.SliceProcess(cancel) == journey.Process &&
				(t.Tracks[track].Name == journey.Name || track == t.Slices.Track(id) || strings.HasPrefix(t.SliceName(cancel), journey.Name))
		}
		if t.Slices.At(id).Dur > 0 && journey.Process != trace.NoProcess && !isCancelled {
			journeys = append(journeys, journey)
		}
	}
	return journeys
}

// RunningAt returns the thread of a process that was on a CPU at a time, and so may have written a mark
// then. Of several it takes the one that had run for the shortest, and of none NoThread.
func RunningAt(t *trace.Trace, process trace.ProcessID, ts trace.Nanos) trace.ThreadID {
	found, latest := trace.NoThread, trace.NoState
	for _, thread := range t.Processes[process].Threads {
		if id := t.StateAt(thread, ts-1); id > latest && t.States.At(id).State == trace.Running {
			found, latest = thread, id
		}
	}
	return found
}
