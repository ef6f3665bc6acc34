package finding_test

import (
	"fmt"
	"testing"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

func stall(s scene.Scene, at, millis float64) { scene.Work(s.Main, at, at+millis, "load") }

func frame(s scene.Scene, at, millis float64) {
	s.Frame(int64(at), at, at+millis, tracegen.JankApp)
	scene.Work(s.Main, at, at+millis-2, "bind")
}

func touch(s scene.Scene, at, millis float64) {
	scene.Slice(s.Main, at, at+millis, fmt.Sprintf("deliverInputEvent src=0x1002 eventTimeNano=%d id=0x1", scene.At(at)))
}

func call(s scene.Scene, at, millis float64) {
	s.Main.Binder(scene.At(at), scene.At(at+millis)-scene.At(at), s.Server)
}

func start(kind string) func(scene.Scene, float64, float64) {
	return func(s scene.Scene, at, millis float64) {
		s.System.Launch(scene.At(at), scene.At(at+millis)-scene.At(at), 34, scene.App, kind)
		scene.Work(s.Main, at+1, at+millis-1, "activityResume")
	}
}

func load(s scene.Scene, at, millis float64) {
	start("cold")(s, at, 50)
	s.Frame(1, at+45, at+50, tracegen.JankNone)
	scene.Slice(s.Main, at+50+millis, at+51+millis, "reportFullyDrawn() for com.example/.Main")
}

func journey(s scene.Scene, at, millis float64) {
	s.Main.AsyncSlice(scene.At(at), scene.At(at+millis)-scene.At(at), "L<ACTION_ROTATE_SCREEN>")
}

// severityOf is "" if the scene has no finding of the kind.
func severityOf(t *testing.T, s scene.Scene, id finding.ID) finding.Severity {
	t.Helper()
	for _, f := range s.Analyze(t, scene.App).Findings {
		if f.ID == id {
			return f.Severity
		}
	}
	return ""
}

func TestOneEpisodeIsGradedByItsLength(t *testing.T) {
	for _, test := range []struct {
		id   finding.ID
		play func(s scene.Scene, at, millis float64)
		// from has the times from which it is low, medium and high.
		from [3]float64
	}{
		{"long_slice", stall, [3]float64{50, 100, 700}},
		{"slow_frame", frame, [3]float64{0, 50, 200}},
		{"slow_input", touch, [3]float64{50, 100, 700}},
		{"slow_binder_call", call, [3]float64{16, 100, 700}},
		{"startup", start("cold"), [3]float64{0, 500, 1500}},
		{"startup", start("warm"), [3]float64{0, 200, 600}},
		{"startup", start("hot"), [3]float64{0, 150, 450}},
		{"full_display", load, [3]float64{200, 500, 2000}},
		{"slow_journey", journey, [3]float64{200, 500, 2000}},
	} {
		severities := []finding.Severity{"", finding.Low, finding.Medium, finding.High}
		for i, limit := range test.from {
			for step, millis := range []float64{limit - 1, limit + 1} {
				if s := scene.New(34); limit > 0 {
					test.play(s, 100, millis)
					scene.Equal(t, fmt.Sprint(test.id, " of ", millis), severityOf(t, s, test.id), severities[i+step])
				}
			}
		}
	}
}

func TestStallsAddUp(t *testing.T) {
	// Each takes 36 ms, of which 20 are over its budget.
	for count, want := range map[int]finding.Severity{2: "", 3: finding.Low, 12: finding.Low, 13: finding.Medium, 99: finding.Medium, 101: finding.High} {
		s := scene.New(34)
		for i := range count {
			stall(s, float64(100+50*i), 36)
		}
		scene.Equal(t, fmt.Sprint(count, " stalls"), severityOf(t, s, "long_slice"), want)
	}
}

func TestALongerWindowNeedsMoreDelay(t *testing.T) {
	const window = 100_000 * scene.Ms
	for total, want := range map[int]finding.Severity{990: finding.Low, 1010: finding.Medium, 9900: finding.Medium, 10100: finding.High} {
		scene.Equal(t, fmt.Sprint(total, " ms"), finding.GradeTotal(units.Duration(total)*scene.Ms, window), want)
	}
}

func TestJankIsGradedByItsShareOfTheFrames(t *testing.T) {
	for _, test := range []struct {
		janky, all int
		id         finding.ID
		want       finding.Severity
	}{
		{4, 20, "slow_frame", finding.Low}, {5, 101, "jank", finding.Low}, {5, 99, "jank", finding.Medium},
		{19, 20, "jank", finding.Medium}, {20, 101, "jank", finding.Medium}, {20, 99, "jank", finding.High},
	} {
		s := scene.New(34)
		for i := range test.all {
			if at := float64(100 + 50*i); i < test.janky {
				frame(s, at, 20)
			} else {
				s.Frame(int64(at), at, at+8, tracegen.JankNone)
			}
		}
		scene.Equal(t, fmt.Sprint(test.janky, " of ", test.all), severityOf(t, s, test.id), test.want)
	}
}
