// Package vtab shows rows held in Go to SQLite as read-only virtual tables, without copying them.
//
// SQLite builds no automatic index on a virtual table, and its sorter is the slowest part of most
// queries. So a table here filters by constants itself, and builds whichever index a join, GROUP BY
// or ORDER BY needs on first use.
package vtab

import (
	"cmp"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// Table describes a table whose rows are numbered from 0.
type Table struct {
	Name    string
	Columns []Column
	// Rows is called once, when a statement first uses the table, and before any column is read.
	Rows func() int
	// Call, if set, makes this a table-valued function of one integer: it picks the rows. SQLite
	// passes the argument as the first hidden column, so there can be no other.
	Call func(argument int64) []int32
	// Reserve, if set, is asked before an index is built.
	Reserve Reserve
}

// Reserve returns an error if there is no room for some more bytes.
type Reserve func(bytes int) error

// Column describes a column whose values are all of one kind, or NULL.
type Column struct {
	Name  string
	Kind  Kind
	Value func(row int) Value
	// IsRow says that the value is the row's number. Hidden keeps the column out of "SELECT *".
	IsRow, Hidden bool
	// NotNull lets SQLite answer MIN from an index.
	NotNull bool
}

// Rows are those that one call of a function gives.
type Rows struct {
	Count int
	Cell  func(row, column int) Value
}

// RowNumber returns a column that holds each row's number.
func RowNumber(name string) Column {
	return Column{Name: name, Kind: Integer, Value: Int[int], IsRow: true, NotNull: true}
}

// Register makes a table available on a connection. A table of the same name that the SQL creates hides it.
func Register(conn *sqlite3.Conn, table Table) error {
	//nolint:staticcheck // its successor is a generic method, which needs Go 1.27
	return sqlite3.CreateModule(conn, table.Name, nil, table.constructor())
}

// Create is Register for a table that is also to be in the schema.
func Create(conn *sqlite3.Conn, table Table) error {
	connect := table.constructor()
	//nolint:staticcheck // as above
	return cmp.Or(sqlite3.CreateModule(conn, table.Name, connect, connect), conn.Exec("CREATE VIRTUAL TABLE "+table.Name+" USING "+table.Name))
}

func (t Table) constructor() sqlite3.VTabConstructor[*openTable] {
	if t.Reserve == nil {
		t.Reserve = func(int) error { return nil }
	}
	open := &openTable{Table: t, subsets: map[string]*subset{}}
	return func(conn *sqlite3.Conn, _, _, _ string, _ ...string) (*openTable, error) {
		return open, conn.DeclareVTab(t.declaration())
	}
}

func (t Table) declaration() string {
	var columns []string
	for _, c := range t.Columns {
		column := sqlite3.QuoteIdentifier(c.Name) + " " + c.Kind.String()
		if c.Hidden {
			column += " HIDDEN"
		}
		if c.NotNull {
			column += " NOT NULL"
		}
		columns = append(columns, column)
	}
	if t.Call != nil {
		columns = append(columns, "argument HIDDEN")
	}
	return "CREATE TABLE x(" + strings.Join(columns, ", ") + ")"
}

// openTable is a table with what has been worked out for one connection.
type openTable struct {
	Table
	subsets map[string]*subset // by the filters that select them
	plans   []*plan            // by SQLite's idxNum
}

// column returns a column by SQLite's number for it, in which -1 is the rowid.
func (t *openTable) column(number int) Column {
	if number < 0 {
		return RowNumber("rowid")
	}
	return t.Columns[number]
}

func (t *openTable) Open() (sqlite3.VTabCursor, error) { return &cursor{table: t}, nil }

type cursor struct {
	table *openTable
	rows  []int32 // the current one, and those to come
	// keys is reused: the inner table of a join is searched once for each outer row.
	keys []Value
	tree *reachTree // of an overlap's plan
}

func (c *cursor) Next() error {
	c.rows = c.rows[1:]
	if c.tree != nil {
		c.rows = c.tree.skip(c.rows, c.keys[len(c.keys)-1])
	}
	return nil
}

func (c *cursor) EOF() bool { return len(c.rows) == 0 }

func (c *cursor) RowID() (int64, error) { return int64(c.rows[0]), nil }

func (c *cursor) Column(ctx sqlite3.Context, number int) error {
	if number < len(c.table.Columns) {
		c.table.Columns[number].Value(int(c.rows[0])).Return(ctx)
	}
	return nil
}

func (c *cursor) Filter(planNumber int, _ string, arguments ...sqlite3.Value) error {
	c.rows, c.keys = nil, c.keys[:0]
	if c.table.Call != nil {
		if arguments[0].NumericType() == sqlite3.INTEGER {
			c.rows = c.table.Call(arguments[0].Int64())
		}
		return nil
	}
	plan := c.table.plans[planNumber]
	for i, probe := range plan.probes {
		key := probe.key(arguments[i])
		if key.Kind == Null && probe.op != sqlite3.INDEX_CONSTRAINT_IS {
			return nil
		}
		c.keys = append(c.keys, key)
	}
	if plan.index == nil {
		if err := plan.build(c.table.Reserve); err != nil {
			return err
		}
	}
	c.rows = plan.find(c.keys)
	c.tree = plan.tree
	return nil
}
