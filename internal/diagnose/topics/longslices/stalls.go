package longslices

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/blame"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

const (
	// stutter is the duration from which one slice makes a finding.
	stutter = 50 * units.Millisecond
	// unmarkedStall is the same for a thread that is busy outside any slice, where it may be doing
	// several things.
	unmarkedStall = 100 * units.Millisecond
	// maxStallCauses bounds the causes that become findings.
	maxStallCauses = 6
)

// stall is a time for which a thread could neither draw nor take input.
type stall struct {
	blame.Stretch
	// slice is NoSlice for work that no slice marks.
	slice trace.SliceID
}

func (s stall) dur() units.Duration { return units.Duration(s.Span.Dur()) }

// stallGroup is the stalls of one thread that have one cause.
type stallGroup struct {
	culprit *blame.Culprit
	role    android.Role
	worst   stall
	spans   []trace.Span
	total   units.Duration
}

type stallKey struct {
	thread trace.ThreadID
	cause  blame.Cause
}

// stalls groups stalls by cause. Startups, lock waits, binder calls and ordinary frames are left to
// their own topics.
type stalls struct {
	blame.Blamer
	groups tally.ByKey[stallKey, stallGroup]
	// drawing has the time that each process spent on frames, as a Union.
	drawing map[trace.ProcessID][]trace.Span
	// account is the last stall's.
	account blame.Account
}

func newStalls(b blame.Blamer) *stalls {
	s := &stalls{Blamer: b, drawing: map[trace.ProcessID][]trace.Span{}}
	for _, frame := range b.Events.Frames() {
		if b.Covers(frame.Process) {
			s.drawing[frame.Process] = append(s.drawing[frame.Process], frame.Span)
		}
	}
	for process, spans := range s.drawing {
		s.drawing[process] = trace.Union(spans)
	}
	return s
}

func (s *stalls) addThread(thread trace.ThreadID, role android.Role, outermost []trace.SliceID) {
	process := s.Trace.Threads[thread].Process
	for _, id := range outermost {
		one := stall{blame.On(thread, s.PartOf(id)), id}
		if one.dur() < analysis.OneFrame {
			continue
		}
		wait := s.WaitKindOf(id)
		hasOwnTopic := role == android.MainRole && (wait == blame.WaitLock || wait == blame.WaitBinder)
		isFrames := !role.TakesEvents() || 2*one.Span.OverlapAll(s.drawing[process]) > one.Span.Dur()
		if !hasOwnTopic && (one.dur() >= stutter || !isFrames) {
			s.add(one, role)
		}
	}
	if role.TakesEvents() && android.MayBeApp(s.Trace, process) && !s.Events.LostEnds().All {
		for _, span := range s.unmarkedWork(thread) {
			s.add(stall{blame.On(thread, span), trace.NoSlice}, role)
		}
	}
}

// unmarkedWork lists the long times in which a thread never slept, and was in no slice.
func (s *stalls) unmarkedWork(thread trace.ThreadID) (spans []trace.Span) {
	var busy trace.Span
	keep := func(span trace.Span) {
		if units.Duration(span.Dur()) >= unmarkedStall {
			spans = append(spans, span)
		}
	}
	endRun := func() {
		if units.Duration(busy.Dur()) < unmarkedStall {
			return
		}
		for id := range s.Trace.SlicesOverlapping(s.Trace.Threads[thread].Track, busy) {
			if marked := s.Trace.SliceSpan(id); marked.Dur() > 0 && !s.LostItsEnd(id) {
				keep(trace.Span{Start: busy.Start, End: marked.Start})
				busy.Start = max(busy.Start, marked.End)
			}
		}
		keep(busy)
	}
	for _, id := range s.Trace.StatesOverlapping(thread, s.Window) {
		state := s.Trace.States.At(id)
		isBusy := state.State.IsRunning() || state.State.IsRunnable() || state.State.IsUninterruptible()
		if state.Dur <= 0 || !isBusy {
			continue
		}
		span := s.Clip(s.Trace.SpanOf(state.TS, state.Dur))
		if span.Start != busy.End {
			endRun()
			busy.Start = span.Start
		}
		busy.End = span.End
	}
	endRun()
	return spans
}

func (s *stalls) add(one stall, role android.Role) {
	if s.IsInStartup(s.Trace.Threads[one.Thread].Process, one.Span) {
		return
	}
	s.account = s.Account(s.account, one.Stretch)
	culprit := s.Culprit(s.account, blame.Baseline{})
	group, isNew := s.groups.At(stallKey{one.Thread, culprit.Cause})
	if isNew {
		group.culprit, group.role = culprit, role
	} else {
		group.culprit.Merge(culprit)
	}
	if one.dur() > group.worst.dur() {
		group.worst = one
	}
	group.spans, group.total = append(group.spans, one.Span), group.total+one.dur()
}

func (s *stalls) find(out *analysis.Output) {
	groups := slices.DeleteFunc(s.groups.Rows, func(g *stallGroup) bool { return g.worst.dur() < stutter && g.total < 2*stutter })
	for _, group := range tally.GreatestFirst(groups, maxStallCauses, func(g *stallGroup) units.Duration { return g.total }) {
		out.Find(s.finding(group))
	}
}

func (s *stalls) finding(g *stallGroup) analysis.Finding {
	worst, thread, explanation := g.worst, s.ThreadRef(g.worst.Thread), s.Explain(g.culprit)
	f := analysis.Finding{
		ID: "long_slice", Severity: analysis.Worst(analysis.Grade(worst.dur(), 100*units.Millisecond, analysis.FrozenFrame), s.GradeTotal(g.total)),
		Ts: worst.Span.Start, Dur: worst.dur(), Pid: thread.Pid, Tid: thread.Tid, Advice: explanation.Advice,
		Cost: g.total, Culprits: explanation.Culprits, Extent: analysis.SliceExtent, Spans: trace.Union(slices.Clone(g.spans)),
	}
	held := "held " + string(g.role) + s.Of(thread.ProcessRef())
	if len(g.spans) > 2 && worst.dur() < g.total/2 {
		f.Summary = fmt.Sprintf("%s %s %s, for %v in all; the longest was %v, at %s.",
			explanation.Subject(), held, units.Count(len(g.spans), "time"), g.total, worst.dur(), s.At(f.Ts))
		f.Causes = explanation.Details("It")
		if explanation.Within != "" {
			f.Causes = append(f.Causes, "That was in "+explanation.Within+".")
		}
		return f
	}
	name := explanation.Subject()
	if worst.slice != trace.NoSlice {
		name = s.PhaseName(worst.slice)
	}
	f.Summary = fmt.Sprintf("%s %s for %v at %s", name, held, worst.dur(), s.At(f.Ts))
	if g.culprit.Wait == "" && g.culprit.Key() != "" && g.culprit.Name != s.WorkName(worst.slice) && 2*g.culprit.Time > g.total {
		f.Summary += ", mostly in " + g.culprit.Name
	}
	if worst.slice != trace.NoSlice && s.Trace.Slices.At(worst.slice).Dur == trace.Unfinished {
		f.Summary += ", and did not end in the trace"
	}
	f.Summary += "."
	if others := len(g.spans) - 1; others > 0 {
		f.Summary += fmt.Sprintf(" The same cause took %v on %s.", g.total-worst.dur(), units.Count(others, "other occasion"))
	}
	breakdown := s.Breakdown(worst.Stretch)
	f.Causes = explanation.Complete(breakdown.Causes("It"), breakdown, g.culprit)
	return f
}
