package finding_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
	"github.com/capture/capture/internal/testkit/testenv"
)

func TestEpisodesThatShareTimeCountItOnce(t *testing.T) {
	s := scene.New(34)
	touch(s, 100, 300)
	scene.Work(s.Main, 100, 400, "save")
	scene.Work(s.Main, 400, 403, "Choreographer#doFrame 1")
	scene.Work(s.Render, 403, 405, "DrawFrames 1")
	s.Trace.Frame(tracegen.Frame{PID: 100, Token: 1, Start: scene.At(400), Dur: 5 * tracegen.Ms, Budget: 16 * tracegen.Ms, Delay: 290 * tracegen.Ms, Jank: tracegen.JankApp})
	r := s.Analyze(t, scene.App)
	scene.Equal(t, "findings", scene.FindingIDs(r), []string{"slow_frame"})
	scene.Equal(t, "the tree's time", scene.WantCause(t, r, "slow_frame", "running save", 300).Tree.Time, 305*scene.Ms)
	scene.WantFinding(t, r, "slow_frame", "held up 1 input event")
}

func TestAFrameBehindTheRenderThreadIsNotCountedAgain(t *testing.T) {
	s := scene.New(34)
	scene.Work(s.Main, 100, 102, "Choreographer#doFrame 1")
	scene.Slice(s.Render, 102, 200, "DrawFrames 1")
	scene.Slice(s.Render, 103, 199, "upload")
	scene.Run(s.Render, 102, 204)
	scene.Slice(s.Main, 116, 201, "Choreographer#doFrame 2")
	scene.Run(s.Main, 116, 118)
	scene.Wake(s.Render, 200, s.Main)
	scene.Run(s.Main, 200, 201)
	scene.Slice(s.Render, 201, 204, "DrawFrames 2")
	for token, span := range map[int64][2]float64{1: {100, 200}, 2: {116, 204}} {
		s.Trace.Frame(tracegen.Frame{PID: 100, Token: token, Start: scene.At(span[0]), Dur: scene.At(span[1]) - scene.At(span[0]), Budget: 16 * tracegen.Ms, Jank: tracegen.JankApp})
	}
	scene.WantCause(t, s.Analyze(t, scene.App), "slow_frame", "running upload", 96)
}

func TestAStartIsFollowedFromTheIntentToTheScreen(t *testing.T) {
	s := scene.New(34)
	zygote := s.Process(60, "zygote64")
	zygote.CPU = 5
	s.System.Launch(scene.At(100), 900*tracegen.Ms, 34, scene.App, "cold")
	scene.Work(s.Server, 100, 600, "resolveIntent")
	scene.Wake(s.Server, 600, zygote)
	scene.Work(zygote, 600, 620, "fork")
	main, render := s.Unlisted(110, 110, "main"), s.Unlisted(110, 111, "RenderThread")
	main.CPU, render.CPU = 6, 7
	zygote.Spawn(scene.At(620)-1, main)
	main.Rename(scene.At(621), scene.App)
	main.Spawn(scene.At(690), render)
	scene.Slice(main, 620, 700, "bindApplication")
	scene.Slice(main, 700, 710, "Choreographer#doFrame 1")
	scene.Run(main, 620, 710)
	scene.Work(render, 710, 950, "DrawFrames 1")
	scene.Work(s.System, 950, 1000, "finishDrawing")
	f := scene.WantCause(t, s.Analyze(t, scene.App), "startup", "running resolveIntent", 500)
	scene.Equal(t, "shares", scene.SharesOf(f.Tree), scene.Shares{
		"thread@main > thread@binder:N_N > resolveIntent > running": 500, "thread@main > fork > running": 20,
		"bindApplication > running": 80, "Choreographer#doFrame > running": 10, "DrawFrames > running": 240, "finishDrawing > running": 50,
	})
	scene.Equal(t, "advice on the system's code", f.Advice, "")
}

