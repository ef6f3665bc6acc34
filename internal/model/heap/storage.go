package heap

import (
	"iter"
	"math/bits"
	"math/rand/v2"
)

// pile is a list that grows without copying, and is given back as it is read.
type pile[Row any] struct {
	chunks [][]Row
	length int
}

func (p *pile[Row]) add(row Row) {
	const largestChunk = 1 << 16
	if last := len(p.chunks) - 1; last < 0 || len(p.chunks[last]) == cap(p.chunks[last]) {
		p.chunks = append(p.chunks, make([]Row, 0, min(largestChunk, p.length+16)))
	}
	last := &p.chunks[len(p.chunks)-1]
	*last, p.length = append(*last, row), p.length+1
}

func (p *pile[Row]) drain() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for i, chunk := range p.chunks {
			p.chunks[i] = nil
			for _, row := range chunk {
				if !yield(row) {
					return
				}
			}
		}
	}
}

// index finds an object by its address, in under half the memory of a map.
type index struct {
	addresses []Address
	// slots hold one more than an id. factor is random, so that no file can make them collide.
	slots  []ObjectID
	factor uint64
}

func newIndex(addresses []Address) *index {
	x := &index{addresses, make([]ObjectID, 2*len(addresses)+1), rand.Uint64() | 1}
	for id, address := range addresses {
		*x.slot(address) = ObjectID(id + 1)
	}
	return x
}

func (x *index) slot(address Address) *ObjectID {
	mixed := uint64(address) * x.factor
	i, _ := bits.Mul64((mixed^mixed>>32)*x.factor, uint64(len(x.slots)))
	for x.slots[i] != 0 && x.addresses[x.slots[i]-1] != address {
		if i++; i == uint64(len(x.slots)) {
			i = 0
		}
	}
	return &x.slots[i]
}

func (x *index) find(address Address) ObjectID {
	switch address {
	case 0:
		return Null
	case trueAddress:
		return isTrue
	}
	return *x.slot(address) - 1
}
