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
)

// Gate is what the new side must meet.
type Gate struct {
	Limits  []Limit
	Budgets []metric.Budget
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

// Group is the runs of both sides that are alike: on one model of device, with one type of launch.
type Group struct {
	Model string `json:"model"`
	// Launch is set where a side has launches of several types.
	Launch   string        `json:"launch,omitempty"`
	Apps     []string      `json:"apps,omitempty"`
	BaseRuns int           `json:"base_runs"`
	NewRuns  int           `json:"new_runs"`
	Metrics  []*Metric     `json:"metrics"`
	Slices   []SliceChange `json:"slices,omitempty"`
	Stacks   []StackChange `json:"stacks,omitempty"`
	Warnings []string      `json:"warnings,omitempty"`

	base, next []*Run
}

// Name is the group's heading.
func (g *Group) Name() string {
	if g.Launch != "" {
		return g.Model + ", " + g.Launch + " launch"
	}
	return g.Model
}

func (g *Group) paired() bool { return g.BaseRuns > 0 && g.NewRuns > 0 }

// Compare pairs the sides' runs and compares them. It fails if nothing can be paired.
func Compare(base, next *Side, gate Gate) (*Result, error) {
	r := &Result{Base: base.info(), New: next.info(), Groups: pair(base, next)}
	if !slices.ContainsFunc(r.Groups, (*Group).paired) {
		return nil, errors.New("no model of device is on both sides, and figures from different models say nothing about the app:\n" +
			describeGroups(r.Groups))
	}
	r.Warnings = slices.Concat(base.warnings("base"), next.warnings("new"))
	for _, g := range r.Groups {
		g.compare(gate.Limits)
	}
	tests := r.adjust()
	if len(gate.Limits)+len(gate.Budgets) > 0 {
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

// pair sorts the runs into groups. Two single traces are a pair whatever they are.
func pair(base, next *Side) []*Group {
	all := slices.Concat(base.Runs, next.Runs)
	nameModels(all)
	splitLaunches := len(distinct(base.Runs, requestedLaunch)) > 1 || len(distinct(next.Runs, requestedLaunch)) > 1
	groups := map[[2]string]*Group{}
	for i, run := range all {
		key := [2]string{run.Model}
		if base.IsFile && next.IsFile {
			key[0] = strings.Join(distinct(all, func(r *Run) string { return r.Model }), " and ")
		} else if splitLaunches {
			key[1] = run.RequestedLaunch
		}
		if groups[key] == nil {
			groups[key] = &Group{Model: key[0], Launch: key[1], Metrics: []*Metric{}}
		}
		if g := groups[key]; i < len(base.Runs) {
			g.base, g.BaseRuns = append(g.base, run), g.BaseRuns+1
		} else {
			g.next, g.NewRuns = append(g.next, run), g.NewRuns+1
		}
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b *Group) int { return strings.Compare(a.Name(), b.Name()) })
}

func requestedLaunch(r *Run) string { return r.RequestedLaunch }

// nameModels gives a model to the runs without a manifest. A trace has only a build fingerprint,
// whose device a manifest on either side may name.
func nameModels(runs []*Run) {
	models := map[string]string{"": "unknown device"}
	for _, run := range runs {
		if device := deviceOf(run.Fingerprint); device != "" && run.Model != "" {
			models[device] = run.Model
		}
	}
	for _, run := range runs {
		if device := deviceOf(run.Fingerprint); run.Model == "" && models[device] != "" {
			run.Model = models[device]
		} else if run.Model == "" {
			run.Model = device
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

func (g *Group) compare(limits []Limit) {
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
		metric := compareMetric(name, g.base, g.next)
		metric.limit = limitFor(limits, metric)
		g.Metrics = append(g.Metrics, metric)
	}
	g.Slices, g.Stacks = changedSlices(g.base, g.next), changedStacks(g.base, g.next)
	g.Warnings = g.doubts()
}

func (g *Group) metric(name string) *Metric {
	if i := slices.IndexFunc(g.Metrics, func(m *Metric) bool { return m.Name == name }); i >= 0 {
		return g.Metrics[i]
	}
	return nil
}
