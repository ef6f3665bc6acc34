package blame

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/capture/capture/internal/diagnose/evidence"

	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/diagnose/analysis"
)

// describeWait puts a wait into a clause whose subject is the waiter: "waited 12.0 ms in draw for
// worker (101), which was running in decode". group names the process or threads that all of the
// summed waits were for.
func describeWait(wait Wait, verb string, waiter analysis.ThreadRef, group string) string {
	target := WaitTarget(wait.Kind, wait.What, group)
	if len(wait.Chain) > 0 {
		target = WaitTarget(wait.Kind, wait.What, ThreadSeenFrom(wait.Chain[0].ThreadRef, waiter))
	}
	rest := describeChain(wait.Chain)
	switch {
	case wait.Count == 1:
		return fmt.Sprintf("%s %v%s%s%s", verb, wait.Dur, prose.After(" in ", wait.In), prose.After(" ", target), prose.After(", which ", rest))
	case wait.Longest >= wait.Dur*3/4 && wait.In != "":
		return fmt.Sprintf("%s %v, mostly in %s%s%s", verb, wait.Dur, wait.In, prose.After(", ", target), prose.After(", which ", rest))
	}
	// The chain is that of the longest wait alone, so it must not seem to explain the total.
	common, longest := WaitTarget(wait.Kind, wait.What, group), ""
	if len(wait.Chain) > 0 {
		longest = ", " + strings.TrimPrefix(target, common+" ") + prose.After(", which ", rest)
	}
	switch wait.Kind {
	case WaitBinder:
		common, longest = "for binder calls to "+group, ", "+target+prose.After(", which ", rest)
	case WaitThread:
		longest = prose.After(", while that thread ", rest)
	case WaitCPU:
		longest = strings.TrimPrefix(target, common)
	}
	return fmt.Sprintf("%s %v%s (%d times; the longest was %v%s%s)",
		verb, wait.Dur, prose.After(" ", common), wait.Count, wait.Longest, prose.After(" in ", wait.In), longest)
}

func (b Blamer) waitVerb(kind WaitKind) string {
	switch {
	case kind == WaitSleep && !b.Evidence.Has(evidence.Wakeups):
		return "was asleep or runnable for"
	case kind == WaitTimer || kind == WaitSleep:
		return "slept"
	}
	return "waited"
}

// describeChain says what the first thread of a chain was doing, or "" if that is unknown.
func describeChain(chain []Link) string {
	if len(chain) == 0 {
		return ""
	}
	link := chain[0]
	switch {
	case len(chain) > 1:
		next := chain[1]
		target := WaitTarget(next.Via, next.What, ThreadSeenFrom(next.ThreadRef, link.ThreadRef))
		return "waited " + target + prose.After(", which ", describeChain(chain[1:]))
	case link.Uncertain:
		return "may only have been on the CPU when an interrupt ended the wait"
	case link.Deadlocked:
		return "was itself waiting for a lock of its waiter: a deadlock"
	case link.Released:
		return "passed it on to other waiting threads"
	case link.State == "" && link.Slice == "":
		return ""
	}
	return "was" + prose.After(" ", link.State) + prose.After(" in ", cmp.Or(link.Slice, link.Function))
}

// WaitTarget says what was waited for. Either of what and who may be empty.
func WaitTarget(kind WaitKind, what, who string) string {
	switch kind {
	case WaitLock:
		return "for " + what + prose.After(" held by ", who)
	case WaitBinder:
		return "for " + cmp.Or(prose.After("binder call ", what), "a binder call") + prose.After(" to ", who)
	case WaitGC:
		return "for the garbage collector (" + what + ")" + prose.After(" on ", who)
	case WaitThread:
		return "for " + cmp.Or(who, "another thread")
	case WaitTimer:
		return "until a timer or an interrupt"
	case WaitIO:
		return "for disk IO" + prose.After(" in the kernel's ", what)
	case WaitKernel:
		return "uninterruptibly in the kernel" + prose.After("'s ", what)
	case WaitGPU:
		return "for the GPU and the buffer queue"
	case WaitCPU:
		return "for a CPU" + prose.After(", behind ", who)
	}
	return ""
}

// ThreadSeenFrom names a thread, and its process too unless that is the viewer's own.
func ThreadSeenFrom(thread, viewer analysis.ThreadRef) string {
	switch {
	case thread.Pid == viewer.Pid && thread.IsMain():
		return "the main thread"
	case thread.IsMain():
		return analysis.ProcessRef{Pid: thread.Pid, Process: analysis.ProgramName(thread.Process)}.ProcessLabel()
	case thread.Pid == viewer.Pid:
		return thread.ThreadLabel()
	}
	return thread.ThreadLabel() + prose.After(" of ", analysis.ProgramName(thread.Process))
}
