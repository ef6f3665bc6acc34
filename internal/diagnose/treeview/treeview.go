// Package treeview lays a tree of causes out for a reader: time, share and count on each line.
package treeview

import (
	"fmt"
	"slices"
	"sort"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/render/doc"
)

// View is a tree as it is to be shown.
type View struct {
	finding.Words
	// Title names the top.
	Title string
	Tree  *cause.Node
	// Cause, unless empty, is the key to point out.
	Cause cause.Key
	// Usual, if not nil, is set beside the tree, in a column with the title UsualTitle.
	Usual      *cause.Node
	UsualTitle string
}

const (
	// mostSteps is how many slices in a row are shown in a fitted tree, where each holds little but the next.
	mostSteps = 4
	// leastRest is the share from which the smaller parts of a node get a line.
	leastRest = 0.01
)

// Fit returns the largest parts that fit in some lines, and whether those are all.
func (v View) Fit(lines int) (tree doc.Tree, isWhole bool) {
	if tree = v.Whole(); size(tree.Top) <= lines {
		return tree, true
	}
	lay := func(v View) doc.Tree { return v.under(v.branch(v.Title, v.Tree, v.Usual, false)) }
	return lay(v.pruned(lines, lay)), false
}

// pruned leaves the view only the largest parts, which lay sets in at most some lines.
func (v View) pruned(lines int, lay func(View) doc.Tree) View {
	times := []units.Duration{v.Tree.Time + 1} // which leaves only the top
	var collect func(n *cause.Node)
	collect = func(n *cause.Node) {
		for _, child := range n.Children {
			times = append(times, child.Time)
			collect(child)
		}
	}
	collect(v.Tree)
	slices.Sort(times)
	times = slices.Compact(times)
	from := func(i int) View {
		smaller := v
		smaller.Tree = v.Tree.Prune(times[i])
		return smaller
	}
	return from(sort.Search(len(times)-1, func(i int) bool { return size(lay(from(i)).Top) <= lines }))
}

// Whole returns every part.
func (v View) Whole() doc.Tree { return v.under(v.branch(v.Title, v.Tree, v.Usual, true)) }

func size(b doc.Branch) int {
	lines := 1
	for _, inner := range b.Branches {
		lines += size(inner)
	}
	return lines
}

// under puts the titles of the columns over a top.
func (v View) under(top doc.Branch) doc.Tree {
	tree := doc.Tree{Columns: []string{"time", "share", "count"}, Top: top}
	if v.Usual != nil {
		tree.Columns = slices.Insert(tree.Columns, 1, v.UsualTitle)
	}
	return tree
}

// partsOf leaves out a node's smaller parts, if together they are under a share of the top.
func (v View) partsOf(n *cause.Node, least float64) []*cause.Node {
	return tally.Only(n.Children, func(part *cause.Node) bool { return part.Kind != cause.Other || part.Time >= v.Tree.Share(least) })
}

// line sets a node without its parts. It says whether those are left with nothing to add.
func (v View) line(label string, n, usual *cause.Node, parts []*cause.Node) (b doc.Branch, isAll bool) {
	share := units.Share(n.Time, v.Tree.Time)
	b = doc.Branch{
		Label: label, Figures: []string{n.Time.String(), share.String(), units.Number(n.Count)},
		Share: float64(share), Colour: colourOf(n), IsCause: n != v.Tree && v.Cause.Kind != "" && v.Cause.Covers(n.Key),
	}
	if v.Usual != nil {
		b.Figures = slices.Insert(b.Figures, 1, usualTime(n, usual))
	}
	if len(parts) == 0 || len(n.Children) == 1 && parts[0].Kind == cause.Other {
		return b, true
	}
	// A slice that only ran needs no line to say so.
	only := parts[0]
	if n != v.Tree && n.Kind == cause.Slice && only.Kind == path.Running && only.Time >= n.Share(0.99) && len(only.Children) == 0 {
		b.Label, b.Colour, b.IsCause = label+", running", colourOf(only), b.IsCause || v.Cause == only.Key
		return b, true
	}
	return b, false
}

func (v View) branch(label string, n, usual *cause.Node, isWhole bool) doc.Branch {
	parts := v.partsOf(n, leastRest)
	b, isAll := v.line(label, n, usual, parts)
	if isAll {
		return b
	}
	if skipped, last, usualLast := passedThrough(n, usual); !isWhole && skipped > mostSteps {
		b.Branches = []doc.Branch{v.branch(fmt.Sprintf("… %d slices … %s", skipped-1, v.Label(last, n)), last, usualLast, isWhole)}
		return b
	}
	for _, child := range parts {
		b.Branches = append(b.Branches, v.branch(v.Label(child, n), child, usual.Child(child.Key), isWhole))
	}
	return b
}

// passedThrough goes down through the slices that each hold nearly all of a node's time.
func passedThrough(n, usual *cause.Node) (count int, last, usualLast *cause.Node) {
	for last = n; len(last.Children) > 0 && last.Children[0].Kind == cause.Slice && last.Children[0].Time >= n.Share(0.95); count++ {
		last, usual = last.Children[0], usual.Child(last.Children[0].Key)
	}
	return count, last, usual
}

func usualTime(n, usual *cause.Node) string {
	switch {
	case n.Kind == cause.Other: // it stands for other parts in each tree
		return ""
	case usual == nil:
		return "-"
	}
	return usual.Time.String()
}

func colourOf(n *cause.Node) doc.Colour {
	switch n.Kind {
	case cause.Slice:
		return "calm"
	case path.Running, cause.Function, path.SlowCore, path.LowClock:
		return "running"
	case path.Runnable, path.Throttled:
		return "runnable"
	case path.IO, path.PageFault:
		return "io"
	case path.Kernel, path.Reclaim:
		return "blocked"
	}
	return "sleeping"
}
