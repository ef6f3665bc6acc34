package vtab

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"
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
			if got, _ := (sortKey{column, descending}).sort(rows, func(int) error { return nil }); !slices.Equal(got, want) {
				t.Errorf("%s, descending %t: wrong order", name, descending)
			}
		}
	}
}

func TestAnIndexWithoutRoomFailsTheStatement(t *testing.T) {
	conn, err := sqlite3.Open(":memory:")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	table := Table{Name: "t", Rows: func() int { return 10 }, Reserve: func(int) error { return errors.New("no room") }}
	table.Columns = []Column{{Name: "n", Kind: Integer, Value: Int[int]}}
	if err := errors.Join(Register(conn, table), conn.Exec("SELECT n FROM t")); err != nil {
		t.Errorf("a scan needs no index, and gave %v", err)
	}
	if err := conn.Exec("SELECT n FROM t ORDER BY n DESC"); err == nil || !strings.Contains(err.Error(), "no room") {
		t.Errorf("a sort gave %v", err)
	}
}
