// Package heat reports on temperatures, on clocks that were capped, and on what that slowed.
package heat

import (
	"slices"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/clock"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/model/trace"
)

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "heat", Title: "Heat", Analyze: analyze, Needs: trace.CounterTable,
		Further: map[string]evidence.Kinds{
			"heat":                         evidence.ClockLimits,
			"heat.temperature_max_celsius": evidence.Power,
			"heat.capped_pct":              evidence.ClockLimits,
			"heat.slowed_frame_count":      evidence.ClockLimits | evidence.Frames,
		},
		Findings: finding.Catalogue{
			"capped_clock": "heat or a power saver held a CPU under 90% of its top clock; at least medium if frames or a start suffered",
		},
		Metrics: metric.Catalogue{
			metric.Lower("heat.capped_pct", "the part of the time for which any CPU's clock was capped by over a tenth"),
			metric.Lower("heat.slowed_frame_count", "the late frames that owe most of their lateness to that"),
			metric.Fact("heat.temperature_max_celsius", "the highest reading of any thermal zone").
				Replacing("power.temperature_max_celsius"),
		},
	}
}

// Result is the caps, and what they slowed.
type Result struct {
	// Capped is the time for which any clock was. It is nil if the trace cannot tell.
	Capped *units.Duration `json:"capped_ms,omitempty"`
	// Caps has a row for each cluster, the deepest cut first.
	Caps    []Cap              `json:"caps,omitempty"`
	Hottest *clock.Temperature `json:"hottest,omitempty"`
	Slowed  []*Slowed          `json:"slowed,omitempty"`

	temperature series.Series
	cooling     *cooling
}

// Cap is the times for which one cluster could not run at its top speed.
type Cap struct {
	// CPU is the first of the cluster.
	CPU       int            `json:"cpu"`
	TopMHz    float64        `json:"top_mhz"`
	LowestMHz float64        `json:"lowest_mhz"`
	Ts        int64          `json:"ts_ns"`
	Dur       units.Duration `json:"capped_ms"`

	allowed series.Series
}

func analyze(s *analysis.Scope, out *analysis.Output) analysis.Result {
	r := &Result{cooling: firstCooling(s)}
	r.Hottest, r.temperature = clock.Hottest(s)
	noLimits := s.Evidence.WhyNot(evidence.ClockLimits)
	if noLimits != "" && r.Hottest == nil && r.cooling == nil {
		out.Absent(noLimits)
		return nil
	}
	if r.Hottest != nil {
		out.Measure("heat.temperature_max_celsius", r.Hottest.Celsius)
	} else {
		out.Unmeasured("heat.temperature_max_celsius", s.Evidence.Lacks("the trace has no temperatures", evidence.Power))
	}
	if noLimits == "" {
		r.measureCaps(s, out)
	} else {
		out.Unmeasured("heat.capped_pct", noLimits)
		out.Unmeasured("heat.slowed_frame_count", noLimits)
	}
	r.find(s, out)
	r.Slowed = tally.First(r.Slowed, analysis.MaxRows)
	return r
}

func (r *Result) measureCaps(s *analysis.Scope, out *analysis.Output) {
	cores := findCores(s)
	var spans []trace.Span
	for _, c := range cores {
		if c != nil && !c.isCopy {
			r.Caps = append(r.Caps, c.sum(s))
			for _, p := range c.periods {
				spans = append(spans, p.Span)
			}
		}
	}
	spans = trace.Union(spans)
	r.Capped = new(units.Duration(s.Window.OverlapAll(spans)))
	r.Caps = tally.GreatestFirst(r.Caps, analysis.MaxRows, func(c Cap) float64 { return 1 - c.LowestMHz/c.TopMHz })
	out.Measure("heat.capped_pct", float64(units.Share(*r.Capped, s.Length())))
	if len(r.Caps) > 0 {
		r.Slowed = findSlowed(s, cores, spans)
	}
	frames := 0
	for _, slowed := range r.Slowed {
		frames += slowed.Frames
	}
	out.Measure("heat.slowed_frame_count", float64(frames))
}

func (c *core) sum(s *analysis.Scope) Cap {
	sum := Cap{CPU: int(c.cpu), TopMHz: c.top / 1e3, Ts: c.periods[0].Start}
	sum.LowestMHz = slices.MinFunc(c.periods, func(a, b period) int { return int(a.khz - b.khz) }).khz / 1e3
	points := []series.Point{{Ts: s.Window.Start, Value: sum.TopMHz}}
	for _, p := range c.periods {
		if sum.Dur += units.Duration(p.Dur()); points[len(points)-1].Ts == p.Start {
			points = points[:len(points)-1]
		}
		points = append(points, series.Point{Ts: p.Start, Value: p.khz / 1e3}, series.Point{Ts: p.End, Value: sum.TopMHz})
	}
	if last := len(points) - 1; points[last].Ts >= s.Window.End {
		points[last].Value = points[last-1].Value
	}
	sum.allowed = series.Of("CPU "+units.Number(sum.CPU), "MHz", points)
	return sum
}
