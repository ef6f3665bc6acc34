package tracegen

import (
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// Msg is an encoded protobuf message. Its methods append a field, as append does, so they chain:
//
//	Msg{}.Int(1, pid).Str(2, name)
//
// It is the way to write what this package has no method for.
type Msg []byte

// Int appends a varint field: any integer or enum.
func (m Msg) Int(field protowire.Number, v int64) Msg {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(v))
}

// Bool appends a bool field.
func (m Msg) Bool(field protowire.Number, v bool) Msg {
	return m.Int(field, int64(protowire.EncodeBool(v)))
}

// Str appends a string field.
func (m Msg) Str(field protowire.Number, v string) Msg {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), v)
}

// Sub appends a submessage or a bytes field.
func (m Msg) Sub(field protowire.Number, v Msg) Msg {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), v)
}

// Float appends a 32-bit float field.
func (m Msg) Float(field protowire.Number, v float32) Msg {
	return protowire.AppendFixed32(protowire.AppendTag(m, field, protowire.Fixed32Type), math.Float32bits(v))
}

// Double appends a 64-bit float field.
func (m Msg) Double(field protowire.Number, v float64) Msg {
	return protowire.AppendFixed64(protowire.AppendTag(m, field, protowire.Fixed64Type), math.Float64bits(v))
}

// optInt appends a varint field unless it is zero.
func (m Msg) optInt(field protowire.Number, v int64) Msg {
	if v == 0 {
		return m
	}
	return m.Int(field, v)
}

// optBool appends a bool field unless it is false.
func (m Msg) optBool(field protowire.Number, v bool) Msg {
	return m.optInt(field, int64(protowire.EncodeBool(v)))
}

// optStr appends a string field unless it is empty.
func (m Msg) optStr(field protowire.Number, v string) Msg {
	if v == "" {
		return m
	}
	return m.Str(field, v)
}

// strs appends a repeated string field.
func (m Msg) strs(field protowire.Number, values []string) Msg {
	for _, v := range values {
		m = m.Str(field, v)
	}
	return m
}

// packed appends one element of a packed array.
func (m Msg) packed(v int64) Msg {
	return protowire.AppendVarint(m, uint64(v))
}
