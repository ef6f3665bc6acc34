// Package breakdown sums the path of one frame, start or slice three ways, for a topic's tables: by the
// states of its own threads, by their slices, and by what they waited for.
package breakdown

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/trace"
)

// NoSliceName stands for a thread's time outside any slice.
const NoSliceName = "(no slice)"

// A breakdown keeps this many slices and waits.
const maxSliceShares, maxWaits = 10, 6

// Breakdown says where the time of some legs went.
type Breakdown struct {
	// States is nil when the trace has no scheduling data for the thread.
	States *States `json:"states,omitempty"`
	// Slices took the most time themselves, apart from the slices nested in them. Longest first.
	Slices []SliceShare `json:"slices,omitempty"`
	// Waits say what the thread waited for. Longest first.
	Waits []Wait `json:"waits,omitempty"`

	// threads names those whose time it is, since States can be set beside another breakdown's.
	threads string
	sampled []string
}

// SliceShare is the part of a span that the slices of one name took.
type SliceShare struct {
	Name   string `json:"name"`
	Thread string `json:"thread"`
	Count  int    `json:"count"`
	// Self leaves out the slices nested in them, except those that only mark a wait.
	Self units.Duration `json:"self_ms"`
	// Mostly is the kind that took over half of Self, if any did.
	Mostly path.Kind `json:"mostly,omitempty"`
	// Ts is the start of the one that took longest.
	Ts int64 `json:"ts_ns"`
}

// Wait is the time that a thread spent waiting for one thing.
type Wait struct {
	Kind  path.Kind      `json:"kind"`
	Dur   units.Duration `json:"duration_ms"`
	Count int            `json:"count"`
	// Longest and Ts are those of the longest of these waits.
	Longest units.Duration `json:"longest_ms"`
	Ts      int64          `json:"ts_ns"`
	// In is the slice in which the thread waited most, and What the lock or the binder method.
	In   string `json:"in,omitempty"`
	What string `json:"what,omitempty"`
	// Chain leads to the root of the wait.
	Chain []Link `json:"chain,omitempty"`
	// Description is all of this as a sentence.
	Description string `json:"description"`
}

// Link is a thread in a chain of waits.
type Link struct {
	analysis.ThreadRef
	// Via says how the previous thread depended on this one, and What names the lock or the binder method.
	Via  path.Kind `json:"via"`
	What string    `json:"what,omitempty"`
	// Slice is the innermost one of this thread on the way to the root.
	Slice string `json:"slice,omitempty"`
}

// Of says where the time of some legs went. For a short report it gives only the states.
func Of(s *analysis.Scope, legs ...path.Leg) Breakdown { return of(s, !s.IsShort, legs) }

// OfRow is Of for a row of a table that names the Culprit, as a short report does for the first three.
func OfRow(s *analysis.Scope, row int, legs ...path.Leg) Breakdown {
	return of(s, !s.IsShort || row < 3, legs)
}

func of(s *analysis.Scope, isWhole bool, legs []path.Leg) Breakdown {
	legs = slices.DeleteFunc(slices.Clone(legs), func(leg path.Leg) bool { return leg.As != "" || leg.Span.Dur() <= 0 })
	if len(legs) == 0 {
		return Breakdown{}
	} else if !isWhole {
		return Breakdown{States: StatesOf(s, legs...)}
	}
	tree, folder := &cause.Node{}, s.Diagnoser.Folder()
	var sums sums
	var threads []string
	for _, leg := range legs {
		own := folder.Fold(leg)
		own.Key = folder.Top("", leg.Thread)
		sums.add(own)
		tree.Children, tree.Time = append(tree.Children, own), tree.Time+own.Time
		if !slices.Contains(threads, own.Thread) {
			threads = append(threads, own.Thread)
		}
	}
	b := Breakdown{States: StatesOf(s, legs...), Slices: sums.longestSlices(), threads: prose.JoinAnd(threads)}
	for _, wait := range tally.GreatestFirst(sums.waits.Rows, maxWaits, func(w *waitSum) units.Duration { return w.time }) {
		if wait.time >= tree.Time/100 {
			b.Waits = append(b.Waits, wait.describe(s, s.Trace.Threads[legs[0].Thread].Process))
		}
	}
	for _, function := range tally.First(tree.Functions(), 3) {
		if function.Time >= tree.Time/20 {
			b.sampled = append(b.sampled, fmt.Sprintf("%v was in the function %s.", function.Time, function.Name))
		}
	}
	return b
}

