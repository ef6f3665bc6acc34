package analysis

import (
	"cmp"
	"math"
	"slices"

	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/series"
	"github.com/capture/capture/internal/trace"
	"github.com/capture/capture/internal/units"
)

// View is a trace seen through a window of time. An event belongs to the window in which it
// begins, and time that is summed, such as a thread's on a CPU, is cut to the window.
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

// Within returns the rows that begin in the view's window. The caller must not change them.
func Within[Row any](v View, rows []Row, start func(Row) trace.Nanos) []Row {
	if !v.Narrowed {
		return rows
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return !v.Holds(start(row)) })
}

// Frames lists the frames of all processes.
func (v View) Frames() []android.Frame {
	return Within(v, v.Events.Frames(), func(f android.Frame) trace.Nanos { return f.Span.Start })
}

// Collections lists the garbage collections of all processes.
func (v View) Collections() []android.Collection {
	return Within(v, v.Events.Collections(), func(c android.Collection) trace.Nanos { return c.Span.Start })
}

// Slices returns those of the given slices that begin in the window.
func (v View) Slices(ids []trace.SliceID) []trace.SliceID {
	if !v.Narrowed { // which spares an allocation for each thread
		return ids
	}
	return Within(v, ids, func(id trace.SliceID) trace.Nanos { return v.Trace.Slices.Start(id) })
}

// Samples lists the samples of a counter track, which may be NoTrack.
func (v View) Samples(track trace.TrackID) []trace.CounterID {
	return Within(v, v.Trace.TrackCounters(track), func(id trace.CounterID) trace.Nanos { return v.Trace.Counters.At(id).TS })
}

// Points reads a counter track, which may be NoTrack, and multiplies its values by scale.
func (v View) Points(track trace.TrackID, scale float64) []series.Point {
	ids := v.Samples(track)
	points := make([]series.Point, 0, len(ids))
	for _, id := range ids {
		// A larger value would overflow once it is in bytes. The comparison also refuses NaN.
		if counter := v.Trace.Counters.At(id); math.Abs(counter.Value) < math.MaxInt64/2048 {
			points = append(points, series.Point{Ts: counter.TS, Value: counter.Value * scale})
		}
	}
	return points
}

// Peak returns the greatest value of a counter track, which may be NoTrack.
func (v View) Peak(track trace.TrackID) (peak float64) {
	for _, id := range v.Samples(track) {
		peak = max(peak, v.Trace.Counters.At(id).Value)
	}
	return peak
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
