package query

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/capture/capture/internal/explore/query/vtab"
)

// spanJoin is CREATE VIRTUAL TABLE name USING SPAN_JOIN(a [PARTITIONED column], b [PARTITIONED column]).
// It pairs the rows that overlap in time, which an ordinary join can do only by trying every pair.
type spanJoin struct {
	name  string
	sides [2]spanSide
	// keepsLeft is SPAN_LEFT_JOIN: the time of a that no row of b covers gets a row too.
	// keepsRight makes that SPAN_OUTER_JOIN, which does the same for b.
	keepsLeft, keepsRight bool
}

type spanSide struct {
	table, partition string
	columns          []string
	spans            map[int64][]span // by partition, in time order
}

// span is a row of one side.
type span struct{ row, start, end int64 }

// overlap is a row of the join. A side on which nothing overlaps is -1.
type overlap struct{ ts, dur, partition, left, right int64 }

func parseSpanJoin(s statement) (join spanJoin, ok bool) {
	rest, ok := s.cut("CREATE", "VIRTUAL", "TABLE")
	head, using, _ := rest.split("USING")
	if !ok || len(head) == 0 || len(using) < 6 || !using[0].isAny("SPAN_JOIN", "SPAN_LEFT_JOIN", "SPAN_OUTER_JOIN") {
		return join, false
	}
	join = spanJoin{name: head[len(head)-1].text, keepsLeft: !using[0].is("SPAN_JOIN"), keepsRight: using[0].is("SPAN_OUTER_JOIN")}
	left, right, _ := using[2 : len(using)-1].split(",")
	for i, side := range []statement{left, right} {
		switch {
		case len(side) == 3 && side[1].is("PARTITIONED"):
			join.sides[i] = spanSide{table: side[0].name(), partition: side[2].name()}
		case len(side) == 1:
			join.sides[i] = spanSide{table: side[0].name()}
		default:
			return join, false
		}
	}
	return join, true
}

// spanJoin finds the overlaps, and stores them with both sides' other columns as an ordinary table.
func (s *session) spanJoin(join spanJoin) error {
	left, right := &join.sides[0], &join.sides[1]
	if left.partition != "" && right.partition != "" && !strings.EqualFold(left.partition, right.partition) {
		return mistake("both sides of a span join must be partitioned by the same column")
	}
	if join.keepsLeft && !join.keepsRight && left.partition == "" && right.partition != "" {
		return mistake("SPAN_LEFT_JOIN with only its right side partitioned is not supported\n" + fullEngineHint)
	}
	selected := []string{"o.ts AS ts", "o.dur AS dur"}
	partition := cmp.Or(left.partition, right.partition)
	if partition != "" {
		selected = append(selected, "o.part AS "+sqlite3.QuoteIdentifier(partition))
	}
	for i, alias := range []string{"l", "r"} {
		side := &join.sides[i]
		if err := s.readSide(side, "_span_join_"+alias); err != nil {
			return err
		}
		for _, column := range side.columns {
			if !slices.Contains([]string{"ts", "dur", strings.ToLower(partition)}, strings.ToLower(column)) {
				selected = append(selected, alias+"."+sqlite3.QuoteIdentifier(column))
			}
		}
	}
	if err := vtab.Register(s.conn, overlapTable(join.overlaps())); err != nil {
		return err
	}
	err := s.exec(fmt.Sprintf("CREATE TABLE %s AS SELECT %s FROM _span_join o LEFT JOIN %s l ON l.rowid = o.l LEFT JOIN %s r ON r.rowid = o.r",
		join.name, strings.Join(selected, ", "), sqlite3.QuoteIdentifier(left.table), sqlite3.QuoteIdentifier(right.table)))
	return cmp.Or(err, s.conn.Exec("DROP TABLE IF EXISTS _span_join_l; DROP TABLE IF EXISTS _span_join_r"))
}

