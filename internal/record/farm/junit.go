package farm

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/internal/render/junit"
)

// WriteJUnit writes a suite for each device, with a case for each check of each run. Errors that
// kept the job from any device are cases too, so that the file never looks like a pass.
func WriteJUnit(w io.Writer, outcomes []*Outcome, general []results.Error) error {
	var suites []junit.Suite
	if len(general) > 0 {
		suites = append(suites, junit.Suite{Name: "devices", Cases: []junit.Case{caseOf("select", junit.Errored, general)}})
	}
	for i, o := range outcomes {
		if i == 0 || o.Target != outcomes[i-1].Target {
			suites = append(suites, junit.Suite{Name: strings.TrimSpace(o.Device.Model + " " + o.Target.Name)})
		}
		suite := &suites[len(suites)-1]
		for _, check := range o.checks() {
			check.Name = strings.TrimSpace(fmt.Sprintf("%s run %d: %s", o.Build, o.Run, check.Name))
			suite.Cases = append(suite.Cases, check)
		}
	}
	return junit.Write(w, "capture", suites)
}

func (o *Outcome) checks() []junit.Case {
	with := func(ids ...results.ErrorID) []results.Error {
		return slices.DeleteFunc(slices.Clone(o.Errors), func(e results.Error) bool { return !slices.Contains(ids, e.ID) })
	}
	if o.Trace == nil || o.Has(results.Cancelled, results.LeaseLost, results.ScrollFailed) {
		return []junit.Case{caseOf("capture", junit.Errored, o.Errors)}
	}
	capture := junit.Case{Name: "capture", Details: o.Trace.Path}
	if !o.StartedAt.IsZero() {
		capture.Duration = o.SavedAt.Sub(o.StartedAt)
	}
	checks := []junit.Case{capture, caseOf("verdict", junit.Failed, with(results.BadTrace, IncompleteTrace))}
	if o.Launch != nil {
		checks = append(checks, caseOf("launch", junit.Failed, with(results.WrongLaunch)))
	}
	if o.CommandExitCode != nil || len(with(results.CommandFailed)) > 0 {
		checks = append(checks, caseOf("command", junit.Failed, with(results.CommandFailed)))
	}
	for _, budget := range o.Budgets {
		check := junit.Case{Name: "budget " + budget.String(), Details: budget.Message}
		if !budget.Passed {
			check.Outcome, check.Message = junit.Failed, budget.Message
		}
		checks = append(checks, check)
	}
	return checks
}

// caseOf passes unless there are problems.
func caseOf(name string, failure junit.Outcome, problems []results.Error) junit.Case {
	check := junit.Case{Name: name}
	for _, problem := range problems {
		check.Outcome, check.Message = failure, string(problem.ID)
		check.Details += strings.TrimSpace(problem.Message+"\n"+problem.Recovery) + "\n"
	}
	return check
}
