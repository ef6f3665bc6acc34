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

// Stage is what a diagnosis knows of the report.
type Stage struct {
	Trace *trace.Trace
	Paths *path.Paths
	// Length is that of the report's window.
	Length units.Duration
	// At gives a time for a sentence.
	At func(trace.Nanos) string
	// These may be given NoProcess. Of names a process as " of com.example", unless that goes without saying.
	ProcessName, Of func(trace.ProcessID) string
	// IsInFront reports whether a user was looking at a process.
	IsInFront func(trace.ProcessID) bool
	// HowToSample says how to record CPU samples, as a clause. It is "" if the trace has them.
	HowToSample string
}

// Folder returns a new folder of the stage's paths.
func (s *Stage) Folder() *cause.Folder { return cause.NewFolder(s.Trace, s.Paths, s.ProcessName) }

// mostSegments bounds the work on an episode that nobody felt. Many threads that wait for one have its path many times.
const mostSegments = 100_000

// diagnosis groups episodes.
type diagnosis struct {
	*Stage
	folder *cause.Folder
	groups tally.ByKey[groupKey, group]
	claims claims
	// usuals has the mean tree of each routine's smooth episodes, or nil if it has none.
	usuals map[*Routine]*cause.Node
}

// Diagnose makes one finding of each cause of the episodes, and ranks them with the others.
func (s *Stage) Diagnose(episodes []*Episode, others []Finding) []Finding {
	d := diagnosis{Stage: s, folder: s.Folder(), claims: claims{}, usuals: map[*Routine]*cause.Node{}}
	slices.SortStableFunc(episodes, func(a, b *Episode) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Span.Start, b.Span.Start))
	})
	for i, e := range episodes {
		if e.dur = TimeOf(e.Legs); len(e.Legs) == 0 {
			e.dur = units.Duration(e.Span.Dur())
		}
		if i > 0 && e.Kind != episodes[i-1].Kind { // what is too small to show leaves its time to smaller kinds
			d.claims.release(func(g *group) bool { return !g.isWorthShowing() })
		}
		d.add(e)
	}
	for _, g := range d.withoutScatter(d.groups.Rows) {
		if g.isScattered || g.family == (cause.Key{Kind: g.family.Kind}) { // its episodes differ in their roots
			root := cause.RootOf(g.tree, d.usualIn(g))
			g.root, g.cost = root.Key, root.Excess
		}
		if g.isWorthShowing() && !g.episodes[0].IsQuiet {
			others = append(others, d.tell(g))
		}
	}
	return ranked(others)
}

func (d *diagnosis) add(e *Episode) {
	rule := rules[e.Kind]
	tree, claimant, claimed := d.fold(e)
	defer d.folder.Recycle(tree)
	usual := d.usualOf(e.Routine)
	root := cause.RootOf(tree, usual)
	key := groupKey{process: d.ProcessName(e.Process), family: root.Family()}
	switch {
	case e.Kind == Start && !e.IsQuiet && e.dur >= e.Budget:
		key.budget = e.Budget
	case !rule.isMerged:
		key.alone = e
	}
	// What is left of it may be within its budget, or only the tail of something larger.
	if claimant != nil && (tree.Time <= e.budget() || tree.Time < claimed && (rule.reach < Felt || claimant.episodes[0].Kind <= Start)) {
		claimant.followers[e.Kind]++
		e.Outcome = Outcome{Phrase: claimant.episodes[0].Outcome.Phrase, IsFollower: true}
		if claimant.groupKey == key && usual == nil { // the rest of the same delay
			claimant.tree.Merge(tree)
			claimant.cost += root.Excess
		}
		d.claim(e, claimant)
		return
	}
	if (rule.isWhole || rule.reach < Felt) && d.isTold(root.Key) || e.Kind == Window && isIdle(root.Kind) {
		return
	}
	g, isNew := d.groups.At(key)
	if isNew {
		*g = group{groupKey: key, root: root.Key, tree: &cause.Node{}}
	}
	g.add(e, tree, root.Excess)
	e.Outcome = Outcome{Time: tree.TimeOf(root.Covers), Usual: usual.TimeOf(root.Covers)}
	if isNew {
		e.Outcome.Phrase = d.Words(e.Process).Phrase(tree, root.Key)
	} else {
		e.Outcome.Phrase = g.episodes[0].Outcome.Phrase
	}
	if !rule.isWhole {
		d.claim(e, g)
	}
}

