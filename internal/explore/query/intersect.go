package query

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// intersectMacro is called with (TABLES) and (PARTITION COLUMNS), and gives the times that a row of each table covers.
const intersectMacro = "_interval_intersect"

// intersectionQuery hands all the rows to an aggregate, since a table may be one that only its own statement can see.
func intersectionQuery(script *Script, tableList, columnList statement) (string, error) {
	tables, _ := tableList.enclosed()
	partitions, isList := columnList.enclosed()
	if len(tables) == 0 || !isList {
		return "", mistake("the macro " + intersectMacro + " takes ((TABLES), (PARTITION COLUMNS))")
	}
	var sides []string
	columns := "value ->> 1 AS ts, value ->> 2 AS dur"
	for i, table := range tables.items() {
		sides = append(sides, fmt.Sprintf("SELECT %d AS side, json_array(%s) AS part, id, ts, dur FROM %s", i, script.source(partitions), script.source(table)))
		columns += fmt.Sprintf(", value ->> %d AS id_%d", 3+i, i)
	}
	for i, column := range partitions.items() {
		columns += fmt.Sprintf(", value ->> '$[0][%d]' AS %s", i, script.source(column))
	}
	return fmt.Sprintf("(SELECT %s FROM json_each((SELECT ifnull(_intersections(%d, side, part, id, ts, dur), '[]') FROM (%s))))",
		columns, len(sides), strings.Join(sides, " UNION ALL ")), nil
}

// intersections takes the count of sides and a row's side, partition, id, ts and dur. It gives JSON: [[PARTITION, ts, dur, ids...], ...].
func intersections(ctx *sqlite3.Context, rows iter.Seq[[]sqlite3.Value]) {
	partitions := map[string][][]span{}
	for args := range rows {
		const mostSides = 64
		count, side, part, ts, dur := args[0].Int(), args[1].Int(), args[2].Text(), args[4].Int64(), args[5].Int64()
		if partitions[part] == nil {
			partitions[part] = make([][]span, min(max(count, 1), mostSides))
		}
		if dur < 0 || side < 0 || side >= len(partitions[part]) || slices.ContainsFunc(args[3:], func(v sqlite3.Value) bool { return v.Type() != sqlite3.INTEGER }) {
			ctx.ResultError(errors.New(intersectMacro + " needs at most 64 tables, integers in id, ts and dur, and no dur below 0"))
			return
		}
		partitions[part][side] = append(partitions[part][side], span{args[3].Int64(), ts, ts + dur})
	}
	var found []string
	for _, part := range slices.Sorted(maps.Keys(partitions)) {
		spans, ids := intersect(partitions[part])
		for _, s := range spans {
			found = append(found, fmt.Sprintf("[%s,%d,%d%s]", part, s.start, s.end-s.start, ids[s.row]))
		}
	}
	ctx.ResultText("[" + strings.Join(found, ",") + "]")
}

// intersect narrows the first side by each of the others. A span's row is its place in ids, where each id follows a comma.
func intersect(sides [][]span) (spans []span, ids []string) {
	side := func(spans []span) spanSide {
		slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
		return spanSide{spans: map[int64][]span{0: spans}}
	}
	for i, s := range sides[0] {
		spans, ids = append(spans, span{int64(i), s.start, s.end}), append(ids, ","+strconv.FormatInt(s.row, 10))
	}
	for _, next := range sides[1:] {
		join, earlier := spanJoin{sides: [2]spanSide{side(spans), side(next)}}, ids
		spans, ids = nil, nil
		for i, o := range join.overlaps() {
			spans, ids = append(spans, span{int64(i), o.ts, o.ts + o.dur}), append(ids, earlier[o.left]+","+strconv.FormatInt(o.right, 10))
		}
	}
	return spans, ids
}
