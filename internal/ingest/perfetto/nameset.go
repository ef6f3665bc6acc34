package perfetto

import (
	"hash/maphash"

	"github.com/capture/capture/internal/trace"
)

// nameSet numbers strings from 1. A trace looks up a name for every slice, while its bytes stream
// through the cache; unlike a map, this keeps slots and text compact enough to stay there.
type nameSet struct {
	seed  maphash.Seed
	slots []nameSlot // open addressing; the length is a power of two
	text  []byte
	count int32
}

type nameSlot struct {
	hash       uint32
	id         trace.StringID // NoString in an empty slot
	start, end uint32
}

func newNameSet() *nameSet {
	return &nameSet{seed: maphash.MakeSeed(), slots: make([]nameSlot, 1024)}
}

func (s *nameSet) len() int { return int(s.count) }

// find returns the number of a string, giving it the next if it has none.
func (s *nameSet) find(text []byte) (id trace.StringID, isNew bool) {
	hash, mask := uint32(maphash.Bytes(s.seed, text)), uint32(len(s.slots)-1)
	i := hash & mask
	for ; s.slots[i].id != trace.NoString; i = (i + 1) & mask {
		if slot := &s.slots[i]; slot.hash == hash && string(s.text[slot.start:slot.end]) == string(text) {
			return slot.id, false
		}
	}
	s.count++
	s.text = append(s.text, text...)
	s.slots[i] = nameSlot{hash, trace.StringID(s.count), uint32(len(s.text) - len(text)), uint32(len(s.text))}
	if s.len() > len(s.slots)/2 {
		s.grow()
	}
	return trace.StringID(s.count), true
}

func (s *nameSet) grow() {
	old := s.slots
	s.slots = make([]nameSlot, 2*len(old))
	mask := uint32(len(s.slots) - 1)
	for _, slot := range old {
		if slot.id != trace.NoString {
			i := slot.hash & mask
			for s.slots[i].id != trace.NoString {
				i = (i + 1) & mask
			}
			s.slots[i] = slot
		}
	}
}
