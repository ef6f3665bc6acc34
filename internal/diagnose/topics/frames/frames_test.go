package frames_test

import (
	"testing"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/blame"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics/frames"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

var resultOf = analysis.ResultOf[*frames.Result]

func TestFrameFigures(t *testing.T) {
	s := scene.New(34)
	janks := map[int]tracegen.Jank{
		93: tracegen.JankBufferStuffing, 94: 256, // neither this nor unknown jank is a missed frame
		95: tracegen.JankDropped, 96: tracegen.JankSurfaceFlinger, 97: tracegen.JankApp, 98: tracegen.JankApp, 99: tracegen.JankApp,
	}
	for i := range 100 {
		s.Frame(int64(1+i), float64(50*i), float64(50*i)+4+float64(i)/4, janks[i])
	}
	r := s.Analyze(t, scene.App)
	scene.WantMetrics(t, r, metric.Values{
		"frames.count": 100, "frames.janky_count": 5, "frames.jank_pct": 5, "frames.app_jank_pct": 3, "frames.frozen_count": 0,
		"frames.p50_ms": 16.25, "frames.p90_ms": 26.25, "frames.p99_ms": 28.5, "frames.max_ms": 28.75,
	})
	scene.Equal(t, "commonest kind", resultOf(r).Kinds[0], frames.JankKind{Kind: "App Deadline Missed", Count: 3})
	scene.Equal(t, "worst frame", resultOf(r).Worst[0].ID, 100)
	scene.WantFinding(t, r, "jank", "5 of 5 janky frames", "5.0% of the 100 frames drawn")
}

func TestFramesWithoutATimelineAreHeldToTheRefreshRate(t *testing.T) {
	for _, suffixes := range [][]string{{"", "", ""}, {" 1", " 2", " 3"}} {
		s := scene.New(30)
		for i := range 10 {
			s.System.Counter(scene.At(float64(i)*8), "VSYNC-app", int64(i%2))
		}
		for i, dur := range []float64{6, 12} {
			start := float64(100 * (i + 1))
			scene.Slice(s.Main, start, start+dur-1, "Choreographer#doFrame"+suffixes[i])
			scene.Slice(s.Render, start+dur-2, start+dur, "DrawFrame"+suffixes[i])
		}
		scene.Slice(s.Main, 400, 430, "Choreographer#doFrame"+suffixes[2]) // draws nothing
		r := s.Analyze(t, scene.App)
		scene.WantMetrics(t, r, metric.Values{"frames.count": 2, "frames.janky_count": 1, "frames.max_ms": 12})
		scene.Equal(t, "budget", resultOf(r).Budget, 8*scene.Ms)
		scene.Equal(t, "from the timeline", resultOf(r).FromTimeline, false)
	}
}

// TestWhoAFrameWaitedFor has a frame whose main thread runs from 100 to 110 ms and from 170 to
// 178 ms, and varies what happens in between.
func TestWhoAFrameWaitedFor(t *testing.T) {
	const monitor = "monitor contention with owner worker (102) at void com.example.Cache.load(int)(Cache.java:12) " +
		"waiters=0 blocking from int com.example.Cache.size()(Cache.java:40)"
	tests := map[string]struct {
		leaves  tracegen.State
		between func(scene.Scene)
		kind    blame.WaitKind
		want    string
	}{
		"a lock's owner": {tracegen.Sleeping, func(s scene.Scene) {
			scene.Slice(s.Main, 110, 170, monitor)
			scene.Slice(s.Main, 111, 169, "Lock contention on a monitor lock (owner tid: 102)")
			scene.Slice(s.Worker, 90, 170, "decode")
			scene.Run(s.Worker, 90, 171)
		}, blame.WaitLock, "waited 60.0 ms in bind for a lock in Cache.load (Cache.java:12) held by worker (102), which was running in decode"},
		"an owner in a binder call": {tracegen.Sleeping, func(s scene.Scene) {
			scene.Slice(s.Main, 110, 170, monitor)
			s.Worker.Binder(scene.At(105), 64*tracegen.Ms, s.Server)
			scene.Slice(s.Server, 106, 168, "AIDL::java::IPackageManager::getPackageInfo::server")
			scene.Slice(s.Server, 107, 167, "scan")
			scene.Run(s.Server, 105, 169)
		}, blame.WaitLock, "waited 60.0 ms in bind for a lock in Cache.load (Cache.java:12) held by worker (102), which waited for " +
			"binder call IPackageManager.getPackageInfo to binder:50_1 (51) of system_server, which was running in scan"},
		"a binder server": {tracegen.Sleeping, func(s scene.Scene) {
			s.Main.Binder(scene.At(110), 60*tracegen.Ms, s.Server)
			s.Server.Run(scene.At(110), tracegen.Ms, 4, tracegen.Uninterruptible)
			s.Server.Blocked(scene.At(112), true, "")
			scene.Run(s.Server, 169, 170)
		}, blame.WaitBinder, "waited 60.0 ms in bind for a binder call to binder:50_1 (51) of system_server, which was blocked on IO"},
		"a chain of wakers": {tracegen.Sleeping, func(s scene.Scene) {
			loader := s.Main.Thread(103, "loader")
			loader.CPU = 5
			scene.Run(s.Worker, 100, 111)
			scene.Slice(loader, 111, 168, "parse")
			scene.Run(loader, 111, 169)
			loader.Wake(scene.At(168)-1, s.Worker)
			scene.Run(s.Worker, 168, 171)
			s.Worker.Wake(scene.At(170)-1, s.Main)
		}, blame.WaitThread, "waited 60.0 ms in bind for worker (102), which waited for loader (103), which was running in parse"},
		"a waker that may be an interrupt": {tracegen.Sleeping, func(s scene.Scene) {
			scene.Run(s.Server, 160, 171)
			s.Server.Wake(scene.At(170)-1, s.Main)
		}, blame.WaitThread, "waited 60.0 ms in bind for binder:50_1 (51) of system_server, which may only have been on the CPU when an interrupt ended the wait"},
		"a collection to finish": {tracegen.Sleeping, func(s scene.Scene) {
			scene.Slice(s.Main, 110, 170, "GC: Wait For Completion Alloc")
			scene.Slice(s.Worker, 90, 170, "Background concurrent copying GC")
		}, blame.WaitGC, "waited 60.0 ms in bind for the garbage collector (Background concurrent copying GC) on worker (102)"},
		"a collection's pause": {tracegen.Sleeping, func(s scene.Scene) {
			scene.Slice(s.Worker, 90, 190, "Background concurrent mark compact GC")
			scene.Slice(s.Worker, 109, 171, "Mutator threads suspended for ScopedPause")
		}, blame.WaitGC, "waited 60.0 ms in bind for the garbage collector (Background concurrent mark compact GC) on worker (102)"},
		"a timer, during a concurrent collection": {tracegen.Sleeping, func(s scene.Scene) {
			scene.Slice(s.Worker, 90, 190, "Background concurrent copying GC")
			s.Idle(0).Wake(scene.At(170)-1, s.Main)
		}, blame.WaitTimer, "slept 60.0 ms in bind until a timer or an interrupt"},
		"the disk": {tracegen.Uninterruptible, func(s scene.Scene) {
			s.Main.Blocked(scene.At(169), true, "folio_wait_bit")
		}, blame.WaitIO, "waited 60.0 ms in bind for disk IO in the kernel's folio_wait_bit"},
		"the kernel": {tracegen.Uninterruptible, func(scene.Scene) {}, blame.WaitKernel, "waited 60.0 ms in bind uninterruptibly in the kernel"},
		"a CPU": {tracegen.Preempted, func(s scene.Scene) {
			s.Server.Run(scene.At(110), 60*tracegen.Ms, 0, tracegen.Sleeping)
		}, blame.WaitCPU, "waited 60.0 ms in bind for a CPU, behind binder:50_1 (51) of system_server"},
		"nothing that the trace shows": {tracegen.Sleeping, func(scene.Scene) {}, blame.WaitSleep, "was asleep or runnable for 60.0 ms in bind"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := scene.New(34)
			s.Frame(7, 100, 180, tracegen.JankApp)
			scene.Slice(s.Main, 105, 175, "bind")
			s.Main.Run(scene.At(100), 10*tracegen.Ms, 0, test.leaves)
			test.between(s)
			scene.Run(s.Main, 170, 178)
			r := s.Analyze(t, scene.App)
			frame := resultOf(r).Worst[0]
			scene.Equal(t, "waits", len(frame.Waits), 1)
			scene.Equal(t, "kind", frame.Waits[0].Kind, test.kind)
			scene.Equal(t, "description", frame.Waits[0].Description, test.want)
			scene.Equal(t, "running", frame.States.Running, 20*scene.Ms)
			scene.Equal(t, "all states", frame.States.Total(), 80*scene.Ms)
			f := scene.WantFinding(t, r, "slow_frame", "at 0.100 s took 80.0 ms", test.want)
			scene.Equal(t, "place", [3]int64{f.Ts, int64(f.Pid), int64(f.Tid)}, [3]int64{scene.At(100), 100, 100})
		})
	}
}

