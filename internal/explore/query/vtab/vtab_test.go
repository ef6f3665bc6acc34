package vtab

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/ncruces/go-sqlite3"

	"github.com/capture/capture/internal/testkit/testenv"
)

func open(t *testing.T, tables ...Table) *sqlite3.Conn {
	t.Helper()
	conn, err := sqlite3.Open(":memory:")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	for _, table := range tables {
		if err := Register(conn, table); err != nil {
			t.Fatal(err)
		}
	}
	return conn
}

func answer(t *testing.T, conn *sqlite3.Conn, sql string) []string {
	t.Helper()
	statement, _, err := conn.Prepare(sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	defer statement.Close()
	var rows []string
	for statement.Step() {
		row := ""
		for i := range statement.ColumnCount() {
			row += fmt.Sprint(From(statement.ColumnValue(i)))
		}
		rows = append(rows, row)
	}
	if err := statement.Err(); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return rows
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomTable(random *rand.Rand, rows int) Table {
	column := func(name string, kind Kind, choices ...Value) Column {
		values := make([]Value, rows)
		for i := range values {
			values[i] = pick(random, append(choices, Value{})...)
		}
		return Column{Name: name, Kind: kind, Value: func(row int) Value { return values[row] }}
	}
	return Table{Name: "virt", Rows: func() int { return rows }, Columns: []Column{
		RowNumber("id"),
		column("few", Integer, Int(0), Int(1), Int(2)),
		column("wide", Integer, Int(-1), Int(2), Int(7), Int(5000), Int(int64(1<<53)), Int(int64(1<<53+1))),
		column("amount", Real, Float(-2.5), Float(-1), Float(0), Float(2), Float(6.5), Float(1<<53)),
		column("label", Text, String(""), String("2"), String("7"), String("ab"), String("Ab"), String("b"), String("é")),
	}}
}

func randomCondition(random *rand.Rand) string {
	column := func() string {
		return pick(random, "a.", "b.") + pick(random, "id", "few", "wide", "amount", "label")
	}
	operand := func() string {
		return pick(random, column(), column(), column(), "2", "-1", "6.5", "1+1", "'2'", "'ab'", "NULL", "9007199254740992.0", "x'00'")
	}
	return column() + pick(random,
		" = "+operand(), " = "+operand(), " IS "+operand(), " != "+operand(), " < "+operand(), " <= "+operand(),
		" > "+operand(), " >= "+operand(), " IS NULL", " IS NOT NULL", " = 'ab' COLLATE NOCASE", " GLOB 'a*'", " LIKE 'a%'",
		" BETWEEN "+operand()+" AND "+operand(), " IN (2, 7, 0)", " < "+column()+" AND "+column()+" >= "+column(), " = 2 OR "+column()+" = 1")
}

// Every plan must give the rows that SQLite finds in an ordinary table with the same contents.
func TestAgreesWithOrdinaryTable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	conn := open(t, randomTable(random, 25))
	err := conn.Exec(`CREATE TABLE plain(id INTEGER, few INTEGER, wide INTEGER, amount REAL, label TEXT);
		INSERT INTO plain SELECT * FROM virt; PRAGMA automatic_index = OFF`)
	if err != nil {
		t.Fatal(err)
	}
	for range testenv.Trials(5000, 1000) {
		conditions := randomCondition(random)
		for range random.IntN(3) {
			conditions += " AND " + randomCondition(random)
		}
		key := func() string { return pick(random, "id", "few", "wide", "amount", "label") }
		first, second, direction := key(), key(), pick(random, "", " DESC")
		join := " FROM @ a " + pick(random, "JOIN", "LEFT JOIN") + " @ b ON " + conditions
		sql := pick(random,
			"SELECT a.id, b.id"+join,
			"SELECT a."+first+", a."+second+join+" ORDER BY 1"+direction+", 2"+pick(random, "", " DESC"),
			"SELECT b."+first+", COUNT(*), SUM(a.id)"+join+" GROUP BY 1",
			"SELECT DISTINCT a."+first+", a."+second+join,
			"SELECT (SELECT b."+first+" FROM @ b WHERE "+conditions+" ORDER BY 1"+direction+" LIMIT 1) FROM @ a",
			"SELECT (SELECT "+pick(random, "MIN", "MAX")+"(b."+first+") FROM @ b WHERE "+conditions+") FROM @ a")
		want := answer(t, conn, strings.ReplaceAll(sql, "@", "plain"))
		got := answer(t, conn, strings.ReplaceAll(sql, "@", "virt"))
		if !strings.HasPrefix(sql, "SELECT a."+first+", a.") {
			slices.Sort(want)
			slices.Sort(got)
		}
		if !slices.Equal(want, got) {
			t.Fatalf("%s\n%s", sql, cmp.Diff(want, got))
		}
	}
}

func TestRowsComeInTableOrderUnlessOrdered(t *testing.T) {
	conn := open(t, Table{Name: "t", Rows: func() int { return 5 }, Columns: []Column{
		RowNumber("id"), {Name: "dur", Kind: Integer, Value: func(row int) Value { return Int(10 - row) }},
	}})
	want := answer(t, conn, "SELECT id FROM t WHERE id < 3 ORDER BY id")
	for _, limit := range []string{"7", "3 + 4"} {
		if got := answer(t, conn, "SELECT id FROM t WHERE dur > "+limit); !slices.Equal(got, want) {
			t.Errorf("dur > %s gave %v, want %v", limit, got, want)
		}
	}
}

// The number of cells read shows a quadratic plan without timing anything.
func TestJoinsAreNotQuadratic(t *testing.T) {
	const rows = 20000
	reads := 0
	column := func(name string, value func(row int) int) Column {
		return Column{Name: name, Kind: Integer, NotNull: true, Value: func(row int) Value {
			reads++
			return Int(value(row))
		}}
	}
	table := Table{Name: "s", Rows: func() int { return rows }, Columns: []Column{
		RowNumber("id"),
		column("ts", func(row int) int { return row * 10 }),
		column("dur", func(row int) int { return row * 7919 % 50 }),
		column("end", func(row int) int { return row*10 + row*7919%50 }),
		column("utid", func(row int) int { return row % 3 }),
		column("parent_id", func(row int) int { return row / 2 }),
	}}
	for _, sql := range []string{
		"SELECT COUNT(*) FROM s a JOIN s b ON a.parent_id = b.id",
		"SELECT COUNT(*) FROM s a LEFT JOIN s b ON b.parent_id = a.id WHERE b.id IS NULL",
		"SELECT COUNT(*) FROM s a JOIN s b ON b.utid = a.utid AND b.ts = a.ts + a.dur",
		"SELECT COUNT(*) FROM s a JOIN s b ON b.ts BETWEEN a.ts AND a.ts + a.dur",
		"SELECT a.dur, COUNT(*) FROM s a JOIN s b ON b.ts BETWEEN a.ts AND a.ts + a.dur GROUP BY 1",
		"SELECT b.dur, COUNT(*) FROM s a JOIN s b ON b.utid = a.utid AND b.ts >= a.ts AND b.ts < a.ts + a.dur WHERE b.dur > 0 GROUP BY 1",
		"SELECT SUM((SELECT b.dur FROM s b WHERE b.utid = a.utid AND b.ts < a.ts ORDER BY b.ts DESC LIMIT 1)) FROM s a",
		"SELECT SUM((SELECT b.id FROM s b WHERE b.ts < a.ts AND b.dur >= a.dur ORDER BY b.ts DESC LIMIT 1)) FROM s a",
		"SELECT SUM((SELECT MAX(b.ts) FROM s b WHERE b.utid = a.utid AND b.ts < a.ts)) FROM s a",
		"SELECT SUM((SELECT MIN(b.ts) FROM s b WHERE b.utid = a.utid AND b.ts > a.ts)) FROM s a",
		"SELECT a.utid, COUNT(*) FROM s a JOIN s b ON b.utid = a.utid AND b.ts < a.end AND b.end > a.ts GROUP BY 1",
		"SELECT COUNT(*) FROM s a LEFT JOIN s b ON b.ts >= a.ts AND b.end <= a.end",
		"SELECT COUNT(*) FROM s a LEFT JOIN s b ON a.ts BETWEEN b.ts AND b.end",
		"SELECT COUNT(*) FROM (SELECT ts + 10 AS next FROM s GROUP BY 1) a JOIN s b ON b.ts = a.next",
	} {
		reads = 0
		answer(t, open(t, table), sql)
		if reads > 150*rows {
			t.Errorf("%s read %d cells a row", sql, reads/rows)
		}
	}
}

func TestGroupingNeedsNoSorter(t *testing.T) {
	conn := open(t, randomTable(rand.New(rand.NewPCG(1, 2)), 500))
	for _, sql := range []string{
		"SELECT label, SUM(wide) FROM virt WHERE wide > 0 GROUP BY label",
		"SELECT b.label, SUM(a.wide) FROM virt a JOIN virt b ON a.id = b.id GROUP BY b.label",
	} {
		if plan := fmt.Sprint(answer(t, conn, "EXPLAIN QUERY PLAN "+sql)); strings.Contains(plan, "B-TREE") {
			t.Errorf("%s: %s", sql, plan)
		}
	}
}
