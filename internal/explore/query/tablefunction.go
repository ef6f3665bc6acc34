package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/capture/capture/internal/explore/query/vtab"
)

// tableFunction is a function that RETURNS TABLE. SQLite passes its arguments as hidden columns.
type tableFunction struct {
	name    string
	body    *sqlite3.Stmt
	slots   []int
	columns []int // of the body, for each that is declared
	running bool
}

func (s *session) createTableFunction(f *tableFunction, declared statement) error {
	names, ok := declared.declared()
	if !ok {
		return mistake("RETURNS TABLE needs (COLUMN TYPE, ...)")
	}
	var columns []string
	for _, name := range names {
		place := slices.IndexFunc(columnNames(f.body), func(given string) bool { return strings.EqualFold(given, name) })
		if place < 0 {
			return mistake(fmt.Sprintf("%s declares the column %s, which its query lacks", f.name, name))
		}
		f.columns, columns = append(f.columns, place), append(columns, sqlite3.QuoteIdentifier(name))
	}
	for i := range f.slots {
		columns = append(columns, fmt.Sprintf("_argument%d HIDDEN", i))
	}
	//nolint:staticcheck // its successor is a generic method, which needs Go 1.27
	return sqlite3.CreateModule(s.conn, f.name, nil, func(conn *sqlite3.Conn, _, _, _ string, _ ...string) (*tableFunction, error) {
		return f, conn.DeclareVTab("CREATE TABLE x(" + strings.Join(columns, ", ") + ")")
	})
}

func (f *tableFunction) BestIndex(info *sqlite3.IndexInfo) error {
	given := 0
	for i, c := range info.Constraint {
		if c.Column < len(f.columns) || c.Op != sqlite3.INDEX_CONSTRAINT_EQ {
			continue
		}
		if !c.Usable {
			return sqlite3.CONSTRAINT // asks SQLite for another order of the join
		}
		info.ConstraintUsage[i] = sqlite3.IndexConstraintUsage{ArgvIndex: 1 + c.Column - len(f.columns), Omit: true}
		given++
	}
	if info.EstimatedCost = 100; given != len(f.slots) {
		return fmt.Errorf("%s takes %d arguments", f.name, len(f.slots))
	}
	return nil
}

func (f *tableFunction) Open() (sqlite3.VTabCursor, error) {
	return &functionRows{tableFunction: f}, nil
}

// functionRows holds all of a call's rows, so that a function may be joined to itself.
type functionRows struct {
	*tableFunction
	values []vtab.Value
	row    int
}

func (r *functionRows) Filter(_ int, _ string, arguments ...sqlite3.Value) error {
	if r.running {
		return errors.New(r.name + " calls itself")
	}
	err := bind(r.body, r.slots, arguments)
	for r.values, r.row, r.running = r.values[:0], 0, true; r.body.Step(); {
		for _, column := range r.columns {
			r.values = append(r.values, vtab.From(r.body.ColumnValue(column)))
		}
	}
	r.running = false
	return errors.Join(err, r.body.Reset())
}

func (r *functionRows) Next() error {
	r.row++
	return nil
}

func (r *functionRows) EOF() bool { return r.row*len(r.columns) >= len(r.values) }

func (r *functionRows) RowID() (int64, error) { return int64(r.row), nil }

func (r *functionRows) Column(ctx sqlite3.Context, number int) error {
	if number < len(r.columns) {
		r.values[r.row*len(r.columns)+number].Return(ctx)
	}
	return nil
}
