package analysis

import (
	"fmt"
	"math"
	"slices"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/render/doc"
)

// Output collects what one topic adds to the report besides its own result.
type Output struct {
	topic          TopicName
	lanes          []LaneMaker
	itemizers      []Itemizer
	findings       []finding.Finding
	episodes       []*finding.Episode
	afterDiagnosis func()
	outlines       map[string]func() [][]path.Leg
	metrics        metric.Values
	notMeasured    metric.Reasons
	warnings       []string
	// span is nil unless the metrics are made from only a part of the window.
	span *trace.Span
	// doubts has the metrics that prove nothing. stalls has, by metric, the stall that outlasts the window.
	doubts metric.Spoiled
	stalls map[string]trace.Span
	view   View
}

func newOutput(topic TopicName, view View) *Output {
	return &Output{
		topic: topic, view: view, metrics: metric.Values{}, notMeasured: metric.Reasons{},
		doubts: metric.Spoiled{}, stalls: map[string]trace.Span{}, outlines: map[string]func() [][]path.Leg{},
	}
}

// Find adds a finding that is no delay.
func (out *Output) Find(f finding.Finding) {
	f.Topic = string(out.topic)
	out.findings = append(out.findings, f)
}

// Explain adds an episode, of which the diagnosis finds the cause.
func (out *Output) Explain(e *finding.Episode) {
	e.Topic = string(out.topic)
	out.episodes = append(out.episodes, e)
}

// ExplainWaits adds one thread's waits for one thing, such as "for a lock". Each long one is an episode, and
// the short ones are one together if they add up to half a frame.
func (out *Output) ExplainWaits(s *Scope, f finding.Finding, waits []path.Leg, target string) {
	if len(waits) == 0 {
		return
	}
	process := s.Trace.Threads[waits[0].Thread].Process
	subject := "The main thread" + s.Diagnoser.Of(process)
	var short []path.Leg
	for _, wait := range waits {
		dur := units.Duration(wait.Span.Dur())
		if dur < finding.OneFrame {
			short = append(short, wait)
			continue
		}
		out.Explain(&finding.Episode{
			Kind: finding.Wait, Finding: f, Process: process, Span: wait.Span, Legs: []path.Leg{wait},
			Title: func() string {
				return fmt.Sprintf("%s was held for %v at %s", subject, dur, s.At(wait.Span.Start))
			},
		})
	}
	if total := finding.TimeOf(short); total >= finding.OneFrame/2 {
		out.Explain(&finding.Episode{
			Kind: finding.ShortHolds, Finding: f, Process: process, Legs: short,
			Title: func() string {
				return fmt.Sprintf("%s lost %v in %s %s", subject, total, units.Count(len(short), "short wait"), target)
			},
		})
	}
}

// Outline gives the legs of each occasion of a subject. They are asked for only where runs are to be compared.
func (out *Output) Outline(subject metric.Subject, occasions func() [][]path.Leg) {
	out.outlines[subject.Name] = occasions
}

// Each makes an occasion of each row, for Outline.
func Each[Row any](rows []Row, leg func(Row) path.Leg) func() [][]path.Leg {
	return func() (occasions [][]path.Leg) {
		for _, row := range rows {
			occasions = append(occasions, []path.Leg{leg(row)})
		}
		return occasions
	}
}

// AfterDiagnosis has a function called once the episodes have their outcomes.
func (out *Output) AfterDiagnosis(call func()) { out.afterDiagnosis = call }

// LaneMaker draws what a topic knows of a process in a span. Its lane may be empty.
type LaneMaker func(process trace.ProcessID, span trace.Span) doc.Lane

// Draw adds a lane to the timelines of all findings, those of other topics too.
func (out *Output) Draw(lane LaneMaker) { out.lanes = append(out.lanes, lane) }

// Itemizer explains, one by one, the episodes that a topic lists on a page.
type Itemizer func() []*finding.Finding

// Itemize has each of some episodes drawn as a finding is. They are asked for only where a page is written.
func (out *Output) Itemize(each Itemizer) { out.itemizers = append(out.itemizers, each) }

// Measure sets a metric.
func (out *Output) Measure(name string, value float64) {
	if !math.IsNaN(value) && !math.IsInf(value, 0) {
		out.metrics[name] = units.Round(value)
	}
}

// MeasuresOnly says that the metrics are made from one span, so that data lost outside it leaves them sound.
func (out *Output) MeasuresOnly(span trace.Span) { out.span = &span }

// Doubt says that a metric has a value which can pass no budget and no gate.
func (out *Output) Doubt(name string, why metric.Doubt) { out.doubts[name] = string(why) }

// Stalled says that some metrics count a time for which a main thread was held. If the window lies
// inside it they are merely the window's length, and prove no budget that the whole stall breaks.
func (out *Output) Stalled(whole trace.Span, metrics ...string) {
	window := out.view.Window
	isInside := out.view.Narrowed && whole.Clip(window) == window && whole != window
	if !isInside {
		return
	}
	for _, name := range metrics {
		if whole.Dur() > out.stalls[name].Dur() {
			out.stalls[name] = whole
		}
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

// Warn tells the user that something they asked for could not be done.
func (out *Output) Warn(format string, args ...any) {
	out.warnings = append(out.warnings, fmt.Sprintf(format, args...))
}

// holdToEvidence takes out the metrics and findings that the trace cannot show.
func (out *Output) holdToEvidence(topic Topic, e evidence.Evidence) {
	out.findings = slices.DeleteFunc(out.findings, func(f finding.Finding) bool { return !e.Has(topic.needs(string(f.ID))) })
	out.episodes = slices.DeleteFunc(out.episodes, func(one *finding.Episode) bool { return !e.Has(topic.needs(string(one.ID))) })
	for name := range out.metrics {
		if reason := e.WhyNot(topic.needs(name)); reason != "" {
			delete(out.metrics, name)
			out.Unmeasured(name, reason)
		}
	}
}
