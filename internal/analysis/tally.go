package analysis

import (
	"cmp"
	"slices"
	"strings"
)

// tally gathers rows by key. It keeps them in the order of first use, so that a report never
// depends on the order of a map.
type tally[Key comparable, Row any] struct {
	index map[Key]*Row
	rows  []*Row
}

// at returns the key's row, and whether it is new.
func (t *tally[Key, Row]) at(key Key) (row *Row, isNew bool) {
	if row, ok := t.index[key]; ok {
		return row, false
	}
	if t.index == nil {
		t.index = map[Key]*Row{}
	}
	row = new(Row)
	t.index[key], t.rows = row, append(t.rows, row)
	return row, true
}

// list returns a copy of the rows.
func (t *tally[Key, Row]) list() []Row {
	rows := make([]Row, len(t.rows))
	for i, row := range t.rows {
		rows[i] = *row
	}
	return rows
}

// greatestFirst sorts rows by size, and returns at most limit of them.
func greatestFirst[Row any, Size cmp.Ordered](rows []Row, limit int, size func(Row) Size) []Row {
	slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Compare(size(b), size(a)) })
	return rows[:min(limit, len(rows))]
}

// percentile returns the least of the sorted values that p percent of them do not exceed, so it
// is always a value that occurred.
func percentile(sorted []Duration, p int) Duration {
	return sorted[max(0, (p*len(sorted)+99)/100-1)]
}

// joinAnd lists items as a sentence does: "a, b and c".
func joinAnd(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}