// readSide reads a side's columns and spans. A view has no rowid to come back to, so what the
// script made is first copied under the name scratch.
func (s *session) readSide(side *spanSide, scratch string) error {
	name := side.table
	if !s.isBuiltIn(name) {
		if err := s.exec("CREATE TABLE " + scratch + " AS SELECT * FROM " + sqlite3.QuoteIdentifier(name)); err != nil {
			return err
		}
		side.table = scratch
	}
	from := " FROM " + sqlite3.QuoteIdentifier(side.table) + " " + sqlite3.QuoteIdentifier(name)
	if err := s.query("SELECT *"+from+" LIMIT 0", side); err != nil {
		return err
	}
	columns, partition := side.columns, "0"
	if side.partition != "" {
		partition = sqlite3.QuoteIdentifier(name) + "." + sqlite3.QuoteIdentifier(side.partition)
	}
	side.spans = map[int64][]span{}
	err := s.query("SELECT rowid, ts, dur, "+partition+from, side)
	side.columns = columns
	for _, spans := range side.spans {
		slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	}
	if errors.Is(err, errNotWhole) {
		return mistake(fmt.Sprintf("%s: %v", name, err))
	}
	return err
}

var errNotWhole = errors.New("a span join needs integers in ts, dur and the partition")

// Columns makes a side a Sink.
func (side *spanSide) Columns(names []string) error {
	side.columns = names
	return nil
}

// Row takes rowid, ts, dur and partition. An unfinished row counts as an instant.
func (side *spanSide) Row(values []vtab.Value) error {
	for _, value := range values {
		if value.Kind == vtab.Null {
			return nil
		} else if value.Kind != vtab.Integer {
			return errNotWhole
		}
	}
	row, ts, dur, partition := values[0].Int(), values[1].Int(), values[2].Int(), values[3].Int()
	side.spans[partition] = append(side.spans[partition], span{row, ts, ts + max(0, dur)})
	return nil
}

func (side *spanSide) in(partition int64) []span {
	if side.partition == "" {
		return side.spans[0]
	}
	return side.spans[partition]
}

func (join *spanJoin) overlaps() (found []overlap) {
	left, right := &join.sides[0], &join.sides[1]
	partitions := left.spans
	if left.partition == "" {
		partitions = right.spans
	}
	if left.partition == "" && right.partition == "" {
		partitions = map[int64][]span{0: nil}
	}
	for _, partition := range slices.Sorted(maps.Keys(partitions)) {
		var open []span // of the right, those that began before the current left span and reach into it
		waiting := right.in(partition)
		for _, l := range left.in(partition) {
			for ; len(waiting) > 0 && waiting[0].start < l.start; waiting = waiting[1:] {
				open = append(open, waiting[0])
			}
			open = slices.DeleteFunc(open, func(r span) bool { return r.end <= l.start })
			inside, _ := slices.BinarySearchFunc(waiting, max(l.end, l.start+1), func(r span, ts int64) int { return cmp.Compare(r.start, ts) })
			found = join.appendOverlaps(found, partition, l, slices.Concat(open, waiting[:inside]))
		}
	}
	if join.keepsRight {
		for _, o := range (&spanJoin{sides: [2]spanSide{*right, *left}, keepsLeft: true}).overlaps() {
			if o.left, o.right = o.right, o.left; o.left < 0 {
				found = append(found, o)
			}
		}
		slices.SortStableFunc(found, func(a, b overlap) int { return cmp.Or(cmp.Compare(a.partition, b.partition), cmp.Compare(a.ts, b.ts)) })
	}
	return found
}

func (join *spanJoin) appendOverlaps(found []overlap, partition int64, l span, rights []span) []overlap {
	covered := l.start
	for _, r := range rights {
		start, end := max(l.start, r.start), min(l.end, r.end)
		if join.keepsLeft && start > covered {
			found = append(found, overlap{covered, start - covered, partition, l.row, -1})
		}
		found = append(found, overlap{start, end - start, partition, l.row, r.row})
		covered = max(covered, end)
	}
	if join.keepsLeft && (covered < l.end || len(rights) == 0) {
		found = append(found, overlap{covered, l.end - covered, partition, l.row, -1})
	}
	return found
}

func overlapTable(rows []overlap) vtab.Table {
	column := func(name string, get func(*overlap) int64) vtab.Column {
		return vtab.Column{Name: name, Kind: vtab.Integer, Value: func(row int) vtab.Value { return vtab.Int(get(&rows[row])) }}
	}
	return vtab.Table{Name: "_span_join", Rows: func() int { return len(rows) }, Columns: []vtab.Column{
		column("ts", func(o *overlap) int64 { return o.ts }),
		column("dur", func(o *overlap) int64 { return o.dur }),
		column("part", func(o *overlap) int64 { return o.partition }),
		column("l", func(o *overlap) int64 { return o.left }),
		column("r", func(o *overlap) int64 { return o.right }),
	}}
}
