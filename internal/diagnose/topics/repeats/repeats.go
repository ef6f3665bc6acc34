// Package repeats reports on costs that are small each time, and add up.
package repeats

import (
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/blame"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// Topic declares the topic.
func Topic() analysis.Topic {
	return analysis.Topic{
		Name: "repeats", Title: "Repeats", Analyze: analyze,
		Needs:    blame.Needs,
		Further:  map[string]evidence.Kinds{"repeated_work": evidence.Slices, "busy_worker": evidence.Slices, "idle_wakeups": evidence.Scheduling},
		Findings: []analysis.FindingID{"repeated_wait", "repeated_work", "busy_worker", "idle_wakeups"},
	}
}

// Result is what recurs.
type Result struct {
	// Costs are in order of what they cost the user.
	Costs []Cost `json:"costs,omitempty"`
	// Composables are in order of self time. They need composition tracing.
	Composables []Composable `json:"composables,omitempty"`
}

// Cost is one thing that a thread did again and again.
type Cost struct {
	// Kind is the id of its finding.
	Kind analysis.FindingID `json:"kind"`
	// ThreadRef is the thread that did it, or one of several.
	analysis.ThreadRef
	What  string         `json:"what"`
	Count int            `json:"count"`
	Total units.Duration `json:"total_ms"`

	finding analysis.Finding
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
	b := blame.New(s)
	costs := slices.Concat(shortWaits(b), shortWork(b), busyWorkers(b))
	costs = tally.GreatestFirst(append(costs, idleWakeups(b, costs)...), analysis.MaxRows, func(c Cost) units.Duration { return c.finding.Cost })
	for _, cost := range costs {
		f := cost.finding
		f.ID, f.Pid, f.Tid = cost.Kind, cost.Pid, cost.Tid
		out.Find(f)
	}
	return &Result{costs, composables(b)}
}

// occasions is the times at which one thing happened.
type occasions struct {
	stretches []blame.Stretch
	total     units.Duration
}

func (o *occasions) add(thread trace.ThreadID, span trace.Span) {
	o.stretches, o.total = append(o.stretches, blame.On(thread, span)), o.total+units.Duration(span.Dur())
}

func (o *occasions) addUp() bool { return len(o.stretches) >= fewest && o.total >= leastTotal }

func (o *occasions) mean() units.Duration { return o.total / units.Duration(len(o.stretches)) }

// extent runs from the first occasion to the last, on one thread.
func (o *occasions) extent() trace.Span {
	return trace.Span{Start: o.stretches[0].Span.Start, End: o.stretches[len(o.stretches)-1].Span.End}
}

// delay starts a finding about short holds on a thread that a user waits for. Each is too short to
// be felt, so they count in full only from a given share of the time over which they come.
func (o *occasions) delay(fullShare float64) analysis.Finding {
	extent := o.extent()
	weight := min(1, float64(o.total)/float64(extent.Dur())/fullShare)
	f := analysis.Finding{
		Ts: extent.Start, Dur: units.Duration(extent.Dur()), Extent: analysis.CallExtent,
		Cost: max(analysis.InBackground(o.total), units.Duration(weight*float64(o.total))),
	}
	for _, stretch := range o.stretches {
		f.Spans = append(f.Spans, stretch.Span)
	}
	return f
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