func TestWorkThatDelayedNothingFollowsTheLeastJank(t *testing.T) {
	s := scene.New(34)
	frame(s, 100, 20)
	scene.Work(s.Worker, 200, 9000, "backup")
	r := s.Analyze(t, scene.App)
	scene.Equal(t, "findings", scene.FindingIDs(r), []string{"slow_frame", "busy_worker"})
	scene.Equal(t, "its severity", scene.WantCause(t, r, "busy_worker", "running backup", 8800).Severity, finding.Low)
}

func TestTheAppInFrontLeads(t *testing.T) {
	s := scene.New(34)
	frame(s, 100, 60)
	wallpaper := s.Process(200, "com.vendor.livewallpaper")
	wallpaper.CPU = 5
	scene.Work(wallpaper, 300, 900, "Choreographer#doFrame 7")
	scene.Slice(wallpaper.Thread(201, "RenderThread"), 900, 902, "DrawFrames 7")
	findings := s.Analyze(t).Findings
	scene.Equal(t, "processes", [2]int{findings[0].Pid, findings[1].Pid}, [2]int{100, 200})
	scene.Equal(t, "the wallpaper's severity", findings[1].Severity, finding.Low)
}

func TestAnANROfAnIdleThreadSaysSo(t *testing.T) {
	for reason, want := range map[string]string{
		"Input dispatching timed out": "running query",
		"Input dispatching timed out (Application does not have a focused window)": "idle ",
		"Broadcast of Intent { act=SYNC }, waited 5000ms":                          "idle ",
	} {
		s := scene.New(34)
		scene.Work(s.Main, 900, 1000, "onClick")
		scene.Work(s.Worker, 1000, 8000, "query")
		scene.Wake(s.Worker, 8000, s.Main)
		scene.Run(s.Main, 8000, 8001)
		s.System.Counter(scene.At(7000), "ErrorId:com.example 100#f00d", 1)
		s.System.Counter(scene.At(7000), "Subject(for ErrorId f00d):"+reason, 1)
		scene.WantCause(t, s.Analyze(t, scene.App), "anr", want, 5000)
	}
}

func TestJourneys(t *testing.T) {
	s := scene.New(34)
	s.Main.AsyncSlice(scene.At(90), 200*tracegen.Ms, "J<SHADE_EXPAND>")
	frame(s, 100, 60)
	journey(s, 1000, 600)
	scene.Work(s.Worker, 1000, 1500, "capture")
	scene.Wake(s.Worker, 1500, s.Render)
	scene.Work(s.Render, 1500, 1600, "finish")
	r := s.Analyze(t, scene.App)
	scene.WantFinding(t, r, "slow_frame", "J<SHADE_EXPAND>")
	scene.WantCause(t, r, "slow_journey", "running capture", 500)
}

func TestTheUsersWindowIsExplainedUnlessItWasIdle(t *testing.T) {
	s := scene.New(34)
	for i := range 8 {
		scene.Work(s.Main, float64(1000+10*i), float64(1009+10*i), "tick")
	}
	scene.Work(s.Main, 5000, 5001, "tick")
	within := func(from, to time.Duration) *analysis.Report {
		return s.AnalyzeWith(t, analysis.Options{Apps: []string{scene.App}, Window: scene.Between(from*time.Millisecond, to*time.Millisecond)})
	}
	scene.WantCause(t, within(1000, 1080), "window", "running tick", 72)
	scene.Equal(t, "findings of an idle window", scene.FindingIDs(within(2000, 3000)), nil)
}

func TestAnAppStallsInATraceWithoutFramesOrAnAppNamed(t *testing.T) {
	s := scene.New(34)
	stall(s, 100, 300)
	scene.Slice(s.System, 100, 900, "poll")
	r := s.Analyze(t)
	scene.Equal(t, "findings", scene.FindingIDs(r), []string{"long_slice"})
	scene.WantCause(t, r, "long_slice", "running load", 300)
}

func TestAMethodTraceHasStalls(t *testing.T) {
	r := scene.AnalyzeFile(t, testenv.Shared(t, "files/art-studio-streaming-dual.trace"))
	scene.WantCause(t, r, "long_slice", "slice android.view.ThreadedRenderer.nSyncAndDrawFrame", 13623)
}