func TestALateFrameIsBlamedOnWhatKeptItFromStarting(t *testing.T) {
	s := scene.New(34)
	scene.Slice(s.Main, 95, 220, "onReceive")
	scene.Run(s.Main, 95, 224)
	scene.Slice(s.Main, 220, 224, "Choreographer#doFrame 7")
	scene.Slice(s.Render, 224, 226, "DrawFrames 7")
	s.Trace.Frame(tracegen.Frame{PID: 100, Token: 7, Start: scene.At(220), Dur: 6 * tracegen.Ms, Delay: 120 * tracegen.Ms, Budget: 16 * tracegen.Ms, Jank: tracegen.JankApp})
	r := s.Analyze(t, scene.App)
	scene.WantFinding(t, r, "slow_frame", "began 120 ms late and took 6.0 ms", "onReceive (120 ms)")
	scene.Equal(t, "findings", scene.FindingIDs(r), []string{"slow_frame"})
}

func TestFramesThatAreNotTheAppsFault(t *testing.T) {
	s := scene.New(34)
	s.Frame(7, 100, 108, tracegen.JankSurfaceFlinger)
	scene.WantFinding(t, s.Analyze(t, scene.App), "slow_frame", "in good time", "SurfaceFlinger CPU Deadline Missed")

	s = scene.New(34)
	scene.Slice(s.Main, 100, 103, "Choreographer#doFrame 7")
	scene.Slice(s.Render, 103, 106, "DrawFrames 7")
	s.Trace.Frame(tracegen.Frame{PID: 100, Token: 7, Start: scene.At(100), Dur: 66 * tracegen.Ms, Budget: 16 * tracegen.Ms, Jank: tracegen.JankApp})
	scene.WantFinding(t, s.Analyze(t, scene.App), "slow_frame", "The GPU and the buffer queue took 60.0 ms")
}

