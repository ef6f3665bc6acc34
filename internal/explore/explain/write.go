package explain

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/base/version"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/report"
	"github.com/capture/capture/internal/diagnose/timeline"
	"github.com/capture/capture/internal/diagnose/treeview"
	"github.com/capture/capture/internal/render/doc"
	"github.com/capture/capture/internal/render/page"
	"github.com/capture/capture/verdict"
)

// A tree gets what its sentences leave of a screen, and at least leastLines.
const screenLines, leastLines = 42, 20

// tree is the finding's, to the depth that was asked for. It may be nil.
func (e *Explanation) tree() *cause.Node {
	if e.Finding.Tree == nil || e.depth == 0 {
		return e.Finding.Tree
	}
	return e.Finding.Tree.Cut(e.depth)
}

func (e *Explanation) view() treeview.View {
	view := timeline.TreeOf(&e.Finding, e.subject.title)
	view.Tree = e.tree()
	return view
}

// opening is all that comes before the tree. name gives what to call a file.
func (e *Explanation) opening(name func(path string) string) *doc.Document {
	f, d := e.Finding, report.Opening(e.Report)
	sentences := slices.Clone(f.Causes)
	if f.Advice != "" {
		sentences = append(sentences, "Try: "+f.Advice)
	}
	d.Title, d.Full = name(d.Title), true
	d.Opening = append(d.Opening, doc.Space{}, doc.Paragraph{Text: f.Summary}, doc.Dashed(sentences))
	if f.Tree == nil {
		d.Chapters = report.Chapter(e.Report, analysis.TopicName(f.Topic))
	}
	if e.subject.worst != nil {
		line := report.ExplainCommand(e.Report.Trace.Path, e.subject.isolate, e.Report.Files, name)
		d.Closing = []doc.Block{doc.Command{Lead: "The worst alone:", Line: line}}
	}
	return d
}

// WriteText writes the sentences and the tree: its largest parts in a screen, unless a depth was asked for.
func (e *Explanation) WriteText(w io.Writer, screen doc.Screen) error {
	d := e.opening(report.AsGiven)
	if e.Finding.Tree != nil {
		var tree doc.Tree
		isWhole := true
		if e.depth == 0 {
			tree, isWhole = e.view().Fit(max(leastLines, screenLines-strings.Count(d.Text(screen), "\n")))
		} else {
			tree = e.view().Whole()
		}
		if d.Opening = append(d.Opening, doc.Space{}, tree); !isWhole || len(d.Closing) > 0 {
			d.Opening = append(d.Opening, doc.Space{})
		}
		if !isWhole {
			d.Opening = append(d.Opening, doc.Paragraph{Text: fmt.Sprintf("These are the largest parts; --depth %d shows all.", e.Finding.Tree.Depth())})
		}
	}
	_, err := io.WriteString(w, d.Text(screen))
	return err
}

// WriteHTML writes a page with the timeline and the whole tree.
func (e *Explanation) WriteHTML(w io.Writer) error {
	d := e.opening(filepath.Base)
	d.Footer = "Written by capture " + version.String() + ". Times count from the start of the trace."
	if picture := e.Finding.Picture; picture.Tree != nil || len(picture.Timelines) > 0 {
		p := &doc.Writer{}
		p.Heading("Where the time went", "")
		p.Add(picture)
		d.Chapters = slices.Insert(d.Chapters, 0, doc.Chapter{ID: "tree", Name: "Tree", Sections: p.Sections})
	}
	return page.Write(w, d)
}

// Document is an explanation as JSON.
type Document struct {
	SchemaVersion int                `json:"schema_version"`
	ExitCodes     []int              `json:"exit_codes"`
	Trace         analysis.TraceInfo `json:"trace"`
	Verdict       verdict.Verdict    `json:"verdict"`
	Summary       string             `json:"summary"`
	Causes        []string           `json:"causes,omitempty"`
	Advice        string             `json:"advice,omitempty"`
	Ts            int64              `json:"ts_ns"`
	Dur           units.Duration     `json:"duration_ms"`
	Worst         *occasion          `json:"worst,omitempty"`
	Cause         *finding.Cause     `json:"cause,omitempty"`
	Tree          *cause.Node        `json:"tree,omitempty"`
	// Smooth is what as many smooth frames take.
	Smooth      *cause.Node    `json:"smooth,omitempty"`
	NotMeasured metric.Reasons `json:"not_measured,omitempty"`
	Warnings    []string       `json:"warnings,omitempty"`
}

// Document is given all the exit codes that apply, the winning one first.
func (e *Explanation) Document(exitCodes []int) Document {
	f, r := e.Finding, e.Report
	d := Document{
		SchemaVersion: console.SchemaVersion, ExitCodes: append([]int{}, exitCodes...), Trace: r.Trace, Verdict: r.FullVerdict(),
		Summary: f.Summary, Causes: f.Causes, Advice: f.Advice, Ts: f.Ts, Dur: f.Dur, Worst: e.subject.worst,
		Cause: f.Cause, Tree: e.tree(), Warnings: r.Warnings,
	}
	if f.Tree == nil {
		d.NotMeasured = metric.Reasons{"tree": "it is no delay, or the trace has neither slices nor states for it"}
	} else if f.Usual != nil {
		d.Smooth = f.Usual.Prune(f.Usual.Share(finding.LeastShare)).Cut(cmp.Or(e.depth, math.MaxInt))
		d.Smooth.Key = f.Tree.Key
	}
	return d
}
