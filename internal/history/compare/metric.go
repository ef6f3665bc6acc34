package compare

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/history/macrobench"
)

// Outcome is what can be claimed about a metric.
type Outcome string

// The outcomes. The first three are significant after allowing for the number of metrics.
const (
	Worse   Outcome = "worse"
	Better  Outcome = "better"
	Changed Outcome = "changed" // of a metric that has no better direction
	// Unsure would be significant alone, but with so many metrics some always are.
	Unsure      Outcome = "unsure"
	NoChange    Outcome = "no_change"
	TooFewRuns  Outcome = "too_few_runs"
	NotMeasured Outcome = "not_measured" // on one of the sides
)

// Metric is one metric on both sides.
type Metric struct {
	Name string `json:"name"`
	Unit string `json:"unit,omitempty"`
	// Base or New is nil if no run of that side measured the metric.
	Base *Summary `json:"base,omitempty"`
	New  *Summary `json:"new,omitempty"`
	// ChangePercent is that of the level. It is nil from a base of zero.
	ChangePercent *float64 `json:"change_pct,omitempty"`
	// P is from the Mann-Whitney U test, and AdjustedP from the test that allows for the other metrics.
	// Both are nil with too few runs.
	P         *float64 `json:"p,omitempty"`
	AdjustedP *float64 `json:"adjusted_p,omitempty"`
	Outcome   Outcome  `json:"outcome"`
	// Reason says why a side lacks the metric, where that is known.
	Reason string `json:"reason,omitempty"`

	info   metric.Info
	limits []*Limit
	// constant says that every run on both sides gave the same value.
	constant bool
	// matchesNothing says that the user named the metric, and that no new run had more than 0 of it.
	matchesNothing bool
	// usesSpoiled says that lost data has touched every value of some side, so that there are no better.
	usesSpoiled bool
}

func compareMetric(name string, info metric.Info, base, next []*Run) *Metric {
	m := &Metric{Name: name, Unit: metric.Unit(name), Outcome: NotMeasured, info: info}
	isSound := func(r *Run) bool { _, ok := r.Metrics[name]; return ok && r.Spoiled[name] == "" }
	m.usesSpoiled = len(base) > 0 && !slices.ContainsFunc(base, isSound) || len(next) > 0 && !slices.ContainsFunc(next, isSound)
	m.Base, m.New = m.summarize(base), m.summarize(next)
	switch {
	case info.UserNamed && len(next) > 0 && m.New.isAllZero():
		m.matchesNothing, m.Reason = true, m.whyNothing(next)
		return m
	case m.Base == nil:
		m.Reason = whyNotMeasured(name, base)
		return m
	case m.New == nil:
		m.Reason = whyNotMeasured(name, next)
		return m
	}
	if change := m.change(); !math.IsInf(change, 0) {
		m.ChangePercent = &change
	}
	pooled := slices.Concat(m.Base.sample.Values, m.New.sample.Values)
	m.constant = slices.Min(pooled) == slices.Max(pooled)
	m.Outcome = TooFewRuns
	if p, ok := test(m.Base, m.New); ok {
		m.P, m.AdjustedP, m.Outcome = &p, new(1.0), NoChange
	}
	return m
}

// counts reports whether a run's value is to be used, if it has one.
func (m *Metric) counts(run *Run) bool { return m.usesSpoiled || run.Spoiled[m.Name] == "" }

func (m *Metric) summarize(runs []*Run) *Summary {
	var values []float64
	var samples []macrobench.Samples
	for _, run := range runs {
		if value, ok := run.Metrics[m.Name]; ok && m.counts(run) {
			values, samples = append(values, value), append(samples, run.samples)
		}
	}
	summary := Summarize(values)
	if pooled := macrobench.Pooled(m.Name, samples); pooled != nil {
		summary.Pooled = new(tidy(*pooled))
	}
	return summary
}

func (m *Metric) whyNothing(next []*Run) string {
	where := "on either side"
	if !m.Base.isAllZero() {
		where = "in new, though it did in base"
	}
	// A section's times have the reason, with the nearest name.
	times := m.Name[:strings.LastIndexByte(m.Name, '.')+1] + "sum_ms"
	return "it matched nothing " + where + prose.After(": ", cmp.Or(whyNotMeasured(m.Name, next), whyNotMeasured(times, next)))
}

func whyNotMeasured(name string, runs []*Run) string {
	for _, run := range runs {
		if reason := run.NotMeasured.Why(name); reason != "" {
			return reason
		}
	}
	return ""
}

// isOnEitherSide is false for a metric that was only asked for.
func (m *Metric) isOnEitherSide() bool {
	if m.info.UserNamed {
		return !m.Base.isAllZero() || !m.New.isAllZero()
	}
	return m.Base != nil || m.New != nil
}

func (m *Metric) isHeadline() bool { return slices.Contains(Headline(), m.Name) }

// isMajor reports whether everyone cares about the metric, or this user does.
func (m *Metric) isMajor() bool {
	return m.isHeadline() || m.info.UserNamed || slices.ContainsFunc(m.limits, (*Limit).isNamed)
}

// change returns the change of the level in percent, which from zero is infinite.
func (m *Metric) change() float64 {
	if m.New.level() == m.Base.level() {
		return 0
	}
	return tidy(100 * (m.New.level() - m.Base.level()) / math.Abs(m.Base.level()))
}

// worsening signs a change so that more is worse.
func (m *Metric) worsening(change float64) float64 {
	if m.info.Direction == metric.HigherIsBetter {
		return -change
	}
	return change
}

var catalogue = sync.OnceValue(func() metric.Catalogue { return topics.All().Metrics() })
