package vtab

import (
	"slices"
	"sort"

	"github.com/ncruces/go-sqlite3"
)

// build makes the plan's index.
func (p *plan) build(reserve Reserve) error {
	const treeBytes = 32 // for each row, at most
	index, err := p.subset.sorted(p.order, reserve)
	if err == nil && p.overlap {
		if err = reserve(treeBytes * len(index)); err == nil {
			p.tree = newReachTree(index, p.probes[len(p.probes)-1].column)
		}
	}
	if err == nil {
		p.index = index
	}
	return err
}

// find returns the rows that meet the plan's probes, given their values. For an overlap, only the
// first of them is sure to meet the last probe: the cursor skips as it goes, as it may not go far.
func (p *plan) find(keys []Value) []int32 {
	rows := p.index
	for i, key := range keys[:p.equalities] {
		rows = p.equalRun(rows, &p.order[i].column, key)
	}
	for i := p.equalities; i < len(keys); i++ {
		if p.overlap && i == len(keys)-1 {
			return p.tree.skip(rows, keys[i])
		}
		rows = within(rows, &p.order[p.equalities], &p.probes[i], keys[i])
	}
	if p.tidy && !slices.IsSorted(rows) {
		rows = slices.Clone(rows)
		slices.Sort(rows)
	}
	p.tidy = false
	return rows
}

// equalRun narrows rows, which ascend by a column, to those that have the key in it.
func (p *plan) equalRun(rows []int32, column *Column, key Value) []int32 {
	if column.IsRow && p.subset.whole && key.Kind == Integer {
		if key.Int() < 0 || key.Int() >= int64(len(rows)) {
			return nil
		}
		return rows[key.Int() : key.Int()+1]
	}
	rows = rows[sort.Search(len(rows), func(i int) bool { return compare(column.Value(int(rows[i])), key) >= 0 }):]
	isPast := func(i int) bool { return compare(column.Value(int(rows[i])), key) > 0 }
	// Most runs are short, so look for the end close by.
	limit := 1
	for limit < len(rows) && !isPast(limit) {
		limit *= 8
	}
	return rows[:sort.Search(min(limit, len(rows)), isPast)]
}

// within narrows rows, which are in the order of by, to those on the right side of a bound.
func within(rows []int32, by *sortKey, bound *term, key Value) []int32 {
	// from returns where the rows cross a limit, and with strictly, where they leave it behind.
	from := func(limit Value, strictly bool) int {
		return sort.Search(len(rows), func(i int) bool {
			order := compare(by.column.Value(int(rows[i])), limit)
			if by.descending {
				order = -order
			}
			return order > 0 || order == 0 && !strictly
		})
	}
	exclusive := bound.op == sqlite3.INDEX_CONSTRAINT_GT || bound.op == sqlite3.INDEX_CONSTRAINT_LT
	if bound.isLower() != by.descending {
		rows = rows[from(key, exclusive):]
	} else {
		rows = rows[:from(key, !exclusive)]
	}
	// NULL sorts below everything, but is not less than anything.
	switch {
	case len(rows) == 0 || bound.isLower():
	case by.descending && by.column.Value(int(rows[len(rows)-1])).Kind == Null:
		return rows[:from(Value{}, false)]
	case !by.descending && by.column.Value(int(rows[0])).Kind == Null:
		return rows[from(Value{}, true):]
	}
	return rows
}
