package blame

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capture/capture/internal/analysis"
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
	s     *analysis.Scope
	known map[trace.StringID]sliceKind
}

func newSliceKinds(s *analysis.Scope) sliceKinds {
	return sliceKinds{s, map[trace.StringID]sliceKind{}}
}

// of classifies a slice. It may be given NoSlice.
func (k sliceKinds) of(id trace.SliceID) sliceKind {
	if id == trace.NoSlice {
		return sliceKind{name: NoSliceName}
	}
	name := k.s.Trace.Slices.At(id).Name
	kind, ok := k.known[name]
	if !ok {
		kind = k.classify(id)
		k.known[name] = kind
	}
	return kind
}

func (k sliceKinds) classify(id trace.SliceID) sliceKind {
	name := k.s.Trace.SliceName(id)
	switch {
	case k.s.Events.Locks().IsWait(id):
		if lock := k.s.Events.Locks().Wait(id).Lock; lock != "" {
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
	words := strings.Fields(android.WithoutSerialNumbers(withoutInstallFolder(k.s.Mapping.SliceName(name))))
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

// PhaseName is an outermost slice's name. In traces from Android 15 and 16 the activity's steps, and a
// frame, are wrapped in slices whose own names say little.
func (b Blamer) PhaseName(id trace.SliceID) string {
	name := b.kinds.of(id).name
	if strings.HasSuffix(name, "Choreographer$FrameDisplayEventReceiver") {
		return "Choreographer#doFrame"
	}
	if name != "clientTransactionExecuted" {
		return name
	}
	var steps []string
	for child := range b.Trace.Children(id) {
		if step := b.kinds.of(child).name; strings.HasPrefix(step, "activity") && !slices.Contains(steps, step) {
			steps = append(steps, step)
		}
	}
	return cmp.Or(strings.Join(steps, "+"), name)
}

// WorkName is the name that a slice shares with others that differ only in an id. It may be given NoSlice.
func (b Blamer) WorkName(id trace.SliceID) string { return b.kinds.of(id).name }

// WaitKindOf says what wait a slice marks, or is "" if it marks work.
func (b Blamer) WaitKindOf(id trace.SliceID) WaitKind { return b.kinds.of(id).wait }
