package trace

import "iter"

const (
	chunkBits = 12
	chunkRows = 1 << chunkBits
)

// Table is a list of rows that grows in chunks, so it never copies and rows never move.
// A row's id is its position.
type Table[ID ~int32, Row any] struct {
	chunks []*[chunkRows]Row
	length int
}

// Len returns the number of rows.
func (t *Table[ID, Row]) Len() int { return t.length }

// At returns the row with the given id.
func (t *Table[ID, Row]) At(id ID) *Row {
	return &t.chunks[id>>chunkBits][id&(chunkRows-1)]
}

// All visits the rows in order.
func (t *Table[ID, Row]) All() iter.Seq2[ID, *Row] {
	return func(yield func(ID, *Row) bool) {
		for c, chunk := range t.chunks {
			first := c << chunkBits
			rows := chunk[:min(chunkRows, t.length-first)]
			for i := range rows {
				if !yield(ID(first+i), &rows[i]) {
					return
				}
			}
		}
	}
}

// add appends a zero row.
func (t *Table[ID, Row]) add() (ID, *Row) {
	i := t.length
	if i&(chunkRows-1) == 0 {
		t.chunks = append(t.chunks, new([chunkRows]Row))
	}
	t.length++
	return ID(i), &t.chunks[i>>chunkBits][i&(chunkRows-1)]
}
