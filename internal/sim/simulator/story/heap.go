package story

import (
	"github.com/capture/capture/internal/sim/tracegen"
)

const (
	heapCounter = "Heap size (KB)"
	// headroomKB is how far the heap outgrows its live objects before a collection starts.
	headroomKB = 5000
)

// heap is an app's Java heap.
type heap struct {
	usedKB, liveKB int64
	// A collection that is still running frees this much at its end.
	freeingKB, freedAt int64
}

func (h *heap) needsGC() bool {
	return h.freeingKB == 0 && h.usedKB > h.liveKB+headroomKB
}

func (h *heap) settle(ts int64) {
	if ts >= h.freedAt {
		h.usedKB, h.freeingKB = h.usedKB-h.freeingKB, 0
	}
}

func (a *app) anonKB() int64 { return a.usedKB + a.nativeKB }

// allocate makes a step's allocations.
func (a *actor) allocate(s *step) {
	if s.javaKB == 0 && s.nativeKB == 0 {
		return
	}
	a.r.profileAllocation(a, s)
	if s.leaks {
		a.app.nativeKB += s.nativeKB
	}
	// The worker plays ahead of the main thread, so only the latter keeps the counters.
	if a.app.usedKB += s.javaKB; a != a.app.main {
		return
	}
	if a.app.settle(a.now); a.r.categories["dalvik"] {
		a.Counter(a.now, heapCounter, a.app.usedKB)
	}
	if a.r.kernel["rss_stat"] && s.javaKB+s.nativeKB >= 90 {
		a.RSS(a.now, tracegen.RSSAnon, a.app.anonKB()<<10)
	}
}

// awaitGC waits for a full collection, as an allocation does that finds no room.
func (a *actor) awaitGC(d int64) {
	gc := a.app.gc
	gc.wake(a.now, a)
	a.now += 20 * us
	name := "GC: Wait For Completion"
	if a.r.Phone.System.SDK >= 29 {
		name += " Alloc"
	}
	a.within("dalvik", name, func() {
		a.sleep(tracegen.Sleeping)
		a.app.collect(d, false)
		a.wake(gc.now, gc)
		gc.sleep(tracegen.Sleeping)
	})
}

// collect plays a collection on the heap daemon, which must be running.
func (a *app) collect(d int64, young bool) {
	a.settle(a.gc.now)
	a.gc.play(collection(a.gc.r.Phone.System.SDK, d, young))
	a.liveKB = min(a.liveKB+60, 40_000)
	a.freeingKB, a.freedAt = max(a.usedKB-a.liveKB, 1), a.gc.now
	if a.gc.r.categories["dalvik"] {
		a.gc.Counter(a.gc.now, heapCounter, a.usedKB-a.freeingKB)
	}
	a.gc.now += 2 * us
}

// collection returns ART's slices for a collection that lasts about d.
func collection(sdk int, d int64, young bool) step {
	phase := func(name string, share int64, steps ...step) step {
		return slice("dalvik", name, d*share/100, steps...)
	}
	flip := func(paused string) step {
		return slice("dalvik", "ThreadListFlip", 40*us, phase(paused, 2), slice("dalvik", "ResumeRunnableThreads", 30*us), phase("FlipOtherThreads", 2))
	}
	collector, class := "concurrent copying", "17ConcurrentCopying"
	phases := []step{
		phase("InitializePhase", 3), phase("FlipThreadRoots", 1, flip("(Paused)FlipCallback")),
		phase("CopyingPhase", 74), phase("ReclaimPhase", 18),
	}
	if sdk >= 34 {
		collector, class = "concurrent mark compact", "11MarkCompact"
		phases = []step{
			phase("InitializePhase", 3), phase("MarkingPhase", 48),
			slice("dalvik", "Suspending mutator threads", 60*us),
			slice("dalvik", "Mutator threads suspended for ScopedPause", 20*us, phase("(Paused)MarkingPause", 2)),
			slice("dalvik", "Resuming mutator threads", 30*us),
			phase("ReclaimPhase", 12), flip("CompactionPause"), phase("CompactionPhase", 31),
		}
	}
	if hasGenerations := sdk >= 29 && sdk < 34 || sdk >= 36; young && hasGenerations {
		collector = "young " + collector
	}
	return slice("dalvik", "Background "+collector+" GC", 100*us, phases...).
		in(libart + "_ZN3art2gc9collector" + class + "9RunPhasesEv")
}
