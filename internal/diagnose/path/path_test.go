package path_test

import (
	"fmt"
	"testing"

	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

const heldByWorker = "monitor contention with owner worker (102) at void a.Cache.load(int)(Cache.java:12) " +
	"waiters=0 blocking from int a.Cache.size()(Cache.java:40)"

// Each scene has the main thread leave its CPU from 110 to 170 ms, in the slice "bind".
func TestEachKindOfWait(t *testing.T) {
	blockedIn := func(isIO bool, function string) func(scene.Scene) {
		return func(s scene.Scene) { s.Main.Blocked(scene.At(169), isIO, function) }
	}
	for name, test := range map[string]struct {
		leaves  tracegen.State
		between func(scene.Scene)
		want    scene.Shares
	}{
		"a timer":  {tracegen.Sleeping, func(s scene.Scene) { scene.Wake(s.Idle(0), 170, s.Main) }, scene.Shares{"bind > sleep": 60}},
		"no waker": {tracegen.Sleeping, func(scene.Scene) {}, scene.Shares{"bind > unknown": 60}},
		"a waker that may have been interrupted": {tracegen.Sleeping, func(s scene.Scene) {
			scene.Work(s.System, 100, 170, "unrelated")
			scene.Wake(s.System, 170, s.Main)
		}, scene.Shares{"bind > unknown": 60}},
		"a signal for its stack": {tracegen.Sleeping, func(s scene.Scene) {
			catcher := s.Thread(103, "Signal Catcher")
			scene.Run(catcher, 160, 171)
			scene.Wake(catcher, 170, s.Main)
		}, scene.Shares{"bind > unknown": 60}},
		"the disk":     {tracegen.Uninterruptible, blockedIn(true, "folio_wait_bit"), scene.Shares{"bind > io > folio_wait_bit()": 60}},
		"a page fault": {tracegen.Uninterruptible, blockedIn(true, "filemap_fault"), scene.Shares{"bind > page_fault > filemap_fault()": 60}},
		"the disk, by its request alone": {tracegen.Uninterruptible, func(s scene.Scene) {
			const blockRequestIssue = 45
			s.Main.Event(scene.At(109), blockRequestIssue, tracegen.Msg{})
		}, scene.Shares{"bind > io": 60}},
		"the kernel": {tracegen.Uninterruptible, func(scene.Scene) {}, scene.Shares{"bind > kernel": 60}},
		"reclaim": {tracegen.Uninterruptible, func(s scene.Scene) {
			scene.Slice(s.Main, 110, 150, "mm_vmscan_direct_reclaim")
		}, scene.Shares{"bind > reclaim": 40, "bind > kernel": 20}},
		"a fence": {tracegen.Sleeping, func(s scene.Scene) {
			scene.Slice(s.Main, 110, 170, "dequeueBuffer")
			scene.Wake(s.Idle(0), 170, s.Main)
		}, scene.Shares{"bind > dequeueBuffer > gpu": 60}},
		"rivals, and then an idle CPU": {tracegen.Preempted, func(s scene.Scene) {
			s.Thread(103, "dex-1").Run(scene.At(110), 20*tracegen.Ms, 0, tracegen.Sleeping)
			s.Server.Run(scene.At(130), 10*tracegen.Ms, 0, tracegen.Sleeping)
			s.Thread(104, "dex-2").Run(scene.At(140), 25*tracegen.Ms, 0, tracegen.Sleeping)
			scene.Run(s.Worker, 100, 180)
		}, scene.Shares{"bind > runnable@dex-N": 45, "bind > runnable@binder:N_N": 10, "bind > throttled": 5}},
		"a worker that waited for its work": {tracegen.Sleeping, func(s scene.Scene) {
			loader := s.Thread(103, "loader")
			scene.Run(s.Worker, 100, 105)
			scene.Work(loader, 106, 160, "parse")
			scene.Wake(loader, 160, s.Worker)
			scene.Work(s.Worker, 160, 170, "deliver")
			scene.Wake(s.Worker, 170, s.Main)
		}, scene.Shares{"bind > thread@worker > thread@loader > parse > running": 50, "bind > thread@worker > deliver > running": 10}},
		"a lock that changes hands": {tracegen.Sleeping, func(s scene.Scene) {
			next := s.Thread(103, "next")
			scene.Slice(s.Main, 110, 170, heldByWorker)
			scene.Work(s.Worker, 90, 150, "vacuum")
			scene.Run(next, 100, 105)
			scene.Slice(next, 105, 150, heldByWorker)
			scene.Wake(s.Worker, 150, next)
			scene.Work(next, 150, 170, "tick")
			scene.Wake(next, 170, s.Main)
		}, scene.Shares{"bind > lock@worker > vacuum > running": 40, "bind > lock@next > tick > running": 20}},
		"a lock that a newcomer takes first": {tracegen.Sleeping, func(s scene.Scene) {
			newcomer := s.Thread(103, "newcomer")
			scene.Slice(s.Main, 110, 170, heldByWorker)
			scene.Work(s.Worker, 90, 155, "vacuum")
			scene.Work(newcomer, 155, 170, "tick")
			scene.Wake(newcomer, 170, s.Main)
		}, scene.Shares{"bind > lock@worker > vacuum > running": 45, "bind > lock@newcomer > tick > running": 15}},
		"a lock whose owner shows nothing": {tracegen.Sleeping, func(s scene.Scene) {
			scene.Slice(s.Main, 110, 170, heldByWorker)
		}, scene.Shares{"bind > lock@worker": 60}},
		"a binder server": {tracegen.Sleeping, func(s scene.Scene) {
			s.Main.Binder(scene.At(110), 60*tracegen.Ms, s.Server)
			scene.Slice(s.Server, 110.002, 169.998, "query")
			s.Server.Run(scene.At(110), 10*tracegen.Ms, 4, tracegen.Uninterruptible)
			s.Server.Blocked(scene.At(130), true, "")
			scene.Run(s.Server, 165, 170)
		}, scene.Shares{"bind > binder@binder:N_N > query > running": 15, "bind > binder@binder:N_N > query > io": 45}},
		"a full pool": {tracegen.Sleeping, fullPool, scene.Shares{
			"bind > binder_queue@binder:N_N > backup > running": 29, "bind > binder_queue@binder:N_N > scan > running": 29,
			"bind > binder@binder:N_N > isInteractive > running": 2,
		}},
		"a collection to finish": {tracegen.Sleeping, func(s scene.Scene) {
			scene.Slice(s.Main, 110, 170, "GC: Wait For Completion Alloc")
			scene.Work(s.Worker, 90, 170, "Background concurrent copying GC")
		}, scene.Shares{"bind > gc@worker > Background concurrent copying GC > running": 60}},
		"a collection's pause": {tracegen.Sleeping, func(s scene.Scene) {
			scene.Slice(s.Worker, 90, 190, "Background concurrent mark compact GC")
			scene.Slice(s.Worker, 109, 171, "Mutator threads suspended for ScopedPause")
		}, scene.Shares{"bind > gc@worker > Background concurrent mark compact GC > Mutator threads suspended for ScopedPause": 60}},
		"a timer, during a concurrent collection": {tracegen.Sleeping, func(s scene.Scene) {
			scene.Slice(s.Worker, 90, 190, "Background concurrent copying GC")
			scene.Wake(s.Idle(0), 170, s.Main)
		}, scene.Shares{"bind > sleep": 60}},
		"the render thread, in a trace that names no wakers": {tracegen.Sleeping, func(s scene.Scene) {
			scene.Slice(s.Main, 110, 170, "postAndWait")
			scene.Work(s.Render, 100, 175, "flush")
		}, scene.Shares{"bind > postAndWait > thread@RenderThread > flush > running": 60}},
	} {
		t.Run(name, func(t *testing.T) {
			s := scene.New(34)
			scene.Slice(s.Main, 105, 175, "bind")
			s.Main.Run(scene.At(100), 10*tracegen.Ms, 0, test.leaves)
			test.between(s)
			scene.Run(s.Main, 170, 178)
			scene.Equal(t, "shares", s.Path(t, 110, 170, false), test.want)
		})
	}
}

// fullPool has both of the server's threads busy with other calls until 168 ms.
func fullPool(s scene.Scene) {
	second := s.System.Thread(52, "binder:50_2")
	second.CPU = 5
	s.Worker.Binder(scene.At(90), 78*tracegen.Ms, s.Server)
	scene.Slice(s.Server, 91, 167.998, "backup")
	s.Render.Binder(scene.At(90), 100*tracegen.Ms, second)
	scene.Work(second, 91, 189, "scan")
	call := s.Main.BinderSend(scene.At(110), tracegen.BinderCall, s.Server)
	s.Server.BinderReceive(scene.At(168), call)
	scene.Slice(s.Server, 168.001, 169.998, "isInteractive")
	s.Main.BinderReceive(scene.At(170), s.Server.BinderSend(scene.At(169.999), tracegen.BinderReply, s.Main))
	scene.Run(s.Server, 90, 170)
}

func TestALooperIsFollowedOnlyWhileWorkIsDue(t *testing.T) {
	s := scene.New(34)
	scene.Work(s.Main, 100, 110, "post")
	scene.Work(s.Worker, 105, 400, "compute")
	scene.Wake(s.Worker, 400, s.Main)
	scene.Run(s.Main, 400, 405)
	scene.Equal(t, "with nothing due", s.Path(t, 111, 400, false), scene.Shares{"idle": 289})
	scene.Equal(t, "with work due", s.Path(t, 111, 400, true), scene.Shares{"thread@worker > compute > running": 289})

	unmarked := scene.New(34)
	scene.Run(unmarked.Main, 100, 110)
	scene.Run(unmarked.Main, 400, 405)
	scene.Equal(t, "without any slice", unmarked.Path(t, 110, 400, false), scene.Shares{"unknown": 290})
}

func TestALongChainIsFollowedToItsEnd(t *testing.T) {
	s := scene.New(34)
	waiter, want := s.Main, "wait"
	scene.Slice(s.Main, 100, 400, "wait")
	for i := range 10 {
		next := s.Thread(103+i, fmt.Sprintf("%c", 'a'+i))
		scene.Run(waiter, 90, 100)
		scene.Wake(next, float64(320-i), waiter)
		scene.Run(waiter, float64(320-i), float64(321-i)+0.01)
		waiter, want = next, want+" > thread@"+next.Name
	}
	scene.Work(waiter, 90, 311, "root")
	scene.Equal(t, "shares", s.Path(t, 100, 300, false), scene.Shares{want + " > root > running": 200})
}

func TestARunIsDividedByItsSamples(t *testing.T) {
	s := scene.New(34)
	profiler := s.Profiler(100)
	scene.Work(s.Main, 100, 200, "load")
	for i := range 10 {
		profiler.Sample(scene.At(float64(105+10*i)), s.Main, tracegen.Stack{"main", []string{"parse", "sort"}[i/7]})
	}
	scene.Equal(t, "shares", s.Path(t, 100, 200, false), scene.Shares{"load > running > parse()": 70, "load > running > sort()": 30})
}

func TestARunIsDividedByItsCoreAndClock(t *testing.T) {
	s := scene.New(34)
	for cpu, khz := range []int64{1_000_000, 1_000_000, 2_000_000} {
		s.CPUFrequency(scene.At(0), cpu, khz)
	}
	s.CPUFrequency(scene.At(140), 0, 500_000)
	scene.Work(s.Main, 100, 180, "load")
	// CPU 0 is a little core: half the clock of the biggest, and half as much in a cycle.
	scene.Equal(t, "shares", s.Path(t, 100, 180, false),
		scene.Shares{"load > running": 15, "load > running > slow_core": 45, "load > running > low_clock": 20})
}

func TestALibrarysComposableCountsAsItsCallers(t *testing.T) {
	s := scene.New(34)
	scene.Work(s.Main, 100, 150, "com.shop.Row (Row.kt:1)")
	scene.Slice(s.Main, 110, 140, "androidx.compose.material.Text (Text.kt:9)")
	scene.Slice(s.Main, 120, 130, "com.shop.Price (Row.kt:8)")
	scene.Equal(t, "shares", s.Path(t, 100, 150, false),
		scene.Shares{"com.shop.Row (Row.kt:1) > running": 40, "com.shop.Row (Row.kt:1) > com.shop.Price (Row.kt:8) > running": 10})
}
