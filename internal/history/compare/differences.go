package compare

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/record/results"
)

// Difference is a fact in which a group's sides differ.
type Difference struct {
	In   string `json:"in"`
	Base string `json:"base"`
	New  string `json:"new"`

	facet results.Facet
}

// buildFacet stands for the build, which is what a gate's sides should differ in.
const buildFacet = results.Facets

func differences(base, next *Cohort) (found []Difference) {
	for _, f := range base.Differences(&next.Identity) {
		found = append(found, Difference{f.String(), *base.Fact(f), *next.Fact(f), f})
	}
	if base.Build.Differs(next.Build) {
		found = append(found, Difference{"build", base.Build.String(), next.Build.String(), buildFacet})
	}
	return found
}

// String goes after "the sides".
func (d Difference) String() string {
	return fmt.Sprintf("differ in %s: base has %s; new has %s", d.In, d.Base, d.New)
}

// Variation is something in which a gate's sides may differ on purpose.
type Variation string

// The variations.
const (
	VaryCompilation Variation = "compilation"
	VaryAndroid     Variation = "android"
	VaryConfig      Variation = "config"
)

// Variations lists them.
func Variations() []Variation { return []Variation{VaryCompilation, VaryAndroid, VaryConfig} }

// variation is "" for a difference that none allows.
func (d Difference) variation() Variation {
	switch d.facet {
	case results.CompilationFacet, results.KindFacet: // ART does not run a debuggable build's compiled code
		return VaryCompilation
	case results.AndroidFacet:
		return VaryAndroid
	case results.ConfigFacet:
		return VaryConfig
	default:
		return ""
	}
}

// whyUnlike says why a group's sides cannot be held against each other, or is "".
func (t *trial) whyUnlike(g *Group) string {
	for _, d := range g.Differences {
		isOfTests := d.facet == results.ScenarioFacet && !slices.ContainsFunc(g.runs(), func(r *Run) bool { return r.Labels[benchmarkLabel] == "" })
		// Macrobenchmark takes a test for each way of compiling.
		areTestsChosen := t.base.test != "" && t.next.test != "" || slices.Contains(t.Vary, VaryCompilation)
		remedy := "record both alike"
		switch {
		case d.facet == buildFacet, slices.Contains(t.Vary, d.variation()), isOfTests && areTestsChosen:
			continue
		case d.variation() != "":
			remedy += fmt.Sprintf(", or add --vary %s if that is what you test", d.variation())
		case isOfTests:
			remedy = "if you mean to set these tests against each other, name each as FILE#TEST"
		case d.facet == results.CommandFacet:
			remedy = "if the commands do the same, record both with one --label scenario=NAME"
		case d.facet == results.WindowFacet:
			remedy = "give compare the window for both"
		}
		return fmt.Sprintf("the sides %v. A gate needs sides that differ only in build; %s", d, remedy)
	}
	return ""
}
