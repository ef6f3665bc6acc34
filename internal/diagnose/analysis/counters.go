package analysis

import (
	"math"
	"sort"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/model/trace"
)

// Points reads the samples of a counter track, which may be NoTrack, and multiplies their values by scale.
func (v View) Points(track trace.TrackID, scale float64) []series.Point {
	first, end := v.samplesIn(track)
	return v.pointsOf(v.Trace.TrackCounters(track)[first:end], scale)
}

// Levels is Points for a value that holds until the next sample, such as a size. It begins with the
// value in force at the window's start.
func (v View) Levels(track trace.TrackID, scale float64) []series.Point {
	points := v.pointsOf(v.LevelSamples(track), scale)
	if len(points) > 0 && !v.Holds(points[0].Ts) {
		points[0].Ts = v.Window.Start
	}
	return points
}

// Peak returns the greatest of Levels.
func (v View) Peak(track trace.TrackID) (peak float64) {
	for _, id := range v.LevelSamples(track) {
		peak = max(peak, v.Trace.Counters.At(id).Value)
	}
	return peak
}

// samplesIn returns the range of a track's samples that is in the window.
func (v View) samplesIn(track trace.TrackID) (first, end int) {
	ids := v.Trace.TrackCounters(track)
	if !v.Narrowed {
		return 0, len(ids)
	}
	firstFrom := func(ts trace.Nanos) int {
		return sort.Search(len(ids), func(i int) bool { return v.Trace.Counters.At(ids[i]).TS >= ts })
	}
	return firstFrom(v.Window.Start), firstFrom(v.Window.End)
}

// LevelSamples lists the samples behind Levels.
func (v View) LevelSamples(track trace.TrackID) []trace.CounterID {
	ids := v.Trace.TrackCounters(track)
	first, end := v.samplesIn(track)
	isSetAtStart := first < end && v.Trace.Counters.At(ids[first]).TS == v.Window.Start
	if first > 0 && !isSetAtStart && !v.endedBefore(v.Trace.Tracks[track].Process) {
		first--
	}
	return ids[first:end]
}

// endedBefore reports whether a process was gone by the window's start. It may be given NoProcess.
func (v View) endedBefore(id trace.ProcessID) bool {
	if id == trace.NoProcess {
		return false
	}
	end := v.Trace.ProcessEnd(id)
	return end != 0 && end <= v.Window.Start
}

func (v View) pointsOf(ids []trace.CounterID, scale float64) []series.Point {
	points := make([]series.Point, 0, len(ids))
	for _, id := range ids {
		// A larger value would overflow once it is in bytes. The comparison also refuses NaN.
		if counter := v.Trace.Counters.At(id); math.Abs(counter.Value) < math.MaxInt64/2048 {
			points = append(points, series.Point{Ts: counter.TS, Value: counter.Value * scale})
		}
	}
	return points
}
