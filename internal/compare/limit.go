package compare

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/topics/sections"
	"github.com/capture/capture/internal/topics/sqlmetrics"

	"github.com/capture/capture/internal/metric"
	"github.com/capture/capture/internal/topics"
)

// Limit is by how much the metrics that match a pattern may worsen.
type Limit struct {
	Pattern string
	Percent float64
	// asked has patterns for the user's own metrics, which a pattern covers although they are not watched.
	asked []string
}

// ParseLimit reads PERCENT, which covers every watched metric, or METRIC=PERCENT, where METRIC may hold *.
func ParseLimit(text string, known metric.Catalogue) (Limit, error) {
	pattern, number, named := metric.CutValue(text)
	if !named {
		pattern, number = "*", text
	}
	number, hasSign := strings.CutSuffix(strings.TrimSpace(number), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	limit := Limit{Pattern: strings.TrimSpace(pattern), Percent: percent}
	switch {
	case err != nil || !(percent >= 0) || math.IsInf(percent, 0):
		return limit, fmt.Errorf("%q is not PERCENT or METRIC=PERCENT, such as 5%% or startup.duration_ms=2.5%%", text)
	case !hasSign && percent > 0 && percent < 1:
		return limit, fmt.Errorf("%q could mean %g%% or %g%%; write it with %%", text, percent, tidy(100*percent))
	case limit.isNamed():
		info, err := known.Check(limit.Pattern)
		if err != nil {
			return limit, err
		}
		if info.Direction == metric.Neutral {
			return limit, fmt.Errorf("%s describes a run and has no worse direction; hold it to a value with --budget", limit.Pattern)
		}
	case !slices.ContainsFunc(known, limit.canMatch):
		return limit, fmt.Errorf("no metric matches %q; the topics are %s", limit.Pattern, strings.Join(topics.All().Names(), ", "))
	}
	return limit, nil
}

func (l Limit) isNamed() bool { return !strings.Contains(l.Pattern, "*") }

func (l Limit) matches(name string) bool { return metric.Matches(l.Pattern, name) }

func (l Limit) canMatch(info metric.Info) bool {
	return l.matches(info.Name) || Limit{Pattern: info.Name}.matches(l.Pattern)
}

// covers holds a pattern to the watched metrics, so that an upgrade adds no check to a gate. A
// pattern that matches none of those is meant for newer ones.
func (l Limit) covers(m *Metric) bool {
	isWatched := func(info metric.Info) bool { return info.Watched && l.canMatch(info) }
	isAsked := slices.ContainsFunc(l.asked, func(pattern string) bool { return metric.Matches(pattern, m.Name) })
	return l.matches(m.Name) && (l.isNamed() || m.info.Watched || isAsked || !slices.ContainsFunc(catalogue(), isWatched))
}

// CoverQuestions has the limits with a pattern cover the sections and the SQL that the options ask
// for. Those are no upgrade's doing, and a gate that ignored them would pass by accident.
func (g Gate) CoverQuestions(o analysis.Options) {
	var asked []string
	for _, name := range o.Sections {
		asked = append(asked, sections.Prefix+name+".*")
	}
	for _, question := range o.Questions {
		asked = append(asked, sqlmetrics.Prefix+question.Name)
	}
	for i := range g.Limits {
		g.Limits[i].asked = asked
	}
}

// Sections lists those that the limits and budgets name.
func (g Gate) Sections() (names []string) {
	for _, limit := range g.Limits {
		names = append(names, sections.NameIn(limit.Pattern))
	}
	for _, budget := range g.Budgets {
		names = append(names, sections.NameIn(budget.Metric))
	}
	return names
}

// limitFor returns the most specific limit on a metric, or nil.
func limitFor(limits []Limit, m *Metric) (found *Limit) {
	for i, limit := range limits {
		if m.info.Direction != metric.Neutral && limit.covers(m) &&
			(found == nil || limit.isNamed() || !found.isNamed() && len(limit.Pattern) >= len(found.Pattern)) {
			found = &limits[i]
		}
	}
	return found
}
