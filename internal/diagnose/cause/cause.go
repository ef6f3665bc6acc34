// Package cause folds a path's segments into a tree, and finds the root of a delay in it. A node's key has
// no ids, so the trees of different episodes and runs can be added and subtracted.
package cause

import (
	"cmp"
	"iter"
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/trace"
)

// The kinds of node that are no kind of segment.
const (
	Slice = path.InSlice
	// Function is one that CPU samples found, or in which the kernel blocked.
	Function path.Kind = "function"
	// Debugger is a thread's being stopped by one, which only a dump shows.
	Debugger path.Kind = "debugger"
	// Other is what Prune left out.
	Other path.Kind = "other"
)

// MainThread is the Thread of a key on a process's main thread.
const MainThread = "main"

// Key says what a node is.
type Key struct {
	Kind path.Kind `json:"kind"`
	// Name is that of the slice, the function, the lock or the binder method. A state has that of the
	// innermost slice, except that Runnable and LowClock have none, and SlowCore has that of the cores: "cpu0-3".
	Name string `json:"name,omitempty"`
	// Thread has N for the numbers in its name, so that a pool is one. That of a hop is the thread waited
	// for, and that of Runnable the rival.
	Thread  string `json:"thread,omitempty"`
	Process string `json:"process,omitempty"`
}

// Node is time that has one key, and was reached in one way.
type Node struct {
	Key
	// Member is the thread's own name, where that says more than the key does. IsPool reports that the
	// node's occasions were on threads of several names, and Member is then "".
	Member string `json:"thread_name,omitempty"`
	IsPool bool   `json:"pool,omitempty"`
	// Time is Self and that of the children.
	Time units.Duration `json:"time_ms"`
	Self units.Duration `json:"self_ms"`
	// Count counts its occasions.
	Count    int      `json:"count"`
	Children []*Node  `json:"children,omitempty"`
	Longest  Occasion `json:"-"`

	// latest may yet grow.
	latest Occasion
	// byKey spares a search of many children.
	byKey map[Key]*Node
}

// Occasion is one slice, wait or state. It refers to a trace.
type Occasion struct {
	// Ts is when it came onto the path, End when it last left it, and Dur its time there.
	Ts, End trace.Nanos
	Dur     units.Duration
	// Thread is that of the node's key. It may be NoThread.
	Thread trace.ThreadID
	// Waiter is that of a hop, and Caller that of a BinderQueue. Either may be nil.
	Waiter, Caller *Thread
	Stop           path.Stop

	// since tells it from the next one.
	since trace.Nanos
}

// Span runs from its start to its end.
func (o Occasion) Span() trace.Span { return trace.Span{Start: o.Ts, End: o.End} }

// Thread has a thread's names: those that a key has, and a node's Member.
type Thread struct{ Pool, Process, Member string }

// meet notes on whose thread some more of the node's time was.
func (n *Node) meet(member string, isPool bool) {
	if n.IsPool = n.IsPool || isPool || n.Count > 0 && n.Member != member; n.IsPool {
		member = ""
	}
	n.Member = member
}

// Child returns the child with a key, or nil. The node may be nil.
func (n *Node) Child(key Key) *Node {
	if n == nil {
		return nil
	}
	if n.byKey != nil {
		return n.byKey[key]
	}
	for _, child := range n.Children {
		if child.Key == key {
			return child
		}
	}
	return nil
}

// at returns the child with a key, and makes it if there is none.
func (n *Node) at(key Key) *Node {
	if child := n.Child(key); child != nil {
		return child
	}
	return n.adopt(&Node{Key: key})
}

func (n *Node) adopt(child *Node) *Node {
	const many = 32
	n.Children = append(n.Children, child)
	if n.byKey != nil {
		n.byKey[child.Key] = child
	} else if len(n.Children) == many {
		n.byKey = map[Key]*Node{}
		for _, each := range n.Children {
			n.byKey[each.Key] = each
		}
	}
	return child
}

// Merge adds another tree, whatever the key of its top.
func (n *Node) Merge(other *Node) {
	n.meet(other.Member, other.IsPool)
	n.Time, n.Self, n.Count = n.Time+other.Time, n.Self+other.Self, n.Count+other.Count
	if other.Longest.Dur > n.Longest.Dur {
		n.Longest = other.Longest
	}
	for _, child := range other.Children {
		n.at(child.Key).Merge(child)
	}
}

// rebuilt returns a copy of a node with another self time, and those of its rebuilt children that have time.
func (n *Node) rebuilt(self units.Duration, rebuild func(child *Node) *Node) *Node {
	result := &Node{Key: n.Key, Time: self, Self: self, Count: n.Count, Longest: n.Longest, Member: n.Member, IsPool: n.IsPool}
	for _, child := range n.Children {
		if kept := rebuild(child); kept != nil && kept.Time > 0 {
			result.Children, result.Time = append(result.Children, kept), result.Time+kept.Time
		}
	}
	return result
}

// Diff returns the time that each node has beyond the same one of a base, which may be nil.
func Diff(n, base *Node) *Node {
	return n.rebuilt(n.selfBeyond(base), func(child *Node) *Node { return Diff(child, base.Child(child.Key)) })
}

func (n *Node) selfBeyond(base *Node) units.Duration {
	if base == nil {
		return n.Self
	}
	return max(0, n.Self-base.Self)
}

// Scaled returns a tree with each time multiplied.
func (n *Node) Scaled(factor float64) *Node {
	return n.rebuilt(units.Duration(factor*float64(n.Self)), func(child *Node) *Node { return child.Scaled(factor) })
}

