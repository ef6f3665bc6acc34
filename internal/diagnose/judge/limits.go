package judge

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/verdict"
)

// Simulated is said of every trace that the simulator made.
const Simulated = "This trace comes from capture's simulator: its figures describe no real device."

// Limits are all the reasons not to take a trace's figures at their word. A report, a profile and a
// comparison take their sentences from here.
type Limits struct {
	Verdict     verdict.Verdict
	IsSimulated bool
	// Excerpt is the only part of a large trace that was loaded, counted from its start, or nil.
	Excerpt *trace.Span
	Samples SampleCounts
	// OfTopics are the caveats that only a report's topics can find.
	OfTopics []string
}

// SampleCounts says how whole the CPU samples are that the figures were made from. The verdict cannot
// say so: it depends on the processes and the time that were chosen.
type SampleCounts struct {
	All, WithoutStack, NotUnwound int64
}

// Add counts a sample of a trace.
func (c *SampleCounts) Add(t *trace.Trace, sample *trace.Sample) {
	c.All++
	switch {
	case sample.Callsite == trace.NoCallsite:
		c.WithoutStack++
	case sample.UnwindError != trace.NoString && t.Text(sample.UnwindError) != "none":
		c.NotUnwound++
	}
}

// LimitsOf judges a trace for a reader that asked nothing of it.
func LimitsOf(t *trace.Trace) Limits {
	limits := Limits{Verdict: Trace(t, Request{}), IsSimulated: t.Simulated}
	if t.Excerpt != nil {
		loaded := t.Excerpt.Clip(t.Span)
		limits.Excerpt = &trace.Span{Start: loaded.Start - t.Span.Start, End: loaded.End - t.Span.Start}
	}
	return limits
}

// Sentences gives each loss and caveat, the worst first.
func (l Limits) Sentences() []string {
	var sentences []string
	if l.IsSimulated {
		sentences = append(sentences, Simulated)
	}
	for _, problem := range l.Verdict.Problems {
		sentences = append(sentences, problem.Message)
	}
	return append(sentences, l.FullVerdict().Caveats...)
}

// FullVerdict returns the verdict with the caveats of this reading of the trace added to its own.
func (l Limits) FullVerdict() verdict.Verdict {
	found := findings{verdict: l.Verdict}
	found.verdict.Caveats = slices.Concat(found.verdict.Caveats, l.OfTopics)
	if l.Excerpt != nil {
		found.caveat("The trace is large, so it was loaded only from %s to %s: "+
			"slices that cross those times are whole, but a sleep that began earlier is of unknown state.",
			seconds(l.Excerpt.Start), seconds(l.Excerpt.End))
	}
	if c := l.Samples; c.WithoutStack > 0 {
		found.caveat("CPU samples without a stack are left out: %s.", outOf(c.WithoutStack, c.All))
	}
	if c := l.Samples; c.NotUnwound > 0 {
		found.caveat("Stacks that were not unwound to their root make their callers' totals too low: %s.",
			outOf(c.NotUnwound, c.All-c.WithoutStack))
	}
	return found.verdict
}

func outOf(part, whole int64) string {
	return fmt.Sprintf("%s of %s", units.Number(part), units.Number(whole))
}
