// Package repeats reports on costs that are small each time, and add up.
package repeats

import (
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "repeats", Title: "Repeats", Analyze: analyze,
		Needs:   path.Needs,
		Further: map[string]evidence.Kinds{"repeated_work": evidence.Slices, "busy_worker": evidence.Slices, "idle_wakeups": evidence.Scheduling},
		Formats: []trace.Format{trace.JSONFormat},
		Findings: finding.Catalogue{
			"repeated_wait": "ten short binder calls, disk waits or sleeps of a UI thread, for 50 ms and 0.5% of the trace",
			"repeated_work": "the same, for short slices outside frames",
			"busy_worker":   "a worker used 200 ms of CPU and 3% of a core",
			"idle_wakeups":  "ten wakeups on a timer while nothing is drawn, for 0.5% of the time",
		},
	}
}

// Result is what recurs.
type Result struct {
	// Costs are in order of their time.
	Costs []Cost `json:"costs,omitempty"`
	// Composables are in order of self time. They need composition tracing.
	Composables []Composable `json:"composables,omitempty"`
}

// Cost is one thing that a thread did again and again.
type Cost struct {
	// Kind is the id of its finding.
	Kind finding.ID `json:"kind"`
	// ThreadRef is the thread that did it, or one of several.
	analysis.ThreadRef
	What  string         `json:"what"`
	Count int            `json:"count"`
	Total units.Duration `json:"total_ms"`

	episode *finding.Episode
}

// What happens fewer times, or takes less in all, is no habit worth a word.
const (
	fewest     = 10
	leastTotal = 50 * units.Millisecond
)

func analyze(s *analysis.Scope, out *analysis.Output) analysis.Result {
	if !s.Evidence.Has(evidence.Slices) && !s.Evidence.Has(evidence.Scheduling) && !s.Evidence.Has(evidence.Binder) || len(s.Processes) == 0 {
		out.Absent(s.Evidence.Lacks("the trace has neither slices nor scheduling of the app", evidence.Slices|evidence.Scheduling))
		return nil
	}
	costs := slices.Concat(shortWaits(s), shortWork(s), busyWorkers(s))
	costs = append(costs, idleWakeups(s, costs)...)
	listed := tally.GreatestFirst(slices.Clone(costs), analysis.MaxRows, func(c Cost) units.Duration { return c.Total })
	for _, cost := range costs { // of two with one root the first is told, and a wait says more than the work around it
		if slices.Contains(listed, cost) {
			out.Explain(cost.episode)
		}
	}
	return &Result{listed, composables(s)}
}

// occasions is the times at which one thing happened.
type occasions struct {
	// legs has the first mostLegs of them.
	legs  []path.Leg
	count int
	total units.Duration
}

const mostLegs = 20_000

func (o *occasions) add(thread trace.ThreadID, span trace.Span, time trace.Nanos) {
	o.count, o.total = o.count+1, o.total+units.Duration(time)
	if o.count <= mostLegs {
		o.legs = append(o.legs, path.On(thread, span))
	}
}

func (o *occasions) addUp() bool { return o.count >= fewest && o.total >= leastTotal }

func (o *occasions) mean() units.Duration { return o.total / units.Duration(o.count) }

// cost makes one episode of them all.
func (o *occasions) cost(s *analysis.Scope, kind finding.Kind, id finding.ID, what, title string) Cost {
	thread := o.legs[0].Thread
	return Cost{id, s.ThreadRef(thread), what, o.count, o.total, &finding.Episode{
		Kind: kind, Finding: finding.Finding{ID: id}, Process: s.Trace.Threads[thread].Process, Legs: o.legs,
		IsCPUTime: kind == finding.BackgroundWork, IsPartial: o.count > mostLegs, Title: func() string { return title },
	}}
}

// threadsWhere lists the covered threads whose role matches.
func threadsWhere(s *analysis.Scope, matches func(android.Role) bool) (threads []trace.ThreadID) {
	for _, process := range s.Processes {
		for _, thread := range s.Trace.Processes[process].Threads {
			if (s.App != nil || android.MayBeApp(s.Trace, process)) && matches(s.RoleOf(thread)) {
				threads = append(threads, thread)
			}
		}
	}
	return threads
}

// subject names a thread that has a role, at the start of a sentence.
func subject(s *analysis.Scope, thread trace.ThreadID) string {
	return prose.Capital(string(s.RoleOf(thread))) + s.Of(s.ThreadRef(thread).ProcessRef())
}