// sums has the nodes of the legs' own threads.
type sums struct {
	slices tally.ByKey[cause.Key, sliceSum]
	waits  tally.ByKey[cause.Key, waitSum]
}

type sliceSum struct {
	SliceShare
	longest units.Duration
	byKind  map[path.Kind]units.Duration
}

type waitSum struct {
	nodes []*cause.Node
	time  units.Duration
	// heaviest is the most time that it took in one slice, which in names.
	heaviest units.Duration
	in       string
}

func (s *sums) add(slice *cause.Node) {
	share, isNew := s.slices.At(slice.Key)
	if isNew {
		share.Name, share.Thread, share.byKind = cmp.Or(slice.Name, NoSliceName), slice.Thread, map[path.Kind]units.Duration{}
	}
	share.Count, share.Self = share.Count+slice.Count, share.Self+slice.Self
	if slice.Longest.Dur > share.longest {
		share.Ts, share.longest = slice.Longest.Ts, slice.Longest.Dur
	}
	for _, child := range slice.Children {
		if child.Kind == cause.Slice {
			s.add(child)
			continue
		}
		share.Self, share.Ts = share.Self+child.Time, cmp.Or(share.Ts, child.Longest.Ts)
		share.byKind[child.Kind] += child.Time
		isUntraced := child.Kind == path.Unknown && child.Longest.Stop == path.NoStates
		if child.Kind != path.Running && child.Kind != path.Idle && !isUntraced {
			wait, _ := s.waits.At(child.Key)
			wait.nodes, wait.time = append(wait.nodes, child), wait.time+child.Time
			if child.Time > wait.heaviest {
				wait.heaviest, wait.in = child.Time, slice.Name
			}
		}
	}
}

func (s *sums) longestSlices() (shares []SliceShare) {
	for _, sum := range tally.GreatestFirst(s.slices.Rows, maxSliceShares, func(s *sliceSum) units.Duration { return s.Self }) {
		for kind, time := range sum.byKind {
			if analysis.IsMost(time, sum.Self) {
				sum.Mostly = kind
			}
		}
		if sum.Self > 0 {
			shares = append(shares, sum.SliceShare)
		}
	}
	return shares
}

func (sum *waitSum) describe(s *analysis.Scope, home trace.ProcessID) Wait {
	w, _ := (&cause.Node{Children: sum.nodes}).Sum(sum.nodes[0].Key)
	words, tree := s.Diagnoser.Words(home), &cause.Node{Children: []*cause.Node{w}}
	wait := Wait{Kind: w.Kind, Dur: w.Time, Count: w.Count, Longest: w.Longest.Dur, Ts: w.Longest.Ts, In: sum.in}
	wait.Description = fmt.Sprintf("%v went to %s", w.Time, words.Phrase(tree, w.Key))
	if w.Count > 1 {
		wait.Description += fmt.Sprintf(" (%d times; the longest was %v)", w.Count, w.Longest.Dur)
	}
	wait.Description += "."
	root, chain := tree.Sum(cause.RootOf(tree, nil).Key)
	if w.Kind.IsHop() && len(chain) > 1 {
		route := prose.After("That thread ", words.Route(chain[1:]))
		wait.What = w.Name
		wait.Description += fmt.Sprintf(" %v of it went to %s.", root.Time, words.Phrase(tree, root.Key))
		if route != "" {
			wait.Description += " " + route + "."
		}
	}
	for _, n := range chain {
		switch {
		case (n.Kind.IsHop() || n.Kind == path.Runnable) && n.Longest.Thread != trace.NoThread:
			wait.Chain = append(wait.Chain, Link{ThreadRef: s.ThreadRef(n.Longest.Thread), Via: n.Kind, What: n.Name})
		case n.Kind == cause.Slice && len(wait.Chain) > 0:
			wait.Chain[len(wait.Chain)-1].Slice = n.Name
		}
	}
	return wait
}
