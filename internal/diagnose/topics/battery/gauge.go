package battery

import (
	"slices"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// Gauge is the whole device's battery. What it did not report is nil.
type Gauge struct {
	Discharging units.Duration `json:"discharging_ms"`
	Charging    units.Duration `json:"charging_ms"`
	// The first three are of the time when it was discharging.
	UsedMAh       *float64 `json:"used_mah,omitempty"`
	UsedPercent   *float64 `json:"used_pct,omitempty"`
	MeanMA        *float64 `json:"mean_current_ma,omitempty"`
	GainedMAh     *float64 `json:"gained_mah,omitempty"`
	GainedPercent *float64 `json:"gained_pct,omitempty"`

	level    series.Series
	charging []trace.Span
}

func readGauge(s *analysis.Scope, readings android.Gauge) *Gauge {
	at := func(reading series.Point) trace.Nanos { return reading.Ts }
	levels := analysis.Within(s.View, readings.Level.Points, at)
	charge := analysis.Within(s.View, readings.Charge.Points, at)
	finest, jitter := charge, 1.0 // a gauge corrects itself by a little
	if len(charge) < 2 {
		finest, jitter = levels, 0
	}
	// A gauge that stands still is on a charger, or too coarse.
	if !slices.ContainsFunc(finest, func(reading series.Point) bool { return reading.Value != finest[0].Value }) {
		return nil
	}
	g := &Gauge{charging: chargingSpans(finest, jitter), level: series.Of("level", "%", levels)}
	whole := trace.Span{Start: finest[0].Ts, End: finest[len(finest)-1].Ts}
	g.charging = trace.Union(append(g.charging, pluggedSpans(s, whole.End)...))
	g.Charging = units.Duration(whole.OverlapAll(g.charging))
	g.Discharging = units.Duration(whole.Dur()) - g.Charging
	g.UsedMAh, g.GainedMAh = g.split(charge)
	g.UsedPercent, g.GainedPercent = g.split(levels)
	if g.UsedMAh != nil && g.Discharging > 0 {
		g.MeanMA = new(units.Round(*g.UsedMAh * 3600 / g.Discharging.Seconds()))
	}
	return g
}

// chargingSpans finds where readings rose by more than jitter: from the last at a low to the first at the next high.
func chargingSpans(readings []series.Point, jitter float64) (spans []trace.Span) {
	low, high := readings[0], readings[0]
	for _, reading := range append(slices.Clip(readings), series.Point{Value: -1e18}) {
		isRising := high.Value > low.Value+jitter
		switch {
		case reading.Value > high.Value:
			high = reading
		case isRising && reading.Value < high.Value-jitter:
			spans = append(spans, trace.Span{Start: low.Ts, End: high.Ts})
			low, high = reading, reading
		case !isRising && reading.Value <= low.Value:
			low, high = reading, reading
		}
	}
	return spans
}

// pluggedSpans has a full battery on its charger too, whose readings stay flat.
func pluggedSpans(s *analysis.Scope, end trace.Nanos) []trace.Span {
	return whileTrue(s.Trace, s.Trace.NamedTrack("battery_stats", "battery_stats.plug_type"), end, func(plug float64) bool { return plug > 0 })
}

// whileTrue lists the times for which a counter's value passes a test.
func whileTrue(t *trace.Trace, track trace.TrackID, end trace.Nanos, passes func(float64) bool) (spans []trace.Span) {
	for _, id := range slices.Backward(t.TrackCounters(track)) {
		sample := t.Counters.At(id)
		if passes(sample.Value) && sample.TS < end {
			spans = append(spans, trace.Span{Start: sample.TS, End: end})
		}
		end = sample.TS
	}
	return trace.Union(spans)
}

func (g *Gauge) split(readings []series.Point) (used, gained *float64) {
	if len(readings) < 2 {
		return nil, nil
	}
	var fall, rise float64
	for i, reading := range readings[1:] {
		step, span := reading.Value-readings[i].Value, trace.Span{Start: readings[i].Ts, End: reading.Ts}
		if span.OverlapAll(g.charging) > span.Dur()/2 {
			rise += step
		} else {
			fall -= step
		}
	}
	return new(units.Round(max(0, fall))), new(units.Round(max(0, rise)))
}
