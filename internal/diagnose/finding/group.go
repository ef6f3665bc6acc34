package finding

import (
	"cmp"
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/cause"
)

type groupKey struct {
	process string
	family  cause.Key
	// budget keeps starts apart, and those of different types. alone is set for what shares no finding.
	budget units.Duration
	alone  *Episode
}

// group is the episodes that have one cause.
type group struct {
	groupKey
	// episodes overran by their own time, which owns has. followers counts the others by kind.
	episodes  []*Episode
	owns      []units.Duration
	followers [len(rules)]int
	tree      *cause.Node
	root      cause.Key
	// cost is the root's time beyond the usual, and lost the episodes' beyond their budgets.
	cost, lost units.Duration
	// isScattered reports that they have no cause in common.
	isScattered bool
	// isLongEnough reports that they reached the least that their kind is shown for.
	isLongEnough bool
	// joined is the severity of the followers whose rest is in the tree too, or empty if there are none.
	joined Severity
}

func (g *group) add(e *Episode, tree *cause.Node, cost units.Duration) {
	own := tree.Time
	if len(e.Legs) == 0 {
		own = e.dur
	}
	lost := max(0, own-e.budget())
	if e.Kind == Frame { // the screen shows a frame that is a little late a whole refresh later
		lost = (lost/e.Budget + 1) * e.Budget
	}
	g.merge(&group{episodes: []*Episode{e}, owns: []units.Duration{own}, tree: tree, cost: cost, lost: lost})
	least := rules[e.Kind].least
	g.isLongEnough = g.isLongEnough || own >= least || g.tree.Time >= 2*least
}

// join adds the rest of an episode that shares its time and its cause with the group's.
func (g *group) join(e *Episode, tree *cause.Node, cost units.Duration) {
	rule := rules[e.Kind]
	g.tree.Merge(tree)
	g.cost, g.lost = g.cost+cost, g.lost+tree.Time
	g.joined = Worst(cmp.Or(g.joined, Low), Grade(e.dur, rule.medium, rule.high))
}

func (g *group) merge(other *group) {
	g.episodes, g.owns = append(g.episodes, other.episodes...), append(g.owns, other.owns...)
	g.cost, g.lost = g.cost+other.cost, g.lost+other.lost
	g.tree.Merge(other.tree)
	for kind, count := range other.followers {
		g.followers[kind] += count
	}
}

func (g *group) isShown() bool { return g.isLongEnough && !g.episodes[0].IsQuiet }

// of lists the episodes of a kind, the longest first.
func (g *group) of(kind Kind) []*Episode {
	own := slices.DeleteFunc(slices.Clone(g.episodes), func(e *Episode) bool { return e.Kind != kind })
	return tally.GreatestFirst(own, len(own), func(e *Episode) units.Duration { return e.dur })
}

// leadingKind is the one that took the most time.
func (g *group) leadingKind() Kind {
	var times [len(rules)]units.Duration
	leading := g.episodes[0].Kind
	for i, e := range g.episodes {
		times[e.Kind] += g.owns[i]
		if times[e.Kind] > times[leading] {
			leading = e.Kind
		}
	}
	return leading
}

func (g *group) severity(window units.Duration) Severity {
	severity, first := cmp.Or(g.joined, Low), g.episodes[0]
	for i, e := range g.episodes {
		rule := rules[e.Kind]
		if e.Kind == Start {
			rule.medium, rule.high = e.Budget, slowStart*e.Budget
		}
		severity = Worst(severity, Grade(g.owns[i], rule.medium, rule.high))
	}
	if rules[first.Kind].isMerged {
		severity = Worst(severity, GradeTotal(g.lost, window))
	}
	if frames := len(g.of(Frame)); frames >= jankFrames {
		frames += g.followers[Frame]
		if share := units.Share(frames, first.Population.Count); frames >= highJankFrames && share >= highJankShare {
			return High
		} else if share >= jankShare {
			return Worst(severity, Medium)
		}
	}
	return severity
}
