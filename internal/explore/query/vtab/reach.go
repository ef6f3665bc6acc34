package vtab

import (
	"math"
	"math/bits"
)

// reachTree finds, in any stretch of an index, the rows in which another column reaches a given
// value. With an index on a span's start and a tree on its end, that is the spans that overlap a time.
type reachTree struct {
	index []int32
	// greatest is a binary heap whose leaves are the column's values, in the order of the index.
	greatest []int64
}

func newReachTree(index []int32, column Column) *reachTree {
	leaves := 1 << bits.Len(uint(len(index)))
	greatest := make([]int64, 2*leaves)
	for i := range greatest {
		greatest[i] = math.MinInt64
	}
	for i, row := range index {
		if v := column.Value(int(row)); v.Kind == Integer {
			greatest[leaves+i] = v.Int()
		}
	}
	for node := leaves - 1; node > 0; node-- {
		greatest[node] = max(greatest[2*node], greatest[2*node+1])
	}
	return &reachTree{index, greatest}
}

// skip drops rows from the start of a stretch of the index, up to one whose value is at least the key.
func (t *reachTree) skip(stretch []int32, key Value) []int32 {
	if len(stretch) == 0 {
		return nil
	}
	reaches := func(node int) bool { return compare(Int(t.greatest[node]), key) >= 0 }
	leaves := len(t.greatest) / 2
	first := leaves + cap(t.index) - cap(stretch)
	node := first
	for !reaches(node) {
		// On to the largest subtree that starts just after this one.
		if node++; node&(node-1) == 0 {
			return nil
		}
		node >>= bits.TrailingZeros(uint(node))
	}
	for node < leaves {
		if node *= 2; !reaches(node) {
			node++
		}
	}
	return stretch[min(node-first, len(stretch)):]
}
