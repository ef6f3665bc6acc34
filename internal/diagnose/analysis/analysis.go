// Package analysis runs topics over a trace, and gathers their findings, metrics and results into a
// report. It knows no topic: package topics has the list.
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

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/r8"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/verdict"
)

// DefaultGCThreshold is the duration from which a garbage collection is listed as long.
const DefaultGCThreshold = 200 * time.Millisecond

// Options says what to analyse. The zero value gives every topic, for the app that the trace is about.
type Options struct {
	// Apps are packages or process names. Without any, the trace's config or its startup names the app.
	Apps []string
	// Only limits the work to these topics, and those that Budgets need.
	Only    []TopicName
	Budgets []metric.Budget
	// Mapping restores Java names. It may be nil.
	Mapping *r8.Mapping
	// Symbols names native code. It may be nil.
	Symbols trace.Symbols
	// GCThreshold is DefaultGCThreshold if 0.
	GCThreshold time.Duration
	// IgnoredLeaks are patterns of classes and fields. A leak is left out if each path to it has one.
	IgnoredLeaks []string
	// Judged, if not nil, is the verdict already reached.
	Judged *verdict.Verdict
	// Loaded, if not nil, is the file's trace, which AnalyzeFile then need not load. It must have what LoadOptions asks for.
	Loaded *trace.Trace
	// Path is the trace's file, for the report's heading.
	Path string
	// Window narrows the report.
	Window trace.Window
	// Sections name the slices to make metrics of, besides those that Budgets name.
	Sections []string
	// Questions are metrics of the user's own. Only AnalyzeFile asks them.
	Questions []Question
	// IsShort says that the report will at most be printed short, which spares the breakdowns that that leaves out.
	IsShort bool
	// Outlines asks for the trees of the report's Digest.
	Outlines bool
	// Inspect, if not nil, is called with the report while its trace is in memory. To keep the scope is to keep the
	// trace, outside the limit on memory.
	Inspect func(*Scope, *Report)
	// Needs are tables that Inspect reads, and the topics may not.
	Needs trace.Tables
	// Dumps are the paths of those to read beside the file.
	Dumps []string
	// Files gave Mapping and Symbols.
	Files []FileFlag

	answers []Answer
}

// FileFlag is a flag and the path that it was given.
type FileFlag struct{ Flag, Path string }

// LoadOptions asks for the tables that Analyze needs.
func (all Topics) LoadOptions(o Options) ingest.Options {
	load := ingest.Options{Tables: scopeNeeds | o.Needs | all.wanted(o).Needs(), Corrected: true, Symbols: o.Symbols,
		Beside: o.Dumps}
	if o.Outlines {
		load.Tables |= path.Needs
	}
	return load
}

