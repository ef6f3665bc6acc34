package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// Words puts trees into words, as seen from one process.
type Words struct {
	*Stage
	home string
}

// Words returns those for a process, which may be NoProcess.
func (s *Stage) Words(home trace.ProcessID) Words { return Words{s, s.ProcessName(home)} }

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
		return "waiting for a CPU" + prose.After(" behind ", w.thread(n))
	case n.Kind == path.SlowCore:
		return fmt.Sprintf("%s running on slower cores (%s)", w.thread(n), n.Name)
	case n.Kind == path.Idle && n.Longest.Stop == path.AwaitsVsync:
		return "waiting for the next vsync" + w.on(n)
	case n.Kind == path.Idle:
		return cmp.Or(w.thread(n), "a thread") + " being idle, with nothing to do"
	case n.Kind == path.Unknown && n.Longest.Stop == path.NoStates:
		return "time" + w.on(n) + " for which the trace has no slice and no state"
	case n.Kind == path.Running || n.Kind == cause.Slice || n.Kind == cause.Function:
		return cmp.Or(name, "work outside any slice") + w.on(n)
	}
	return states[n.Kind] + prose.After(" in ", name) + w.on(n)
}

// sliceWords shortens a slice's name by what only generated code or an id put in it.
func sliceWords(name string) string {
	name, _, _ = strings.Cut(name, " - resynced")
	words := slices.DeleteFunc(strings.Fields(name), func(word string) bool { return strings.HasSuffix(word, "=N") })
	return cmp.Or(android.BinderMethod(name), strings.Join(words, " "), name)
}

// on says where a node was, unless that is the home process's main thread.
func (w Words) on(n *cause.Node) string {
	if n.Thread == cause.MainThread && n.Process == w.home {
		return ""
	}
	return prose.After(" on ", w.thread(n))
}

// thread names a node's thread or pool, and its process unless that is home. It is "" for a node with neither.
func (w Words) thread(n *cause.Node) string {
	name, process := n.Thread, android.ProgramName(n.Process)
	switch {
	case name == "":
		return process
	case name == cause.MainThread && n.Process != w.home && w.isAlone(n.Longest.Thread):
		return process
	case name == cause.MainThread:
		name = "the main thread"
	case n.IsPool && name == w.Trace.Threads[n.Longest.Thread].Name:
	case n.IsPool:
		name = "the " + strings.TrimSuffix(name, ":N_N") + " threads"
	case w.Trace.Threads[n.Longest.Thread].Name == "":
		name = fmt.Sprint("thread ", w.Trace.Threads[n.Longest.Thread].TID)
	default:
		name = w.Trace.Threads[n.Longest.Thread].Name
	}
	if n.Process == w.home {
		return name
	}
	return name + prose.After(" of ", process)
}

// isAlone reports whether a thread is its process's only one, as each of the kernel's is.
func (w Words) isAlone(thread trace.ThreadID) bool {
	return len(w.Trace.Processes[w.Trace.Threads[thread].Process].Threads) == 1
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
		return "for " + LockWords(hop.Name) + " held by " + w.thread(hop)
	case path.Binder:
		if hop.Name == "" && hop.Count > 1 {
			return "for binder calls to " + process
		}
		return "for " + cmp.Or(prose.After("binder call ", hop.Name), "a binder call") + " to " + process
	case path.BinderQueue:
		target := "for a free binder thread of " + process
		if caller := hop.Longest.Caller; caller != trace.NoThread {
			if name := android.ProgramName(w.ProcessName(w.Trace.Threads[caller].Process)); name != "" {
				target += " (queued behind calls from " + name + ")"
			}
		}
		return target
	case path.GC:
		return "for the garbage collector"
	}
	if hop.Thread == android.RenderThread && w.Trace.Threads[hop.Longest.Waiter].Name == hop.Thread {
		return "for another thread of that name, as those of a GPU driver are"
	}
	return "for " + w.thread(hop)
}

