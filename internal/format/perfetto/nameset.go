package perfetto

import (
	"hash/maphash"

	"github.com/capture/capture/internal/model/trace"
)

// nameSet numbers strings from 1. A trace looks up a name for every slice, while its bytes stream
// through the cache; unlike a map, this keeps slots and text compact enough to stay there.
type nameSet struct {
	seed maphash.Seed
	// slots is open addressing, and its length a power of two. Each has an id, below a few bits of the hash.
	slots []uint32
	// ends says where in text each string ends, by its id.
	ends []uint32
	text []byte
}

// A block has too few bytes for more strings than this.
const nameIDMask = 1<<26 - 1

func newNameSet() *nameSet {
	return &nameSet{seed: maphash.MakeSeed(), slots: make([]uint32, 1024), ends: []uint32{0}}
}

func (s *nameSet) len() int { return len(s.ends) - 1 }

func (s *nameSet) textOf(id uint32) []byte { return s.text[s.ends[id-1]:s.ends[id]] }

// slotOf returns the slot that has a string, or else the empty one for it, and the bits of its hash.
func (s *nameSet) slotOf(text []byte) (slot *uint32, bits uint32) {
	hash := maphash.Bytes(s.seed, text)
	bits = uint32(hash>>32) &^ nameIDMask
	for i := uint32(hash); ; i++ {
		slot = &s.slots[i&uint32(len(s.slots)-1)]
		if *slot == 0 || *slot&^nameIDMask == bits && string(s.textOf(*slot&nameIDMask)) == string(text) {
			return slot, bits
		}
	}
}

// find returns the number of a string, giving it the next if it has none.
func (s *nameSet) find(text []byte) (id trace.StringID, isNew bool) {
	slot, bits := s.slotOf(text)
	if *slot != 0 {
		return trace.StringID(*slot & nameIDMask), false
	}
	s.text = append(s.text, text...)
	s.ends = append(s.ends, uint32(len(s.text)))
	if *slot = bits | uint32(s.len()); s.len() > len(s.slots)/4 {
		s.grow()
	}
	return trace.StringID(s.len()), true
}

func (s *nameSet) grow() {
	s.slots = make([]uint32, 2*len(s.slots))
	for id := uint32(1); int(id) <= s.len(); id++ {
		slot, bits := s.slotOf(s.textOf(id))
		*slot = bits | id
	}
}
