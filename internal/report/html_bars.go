package report

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/analysis"
)

// bar is a length of time, split into coloured segments.
type bar struct {
	Label, Value string
	Segments     []segment
	// Width is a percentage of the room that there is.
	Width float64
	total analysis.Duration
}

type segment struct {
	// Colour is a class of the style sheet.
	Colour, Name string
	Dur          analysis.Duration
	// Width is a percentage of the bar.
	Width float64
}

func newBar(label, value string, segments ...segment) *bar {
	b := &bar{Label: pageText(label), Value: value, Width: 100}
	b.Segments = slices.DeleteFunc(segments, func(s segment) bool { return s.Dur <= 0 })
	for _, segment := range b.Segments {
		b.total += segment.Dur
	}
	for i, segment := range b.Segments {
		b.Segments[i].Width = float64(analysis.Share(segment.Dur, b.total))
	}
	return b
}

// shareScale makes the lengths of bars comparable.
func shareScale(bars []*bar) {
	var longest analysis.Duration
	for _, b := range bars {
		longest = max(longest, b.total)
	}
	for _, b := range bars {
		b.Width = float64(analysis.Share(b.total, longest))
	}
}

func stateBar(s analysis.States) *bar {
	return newBar("", "",
		segment{Colour: "running", Name: "running", Dur: s.Running},
		segment{Colour: "runnable", Name: "runnable", Dur: s.Runnable},
		segment{Colour: "sleeping", Name: "sleeping", Dur: s.Sleeping},
		segment{Colour: "io", Name: "blocked on IO", Dur: s.IO},
		segment{Colour: "blocked", Name: "uninterruptible", Dur: s.Uninterruptible},
		segment{Colour: "unknown", Name: "unknown", Dur: s.Unknown})
}

// waterfall is steps that follow one another, a row each.
type waterfall struct {
	Steps []step
}

type step struct {
	Name string
	Dur  analysis.Duration
	// Left and Width are percentages of the whole.
	Left, Width float64
}

// drawPhases relies on each launch having a part.
func drawPhases(startups *analysis.Startups, parts []*part) {
	for i, launch := range startups.Launches[:min(len(parts), len(startups.Launches))] {
		parts[i].Figures = startupPhases(launch)
		parts[i].dropSentence("Phases: ") // the figure has every word of it
	}
}

func startupPhases(launch analysis.Startup) []figure {
	var total, elapsed analysis.Duration
	for _, phase := range launch.Phases {
		total += phase.Dur
	}
	if total <= 0 {
		return nil
	}
	phases := &waterfall{}
	for _, phase := range launch.Phases {
		phases.Steps = append(phases.Steps, step{pageText(phase.Name), phase.Dur,
			float64(analysis.Share(elapsed, total)), float64(analysis.Share(phase.Dur, total))})
		elapsed += phase.Dur
	}
	return []figure{{Title: "Phases", Waterfall: phases}}
}

func (p *page) threadBars(cpu *analysis.CPU) []figure {
	const most = 12
	var bars []*bar
	for _, thread := range cpu.Threads[:min(most, len(cpu.Threads))] {
		label := thread.ThreadLabel()
		if !p.oneProcess() && thread.Process != "" {
			label = fmt.Sprintf("%s, %s", label, thread.Process)
		}
		bars = append(bars, newBar(label, thread.Time.String(),
			segment{Colour: "running", Name: "running", Dur: thread.Time},
			segment{Colour: "runnable", Name: "runnable", Dur: thread.Runnable}))
	}
	if len(bars) == 0 {
		return nil
	}
	shareScale(bars)
	return []figure{{Title: "CPU time by thread", Bars: bars, Legend: []legendEntry{{"running", "running"}, {"runnable", "waiting for a CPU"}}}}
}
