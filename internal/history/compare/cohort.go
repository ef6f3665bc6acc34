package compare

import (
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/record/results"
)

// Cohort is runs that may be pooled, since nothing known of them differs.
type Cohort struct {
	// Identity has all that any of them knows.
	results.Identity
	Runs []*Run
	// failed counts the further runs that were planned, and are no measurements.
	failed int
	// builds has each account of the build. Two devices' times of install say nothing of each other.
	builds []results.Build
}

// Pool sorts runs into cohorts, by the part of their identities that view leaves.
func Pool(runs []*Run, view func(results.Identity) results.Identity) (cohorts []*Cohort) {
	homes := map[results.Identity]*Cohort{}
	for _, run := range runs {
		id := view(run.Identity)
		if homes[id] == nil {
			i := slices.IndexFunc(cohorts, func(c *Cohort) bool { return c.admits(&id) })
			if i < 0 {
				i, cohorts = len(cohorts), append(cohorts, &Cohort{Identity: id})
			}
			homes[id] = cohorts[i]
			cohorts[i].Learn(&id)
			cohorts[i].builds = append(cohorts[i].builds, id.Build)
		}
		homes[id].Runs = append(homes[id].Runs, run)
	}
	return cohorts
}

func (c *Cohort) admits(id *results.Identity) bool {
	return len(c.Differences(id)) == 0 && !slices.ContainsFunc(c.builds, id.Build.Differs)
}

// whole is the view that leaves nothing out.
func whole(id results.Identity) results.Identity { return id }

// cohortsOf pools a side's runs, and counts each failed one against its cohort. It also returns the
// number of those that could be of several.
func cohortsOf(s *Side) (cohorts []*Cohort, unplaced int) {
	cohorts = Pool(s.Runs, whole)
	admitting := func(id results.Identity) []*Cohort {
		return slices.DeleteFunc(slices.Clone(cohorts), func(c *Cohort) bool { return !c.admits(&id) })
	}
	for _, run := range s.failed() {
		// A run may have failed just because its app or its state was not that of the others.
		planned := results.Identity{Model: run.Model, Android: run.Android, Scenario: run.Scenario, Launch: run.Launch}
		homes := admitting(run.Identity)
		if len(homes) == 0 {
			homes = admitting(planned)
		}
		switch {
		case len(homes) == 1:
			homes[0].failed++
		case len(homes) == 0 && run.Model != "":
			cohorts = append(cohorts, &Cohort{Identity: planned, failed: 1})
		default:
			unplaced++
		}
	}
	return cohorts, unplaced
}

// Variants says of each identity what tells it from the others of its model, scenario and launch.
func Variants(ids []results.Identity) []string {
	variants := make([]string, len(ids))
	for i, id := range ids {
		differs, hasTwin := map[results.Facet]bool{}, false
		for j, other := range ids {
			if i == j || id.Model != other.Model || id.Scenario != other.Scenario || id.Launch != other.Launch {
				continue
			}
			facets := id.Differences(&other)
			for _, f := range facets {
				differs[f] = true
			}
			hasTwin = hasTwin || len(facets) == 0
		}
		var parts []string
		for f := range results.Facets {
			if differs[f] {
				parts = append(parts, *id.Fact(f))
			}
		}
		if hasTwin {
			parts = append(parts, id.Build.String())
		}
		variants[i] = strings.Join(parts, ", ")
	}
	return variants
}

// Heading names runs that are alike.
type Heading struct {
	Model    string `json:"model"`
	Scenario string `json:"scenario,omitempty"`
	Launch   string `json:"launch,omitempty"`
	// Variant is what else tells them from others, such as the Android version.
	Variant string `json:"variant,omitempty"`
}

// HeadingOf names an identity.
func HeadingOf(id results.Identity, variant string) Heading {
	h := Heading{id.Model, id.Scenario, id.Launch, variant}
	if h.Model == "" {
		h.Model = "unknown device"
	}
	if h.Scenario == noScenario {
		h.Scenario = ""
	}
	return h
}

// Name gives the heading in a line.
func (h Heading) Name() string {
	if h.Launch != "" {
		h.Launch += " launch"
	}
	return h.Model + prose.After(", ", h.Scenario) + prose.After(", ", h.Launch) + prose.After(", ", h.Variant)
}
