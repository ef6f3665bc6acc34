package javaheap_test

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/report"
	"github.com/capture/capture/internal/model/r8"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/ingesttest"
	"github.com/capture/capture/internal/testkit/scene"
)

func (a app) object(class string) *tracegen.Object { return a.New(a.Class(class, 0, nil)) }

func (a app) destroyed() *tracegen.Object { return a.screen().SetTrue("mDestroyed") }

// view has been on screen, and no longer is.
func (a app) view(class string, context *tracegen.Object) *tracegen.Object {
	base := a.Class("android.view.View", 0, nil).Declare("mContext", "mAttachInfo", "mKeyedTags", "mWindowAttachCount")
	return a.New(a.Class(class, 0, base)).Set("mContext", context).SetLong("mWindowAttachCount", 1)
}

const decorView = "com.android.internal.policy.DecorView"

func (a app) keyboardKeeps(o *tracegen.Object) {
	const keyboard = "android.view.inputmethod.InputMethodManager"
	a.Class(keyboard, 0, nil).Statics.Set("sInstance", a.object(keyboard).Set("mCurRootView", a.view(decorView, o)))
}

// farPath is longer than the keyboard's.
func (a app) farPath(o *tracegen.Object) *tracegen.Object {
	return a.Array(a.Array(a.Array(a.object("com.example.Listener").Set("screen", o))))
}

func TestWhatOnlyAwaitsItsFinalizerIsNoLeak(t *testing.T) {
	a := newApp()
	a.Root(a.New(a.Class("java.lang.ref.FinalizerReference", 0, a.reference)).Set("zombie", a.object("com.example.Player").Set("screen", a.destroyed())))
	a.Local("FinalizerWatchdogDaemon", a.destroyed())
	a.Local("d", a.destroyed()).Set("target", a.object("java.lang.Daemons$FinalizerDaemon"))
	r := a.analyze(t, analysis.Options{})
	scene.Equal(t, "findings", len(r.Findings), 0)
	scene.WantMetrics(t, r, metric.Values{"heap.leak_count": 0})
}

func TestALocalVariablesThreadIsNamed(t *testing.T) {
	a := newApp()
	a.Local("idle-1", a.object("com.example.Other"))
	a.Local("upload-3", a.destroyed())
	scene.WantFinding(t, a.analyze(t, analysis.Options{}), "leak", "held by a local variable of the thread upload-3")
}

func TestThePathThatTheAppCanMendIsShown(t *testing.T) {
	a := newApp()
	both := a.destroyed()
	a.keyboardKeeps(both)
	a.keep("listeners", a.farPath(both))
	r := a.analyze(t, analysis.Options{})
	scene.Equal(t, "findings", scene.FindingIDs(r), []string{"leak"})
	scene.WantFinding(t, r, "leak", "held by com.example.Listener.screen,", "static com.example.Bus.listeners")
	scene.WantMetrics(t, r, metric.Values{"heap.leak_count": 1, "heap.platform_leak_count": 0})

	a = newApp()
	both = a.destroyed()
	a.Class("android.vendor.Boost", 0, nil).Statics.Set("sLast", both)
	a.keep("listeners", a.farPath(both))
	scene.WantFinding(t, a.analyze(t, analysis.Options{}), "leak", "held by com.example.Listener.screen and by static android.vendor.Boost.sLast")
}

func TestAndroidsOwnLeakIsCountedApart(t *testing.T) {
	a := newApp()
	a.keyboardKeeps(a.destroyed())
	r := a.analyze(t, analysis.Options{})
	scene.Equal(t, "findings", scene.FindingIDs(r), []string{"platform_leak"})
	scene.WantFinding(t, r, "platform_leak", "com.example.Screen is kept by a known leak of Android's", "InputMethodManager.mCurRootView")
	scene.WantMetrics(t, r, metric.Values{"heap.leak_count": 0, "heap.leaked_mb": 0, "heap.platform_leak_count": 1})
}

