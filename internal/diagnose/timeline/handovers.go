package timeline

import (
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/trace"
)

// Handover is one thread's wait for another.
type Handover struct {
	From, To trace.ThreadID
	kind     path.Kind
	start    trace.Nanos
	// span runs from the first to the last of its segments.
	span trace.Span
}

// wait sums the segments behind a handover.
type wait struct {
	Handover
	// inRoot is the part of time for which To itself, and no thread behind it, was the root.
	time, inRoot trace.Nanos
	// before first led to From. It is nil on a leg's own thread.
	before *wait
}

// Follow picks the waits that tell the story of some legs, in time order: those that lead to the threads
// that did most of the root's work, and then any that took a fair part of the time. In a convoy at a lock
// the long waits are all for other waiters. inRoot is given each segment that lay in the root.
func Follow(s *analysis.Scope, legs []path.Leg, root cause.Key, inRoot func(*path.Segment)) (picked []Handover) {
	const mostWorkers, mostWaits, leastShare = 3, 12, 10
	waits := waitsOf(s, legs, root, inRoot)
	isPicked, workers := map[*wait]bool{}, map[trace.ThreadID]bool{}
	pick := func(w *wait) {
		for ; w != nil; w = w.before {
			isPicked[w] = true
		}
	}
	byWork := tally.GreatestFirst(slices.Clone(waits), len(waits), func(w *wait) trace.Nanos { return w.inRoot })
	for _, w := range byWork {
		if len(workers) < mostWorkers && len(isPicked) < mostWaits && !workers[w.To] && w.inRoot > byWork[0].inRoot/leastShare {
			workers[w.To] = true
			pick(w)
		}
	}
	for _, w := range waits {
		if w.time >= path.SpanOf(legs).Dur()/leastShare && len(isPicked) < mostWaits {
			pick(w)
		}
	}
	for _, w := range tally.Only(waits, func(w *wait) bool { return isPicked[w] }) {
		picked = append(picked, w.Handover)
	}
	return picked
}

func waitsOf(s *analysis.Scope, legs []path.Leg, root cause.Key, inRoot func(*path.Segment)) []*wait {
	var waits tally.ByKey[Handover, wait]
	var chain []*wait
	note := func(key Handover, span trace.Span) {
		if key.To == trace.NoThread {
			return
		}
		w, isNew := waits.At(key)
		if isNew {
			w.Handover, w.span = key, span
			if len(chain) > 0 {
				w.before = chain[len(chain)-1]
			}
		}
		w.span.End, w.time, chain = span.End, w.time+span.Dur(), append(chain, w)
	}
	var noteHop func(*path.Hop, trace.Span)
	noteHop = func(hop *path.Hop, span trace.Span) {
		if hop != nil {
			noteHop(hop.From.Via, span)
			note(Handover{From: hop.From.Thread, To: hop.To, kind: hop.Kind, start: hop.Wait.Start}, span)
		}
	}
	folder, tree := s.Diagnoser.Folder(), &cause.Node{}
	for _, leg := range legs {
		s.Paths.Walk(leg, func(segment *path.Segment) {
			chain = chain[:0]
			if noteHop(segment.Via, segment.Span); segment.Kind == path.Runnable {
				note(Handover{From: segment.Thread, To: segment.Rival, kind: path.Runnable}, segment.Span)
			}
			if folder.Add(tree, segment); !folder.LastLayIn(root) || leg.As != "" {
				return
			}
			if inRoot(segment); len(chain) > 0 {
				chain[len(chain)-1].inRoot += segment.Span.Dur()
			}
		})
	}
	return waits.Rows
}
