package trace

import (
	"math"

	"github.com/capture/capture/internal/model/trace/lookup"
	"github.com/capture/capture/internal/model/trace/slab"
)

// RawEvent is an ftrace event as the kernel wrote it.
type RawEvent struct {
	TS     Nanos
	Thread ThreadID
	Name   StringID
	CPU    uint16
}

// RawEvents is the table of them. It has more rows than any other, so a row has 16 bytes.
type RawEvents struct {
	rows slab.Rows[packedEvent]
	// kinds are the pairs of a name and a CPU, which are few.
	kinds  []rawKind
	places map[rawKind]uint32
	// details has, with ArgTable, the reader's own number for each event's fields, and Decode reads those.
	details slab.Rows[int32]
	Decode  func(details int32) []Value
}

type packedEvent struct {
	low, high, kind uint32
	thread          ThreadID
}

type rawKind struct {
	name StringID
	cpu  int32
}

// Len returns the number of events.
func (r *RawEvents) Len() int { return r.rows.Len() }

// At returns an event.
func (r *RawEvents) At(index int) RawEvent {
	row := r.rows.At(int32(index))
	return RawEvent{Nanos(row.high)<<32 | Nanos(row.low), row.thread, r.kinds[row.kind].name, uint16(r.kinds[row.kind].cpu)}
}

// Args returns an event's fields, which come with ArgTable.
func (r *RawEvents) Args(index int) []Value {
	if index >= r.details.Len() {
		return nil
	}
	return r.Decode(*r.details.At(int32(index)))
}

// Value is an argument whose texts are at hand.
type Value struct {
	Key  string
	Kind ArgKind
	// Number is the value, or a real number's bits.
	Number int64
	Text   string
}

// Raw adds an ftrace event.
func (b *Builder) Raw(e RawEvent, details int32) {
	r, kind := &b.Trace.Raw, rawKind{e.Name, int32(e.CPU)}
	place, ok := r.places[kind]
	if !ok {
		place, r.kinds = uint32(len(r.kinds)), append(r.kinds, kind)
		lookup.Put(&r.places, kind, place)
	}
	_, row := r.rows.Add(&b.Memory)
	*row = packedEvent{uint32(e.TS), uint32(e.TS >> 32), place, e.Thread}
	if b.Wants(ArgTable) {
		_, own := r.details.Add(&b.Memory)
		*own = details
	}
}

// TextValue returns a Value of the kind TextArg.
func TextValue(key, text string) Value { return Value{Key: key, Kind: TextArg, Text: text} }

// RealValue returns a Value of the kind RealArg.
func RealValue(key string, number float64) Value {
	return Value{Key: key, Kind: RealArg, Number: int64(math.Float64bits(number))}
}
