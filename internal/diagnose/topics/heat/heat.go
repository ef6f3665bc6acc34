// Package heat reports on clocks that were capped, and on what that slowed.
package heat

import (
	"slices"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/clock"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/model/trace"
)

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "heat", Title: "Heat", Analyze: analyze, Needs: trace.CounterTable, Evidence: evidence.ClockLimits,
		Further:  map[string]evidence.Kinds{"heat.slowed_frame_count": evidence.Frames},
		Findings: []analysis.FindingID{"capped_clock"},
		Metrics: metric.Catalogue{
			metric.Lower("heat.capped_pct", "the part of the time for which any CPU's clock was capped by over a tenth"),
			metric.Lower("heat.slowed_frame_count", "the late frames that owe most of their lateness to that"),
		},
	}
}

// Result is the caps, and what they slowed.
type Result struct {
	// Capped is the time for which any clock was.
	Capped units.Duration `json:"capped_ms"`
	// Caps has a row for each cluster, the deepest cut first.
	Caps    []Cap              `json:"caps,omitempty"`
	Hottest *clock.Temperature `json:"hottest,omitempty"`
	Slowed  []*Slowed          `json:"slowed,omitempty"`

	temperature series.Series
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
	r, cores := &Result{}, findCores(s)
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
	r.Capped = units.Duration(s.Window.OverlapAll(spans))
	r.Caps = tally.GreatestFirst(r.Caps, analysis.MaxRows, func(c Cap) float64 { return 1 - c.LowestMHz/c.TopMHz })
	out.Measure("heat.capped_pct", float64(units.Share(r.Capped, s.Length())))
	out.Measure("heat.slowed_frame_count", 0)
	if len(r.Caps) == 0 {
		return r
	}
	r.Hottest, r.temperature = clock.Hottest(s)
	r.Slowed = findSlowed(s, cores, spans)
	frames := 0
	for _, slowed := range r.Slowed {
		frames += slowed.Frames
	}
	out.Measure("heat.slowed_frame_count", float64(frames))
	r.find(s, out)
	r.Slowed = tally.First(r.Slowed, analysis.MaxRows)
	return r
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
