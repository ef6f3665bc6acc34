package planted

import (
	"fmt"
	"math"
	"os/exec"
	"regexp"
	"slices"
	"testing"

	json "github.com/go-json-experiment/json/v1"
)

// How far a report's times may be from the truth, as a share of it.
const (
	rootTolerance = 0.10
	hopTolerance  = 0.15
)

// finding is what the checks read of a finding in JSON.
type finding struct {
	Severity string `json:"severity"`
	Summary  string `json:"summary"`
	Cause    node   `json:"cause"`
	Tree     node   `json:"tree"`
}

type node struct {
	Kind     Kind    `json:"kind"`
	Name     string  `json:"name"`
	Thread   string  `json:"thread"`
	Process  string  `json:"process"`
	Millis   float64 `json:"time_ms"`
	Children []*node `json:"children"`
}

// Result says how far a report was right about a run. The checks after HasRoot are made only if it holds.
type Result struct {
	// IsQuiet is whether a healthy run has no finding above low.
	IsQuiet bool
	// HasRoot is whether the first finding's cause is the root. Since the rig's kernel does not say why a thread is
	// uninterruptible, io, page_fault and kernel pass for one another; HasExactKind is whether that was not needed.
	HasRoot, HasExactKind bool
	// HasTime is whether the root's time is near the truth.
	HasTime bool
	// HasHops is whether the hops lead to the root in order, each with a time near the truth.
	HasHops bool
	// Miss says what was wrong first. It is empty if the report is right.
	Miss string
}

// Check has the program at the path capture analyse the run's trace, and judges the report.
func (r Run) Check(t testing.TB, capture string) Result {
	t.Helper()
	var report struct {
		Findings []finding `json:"findings"`
	}
	printed := output(t, exec.Command(capture, "analyze", r.Trace, "--app", r.Plan.App(), "--json"))
	must(t, json.Unmarshal(printed, &report))
	return r.judge(report.Findings)
}

func (r Run) judge(findings []finding) Result {
	if r.Plan.IsHealthy() {
		return judgeHealthy(findings)
	}
	if len(findings) == 0 {
		return Result{Miss: "no findings"}
	}
	first := findings[0]
	cause := first.Cause
	if !r.Plan.hasRoot(cause) {
		return Result{Miss: fmt.Sprintf("root: %s in %q on %q of %q: %s",
			cause.Kind, cause.Name, cause.Thread, cause.Process, first.Summary)}
	}
	paths := pathsTo(cause, &first.Tree)
	millis := totalMillis(paths)
	result := Result{
		HasRoot:      true,
		HasExactKind: cause.Kind == r.Plan.Root.Kind,
		HasTime:      math.Abs(millis-r.Truth.RootMillis) <= rootTolerance*r.Truth.RootMillis,
		Miss:         r.missedHop(paths),
	}
	result.HasHops = result.Miss == ""
	if !result.HasTime {
		result.Miss = fmt.Sprintf("time: %.1f ms instead of %.1f", millis, r.Truth.RootMillis)
	}
	return result
}

func judgeHealthy(findings []finding) Result {
	for _, f := range findings {
		if f.Severity == "medium" || f.Severity == "high" {
			return Result{Miss: fmt.Sprintf("not quiet: [%s] %s", f.Severity, f.Summary)}
		}
	}
	return Result{IsQuiet: true}
}

var poolNumber = regexp.MustCompile(`(\d+|N)$`)

func (p Plan) hasRoot(cause node) bool {
	uninterruptible := []Kind{diskIO, pageFault, kernel}
	areAlike := slices.Contains(uninterruptible, cause.Kind) && slices.Contains(uninterruptible, p.Root.Kind)
	if cause.Kind != p.Root.Kind && !areAlike {
		return false
	}
	if cause.Kind != runnable {
		return cause.Name == p.Root.Slice
	}
	// Another process is rival enough, but within the app the pool must be named.
	namesPool := poolNumber.ReplaceAllString(cause.Thread, "") == p.Root.Rival.Thread
	return cause.Process == p.Processes[p.Root.Rival.Process] && (namesPool || p.Root.Rival.Process != app)
}

// path goes from the top of a tree down to a node.
type path []*node

// pathsTo returns the paths to the outermost nodes that have the cause's kind, name and process.
func pathsTo(cause node, top *node) []path {
	if top.Kind == cause.Kind && top.Name == cause.Name && top.Process == cause.Process {
		return []path{{top}}
	}
	var paths []path
	for _, child := range top.Children {
		for _, rest := range pathsTo(cause, child) {
			paths = append(paths, append(path{top}, rest...))
		}
	}
	return paths
}

// totalMillis sums the nodes in which paths end, each once.
func totalMillis(paths []path) (millis float64) {
	counted := map[*node]bool{}
	for _, p := range paths {
		if last := p[len(p)-1]; !counted[last] {
			counted[last] = true
			millis += last.Millis
		}
	}
	return millis
}

// missedHop describes the innermost hop that the paths to the root lack, or that has the wrong time. Other nodes may
// lie between the hops.
func (r Run) missedHop(paths []path) string {
	for i, hop := range slices.Backward(r.Plan.Hops) {
		truth := r.Truth.Hops[i]
		for _, kinds := range hop.nodeKinds() {
			paths = climbTo(kinds, paths)
			// A relay or a hand-over may have two nodes, so the nearest can still belong to a later hop.
			for len(paths) > 0 && totalMillis(paths) < (1-hopTolerance)*truth.NextMillis {
				paths = climbTo(kinds, paths)
			}
			if len(paths) == 0 || totalMillis(paths) > (1+hopTolerance)*truth.WaitMillis {
				return fmt.Sprintf("hop %d (%s): no %v of about %.1f ms", i+1, hop.Kind, kinds, truth.NextMillis)
			}
		}
	}
	return ""
}

// climbTo ends each path at the nearest node of one of the kinds above its end, and drops those that have none.
func climbTo(kinds []Kind, paths []path) []path {
	var climbed []path
	for _, p := range paths {
		for i, above := range slices.Backward(p[:len(p)-1]) {
			if slices.Contains(kinds, above.Kind) {
				climbed = append(climbed, p[:i+1])
				break
			}
		}
	}
	return climbed
}

// nodeKinds lists the nodes that a hop must have in a tree, each by the kinds that it may have.
func (h Hop) nodeKinds() [][]Kind {
	switch {
	case h.Kind == binderCall:
		return [][]Kind{{binderWait}}
	case h.Kind == nestedCall: // the call back runs on the caller's own thread, so nothing is waited for
		return nil
	case h.Kind == fullPool:
		return [][]Kind{{queueWait}}
	case h.Kind == collection:
		return [][]Kind{{gcWait}}
	case h.IsMarked:
		return [][]Kind{{lockWait}}
	default: // without marks, a trace cannot tell a lock from a future
		return [][]Kind{{lockWait, threadWait}}
	}
}
