package compare

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/capture/capture/internal/record/results"
)

// These labels stand for Macrobenchmark's test, and for the name that --apk gave.
const (
	benchmarkLabel = "benchmark"
	BuildLabel     = "apk"
)

// noScenario is that of a run without the labels that others have.
const noScenario = "no scenario"

// IsScenarioLabel reports whether a label names what a run did, whatever its values are.
func IsScenarioLabel(key string) bool { return key == results.ScenarioLabel || key == benchmarkLabel }

// NameScenarios gives each run the scenario that some of its labels describe.
func NameScenarios(runs []*Run, keys []string) {
	for _, run := range runs {
		var parts []string
		for _, key := range keys {
			if value := run.Labels[key]; value != "" && IsScenarioLabel(key) {
				parts = append(parts, value)
			} else if value != "" {
				parts = append(parts, key+"="+value)
			}
		}
		run.Scenario = strings.Join(parts, ", ")
		if isPlaced := run.Model != ""; len(keys) > 0 && isPlaced {
			run.Scenario = cmp.Or(run.Scenario, noScenario)
		}
	}
}

// LabelKeys lists the labels that any of the runs has.
func LabelKeys(runs []*Run) []string {
	keys := results.Labels{}
	for _, run := range runs {
		maps.Copy(keys, run.Labels)
	}
	return slices.Sorted(maps.Keys(keys))
}

// scenarioKeys lists the labels by which runs are paired. One of the user's own counts if it varies
// within a side and the other side has one of its values, as a commit's does not.
func scenarioKeys(base, next []*Run) []string {
	return slices.DeleteFunc(LabelKeys(slices.Concat(base, next)), func(key string) bool {
		value := func(r *Run) string { return r.Labels[key] }
		varies := func(runs []*Run) bool {
			return slices.ContainsFunc(runs, func(r *Run) bool { return value(r) != value(runs[0]) })
		}
		own, others := distinct(base, value), distinct(next, value)
		isVaried := varies(base) || varies(next)
		if IsScenarioLabel(key) {
			return !isVaried && (len(own) == 0 || len(others) == 0)
		}
		return !isVaried || !slices.ContainsFunc(own, func(v string) bool { return slices.Contains(others, v) })
	})
}

// distinct returns the different values of a fact, in order, leaving out the unknown.
func distinct[Row any](rows []Row, fact func(Row) string) []string {
	var values []string
	for _, row := range rows {
		if value := fact(row); value != "" && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return values
}
