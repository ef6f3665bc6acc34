package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/render/doc"
	"github.com/capture/capture/verdict"
)

// mostRows is the length of a short report's tables, where there is room.
const mostRows = 5

// layout arranges a report at one level of detail.
type layout struct {
	*analysis.Report
	// full asks for all of each topic, as --verbose and --only do. Otherwise a table has at most rows.
	full, verbose, isHTML bool
	rows                  int
}

func newLayout(r *analysis.Report, verbose bool, rows int) layout {
	return layout{Report: r, full: verbose || len(r.Only) > 0, verbose: verbose, rows: rows}
}

func (l layout) writer() *doc.Writer { return &doc.Writer{Full: l.full, Rows: l.rows} }

// linear is the document that is read from top to bottom.
func (l layout) linear() *doc.Document {
	d := &doc.Document{
		Title: cmp.Or(l.Trace.Path, "Trace"), Facts: traceFacts(l.Trace, l.verbose), Full: l.full, Appendix: l.appendix(),
		Opening: slices.Concat(
			warnings(l.Report), []doc.Block{verdictNotice(l.FullVerdict(), l.Trace.Format, l.verbose)}, l.app(), l.window()),
	}
	if len(l.Dumps) > 0 {
		d.Facts = append(d.Facts, "with "+units.Count(len(l.Dumps), "more file"))
	}
	d.Opening = append(d.Opening, l.unlessVoid(l.findings()))
	if !l.full && len(l.Metrics) > 0 {
		d.Opening = append(d.Opening, doc.Space{})
	}
	d.Chapters, _ = l.chapters()
	if d.Closing = append(budgetNotices(l.Budgets, "PASS", "FAIL"), l.nextStep(AsGiven)...); len(d.Closing) > 0 {
		d.Closing = slices.Insert(d.Closing, 0, doc.Block(doc.Space{}))
	}
	return d
}

// chapters has each topic describe itself.
func (l layout) chapters() (chapters []doc.Chapter, tiles doc.Tiles) {
	for _, topic := range l.Results {
		if !l.Shows(topic.Name) || !l.full && l.isAside(topic.Name) {
			continue
		}
		p := &analysis.Page{Writer: l.writer(), TraceInfo: l.Trace, Window: l.Window, App: l.App, Metrics: l.Metrics, IsHTML: l.isHTML}
		if err := analysis.Contain(func() { topic.Result.Describe(p) }); err != nil {
			p.Heading(topic.Title, "is not shown in full: %v.", err)
		}
		if len(p.Sections) > 0 {
			chapters = append(chapters, doc.Chapter{ID: string(topic.Name), Name: topic.Title, Sections: p.Sections})
		}
		for _, tile := range p.Tiles {
			tile.Chapter = string(topic.Name)
			tiles = append(tiles, tile)
		}
	}
	return chapters, tiles
}

// isAside reports whether a topic only says that nothing is wrong, in a report that is about speed.
func (l layout) isAside(name analysis.TopicName) bool {
	isAboutSpeed := slices.ContainsFunc(l.Findings, func(f finding.Finding) bool { return f.Cause != nil }) ||
		slices.Contains(l.Searched, "frames") || slices.Contains(l.Searched, "startup")
	return isAboutSpeed && (name == "memory" || name == "gpu" || name == "power") &&
		!slices.ContainsFunc(l.Findings, func(f finding.Finding) bool { return f.Topic == string(name) })
}

// app says which app the report is about, and how it was chosen.
func (l layout) app() []doc.Block {
	if l.App == nil {
		if len(l.Metrics) == 0 || l.Trace.Format.IsOneApp() || l.Trace.Format.IsDump() {
			return nil
		}
		return []doc.Block{doc.Paragraph{Text: "The trace names no app, so this covers the whole device. Choose one with --app."}}
	}
	text := strings.Join(l.App.Names, ", ")
	var facts []string
	if users := l.App.Users(); len(users) > 1 || len(users) == 1 && users[0] != 0 {
		var names []string
		for _, user := range users {
			names = append(names, fmt.Sprint("user ", user))
		}
		facts = append(facts, "run by "+prose.JoinAnd(names))
	}
	if l.App.Debuggable {
		facts = append(facts, "debuggable")
	}
	if l.App.Compilation != "" {
		facts = append(facts, "compiled as "+l.App.Compilation)
	}
	if len(facts) > 0 {
		text += " (" + strings.Join(facts, ", ") + ")"
	}
	switch l.App.Source {
	case analysis.AppFromConfig:
		text += ", taken from the trace's config."
	case analysis.AppFromStartup:
		text += ", taken from its startup in the trace."
	}
	if len(l.App.Others) > 0 {
		text += " With --app there is also " + strings.Join(doc.Top(l.writer(), l.App.Others, 3), ", ") + "."
	}
	return []doc.Block{doc.Notice{Lead: "App:", Text: text}}
}

