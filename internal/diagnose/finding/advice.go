package finding

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/android"
)

// Advice that more than one cause has.
const (
	BaselineProfileAdvice = "Add a baseline profile, so that ART prepares these classes at install time."
	DeadlockAdvice        = "Take these locks in the same order on every thread."

	allocateLess  = "Allocate less on this path; --only gc shows who does."
	drawLess      = "Draw less: look for overdraw, large layers, blurs and big bitmaps."
	recomposeLess = "Recompose less: pass stable parameters, give list items keys, and read state as late as possible."
)

// frameworkAdvice is for slices that an app cannot change, but can ask less of. A name is exact, or ends in *.
var frameworkAdvice = []struct {
	advice string
	slices []string
}{
	{BaselineProfileAdvice, []string{path.ClassLoading, path.ClassVerification}},
	{recomposeLess, []string{"Compose:recompose", "Compose:applyChanges", "Recomposer:*"}},
	{
		"Measure less: keep the items of lazy lists cheap, and avoid subcomposition and intrinsic sizes in them.",
		[]string{"AndroidOwner:measureAndLayout", "AndroidOwner:onMeasure", "AndroidOwner:onLayout", "compose:lazy*"},
	},
	{
		"Inflate less: reuse views, simplify the layout, or defer parts with ViewStub.",
		[]string{"inflate", "RV CreateView", "RV onCreateViewHolder*"},
	},
	{"Do less in onBindViewHolder, and prepare its data on a background thread.", []string{"RV OnBindView", "RV onBind*"}},
	{"Avoid asking for a new layout in every frame, and nesting views that measure twice.", []string{"measure", "layout"}},
	{
		"Decode images on a background thread, at the size at which they are shown.",
		[]string{"decodeBitmap", "ImageDecoder#*", "ImageDecoder_*", "Decoding NxN bitmap", "BitmapFactory_*"},
	},
	{drawLess, []string{"android.view.ThreadedRenderer.nSync*", "android.graphics.HardwareRenderer.nSync*"}},
	{"Rebuild fewer widgets: use const ones, and keep state near where it is used.", []string{"BUILD"}},
	{"Lay out and paint fewer widgets: build lists lazily, and add RepaintBoundary.", []string{"LAYOUT*", "PAINT*"}},
	{"Use smaller bitmaps, or call prepareToDraw on them beforehand.", []string{"Upload NxN Texture", "Texture upload*"}},
}

func frameworkAdviceFor(slice string) string {
	if android.CompilesShader(slice) {
		return "Shaders are compiled on first use; measure a second run before changing anything."
	}
	slice = android.WithoutNumbers(slice)
	for _, entry := range frameworkAdvice {
		if slices.ContainsFunc(entry.slices, func(name string) bool {
			start, isOpen := strings.CutSuffix(name, "*")
			return slice == name || isOpen && strings.HasPrefix(slice, start)
		}) {
			return entry.advice
		}
	}
	return ""
}

// stateAdvice is for the app's own code, deviceAdvice for any in its process, and hopAdvice for its waits.
var (
	stateAdvice = map[path.Kind]string{
		path.IO:        "Read and write on a background thread, and batch the writes.",
		path.PageFault: "Touch less of that file here, or read it ahead on a background thread.",
		path.Sleep:     "Replace the sleep, the timed wait or the blocking read with a callback.",
	}
	deviceAdvice = map[path.Kind]string{
		path.Reclaim:   "Free memory before measuring, and see what uses it with --preset memory.",
		path.Throttled: "Look for a CPU quota on the process, as Android sets for one in the background.",
		path.GPU:       drawLess,
	}
	hopAdvice = map[path.Kind]string{
		path.Lock:        "Hold the lock only to hand over the result, and do the slow work outside it.",
		path.Binder:      "Cache the answer, or make the call from a background thread.",
		path.BinderQueue: "Cache the answer, or make the call from a background thread.",
		path.GC:          allocateLess,
		path.Thread:      "Start that work earlier, or take its result in a callback instead of waiting for it.",
	}
)

// AdviceFor is for a wait that the app's own code chose. It is "" if the table has nothing.
func AdviceFor(kind path.Kind) string { return cmp.Or(stateAdvice[kind], hopAdvice[kind]) }

