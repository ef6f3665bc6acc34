package stacks

import (
	"cmp"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/allocs"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/profile"
	"github.com/capture/capture/internal/model/trace"
)

// Measure is what the stacks of two runs are compared by. Scripts may depend on it.
type Measure string

// The measures.
const (
	Samples         Measure = "cpu_samples"
	CPUTime         Measure = "cpu_time_ns"
	Events          Measure = "event_count"
	NativeRetained  Measure = "native_retained_bytes"
	NativeAllocated Measure = "native_allocated_bytes"
	JavaAllocated   Measure = "java_allocated_bytes"
)

// Measures lists them all.
func Measures() []Measure {
	return []Measure{Samples, CPUTime, Events, NativeRetained, NativeAllocated, JavaAllocated}
}

// Title names a measure for people.
func (m Measure) Title() string {
	return map[Measure]string{
		Samples: "CPU samples", CPUTime: "time", Events: "events",
		NativeRetained: "native, not freed", NativeAllocated: "native, allocated", JavaAllocated: "Java, allocated",
	}[m]
}

// Format writes a value of the measure.
func (m Measure) Format(value float64) string {
	switch m {
	case Samples, Events:
		return units.Number(int64(value))
	case CPUTime:
		return units.Duration(value).String()
	}
	return units.Bytes(value).String()
}

// Noise is the change that sampling alone often makes.
func (m Measure) Noise() float64 {
	return cmp.Or(map[Measure]float64{Samples: 5, CPUTime: 1e6, Events: 5}[m], 64e3)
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

// addSampleSites sums CPU samples as allocations of their weight.
func (r *Result) addSampleSites(s *analysis.Scope, sites *profile.Sites) {
	sums := allocs.NewSums()
	for _, sample := range s.Trace.Samples.All() {
		if sample.Callsite != trace.NoCallsite && s.CoversThread(sample.Thread) && s.Holds(sample.TS) {
			sums.Add(sites.Of(sample.Callsite), max(1, sample.Weight), 1)
		}
	}
	measure := Samples
	if r.CPU.Time > 0 {
		measure = CPUTime
	} else if r.CPU.Events > 0 {
		measure = Events
	}
	r.addSites(measure, sums.Top(maxSites, false), allocated)
}
