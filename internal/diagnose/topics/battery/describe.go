package battery

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/render/doc"
)

func amount(percent, mAh *float64) string {
	switch {
	case percent == nil:
		return units.Decimal(*mAh) + " mAh"
	case mAh == nil:
		return fmt.Sprintf("%g%%", *percent)
	}
	return fmt.Sprintf("%g%% (%s mAh)", *percent, units.Decimal(*mAh))
}

func (g *Gauge) discharge() string {
	return fmt.Sprintf("used %s in %s", amount(g.UsedPercent, g.UsedMAh), g.Discharging.Clock())
}

// Describe writes the topic.
func (r *Result) Describe(p *analysis.Page) {
	var facts []string
	if g := r.Gauge; g != nil && g.Discharging > 0 {
		facts = append(facts, g.discharge())
		p.Tile("Battery used", amount(g.UsedPercent, g.UsedMAh), "by the whole device")
	}
	if g := r.Gauge; g != nil && g.Charging > 0 {
		facts = append(facts, fmt.Sprintf("charged by %s in %s", amount(g.GainedPercent, g.GainedMAh), g.Charging.Clock()))
	}
	if r.Sleep != nil {
		facts = append(facts, fmt.Sprintf("was awake for %s (%v) and suspended for %s", r.Sleep.Awake.Clock(), units.Share(r.Sleep.Awake, r.Dur), r.Sleep.Suspended.Clock()))
	}
	p.Heading("Battery", "%s", prose.After("the whole device ", strings.Join(facts, "; ")))
	p.Illustrate(r.figures(p.Axis())...)
	p.Add(doc.NewTable(doc.Top(p.Writer, r.Apps, 3), []string{">kept awake", ">wakelocks", ">jobs", ">alarms", "app"}, func(a App) []string {
		return []string{a.Held.Clock(), seen(a.Wakelocks), seen(a.Jobs), seen(a.Alarms), a.Name}
	}))
	p.Add(doc.NewTable(doc.Top(p.Writer, r.Holders, 5), []string{">held", ">count", "kind", "app", "name"}, func(h Holder) []string {
		held := "-"
		if h.Held > 0 {
			held = h.Held.Clock()
		}
		return []string{held, units.Number(h.Count), strings.ReplaceAll(string(h.Kind), "_", " "), cmp.Or(h.App, "-"), h.Name}
	}))
}

// seen does not call it zero, since that kind may not have been recorded.
func seen(count int) string {
	if count == 0 {
		return "-"
	}
	return units.Number(count)
}

func (r *Result) figures(axis doc.Axis) (figures []doc.Figure) {
	if r.Gauge != nil {
		figures = doc.Levels(axis, "Battery level", r.Gauge.level)
	}
	if len(figures) > 0 && r.Sleep != nil && len(r.Sleep.spans) > 0 {
		const most = 300
		for _, span := range tally.GreatestFirst(append([]trace.Span(nil), r.Sleep.spans...), most, trace.Span.Dur) {
			figures[0].Chart.Bands = append(figures[0].Chart.Bands, doc.Band{Ts: span.Start, Dur: units.Duration(span.Dur()), Label: "suspended"})
		}
		figures[0].Legend = append(figures[0].Legend, doc.Key{Colour: "gc", Name: "suspended"})
	}
	held := doc.Figure{Title: "What kept the device awake"}
	for _, h := range tally.First(r.Holders, 10) {
		if h.Held > 0 {
			held.Bars = append(held.Bars, doc.Bar{Label: h.Name, Value: h.Held.Clock(), Segments: []doc.Segment{
				{Colour: "series0", Name: "held", Dur: h.InDark}, {Colour: "series1", Name: "held with the screen on", Dur: h.Held - h.InDark},
			}})
		}
	}
	if len(held.Bars) > 0 {
		figures = append(figures, held)
	}
	return figures
}
