package analysis

import (
	"cmp"
	"slices"
	"sort"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// View is a trace seen through a window of time, and the only code that knows what its edges do.
// What takes time counts in each window that it touches, with only its part inside. A frame or an
// input event has no parts, and counts whole. A limit such as "long" is held against the whole event,
// so that the times of adjoining windows add up.
type View struct {
	Trace *trace.Trace
	// Events are those of the whole trace and of all processes.
	Events *android.Events
	Window trace.Span
	// Narrowed reports that the window was asked for. Otherwise nothing is left out, not even what lies
	// outside Trace.Span, as old log lines do.
	Narrowed bool
}

// LostItsEnd reports whether a slice's end mark is missing, so that it says nothing.
func (v View) LostItsEnd(id trace.SliceID) bool { return v.Events.LostEnds().Has(id) }

// Length is that of the window.
func (v View) Length() units.Duration { return units.Duration(v.Window.Dur()) }

// Holds reports whether a time is in the window.
func (v View) Holds(ts trace.Nanos) bool {
	return !v.Narrowed || v.Window.Start <= ts && ts < v.Window.End
}

// Clip returns the part of a span that is in the window.
func (v View) Clip(span trace.Span) trace.Span {
	if !v.Narrowed {
		return span
	}
	return span.Clip(v.Window)
}

// Touches reports whether any of a span is in the window. The span may be an instant.
func (v View) Touches(span trace.Span) bool { return v.Holds(span.Start) || span.Overlap(v.Window) > 0 }

// Within returns the rows whose moment is in the view's window. The caller must not change them.
func Within[Row any](v View, rows []Row, moment func(Row) trace.Nanos) []Row {
	return where(v, rows, func(row Row) bool { return v.Holds(moment(row)) })
}

func where[Row any](v View, rows []Row, isInWindow func(Row) bool) []Row {
	if !v.Narrowed {
		return rows
	}
	return tally.Only(rows, isInWindow)
}

// Frames lists the frames of all processes that touch the window, each of them whole.
func (v View) Frames() []android.Frame {
	return where(v, v.Events.Frames(), func(f android.Frame) bool { return v.Touches(f.Span) })
}

// Inputs does the same for the touch and key events, from their dispatch until they were handled.
func (v View) Inputs() []android.Input {
	return where(v, v.Events.Inputs(), func(input android.Input) bool {
		return v.Touches(trace.Span{Start: input.Sent, End: input.Handled})
	})
}

// Slices returns those of the given slices that touch the window. PartOf gives their time in it.
func (v View) Slices(ids []trace.SliceID) []trace.SliceID { return where(v, ids, v.HasSlice) }

// HasSlice reports whether a slice touches the window.
func (v View) HasSlice(id trace.SliceID) bool {
	if !v.Narrowed {
		return true
	}
	return v.Trace.Slices.Start(id) < v.Window.End && v.Touches(v.Trace.LivedSpan(id))
}

// ThreadSlices is Slices for all of a thread's, and quicker.
func (v View) ThreadSlices(thread trace.ThreadID) []trace.SliceID {
	if !v.Narrowed {
		return v.Trace.ThreadSlices(thread)
	}
	return v.Slices(slices.Collect(v.Trace.SlicesOverlapping(v.Trace.Threads[thread].Track, v.Window)))
}

// PartOf returns the part of a slice that is in the window. An unfinished one ends with its thread.
func (v View) PartOf(id trace.SliceID) trace.Span { return v.Clip(v.Trace.LivedSpan(id)) }

// TimeOf is the length of PartOf.
func (v View) TimeOf(id trace.SliceID) units.Duration { return units.Duration(v.PartOf(id).Dur()) }

// Collections lists the garbage collections of all processes, with their spans and pauses cut to the window.
func (v View) Collections() []android.Collection {
	if !v.Narrowed {
		return v.Events.Collections()
	}
	parts := where(v, v.Events.Collections(), func(c android.Collection) bool { return v.Touches(c.Span) })
	for i, whole := range parts {
		part := &parts[i]
		part.Span, part.Pauses = v.Clip(whole.Span), nil
		for _, pause := range whole.Pauses { // an empty one stays, to show that pauses were traced
			part.Pauses = append(part.Pauses, v.Clip(pause))
		}
		if part.Pause() < whole.Pause() {
			part.Suspending = 0 // it is known only for all pauses together
		}
	}
	return parts
}

// WholeCollection returns the span that one of Collections had before it was cut.
func (v View) WholeCollection(part *android.Collection) trace.Span {
	all := v.Events.Collections()
	return all[sort.Search(len(all), func(i int) bool { return all[i].Slice >= part.Slice })].Span
}

// GCWaits lists the waits that collections caused, cut to the window. Each refers to a row of Events.Collections.
func (v View) GCWaits() []android.GCWait {
	all := android.GCWaits(v.Trace, v.Events.Collections())
	waits := where(v, all, func(wait android.GCWait) bool { return v.Touches(wait.Span) })
	for i := range waits {
		waits[i].Span = v.Clip(waits[i].Span)
	}
	return waits
}

// Recorded returns the part of the window for which ftrace was recorded, over which rates are taken.
func (v View) Recorded() trace.Span { return v.Clip(v.Trace.FtraceSpan()) }

// Life returns the part of Recorded in which a process existed. It is never empty.
func (v View) Life(id trace.ProcessID) trace.Span {
	process, recorded := &v.Trace.Processes[id], v.Recorded()
	start, end := max(recorded.Start, process.Start), min(recorded.End, cmp.Or(process.End, recorded.End))
	for _, launch := range v.Events.Startups() {
		if process.Start == 0 && launch.Process == id && launch.Type == android.Cold { // it is no older than that
			start = max(start, launch.Span.Start)
		}
	}
	return trace.Span{Start: start, End: max(start+1, end)}
}

// RunningTime is how long a thread was on a CPU.
func (v View) RunningTime(thread trace.ThreadID) units.Duration {
	if !v.Narrowed {
		return units.Duration(v.Trace.Threads[thread].CPUTime)
	}
	return v.TimeIn(thread, trace.State.IsRunning)
}

// ProcessTime sums RunningTime over the threads of processes.
func (v View) ProcessTime(processes ...trace.ProcessID) (sum units.Duration) {
	for _, id := range processes {
		for _, thread := range v.Trace.Processes[id].Threads {
			sum += v.RunningTime(thread)
		}
	}
	return sum
}

// TimeIn is how long a thread was in the states that match. One that never ended does not count.
func (v View) TimeIn(thread trace.ThreadID, matches func(trace.State) bool) units.Duration {
	return units.Duration(v.Trace.TimeIn(thread, v.Window, matches))
}
