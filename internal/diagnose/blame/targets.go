package blame

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// Site restores a method and its source, and drops the method's types.
func (b Blamer) Site(method, source string) (shortMethod, restoredSource string) {
	if method == "" {
		return "", ""
	}
	method, source = b.Mapping.Site(method, source)
	var candidates []string
	for candidate := range strings.SplitSeq(method, " | ") {
		candidates = append(candidates, android.ShortMethod(candidate))
	}
	// ART prints an unknown file as nothing, and an unknown line as -1 or, in native code, -2.
	if file, line, _ := strings.Cut(source, ":"); file == "" || strings.HasPrefix(line, "-") {
		source = file
	}
	return strings.Join(slices.Compact(candidates), " | "), source
}

// Place gives a method without its package, and its source: "Cache.load (Cache.java:12)".
func Place(method, source string) string {
	var names []string
	for candidate := range strings.SplitSeq(method, " | ") {
		parts := strings.Split(candidate, ".")
		names = append(names, strings.Join(parts[max(0, len(parts)-2):], "."))
	}
	if source == "" {
		return strings.Join(names, " | ")
	}
	return strings.Join(names, " | ") + " (" + source + ")"
}

const unnamedLock = "a Java lock"

// LockName names a lock for a sentence.
func (b Blamer) LockName(c *android.Contention) string {
	switch {
	case c.Lock != "":
		return "ART's " + c.Lock
	case c.OwnerMethod != "":
		return "a lock in " + Place(b.Site(c.OwnerMethod, c.OwnerSource))
	case c.WaiterMethod != "":
		return "a lock wanted in " + Place(b.Site(c.WaiterMethod, c.WaiterSource))
	}
	return unnamedLock
}

// BinderServer returns the thread that served a call, or only the process that it was sent to.
func (b Blamer) BinderServer(x android.Transaction) analysis.ThreadRef {
	if x.ServerThread != trace.NoThread && b.Trace.Threads[x.ServerThread].Process != trace.NoProcess {
		return b.ThreadRef(x.ServerThread)
	}
	process := b.ProcessRef(b.Events.ProcessByPID(x.ToPID, b.Trace.Slices.Start(x.Client)))
	return analysis.ThreadRef{Pid: int(x.ToPID), Process: process.Process}
}

// ServerName names the process of a binder call's server.
func ServerName(server analysis.ThreadRef) string {
	return cmp.Or(server.Process, analysis.ProcessRef{Pid: server.Pid}.ProcessLabel())
}
