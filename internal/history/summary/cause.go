package summary

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/finding"
)

// Cause is the findings of a group's runs that have one root.
type Cause struct {
	Group string `json:"group"`
	// Cause names its thread as a report does if all runs agree on that, and else as a pool.
	Cause cause.Key `json:"cause"`
	// Phrase names it in words, and Route says through which waits it reached the user.
	Phrase string `json:"phrase"`
	Route  string `json:"route,omitempty"`
	// IDs are those of the findings, and Severity is the worst one's.
	IDs      []finding.ID     `json:"ids"`
	Severity finding.Severity `json:"severity"`
	Advice   string           `json:"advice,omitempty"`
	// Runs counts those that have it. Cost is their sum, and Median that of one.
	Runs    int            `json:"runs"`
	Cost    units.Duration `json:"cost_ms"`
	Median  units.Duration `json:"median_ms"`
	Models  []string       `json:"models"`
	ByModel []OnModel      `json:"by_model"`
	// ParticularTo has the models on which it costs far more than on the rest, if there are such.
	ParticularTo []string `json:"particular_to,omitempty"`
	Example      Example  `json:"example"`

	key  cause.Key
	tree cause.Node
	// sightings has one for each run that has it.
	sightings []sighting
}

// Example is a finding to look at.
type Example struct {
	Trace   string `json:"trace"`
	Finding int    `json:"finding"`
	// IsGone says that only the manifest is here.
	IsGone bool `json:"trace_missing,omitempty"`

	flags []string
}

type sighting struct {
	// run is an index into the group's diagnosed runs.
	run  int
	cost units.Duration
	Example
}

func (c *Cause) add(run int, f analysis.Brief, example Example) {
	if c.sightings == nil {
		c.key, c.Advice, c.tree.Key = *f.Cause, f.Advice, f.Tree.Key
	} else if c.key != *f.Cause { // as with a different rival for the CPU in each run
		c.key, c.Advice = cause.Root{Key: c.key}.Family(), ""
	}
	if !slices.Contains(c.IDs, f.ID) {
		c.IDs = append(c.IDs, f.ID)
	}
	if last := len(c.sightings) - 1; last < 0 || c.sightings[last].run != run {
		c.sightings = append(c.sightings, sighting{run: run, Example: example})
	}
	c.sightings[len(c.sightings)-1].cost += f.Cost
	c.Cost, c.Severity = c.Cost+f.Cost, finding.Worst(cmp.Or(c.Severity, finding.Low), f.Severity)
	c.tree.Merge(f.Tree.Node)
}

func (c *Cause) finish(g *Group, runs []member) {
	root, chain := c.tree.Sum(c.key)
	c.Group, c.Cause, c.Runs, c.Phrase = g.Name, c.key, len(c.sightings), g.words.Phrase(&c.tree, c.key)
	if c.key.Thread != cause.MainThread {
		c.Cause.Thread = cmp.Or(root.Member, c.key.Thread)
	}
	var waits []string
	for _, n := range chain {
		if n.Kind.IsHop() && n != chain.End() {
			waits = append(waits, finding.Words{Home: c.tree.Process}.Target(n))
		}
	}
	c.Route = prose.After("waiting ", strings.Join(waits, ", which waited "))
	costs := make([]units.Duration, len(runs))
	for _, s := range c.sightings {
		costs[s.run] = max(s.cost, 1)
	}
	c.ByModel, c.ParticularTo = byModel(runs, costs)
	for _, on := range c.ByModel {
		c.Models = append(c.Models, on.Model)
	}
	slices.SortStableFunc(c.sightings, func(a, b sighting) int { return cmp.Compare(a.cost, b.cost) })
	c.Median = c.sightings[(len(c.sightings)-1)/2].cost
	// The example is of typical cost, on a model that the cause is particular to, and at hand.
	examples := tally.Prefer(c.sightings, func(s sighting) bool { return slices.Contains(c.ParticularTo, runs[s.run].model) })
	examples = tally.Prefer(examples, func(s sighting) bool { return !s.IsGone })
	c.Example, c.sightings = examples[len(examples)/2].Example, nil
	c.tree = *c.tree.Prune(c.tree.Share(finding.LeastShare))
}

// Other is the findings of one kind that have no cause on a user's path.
type Other struct {
	Group    string           `json:"group"`
	ID       finding.ID       `json:"id"`
	Severity finding.Severity `json:"severity"`
	Runs     int              `json:"runs"`
	// Summary is that of the example, which is the first of the worst severity.
	Summary string  `json:"summary"`
	Example Example `json:"example"`

	lastRun int
}

func (o *Other) add(run int, f analysis.Brief, example Example) {
	if o.Runs == 0 || f.Severity.Compare(o.Severity) < 0 {
		o.ID, o.Severity, o.Summary, o.Example = f.ID, f.Severity, f.Summary, example
	}
	if o.Runs == 0 || o.lastRun != run {
		o.Runs, o.lastRun = o.Runs+1, run
	}
}
