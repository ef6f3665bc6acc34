package compare

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capture/capture/internal/metric"
	"github.com/capture/capture/internal/units"
)

// Status is how a check ended.
type Status string

// The statuses. Failed and Unjudged both fail the gate.
const (
	Passed   Status = "passed"
	Failed   Status = "failed"
	Unjudged Status = "unjudged" // not measured, or too few runs
	// Skipped is for a metric that only a pattern asked for, and that few runs happen to have, as
	// with the pauses of a collection that seldom comes.
	Skipped Status = "skipped"
)

// GateResult is the gate's decision.
type GateResult struct {
	Passed bool    `json:"passed"`
	Checks []Check `json:"checks"`
}

// Check is one limit or budget, on one metric of one group.
type Check struct {
	Group string `json:"group"`
	// Kind is fail_over, budget or min_runs. Metric is a pattern where the check stands for all that it matches.
	Kind    string `json:"kind"`
	Metric  string `json:"metric"`
	Status  Status `json:"status"`
	Message string `json:"message"`

	// noisy marks a pass that is past its limit, but not significantly.
	noisy bool
}

const failOverCheck, budgetCheck, runsCheck = "fail_over", "budget", "min_runs"

func (c Check) fails() bool { return c.Status == Failed || c.Status == Unjudged }

// judge makes every check. tests is the number of tests that share alpha.
func judge(groups []*Group, gate Gate, tests int) *GateResult {
	result := &GateResult{}
	for _, g := range groups {
		var checks []Check
		for i, limit := range gate.Limits {
			if !g.leavesToOthers(gate, limit.Pattern, groups) {
				checks = append(checks, g.checkLimit(gate, &gate.Limits[i], tests)...)
			}
		}
		for _, budget := range gate.Budgets {
			if !g.leavesToOthers(gate, budget.Metric, groups) {
				checks = append(checks, g.checkBudget(gate, budget))
			}
		}
		if len(gate.Limits) == 0 && gate.MinRuns > 0 {
			checks = append(checks, g.checkRuns(gate))
		}
		for _, check := range checks {
			check.Group = g.Name()
			result.Checks = append(result.Checks, check)
		}
	}
	result.Passed = !slices.ContainsFunc(result.Checks, Check.fails)
	return result
}

// leavesToOthers reports whether some metrics are another scenario's, as frames are a scroll's and not a start's.
func (g *Group) leavesToOthers(gate Gate, pattern string, groups []*Group) bool {
	measures := func(other *Group) bool {
		return other.Model == g.Model && other.Launch == g.Launch && slices.ContainsFunc(other.Metrics, func(m *Metric) bool { return metric.Matches(pattern, m.Name) })
	}
	return pattern != "*" && !measures(g) && gate.shortfall(pattern, g.cohorts()...) == "" && slices.ContainsFunc(groups, measures)
}

func (g *Group) checkLimit(gate Gate, limit *Limit, tests int) []Check {
	unjudged := func(format string, args ...any) []Check {
		return []Check{{Kind: failOverCheck, Metric: limit.Pattern, Status: Unjudged, Message: fmt.Sprintf(format, args...)}}
	}
	if !g.paired() {
		return unjudged("%s has %s in base and %d in new; record it on both sides, or choose the models with --model",
			g.Name(), units.Count(g.BaseRuns, "run"), g.NewRuns)
	}
	if why := gate.shortfall("", g.cohorts()...); why != "" {
		return unjudged("%s", why)
	}
	var checks []Check
	var spoiled []string
	judged := false
	for _, m := range g.Metrics {
		switch {
		case m.limit != limit:
			judged = judged || m.limit != nil && limit.matches(m.Name) // by a more specific limit
		case gate.shortfall(m.Name, g.cohorts()...) != "":
			spoiled = append(spoiled, m.Name)
		default:
			checks = append(checks, g.checkMetric(gate, m, tests))
			judged = judged || checks[len(checks)-1].Status != Skipped
		}
	}
	switch {
	case len(spoiled) > 0:
		return append(checks, unjudged("%s: %s", some(spoiled), gate.shortfall(spoiled[0], g.cohorts()...))...)
	case len(checks) > 0 && !limit.isNamed() && !enoughRuns(g.BaseRuns, g.NewRuns, tests):
		return unjudged("%s", tooFew(g.BaseRuns, g.NewRuns, tests))
	case !judged && limit.isNamed():
		return unjudged("%s was not measured on either side%s", limit.Pattern, because(whyNotMeasured(limit.Pattern, g.next)))
	case !judged:
		return unjudged("no metric that matches %s was measured in enough runs of both sides", limit.Pattern)
	}
	return checks
}

