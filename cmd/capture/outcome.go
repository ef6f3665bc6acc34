package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/base/text/grid"
	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/record/farm"
	"github.com/capture/capture/internal/record/results"
)

// jobResult is how a command on devices ended.
type jobResult struct {
	outcomes []*farm.Outcome
	// general has the failure that kept the job from reaching any device.
	general []results.Error
	// err has every failure, with its exit code.
	err error
}

// newJobResult names each failure's device and run if the job could have several.
func newJobResult(outcomes []*farm.Outcome, err error, several bool) jobResult {
	result := jobResult{outcomes: append([]*farm.Outcome{}, outcomes...)}
	fault := exitFault
	if slices.ContainsFunc(outcomes, func(o *farm.Outcome) bool { return o.Trace != nil || len(o.Errors) == 0 }) {
		fault = exitPartial
	}
	if result.err = err; err != nil {
		result.general = []results.Error{farm.Describe(err)}
		if fault == exitPartial {
			result.err = withExit(fault, err)
		}
	}
	for _, run := range runsOf(outcomes) {
		subject := ""
		if several {
			subject = fmt.Sprintf("%s, %s: ", run.Target.Name, strings.TrimSpace(run.Build+" run "+run.numbers()))
		}
		result.err = errors.Join(result.err, failuresOf(subject, run.Errors, fault))
	}
	return result
}

// shownRun is an outcome or, of a device's runs that were never made, the first and the number of the last.
type shownRun struct {
	*farm.Outcome
	last int
}

func (r shownRun) numbers() string {
	if r.last > r.Run {
		return fmt.Sprintf("%d-%d", r.Run, r.last)
	}
	return strconv.Itoa(r.Run)
}

func runsOf(outcomes []*farm.Outcome) (runs []shownRun) {
	for _, o := range outcomes {
		if n := len(runs) - 1; n >= 0 && o.Has(results.NotMade) && runs[n].Has(results.NotMade) &&
			runs[n].Target == o.Target && runs[n].Build == o.Build && runs[n].last+1 == o.Run {
			runs[n].last = o.Run
		} else {
			runs = append(runs, shownRun{o, o.Run})
		}
	}
	return runs
}

// failuresOf turns a capture's errors into ours. Those of a device, adb or the host get the code fault.
func failuresOf(subject string, problems []results.Error, fault exitCode) error {
	var all []error
	for _, problem := range problems {
		message := subject + problem.Message
		if problem.Recovery != "" {
			message += "\nCollect it with: " + problem.Recovery
		}
		all = append(all, withExit(cmp.Or(exitCodeOfProblem(problem.ID), fault), errors.New(message)))
	}
	return errors.Join(all...)
}

// printJSON writes the document of record, stop and snapshot.
func (r jobResult) printJSON(con *console) error {
	return printJSON(con, struct {
		SchemaVersion int             `json:"schema_version"`
		Captures      []*farm.Outcome `json:"captures"`
		Errors        []results.Error `json:"errors,omitempty"`
		ExitCodes     []int           `json:"exit_codes"`
	}{schemaVersion, r.outcomes, r.general, exitNumbers(r.err)})
}

// traces returns the paths of the saved traces that hold anything.
func (r jobResult) traces() []string {
	var paths []string
	for _, o := range r.outcomes {
		if o.Trace != nil && o.Trace.Bytes > 0 {
			paths = append(paths, o.Trace.Path)
		}
	}
	return paths
}

// printSaved names a capture's files.
func printSaved(w io.Writer, o *farm.Outcome) {
	for _, saved := range append([]results.Trace{*o.Trace}, o.Snapshots...) {
		if saved.Path == "" {
			fmt.Fprintln(w, "The trace is empty, so the file that was there is kept.")
			continue
		}
		fmt.Fprintf(w, "Saved %s (%s)\n", safetext.Line(saved.Path), units.Bytes(saved.Bytes).String())
	}
}

// printOverview writes a line for each of many captures.
func printOverview(w io.Writer, outcomes []*farm.Outcome, job *farm.Job) error {
	metrics := slices.DeleteFunc([]string{"startup.duration_ms", "frames.jank_pct", "frames.p90_ms"}, func(name string) bool {
		return !slices.ContainsFunc(outcomes, func(o *farm.Outcome) bool { _, ok := o.Metrics[name]; return ok })
	})
	rows := [][]string{slices.Concat([]string{"DEVICE", "MODEL", "RUN", "RESULT"}, metrics)}
	saved := 0
	for _, o := range runsOf(outcomes) {
		row := []string{o.Target.Name, o.Device.Model, strings.TrimSpace(o.Build + " " + o.numbers()), resultWord(o.Outcome)}
		for _, name := range metrics {
			cell := "-"
			if value, ok := o.Metrics[name]; ok {
				cell = metric.Format(name, value)
			}
			row = append(row, cell)
		}
		rows = append(rows, row)
		if o.Trace != nil {
			saved++
		}
	}
	if err := printTable(w, rows); err != nil {
		return err
	}
	whose := "its"
	if len(job.Folders) > 1 {
		whose = "each build's"
	}
	_, err := fmt.Fprintf(w, "\nSaved %d of %s in %s; see %s %s.\n", saved, units.Count(len(outcomes), "capture"), safetext.Line(job.Output), whose, results.ManifestName)
	return err
}

// resultWord sums a capture up: its errors' ids, or else its verdict.
func resultWord(o *farm.Outcome) string {
	var ids []string
	for _, problem := range o.Errors {
		ids = append(ids, string(problem.ID))
	}
	if len(ids) == 0 && o.Trace != nil {
		return string(o.Trace.Verdict.Status)
	}
	return strings.Join(slices.Compact(ids), ", ")
}

// printTable aligns rows, whose cells may come from a device.
func printTable(w io.Writer, rows [][]string) error {
	for _, row := range rows {
		for i, cell := range row {
			row[i] = cmp.Or(safetext.Line(cell), "-")
		}
	}
	_, err := io.WriteString(w, grid.Fit(rows).Lines("", rows))
	return err
}