func TestASmallChangeMovesNoShareMuch(t *testing.T) {
	shareAt := func(stretch float64) float64 {
		s := scene.New(34)
		scene.Slice(s.Main, 100, 700, "open")
		scene.Run(s.Main, 100, 101)
		scene.Work(s.Worker, 100, 100+300*stretch, "compact")
		scene.Wake(s.Worker, 100+300*stretch, s.Main)
		scene.Run(s.Main, 100+300*stretch, 700)
		return scene.SharesOf(scene.WantFinding(t, s.Analyze(t, scene.App), "long_slice").Tree)["open > thread@worker > compact > running"] / 600
	}
	// The wait is about half of the stall, which is where a rule of "mostly" would flip.
	if less, more := shareAt(0.99), shareAt(1.01); less == 0 || math.Abs(more-less) > 0.011 {
		t.Errorf("the share goes from %v to %v", less, more)
	}
}

func TestAdviceFitsTheRoot(t *testing.T) {
	onMain := func(name string) func(scene.Scene) { return func(s scene.Scene) { scene.Work(s.Main, 100, 300, name) } }
	held := func(state tracegen.State, meanwhile func(scene.Scene)) func(scene.Scene) {
		return func(s scene.Scene) {
			scene.Slice(s.Main, 100, 300, "Feed.open")
			s.Main.Run(scene.At(100), tracegen.Ms, 0, state)
			meanwhile(s)
			scene.Run(s.Main, 299, 300)
		}
	}
	for name, test := range map[string]struct {
		play func(scene.Scene)
		want string
	}{
		"the app's code":            {onMain("Decoding JSON feed"), "Do less in Decoding JSON feed"},
		"an image":                  {onMain("Decoding 480x320 bitmap"), "Decode images"},
		"Compose":                   {onMain("AndroidOwner:measureAndLayout"), "Measure less"},
		"a step that calls the app": {onMain("activityStart"), "To see which of the app's code ran"},
		"the framework's own work":  {onMain("setupGraphicsSupport"), ""},
		"reclaim":                   {held(tracegen.Uninterruptible, func(s scene.Scene) { scene.Slice(s.Main, 101, 299, "mm_vmscan_direct_reclaim") }), "Free memory"},
		"an idle CPU":               {held(tracegen.Preempted, func(scene.Scene) {}), "Look for a CPU quota"},
		"the app's own rival":       {held(tracegen.Preempted, func(s scene.Scene) { s.Worker.Run(scene.At(101), 198*tracegen.Ms, 0, tracegen.Sleeping) }), "Run fewer"},
		"another's rival":           {held(tracegen.Preempted, func(s scene.Scene) { s.Server.Run(scene.At(101), 198*tracegen.Ms, 0, tracegen.Sleeping) }), ""},
		"a server's work": {held(tracegen.Sleeping, func(s scene.Scene) {
			call(s, 101, 198)
			scene.Work(s.Server, 102, 298, "scan")
		}), "Cache the answer"},
	} {
		s := scene.New(34)
		test.play(s)
		if got := scene.WantFinding(t, s.Analyze(t, scene.App), "long_slice").Advice; !strings.HasPrefix(got, test.want) || test.want == "" && got != "" {
			t.Errorf("%s: the advice is %q", name, got)
		}
	}
}

func TestSlicesNestedWithoutEndStillGiveAReport(t *testing.T) {
	s := scene.New(34)
	for i := range int64(12_000) {
		s.Main.Slice(scene.At(100)+i, 200*tracegen.Ms-2*i, "recurse")
	}
	scene.WantCause(t, s.Analyze(t, scene.App), "long_slice", "slice recurse", 200)
}

