package clock_test

import (
	"testing"
	"time"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/clock"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/testkit/scene"
)

func inScope(t *testing.T, s scene.Scene, window trace.Window, look func(*analysis.Scope)) {
	t.Helper()
	inspect := func(scope *analysis.Scope, _ *analysis.Report) { look(scope) }
	s.AnalyzeWith(t, analysis.Options{Window: window, Inspect: inspect})
}

func TestTheMeanFrequencyLeavesOutTheTimeOff(t *testing.T) {
	at := func(mhz float64, seconds units.Duration, share units.Percent) clock.Residency {
		return clock.Residency{MHz: mhz, Time: seconds * units.Second, Share: share}
	}
	for name, c := range map[string]struct {
		window trace.Window
		want   *clock.Frequency
	}{
		"the whole trace": {want: &clock.Frequency{
			MeanMHz: 1250, Residency: []clock.Residency{at(0, 2, 20), at(1000, 6, 60), at(2000, 2, 20)},
		}},
		"a window": {scene.Between(time.Second, 3*time.Second), &clock.Frequency{
			MeanMHz: 1500, Residency: []clock.Residency{at(1000, 1, 50), at(2000, 1, 50)},
		}},
		"only off": {window: scene.Between(4*time.Second, 6*time.Second)},
	} {
		s := scene.New(34)
		s.CPUFrequency(scene.At(0), 0, 2_000_000)
		s.CPUFrequency(scene.At(2000), 0, 1_000_000)
		s.CPUFrequency(scene.At(4000), 0, 0)
		s.CPUFrequency(scene.At(6000), 0, 1_000_000)
		var got *clock.Frequency
		inScope(t, s, c.window, func(scope *analysis.Scope) {
			got = clock.Of(scope, scope.Trace.TracksOfType(trace.CPUFrequencyTrack)[0])
		})
		scene.Equal(t, name, got, c.want)
	}
}

func TestTheHottestZoneIsAThermometer(t *testing.T) {
	s := scene.New(34)
	s.Temperature(scene.At(100), "skin", 41_500)
	s.Temperature(scene.At(100), "big", 60_000)
	s.Temperature(scene.At(200), "big", 72_250)
	s.Temperature(scene.At(300), "big", 65_000)
	s.Temperature(scene.At(100), "vbat", 4_100_000)
	var hottest *clock.Temperature
	var celsius []float64
	inScope(t, s, trace.Window{}, func(scope *analysis.Scope) {
		found, readings := clock.Hottest(scope)
		hottest = found
		for _, reading := range readings.Points {
			celsius = append(celsius, reading.Value)
		}
	})
	scene.Equal(t, "hottest", hottest, &clock.Temperature{Zone: "big", Celsius: 72.25, Ts: scene.At(200)})
	scene.Equal(t, "its readings", celsius, []float64{60, 72.25, 65})
}
