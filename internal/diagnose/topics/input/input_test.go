package input_test

import (
	"fmt"
	"testing"

	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

// send writes an event that the app takes up after wait, and handles in 4 ms.
func send(s scene.Scene, sequence int, kind string, at, wait float64) {
	message := func(thread *tracegen.Thread, at float64, verb, side, kind string) {
		scene.Slice(thread, at, at+0.1, fmt.Sprintf("%sMessage(inputChannel=1f com.example/.Main (%s), seq=%#x, type=%s)", verb, side, sequence, kind))
	}
	message(s.System, at, "send", "server", kind)
	message(s.Main, at+wait, "receive", "client", kind)
	message(s.Main, at+wait+4, "send", "client", "FINISHED")
}

func TestSlowTouchesAndWhatTheyWaitedFor(t *testing.T) {
	s := scene.New(35)
	for i := range 10 {
		at, wait := float64(500*i+100), 1.0
		if i >= 7 {
			wait = 120
			scene.Slice(s.Main, at-1, at+119, "Prefs.save")
		}
		send(s, i+1, []string{"MOTION", "0x1"}[i%2], at, wait)
		s.Frame(int64(i+1), at+wait+6, at+wait+14, tracegen.JankNone)
	}
	send(s, 99, "FOCUS", 9000, 300)
	r := s.Analyze(t, scene.App)
	scene.WantMetrics(t, r, metric.Values{
		"input.count": 10, "input.slow_count": 3, "input.wait_p50_ms": 1, "input.handled_p50_ms": 5, "input.handled_p90_ms": 124, "input.shown_p50_ms": 15,
	})
	scene.Equal(t, "findings", scene.FindingIDs(r), []string{"slow_input"})
	scene.WantFinding(t, r, "slow_input", "3 slow input events", "124 ms")
	scene.WantCause(t, r, "slow_input", "slice Prefs.save", 357)
}

func TestQuickTouchesAreNoFinding(t *testing.T) {
	s := scene.New(35)
	send(s, 1, "MOTION", 100, 12)
	r := s.Analyze(t, scene.App)
	scene.Equal(t, "findings", scene.FindingIDs(r), nil)
	scene.WantUnmeasured(t, r, "input.shown_p50_ms")
}

func TestAnOlderPhoneGivesTheTimeOnAnotherClock(t *testing.T) {
	const asleep = 40 * tracegen.Sec
	clock := func(id, ts int64) tracegen.Msg { return tracegen.Msg{}.Int(1, id).Int(2, ts) }
	s := scene.New(31)
	s.Raw(tracegen.Msg{}.Sub(6, tracegen.Msg{}.Sub(1, clock(3, scene.At(0)-asleep)).Sub(1, clock(6, scene.At(0)))))
	scene.Slice(s.Main, 180, 183, fmt.Sprintf("deliverInputEvent src=0x101 eventTimeNano=%d id=0x1", scene.At(100)-asleep))
	r := s.Analyze(t, scene.App)
	scene.WantMetrics(t, r, metric.Values{"input.wait_p50_ms": 80, "input.handled_p50_ms": 83})
	scene.WantFinding(t, r, "slow_input", "A key at 0.100 s took 83.0 ms", "cannot say why")
}
