// Package macrobench reads the results of Jetpack Macrobenchmark.
package macrobench

import (
	"cmp"
	"crypto/sha256"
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

	json "github.com/go-json-experiment/json/v1"

	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/record/results"
)

// ErrOtherJSON marks a file that does not claim to be Macrobenchmark's.
var ErrOtherJSON = errors.New("it is not Macrobenchmark's benchmarkData.json")

// Iteration is one run of a benchmark.
type Iteration struct {
	// Benchmark is CLASS_TEST, as in the names of its traces. Number counts from 0.
	Benchmark string
	Number    int
	// Time is on the device's clock, and is zero if no trace's name gives it.
	Time        time.Time
	Identity    results.Identity
	Fingerprint string
	// Metrics has a sampled metric as its percentiles within the iteration: frameOverrunMs_p90.
	Metrics     metric.Values
	NotMeasured metric.Reasons
	Samples     Samples
	// Digest is the same for this iteration in every copy of the file, however that is laid out.
	Digest string
}

// document leaves out the context's compilationMode, which describes the test's APK and not the app.
type document struct {
	Context struct {
		Build struct {
			Model, Device, Fingerprint string
			Version                    struct{ SDK int }
		}
	}
	Benchmarks []benchmark
}

type benchmark struct {
	Name, ClassName string
	Params          map[string]json.RawMessage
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
	hasItsKeys := strings.Contains(string(text), `"benchmarks"`) && strings.Contains(string(text), `"fingerprint"`)
	switch {
	case !IsNamed(path) && !hasItsKeys:
		return nil, fmt.Errorf("%s: %w", path, ErrOtherJSON)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged (%w); copy it from the test's output again", path, err)
	}
	content, _ := json.Marshal(d) // it was JSON
	digest, device := sha256.Sum256(content), d.Context.Build
	var iterations []Iteration
	for _, b := range d.Benchmarks {
		id := b.identity()
		id.Model, id.Android = device.Model, results.AndroidOf(device.Version.SDK)
		id.Board = cmp.Or(device.Device, results.BoardOf(device.Fingerprint))
		for _, iteration := range b.iterations(d.Benchmarks) {
			iteration.Identity, iteration.Fingerprint = id, device.Fingerprint
			iteration.Digest = fmt.Sprintf("%x %s %d", digest, iteration.Benchmark, iteration.Number)
			iteration.dropIdleSections()
			iterations = append(iterations, iteration)
		}
	}
	if len(iterations) == 0 {
		return nil, fmt.Errorf("%s has no benchmark with any runs; see whether the tests failed", path)
	}
	return iterations, nil
}

// identity has what a parameterised test tells of itself. The results name neither the app nor its build.
func (b benchmark) identity() (id results.Identity) {
	for _, key := range slices.Sorted(maps.Keys(b.Params)) {
		value := strings.Trim(string(b.Params[key]), `"`)
		if slices.Contains([]string{"COLD", "WARM", "HOT"}, value) {
			id.Launch = strings.ToLower(value)
		}
	}
	return id
}

func (b benchmark) simpleName() string {
	return b.ClassName[strings.LastIndexByte(b.ClassName, '.')+1:] + "_" + b.Name
}

func (b benchmark) iterations(all []benchmark) (iterations []Iteration) {
	name := b.simpleName()
	isNamesake := func(other benchmark) bool { return other.ClassName != b.ClassName && other.simpleName() == name }
	if slices.ContainsFunc(all, isNamesake) {
		name = b.ClassName + "_" + b.Name
	}
	var began time.Time
	for _, output := range b.ProfilerOutputs {
		if trace, ok := ParseTraceName(output.Filename); ok {
			began = cmp.Or(began, trace.Time)
		}
	}
	at := func(number int) *Iteration {
		for len(iterations) <= number {
			iterations = append(iterations, Iteration{
				Benchmark: name, Number: len(iterations), Time: began,
				Metrics: metric.Values{}, NotMeasured: metric.Reasons{}, Samples: Samples{},
			})
		}
		return &iterations[number]
	}
	for metricName, m := range b.Metrics {
		for i, value := range m.Runs {
			if value != nil {
				at(i).Metrics[metricName] = *value
			}
		}
	}
	for metricName, m := range b.SampledMetrics {
		for i, samples := range m.Runs {
			if len(samples) > 0 {
				at(i).addSamples(metricName, samples)
			}
		}
	}
	return iterations
}

var traceName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(.+)_iter(\d{3,6})(?:_(\d{4}(?:-\d\d){5}))?\.`)
})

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
