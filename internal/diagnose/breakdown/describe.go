package breakdown

import (
	"cmp"
	"fmt"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/render/doc"
)

// Describe writes all that is known of where a span's time went. A page folds it up behind a bar of
// the states.
func (b Breakdown) Describe(p *doc.Writer) {
	b.DescribeStates(p)
	var waits []string
	for _, wait := range b.Waits {
		waits = append(waits, wait.Description)
	}
	p.Add(doc.Dashed(append(waits, b.sampled...)))
	var total units.Duration
	for _, share := range b.Slices {
		total += share.Self
	}
	var shares []SliceShare
	for _, share := range b.Slices {
		if share.Self >= total/50 && (share.Name != NoSliceName || len(b.Slices) > 1) {
			shares = append(shares, share)
		}
	}
	p.Add(doc.NewTable(shares, []string{">self time", ">count", "mostly", "thread", "slice"}, func(s SliceShare) []string {
		return []string{s.Self.Precise(), units.Number(s.Count), cmp.Or(string(s.Mostly), "-"), s.Thread, s.Name}
	}))
}

// DescribeStates writes only the states.
func (b Breakdown) DescribeStates(p *doc.Writer) {
	p.Group().Fold = doc.Folded
	if b.States != nil {
		label := "States of " + b.threads
		p.Add(doc.Split{Sentence: label + ": " + b.States.String(), Bar: doc.Bar{Label: label, Segments: b.States.Segments()}})
	}
}

// StateHeaders head the columns that split a span by thread state.
func StateHeaders() []string {
	return []string{">running", ">runnable", ">sleeping", ">IO", ">other D"}
}

// StateCells fills those columns. It may be given nil.
func StateCells(s *States) []string {
	if s == nil {
		return []string{"-", "-", "-", "-", "-"}
	}
	var cells []string
	for _, dur := range []units.Duration{s.Running, s.Runnable, s.Sleeping, s.IO, s.Uninterruptible} {
		cells = append(cells, fmt.Sprintf("%.1f", dur.Millis()))
	}
	if s.NoWakeups {
		cells[1], cells[2] = "-", "-"
	}
	if s.NoReasons {
		cells[3] = "-"
	}
	return cells
}

// Culprit names the slice that took most of a span.
func (b Breakdown) Culprit() string {
	if len(b.Slices) == 0 {
		return ""
	}
	return b.Slices[0].Name
}

// WithMainThread adds their time, and the main thread's part, to a count of waits.
func WithMainThread(all string, total units.Duration, mainCount int, mainTotal units.Duration) string {
	onMain := "none"
	if mainCount > 0 {
		onMain = fmt.Sprintf("%s (%v)", units.Number(mainCount), mainTotal)
	}
	return fmt.Sprintf("%s (%v), %s on the main thread", all, total, onMain)
}

// Segments gives each state its name and colour.
func (s States) Segments() []doc.Segment {
	runnable, sleeping := s.offCPUNames()
	segments := []doc.Segment{
		{Colour: "running", Name: "running", Dur: s.Running},
		{Colour: "runnable", Name: runnable, Dur: s.Runnable},
		{Colour: "sleeping", Name: sleeping, Dur: s.Sleeping},
		{Colour: "io", Name: "blocked on IO", Dur: s.IO},
		{Colour: "blocked", Name: "uninterruptible", Dur: s.Uninterruptible},
	}
	if s.Unknown > 0 {
		segments = append(segments, doc.Segment{Colour: "unknown", Name: "unknown", Dur: s.Unknown})
	}
	return segments
}
