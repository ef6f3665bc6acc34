package battery_test

import (
	"fmt"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

const ours, theirs = 10100, 10200

func minute(n float64) int64 { return scene.At(n * 60_000) }

// hour is a scene that long, with another app.
func hour() scene.Scene {
	s := scene.New(34)
	s.Packages(tracegen.Package{Name: scene.App, UID: ours}, tracegen.Package{Name: "com.other", UID: theirs})
	s.System.Instant(minute(60), "end")
	return s
}

func atom(s scene.Scene, at float64, number protowire.Number, uid int64, fields tracegen.Msg) {
	body := append(tracegen.Msg{}.Sub(1, tracegen.Msg{}.Int(1, uid)), fields...)
	s.Packet(minute(at), 84, tracegen.Msg{}.Sub(1, tracegen.Msg{}.Sub(number, body)).Int(2, minute(at)))
}

func wakelock(s scene.Scene, at float64, uid int64, tag string, isTaken bool) {
	atom(s, at, 10, uid, tracegen.Msg{}.Int(2, 1).Str(3, tag).Bool(4, isTaken))
}

func TestDischargeIsApartFromCharging(t *testing.T) {
	s := hour()
	for i, percent := range []int64{100, 80, 65, 65, 90, 100, 100} {
		s.Battery(minute(float64(10*i)), tracegen.Battery{ChargeUAh: percent * 40_000, Percent: float32(percent)})
	}
	for i, at := range []float64{20, 26} {
		s.Idle(0).Event(minute(at), 113, tracegen.Msg{}.Str(1, "timekeeping_freeze").Int(2, int64(i)).Bool(3, i == 0))
	}
	r := s.Analyze(t, scene.App)
	scene.WantMetrics(t, r, metric.Values{"battery.discharge_pct": 35, "battery.discharge_mah": 1400, "battery.discharge_ma": 2100, "battery.awake_pct": 90})
	scene.WantUnmeasured(t, r, "battery.wakelock_ms", "battery.job_count")
	scene.Equal(t, "findings", scene.FindingIDs(r), nil)
}

func TestAtomsSayWhichAppKeptTheDeviceAwake(t *testing.T) {
	s := hour()
	wakelock(s, 5, ours, "upload", false) // it was taken before the trace
	wakelock(s, 10, ours, "upload", true)
	wakelock(s, 11, ours, "upload", true)
	wakelock(s, 12, ours, "upload", false)
	wakelock(s, 30, ours, "upload", false)
	wakelock(s, 20, theirs, "music", true)
	atom(s, 1, 10, ours, tracegen.Msg{}.Int(2, 10).Str(3, "keeps the screen on").Int(4, 1))
	for i := range 120 {
		atom(s, float64(i)/2, 35, ours, tracegen.Msg{}.Str(2, "poll"))
	}
	r := s.Analyze(t, scene.App)
	scene.WantMetrics(t, r, metric.Values{"battery.wakelock_ms": 25 * 60_000, "battery.wakelock_count": 3, "battery.alarm_count": 120})
	scene.WantFinding(t, r, "long_wakelock", "upload of com.example kept the device awake for 25 min of 60 min")
	scene.WantFinding(t, r, "frequent_wakeups", "The alarm poll of com.example went off 120 times", "every 30 s")
	if last := r.Findings[len(r.Findings)-1]; len(r.Findings) != 3 || last.Severity != finding.Low || last.Culprits[0] != "com.othermusic" {
		t.Errorf("%+v", r.Findings)
	}
}

func TestAWakelockIsTheAppsOnlyIfTheTraceSaysSo(t *testing.T) {
	for _, isNamed := range []bool{true, false} {
		s := hour()
		s.System.Print(minute(1), "G|50|WakeLocks|sync|7")
		s.System.Event(minute(1), 404, tracegen.Msg{}.Str(1, "PowerManagerService.WakeLocks"))
		s.System.Print(minute(2), fmt.Sprintf("G|50|JobScheduler|*job*<%d>com.example/.Job#4|0", ours))
		s.System.Print(minute(3), "H|50|JobScheduler|0")
		want := "sync, whose app the trace does not name,"
		if isNamed {
			s.System.Print(minute(2), fmt.Sprintf(`N|50|battery_stats.longwake|+longwake=%d:"sync"`, ours))
			want = "sync of com.example"
		}
		r := s.Analyze(t, scene.App)
		scene.Equal(t, "findings", scene.FindingIDs(r), []string{"long_wakelock"})
		scene.WantFinding(t, r, "long_wakelock", want, "59 min")
		scene.WantMetrics(t, r, metric.Values{"battery.job_ms": 60_000})
		if _, ok := r.Metrics["battery.wakelock_ms"]; ok != isNamed {
			t.Errorf("%v", r.Metrics)
		}
	}
}

func TestAWakelockWithTheScreenOnIsNoFinding(t *testing.T) {
	s := hour()
	s.System.Counter(minute(0), "ScreenState", 2)
	wakelock(s, 1, ours, "video", true)
	scene.Equal(t, "findings", scene.FindingIDs(s.Analyze(t, scene.App)), nil)
}

func TestEveryKindOfSuspendCounts(t *testing.T) {
	for name, c := range map[string]struct {
		sdk   int
		sleep func(s scene.Scene, ts, dur int64)
	}{
		"to idle": {34, func(s scene.Scene, ts, dur int64) { s.SuspendStep(ts, dur, "timekeeping_freeze") }},
		"deep":    {34, func(s scene.Scene, ts, dur int64) { s.SuspendStep(ts, dur, "syscore_resume") }},
		"minimal": {34, func(s scene.Scene, ts, dur int64) {
			s.Idle(0).Event(ts, 481, tracegen.Msg{}.Bool(1, true))
			s.Idle(0).Event(ts+dur, 481, tracegen.Msg{}.Bool(1, false))
		}},
		"steps without names":          {30, func(s scene.Scene, ts, dur int64) { s.SuspendStep(ts, dur, "") }},
		"steps that do not tell of it": {34, func(s scene.Scene, ts, _ int64) { s.SuspendStep(ts, 1000, "syscore_resume") }},
	} {
		t.Run(name, func(t *testing.T) {
			s := scene.New(c.sdk)
			s.System.Instant(minute(60), "end")
			c.sleep(s, minute(10), minute(55)-minute(10))
			s.ClocksAfterSleep(minute(0), 0)
			s.ClocksAfterSleep(minute(60), minute(55)-minute(10))
			scene.WantMetrics(t, s.Analyze(t), metric.Values{"battery.awake_pct": 25, "battery.suspended_ms": 45 * 60_000})
		})
	}
}

func TestSleepThatCannotBeToldIsNotMeasured(t *testing.T) {
	s := hour()
	s.SuspendStep(minute(10), minute(40)-minute(10), "")
	wakelock(s, 1, ours, "upload", true)
	scene.WantUnmeasured(t, s.Analyze(t), "battery.awake_pct")

	s.ClocksAfterSleep(minute(0), 0)
	s.ClocksAfterSleep(minute(60), minute(40)-minute(10))
	scene.WantUnmeasured(t, s.AnalyzeWith(t, analysis.Options{Window: scene.Between(0, 20*time.Minute)}), "battery.awake_pct")
}

func TestAdjoiningWindowsAddUp(t *testing.T) {
	s := hour()
	s.SuspendStep(minute(10), minute(20)-minute(10), "syscore_resume")
	wakelock(s, 30, ours, "upload", true)
	wakelock(s, 40, ours, "upload", false)
	for _, edge := range []time.Duration{12 * time.Minute, 33 * time.Minute} {
		sums := metric.Values{}
		for _, window := range []trace.Window{scene.Between(0, edge), scene.Between(edge, time.Hour)} {
			r := s.AnalyzeWith(t, analysis.Options{Apps: []string{scene.App}, Window: window})
			for _, name := range []string{"battery.suspended_ms", "battery.wakelock_ms", "battery.wakelock_count"} {
				sums[name] += r.Metrics[name]
			}
		}
		scene.Equal(t, "sums", sums, metric.Values{"battery.suspended_ms": 600_000, "battery.wakelock_ms": 600_000, "battery.wakelock_count": 1})
	}
}

func TestADriversWakeupSource(t *testing.T) {
	s := hour()
	s.Idle(0).Event(minute(5), 405, tracegen.Msg{}.Str(1, "wlan_rx"))
	s.Idle(0).Event(minute(10), 404, tracegen.Msg{}.Str(1, "wlan_rx"))
	s.Idle(0).Event(minute(40), 405, tracegen.Msg{}.Str(1, "wlan_rx"))
	scene.WantFinding(t, s.Analyze(t, scene.App), "long_wakelock", "The kernel's wakeup source wlan_rx kept the device awake for 30 min")
}
