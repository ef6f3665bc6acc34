// Package battery reports on what drained the battery: its discharge, the time awake, and who kept it so.
package battery

import (
	"cmp"
	"slices"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "battery", Title: "Battery", Analyze: analyze, Needs: trace.CounterTable,
		Further: map[string]evidence.Kinds{"battery.awake_*": evidence.Suspends, "battery.suspended_*": evidence.Suspends},
		Findings: finding.Catalogue{
			"long_wakelock":    "a wakelock, job or wakeup source was held with the screen not on, for 1 min and 10% of the trace; high from 10 min and 25%",
			"frequent_wakeups": "ten wakeups, more often than each 5 min; medium for a job, an alarm or one a minute",
		},
		Metrics: metric.Catalogue{
			metric.Lower("battery.discharge_mah", "the charge that the whole device used, apart from any charging").
				Replacing("power.battery_used_mah"),
			metric.Lower("battery.discharge_pct", "the same, as a part of a full battery"),
			metric.Lower("battery.discharge_ma", "the mean current while it was not charging"),
			metric.Lower("battery.awake_pct", "the part of the time for which the device was not suspended"),
			metric.Higher("battery.suspended_ms", "the rest of the time"),
			metric.Lower("battery.wakelock_ms", "the time for which the app held any wakelock"),
			metric.Lower("battery.wakelock_count", "the wakelocks that it took"),
			metric.Lower("battery.job_ms", "the time for which any of its jobs ran"),
			metric.Lower("battery.job_count", "its jobs"),
			metric.Lower("battery.alarm_count", "its alarms"),
		},
	}
}

// Result is about the whole device, but for the rows that name an app.
type Result struct {
	Dur   units.Duration `json:"duration_ms"`
	Gauge *Gauge         `json:"gauge,omitempty"`
	// Sleep is nil unless the trace can tell.
	Sleep *Sleep `json:"suspend,omitempty"`
	// Apps and Holders are in order of time held.
	Apps    []App    `json:"apps,omitempty"`
	Holders []Holder `json:"holders,omitempty"`

	span trace.Span
}

// Sleep splits the time.
type Sleep struct {
	// Count is nil where only the clocks tell of the sleep.
	Count     *int           `json:"count,omitempty"`
	Suspended units.Duration `json:"suspended_ms"`
	Awake     units.Duration `json:"awake_ms"`

	spans []trace.Span
}

func analyze(s *analysis.Scope, out *analysis.Output) analysis.Result {
	recorded := android.Recording(s.Trace)
	r := &Result{span: s.Clip(recorded)}
	r.Dur = units.Duration(r.span.Dur())
	if !android.CanShowDrain(s.Trace, r.span) {
		out.Absent("the trace is under 30 s, too short to say what drains the battery; record for longer with " + s.Evidence.Command("--preset battery"))
		return nil
	}
	sleep, gauge := android.SleepOf(s.Trace), android.GaugeOf(s.Trace)
	if s.Evidence.Has(evidence.Suspends) {
		r.Sleep = sleepDuring(s, sleep, r.span)
	}
	r.Gauge = readGauge(s, gauge)
	holds := android.Holds(s.Trace, recorded)
	r.sumHolds(s, holds, sleep.Spans)
	if r.Gauge == nil && r.Sleep == nil && len(r.Holders) == 0 {
		nothing := "the trace has no change in the battery's level, and no suspends or wakelocks; " +
			"record with " + s.Evidence.Command("--preset battery")
		out.Absent(cmp.Or(gauge.Charge.Doubt, nothing))
		return nil
	}
	r.measureDischarge(s, out, gauge)
	r.measureSleep(s, out)
	r.measureApp(s, out, holds)
	r.find(s, out)
	r.Holders, r.Apps = r.Holders[:min(len(r.Holders), analysis.MaxRows)], r.Apps[:min(len(r.Apps), analysis.MaxRows)]
	return r
}

func sleepDuring(s *analysis.Scope, sleep android.Sleep, span trace.Span) *Sleep {
	suspended, isKnown := sleep.During(span)
	if !isKnown {
		return nil
	}
	result := &Sleep{Suspended: units.Duration(suspended), Awake: units.Duration(span.Dur() - suspended)}
	if !sleep.HasSpans {
		return result
	}
	begun := analysis.Within(s.View, sleep.Spans, func(suspend trace.Span) trace.Nanos { return suspend.Start })
	result.Count = new(len(begun))
	for _, suspend := range sleep.Spans {
		if part := suspend.Clip(span); part.Dur() > 0 {
			result.spans = append(result.spans, part)
		}
	}
	return result
}

func (r *Result) measureDischarge(s *analysis.Scope, out *analysis.Output, readings android.Gauge) {
	g := cmp.Or(r.Gauge, &Gauge{})
	noReading := s.Evidence.Lacks("the trace has no such reading of the battery, or it never changed", evidence.Power)
	measure := func(name string, value *float64, from android.Readings) {
		switch {
		case r.Gauge != nil && g.Discharging == 0:
			out.Unmeasured(name, "the device was charging throughout; unplug it after `capture start`")
		case value == nil:
			out.Unmeasured(name, cmp.Or(from.Doubt, noReading))
		default:
			out.Measure(name, *value)
		}
	}
	measure("battery.discharge_mah", g.UsedMAh, readings.Charge)
	measure("battery.discharge_pct", g.UsedPercent, readings.Level)
	measure("battery.discharge_ma", g.MeanMA, readings.Charge)
}

func (r *Result) measureSleep(s *analysis.Scope, out *analysis.Output) {
	if r.Sleep == nil {
		const onlyClocks = "only the clocks show that the device slept, and they were not read near both ends of this time"
		why := cmp.Or(s.Evidence.WhyNot(evidence.Suspends), onlyClocks)
		out.Unmeasured("battery.awake_pct", why)
		out.Unmeasured("battery.suspended_ms", why)
		return
	}
	out.Measure("battery.awake_pct", float64(units.Share(r.Sleep.Awake, r.Dur)))
	out.Measure("battery.suspended_ms", r.Sleep.Suspended.Millis())
}

// measureApp gives a zero only where the trace shows that kind of hold for some app, and each with its owner.
func (r *Result) measureApp(s *analysis.Scope, out *analysis.Output, holds []android.Hold) {
	for _, kind := range []android.HoldKind{android.Wakelock, android.Job, android.Alarm} {
		var why string
		own := slices.DeleteFunc(slices.Clone(r.Holders), func(h Holder) bool { return h.Kind != kind || !h.isOurs })
		var count int
		var spans []trace.Span
		for _, holder := range own {
			count, spans = count+holder.Count, append(spans, holder.spans...)
		}
		switch {
		case s.App == nil:
			why = analysis.NoApp
		case !slices.ContainsFunc(holds, func(h android.Hold) bool { return h.Kind == kind }):
			why = "the trace shows no " + string(kind) + " of any app, so it may not have recorded them; --preset battery does from Android 14"
		case len(own) == 0 && slices.ContainsFunc(holds, func(h android.Hold) bool { return h.Kind == kind && h.UID == trace.NoUID }):
			why = "the trace does not say which app each " + string(kind) + " belongs to; --preset battery does from Android 14"
		}
		values := map[string]float64{"_count": float64(count), "_ms": lengthOf(trace.Union(spans)).Millis()}
		for suffix, value := range values {
			if name := "battery." + string(kind) + suffix; name == "battery.alarm_ms" {
				continue
			} else if why != "" {
				out.Unmeasured(name, why)
			} else {
				out.Measure(name, value)
			}
		}
	}
}
