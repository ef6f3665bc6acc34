package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/render/doc"
)

// explain ranks the metrics that changed, and finds why they did. gate may be nil.
func (g *Group) explain(gate *GateResult) {
	// Where nothing can be claimed, a major metric is news from this change in percent, and a minor one if it moved far.
	const leastUntested = 5
	hasFailed := func(m *Metric) bool {
		return gate != nil && slices.ContainsFunc(gate.Checks, func(c Check) bool {
			return c.Status == Failed && c.Group == g.Name() && c.Metric == m.Name
		})
	}
	g.news = tally.Only(g.Metrics, func(m *Metric) bool {
		_, hasTree := catalogue().SubjectOf(m.Name)
		isUntested := m.Outcome == TooFewRuns && (m.isMajor() && math.Abs(m.change()) >= leastUntested || hasTree && m.movement() > 0)
		return m.Outcome == Worse || m.Outcome == Better || isUntested
	})
	weight := func(m *Metric) int {
		sum := Prominence(m.Name)
		if hasFailed(m) {
			sum += 400
		}
		if m.isMajor() {
			sum += 200
		}
		if m.worsening(m.change()) > 0 {
			sum += 100
		}
		return sum
	}
	slices.SortStableFunc(g.news, func(a, b *Metric) int {
		return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(math.Abs(b.change()), math.Abs(a.change())))
	})
	var names []string
	for _, m := range g.news {
		names = append(names, m.Name)
	}
	g.Causes = Causes(names, g.base.Runs, g.next.Runs)
}

// answer is what a reader wants first: passed or failed, what changed most, and why. Sides that
// differ in more than the build are told before any cause, since that may be the cause.
func (r *Result) answer() doc.Notice {
	const mostGroups = 5
	count := func(outcome Outcome) (sum int) {
		for _, g := range r.Groups {
			sum += len(tally.Only(g.Metrics, func(m *Metric) bool { return m.Outcome == outcome }))
		}
		return sum
	}
	notice := doc.Notice{ID: "gate", Tone: doc.Good, Lead: "No metric is significantly better or worse."}
	switch worse, better := count(Worse), count(Better); {
	case r.Gate != nil:
		if notice.Lead = prose.Capital(r.Gate.Summary()) + "."; !r.Gate.Passed {
			notice.Tone = doc.Bad
		}
	case better > 0 && worse == 0:
		notice.Lead = fmt.Sprintf("Better in %s, and worse in none.", units.Count(better, "metric"))
	case better > 0 && !slices.ContainsFunc(r.Groups, (*Group).isWorse):
		notice.Tone = doc.Warning
		notice.Lead = fmt.Sprintf("Better in %s, and worse in %s.", units.Count(better, "metric"), units.Count(worse, "minor one"))
	case worse > 0:
		notice.Tone, notice.Lead = doc.Bad, fmt.Sprintf("Worse in %s, and better in %d.", units.Count(worse, "metric"), better)
	case count(TooFewRuns) > 0:
		notice.Tone, notice.Lead = doc.Warning, "There are too few runs to tell a change from noise."
	}
	changed := tally.Only(r.Groups, func(g *Group) bool { return len(g.news) > 0 })
	tally.GreatestFirst(changed, len(changed), func(g *Group) float64 { return g.news[0].worsening(g.news[0].change()) })
	var lines []string
	for _, g := range tally.First(changed, mostGroups) {
		for _, line := range g.answer() {
			if len(r.Groups) > 1 {
				line = g.Name() + ": " + line
			}
			lines = append(lines, line)
		}
	}
	if more := len(changed) - mostGroups; more > 0 {
		lines = append(lines, fmt.Sprintf("Metrics changed in %s too.", units.Count(more, "more group")))
	}
	notice.Blocks = slices.Concat(r.differences(false), []doc.Block{doc.Dashed(lines)}, r.gateDetails())
	return notice
}

// isWorse reports whether the weightiest change is for the worse.
func (g *Group) isWorse() bool { return len(g.news) > 0 && g.news[0].Outcome == Worse }

// answer says what changed most in a group that has news, and why.
func (g *Group) answer() (lines []string) {
	const mostCauses = 2
	first := g.news[0]
	subject, _ := catalogue().SubjectOf(first.Name)
	if len(g.Causes) == 0 || g.Causes[0].Subject != subject.Name {
		line := fmt.Sprintf("%s went from %s to %s (%s).", first.Name, first.format(first.Base.level()), first.format(first.New.level()), first.changeText())
		lines = append(lines, line+prose.After(" ", SliceLead(first.Name, first.change(), g.Slices)))
	}
	return append(lines, tally.First(Summaries(g.Causes), mostCauses)...)
}

// SliceLead names the slice whose time moved most in the way that a metric of time did, or is "".
func SliceLead(name string, change float64, changes []SliceChange) string {
	alike := tally.Only(changes, func(c SliceChange) bool { return c.ChangeMs*change > 0 })
	if len(alike) == 0 || metric.Unit(name) != "ms" {
		return ""
	}
	most := tally.GreatestFirst(alike, 1, func(c SliceChange) float64 { return math.Abs(c.ChangeMs) })[0]
	return fmt.Sprintf("Of the slices, %s changed most, by %+.1f ms.", most.Name, most.ChangeMs)
}

// CauseTable lists the parts of some causes.
func CauseTable(causes []Cause, base, next string) doc.Table {
	table := doc.NewTable([]Cause{}, []string{">" + base, ">" + next, ">change", "on the critical path"}, nil)
	add := func(s Shift, what string) {
		table.Rows = append(table.Rows, []string{s.Base.Precise(), s.New.Precise(), fmt.Sprintf("%+.1f ms", s.Change.Millis()), what})
	}
	for _, c := range causes {
		add(c.Shift, c.Subject)
		for _, part := range c.Parts {
			add(part.Shift, "- "+strings.TrimPrefix(part.Reason, "of "))
		}
	}
	return table
}
