package finding

import (
	"cmp"
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/trace"
)

// tell makes a group's finding.
func (d *diagnosis) tell(g *group) Finding {
	kind := g.leadingKind()
	episodes := g.of(kind)
	worst := episodes[0]
	f := worst.Finding
	f.Reach, f.Cost, f.Typical = rules[kind].reach, cmp.Or(f.Cost, g.cost), worst.Legs
	f.Severity = cmp.Or(f.Severity, g.severity(d.Length))
	switch {
	case f.Reach < Fatal && !d.IsInFront(worst.Process):
		f.Severity, f.Reach = Low, Elsewhere
	case kind == Start && f.Severity == Low:
		f.Reach = OnUIThread
	case g.episodes[0].Kind >= Stall && rules[kind].isMerged && d.Draws(worst.Process):
		f.Reach, f.Lost = Unnoticed, g.lost
		if f.Severity == High {
			f.Severity = Medium
		}
	case f.Reach == Felt && !g.isScattered:
		f.Lost = max(f.Lost, g.lost)
	}
	shown := worst
	f.Worst = worst.Span
	f.IsRepeated = len(episodes) >= jankFrames
	if f.IsRepeated {
		shown = episodes[len(episodes)/2]
		f.Typical = shown.Legs
		if kind == Frame {
			f.ID = "jank"
		}
		if population := shown.Population; population != nil && len(population.Smooth) > 0 {
			f.Smooth = population.Smooth[len(population.Smooth)/2]
		}
	}
	d.place(&f, shown)
	for _, e := range g.episodes {
		for _, leg := range e.Legs {
			f.Spans = append(f.Spans, leg.Span)
		}
		f.Cases = append(f.Cases, e.cases()...)
	}
	f.Spans = slices.Clone(trace.Union(f.Spans))
	if kind == Capped && g.tree.TimeOf(cause.Key{Kind: path.LowClock}.Covers) > 0 {
		g.root = cause.Key{Kind: path.LowClock}
	}
	if g.root.Kind != "" {
		d.attachTree(&f, g, worst)
	}
	if f.Summary == "" {
		d.putInWords(&f, g, worst)
	}
	if w := worst.Witness; w != nil {
		w.addTo(&f, worst.Title())
	}
	return f
}

func (w *Witness) addTo(f *Finding, title string) {
	isTold := f.Cause != nil && !isIdle(f.Cause.Kind)
	if isTold || w.Cause == nil || isIdle(w.Cause.Kind) && f.Cause != nil {
		if w.Clause != "" {
			f.Causes = slices.Insert(f.Causes, 0, "When its stacks were dumped, "+w.Clause+".")
		}
		return
	}
	if f.Tree == nil {
		f.Cause = w.Cause
	}
	f.Summary, f.Causes, f.Advice = title+": "+w.Clause+".", slices.Concat(w.Causes, f.Causes), w.Advice
}

// place says where to look.
func (d *diagnosis) place(f *Finding, e *Episode) {
	span := e.Span
	if len(e.Legs) > 0 {
		leg := e.Legs[0]
		if span == (trace.Span{}) { // many occasions, of which the longest stands for all
			leg = slices.MaxFunc(e.Legs, func(a, b path.Leg) int { return cmp.Compare(a.Span.Dur(), b.Span.Dur()) })
			span, f.Typical, f.IsRepeated = leg.Span, []path.Leg{leg}, len(e.Legs) >= jankFrames && e.Kind == ShortHolds
		}
		f.Tid = int(d.Trace.Threads[leg.Thread].TID)
	}
	if e.Process != trace.NoProcess {
		f.Pid = int(d.Trace.Processes[e.Process].PID)
	}
	if f.Dur == 0 {
		f.Ts, f.Dur = span.Start, units.Duration(span.Dur())
	}
}

func (d *diagnosis) attachTree(f *Finding, g *group, worst *Episode) {
	f.Tree = g.tree.Prune(g.tree.Share(LeastShare))
	f.Tree.Key, f.Tree.Count = d.folder.Top(string(f.ID), worst.Legs[0].Thread), len(g.episodes)
	f.Usual = d.usualIn(g)
	root, chain := g.tree.Sum(g.root)
	f.Cause = &Cause{
		Kind: root.Kind, Name: root.Name, Thread: root.Thread, Process: root.Process,
		Ts: root.Longest.Ts, Dur: root.Longest.Dur, Key: root.Key, Longest: root.Longest,
	}
	if id := root.Longest.Thread; id != trace.NoThread {
		thread := &d.Trace.Threads[id]
		f.Cause.Tid = int(thread.TID)
		if thread.Process != trace.NoProcess {
			f.Cause.Pid = int(d.Trace.Processes[thread.Process].PID)
		}
		if root.Thread != "" && root.Thread != cause.MainThread {
			f.Cause.Thread = cmp.Or(thread.Name, root.Thread)
		}
	}
	f.Culprits = append(slices.Clip(f.Culprits), root.Name)
	work := slices.DeleteFunc(g.tree.ByKey(cause.Key{Kind: path.Running}.Covers), func(n *cause.Node) bool {
		return n.Time < g.tree.Time/20
	})
	for _, n := range slices.Concat(chain, tally.First(root.Functions(), 1), work) {
		f.Culprits = append(f.Culprits, n.Name)
	}
}
