package repeats

import (
	"fmt"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// shortWork finds, on each thread that takes input, the work outside frames that adds up to most.
func shortWork(s *analysis.Scope) (costs []Cost) {
	for _, thread := range threadsWhere(s, android.Role.TakesEvents) {
		var groups tally.ByKey[string, occasions]
		for _, id := range s.Outermost(thread) {
			dur := units.Duration(s.Trace.Slices.At(id).Dur)
			isTask := !android.IsFramePhase(s.Paths.WorkName(id)) && s.Paths.Marks(id) == ""
			if isTask && dur > 0 && dur < finding.OneFrame {
				group, _ := groups.At(s.Paths.WorkName(id))
				group.add(thread, s.PartOf(id), int64(s.TimeOf(id)))
			}
		}
		for _, group := range tally.GreatestFirst(groups.Rows, 1, func(o *occasions) units.Duration { return o.total }) {
			if group.addUp() && (group.mean() >= units.Millisecond && group.total >= s.Length()/200 || group.total >= s.Length()/10) {
				costs = append(costs, workCost(s, thread, group))
			}
		}
	}
	return costs
}

func workCost(s *analysis.Scope, thread trace.ThreadID, group *occasions) Cost {
	name := s.Paths.WorkName(s.Paths.OutermostAt(thread, group.legs[0].Span.Start))
	title := fmt.Sprintf("%s spent %v on %s of one kind", subject(s, thread), group.total, units.Count(group.count, "short task"))
	return group.cost(s, finding.ShortHolds, "repeated_work", name, title)
}

// busyWorkers finds the outermost slices in which other threads of the app used much CPU time.
func busyWorkers(s *analysis.Scope) (costs []Cost) {
	const listed = 2
	type key struct {
		process trace.ProcessID
		name    string
	}
	var groups tally.ByKey[key, occasions]
	for _, thread := range threadsWhere(s, func(role android.Role) bool { return role == android.NoRole }) {
		if android.IsPlatformThread(s.Trace.Threads[thread].Name) || s.Trace.Threads[thread].CPUTime == 0 {
			continue
		}
		for _, id := range s.Outermost(thread) {
			if !android.IsRuntimeSlice(s.Trace.SliceName(id)) {
				span := s.PartOf(id)
				group, _ := groups.At(key{s.Trace.Threads[thread].Process, s.Paths.WorkName(id)})
				group.add(thread, span, s.Trace.TimeIn(thread, span, trace.State.IsRunning))
			}
		}
	}
	for _, group := range tally.GreatestFirst(groups.Rows, listed, func(o *occasions) units.Duration { return o.total }) {
		if group.total < max(4*leastTotal, s.Length()*3/100) {
			break
		}
		first := group.legs[0]
		name := s.Paths.WorkName(s.Paths.OutermostAt(first.Thread, first.Span.Start))
		title := fmt.Sprintf("Background work%s used %v of CPU time, %v of a core",
			s.Of(s.ThreadRef(first.Thread).ProcessRef()), group.total, units.Share(group.total, s.Length()))
		costs = append(costs, group.cost(s, finding.BackgroundWork, "busy_worker", name, title))
	}
	return costs
}
