package analysis

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/capture/capture/internal/trace"
)

// Power is the energy that the whole device used. A trace cannot tell one app's share of it.
type Power struct {
	// Total sums the Rails, which are in order of energy.
	Total   *Rail    `json:"total,omitempty"`
	Rails   []Rail   `json:"rails,omitempty"`
	Battery *Battery `json:"battery,omitempty"`
	// Hottest is the thermal zone with the highest temperature.
	Hottest *Temperature `json:"hottest,omitempty"`
}

// Rail is the energy that one power rail delivered between its first and last sample.
type Rail struct {
	Name     string  `json:"name"`
	EnergyMJ float64 `json:"energy_mj"`
	MeanMW   float64 `json:"mean_mw"`
	Share    Percent `json:"energy_pct"`
	// Series is in mW. It is kept for the total and the first few rails only.
	Series Series `json:"-"`
}

// Battery is what the battery's gauge reported. What it did not is nil.
type Battery struct {
	FirstLevel *Percent `json:"first_level_pct,omitempty"`
	LastLevel  *Percent `json:"last_level_pct,omitempty"`
	// UsedMAh is the fall in charge, and is negative while charging.
	UsedMAh *float64 `json:"used_mah,omitempty"`
	// MeanMA is the size of the mean current, since vendors differ on its sign.
	MeanMA *float64 `json:"mean_current_ma,omitempty"`
	MeanMW *float64 `json:"mean_mw,omitempty"`
	// Current is in mA.
	Current Series `json:"-"`
}

// Temperature is a thermal zone's highest reading.
type Temperature struct {
	Zone    string  `json:"zone"`
	Celsius float64 `json:"celsius"`
	Ts      int64   `json:"ts_ns"`
}

func powerMetrics() []MetricInfo {
	return []MetricInfo{
		{"power.rails_mean_mw", LowerIsBetter, "the mean power of all rails together"},
		{"power.rails_energy_mj", LowerIsBetter, "their energy over the trace"},
		{"power.rail.*_mw", LowerIsBetter, "the mean power of one rail"},
		{"power.battery_current_ma", LowerIsBetter, "the battery's mean current, without its sign"},
		{"power.battery_used_mah", LowerIsBetter, "the fall in the battery's charge"},
		{"power.temperature_max_celsius", Neutral, "the highest reading of any thermal zone"},
	}
}

func analyzePower(s *scope, out *section) *Power {
	const noPower = "the trace has no such power data; record with --preset power, on a device that has the sensor"
	result := &Power{Battery: battery(s.t), Hottest: hottest(s.t)}
	result.Total, result.Rails = rails(s.t)
	if result.Total == nil && result.Battery == nil && result.Hottest == nil {
		out.absent(noPower)
		return nil
	}
	if result.Total != nil {
		out.measure("power.rails_mean_mw", result.Total.MeanMW)
		out.measure("power.rails_energy_mj", result.Total.EnergyMJ)
	}
	for _, rail := range result.Rails {
		out.measure("power.rail."+metricWord(rail.Name)+"_mw", rail.MeanMW)
	}
	if result.Battery != nil && result.Battery.MeanMA != nil {
		out.measure("power.battery_current_ma", *result.Battery.MeanMA)
	}
	if result.Battery != nil && result.Battery.UsedMAh != nil {
		out.measure("power.battery_used_mah", *result.Battery.UsedMAh)
	}
	if result.Hottest != nil {
		out.measure("power.temperature_max_celsius", result.Hottest.Celsius)
	}
	for _, metric := range powerMetrics() {
		if _, ok := out.metrics[metric.Name]; !ok && !strings.Contains(metric.Name, "*") {
			out.unmeasured(metric.Name, noPower)
		}
	}
	findThrottling(s, out)
	return result
}

