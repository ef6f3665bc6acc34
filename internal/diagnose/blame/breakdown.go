// Package blame says where a thread's time went, and follows its waits to the threads behind them.
package blame

import (
	"slices"
	"sync"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

// Needs are the tables that a Blamer reads.
const Needs = trace.StateTable | trace.StackTables

// A breakdown keeps this many slices and waits.
const (
	maxSliceShares = 10
	maxWaits       = 6
)

// Breakdown says where the time of a frame, a startup or a slice went.
type Breakdown struct {
	// States is nil when the trace has no scheduling data for the thread.
	States *States `json:"states,omitempty"`
	// Slices took the most time themselves, apart from the slices nested in them. Longest first.
	Slices []SliceShare `json:"slices,omitempty"`
	// Waits say who the thread waited for. Longest first.
	Waits []Wait `json:"waits,omitempty"`

	// threads names those whose time it is, since States can be set beside another breakdown's.
	threads string
}

// SliceShare is the part of a span that the slices of one name took.
type SliceShare struct {
	Name   string `json:"name"`
	Thread string `json:"thread"`
	Count  int    `json:"count"`
	// Self leaves out the slices nested in them, except those that only mark a wait.
	Self units.Duration `json:"self_ms"`
	// States splits Self. It is nil without scheduling data.
	States *States `json:"states,omitempty"`
	// Ts is the start of the one that took longest.
	Ts int64 `json:"ts_ns"`
	// Samples counts the CPU samples taken in Self, and Functions are those that most of them found.
	// Only the first share has them, and the time outside any slice.
	Samples   int        `json:"samples,omitempty"`
	Functions []Function `json:"functions,omitempty"`
}

// Stretch is a span of one thread's time on the way to a result, such as a frame.
type Stretch struct {
	Thread trace.ThreadID
	Span   trace.Span
}

// On returns a stretch.
func On(thread trace.ThreadID, span trace.Span) Stretch { return Stretch{thread, span} }

// Blamer makes breakdowns. It is not safe for concurrent use, so each topic has its own.
type Blamer struct {
	*analysis.Scope
	kinds sliceKinds
	// marksInterrupts reports whether the trace says which wakings came from interrupts.
	marksInterrupts func() bool
	samples         func() *sampleIndex
}

// New returns a blamer for one topic.
func New(s *analysis.Scope) Blamer {
	return Blamer{
		Scope: s, kinds: newSliceKinds(s),
		marksInterrupts: sync.OnceValue(func() bool { return marksInterrupts(s.Trace) }),
		samples:         sync.OnceValue(func() *sampleIndex { return indexSamples(s) }),
	}
}

// totals is the time of some stretches, summed three ways.
type totals struct {
	states States
	slices tally.ByKey[shareKey, shareSum]
	waits  tally.ByKey[waitKey, waitSum]
}

type shareKey struct {
	thread trace.ThreadID
	*sliceName
}

type shareSum struct {
	shareKey
	states States
	count  int
	// latest is the last slice to begin, so that returning to one does not count it again.
	latest  trace.SliceID
	longest trace.Span
	sampled []trace.SampleID
}

// Breakdown says where the time of the stretches went, and who they waited for.
func (b Blamer) Breakdown(stretches ...Stretch) Breakdown {
	sums := b.sum(stretches...)
	result := Breakdown{States: sums.states.shown(b.Evidence), threads: b.threadsOf(stretches)}
	for i, sum := range sums.longestSlices(maxSliceShares) {
		share := SliceShare{
			Name: sum.name, Thread: threadWord(b.ThreadRef(sum.thread)), Count: sum.count,
			Self: sum.states.Total(), States: sum.states.shown(b.Evidence), Ts: sum.longest.Start,
		}
		if i == 0 || sum.name == NoSliceName {
			share.Samples, share.Functions = len(sum.sampled), b.samples().functions(sum.sampled)
		}
		result.Slices = append(result.Slices, share)
	}
	for _, sum := range sums.longestWaits(maxWaits) {
		if sum.total >= sums.states.Total()/100 {
			result.Waits = append(result.Waits, b.describe(sum))
		}
	}
	return result
}

func (b Blamer) threadsOf(stretches []Stretch) string {
	const mostNamed = 2
	var threads []trace.ThreadID
	var names []string
	for _, stretch := range stretches {
		if stretch.Span.Dur() > 0 && !slices.Contains(threads, stretch.Thread) {
			threads, names = append(threads, stretch.Thread), append(names, threadWord(b.ThreadRef(stretch.Thread)))
		}
		if len(threads) > mostNamed {
			return "several threads"
		}
	}
	return prose.JoinAnd(names)
}

// LongestWait describes what a stretch waited for longest, if it waited at all.
func (b Blamer) LongestWait(stretch Stretch) (Wait, bool) {
	longest := b.sum(stretch).longestWaits(1)
	if len(longest) == 0 {
		return Wait{}, false
	}
	return b.describe(longest[0]), true
}

func (sums *totals) longestSlices(limit int) []*shareSum {
	return tally.GreatestFirst(sums.slices.Rows, limit, func(s *shareSum) units.Duration { return s.states.Total() })
}

func (sums *totals) longestWaits(limit int) []*waitSum {
	return tally.GreatestFirst(sums.waits.Rows, limit, func(w *waitSum) units.Duration { return w.total })
}

func (b Blamer) sum(stretches ...Stretch) *totals {
	sums := &totals{}
	for _, stretch := range stretches {
		states := walkStates(b.Trace, stretch)
		b.slicePieces(stretch.Thread, stretch.Span, func(p piece) { b.addPiece(sums, stretch, &states, p) })
	}
	return sums
}

// addPiece counts a span that the stretch's thread spent directly in one slice.
func (b Blamer) addPiece(sums *totals, stretch Stretch, states *stateWalk, p piece) {
	marker, work, piece := p.marker, p.work, p.Span
	key := shareKey{stretch.Thread, b.kinds.of(work).shared}
	share, isNew := sums.slices.At(key)
	if isNew || work > share.latest {
		share.shareKey, share.latest = key, work
		share.count++
	}
	if piece.Dur() > share.longest.Dur() {
		share.longest = piece
	}
	share.sampled = append(share.sampled, b.samples().during(stretch.Thread, piece)...)
	if marker != trace.NoSlice {
		sums.addWait(b.markedWait(stretch, marker), work, piece)
	}
	states.pieces(piece, func(id trace.StateID, part trace.Span) {
		sums.states.add(b.Trace, id, units.Duration(part.Dur()))
		share.states.add(b.Trace, id, units.Duration(part.Dur()))
		if marker == trace.NoSlice && id != trace.NoState && b.Trace.States.At(id).State != trace.Running {
			sums.addWait(b.stateWait(stretch, id), work, part)
		}
	})
}

// splitWait returns the slice that marks time spent directly in slice as a wait, or NoSlice, and
// the slice whose work that time belongs to.
func (b Blamer) splitWait(slice trace.SliceID) (marker, work trace.SliceID) {
	marker = trace.NoSlice
	for id := slice; id != trace.NoSlice; id = b.Trace.Slices.Parent(id) {
		// What nests in a binder call is a call back into this thread, and so is work again.
		if wait := b.kinds.of(id).wait; wait != "" && (wait != WaitBinder || id == slice) && !b.LostItsEnd(id) {
			marker = id
		}
	}
	if marker == trace.NoSlice {
		return marker, b.ownComposable(slice)
	}
	work = b.Trace.Slices.Parent(marker)
	if work != trace.NoSlice && android.IsClientMethod(b.Trace.SliceName(work)) {
		work = b.Trace.Slices.Parent(work)
	}
	if work == trace.NoSlice || b.LostItsEnd(work) {
		work = marker
	}
	return marker, work
}

// EnclosingWork names the slice to which a wait's slice belongs, or is "" if there is none.
func (b Blamer) EnclosingWork(wait trace.SliceID) string {
	if _, work := b.splitWait(wait); b.kinds.of(work).wait == "" {
		return b.kinds.of(work).name
	}
	return ""
}

// threadWord names a thread without its tid.
func threadWord(thread analysis.ThreadRef) string {
	switch {
	case thread.IsMain():
		return "main"
	case thread.Thread == "":
		return thread.ThreadLabel()
	}
	return thread.Thread
}
