package heat_test

import (
	"testing"

	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

func limit(s scene.Scene, at float64, cpu, mhz int64) {
	s.Idle(0).Event(scene.At(at), 12, tracegen.Msg{}.Int(1, 300_000).Int(2, 1000*mhz).Int(3, cpu))
}

// scroll draws a frame each 100 ms, of one length for 5 s and then of another.
func scroll(before, after float64) scene.Scene {
	s := scene.New(34)
	for i := range int64(98) {
		at, dur := float64(100*i+50), before
		if at > 5000 {
			dur = after
		}
		jank := map[bool]tracegen.Jank{true: tracegen.JankApp, false: tracegen.JankNone}[dur > 16]
		s.Frame(i+1, at, at+dur, jank)
		scene.Slice(s.Main, at+1, at+dur-3, "bind")
		scene.Run(s.Main, at, at+dur-2)
	}
	return s
}

func TestACapThatSlowedFramesIsTheirCause(t *testing.T) {
	for name, throttle := range map[string]func(scene.Scene){
		"limits": func(s scene.Scene) { limit(s, 0, 0, 2400); limit(s, 5000, 0, 600) },
		"only the cap": func(s scene.Scene) {
			s.CPUFrequency(scene.At(1), 0, 2_400_000)
			limit(s, 5000, 0, 600)
		},
		"a cooling device": func(s scene.Scene) {
			s.CPUFrequency(scene.At(1), 0, 2_400_000)
			s.Idle(0).Event(scene.At(5000), 342, tracegen.Msg{}.Int(1, 7).Str(2, "thermal-cpufreq-0"))
			s.CPUFrequency(scene.At(5001), 0, 600_000)
		},
	} {
		s := scroll(10, 34)
		throttle(s)
		r := s.Analyze(t, scene.App)
		scene.Equal(t, name, scene.FindingIDs(r), []string{"capped_clock"})
		f := scene.WantFinding(t, r, "capped_clock", "from 2400 MHz to as low as 600 MHz, and 48 frames were late", "34.0 ms under the cap, and 10.0 ms without")
		scene.Equal(t, "severity", f.Severity, finding.High)
		scene.WantMetrics(t, r, metric.Values{"heat.capped_pct": 50, "heat.slowed_frame_count": 48})
	}
}

func TestACapThatSlowedNothingIsNotBlamed(t *testing.T) {
	for name, c := range map[string]struct {
		before   float64
		cpu, mhz int64
	}{"as slow before": {34, 0, 600}, "another cluster": {10, 6, 600}, "too slight a cap": {10, 0, 2000}} {
		s := scroll(c.before, 34)
		limit(s, 0, c.cpu, 2400)
		limit(s, 5000, c.cpu, c.mhz)
		r := s.Analyze(t, scene.App)
		scene.Equal(t, name, scene.FindingIDs(r), []string{"jank", "capped_clock"})
		scene.Equal(t, name, r.Findings[1].Severity, finding.Low)
	}
}

func TestACapComesBeforeTheStartupThatItSlowed(t *testing.T) {
	s := scene.New(34)
	s.ColdStart(34)
	scene.Run(s.Main, 1000, 2000)
	limit(s, 0, 0, 2400)
	limit(s, 1, 0, 600)
	r := s.Analyze(t, scene.App)
	scene.Equal(t, "findings", scene.FindingIDs(r)[:2], []string{"capped_clock", "startup"})
}

func TestHeatIsToldWithoutTheClocks(t *testing.T) {
	s := scene.New(34)
	s.Temperature(scene.At(100), "skin", 41_500)
	s.Temperature(scene.At(100), "vbat", 4_100_000)
	s.Idle(0).Event(scene.At(300), 342, tracegen.Msg{}.Int(1, 2).Str(2, "thermal-gpufreq-0"))
	r := s.Analyze(t)
	scene.Equal(t, "temperature", r.Metrics["heat.temperature_max_celsius"], 41.5)
	scene.WantUnmeasured(t, r, "heat.capped_pct")
	scene.Equal(t, "findings", scene.FindingIDs(r), []string{"capped_clock"})
	scene.WantFinding(t, r, "capped_clock", "thermal-gpufreq-0 at 0.300 s")
}