func rails(t *trace.Trace) (*Rail, []Rail) {
	var all []Rail
	var powers [][]Point
	total := Rail{Name: "total"}
	for _, track := range tracksOfType(t, trace.PowerRailTrack) {
		name := strings.TrimPrefix(strings.TrimPrefix(t.Tracks[track].Name, "power."), "rails.")
		rail, power := railOf(strings.TrimSuffix(name, "_uws"), pointsOf(t, track, 1e-3))
		if len(power) > 0 {
			all, powers = append(all, rail), append(powers, power)
			total.EnergyMJ, total.MeanMW = round(total.EnergyMJ+rail.EnergyMJ), round(total.MeanMW+rail.MeanMW)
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
	sums := slices.DeleteFunc(sumOverTime(powers...), func(p Point) bool { return p.Ts < known })
	total.Share, total.Series = 100, seriesOf(total.Name, "mW", sums)
	all = greatestFirst(all, len(all), func(r Rail) float64 { return r.EnergyMJ })
	for i := range all {
		if all[i].Share = Share(all[i].EnergyMJ, total.EnergyMJ); i >= maxCharts {
			all[i].Series = Series{}
		}
	}
	return &total, all
}

// railOf turns a rail's running total in mJ into its power in mW between samples.
func railOf(name string, energy []Point) (rail Rail, power []Point) {
	var seconds, used float64
	for i := 1; i < len(energy); i++ {
		interval, rise := Duration(energy[i].Ts-energy[i-1].Ts).Seconds(), energy[i].Value-energy[i-1].Value
		if interval > 0 && rise >= 0 { // a fall is the meter starting again
			power = append(power, Point{energy[i-1].Ts, rise / interval})
			seconds, used = seconds+interval, used+rise
		}
	}
	return Rail{Name: name, EnergyMJ: round(used), MeanMW: round(used / seconds), Series: seriesOf(name, "mW", power)}, power
}

func battery(t *trace.Trace) *Battery {
	read := func(name string, scale float64) []Point {
		return pointsOf(t, namedTrack(t, trace.BatteryTrack, "batt."+name), scale)
	}
	levels, charge, current, power := read("capacity_pct", 1), read("charge_uah", 1e-3), read("current_ua", 1e-3), read("power_mw", 1)
	if len(levels)+len(current) == 0 && len(charge) < 2 {
		return nil
	}
	result := &Battery{}
	if len(levels) > 0 {
		result.FirstLevel, result.LastLevel = new(Percent(round(levels[0].Value))), new(Percent(round(levels[len(levels)-1].Value)))
	}
	if len(charge) > 1 {
		result.UsedMAh = new(round(charge[0].Value - charge[len(charge)-1].Value))
	}
	if len(current) > 0 {
		result.MeanMA, result.Current = new(math.Abs(meanOfPoints(current))), seriesOf("battery current", "mA", current)
	}
	if len(power) > 0 {
		result.MeanMW = new(meanOfPoints(power))
	}
	return result
}

func hottest(t *trace.Trace) *Temperature {
	var found *Temperature
	for _, track := range tracksOfType(t, trace.ThermalTrack) {
		for _, point := range pointsOf(t, track, 1) {
			// ftrace gives thousandths of a degree, and polling whole degrees. Some zones are not
			// thermometers at all, and report a voltage or a current.
			celsius := point.Value
			if celsius > 1000 {
				celsius /= 1000
			}
			if celsius > 0 && celsius < 130 && (found == nil || celsius > found.Celsius) {
				found = &Temperature{strings.TrimSuffix(t.Tracks[track].Name, " Temperature"), round(celsius), point.Ts}
			}
		}
	}
	return found
}

// findThrottling reports the first time that the kernel slowed a CPU or the GPU to cool it.
func findThrottling(s *scope, out *section) {
	for id, track := range s.t.Tracks {
		device, ok := strings.CutSuffix(track.Name, " Cooling Device")
		if !ok || !strings.Contains(device, "cpu") && !strings.Contains(device, "gpu") {
			continue
		}
		for _, point := range pointsOf(s.t, trace.TrackID(id), 1) {
			if point.Value > 0 {
				out.find(Finding{
					ID: "thermal_throttling", Severity: Medium, Ts: point.Ts,
					Summary: fmt.Sprintf("The device was hot enough to throttle %s at %s, so it ran slower than it can.", device, s.at(point.Ts)),
				})
				return
			}
		}
	}
}
