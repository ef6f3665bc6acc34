package profile

import (
	"cmp"
	"fmt"
	"sort"

	pprof "github.com/google/pprof/profile"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// holdsCalls reports whether a track's slices nest as calls do. Those of a process overlap freely.
func holdsCalls(track trace.Track) bool {
	return !track.IsCounter && track.Thread != trace.NoThread
}

// addSlices treats each slice as a call from the one around it. A sample holds the time that its
// innermost slice spent outside any other, and how often that slice began.
func (b *builder) addSlices() error {
	noun, calls, methods := "slices", callsType, b.t.Methods
	if b.tracesMethods() {
		noun = "methods"
	}
	if methods.IsSampled {
		calls = "entries" // which no format shows as calls
	}
	title, timeType := "Time in "+noun, "wall"
	switch isCPU := b.options.Measure == CPUTime || methods.HasCPUTime && !methods.HasWallTime; {
	case !isCPU:
	case b.tracesMethods() && !methods.HasCPUTime:
		return fmt.Errorf("%w: this method trace has only the wall clock; use --measure wall-time", ErrNoData)
	case !b.tracesMethods() && b.t.States.Len() == 0:
		return fmt.Errorf("%w: CPU time needs scheduling events; record with --preset cpu, or use --measure wall-time", ErrNoData)
	default:
		title, timeType = "CPU time in "+noun, "cpu"
	}
	b.describe(title, timeType,
		&pprof.ValueType{Type: calls, Unit: string(UnitCount)}, &pprof.ValueType{Type: timeType, Unit: string(UnitNanoseconds)})
	frames := sliceFrames{
		byName: make([]*pprof.Location, b.t.StringCount()), overloads: map[overload]*pprof.Location{},
		names: android.NameSlices(b.t, b.options.Mapping),
	}
	odd := oddSlices{ends: android.FindLostEnds(b.t)}
	for id, track := range b.t.Tracks {
		if holdsCalls(track) && b.selection.has(threadOwner(b.t, track.Thread)) {
			b.addTrack(trace.TrackID(id), frames, &odd)
		}
	}
	if odd.unfinished > 0 {
		b.notef("Slices without an end, which count until their thread's or the trace's: %s.", units.Number(odd.unfinished))
	}
	if odd.lost > 0 {
		b.notef("Slices whose end was lost, which are left out: %s.", units.Number(odd.lost))
	}
	return nil
}

// The places of a slice sample's values.
const (
	callsAt = iota
	timeAt
)

// oddSlices counts the slices that have no end.
type oddSlices struct {
	ends             *android.LostEnds
	unfinished, lost int64
}

// sliceFrames has the frame for each name of a slice, once it has been needed.
type sliceFrames struct {
	byName []*pprof.Location
	// overloads takes its place for methods that a mapping may tell apart.
	overloads map[overload]*pprof.Location
	names     android.SliceNames
}

type overload struct {
	name       trace.StringID
	descriptor trace.CategoryID
}

func (b *builder) frameOfSlice(s trace.Slice, frames sliceFrames) *pprof.Location {
	if b.tracesMethods() && b.options.Mapping != nil {
		method := overload{s.Name, s.Category}
		if frames.overloads[method] == nil {
			name := b.options.Mapping.Overload(b.t.Text(s.Name), b.t.Category(s.Category))
			frames.overloads[method] = b.code.named(name)
		}
		return frames.overloads[method]
	}
	if frames.byName[s.Name] == nil {
		frames.byName[s.Name] = b.code.named(b.sliceName(s.Name, frames.names))
	}
	return frames.byName[s.Name]
}

// addTrack adds one track's slices.
func (b *builder) addTrack(track trace.TrackID, frames sliceFrames, odd *oddSlices) {
	thread := b.t.Tracks[track].Thread
	window := b.selection.span
	if end := b.t.Threads[thread].End; end > 0 {
		window.End = min(window.End, end)
	}
	measure := b.measureIn(thread, window)

	type call struct {
		caller *pprof.Sample
		callee *pprof.Location
	}
	samples := map[call]*pprof.Sample{}
	var open []*pprof.Sample
	visited := b.selection.span
	if b.selection.toEnd {
		visited.End++ // for an instant at the very end
	}
	for id := range b.t.SlicesOverlapping(track, visited) {
		s := b.t.Slices.At(id)
		open = open[:min(int(s.Depth), len(open))]
		c := call{callee: b.frameOfSlice(s, frames)}
		if len(open) > 0 {
			c.caller = open[len(open)-1]
		}
		if odd.ends.Has(id) {
			open = append(open, c.caller) // what seems to be inside it is not
			odd.lost++
			continue
		}
		spent := measure(id)
		var callers []*pprof.Location
		if c.caller != nil {
			c.caller.Value[timeAt] = max(c.caller.Value[timeAt]-spent, 0)
			callers = c.caller.Location
		}
		sample := samples[c]
		if sample == nil {
			b.add(threadOwner(b.t, thread), append([]*pprof.Location{c.callee}, callers...), 0, 0)
			sample = b.profile.data.Sample[len(b.profile.data.Sample)-1]
			samples[c] = sample
		}
		sample.Value[callsAt]++
		sample.Value[timeAt] += spent
		open = append(open, sample)
		if s.Dur == trace.Unfinished {
			odd.unfinished++
		}
	}
}

func (b *builder) tracesMethods() bool { return b.t.Format == trace.MethodTraceFormat }

// measureIn returns the time that a thread's slice took within a window.
func (b *builder) measureIn(thread trace.ThreadID, window trace.Span) func(trace.SliceID) trace.Nanos {
	within := window.Overlap
	if b.options.Measure == CPUTime && !b.tracesMethods() {
		within = newRunningTime(b.t, thread, window).within
	}
	return func(id trace.SliceID) trace.Nanos {
		span := b.t.SliceSpan(id)
		if cpu, ok := b.t.SliceThreadDur(id); ok && b.options.Measure == CPUTime && b.tracesMethods() {
			return trace.Nanos(float64(cpu) * (float64(max(1, within(span))) / float64(max(1, span.Dur())))) // in proportion, where the window cuts it
		}
		return within(span)
	}
}

func (b *builder) sliceName(id trace.StringID, general android.SliceNames) string {
	if b.tracesMethods() {
		return b.t.Text(id)
	}
	name := general.Of(id)
	if b.options.FullNames {
		name = b.options.Mapping.SliceName(b.t.Text(id))
	}
	return cmp.Or(name, "(no name)")
}

// runningTime answers how long a thread ran within any span.
type runningTime struct {
	window trace.Span
	runs   []trace.Span
	before []trace.Nanos // the sum of the earlier runs
}

func newRunningTime(t *trace.Trace, thread trace.ThreadID, window trace.Span) *runningTime {
	r := &runningTime{window: window}
	var sum trace.Nanos
	for _, id := range t.StatesOverlapping(thread, window) {
		if state := t.States.At(id); state.State == trace.Running && state.Dur > 0 {
			r.runs, r.before = append(r.runs, t.SpanOf(state.TS, state.Dur)), append(r.before, sum)
			sum += state.Dur
		}
	}
	return r
}

func (r *runningTime) within(span trace.Span) trace.Nanos {
	return max(0, r.until(min(span.End, r.window.End))-r.until(max(span.Start, r.window.Start)))
}

func (r *runningTime) until(ts trace.Nanos) trace.Nanos {
	i := sort.Search(len(r.runs), func(i int) bool { return r.runs[i].Start > ts }) - 1
	if i < 0 {
		return 0
	}
	return r.before[i] + min(ts, r.runs[i].End) - r.runs[i].Start
}
