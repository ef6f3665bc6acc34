package trace

import (
	"math"

	"github.com/capture/capture/internal/model/trace/slab"
)

// Slices and states are most of a trace, so their rows are packed into little more than half the
// room. The few rows with a field too large for that are kept whole, in a list beside the others.

// packedTime is a row's start, counted from that of its run of rows, and its duration plus one.
type packedTime struct{ start, dur uint32 }

const (
	idBits = 22
	idMask = 1<<idBits - 1
	// One thread's rows lie far apart. Touching this many before unpacking any lets their cache misses overlap.
	touchedAtOnce = 32
	// A run of 64 rows has one base time.
	runBits = 6
	// isWhole in place of a duration says that start is the row's place among the whole ones.
	isWhole = math.MaxUint32
)

// MostDisorder is how far ahead of other tracks' a format may add one track's slices.
const MostDisorder = 1 << 24

// packedRows is a table of Packed rows, with the Whole ones that did not fit.
type packedRows[Packed, Whole any] struct {
	rows  slab.Rows[Packed]
	bases []Nanos
	whole Table[int32, Whole]
}

// Len returns the number of rows.
func (p *packedRows[Packed, Whole]) Len() int { return p.rows.Len() }

// startOf returns the packed start of a new row, and whether it fits.
func (p *packedRows[Packed, Whole]) startOf(index int32, ts Nanos) (uint32, bool) {
	if index&(1<<runBits-1) == 0 {
		p.bases = append(p.bases, ts-MostDisorder)
	}
	offset := uint64(ts - p.bases[len(p.bases)-1])
	return uint32(offset), offset <= math.MaxUint32
}

func (p *packedRows[Packed, Whole]) keepWhole(row Whole) packedTime {
	place, kept := p.whole.add()
	*kept = row
	return packedTime{uint32(place), isWhole}
}

func packDur(dur Nanos) (uint32, bool) {
	return uint32(dur - Unfinished), uint64(dur-Unfinished) < isWhole
}

func (t packedTime) duration() Nanos { return Nanos(t.dur) + Unfinished }

// use keeps the compiler from dropping the loads that made a value.
//
//go:noinline
func use(Nanos) {}