func TestALeakIsIgnoredOnlyIfEveryPathIs(t *testing.T) {
	a := newApp()
	twice := a.destroyed()
	a.keep("listeners", a.Array(a.destroyed(), twice))
	a.keep("others", a.farPath(twice))
	for patterns, left := range map[string]float64{
		"Bus.listeners": 1, "listeners": 1, "com.example.Bus.listeners Listener": 0, "com.example.B*": 0, "Screen": 0, "Bu": 2, "Listener.screen": 2,
	} {
		r := a.analyze(t, analysis.Options{IgnoredLeaks: strings.Fields(patterns)})
		if got := r.Metrics["heap.leak_count"]; got != left || strings.Contains(fmt.Sprint(r.Caveats()), "--ignore-leak left out") != (left < 2) {
			t.Errorf("%s leaves %v, with %v", patterns, got, r.Caveats())
		}
	}
}

func TestAServiceThatAndroidNoLongerListsIsALeak(t *testing.T) {
	a := newApp()
	base := a.Class("android.app.Service", 0, nil).Declare("mToken")
	service := func(name string) *tracegen.Object {
		return a.New(a.Class(name, 0, base)).Set("mToken", a.object("android.os.BinderProxy")).Set("buffer", a.Bytes(1e6))
	}
	running := service("com.example.Music")
	entries := a.Array(a.object("java.util.HashMap$HashMapEntry").Set("next", a.object("java.util.HashMap$HashMapEntry").Set("value", running)))
	a.Root(a.object("android.app.ActivityThread").Set("mServices", a.object("java.util.HashMap").Set("table", entries)))
	a.keep("all", a.Array(running, service("com.example.Backup"), a.New(a.Class("com.example.NeverStarted", 0, base))))
	r := a.analyze(t, analysis.Options{})
	scene.Equal(t, "severity", scene.WantFinding(t, r, "leak", "com.example.Backup leaked", "service has been destroyed").Severity, "high")
	scene.WantMetrics(t, r, metric.Values{"heap.leak_count": 1})
}

func TestAClearedViewModelIsALeak(t *testing.T) {
	a := newApp()
	model := a.Class("com.example.CartModel", 0, a.Class("androidx.lifecycle.ViewModel", 0, nil).Declare("mCleared", "impl"))
	const delegate = "androidx.lifecycle.viewmodel.internal.ViewModelImpl"
	a.keep("observers", a.Array(a.New(model).SetTrue("mCleared"), a.New(model), a.New(model).Set("impl", a.object(delegate).SetTrue("isCleared"))))
	scene.WantFinding(t, a.analyze(t, analysis.Options{}), "leak", "com.example.CartModel leaked: 2 instances", "has been cleared")
}

func TestAFragmentsDestroyedViewIsALeak(t *testing.T) {
	a := newApp()
	const state = "androidx.lifecycle.Lifecycle$State"
	screen, ended, resumed := a.Root(a.screen()), a.object(state), a.object(state)
	a.Class(state, 0, nil).Statics.Set("DESTROYED", ended).Set("RESUMED", resumed)
	tab := func(class string, state *tracegen.Object) *tracegen.Object {
		fragment := a.New(a.Class(class, 0, a.fragment)).Set("mFragmentManager", screen)
		owner := a.object("androidx.fragment.app.FragmentViewLifecycleOwner").Set("mFragment", fragment).
			Set("mLifecycleRegistry", a.object("androidx.lifecycle.LifecycleRegistry").Set("mState", state))
		return fragment.Set("root", a.view("com.example.Page", screen).Set("mKeyedTags", a.object("android.util.SparseArray").Set("mValues", a.Array(owner))))
	}
	screen.Set("tabs", a.Array(tab("com.example.Back", ended), tab("com.example.Front", resumed)))
	r := a.analyze(t, analysis.Options{})
	scene.Equal(t, "findings", scene.FindingIDs(r), []string{"leak"})
	scene.WantFinding(t, r, "leak", "The view of com.example.Back leaked: 1 instance, held by com.example.Back.root")
}

