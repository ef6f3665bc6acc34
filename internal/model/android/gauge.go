package android

import (
	"math"
	"slices"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/model/trace"
)

// Gauge is what the battery reported over a whole trace. Android asks for micro-units, but some vendors
// give milli- or nano-units, so each quantity is checked against the others.
type Gauge struct {
	// Level is in percent, Charge in mAh, Current in mA with the vendor's sign, and Power in mW.
	Level, Charge, Current, Power Readings
}

// Readings are those of one quantity.
type Readings struct {
	Points []series.Point
	// Doubt says, as a clause, why the trace's readings were all left out.
	Doubt string
}

// bounds are the least and the most that a quantity can be.
type bounds struct{ least, most float64 }

func (b bounds) holds(value float64) bool { return b.least <= value && value <= b.most }

// What a battery can be, from a watch's to a tablet's.
var (
	levelPercent = bounds{0, 100}
	capacityMAh  = bounds{100, 30_000}
	voltageV     = bounds{2, 20}
	// A device that is being polled is awake, and seldom draws less. Nor does it draw as many amps.
	meanCurrentMA = bounds{5, 20_000}
)

// GaugeOf reads the battery's counters.
func GaugeOf(t *trace.Trace) Gauge {
	isPositive := func(value float64) bool { return value > 0 }
	var g Gauge
	g.Level = batteryReadings(t, "capacity_pct", "level", levelPercent.holds)
	g.Charge = g.checkCharge(batteryReadings(t, "charge_uah", "charge", isPositive))
	g.Current = g.checkCurrent(batteryReadings(t, "current_ua", "current", func(float64) bool { return true }))
	g.Power = g.power(batteryReadings(t, "voltage_uv", "voltage", isPositive).Points)
	return g
}

// batteryReadings drops the readings that mean "unsupported", which are at the ends of an integer's range.
func batteryReadings(t *trace.Trace, counter, noun string, isPossible func(float64) bool) (r Readings) {
	ids := t.TrackCounters(t.NamedTrack(trace.BatteryTrack, "batt."+counter))
	for _, id := range ids {
		sample := t.Counters.At(id)
		size := math.Abs(sample.Value)
		isLimit := size == math.MaxInt32 || size == -math.MinInt32 || size == math.MaxUint32 || size >= 1<<53
		if !isLimit && isPossible(sample.Value) {
			r.Points = append(r.Points, series.Point{Ts: sample.TS, Value: sample.Value})
		}
	}
	if len(ids) > 0 && len(r.Points) == 0 {
		r.Doubt = "the battery's gauge gives only impossible values for its " + noun + ", which means unsupported"
	}
	return r
}

func (r Readings) scaled(scale float64) Readings {
	for i := range r.Points {
		r.Points[i].Value *= scale
	}
	return r
}

// checkCharge takes the unit in which charge and level give a battery of a possible size.
func (g Gauge) checkCharge(raw Readings) Readings {
	const micro, surePercent, slack = 1e-3, 3, 4
	if len(raw.Points) == 0 {
		return raw
	}
	charge, level := meanSize(raw.Points), meanSize(g.Level.Points)
	if level == 0 {
		if isPossible := (bounds{capacityMAh.least / slack, capacityMAh.most}).holds(charge * micro); isPossible {
			return raw.scaled(micro)
		}
		return Readings{Doubt: "the battery's charge is not in µAh, and the trace has no level to tell its unit by"}
	}
	capacity := charge * 100 / level
	for _, scale := range []float64{micro, 1, 1e-6} {
		if !capacityMAh.holds(capacity * scale) {
			continue
		}
		moved, _ := movement(raw.Points)
		byLevel, _ := movement(g.Level.Points)
		byCharge := 100 * moved / capacity
		if byLevel >= surePercent && byCharge < byLevel/slack {
			return Readings{Doubt: "the battery's charge does not follow its level"}
		}
		return raw.scaled(scale)
	}
	return Readings{Doubt: "the battery's charge and level give no possible capacity, in any unit"}
}

// checkCurrent takes the unit in which the current explains the change in charge. The two can differ
// severalfold, and the current is far the greater if the device slept between its readings.
func (g Gauge) checkCurrent(raw Readings) Readings {
	const micro, under, over, closely = 1e-3, 15, 60, 3
	if len(raw.Points) == 0 {
		return raw
	}
	mean := meanSize(raw.Points)
	expected, isSure := g.expectedCurrent()
	agreeing := bounds{expected / under, min(expected*over, meanCurrentMA.most)}
	isTooLow := isSure && mean*micro < agreeing.least
	isTrickle := isSure && bounds{max(1, expected/closely), expected * closely}.holds(mean*micro)
	switch {
	case meanCurrentMA.holds(mean*micro) && !isTooLow, isTrickle && mean*micro < meanCurrentMA.least:
		return raw.scaled(micro)
	case isSure && agreeing.holds(mean):
		return raw
	case isSure:
		return Readings{Doubt: "the battery's current does not agree with the change in its charge, in any unit"}
	}
	return Readings{Doubt: "the battery's current is implausible in µA, and no change in charge tells its unit"}
}

// expectedCurrent is the mean in mA that the charge implies, or else the level of a phone's battery.
// A gauge moves in steps, and a single one may stand for any time.
func (g Gauge) expectedCurrent() (mA float64, isSure bool) {
	const usualMAhPerPercent = 40
	points, mAh := g.Charge.Points, 1.0
	if len(points) == 0 {
		points, mAh = g.Level.Points, usualMAhPerPercent
	}
	moved, step := movement(points)
	if moved <= step {
		return 0, false
	}
	hours := units.Duration(points[len(points)-1].Ts-points[0].Ts).Seconds() / 3600
	return (moved - step) * mAh / hours, hours > 0
}

// power multiplies the current by the voltage of the same poll, which may be in µV or mV.
func (g Gauge) power(voltage []series.Point) (power Readings) {
	volts := map[trace.Nanos]float64{}
	for _, reading := range voltage {
		for _, scale := range []float64{1e-6, 1e-3} {
			if voltageV.holds(reading.Value * scale) {
				volts[reading.Ts] = reading.Value * scale
			}
		}
	}
	for _, current := range g.Current.Points {
		if v, ok := volts[current.Ts]; ok {
			power.Points = append(power.Points, series.Point{Ts: current.Ts, Value: math.Abs(current.Value * v)})
		}
	}
	return power
}

// meanSize ignores the sign, on which vendors differ. It is 0 of no points.
func meanSize(points []series.Point) (mean float64) {
	for _, point := range points {
		mean += math.Abs(point.Value) / float64(len(points))
	}
	return mean
}

// movement returns the range of the values, and the least step between two that differ.
func movement(points []series.Point) (moved, step float64) {
	var values []float64
	for _, point := range points {
		values = append(values, point.Value)
	}
	slices.Sort(values)
	if values = slices.Compact(values); len(values) < 2 {
		return 0, 0
	}
	moved = values[len(values)-1] - values[0]
	step = moved
	for i, value := range values[1:] {
		step = min(step, value-values[i])
	}
	return moved, step
}
