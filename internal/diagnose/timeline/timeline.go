// Package timeline draws each finding: its threads, their waits, what else went on, and where its tree's parts lie.
package timeline

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/render/doc"
)

// The findings of a report share allPieces, and each gets from fewestPieces to mostPieces.
const allPieces, fewestPieces, mostPieces = 20_000, 600, 4000

// The episodes that the topics itemize share allPieces too, and allLines of trees.
const fewestItemPieces, allLines, fewestLines, mostLines = 60, 2000, 8, 150

// Draw gives a picture to each finding of a report, and to each episode that a topic itemizes. It is for
// analysis.Options.Inspect.
func Draw(s *analysis.Scope, r *analysis.Report) {
	for i := range r.Findings {
		f := &r.Findings[i]
		room := Room{Pieces: min(max(allPieces/len(r.Findings), fewestPieces), mostPieces), Lines: mostLines}
		if err := analysis.Contain(func() { f.Picture = PictureOf(s, f, TreeOf(f, "all of it"), room) }); err != nil {
			r.Warnings = append(r.Warnings, fmt.Sprintf("Finding %d has no timeline: %v.", i+1, err))
		}
	}
	for _, itemize := range s.Itemizers {
		err := analysis.Contain(func() {
			items := itemize()
			for _, f := range items {
				room := Room{min(max(allPieces/len(items), fewestItemPieces), fewestPieces), min(max(allLines/len(items), fewestLines), mostLines)}
				f.Picture = PictureOf(s, f, TreeOf(f, "all of it"), room)
			}
		})
		if err != nil {
			r.Warnings = append(r.Warnings, fmt.Sprintf("Some episodes have no timeline: %v.", err))
		}
	}
}

// subject is a finding, with its place in the trace. It may have NoProcess and NoThread.
type subject struct {
	*analysis.Scope
	finding *finding.Finding
	process trace.ProcessID
	thread  trace.ThreadID
}

// drawing is a timeline, with the lane that each thread has in its first moment.
type drawing struct {
	doc.Timeline
	laneOf map[trace.ThreadID]int
}

func newSubject(scope *analysis.Scope, f *finding.Finding) subject {
	s := subject{scope, f, trace.NoProcess, trace.NoThread}
	if f.Pid != 0 { // a launch begins before its process does
		s.process = s.Events.ProcessByPID(int32(f.Pid), f.Span().End)
	}
	for id, thread := range s.Trace.Threads {
		if f.Tid != 0 && int(thread.TID) == f.Tid && (s.process == trace.NoProcess || thread.Process == s.process) &&
			(s.thread == trace.NoThread || thread.Start <= f.Span().End) {
			s.thread = trace.ThreadID(id)
		}
	}
	return s
}

// ThreadOf returns the thread that a finding names, or NoThread.
func ThreadOf(s *analysis.Scope, f *finding.Finding) trace.ThreadID { return newSubject(s, f).thread }

// typical draws the slow case and, of a repeated cause, a smooth one. It is empty if there is nothing to draw.
func (s subject) typical(room int) drawing {
	if s.thread == trace.NoThread && s.finding.Dur == 0 && len(s.finding.Lanes) == 0 {
		return drawing{}
	}
	slow, smooth, isRepeated := s.finding.Span(), path.SpanOf(s.finding.Smooth), s.finding.IsRepeated
	if len(s.finding.Typical) > 0 && len(s.finding.Lanes) == 0 {
		slow = path.SpanOf(s.finding.Typical)
	}
	if isRepeated && smooth.Dur() == 0 && s.thread != trace.NoThread {
		slow, smooth = s.withSmoothCase(slow)
	}
	shown, actors := s.surroundings(slow), s.involvedIn(slow, s.finding.Typical)
	if smooth.Dur() > 0 {
		room /= 2
	}
	d := s.draw(slow, shown, actors, room)
	first := &d.Timeline[0]
	switch {
	case len(first.Lanes) == 0:
		return drawing{}
	case !isRepeated:
		first.Title = prose.Capital(first.Title)
		return d
	}
	first.Title = "A typical case: " + first.Title
	if smooth.Dur() <= 0 {
		first.Note = "The trace has no smooth case to set beside it." + prose.After(" ", first.Note)
		return d
	}
	shift := smooth.Start - slow.Start
	second := s.draw(smooth, trace.Span{Start: shown.Start + shift, End: shown.End + shift}, involved{threads: actors.threads}, room).Timeline[0]
	second.Title = "A smooth one: " + second.Title
	d.Timeline = append(d.Timeline, second)
	return d
}

