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

// Flow leads a flow through a slice, which may be NoSlice.
func (b *ArgBuilder) Flow(slice SliceID, id uint64, ends bool) {
	if slice == NoSlice {
		return
	}
	if from, ok := b.flows[id]; ok {
		b.Trace.Flows = append(b.Trace.Flows, Flow{from, slice, id})
	}
	if lookup.Put(&b.flows, id, slice); ends {
		delete(b.flows, id)
	}
}

func (b *ArgBuilder) finish() {
	slices.SortStableFunc(b.Trace.index.args, func(a, b Arg) int { return cmp.Compare(a.Slice, b.Slice) })
}
