package config

import (
	"fmt"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/capture/capture/internal/base/pb"
)

// notesOf returns what is remembered about a message: see pb.Notes. Inside a Config, unknown
// fields hold nothing else.
func notesOf(message proto.Message) *pb.Notes {
	notes := &pb.Notes{}
	if err := proto.Unmarshal(message.ProtoReflect().GetUnknown(), notes); err != nil {
		panic("config: damaged notes: " + err.Error())
	}
	return notes
}

func setNotes(message proto.Message, notes *pb.Notes) {
	message.ProtoReflect().SetUnknown(marshal(notes))
}

// marshal cannot fail: there are no required fields, and the strings that must be UTF-8 are.
func marshal(message proto.Message) []byte {
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(message)
	if err != nil {
		panic("config: " + err.Error())
	}
	return data
}

// wireNotes stands in for notesOf on messages just decoded from a binary file.
func wireNotes(file string) func(proto.Message) *pb.Notes {
	return func(message proto.Message) *pb.Notes {
		notes := &pb.Notes{Self: &pb.TextField{File: file}}
		for field := range message.ProtoReflect().Range {
			notes.Origins = append(notes.Origins, &pb.TextField{Name: string(field.Name()), File: file})
		}
		for rest := message.ProtoReflect().GetUnknown(); len(rest) > 0; {
			number, _, size := protowire.ConsumeField(rest)
			notes.Foreign = append(notes.Foreign, &pb.TextField{
				Name: strconv.Itoa(int(number)), Kind: pb.TextField_WIRE, Value: rest[:size], File: file,
			})
			rest = rest[size:]
		}
		return notes
	}
}

// originKey names a field, or with a value one element of it.
type originKey struct{ name, value string }

// origins finds where the fields of one message were written. What a user did not write has none.
type origins map[originKey]*pb.TextField

func originsIn(notes *pb.Notes) origins {
	found := origins{}
	for _, origin := range notes.Origins {
		for _, key := range []originKey{{origin.Name, ""}, {origin.Name, string(origin.Value)}} {
			if found[key] == nil {
				found[key] = origin
			}
		}
	}
	return found
}

func (o origins) field(name string) *pb.TextField { return o[originKey{name, ""}] }

func (o origins) element(name, value string) *pb.TextField { return o[originKey{name, value}] }

// originOf returns where a user wrote the named field of message, or nil.
func originOf(message proto.Message, name string) *pb.TextField {
	return originsIn(notesOf(message)).field(name)
}

// isUsers reports whether message comes from a user's file rather than a built-in preset.
func isUsers(message proto.Message) bool { return notesOf(message).Self != nil }

// place returns "file:line: " as far as it is known.
func place(origin *pb.TextField) string {
	switch {
	case origin.GetFile() == "":
		return ""
	case origin.Line == 0:
		return origin.File + ": "
	}
	return fmt.Sprintf("%s:%d: ", origin.File, origin.Line)
}

// eachMessage visits message, and then every message that is left inside it.
func eachMessage(message proto.Message, visit func(proto.Message)) {
	visit(message)
	for _, field := range fieldsSet(message.ProtoReflect()) {
		if field.Message() != nil {
			for _, value := range valuesOf(message.ProtoReflect(), field) {
				eachMessage(value.Message().Interface(), visit)
			}
		}
	}
}

// fieldsSet lists the fields that have a value, in the order of the schema.
func fieldsSet(message protoreflect.Message) []protoreflect.FieldDescriptor {
	var set []protoreflect.FieldDescriptor
	fields := message.Descriptor().Fields()
	for i := range fields.Len() {
		if message.Has(fields.Get(i)) {
			set = append(set, fields.Get(i))
		}
	}
	return set
}

// valuesOf returns a field's value, or all of them if it is repeated.
func valuesOf(message protoreflect.Message, field protoreflect.FieldDescriptor) []protoreflect.Value {
	if !field.IsList() {
		return []protoreflect.Value{message.Get(field)}
	}
	list := message.Get(field).List()
	values := make([]protoreflect.Value, list.Len())
	for i := range values {
		values[i] = list.Get(i)
	}
	return values
}

// addValue sets a field, or appends to it if it is repeated.
func addValue(message protoreflect.Message, field protoreflect.FieldDescriptor, value protoreflect.Value) {
	if field.IsList() {
		message.Mutable(field).List().Append(value)
	} else {
		message.Set(field, value)
	}
}

// hasForeign reports whether message holds fields outside the schema, of text and of binary files.
func hasForeign(message proto.Message) (text, wire bool) {
	eachMessage(message, func(message proto.Message) {
		for _, field := range notesOf(message).Foreign {
			wire = wire || field.Kind == pb.TextField_WIRE
			text = text || field.Kind != pb.TextField_WIRE
		}
	})
	return text, wire
}