// another draws one more of the finding's cases.
func (s subject) another(legs []path.Leg, room int) drawing {
	focus := path.SpanOf(legs)
	s.thread = legs[0].Thread
	d := s.draw(focus, s.surroundings(focus), s.involvedIn(focus, legs), room)
	d.Timeline[0].Title = "Another case: " + d.Timeline[0].Title
	return d
}

func (s subject) draw(focus, shown trace.Span, actors involved, room int) drawing {
	m := doc.Moment{Title: "at " + s.At(focus.Start), Shown: doc.BandOf(shown.Start, shown.End), Focus: doc.BandOf(focus.Start, focus.End)}
	if focus.Dur() > 0 {
		m.Title = fmt.Sprintf("%v %s", units.Duration(focus.Dur()), m.Title)
	} else {
		m.Focus = m.Shown
	}
	lanes := slices.Clone(s.finding.Lanes)
	if len(actors.threads) > 0 && s.process != trace.NoProcess {
		for _, makeLane := range s.Lanes {
			lanes = append(lanes, makeLane(s.process, shown))
		}
		lanes = append(lanes, s.collections(shown))
	}
	for _, lane := range lanes {
		lane.Pieces = slices.DeleteFunc(slices.Clone(lane.Pieces), func(p doc.Piece) bool { return p.Ts > shown.End || p.Ts+int64(p.Dur) < shown.Start })
		if len(lane.Pieces)+len(lane.Level.Points) > 0 {
			m.Lanes = append(m.Lanes, lane)
		}
	}
	var omitted omissions
	laneOf := map[trace.ThreadID]int{}
	for _, thread := range actors.threads {
		lane := s.threadLane(thread, shown, actors, room/3/len(actors.threads), &omitted)
		if len(lane.States)+len(lane.Pieces) > 0 || actors.waits(thread) {
			laneOf[thread], m.Lanes = len(m.Lanes), append(m.Lanes, lane)
		}
	}
	for _, wait := range actors.handovers {
		during := doc.BandOf(wait.span.Start, wait.span.End)
		during.Label = waitLabels[wait.kind]
		m.Arrows = append(m.Arrows, doc.Arrow{From: laneOf[wait.From], To: laneOf[wait.To], During: during})
	}
	omitted.thin(m.Lanes, room*2/3)
	m.Note = omitted.String()
	return drawing{doc.Timeline{m}, laneOf}
}

// withSmoothCase finds the same work done without the cause, and widens slow to all of that work.
// smooth is empty if there is none.
func (s subject) withSmoothCase(slow trace.Span) (whole, smooth trace.Span) {
	work := s.Paths.OutermostAt(s.thread, (slow.Start+slow.End)/2)
	if work == trace.NoSlice || s.Trace.SliceSpan(work).Dur() > 10*slow.Dur() {
		return slow, trace.Span{}
	}
	own, affected := s.Trace.SliceSpan(work), s.finding.Spans
	whole = trace.Span{Start: min(slow.Start, own.Start), End: max(slow.End, own.End)}
	var others []trace.Span
	for _, id := range s.Outermost(s.thread) {
		if span := s.Trace.SliceSpan(id); s.Paths.WorkName(id) == s.Paths.WorkName(work) && span.Dur() < own.Dur() && span.OverlapAll(affected) == 0 {
			others = append(others, span)
		}
	}
	if len(others) == 0 {
		return whole, trace.Span{}
	}
	return whole, tally.GreatestFirst(others, len(others), trace.Span.Dur)[len(others)/2]
}

// surroundings adds what led up to a span, and what followed.
func (s subject) surroundings(span trace.Span) trace.Span {
	const leastMargin, beforeAnInstant = 1e6, 500e6
	margin := max(span.Dur()/8, leastMargin)
	shown := trace.Span{Start: span.Start - margin, End: span.End + margin}
	if span.Dur() == 0 && len(s.finding.Lanes) > 0 {
		shown = s.Window
	} else if span.Dur() == 0 {
		shown = trace.Span{Start: span.Start - beforeAnInstant, End: span.End + beforeAnInstant/8}
	}
	shown = shown.Clip(s.Trace.Span)
	shown.End = max(shown.End, shown.Start+leastMargin)
	return shown
}
