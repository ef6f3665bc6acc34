package analysis

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/capture/capture/internal/metric"
	"github.com/capture/capture/internal/suggest"
	"github.com/capture/capture/internal/trace"
	"github.com/capture/capture/internal/units"
)

// TopicName names a topic. It is its key in JSON, and the first word of its metrics' names.
type TopicName string

// Topic is a part of the report.
type Topic struct {
	Name TopicName
	// Title is its entry in a page's menu.
	Title string
	// Needs are the tables that it reads, besides the slices, which are always loaded.
	Needs trace.Tables
	// Metrics and Findings list all that Analyze may report.
	Metrics  metric.Catalogue
	Findings []FindingID
	// Analyze returns nil if the scope has no data for it, and then tells out why. It runs at the same
	// time as the other topics.
	Analyze func(s *Scope, out *Output) Result
}

// Result is what a topic found. It is marshalled to JSON, and must keep no reference to the trace.
type Result interface {
	Describe(p *Page)
}

// Topics is a list of topics, in the order of a report.
type Topics []Topic

// Names lists the topics' names.
func (all Topics) Names() []string {
	var names []string
	for _, topic := range all {
		names = append(names, string(topic.Name))
	}
	return names
}

// Parse reads a topic's name.
func (all Topics) Parse(name string) (TopicName, error) {
	names := all.Names()
	if lower := strings.ToLower(name); slices.Contains(names, lower) {
		return TopicName(lower), nil
	}
	if nearest, ok := suggest.Nearest(name, names); ok {
		return "", fmt.Errorf("there is no topic %q; did you mean %s?", name, nearest)
	}
	return "", fmt.Errorf("there is no topic %q; the topics are %s", name, strings.Join(names, ", "))
}

// Metrics lists every metric, topic by topic.
func (all Topics) Metrics() metric.Catalogue {
	var metrics metric.Catalogue
	for _, topic := range all {
		metrics = append(metrics, topic.Metrics...)
	}
	return metrics
}

// wanted returns the topics that were asked for, and those that a budget needs.
func (all Topics) wanted(o Options) Topics {
	return slices.DeleteFunc(slices.Clone(all), func(topic Topic) bool {
		budgeted := slices.ContainsFunc(o.Budgets, func(b metric.Budget) bool { return metric.TopicOf(b.Metric) == string(topic.Name) })
		return len(o.Only) > 0 && !slices.Contains(o.Only, topic.Name) && !budgeted
	})
}

// Reasons that several topics give for what they cannot measure.
const (
	NoApp        = "the report is about no app in the trace; name one with --app"
	NoScheduling = "the trace has no scheduling events; record with --preset cpu"
)

// Output collects what one topic adds to the report besides its own result.
type Output struct {
	topic       TopicName
	findings    []Finding
	metrics     metric.Values
	notMeasured metric.Reasons
}

func newOutput(topic TopicName) *Output {
	return &Output{topic: topic, metrics: metric.Values{}, notMeasured: metric.Reasons{}}
}

// Find adds a finding.
func (out *Output) Find(f Finding) {
	f.Topic = out.topic
	out.findings = append(out.findings, f)
}

// Measure sets a metric.
func (out *Output) Measure(name string, value float64) {
	if !math.IsNaN(value) && !math.IsInf(value, 0) {
		out.metrics[name] = units.Round(value)
	}
}

// Absent says why the whole topic has no result, as a clause: "the trace has no frames; record
// with --preset frames". It takes the place of the reasons given so far for single metrics.
func (out *Output) Absent(reason string) { out.notMeasured = metric.Reasons{string(out.topic): reason} }

// Unmeasured says why a metric is absent. Given the topic's name, it speaks for all of its metrics
// that have no value and no reason of their own.
func (out *Output) Unmeasured(name, reason string) { out.notMeasured[name] = reason }

// Measured reports whether a metric has been set.
func (out *Output) Measured(name string) bool {
	_, ok := out.metrics[name]
	return ok
}
