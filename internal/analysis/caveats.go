package analysis

import (
	"github.com/capture/capture/internal/judge"
	"github.com/capture/capture/internal/trace"
	"github.com/capture/capture/verdict"
)

// Sampled is a Result that is made from CPU samples.
type Sampled interface {
	SampleCounts() judge.SampleCounts
}

// Caveats has a sentence for each of the trace's losses and caveats, in the words of its profile.
func (r *Report) Caveats() []string { return r.limits().Sentences() }

// FullVerdict is Verdict, with the caveats that depend on what the report covers.
func (r *Report) FullVerdict() verdict.Verdict { return r.limits().FullVerdict() }

func (r *Report) limits() judge.Limits {
	limits := judge.Limits{Verdict: r.Verdict, IsSimulated: r.Trace.Simulated}
	if r.Window != nil && r.Window.Loaded != nil {
		start := r.Window.Loaded.Ts - r.Trace.Start
		limits.Excerpt = &trace.Span{Start: start, End: start + int64(r.Window.Loaded.Dur)}
	}
	for _, topic := range r.Results {
		if sampled, ok := topic.Result.(Sampled); ok {
			limits.Samples = sampled.SampleCounts()
		}
	}
	return limits
}