// Route says through which waits a chain went, as a clause whose subject is its first thread. It is "" if there were none.
func (w Words) Route(chain cause.Chain) string {
	const mostAtEachEnd = 3
	var waits []string
	for i, n := range chain {
		switch {
		case !n.Kind.IsHop():
		case len(waits) == 0 && i > 0 && !android.IsInputStage(chain[i-1].Name):
			waits = append(waits, "waited in "+sliceWords(chain[i-1].Name)+" "+w.Target(n))
		default:
			waits = append(waits, "waited "+w.Target(n))
		}
	}
	if skipped := len(waits) - 2*mostAtEachEnd; skipped > 1 {
		after := mostAtEachEnd + skipped
		waits = slices.Replace(waits, mostAtEachEnd, after+1, fmt.Sprintf("through %d more threads %s", skipped, waits[after]))
	}
	return strings.Join(waits, ", which ")
}

// stops says why a chain ends short of a cause.
var stops = map[path.Stop]string{
	path.Cycle:          "The chain stops there, since that thread is on it already.",
	path.Deadlock:       "That is a deadlock: each thread waits for the next, and none of the waits ends.",
	path.TooDeep:        "The chain is not followed further.",
	path.NoThread:       "The chain stops there: the trace does not show which thread it waited for.",
	path.NoStates:       "The chain stops there: the trace has neither slices nor states of that thread.",
	path.NoWaker:        "The chain stops there: the trace does not say what ended the sleep, or how soon the thread then ran.",
	path.NeverWoken:     "The chain stops there: nothing had woken the thread when the trace ended.",
	path.MaybeInterrupt: "The chain stops there: this trace does not tell a waking by another process from an interrupt.",
}

// account has the sentences that say how a root reached the user, where it lay, and what lay in it.
func (w Words) account(tree, root *cause.Node, chain cause.Chain) []string {
	var route string
	if clause := w.Route(chain); clause != "" && (len(chain) > 1 || !root.Kind.IsHop()) {
		route = w.first(chain) + " " + clause + "."
	}
	return []string{route, joinSentences([]string{w.within(root, chain), w.inside(tree, root, chain), stops[root.Longest.Stop]})}
}

// first names the thread at which a chain with a hop begins.
func (w Words) first(chain cause.Chain) string {
	hop := chain[slices.IndexFunc(chain, isHop)]
	waiter := &cause.Node{Key: w.Folder().Top("", hop.Longest.Waiter), Longest: cause.Occasion{Thread: hop.Longest.Waiter}}
	if waiter.Thread == cause.MainThread {
		return prose.Capital(w.thread(waiter))
	}
	return "The thread " + strings.TrimPrefix(w.thread(waiter), "thread ")
}

// within names the slices around a root on its own thread.
func (w Words) within(root *cause.Node, chain cause.Chain) string {
	const mostNamed = 3
	var names []string
	var innermost *cause.Node
	for _, n := range chain[:len(chain)-1] {
		switch name := sliceWords(n.Name); {
		case n.Kind.IsHop():
			names, innermost = nil, nil
		case n.Kind == cause.Slice && !n.IsStep() && n.Name != root.Name && !slices.Contains(names, name):
			names, innermost = append(names, name), n
		}
	}
	if len(names) == 0 || root.Kind.IsHop() {
		return ""
	}
	if len(names) > mostNamed {
		names = []string{names[0], "…", names[len(names)-2], names[len(names)-1]}
	}
	if root.Kind == path.Runnable {
		return "That was in " + strings.Join(names, " > ") + w.on(innermost) + "."
	}
	return "That was in " + strings.Join(names, " > ") + "."
}

