package viewer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/trace"
)

// These keep an address to some kilobytes.
const mostFindings, mostOccasions, pathSteps = 12, 8, 32

// findingsTrack marks the longest occasions of the first findings.
func findingsTrack(findings []finding.Finding) Track {
	track := Track{Title: "capture: findings"}
	for i, f := range tally.First(findings, mostFindings) {
		for n, span := range tally.GreatestFirst(slices.Clone(f.Occasions()), mostOccasions, trace.Span.Dur) {
			name := fmt.Sprintf("%d. %s", i+1, f.Summary)
			if n > 0 {
				name = fmt.Sprintf("%d. %s", i+1, f.ID)
			}
			if span.Start > 0 {
				track.Marks = append(track.Marks, Mark{span, name})
			}
		}
	}
	return track
}

// pathTrack tiles an episode with what its time went to. Segments that are too short to read are joined, and
// named after what took most of them.
func pathTrack(s *analysis.Scope, legs []path.Leg) Track {
	track, least := Track{Title: "capture: critical path"}, path.SpanOf(legs).Dur()/pathSteps
	type part struct {
		name string
		time trace.Nanos
	}
	var parts tally.ByKey[string, part]
	var joined trace.Span
	flush := func() {
		if len(parts.Rows) == 0 {
			return
		}
		name := tally.GreatestFirst(parts.List(), 1, func(p part) trace.Nanos { return p.time })[0].name
		if len(parts.Rows) > 1 {
			name = "mostly " + name
		}
		track.Marks, parts = appendMark(track.Marks, Mark{joined, name}), tally.ByKey[string, part]{}
	}
	for _, step := range stepsOf(s, legs) {
		if joined.Dur() >= least || step.Dur() >= least || step.Start != joined.End {
			flush()
			joined.Start = step.Start
		}
		own, _ := parts.At(step.Name)
		*own, joined.End = part{step.Name, own.time + step.Dur()}, step.End
	}
	flush()
	track.Marks = tally.First(track.Marks, 3*pathSteps)
	return track
}

// stepsOf names each segment by its thread, its kind and its slice.
func stepsOf(s *analysis.Scope, legs []path.Leg) (steps []Mark) {
	for _, leg := range legs {
		s.Paths.Walk(leg, func(segment *path.Segment) {
			name := string(segment.Kind) + prose.After(" in ", s.Paths.WorkName(segment.Slice()))
			switch {
			case segment.Kind.IsRun(), segment.Kind == path.InSlice:
				name = cmp.Or(s.Paths.WorkName(segment.Slice()), string(path.Running))
			case segment.Kind.IsHop():
				name = string(segment.Kind) + prose.After(" ", segment.Via.Name)
			}
			if segment.Thread != trace.NoThread {
				name += " on " + s.ThreadRef(segment.Thread).ThreadLabel()
			}
			steps = appendMark(steps, Mark{segment.Span, name})
		})
	}
	return steps
}

// appendMark joins a mark to the one before it, if they touch and have one name.
func appendMark(marks []Mark, mark Mark) []Mark {
	if last := len(marks) - 1; last >= 0 && marks[last].Name == mark.Name && marks[last].End == mark.Start {
		marks[last].End = mark.End
		return marks
	}
	return append(marks, mark)
}
