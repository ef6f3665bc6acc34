package treeview

import (
	"slices"

	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/render/doc"
)

// Locate gives the place in a timeline of the node at the end of a chain, or nil.
type Locate func(cause.Chain) *doc.Place

// Bars lays the tree out for a page, in at most some lines. The parts of each node add up to it, and only
// the way to the cause is unfolded. locate may be nil.
func (v View) Bars(lines int, locate Locate) *doc.Tree {
	v = v.pruned(lines, func(v View) doc.Tree { return bars{View: v}.lay() })
	_, way := v.Tree.Sum(v.Cause)
	return new(bars{v, way, locate}.lay())
}

// roundedAway is the share that no figure shows, and that so needs no line for a sum to hold.
const roundedAway = 0.0005

type bars struct {
	View
	// way leads to the cause.
	way    cause.Chain
	locate Locate
}

func (v bars) lay() doc.Tree { return v.under(v.bar(v.Title, v.Tree, v.Usual, nil)) }

func (v bars) bar(label string, n, usual *cause.Node, chain cause.Chain) doc.Branch {
	parts := v.partsOf(n, roundedAway)
	b, isAll := v.line(label, n, usual, parts)
	b.IsFolded = len(chain) > 0 && !slices.Contains(v.way, n)
	if v.locate != nil && n.Kind != cause.Other {
		b.Place = v.locate(chain)
	}
	if isAll {
		return b
	}
	for _, child := range parts {
		b.Branches = append(b.Branches, v.bar(v.Label(child, n), child, usual.Child(child.Key), append(slices.Clip(chain), child)))
	}
	if n.Self > v.Tree.Share(roundedAway) {
		own, _ := v.line("the rest of it", &cause.Node{Key: cause.Key{Kind: cause.Other}, Time: n.Self, Count: n.Count}, nil, nil)
		own.Colour, own.Place = b.Colour, b.Place
		b.Branches = append(b.Branches, own)
	}
	return b
}
