package compare

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/metric"
)

// With many metrics some always differ by chance, and how many depends on how closely they follow one
// another. So the runs are dealt to the two sides at random, whole, and a metric counts as changed only
// if few deals give any metric so large a statistic. This is Westfall and Young's step-down max-T test.

const (
	// changeAlpha is the accepted chance that any metric of equal sides is called worse, and vanishingAlpha
	// that any is called gone. Together they leave room under alpha.
	changeAlpha, vanishingAlpha = 0.04, 0.005
	deals                       = 4000
)

// contrast is a metric's values in a group's runs, with a mean of 0 and a sum of squares of 1. More is worse.
type contrast struct {
	metric *Metric
	group  int
	// Both are 0 for a run that lacks the metric.
	values, present []float64
	runs            float64
	// observed is the statistic of the true sides, and dealt that of the current deal.
	observed, dealt float64
	// These count the deals that went as far in each direction.
	asWorse, asBetter int
}

// newContrast pulls the outermost values in to the next, so that one run which something else
// disturbed cannot hide a change in the others.
func newContrast(m *Metric, group int, runs []*Run) *contrast {
	sorted := slices.Concat(m.Base.sample.Values, m.New.sample.Values)
	slices.Sort(sorted)
	outer := min(m.Base.Runs, m.New.Runs) / 4
	low, high := sorted[outer], sorted[len(sorted)-1-outer]
	mean, squares := 0.0, 0.0
	for _, value := range sorted {
		mean += min(max(value, low), high) / float64(len(sorted))
	}
	c := &contrast{metric: m, group: group, values: make([]float64, len(runs)), present: make([]float64, len(runs))}
	for i, run := range runs {
		if value, ok := run.Metrics[m.Name]; ok && m.counts(run) && low < high {
			c.values[i], c.present[i] = m.worsening(min(max(value, low), high)-mean), 1
			c.runs++
			squares += c.values[i] * c.values[i]
		}
	}
	for i := range c.values {
		c.values[i] /= cmp.Or(math.Sqrt(squares), 1)
	}
	return c
}

// statistic says how much worse some runs are than the rest. It rises with Student's t, on a scale that
// is the same for metrics with different numbers of runs.
func (c *contrast) statistic(newRuns []int) float64 {
	sum, count := 0.0, 0.0
	for _, run := range newRuns {
		sum += c.values[run]
		count += c.present[run]
	}
	if min(count, c.runs-count) < 2 {
		return 0
	}
	const mostExplained = 1 - 1e-9 // of a count that is one number on each side
	explained := min(sum*sum*c.runs/(count*(c.runs-count)), mostExplained)
	return math.Copysign((c.runs-2.5)*math.Log(1-explained), sum)
}

// family is the metrics that share a chance of a false claim, in order of their observed statistics.
type family struct {
	contrasts []*contrast
	alpha     float64
}

// tally counts the current deal against each metric that it, or a less extreme one, has outdone.
func (f family) tally() {
	const rounding = 1e-4
	greatest, least := math.Inf(-1), math.Inf(1)
	for i, c := range f.contrasts {
		if greatest = max(greatest, c.dealt); greatest >= c.observed-rounding {
			c.asWorse++
		}
		mirror := f.contrasts[len(f.contrasts)-1-i]
		if least = min(least, mirror.dealt); least <= mirror.observed+rounding {
			mirror.asBetter++
		}
	}
}

// conclude gives each metric its outcome. None is surer than one with a more extreme statistic.
func (f family) conclude() {
	step := func(c *contrast, count int, floor *float64) {
		*floor = max(*floor, float64(count+1)/(deals+1))
		c.metric.conclude(min(1, *floor*alpha/f.alpha), c.observed)
	}
	worse, better := 0.0, 0.0
	for i, c := range f.contrasts {
		if c.observed <= 0 {
			step(c, c.asBetter, &better)
		}
		if mirror := f.contrasts[len(f.contrasts)-1-i]; mirror.observed > 0 {
			step(mirror, mirror.asWorse, &worse)
		}
	}
}