// Analyze reports on a trace. A topic that panics is reported as not measured, with a warning.
func (all Topics) Analyze(ctx context.Context, t *trace.Trace, o Options) (*Report, error) {
	var indexing sync.WaitGroup
	defer indexing.Wait()
	// A fault in an index shows again in the topic that uses it.
	indexing.Go(func() { _ = Contain(func() { buildIndexes(t) }) })
	var s *Scope
	var r *Report
	err := Contain(func() {
		s = newScope(t, o)
		r = newReport(s, o)
	})
	if err != nil {
		return nil, err
	}
	topics := all.wanted(o)
	runs := make([]topicRun, len(topics))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, topic := range topics {
		group.Go(func() error {
			if ctx.Err() == nil {
				runs[i] = topic.run(s)
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, run := range runs {
		r.add(topics[i], run)
		s.Lanes, s.Itemizers = append(s.Lanes, run.out.lanes...), append(s.Itemizers, run.out.itemizers...)
		r.spoil(s, topics[i], run.out)
	}
	r.spoilIfUncovered(s, topics)
	r.diagnose(s, runs)
	if o.Outlines {
		r.outlineAll(s, topics, runs)
	}
	r.Flags, r.Files, r.Dumps = o.flags(topics), o.Files, o.Dumps
	r.Budgets = metric.CheckBudgets(r.Metrics, r.NotMeasured, r.Spoiled, o.Budgets)
	if o.Inspect != nil && ctx.Err() == nil {
		o.Inspect(s, r)
	}
	return r, ctx.Err()
}

// buildIndexes has the trace group its rows by thread and track, which it does on first use. That
// takes longer than any topic, and here it runs while the app is being chosen.
func buildIndexes(t *trace.Trace) {
	t.TrackSlices(0)
	t.ThreadStates(trace.IdleThread)
	t.TrackCounters(0)
}

type topicRun struct {
	out    *Output
	result Result
	fault  error
}

func (topic Topic) run(s *Scope) topicRun {
	run := topicRun{out: newOutput(topic.Name, s.View)}
	if s.windowFault != nil {
		run.out.Absent(s.windowFault.Error())
		return run
	}
	if format := s.Trace.Format; !format.IsSystemTrace() && !topic.OnRequest && !slices.Contains(topic.Formats, format) {
		run.out.Absent(fmt.Sprintf("a %s cannot show it; record a trace with capture", format))
		return run
	}
	if reason := s.Evidence.WhyNot(topic.Evidence); reason != "" {
		run.out.Absent(reason)
		return run
	}
	run.fault = Contain(func() { run.result = topic.Analyze(s, run.out) })
	run.out.holdToEvidence(topic, s.Evidence)
	if run.fault != nil {
		run.out = newOutput(topic.Name, s.View) // what it said before it failed may be wrong too
		run.out.Absent(run.fault.Error())
	}
	return run
}

// Contain runs work, and turns its panic into an error. Traces come from any device and any
// release, and one odd trace must not end a job on hundreds of devices.
func Contain(work func()) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("capture has a bug that this trace brings out (%v); please report it, with the trace", fault)
		}
	}()
	work()
	return nil
}

func newReport(s *Scope, o Options) *Report {
	r := &Report{
		Trace: s.info, Verdict: s.verdict, App: s.App, Evidence: s.Evidence, WindowFault: s.windowFault, Only: o.Only,
		Findings: []finding.Finding{}, NotMeasured: metric.Reasons{}, Metrics: metric.Values{}, Spoiled: metric.Spoiled{},
	}
	if s.windowFault != nil {
		r.Warnings = []string{fmt.Sprintf("Nothing was measured: %v.", s.windowFault)}
	} else if s.Narrowed {
		r.Window = &Part{Ts: s.Window.Start, Dur: s.Length(), During: o.Window.During}
		if excerpt := s.Trace.Excerpt; excerpt != nil {
			loaded := excerpt.Clip(s.Trace.Span)
			r.Window.Loaded = &Part{Ts: loaded.Start, Dur: units.Duration(loaded.Dur())}
		}
	}
	if event := s.Trace.Contents.Event; event != nil && event.TS >= s.Window.Start && event.TS <= s.Window.End {
		r.Event = event
	}
	r.AppDied = s.App != nil && slices.ContainsFunc(s.Processes, func(id trace.ProcessID) bool {
		return s.Trace.ProcessEnd(id) > 0
	})
	for _, launch := range s.Launches() {
		r.Launches = append(r.Launches, launch.Span)
	}
	if launches := s.allLaunches(); len(launches) > 0 {
		r.Launch = &launches[0].Type
	}
	return r
}

// diagnose makes findings of the topics' episodes, and ranks them with those that the topics made.
func (r *Report) diagnose(s *Scope, runs []topicRun) {
	var episodes []*finding.Episode
	for _, run := range runs {
		episodes = append(episodes, run.out.episodes...)
	}
	err := Contain(func() {
		r.Findings = s.Diagnoser.Diagnose(episodes, r.Findings)
		r.leadWithEvent()
		for _, run := range runs {
			if run.out.afterDiagnosis != nil {
				run.out.afterDiagnosis()
			}
		}
	})
	if err != nil {
		r.Warnings = append(r.Warnings, fmt.Sprintf("Delays were not explained: %v.", err))
	}
}

func (r *Report) outlineAll(s *Scope, topics Topics, runs []topicRun) {
	r.trees = map[string]cause.Stored{}
	for i, run := range runs {
		if err := Contain(func() { r.outline(s, topics[i], run.out) }); err != nil {
			r.Warnings = append(r.Warnings, fmt.Sprintf("The topic %s has no tree: %v.", topics[i].Name, err))
		}
	}
}

// flags are those with which another command gets the same findings.
func (o Options) flags(ran Topics) (flags []string) {
	for _, app := range o.Apps {
		flags = append(flags, "--app", app)
	}
	if len(o.Only) > 0 && !slices.Contains(o.Only, OnlyFindings) {
		asked := slices.DeleteFunc(slices.Clone(ran), func(topic Topic) bool { return topic.OnRequest && !slices.Contains(o.Only, topic.Name) })
		flags = append(flags, "--only", strings.Join(asked.Names(), ","))
	}
	if o.GCThreshold != 0 && o.GCThreshold != DefaultGCThreshold {
		flags = append(flags, "--gc-threshold", o.GCThreshold.String())
	}
	for _, pattern := range o.IgnoredLeaks {
		flags = append(flags, "--ignore-leak", pattern)
	}
	return append(flags, o.Window.Flags()...)
}

func (r *Report) add(topic Topic, run topicRun) {
	r.Findings = append(r.Findings, run.out.findings...)
	r.Warnings = append(r.Warnings, run.out.warnings...)
	maps.Copy(r.Metrics, run.out.metrics)
	maps.Copy(r.NotMeasured, run.out.notMeasured)
	if len(topic.Findings) > 0 && (run.result != nil || len(run.out.metrics) > 0) {
		r.Searched = append(r.Searched, topic.Name)
	} else if len(topic.Findings) > 0 {
		r.NotSearched = append(r.NotSearched, topic.Name)
	}
	if run.result != nil {
		r.Results = append(r.Results, TopicResult{topic.Name, topic.Title, run.result})
	}
	if run.fault != nil {
		r.Warnings = append(r.Warnings, fmt.Sprintf("The topic %s was not measured: %v.", topic.Name, run.fault))
	}
}
