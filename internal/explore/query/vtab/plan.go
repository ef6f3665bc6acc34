package vtab

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// term is one condition of a WHERE or ON clause: a column, an operator and what it is compared with.
type term struct {
	constraint int // its place in SQLite's list
	column     Column
	op         sqlite3.IndexConstraintOp
	constant   Value // only in a filter
}

// plan is one way to read a table: the rows that pass the filters, through an index.
type plan struct {
	subset *subset
	order  []sortKey
	// probes get their values as the statement runs. The first equalities of them fix the leading
	// keys of order, and the rest bound the next key; but with overlap, the last is a lower bound on
	// another column.
	probes     []term
	equalities int
	overlap    bool
	// tidy puts the first answer back in the table's order, which is what users expect to see of a
	// range such as dur > 16 * 1e6. Later answers serve a join, and are not worth sorting.
	tidy bool
	// These are built on first use.
	index []int32
	tree  *reachTree
}

// BestIndex tells SQLite how the table would meet the given conditions and order, and at what cost.
func (t *openTable) BestIndex(info *sqlite3.IndexInfo) error {
	if t.Call != nil {
		return t.planCall(info)
	}
	filters, equalities, bounds := t.classify(info)
	p := &plan{subset: t.subset(filters), probes: equalities, equalities: len(equalities)}
	rows := float64(len(p.subset.rows))
	for _, equality := range equalities {
		p.order = append(p.order, sortKey{column: equality.column})
		rows /= p.subset.distinct(equality.column)
	}
	wanted := t.wantedOrder(info, p.order)
	bounds = chooseBounds(bounds, wanted)
	switch {
	case len(equalities) == 1 && equalities[0].column.IsRow:
		bounds, info.OrderByConsumed = nil, true
	case len(bounds) == 0 || len(wanted) > 0 && wanted[0].column.Name == bounds[0].column.Name:
		p.order, info.OrderByConsumed = append(p.order, wanted...), true
	default:
		p.order, p.tidy = append(p.order, sortKey{column: bounds[0].column}), true
	}
	p.probes, p.overlap = append(p.probes, bounds...), len(bounds) == 2 && !bounds[0].sameColumn(bounds[1])
	switch len(bounds) {
	case 1:
		rows /= 2
	case 2:
		rows = math.Cbrt(rows) // a window in time, which is nearly always a narrow one
	}

	for i, used := range slices.Concat(p.probes, filters) {
		// SQLite checks again a text, whose equality with a number depends on where the number came
		// from, and what a reachTree finds, which takes no care over ties.
		exact := i >= len(p.probes) || used.column.Kind != Text && (!p.overlap || i < len(p.probes)-1)
		info.ConstraintUsage[used.constraint] = sqlite3.IndexConstraintUsage{ArgvIndex: i + 1, Omit: exact}
	}
	const searchCost = 3 // in rows read
	info.EstimatedRows = int64(max(1, rows))
	info.EstimatedCost = searchCost + max(1, rows)
	info.IdxNum = len(t.plans)
	t.plans = append(t.plans, p)
	return nil
}

func (t *openTable) planCall(info *sqlite3.IndexInfo) error {
	refusal := errors.New(t.Name + " needs an id in parentheses")
	for i, c := range info.Constraint {
		if c.Column != len(t.Columns) || c.Op != sqlite3.INDEX_CONSTRAINT_EQ {
			continue
		}
		if c.Usable {
			info.ConstraintUsage[i] = sqlite3.IndexConstraintUsage{ArgvIndex: 1, Omit: true}
			info.EstimatedRows, info.EstimatedCost = 10, 10
			return nil
		}
		refusal = sqlite3.CONSTRAINT // asks SQLite for another order of the join
	}
	return refusal
}

// classify picks the conditions that the table can meet: comparisons with a constant, equalities
// with a value to come (one for each column), and bounds by such a value.
func (t *openTable) classify(info *sqlite3.IndexInfo) (filters, equalities, bounds []term) {
	for i, c := range info.Constraint {
		if !c.Usable || !isComparison(c.Op) {
			continue
		}
		condition := term{constraint: i, column: t.column(c.Column), op: c.Op}
		if condition.column.Kind == Text && info.Collation(i) != "BINARY" {
			continue
		}
		if constant, err := info.RHSValue(i); err == nil {
			condition.constant = From(constant)
		}
		switch {
		case condition.isFilter():
			filters = append(filters, condition)
		case c.Op == sqlite3.INDEX_CONSTRAINT_EQ || c.Op == sqlite3.INDEX_CONSTRAINT_IS:
			if !slices.ContainsFunc(equalities, condition.sameColumn) {
				equalities = append(equalities, condition)
			}
		case c.Op != sqlite3.INDEX_CONSTRAINT_NE && condition.column.Kind.IsNumber():
			bounds = append(bounds, condition)
		}
	}
	if i := slices.IndexFunc(equalities, func(e term) bool { return e.column.IsRow }); i >= 0 {
		equalities = equalities[i : i+1]
	}
	return filters, equalities, bounds
}

