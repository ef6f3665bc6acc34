package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/android"
)

func (p *page) runtime(r *analysis.Runtime) {
	headline := runtimeHeadline(r, p.full)
	if headline == "" && !p.full {
		return
	}
	p.heading("Runtime", "%s", cmp.Or(headline, "no events"))
	if !p.full {
		return
	}
	table(p, r.Events, []string{"event", ">count", ">time", ">on main thread", ">in startup"}, func(e analysis.RuntimeEvents) []string {
		return []string{e.Title(), number(e.Count), e.Time.Precise(), runtimeTally(&e.OnMain), runtimeTally(e.InStartup)}
	})
	p.untracedRuntimeKinds()
	for _, events := range r.Events {
		if len(events.Worst) == 0 || events.Kind == android.ThreadAttachment && events.Worst[0].Dur < analysis.Millisecond {
			continue
		}
		p.subheading("Longest %s:", events.Title())
		table(p, events.Worst[:min(5, len(events.Worst))], []string{">time", ">at", "thread", "what"}, func(e analysis.RuntimeEvent) []string {
			return []string{e.Dur.Precise(), p.at(e.Ts), p.in(e.Process, e.ThreadLabel()), e.Subject}
		})
	}
	if r.Threads != nil {
		p.threadChurn(r.Threads)
	}
}

// runtimeHeadline names the costliest kinds of event. A short report has only those that matter.
func runtimeHeadline(r *analysis.Runtime, full bool) string {
	events := slices.DeleteFunc(slices.Clone(r.Events), func(e analysis.RuntimeEvents) bool {
		return e.Count == 0 || !full && e.Time < 50*analysis.Millisecond
	})
	slices.SortStableFunc(events, func(a, b analysis.RuntimeEvents) int { return cmp.Compare(b.Time, a.Time) })
	var parts []string
	for _, e := range events[:min(len(events), 2)] {
		parts = append(parts, fmt.Sprintf("%s %s (%s×)", e.Title(), e.Time, number(e.Count)))
	}
	if t := r.Threads; t != nil && (t.Created >= 100 || t.Created > 0 && (full || len(parts) > 0)) {
		parts = append(parts, analysis.Count(t.Created, "thread")+" created")
	}
	return strings.Join(parts, ", ")
}

func runtimeTally(t *analysis.RuntimeTally) string {
	switch {
	case t == nil:
		return "-"
	case t.Count == 0:
		return "0"
	}
	return fmt.Sprintf("%s (%s×)", t.Time.Precise(), number(t.Count))
}

func (p *page) untracedRuntimeKinds() {
	var reasons []string
	for _, kind := range android.RuntimeKinds() {
		if reason := p.report.NotMeasured["runtime."+string(kind)+"_count"]; reason != "" && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
			p.linef("Not measured: %s.", reason)
		}
	}
}

func (p *page) threadChurn(t *analysis.ThreadChurn) {
	line := fmt.Sprintf("Threads: %s created (%.1f a second), %s by a main thread", number(t.Created), t.PerSecond, number(t.ByMain))
	if t.InStartup != nil {
		line += fmt.Sprintf(" and %s in startup", number(*t.InStartup))
	}
	line += fmt.Sprintf("; %s exited.", number(t.Exited))
	if t.CPU != nil && t.Created > 0 {
		line += fmt.Sprintf(" The new ones used %s of CPU.", t.CPU)
	}
	p.subheading("%s", line)
	table(p, t.Groups, []string{"name", ">created", ">exited", ">median life", "mostly started by"}, func(g analysis.ThreadGroup) []string {
		creator := strings.TrimSuffix(p.in(g.Process, g.Creator.ThreadLabel())+" in "+g.CreatorSlice, " in ")
		return []string{g.Name, number(g.Created), number(g.Exited), optional(g.MedianLife), creator}
	})
}
