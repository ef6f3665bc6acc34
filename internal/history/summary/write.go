package summary

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/base/version"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/report"
	"github.com/capture/capture/internal/diagnose/treeview"
	"github.com/capture/capture/internal/history/compare"
	"github.com/capture/capture/internal/render/doc"
	"github.com/capture/capture/internal/render/page"
)

const (
	// A short summary has so many groups, causes in each, and lines of a start's tree.
	fewGroups, fewCauses, startLines = 6, 5, 12
	fewModels, fewLeftOut            = 4, 20
	// barLines bounds the tree of a cause on a page.
	barLines = 60
)

// WriteText writes the costliest causes, or with verbose all.
func (s *Summary) WriteText(w io.Writer, o report.TextOptions) error {
	_, err := io.WriteString(w, s.document(o.Verbose, report.AsGiven).Text(o.Screen))
	return err
}

// WriteCauses writes only the groups, for the end of a capture that has told of each run already.
func (s *Summary) WriteCauses(w io.Writer, o report.TextOptions) error {
	d := doc.Document{Chapters: s.chapters(o.Verbose, report.AsGiven), Full: true}
	_, err := io.WriteString(w, d.Text(o.Screen))
	return err
}

// WriteMarkdown writes what WriteText does, for a CI summary.
func (s *Summary) WriteMarkdown(w io.Writer, verbose bool) error {
	_, err := io.WriteString(w, s.document(verbose, report.AsGiven).Markdown())
	return err
}

// WriteHTML writes a page, which names traces without their folders.
func (s *Summary) WriteHTML(w io.Writer) error {
	d := s.document(true, filepath.Base)
	d.Footer = "Written by capture " + version.String()
	return page.Write(w, d)
}

func (s *Summary) document(verbose bool, name func(path string) string) *doc.Document {
	d := &doc.Document{Title: name(s.Path), Facts: []string{units.Count(s.Runs, "run")}, Chapters: s.chapters(verbose, name), Full: true}
	if s.Gate != nil {
		d.Opening = []doc.Block{s.gateNotice()}
	}
	if len(s.LeftOut) > 0 {
		var lines []string
		for _, left := range s.LeftOut {
			lines = append(lines, name(cmp.Or(left.Trace, left.Name))+": "+left.Reason)
		}
		if !verbose && len(lines) > fewLeftOut {
			lines = append(lines[:fewLeftOut], fmt.Sprintf("%d more with --verbose", len(lines)-fewLeftOut))
		}
		d.Facts = append(d.Facts, fmt.Sprintf("%d left out", len(s.LeftOut)))
		d.Opening = append(d.Opening, doc.Notice{Tone: doc.Bad, Lead: "Left out:", Blocks: []doc.Block{doc.Dashed(lines)}})
	}
	d.Opening = append(d.Opening, doc.Labelled("warning:", s.Warnings))
	return d
}

func (s *Summary) gateNotice() doc.Notice {
	notice := doc.Notice{ID: "gate", Tone: doc.Bad, Lead: prose.Capital(s.Gate.Summary()) + "."}
	if s.Gate.Passed {
		notice.Tone = doc.Good
	}
	var checks doc.List
	for _, check := range s.Gate.Checks {
		label := map[compare.Status]string{compare.Passed: "PASS"}[check.Status]
		checks = append(checks, doc.Item{Label: cmp.Or(label, "FAIL"), Text: strings.TrimPrefix(check.Group+": "+check.Message, ": ")})
	}
	notice.Blocks = []doc.Block{checks}
	return notice
}

// teller writes the groups.
type teller struct {
	*doc.Writer
	files []analysis.FileFlag
	name  func(path string) string
}

func (s *Summary) chapters(verbose bool, name func(path string) string) (chapters []doc.Chapter) {
	for i, g := range s.Groups {
		t := teller{&doc.Writer{Full: verbose, Rows: fewCauses}, s.files, name}
		if !verbose && i == fewGroups {
			t.Heading(units.Count(len(s.Groups)-i, "more group"), "of unlike runs; --verbose shows them")
			return append(chapters, doc.Chapter{Sections: t.Sections})
		}
		t.group(g)
		chapters = append(chapters, doc.Chapter{ID: fmt.Sprint("group", i), Name: g.Name, Sections: t.Sections})
	}
	return chapters
}