func TestAClosedWindowIsALeakUnlessItMayBeShownAgain(t *testing.T) {
	a := newApp()
	screen := a.Root(a.screen())
	dialog := func() *tracegen.Object {
		window := a.Class("com.android.internal.policy.PhoneWindow", 0, a.Class("android.view.Window", 0, nil))
		return a.New(window).Set("mDecor", a.view(decorView, screen))
	}
	screen.Set("dialog", dialog())
	a.keep("dialog", dialog())
	a.keep("last", a.view(decorView, screen))
	a.keep("shown", a.view(decorView, screen).Set("mAttachInfo", a.object("android.view.View$AttachInfo")))
	a.keep("unshown", a.view(decorView, screen).SetLong("mWindowAttachCount", 0))
	a.keep("ofDestroyed", a.view(decorView, a.destroyed()))
	r := a.analyze(t, analysis.Options{})
	scene.WantMetrics(t, r, metric.Values{"heap.leak_count": 2, "heap.suspect_count": 1})
	if text := scene.Summaries(r); !strings.Contains(text, "DecorView leaked: 1 instance, held by static com.example.Bus.last") ||
		!strings.Contains(text, "Screen leaked: 1 instance, held by static com.example.Bus.ofDestroyed") {
		t.Error(text)
	}
}

func TestAnObfuscatedDumpHasNoCountWithoutItsMapping(t *testing.T) {
	a := newApp()
	for letter := 'a'; letter < 'p'; letter++ {
		a.Root(a.object("x1." + string(letter)))
	}
	watched := a.Class("m.k", 0, a.Class("java.lang.ref.WeakReference", 0, a.reference))
	for _, overdueAt := range []int64{6000, -1} {
		a.Root(a.New(watched).SetLong("d", overdueAt).Set("referent", a.Root(a.object("n.p"))))
	}
	r := a.analyze(t, analysis.Options{})
	scene.WantUnmeasured(t, r, "heap.leak_count", "heap.platform_leak_count")
	if !strings.Contains(fmt.Sprint(r.Caveats()), "--mapping") {
		t.Errorf("the caveats are %v", r.Caveats())
	}
	for text, isMeasured := range map[string]bool{
		"leakcanary.KeyedWeakReference -> m.k:\n    long retainedUptimeMillis -> d\n": true, "of.another.App -> z.z:\n": false,
	} {
		mapping, err := r8.Read("mapping.txt", strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		if count, has := a.analyze(t, analysis.Options{Mapping: mapping}).Metrics["heap.leak_count"]; has != isMeasured || has && count != 1 {
			t.Errorf("%q gives %v, %v", text, count, has)
		}
	}
}

func TestADumpWithoutItsArraysContentsIsNamed(t *testing.T) {
	a := newApp()
	a.keep("first", a.Bytes(70))
	a.keep("next", a.screen())
	whole := a.Hprof(tracegen.ART, "#")
	_, err := ingesttest.Try(t, bytes.Replace(whole, bytes.Repeat([]byte("#"), 70), nil, 1))
	if !strings.Contains(fmt.Sprint(err), "stripped") {
		t.Errorf("got %v", err)
	}
}

func TestALeakLinksToTheTableOfLeaks(t *testing.T) {
	a := newApp()
	a.keep("last", a.destroyed())
	var page strings.Builder
	if err := report.HTML(&page, a.analyze(t, analysis.Options{}), nil); err != nil {
		t.Fatal(err)
	}
	link := regexp.MustCompile(`href="#([^"]+)">Table`).FindStringSubmatch(page.String())
	if link == nil || !regexp.MustCompile(` id="`+link[1]+`"[^>]*><table>\s*<thead>.*held by`).MatchString(page.String()) {
		t.Errorf("the link is %q, and leads to no table of leaks", link)
	}
}
