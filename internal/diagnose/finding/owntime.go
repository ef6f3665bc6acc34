package finding

import (
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/trace"
)

// mostSegments bounds the work on an episode that nobody felt. Many threads that wait for one have its path many times.
const mostSegments = 100_000

// ownTime is the time of an episode that no other has claimed.
type ownTime struct {
	episode *Episode
	tree    *cause.Node
	// claimed sums the rest, of which claimant has most. That is nil if there is none.
	claimed  units.Duration
	claimant *group

	claims   claims
	folder   *cause.Folder
	byGroup  map[*group]trace.Nanos
	segments int
}

func (d *diagnosis) ownTimeOf(e *Episode) *ownTime {
	own := &ownTime{episode: e, tree: &cause.Node{Count: 1}, folder: d.folder, byGroup: map[*group]trace.Nanos{}}
	if e.IsQuiet {
		return own
	}
	if !rules[e.Kind].isWhole {
		own.claims = d.claims
	}
	for _, leg := range e.Legs {
		if own.segments > mostSegments && rules[e.Kind].reach < Felt {
			e.IsPartial = true
			break
		}
		if leg.As != "" { // the thread is free for the next frame meanwhile
			d.Paths.Walk(leg, own.add)
			continue
		}
		own.whereFree(leg.Thread, leg.Span, func(part trace.Span) {
			leg.Span, leg.IsOwnTime = part, e.IsCPUTime
			d.Paths.Walk(leg, own.add)
		})
	}
	return own
}

func (o *ownTime) whereFree(thread trace.ThreadID, span trace.Span, visit func(trace.Span)) {
	o.claims.cut(thread, span, func(part trace.Span, by *group) {
		if by == nil {
			visit(part)
			return
		}
		o.claimed += units.Duration(part.Dur())
		o.byGroup[by] += part.Dur()
		if o.byGroup[by] > o.byGroup[o.claimant] {
			o.claimant = by
		}
	})
}

func (o *ownTime) add(s *path.Segment) {
	o.segments++
	if !o.episode.IsCPUTime || s.Kind.IsRun() {
		o.addUnlessClaimed(s, s.Via, s.Span)
	}
}

// addUnlessClaimed looks at each of the process's threads that a segment was reached through. A frame that waits
// for RenderThread to end the one before is late through that one's time.
func (o *ownTime) addUnlessClaimed(s *path.Segment, hop *path.Hop, span trace.Span) {
	switch {
	case hop == nil:
		s.Span = span
		o.folder.Add(o.tree, s)
	case hop.Process != o.episode.Process:
		o.addUnlessClaimed(s, hop.From.Via, span)
	default:
		o.whereFree(hop.To, span, func(part trace.Span) { o.addUnlessClaimed(s, hop.From.Via, part) })
	}
}

// onlyFollows reports whether what is left is within the episode's budget, or only the tail of something larger.
func (o *ownTime) onlyFollows() bool {
	if o.claimant == nil {
		return false
	}
	mayBeTail := rules[o.episode.Kind].reach < Felt || o.claimant.episodes[0].Kind <= Start
	return o.tree.Time <= o.episode.budget() || mayBeTail && o.tree.Time < o.claimed
}
