package vtab

import (
	"fmt"
	"slices"
)

// subset is the rows of a table that pass some filters, with the indexes built over them.
type subset struct {
	rows      []int32 // ascending
	whole     bool
	indexes   map[string][]int32 // by their keys
	estimates map[string]float64 // of distinct values, by column
}

func newSubset(rows []int32, whole bool) *subset {
	return &subset{rows, whole, map[string][]int32{}, map[string]float64{}}
}

// subset applies the filters. Doing so while planning gives SQLite exact numbers of rows.
func (t *openTable) subset(filters []term) *subset {
	if t.subsets[""] == nil {
		all := make([]int32, t.Rows())
		for row := range all {
			all[row] = int32(row)
		}
		t.subsets[""] = newSubset(all, true)
	}
	name, current := "", t.subsets[""]
	for _, filter := range filters {
		name += fmt.Sprintf("%s %d %#v;", filter.column.Name, filter.op, filter.constant)
		if t.subsets[name] == nil {
			var passed []int32
			for _, row := range current.rows {
				if filter.accepts(filter.column.Value(int(row))) {
					passed = append(passed, row)
				}
			}
			t.subsets[name] = newSubset(passed, false)
		}
		current = t.subsets[name]
	}
	return current
}

// distinct estimates, from a sample, how many different values a column has.
func (s *subset) distinct(column Column) float64 {
	if estimate, ok := s.estimates[column.Name]; ok {
		return estimate
	}
	const sampleSize = 1000
	step := len(s.rows)/sampleSize + 1
	seen := map[Value]int{}
	for i := 0; i < len(s.rows); i += step {
		seen[column.Value(int(s.rows[i]))]++
	}
	estimate := 0
	for _, times := range seen {
		if times == 1 {
			estimate += step // stands for the rows around it, which were passed over
		} else {
			estimate++
		}
	}
	s.estimates[column.Name] = float64(max(1, estimate))
	return s.estimates[column.Name]
}

// sorted returns the rows in the given order. Ties keep the table's order.
func (s *subset) sorted(order []sortKey, reserve Reserve) (rows []int32, err error) {
	name := ""
	for _, key := range order {
		name += fmt.Sprintf("%s %t;", key.column.Name, key.descending)
	}
	if _, ok := s.indexes[name]; !ok {
		rows = s.rows
		for _, key := range slices.Backward(order) {
			if rows, err = key.sort(rows, reserve); err != nil {
				return nil, err
			}
		}
		s.indexes[name] = rows
	}
	return s.indexes[name], nil
}