// conclude takes the adjusted p-value of a statistic. A change is claimed only if the level agrees with that.
func (m *Metric) conclude(adjusted, statistic float64) {
	*m.AdjustedP = adjusted
	worsening := m.worsening(m.change())
	switch {
	case worsening == 0:
	case adjusted > alpha || worsening*statistic <= 0:
		if *m.P <= alpha {
			m.Outcome = Unsure
		}
	case m.info.Direction == metric.Neutral:
		m.Outcome = Changed
	case worsening > 0:
		m.Outcome = Worse
	default:
		m.Outcome = Better
	}
}

// familiesOf keeps the metrics that the gate watches apart from the others, which then cost it no power.
// In each, the few that users care most about get half of the chance to themselves.
func familiesOf(contrasts []*contrast, isWatched bool) (families []family) {
	for _, isMajor := range []bool{true, false} {
		members := slices.DeleteFunc(slices.Clone(contrasts), func(c *contrast) bool {
			return (len(c.metric.limits) > 0) != isWatched || c.metric.isMajor() != isMajor
		})
		if len(members) > 0 {
			slices.SortStableFunc(members, func(a, b *contrast) int { return cmp.Compare(a.observed, b.observed) })
			families = append(families, family{contrasts: members})
		}
	}
	for i := range families {
		families[i].alpha = changeAlpha / float64(len(families))
	}
	return families
}

// adjust settles the outcome of every metric that has enough runs.
func adjust(groups []*Group) resolution {
	var contrasts []*contrast
	// Each order starts with the runs that are taken for the new side.
	orders := make([][]int, len(groups))
	for i, g := range groups {
		runs := slices.Concat(g.next.Runs, g.base.Runs)
		for run := range runs {
			orders[i] = append(orders[i], run)
		}
		for _, m := range g.Metrics {
			if m.P != nil && !m.constant {
				c := newContrast(m, i, runs)
				c.observed = c.statistic(orders[i][:g.NewRuns])
				contrasts = append(contrasts, c)
			}
		}
	}
	watched := familiesOf(contrasts, true)
	families := slices.Concat(watched, familiesOf(contrasts, false))
	random := rand.New(rand.NewPCG(1, 2)) // the same runs always get the same answer
	for deal := 0; deal < deals && len(contrasts) > 0; deal++ {
		for i, order := range orders {
			for j := range groups[i].NewRuns {
				k := j + random.IntN(len(order)-j)
				order[j], order[k] = order[k], order[j]
			}
		}
		for _, c := range contrasts {
			c.dealt = c.statistic(orders[c.group][:groups[c.group].NewRuns])
		}
		for _, f := range families {
			f.tally()
		}
	}
	for _, f := range families {
		f.conclude()
	}
	return resolutionOf(groups, len(watched))
}

// resolution is what a gate's test can tell at best.
type resolution struct {
	// groups is the number in which it watches anything, and alpha the chance that a family of it has.
	groups int
	alpha  float64
	// patchy is the number of its metrics that only some runs have.
	patchy int
}

func resolutionOf(groups []*Group, families int) resolution {
	r := resolution{alpha: changeAlpha / float64(max(1, families))}
	for _, g := range groups {
		watched := slices.DeleteFunc(slices.Clone(g.Metrics), func(m *Metric) bool { return len(m.limits) == 0 })
		if g.paired() && len(watched) > 0 {
			r.groups++
		}
		for _, m := range watched {
			if m.Base.runs()+m.New.runs() < g.BaseRuns+g.NewRuns {
				r.patchy++
			}
		}
	}
	r.groups = max(1, r.groups)
	return r
}

// suffices reports whether the clearest regression would be significant with so many runs. Each group is
// dealt as it truly was once in so many deals, and the margin allows for their being drawn at random.
func (r resolution) suffices(baseRuns, newRuns int) bool {
	const margin = 0.75
	return canTest(baseRuns, newRuns) && float64(r.groups)/choose(baseRuns+newRuns, baseRuns) <= margin*r.alpha
}

func (r resolution) tooFew(baseRuns, newRuns int) string {
	needed := fewestRuns
	for !r.suffices(needed, needed) {
		needed++
	}
	among := ""
	if needed > fewestRuns {
		among = fmt.Sprintf(" among %d groups", r.groups)
	}
	return fmt.Sprintf("%s in base and %d in new are too few to show any regression%s; record at least %d a side",
		units.Count(baseRuns, "run"), newRuns, among, needed)
}
