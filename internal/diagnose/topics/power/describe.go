package power

import (
	"fmt"
	"strings"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/render/doc"
)

// Describe writes the topic.
func (power *Result) Describe(p *analysis.Page) {
	var facts []string
	if power.Total != nil {
		facts = append(facts, fmt.Sprintf("%s mW on %s (%s mJ), for the whole device",
			units.Decimal(power.Total.MeanMW), units.Count(len(power.Rails), "rail"),
			units.Decimal(power.Total.EnergyMJ)))
	}
	if power.Battery != nil {
		facts = append(facts, "battery "+batteryFacts(power.Battery))
	}
	p.Heading("Power", "%s", strings.Join(facts, "; "))
	if power.Total != nil {
		p.Tile("Mean power", units.Decimal(power.Total.MeanMW)+" mW", "of the whole device")
		rails := []series.Series{power.Total.Series}
		for _, rail := range power.Rails {
			rails = append(rails, rail.Series)
		}
		p.Illustrate(doc.Levels(p.Axis(), "Power by rail", rails...)...)
	}
	if power.Battery != nil {
		p.Illustrate(doc.Levels(p.Axis(), "Battery current", power.Battery.Current)...)
	}
	columns := []string{">mean mW", ">mJ", ">share", "rail"}
	p.Add(doc.NewTable(doc.Top(p.Writer, power.Rails, 5), columns, func(r Rail) []string {
		return []string{units.Decimal(r.MeanMW), units.Decimal(r.EnergyMJ), r.Share.String(), r.Name}
	}))
}

func batteryFacts(b *Battery) string {
	var facts []string
	switch {
	case b.FirstLevel == nil:
	case *b.LowestLevel < min(*b.FirstLevel, *b.LastLevel):
		// Its net change would mislead.
		return fmt.Sprintf("from %.0f%% down to %.0f%% and up to %.0f%%",
			float64(*b.FirstLevel), float64(*b.LowestLevel), float64(*b.LastLevel))
	case *b.FirstLevel == *b.LastLevel:
		facts = append(facts, fmt.Sprintf("at %.0f%%", float64(*b.FirstLevel)))
	default:
		facts = append(facts, fmt.Sprintf("from %.0f%% to %.0f%%", float64(*b.FirstLevel), float64(*b.LastLevel)))
	}
	if b.MeanMA != nil {
		facts = append(facts, fmt.Sprintf("mean current %s mA", units.Decimal(*b.MeanMA)))
	}
	switch {
	case b.UsedMAh == nil:
	case *b.UsedMAh < 0:
		facts = append(facts, fmt.Sprintf("charged by %s mAh", units.Decimal(-*b.UsedMAh)))
	case *b.UsedMAh > 0 || len(facts) == 0:
		facts = append(facts, fmt.Sprintf("used %s mAh", units.Decimal(*b.UsedMAh)))
	}
	return strings.Join(facts, ", ")
}
