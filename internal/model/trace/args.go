package trace

import (
	"cmp"
	"slices"

	"github.com/capture/capture/internal/model/trace/lookup"
)

// Arg is one argument of a slice. Few slices have any, so they are kept apart from the slices' rows.
type Arg struct {
	Slice SliceID
	Key   StringID
	Kind  ArgKind
	// Number is the value, a real number's bits, or a StringID.
	Number int64
}

// ArgKind is the type of an argument.
type ArgKind uint8

// The kinds.
const (
	IntArg ArgKind = iota
	UintArg
	BoolArg
	RealArg
	PointerArg
	TextArg
)

// Flow says that one slice led to another.
type Flow struct {
	From, To SliceID
	ID       uint64
}

// SliceArgs lists a slice's arguments, in the order in which they were added.
func (t *Trace) SliceArgs(id SliceID) []Arg {
	from := func(id SliceID) int {
		i, _ := slices.BinarySearchFunc(t.index.args, id, func(arg Arg, id SliceID) int { return cmp.Compare(arg.Slice, id) })
		return i
	}
	return t.index.args[from(id):from(id+1)]
}

// AllArgs lists those of every slice, in the slices' order.
func (t *Trace) AllArgs() []Arg { return t.index.args }

// ArgBuilder adds arguments to slices.
type ArgBuilder struct {
	*common
	// flows has the last slice of each flow that goes on.
	flows map[uint64]SliceID
}

// Values adds arguments. It may be given NoSlice.
func (b *ArgBuilder) Values(slice SliceID, values ...Value) {
	if !b.Wants(ArgTable) {
		return
	}
	for _, v := range values {
		if v.Kind == TextArg {
			v.Number = int64(b.Intern(v.Text))
		}
		b.Add(slice, Arg{Key: b.Intern(v.Key), Kind: v.Kind, Number: v.Number})
	}
}

// Add adds an argument. It may be given NoSlice.
func (b *ArgBuilder) Add(slice SliceID, arg Arg) {
	if arg.Slice = slice; b.Wants(ArgTable) && slice != NoSlice {
		b.Trace.index.args = append(b.Trace.index.args, arg)
	}
}

// FlowStep is what a slice is to a flow.
type FlowStep uint8

// The steps.
const (
	FlowThrough FlowStep = iota // it goes on from there, or else begins there
	FlowBegins
	FlowGoesOn
	FlowBranches // it leads there, and goes on from where it was
	FlowEnds
)

// Flow leads a flow through a slice, which may be NoSlice.
func (b *ArgBuilder) Flow(slice SliceID, id uint64, step FlowStep) {
	from, hasBegun := b.flows[id]
	if slice == NoSlice || hasBegun && step == FlowBegins || !hasBegun && step > FlowBegins {
		return
	}
	if hasBegun {
		b.Trace.Flows = append(b.Trace.Flows, Flow{from, slice, id})
	}
	if step == FlowEnds {
		delete(b.flows, id)
	} else if step != FlowBranches {
		lookup.Put(&b.flows, id, slice)
	}
}

// TrackArguments are those that a format gives for a track. Its owner is not among the dimensions.
type TrackArguments struct{ Dimensions, Source []Value }

// Track sets a track's arguments.
func (b *ArgBuilder) Track(track TrackID, args TrackArguments) {
	if !b.Options.Corrected {
		lookup.Put(&b.Trace.TrackArguments, track, args)
	}
}

// CounterArgument is the one argument of a counter's value. Few have any.
type CounterArgument struct {
	Counter CounterID
	Value
}

// LastCounter gives an argument to the value that was just added.
func (b *ArgBuilder) LastCounter(v Value) {
	if b.Wants(ArgTable) && b.Wants(CounterTable) && !b.Options.Corrected {
		b.Trace.CounterArguments = append(b.Trace.CounterArguments, CounterArgument{CounterID(b.Trace.Counters.Len() - 1), v})
	}
}

// finish leaves a slice one argument of each key: the last value, in the place of the first.
func (b *ArgBuilder) finish() {
	args := b.Trace.index.args
	slices.SortStableFunc(args, func(a, b Arg) int { return cmp.Compare(a.Slice, b.Slice) })
	kept, places := args[:0], map[StringID]int{}
	for _, arg := range args {
		if place, ok := places[arg.Key]; ok && kept[place].Slice == arg.Slice {
			kept[place] = arg
		} else {
			places[arg.Key], kept = len(kept), append(kept, arg)
		}
	}
	b.Trace.index.args = kept
}