// DoLessAdvice is for the app's own code on a thread that a user waits for.
func DoLessAdvice(code string) string {
	return "Do less in " + code + ": cache its result, split it up, or move what you can off this thread."
}

// advice says what the app's author can do about a root, or is "" if the table has nothing.
func (w teller) advice(root *cause.Node, chain cause.Chain) string {
	isHome, isPlatforms := root.Process == w.Home, android.IsPlatformThread(root.Thread)
	switch {
	case root.Longest.Stop == path.Deadlock:
		return DeadlockAdvice
	case root.Kind == path.Runnable && isHome && !isPlatforms:
		return "Run fewer of those threads at once, or lower their priority."
	case root.Kind.IsSpeed() && isHome && isPlatforms:
		return "The system chooses the core and its clock. Draw less, so that a frame fits on a slow one."
	case root.Kind.IsSpeed() && isHome:
		return "Tell the system how long this thread's work may take, with a PerformanceHintManager session."
	case deviceAdvice[root.Kind] != "" && (root.Kind == path.Reclaim || isHome || root.Process == ""):
		return deviceAdvice[root.Kind]
	}
	// What the app can change is its first wait, or else the last stretch of the chain.
	start := 0
	for i, n := range chain {
		switch {
		case n.Kind == cause.Slice && android.IsCollection(n.Name) && n.Process == w.Home:
			return allocateLess
		case n.Kind.IsHop() && n.Thread == android.RenderThread && n.Process == w.Home:
			start = i + 1
		case n.Kind.IsHop():
			return w.adviceForWait(chain[:i+1])
		}
	}
	if !isHome {
		return ""
	}
	return w.adviceForWork(root, chain[start:])
}

// adviceForWait is for the hop in which a chain ends, if the app chose to wait there.
func (w Words) adviceForWait(chain cause.Chain) string {
	hop := chain.End()
	isInFramework := len(chain) > 1 && !w.isOwnCode(chain[len(chain)-2])
	switch {
	case hop.Kind == path.Thread && (hop.Process != w.Home || android.IsBinderThread(hop.Thread)):
	case hop.Kind == path.Lock && isRuntimeLock(hop.Name):
	case hop.Process != w.Home && isInFramework:
	default:
		return hopAdvice[hop.Kind]
	}
	return ""
}

// adviceForWork is for a root that the episode's own threads reached without waiting.
func (w teller) adviceForWork(root *cause.Node, chain cause.Chain) string {
	isWork, isOwn := root.IsWork(), w.isOwnCode(root)
	hidesOwnCode := (root.Name == "" || android.CallsApp(root.Name)) && !android.IsPlatformThread(root.Thread)
	known := nearestFrameworkAdvice(root, chain)
	if known != "" && root.Kind != path.Runnable && (!isOwn || isWork && known == recomposeLess) {
		return known
	}
	switch {
	case !isWork && (isOwn || hidesOwnCode):
		return stateAdvice[root.Kind]
	case !isWork:
	case android.Composable(root.Name) != "":
		return recomposeLess
	case root.Thread == android.RenderThread && root.Name != "":
		return drawLess
	case isOwn && w.Paths.Draws(root.Longest.Thread):
		return DoLessAdvice(root.Name)
	case isOwn:
		return "Make " + root.Name + " cheaper, or run it less often."
	case hidesOwnCode:
		return "To see which of the app's code ran, put Trace.beginSection around it" + prose.After(", or ", w.HowToSample) + "."
	}
	return ""
}

// nearestFrameworkAdvice is that for a root's slice, or else for the innermost one around it that has any.
func nearestFrameworkAdvice(root *cause.Node, chain cause.Chain) string {
	advice := frameworkAdviceFor(root.Name)
	for _, n := range slices.Backward(chain) {
		advice = cmp.Or(advice, frameworkAdviceFor(n.Name))
	}
	return advice
}

func (w Words) isOwnCode(n *cause.Node) bool {
	return n.Name != "" && n.Process == w.Home && !android.IsPlatformThread(n.Thread) && !android.IsMediaThread(n.Thread) &&
		!android.IsFrameworkSlice(n.Name) && frameworkAdviceFor(n.Name) == ""
}
