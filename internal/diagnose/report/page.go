package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/base/version"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/render/doc"
)

// page is the document that is skimmed and passed on. It has the trace's file name but not its folder.
func (l layout) page(links []string) *doc.Document {
	const tilesInARow = 6
	l.isHTML = true
	chapters, tiles := l.chapters()
	contents := l.writer()
	contents.Heading("What the trace holds", "")
	contents.Group().Blocks = slices.Concat(l.app(), verdictDetails(l.Verdict))
	d := &doc.Document{
		Title: filepath.Base(cmp.Or(l.Trace.Path, "Trace")), Facts: pageFacts(l.Report), Full: true,
		Opening: slices.Concat(
			warnings(l.Report), []doc.Block{verdictNotice(l.FullVerdict(), l.Trace.Format, false)}, l.window(), l.only(),
			budgetNotices(l.Budgets, "Budget kept.", "Budget failed."),
			[]doc.Block{tally.First(tiles, tilesInARow)}),
		Chapters: chapters, Appendix: append(contents.Sections, l.appendix()...),
		Footer: "Written by capture " + version.String() + ". Times count from the start of the trace.",
	}
	d.Closing = l.nextStep(filepath.Base)
	list := l.findings()
	list.Overview = l.overview()
	for i, f := range l.Findings {
		if own := analysis.TableAnchor(f.ID, f.Pid); d.HasTable(own) {
			list.Items[i].Table = own
		} else if slices.ContainsFunc(chapters, func(c doc.Chapter) bool { return c.ID == f.Topic }) {
			list.Items[i].Table = f.Topic
		}
		if i < len(links) {
			list.Items[i].Link = links[i]
		}
	}
	d.Opening = append(d.Opening, l.unlessVoid(list))
	if l.App != nil {
		d.Facts = slices.Insert(d.Facts, 0, d.Title)
		d.Title = strings.Join(l.App.Names, ", ")
	}
	return d
}

// only warns the page's recipient, who did not type the command, that topics were left out.
func (l layout) only() []doc.Block {
	if len(l.Only) == 0 || l.IsBrief() {
		return nil
	}
	return []doc.Block{doc.Notice{
		ID: "only", Tone: doc.Warning, Lead: "Topics were left out.",
		Text: fmt.Sprintf("With --only, this page covers %s, and says nothing of what else was slow.", topicList(l.Only)),
	}}
}

// overview marks the launches and the first findings on the whole trace.
func (l layout) overview() *doc.Marks {
	const mostFindings = 12
	if l.Trace.Dur < units.Millisecond { // a heap dump is of one moment
		return nil
	}
	marks := &doc.Marks{Axis: l.Trace.Axis(), Shaded: analysis.Bands(l.lost())}
	if len(l.Launches) > 0 {
		marks.Rows = []doc.MarkRow{{Label: "Startup", Colour: "series0", Bands: analysis.Bands(l.Launches)}}
	}
	for i, f := range tally.First(l.Findings, mostFindings) {
		row := doc.MarkRow{
			Label: fmt.Sprintf("%d. %s", i+1, f.Summary), Anchor: doc.FindingAnchor(i + 1),
			Colour: doc.Colour(f.Severity), Bands: analysis.Bands(trace.Union(occasionsOf(f))),
		}
		marks.Rows = append(marks.Rows, row)
	}
	return marks
}

// occasionsOf prefers those that a finding draws for itself, such as each time that a wakelock was held.
func occasionsOf(f finding.Finding) (spans []trace.Span) {
	for _, lane := range f.Lanes {
		for _, piece := range lane.Pieces {
			spans = append(spans, trace.Span{Start: piece.Ts, End: piece.Ts + int64(piece.Dur)})
		}
	}
	if len(spans) == 0 {
		return slices.Clone(f.Occasions())
	}
	return spans
}

// lost lists the spans of which the verdict says that they are not whole.
func (l layout) lost() (spans []trace.Span) {
	for _, gap := range l.Verdict.Gaps {
		spans = append(spans, trace.Span{Start: gap.StartNS, End: gap.EndNS})
	}
	if whole := l.Verdict.Whole; whole != nil && len(spans) == 0 {
		all := trace.Span{Start: l.Trace.Start, End: l.Trace.Start + int64(l.Trace.Dur)}
		return trace.Without([]trace.Span{all}, []trace.Span{{Start: whole.StartNS, End: whole.EndNS}})
	}
	return spans
}
