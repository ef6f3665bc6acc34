package analysis

import (
	"fmt"
	"slices"

	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/trace"
)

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
}

// SliceShare is the part of a span that the slices of one name took.
type SliceShare struct {
	Name   string `json:"name"`
	Thread string `json:"thread"`
	Count  int    `json:"count"`
	// Self leaves out the slices nested in them, except those that only mark a wait.
	Self Duration `json:"self_ms"`
	// States splits Self. It is nil without scheduling data.
	States *States `json:"states,omitempty"`
	// Ts is the start of the one that took longest.
	Ts int64 `json:"ts_ns"`
}

// leg is a span of one thread's time on the way to a result, such as a frame.
type leg struct {
	thread trace.ThreadID
	span   trace.Span
}

// blamer makes breakdowns. It is not safe for concurrent use, so each topic has its own.
type blamer struct {
	*scope
	kinds sliceKinds
}

func newBlamer(s *scope) blamer { return blamer{s, newSliceKinds(s)} }

// ledger is the time of some legs, summed three ways.
type ledger struct {
	states States
	slices tally[shareKey, shareSum]
	waits  tally[waitKey, waitSum]
}

type shareKey struct {
	thread trace.ThreadID
	name   string
}

type shareSum struct {
	shareKey
	states States
	count  int
	// latest is the last slice to begin, so that returning to one does not count it again.
	latest  trace.SliceID
	longest trace.Span
}

// breakdown says where the time of the legs went, and who they waited for.
func (b blamer) breakdown(legs ...leg) Breakdown {
	l := b.sum(legs...)
	result := Breakdown{States: l.states.orNil()}
	for _, sum := range l.longestSlices(maxSliceShares) {
		result.Slices = append(result.Slices, SliceShare{
			Name: sum.name, Thread: threadWord(b.threadRef(sum.thread)), Count: sum.count,
			Self: sum.states.Total(), States: sum.states.orNil(), Ts: sum.longest.Start,
		})
	}
	for _, sum := range l.longestWaits(maxWaits) {
		if sum.total >= l.states.Total()/100 {
			result.Waits = append(result.Waits, b.describe(sum))
		}
	}
	return result
}

func (l *ledger) longestSlices(limit int) []*shareSum {
	return greatestFirst(l.slices.rows, limit, func(s *shareSum) Duration { return s.states.Total() })
}

func (l *ledger) longestWaits(limit int) []*waitSum {
	return greatestFirst(l.waits.rows, limit, func(w *waitSum) Duration { return w.total })
}

func (b blamer) sum(legs ...leg) *ledger {
	l := &ledger{}
	for _, leg := range legs {
		slicePieces(b.t, leg.thread, leg.span, func(slice trace.SliceID, piece trace.Span) {
			b.addPiece(l, leg, slice, piece)
		})
	}
	return l
}

// addPiece counts a span that the leg's thread spent directly in one slice.
func (b blamer) addPiece(l *ledger, leg leg, slice trace.SliceID, piece trace.Span) {
	marker, work := b.splitWait(slice)
	key := shareKey{leg.thread, b.kinds.of(work).name}
	share, isNew := l.slices.at(key)
	if isNew || work > share.latest {
		share.shareKey, share.count, share.latest = key, share.count+1, work
	}
	if piece.Dur() > share.longest.Dur() {
		share.longest = piece
	}
	if marker != trace.NoSlice {
		l.addWait(b.markedWait(leg, marker), work, piece)
	}
	for id, part := range statePieces(b.t, leg.thread, piece) {
		var state *trace.ThreadState
		if id != trace.NoState {
			state = b.t.States.At(id)
		}
		l.states.add(state, Duration(part.Dur()))
		share.states.add(state, Duration(part.Dur()))
		if marker == trace.NoSlice && state != nil && state.State != trace.Running {
			l.addWait(b.stateWait(leg, id), work, part)
		}
	}
}

// splitWait returns the slice that marks time spent directly in slice as a wait, or NoSlice, and
// the slice whose work that time belongs to.
func (b blamer) splitWait(slice trace.SliceID) (marker, work trace.SliceID) {
	marker = trace.NoSlice
	for id := slice; id != trace.NoSlice; id = b.t.Slices.At(id).Parent {
		// What nests in a binder call is a call back into this thread, and so is work again.
		if wait := b.kinds.of(id).wait; wait != "" && (wait != WaitBinder || id == slice) && !lostItsEnd(b.t, id) {
			marker = id
		}
	}
	if marker == trace.NoSlice {
		return marker, slice
	}
	work = b.t.Slices.At(marker).Parent
	if work != trace.NoSlice && android.IsClientMethod(b.t.SliceName(work)) {
		work = b.t.Slices.At(work).Parent
	}
	if work == trace.NoSlice || lostItsEnd(b.t, work) {
		work = marker
	}
	return marker, work
}

// enclosingWork names the slice to which a wait's slice belongs, or is "" if there is none.
func (b blamer) enclosingWork(wait trace.SliceID) string {
	if _, work := b.splitWait(wait); b.kinds.of(work).wait == "" {
		return b.kinds.of(work).name
	}
	return ""
}

// threadWord names a thread without its tid.
func threadWord(thread ThreadRef) string {
	switch {
	case thread.IsMain():
		return "main"
	case thread.Thread == "":
		return thread.ThreadLabel()
	}
	return thread.Thread
}

// causes puts a breakdown into a few sentences. who is the subject, such as "The main thread".
func (b Breakdown) causes(who string) []string {
	var causes []string
	var total Duration
	for _, share := range b.Slices {
		total += share.Self
	}
	if b.States != nil {
		total = b.States.Total()
	}
	for _, wait := range b.Waits[:min(2, len(b.Waits))] {
		if wait.Dur >= total/10 {
			causes = append(causes, who+" "+wait.Description+".")
		}
	}
	if culprits := b.culprits(total); len(culprits) > 0 {
		sentence := "Most time went to " + joinAnd(culprits) + "."
		switch {
		case len(causes) == 0 || !b.waitSaysMore(total):
			causes = slices.Insert(causes, 0, sentence)
		case len(culprits) > 1:
			causes = slices.Insert(causes, 1, sentence)
		}
	}
	if b.States != nil {
		causes = append(causes, fmt.Sprintf("By state: %v.", b.States))
	}
	return causes
}

// waitSaysMore reports whether the longest wait, being for someone else, tells more than the longest
// slice: it took most of the time, or most of that slice's.
func (b Breakdown) waitSaysMore(total Duration) bool {
	wait, slice := b.Waits[0], b.Slices[0]
	return len(wait.Chain) > 0 && (wait.Dur >= total/2 || wait.In == slice.Name && wait.Longest >= slice.Self/2)
}

// culprits names the few slices that took a fair part of the total.
func (b Breakdown) culprits(total Duration) []string {
	if !slices.ContainsFunc(b.Slices, func(s SliceShare) bool { return s.Name != NoSliceName }) {
		return nil
	}
	var culprits []string
	for i, share := range b.Slices {
		if i == 3 || i > 0 && (share.Self < total/20 || share.Name == "binder reply") {
			break
		}
		name := share.Name
		if name == NoSliceName {
			name = "the gaps between slices"
		}
		culprits = append(culprits, fmt.Sprintf("%s (%v)", name, share.Self))
	}
	return culprits
}
