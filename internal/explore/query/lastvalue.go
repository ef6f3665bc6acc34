package query

import (
	"github.com/ncruces/go-sqlite3"

	"github.com/capture/capture/internal/explore/query/vtab"
)

// lastNonNull is the window function last_non_null(value), since SQLite has no IGNORE NULLS.
type lastNonNull struct {
	value vtab.Value
	// rows counts those in the frame, and place is the value's among them, from 1.
	rows, place int
}

func (l *lastNonNull) Step(_ sqlite3.Context, args ...sqlite3.Value) {
	if l.rows++; args[0].Type() != sqlite3.NULL {
		l.value, l.place = vtab.From(args[0]), l.rows
	}
}

// Inverse takes the first row out of the frame.
func (l *lastNonNull) Inverse(sqlite3.Context, ...sqlite3.Value) {
	l.rows--
	l.place--
}

func (l *lastNonNull) Value(ctx sqlite3.Context) {
	if l.place > 0 {
		l.value.Return(ctx)
	}
}