func TestAFrameKnownOnlyToTheTimelineIsFollowedToTheRenderThread(t *testing.T) {
	s := scene.New(31)
	s.Trace.Frame(tracegen.Frame{PID: 100, Token: 7, Start: scene.At(100), Dur: 60 * tracegen.Ms, Budget: 16 * tracegen.Ms, Jank: tracegen.JankApp})
	scene.Run(s.Main, 100, 111)
	s.Main.Wake(scene.At(110), s.Render)
	scene.Run(s.Render, 140, 160)
	scene.Equal(t, "states", *resultOf(s.Analyze(t, scene.App)).Worst[0].States, blame.States{Running: 30 * scene.Ms, Runnable: 30 * scene.Ms})
}

func TestChartsStaySmallAndKeepTheSpike(t *testing.T) {
	s := scene.New(34)
	for i := range 2000 {
		dur := 3.0
		if i == 1234 {
			dur = 4.5
		}
		s.Frame(int64(1+i), float64(5*i), float64(5*i)+dur, tracegen.JankNone)
	}
	points, peak := resultOf(s.Analyze(t, scene.App)).Times.Points, 0.0
	for i, point := range points {
		if peak = max(peak, point.Value); i > 0 && point.Ts <= points[i-1].Ts {
			t.Fatalf("point %d is out of order", i)
		}
	}
	if len(points) > 600 || peak != 4.5 {
		t.Errorf("%d points with a peak of %v", len(points), peak)
	}
}
