package planted

import (
	"strings"
	"testing"
)

func under(kind Kind, millis float64, children ...*node) *node {
	return &node{Kind: kind, Millis: millis, Children: children}
}

func TestJudge(t *testing.T) {
	run := Run{
		Plan: Plan{
			Hops: []Hop{{Kind: future}, {Kind: relay}, {Kind: fullPool}, {Kind: monitor, IsMarked: true}},
			Root: Root{Kind: diskIO, Slice: "Feed.load"},
		},
		Truth: Truth{RootMillis: 300, Hops: []HopTruth{{600, 600}, {450, 340}, {330, 330}, {310, 310}}},
	}
	cause := node{Kind: diskIO, Name: "Feed.load"}
	// Each case spoils this tree, whose pool has one thread at the monitor and one waiting for that thread.
	type parts struct{ future, queue, monitor, root, sameRoot *node }
	build := func() (*finding, parts) {
		p := parts{root: &node{Kind: diskIO, Name: "Feed.load", Millis: 150}}
		p.sameRoot = new(*p.root)
		p.monitor = under(lockWait, 155, under("slice", 155, p.root))
		p.queue = under(queueWait, 330, p.monitor, under(threadWait, 165, under(lockWait, 155, p.sameRoot)))
		p.future = under(threadWait, 600, under(threadWait, 450, under(threadWait, 340, p.queue)))
		return &finding{Cause: cause, Tree: *under("slice", 610, p.future)}, p
	}
	callItKernel := func(f *finding, p parts) { f.Cause.Kind, p.root.Kind, p.sameRoot.Kind = kernel, kernel, kernel }
	for name, test := range map[string]struct {
		spoil func(*finding, parts)
		miss  string
	}{
		"right":        {func(*finding, parts) {}, ""},
		"9% too long":  {func(_ *finding, p parts) { p.root.Millis += 27 }, ""},
		"11% too long": {func(_ *finding, p parts) { p.root.Millis += 33 }, "time"},
		"half missing": {func(_ *finding, p parts) { p.sameRoot.Kind = "other" }, "time"},
		"other slice":  {func(f *finding, _ parts) { f.Cause.Name = "Feed.scan" }, "root"},
		"other kind":   {func(f *finding, _ parts) { f.Cause.Kind = running }, "root"},
		"alike kind":   {callItKernel, ""},
		"no queue":     {func(_ *finding, p parts) { p.queue.Kind = binderWait }, "hop 3"},
		"swapped hops": {func(_ *finding, p parts) { p.queue.Kind, p.monitor.Kind = lockWait, queueWait }, "hop 4"},
		"short hop":    {func(_ *finding, p parts) { p.future.Millis = 480 }, "hop 1"},
		"long hop":     {func(_ *finding, p parts) { p.future.Millis = 720 }, "hop 1"},
	} {
		first, tree := build()
		test.spoil(first, tree)
		result := run.judge([]finding{*first})
		if !strings.HasPrefix(result.Miss, test.miss) || test.miss == "" && result.Miss != "" {
			t.Errorf("%s: the miss is %q, want %q", name, result.Miss, test.miss)
		}
		if want := result.HasRoot && name != "alike kind"; result.HasExactKind != want {
			t.Errorf("%s: HasExactKind is not %v", name, want)
		}
	}
}

func TestARunnableRootIsKnownByItsRival(t *testing.T) {
	const other = app + 1
	for _, test := range []struct {
		rival           Process
		thread, process string
		want            bool
	}{
		{app, "tile-io-N", "com.app", true},
		{app, "feed-io-N", "com.app", false},
		{other, "", "com.other", true},
		{other, "tile-io-N", "com.app", false},
	} {
		plan := Plan{
			Processes: []string{app: "com.app", other: "com.other"},
			Root:      Root{Kind: runnable, Rival: Actor{Process: test.rival, Thread: "tile-io-"}},
		}
		if got := plan.hasRoot(node{Kind: runnable, Thread: test.thread, Process: test.process}); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func TestAHealthyRunHasNothingAboveLow(t *testing.T) {
	for severity, want := range map[string]bool{"low": true, "medium": false, "high": false} {
		if result := (Run{}).judge([]finding{{Severity: severity}}); result.IsQuiet != want {
			t.Errorf("with a %s finding: %+v", severity, result)
		}
	}
}
