package vtab

import (
	"slices"
	"strconv"
	"testing"
)

func TestSortingManyRowsIsStableWhateverTheValues(t *testing.T) {
	rows := make([]int32, 40_000)
	for i := range rows {
		rows[i] = int32(i)
	}
	for name, column := range map[string]Column{
		"few numbers": {Kind: Integer, Value: func(row int) Value { return map[bool]Value{true: Int((row*7%13 - 4) * (row % 3 * 9000))}[row%5 != 0] }},
		"many":        {Kind: Integer, Value: func(row int) Value { return Int(row * 7919 % 30011) }},
		"texts":       {Kind: Text, Value: func(row int) Value { return String(strconv.Itoa(row % 101)) }},
	} {
		for sign, descending := range map[int]bool{1: false, -1: true} {
			want := slices.SortedStableFunc(slices.Values(rows), func(a, b int32) int { return sign * compare(column.Value(int(a)), column.Value(int(b))) })
			if !slices.Equal(sortKey{column, descending}.sort(rows), want) {
				t.Errorf("%s, descending %t: wrong order", name, descending)
			}
		}
	}
}
