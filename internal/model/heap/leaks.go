package heap

import (
	"cmp"
	"slices"

	"github.com/capture/capture/internal/base/tally"
)

// Sign is the reason to think that an object should be gone. Scripts may depend on it.
type Sign string

// The signs.
const (
	DestroyedActivity Sign = "destroyed_activity"
	// Watched is for an object that LeakCanary found still there after it should have been collected.
	Watched          Sign = "watched"
	DetachedFragment Sign = "detached_fragment"
	// UnlistedActivity is for one that the framework no longer lists, in a dump without field values.
	UnlistedActivity Sign = "unlisted_activity"
	// MaybeWatched is for one that LeakCanary may have only begun to watch.
	MaybeWatched Sign = "maybe_watched"
)

// IsSure tells a leak from a suspicion. An app may keep a fragment in order to add it again.
func (s Sign) IsSure() bool { return s == DestroyedActivity || s == Watched }

const (
	activity         = "android.app.Activity"
	watchedReference = "leakcanary.KeyedWeakReference"
	// firstWatchedReference is that of LeakCanary 1, which dumps the heap only once an object is overdue.
	firstWatchedReference = "com.squareup.leakcanary.KeyedWeakReference"
)

// Leak is the leaked objects of one class that one holder keeps.
type Leak struct {
	Sign Sign
	Share
	// Further counts the leaked objects of other classes that are reached through these.
	Further int
}

// Leaks lists the objects that should be gone, the sure ones first, and then by what they retain.
func (h *Holdings) Leaks() []Leak {
	signs := h.signs()
	if len(signs) == 0 {
		return nil
	}
	// One that is reached through another will go with it, unless that one is only a suspicion.
	firsts := make([]ObjectID, h.Len())
	for _, o := range h.reached[:h.softFrom] {
		if firsts[o] = Null; h.parents[o] >= 0 {
			firsts[o] = firsts[h.parents[o]]
		}
		if sign := signs[o]; sign != "" && (firsts[o] == Null || sign.IsSure() && !signs[firsts[o]].IsSure()) {
			firsts[o] = o
		}
	}
	type key struct {
		sign   Sign
		class  ClassID
		holder Holder
	}
	var leaks tally.ByKey[key, Leak]
	coveredUntil := 0
	for place, o := range h.tree {
		if h.isSoft[o] || firsts[o] == Null || signs[o] == "" {
			continue
		}
		first := firsts[o]
		leak, isNew := leaks.At(key{signs[first], h.ClassOf(first), h.holders[first]})
		if isNew || h.bytes[first] > h.bytes[leak.Example] {
			leak.Sign, leak.Name, leak.Example = signs[first], h.ClassName(first), first
		}
		if h.ClassOf(o) == h.ClassOf(first) {
			leak.Objects++
		} else {
			leak.Further++
		}
		if place >= coveredUntil {
			coveredUntil, leak.Retained = place+int(h.counts[o]), leak.Retained+h.bytes[o]
		}
	}
	doubt := func(l Leak) int { return slices.Index([]bool{true, false}, l.Sign.IsSure()) }
	return slices.SortedStableFunc(slices.Values(leaks.List()), func(a, b Leak) int {
		return cmp.Or(cmp.Compare(doubt(a), doubt(b)), cmp.Compare(b.Retained, a.Retained))
	})
}

// signs looks only at objects that strong references hold.
func (h *Holdings) signs() map[ObjectID]Sign {
	const activityThread = "android.app.ActivityThread"
	const record = activityThread + "$ActivityClientRecord"
	bases := h.extending(activity, activityThread, record, watchedReference, firstWatchedReference,
		"androidx.fragment.app.Fragment", "android.support.v4.app.Fragment", "android.app.Fragment")
	signs, listed, hasList := map[ObjectID]Sign{}, map[ObjectID]bool{}, false
	mark := func(o ObjectID, sign Sign) {
		if h.IsHeld(o) && (signs[o] == "" || sign == DestroyedActivity || sign.IsSure() && !signs[o].IsSure()) {
			signs[o] = sign
		}
	}
	var unsure []ObjectID
	for _, o := range h.reached[:h.softFrom] {
		switch base := bases[h.ClassOf(o)]; base {
		case "":
		case activityThread:
			hasList = true
		case record:
			listed[h.value(o, record, "activity")] = true
		case activity:
			if !h.HasValues {
				unsure = append(unsure, o)
			} else if h.value(o, activity, "mDestroyed") == isTrue {
				mark(o, DestroyedActivity)
			}
		case watchedReference, firstWatchedReference:
			const notYetOverdue = -1
			if referent := h.value(o, referenceClass, "referent"); !h.HasValues {
				mark(referent, MaybeWatched)
			} else if h.numbers[o] != notYetOverdue {
				mark(referent, Watched)
			}
		default:
			if h.isDetached(o, base) {
				mark(o, DetachedFragment)
			}
		}
	}
	for _, o := range unsure {
		if hasList && !listed[o] {
			mark(o, UnlistedActivity)
		}
	}
	return signs
}

// isDetached reports whether a fragment has had a manager, and has none. One that was never added has not been called.
func (h *Holdings) isDetached(o ObjectID, base string) bool {
	return h.HasValues && h.value(o, base, "mFragmentManager") == Null && slices.Contains(h.Fields, Field{base, "mFragmentManager"}) &&
		(h.value(o, base, "mCalled") == isTrue || !slices.Contains(h.Fields, Field{base, "mCalled"}))
}
