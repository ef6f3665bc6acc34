package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/verdict"
)

func (p *page) title() {
	info := p.report.Trace
	var facts []string
	if info.Dur >= analysis.Second/10 {
		facts = append(facts, fmt.Sprintf("%.1f s", info.Dur.Seconds()))
	}
	// A fingerprint is BRAND/PRODUCT/DEVICE:RELEASE/ID/NUMBER:TYPE/TAGS.
	if parts := strings.Split(info.Fingerprint, "/"); len(parts) == 6 && !p.verbose {
		_, release, _ := strings.Cut(parts[2], ":")
		facts = append(facts, parts[0]+" "+parts[1], "Android "+release)
	} else if len(parts) == 6 {
		facts = append(facts, info.Fingerprint)
	}
	if info.SDK != 0 {
		facts = append(facts, fmt.Sprintf("API %d", info.SDK))
	}
	p.paragraph(bold, cmp.Or(info.Path, "Trace")+indent, indent, strings.Join(facts, ", "))
	if info.Simulated {
		p.paragraph(yellow, "Simulated. ", indent, "This trace comes from capture's simulator: its figures describe no real device.")
	}
}

func (p *page) verdict(v verdict.Verdict) {
	switch v.Status {
	case verdict.Good:
		p.paragraph(green, "The trace is good: ", indent, verdict.Assurance(v))
	case verdict.Incomplete:
		p.paragraph(yellow, "The trace is incomplete.", indent, "")
	case verdict.Bad:
		p.paragraph(red, "The trace is bad.", indent, "")
	}
	for _, problem := range v.Problems {
		p.paragraph(plain, indent+"- ", indent+indent, problem.Message+" "+problem.Remedy)
	}
	for _, caveat := range v.Caveats {
		p.paragraph(plain, indent+"- ", indent+indent, caveat)
	}
	if len(v.DeviceLog) > 0 {
		p.linef("The device's log says:")
		for _, line := range v.DeviceLog {
			p.paragraph(plain, indent+indent, indent+indent+indent, line)
		}
	}
	if !p.verbose {
		return
	}
	for _, note := range v.Notes {
		p.paragraph(dim, indent+"note: ", indent+indent, note)
	}
	table(p, v.Sources, []string{"data source", "state", ">records", ""}, func(s verdict.Source) []string {
		return []string{s.Name, string(s.State), number(s.Records), s.Reason}
	})
}

func (p *page) app() {
	app := p.report.App
	if app == nil {
		if len(p.report.Metrics) > 0 {
			p.paragraph(plain, "", indent, "The trace names no app, so this covers the whole device. Choose one with --app.")
		}
		return
	}
	text := strings.Join(app.Names, ", ")
	var facts []string
	if app.Debuggable {
		facts = append(facts, "debuggable")
	}
	if app.Compilation != "" {
		facts = append(facts, "compiled as "+app.Compilation)
	}
	if len(facts) > 0 {
		text += " (" + strings.Join(facts, ", ") + ")"
	}
	switch app.Source {
	case analysis.AppFromConfig:
		text += ", taken from the trace's config."
	case analysis.AppFromStartup:
		text += ", taken from its startup in the trace."
	}
	if len(app.Others) > 0 {
		text += " With --app there is also " + strings.Join(top(p, app.Others, 3), ", ") + "."
	}
	p.paragraph(plain, "App: ", indent, text)
}

func (p *page) findings() {
	all := p.report.Findings
	if len(all) == 0 {
		if len(p.report.Metrics) > 0 && p.report.Verdict.Status != verdict.Bad {
			p.WriteString("\nNo findings: nothing in this data stands out as slow.\n")
		}
		return
	}
	shown, explained := all, len(all)
	if !p.full {
		shown, explained = all[:min(5, len(all))], max(2, p.rows)
	}
	p.WriteString("\n")
	for i, finding := range shown {
		lead := fmt.Sprintf("%d. [%s] ", i+1, finding.Severity)
		p.paragraph(severityStyle(finding.Severity), lead, "   ", finding.Summary)
		causes := finding.Causes
		if i >= explained {
			causes = causes[:min(1, len(causes))]
		}
		for _, cause := range causes {
			p.paragraph(plain, "   - ", "     ", cause)
		}
	}
	if more := len(all) - len(shown); more > 0 {
		p.paragraph(dim, fmt.Sprintf("   %s more with --verbose", number(more)), "", "")
	}
}

func severityStyle(severity analysis.Severity) style {
	switch severity {
	case analysis.High:
		return red
	case analysis.Medium:
		return yellow
	}
	return plain
}

// notMeasured says why topics are absent and, in a verbose report, single metrics too.
func (p *page) notMeasured() {
	var names []string
	for name := range p.report.NotMeasured {
		if p.verbose || !strings.Contains(name, ".") {
			names = append(names, name)
		}
	}
	if slices.Sort(names); len(names) == 0 {
		return
	}
	p.heading("Not measured", "")
	for _, name := range names {
		p.linef("%s: %s", name, p.report.NotMeasured[name])
	}
}

func (p *page) metrics() {
	if len(p.report.Metrics) == 0 {
		return
	}
	p.heading("Metrics", "for --budget and capture compare")
	table(p, p.report.Metrics.Names(), []string{"metric", ">value"}, func(name string) []string {
		return []string{name, analysis.FormatMetric(name, p.report.Metrics[name])}
	})
}

func (p *page) budgets() {
	if len(p.report.Budgets) > 0 {
		p.WriteString("\n")
	}
	for _, result := range p.report.Budgets {
		if result.Passed {
			p.paragraph(green, "PASS ", indent, result.Message)
		} else {
			p.paragraph(red, "FAIL ", indent, result.Message)
		}
	}
}
