package analysis

import (
	"math"

	"github.com/capture/capture/internal/trace"
)

// Level sums up an amount of memory over time.
type Level struct {
	First  Bytes `json:"first_bytes"`
	Last   Bytes `json:"last_bytes"`
	Min    Bytes `json:"min_bytes"`
	Peak   Bytes `json:"peak_bytes"`
	PeakTs int64 `json:"peak_ts_ns"`
	// Series is in bytes.
	Series Series `json:"-"`
}

// levelOf sums up points in bytes, and returns nil for none.
func levelOf(name string, points []Point) *Level {
	if len(points) == 0 {
		return nil
	}
	first := Bytes(points[0].Value)
	level := &Level{
		First: first, Last: Bytes(points[len(points)-1].Value), Min: first, Peak: first, PeakTs: points[0].Ts,
		Series: seriesOf(name, "bytes", points),
	}
	for _, point := range points {
		level.Min = min(level.Min, Bytes(point.Value))
		if Bytes(point.Value) > level.Peak {
			level.Peak, level.PeakTs = Bytes(point.Value), point.Ts
		}
	}
	return level
}

func seriesOf(name, unit string, points []Point) Series {
	return newSeries(name, unit, len(points), func(i int) Point { return points[i] })
}

// pointsOf reads a counter track, which may be NoTrack, and multiplies its values by scale.
func pointsOf(t *trace.Trace, track trace.TrackID, scale float64) []Point {
	ids := t.TrackCounters(track)
	points := make([]Point, 0, len(ids))
	for _, id := range ids {
		if counter := t.Counters.At(id); !math.IsNaN(counter.Value) && math.Abs(counter.Value) < math.MaxInt64/2048 {
			points = append(points, Point{counter.TS, counter.Value * scale})
		}
	}
	return points
}

// sumOverTime adds up quantities that each hold their value until their next point. It has a point
// wherever any of them has one, and takes each for 0 before its first.
func sumOverTime(quantities ...[]Point) []Point {
	size := 0
	for _, points := range quantities {
		size += len(points)
	}
	sums := make([]Point, 0, size)
	next := make([]int, len(quantities))
	for {
		ts := int64(math.MaxInt64)
		for i, points := range quantities {
			if next[i] < len(points) {
				ts = min(ts, points[next[i]].Ts)
			}
		}
		if ts == math.MaxInt64 {
			return sums
		}
		var sum float64
		for i, points := range quantities {
			for next[i] < len(points) && points[next[i]].Ts <= ts {
				next[i]++
			}
			if next[i] > 0 {
				sum += points[next[i]-1].Value
			}
		}
		sums = append(sums, Point{ts, sum})
	}
}

func meanOfPoints(points []Point) float64 {
	var sum float64
	for _, point := range points {
		sum += point.Value
	}
	return round(sum / float64(len(points)))
}

// peakOf returns the greatest value of a counter track, which may be NoTrack.
func peakOf(t *trace.Trace, track trace.TrackID) (peak float64) {
	for _, id := range t.TrackCounters(track) {
		peak = max(peak, t.Counters.At(id).Value)
	}
	return peak
}

func tracksOfType(t *trace.Trace, trackType string) []trace.TrackID {
	var ids []trace.TrackID
	for id := range t.Tracks {
		if t.Tracks[id].Type == trackType {
			ids = append(ids, trace.TrackID(id))
		}
	}
	return ids
}

// namedTrack returns the first track of a type with the given name, or NoTrack.
func namedTrack(t *trace.Trace, trackType, name string) trace.TrackID {
	for _, id := range tracksOfType(t, trackType) {
		if t.Tracks[id].Name == name {
			return id
		}
	}
	return trace.NoTrack
}
