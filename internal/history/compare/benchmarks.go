package compare

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capture/capture/internal/history/macrobench"
)

// addBenchmarkFiles leaves out a copy of a file, which would pass for more runs that agree. In a history,
// another folder is another build.
func (s *Side) addBenchmarkFiles(paths []string, isHistory bool) {
	originals := map[string]string{}
	for _, path := range paths {
		iterations, err := macrobench.Read(path)
		if errors.Is(err, macrobench.ErrOtherJSON) {
			continue
		}
		if err != nil {
			s.hidden = append(s.hidden, err.Error())
			s.LeftOut = append(s.LeftOut, LeftOut{Name: path, Reason: strings.TrimPrefix(err.Error(), path+" ")})
			continue
		}
		key := iterations[0].Digest
		if isHistory && macrobench.IsNamed(path) {
			key += filepath.Dir(path)
		}
		if original := originals[key]; original != "" {
			s.LeftOut = append(s.LeftOut, LeftOut{Name: path, Reason: "it is a copy of " + original})
			continue
		}
		originals[key] = path
		s.addIterations(path, iterations)
	}
}

// addIterations gives each to the run of its trace, if that is in the same folder, and else makes it one.
func (s *Side) addIterations(path string, iterations []macrobench.Iteration) {
	dir := filepath.Dir(path)
	traced := slices.DeleteFunc(slices.Clone(s.Runs), func(r *Run) bool {
		return r.Dir != dir || r.benchmarked != nil || r.Labels[benchmarkLabel] == ""
	})
	for _, it := range iterations {
		run := &Run{Path: path, Dir: path, Time: it.Time, isTraceless: true}
		if macrobench.IsNamed(path) {
			run.Dir = dir
		}
		isItsTrace := func(r *Run) bool { return r.Labels[benchmarkLabel] == it.Benchmark && r.iteration == it.Number }
		if i := slices.IndexFunc(traced, isItsTrace); i >= 0 {
			run = traced[i]
		} else {
			s.Runs = append(s.Runs, run)
		}
		run.addIteration(&it)
		for _, info := range it.Describe() {
			s.foreign[info.Name] = info
		}
	}
}

// SplitTest takes FILE#TEST apart. The name of a file that exists is never split.
func SplitTest(name string) (path, test string) {
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '#') {
		if _, err := os.Stat(name[:end]); err == nil {
			return name[:end], strings.TrimPrefix(name[end:], "#")
		}
	}
	return name, ""
}

// keepTest takes a test's name with as much of its class and package as tells it from the others.
func (s *Side) keepTest(name string) error {
	testOf := func(r *Run) string { return r.Labels[benchmarkLabel] }
	plain := strings.NewReplacer(".", "_", "#", "_")
	wanted, tests := "_"+plain.Replace(name), distinct(s.Runs, testOf)
	matching := slices.DeleteFunc(slices.Clone(tests), func(test string) bool {
		test = "_" + plain.Replace(test)
		return !strings.HasSuffix(test, wanted) && !strings.HasSuffix(wanted, test)
	})
	if slices.Contains(tests, name) {
		matching = []string{name}
	}
	switch {
	case len(tests) == 0:
		return fmt.Errorf("%s has no test of Macrobenchmark's to choose with #", s.Path)
	case len(matching) == 0:
		return fmt.Errorf("%s has no test %q; its tests are %s", s.Path, name, strings.Join(tests, ", "))
	case len(matching) > 1:
		return fmt.Errorf("%s has several tests called %q; name one of %s", s.Path, name, strings.Join(matching, ", "))
	}
	s.test = matching[0]
	s.Runs = slices.DeleteFunc(s.Runs, func(r *Run) bool { return testOf(r) != s.test })
	return nil
}
