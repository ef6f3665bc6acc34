package analysis_test

import (
	"strings"
	"testing"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/r8"
	"github.com/capture/capture/internal/tracegen"
)

const (
	heldInLoad = "monitor contention with owner worker (102) at void a.b.c(int)(B.java:12) waiters=0 blocking from int a.b.d()(B.java:40)"
	bareWait   = "Lock contention on a monitor lock (owner tid: 102)"
)

func TestEveryLockWaitCountsOnce(t *testing.T) {
	s := newScene(34)
	slice(s.render, 100, 400, heldInLoad)
	slice(s.render, 101, 102, "Lock contention on thread list lock (owner tid: 0)")
	slice(s.render, 103, 200, bareWait)
	slice(s.render, 200, 399, bareWait)
	slice(s.render, 500, 600, bareWait)
	slice(s.render, 700, 750, "monitor contention with owner worker (102) waiters=1 blocking from int a.b.d()(B.java:40)")
	s.render.Begin(at(9900), bareWait)
	slice(s.main, 800, 820, "Lock contention on InternTable lock (owner tid: 102)")
	slice(s.server, 100, 130, "monitor contention with owner main (50) at void s.T.u()(T.java:1) waiters=0 blocking from void s.T.v()(T.java:2)")
	r := s.analyze(t, app)
	wantMetrics(t, r, analysis.Metrics{
		"contention.monitor_count": 4, "contention.monitor_ms": 550, "contention.runtime_lock_ms": 20,
		"contention.main_thread_count": 1, "contention.main_thread_ms": 20,
	})
	equal(t, "the main thread's lock comes first", r.Contention.Locks[0].Name, "InternTable lock")
	equal(t, "then the longest", r.Contention.Locks[1].Method, "a.b.c")
	equal(t, "its owner", r.Contention.Locks[1].Owners[0].Thread, "worker")
	equal(t, "elsewhere", r.Contention.Elsewhere.Monitors, analysis.LockTotals{Count: 1, Total: 30 * ms, Max: 30 * ms, OwnerKnown: 1})
	wantFinding(t, r, "main_thread_lock", "lost 20.0 ms in 1 wait for ART's InternTable lock", "held by worker (102)")
	wantFinding(t, r, "monitor_contention", "550 ms in 4 monitor waits, none on the main thread", "b.c (B.java:12)")
}

func TestABusyLockIsNotMistakenForAChainOfLocks(t *testing.T) {
	s := newScene(34)
	slice(s.main, 100, 400, heldInLoad)
	slice(s.worker, 105, 450, "Lock contention on a monitor lock (owner tid: 101)")
	wantFinding(t, s.analyze(t, app), "main_thread_lock", "held by worker (102), which passed it on")
}

func TestADeadlockEndsItsChain(t *testing.T) {
	s := newScene(34)
	s.worker.Begin(at(99), "Lock contention on a monitor lock (owner tid: 100)")
	s.main.Begin(at(100), heldInLoad)
	f := wantFinding(t, s.analyze(t, app), "main_thread_lock", "9900 ms", "held by worker (102), which was itself waiting for a lock of its waiter: a deadlock")
	equal(t, "severity", f.Severity, analysis.High)
}

func TestAMappingRestoresNames(t *testing.T) {
	mapping, err := r8.Read("mapping.txt", strings.NewReader("com.example.Cache -> a.b:\n    10:14:void load(int):70:74 -> c\n    int size() -> d\n"))
	if err != nil {
		t.Fatal(err)
	}
	s := newScene(34)
	slice(s.main, 100, 400, heldInLoad)
	r := s.analyzeWith(t, analysis.Options{Apps: []string{app}, Mapping: mapping})
	lock := r.Contention.Locks[0]
	equal(t, "methods", [2]string{lock.Method, lock.WaiterMethod}, [2]string{"com.example.Cache.load", "com.example.Cache.size"})
	wantFinding(t, r, "main_thread_lock", "Cache.load (B.java:72)")
}

func TestContentionThatWasNotTracedIsNotZero(t *testing.T) {
	s := newScene(34)
	slice(s.main, 100, 101, "work")
	wantUnmeasured(t, s.analyze(t, app), "contention.monitor_count")

	s = newScene(34)
	slice(s.main, 100, 101, "work")
	s.Config(tracegen.Msg{}.Sub(2, tracegen.Msg{}.Sub(1, tracegen.Msg{}.Str(1, "linux.ftrace").Sub(100, tracegen.Msg{}.Str(2, "dalvik")))))
	wantMetrics(t, s.analyze(t, app), analysis.Metrics{"contention.monitor_count": 0})
}
