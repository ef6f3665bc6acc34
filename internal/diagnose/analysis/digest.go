package analysis

import (
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/path"
)

// Digest is what is kept of a run's diagnosis once its trace is gone. Those of many runs merge.
type Digest struct {
	// Findings are numbered as the report's are.
	Findings []Brief `json:"findings"`
	// Flags are those with which a report on the trace has these findings.
	Flags []string `json:"flags,omitempty"`
	// Trees are by the name of their subject.
	Trees map[string]cause.Stored `json:"trees,omitempty"`
}

// Brief is a finding without its details.
type Brief struct {
	ID       finding.ID       `json:"id"`
	Severity finding.Severity `json:"severity"`
	Summary  string           `json:"summary"`
	Advice   string           `json:"advice,omitempty"`
	Cost     units.Duration   `json:"cost_ms,omitempty"`
	// Cause and Tree are nil unless it took the time of a thread that a user waits for.
	Cause *cause.Key   `json:"cause,omitempty"`
	Tree  cause.Stored `json:"tree,omitzero"`
}

// subjectShare of a subject's tree is the smallest node that it keeps.
const subjectShare = 0.01

// Digest sums up a report that was made with Options.Outlines.
func (r *Report) Digest() *Digest {
	d := &Digest{Findings: []Brief{}, Flags: r.Flags, Trees: r.trees}
	for _, f := range r.Findings {
		brief := Brief{ID: f.ID, Severity: f.Severity, Summary: f.Summary, Advice: f.Advice, Cost: f.Cost}
		if f.Tree != nil && f.Reach >= finding.OnUIThread {
			brief.Cause, brief.Tree = &f.Cause.Key, cause.Stored{Node: f.Sketch().Trim(0)}
		}
		d.Findings = append(d.Findings, brief)
	}
	return d
}

// outline makes the tree of each subject that a topic measured.
func (r *Report) outline(s *Scope, topic Topic, out *Output) {
	for name := range out.metrics {
		subject, hasOne := topic.Metrics.SubjectOf(name)
		if !hasOne || r.trees[subject.Name].Node != nil || out.outlines[subject.Name] == nil {
			continue
		}
		occasions := out.outlines[subject.Name]()
		tree := s.foldSome(occasions)
		if !subject.IsSum && tree.Time == 0 {
			continue
		} else if !subject.IsSum {
			tree = tree.Scale(1 / float64(len(occasions)))
		}
		tree.Key, tree.Count = cause.Key{Kind: cause.Slice, Name: subject.Name}, len(occasions)
		r.trees[subject.Name] = cause.Stored{Node: tree.Trim(tree.Share(subjectShare))}
	}
}

// foldSome sums the trees of occasions. Of many, one stands for each band of about equal time, so the long
// ones are all followed and the total is right.
func (s *Scope) foldSome(occasions [][]path.Leg) *cause.Node {
	const bands = 40
	tally.GreatestFirst(occasions, len(occasions), finding.TimeOf)
	folder, sum, width := s.Diagnoser.Folder(), &cause.Node{}, finding.TimeOf(slices.Concat(occasions...))/bands
	for len(occasions) > 0 {
		count, time := 1, finding.TimeOf(occasions[0])
		for ; count < len(occasions) && time+finding.TimeOf(occasions[count]) <= width; count++ {
			time += finding.TimeOf(occasions[count])
		}
		if tree := folder.Fold(occasions[count/2]...); tree.Time > 0 {
			sum.Merge(tree.Scale(float64(time) / float64(tree.Time)))
			folder.Recycle(tree)
		}
		occasions = occasions[count:]
	}
	return sum
}