func isComparison(op sqlite3.IndexConstraintOp) bool {
	switch op {
	case sqlite3.INDEX_CONSTRAINT_EQ, sqlite3.INDEX_CONSTRAINT_NE, sqlite3.INDEX_CONSTRAINT_IS,
		sqlite3.INDEX_CONSTRAINT_LT, sqlite3.INDEX_CONSTRAINT_LE, sqlite3.INDEX_CONSTRAINT_GT, sqlite3.INDEX_CONSTRAINT_GE,
		sqlite3.INDEX_CONSTRAINT_ISNULL, sqlite3.INDEX_CONSTRAINT_ISNOTNULL:
		return true
	}
	return false
}

// wantedOrder returns the keys of the ORDER BY or GROUP BY that equalities do not already fix.
func (t *openTable) wantedOrder(info *sqlite3.IndexInfo, fixed []sortKey) []sortKey {
	var wanted []sortKey
	for _, by := range info.OrderBy {
		column := t.column(by.Column)
		if !slices.ContainsFunc(fixed, func(key sortKey) bool { return key.column.Name == column.Name }) {
			wanted = append(wanted, sortKey{column, by.Desc})
		}
	}
	return wanted
}

// chooseBounds returns the narrowest that an index can meet: both bounds of one column; or an upper
// bound with a lower bound on another column, which is an overlap; or one, if possible on the
// column that the rows are wanted by.
func chooseBounds(bounds []term, wanted []sortKey) []term {
	var overlap []term
	for _, upper := range bounds {
		for _, lower := range bounds {
			switch {
			case upper.isLower() || !lower.isLower():
			case upper.sameColumn(lower):
				return []term{upper, lower}
			case overlap == nil && lower.column.Kind == Integer:
				overlap = []term{upper, lower}
			}
		}
	}
	if overlap != nil || len(bounds) == 0 {
		return overlap
	}
	i := max(0, slices.IndexFunc(bounds, func(b term) bool { return len(wanted) > 0 && b.column.Name == wanted[0].column.Name }))
	return bounds[i : i+1]
}

func (t term) sameColumn(other term) bool { return t.column.Name == other.column.Name }

func (t term) isLower() bool {
	return t.op == sqlite3.INDEX_CONSTRAINT_GT || t.op == sqlite3.INDEX_CONSTRAINT_GE
}

// isFilter reports whether the term can be decided now, and without converting between types.
func (t term) isFilter() bool {
	return t.op == sqlite3.INDEX_CONSTRAINT_ISNULL || t.op == sqlite3.INDEX_CONSTRAINT_ISNOTNULL ||
		t.constant.Kind == t.column.Kind || t.constant.Kind.IsNumber() && t.column.Kind.IsNumber()
}

// accepts reports whether a value of the column passes a filter.
func (t *term) accepts(v Value) bool {
	if v.Kind == Null || t.op == sqlite3.INDEX_CONSTRAINT_ISNULL {
		return v.Kind == Null && t.op == sqlite3.INDEX_CONSTRAINT_ISNULL
	}
	order := compare(v, t.constant)
	switch t.op {
	case sqlite3.INDEX_CONSTRAINT_LT:
		return order < 0
	case sqlite3.INDEX_CONSTRAINT_LE:
		return order <= 0
	case sqlite3.INDEX_CONSTRAINT_GT:
		return order > 0
	case sqlite3.INDEX_CONSTRAINT_GE:
		return order >= 0
	case sqlite3.INDEX_CONSTRAINT_NE, sqlite3.INDEX_CONSTRAINT_ISNOTNULL:
		return order != 0
	}
	return order == 0
}

// key converts a probe's value to the column's kind. A number finds only its usual spelling in a text
// column: 7 finds '7', as when a frame's id is joined to a slice's name, but not '07'.
func (t *term) key(argument sqlite3.Value) Value {
	key := From(argument)
	switch {
	case t.column.Kind == Text && key.Kind.IsNumber():
		return String(strings.TrimSuffix(argument.Text(), ".0"))
	case t.column.Kind.IsNumber() && key.Kind == Text:
		// NumericType converts in place, and the statement may go on to use the text.
		number := argument.Dup()
		defer number.Close()
		number.NumericType()
		return From(*number)
	}
	return key
}
