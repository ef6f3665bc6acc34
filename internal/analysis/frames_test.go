package analysis_test

import (
	"testing"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/tracegen"
)

func TestFrameFigures(t *testing.T) {
	s := newScene(34)
	janks := map[int]tracegen.Jank{
		93: tracegen.JankBufferStuffing, 94: 256, // neither this nor unknown jank is a missed frame
		95: tracegen.JankDropped, 96: tracegen.JankSurfaceFlinger, 97: tracegen.JankApp, 98: tracegen.JankApp, 99: tracegen.JankApp,
	}
	for i := range 100 {
		s.frame(int64(1+i), float64(50*i), float64(50*i)+4+float64(i)/4, janks[i])
	}
	r := s.analyze(t, app)
	wantMetrics(t, r, analysis.Metrics{
		"frames.count": 100, "frames.janky_count": 5, "frames.jank_pct": 5, "frames.app_jank_pct": 3, "frames.frozen_count": 0,
		"frames.p50_ms": 16.25, "frames.p90_ms": 26.25, "frames.p99_ms": 28.5, "frames.max_ms": 28.75,
	})
	equal(t, "commonest kind", r.Frames.Kinds[0], analysis.JankKind{Kind: "App Deadline Missed", Count: 3})
	equal(t, "worst frame", r.Frames.Worst[0].ID, 100)
	wantFinding(t, r, "jank", "5 of 100 frames", "late with 3 of them")
}

func TestFramesWithoutATimelineAreHeldToTheRefreshRate(t *testing.T) {
	for _, suffixes := range [][]string{{"", "", ""}, {" 1", " 2", " 3"}} {
		s := newScene(30)
		for i := range 10 {
			s.system.Counter(at(float64(i)*8), "VSYNC-app", int64(i%2))
		}
		for i, dur := range []float64{6, 12} {
			start := float64(100 * (i + 1))
			slice(s.main, start, start+dur-1, "Choreographer#doFrame"+suffixes[i])
			slice(s.render, start+dur-2, start+dur, "DrawFrame"+suffixes[i])
		}
		slice(s.main, 400, 430, "Choreographer#doFrame"+suffixes[2]) // draws nothing
		r := s.analyze(t, app)
		wantMetrics(t, r, analysis.Metrics{"frames.count": 2, "frames.janky_count": 1, "frames.max_ms": 12})
		equal(t, "budget", r.Frames.Budget, 8*ms)
		equal(t, "from the timeline", r.Frames.FromTimeline, false)
	}
}

// TestWhoAFrameWaitedFor has a frame whose main thread runs from 100 to 110 ms and from 170 to
// 178 ms, and varies what happens in between.
func TestWhoAFrameWaitedFor(t *testing.T) {
	const monitor = "monitor contention with owner worker (102) at void com.example.Cache.load(int)(Cache.java:12) " +
		"waiters=0 blocking from int com.example.Cache.size()(Cache.java:40)"
	tests := map[string]struct {
		leaves  tracegen.State
		between func(scene)
		kind    analysis.WaitKind
		want    string
	}{
		"a lock's owner": {tracegen.Sleeping, func(s scene) {
			slice(s.main, 110, 170, monitor)
			slice(s.main, 111, 169, "Lock contention on a monitor lock (owner tid: 102)")
			slice(s.worker, 90, 170, "decode")
			run(s.worker, 90, 171)
		}, analysis.WaitLock, "waited 60.0 ms in bind for a lock in Cache.load (Cache.java:12) held by worker (102), which was running in decode"},
		"an owner in a binder call": {tracegen.Sleeping, func(s scene) {
			slice(s.main, 110, 170, monitor)
			s.worker.Binder(at(105), 64*tracegen.Ms, s.server)
			slice(s.server, 106, 168, "AIDL::java::IPackageManager::getPackageInfo::server")
			slice(s.server, 107, 167, "scan")
			run(s.server, 105, 169)
		}, analysis.WaitLock, "waited 60.0 ms in bind for a lock in Cache.load (Cache.java:12) held by worker (102), which waited for " +
			"binder call IPackageManager.getPackageInfo to binder:50_1 (51) of system_server, which was running in scan"},
		"a binder server": {tracegen.Sleeping, func(s scene) {
			s.main.Binder(at(110), 60*tracegen.Ms, s.server)
			s.server.Run(at(110), tracegen.Ms, 4, tracegen.Uninterruptible)
			s.server.Blocked(at(112), true, "")
			run(s.server, 169, 170)
		}, analysis.WaitBinder, "waited 60.0 ms in bind for a binder call to binder:50_1 (51) of system_server, which was blocked on IO"},
		"a chain of wakers": {tracegen.Sleeping, func(s scene) {
			loader := s.main.Thread(103, "loader")
			loader.CPU = 5
			run(s.worker, 100, 111)
			slice(loader, 111, 168, "parse")
			run(loader, 111, 169)
			loader.Wake(at(168)-1, s.worker)
			run(s.worker, 168, 171)
			s.worker.Wake(at(170)-1, s.main)
		}, analysis.WaitThread, "waited 60.0 ms in bind for worker (102), which waited for loader (103), which was running in parse"},
		"a waker that may be an interrupt": {tracegen.Sleeping, func(s scene) {
			run(s.server, 160, 171)
			s.server.Wake(at(170)-1, s.main)
		}, analysis.WaitThread, "waited 60.0 ms in bind for binder:50_1 (51) of system_server, which may only have been on the CPU when an interrupt ended the wait"},
		"a collection to finish": {tracegen.Sleeping, func(s scene) {
			slice(s.main, 110, 170, "GC: Wait For Completion Alloc")
			slice(s.worker, 90, 170, "Background concurrent copying GC")
		}, analysis.WaitGC, "waited 60.0 ms in bind for the garbage collector (Background concurrent copying GC) on worker (102)"},
		"a collection's pause": {tracegen.Sleeping, func(s scene) {
			slice(s.worker, 90, 190, "Background concurrent mark compact GC")
			slice(s.worker, 109, 171, "Mutator threads suspended for ScopedPause")
		}, analysis.WaitGC, "waited 60.0 ms in bind for the garbage collector (Background concurrent mark compact GC) on worker (102)"},
		"a timer, during a concurrent collection": {tracegen.Sleeping, func(s scene) {
			slice(s.worker, 90, 190, "Background concurrent copying GC")
			s.Idle(0).Wake(at(170)-1, s.main)
		}, analysis.WaitTimer, "slept 60.0 ms in bind until a timer or interrupt woke it"},
		"the disk": {tracegen.Uninterruptible, func(s scene) {
			s.main.Blocked(at(169), true, "folio_wait_bit")
		}, analysis.WaitIO, "waited 60.0 ms in bind for disk IO in the kernel's folio_wait_bit"},
		"the kernel": {tracegen.Uninterruptible, func(scene) {}, analysis.WaitKernel, "waited 60.0 ms in bind uninterruptibly in the kernel"},
		"a CPU": {tracegen.Preempted, func(s scene) {
			s.server.Run(at(110), 60*tracegen.Ms, 0, tracegen.Sleeping)
		}, analysis.WaitCPU, "waited 60.0 ms in bind for a CPU, behind binder:50_1 (51) of system_server"},
		"nothing that the trace shows": {tracegen.Sleeping, func(scene) {}, analysis.WaitSleep, "slept 60.0 ms in bind"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := newScene(34)
			s.frame(7, 100, 180, tracegen.JankApp)
			slice(s.main, 105, 175, "bind")
			s.main.Run(at(100), 10*tracegen.Ms, 0, test.leaves)
			test.between(s)
			run(s.main, 170, 178)
			r := s.analyze(t, app)
			frame := r.Frames.Worst[0]
			equal(t, "waits", len(frame.Waits), 1)
			equal(t, "kind", frame.Waits[0].Kind, test.kind)
			equal(t, "description", frame.Waits[0].Description, test.want)
			equal(t, "running", frame.States.Running, 20*ms)
			equal(t, "all states", frame.States.Total(), 80*ms)
			f := wantFinding(t, r, "slow_frame", "at 0.100 s took 80.0 ms", test.want)
			equal(t, "place", [3]int64{f.Ts, int64(f.Pid), int64(f.Tid)}, [3]int64{at(100), 100, 100})
		})
	}
}

