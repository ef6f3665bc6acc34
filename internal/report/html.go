package report

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"sync"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/profile"
	"github.com/capture/capture/internal/version"
)

// maxPageBytes keeps a report small enough to attach to a message, whatever the trace's size.
const maxPageBytes = 1_900_000

var (
	//go:embed html/*.html
	templateFiles embed.FS
	//go:embed html/report.css
	pageStyle string
	//go:embed html/report.js
	pageScript string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(templateFiles, "html/*.html"))
})

// document fills html/report.html.
type document struct {
	Masthead masthead
	Verdict  banner
	Budgets  []analysis.BudgetResult
	Tiles    []tile
	Findings []findingCard
	// FindingsCut counts the findings that are not shown.
	FindingsCut int
	// Measured is false when there was nothing to look for findings in.
	Measured bool
	Sections []section
	Appendix []*part
	Version  string

	Style      template.CSS
	Script     template.JS
	ScriptHash string
}

// section is one topic.
type section struct {
	Topic analysis.Topic
	Name  string
	Parts []*part
}

// HTML writes a report as one page that needs no network. links, which may be nil, has an address
// for each finding that shows it in the Perfetto UI.
func HTML(w io.Writer, r *analysis.Report, links []string) error {
	var page bytes.Buffer
	for limit := 512; limit >= 1; limit /= 2 {
		page.Reset()
		if err := pageTemplate().ExecuteTemplate(&page, "report.html", newDocument(r, links, limit)); err != nil {
			return err
		}
		if page.Len() <= maxPageBytes {
			break
		}
	}
	_, err := page.WriteTo(w)
	return err
}

// newDocument lays out a report with at most limit rows in a table, and other sizes to match.
func newDocument(r *analysis.Report, links []string, limit int) document {
	d := document{
		Masthead: newMasthead(r), Verdict: newBanner(r.Verdict), Budgets: r.Budgets, Tiles: tiles(r),
		Findings: findingCards(r, links, max(limit, 20)), Measured: len(r.Metrics) > 0, Version: version.String(),
	}
	d.FindingsCut = len(r.Findings) - len(d.Findings)
	p := &page{report: r, full: true, verbose: true}
	d.Sections, d.Appendix = p.sections(limit), p.appendix(limit)

	style, script := pageStyle, pageScript
	if r.Stacks != nil {
		style, script = style+profile.FlameGraphStyle(), script+profile.FlameGraphScript()
	}
	hash := sha256.Sum256([]byte(script))
	d.Style, d.Script, d.ScriptHash = template.CSS(style), template.JS(script), base64.StdEncoding.EncodeToString(hash[:])
	return d
}

// record returns what write would have put in a text report.
func (p *page) record(limit int, write func()) []*part {
	p.outline = &outline{}
	write()
	p.outline.cut(limit)
	return p.outline.parts
}

func (p *page) sections(limit int) []section {
	r := p.report
	return slices.DeleteFunc([]section{
		newSection(p, limit, analysis.TopicStartup, "Startup", r.Startup, p.startups, drawPhases),
		newSection(p, limit, analysis.TopicFrames, "Frames", r.Frames, p.frames, p.drawFrames),
		newSection(p, limit, analysis.TopicSlices, "Long slices", r.Slices, p.slices, nil),
		newSection(p, limit, analysis.TopicContention, "Contention", r.Contention, p.contention, nil),
		newSection(p, limit, analysis.TopicBinder, "Binder", r.Binder, p.binder, nil),
		newSection(p, limit, analysis.TopicCPU, "CPU", r.CPU, p.cpu, atTheTop(p.threadBars)),
		newSection(p, limit, analysis.TopicStacks, "Call stacks", r.Stacks, p.stacks, drawFlameGraphs(max(50_000, 600*limit))),
		newSection(p, limit, analysis.TopicMemory, "Memory", r.Memory, p.memory, atTheTop(p.memoryCharts)),
		newSection(p, limit, analysis.TopicGC, "GC", r.GC, p.gc, nil),
		newSection(p, limit, analysis.TopicRuntime, "Runtime", r.Runtime, p.runtime, nil),
		newSection(p, limit, analysis.TopicGPU, "GPU", r.GPU, p.gpu, atTheTop(p.gpuCharts)),
		newSection(p, limit, analysis.TopicPower, "Power", r.Power, p.power, atTheTop(p.powerCharts)),
		newSection(p, limit, analysis.TopicLifecycle, "Lifecycle", r.Lifecycle, p.lifecycle, nil),
	}, func(s section) bool { return len(s.Parts) == 0 })
}

// illustrator adds figures to a topic's parts, of which there is at least one.
type illustrator[Result any] func(*Result, []*part)

func atTheTop[Result any](figures func(*Result) []figure) illustrator[Result] {
	return func(result *Result, parts []*part) { parts[0].Figures = figures(result) }
}

// newSection has no parts if the report lacks the topic. draw may be nil.
func newSection[Result any](p *page, limit int, name analysis.Topic, title string, result *Result, write func(*Result), draw illustrator[Result]) section {
	s := section{name, title, p.record(limit, func() { topic(result, write) })}
	if len(s.Parts) > 0 && draw != nil {
		draw(result, s.Parts)
	}
	return s
}

// appendix is what few readers need, folded up at the end.
func (p *page) appendix(limit int) []*part {
	return p.record(max(limit, 200), func() {
		p.heading("What the trace holds", "")
		p.app()
		p.verdict(p.report.Verdict)
		p.notMeasured()
		p.metrics()
	})
}
