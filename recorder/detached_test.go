package recorder_test

import (
	"strings"
	"testing"
	"time"

	"github.com/capture/capture/internal/base/pb"
	"github.com/capture/capture/internal/sim/simulator"
	"github.com/capture/capture/internal/testkit/testenv"
	"github.com/capture/capture/presets"
)

func TestTheLastFreeSessionCostsRootNoDevNull(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{Root: true})
	for range 5 {
		b.start(presets.Request{})
	}
	if output, status := b.Phone().Shell("[ -e /dev/null ] && [ ! -f /dev/null ]"); status != 0 {
		t.Errorf("/dev/null is gone %s", output)
	}
}

func TestARingThatDrainsEarlyIsSavedWhole(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{AwakeFor: pb.RingWritePeriod - 100*time.Millisecond})
	session := b.start(presets.Request{Ring: true})
	testenv.Eventually(t, "a write", func() bool { return len(b.Phone().Sessions()[0].Trace) > 0 })
	expectGood(t, b.collect(session))
}

func TestARingOutlastsAWeekSinceBoot(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{})
	b.start(presets.Request{Ring: true})
	const week, largest = 7 * 24 * 3600 * 1000, 1<<31 - 1
	if period := b.Phone().Sessions()[0].Config.GetFileWritePeriodMs(); period < 3*week || period > largest {
		t.Errorf("the period is %d ms", period)
	}
}

func TestTheLongestIDAndAnyByteOfAConfigReachPerfetto(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{ShellV1Only: true})
	b.options.ID = strings.Repeat("x", 40)
	b.start(fromText(t, `unique_session_name: "-n ' \\c \\x41 %s $T é\n\000"`))
	if got, want := b.Phone().Sessions()[0].Config.GetUniqueSessionName(), "-n ' \\c \\x41 %s $T é\n\x00"; got != want {
		t.Errorf("perfetto got %q, want %q", got, want)
	}
}
