package heat

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/render/doc"
)

func (r *Result) find(s *analysis.Scope, out *analysis.Output) {
	capped := func(c Cap, effect string) finding.Finding {
		f := finding.Finding{
			ID: "capped_clock", Severity: finding.Low, Ts: c.Ts, Dur: c.Dur,
			Summary: fmt.Sprintf("The device throttled: from %s it capped the clock of CPU %d from %.0f MHz to as low as %.0f MHz%s.", s.At(c.Ts), c.CPU, c.TopMHz, c.LowestMHz, effect),
			Advice:  "Let the device cool before measuring, as with --cool-to. If the app itself heats it, do less work that lasts.",
			Lanes:   []doc.Lane{{Name: fmt.Sprintf("The most that CPU %d was allowed", c.CPU), Level: c.allowed}, {Name: "The hottest zone", Level: r.temperature}},
		}
		if r.Hottest != nil {
			f.Causes = append(f.Causes, fmt.Sprintf("The hottest zone, %s, reached %.0f °C at %s.",
				r.Hottest.Zone, r.Hottest.Celsius, s.At(r.Hottest.Ts)))
		}
		if r.cooling != nil {
			f.Causes = append(f.Causes, fmt.Sprintf("The kernel throttled %s at %s.", r.cooling.device, s.At(r.cooling.ts)))
		}
		if len(f.Causes) == 0 {
			f.Causes = []string{"The trace has no temperatures, so the reason could be a power saver as well as heat."}
		}
		return f
	}
	for _, slowed := range tally.First(r.Slowed, 3) {
		effect := fmt.Sprintf(", and %s%s were late with it", units.Count(slowed.Frames, "frame"), s.Of(slowed.ProcessRef))
		if slowed.Frames == 0 {
			effect = fmt.Sprintf(", and the start%s at %s took %v with it", s.Of(slowed.ProcessRef), s.At(slowed.Ts), slowed.Dur)
		}
		f := capped(r.capOf(slices.Index(slowed.byCPU, slices.Max(slowed.byCPU))), effect)
		f.Severity, f.Reach = finding.Worst(finding.Medium, finding.GradeTotal(slowed.Lost, s.Length())), finding.Felt
		// It ranks by all of their time, so that it comes before what else is said of them.
		f.Pid, f.Tid, f.Cost, f.Lost = slowed.Pid, slowed.Pid, slowed.Lost, slowed.Dur
		if slowed.Frames >= 20 && slowed.share >= 20 { // as for jank
			f.Severity = finding.High
		}
		cause := fmt.Sprintf("At the top speed that would have taken up to %v less.", slowed.Lost)
		if slowed.Free != nil {
			cause = fmt.Sprintf("A frame took %v under the cap, and %v without it.", *slowed.Capped, *slowed.Free)
		}
		if f.Causes = slices.Insert(f.Causes, 0, cause); len(slowed.blameless) > 0 {
			out.Explain(&finding.Episode{Kind: finding.Capped, Finding: f, Process: slowed.process, Legs: slowed.blameless})
		} else {
			out.Find(f)
		}
	}
	switch {
	case len(r.Slowed) > 0:
	case len(r.Caps) > 0 && r.Caps[0].Dur >= s.Length()/10:
		deepest := r.Caps[0]
		out.Find(capped(deepest, ", for "+deepest.Dur.Clock()+" in all"))
	case r.cooling != nil:
		out.Find(r.cooling.finding(s))
	}
}

// capOf returns the cap of a CPU's cluster.
func (r *Result) capOf(cpu int) Cap {
	found := Cap{CPU: -1}
	for _, c := range r.Caps {
		if c.CPU <= cpu && c.CPU > found.CPU {
			found = c
		}
	}
	return found
}

// Describe writes the topic.
func (r *Result) Describe(p *analysis.Page) {
	var facts []string
	switch {
	case len(r.Caps) > 0:
		facts = append(facts, "a clock was capped for "+r.Capped.Clock())
	case r.Capped != nil && p.Full:
		facts = append(facts, "no clock was capped")
	}
	if r.Hottest != nil {
		facts = append(facts, fmt.Sprintf("at most %.0f °C (%s)", r.Hottest.Celsius, r.Hottest.Zone))
	}
	if len(facts) == 0 {
		return
	}
	p.Heading("Heat", "%s", strings.Join(facts, "; "))
	var allowed []series.Series
	for _, c := range r.Caps {
		allowed = append(allowed, c.allowed)
	}
	p.Illustrate(slices.Concat(doc.Levels(p.Axis(), "The most that each cluster was allowed", allowed...), doc.Levels(p.Axis(), "The hottest zone", r.temperature))...)
	p.Add(doc.NewTable(doc.Top(p.Writer, r.Caps, 3), []string{">from", ">for", ">top", ">capped to", ">CPU"}, func(c Cap) []string {
		return []string{p.At(c.Ts), c.Dur.Clock(), fmt.Sprintf("%.0f MHz", c.TopMHz), fmt.Sprintf("%.0f MHz", c.LowestMHz), units.Number(c.CPU)}
	}))
}
