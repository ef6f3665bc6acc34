package frames

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/path"
)

// lateFrame is a janky frame with a picture of its own, to which its bar in the chart leads.
type lateFrame struct {
	Frame
	anchor string
	told   finding.Finding
}

// itemize explains the worst frames, and each other that has a bar in the chart. janky has the latest first.
func (r *Result) itemize(s *analysis.Scope, all, janky []judgedFrame) (told []*finding.Finding) {
	answer, populations := s.Diagnoser.Answerer(), populationsOf(s.Trace, all)
	for i, frame := range janky {
		if i >= len(r.Worst) && !slices.Contains(r.JankyTimes.Points, frame.point()) {
			continue
		}
		late := &lateFrame{Frame: frame.describe(s, i, all), anchor: fmt.Sprint("frame-", i+1), told: answer(frame.episode(s, populations[frame.Process]))}
		if before, own := frame.split(s.Trace); len(before) > 0 && late.told.Tree != nil {
			late.setApart(s, before, own)
		}
		r.late, told = append(r.late, late), append(told, &late.told)
	}
	return told
}

// setApart gives the time before a frame began a branch of its own, since that was spent on other work.
func (f *lateFrame) setApart(s *analysis.Scope, before, own []path.Leg) {
	top := f.told.Tree
	branch := func(name string, tree *cause.Node, legs []path.Leg) *cause.Node {
		span := path.SpanOf(legs)
		tree.Key, tree.Longest = top.Key, cause.Occasion{Ts: span.Start, End: span.End, Thread: before[0].Thread}
		tree.Name = name
		return tree
	}
	const ownWork = "its own work"
	folder := s.Diagnoser.Folder()
	top.Self, top.Children = 0, []*cause.Node{
		branch("before it began", folder.Fold(before...), before), branch(ownWork, folder.Fold(own...), own),
	}
	f.told.Tree = top.Prune(top.Share(finding.LeastShare))
	if usual := f.told.Usual; usual != nil {
		f.told.Usual = &cause.Node{Time: usual.Time, Children: []*cause.Node{branch(ownWork, usual.Scaled(1), nil)}}
	}
}

// anchors has the place on the page of each of JankyTimes.
func (r *Result) anchors() (anchors []string) {
	byPoint := map[series.Point][]string{}
	for _, frame := range r.late {
		point := series.Point{Ts: frame.Ts, Value: frame.Dur.Millis()}
		byPoint[point] = append(byPoint[point], frame.anchor)
	}
	for _, point := range r.JankyTimes.Points {
		if own := byPoint[point]; len(own) > 0 {
			anchors, byPoint[point] = append(anchors, own[0]), own[1:]
		}
	}
	return anchors
}
