package blame

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// NoSliceName stands for a thread's time outside any slice.
const NoSliceName = "(no slice)"

// sliceName is shared by slices that differ only in an id, and by the runtime's many small ones. Equal
// names have one pointer, which is quicker to compare and to hash.
type sliceName struct{ name string }

// sliceKind is what a slice's name means for blame.
type sliceKind struct {
	name   string
	shared *sliceName
	// wait is set if the slice marks a wait rather than work.
	wait WaitKind
	// isPhase marks a step of every frame, which says nothing of what the work was.
	isPhase bool
	// isOwnComposable and isLibraryComposable mark the slices of composition tracing.
	isOwnComposable, isLibraryComposable bool
}

// saysWhat reports whether the slice says what the work was.
func (k *sliceKind) saysWhat() bool { return !k.isPhase && k.wait == "" }

var noSlice = sliceKind{name: NoSliceName, shared: &sliceName{NoSliceName}, isPhase: true}

// sliceKinds classifies each name once. It is not safe for concurrent use.
type sliceKinds struct {
	s *analysis.Scope
	// known is indexed by StringID.
	known []*sliceKind
	names map[string]*sliceName
}

func newSliceKinds(s *analysis.Scope) sliceKinds {
	return sliceKinds{s, make([]*sliceKind, s.Trace.StringCount()), map[string]*sliceName{NoSliceName: noSlice.shared}}
}

// of classifies a slice. It may be given NoSlice.
func (k sliceKinds) of(id trace.SliceID) *sliceKind {
	if id == trace.NoSlice {
		return &noSlice
	}
	name := k.s.Trace.Slices.Name(id)
	if k.known[name] == nil {
		kind := k.classify(id)
		kind.shared = cmp.Or(k.names[kind.name], &sliceName{kind.name})
		k.known[name], k.names[kind.name] = &kind, kind.shared
	}
	return k.known[name]
}

func (k sliceKinds) classify(id trace.SliceID) sliceKind {
	name := k.s.Trace.SliceName(id)
	switch {
	case k.s.Events.Locks().IsWait(id):
		if lock := k.s.Events.Locks().Wait(id).Lock; lock != "" {
			return sliceKind{name: "Lock contention on " + lock, wait: WaitLock}
		}
		return sliceKind{name: "monitor contention", wait: WaitLock}
	case name == "binder transaction":
		return sliceKind{name: name, wait: WaitBinder}
	case android.IsGCWait(name), android.IsCollection(name):
		return sliceKind{name: name, wait: WaitGC}
	}
	switch android.RuntimeKindOf(name) {
	case android.ClassLoading:
		return sliceKind{name: "class loading"}
	case android.ClassVerification:
		return sliceKind{name: "class verification"}
	case android.JITCompilation:
		return sliceKind{name: "JIT compilation"}
	}
	words := strings.Fields(withoutInstallFolder(k.s.SliceNames().Of(k.s.Trace.Slices.Name(id))))
	for len(words) > 1 && words[len(words)-1] == "N" { // as in "Drawing 0.00 0.00 1080.00 2400.00"
		words = words[:len(words)-1]
	}
	name = strings.Join(words, " ")
	composable := android.Composable(name)
	isLibrarys := strings.HasPrefix(composable, "androidx.")
	return sliceKind{name: name, isPhase: android.IsFramePhase(name), isOwnComposable: composable != "" && !isLibrarys, isLibraryComposable: isLibrarys}
}

// ownComposable puts the time of one of Compose's composables, such as Text, down to the app's that
// called it. Any other slice stays itself.
func (b Blamer) ownComposable(id trace.SliceID) trace.SliceID {
	caller := id
	for b.kinds.of(caller).isLibraryComposable {
		caller = b.Trace.Slices.Parent(caller)
	}
	if b.kinds.of(caller).isOwnComposable {
		return caller
	}
	return id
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

// IsFramePhase reports whether a slice is a step of every frame, or is NoSlice.
func (b Blamer) IsFramePhase(id trace.SliceID) bool { return b.kinds.of(id).isPhase }

// Outermost lists the slices of a thread that touch the window, and that no other encloses.
func (b Blamer) Outermost(thread trace.ThreadID) []trace.SliceID {
	var ids []trace.SliceID
	var covered trace.Nanos
	for id, slice := range b.Trace.Slices.Each(b.ThreadSlices(thread)) {
		if slice.TS >= covered && slice.Dur != 0 && !b.LostItsEnd(id) {
			ids, covered = append(ids, id), b.Trace.SliceSpan(id).End
		}
	}
	return ids
}

// OutermostAt returns the one of Outermost that is open at a time, or NoSlice.
func (b Blamer) OutermostAt(thread trace.ThreadID, ts trace.Nanos) trace.SliceID {
	outermost := trace.NoSlice
	for id := b.Trace.SliceAt(b.Trace.Threads[thread].Track, ts); id != trace.NoSlice && !b.LostItsEnd(id); id = b.Trace.Slices.Parent(id) {
		outermost = id
	}
	return outermost
}

// WaitKindOf says what wait a slice marks, or is "" if it marks work.
func (b Blamer) WaitKindOf(id trace.SliceID) WaitKind { return b.kinds.of(id).wait }
