package analysis

import (
	"slices"

	"github.com/capture/capture/internal/diagnose/judge"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/verdict"
)

// Sampled is a Result that is made from CPU samples.
type Sampled interface {
	SampleCounts() judge.SampleCounts
}

// Caveated is a Result with a sentence that must be read with the whole report. That may be "".
type Caveated interface {
	Caveat() string
}

// Withheld is the Result of a topic that has no figures, for a reason that even a short report gives.
// It is that sentence, and has no key in JSON.
type Withheld string

// Caveat implements Caveated.
func (w Withheld) Caveat() string { return string(w) }

// Describe writes nothing: the sentence is with the verdict.
func (Withheld) Describe(*Page) {}

// IsWithheld reports whether a topic's result is Withheld.
func (r *Report) IsWithheld(name TopicName) bool {
	return slices.ContainsFunc(r.Results, func(topic TopicResult) bool {
		_, isWithheld := topic.Result.(Withheld)
		return isWithheld && topic.Name == name
	})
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
		if caveated, ok := topic.Result.(Caveated); ok && caveated.Caveat() != "" {
			limits.OfTopics = append(limits.OfTopics, caveated.Caveat())
		}
	}
	return limits
}
