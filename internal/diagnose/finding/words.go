package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// Words puts trees into words. It needs no trace, so it serves for those that manifests keep too.
type Words struct {
	// Home is the process that goes without saying.
	Home string
}

// Words returns those for a process, which may be NoProcess.
func (s *Diagnoser) Words(home trace.ProcessID) Words { return Words{s.ProcessName(home)} }

// states has what each kind of state is called, before " in SLICE".
var states = map[path.Kind]string{
	path.Throttled: "being held off an idle CPU",
	path.IO:        "disk IO",
	path.PageFault: "page faults",
	path.Reclaim:   "the kernel's reclaim of memory",
	path.Kernel:    "uninterruptible waits",
	path.GPU:       "waiting for the GPU or a free buffer",
	path.Sleep:     "sleep",
	path.Unknown:   "a wait that the trace does not explain",
	path.LowClock:  "running at a low clock",
}

// Phrase names what a key covers in a tree, to follow "went to".
func (w Words) Phrase(tree *cause.Node, key cause.Key) string {
	if key.Kind == cause.Slice && tree.TimeOf(key.Covers) > 0 {
		if n, _ := tree.Sum(key); slices.ContainsFunc(n.Children, func(c *cause.Node) bool { return c.Kind == cause.Slice }) {
			return w.shortPhrase(tree, key) + ", with all that it called"
		}
	}
	return w.shortPhrase(tree, key)
}

func (w Words) shortPhrase(tree *cause.Node, key cause.Key) string {
	n, _ := tree.Sum(key)
	name := sliceWords(n.Name)
	switch {
	case n.Kind == "":
		return ""
	case n.Kind.IsHop():
		return "waiting " + w.Target(n)
	case n.Kind == path.Runnable:
		return "waiting for a CPU" + prose.After(" behind ", w.Thread(n))
	case n.Kind == path.SlowCore:
		return fmt.Sprintf("%s running on slower cores (%s)", w.Thread(n), n.Name)
	case n.Kind == path.Idle && n.Longest.Stop == path.AwaitsVsync:
		return "waiting for the next vsync" + w.on(n)
	case n.Kind == path.Idle:
		return cmp.Or(w.Thread(n), "a thread") + " being idle, with nothing to do"
	case n.Kind == path.Unknown && n.Longest.Stop == path.NoStates:
		return "time" + w.on(n) + " for which the trace has no slice and no state"
	case n.Kind == path.Running || n.Kind == cause.Slice || n.Kind == cause.Function:
		return cmp.Or(name, "work outside any slice") + w.on(n)
	}
	return states[n.Kind] + prose.After(" in ", name) + w.on(n)
}

// Label names a node in a tree, below its parent.
func (w Words) Label(n, parent *cause.Node) string {
	label := states[n.Kind]
	switch n.Kind {
	case path.Lock, path.Binder, path.BinderQueue, path.GC, path.Thread:
		return "waiting " + w.Target(n)
	case path.Runnable:
		return "waiting for a CPU" + prose.After(" behind ", w.Thread(n))
	case cause.Other:
		return "smaller parts"
	case cause.Slice:
		label = sliceWords(n.Name)
	case cause.Function:
		label = "in " + n.Name
	case path.SlowCore:
		label = "lost to slower cores (" + n.Name + "), at most"
	case path.LowClock:
		label = "lost to a low clock, at most"
	case path.Running, path.Idle:
		label = string(n.Kind)
	case path.Unknown:
		if n.Longest.Stop == path.NoStates {
			label = "time with no slice and no state"
		}
	}
	if states[n.Kind] != "" && parent.Kind != cause.Slice { // a stack has named it
		label += prose.After(" in ", n.Name)
	}
	if n.Thread != parent.Thread || n.Process != parent.Process {
		label += prose.After(" on ", w.Thread(n))
	}
	return label
}

// Reason says what the time of a key in a tree was spent on, and through which waits. It follows "97 ms more".
func (w Words) Reason(tree *cause.Node, key cause.Key) string {
	n, chain := tree.Sum(key)
	var waits []string
	for _, hop := range chain {
		if hop.Kind.IsHop() {
			waits = append(waits, w.Target(hop))
		}
	}
	switch phrase := w.shortPhrase(tree, key); {
	case len(waits) > 0:
	case strings.HasPrefix(phrase, "waiting"):
		return phrase
	case n.IsWork() && n.Name != "":
		return "in " + phrase
	default:
		return "of " + phrase
	}
	route := "waiting " + strings.Join(waits, ", which waited ")
	if n.Kind.IsHop() {
		return route
	} else if n.IsWork() {
		return route + prose.After(" in ", sliceWords(n.Name))
	}
	// The route has named the thread.
	return route + ", which lost it to " + strings.TrimSuffix(w.shortPhrase(tree, key), w.on(n))
}

