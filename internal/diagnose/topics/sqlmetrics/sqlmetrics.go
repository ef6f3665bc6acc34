// Package sqlmetrics reports the numbers that the user's own SQL gave.
package sqlmetrics

import (
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/render/doc"
)

// Prefix begins the name of each of the topic's metrics.
const Prefix = "sql."

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "sql", Title: "SQL", Analyze: analyze, OnRequest: true,
		Metrics: metric.UserNamed(metric.Lower(Prefix+"*", "the one number that the SQL of a --metric returns")),
	}
}

// Result has a row for each --metric.
type Result struct {
	Values []Value `json:"values"`
}

// Value is one query's number, or why it gave none.
type Value struct {
	Name   string   `json:"name"`
	Value  *float64 `json:"value,omitempty"`
	Absent string   `json:"absent,omitempty"`
}

func analyze(s *analysis.Scope, out *analysis.Output) analysis.Result {
	if len(s.Answers) == 0 {
		return nil
	}
	result := &Result{}
	for _, answer := range s.Answers {
		row := Value{Name: Prefix + answer.Name}
		if answer.Err == nil {
			row.Value = new(units.Round(answer.Value))
			out.Measure(row.Name, answer.Value)
		} else {
			row.Absent = answer.Err.Error()
			out.Unmeasured(row.Name, row.Absent)
			out.Warn("%s was not measured: %v.", row.Name, answer.Err)
		}
		result.Values = append(result.Values, row)
	}
	return result
}

// Describe writes the topic.
func (r *Result) Describe(p *analysis.Page) {
	p.Heading("SQL", "over the whole trace")
	p.Add(doc.NewTable(r.Values, []string{"metric", ">value", ""}, func(v Value) []string {
		if v.Value == nil {
			return []string{v.Name, "-", v.Absent}
		}
		return []string{v.Name, metric.Format(v.Name, *v.Value), ""}
	}))
}
