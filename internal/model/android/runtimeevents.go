package android

import (
	"slices"
	"strings"

	"github.com/capture/capture/internal/model/trace"
)

// RuntimeKind is a kind of work that ART or the linker does on an app's behalf.
type RuntimeKind string

// The kinds of runtime event.
const (
	JITCompilation    RuntimeKind = "jit"
	ClassLoading      RuntimeKind = "class_load"
	ClassVerification RuntimeKind = "class_verify"
	DexLoading        RuntimeKind = "dex_load"
	LibraryLoading    RuntimeKind = "library_load"
	ThreadAttachment  RuntimeKind = "thread_attach"
	Suspension        RuntimeKind = "suspension"
)

// RuntimeKinds lists every kind.
func RuntimeKinds() []RuntimeKind {
	return []RuntimeKind{JITCompilation, ClassLoading, ClassVerification, DexLoading, LibraryLoading, ThreadAttachment, Suspension}
}

// RuntimeKindOf returns the kind of runtime event that a slice's name stands for, or "".
func RuntimeKindOf(name string) RuntimeKind {
	has := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	switch {
	case has("L") && strings.HasSuffix(name, ";") && !strings.Contains(name, " "):
		return ClassLoading
	case has("JIT compiling"):
		return JITCompilation
	case has("VerifyClass "):
		return ClassVerification
	case has("OpenDexFilesFromOat"), has("Open dex file"), has("Verify dex file"), has("Extract dex file"), has("AppImage:"):
		return DexLoading
	case has("dlopen: ") && !strings.HasSuffix(name, " - loading and linking"):
		return LibraryLoading
	case name == "Thread::Attach":
		return ThreadAttachment
	case has(suspendedAll), has("SuspendThreadByThreadId suspended"), has("SuspendThreadByPeer suspended"), name == "ThreadListFlip":
		return Suspension
	}
	return ""
}

// IsRuntimeSlice reports whether ART wrote a slice of this name, under the dalvik category.
func IsRuntimeSlice(name string) bool {
	kind := RuntimeKindOf(name)
	return kind != "" && kind != LibraryLoading || IsCollection(name) || IsGCWait(name) || parseContention(name) != nil
}

// RuntimeSubject returns what a runtime event worked on: the method, class, file or thread.
func RuntimeSubject(name string) string {
	switch RuntimeKindOf(name) {
	case ClassLoading:
		return strings.ReplaceAll(name[1:len(name)-1], "/", ".")
	case JITCompilation:
		method, _, _ := strings.Cut(strings.TrimPrefix(name, "JIT compiling "), " from /")
		return method
	case ClassVerification:
		return strings.TrimPrefix(name, "VerifyClass ")
	case DexLoading:
		if path, ok := strings.CutPrefix(name, "OpenDexFilesFromOat("); ok {
			return strings.TrimSuffix(path, ")")
		}
	case LibraryLoading:
		return strings.TrimPrefix(name, "dlopen: ")
	case Suspension:
		if name == "ThreadListFlip" {
			return "all threads, for a GC's flip"
		}
		if reason, ok := strings.CutPrefix(name, suspendedAll); ok {
			return strings.TrimSuffix("all threads,"+strings.Replace(reason, "ScopedPause", "a GC", 1), ",")
		}
		return "thread " + suspendedThread(name)
	}
	return name
}

// suspendedThread reads the name out of "SuspendThreadBy... suspended NAME id=1" and its later forms.
func suspendedThread(name string) string {
	_, thread, _ := strings.Cut(name, " suspended ")
	for _, tail := range []string{" for tid=", " for peer=", " id="} {
		thread, _, _ = strings.Cut(thread, tail)
	}
	return thread
}

// SuspensionOf returns how long a Suspension slice held threads, and whether the main thread was
// among them.
func SuspensionOf(t *trace.Trace, id trace.SliceID) (held trace.Span, holdsMain bool) {
	s, name := t.Slices.At(id), t.SliceName(id)
	switch {
	case name == "ThreadListFlip":
		return flipPause(t, id), true
	case !strings.HasPrefix(name, suspendedAll):
		return t.SliceSpan(id), suspendedThread(name) == "main"
	}
	// The pause begins with the slice before, in which the threads are asked to stop.
	held = t.SliceSpan(id)
	ids := t.TrackSlices(s.Track)
	position, _ := slices.BinarySearch(ids, id)
	for _, before := range slices.Backward(ids[:position]) {
		if t.Slices.At(before).Depth <= s.Depth {
			if t.SliceName(before) == suspendingAll {
				held.Start = t.Slices.Start(before)
			}
			break
		}
	}
	return held, true
}