func (t teller) group(g *Group) {
	t.Heading(g.Name, "%s on %s", units.Count(g.Runs, "run"), t.some(g.Models))
	var medians []string
	for _, name := range slices.Sorted(maps.Keys(g.Metrics)) {
		if t.Full || compare.Prominence(name) == 0 || slices.Contains([]string{"startup.duration_ms", "frames.jank_pct", "frames.p90_ms"}, name) {
			medians = append(medians, name+" "+compare.Format(name, g.Metrics[name].Median))
		}
	}
	if len(medians) > 0 {
		t.Sentence("Medians: %s.", strings.Join(medians, ", "))
	}
	switch {
	case g.Diagnosed == 0:
		t.Sentence("No cause is known of these runs.")
	case len(g.causes) == 0:
		t.Sentence("No run has a delay with a cause that its trace shows.")
	}
	t.Illustrate(doc.Ranking("What each cause cost in all", g.causes, func(c *Cause) (string, doc.Segment) {
		return fmt.Sprintf("%d. %s", slices.Index(g.causes, c)+1, c.Phrase), doc.Segment{Dur: c.Cost}
	})...)
	shown := doc.Top(t.Writer, g.causes, fewCauses)
	for i, c := range shown {
		t.cause(i+1, c, g)
	}
	if more := len(g.causes) - len(shown); more > 0 {
		t.Sentence("%s with --verbose.", units.Count(more, "more cause"))
	}
	t.slowest(g)
	if len(g.others) > 0 {
		t.Subheading("Other findings")
		var list doc.List
		for _, o := range doc.Top(t.Writer, g.others, 3) {
			text := fmt.Sprintf("[%s] %s, in %d of %s. In %s: %s", o.Severity, o.ID, o.Runs, units.Count(g.Diagnosed, "run"), filepath.Base(o.Example.Trace), o.Summary)
			list = append(list, doc.Item{Text: text})
		}
		if more := len(g.others) - len(list); more > 0 {
			list = append(list, doc.Item{Text: fmt.Sprintf("%d more with --verbose", more)})
		}
		t.Add(list)
	}
	if g.Start != nil && t.Full {
		t.Subheading("A typical start")
		tree, _ := treeview.View{Words: g.words, Title: "the start", Tree: g.Start}.Fit(startLines)
		t.Add(tree)
	}
}

func (t teller) cause(number int, c *Cause, g *Group) {
	t.Subheading("%d. [%s] %v in all went to %s.", number, c.Severity, c.Cost, c.Phrase)
	t.Group().Fold = doc.Unfolded
	var ids []string
	for _, id := range c.IDs {
		ids = append(ids, string(id))
	}
	lines := []string{
		fmt.Sprintf("In %d of %s, as %s; the median is %v.", c.Runs, units.Count(g.Diagnosed, "run"), prose.JoinAnd(ids), c.Median),
	}
	if c.Route != "" {
		lines = append(lines, "It was felt by "+c.Route+".")
	}
	if len(g.Models) > 1 {
		lines = append(lines, t.models(c, g))
	}
	if c.Advice != "" {
		lines = append(lines, "Try: "+c.Advice)
	}
	t.Add(doc.Dashed(lines))
	if t.Full {
		title := "its findings in " + units.Count(c.Runs, "run")
		t.Add(doc.Picture{Tree: treeview.View{Words: g.words, Title: title, Tree: &c.tree, Cause: c.key}.Bars(barLines, nil)})
	}
	flags := append([]string{"--finding", strconv.Itoa(c.Example.Finding)}, c.Example.flags...)
	lead := "Look closer:"
	if c.Example.IsGone {
		lead = "Where the trace is:"
	}
	t.Add(doc.Command{Lead: lead, Line: report.ExplainCommand(c.Example.Trace, flags, t.files, t.name)})
}

func (t teller) models(c *Cause, g *Group) string {
	var own, rest []string
	for _, on := range c.ByModel {
		text := fmt.Sprintf("%s (%d of %d, %v)", on.Model, on.Runs, on.OfRuns, on.Median)
		if slices.Contains(c.ParticularTo, on.Model) {
			own = append(own, text)
		} else {
			rest = append(rest, text)
		}
	}
	switch {
	case len(own) > 0 && len(rest) == 0:
		return fmt.Sprintf("It is particular to %s; no other model has it.", t.some(own))
	case len(own) > 0:
		return fmt.Sprintf("It is particular to %s, and costs far less on %s.", t.some(own), t.some(rest))
	case len(rest) < len(g.Models):
		return fmt.Sprintf("Seen only on %s.", t.some(rest))
	}
	return fmt.Sprintf("On every model: %s.", t.some(rest))
}

func (t teller) slowest(g *Group) {
	if g.Diagnosed < fewestRuns {
		return
	}
	t.Subheading("The slowest tenth, against the rest")
	t.Group().Fold = doc.Unfolded
	var list doc.List
	for _, slow := range doc.Top(t.Writer, g.Slowest, 2) {
		text := fmt.Sprintf("%s That is %s", slow.Summary, units.Count(slow.Runs, "run"))
		if len(g.Models) > 1 {
			text += " on " + t.some(slow.Models)
		}
		list = append(list, doc.Item{Text: fmt.Sprintf("%s; the slowest is %s.", text, t.name(slow.Trace))})
	}
	if len(list) == 0 {
		list = doc.List{{Text: "Nothing sets them apart: their starts, frames and long slices are much like the rest's."}}
	}
	t.Add(list)
}

// some lists the first few models, or in a full summary all.
func (t teller) some(models []string) string {
	if !t.Full && len(models) > fewModels {
		models = append(slices.Clone(models[:fewModels-1]), units.Count(len(models)-fewModels+1, "more model"))
	}
	return prose.JoinAnd(models)
}
