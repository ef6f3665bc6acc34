package scene

import (
	"math"
	"strings"
	"testing"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
)

// Shares has milliseconds, to a tenth, by the way to them: "load > lock@worker > running". A slice is its name. Any other node
// is its kind, with the thread of a hop or a rival and the name of a function.
type Shares map[string]float64

// SharesOf lists the self times in a tree.
func SharesOf(tree *cause.Node) Shares {
	shares := Shares{}
	var add func(n *cause.Node, way []string)
	add = func(n *cause.Node, way []string) {
		if millis := math.Round(10*n.Self.Millis()) / 10; millis > 0 {
			shares[strings.Join(way, " > ")] += millis
		}
		for _, child := range n.Children {
			step := string(child.Kind)
			switch {
			case child.Kind == cause.Slice:
				step = child.Name
			case child.Kind == cause.Function:
				step = child.Name + "()"
			case child.Kind.IsHop() || child.Kind == path.Runnable:
				step += "@" + child.Thread
			}
			add(child, append(way[:len(way):len(way)], step))
		}
	}
	add(tree, nil)
	return shares
}

// Path returns where the main thread's time went between two of the scene's times.
func (s Scene) Path(t testing.TB, from, to float64, isDue bool) (shares Shares) {
	t.Helper()
	s.AnalyzeWith(t, analysis.Options{Apps: []string{App}, Inspect: func(scope *analysis.Scope, _ *analysis.Report) {
		main := scope.Trace.Processes[scope.Processes[0]].MainThread
		shares = SharesOf(scope.Diagnoser.Folder().Fold(path.Leg{Thread: main, Span: trace.Span{Start: At(from), End: At(to)}, IsDue: isDue}))
	}})
	return shares
}

// Wake has one thread wake another, just before a time.
func Wake(waker *tracegen.Thread, millis float64, woken *tracegen.Thread) {
	waker.Wake(At(millis)-1, woken)
}

// Work writes a slice in which a thread runs throughout. It stays on its CPU for a moment, to wake another.
func Work(thread *tracegen.Thread, from, to float64, name string) {
	Slice(thread, from, to, name)
	Run(thread, from, to+0.01)
}

// Thread adds one to the app, with a core of its own.
func (s Scene) Thread(tid int, name string) *tracegen.Thread {
	thread := s.Main.Thread(tid, name)
	thread.CPU = tid - 98
	return thread
}
