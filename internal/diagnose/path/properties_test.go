package path_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/testkit/testenv"
)

func TestPropertiesOnOwnRecordings(t *testing.T) {
	checkEach(t, filepath.Join(testenv.Root(t), "testdata", "*.pftrace"), filepath.Join(testenv.Root(t), "test", "planted", "testdata", "*.gz"))
}

func TestPropertiesOnPublicTraces(t *testing.T) {
	checkEach(t, filepath.Join(testenv.Shared(t, "traces"), "*.pftrace"), filepath.Join(testenv.Shared(t, "cases/planted"), "*.pftrace"),
		filepath.Join(testenv.Shared(t, "files"), "a1*.pftrace"), filepath.Join(testenv.Shared(t, "files"), "systrace-*"),
		filepath.Join(testenv.Shared(t, "files"), "art-*"))
}

func checkEach(t *testing.T, patterns ...string) {
	t.Helper()
	var files []string
	for _, pattern := range patterns {
		matches, err := filepath.Glob(pattern)
		if err != nil || len(matches) == 0 {
			t.Fatalf("nothing matches %s: %v", pattern, err)
		}
		files = append(files, matches...)
	}
	for _, file := range testenv.Sample(t, files, 4) {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			loaded, err := ingest.Load(t.Context(), file, ingest.Options{Tables: trace.SliceTable | path.Needs, Corrected: true})
			if err != nil {
				t.Fatal(err)
			}
			c := checker{t, loaded, path.Of(loaded, android.EventsOf(loaded), nil)}
			for _, leg := range c.someLegs() {
				c.checkTiling(leg)
				c.checkUnion(leg)
				c.checkSteadiness(leg)
			}
		})
	}
}

type checker struct {
	t     *testing.T
	trace *trace.Trace
	paths *path.Paths
}

// someLegs are of the busiest threads, which have the most to get wrong, and of others by chance.
func (c checker) someLegs() (legs []path.Leg) {
	random := rand.New(rand.NewPCG(1, 2))
	var threads []trace.ThreadID
	for id := range c.trace.Threads[1:] {
		threads = append(threads, trace.ThreadID(id+1))
	}
	size := func(id trace.ThreadID) int { return len(c.trace.ThreadStates(id)) + len(c.trace.ThreadSlices(id)) }
	threads = tally.GreatestFirst(threads, len(threads), size)
	for i := 0; i < 60 && len(threads) > 0 && c.trace.Span.Dur() > 1000; i++ {
		thread := threads[i%min(10, len(threads))]
		if i%3 == 0 {
			thread = threads[random.IntN(len(threads))]
		}
		start := c.trace.Span.Start + random.Int64N(c.trace.Span.Dur())
		if own := c.trace.ThreadSlices(thread); len(own) > 0 {
			start = c.trace.Slices.Start(own[random.IntN(len(own))]) - random.Int64N(1e6)
		}
		legs = append(legs, path.Leg{Thread: thread, Span: trace.Span{Start: start, End: start + 1000 + random.Int64N(300e6)}, IsDue: i%2 == 0})
	}
	return legs
}

func (c checker) checkTiling(leg path.Leg) {
	done := leg.Span.Start
	c.paths.Walk(leg, func(s *path.Segment) {
		if s.Span.Start != done || s.Span.Dur() <= 0 {
			c.t.Fatalf("%+v: a %s segment is %v, after one that ended at %d", leg, s.Kind, s.Span, done)
		}
		done = s.Span.End
	})
	if done != leg.Span.End {
		c.t.Fatalf("%+v: the segments end at %d", leg, done)
	}
}

// selfTimes folds legs, checks that each node adds up, and lists the self times by the way to them.
func (c checker) selfTimes(legs ...path.Leg) map[string]units.Duration {
	times := map[string]units.Duration{}
	var add func(n *cause.Node, way string)
	add = func(n *cause.Node, way string) {
		sum := n.Self
		times[way] = n.Self
		for _, child := range n.Children {
			add(child, fmt.Sprint(way, child.Key))
			sum += child.Time
		}
		if sum != n.Time {
			c.t.Fatalf("%s takes %d ns, and its parts %d", way, n.Time, sum)
		}
	}
	add(cause.NewFolder(c.trace, c.paths, func(id trace.ProcessID) string { return fmt.Sprint(id) }).Fold(legs...), "")
	return times
}

// distance sums how far the self times of two trees are apart.
func distance(a, b map[string]units.Duration) (sum units.Duration) {
	for way, time := range a {
		sum += max(0, time-b[way])
	}
	for way, time := range b {
		sum += max(0, time-a[way])
	}
	return sum
}

func (c checker) checkUnion(leg path.Leg) {
	parts := slices.Repeat([]path.Leg{leg}, 2)
	parts[0].Span.End = leg.Span.Start + leg.Span.Dur()*3/7
	parts[1].Span.Start = parts[0].Span.End
	if apart := distance(c.selfTimes(leg), c.selfTimes(parts...)); apart != 0 {
		c.t.Errorf("%+v: its two parts differ from it by %d ns", leg, apart)
	}
}

func (c checker) checkSteadiness(leg path.Leg) {
	moved, shift := leg, leg.Span.Dur()/100
	moved.Span = trace.Span{Start: leg.Span.Start + shift, End: leg.Span.End + shift}
	if apart := distance(c.selfTimes(leg), c.selfTimes(moved)); apart > units.Duration(2*shift) {
		c.t.Errorf("%+v: a shift of %d ns moves %d", leg, shift, apart)
	}
}