// sliceWords shortens a slice's name by what only generated code or an id put in it.
func sliceWords(name string) string {
	name, _, _ = strings.Cut(name, " - resynced")
	words := slices.DeleteFunc(strings.Fields(name), func(word string) bool { return strings.HasSuffix(word, "=N") })
	return cmp.Or(android.BinderMethod(name), strings.Join(words, " "), name)
}

// on says where a node was, unless that is the home process's main thread.
func (w Words) on(n *cause.Node) string {
	if n.Thread == cause.MainThread && n.Process == w.Home {
		return ""
	}
	return prose.After(" on ", w.Thread(n))
}

// Thread names a node's thread or pool, and its process unless that is home. It is "" for a node with neither.
func (w Words) Thread(n *cause.Node) string {
	name, process := cmp.Or(n.Member, n.Thread), android.ProgramName(n.Process)
	switch {
	case name == "", n.Thread == cause.MainThread && n.Member != "" && n.Process != w.Home:
		return process
	case n.Thread == cause.MainThread:
		name = "the main thread"
	case n.IsPool:
		name = "the " + strings.TrimSuffix(name, ":N_N") + " threads"
	}
	if n.Process == w.Home {
		return name
	}
	return name + prose.After(" of ", process)
}

// LockWords names a lock by what its waits say, which may be "".
func LockWords(name string) string {
	switch {
	case name == "":
		return "a Java lock"
	case isRuntimeLock(name):
		return "ART's " + name
	}
	return "the lock in " + name
}

// isRuntimeLock tells the name of one of ART's own locks from that of a method.
func isRuntimeLock(name string) bool { return name != "" && !strings.Contains(name, ".") }

// Target says what a hop waited for.
func (w Words) Target(hop *cause.Node) string {
	process := cmp.Or(android.ProgramName(hop.Process), "another process")
	switch hop.Kind {
	case path.Lock:
		if hop.Thread == "" {
			return "for " + LockWords(hop.Name)
		}
		return "for " + LockWords(hop.Name) + " held by " + w.Thread(hop)
	case path.Binder:
		if hop.Name == "" && hop.Count > 1 {
			return "for binder calls to " + process
		}
		return "for " + cmp.Or(prose.After("binder call ", hop.Name), "a binder call") + " to " + process
	case path.BinderQueue:
		target := "for a free binder thread of " + process
		if caller := hop.Longest.Caller; caller != nil && caller.Process != "" {
			target += " (queued behind calls from " + android.ProgramName(caller.Process) + ")"
		}
		return target
	case path.GC:
		return "for the garbage collector"
	}
	if waiter := hop.Longest.Waiter; hop.Thread == android.RenderThread && waiter != nil && waiter.Pool == hop.Thread {
		return "for another thread named RenderThread"
	}
	return strings.TrimSpace(prose.After("in ", hop.Name) + " for " + w.Thread(hop))
}

// Route says through which waits a chain went, as a clause whose subject is its first thread. It is "" if there were none.
func (w Words) Route(chain cause.Chain) string {
	const mostAtEachEnd = 3
	var waits []string
	for i, n := range chain {
		if !n.Kind.IsHop() {
			continue
		}
		verb := "waited"
		if len(waits) == 0 && n.Count > 1 {
			verb += " " + units.Count(n.Count, "time")
		}
		if len(waits) == 0 && i > 0 && !android.IsInputStage(chain[i-1].Name) {
			verb += " in " + sliceWords(chain[i-1].Name)
		}
		waits = append(waits, verb+" "+w.Target(n))
	}
	if skipped := len(waits) - 2*mostAtEachEnd; skipped > 1 {
		after := mostAtEachEnd + skipped
		waits = slices.Replace(waits, mostAtEachEnd, after+1, fmt.Sprintf("through %d more threads %s", skipped, waits[after]))
	}
	return strings.Join(waits, ", which ")
}
