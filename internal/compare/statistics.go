package compare

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"golang.org/x/perf/benchmath"

	"github.com/capture/capture/internal/metric"
	"github.com/capture/capture/internal/topics"
)

const (
	// alpha is the accepted chance of any false claim among all the metrics tested together.
	alpha      = 0.05
	confidence = 0.95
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
	// ChangePercent is that of the median. It is nil from a base of zero.
	ChangePercent *float64 `json:"change_pct,omitempty"`
	// P is from the Mann-Whitney U test, and AdjustedP allows for the other metrics. Both are nil
	// with too few runs.
	P         *float64 `json:"p,omitempty"`
	AdjustedP *float64 `json:"adjusted_p,omitempty"`
	Outcome   Outcome  `json:"outcome"`
	// Reason says why a side lacks the metric, where that is known.
	Reason string `json:"reason,omitempty"`

	info  metric.Info
	limit *Limit // nil unless the gate watches the metric
	// constant says that every run on both sides gave the same value.
	constant bool
}

// Summary is a metric on one side, in the metric's unit.
type Summary struct {
	Runs   int     `json:"runs"`
	Median float64 `json:"median"`
	// Interval holds the true median with 95% confidence. It is nil under six runs.
	Interval *Interval `json:"interval,omitempty"`

	sample *benchmath.Sample
	spread string
}

// Interval is a range of values.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Summarize returns nil for no values. It keeps and sorts them.
func Summarize(values []float64) *Summary {
	if len(values) == 0 {
		return nil
	}
	sample := benchmath.NewSample(values, &benchmath.DefaultThresholds)
	found := benchmath.AssumeNothing.Summary(sample, confidence)
	summary := &Summary{Runs: len(values), Median: tidy(found.Center), sample: sample}
	if !math.IsInf(found.Lo, 0) && !math.IsInf(found.Hi, 0) {
		summary.Interval, summary.spread = &Interval{found.Lo, found.Hi}, found.PctRangeString()
	}
	return summary
}

func summaryOf(runs []*Run, figure func(*Run) float64) *Summary {
	values := make([]float64, len(runs))
	for i, run := range runs {
		values[i] = figure(run)
	}
	return Summarize(values)
}

// tidy drops the binary noise that averaging and dividing leave.
func tidy(value float64) float64 { return math.Round(value*1e6) / 1e6 }

// valuesOf leaves out the values that lost data has spoiled, unless there are no others.
func valuesOf(name string, runs []*Run) []float64 {
	var sound, spoiled []float64
	for _, run := range runs {
		if value, ok := run.Metrics[name]; ok && run.Spoiled[name] == "" {
			sound = append(sound, value)
		} else if ok {
			spoiled = append(spoiled, value)
		}
	}
	if len(sound) == 0 {
		return spoiled
	}
	return sound
}

func whyNotMeasured(name string, runs []*Run) string {
	for _, run := range runs {
		if reason := run.NotMeasured.Why(name); reason != "" {
			return reason
		}
	}
	return ""
}

func compareMetric(name string, base, next []*Run) *Metric {
	m := &Metric{
		Name: name, Unit: metric.Unit(name),
		Base: Summarize(valuesOf(name, base)), New: Summarize(valuesOf(name, next)), Outcome: NotMeasured,
	}
	switch {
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

// test returns the p-value, or false if no values at all could be significant with so few runs.
func test(base, next *Summary) (float64, bool) {
	if smallestP(base.Runs, next.Runs) > alpha {
		return 0, false
	}
	// With ties, the library's exact p is right only if the lower sample comes first.
	lower, higher := base.sample, next.sample
	if lead(lower.Values, higher.Values) > 0 {
		lower, higher = higher, lower
	}
	return min(1, benchmath.AssumeNothing.Compare(lower, higher).P), true
}

// lead counts the pairs in which a has the greater value, less those in which b has.
func lead(a, b []float64) (pairs int) {
	for _, x := range a {
		for _, y := range b {
			pairs += cmp.Compare(x, y)
		}
	}
	return pairs
}

// smallestP is the test's p-value when every run of one side beats every run of the other. For a
// large side the library may approximate, and its p then stays higher.
func smallestP(baseRuns, newRuns int) float64 {
	const exactRuns = 25
	if pairs := float64(baseRuns * newRuns); pairs > 0 && max(baseRuns, newRuns) > exactRuns {
		deviation := math.Sqrt(pairs * float64(baseRuns+newRuns+1) / 12)
		return math.Erfc((pairs - 1) / 2 / deviation / math.Sqrt2)
	}
	return 2 / choose(baseRuns+newRuns, baseRuns)
}

// runsNeeded returns how many runs a side let one of so many tests be significant.
func runsNeeded(tests int) int {
	runs := 1
	for smallestP(runs, runs) > alpha/float64(max(1, tests)) {
		runs++
	}
	return runs
}

func choose(n, k int) float64 {
	ways := 1.0
	for i := range min(k, n-k) {
		ways = ways * float64(n-i) / float64(i+1)
	}
	return ways
}

// change returns the change of the median in percent, which from zero is infinite.
func (m *Metric) change() float64 {
	if m.New.Median == m.Base.Median {
		return 0
	}
	return tidy(100 * (m.New.Median - m.Base.Median) / math.Abs(m.Base.Median))
}

// worsening is change, signed so that more is worse.
func (m *Metric) worsening() float64 {
	if m.info.Direction == metric.HigherIsBetter {
		return -m.change()
	}
	return m.change()
}

// adjust corrects the p-values for their number: those that the gate watches as one family, so that
// the others cost it no power, and the rest as another. It returns the size of the gate's family.
// A constant metric can never be significant, however its runs are dealt, so it does not count.
func (r *Result) adjust() int {
	var watched, others []*Metric
	for _, g := range r.Groups {
		for _, m := range g.Metrics {
			switch {
			case m.Outcome == NotMeasured || m.constant:
			case m.limit != nil:
				watched = append(watched, m)
			default:
				others = append(others, m)
			}
		}
	}
	holm(watched)
	holm(others)
	return max(1, len(watched))
}

// holm applies Holm's step-down correction, which holds however the metrics depend on each other.
func holm(family []*Metric) {
	tested := slices.DeleteFunc(slices.Clone(family), func(m *Metric) bool { return m.P == nil })
	slices.SortStableFunc(tested, func(a, b *Metric) int { return cmp.Compare(*a.P, *b.P) })
	adjusted := 0.0
	for rank, m := range tested {
		adjusted = min(1, max(adjusted, *m.P*float64(len(family)-rank)))
		*m.AdjustedP = adjusted
		switch {
		case *m.P > alpha || m.change() == 0:
		case adjusted > alpha:
			m.Outcome = Unsure
		case m.info.Direction == metric.Neutral:
			m.Outcome = Changed
		case m.worsening() > 0:
			m.Outcome = Worse
		default:
			m.Outcome = Better
		}
	}
}

var catalogue = sync.OnceValue(func() metric.Catalogue { return topics.All().Metrics() })
