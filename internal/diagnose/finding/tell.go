package finding

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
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
	case f.Reach == Felt && !g.isScattered:
		f.Lost = max(f.Lost, g.lost)
	}
	shown := worst
	if f.IsRepeated = len(episodes) >= jankFrames; f.IsRepeated {
		shown = episodes[len(episodes)/2]
		if f.Typical = shown.Legs; kind == Frame {
			f.ID = "jank"
		}
		if routine := shown.Routine; routine != nil && len(routine.Smooth) > 0 {
			f.Smooth = routine.Smooth[len(routine.Smooth)/2]
		}
	}
	d.place(&f, shown)
	for _, e := range g.episodes {
		for _, leg := range e.Legs {
			f.Spans = append(f.Spans, leg.Span)
		}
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
	return f
}

// place says where to look.
func (d *diagnosis) place(f *Finding, e *Episode) {
	span := e.Span
	if len(e.Legs) > 0 {
		leg := e.Legs[0]
		if span == (trace.Span{}) { // many occasions, of which the longest stands for all
			leg = slices.MaxFunc(e.Legs, func(a, b path.Leg) int { return cmp.Compare(a.Span.Dur(), b.Span.Dur()) })
			span, f.Typical, f.IsRepeated = leg.Span, []path.Leg{leg}, len(e.Legs) >= jankFrames && e.Kind == Habit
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
	f.Tree = g.tree.Prune(units.Duration(leastShare * float64(g.tree.Time)))
	f.Tree.Key, f.Tree.Count = d.folder.Top(string(f.ID), worst.Legs[0].Thread), len(g.episodes)
	root, chain := g.tree.Sum(g.root)
	f.Cause = &Cause{
		Kind: root.Kind, Name: root.Name, Thread: root.Thread, Process: root.Process,
		Ts: root.Longest.Ts, Dur: root.Longest.Dur, Key: root.Key,
	}
	if id := root.Longest.Thread; id != trace.NoThread {
		thread := &d.Trace.Threads[id]
		if f.Cause.Tid = int(thread.TID); thread.Process != trace.NoProcess {
			f.Cause.Pid = int(d.Trace.Processes[thread.Process].PID)
		}
		if root.Thread != "" && root.Thread != cause.MainThread {
			f.Cause.Thread = cmp.Or(thread.Name, root.Thread)
		}
	}
	f.Culprits = append(slices.Clip(f.Culprits), root.Name)
	for _, n := range slices.Concat(chain, tally.First(root.Functions(), 1)) {
		f.Culprits = append(f.Culprits, n.Name)
	}
}

// putInWords gives the root first, then how it reached the user, and then the rest of the time.
func (d *diagnosis) putInWords(f *Finding, g *group, worst *Episode) {
	w, title := d.Words(worst.Process), d.title(g, worst)
	if g.root.Kind == "" {
		f.Summary = title + "."
		if len(worst.Legs) == 0 && worst.Kind != ANR {
			f.Causes = append(f.Causes, "The trace does not show which thread did the work, so it cannot say why.")
		}
		return
	}
	root, chain := g.tree.Sum(g.root)
	if root.Kind == path.Unknown && root.Longest.Stop == path.NoStates && root.Time > g.tree.Time*9/10 {
		f.Summary, f.Cost, f.Cause, f.Tree = title+".", 0, nil, nil
		f.Causes = append([]string{"The trace has neither slices nor thread states for it, so it cannot say why."}, f.Causes...)
		return
	}
	f.Summary = fmt.Sprintf("%s: %v (%v) went to %s.", title, root.Time, units.Share(root.Time, g.tree.Time), w.Phrase(g.tree, g.root))
	usual := d.usualIn(g)
	lines := slices.Concat(w.account(g.tree, root, chain), []string{w.parts("Beside that", g.tree, usual, g.root), d.toll(g, worst, root, usual)}, f.Causes)
	f.Causes = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	if f.Advice == "" && (worst.Kind != Start || f.Reach == Felt) && !g.isScattered {
		f.Advice = w.advice(root, chain)
	}
}

func (d *diagnosis) title(g *group, worst *Episode) string {
	if len(g.episodes) == 1 {
		// Shares are of the tree, which may hold a little more than the episode, or less.
		switch dur, all := worst.dur, g.tree.Time; {
		case worst.IsPartial:
			return fmt.Sprintf("%s, of which the first %v were followed", worst.Title(), all)
		case worst.IsCPUTime:
		case all > dur+dur/100:
			return fmt.Sprintf("%s, in a delay of %v", worst.Title(), all)
		case all < dur-dur/100 && len(worst.Legs) > 0:
			return fmt.Sprintf("%s, of which %v is not told elsewhere", worst.Title(), all)
		}
		return worst.Title()
	}
	var counts []string
	for kind, rule := range rules {
		if own := g.of(Kind(kind)); len(own) > 0 && own[0].Routine != nil {
			counts = append(counts, units.Number(len(own)+g.followers[kind])+" of "+units.Count(own[0].Routine.Late, rule.noun))
		} else if len(own) > 0 {
			counts = append(counts, units.Count(len(own), rule.noun))
		}
	}
	var all units.Duration
	for _, own := range g.owns {
		all += own
	}
	subject := prose.JoinAnd(counts) + d.Of(worst.Process)
	if g.isScattered {
		subject += ", with no cause in common,"
	}
	return fmt.Sprintf("%s took %v in all", subject, max(all, g.tree.Time))
}

// toll says how many episodes there were, and how they differ from smooth ones.
func (d *diagnosis) toll(g *group, worst *Episode, root, usual *cause.Node) string {
	var sentences []string
	if slow := root.TimeOf(func(k cause.Key) bool { return k.Kind.IsSpeed() }); slow > root.Time/2 && !worst.IsCPUTime {
		sentences = append(sentences, fmt.Sprintf("The biggest core at its top clock would have saved up to %v of the %v.", slow, root.Time))
	}
	frames := len(g.of(Frame))
	switch smooth := usual.TimeOf(g.root.Covers); {
	case usual == nil || g.isScattered || frames < len(g.episodes):
	case smooth < root.Time/100:
		sentences = append(sentences, "Smooth frames have next to none of it.")
	default:
		each := units.Duration(frames)
		sentences = append(sentences, fmt.Sprintf("It took %v a frame, against %v in a smooth one.", root.Time/each, smooth/each))
	}
	if len(g.episodes) > 1 {
		sentences = append(sentences, fmt.Sprintf("The worst, at %s, took %v.", d.At(worst.Span.Start), worst.dur))
	}
	if frames >= jankFrames {
		all := g.episodes[0].Routine.Count
		sentences = append(sentences, fmt.Sprintf("The frames are %v of the %s drawn.", units.Share(frames+g.followers[Frame], all), units.Number(all)))
	}
	var held []string
	for _, kind := range []Kind{Frame, Touch} {
		if count := g.followers[kind]; count > 0 && rules[worst.Kind].isMerged {
			held = append(held, units.Count(count, map[Kind]string{Frame: "later frame", Touch: "input event"}[kind]))
		}
	}
	if len(held) > 0 {
		sentences = append(sentences, "That also held up "+prose.JoinAnd(held)+".")
	}
	return joinSentences(sentences)
}
