package compare

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capture/capture/internal/metric"
	"github.com/capture/capture/internal/results"
	"github.com/capture/capture/internal/results/macrobench"
)

// Side is the runs in a file or a folder.
type Side struct {
	Path string
	// IsFile says that it is one trace.
	IsFile  bool
	Runs    []*Run
	LeftOut []LeftOut
	// foreign describes the metrics that Macrobenchmark measured.
	foreign map[string]metric.Info
}

// LeftOut is a capture or a file that is no measurement.
type LeftOut struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`

	// failed is nil unless it was meant to be a run.
	failed *Run
}

// ListSide finds the runs in a trace, a benchmarkData.json, a result folder, or a folder of such files
// from any tool. It reads no trace.
func ListSide(path string) (*Side, error) { return list(path, false) }

// ListHistory is ListSide for a folder in which result folders and Macrobenchmark's files may mix.
func ListHistory(path string) (*Side, error) { return list(path, true) }

func list(path string, isHistory bool) (*Side, error) {
	s := &Side{Path: path, foreign: map[string]metric.Info{}}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		if isJSON(path) {
			return s, s.addBenchmarks(path)
		}
		s.IsFile, s.Runs = true, []*Run{{Path: path}}
		return s, nil
	}
	files, err := results.Files(path, func(name string) bool { return results.IsTraceName(name) || isJSON(name) })
	if err == nil && len(files) == 0 { // beside traces, heap dumps are no runs
		files, err = results.Files(path, func(name string) bool { return strings.Contains(strings.ToLower(name), ".hprof") })
	}
	if err != nil {
		return nil, err
	}
	traces := slices.DeleteFunc(slices.Clone(files), isJSON)
	captures, err := results.Load(path)
	switch {
	case errors.Is(err, results.ErrNoManifest):
		s.addTraces(traces)
	case err != nil:
		return nil, err
	default:
		s.addCaptures(captures, traces)
	}
	if isHistory || errors.Is(err, results.ErrNoManifest) {
		s.addBenchmarkFiles(slices.DeleteFunc(files, func(file string) bool { return !isJSON(file) || filepath.Base(file) == results.ManifestName }), isHistory)
	}
	if len(s.Runs)+len(s.LeftOut) == 0 {
		return nil, results.NoTraces(path)
	}
	return s, nil
}

func isJSON(path string) bool { return strings.EqualFold(filepath.Ext(path), ".json") }

func (s *Side) addTraces(paths []string) {
	for _, path := range paths {
		run := &Run{Path: path, Dir: filepath.Dir(path)}
		if iteration, ok := macrobench.ParseTraceName(path); ok {
			run.Labels, run.Time, run.iteration = results.Labels{benchmarkLabel: iteration.Benchmark}, iteration.Time, iteration.Number
		}
		s.Runs = append(s.Runs, run)
	}
}

// addBenchmarkFiles leaves out a copy of a file, which would pass for more runs that agree. In a history,
// another folder is another build.
func (s *Side) addBenchmarkFiles(paths []string, isHistory bool) {
	originals := map[string]string{}
	for _, path := range paths {
		_, key, _ := results.Digest(path) // addBenchmarks reports a file that cannot be read
		if isHistory && macrobench.IsNamed(path) {
			key += filepath.Dir(path)
		}
		if original := originals[key]; original != "" {
			s.LeftOut = append(s.LeftOut, LeftOut{Name: path, Reason: "it is a copy of " + original})
		} else if err := s.addBenchmarks(path); err == nil {
			originals[key] = path
		} else if !errors.Is(err, macrobench.ErrOtherJSON) {
			s.LeftOut = append(s.LeftOut, LeftOut{path, strings.TrimPrefix(err.Error(), path+" "), &Run{}})
		}
	}
}

// addBenchmarks gives each iteration to the run of its trace, if that is in the same folder, and else makes it one.
func (s *Side) addBenchmarks(path string) error {
	iterations, err := macrobench.Read(path)
	if err != nil {
		return err
	}
	dir := filepath.Dir(path)
	traced := slices.DeleteFunc(slices.Clone(s.Runs), func(r *Run) bool { return r.Dir != dir || r.Benchmarked != nil || r.Labels[benchmarkLabel] == "" })
	for _, iteration := range iterations {
		run := &Run{
			Path: path, Dir: path, Model: iteration.Model, Fingerprint: iteration.Fingerprint, Compilation: iteration.Compilation,
			Labels: results.Labels{benchmarkLabel: iteration.Benchmark}, Time: iteration.Time, iteration: iteration.Number, isTraceless: true,
		}
		if macrobench.IsNamed(path) {
			run.Dir = dir
		}
		if i := slices.IndexFunc(traced, func(r *Run) bool {
			return r.Labels[benchmarkLabel] == iteration.Benchmark && r.iteration == iteration.Number
		}); i >= 0 {
			run = traced[i]
			run.Fingerprint = iteration.Fingerprint
		} else {
			s.Runs = append(s.Runs, run)
		}
		run.Benchmarked, run.Metrics = iteration.Metrics, iteration.Metrics
		for _, info := range macrobench.Describe(iteration.Metrics) {
			// Beside their traces these are not watched, since that would add tests to an existing gate.
			info.Watched = s.foreign[info.Name].Watched || run.isTraceless
			s.foreign[info.Name] = info
		}
	}
	return nil
}

func (s *Side) addCaptures(captures []results.Capture, traces []string) {
	listed := map[string]bool{}
	for _, capture := range captures {
		if capture.Trace != nil {
			listed[filepath.Base(capture.Trace.Path)] = true
		}
		for _, snapshot := range capture.Snapshots {
			listed[filepath.Base(snapshot.Path)] = true
		}
	}
	for _, capture := range results.Standing(captures) {
		if run := runOf(capture); capture.Measures() {
			s.Runs = append(s.Runs, run)
		} else {
			s.LeftOut = append(s.LeftOut, LeftOut{fmt.Sprintf("run %d on %s", capture.Run, capture.Device.Serial), whyUnfit(capture), run})
		}
	}
	for _, path := range traces {
		if !listed[filepath.Base(path)] {
			s.LeftOut = append(s.LeftOut, LeftOut{Name: path, Reason: "no manifest lists it"})
		}
	}
}

// failed lists the runs that were meant to be measurements, and are not.
func (s *Side) failed() (runs []*Run) {
	for _, left := range s.LeftOut {
		if left.failed != nil {
			runs = append(runs, left.failed)
		}
	}
	return runs
}

// Catalogue describes every metric that the sides may have.
func Catalogue(sides ...*Side) metric.Catalogue {
	foreign := map[string]metric.Info{}
	for _, side := range sides {
		for name, info := range side.foreign {
			info.Watched = info.Direction != metric.Neutral && (info.Watched || foreign[name].Watched)
			foreign[name] = info
		}
	}
	all := slices.Clone(catalogue())
	for _, name := range slices.Sorted(maps.Keys(foreign)) {
		all = append(all, foreign[name])
	}
	return all
}
