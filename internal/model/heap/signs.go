package heap

import (
	"slices"
	"strings"
)

// Sign is the reason to think that an object should be gone. Scripts may depend on it.
type Sign string

// The signs that are sure.
const (
	DestroyedActivity Sign = "destroyed_activity"
	DestroyedService  Sign = "destroyed_service"
	// DestroyedView is for a fragment's view after onDestroyView, and ClosedWindow for a window's root view.
	DestroyedView    Sign = "destroyed_view"
	ClosedWindow     Sign = "closed_window"
	ClearedViewModel Sign = "cleared_view_model"
	// Watched is for an object that LeakCanary found still there after it should have been collected.
	Watched Sign = "watched"
)

// The signs that are only a suspicion.
const (
	// An app may keep a DetachedFragment or a DismissedDialog in order to show it again.
	DetachedFragment Sign = "detached_fragment"
	DismissedDialog  Sign = "dismissed_dialog"
	// UnlistedActivity is for one that the framework no longer lists, in a dump without field values.
	UnlistedActivity Sign = "unlisted_activity"
	// MaybeWatched is for one that LeakCanary may have only begun to watch.
	MaybeWatched Sign = "maybe_watched"
)

// IsSure tells a leak from a suspicion.
func (s Sign) IsSure() bool {
	return !slices.Contains([]Sign{DetachedFragment, DismissedDialog, UnlistedActivity, MaybeWatched}, s)
}

const (
	activity       = "android.app.Activity"
	activityThread = "android.app.ActivityThread"
	activityRecord = activityThread + "$ActivityClientRecord"
	service        = "android.app.Service"
	contextWrapper = "android.content.ContextWrapper"
	view           = "android.view.View"
	window         = "android.view.Window"
	viewModel      = "androidx.lifecycle.ViewModel"
	viewOwner      = "androidx.fragment.app.FragmentViewLifecycleOwner"
	lifecycleState = "androidx.lifecycle.Lifecycle$State"

	watchedReference = "leakcanary.KeyedWeakReference"
	// firstWatchedReference is that of LeakCanary 1, which dumps the heap only once an object is overdue.
	firstWatchedReference = "com.squareup.leakcanary.KeyedWeakReference"
)

var fragments = []string{"androidx.fragment.app.Fragment", "android.support.v4.app.Fragment", "android.app.Fragment"}

// signReader looks only at objects that strong references hold.
type signReader struct {
	*Holdings
	// bases is by class, and has the nearest class above it that a sign is about.
	bases []string
	// listed has the activities and the services that ActivityThread lists. Without one, hasList is false.
	listed  map[ObjectID]bool
	hasList map[string]bool
	// destroyed is the constant of that name among a lifecycle's states, or Null.
	destroyed ObjectID
}

func (h *Holdings) signs() map[ObjectID]Sign {
	r := signReader{Holdings: h, listed: map[ObjectID]bool{}, hasList: map[string]bool{}, destroyed: Null}
	r.bases = h.extending(append([]string{
		activity, activityThread, activityRecord, service, view, window, viewModel, watchedReference, firstWatchedReference,
		ClassObjectName(lifecycleState),
	}, fragments...)...)
	held := slices.DeleteFunc(slices.Clone(h.reached[:h.softFrom]), func(o ObjectID) bool { return r.base(o) == "" })
	for _, o := range held {
		r.readLists(o)
	}
	signs := map[ObjectID]Sign{}
	for _, o := range held {
		// What the object's own state says comes before what LeakCanary does.
		about, sign := r.signOf(o)
		if known := signs[about]; sign != "" && h.IsHeld(about) &&
			(known == "" || sign.IsSure() && (about == o || !known.IsSure())) {
			signs[about] = sign
		}
	}
	return signs
}

// base may be given Null.
func (r *signReader) base(o ObjectID) string {
	if o < 0 {
		return ""
	}
	return r.bases[r.ClassOf(o)]
}

func (r *signReader) readLists(o ObjectID) {
	switch r.base(o) {
	case activityThread:
		services := r.value(o, activityThread, "mServices")
		r.hasList[activity], r.hasList[service] = true, r.hasList[service] || services >= 0
		for _, running := range r.contentsOf(services) {
			r.listed[running] = true
		}
	case activityRecord:
		r.listed[r.value(o, activityRecord, "activity")] = true
	case ClassObjectName(lifecycleState):
		r.destroyed = r.value(o, lifecycleState, "DESTROYED")
	}
}

// signOf returns the object that one says something about, and what. That may be "".
func (r *signReader) signOf(o ObjectID) (ObjectID, Sign) {
	switch base := r.base(o); {
	case base == activity && r.isDestroyed(o):
		return o, DestroyedActivity
	case base == activity && !r.HasValues && r.hasList[activity] && !r.listed[o]:
		return o, UnlistedActivity
	case base == service && r.hasList[service] && !r.listed[o] && r.value(o, service, "mToken") >= 0: // without one it never ran
		return o, DestroyedService
	case base == view && r.HasValues:
		return o, r.signOfView(o)
	case base == viewModel && r.isCleared(o):
		return o, ClearedViewModel
	case slices.Contains(fragments, base) && r.isDetached(o, base):
		return o, DetachedFragment
	case base != watchedReference && base != firstWatchedReference:
	case !r.HasValues:
		return r.value(o, referenceClass, "referent"), MaybeWatched
	case r.value(o, watchedReference, "retainedUptimeMillis") != isTrue: // which is -1 until it is overdue
		return r.value(o, referenceClass, "referent"), Watched
	}
	return o, ""
}

