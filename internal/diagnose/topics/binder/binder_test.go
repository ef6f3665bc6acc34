package binder_test

import (
	"testing"

	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

func TestSlowBinderCallsSayWhatTheServerDid(t *testing.T) {
	s := scene.New(34)
	s.Main.Binder(scene.At(100), 60*tracegen.Ms, s.Server)
	scene.Slice(s.Server, 101, 159, "AIDL::java::IActivityManager::broadcastIntent::server")
	scene.Slice(s.Server, 102, 152, "monitor contention with owner main (50) at void s.Am.update()(Am.java:7) waiters=0 blocking from void s.Am.send()(Am.java:9)")
	s.Main.Binder(scene.At(200), 2*tracegen.Ms, s.Server)
	s.Worker.Binder(scene.At(300), 100*tracegen.Ms, s.Server)
	s.Server.BinderReceive(scene.At(501), s.Main.BinderSend(scene.At(500), tracegen.BinderOneWay, s.Server))
	r := s.Analyze(t, scene.App)
	scene.WantMetrics(t, r, metric.Values{"binder.count": 3, "binder.main_thread_count": 2, "binder.main_thread_ms": 62, "binder.main_thread_max_ms": 60})
	scene.Equal(t, "findings", scene.FindingIDs(r), []string{"slow_binder_call"})
	scene.WantCause(t, r, "slow_binder_call", "lock Am.update (Am.java:7)", 50)
	scene.WantFinding(t, r, "slow_binder_call", "60.0 ms at 0.100 s", "binder call IActivityManager.broadcastIntent to system_server")
}
