// Package power reports on what the device drew: its power rails, and the battery's level and current.
package power

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "power", Title: "Power", Analyze: analyze,
		Needs:    trace.CounterTable,
		Evidence: evidence.Power,
		Metrics: metric.Catalogue{
			metric.Lower("power.rails_mean_mw", "the mean power of all rails together"),
			metric.Lower("power.rails_energy_mj", "their energy over the trace"),
			metric.Lower("power.rail.*_mw", "the mean power of one rail"),
			metric.Lower("power.battery_current_ma", "the battery's mean current, without its sign"),
		},
	}
}

// Result is the energy that the whole device used. A trace cannot tell one app's share of it.
type Result struct {
	// Total sums the Rails, which are in order of energy.
	Total   *Rail    `json:"total,omitempty"`
	Rails   []Rail   `json:"rails,omitempty"`
	Battery *Battery `json:"battery,omitempty"`
}

// Rail is the energy that one power rail delivered between its first and last sample.
type Rail struct {
	Name     string        `json:"name"`
	EnergyMJ float64       `json:"energy_mj"`
	MeanMW   float64       `json:"mean_mw"`
	Share    units.Percent `json:"energy_pct"`
	// Series is in mW. It is kept for the total and the first few rails only.
	Series series.Series `json:"-"`
}

// Battery is what the battery's gauge reported. What it did not is nil.
type Battery struct {
	FirstLevel  *units.Percent `json:"first_level_pct,omitempty"`
	LastLevel   *units.Percent `json:"last_level_pct,omitempty"`
	LowestLevel *units.Percent `json:"lowest_level_pct,omitempty"`
	// UsedMAh is the fall in charge, and is negative while charging. It is nil where the topic battery tells it.
	UsedMAh *float64 `json:"used_mah,omitempty"`
	// MeanMA is the size of the mean current, since vendors differ on its sign.
	MeanMA *float64 `json:"mean_current_ma,omitempty"`
	MeanMW *float64 `json:"mean_mw,omitempty"`
	// Current is in mA.
	Current series.Series `json:"-"`
}

// maxCharts bounds the rails that keep their series.
const maxCharts = 6

func analyze(s *analysis.Scope, out *analysis.Output) analysis.Result {
	const noSensor = "the trace has no such power data, which not every device has a sensor for"
	noPower := s.Evidence.Lacks(noSensor, evidence.Power)
	gauge := android.GaugeOf(s.Trace)
	result := &Result{Battery: battery(s, gauge)}
	result.Total, result.Rails = rails(s)
	if result.Total == nil && result.Battery == nil {
		out.Absent(cmp.Or(gauge.Current.Doubt, gauge.Charge.Doubt, noPower))
		return nil
	}
	if result.Total != nil {
		out.Measure("power.rails_mean_mw", result.Total.MeanMW)
		out.Measure("power.rails_energy_mj", result.Total.EnergyMJ)
	} else {
		out.Unmeasured("power.rails_mean_mw", noPower)
		out.Unmeasured("power.rails_energy_mj", noPower)
	}
	for _, rail := range result.Rails {
		out.Measure("power.rail."+metric.Word(rail.Name)+"_mw", rail.MeanMW)
	}
	if result.Battery != nil && result.Battery.MeanMA != nil {
		out.Measure("power.battery_current_ma", *result.Battery.MeanMA)
	} else {
		out.Unmeasured("power.battery_current_ma", cmp.Or(gauge.Current.Doubt, noPower))
	}
	return result
}

func rails(s *analysis.Scope) (*Rail, []Rail) {
	t := s.Trace
	var all []Rail
	var powers [][]series.Point
	var until int64
	total := Rail{Name: "total"}
	for _, track := range t.TracksOfType(trace.PowerRailTrack) {
		name := strings.TrimPrefix(strings.TrimPrefix(t.Tracks[track].Name, "power."), "rails.")
		rail, power := railOf(strings.TrimSuffix(name, "_uws"), s.Points(track, 1e-3))
		if len(power) > 0 {
			all, powers, until = append(all, rail), append(powers, power), max(until, rail.Series.Until)
			total.EnergyMJ = units.Round(total.EnergyMJ + rail.EnergyMJ)
			total.MeanMW = units.Round(total.MeanMW + rail.MeanMW)
		}
	}
	if len(all) == 0 {
		return nil, nil
	}
	// Rails are read a moment apart, and their sum means something only once each has a value.
	var known int64
	for _, power := range powers {
		known = max(known, power[0].Ts)
	}
	sums := slices.DeleteFunc(series.Sum(powers...), func(p series.Point) bool { return p.Ts < known })
	total.Share, total.Series = 100, series.Of(total.Name, "mW", sums)
	total.Series.Until = until
	all = tally.GreatestFirst(all, len(all), func(r Rail) float64 { return r.EnergyMJ })
	for i := range all {
		all[i].Share = units.Share(all[i].EnergyMJ, total.EnergyMJ)
		if i >= maxCharts {
			all[i].Series = series.Series{}
		}
	}
	return &total, all
}

// railOf turns a rail's running total in mJ into its power in mW between samples.
func railOf(name string, energy []series.Point) (rail Rail, power []series.Point) {
	var seconds, used float64
	var until int64
	for i := 1; i < len(energy); i++ {
		interval, rise := units.Duration(energy[i].Ts-energy[i-1].Ts).Seconds(), energy[i].Value-energy[i-1].Value
		if interval > 0 && rise >= 0 { // a fall is the meter starting again
			power = append(power, series.Point{Ts: energy[i-1].Ts, Value: rise / interval})
			seconds, used, until = seconds+interval, used+rise, energy[i].Ts
		}
	}
	rail = Rail{Name: name, EnergyMJ: units.Round(used), MeanMW: units.Round(used / seconds)}
	rail.Series = series.Of(name, "mW", power)
	rail.Series.Until = until
	return rail, power
}

func battery(s *analysis.Scope, gauge android.Gauge) *Battery {
	read := func(readings android.Readings) []series.Point {
		return analysis.Within(s.View, readings.Points, func(reading series.Point) trace.Nanos { return reading.Ts })
	}
	levels, charge, current, power := read(gauge.Level), read(gauge.Charge), read(gauge.Current), read(gauge.Power)
	if android.CanShowDrain(s.Trace, s.Clip(android.Recording(s.Trace))) {
		charge = nil // the topic battery tells it
	}
	if len(levels)+len(current) == 0 && len(charge) < 2 {
		return nil
	}
	result := &Battery{}
	if len(levels) > 0 {
		result.FirstLevel = new(units.Percent(units.Round(levels[0].Value)))
		lowest := slices.MinFunc(levels, func(a, b series.Point) int { return cmp.Compare(a.Value, b.Value) })
		result.LowestLevel = new(units.Percent(units.Round(lowest.Value)))
		result.LastLevel = new(units.Percent(units.Round(levels[len(levels)-1].Value)))
	}
	if len(charge) > 1 {
		result.UsedMAh = new(units.Round(charge[0].Value - charge[len(charge)-1].Value))
	}
	if len(current) > 0 {
		result.MeanMA = new(math.Abs(series.Mean(current)))
		result.Current = series.Of("battery current", "mA", current)
	}
	if len(power) > 0 {
		result.MeanMW = new(series.Mean(power))
	}
	return result
}