func TestALateFrameIsBlamedOnWhatKeptItFromStarting(t *testing.T) {
	s := newScene(34)
	slice(s.main, 95, 220, "onReceive")
	run(s.main, 95, 224)
	slice(s.main, 220, 224, "Choreographer#doFrame 7")
	slice(s.render, 224, 226, "DrawFrames 7")
	s.Frame(tracegen.Frame{PID: 100, Token: 7, Start: at(220), Dur: 6 * tracegen.Ms, Delay: 120 * tracegen.Ms, Budget: 16 * tracegen.Ms, Jank: tracegen.JankApp})
	r := s.analyze(t, app)
	wantFinding(t, r, "slow_frame", "began 120 ms late and took 6.0 ms", "onReceive (120 ms)")
	equal(t, "findings", findingIDs(r), []string{"slow_frame"})
}

func TestFramesThatAreNotTheAppsFault(t *testing.T) {
	s := newScene(34)
	s.frame(7, 100, 108, tracegen.JankSurfaceFlinger)
	wantFinding(t, s.analyze(t, app), "slow_frame", "in good time", "SurfaceFlinger CPU Deadline Missed")

	s = newScene(34)
	slice(s.main, 100, 103, "Choreographer#doFrame 7")
	slice(s.render, 103, 106, "DrawFrames 7")
	s.Frame(tracegen.Frame{PID: 100, Token: 7, Start: at(100), Dur: 66 * tracegen.Ms, Budget: 16 * tracegen.Ms, Jank: tracegen.JankApp})
	wantFinding(t, s.analyze(t, app), "slow_frame", "The GPU and the buffer queue took 60.0 ms")
}

func TestAFrameKnownOnlyToTheTimelineIsFollowedToTheRenderThread(t *testing.T) {
	s := newScene(31)
	s.Frame(tracegen.Frame{PID: 100, Token: 7, Start: at(100), Dur: 60 * tracegen.Ms, Budget: 16 * tracegen.Ms, Jank: tracegen.JankApp})
	run(s.main, 100, 111)
	s.main.Wake(at(110), s.render)
	run(s.render, 140, 160)
	equal(t, "states", *s.analyze(t, app).Frames.Worst[0].States, analysis.States{Running: 30 * ms, Runnable: 30 * ms})
}

func TestChartsStaySmallAndKeepTheSpike(t *testing.T) {
	s := newScene(34)
	for i := range 2000 {
		dur := 3.0
		if i == 1234 {
			dur = 4.5
		}
		s.frame(int64(1+i), float64(5*i), float64(5*i)+dur, tracegen.JankNone)
	}
	points, peak := s.analyze(t, app).Frames.Times.Points, 0.0
	for i, point := range points {
		if peak = max(peak, point.Value); i > 0 && point.Ts <= points[i-1].Ts {
			t.Fatalf("point %d is out of order", i)
		}
	}
	if len(points) > 600 || peak != 4.5 {
		t.Errorf("%d points with a peak of %v", len(points), peak)
	}
}
