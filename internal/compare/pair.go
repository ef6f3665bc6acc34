package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capture/capture/internal/device/probe"
	"github.com/capture/capture/internal/metric"
	"github.com/capture/capture/internal/results"
)

// The labels that always tell scenarios apart. The first is the user's. The others stand for
// Macrobenchmark's test and for the name that --apk gave.
const (
	scenarioLabel  = "scenario"
	benchmarkLabel = "benchmark"
	BuildLabel     = "apk"
)

// IsScenarioLabel reports whether a label names what a run did, whatever its values are.
func IsScenarioLabel(key string) bool { return key == scenarioLabel || key == benchmarkLabel }

// Scenario describes a run by some of its labels.
func (r *Run) Scenario(keys []string) string {
	var parts []string
	for _, key := range keys {
		if value := r.Labels[key]; value != "" && IsScenarioLabel(key) {
			parts = append(parts, value)
		} else if value != "" {
			parts = append(parts, key+"="+value)
		}
	}
	return strings.Join(parts, ", ")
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
	all := slices.Concat(base, next)
	return slices.DeleteFunc(LabelKeys(all), func(key string) bool {
		value := func(r *Run) string { return r.Labels[key] }
		varies := func(runs []*Run) bool {
			return slices.ContainsFunc(runs, func(r *Run) bool { return value(r) != value(runs[0]) })
		}
		own, others := distinct(base, value), distinct(next, value)
		switch {
		case !IsScenarioLabel(key):
			return !varies(base) && !varies(next) || !slices.ContainsFunc(own, func(v string) bool { return slices.Contains(others, v) })
		case varies(base) || varies(next):
			return false
		}
		// One folder of a test's traces may be set against another's, with a warning.
		return len(own) == 0 || len(others) == 0 || key == benchmarkLabel && !slices.ContainsFunc(all, func(r *Run) bool { return r.isTraceless })
	})
}

// pair sorts the runs into groups, with those that failed. Two single traces are a pair whatever they are.
func pair(base, next *Side) []*Group {
	baseFailed, nextFailed := base.failed(), next.failed()
	made := slices.Concat(base.Runs, next.Runs)
	NameModels(slices.Concat(made, baseFailed, nextFailed))
	isKnown := func(r *Run) bool { return r.Model != unknownModel }
	withFailed := func(side *Side, failed []*Run) []*Run {
		return slices.Concat(side.Runs, slices.DeleteFunc(slices.Clone(failed), func(r *Run) bool { return !isKnown(r) }))
	}
	baseAll, nextAll := withFailed(base, baseFailed), withFailed(next, nextFailed)
	splitLaunches := len(distinct(baseAll, requestedLaunch)) > 1 || len(distinct(nextAll, requestedLaunch)) > 1
	keys, groups := scenarioKeys(baseAll, nextAll), map[[3]string]*Group{}
	groupOf := func(run *Run) *Group {
		key := [3]string{run.Model, run.Scenario(keys)}
		if base.IsFile && next.IsFile {
			key[0] = strings.Join(distinct(made, modelOf), " and ")
		} else if splitLaunches {
			key[2] = run.RequestedLaunch
		}
		if groups[key] == nil {
			groups[key] = &Group{Model: key[0], Scenario: key[1], Launch: key[2], Metrics: []*Metric{}}
		}
		return groups[key]
	}
	for i, run := range made {
		if g := groupOf(run); i < len(base.Runs) {
			g.base, g.BaseRuns = append(g.base, run), g.BaseRuns+1
		} else {
			g.next, g.NewRuns = append(g.next, run), g.NewRuns+1
		}
	}
	models := distinct(made, modelOf)
	for i, run := range slices.Concat(baseFailed, nextFailed) {
		if !isKnown(run) && len(models) == 1 { // a device that never answered can only be of that model
			run.Model = models[0]
		} else if !isKnown(run) {
			continue
		}
		if run.RequestedLaunch == "" && splitLaunches || run.Scenario(keys) == "" && len(keys) > 0 {
			continue
		}
		if g := groupOf(run); i < len(baseFailed) {
			g.BaseFailed++
		} else {
			g.NewFailed++
		}
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b *Group) int { return strings.Compare(a.Name(), b.Name()) })
}

func requestedLaunch(r *Run) string { return r.RequestedLaunch }
func modelOf(r *Run) string         { return r.Model }

const unknownModel = "unknown device"

// NameModels gives a model to the runs that lack one. A trace has only a build fingerprint, and a device
// that was offline only a serial, but another run may name either. adb's list, which is all that a run
// that never began has, spells a model with other signs than the device does.
func NameModels(runs []*Run) {
	byDevice, bySerial, bySpelling := map[string]string{}, map[string]string{}, map[string]string{}
	for _, run := range runs {
		if device := deviceOf(run.Fingerprint); device != "" && run.Model != "" && byDevice[device]+bySerial[run.serial] != run.Model+run.Model {
			byDevice[device], bySerial[run.serial], bySpelling[metric.Word(run.Model)] = run.Model, run.Model, run.Model
		}
	}
	delete(bySerial, "")
	for _, run := range runs {
		if device := deviceOf(run.Fingerprint); run.Model == "" {
			run.Model = cmp.Or(byDevice[device], device, bySerial[run.serial], unknownModel)
		} else if device == "" {
			run.Model = cmp.Or(bySpelling[metric.Word(run.Model)], run.Model)
		}
	}
}

// deviceOf returns "brand device" from brand/product/device:release/id/number:type/keys. Some
// releases record an error message in its place, which gives "".
func deviceOf(fingerprint string) string {
	hardware, _, _ := strings.Cut(fingerprint, ":")
	if parts := strings.Split(hardware, "/"); len(parts) == 3 {
		return parts[0] + " " + parts[2]
	}
	return ""
}

// KeepModels drops the runs on other models. A name must be a model's whole name, in any case.
func KeepModels(models []string, sides ...*Side) error {
	var all []*Run
	for _, side := range sides {
		all = slices.Concat(all, side.Runs, side.failed())
	}
	NameModels(all)
	present := distinct(all, modelOf)
	for _, model := range models {
		if !slices.ContainsFunc(present, func(name string) bool { return probe.ModelMatches(model, name) }) {
			return fmt.Errorf("no run is on the model %q; the models are %s", model, strings.Join(present, ", "))
		}
	}
	isOther := func(r *Run) bool {
		return r != nil && len(models) > 0 && !slices.ContainsFunc(models, func(model string) bool { return probe.ModelMatches(model, r.Model) })
	}
	for _, side := range sides {
		side.Runs = slices.DeleteFunc(side.Runs, isOther)
		side.LeftOut = slices.DeleteFunc(side.LeftOut, func(left LeftOut) bool { return isOther(left.failed) })
	}
	return nil
}
