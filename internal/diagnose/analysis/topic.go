package analysis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"

	"github.com/capture/capture/internal/base/text/suggest"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/model/trace"
)

// TopicName names a topic. It is its key in JSON, and the first word of its metrics' names.
type TopicName string

// OnlyFindings is asked for as a topic is, and stands for the findings and metrics of all.
const OnlyFindings TopicName = "findings"

// Topic is a part of the report.
type Topic struct {
	Name TopicName
	// Title is its entry in a page's menu.
	Title string
	// Needs are the tables that it reads, besides the slices, which are always loaded.
	Needs trace.Tables
	// Evidence is what all of the topic needs, its tables included. Without it the topic is not run.
	Evidence evidence.Kinds
	// Further is what else some metrics and findings need, by their name, id or a pattern. Without
	// it they are left out, whatever Analyze says.
	Further map[string]evidence.Kinds
	// Formats lists those that it reads besides Perfetto's and systrace, which every topic does.
	Formats []trace.Format
	// OnRequest marks a topic that answers the user's own question. It runs even if Options.Only omits it.
	OnRequest bool
	// Metrics and Findings list all that Analyze may report.
	Metrics  metric.Catalogue
	Findings finding.Catalogue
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

// Choices lists what Parse takes.
func (all Topics) Choices() []string { return append([]string{string(OnlyFindings)}, all.Names()...) }

// Parse reads a topic's name, or OnlyFindings.
func (all Topics) Parse(name string) (TopicName, error) {
	names := all.Choices()
	if lower := strings.ToLower(name); slices.Contains(names, lower) {
		return TopicName(lower), nil
	}
	if nearest, ok := suggest.Nearest(name, names); ok {
		return "", fmt.Errorf("there is no topic %q; did you mean %s?", name, nearest)
	}
	return "", fmt.Errorf("there is no topic %q; the topics are %s", name, strings.Join(names, ", "))
}

// Needs are the tables that the topics read.
func (all Topics) Needs() (tables trace.Tables) {
	for _, topic := range all {
		tables |= topic.Needs
	}
	return tables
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
	if slices.Contains(o.Only, OnlyFindings) {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(topic Topic) bool {
		budgeted := slices.ContainsFunc(o.Budgets, func(b metric.Budget) bool { return metric.TopicOf(b.Metric) == string(topic.Name) })
		return len(o.Only) > 0 && !slices.Contains(o.Only, topic.Name) && !budgeted && !topic.OnRequest
	})
}

// Reasons that several topics give for what they cannot measure.
const (
	NoApp     = "the report is about no app in the trace; name one with --app"
	NoProcess = "the app has no process in the trace"
)

// needs returns the further evidence that a metric or a kind of finding needs.
func (topic Topic) needs(name string) (kinds evidence.Kinds) {
	for pattern, further := range topic.Further {
		if metric.Matches(pattern, name) {
			kinds |= further
		}
	}
	return kinds
}
