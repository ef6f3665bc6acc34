// Package power reports on energy, the battery and heat.
package power

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/capture/capture/internal/diagnose/clock"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/render/doc"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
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
		Findings: []analysis.FindingID{"thermal_throttling"},
		Metrics: metric.Catalogue{
			metric.Lower("power.rails_mean_mw", "the mean power of all rails together"),
			metric.Lower("power.rails_energy_mj", "their energy over the trace"),
			metric.Lower("power.rail.*_mw", "the mean power of one rail"),
			metric.Lower("power.battery_current_ma", "the battery's mean current, without its sign"),
			metric.Lower("power.battery_used_mah", "the fall in the battery's charge"),
			metric.Fact("power.temperature_max_celsius", "the highest reading of any thermal zone"),
		},
	}
}

// Result is the energy that the whole device used. A trace cannot tell one app's share of it.
type Result struct {
	// Total sums the Rails, which are in order of energy.
	Total   *Rail    `json:"total,omitempty"`
	Rails   []Rail   `json:"rails,omitempty"`
	Battery *Battery `json:"battery,omitempty"`
	// Hottest is the thermal zone with the highest temperature.
	Hottest *clock.Temperature `json:"hottest,omitempty"`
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
	// UsedMAh is the fall in charge, and is negative while charging.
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
	noPower := s.Evidence.Lacks("the trace has no such power data, which not every device has a sensor for", evidence.Power)
	gauge := android.GaugeOf(s.Trace)
	result := &Result{Battery: battery(s, gauge)}
	result.Hottest, _ = clock.Hottest(s)
	result.Total, result.Rails = rails(s)
	if result.Total == nil && result.Battery == nil && result.Hottest == nil {
		out.Absent(cmp.Or(gauge.Current.Doubt, gauge.Charge.Doubt, noPower))
		return nil
	}
	if result.Total != nil {
		out.Measure("power.rails_mean_mw", result.Total.MeanMW)
		out.Measure("power.rails_energy_mj", result.Total.EnergyMJ)
	}
	for _, rail := range result.Rails {
		out.Measure("power.rail."+metric.Word(rail.Name)+"_mw", rail.MeanMW)
	}
	if result.Battery != nil && result.Battery.MeanMA != nil {
		out.Measure("power.battery_current_ma", *result.Battery.MeanMA)
	}
	if result.Battery != nil && result.Battery.UsedMAh != nil {
		out.Measure("power.battery_used_mah", *result.Battery.UsedMAh)
	}
	if result.Hottest != nil {
		out.Measure("power.temperature_max_celsius", result.Hottest.Celsius)
	}
	doubts := map[string]string{
		"power.battery_current_ma": gauge.Current.Doubt,
		"power.battery_used_mah":   gauge.Charge.Doubt,
	}
	for _, metric := range Topic().Metrics {
		if !out.Measured(metric.Name) && !strings.Contains(metric.Name, "*") {
			out.Unmeasured(metric.Name, cmp.Or(doubts[metric.Name], noPower))
		}
	}
	findThrottling(s, out)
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
			total.EnergyMJ, total.MeanMW = units.Round(total.EnergyMJ+rail.EnergyMJ), units.Round(total.MeanMW+rail.MeanMW)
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
	rail = Rail{Name: name, EnergyMJ: units.Round(used), MeanMW: units.Round(used / seconds), Series: series.Of(name, "mW", power)}
	rail.Series.Until = until
	return rail, power
}

func battery(s *analysis.Scope, gauge android.Gauge) *Battery {
	read := func(readings android.Readings) []series.Point {
		return analysis.Within(s.View, readings.Points, func(reading series.Point) trace.Nanos { return reading.Ts })
	}
	levels, charge, current, power := read(gauge.Level), read(gauge.Charge), read(gauge.Current), read(gauge.Power)
	if len(levels)+len(current) == 0 && len(charge) < 2 {
		return nil
	}
	result := &Battery{}
	if len(levels) > 0 {
		result.FirstLevel = new(units.Percent(units.Round(levels[0].Value)))
		result.LowestLevel = new(units.Percent(units.Round(slices.MinFunc(levels, func(a, b series.Point) int { return cmp.Compare(a.Value, b.Value) }).Value)))
		result.LastLevel = new(units.Percent(units.Round(levels[len(levels)-1].Value)))
	}
	if len(charge) > 1 {
		result.UsedMAh = new(units.Round(charge[0].Value - charge[len(charge)-1].Value))
	}
	if len(current) > 0 {
		result.MeanMA, result.Current = new(math.Abs(series.Mean(current))), series.Of("battery current", "mA", current)
	}
	if len(power) > 0 {
		result.MeanMW = new(series.Mean(power))
	}
	return result
}

// findThrottling reports the first time that the kernel slowed a CPU or the GPU to cool it.
func findThrottling(s *analysis.Scope, out *analysis.Output) {
	for id, track := range s.Trace.Tracks {
		device, ok := strings.CutSuffix(track.Name, " Cooling Device")
		if !ok || !strings.Contains(device, "cpu") && !strings.Contains(device, "gpu") {
			continue
		}
		points := s.Points(trace.TrackID(id), 1)
		for _, point := range points {
			if point.Value > 0 {
				out.Find(analysis.Finding{
					ID: "thermal_throttling", Severity: analysis.Medium, Ts: point.Ts, Culprits: []string{analysis.Throttling},
					Summary: fmt.Sprintf("The device was hot enough to throttle %s at %s, so it ran slower than it can.",
						device, s.At(point.Ts)),
					Lanes: []doc.Lane{{Name: "Cooling state of " + device, Level: series.Of(device, "", points)}},
				})
				return
			}
		}
	}
}
