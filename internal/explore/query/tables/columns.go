package tables

import (
	"slices"

	"github.com/capture/capture/internal/explore/query/vtab"
	"github.com/capture/capture/internal/model/trace"
)

// integer returns a column that is never NULL.
func integer[N vtab.Whole](name string, get func(row int) N) vtab.Column {
	return vtab.Column{Name: name, Kind: vtab.Integer, NotNull: true, Value: func(row int) vtab.Value { return vtab.Int(get(row)) }}
}

// optional returns a column in which one number stands for NULL.
func optional[N vtab.Whole](name string, none N, get func(row int) N) vtab.Column {
	return nullable(name, func(row int) (N, bool) {
		n := get(row)
		return n, n != none
	})
}

func nullable[N vtab.Whole](name string, get func(row int) (N, bool)) vtab.Column {
	return vtab.Column{Name: name, Kind: vtab.Integer, Value: func(row int) vtab.Value {
		if n, ok := get(row); ok {
			return vtab.Int(n)
		}
		return vtab.Value{}
	}}
}

// missing returns a column that is always NULL.
func missing(name string) vtab.Column {
	return vtab.Column{Name: name, Kind: vtab.Integer, Value: func(int) vtab.Value { return vtab.Value{} }}
}

func flag(name string, get func(row int) bool) vtab.Column {
	return vtab.Column{Name: name, Kind: vtab.Integer, NotNull: true, Value: func(row int) vtab.Value { return vtab.Bool(get(row)) }}
}

func maybe(name string, get func(row int) trace.Maybe) vtab.Column {
	return nullable(name, func(row int) (int64, bool) {
		answer := get(row)
		return vtab.Bool(answer == trace.Yes).Int(), answer != trace.Unknown
	})
}

// fraction returns a column in which NaN stands for NULL.
func fraction(name string, get func(row int) float64) vtab.Column {
	return vtab.Column{Name: name, Kind: vtab.Real, Value: func(row int) vtab.Value { return vtab.Float(get(row)) }}
}

// text returns a column in which "" stands for NULL.
func text(name string, get func(row int) string) vtab.Column {
	return vtab.Column{Name: name, Kind: vtab.Text, Value: func(row int) vtab.Value {
		if s := get(row); s != "" {
			return vtab.String(s)
		}
		return vtab.Value{}
	}}
}

// restored returns a column of names from before obfuscation, which is NULL where that changed nothing.
func restored(name string, get func(row int) (recorded, original string)) vtab.Column {
	return text(name, func(row int) string {
		if recorded, original := get(row); original != recorded {
			return original
		}
		return ""
	})
}

// hidden returns a column under another name, which "SELECT *" leaves out.
func hidden(name string, column vtab.Column) vtab.Column {
	column.Name, column.Hidden = name, true
	return column
}

func isHidden(column vtab.Column) bool { return column.Hidden }

// through returns another table's columns for rows that each stand for one of its rows.
func through[ID ~int32](columns []vtab.Column, id func(row int) ID) []vtab.Column {
	mapped := slices.Clone(columns)
	for i, column := range columns {
		mapped[i].IsRow = false
		mapped[i].Value = func(row int) vtab.Value { return column.Value(int(id(row))) }
	}
	return mapped
}

// rename is the name of a column in its own table, and in one that borrows it.
type rename struct{ from, to string }

// borrow is a LEFT JOIN: it returns some of a table's columns, which are NULL where id is negative.
func borrow[ID ~int32](table vtab.Table, id func(row int) ID, names ...rename) []vtab.Column {
	var borrowed []vtab.Column
	for _, name := range names {
		column := table.Columns[slices.IndexFunc(table.Columns, func(c vtab.Column) bool { return c.Name == name.from })]
		borrowed = append(borrowed, vtab.Column{Name: name.to, Kind: column.Kind, Value: func(row int) vtab.Value {
			if other := id(row); other >= 0 {
				return column.Value(int(other))
			}
			return vtab.Value{}
		}})
	}
	return borrowed
}

// derived is rows that are worked out only if a statement uses their table.
type derived[Row any] struct {
	find func() []Row
	rows []Row
}

func derive[Row any](find func() []Row) *derived[Row] { return &derived[Row]{find: find} }

func (d *derived[Row]) at(row int) Row { return d.rows[row] }

func (d *derived[Row]) table(columns ...[]vtab.Column) vtab.Table {
	return vtab.Table{Columns: slices.Concat(columns...), Rows: func() int {
		d.rows = d.find()
		return len(d.rows)
	}}
}

// where derives the ids below count that pass a test.
func where[ID ~int32](count int, keep func(ID) bool) *derived[ID] {
	return derive(func() (ids []ID) {
		for id := range ID(count) {
			if keep(id) {
				ids = append(ids, id)
			}
		}
		return ids
	})
}

func listTable[Row any](rows []Row, columns ...vtab.Column) vtab.Table {
	return vtab.Table{Columns: columns, Rows: func() int { return len(rows) }}
}

// machineColumn is 0, the device itself, since the packets of other machines are not read.
func machineColumn() vtab.Column { return integer("machine_id", func(int) int { return 0 }) }

// ofKind returns a column of the values that are of one kind, which is NULL for the others.
func ofKind(name string, kind vtab.Kind, at func(row int) trace.Value) vtab.Column {
	return vtab.Column{Name: name, Kind: kind, Value: func(row int) vtab.Value {
		if cell := cellOf(at(row)); cell.Kind == kind {
			return cell
		}
		return vtab.Value{}
	}}
}
