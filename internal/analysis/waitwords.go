package analysis

import (
	"cmp"
	"fmt"
	"strings"
)

// describeWait puts a wait into a clause whose subject is the waiter: "waited 12.0 ms in draw for
// worker (101), which was running in decode". server names a binder server that has no link.
func describeWait(wait Wait, waiter ThreadRef, server string) string {
	verb := "waited"
	if wait.Kind == WaitTimer || wait.Kind == WaitSleep {
		verb = "slept"
	}
	text := fmt.Sprintf("%s %v", verb, wait.Dur)
	switch {
	case wait.Count > 1 && wait.In != "":
		text += fmt.Sprintf(" (%d times, the longest in %s)", wait.Count, wait.In)
	case wait.Count > 1:
		text += fmt.Sprintf(" (%d times)", wait.Count)
	case wait.In != "":
		text += " in " + wait.In
	}
	if len(wait.Chain) == 0 {
		return strings.TrimSpace(text + " " + waitTarget(wait.Kind, wait.What, server))
	}
	for i, link := range wait.Chain {
		if i > 0 {
			text += ", which waited"
		}
		text += " " + waitTarget(link.Via, link.What, threadSeenFrom(link.ThreadRef, waiter))
		waiter = link.ThreadRef
	}
	last := wait.Chain[len(wait.Chain)-1]
	if last.Uncertain {
		return text + " or an interrupt on its CPU"
	}
	if last.State == "" && last.Slice == "" {
		return text
	}
	return text + ", which was" + after(" ", last.State) + after(" in ", last.Slice)
}

// waitTarget says what was waited for. Either of what and who may be empty.
func waitTarget(kind WaitKind, what, who string) string {
	switch kind {
	case WaitLock:
		return "for " + what + after(" held by ", who)
	case WaitBinder:
		return "for " + cmp.Or(after("binder call ", what), "a binder call") + after(" to ", who)
	case WaitGC:
		return "for the garbage collector (" + what + ")" + after(" on ", who)
	case WaitThread:
		return "for " + cmp.Or(who, "another thread")
	case WaitTimer:
		return "until a timer or interrupt woke it"
	case WaitIO:
		return "for disk IO" + after(" in the kernel's ", what)
	case WaitKernel:
		return "uninterruptibly in the kernel" + after("'s ", what)
	case WaitCPU:
		return "for a CPU" + after(", behind ", who)
	}
	return ""
}

// threadSeenFrom names a thread, and its process too unless that is the viewer's own.
func threadSeenFrom(thread, viewer ThreadRef) string {
	switch {
	case thread.Pid == viewer.Pid && thread.IsMain():
		return "the main thread"
	case thread.IsMain():
		return ProcessRef{thread.Pid, thread.Process}.ProcessLabel()
	case thread.Pid == viewer.Pid:
		return thread.ThreadLabel()
	}
	return thread.ThreadLabel() + after(" of ", thread.Process)
}

// after returns text behind its lead, or nothing if there is no text.
func after(lead, text string) string {
	if text == "" {
		return ""
	}
	return lead + text
}
