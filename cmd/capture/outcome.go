package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/capture/capture/internal/farm"
	"github.com/capture/capture/internal/grid"
	"github.com/capture/capture/internal/metric"
	"github.com/capture/capture/internal/results"
	"github.com/capture/capture/internal/safetext"
	"github.com/capture/capture/internal/units"
)

// jobResult is how a command on devices ended.
type jobResult struct {
	outcomes []*farm.Outcome
	// general has the failure that kept the job from reaching any device.
	general []results.Error
	// several says that the job could have more than one outcome.
	several bool
	// err has every failure, with its exit code.
	err error
}

func newJobResult(outcomes []*farm.Outcome, err error, several bool) jobResult {
	result := jobResult{outcomes: append([]*farm.Outcome{}, outcomes...), several: several, err: err}
	if err != nil {
		result.general = []results.Error{farm.Describe(err)}
	}
	fault := exitFault
	if slices.ContainsFunc(outcomes, func(o *farm.Outcome) bool { return o.Trace != nil || len(o.Errors) == 0 }) {
		fault = exitPartial
	}
	for _, o := range outcomes {
		subject := ""
		if several {
			subject = fmt.Sprintf("%s, run %d: ", o.Target.Name, o.Run)
		}
		result.err = errors.Join(result.err, failuresOf(subject, o.Errors, fault))
	}
	return result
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
func printOverview(w io.Writer, outcomes []*farm.Outcome, folder string) error {
	metrics := slices.DeleteFunc([]string{"startup.duration_ms", "frames.jank_pct", "frames.p90_ms"}, func(name string) bool {
		return !slices.ContainsFunc(outcomes, func(o *farm.Outcome) bool { _, ok := o.Metrics[name]; return ok })
	})
	rows := [][]string{slices.Concat([]string{"DEVICE", "MODEL", "RUN", "RESULT"}, metrics)}
	saved := 0
	for _, o := range outcomes {
		row := []string{o.Target.Name, o.Device.Model, fmt.Sprint(o.Run), resultWord(o)}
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
	_, err := fmt.Fprintf(w, "\nSaved %d of %s in %s; see its %s.\n", saved, units.Count(len(outcomes), "capture"), safetext.Line(folder), results.ManifestName)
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