// enoughRuns reports whether even the clearest regression could be significant.
func enoughRuns(baseRuns, newRuns, tests int) bool {
	return smallestP(baseRuns, newRuns)*float64(tests) <= alpha
}

func tooFew(baseRuns, newRuns, tests int) string {
	message := fmt.Sprintf("%s in base and %d in new are too few to show any regression", units.Count(baseRuns, "run"), newRuns)
	if runsNeeded(tests) == runsNeeded(1) {
		return fmt.Sprintf("%s; record at least %d a side", message, runsNeeded(1))
	}
	return fmt.Sprintf("%s among %d metrics; record at least %d a side, or %d for a gate on one metric", message, tests, runsNeeded(tests), runsNeeded(1))
}

func because(reason string) string {
	if reason == "" {
		return ""
	}
	return ": " + reason
}

func (s *Summary) runs() int {
	if s == nil {
		return 0
	}
	return s.Runs
}

func (g *Group) checkMetric(gate Gate, m *Metric, tests int) Check {
	check := Check{Kind: failOverCheck, Metric: m.Name, Status: Passed}
	baseRuns, newRuns := m.Base.runs(), m.New.runs()
	if hasVanished := g.vanished(m.Name, tests); hasVanished || !enoughRuns(baseRuns, newRuns, tests) || min(baseRuns, newRuns) < gate.MinRuns {
		check.Status = Skipped
		if m.limit.isNamed() || hasVanished {
			check.Status = Unjudged
		}
		check.Message = fmt.Sprintf("%s was measured in %d of %s in base and %d of %d in new%s",
			m.Name, baseRuns, units.Count(g.BaseRuns, "run"), newRuns, g.NewRuns, because(m.Reason))
		if baseRuns == g.BaseRuns && newRuns == g.NewRuns {
			check.Message = m.Name + ": " + tooFew(baseRuns, newRuns, tests)
		}
		return check
	}
	verdict := "within"
	if over := m.worsening() > m.limit.Percent; over && m.Outcome == Worse {
		check.Status, verdict = Failed, "past"
	} else if over {
		check.noisy, verdict = true, "not significantly past"
	}
	check.Message = fmt.Sprintf("%s went from %s to %s (%s, %s), %s its limit of %g%%",
		m.Name, m.format(m.Base.Median), m.format(m.New.Median), m.changeText(), formatP(*m.P), verdict, m.limit.Percent)
	return check
}

// vanished reports whether a metric of every base run is missing from more new runs than chance
// explains, by Fisher's exact test. The test for a regression is two-sided and fails the gate on one
// side only, which leaves half of alpha for this.
func (g *Group) vanished(name string, tests int) bool {
	count := func(runs []*Run) (measured, sound int) {
		for _, run := range runs {
			if _, ok := run.Metrics[name]; run.Spoiled.Why(name, run.Metrics) == "" {
				if sound++; ok {
					measured++
				}
			}
		}
		return measured, sound
	}
	baseRuns, baseSound := count(g.base)
	newRuns, newSound := count(g.next)
	chance := choose(baseRuns+newRuns, baseRuns) / choose(baseSound+newSound, baseSound)
	return baseRuns == baseSound && chance*float64(tests) <= alpha/2
}

// checkRuns is --min-runs where no limit has looked at both sides.
func (g *Group) checkRuns(gate Gate) Check {
	if why := gate.shortfall("", g.cohorts()...); why != "" {
		return Check{Kind: runsCheck, Metric: "*", Status: Unjudged, Message: why}
	}
	return Check{Kind: runsCheck, Metric: "*", Status: Passed, Message: fmt.Sprintf("base has %s and new %d", units.Count(g.BaseRuns, "run"), g.NewRuns)}
}

// checkBudget holds the new side's median to a budget. Most runs must have measured it.
func (g *Group) checkBudget(gate Gate, budget metric.Budget) Check {
	check := Check{Kind: budgetCheck, Metric: budget.Metric, Status: Unjudged}
	measured := cmp.Or(g.metric(budget.Metric), &Metric{}).New
	if why := gate.shortfall(budget.Metric, g.cohorts()[1]); why != "" && g.NewRuns+g.NewFailed > 0 {
		check.Message = budget.Metric + ": " + why
		return check
	}
	if measured.runs() < cmp.Or(gate.MinRuns, g.NewRuns/2+1) {
		check.Message = fmt.Sprintf("%s was measured in %d of %s in new, so its budget fails%s",
			budget.Metric, measured.runs(), units.Count(g.NewRuns, "run"), because(whyNotMeasured(budget.Metric, g.next)))
		return check
	}
	result := budget.Check(metric.Values{budget.Metric: measured.Median}, nil)
	check.Status, check.Message = Failed, result.Message
	if result.Passed {
		check.Status = Passed
	}
	return check
}
