package cause

import (
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/android"
)

// The root is the key whose time beyond the usual weighs most. A key that says less weighs less, so it leads
// only where the time is spread over many that say more.
const (
	// exact is the weight of a state in one slice, or of one pool of rivals.
	exact = 1.0
	// shared is that of all of one process's rivals, and of a state that the device is in for any slice.
	shared = 0.8
	// vague is that of what the trace does not explain.
	vague = 0.6
	// wide is that of a slice or a hop with all in it, and of a kind of state in any slice.
	wide = 0.4
	// Each further slice or hop between it and a state takes outward off that, down to widest.
	outward, widest = 0.05, 0.25
	// step is that of a slice that every frame or touch has, and of one that is little more than what it calls.
	step = 0.1
)

// Root is what did most to make a tree longer than usual.
type Root struct {
	Key
	// Excess is its time beyond the usual.
	Excess units.Duration
}

// IsStep reports whether a key names a step that every frame or touch has. That says when the time went,
// but not on what.
func (k Key) IsStep() bool { return android.IsFramePhase(k.Name) || android.IsInputStage(k.Name) }

// Family is the key that the roots of one cause share. A CPU that is taken, or memory that is short, holds
// up whatever slice happens to be running.
func (r Root) Family() Key {
	if slices.Contains([]path.Kind{path.Runnable, path.Throttled, path.Reclaim, path.GPU}, r.Kind) {
		return Key{Kind: r.Kind}
	}
	return r.Key
}

// RootOf sets a tree against the usual one, which may be nil. Its Kind is "" if nothing took longer than usual.
func RootOf(tree, usual *Node) Root {
	excess := Diff(tree, usual)
	c := contest{slowness: slownessOf(tree, usual, excess)}
	for _, child := range excess.Children {
		c.enter(child)
	}
	best := candidate{}
	for _, each := range c.candidates.Rows {
		if each.score > best.score {
			best = *each
		}
	}
	if best.Kind == path.Running && (best.Name == "" || best.IsStep()) {
		return sampledIn(excess, best.Root)
	}
	return best.Root
}

type candidate struct {
	Root
	score float64
}

// contest scores the keys of a tree.
type contest struct {
	candidates tally.ByKey[Key, candidate]
	// slowness has, for a thread's SlowCore or LowClock, the share that is not the price of more work.
	slowness map[Key]float64
	// open has the keys around the node being entered, so that recursion counts once.
	open []Key
}

func (c *contest) add(key Key, time units.Duration, weight float64) {
	row, _ := c.candidates.At(key)
	row.Key, row.Excess, row.score = key, row.Excess+time, row.score+weight*float64(time)
}

// enter scores a node and all in it. It returns how many slices and hops lie on its heaviest way down.
func (c *contest) enter(n *Node) (height int) {
	if n.Kind != Slice && !n.Kind.IsHop() {
		c.enterState(n)
		return 0
	}
	isOutermost, heaviest := !slices.Contains(c.open, n.Key), n.Self
	c.open = append(c.open, n.Key)
	for _, child := range n.Children {
		if below := c.enter(child); child.Time > heaviest {
			height, heaviest = below, child.Time
		}
	}
	c.open = c.open[:len(c.open)-1]
	// Its own time has no state, or is that of a wait that could not be followed.
	weight := max(widest, wide-outward*float64(height))
	if n.IsStep() || height > 0 && heaviest > n.Time*9/10 {
		weight = step
	}
	if c.add(n.Key, n.Self, exact); isOutermost {
		c.add(n.Key, n.Time-n.Self, weight)
	}
	return height + 1
}

func (c *contest) enterState(n *Node) {
	switch n.Kind {
	case path.Running:
		time := n.Time
		for chain := range n.Chains(func(k Key) bool { return c.slowness[k] > 0 }) {
			slow := units.Duration(c.slowness[chain.End().Key] * float64(chain.End().Time))
			c.add(chain.End().Key, slow, exact)
			time -= slow
		}
		c.add(n.Key, time, exact)
	case path.Idle, path.Unknown:
		c.add(n.Key, n.Time, vague)
	default:
		c.add(n.Key, n.Time, exact)
		if n.Kind == path.Runnable && n.Process != "" {
			c.add(Key{Kind: n.Kind, Process: n.Process}, n.Time, shared)
		}
		switch all := (Key{Kind: n.Kind}); {
		case all == n.Key:
		case n.Kind == path.Throttled || n.Kind == path.Reclaim || n.Kind == path.GPU:
			c.add(all, n.Time, shared)
		default:
			c.add(all, n.Time, wide)
		}
	}
}

// slownessOf tells a slower CPU from more work. A thread that does twice as much loses twice as much to
// the same core and clock, and without a usual tree all that it loses is taken for that.
func slownessOf(tree, usual, excess *Node) map[Key]float64 {
	if usual == nil {
		return nil
	}
	shares := map[Key]float64{}
	for chain := range excess.Chains(func(k Key) bool { return k.Kind.IsSpeed() }) {
		key := chain.End().Key
		if _, isKnown := shares[key]; isKnown {
			continue
		}
		work := func(n *Node) float64 {
			onThread := func(k Key) bool { return k.Thread == key.Thread && k.Process == key.Process }
			return float64(n.TimeOf(func(k Key) bool { return k.Kind == path.Running && onThread(k) }) -
				n.TimeOf(func(k Key) bool { return k.Kind.IsSpeed() && onThread(k) }))
		}
		if shares[key] = 0; work(usual) > 0 {
			beyond := float64(tree.TimeOf(key.Covers)) - float64(usual.TimeOf(key.Covers))*max(1, work(tree)/work(usual))
			shares[key] = min(1, max(0, beyond/float64(excess.TimeOf(key.Covers))))
		}
	}
	return shares
}

// sampledIn names the function of a run whose slice says nothing, if the samples mostly found one.
func sampledIn(excess *Node, run Root) Root {
	sum, _ := excess.Sum(run.Key)
	functions := sum.Functions()
	if len(functions) > 0 && float64(functions[0].Time) >= wide*float64(sum.Time) {
		return Root{functions[0].Key, functions[0].Time}
	}
	return run
}
