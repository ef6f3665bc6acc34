package stacks

import (
	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/analysis/allocs"
	"github.com/capture/capture/internal/profile"
	"github.com/capture/capture/internal/trace"
	"github.com/capture/capture/internal/units"
)

// Measure is what the stacks of two runs are compared by. Scripts may depend on it.
type Measure string

// The measures.
const (
	Samples         Measure = "cpu_samples"
	NativeRetained  Measure = "native_retained_bytes"
	NativeAllocated Measure = "native_allocated_bytes"
	JavaAllocated   Measure = "java_allocated_bytes"
)

// Measures lists them all.
func Measures() []Measure { return []Measure{Samples, NativeRetained, NativeAllocated, JavaAllocated} }

// Title names a measure for people.
func (m Measure) Title() string {
	return map[Measure]string{
		Samples: "CPU samples", NativeRetained: "native, not freed", NativeAllocated: "native, allocated", JavaAllocated: "Java, allocated",
	}[m]
}

// Format writes a value of the measure.
func (m Measure) Format(value float64) string {
	if m == Samples {
		return units.Number(int64(value))
	}
	return units.Bytes(value).String()
}

// Noise is the change that sampling alone often makes.
func (m Measure) Noise() float64 {
	if m == Samples {
		return 5
	}
	return 64e3
}

// Site is the stacks that end in the same few functions, by one measure. A Stack of "" stands for all.
type Site struct {
	Measure Measure
	Stack   string
}

const (
	// siteFrames tells the callers of one function apart, and leaves enough samples to each.
	siteFrames = 2
	// maxSites bounds those of one measure.
	maxSites = 2000
)

// addSites keeps the greatest sums. value picks the figure of a row that the measure stands for.
func (r *Result) addSites(measure Measure, rows []allocs.Allocator, value func(allocs.Allocator) units.Bytes) {
	r.Sites[Site{Measure: measure}] += 0 // measured, even if there are no rows
	for _, row := range rows {
		r.Sites[Site{measure, row.Site(siteFrames)}] += float64(value(row))
		r.Sites[Site{Measure: measure}] += float64(value(row))
	}
}

func allocated(a allocs.Allocator) units.Bytes { return a.Allocated }
func retained(a allocs.Allocator) units.Bytes  { return *a.Retained }

// addSampleSites sums CPU samples as allocations of one byte each.
func (r *Result) addSampleSites(s *analysis.Scope, sites *profile.Sites) {
	sums := allocs.NewSums()
	for _, sample := range s.Trace.Samples.All() {
		if sample.Callsite != trace.NoCallsite && s.CoversThread(sample.Thread) && s.Holds(sample.TS) {
			sums.Add(sites.Of(sample.Callsite), 1, 1)
		}
	}
	r.addSites(Samples, sums.Top(maxSites, false), allocated)
}