// fold returns the tree of an episode's time that no other has claimed, the group that has claimed most, and
// how much all have.
func (d *diagnosis) fold(e *Episode) (tree *cause.Node, claimant *group, all units.Duration) {
	if e.IsQuiet {
		return &cause.Node{}, nil, 0
	}
	if rules[e.Kind].isWhole {
		return d.folder.Fold(e.Legs...), nil, 0
	}
	tree = &cause.Node{Count: 1}
	claimed := map[*group]trace.Nanos{}
	whereFree := func(thread trace.ThreadID, span trace.Span, visit func(trace.Span)) {
		d.claims.cut(thread, span, func(part trace.Span, by *group) {
			if by == nil {
				visit(part)
				return
			}
			all += units.Duration(part.Dur())
			if claimed[by] += part.Dur(); claimed[by] > claimed[claimant] {
				claimant = by
			}
		})
	}
	// A frame that waits for RenderThread to end the one before is late through that one's time.
	var addFrom func(s *path.Segment, hop *path.Hop, span trace.Span)
	addFrom = func(s *path.Segment, hop *path.Hop, span trace.Span) {
		switch {
		case hop == nil:
			s.Span = span
			d.folder.Add(tree, s)
		case hop.Process != e.Process:
			addFrom(s, hop.From.Via, span)
		default:
			whereFree(hop.To, span, func(part trace.Span) { addFrom(s, hop.From.Via, part) })
		}
	}
	segments := 0
	add := func(s *path.Segment) {
		if segments++; !e.IsCPUTime || s.Kind == path.Running || s.Kind.IsSpeed() {
			addFrom(s, s.Via, s.Span)
		}
	}
	for _, leg := range e.Legs {
		if segments > mostSegments && rules[e.Kind].reach < Felt {
			e.IsPartial = true
			break
		}
		if leg.As != "" { // the thread is free for the next frame meanwhile
			d.Paths.Walk(leg, add)
			continue
		}
		whereFree(leg.Thread, leg.Span, func(part trace.Span) {
			leg.Span, leg.IsOwnTime = part, e.IsCPUTime
			d.Paths.Walk(leg, add)
		})
	}
	return tree, claimant, all
}

func (d *diagnosis) claim(e *Episode, by *group) {
	if rules[e.Kind].reach < Felt {
		return
	}
	for _, leg := range e.Legs {
		if leg.As == "" {
			d.claims.add(leg.Thread, leg.Span, by)
		}
	}
	if e.Kind <= Start && e.Process != trace.NoProcess { // all that the app's threads do meanwhile is a part of it
		for _, thread := range d.Trace.Processes[e.Process].Threads {
			if d.Paths.Draws(thread) {
				d.claims.add(thread, e.Span, by)
			}
		}
	}
}

func (d *diagnosis) usualOf(routine *Routine) *cause.Node {
	usual, isKnown := d.usuals[routine]
	if !isKnown && routine != nil && len(routine.Smooth) > 0 {
		usual = d.folder.Fold(slices.Concat(routine.Smooth...)...).Scaled(1 / float64(len(routine.Smooth)))
		d.usuals[routine] = usual
	}
	return usual
}

// isTold reports whether a finding has a root already, or has its thread as the rival for a CPU.
func (d *diagnosis) isTold(root cause.Key) bool {
	return slices.ContainsFunc(d.groups.Rows, func(g *group) bool {
		isRival := g.root.Kind == path.Runnable && g.root.Process == root.Process && (g.root.Thread == "" || g.root.Thread == root.Thread)
		return (g.family.Covers(root) && (root.Name != "" || g.family.Thread == "") || isRival) && g.isWorthShowing() && !g.episodes[0].IsQuiet
	})
}

func isIdle(kind path.Kind) bool { return kind == "" || kind == path.Idle || kind == path.Unknown }

// withoutScatter makes one group of each process's frames whose causes are too small to stand alone.
func (d *diagnosis) withoutScatter(groups []*group) []*group {
	scatter := map[*Routine]*group{}
	return slices.DeleteFunc(groups, func(g *group) bool {
		routine := g.episodes[0].Routine
		if g.episodes[0].Kind != Frame || len(g.episodes) >= jankFrames || g.severity(d.Length) != Low {
			return false
		}
		all := scatter[routine]
		if all == nil {
			scatter[routine] = g
			return false
		}
		all.merge(g)
		all.isScattered = true
		return true
	})
}

// usualIn returns what a group's frames would have taken if they had been smooth, or nil.
func (d *diagnosis) usualIn(g *group) *cause.Node {
	usual := d.usualOf(g.episodes[0].Routine)
	if usual == nil {
		return nil
	}
	return usual.Scaled(float64(len(g.of(Frame))))
}