// window says what event ended the capture, and to what time the report was narrowed.
func (l layout) window() (notices []doc.Block) {
	if e := l.Event; e != nil {
		ending := cmp.Or(prose.After(": ", e.Detail), ".")
		if len(l.Findings) > 0 && string(l.Findings[0].ID) == string(e.Kind) { // which gives the detail
			ending = "."
		}
		text := fmt.Sprintf("%s at %s%s", e.Clause(), l.Trace.At(e.TS), ending)
		notices = append(notices, doc.Notice{Lead: "Event:", Text: text})
	}
	if w := l.Window; w != nil {
		text := fmt.Sprintf("from %s to %s%s.", l.Trace.At(w.Ts), l.Trace.At(w.Ts+int64(w.Dur)), prose.After(", during ", w.During))
		notices = append(notices, doc.Notice{Lead: "Window:", Text: text})
	}
	return notices
}

// searched says where findings were looked for, and where not, so that having none is no all-clear.
func (l layout) searched() string {
	searched := slices.DeleteFunc(slices.Clone(l.Searched), l.IsWithheld)
	text := "nothing stands out in " + topicList(searched)
	if len(searched) == 0 {
		text = "there was nothing to look in"
	}
	if l.Trace.Format.IsDump() && len(searched) > 0 {
		text = "the " + string(l.Trace.Format) + " tells of no ANR, no crash and no deadlock"
	}
	if l.Trace.Format.IsSystemTrace() {
		text += prose.After(". The trace has no data for ", topicList(l.NotSearched))
	}
	if len(l.Only) > 0 && !l.IsBrief() {
		text += ". --only left out the other topics"
	}
	return text
}

func topicList(topics []analysis.TopicName) string {
	var names []string
	for _, name := range topics {
		names = append(names, string(name))
	}
	return prose.JoinAnd(names)
}

// unlessVoid keeps a bad trace without findings from looking like an all-clear.
func (l layout) unlessVoid(list doc.Findings) doc.Block {
	if len(list.Items) == 0 && l.Verdict.Status == verdict.Bad {
		return doc.Paragraph{Text: "So it gives no finding, and clears nothing."}
	}
	return list
}

// findings gives a short report the worst few, and only the first of them with all their causes.
func (l layout) findings() doc.Findings {
	shown, explained := l.Findings, len(l.Findings)
	if !l.full {
		shown, explained = tally.First(shown, mostRows), max(2, l.rows)
	}
	list := doc.Findings{LeftOut: len(l.Findings) - len(shown), None: l.searched()}
	tones := map[finding.Severity]doc.Tone{finding.High: doc.Bad, finding.Medium: doc.Warning}
	for i, f := range shown {
		item := doc.Finding{
			Severity: string(f.Severity), Tone: tones[f.Severity], Summary: f.Summary, Causes: f.Causes,
			Picture: f.Picture,
		}
		if i >= explained {
			item.Causes = tally.First(f.Causes, 1)
		} else if f.Advice != "" {
			item.Causes = append(slices.Clip(f.Causes), "Try: "+f.Advice)
		}
		list.Items = append(list.Items, item)
	}
	return list
}

// appendix says why topics are absent. A verbose one says so of single metrics too, and lists the rest.
func (l layout) appendix() []*doc.Section {
	w := l.writer()
	absent := slices.DeleteFunc(slices.Sorted(maps.Keys(l.NotMeasured)), func(name string) bool {
		return !l.verbose && metric.TopicOf(name) != name
	})
	if (l.verbose || l.full && !l.IsBrief()) && len(absent) > 0 {
		w.Heading("Not measured", "")
		for _, name := range absent {
			w.Sentence("%s: %s", name, l.NotMeasured[name])
		}
	}
	if l.verbose && len(l.Metrics) > 0 {
		w.Heading("Evidence", "what the trace can show, and when")
		held := slices.DeleteFunc(slices.Clone(l.Evidence.Items), func(item evidence.Item) bool { return item.Absent != "" })
		w.Add(doc.NewTable(held, []string{"kind", ">from", ">to"}, func(item evidence.Item) []string {
			return []string{item.Kind, l.Trace.At(*item.Ts), l.Trace.At(*item.Ts + int64(*item.Dur))}
		}))
	}
	if (l.verbose || l.IsBrief()) && len(l.Metrics) > 0 {
		w.Heading("Metrics", "for --budget and capture compare")
		w.Add(doc.NewTable(l.Metrics.Names(), []string{"metric", ">value"}, func(name string) []string {
			return []string{name, metric.Format(name, l.Metrics[name])}
		}))
	}
	return w.Sections
}
