package trend

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/history/compare"
	"github.com/capture/capture/internal/record/results"
)

// group sorts the runs into groups, and gives each build of a group a point of its own.
func (r *Result) group() {
	buildOf := map[*compare.Run]int{}
	for i, build := range r.Builds {
		for _, run := range build.runs {
			buildOf[run] = i
		}
	}
	var cohorts []*compare.Cohort
	for _, series := range compare.Pool(r.runs(), lasting) {
		states := compare.Pool(series.Runs, withoutBuild)
		if followOneAnother(states, buildOf) {
			states = []*compare.Cohort{series}
		}
		cohorts = append(cohorts, states...)
	}
	ids := make([]results.Identity, len(cohorts))
	for i, cohort := range cohorts {
		ids[i] = cohort.Identity
	}
	for i, variant := range compare.Variants(ids) {
		g := &Group{Heading: compare.HeadingOf(ids[i], variant), Metrics: []*Series{}, runs: make([][]*compare.Run, len(r.Builds))}
		for _, run := range cohorts[i].Runs {
			g.runs[buildOf[run]] = append(g.runs[buildOf[run]], run)
		}
		r.Groups = append(r.Groups, g)
	}
	slices.SortStableFunc(r.Groups, func(a, b *Group) int { return strings.Compare(a.Name(), b.Name()) })
	for i := len(r.Builds) - 1; i >= 0; i-- {
		r.splitBuild(i)
	}
}

func (r *Result) runs() (all []*compare.Run) {
	for _, build := range r.Builds {
		all = append(all, build.runs...)
	}
	return all
}

// lasting is the part of an identity that no series outlives.
func lasting(id results.Identity) results.Identity {
	return results.Identity{Model: id.Model, Board: id.Board, Android: id.Android, App: id.App, Scenario: id.Scenario, Launch: id.Launch}
}

func withoutBuild(id results.Identity) results.Identity {
	id.Build = results.Build{}
	return id
}

// followOneAnother reports whether each cohort ends before the next begins. They then make one series,
// since a commit that loses the baseline profile changes the compilation state, and that step must show.
func followOneAnother(cohorts []*compare.Cohort, buildOf map[*compare.Run]int) bool {
	end := -1
	for _, cohort := range cohorts {
		if buildOf[cohort.Runs[0]] <= end {
			return false
		}
		end = buildOf[cohort.Runs[len(cohort.Runs)-1]]
	}
	return true
}

// splitBuild makes several points of a folder or a label that holds several builds of the app.
func (r *Result) splitBuild(at int) {
	parts, count := make([][]*compare.Cohort, len(r.Groups)), 1
	for i, g := range r.Groups {
		parts[i] = compare.Pool(g.runs[at], func(id results.Identity) results.Identity { return results.Identity{Build: id.Build} })
		count = max(count, len(parts[i]))
	}
	if count == 1 {
		return
	}
	builds := make([]*Build, count)
	for part := range builds {
		builds[part] = &Build{Name: fmt.Sprintf("%s (build %d)", r.Builds[at].Name, part+1)}
	}
	for i, g := range r.Groups {
		runs := make([][]*compare.Run, count)
		for part, cohort := range parts[i] {
			runs[part] = cohort.Runs
			if name := cohort.Runs[0].Labels[compare.BuildLabel]; name != "" && len(parts[i]) == count {
				builds[part].Name = fmt.Sprintf("%s (build %d, %s)", r.Builds[at].Name, part+1, name)
			}
			builds[part].runs = append(builds[part].runs, cohort.Runs...)
			builds[part].Time = cmp.Or(builds[part].Time, cohort.Runs[0].Time)
		}
		g.runs = slices.Replace(g.runs, at, at+1, runs...)
	}
	r.Builds = slices.Replace(r.Builds, at, at+1, builds...)
}
