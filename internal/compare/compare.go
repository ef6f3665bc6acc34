// Package compare tells whether an app's metrics changed between two sets of runs, and why, and
// decides whether the change fails a gate.
package compare

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capture/capture/internal/metric"
	"github.com/capture/capture/internal/prose"
)

// Gate is what the new side must meet.
type Gate struct {
	Limits  []Limit
	Budgets []metric.Budget
	// MinRuns, unless 0, is how many good runs a side needs, in place of a share of those planned.
	MinRuns int
}

// Result is a comparison of two sides.
type Result struct {
	Base     SideInfo `json:"base"`
	New      SideInfo `json:"new"`
	Groups   []*Group `json:"groups"`
	Warnings []string `json:"warnings,omitempty"`
	// Gate is nil if none was asked for.
	Gate *GateResult `json:"gate,omitempty"`
}

// SideInfo says what a side was.
type SideInfo struct {
	Path    string    `json:"path"`
	Runs    int       `json:"runs"`
	LeftOut []LeftOut `json:"left_out,omitempty"`
}

// Group is the runs of both sides that are alike: on one model of device, of one scenario, with one type of launch.
type Group struct {
	Model    string `json:"model"`
	Scenario string `json:"scenario,omitempty"`
	// Launch is set where a side has launches of several types.
	Launch   string   `json:"launch,omitempty"`
	Apps     []string `json:"apps,omitempty"`
	BaseRuns int      `json:"base_runs"`
	NewRuns  int      `json:"new_runs"`
	// BaseFailed and NewFailed count the further runs that were planned, and are no measurements.
	BaseFailed int           `json:"base_failed,omitempty"`
	NewFailed  int           `json:"new_failed,omitempty"`
	Metrics    []*Metric     `json:"metrics"`
	Slices     []SliceChange `json:"slices,omitempty"`
	Stacks     []StackChange `json:"stacks,omitempty"`
	Classes    []ClassChange `json:"classes,omitempty"`
	Warnings   []string      `json:"warnings,omitempty"`

	base, next []*Run
}

// Name is the group's heading.
func (g *Group) Name() string { return GroupName(g.Model, g.Scenario, g.Launch) }

// GroupName is the heading for runs that are alike.
func GroupName(model, scenario, launch string) string {
	if launch != "" {
		launch += " launch"
	}
	return model + prose.After(", ", scenario) + prose.After(", ", launch)
}

func (g *Group) paired() bool { return g.BaseRuns > 0 && g.NewRuns > 0 }

// Compare pairs the sides' runs and compares them. It fails if nothing can be paired.
func Compare(base, next *Side, gate Gate) (*Result, error) {
	r := &Result{Base: base.info(), New: next.info(), Groups: pair(base, next)}
	if !slices.ContainsFunc(r.Groups, (*Group).paired) {
		return nil, errors.New("no model of device is on both sides with the same scenario, and figures from different ones say nothing about the app:\n" +
			describeGroups(r.Groups))
	}
	r.Warnings = slices.Concat(base.Warnings("base"), next.Warnings("new"))
	for _, g := range r.Groups {
		g.compare(gate.Limits, Catalogue(base, next))
	}
	tests := r.adjust()
	if len(gate.Limits)+len(gate.Budgets)+gate.MinRuns > 0 {
		r.Gate = judge(r.Groups, gate, tests)
	}
	return r, nil
}

// Failed reports whether there is a gate, and it did not pass.
func (r *Result) Failed() bool { return r.Gate != nil && !r.Gate.Passed }

func describeGroups(groups []*Group) string {
	var lines []string
	for _, g := range groups {
		lines = append(lines, fmt.Sprintf("  %s: %d in base, %d in new", g.Name(), g.BaseRuns, g.NewRuns))
	}
	return strings.Join(lines, "\n")
}

// distinct returns the different values of a fact, in order, leaving out the unknown.
func distinct(runs []*Run, fact func(*Run) string) []string {
	var values []string
	for _, run := range runs {
		if value := fact(run); value != "" && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return values
}

func (g *Group) compare(limits []Limit, known metric.Catalogue) {
	names := map[string]bool{}
	for _, run := range slices.Concat(g.base, g.next) {
		for name := range run.Metrics {
			names[name] = true
		}
		g.Apps = append(g.Apps, run.Apps...)
	}
	slices.Sort(g.Apps)
	g.Apps = slices.Compact(g.Apps)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		m := compareMetric(name, g.base, g.next)
		m.info, _ = known.Lookup(name) // one from a later release's manifest is neutral
		m.limit = limitFor(limits, m)
		g.Metrics = append(g.Metrics, m)
	}
	g.Slices, g.Stacks = ChangedSlices(g.base, g.next), changedStacks(g.base, g.next)
	g.Classes, g.Warnings = changedClasses(g.base, g.next), g.doubts()
}

func (g *Group) metric(name string) *Metric {
	if i := slices.IndexFunc(g.Metrics, func(m *Metric) bool { return m.Name == name }); i >= 0 {
		return g.Metrics[i]
	}
	return nil
}
