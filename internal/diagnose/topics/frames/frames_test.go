package frames_test

import (
	"testing"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/breakdown"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/path"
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
	scene.WantFinding(t, r, "jank", "5 janky frames", "5.0% of the 100 frames drawn")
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

func TestASlowFrameHasItsStatesSlicesAndWaits(t *testing.T) {
	const monitor = "monitor contention with owner worker (102) at void com.example.Cache.load(int)(Cache.java:12) " +
		"waiters=0 blocking from int com.example.Cache.size()(Cache.java:40)"
	s := scene.New(34)
	s.Frame(7, 100, 180, tracegen.JankApp)
	scene.Slice(s.Main, 105, 175, "bind")
	scene.Run(s.Main, 100, 110)
	scene.Slice(s.Main, 110, 170, monitor)
	s.Worker.Binder(scene.At(105), 66*tracegen.Ms, s.Server)
	scene.Slice(s.Server, 106, 170, "AIDL::java::IPackageManager::getPackageInfo::server")
	scene.Slice(s.Server, 107, 167, "scan")
	scene.Run(s.Server, 105, 171)
	scene.Run(s.Main, 170, 178)
	r := s.Analyze(t, scene.App)
	frame := resultOf(r).Worst[0]
	scene.Equal(t, "states", *frame.States, breakdown.States{Running: 20 * scene.Ms, Sleeping: 60 * scene.Ms, NoWakeups: true})
	scene.Equal(t, "slice", frame.Slices[0], breakdown.SliceShare{
		Name: "bind", Thread: "main", Count: 1, Self: 70 * scene.Ms, Mostly: path.Lock, Ts: scene.At(105),
	})
	scene.Equal(t, "waits", len(frame.Waits), 1)
	scene.Equal(t, "chain", frame.Waits[0].Chain, []breakdown.Link{
		{ThreadRef: analysis.ThreadRef{Pid: 100, Process: scene.App, Tid: 102, Thread: "worker"}, Via: path.Lock, What: "Cache.load (Cache.java:12)"},
		{
			ThreadRef: analysis.ThreadRef{Pid: 50, Process: "system_server", Tid: 51, Thread: "binder:50_1"},
			Via:       path.Binder, What: "IPackageManager.getPackageInfo", Slice: "scan",
		},
	})
	f := scene.WantCause(t, r, "slow_frame", "running scan", 57)
	scene.Equal(t, "place", [3]int64{f.Ts, int64(f.Pid), int64(f.Tid)}, [3]int64{scene.At(100), 100, 100})
	scene.Equal(t, "the cause's place", [3]int64{f.Cause.Ts, int64(f.Cause.Pid), int64(f.Cause.Tid)}, [3]int64{scene.At(110), 50, 51})
}

func TestALateFrameIsBlamedOnWhatKeptItFromStarting(t *testing.T) {
	s := scene.New(34)
	scene.Slice(s.Main, 95, 220, "onReceive")
	scene.Run(s.Main, 95, 224)
	scene.Slice(s.Main, 220, 224, "Choreographer#doFrame 7")
	scene.Slice(s.Render, 224, 226, "DrawFrames 7")
	s.Trace.Frame(tracegen.Frame{PID: 100, Token: 7, Start: scene.At(220), Dur: 6 * tracegen.Ms, Delay: 120 * tracegen.Ms, Budget: 16 * tracegen.Ms, Jank: tracegen.JankApp})
	r := s.Analyze(t, scene.App)
	scene.WantCause(t, r, "slow_frame", "running onReceive", 125)
	scene.Equal(t, "findings", scene.FindingIDs(r), []string{"slow_frame"})
}

func TestFramesThatAreNotTheAppsFault(t *testing.T) {
	s := scene.New(34)
	s.Frame(7, 100, 108, tracegen.JankSurfaceFlinger)
	scene.WantFinding(t, s.Analyze(t, scene.App), "slow_frame", "drawn in time", "SurfaceFlinger CPU Deadline Missed")

	s = scene.New(34)
	scene.Slice(s.Main, 100, 103, "Choreographer#doFrame 7")
	scene.Slice(s.Render, 103, 106, "DrawFrames 7")
	s.Trace.Frame(tracegen.Frame{PID: 100, Token: 7, Start: scene.At(100), Dur: 66 * tracegen.Ms, Budget: 16 * tracegen.Ms, Jank: tracegen.JankApp})
	scene.WantCause(t, s.Analyze(t, scene.App), "slow_frame", "gpu ", 60)
}

func TestAFrameKnownOnlyToTheTimelineIsFollowedToTheRenderThread(t *testing.T) {
	s := scene.New(31)
	s.Trace.Frame(tracegen.Frame{PID: 100, Token: 7, Start: scene.At(100), Dur: 60 * tracegen.Ms, Budget: 16 * tracegen.Ms, Jank: tracegen.JankApp})
	scene.Run(s.Main, 100, 111)
	s.Main.Wake(scene.At(110), s.Render)
	scene.Run(s.Render, 140, 160)
	scene.Equal(t, "states", *resultOf(s.Analyze(t, scene.App)).Worst[0].States, breakdown.States{Running: 30 * scene.Ms, Runnable: 30 * scene.Ms})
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
