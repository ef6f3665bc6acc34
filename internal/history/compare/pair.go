package compare

import (
	"slices"
	"strings"

	"github.com/capture/capture/internal/record/results"
)

// These weigh the differences between two cohorts. Any other weighs 1.
const otherScenario, otherDevice = 20, 400

func distance(a, b *Cohort) (sum int) {
	for _, f := range a.Differences(&b.Identity) {
		switch f {
		case results.ModelFacet, results.BoardFacet:
			sum += otherDevice
		case results.ScenarioFacet:
			sum += otherScenario
		default:
			sum++
		}
	}
	return sum
}

// nearest returns the cohorts that differ least from one.
func nearest(to *Cohort, among []*Cohort) (found []*Cohort) {
	for _, c := range among {
		if len(found) > 0 && distance(to, c) < distance(to, found[0]) {
			found = nil
		}
		if len(found) == 0 || distance(to, c) == distance(to, found[0]) {
			found = append(found, c)
		}
	}
	return found
}

// pair sorts the sides' runs into groups.
func pair(base, next *Side) []*Group {
	NameModels(slices.Concat(base.Runs, next.Runs, base.failed(), next.failed()))
	baseRuns, nextRuns := base.placed(), next.placed()
	NameScenarios(slices.Concat(base.Runs, next.Runs, base.failed(), next.failed()), scenarioKeys(baseRuns, nextRuns))
	base.cohorts, base.unplaced = cohortsOf(base)
	next.cohorts, next.unplaced = cohortsOf(next)
	groups := match(base.cohorts, next.cohorts)
	launchOf := func(c *Cohort) string { return c.Launch }
	name(groups, len(distinct(base.cohorts, launchOf)) > 1 || len(distinct(next.cohorts, launchOf)) > 1)
	slices.SortStableFunc(groups, func(a, b *Group) int { return strings.Compare(a.Name(), b.Name()) })
	return groups
}

// match pairs the cohorts that are alike, and then those of the rest that are each other's nearest.
// Another device or scenario is set against one only if nothing else could be paired, and if there is
// no choice.
func match(base, next []*Cohort) (groups []*Group) {
	unpaired := func(cohorts []*Cohort) []*Cohort {
		return slices.DeleteFunc(slices.Clone(cohorts), func(c *Cohort) bool {
			return slices.ContainsFunc(groups, func(g *Group) bool { return g.base == c || g.next == c })
		})
	}
	for _, reach := range []int{0, otherScenario - 1, 3 * otherDevice} {
		isFar := reach >= otherScenario
		if isFar && len(groups) > 0 {
			break
		}
		bases, nexts := unpaired(base), unpaired(next)
		for _, b := range bases {
			partners := nearest(b, nexts)
			for _, n := range partners {
				rivals := nearest(n, bases)
				hasChoice := len(partners) > 1 && len(rivals) > 1
				if distance(b, n) <= reach && slices.Contains(rivals, b) && (!isFar || !hasChoice) {
					groups = append(groups, newGroup(b, n))
				}
			}
		}
	}
	for _, b := range unpaired(base) {
		groups = append(groups, newGroup(b, &Cohort{}))
	}
	for _, n := range unpaired(next) {
		groups = append(groups, newGroup(&Cohort{}, n))
	}
	return groups
}

// name gives each group a heading that no other has.
func name(groups []*Group, byLaunch bool) {
	ids := make([]results.Identity, len(groups))
	for i, g := range groups {
		for f := range results.Facets {
			facts := []string{*g.base.Fact(f), *g.next.Fact(f)}
			*ids[i].Fact(f) = strings.Join(slices.Compact(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })), " and ")
		}
		if !byLaunch {
			ids[i].Launch = ""
		}
		// Of two groups that share a cohort, the other's build tells which is which.
		sharesNext := slices.ContainsFunc(groups, func(other *Group) bool { return other != g && other.next == g.next })
		ids[i].Build = g.next.Build
		if sharesNext || g.NewRuns == 0 {
			ids[i].Build = g.base.Build
		}
	}
	for i, variant := range Variants(ids) {
		groups[i].Heading = HeadingOf(ids[i], variant)
	}
}
