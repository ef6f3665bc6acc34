package android

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capture/capture/internal/model/trace"
)

// Sleep is what a trace shows of the times for which the device was suspended.
type Sleep struct {
	// HasSpans says that the kernel's events tell of every suspend. Spans are those, in order.
	HasSpans bool
	Spans    []trace.Span

	// clocks are in order. They say how long the device slept between two of them, but not when.
	clocks []trace.ClockReading
}

// sleepTolerance is the part of a span by which the clocks' account of it may be out.
const sleepTolerance = 0.02

// SleepOf goes by the kernel's events, unless the clocks show more sleep than those do.
func SleepOf(t *trace.Trace) Sleep {
	byTime := func(a, b trace.ClockReading) int { return cmp.Compare(a.TS, b.TS) }
	s := Sleep{Spans: suspends(t), clocks: slices.SortedFunc(slices.Values(t.Contents.ClockReadings), byTime)}
	recorded := Recording(t)
	least, _ := s.byClocks(recorded)
	unexplained := least - recorded.OverlapAll(s.Spans)
	s.HasSpans = (len(s.Spans) > 0 || wouldShowSuspends(t)) && isSlight(unexplained, recorded)
	return s
}

// Recording is the time for which a trace was being recorded. A device that sleeps has few events, so
// it may be far longer than the trace's span.
func Recording(t *trace.Trace) trace.Span {
	c := &t.Contents
	if c.Started > 0 {
		return trace.Span{Start: c.Started, End: max(t.Span.End, c.Disabled)}
	}
	recorded := t.Span
	for _, reading := range c.ClockReadings { // all that Android 11 and older tell of the service's life
		recorded.End = max(recorded.End, reading.TS)
	}
	return recorded
}

// During returns for how much of a span the device was suspended, if the trace can tell.
func (s Sleep) During(span trace.Span) (suspended trace.Nanos, isKnown bool) {
	if s.HasSpans {
		return span.OverlapAll(s.Spans), true
	}
	least, most := s.byClocks(span)
	return least, len(s.clocks) > 1 && isSlight(most-least, span)
}

// ShowsInClocks reports whether the device was suspended between any two readings of its clocks.
func (s Sleep) ShowsInClocks() bool {
	const jitter = 1e7 // the two clocks are not read at one instant
	return len(s.clocks) > 1 && s.clocks[len(s.clocks)-1].Suspended-s.clocks[0].Suspended > jitter
}

func isSlight(doubt trace.Nanos, span trace.Span) bool {
	return float64(doubt) <= sleepTolerance*float64(span.Dur())
}

// byClocks bounds the time suspended within a span.
func (s Sleep) byClocks(span trace.Span) (least, most trace.Nanos) {
	const jitter = 1e6
	most = span.Dur()
	for i := 1; i < len(s.clocks); i++ {
		before, after := s.clocks[i-1], s.clocks[i]
		between := trace.Span{Start: before.TS, End: after.TS}
		slept := min(after.Suspended-before.Suspended, between.Dur())
		if slept < jitter {
			slept = 0
		}
		inside := between.Overlap(span)
		outside := between.Dur() - inside
		least += max(0, slept-outside)
		most -= max(0, inside-slept)
	}
	return least, most
}

// suspends prefers the event that is made for this. Among the steps of the other, suspend-to-idle
// lies in timekeeping_freeze. A deep suspend lies in syscore_resume, where the clock catches up.
func suspends(t *trace.Trace) (spans []trace.Span) {
	var ids []trace.SliceID
	for _, track := range t.TracksOfType(trace.MinimalSuspendTrack) {
		ids = append(ids, t.TrackSlices(track)...)
	}
	if len(ids) == 0 && len(t.TracksOfType(trace.SuspendTrack)) > 0 {
		ids = t.SlicesNamed(func(name string) bool { return name == "timekeeping_freeze(0)" || name == "syscore_resume(0)" })
	}
	for _, id := range ids {
		if t.Slices.At(id).Dur != trace.Unfinished {
			spans = append(spans, t.SliceSpan(id))
		}
	}
	return trace.Union(spans)
}

// wouldShowSuspends reports whether finding no suspend means that there was none. Up to Android 11
// the event does not say which step it is.
func wouldShowSuspends(t *trace.Trace) bool {
	const firstWithSteps = 31
	tracks := t.TracksOfType(trace.SuspendTrack)
	for _, track := range tracks {
		if steps := t.TrackSlices(track); len(steps) > 0 {
			return !strings.HasPrefix(t.SliceName(steps[0]), "(")
		}
	}
	isTooOld := t.Device.SDK != 0 && t.Device.SDK < firstWithSteps
	refused := slices.Concat(t.Loss.FailedEvents, t.Loss.UnknownEvents)
	isOn := func(event string) bool { return t.Setup.HasEvent(event) && !slices.Contains(refused, event) }
	return !isTooOld && t.Loss.FtraceLast != 0 && slices.ContainsFunc(SuspendEvents(), isOn)
}

// SuspendEvents names the ftrace events that tell of suspends.
func SuspendEvents() []string {
	return []string{"power/suspend_resume", "synthetic/suspend_resume_minimal"}
}