// inside says what the trace shows within a root: a rival's work, functions, and what a faster CPU would have saved.
func (w Words) inside(tree, root *cause.Node, chain cause.Chain) string {
	var sentences, functions []string
	for _, function := range tally.First(root.Functions(), 3) {
		if function.Time >= root.Time/10 {
			functions = append(functions, fmt.Sprintf("%s (%v)", function.Name, function.Time))
		}
	}
	switch rival := root.Longest.Thread; {
	case root.Kind == path.Throttled:
		sentences = append(sentences, "The thread was ready to run, and no other had the CPU: it was throttled, as by a cgroup's quota, or the CPU was slow to wake.")
	case root.Kind == path.Reclaim:
		sentences = append(sentences, "The device was short of memory.")
	case root.Kind.IsSpeed():
		sentences = append(sentences, "That is the most that the biggest core at its top clock would have saved.")
	case root.Kind == path.Idle && root.Longest.Stop == 0:
		sentences = append(sentences, "Nothing held the thread, so the cause lies elsewhere.")
	case root.Kind == path.Runnable && root.Thread == "":
		sentences = append(sentences, w.rivals(tree, root))
	case root.Kind == path.Runnable && rival != trace.NoThread:
		if work := w.Paths.WorkAt(rival, root.Longest.Ts); work != "" {
			sentences = append(sentences, "During the longest wait the rival was in "+sliceWords(work)+".")
		}
	case root.Kind == cause.Slice || root.Kind.IsHop():
		sentences = append(sentences, w.parts("Within it", root, nil, cause.Key{}))
	case len(functions) == 0:
	case root.Kind == path.Running:
		sentences = append(sentences, "CPU samples found it in "+prose.JoinAnd(functions)+".")
	default:
		sentences = append(sentences, "The kernel blocked in "+prose.JoinAnd(functions)+".")
	}
	if root.Kind == path.Running && root.Count > 1 && root.Name != "" && !slices.ContainsFunc(chain, isHop) {
		sentences = append(sentences, fmt.Sprintf("It ran %s, %v each.", units.Count(root.Count, "time"), root.Time/units.Duration(root.Count)))
	}
	return joinSentences(sentences)
}

// rivals names those that had the CPU for longest, where no one pool stands out.
func (w Words) rivals(tree, root *cause.Node) string {
	var names []string
	for _, rival := range tally.First(tree.ByKey(root.Covers), 3) {
		if rival.Thread != "" {
			names = append(names, fmt.Sprintf("%s (%v)", w.thread(rival), rival.Time))
		}
	}
	if len(names) == 0 {
		return "The trace does not show who had the CPU."
	}
	return "The CPU went most to " + prose.JoinAnd(names) + "."
}

func isHop(n *cause.Node) bool { return n.Kind.IsHop() }

func joinSentences(sentences []string) string {
	return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
}

// parts names the largest parts of a tree, apart from one that has been told. None counts time twice.
func (w Words) parts(lead string, tree, usual *cause.Node, told cause.Key) string {
	const most = 2
	least := tree.Time / 10
	if told.Kind != "" {
		least = min(least, tree.TimeOf(told.Covers)/3)
	}
	var parts []cause.Root
	first := told
	phrases := map[cause.Key]string{}
	for left := tree.Without(told); len(parts) < most; left = left.Without(told) {
		next := cause.RootOf(left, usual)
		if told = next.Key; next.Excess <= least {
			break
		}
		parts, phrases[told] = append(parts, cause.Root{Key: told, Excess: left.TimeOf(told.Covers)}), w.shortPhrase(left, told)
		if left.TimeOf(told.Covers) < tree.TimeOf(told.Covers) {
			phrases[told] = "the rest of " + phrases[told]
		} else if told.Kind == path.Running && told.Name != "" && told.Name == first.Name {
			phrases[told] = "running in " + phrases[told]
		}
	}
	var text string
	for i, part := range tally.GreatestFirst(parts, most, func(r cause.Root) units.Duration { return r.Excess }) {
		text += fmt.Sprintf([]string{lead + ", %v went to %s", ", and %v to %s"}[i], part.Excess, phrases[part.Key])
	}
	if text == "" {
		return ""
	}
	return text + "."
}
