package lifecycle_test

import (
	"testing"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics/lifecycle"
	"github.com/capture/capture/internal/diagnose/topics/startup"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

// respawn has the zygote start the app again, as process 110.
func respawn(s scene.Scene, when float64) *tracegen.Thread {
	again := s.Unlisted(110, 110, "main")
	s.Process(10, "zygote64").Spawn(scene.At(when), again)
	again.Rename(scene.At(when+1), scene.App)
	return again
}

var resultOf = analysis.ResultOf[*lifecycle.Result]

func TestACrashIsToldOnceWithItsRestart(t *testing.T) {
	const exception = "java.lang.IllegalStateException: no view"
	entries := map[string][]string{
		"one entry":    {"FATAL EXCEPTION: main\nProcess: com.example, PID: 100\n" + exception + "\n\tat a.b.c(B.java:1)"},
		"line by line": {"FATAL EXCEPTION: main", "Process: com.example, PID: 100", exception, "\tat a.b.c(B.java:1)"},
	}
	for name, lines := range entries {
		t.Run(name, func(t *testing.T) {
			s := scene.New(34)
			for _, line := range lines {
				s.Main.Log(scene.At(1000), tracegen.LogCrash, tracegen.Error, "AndroidRuntime", line)
			}
			s.System.Log(scene.At(1005), tracegen.LogEvents, tracegen.Info, "am_crash", `User=100 PID=0 Process Name="com.example" Flags=1 Exception="java.lang.IllegalStateException" Message="no view"`)
			s.Process(300, "com.other").Log(scene.At(1100), tracegen.LogCrash, tracegen.Fatal, "libc", "Fatal signal 6 (SIGABRT), code -1")
			s.Main.Exit(scene.At(1200))
			respawn(s, 2000)
			r := s.Analyze(t, scene.App)
			scene.Equal(t, "findings", scene.FindingIDs(r), []string{"crash"})
			scene.WantFinding(t, r, "crash", "com.example (100) crashed at 1.000 s: "+exception+".", "restarted at 2.000 s as process 110")
			scene.WantMetrics(t, r, metric.Values{"lifecycle.crash_count": 1, "lifecycle.death_count": 1, "lifecycle.anr_count": 0})
		})
	}
}

func TestNativeCrashes(t *testing.T) {
	logged := scene.New(34)
	logged.Worker.Log(scene.At(1000), tracegen.LogCrash, tracegen.Fatal, "libc", "Fatal signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0 in tid 102 (worker)")
	scene.WantFinding(t, logged.Analyze(t, scene.App), "crash", "signal 11 (SIGSEGV)")

	dumped := scene.New(34)
	dumper := dumped.Unlisted(120, 120, "worker")
	dumped.Worker.Spawn(scene.At(1000), dumper)
	dumper.Rename(scene.At(1001), "crash_dump64")
	dumped.Main.Exit(scene.At(1400))
	scene.WantFinding(t, dumped.Analyze(t, scene.App), "crash", "at 1.000 s: a fatal signal")
}

func TestAnANRIsExplainedByTheMainThread(t *testing.T) {
	const reason = "Input dispatching timed out"
	reports := map[string]func(scene.Scene){
		"counters": func(s scene.Scene) {
			s.System.Counter(scene.At(7000), "ErrorId:com.example 100#f00d", 1)
			s.System.Counter(scene.At(7000), "Subject(for ErrorId f00d):"+reason, 1)
		},
		"logs": func(s scene.Scene) {
			s.System.Log(scene.At(7000), tracegen.LogEvents, tracegen.Info, "am_anr", `User=0 pid=100 Package Name="com.example" Flags=1 reason="`+reason+`"`)
			s.System.Log(scene.At(9000), tracegen.LogSystem, tracegen.Error, "ActivityManager", "ANR in com.example (com.example/.Main)\nPID: 100\nReason: "+reason+"\nLoad: 1")
		},
	}
	for name, report := range reports {
		t.Run(name, func(t *testing.T) {
			s := scene.New(34)
			scene.Slice(s.Main, 1900, 8000, "onClick")
			scene.Slice(s.Main, 1950, 7900, "monitor contention with owner worker (102) at void a.b.c(int)(B.java:12) waiters=0 blocking from int a.b.d()(B.java:40)")
			report(s)
			r := s.Analyze(t, scene.App)
			scene.Equal(t, "worst finding", r.Findings[0].ID, "anr")
			scene.WantFinding(t, r, "anr", "(ANR) at 7.000 s", reason, "waited in onClick for the lock in b.c (B.java:12) held by worker")
			scene.WantCause(t, r, "anr", "lock b.c (B.java:12)", 5000)
			scene.WantMetrics(t, r, metric.Values{"lifecycle.anr_count": 1})
		})
	}
}

func TestDeaths(t *testing.T) {
	tests := map[string]struct {
		die  func(scene.Scene)
		want string
	}{
		"freed":        {func(s scene.Scene) { s.Main.Exit(scene.At(500)) }, "died at 0.500 s."},
		"its last run": {func(s scene.Scene) { s.Main.Run(scene.At(490), 10*tracegen.Ms, 0, tracegen.Dead) }, "died at 0.500 s."},
		"low memory": {func(s scene.Scene) {
			scene.Slice(s.Process(20, "lmkd"), 400, 401, "lmk,100,3,0,0")
			s.Main.Exit(scene.At(500))
		}, "killed to free memory"},
		"the system": {func(s scene.Scene) {
			s.System.Log(scene.At(400), tracegen.LogSystem, tracegen.Info, "ActivityManager", "Killing 100:com.example/u0a1 (adj 0): excessive cpu")
			s.Main.Exit(scene.At(500))
		}, "killed by the system: excessive cpu"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := scene.New(34)
			test.die(s)
			scene.WantFinding(t, s.Analyze(t, scene.App), "death", "com.example (100)", test.want)
		})
	}
}

func TestTheStopBeforeAColdStartIsNoFinding(t *testing.T) {
	s := scene.New(34)
	scene.Run(s.Main, 400, 499)
	s.Main.Exit(scene.At(500))
	s.System.Launch(scene.At(1000), 300*tracegen.Ms, 34, scene.App, "cold")
	scene.Slice(respawn(s, 1010), 1100, 1110, "bindApplication")
	r := s.Analyze(t, scene.App)
	scene.Equal(t, "findings", scene.FindingIDs(r), []string{"startup"})
	scene.Equal(t, "the launch's process", analysis.ResultOf[*startup.Result](r).Launches[0].Pid, 110)
	scene.Equal(t, "events", [2]lifecycle.Kind{resultOf(r).Events[0].Kind, resultOf(r).Events[1].Kind}, [2]lifecycle.Kind{lifecycle.Died, lifecycle.Restarted})
	scene.WantMetrics(t, r, metric.Values{"lifecycle.death_count": 0})
	scene.WantUnmeasured(t, r, "lifecycle.crash_count")
}
