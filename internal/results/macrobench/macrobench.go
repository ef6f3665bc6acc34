// Package macrobench reads the results of Jetpack Macrobenchmark.
package macrobench

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/capture/capture/internal/metric"
	"github.com/capture/capture/internal/results"
	"github.com/capture/capture/internal/tally"
)

// ErrOtherJSON marks a file that does not claim to be Macrobenchmark's.
var ErrOtherJSON = errors.New("it is not Macrobenchmark's benchmarkData.json")

// Iteration is one run of a benchmark.
type Iteration struct {
	// Benchmark is CLASS_TEST, as in the names of its traces. Number counts from 0.
	Benchmark string
	Number    int
	// Time is on the device's clock, and is zero if no trace's name gives it.
	Time                            time.Time
	Model, Fingerprint, Compilation string
	// Metrics has a sampled metric as its percentiles within the iteration: frameOverrunMs_p90.
	Metrics metric.Values
}

type document struct {
	Context struct {
		Build           struct{ Model, Fingerprint string }
		CompilationMode string
	}
	Benchmarks []benchmark
}

type benchmark struct {
	Name, ClassName string
	Metrics         map[string]struct{ Runs []*float64 }
	SampledMetrics  map[string]struct{ Runs [][]float64 }
	ProfilerOutputs []struct{ Filename string }
}

// IsNamed reports whether a file has the name that Macrobenchmark gives its results.
func IsNamed(path string) bool {
	return strings.Contains(strings.ToLower(filepath.Base(path)), "benchmarkdata")
}

// Read reads a benchmarkData.json.
func Read(path string) ([]Iteration, error) {
	text, err := results.ReadText(path)
	if err != nil {
		return nil, err
	}
	var d document
	err = json.Unmarshal(text, &d)
	isOurs := IsNamed(path) || strings.Contains(string(text), `"benchmarks"`) && strings.Contains(string(text), `"fingerprint"`)
	switch {
	case !isOurs:
		return nil, fmt.Errorf("%s: %w", path, ErrOtherJSON)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged (%w); copy it from the test's output again", path, err)
	}
	var iterations []Iteration
	for _, b := range d.Benchmarks {
		for _, iteration := range b.iterations(d.Benchmarks) {
			iteration.Model, iteration.Fingerprint, iteration.Compilation = d.Context.Build.Model, d.Context.Build.Fingerprint, d.Context.CompilationMode
			iterations = append(iterations, iteration)
		}
	}
	if len(iterations) == 0 {
		return nil, fmt.Errorf("%s has no benchmark with any runs; see whether the tests failed", path)
	}
	return iterations, nil
}

func (b benchmark) simpleName() string {
	return b.ClassName[strings.LastIndexByte(b.ClassName, '.')+1:] + "_" + b.Name
}

func (b benchmark) iterations(all []benchmark) (iterations []Iteration) {
	name := b.simpleName()
	if slices.ContainsFunc(all, func(other benchmark) bool { return other.ClassName != b.ClassName && other.simpleName() == name }) {
		name = b.ClassName + "_" + b.Name
	}
	var began time.Time
	for _, output := range b.ProfilerOutputs {
		if trace, ok := ParseTraceName(output.Filename); ok {
			began = cmp.Or(began, trace.Time)
		}
	}
	set := func(number int, metricName string, value float64) {
		for len(iterations) <= number {
			iterations = append(iterations, Iteration{Benchmark: name, Number: len(iterations), Time: began, Metrics: metric.Values{}})
		}
		iterations[number].Metrics[metricName] = value
	}
	for metricName, m := range b.Metrics {
		for i, value := range m.Runs {
			if value != nil {
				set(i, metricName, *value)
			}
		}
	}
	// An iteration's frames are not independent of one another, so each iteration is one run.
	for metricName, m := range b.SampledMetrics {
		for i, samples := range m.Runs {
			slices.Sort(samples)
			for _, percent := range []int{50, 90, 95, 99} {
				if len(samples) > 0 {
					set(i, metricName+"_p"+strconv.Itoa(percent), tally.Percentile(samples, percent))
				}
			}
		}
	}
	return iterations
}

var traceName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.+)_iter(\d{3,6})(?:_(\d{4}(?:-\d\d){5}))?\.`) })

// ParseTraceName reads the name of one of Macrobenchmark's traces: CLASS_TEST_iter007_TIME.perfetto-trace.
func ParseTraceName(path string) (iteration Iteration, ok bool) {
	parts := traceName().FindStringSubmatch(filepath.Base(path))
	if parts == nil {
		return iteration, false
	}
	iteration.Benchmark = parts[1]
	iteration.Number, _ = strconv.Atoi(parts[2])
	iteration.Time, _ = time.Parse("2006-01-02-15-04-05", parts[3]) // older releases give none
	return iteration, true
}

// Describe says which way each of the metrics improves.
func Describe(values metric.Values) (metrics metric.Catalogue) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if slices.Contains([]string{"frameCount", "gfxFrameTotalCount", "batteryStartMah", "batteryEndMah"}, name) {
			metrics = append(metrics, metric.Fact(name, ""))
		} else {
			metrics = append(metrics, metric.Lower(name, ""))
		}
	}
	return metrics
}
