package slab

import "unsafe"

// Lists holds short lists until each is dropped, which they are in about the order that they came. An Item is as a Row is.
type Lists[Item any] struct {
	blocks []*Block
	// kept counts each block's lists, and used the items in the last.
	kept []int32
	used int
}

func (l *Lists[Item]) perBlock() int { return BlockBytes / int(unsafe.Sizeof(*new(Item))) }

// Add returns a list that fits in a block, which the caller must fill, and its place.
func (l *Lists[Item]) Add(pool *Pool, length int) (int32, []Item) {
	if last := len(l.blocks) - 1; last < 0 || l.blocks[last] == nil || l.used+length > l.perBlock() {
		l.blocks, l.kept, l.used = append(l.blocks, pool.Get()), append(l.kept, 0), 0
	}
	place := int32((len(l.blocks)-1)*l.perBlock() + l.used)
	l.kept[len(l.kept)-1]++
	l.used += length
	return place, l.At(place, length)
}

// At returns the list of a length at a place.
func (l *Lists[Item]) At(place int32, length int) []Item {
	all := unsafe.Slice((*Item)(unsafe.Pointer(l.blocks[int(place)/l.perBlock()])), l.perBlock())
	return all[int(place)%l.perBlock():][:length]
}

// Drop ends the use of the list at a place.
func (l *Lists[Item]) Drop(pool *Pool, place int32) {
	block := int(place) / l.perBlock()
	if l.kept[block]--; l.kept[block] == 0 {
		pool.Put(l.blocks[block])
		l.blocks[block] = nil
	}
}
