// Package series holds quantities over time.
package series

// maxPoints bounds a Series, so that a chart's size does not depend on the trace's.
const maxPoints = 600

// Point is a value at a trace time.
type Point struct {
	Ts    int64
	Value float64
}

// Series is a quantity over time, for charts. JSON leaves it out: SQL has every sample.
type Series struct {
	Name string
	// Unit is "ms", "bytes", "MHz", "mW", "mA", "%" or a GPU counter's own.
	Unit string
	// Points are in time order, and at most 600.
	Points []Point
	// Until, unless 0, is when the last value ends. Otherwise it holds for as long as there is data.
	Until int64
}

// New takes n points in time order. Of too many, it keeps the first, the last, and the least and the
// greatest of each run of neighbours, so that spikes survive.
func New(name, unit string, n int, at func(i int) Point) Series {
	series := Series{Name: name, Unit: unit, Points: make([]Point, 0, min(n, maxPoints))}
	if n <= maxPoints {
		for i := range n {
			series.Points = append(series.Points, at(i))
		}
		return series
	}
	const runs = maxPoints/2 - 1
	series.Points = append(series.Points, at(0))
	for run := range runs {
		first, end := 1+run*(n-2)/runs, 1+(run+1)*(n-2)/runs
		least, greatest := at(first), at(first)
		for i := first + 1; i < end; i++ {
			if point := at(i); point.Value < least.Value {
				least = point
			} else if point.Value >= greatest.Value {
				greatest = point
			}
		}
		if least.Ts > greatest.Ts {
			least, greatest = greatest, least
		}
		series.Points = append(series.Points, least)
		if greatest != least {
			series.Points = append(series.Points, greatest)
		}
	}
	series.Points = append(series.Points, at(n-1))
	return series
}