func TestAStallThatAFrameCameToWaitForIsOneDelay(t *testing.T) {
	s := scene.New(34)
	scene.Work(s.Main, 100, 900, "query")
	scene.Work(s.Main, 900, 903, "Choreographer#doFrame 1")
	scene.Work(s.Render, 903, 905, "DrawFrames 1")
	s.Trace.Frame(tracegen.Frame{
		PID: 100, Token: 1, Start: scene.At(900), Dur: 5 * tracegen.Ms, Budget: 16 * tracegen.Ms, Delay: 60 * tracegen.Ms, Jank: tracegen.JankApp,
	})
	r := s.Analyze(t, scene.App)
	scene.Equal(t, "findings", scene.FindingIDs(r), []string{"slow_frame"})
	f := scene.WantCause(t, r, "slow_frame", "running query", 800)
	scene.Equal(t, "severity", f.Severity, finding.High)
	scene.Equal(t, "counts its runs", strings.Contains(strings.Join(f.Causes, " "), "It ran"), false)
}

func TestAStallThatNothingWaitedForFollowsJank(t *testing.T) {
	s := scene.New(34)
	frame(s, 100, 60)
	for i, name := range []string{"a", "b", "c", "d"} {
		scene.Work(s.Main, float64(1000+1000*i), float64(1800+1000*i), name)
	}
	r := s.Analyze(t, scene.App)
	scene.Equal(t, "findings", scene.FindingIDs(r), []string{"slow_frame", "long_slice", "long_slice", "long_slice", "long_slice"})
	scene.Equal(t, "a stall's severity", r.Findings[1].Severity, finding.Medium)
}

func TestALoopersPollIsNoStall(t *testing.T) {
	s := scene.New(34)
	scene.Slice(s.Main, 100, 3000, "ALooper_pollOnce")
	scene.Run(s.Main, 100, 101)
	scene.Wake(s.Idle(0), 2999, s.Main)
	scene.Run(s.Main, 2999, 3000)
	scene.Equal(t, "findings", scene.FindingIDs(s.Analyze(t, scene.App)), nil)
}

func TestAStartThatKeepsItsSplashScreenNamesWhatWentOnMeanwhile(t *testing.T) {
	s := scene.New(34)
	vsync := s.Process(70, "/system/bin/surfaceflinger").Thread(71, "app")
	vsync.CPU = 5
	s.System.Launch(scene.At(100), tracegen.Sec, 34, scene.App, "cold")
	scene.Work(s.Main, 100, 116, "activityResume")
	for at := 132.0; at < 1100; at += 16 {
		scene.Run(vsync, at-0.1, at+0.1)
		scene.Wake(vsync, at, s.Main)
		scene.Work(s.Main, at, at+1, "Choreographer#doFrame")
	}
	scene.Work(s.Worker, 110, 1080, "restore")
	r := s.Analyze(t, scene.App)
	scene.Equal(t, "findings", scene.FindingIDs(r), []string{"startup"})
	scene.WantFinding(t, r, "startup", "the next vsync, while the app was in restore (970 ms)")
}

func TestTrackEventsHaveStalls(t *testing.T) {
	const descriptor, event, begin, end = 60, 11, 1, 2
	for _, isApartFromAtrace := range []bool{false, true} {
		g := tracegen.New()
		g.Packet(1, descriptor, tracegen.Msg{}.Int(1, 1).Sub(3, tracegen.Msg{}.Int(1, 100).Str(6, scene.App)))
		g.Packet(1, descriptor, tracegen.Msg{}.Int(1, 2).Sub(4, tracegen.Msg{}.Int(1, 100).Int(2, 100)).Bool(9, isApartFromAtrace))
		g.Packet(scene.At(100), event, tracegen.Msg{}.Int(11, 2).Int(9, begin).Str(23, "load"))
		g.Packet(scene.At(400), event, tracegen.Msg{}.Int(11, 2).Int(9, end))
		scene.WantCause(t, scene.AnalyzeBytes(t, g.Bytes(), analysis.Options{}), "long_slice", "slice load", 300)
	}
}

func TestSmallPartsOfATreeAreSummed(t *testing.T) {
	s := scene.New(34)
	scene.Slice(s.Main, 100, 1100, "load")
	scene.Slice(s.Main, 100, 106, "kept")
	scene.Slice(s.Main, 200, 204, "small")
	scene.Equal(t, "shares", scene.SharesOf(scene.WantFinding(t, s.Analyze(t, scene.App), "long_slice").Tree),
		scene.Shares{"load": 990, "load > kept": 6, "load > other": 4})
}
