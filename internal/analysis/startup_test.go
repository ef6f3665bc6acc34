package analysis_test

import (
	"fmt"
	"testing"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/tracegen"
)

// coldStart launches the app at 100 ms for 2 s, most of which two of its own slices take.
func (s scene) coldStart(sdk int) {
	s.system.Launch(at(100), 2*tracegen.Sec, sdk, app, "cold")
	slice(s.main, 200, 1800, "bindApplication")
	slice(s.main, 250, 1750, "App.onCreate")
	slice(s.main, 300, 1200, "Database.open")
	s.main.Binder(at(400), 100*tracegen.Ms, s.server)
	slice(s.main, 1200, 1700, "Fonts.load")
	slice(s.main, 1800, 1900, "activityStart")
	for i := range 60 {
		slice(s.main, float64(1810+i), float64(1811+i), fmt.Sprintf("Lcom/example/C%d;", i))
	}
	slice(s.main, 1900, 1950, "activityResume")
	s.frame(1, 1950, 2090, tracegen.JankApp)
	run(s.main, 150, 2088)
}

func TestStartupIsBlamedOnTheSlicesThatTookItsTime(t *testing.T) {
	for _, sdk := range []int{28, 31, 34} {
		s := newScene(sdk)
		s.coldStart(sdk)
		r := s.analyze(t)
		equal(t, "app", [2]string{r.App.Names[0], string(r.App.Source)}, [2]string{app, "startup"})
		f := wantFinding(t, r, "startup", "cold start of com.example at 0.100 s took 2000 ms", "Database.open (900 ms), Fonts.load (500 ms)")
		equal(t, "severity", f.Severity, analysis.High)
		equal(t, "worst finding", r.Findings[0].ID, "startup")
		for _, id := range findingIDs(r) {
			if id == "slow_frame" || id == "long_slice" || id == "slow_binder_call" {
				t.Errorf("a %s finding tells of the startup again", id)
			}
		}
		launch := r.Startup.Launches[0]
		var sum analysis.Duration
		for _, phase := range launch.Phases {
			sum += phase.Dur
		}
		equal(t, "the phases' sum", sum, launch.Dur)
		equal(t, "first phases", [2]string{launch.Phases[0].Name, launch.Phases[1].Name}, [2]string{"before the app ran", "bindApplication"})
		classes := launch.Slices[6]
		equal(t, "class loads", fmt.Sprintf("%s %d %v", classes.Name, classes.Count, classes.Self), "class loading 60 60.0 ms")
	}
}

func TestTimesToDisplay(t *testing.T) {
	s := newScene(34)
	s.coldStart(34)
	r := s.analyze(t, app)
	wantMetrics(t, r, analysis.Metrics{"startup.duration_ms": 2000, "startup.initial_display_ms": 1990, "startup.running_ms": 1938, "startup.count": 1})
	wantUnmeasured(t, r, "startup.full_display_ms")

	s = newScene(34)
	s.coldStart(34)
	s.frame(2, 2500, 2510, tracegen.JankNone)
	slice(s.main, 3000, 3001, "reportFullyDrawn() for ComponentActivity")
	s.frame(3, 3010, 3020, tracegen.JankNone)
	wantMetrics(t, s.analyze(t, app), analysis.Metrics{"startup.full_display_ms": 2920})
}

func TestALaunchThatOutlastsTheTraceHasNoDuration(t *testing.T) {
	s := newScene(34)
	s.system.AsyncBegin(at(9000), "launching: "+app, 1)
	s.main.Begin(at(9100), "bindApplication")
	r := s.analyze(t, app)
	wantFinding(t, r, "startup", "had not finished when the trace ended, 1000 ms later", "bindApplication (900 ms)")
	wantUnmeasured(t, r, "startup.duration_ms")
}

func TestAWarmStartIsNotBlamedOnTheSleepBeforeIt(t *testing.T) {
	s := newScene(34)
	run(s.main, 10, 20)
	s.system.Launch(at(1000), 300*tracegen.Ms, 34, app, "warm")
	slice(s.main, 1200, 1290, "activityStart")
	run(s.main, 1200, 1300)
	launch := s.analyze(t, app).Startup.Launches[0]
	equal(t, "states", *launch.States, analysis.States{Running: 100 * ms})
	equal(t, "before the app ran", launch.Phases[0].Dur, 200*ms)
}

func TestChoosingTheApp(t *testing.T) {
	const runner = "com.example.test"
	tests := map[string]struct {
		configured, requested []string
		launches              bool
		want                  string
	}{
		"requested":                {[]string{runner}, []string{app}, false, "[com.example] requested, pids [100 300], others []"},
		"configured":               {[]string{runner}, nil, true, "[com.example.test] config, pids [200], others [com.example]"},
		"configured and launched":  {[]string{runner, app}, nil, true, "[com.example] config, pids [100 300], others [com.example.test]"},
		"configured but not there": {[]string{"com.gone"}, nil, true, "[com.example] startup, pids [100 300], others []"},
		"wildcard":                 {[]string{"*"}, nil, false, "none"},
	}
	for name, test := range tests {
		s := newScene(34)
		s.Config(tracegen.ConfigOf([]string{"linux.ftrace"}, test.configured...))
		s.Process(200, runner)
		s.Process(300, app+":sync")
		if test.launches {
			s.coldStart(34)
		}
		got := "none"
		if chosen := s.analyze(t, test.requested...).App; chosen != nil {
			var pids []int
			for _, process := range chosen.Processes {
				pids = append(pids, process.Pid)
			}
			got = fmt.Sprintf("%v %s, pids %v, others %v", chosen.Names, chosen.Source, pids, chosen.Others)
		}
		equal(t, name, got, test.want)
	}
}

func TestAnAppThatIsNotInTheTraceMeasuresNothing(t *testing.T) {
	s := newScene(34)
	s.coldStart(34)
	r := s.analyze(t, "com.exampel")
	wantUnmeasured(t, r, "startup.duration_ms", "frames.jank_pct", "cpu.app_ms", "binder.count", "contention.monitor_ms", "slices.long_count", "lifecycle.death_count")
}
