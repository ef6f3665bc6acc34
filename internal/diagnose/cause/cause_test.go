package cause_test

import (
	"testing"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/testkit/scene"
)

func node(key cause.Key, self float64, children ...*cause.Node) *cause.Node {
	n := &cause.Node{Key: key, Self: units.Duration(self * float64(scene.Ms)), Count: 1, Children: children}
	n.Time = n.Self
	for _, child := range children {
		n.Time += child.Time
	}
	return n
}

func key(kind path.Kind, name string) cause.Key {
	return cause.Key{Kind: kind, Name: name, Thread: "main", Process: "app"}
}

func top(children ...*cause.Node) *cause.Node { return node(cause.Key{}, 0, children...) }

func in(name string, children ...*cause.Node) *cause.Node {
	return node(key(cause.Slice, name), 0, children...)
}

func state(kind path.Kind, name string, millis float64, details ...*cause.Node) *cause.Node {
	return in(name, node(key(kind, name), millis, details...))
}

func run(name string, millis float64) *cause.Node { return state(path.Running, name, millis) }

func behind(thread, process string, millis float64) *cause.Node {
	return node(cause.Key{Kind: path.Runnable, Thread: thread, Process: process}, millis)
}

func TestTreesAddSubtractAndPrune(t *testing.T) {
	tree := top(in("a", run("b", 10), run("c", 1), run("d", 2)))
	tree.Merge(top(in("a", run("b", 5)), run("e", 20)))
	scene.Equal(t, "merged", scene.SharesOf(tree), scene.Shares{"a > b > running": 15, "a > c > running": 1, "a > d > running": 2, "e > running": 20})
	scene.Equal(t, "its excess", scene.SharesOf(cause.Diff(tree, top(in("a", run("b", 4), run("c", 9)), run("b", 50)))),
		scene.Shares{"a > b > running": 11, "a > d > running": 2, "e > running": 20})
	pruned := tree.Prune(3 * scene.Ms)
	scene.Equal(t, "pruned", scene.SharesOf(pruned), scene.Shares{"a > b > running": 15, "a > other": 3, "e > running": 20})
	scene.Equal(t, "its time, and that of its first child", [2]units.Duration{pruned.Time, pruned.Children[0].Time}, [2]units.Duration{38 * scene.Ms, 20 * scene.Ms})
}

func TestTheRoot(t *testing.T) {
	little := func(millis float64) *cause.Node { return node(key(path.SlowCore, "cpu0-3"), millis) }
	for name, test := range map[string]struct {
		tree, usual *cause.Node
		want        cause.Key
		excess      float64
	}{
		"the largest state":         {top(in("a", run("b", 45), run("c", 30), run("d", 25))), nil, key(path.Running, "b"), 45},
		"one slice by several ways": {top(in("a", run("b", 30)), in("c", run("b", 30)), run("d", 40)), nil, key(path.Running, "b"), 60},
		"the slice around many small ones": {
			top(in("outer", in("a", run("b", 30), run("c", 25), run("d", 25), run("e", 20)))), nil, key(cause.Slice, "a"), 100,
		},
		"not a step that every frame has":        {top(in("traversal", run("b", 15), run("c", 14), run("d", 14), run("e", 14), run("f", 14), run("g", 14), run("h", 14))), nil, key(path.Running, "b"), 15},
		"what exceeds the usual":                 {top(run("a", 50), run("b", 20)), top(run("a", 45)), key(path.Running, "b"), 20},
		"known work before more that is unknown": {top(run("a", 40), state(path.Unknown, "b", 60)), nil, key(path.Running, "a"), 40},
		"much that is unknown":                   {top(run("a", 30), state(path.Unknown, "b", 70)), nil, key(path.Unknown, "b"), 70},
		"a pool of rivals":                       {top(behind("dex-N", "dex2oat", 85), behind("main", "dex2oat", 15)), nil, cause.Key{Kind: path.Runnable, Thread: "dex-N", Process: "dex2oat"}, 85},
		"a process of rivals":                    {top(behind("a", "sync", 60), behind("b", "sync", 40)), nil, cause.Key{Kind: path.Runnable, Process: "sync"}, 100},
		"any rival":                              {top(behind("a", "a", 45), behind("b", "b", 35), behind("c", "c", 20)), nil, cause.Key{Kind: path.Runnable}, 100},
		"a quota, in any slice":                  {top(state(path.Throttled, "a", 60), state(path.Throttled, "b", 40)), nil, cause.Key{Kind: path.Throttled}, 100},
		"the same work on a little core": {
			top(state(path.Running, "a", 5, little(15))), top(state(path.Running, "a", 5)), key(path.SlowCore, "cpu0-3"), 15,
		},
		"more work on the same little core": {
			top(state(path.Running, "a", 10, little(30))), top(state(path.Running, "a", 2, little(6))), key(path.Running, "a"), 32,
		},
		"a collection, whatever its phases": {
			top(in("Background concurrent copying GC", run("MarkingPhase", 60), run("CopyingPhase", 40))), nil,
			key(cause.Slice, "Background concurrent copying GC"), 100,
		},
		"a sampled function outside any slice": {
			top(node(key(path.Running, ""), 10, node(key(cause.Function, "sort"), 30))), nil, key(cause.Function, "sort"), 30,
		},
	} {
		scene.Equal(t, name, cause.RootOf(test.tree, test.usual), cause.Root{Key: test.want, Excess: units.Duration(test.excess * float64(scene.Ms))})
	}
}
