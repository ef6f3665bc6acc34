package artruntime

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/render/doc"
)

// Describe writes the topic.
func (r *Result) Describe(p *analysis.Page) {
	headline := runtimeHeadline(r, p.Full)
	if headline == "" && !p.Full {
		return
	}
	p.Heading("Runtime", "%s", cmp.Or(headline, "no events"))
	if !p.Full {
		return
	}
	timed := slices.DeleteFunc(slices.Clone(r.Events), func(e Events) bool { return e.Time < units.Millisecond })
	timed = tally.GreatestFirst(timed, len(timed), func(e Events) units.Duration { return e.Time })
	p.Illustrate(doc.Ranking("Time on all threads", timed, func(e Events) (string, doc.Segment) { return e.Title(), doc.Segment{Dur: e.Time} })...)
	p.Add(doc.NewTable(r.Events, []string{"event", ">count", ">time", ">on main thread", ">in startup"}, func(e Events) []string {
		return []string{e.Title(), units.Number(e.Count), e.Time.Precise(), runtimeTally(&e.OnMain), runtimeTally(e.InStartup)}
	}))
	for _, reason := range r.untraced {
		p.Sentence("Not measured: %s.", reason)
	}
	for _, events := range r.Events {
		if len(events.Worst) == 0 || events.Kind == android.ThreadAttachment && events.Worst[0].Dur < units.Millisecond {
			continue
		}
		p.Subheading("Longest %s:", events.Title())
		p.Add(doc.NewTable(tally.First(events.Worst, 5), []string{">time", ">at", "thread", "what"}, func(e Event) []string {
			return []string{e.Dur.Precise(), p.At(e.Ts), p.In(e.Process, e.ThreadLabel()), e.Subject}
		}))
	}
	if r.Threads != nil {
		describeThreadChurn(p, r.Threads)
	}
}

// runtimeHeadline names the costliest kinds of event. A short report has only those that matter.
func runtimeHeadline(r *Result, full bool) string {
	events := slices.DeleteFunc(slices.Clone(r.Events), func(e Events) bool {
		return e.Count == 0 || !full && e.Time < 50*units.Millisecond
	})
	slices.SortStableFunc(events, func(a, b Events) int { return cmp.Compare(b.Time, a.Time) })
	var parts []string
	for _, e := range tally.First(events, 2) {
		parts = append(parts, fmt.Sprintf("%s %s (%s×)", e.Title(), e.Time, units.Number(e.Count)))
	}
	if t := r.Threads; t != nil && (t.Created >= 100 || t.Created > 0 && (full || len(parts) > 0)) {
		parts = append(parts, units.Count(t.Created, "thread")+" created")
	}
	return strings.Join(parts, ", ")
}

func runtimeTally(t *Tally) string {
	switch {
	case t == nil:
		return "-"
	case t.Count == 0:
		return "0"
	}
	return fmt.Sprintf("%s (%s×)", t.Time.Precise(), units.Number(t.Count))
}

func describeThreadChurn(p *analysis.Page, t *ThreadChurn) {
	line := fmt.Sprintf("Threads: %s created (%.1f a second), %s by a main thread",
		units.Number(t.Created), t.PerSecond, units.Number(t.ByMain))
	if t.InStartup != nil {
		line += fmt.Sprintf(" and %s in startup", units.Number(*t.InStartup))
	}
	line += fmt.Sprintf("; %s exited.", units.Number(t.Exited))
	if t.CPU != nil && t.Created > 0 {
		line += fmt.Sprintf(" The new ones used %s of CPU.", t.CPU)
	}
	p.Subheading("%s", line)
	headers := []string{"name", ">created", ">exited", ">median life", "top starter"}
	p.Add(doc.NewTable(t.Groups, headers, func(g ThreadGroup) []string {
		creator := strings.TrimSuffix(p.In(g.Process, g.Creator.ThreadLabel())+" in "+g.CreatorSlice, " in ")
		return []string{g.Name, units.Number(g.Created), units.Number(g.Exited), units.Optional(g.MedianLife), creator}
	}))
}
