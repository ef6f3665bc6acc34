package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/units"
)

// maxListed bounds the examples in one warning, and the warnings taken over from runs.
const maxListed = 3

// doubts lists what, other than the app's code, could explain a difference.
func (g *Group) doubts() []string {
	if !g.paired() {
		return []string{fmt.Sprintf("Not compared: %s in base, %d in new.", units.Count(g.BaseRuns, "run"), g.NewRuns)}
	}
	var doubts []string
	for _, fact := range []struct {
		name string
		of   func(*Run) string
		// expected says that the sides may well differ in it.
		expected bool
	}{
		{"model of device", func(r *Run) string { return r.Model }, false},
		{"app", func(r *Run) string { return strings.Join(r.Apps, " and ") }, false},
		{"benchmark", func(r *Run) string { return r.Labels[benchmarkLabel] }, false},
		{"labels", func(r *Run) string { return r.Labels.String() }, true},
		{"window", (*Run).windowText, false},
		{"compilation state", func(r *Run) string { return r.Compilation }, false},
		{"type of launch", func(r *Run) string { return r.Launch }, false},
		{"kind of build", func(r *Run) string { return r.Build }, false},
		{"Android build", func(r *Run) string { return r.Fingerprint }, false},
		{"app version", func(r *Run) string { return r.Version }, true},
	} {
		base, next := distinct(g.base, fact.of), distinct(g.next, fact.of)
		switch {
		case len(base) > 1 || len(next) > 1:
			doubts = append(doubts, fmt.Sprintf("The runs of a side differ in %s: base has %s; new has %s.", fact.name, some(base), some(next)))
		case !fact.expected && len(base) == 1 && len(next) == 1 && base[0] != next[0]:
			doubts = append(doubts, fmt.Sprintf("The sides differ in %s: base has %s; new has %s.", fact.name, base[0], next[0]))
		}
	}
	return slices.Concat(doubts, g.configDoubts(), g.lengthDoubts(), runWarnings("base", g.base), runWarnings("new", g.next))
}

// some lists the first few items.
func some(items []string) string {
	if len(items) == 0 {
		return "none"
	}
	if len(items) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:maxListed], ", "), len(items)-maxListed)
	}
	return strings.Join(items, ", ")
}

// settings returns the lines of a config's text that bear on what is measured.
func settings(config string) (lines []string) {
	perCapture := []string{"unique_session_name", "max_file_size_bytes", "output_path", "pid", "target_pid", "trace_uuid_msb", "trace_uuid_lsb"}
	for line := range strings.Lines(config) {
		line = strings.Join(strings.Fields(line), " ")
		if key, _, isSetting := strings.Cut(line, ":"); isSetting && line[0] != '#' && !slices.Contains(perCapture, key) {
			lines = append(lines, line)
		}
	}
	return lines
}

// configDoubts compares the configs in the traces or, where a trace is gone, those in the manifests.
func (g *Group) configDoubts() []string {
	config := func(r *Run) string { return r.EchoedConfig }
	if slices.ContainsFunc(slices.Concat(g.base, g.next), func(r *Run) bool { return r.EchoedConfig == "" }) {
		config = func(r *Run) string { return r.SentConfig }
	}
	lines := func(runs []*Run) (all []string) {
		for _, run := range runs {
			all = append(all, settings(config(run))...)
		}
		slices.Sort(all)
		return slices.Compact(all)
	}
	only := func(these, others []string) []string {
		return slices.DeleteFunc(slices.Clone(these), func(line string) bool { return slices.Contains(others, line) })
	}
	base, next := lines(g.base), lines(g.next)
	if len(base) == 0 || len(next) == 0 || slices.Equal(base, next) {
		return nil
	}
	return []string{fmt.Sprintf("The sides differ in trace config, and so in what tracing costs. Only in base: %s. Only in new: %s.",
		some(only(base, next)), some(only(next, base)))}
}

func (g *Group) lengthDoubts() []string {
	length := func(runs []*Run) units.Duration {
		var values []float64
		for _, run := range runs {
			if run.Length > 0 {
				values = append(values, float64(run.Length))
			}
		}
		if summary := Summarize(values); summary != nil {
			return units.Duration(summary.Median)
		}
		return 0
	}
	base, next := length(g.base), length(g.next)
	if shorter := min(base, next); shorter == 0 || max(base, next) <= shorter+shorter/4 {
		return nil
	}
	return []string{fmt.Sprintf("The traces last %v in base and %v in new; counts and totals grow with a trace's length.", base, next)}
}

func runWarnings(side string, runs []*Run) []string {
	var texts []string
	counts := map[string]int{}
	for _, run := range runs {
		for _, text := range run.Warnings {
			if counts[text]++; counts[text] == 1 {
				texts = append(texts, text)
			}
		}
	}
	slices.SortStableFunc(texts, func(a, b string) int { return counts[b] - counts[a] })
	var warnings []string
	for _, text := range texts[:min(len(texts), maxListed)] {
		where := side
		if counts[text] < len(runs) {
			where = fmt.Sprintf("%d of %d runs in %s", counts[text], len(runs), side)
		}
		warnings = append(warnings, fmt.Sprintf("In %s: %s", where, text))
	}
	if len(texts) > maxListed {
		warnings = append(warnings, fmt.Sprintf("The runs in %s have %s; see their manifest or reports.", side, units.Count(len(texts)-maxListed, "more warning")))
	}
	return warnings
}

func (s *Side) info() SideInfo { return SideInfo{s.Path, len(s.Runs), s.LeftOut} }

// Warnings tells of the runs that were left out or simulated. side is what to call it.
func (s *Side) Warnings(side string) []string {
	var warnings []string
	for _, left := range s.LeftOut[:min(len(s.LeftOut), maxListed)] {
		warnings = append(warnings, fmt.Sprintf("Left out of %s: %s: %s", side, left.Name, left.Reason))
	}
	if len(s.LeftOut) > maxListed {
		warnings = append(warnings, fmt.Sprintf("%d runs in all are left out of %s; --json lists them.", len(s.LeftOut), side))
	}
	if slices.ContainsFunc(s.Runs, func(r *Run) bool { return r.Simulated }) {
		warnings = append(warnings, fmt.Sprintf("The runs in %s are simulated, and describe no real device.", side))
	}
	return warnings
}
