package compare

import (
	"fmt"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/capture/capture/internal/junit"
	"github.com/capture/capture/internal/safetext"
)

// maxNameWidth is where a slice's name is cut in a terminal.
const maxNameWidth = 64

// WriteText writes the result for a terminal. Without verbose it leaves out minor metrics that did
// not change.
func (r *Result) WriteText(w io.Writer, verbose bool) error {
	var p textPage
	r.render(&p, verbose)
	_, err := io.WriteString(w, strings.TrimSuffix(p.String(), "\n"))
	return err
}

// WriteMarkdown writes what WriteText does, for a pull request's comment or a CI summary.
func (r *Result) WriteMarkdown(w io.Writer, verbose bool) error {
	var p markdownPage
	r.render(&p, verbose)
	_, err := io.WriteString(w, strings.TrimSuffix(p.String(), "\n"))
	return err
}

type textPage struct{ strings.Builder }

func (p *textPage) heading(text string) {
	text = safetext.Line(text)
	fmt.Fprintf(p, "%s\n%s\n", text, strings.Repeat("=", runewidth.StringWidth(text)))
}

func (p *textPage) paragraph(text string) { fmt.Fprintf(p, "%s\n\n", safetext.Line(text)) }

func (p *textPage) list(label string, items []string) {
	for _, item := range items {
		fmt.Fprintf(p, "%s: %s\n", label, safetext.Line(item))
	}
	if len(items) > 0 {
		p.WriteString("\n")
	}
}

func (p *textPage) table(rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		row[0] = runewidth.Truncate(safetext.Line(row[0]), maxNameWidth, "…")
		for i, cell := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(cell))
		}
	}
	for _, row := range rows {
		line := runewidth.FillRight(row[0], widths[0])
		for i := 1; i < len(row)-1; i++ {
			line += "  " + runewidth.FillLeft(row[i], widths[i])
		}
		fmt.Fprintln(p, strings.TrimRight(line+"  "+safetext.Line(row[len(row)-1]), " "))
	}
	p.WriteString("\n")
}

type markdownPage struct{ strings.Builder }

// escapeMarkdown keeps text from becoming markup, HTML, a formula or a table's border. The joiner
// after @ and in :// keeps a forge from making a mention or a link of it.
func escapeMarkdown(text string) string {
	var escaped strings.Builder
	for _, r := range safetext.Line(text) {
		if strings.ContainsRune("\\`*_[]<>|&~$#", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return strings.NewReplacer("@", "@&zwj;", "://", ":&zwj;//").Replace(escaped.String())
}

func (p *markdownPage) heading(text string) { fmt.Fprintf(p, "### %s\n\n", escapeMarkdown(text)) }

func (p *markdownPage) paragraph(text string) { fmt.Fprintf(p, "%s\n\n", escapeMarkdown(text)) }

func (p *markdownPage) list(label string, items []string) {
	for _, item := range items {
		fmt.Fprintf(p, "- **%s:** %s\n", label, escapeMarkdown(item))
	}
	if len(items) > 0 {
		p.WriteString("\n")
	}
}

func (p *markdownPage) table(rows [][]string) {
	for i, row := range rows {
		for _, cell := range row {
			fmt.Fprintf(p, "| %s ", escapeMarkdown(cell))
		}
		p.WriteString("|\n")
		if i == 0 {
			fmt.Fprintf(p, "|---|%s---|\n", strings.Repeat("--:|", len(row)-2))
		}
	}
	p.WriteString("\n")
}

// WriteJUnit writes a suite for each group and a case for each check. Without a gate nothing can
// fail, and each metric is a case.
func (r *Result) WriteJUnit(w io.Writer) error {
	var suites []junit.Suite
	for _, g := range r.Groups {
		suite := junit.Suite{Name: g.Name(), Cases: g.metricCases()}
		if r.Gate != nil {
			suite.Cases = g.checkCases(r.Gate.Checks)
		}
		suites = append(suites, suite)
	}
	return junit.Write(w, "capture compare", suites)
}

func (g *Group) checkCases(checks []Check) (cases []junit.Case) {
	var cause textPage
	cause.list("warning", g.Warnings)
	if len(g.Slices) > 0 {
		cause.table(g.sliceRows())
	}
	outcomes := map[Status]junit.Outcome{Passed: junit.Passed, Failed: junit.Failed, Unjudged: junit.Failed, Skipped: junit.Skipped}
	for _, check := range checks {
		if check.Group != g.Name() {
			continue
		}
		c := junit.Case{Name: check.Kind + " " + check.Metric, Outcome: outcomes[check.Status], Message: check.Message, Details: check.Message}
		if check.Status == Failed {
			c.Details = strings.TrimSpace(c.Details + "\n\n" + cause.String())
		}
		cases = append(cases, c)
	}
	return cases
}

func (g *Group) metricCases() (cases []junit.Case) {
	for _, m := range g.Metrics {
		c := junit.Case{Name: m.Name, Message: m.outcomeText()}
		c.Details = fmt.Sprintf("base %s, new %s: %s", m.summaryText(m.Base, g.BaseRuns), m.summaryText(m.New, g.NewRuns), c.Message)
		if m.P == nil {
			c.Outcome = junit.Skipped
		}
		cases = append(cases, c)
	}
	return cases
}
