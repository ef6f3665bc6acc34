package analysis

import (
	"github.com/capture/capture/internal/analysis/evidence"
	"github.com/capture/capture/internal/metric"
	"github.com/capture/capture/internal/trace"
	"github.com/capture/capture/verdict"
)

// Spoiled says which metrics of a trace that is gone may be wrong, going by its verdict alone.
func (all Topics) Spoiled(v verdict.Verdict, metrics metric.Values) metric.Spoiled {
	spoiled := metric.Spoiled{}
	for _, topic := range all {
		topic.markSpoiled(spoiled, evidence.Losses{Verdict: v}, metrics, nil)
	}
	return spoiled
}

func (topic Topic) markSpoiled(spoiled metric.Spoiled, losses evidence.Losses, metrics metric.Values, span *trace.Span) {
	if len(losses.Verdict.Problems) == 0 {
		return
	}
	mark := func(name string) {
		kinds := topic.Evidence | topic.needs(name)
		if topic.OnRequest && len(topic.Further) == 0 {
			kinds = evidence.All // the user's question may read anything
		}
		if problem := losses.Spoiler(kinds, span); problem != "" {
			spoiled[name] = problem
		}
	}
	mark(string(topic.Name))
	for name := range metrics {
		if metric.TopicOf(name) == string(topic.Name) {
			mark(name)
		}
	}
}
