package cause

import (
	"slices"
	"sync"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/android"
)

// The root is the key whose time beyond the usual weighs most. A key that says less weighs less, so it leads
// only where the time is spread over many that say more.
const (
	// exact is the weight of a state in one slice, or of one pool of rivals.
	exact = 1.0
	// shared is that of all of one process's rivals, of a collection's runs, and of a state that the device is
	// in for any slice.
	shared = 0.8
	// vague is that of what the trace does not explain, and of all rivals together.
	vague = 0.5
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

// IsWork reports whether a key's time is the thread's own work, and no wait.
func (k Key) IsWork() bool { return k.Kind == path.Running || k.Kind == Slice || k.Kind == Function }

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
	c := contests.Get().(*contest)
	defer contests.Put(c)
	clear(c.rows)
	c.candidates, c.slowness = c.candidates[:0], slownessOf(tree, usual)
	for _, child := range tree.Children {
		c.enter(child, usual.Child(child.Key))
	}
	best := candidate{}
	for _, each := range c.candidates {
		if each.score > best.score {
			best = each
		}
	}
	if best.Kind == path.Running && (best.Name == "" || best.IsStep()) && tree.TimeOf(Key{Kind: Function}.Covers) > 0 {
		return sampledIn(Diff(tree, usual), best.Root)
	}
	return best.Root
}

type candidate struct {
	Root
	score float64
}

// contest scores the keys of a tree by their time in its Diff, which it spares making.
type contest struct {
	candidates []candidate
	rows       map[Key]int
	// slowness has, for a thread's SlowCore or LowClock, the share that is not the price of more work.
	slowness map[Key]float64
	// open has the keys around the node being entered, so that recursion counts once.
	open []Key
}

var contests = sync.Pool{New: func() any { return &contest{rows: map[Key]int{}} }}

func (c *contest) add(key Key, time units.Duration, weight float64) {
	c.score(key, time, weight*float64(time))
}

func (c *contest) score(key Key, time units.Duration, score float64) {
	if score <= 0 {
		return
	}
	i, isKnown := c.rows[key]
	if !isKnown {
		i, c.candidates = len(c.candidates), append(c.candidates, candidate{Root: Root{Key: key}})
		c.rows[key] = i
	}
	c.candidates[i].Excess += time
	c.candidates[i].score += score
}

// enter scores a node and all in it. It returns their excess, and how many slices and hops lie on the heaviest way down.
func (c *contest) enter(n, usual *Node) (excess units.Duration, height int) {
	if n.Kind != Slice && !n.Kind.IsHop() {
		return c.enterState(n, usual), 0
	}
	self, isOutermost := n.selfBeyond(usual), !slices.Contains(c.open, n.Key)
	heaviest := self
	c.open = append(c.open, n.Key)
	for _, child := range n.Children {
		time, below := c.enter(child, usual.Child(child.Key))
		excess += time
		if time > heaviest {
			height, heaviest = below, time
		}
	}
	c.open = c.open[:len(c.open)-1]
	weight := max(widest, wide-outward*float64(height))
	if height > 0 && heaviest > (self+excess)*9/10 || n.IsStep() {
		weight = step
	}
	if android.IsCollection(n.Name) { // its phases are one job, unlike its waits
		ran := n.TimeOf(func(k Key) bool { return k.Kind == path.Running && k.Thread == n.Thread })
		weight = max(weight, shared*float64(ran)/float64(n.Time))
	}
	// Its own time has no state, or is that of a wait that could not be followed.
	if isOutermost {
		c.score(n.Key, self+excess, exact*float64(self)+weight*float64(excess))
	} else {
		c.score(n.Key, 0, exact*float64(self))
	}
	return self + excess, height + 1
}

func (c *contest) enterState(n, usual *Node) units.Duration {
	time, slow := c.enterDetails(n, usual)
	switch all := (Key{Kind: n.Kind}); {
	case n.Kind == path.Idle || n.Kind == path.Unknown:
		c.add(n.Key, time, vague)
	case n.Kind == path.Running || n.Key == all:
		c.add(n.Key, time-slow, exact)
	case n.Kind == path.Throttled || n.Kind == path.Reclaim || n.Kind == path.GPU:
		c.add(n.Key, time, exact)
		c.add(all, time, shared)
	case n.Kind == path.Runnable && n.Process != "":
		c.add(n.Key, time, exact)
		c.add(Key{Kind: n.Kind, Process: n.Process}, time, shared)
		c.add(all, time, vague)
	default:
		c.add(n.Key, time, exact)
		c.add(all, time, wide)
	}
	return time
}

// enterDetails returns the excess of a state with its functions and speeds, and the part that is a slower CPU's.
func (c *contest) enterDetails(n, usual *Node) (time, slow units.Duration) {
	time = n.selfBeyond(usual)
	if n.Kind.IsSpeed() {
		slow = units.Duration(c.slowness[n.Key] * float64(time))
		c.add(n.Key, slow, exact)
	}
	for _, child := range n.Children {
		more, slower := c.enterDetails(child, usual.Child(child.Key))
		time, slow = time+more, slow+slower
	}
	return time, slow
}

// slownessOf tells a slower CPU from more work. A thread that does twice as much loses twice as much to
// the same core and clock, and without a usual tree all that it loses is taken for that.
func slownessOf(tree, usual *Node) map[Key]float64 {
	isSpeed := func(k Key) bool { return k.Kind.IsSpeed() }
	if usual == nil || tree.TimeOf(isSpeed) == 0 {
		return nil
	}
	shares := map[Key]float64{}
	for _, lost := range tree.ByKey(isSpeed) {
		work := func(n *Node) float64 {
			onThread := func(k Key) bool { return k.Thread == lost.Thread && k.Process == lost.Process }
			return float64(n.TimeOf(func(k Key) bool { return k.Kind == path.Running && onThread(k) }) -
				n.TimeOf(func(k Key) bool { return isSpeed(k) && onThread(k) }))
		}
		if usuallyLost, usualWork := usual.TimeOf(lost.Covers), work(usual); usualWork > 0 && lost.Time > usuallyLost {
			beyond := float64(lost.Time) - float64(usuallyLost)*max(1, work(tree)/usualWork)
			shares[lost.Key] = max(0, beyond/float64(lost.Time-usuallyLost))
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
