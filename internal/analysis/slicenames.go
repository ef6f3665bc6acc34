package analysis

import (
	"slices"
	"strings"

	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/trace"
)

// NoSliceName stands for a thread's time outside any slice.
const NoSliceName = "(no slice)"

// sliceKind is what a slice's name means for blame.
type sliceKind struct {
	// name is shared by slices that differ only in an id, and by the runtime's many small ones.
	name string
	// wait is set if the slice marks a wait rather than work.
	wait WaitKind
}

// sliceKinds classifies each name once. It is not safe for concurrent use.
type sliceKinds struct {
	s     *scope
	known map[trace.StringID]sliceKind
}

func newSliceKinds(s *scope) sliceKinds { return sliceKinds{s, map[trace.StringID]sliceKind{}} }

// of classifies a slice. It may be given NoSlice.
func (k sliceKinds) of(id trace.SliceID) sliceKind {
	if id == trace.NoSlice {
		return sliceKind{name: NoSliceName}
	}
	name := k.s.t.Slices.At(id).Name
	kind, ok := k.known[name]
	if !ok {
		kind = k.classify(id)
		k.known[name] = kind
	}
	return kind
}

func (k sliceKinds) classify(id trace.SliceID) sliceKind {
	name := k.s.t.SliceName(id)
	switch {
	case k.s.locks().IsWait(id):
		if lock := k.s.locks().Wait(id).Lock; lock != "" {
			return sliceKind{"Lock contention on " + lock, WaitLock}
		}
		return sliceKind{"monitor contention", WaitLock}
	case name == "binder transaction":
		return sliceKind{name, WaitBinder}
	case android.IsGCWait(name), android.IsCollection(name):
		return sliceKind{name, WaitGC}
	}
	switch android.RuntimeKindOf(name) {
	case android.ClassLoading:
		return sliceKind{name: "class loading"}
	case android.ClassVerification:
		return sliceKind{name: "class verification"}
	case android.JITCompilation:
		return sliceKind{name: "JIT compilation"}
	}
	words := strings.Fields(android.WithoutSerialNumbers(withoutInstallFolder(k.s.mapping.SliceName(name))))
	for len(words) > 1 && words[len(words)-1] == "N" { // as in "Drawing 0.00 0.00 1080.00 2400.00"
		words = words[:len(words)-1]
	}
	return sliceKind{name: strings.Join(words, " ")}
}

// withoutInstallFolder cuts an installed app's path to its file's name. The folders are long, and
// differ with each install.
func withoutInstallFolder(name string) string {
	before, path, ok := strings.Cut(name, "/data/app/")
	if !ok {
		return name
	}
	length := strings.IndexAny(path+" ", " )")
	return before + path[strings.LastIndexByte(path[:length], '/')+1:]
}

// lostItsEnd reports whether a slice is unfinished although its thread plainly went on to other
// work, by drawing a frame or by starting the same slice again. Such a slice says nothing.
func lostItsEnd(t *trace.Trace, id trace.SliceID) bool {
	slice := t.Slices.At(id)
	if slice.Dur != trace.Unfinished {
		return false
	}
	ids := t.TrackSlices(slice.Track)
	position, _ := slices.BinarySearch(ids, id)
	return slices.ContainsFunc(ids[position+1:], func(later trace.SliceID) bool {
		name := t.SliceName(later)
		return t.Slices.At(later).Name == slice.Name || strings.HasPrefix(name, "Choreographer#doFrame") && !strings.Contains(name, "resynced")
	})
}

// livedSpan is a slice's span, which for an unfinished one ends with its thread.
func livedSpan(t *trace.Trace, id trace.SliceID) trace.Span {
	span := t.SliceSpan(id)
	if thread := t.SliceThread(id); t.Slices.At(id).Dur == trace.Unfinished && thread != trace.NoThread {
		if end := threadEnd(t, thread); end != 0 {
			span.End = max(span.Start, min(span.End, end))
		}
	}
	return span
}

// threadEnd returns when a thread exited, or 0 if the trace does not show that it did.
func threadEnd(t *trace.Trace, id trace.ThreadID) trace.Nanos {
	// The kernel frees a thread some time after its last run, and not every trace records that.
	if states := t.ThreadStates(id); len(states) > 0 {
		if last := t.States.At(states[len(states)-1]); last.State&(trace.ExitDead|trace.Zombie) != 0 || last.State == trace.TaskDead {
			return last.TS
		}
	}
	thread := &t.Threads[id]
	if thread.End == 0 && thread.Process != trace.NoProcess {
		return t.Processes[thread.Process].End
	}
	return thread.End
}
