package path

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/r8"
	"github.com/capture/capture/internal/model/trace"
)

// The names that the runtime's many small slices share.
const (
	ClassLoading      = "class loading"
	ClassVerification = "class verification"
)

// Names says what the names of slices mean. It is safe for concurrent use.
type Names struct {
	t       *trace.Trace
	events  *android.Events
	mapping *r8.Mapping
	// SliceNames gives the name that a slice shares with those that differ only in a number.
	SliceNames func() android.SliceNames
	// kinds is indexed by StringID, and filled on use.
	kinds []atomic.Pointer[sliceKind]
}

func namesOf(t *trace.Trace, events *android.Events, mapping *r8.Mapping) *Names {
	return &Names{
		t: t, events: events, mapping: mapping, kinds: make([]atomic.Pointer[sliceKind], t.StringCount()),
		SliceNames: sync.OnceValue(func() android.SliceNames { return android.NameSlices(t, mapping) }),
	}
}

// sliceKind is what one name means.
type sliceKind struct {
	name string
	// marks is set if the slice marks a wait rather than work, and lock then names a Lock.
	marks Kind
	lock  string
	// isPlumbing marks a slice that only carries a binder call or a message.
	isPlumbing bool
	isFence    bool
	// isPoll marks a wait for work, in which a thread is between two pieces of it.
	isPoll bool
	// The time of a detail goes to the slice around it, if that takes details. So a library's composable or
	// method counts as the app's that called it.
	takesDetails, isDetail bool
}

var noSlice sliceKind

func (n *Names) kindOf(id trace.SliceID) *sliceKind {
	if id == trace.NoSlice {
		return &noSlice
	}
	known := &n.kinds[n.t.Slices.Name(id)]
	if known.Load() == nil {
		known.Store(new(n.classify(id)))
	}
	return known.Load()
}

func (n *Names) classify(id trace.SliceID) sliceKind {
	name := n.t.SliceName(id)
	switch {
	case n.events.Locks().IsWait(id):
		wait := n.events.Locks().Wait(id)
		if wait.Lock != "" {
			return sliceKind{name: "Lock contention on " + wait.Lock, marks: Lock, lock: wait.Lock}
		}
		return sliceKind{name: "monitor contention", marks: Lock, lock: wait.Place(n.mapping)}
	case name == "binder transaction":
		return sliceKind{name: name, marks: Binder}
	case android.IsGCWait(name):
		return sliceKind{name: name, marks: GC}
	case name == "mm_vmscan_direct_reclaim":
		return sliceKind{name: name, marks: Reclaim}
	}
	switch android.RuntimeKindOf(name) {
	case android.ClassLoading:
		return sliceKind{name: ClassLoading}
	case android.ClassVerification:
		return sliceKind{name: ClassVerification}
	case android.JITCompilation:
		return sliceKind{name: "JIT compilation"}
	}
	words := strings.Fields(withoutInstallFolder(n.SliceNames().Of(n.t.Slices.Name(id))))
	for len(words) > 1 && words[len(words)-1] == "N" { // as in "Drawing 0.00 0.00 1080.00 2400.00"
		words = words[:len(words)-1]
	}
	kind := sliceKind{name: strings.Join(words, " ")}
	kind.isPlumbing = name == "binder reply" || android.IsClientMethod(name) || android.RunsLooper(name)
	kind.isFence, kind.isPoll = android.WaitsForGPU(kind.name), android.IsLooperPoll(name)
	if android.Composable(kind.name) != "" || n.t.Format == trace.MethodTraceFormat {
		kind.isDetail = android.IsLibraryMethod(kind.name)
		kind.takesDetails = !kind.isDetail
	} else if android.CompilesShader(kind.name) {
		kind.isDetail, kind.takesDetails = true, true
	}
	return kind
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

// WorkName is the name that a slice shares with others that differ only in an id. That of NoSlice is "".
func (n *Names) WorkName(id trace.SliceID) string { return n.kindOf(id).name }

// Marks says what wait a slice marks, or is "" if it marks work. It may be given NoSlice.
func (n *Names) Marks(id trace.SliceID) Kind { return n.kindOf(id).marks }

// PhaseName is an outermost slice's name. In traces from Android 15 and 16 the activity's steps, and a
// frame, are wrapped in slices whose own names say little.
func (n *Names) PhaseName(id trace.SliceID) string {
	name := n.WorkName(id)
	if strings.HasSuffix(name, "Choreographer$FrameDisplayEventReceiver") {
		return "Choreographer#doFrame"
	}
	if name != "clientTransactionExecuted" {
		return name
	}
	var steps []string
	for child := range n.t.Children(id) {
		if step := n.WorkName(child); strings.HasPrefix(step, "activity") && !slices.Contains(steps, step) {
			steps = append(steps, step)
		}
	}
	return cmp.Or(strings.Join(steps, "+"), name)
}

// Draws reports whether frames or input pass through a thread.
func (n *Names) Draws(thread trace.ThreadID) bool {
	return n.events.RoleOf(thread) != android.NoRole || n.t.Threads[thread].Name == android.RenderThread
}

// OutermostAt returns a thread's slice that is open at a time and that no other encloses, or NoSlice.
func (n *Names) OutermostAt(thread trace.ThreadID, ts trace.Nanos) trace.SliceID {
	outermost, lost := trace.NoSlice, n.events.LostEnds()
	for id := n.t.SliceAt(n.t.Threads[thread].Track, ts); id != trace.NoSlice && !lost.Has(id); id = n.t.Slices.Parent(id) {
		outermost = id
	}
	return outermost
}
