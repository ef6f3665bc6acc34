package repeats

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/blame"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// fullWorkShare is for occasions.delay. Some work in every frame is what a thread is for.
const fullWorkShare = 0.6

// shortWork finds, on each thread that takes input, the work outside frames that adds up to most.
func shortWork(b blame.Blamer) (costs []Cost) {
	for _, thread := range threadsWhere(b.Scope, android.Role.TakesEvents) {
		var groups tally.ByKey[string, occasions]
		for _, id := range b.Outermost(thread) {
			if dur := units.Duration(b.Trace.Slices.At(id).Dur); dur > 0 && dur < analysis.OneFrame && !b.IsFramePhase(id) && b.WaitKindOf(id) == "" {
				group, _ := groups.At(b.WorkName(id))
				group.add(thread, b.PartOf(id))
			}
		}
		for _, group := range tally.GreatestFirst(groups.Rows, 1, func(o *occasions) units.Duration { return o.total }) {
			if group.addUp() && (group.mean() >= units.Millisecond && group.total >= b.Length()/200 || group.total >= b.Length()/10) {
				costs = append(costs, workCost(b, thread, group))
			}
		}
	}
	return costs
}

func workCost(b blame.Blamer, thread trace.ThreadID, group *occasions) Cost {
	culprit := b.Culprit(b.Account(nil, group.stretches...), blame.Baseline{})
	explanation, name := b.Explain(culprit), b.WorkName(b.OutermostAt(thread, group.stretches[0].Span.Start))
	f := group.delay(fullWorkShare)
	f.Severity = analysis.Grade(group.total, max(5*leastTotal, b.Length()*3/10), math.MaxInt64)
	f.Summary = fmt.Sprintf("%s ran %s %s, %v each and %v in all.",
		subject(b.Scope, thread), name, units.Count(len(group.stretches), "time"), group.mean(), group.total)
	f.Causes = b.Breakdown(group.stretches...).Causes("It")
	f.Advice, f.Culprits = explanation.Advice, slices.Concat(explanation.Culprits, []string{name})
	return Cost{"repeated_work", b.ThreadRef(thread), name, len(group.stretches), group.total, f}
}

// work is the outermost slices of one name on the workers of one process.
type work struct {
	occasions
	running units.Duration
}

// busyWorkers finds the slices in which other threads of the app used much CPU time.
func busyWorkers(b blame.Blamer) (costs []Cost) {
	const listed = 2
	type key struct {
		process trace.ProcessID
		name    string
	}
	var groups tally.ByKey[key, work]
	for _, thread := range threadsWhere(b.Scope, func(role android.Role) bool { return role == android.NoRole }) {
		if android.IsPlatformThread(b.Trace.Threads[thread].Name) || b.Trace.Threads[thread].CPUTime == 0 {
			continue
		}
		for _, id := range b.Outermost(thread) {
			span := b.PartOf(id)
			group, _ := groups.At(key{b.Trace.Threads[thread].Process, b.WorkName(id)})
			group.add(thread, span)
			group.running += units.Duration(b.Trace.TimeIn(thread, span, trace.State.IsRunning))
		}
	}
	least := max(4*leastTotal, b.Length()*3/100)
	for _, group := range tally.GreatestFirst(groups.Rows, listed, func(w *work) units.Duration { return w.running }) {
		if group.running < least {
			break
		}
		if cost := workerCost(b, group); cost.Total >= least && !android.IsRuntimeSlice(cost.What) {
			costs = append(costs, cost)
		}
	}
	return costs
}

// workerCost names the slice within a worker's outermost ones that ran longest.
func workerCost(b blame.Blamer, group *work) Cost {
	breakdown := b.Breakdown(group.stretches...)
	var names tally.ByKey[string, Cost]
	for _, share := range breakdown.Slices {
		if cost, _ := names.At(share.Name); share.States != nil {
			cost.What, cost.Count, cost.Total = share.Name, cost.Count+share.Count, cost.Total+share.States.Running
		}
	}
	first := group.stretches[0]
	cost := *tally.GreatestFirst(names.Rows, 1, func(c *Cost) units.Duration { return c.Total })[0]
	outer := b.WorkName(b.OutermostAt(first.Thread, first.Span.Start))
	f := analysis.Finding{Ts: first.Span.Start, Dur: units.Duration(first.Span.Dur())}
	if cost.What == outer || cost.Total < group.running*3/4 {
		cost.What, cost.Count, cost.Total = outer, len(group.stretches), group.running
	}
	if len(names.Rows) > 1 || breakdown.HottestFunction() != "" {
		f.Causes = breakdown.Causes("It")
	}
	cost.Kind, cost.ThreadRef = "busy_worker", b.ThreadRef(first.Thread)
	who := cost.ThreadLabel()
	if slices.ContainsFunc(group.stretches, func(s blame.Stretch) bool { return s.Thread != first.Thread }) {
		who += " and other threads"
	}
	f.Summary = fmt.Sprintf("%s used %v of CPU time on %s%s, %v of a core", cost.What, cost.Total, who, b.Of(cost.ProcessRef()), units.Share(cost.Total, b.Length()))
	if cost.Count > 1 {
		f.Summary += fmt.Sprintf(", in %s of %v each", units.Count(cost.Count, "call"), cost.Total/units.Duration(cost.Count))
	}
	f.Summary += "."
	f.Severity, f.Cost = analysis.Grade(cost.Total, max(units.Second, b.Length()/2), math.MaxInt64), analysis.InBackground(cost.Total)
	f.Culprits = append([]string{cost.What}, breakdown.Culprits()...)
	f.Advice = "Make " + cmp.Or(breakdown.HottestFunction(), cost.What) + " cheaper, or run it less often."
	cost.finding = f
	return cost
}
