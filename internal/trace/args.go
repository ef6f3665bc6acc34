package trace

import (
	"cmp"
	"slices"
)

// Arg is one argument of a slice. Few slices have any, so they are kept apart from the slices' rows.
type Arg struct {
	Slice  SliceID
	Key    StringID
	Number int64
}

// SliceArgs lists a slice's arguments, in the order in which they were added.
func (t *Trace) SliceArgs(id SliceID) []Arg {
	from := func(id SliceID) int {
		i, _ := slices.BinarySearchFunc(t.index.args, id, func(arg Arg, id SliceID) int { return cmp.Compare(arg.Slice, id) })
		return i
	}
	return t.index.args[from(id):from(id+1)]
}

// ArgBuilder adds arguments to slices.
type ArgBuilder struct{ *common }

// Number adds an argument that is a whole number. It may be given NoSlice.
func (b *ArgBuilder) Number(slice SliceID, key string, value int64) {
	if b.Wants(ArgTable) && slice != NoSlice {
		b.Trace.index.args = append(b.Trace.index.args, Arg{Slice: slice, Key: b.Intern(key), Number: value})
	}
}

func (b *ArgBuilder) finish() {
	slices.SortStableFunc(b.Trace.index.args, func(a, b Arg) int { return cmp.Compare(a.Slice, b.Slice) })
}