// Scale is Scaled in place, for a tree that was just folded.
func (n *Node) Scale(factor float64) *Node {
	n.Self = units.Duration(factor * float64(n.Self))
	n.Time = n.Self
	for _, child := range n.Children {
		n.Time += child.Scale(factor).Time
	}
	return n
}

// Without returns a tree less the nodes that a key covers.
func (n *Node) Without(key Key) *Node {
	return n.rebuilt(n.Self, func(child *Node) *Node {
		if key.Covers(child.Key) {
			return nil
		}
		return child.Without(key)
	})
}

// Prune returns a tree whose children are in order of time, with those under a time summed as Other.
func (n *Node) Prune(least units.Duration) *Node {
	other := &Node{Key: Key{Kind: Other}}
	result := n.rebuilt(n.Self, func(child *Node) *Node {
		if child.Time >= least && child.Kind != Other {
			return child.Prune(least)
		}
		other.Time, other.Self, other.Count = other.Time+child.Time, other.Self+child.Time, other.Count+child.Count
		return nil
	})
	slices.SortStableFunc(result.Children, func(a, b *Node) int { return cmp.Compare(b.Time, a.Time) })
	if other.Time > 0 {
		result.Children, result.Time = append(result.Children, other), n.Time
	}
	return result
}

// Trim is Prune, but leaves the time of the small nodes to their parent as its own.
func (n *Node) Trim(least units.Duration) *Node {
	result := n.rebuilt(0, func(child *Node) *Node {
		if child.Time < least || child.Kind == Other {
			return nil
		}
		return child.Trim(least)
	})
	result.Self, result.Time = n.Time-result.Time, n.Time
	return result
}

// Share returns a part of the node's time.
func (n *Node) Share(share float64) units.Duration { return units.Duration(share * float64(n.Time)) }

// Depth counts the levels below the node.
func (n *Node) Depth() (depth int) {
	for _, child := range n.Children {
		depth = max(depth, 1+child.Depth())
	}
	return depth
}

// Cut returns a tree of at most some levels below its top. What lay deeper is the last level's own time.
func (n *Node) Cut(depth int) *Node {
	if depth == 0 {
		return n.rebuilt(n.Time, func(*Node) *Node { return nil })
	}
	return n.rebuilt(n.Self, func(child *Node) *Node { return child.Cut(depth - 1) })
}

// Mean returns the tree that is typical of some trees, or nil if there are none.
func Mean(trees []*Node) *Node {
	if len(trees) == 0 {
		return nil
	}
	sum := &Node{Key: trees[0].Key}
	for _, tree := range trees {
		sum.Merge(tree)
	}
	sum.divideCounts(len(trees))
	return sum.Scaled(1 / float64(len(trees)))
}

func (n *Node) divideCounts(by int) {
	n.Count = max(1, (n.Count+by/2)/by)
	for _, child := range n.Children {
		child.divideCounts(by)
	}
}

// Covers reports whether another key is this one. One without a name and a thread covers all of its kind, in
// its process if it has one.
func (k Key) Covers(other Key) bool {
	isGeneral := k.Name == "" && k.Thread == ""
	return k == other || isGeneral && k.Kind == other.Kind && (k.Process == "" || k.Process == other.Process)
}

// Chain leads from a child of a tree's top down to a node.
type Chain []*Node

// End returns the node that the chain leads to.
func (c Chain) End() *Node { return c[len(c)-1] }

// Chains visits the outermost nodes below the top that match. A chain holds only during its visit.
func (n *Node) Chains(matches func(Key) bool) iter.Seq[Chain] {
	return func(yield func(Chain) bool) { n.visitChains(nil, matches, yield) }
}

func (n *Node) visitChains(above Chain, matches func(Key) bool, yield func(Chain) bool) bool {
	for _, child := range n.Children {
		chain := append(above, child) //nolint:gocritic // Siblings take turns with one array.
		if matches(child.Key) && !yield(chain) || !matches(child.Key) && !child.visitChains(chain, matches, yield) {
			return false
		}
	}
	return true
}

// Sum merges the outermost nodes that a key covers, and returns the chain to the one with the most time.
func (n *Node) Sum(key Key) (sum *Node, heaviest Chain) {
	sum = &Node{Key: key}
	for chain := range n.Chains(key.Covers) {
		if sum.Merge(chain.End()); heaviest == nil || chain.End().Time > heaviest.End().Time {
			heaviest = slices.Clone(chain)
		}
	}
	return sum, heaviest
}

// TimeOf sums the outermost nodes that match. The tree may be nil.
func (n *Node) TimeOf(matches func(Key) bool) (total units.Duration) {
	if n == nil {
		return 0
	}
	for _, child := range n.Children {
		if matches(child.Key) {
			total += child.Time
		} else {
			total += child.TimeOf(matches)
		}
	}
	return total
}

// ByKey merges the outermost nodes that match, each with those of its key. Those with the most time come first.
func (n *Node) ByKey(matches func(Key) bool) []*Node {
	all := &Node{}
	for chain := range n.Chains(matches) {
		all.at(chain.End().Key).Merge(chain.End())
	}
	return tally.GreatestFirst(all.Children, len(all.Children), func(n *Node) units.Duration { return n.Time })
}

// Functions is ByKey for the functions below a node.
func (n *Node) Functions() []*Node { return n.ByKey(Key{Kind: Function}.Covers) }
