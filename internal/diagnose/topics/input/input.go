// Package input reports on how long touches and keys took to be handled, and what they waited for.
package input

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/series"
	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/breakdown"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// Topic declares the topic.
func Topic() analysis.Topic {
	metrics := metric.Catalogue{
		metric.Fact("input.count", "the touch and key events that the app handled"),
		metric.Lower("input.slow_count", "those that took 50 ms or more from dispatch until they were handled").Of(meanEvent),
	}
	for _, stage := range [][2]string{{"wait", "until the app took it up"}, {"handled", "until it was handled"}, {"shown", "to the end of the next frame"}} {
		for _, percent := range percents {
			metrics = append(metrics, metric.Lower(metricName(stage[0], percent), "percentiles of the time from dispatch "+stage[1]).Of(meanEvent))
		}
	}
	return analysis.Topic{
		Name: "input", Title: "Touch", Analyze: analyze, Needs: path.Needs, Evidence: evidence.Inputs, Metrics: metrics,
		Further:  map[string]evidence.Kinds{"input.shown_*": evidence.Frames},
		Findings: finding.Catalogue{"slow_input": "a touch or key that took 50 ms to be handled; graded as a stall"},
	}
}

var meanEvent = metric.Subject{Name: "input", Noun: "the mean touch or key"}

var percents = []int{50, 90, 99}

func metricName(stage string, percent int) string {
	return fmt.Sprintf("input.%s_p%d_ms", stage, percent)
}

// Result is the app's input events.
type Result struct {
	Count     int `json:"count"`
	SlowCount int `json:"slow_count"`
	// Slowest are the slow ones, the worst first.
	Slowest []Event `json:"slowest,omitempty"`

	latencies series.Series
}

// Event is one touch or key event. Its times count from its dispatch.
type Event struct {
	analysis.ThreadRef
	Ts      int64           `json:"ts_ns"`
	Wait    units.Duration  `json:"wait_ms"`
	Handled units.Duration  `json:"handled_ms"`
	Shown   *units.Duration `json:"shown_ms,omitempty"`
	breakdown.Breakdown
}

func spanOf(input android.Input) trace.Span { return trace.Span{Start: input.Sent, End: input.Handled} }

func legOf(input android.Input) path.Leg { return path.Due(input.Thread, spanOf(input)) }

func latency(input android.Input) units.Duration { return units.Duration(spanOf(input).Dur()) }

func analyze(s *analysis.Scope, out *analysis.Output) analysis.Result {
	inputs := slices.DeleteFunc(slices.Clone(s.Inputs()), func(input android.Input) bool {
		return !s.CoversThread(input.Thread)
	})
	if len(inputs) == 0 {
		out.Absent("the app handled no touch or key")
		return nil
	}
	stages := map[string][]units.Duration{"shown": nil}
	for _, input := range inputs {
		stages["wait"], stages["handled"] = append(stages["wait"], units.Duration(input.Received-input.Sent)), append(stages["handled"], latency(input))
		if input.Shown != 0 {
			stages["shown"] = append(stages["shown"], units.Duration(input.Shown-input.Sent))
		}
	}
	for stage, times := range stages {
		slices.Sort(times)
		for _, percent := range percents {
			if len(times) == 0 {
				out.Unmeasured(metricName(stage, percent), "no frame followed any input event")
			} else {
				out.Measure(metricName(stage, percent), tally.Percentile(times, percent).Millis())
			}
		}
	}
	r := &Result{Count: len(inputs), latencies: series.New("until handled", "ms", len(inputs), func(i int) series.Point {
		return series.Point{Ts: inputs[i].Sent, Value: latency(inputs[i]).Millis()}
	})}
	slowOnes := slices.DeleteFunc(slices.Clone(inputs), func(input android.Input) bool { return latency(input) < finding.SlowTouch })
	r.SlowCount = len(slowOnes)
	out.Measure("input.count", float64(r.Count))
	out.Measure("input.slow_count", float64(r.SlowCount))
	out.Outline(meanEvent, analysis.Each(inputs, legOf))
	for _, input := range slowOnes {
		out.Explain(episodeOf(s, input))
	}
	for _, input := range tally.GreatestFirst(slowOnes, 10, latency) {
		event := Event{s.ThreadRef(input.Thread), input.Sent, units.Duration(input.Received - input.Sent), latency(input), nil, breakdown.OfRow(s, len(r.Slowest), legOf(input))}
		if input.Shown != 0 {
			event.Shown = new(units.Duration(input.Shown - input.Sent))
		}
		r.Slowest = append(r.Slowest, event)
	}
	return r
}

func episodeOf(s *analysis.Scope, input android.Input) *finding.Episode {
	process := s.Trace.Threads[input.Thread].Process
	return &finding.Episode{
		Kind: finding.Touch, Finding: finding.Finding{ID: "slow_input"}, Process: process, Span: spanOf(input),
		Legs: []path.Leg{legOf(input)},
		Title: func() string {
			noun := "touch"
			if input.IsKey {
				noun = "key"
			}
			return fmt.Sprintf("A %s%s at %s took %v to be handled", noun, s.Diagnoser.Of(process), s.At(input.Sent), latency(input))
		},
	}
}
