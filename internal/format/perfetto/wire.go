package perfetto

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"

	"google.golang.org/protobuf/encoding/protowire"
)

// Wire types, which are the low three bits of a tag.
const (
	varintType  = uint64(protowire.VarintType)
	fixed64Type = uint64(protowire.Fixed64Type)
	bytesType   = uint64(protowire.BytesType)
	fixed32Type = uint64(protowire.Fixed32Type)
)

// malformed is the position after a field that does not decode. It ends any loop over fields.
const malformed = math.MaxInt

// varint decodes the varint at b[i:], and returns the position after it.
func varint(b []byte, i int) (value uint64, next int) {
	if i <= len(b)-8 {
		if value, n := wordVarint(binary.LittleEndian.Uint64(b[i:])); n <= 8 {
			return value, i + n
		}
	}
	if i >= len(b) {
		return 0, malformed
	}
	value, n := protowire.ConsumeVarint(b[i:])
	if n < 0 {
		return 0, malformed
	}
	return value, i + n
}

// wordVarint decodes the varint that a little-endian word starts with, and returns its length: 9 if
// it does not end within the word. Having no branch, it is not slowed by varints of mixed lengths.
func wordVarint(word uint64) (value uint64, length int) {
	ends := ^word & 0x8080808080808080
	value = word & (ends ^ (ends - 1))
	value = value&0x007f007f007f007f | value&0x7f007f007f007f00>>1
	value = value&0x00003fff00003fff | value&0x3fff00003fff0000>>2
	return value&0x0fffffff | value>>32<<28, bits.TrailingZeros64(ends)/8 + 1
}

// field decodes the field at b[i:]. The value of a length-delimited one is its length, so its
// contents are tail(b, value, next). A field that does not decode has tag 0.
func field(b []byte, i int) (tag, value uint64, next int) {
	if tag = uint64(b[i]); tag < 0x80 {
		i++
	} else {
		tag, i = varint(b, i)
	}
	if i >= len(b) || tag < 8 {
		return 0, 0, malformed
	}
	switch tag & 7 {
	case varintType, bytesType:
		if value = uint64(b[i]); value < 0x80 {
			i++
		} else if value, i = varint(b, i); i == malformed {
			break
		}
		if tag&7 == varintType {
			return tag, value, i
		}
		if value <= uint64(len(b)-i) {
			return tag, value, i + int(value)
		}
	case fixed64Type:
		if len(b)-i >= 8 {
			return tag, binary.LittleEndian.Uint64(b[i:]), i + 8
		}
	case fixed32Type:
		if len(b)-i >= 4 {
			return tag, uint64(binary.LittleEndian.Uint32(b[i:])), i + 4
		}
	}
	return 0, 0, malformed
}

// shortField returns the contents of the field at b[i:] if it has a given one-byte tag and is under
// 128 bytes long, and otherwise nil. It is small enough to be inlined, which field is not.
func shortField(b []byte, i int, tag byte) []byte {
	if b = b[i:]; len(b) >= 2 && b[0] == tag && b[1] < 0x80 && int(b[1]) <= len(b)-2 {
		return b[2 : 2+b[1]]
	}
	return nil
}

// tail returns the length bytes that end at b[end].
func tail(b []byte, length uint64, end int) []byte { return b[end-int(length) : end : end] }

const indexedFields = 64

// message gives access by number to a protobuf message's fields. Of a repeated field it gives the
// last. An absent field, or one of the wrong type, reads as zero.
type message struct {
	data           []byte
	scalars, blobs uint64                // a bit for each indexed field that is present; the others are searched for
	values         [indexedFields]uint64 // for a blob, its end and its length
}

func parse(b []byte) (m message) {
	m.reset(b)
	return m
}

func (m *message) reset(b []byte) {
	var scalars, blobs uint64
	for i := 0; i < len(b); {
		var tag, value uint64
		tag, value, i = field(b, i)
		number := tag >> 3
		if number >= indexedFields || number == 0 {
			continue
		}
		if tag&7 == bytesType {
			scalars, blobs = scalars&^(1<<number), blobs|1<<number
			value |= uint64(i) << 32
		} else {
			scalars, blobs = scalars|1<<number, blobs&^(1<<number)
		}
		m.values[number] = value
	}
	m.data, m.scalars, m.blobs = b, scalars, blobs
}

// search finds the last occurrence of a field that is not indexed. Its tag is 0 if there is none.
func (m *message) search(number uint) (tag, value uint64, end int) {
	for i := 0; i < len(m.data) && number >= indexedFields; {
		var nextTag, nextValue uint64
		if nextTag, nextValue, i = field(m.data, i); nextTag>>3 == uint64(number) {
			tag, value, end = nextTag, nextValue, i
		}
	}
	return tag, value, end
}

func (m *message) has(number uint) bool {
	if number < indexedFields {
		return (m.scalars|m.blobs)&(1<<number) != 0
	}
	tag, _, _ := m.search(number)
	return tag != 0
}

func (m *message) uint(number uint) uint64 {
	if m.scalars&(1<<number) != 0 {
		return m.values[number]
	}
	if tag, value, _ := m.search(number); tag&7 != bytesType {
		return value
	}
	return 0
}

func (m *message) int(number uint) int64       { return int64(m.uint(number)) }
func (m *message) int32(number uint) int32     { return int32(m.uint(number)) }
func (m *message) bool(number uint) bool       { return m.uint(number) != 0 }
func (m *message) double(number uint) float64  { return math.Float64frombits(m.uint(number)) }
func (m *message) float(number uint) float32   { return math.Float32frombits(uint32(m.uint(number))) }
func (m *message) text(number uint) string     { return string(m.bytes(number)) }
func (m *message) message(number uint) message { return parse(m.bytes(number)) }

func (m *message) bytes(number uint) []byte {
	if m.blobs&(1<<number) == 0 {
		if tag, length, end := m.search(number); tag&7 == bytesType {
			return tail(m.data, length, end)
		}
		return nil
	}
	value := m.values[number]
	return tail(m.data, value&math.MaxUint32, int(value>>32))
}

// each visits the occurrences of a repeated string or message.
func each(b []byte, number uint64) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for i := 0; i < len(b); {
			var tag, value uint64
			if tag, value, i = field(b, i); tag == number<<3|bytesType && !yield(tail(b, value, i)) {
				return
			}
		}
	}
}

// appendInts appends the values of a repeated integer, whether packed or not.
func appendInts(values []uint64, b []byte, number uint64) []uint64 {
	for i := 0; i < len(b); {
		var tag, value uint64
		switch tag, value, i = field(b, i); tag {
		case number<<3 | varintType:
			values = append(values, value)
		case number<<3 | bytesType:
			values = appendPacked(values, tail(b, value, i))
		}
	}
	return values
}

func appendPacked(values []uint64, packed []byte) []uint64 {
	for i := 0; i < len(packed); {
		value, n := uint64(packed[i]), 1
		if value >= 0x80 {
			if n = 9; i <= len(packed)-8 {
				value, n = wordVarint(binary.LittleEndian.Uint64(packed[i:]))
			}
			if n > 8 {
				if value, n = protowire.ConsumeVarint(packed[i:]); n < 0 {
					break
				}
			}
		}
		values, i = append(values, value), i+n
	}
	return values
}
