package analysis_test

import (
	"testing"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/tracegen"
)

// respawn has the zygote start the app again, as process 110.
func (s scene) respawn(when float64) *tracegen.Thread {
	again := s.Unlisted(110, 110, "main")
	s.Process(10, "zygote64").Spawn(at(when), again)
	again.Rename(at(when+1), app)
	return again
}

func TestACrashIsToldOnceWithItsRestart(t *testing.T) {
	const exception = "java.lang.IllegalStateException: no view"
	entries := map[string][]string{
		"one entry":    {"FATAL EXCEPTION: main\nProcess: com.example, PID: 100\n" + exception + "\n\tat a.b.c(B.java:1)"},
		"line by line": {"FATAL EXCEPTION: main", "Process: com.example, PID: 100", exception, "\tat a.b.c(B.java:1)"},
	}
	for name, lines := range entries {
		t.Run(name, func(t *testing.T) {
			s := newScene(34)
			for _, line := range lines {
				s.main.Log(at(1000), tracegen.LogCrash, tracegen.Error, "AndroidRuntime", line)
			}
			s.system.Log(at(1005), tracegen.LogEvents, tracegen.Info, "am_crash", `User=100 PID=0 Process Name="com.example" Flags=1 Exception="java.lang.IllegalStateException" Message="no view"`)
			s.Process(300, "com.other").Log(at(1100), tracegen.LogCrash, tracegen.Fatal, "libc", "Fatal signal 6 (SIGABRT), code -1")
			s.main.Exit(at(1200))
			s.respawn(2000)
			r := s.analyze(t, app)
			equal(t, "findings", findingIDs(r), []string{"crash"})
			wantFinding(t, r, "crash", "com.example (100) crashed at 1.000 s: "+exception+".", "restarted at 2.000 s as process 110")
			wantMetrics(t, r, analysis.Metrics{"lifecycle.crash_count": 1, "lifecycle.death_count": 1, "lifecycle.anr_count": 0})
		})
	}
}

func TestNativeCrashes(t *testing.T) {
	logged := newScene(34)
	logged.worker.Log(at(1000), tracegen.LogCrash, tracegen.Fatal, "libc", "Fatal signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0 in tid 102 (worker)")
	wantFinding(t, logged.analyze(t, app), "crash", "signal 11 (SIGSEGV)")

	dumped := newScene(34)
	dumper := dumped.Unlisted(120, 120, "worker")
	dumped.worker.Spawn(at(1000), dumper)
	dumper.Rename(at(1001), "crash_dump64")
	dumped.main.Exit(at(1400))
	wantFinding(t, dumped.analyze(t, app), "crash", "at 1.000 s: a fatal signal")
}

func TestAnANRIsExplainedByTheMainThread(t *testing.T) {
	const reason = "Input dispatching timed out"
	reports := map[string]func(scene){
		"counters": func(s scene) {
			s.system.Counter(at(7000), "ErrorId:com.example 100#f00d", 1)
			s.system.Counter(at(7000), "Subject(for ErrorId f00d):"+reason, 1)
		},
		"logs": func(s scene) {
			s.system.Log(at(7000), tracegen.LogEvents, tracegen.Info, "am_anr", `User=0 pid=100 Package Name="com.example" Flags=1 reason="`+reason+`"`)
			s.system.Log(at(9000), tracegen.LogSystem, tracegen.Error, "ActivityManager", "ANR in com.example (com.example/.Main)\nPID: 100\nReason: "+reason+"\nLoad: 1")
		},
	}
	for name, report := range reports {
		t.Run(name, func(t *testing.T) {
			s := newScene(34)
			slice(s.main, 1900, 8000, "onClick")
			slice(s.main, 1950, 7900, heldInLoad)
			report(s)
			r := s.analyze(t, app)
			equal(t, "worst finding", r.Findings[0].ID, "anr")
			wantFinding(t, r, "anr", "(ANR) at 7.000 s: "+reason+".", "waited 5000 ms in onClick for a lock in b.c (B.java:12) held by worker (102)")
			wantMetrics(t, r, analysis.Metrics{"lifecycle.anr_count": 1})
		})
	}
}

func TestDeaths(t *testing.T) {
	tests := map[string]struct {
		die  func(scene)
		want string
	}{
		"freed":        {func(s scene) { s.main.Exit(at(500)) }, "died at 0.500 s."},
		"its last run": {func(s scene) { s.main.Run(at(490), 10*tracegen.Ms, 0, tracegen.Dead) }, "died at 0.500 s."},
		"low memory": {func(s scene) {
			slice(s.Process(20, "lmkd"), 400, 401, "lmk,100,3,0,0")
			s.main.Exit(at(500))
		}, "killed to free memory"},
		"the system": {func(s scene) {
			s.system.Log(at(400), tracegen.LogSystem, tracegen.Info, "ActivityManager", "Killing 100:com.example/u0a1 (adj 0): excessive cpu")
			s.main.Exit(at(500))
		}, "killed by the system: excessive cpu"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := newScene(34)
			test.die(s)
			wantFinding(t, s.analyze(t, app), "death", "com.example (100)", test.want)
		})
	}
}

func TestTheStopBeforeAColdStartIsNoFinding(t *testing.T) {
	s := newScene(34)
	run(s.main, 400, 499)
	s.main.Exit(at(500))
	s.system.Launch(at(1000), 300*tracegen.Ms, 34, app, "cold")
	slice(s.respawn(1010), 1100, 1110, "bindApplication")
	r := s.analyze(t, app)
	equal(t, "findings", findingIDs(r), []string{"startup"})
	equal(t, "the launch's process", r.Startup.Launches[0].Pid, 110)
	equal(t, "events", [2]analysis.LifeEventKind{r.Lifecycle.Events[0].Kind, r.Lifecycle.Events[1].Kind}, [2]analysis.LifeEventKind{analysis.Died, analysis.Restarted})
	wantMetrics(t, r, analysis.Metrics{"lifecycle.death_count": 0})
	wantUnmeasured(t, r, "lifecycle.crash_count")
}
