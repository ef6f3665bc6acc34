package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/record/device/probe"
	"github.com/capture/capture/internal/record/results"
)

// NameModels gives a model to the runs that lack one. A trace has only a build fingerprint, and a device
// that was offline only a serial, but another run may name either. adb's list, which is all that a run
// that never began has, spells a model with other signs than the device does.
func NameModels(runs []*Run) {
	byDevice, bySerial, bySpelling := map[string]string{}, map[string]string{}, map[string]string{}
	for _, run := range runs {
		isNews := run.Model != "" && run.Fingerprint != "" && (byDevice[run.Fingerprint] == "" || bySerial[run.serial] == "")
		if isNews {
			byDevice[run.Fingerprint], byDevice[deviceOf(run.Fingerprint)] = run.Model, run.Model
			bySerial[run.serial], bySpelling[metric.Word(run.Model)] = run.Model, run.Model
		}
	}
	delete(bySerial, "")
	delete(byDevice, "")
	for _, run := range runs {
		if run.Model == "" {
			device := deviceOf(run.Fingerprint)
			run.Model = cmp.Or(byDevice[device], device, bySerial[run.serial])
		} else if run.Fingerprint == "" {
			run.Model = cmp.Or(bySpelling[metric.Word(run.Model)], run.Model)
		}
	}
}

// deviceOf returns a fingerprint's brand and board, or "".
func deviceOf(fingerprint string) string {
	brand, _, _ := strings.Cut(fingerprint, "/")
	if board := results.BoardOf(fingerprint); board != "" {
		return brand + " " + board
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
	present := distinct(all, func(r *Run) string { return r.Model })
	for _, model := range models {
		if !slices.ContainsFunc(present, func(name string) bool { return probe.ModelMatches(model, name) }) {
			return fmt.Errorf("no run is on the model %q; the models are %s", model, cmp.Or(strings.Join(present, ", "), "not known"))
		}
	}
	isOther := func(r *Run) bool {
		return len(models) > 0 && !slices.ContainsFunc(models, func(model string) bool { return probe.ModelMatches(model, r.Model) })
	}
	for _, side := range sides {
		side.Runs = slices.DeleteFunc(side.Runs, isOther)
		side.LeftOut = slices.DeleteFunc(side.LeftOut, func(left LeftOut) bool {
			// A file that cannot be read may be of any model.
			return left.failed != nil && left.failed.Model+left.failed.serial != "" && isOther(left.failed)
		})
	}
	return nil
}
