package vtab

import (
	"cmp"
	"math"

	"github.com/ncruces/go-sqlite3"
)

// Kind is one of SQLite's storage classes. The constants are in SQLite's sort order.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Integer
	Real
	Text
	Blob
)

// String returns the kind's name in SQL.
func (k Kind) String() string { return [...]string{"NULL", "INTEGER", "REAL", "TEXT", "BLOB"}[k] }

// IsNumber reports whether the kind is Integer or Real.
func (k Kind) IsNumber() bool { return k == Integer || k == Real }

// Value is one cell. The zero value is NULL. It is four words, which the compiler keeps in registers.
type Value struct {
	Kind Kind
	bits int64
	Text string // also the bytes of a Blob
}

// Int returns the number of an Integer.
func (v Value) Int() int64 { return v.bits }

// Real returns the number of a Real.
func (v Value) Real() float64 { return math.Float64frombits(uint64(v.bits)) }

// Whole is any integer type.
type Whole interface {
	~int | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Int returns an integer.
func Int[N Whole](n N) Value { return Value{Kind: Integer, bits: int64(n)} }

// Bool returns 1 or 0.
func Bool(b bool) Value {
	if b {
		return Int(1)
	}
	return Int(0)
}

// Float returns a real number. SQLite has no NaN, and makes it NULL.
func Float(f float64) Value {
	if math.IsNaN(f) {
		return Value{}
	}
	return Value{Kind: Real, bits: int64(math.Float64bits(f))}
}

// String returns text.
func String(s string) Value { return Value{Kind: Text, Text: s} }

// From copies a value out of SQLite.
func From(v sqlite3.Value) Value {
	switch v.Type() {
	case sqlite3.INTEGER:
		return Int(v.Int64())
	case sqlite3.FLOAT:
		return Float(v.Float())
	case sqlite3.TEXT:
		return String(v.Text())
	case sqlite3.BLOB:
		return Value{Kind: Blob, Text: string(v.RawBlob())}
	}
	return Value{}
}

// Return makes v the result of a function or column.
func (v Value) Return(ctx sqlite3.Context) {
	switch v.Kind {
	case Null:
		ctx.ResultNull()
	case Integer:
		ctx.ResultInt64(v.Int())
	case Real:
		ctx.ResultFloat(v.Real())
	case Text:
		ctx.ResultText(v.Text)
	case Blob:
		ctx.ResultBlob([]byte(v.Text))
	}
}

// compare orders values as SQLite does with the BINARY collation.
func compare(a, b Value) int {
	switch {
	case a.Kind == Integer && b.Kind == Integer:
		return cmp.Compare(a.Int(), b.Int())
	case a.Kind == Integer && b.Kind == Real:
		return compareMixed(a.Int(), b.Real())
	case a.Kind == Real && b.Kind == Integer:
		return -compareMixed(b.Int(), a.Real())
	case a.Kind != b.Kind:
		return cmp.Compare(a.Kind, b.Kind)
	case a.Kind == Real:
		return cmp.Compare(a.Real(), b.Real())
	}
	return cmp.Compare(a.Text, b.Text)
}

// compareMixed is exact, also for timestamps past the 53 bits of a float64.
func compareMixed(n int64, f float64) int {
	if f >= 1<<63 {
		return -1
	}
	if order := cmp.Compare(float64(n), f); order != 0 {
		return order
	}
	return cmp.Compare(n, int64(f))
}
