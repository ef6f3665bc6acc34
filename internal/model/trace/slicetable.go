package trace

import (
	"iter"

	"github.com/capture/capture/internal/model/trace/slab"
)

// SliceRows is the table of slices.
type SliceRows struct {
	packedRows[packedSlice, Slice]
}

type packedSlice struct {
	packedTime
	parent SliceID
	// The id in each of these has idBits.
	nameAndDepth, trackAndCategory uint32
}

func (s *SliceRows) row(id SliceID) *packedSlice { return s.rows.At(int32(id)) }

// At returns a slice.
func (s *SliceRows) At(id SliceID) Slice {
	row := s.row(id)
	if row.dur == isWhole {
		return *s.whole.At(int32(row.start))
	}
	return Slice{
		TS: s.bases[id>>runBits] + Nanos(row.start), Dur: row.duration(), Parent: row.parent,
		Name: StringID(row.nameAndDepth & idMask), Depth: uint16(row.nameAndDepth >> idBits),
		Track: TrackID(row.trackAndCategory & idMask), Category: CategoryID(row.trackAndCategory >> idBits),
	}
}

// Start returns a slice's TS. Like Name, Track and Parent, it is quicker than At.
func (s *SliceRows) Start(id SliceID) Nanos {
	row := s.row(id)
	if row.dur == isWhole {
		return s.whole.At(int32(row.start)).TS
	}
	return s.bases[id>>runBits] + Nanos(row.start)
}

// Name returns a slice's name.
func (s *SliceRows) Name(id SliceID) StringID {
	row := s.row(id)
	if row.dur == isWhole {
		return s.whole.At(int32(row.start)).Name
	}
	return StringID(row.nameAndDepth & idMask)
}

// Track returns a slice's track.
func (s *SliceRows) Track(id SliceID) TrackID {
	row := s.row(id)
	if row.dur == isWhole {
		return s.whole.At(int32(row.start)).Track
	}
	return TrackID(row.trackAndCategory & idMask)
}

// Parent returns the slice around one, or NoSlice.
func (s *SliceRows) Parent(id SliceID) SliceID { return s.row(id).parent }

// Each visits some slices, and is quicker than At for many.
func (s *SliceRows) Each(ids []SliceID) iter.Seq2[SliceID, Slice] {
	return func(yield func(SliceID, Slice) bool) {
		for i, id := range ids {
			if i%touchedAtOnce == 0 {
				s.touch(ids[i:min(len(ids), i+touchedAtOnce)])
			}
			if !yield(id, s.At(id)) {
				return
			}
		}
	}
}

func (s *SliceRows) touch(ids []SliceID) {
	var sum Nanos
	for _, id := range ids {
		sum += Nanos(s.row(id).start) + s.bases[id>>runBits]
	}
	use(sum)
}

// All visits the slices in order.
func (s *SliceRows) All() iter.Seq2[SliceID, Slice] {
	return func(yield func(SliceID, Slice) bool) {
		for id := SliceID(0); int(id) < s.Len() && yield(id, s.At(id)); {
			id++
		}
	}
}

func (s *SliceRows) add(pool *slab.Pool, ts, dur Nanos, name StringID, track TrackID, on *sliceStack, category CategoryID) SliceID {
	index, row := s.rows.Add(pool)
	start, startFits := s.startOf(index, ts)
	length, durFits := packDur(dur)
	row.start, row.dur, row.parent = start, length, on.top
	row.nameAndDepth, row.trackAndCategory = uint32(name)|uint32(on.depth)<<idBits, uint32(track)|uint32(category)<<idBits
	if !startFits || !durFits || uint32(name)|uint32(track) > idMask || category>>(32-idBits) != 0 {
		row.packedTime = s.keepWhole(Slice{TS: ts, Dur: dur, Name: name, Track: track, Parent: on.top, Depth: on.depth, Category: category})
	}
	return SliceID(index)
}

func (s *SliceRows) setDur(id SliceID, dur Nanos) {
	row := s.row(id)
	if length, fits := packDur(dur); fits && row.dur != isWhole {
		row.dur = length
		return
	}
	if row.dur != isWhole {
		row.packedTime = s.keepWhole(s.At(id))
	}
	s.whole.At(int32(row.start)).Dur = dur
}

// endPlainly ends an open slice without more ado, and reports whether it could. Most end so.
func (s *SliceRows) endPlainly(on *sliceStack, ts Nanos) bool {
	row := s.row(on.top)
	length, fits := packDur(ts - s.bases[on.top>>runBits] - Nanos(row.start))
	if !fits || row.duration() != Unfinished {
		return false
	}
	row.dur, on.top, on.depth = length, row.parent, uint16(row.nameAndDepth>>idBits)
	return true
}
