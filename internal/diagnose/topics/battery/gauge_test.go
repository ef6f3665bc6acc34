package battery_test

import (
	"math"
	"strings"
	"testing"

	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

// In each case the device draws 400 mA for an hour, from a battery of 4,000 mAh.
func TestReadingsAreCheckedAgainstEachOther(t *testing.T) {
	const current, discharge = "power.battery_current_ma", "battery.discharge_mah"
	all := metric.Values{current: 400, discharge: 400, "battery.discharge_pct": 10}
	for name, c := range map[string]struct {
		alter         func(*tracegen.Battery)
		want          metric.Values
		absent, cause string
	}{
		"as Android asks":    {alter: func(*tracegen.Battery) {}, want: all},
		"mA":                 {alter: func(b *tracegen.Battery) { b.CurrentUA = -400 }, want: all},
		"mA, the other sign": {alter: func(b *tracegen.Battery) { b.CurrentUA = 400 }, want: all},
		"mA and mAh":         {alter: func(b *tracegen.Battery) { b.CurrentUA, b.ChargeUAh = 400, b.ChargeUAh/1000 }, want: all},
		"nAh":                {alter: func(b *tracegen.Battery) { b.ChargeUAh *= 1000 }, want: all},
		"mA, by the level":   {alter: func(b *tracegen.Battery) { b.CurrentUA, b.ChargeUAh = 400, 0 }, want: metric.Values{current: 400}},
		"one failed poll": {alter: func(b *tracegen.Battery) {
			if b.Percent == 75 {
				*b = tracegen.Battery{ChargeUAh: -1, CurrentUA: math.MaxInt32, Percent: -1}
			}
		}, want: all},
		"no current":     {alter: func(b *tracegen.Battery) { b.CurrentUA = math.MinInt32 }, absent: current, cause: "unsupported"},
		"no charge":      {alter: func(b *tracegen.Battery) { b.ChargeUAh = math.MinInt64 }, absent: discharge, cause: "unsupported"},
		"a current of 1": {alter: func(b *tracegen.Battery) { b.CurrentUA = -1 }, absent: current, cause: "does not agree"},
		"a stuck charge": {alter: func(b *tracegen.Battery) { b.ChargeUAh = 3_000_000 }, absent: discharge, cause: "does not follow"},
		"mA alone":       {alter: func(b *tracegen.Battery) { *b = tracegen.Battery{CurrentUA: 400, Percent: 80} }, absent: current, cause: "unit"},
	} {
		t.Run(name, func(t *testing.T) {
			s := hour()
			for step := range int64(11) {
				b := tracegen.Battery{ChargeUAh: (80 - step) * 40_000, CurrentUA: -400_000, Percent: float32(80 - step)}
				c.alter(&b)
				s.Battery(minute(float64(6*step)), b)
			}
			r := s.Analyze(t)
			scene.WantMetrics(t, r, c.want)
			if _, isMeasured := r.Metrics[c.absent]; isMeasured || !strings.Contains(r.NotMeasured[c.absent], c.cause) {
				t.Errorf("got %v, and the reason %q", r.Metrics, r.NotMeasured[c.absent])
			}
		})
	}
}
