package trace

import (
	"math"
	"slices"
)

// RawID is a row of Raw.
type RawID int32

// RawEvent is an ftrace event as the kernel wrote it.
type RawEvent struct {
	TS     Nanos
	Thread ThreadID
	Name   StringID
	// Details is the reader's own number for its fields.
	Details int32
	CPU     uint16
}

// Value is an argument whose texts are at hand.
type Value struct {
	Key  string
	Kind ArgKind
	// Number is the value, or a real number's bits.
	Number int64
	Text   string
}

// Unread is a kind of event of which trace_processor makes rows, and the reader none.
type Unread struct {
	Name string
	// Tables are those that would have them.
	Tables Tables
}

// Raw adds an ftrace event.
func (b *Builder) Raw(e RawEvent) {
	_, row := b.Trace.Raw.add()
	*row = e
}

// NoteUnread adds to Unread.
func (c *Contents) NoteUnread(name string, tables Tables) {
	if unread := (Unread{name, tables}); !slices.Contains(c.Unread, unread) {
		c.Unread = append(c.Unread, unread)
	}
}

// RealValue returns a Value of the kind RealArg.
func RealValue(key string, number float64) Value {
	return Value{Key: key, Kind: RealArg, Number: int64(math.Float64bits(number))}
}
