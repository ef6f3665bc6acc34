package series

import (
	"math"

	"github.com/capture/capture/internal/base/text/units"
)

// Level sums up an amount of memory over time.
type Level struct {
	First  units.Bytes `json:"first_bytes"`
	Last   units.Bytes `json:"last_bytes"`
	Min    units.Bytes `json:"min_bytes"`
	Peak   units.Bytes `json:"peak_bytes"`
	PeakTs int64       `json:"peak_ts_ns"`
	// Series is in bytes.
	Series Series `json:"-"`
}

// LevelOf sums up points in bytes, and returns nil for none.
func LevelOf(name string, points []Point) *Level {
	if len(points) == 0 {
		return nil
	}
	first := units.Bytes(points[0].Value)
	level := &Level{
		First: first, Last: units.Bytes(points[len(points)-1].Value), Min: first, Peak: first, PeakTs: points[0].Ts,
		Series: Of(name, "bytes", points),
	}
	for _, point := range points {
		level.Min = min(level.Min, units.Bytes(point.Value))
		if units.Bytes(point.Value) > level.Peak {
			level.Peak, level.PeakTs = units.Bytes(point.Value), point.Ts
		}
	}
	return level
}

// Of takes points in time order.
func Of(name, unit string, points []Point) Series {
	return New(name, unit, len(points), func(i int) Point { return points[i] })
}

// Sum adds up quantities that each hold their value until their next point. It has a point
// wherever any of them has one, and takes each for 0 before its first.
func Sum(quantities ...[]Point) []Point {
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

// Mean returns the mean of the points' values, whatever their times.
func Mean(points []Point) float64 {
	var sum float64
	for _, point := range points {
		sum += point.Value
	}
	return units.Round(sum / float64(len(points)))
}

// OfLevels returns the series of those levels that are not nil.
func OfLevels(levels ...*Level) []Series {
	var all []Series
	for _, level := range levels {
		if level != nil {
			all = append(all, level.Series)
		}
	}
	return all
}
