package input

import (
	"fmt"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/render/doc"
)

// Describe writes the topic.
func (r *Result) Describe(p *analysis.Page) {
	percentiles := func(stage string) string {
		time := func(percent int) units.Duration {
			return units.Duration(p.Metrics[metricName(stage, percent)] * float64(units.Millisecond))
		}
		return fmt.Sprintf("p50 %v, p90 %v, p99 %v", time(50), time(90), time(99))
	}
	text := fmt.Sprintf("%s, %s slow; handled in %s", units.Count(r.Count, "event"), units.Number(r.SlowCount), percentiles("handled"))
	if _, ok := p.Metrics[metricName("shown", 50)]; ok {
		text += "; drawn in " + percentiles("shown")
	}
	p.Heading("Touch", "%s", text)
	p.Illustrate(doc.Figure{Title: "From dispatch until handled", Chart: &doc.Chart{
		Axis: p.Axis(), Unit: "ms", Lines: []doc.Line{{Series: r.latencies, Colour: "series0", Shape: doc.Stems}}, Limit: &doc.Limit{Value: finding.SlowTouch.Millis(), Label: "slow"},
	}})
	p.Add(doc.NewTable(doc.Top(p.Writer, r.Slowest, 3), []string{">at", ">waited", ">handled", ">drawn", "most time in"}, func(e Event) []string {
		return []string{p.At(e.Ts), e.Wait.String(), e.Handled.String(), units.Optional(e.Shown), p.In(e.Process, e.Culprit())}
	}))
}
