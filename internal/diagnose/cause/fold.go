package cause

import (
	"cmp"
	"fmt"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// Folder makes trees of one trace's segments. It is not safe for concurrent use.
type Folder struct {
	t           *trace.Trace
	paths       *path.Paths
	processName func(trace.ProcessID) string
	// threads has the names of each that has been seen.
	threads map[trace.ThreadID]*Thread
	// spare nodes come from trees that are done with.
	spare []*Node

	// levels lead to the last segment. Neighbours share most of them.
	levels []level
	depth  int
}

// level is a node on the way to a segment.
type level struct {
	node *Node
	// slice is the one that the node stands for, or NoSlice.
	slice trace.SliceID
}

// NewFolder returns a folder. processName may be given NoProcess.
func NewFolder(t *trace.Trace, paths *path.Paths, processName func(trace.ProcessID) string) *Folder {
	return &Folder{t: t, paths: paths, processName: processName, threads: map[trace.ThreadID]*Thread{}}
}

// Fold returns the tree of some legs. Its top has no key.
func (f *Folder) Fold(legs ...path.Leg) *Node {
	tree := &Node{Count: 1}
	for _, leg := range legs {
		f.paths.Walk(leg, func(s *path.Segment) { f.Add(tree, s) })
	}
	return tree
}

// Add adds a segment to a tree.
func (f *Folder) Add(tree *Node, s *path.Segment) {
	if len(f.levels) == 0 || f.levels[0].node != tree {
		f.levels = append(f.levels[:0], level{tree, trace.NoSlice})
	}
	f.depth = 1
	tree.Time += units.Duration(s.Span.Dur())
	f.enterPlace(s.Place, s)
	state := f.key(s.Kind, cmp.Or(s.SleptIn, f.paths.WorkName(s.Slice())), s.Thread)
	occasion := Occasion{Thread: s.Thread, Stop: s.Stop, since: s.Since}
	switch {
	case s.Kind.IsHop():
		hop := f.levels[f.depth-1].node
		hop.latest.Stop = s.Stop
		if hop.Longest.since == hop.latest.since {
			hop.Longest.Stop = s.Stop
		}
	case s.Kind == path.InSlice:
	case s.Kind == path.Runnable:
		occasion.Thread = s.Rival
		f.enter(f.key(s.Kind, "", s.Rival), occasion, s)
	case s.Kind.IsRun():
		state.Kind = path.Running
		if s.Slice() != trace.NoSlice { // a slice's runs are one occasion
			occasion.since = f.t.Slices.Start(s.Slice())
		}
		fallthrough
	default:
		f.enter(state, occasion, s)
	}
	if s.Function != "" {
		f.enter(f.key(Function, s.Function, s.Thread), occasion, s)
	}
	switch s.Kind {
	case path.SlowCore:
		f.enter(f.key(s.Kind, "cpu"+f.paths.Cluster(s.CPU), s.Thread), occasion, s)
	case path.LowClock:
		f.enter(f.key(s.Kind, "", s.Thread), occasion, s)
	}
	f.levels = f.levels[:f.depth]
	f.levels[f.depth-1].node.Self += units.Duration(s.Span.Dur())
}

// LastLayIn reports whether the segment that was added last lay in a node that a key covers.
func (f *Folder) LastLayIn(key Key) bool {
	for _, each := range f.levels[1:] {
		if key.Covers(each.node.Key) {
			return true
		}
	}
	return false
}

func (f *Folder) enterPlace(place path.Place, s *path.Segment) {
	if hop := place.Via; hop != nil {
		f.enterPlace(hop.From, s)
		key := f.key(hop.Kind, hop.Name, hop.To)
		if hop.To == trace.NoThread {
			key.Process = f.processName(hop.Process)
		}
		f.enter(key, Occasion{Thread: hop.To, Waiter: f.namesOf(hop.From.Thread), Caller: f.namesOf(hop.Caller), since: hop.Wait.Start}, s)
	}
	for _, id := range place.Slices {
		if f.depth >= len(f.levels) || f.levels[f.depth].slice != id {
			f.levels = append(f.levels[:f.depth], level{f.below(f.key(Slice, f.paths.WorkName(id), place.Thread)), id})
		}
		f.count(Occasion{Thread: place.Thread, since: f.t.Slices.Start(id)}, s)
	}
}

func (f *Folder) enter(key Key, occasion Occasion, s *path.Segment) {
	if f.depth >= len(f.levels) || f.levels[f.depth].node.Key != key {
		f.levels = append(f.levels[:f.depth], level{f.below(key), trace.NoSlice})
	}
	f.count(occasion, s)
}

// count adds a segment to the next of the levels.
func (f *Folder) count(occasion Occasion, s *path.Segment) {
	n, dur := f.levels[f.depth].node, units.Duration(s.Span.Dur())
	f.depth++
	if occasion.Thread != trace.NoThread && (n.Count == 0 || n.latest.Thread != occasion.Thread) {
		n.meet(f.namesOf(occasion.Thread).Member, false)
	}
	if n.Count == 0 || n.latest.since != occasion.since {
		n.Count, n.latest = n.Count+1, occasion
		n.latest.Ts = s.Span.Start
	}
	n.Time += dur
	n.latest.Dur, n.latest.End = n.latest.Dur+dur, s.Span.End
	if n.latest.Dur > n.Longest.Dur {
		n.Longest = n.latest
	}
}

func (f *Folder) key(kind path.Kind, name string, id trace.ThreadID) Key {
	if id == trace.NoThread {
		return Key{Kind: kind, Name: name}
	}
	names := f.namesOf(id)
	return Key{kind, name, names.Pool, names.Process}
}

// namesOf gives nil for NoThread.
func (f *Folder) namesOf(id trace.ThreadID) *Thread {
	if id == trace.NoThread {
		return nil
	}
	if names := f.threads[id]; names != nil {
		return names
	}
	thread := &f.t.Threads[id]
	names := &Thread{Pool: cmp.Or(android.PoolOf(thread.Name), "unnamed"), Process: f.processName(thread.Process)}
	switch {
	case f.t.IsMainThread(id):
		names.Pool = MainThread
		if len(f.t.Processes[thread.Process].Threads) == 1 { // as each of the kernel's is
			names.Member = android.ProgramName(names.Process)
		}
	case thread.Name != names.Pool:
		names.Member = cmp.Or(thread.Name, fmt.Sprint("thread ", thread.TID))
	}
	f.threads[id] = names
	return names
}

// below returns the child that has a key, of the node that the segment has reached.
func (f *Folder) below(key Key) *Node {
	parent := f.levels[f.depth-1].node
	if child := parent.Child(key); child != nil {
		return child
	}
	if len(f.spare) == 0 {
		return parent.adopt(&Node{Key: key})
	}
	child := f.spare[len(f.spare)-1]
	f.spare, *child = f.spare[:len(f.spare)-1], Node{Key: key, Children: child.Children[:0]}
	return parent.adopt(child)
}

// Recycle takes back the nodes of a tree that nothing refers to any more. A report may fold thousands of frames.
func (f *Folder) Recycle(tree *Node) {
	f.levels = f.levels[:0]
	for _, child := range tree.Children {
		f.Recycle(child)
		f.spare = append(f.spare, child)
	}
}

// Top returns the key for the top of a tree: a slice that stands for an episode of a thread.
func (f *Folder) Top(name string, thread trace.ThreadID) Key { return f.key(Slice, name, thread) }
