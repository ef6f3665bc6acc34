// Package analysis turns a trace into a report: findings that say why an app was slow, the figures
// of each topic, and flat metrics for budgets and comparisons.
//
// Each topic is a file with a result type, a function that computes it from a scope and records
// findings and metrics in a section, and a list of those metrics. Topics run concurrently.
package analysis

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/capture/capture/internal/r8"
	"github.com/capture/capture/internal/suggest"
	"github.com/capture/capture/internal/trace"
	"github.com/capture/capture/internal/verdict"
)

// DefaultGCThreshold is the duration from which a garbage collection is listed as long.
const DefaultGCThreshold = 200 * time.Millisecond

// Options says what to analyse. The zero value gives every topic, for the app that the trace is about.
type Options struct {
	// Apps are packages or process names. Without any, the trace's config or its startup names the app.
	Apps []string
	// Only limits the work to these topics, and those that Budgets need.
	Only    []Topic
	Budgets []Budget
	// Mapping restores Java names. It may be nil.
	Mapping *r8.Mapping
	// GCThreshold is DefaultGCThreshold if 0.
	GCThreshold time.Duration
	// Verdict is what was asked of the capture. Its Apps are those above if nil.
	Verdict verdict.Request
	// Judged, if not nil, is the verdict already reached, and takes Verdict's place.
	Judged *verdict.Verdict
	// Path is the trace's file, for the report's heading.
	Path string
}

// Topic is a part of the report. It is also the first word of its metrics' names.
type Topic string

// The topics.
const (
	TopicLifecycle  Topic = "lifecycle"
	TopicStartup    Topic = "startup"
	TopicFrames     Topic = "frames"
	TopicContention Topic = "contention"
	TopicSlices     Topic = "slices"
	TopicBinder     Topic = "binder"
	TopicCPU        Topic = "cpu"
	TopicGC         Topic = "gc"
	TopicRuntime    Topic = "runtime"
	TopicStacks     Topic = "stacks"
	TopicMemory     Topic = "memory"
	TopicGPU        Topic = "gpu"
	TopicPower      Topic = "power"
)

type topic struct {
	name Topic
	// run sets the topic's field of the report, and no other.
	run     func(*scope, *section, *Report)
	metrics func() []MetricInfo
}

func topics() []topic {
	return []topic{
		{TopicLifecycle, func(s *scope, out *section, r *Report) { r.Lifecycle = analyzeLifecycle(s, out) }, lifecycleMetrics},
		{TopicStartup, func(s *scope, out *section, r *Report) { r.Startup = analyzeStartups(s, out) }, startupMetrics},
		{TopicFrames, func(s *scope, out *section, r *Report) { r.Frames = analyzeFrames(s, out) }, frameMetrics},
		{TopicContention, func(s *scope, out *section, r *Report) { r.Contention = analyzeContention(s, out) }, contentionMetrics},
		{TopicSlices, func(s *scope, out *section, r *Report) { r.Slices = analyzeSlices(s, out) }, sliceMetrics},
		{TopicBinder, func(s *scope, out *section, r *Report) { r.Binder = analyzeBinder(s, out) }, binderMetrics},
		{TopicCPU, func(s *scope, out *section, r *Report) { r.CPU = analyzeCPU(s, out) }, cpuMetrics},
		{TopicGC, func(s *scope, out *section, r *Report) { r.GC = analyzeGC(s, out) }, gcMetrics},
		{TopicRuntime, func(s *scope, out *section, r *Report) { r.Runtime = analyzeRuntime(s, out) }, runtimeMetrics},
		{TopicStacks, func(s *scope, out *section, r *Report) { r.Stacks = analyzeStacks(s, out) }, stackMetrics},
		{TopicMemory, func(s *scope, out *section, r *Report) { r.Memory = analyzeMemory(s, out) }, memoryMetrics},
		{TopicGPU, func(s *scope, out *section, r *Report) { r.GPU = analyzeGPU(s, out) }, gpuMetrics},
		{TopicPower, func(s *scope, out *section, r *Report) { r.Power = analyzePower(s, out) }, powerMetrics},
	}
}

// TopicNames lists the topics in the order of a report.
func TopicNames() []string {
	var names []string
	for _, topic := range topics() {
		names = append(names, string(topic.name))
	}
	return names
}

// ParseTopic reads a topic's name.
func ParseTopic(name string) (Topic, error) {
	names := TopicNames()
	if lower := strings.ToLower(name); slices.Contains(names, lower) {
		return Topic(lower), nil
	}
	if nearest, ok := suggest.Nearest(name, names); ok {
		return "", fmt.Errorf("there is no topic %q; did you mean %s?", name, nearest)
	}
	return "", fmt.Errorf("there is no topic %q; the topics are %s", name, strings.Join(names, ", "))
}

// LoadOptions says which of a trace's tables Analyze can do without.
func LoadOptions() trace.Options {
	return trace.Options{Skip: trace.SchedTable | trace.IdleCounters, EndAtGaps: true}
}

// Analyze reports on a trace. It fails only when ctx ends.
func Analyze(ctx context.Context, t *trace.Trace, o Options) (*Report, error) {
	if o.Verdict.Apps == nil {
		o.Verdict.Apps = o.Apps
	}
	if o.Judged == nil {
		o.Judged = new(verdict.Judge(t, o.Verdict))
	}
	var indexing sync.WaitGroup
	defer indexing.Wait()
	indexing.Go(func() { buildIndexes(t) })
	s := newScope(t, o)
	r := &Report{
		Trace: s.info, Verdict: *o.Judged, App: s.app, Only: o.Only,
		NotMeasured: map[string]string{}, Metrics: Metrics{},
	}
	var sections []*section
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, topic := range topics() {
		if !o.wants(topic.name) {
			continue
		}
		out := &section{topic: topic.name, metrics: Metrics{}, notMeasured: map[string]string{}}
		sections = append(sections, out)
		group.Go(func() error {
			if ctx.Err() == nil {
				topic.run(s, out, r)
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, out := range sections {
		r.Findings = append(r.Findings, out.findings...)
		maps.Copy(r.Metrics, out.metrics)
		maps.Copy(r.NotMeasured, out.notMeasured)
	}
	rankFindings(r.Findings)
	r.Findings = distinctFindings(r.Findings)
	r.Budgets = CheckBudgets(r.Metrics, o.Budgets)
	r.explainUnmeasuredBudgets()
	return r, nil
}

// buildIndexes has the trace group its rows by thread and track, which it does on first use. That
// takes longer than any topic, and here it runs while the app is being chosen.
func buildIndexes(t *trace.Trace) {
	t.ThreadStates(trace.IdleThread)
	t.TrackSlices(0)
}

func (o Options) wants(name Topic) bool {
	return len(o.Only) == 0 || slices.Contains(o.Only, name) || slices.ContainsFunc(o.Budgets, func(b Budget) bool {
		_, topic, _ := lookupMetric(b.Metric)
		return topic == name
	})
}

// WhyNotMeasured gives the reason that the report lacks a metric, or "" if it knows none.
func (r *Report) WhyNotMeasured(metric string) string {
	if reason, ok := r.NotMeasured[metric]; ok {
		return reason
	}
	_, topic, _ := lookupMetric(metric)
	return r.NotMeasured[string(topic)]
}

func (r *Report) explainUnmeasuredBudgets() {
	for i, result := range r.Budgets {
		if reason := r.WhyNotMeasured(result.Metric); result.Value == nil && reason != "" {
			r.Budgets[i].Message += ": " + reason
		}
	}
}
