package startup_test

import (
	"fmt"
	"testing"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/breakdown"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics/startup"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

var resultOf = analysis.ResultOf[*startup.Result]

func TestStartupIsBlamedOnTheSlicesThatTookItsTime(t *testing.T) {
	for _, sdk := range []int{28, 31, 34} {
		s := scene.New(sdk)
		s.ColdStart(sdk)
		r := s.Analyze(t)
		scene.Equal(t, "app", [2]string{r.App.Names[0], string(r.App.Source)}, [2]string{scene.App, "startup"})
		f := scene.WantFinding(t, r, "startup", "cold start of com.example at 0.100 s took 2000 ms", "500 ms went to Fonts.load")
		scene.WantCause(t, r, "startup", "running Database.open", 800)
		scene.Equal(t, "severity", f.Severity, finding.High)
		scene.Equal(t, "worst finding", r.Findings[0].ID, "startup")
		for _, id := range scene.FindingIDs(r) {
			if id == "slow_frame" || id == "long_slice" || id == "slow_binder_call" {
				t.Errorf("a %s finding tells of the startup again", id)
			}
		}
		launch := resultOf(r).Launches[0]
		var sum units.Duration
		for _, phase := range launch.Phases {
			sum += phase.Dur
		}
		scene.Equal(t, "the phases' sum", sum, launch.Dur)
		scene.Equal(t, "first phases", [2]string{launch.Phases[0].Name, launch.Phases[1].Name}, [2]string{"before the app ran", "bindApplication"})
		classes := launch.Slices[6]
		scene.Equal(t, "class loads", fmt.Sprintf("%s %d %v", classes.Name, classes.Count, classes.Self), "class loading 60 60.0 ms")
	}
}

func TestTimesToDisplay(t *testing.T) {
	s := scene.New(34)
	s.ColdStart(34)
	r := s.Analyze(t, scene.App)
	scene.WantMetrics(t, r, metric.Values{"startup.duration_ms": 2000, "startup.initial_display_ms": 1990, "startup.running_ms": 1938, "startup.count": 1})
	scene.WantUnmeasured(t, r, "startup.full_display_ms")

	s = scene.New(34)
	s.ColdStart(34)
	s.Frame(2, 2500, 2510, tracegen.JankNone)
	scene.Slice(s.Main, 3000, 3001, "reportFullyDrawn() for ComponentActivity")
	s.Frame(3, 3010, 3020, tracegen.JankNone)
	scene.WantMetrics(t, s.Analyze(t, scene.App), metric.Values{"startup.full_display_ms": 2920})
}

func TestAStartIsNeverFullyDrawnBeforeItsWindow(t *testing.T) {
	for what, c := range map[string]struct{ frameEnd, want float64 }{
		"no frame":                          {0, 179},
		"the frame that ends the launch":    {275, 175},
		"a frame of the activity before it": {140, 179},
	} {
		s := scene.New(34)
		s.System.Launch(scene.At(100), 179*tracegen.Ms, 34, scene.App, "warm")
		scene.Slice(s.Main, 110, 125, "activityStart")
		scene.Slice(s.Main, 131, 132, "reportFullyDrawn() for ComponentActivity")
		s.Frame(9, 5, 10, tracegen.JankNone)
		if c.frameEnd > 0 {
			s.Frame(10, c.frameEnd-5, c.frameEnd, tracegen.JankNone)
		}
		scene.Equal(t, what, s.Analyze(t, scene.App).Metrics["startup.full_display_ms"], c.want)
	}

	s := scene.New(34)
	s.System.AsyncBegin(scene.At(9000), "launching: "+scene.App, 1)
	scene.Slice(s.Main, 9100, 9200, "bindApplication")
	scene.Slice(s.Main, 9300, 9301, "reportFullyDrawn() for ComponentActivity")
	scene.WantUnmeasured(t, s.Analyze(t, scene.App), "startup.full_display_ms")
}

func TestALaunchThatOutlastsTheTraceHasNoDuration(t *testing.T) {
	s := scene.New(34)
	s.System.AsyncBegin(scene.At(9000), "launching: "+scene.App, 1)
	s.Main.Begin(scene.At(9100), "bindApplication")
	r := s.Analyze(t, scene.App)
	scene.WantFinding(t, r, "startup", "had not finished when the trace ended, 1000 ms later", "900 ms (90%) went to bindApplication")
	scene.WantUnmeasured(t, r, "startup.duration_ms")
}

func TestAWarmStartIsNotBlamedOnTheSleepBeforeIt(t *testing.T) {
	s := scene.New(34)
	scene.Run(s.Main, 10, 20)
	s.System.Launch(scene.At(1000), 300*tracegen.Ms, 34, scene.App, "warm")
	scene.Slice(s.Main, 1200, 1290, "activityStart")
	scene.Run(s.Main, 1200, 1300)
	launch := resultOf(s.Analyze(t, scene.App)).Launches[0]
	scene.Equal(t, "states", *launch.States, breakdown.States{Running: 100 * scene.Ms})
	scene.Equal(t, "before the app ran", launch.Phases[0].Dur, 200*scene.Ms)
}

func TestSlowInitializersOnAndroid16(t *testing.T) {
	r := scene.AnalyzePublic(t, "a16-cf-startup-before")
	scene.Equal(t, "worst finding", r.Findings[0].ID, "startup")
	scene.WantFinding(t, r, "startup", "cold start", "took 3469 ms", "1200 ms (35%) went to sleep in ImageLoader.init", "CrashReporter.init", "Analytics.init")
}

func TestColdStartThatNeverResumesOnAndroid7(t *testing.T) {
	scene.WantFinding(t, scene.AnalyzePublic(t, "a7-nexus5x-startup-cold"), "startup", "cold start", "took 270 ms")
}

func TestTheWaitForContentIsExplained(t *testing.T) {
	s := scene.New(34)
	s.ColdStart(34)
	scene.Slice(s.Worker, 2100, 3300, "Feed.fetch")
	scene.Slice(s.Main, 3350, 3351, "reportFullyDrawn() for com.example/.Main")
	s.Frame(2, 3380, 3390, tracegen.JankNone)
	f := scene.WantFinding(t, s.Analyze(t, scene.App), "full_display", "1300 ms after its first frame", "Feed.fetch (1200 ms)")
	scene.Equal(t, "advice", f.Advice, "If the app waits for that work, start it earlier, or show cached content first.")
}

func TestAStartInATraceOfTheAppAlone(t *testing.T) {
	s := scene.New(0) // such a trace may not give its release
	scene.Slice(s.Main, 100, 900, "bindApplication")
	scene.Slice(s.Main, 960, 970, "activityResume")
	scene.Slice(s.Main, 150, 850, "Ads.init")
	scene.Slice(s.Main, 900, 950, "activityStart")
	s.Frame(1, 990, 1000, tracegen.JankNone)
	r := s.Analyze(t, scene.App)
	scene.WantFinding(t, r, "startup", "took 900 ms from bindApplication to its first frame", "700 ms (78%) went to Ads.init")
	scene.WantMetrics(t, r, metric.Values{"startup.from_bind_ms": 900})
	scene.WantUnmeasured(t, r, "startup.duration_ms")
}
