package contention_test

import (
	"strings"
	"testing"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics/contention"
	"github.com/capture/capture/internal/model/r8"
	"github.com/capture/capture/internal/testkit/scene"
)

const (
	heldInLoad = "monitor contention with owner worker (102) at void a.b.c(int)(B.java:12) waiters=0 blocking from int a.b.d()(B.java:40)"
	bareWait   = "Lock contention on a monitor lock (owner tid: 102)"
)

var resultOf = analysis.ResultOf[*contention.Result]

func TestEveryLockWaitCountsOnce(t *testing.T) {
	s := scene.New(34)
	scene.Slice(s.Render, 100, 400, heldInLoad)
	scene.Slice(s.Render, 101, 102, "Lock contention on thread list lock (owner tid: 0)")
	scene.Slice(s.Render, 103, 200, bareWait)
	scene.Slice(s.Render, 200, 399, bareWait)
	scene.Slice(s.Render, 500, 600, bareWait)
	scene.Slice(s.Render, 700, 750, "monitor contention with owner worker (102) waiters=1 blocking from int a.b.d()(B.java:40)")
	s.Render.Begin(scene.At(9900), bareWait)
	scene.Slice(s.Main, 800, 820, "Lock contention on InternTable lock (owner tid: 102)")
	scene.Slice(s.Server, 100, 130, "monitor contention with owner main (50) at void s.T.u()(T.java:1) waiters=0 blocking from void s.T.v()(T.java:2)")
	r := s.Analyze(t, scene.App)
	scene.WantMetrics(t, r, metric.Values{
		"contention.monitor_count": 4, "contention.monitor_ms": 550, "contention.runtime_lock_ms": 20,
		"contention.main_thread_count": 1, "contention.main_thread_ms": 20,
	})
	scene.Equal(t, "the main thread's lock comes first", resultOf(r).Locks[0].Name, "InternTable lock")
	scene.Equal(t, "then the longest", resultOf(r).Locks[1].Method, "a.b.c")
	scene.Equal(t, "its owner", resultOf(r).Locks[1].Owners[0].Thread, "worker")
	scene.Equal(t, "elsewhere", resultOf(r).Elsewhere.Monitors, contention.LockTotals{Count: 1, Total: 30 * scene.Ms, Max: 30 * scene.Ms, OwnerKnown: 1})
	scene.WantFinding(t, r, "main_thread_lock", "20.0 ms (100%) went to waiting for ART's InternTable lock held by worker")
	scene.WantFinding(t, r, "monitor_contention", "550 ms in 4 monitor waits", "b.c (B.java:12)")
}

func TestADeadlockEndsItsChain(t *testing.T) {
	s := scene.New(34)
	s.Worker.Begin(scene.At(99), "Lock contention on a monitor lock (owner tid: 100)")
	s.Main.Begin(scene.At(100), heldInLoad)
	f := scene.WantFinding(t, s.Analyze(t, scene.App), "main_thread_lock", "9900 ms", "held by worker, which waited for a Java lock held by the main thread", "a deadlock")
	scene.Equal(t, "severity", f.Severity, finding.High)
}

func TestAMappingRestoresNames(t *testing.T) {
	mapping, err := r8.Read("mapping.txt", strings.NewReader("com.example.Cache -> a.b:\n    10:14:void load(int):70:74 -> c\n    int size() -> d\n"))
	if err != nil {
		t.Fatal(err)
	}
	s := scene.New(34)
	scene.Slice(s.Main, 100, 400, heldInLoad)
	r := s.AnalyzeWith(t, analysis.Options{Apps: []string{scene.App}, Mapping: mapping})
	lock := resultOf(r).Locks[0]
	scene.Equal(t, "methods", [2]string{lock.Method, lock.WaiterMethod}, [2]string{"com.example.Cache.load", "com.example.Cache.size"})
	scene.WantFinding(t, r, "main_thread_lock", "Cache.load (B.java:72)")
}

func TestContentionThatWasNotTracedIsNotZero(t *testing.T) {
	s := scene.New(34)
	scene.Slice(s.Main, 100, 101, "work")
	scene.WantUnmeasured(t, s.Analyze(t, scene.App), "contention.monitor_count")

	s = scene.New(34)
	scene.Slice(s.Main, 100, 101, "work")
	scene.Slice(s.Worker, 200, 201, "VerifyClass a.B")
	scene.WantMetrics(t, s.Analyze(t, scene.App), metric.Values{"contention.monitor_count": 0})
}

func TestMonitorWaitsThatPerfettoDrops(t *testing.T) {
	r := scene.AnalyzePublic(t, "a16-cf-lock-contention", "com.example.perfetto.lockcontention")
	scene.WantFinding(t, r, "monitor_contention", "68.5 s in 54 monitor waits", "LockActivity")
}

func TestOwnersWithoutKernelTidsOnAndroid12(t *testing.T) {
	monitors := resultOf(scene.AnalyzePublic(t, "a12-pixel4-startup-cold")).Elsewhere.Monitors
	scene.Equal(t, "waits and known owners", [2]int{monitors.Count, monitors.OwnerKnown}, [2]int{60, 60})
}

func TestOtherProcessesLocksAreInOrderOfTime(t *testing.T) {
	s := scene.New(34)
	scene.Slice(s.Main, 10, 20, heldInLoad)
	scene.Slice(s.System, 100, 101, "monitor contention with owner binder:50_1 (51) at void s.T.brief()(T.java:1) waiters=0 blocking from void s.T.v()(T.java:2)")
	scene.Slice(s.Server, 200, 360, "monitor contention with owner main (50) at void s.T.slow()(T.java:3) waiters=0 blocking from void s.T.v()(T.java:2)")
	scene.Equal(t, "the costliest", resultOf(s.Analyze(t, scene.App)).Elsewhere.Locks[0].Method, "s.T.slow")
}
