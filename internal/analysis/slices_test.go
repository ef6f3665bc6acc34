package analysis_test

import (
	"testing"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/tracegen"
)

func TestLongSlicesAreToldOnceByName(t *testing.T) {
	s := newScene(34)
	slice(s.main, 100, 220, "onClick")
	slice(s.main, 110, 210, "sort")
	slice(s.main, 300, 360, "onClick")
	slice(s.main, 400, 420, "onScroll")
	slice(s.main, 500, 505, "onScroll")
	slice(s.worker, 100, 900, "download")
	r := s.analyze(t, app)
	wantMetrics(t, r, analysis.Metrics{"slices.long_count": 3, "slices.long_ms": 200, "slices.main_thread_max_ms": 120})
	equal(t, "findings", findingIDs(r), []string{"long_slice"})
	wantFinding(t, r, "long_slice", "onClick held the main thread for 120 ms at 0.100 s", "1 other occasion", "sort (100 ms)")
}

func TestSliceTotalsAreTheSameFromRunToRun(t *testing.T) {
	s := newScene(34)
	slice(s.main, 100, 200, "measure")
	slice(s.main, 120, 160, "measure")
	slice(s.worker, 110, 120, "measure")
	slice(s.main, 300, 310, "Choreographer#doFrame 41")
	slice(s.main, 320, 330, "Choreographer#doFrame 42")
	slice(s.main, 400, 405, "OpenDexFilesFromOat(/data/app/~~aB3==/com.example-xY9==/base.apk)")
	equal(t, "totals", s.analyze(t, app).Slices.Totals, []analysis.SliceTotal{
		{Name: "measure", Count: 3, Total: 110 * ms, Self: 110 * ms, MainSelf: 100 * ms, Max: 100 * ms},
		{Name: "Choreographer#doFrame", Count: 2, Total: 20 * ms, Self: 20 * ms, MainSelf: 20 * ms, Max: 10 * ms},
		{Name: "OpenDexFilesFromOat(base.apk)", Count: 1, Total: 5 * ms, Self: 5 * ms, MainSelf: 5 * ms, Max: 5 * ms},
	})
}

func TestUnfinishedSlices(t *testing.T) {
	stuck := newScene(34)
	stuck.main.Begin(at(8000), "onResume")
	wantFinding(t, stuck.analyze(t, app), "long_slice", "onResume held the main thread for 2000 ms", "did not end")

	lostEnd := newScene(34)
	lostEnd.main.Begin(at(100), "onResume")
	lostEnd.frame(1, 200, 232, tracegen.JankNone)
	wantMetrics(t, lostEnd.analyze(t, app), analysis.Metrics{"slices.long_count": 1, "slices.main_thread_max_ms": 30})

	died := newScene(34)
	died.main.Begin(at(100), "onResume")
	died.main.Exit(at(110))
	wantMetrics(t, died.analyze(t, app), analysis.Metrics{"slices.main_thread_max_ms": 10})
}

func TestSlowBinderCallsSayWhatTheServerDid(t *testing.T) {
	s := newScene(34)
	s.main.Binder(at(100), 60*tracegen.Ms, s.server)
	slice(s.server, 101, 159, "AIDL::java::IActivityManager::broadcastIntent::server")
	slice(s.server, 102, 152, "monitor contention with owner main (50) at void s.Am.update()(Am.java:7) waiters=0 blocking from void s.Am.send()(Am.java:9)")
	s.main.Binder(at(200), 2*tracegen.Ms, s.server)
	s.worker.Binder(at(300), 100*tracegen.Ms, s.server)
	s.server.BinderReceive(at(501), s.main.BinderSend(at(500), tracegen.BinderOneWay, s.server))
	r := s.analyze(t, app)
	wantMetrics(t, r, analysis.Metrics{"binder.count": 3, "binder.main_thread_count": 2, "binder.main_thread_ms": 62, "binder.main_thread_max_ms": 60})
	equal(t, "findings", findingIDs(r), []string{"slow_binder_call"})
	wantFinding(t, r, "slow_binder_call", "60.0 ms at 0.100 s for binder call IActivityManager.broadcastIntent to system_server",
		"The server waited 50.0 ms", "a lock in Am.update (Am.java:7) held by")
}
