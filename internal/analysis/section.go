package analysis

import "math"

// section collects what one topic adds to the report besides its own result.
type section struct {
	topic       Topic
	findings    []Finding
	metrics     Metrics
	notMeasured map[string]string
}

// find adds a finding.
func (out *section) find(f Finding) {
	f.Topic = out.topic
	out.findings = append(out.findings, f)
}

// measure sets a metric, which the topic's list of metrics must name.
func (out *section) measure(name string, value float64) {
	if !math.IsNaN(value) && !math.IsInf(value, 0) {
		out.metrics[name] = round(value)
	}
}

// absent says why the whole topic has no result, as a clause: "the trace has no frames; record
// with --preset frames".
func (out *section) absent(reason string) { out.notMeasured[string(out.topic)] = reason }

// unmeasured says why one metric of a topic that has a result is absent.
func (out *section) unmeasured(metric, reason string) { out.notMeasured[metric] = reason }