func (r *signReader) isDestroyed(o ObjectID) bool {
	return r.value(o, activity, "mDestroyed") == isTrue
}

// isCleared also knows the delegate that has the flag from Lifecycle 2.8.
func (r *signReader) isCleared(o ObjectID) bool {
	return r.value(o, viewModel, "mCleared") == isTrue ||
		r.value(r.value(o, viewModel, "impl"), "androidx.lifecycle.viewmodel.internal.ViewModelImpl", "isCleared") == isTrue
}

// isDetached reports whether a fragment has had a manager, and has none. One that was never added has not been called.
func (r *signReader) isDetached(o ObjectID, base string) bool {
	return r.HasValues && r.value(o, base, "mFragmentManager") == Null &&
		slices.Contains(r.Fields, Field{base, "mFragmentManager"}) &&
		(r.value(o, base, "mCalled") == isTrue || !slices.Contains(r.Fields, Field{base, "mCalled"}))
}

// signOfView leaves a destroyed activity's views to that, since each of them holds it.
func (r *signReader) signOfView(o ObjectID) Sign {
	if r.value(o, view, "mAttachInfo") >= 0 || r.isDestroyed(r.activityOf(o)) {
		return ""
	}
	if owner := r.ownerOf(o); owner >= 0 && r.destroyed >= 0 {
		registry := r.value(owner, viewOwner, "mLifecycleRegistry")
		// The name of its state differs among releases.
		if registry >= 0 && slices.ContainsFunc(r.References(registry),
			func(state Reference) bool { return state.To == r.destroyed }) {
			return DestroyedView
		}
	}
	name := r.ClassName(o)
	isRoot := strings.HasPrefix(name, "com.android.internal.policy.") && strings.HasSuffix(name, "DecorView")
	switch {
	case !isRoot || r.value(o, view, "mWindowAttachCount") != isTrue:
		return ""
	case r.base(r.parents[o]) != window:
		return ClosedWindow
	}
	for above := o; above >= 0; above = r.parents[above] {
		if r.base(above) == activity { // which keeps a dialog to show it again, and takes it along in the end
			return ""
		}
	}
	return DismissedDialog
}

// activityOf returns a view's, or Null.
func (r *signReader) activityOf(o ObjectID) ObjectID {
	const mostWrappers = 16
	context := r.value(o, view, "mContext")
	for i := 0; i < mostWrappers && context >= 0 && r.base(context) != activity; i++ {
		context = r.value(context, contextWrapper, "mBase")
	}
	return context
}

// ownerOf returns the lifecycle with which a fragment has tagged its view, or Null.
func (g *Graph) ownerOf(o ObjectID) ObjectID {
	for _, tag := range g.contentsOf(g.value(o, view, "mKeyedTags")) {
		if g.ClassName(tag) == viewOwner {
			return tag
		}
	}
	return Null
}

func (g *Graph) fragmentOf(o ObjectID) string {
	if fragment := g.value(g.ownerOf(o), viewOwner, "mFragment"); fragment >= 0 {
		return g.ClassName(fragment)
	}
	return ""
}

// contentsOf lists the keys and values of a small collection, whatever its class. It may be given Null.
func (g *Graph) contentsOf(collection ObjectID) (contents []ObjectID) {
	const mostParts = 1024
	parts := []ObjectID{collection}
	for i := 0; i < len(parts) && collection >= 0; i++ {
		for _, reference := range g.References(parts[i]) {
			switch to := reference.To; {
			case to < 0 || g.isClassObject(to):
			case !strings.HasSuffix(g.ClassName(to), "[]") && !strings.HasPrefix(g.ClassName(to), "java.util.HashMap$"):
				contents = append(contents, to)
			case len(parts) < mostParts && !slices.Contains(parts, to):
				parts = append(parts, to)
			}
		}
	}
	return contents
}

// IsObfuscated reports whether the names by which fragments, view models and LeakCanary are known may have been
// changed. Some libraries come obfuscated, so short names count only if Jetpack's are gone.
func (g *Graph) IsObfuscated() bool {
	const longestShort, fewest = 2, 10
	short, all := 0, 0
	for _, class := range g.Classes {
		if class.Name == "androidx.lifecycle.LifecycleRegistry" || class.Name == "android.arch.lifecycle.LifecycleRegistry" {
			return false
		}
		if _, isClassObject := DescribedClass(class.Name); !isClassObject && !IsPlatformClass(class.Name) {
			name, _, _ := strings.Cut(class.Name[strings.LastIndexByte(class.Name, '.')+1:], "$")
			if all++; len(name) <= longestShort && name != "R" || len(name) == longestShort+1 && strings.ToLower(name) == name {
				short++
			}
		}
	}
	return short >= fewest && short*3 >= all
}
