package power_test

import (
	"testing"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics/power"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

var resultOf = analysis.ResultOf[*power.Result]

func TestPower(t *testing.T) {
	s := scene.New(34)
	s.Rails(scene.At(0), "PANEL", "RADIO")
	s.RailEnergy(scene.At(0), 5_000_000, 1_000_000)
	s.RailEnergy(scene.At(1000), 5_100_000, 1_300_000)
	s.RailEnergy(scene.At(2000), 5_200_000, 1_800_000)
	s.Battery(scene.At(0), tracegen.Battery{ChargeUAh: 3_000_000, CurrentUA: -200_000, Percent: 80})
	s.Battery(scene.At(2000), tracegen.Battery{ChargeUAh: 2_998_000, CurrentUA: -400_000, Percent: 79})
	r := s.Analyze(t)
	scene.WantMetrics(t, r, metric.Values{
		"power.rails_mean_mw": 500, "power.rails_energy_mj": 1000, "power.rail.radio_mw": 400, "power.rail.panel_mw": 100,
		"power.battery_current_ma": 300,
	})
	scene.Equal(t, "total over time", resultOf(r).Total.Series.Points, []series.Point{{Ts: scene.At(0), Value: 400}, {Ts: scene.At(1000), Value: 600}})
	scene.Equal(t, "the charge used in a short trace", *resultOf(r).Battery.UsedMAh, 2)
}

func TestTheChargeOfALongTraceIsToldOnce(t *testing.T) {
	s := scene.New(34)
	s.Battery(scene.At(0), tracegen.Battery{ChargeUAh: 3_000_000, CurrentUA: -360_000, Percent: 80})
	s.Battery(scene.At(60_000), tracegen.Battery{ChargeUAh: 2_994_000, CurrentUA: -360_000, Percent: 80})
	r := s.Analyze(t)
	scene.WantMetrics(t, r, metric.Values{"battery.discharge_mah": 6, "power.battery_current_ma": 360})
	scene.Equal(t, "the charge under power", resultOf(r).Battery.UsedMAh, nil)
}
