package config

import (
	"bytes"
	"math"
	"strconv"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/capture/capture/internal/base/pb"
)

// bind sets the fields of message from what was written, and notes those that the schema lacks.
func bind(message protoreflect.Message, written *pb.TextField) error {
	notes := &pb.Notes{Self: positionOf(written)}
	earlier := map[protoreflect.FullName]*pb.TextField{}
	for _, text := range written.Fields {
		field := message.Descriptor().Fields().ByName(protoreflect.Name(text.Name))
		if isForeign(field, text) {
			notes.Foreign = append(notes.Foreign, text)
			continue
		}
		if !field.IsList() {
			slot := field.FullName()
			if oneof := field.ContainingOneof(); oneof != nil {
				slot = oneof.FullName()
			}
			if err := checkRepeat(earlier[slot], text); err != nil {
				return err
			}
			earlier[slot] = text
		}
		value, err := valueFor(message, field, text)
		if err != nil {
			return err
		}
		addValue(message, field, value)
		if origin := positionOf(text); origin != nil {
			if field.Message() == nil {
				_, origin.Value = scalarText(field, value)
			}
			notes.Origins = append(notes.Origins, origin)
		}
	}
	setNotes(message.Interface(), notes)
	return nil
}

// isForeign reports whether only the device can judge text: an unknown field or enum name.
func isForeign(field protoreflect.FieldDescriptor, text *pb.TextField) bool {
	return field == nil || field.Enum() != nil && text.Kind == pb.TextField_WORD &&
		field.Enum().Values().ByName(protoreflect.Name(text.Value)) == nil
}

func checkRepeat(first, again *pb.TextField) error {
	switch {
	case first == nil:
		return nil
	case first.Name != again.Name:
		return fieldError(again, "%s and %s (line %d) exclude each other; keep one", again.Name, first.Name, first.Line)
	case again.Kind == pb.TextField_MESSAGE || !bytes.Equal(first.Value, again.Value):
		return fieldError(again, "%s is already set on line %d; keep one", again.Name, first.Line)
	}
	return nil
}

func positionOf(text *pb.TextField) *pb.TextField {
	if text.File == "" {
		return nil
	}
	return &pb.TextField{Name: text.Name, File: text.File, Line: text.Line, Column: text.Column}
}

func valueFor(parent protoreflect.Message, field protoreflect.FieldDescriptor, text *pb.TextField) (protoreflect.Value, error) {
	var none protoreflect.Value
	switch field.Kind() {
	case protoreflect.MessageKind:
		if text.Kind != pb.TextField_MESSAGE {
			return none, valueError(text, "%s takes a block in { }", text.Name)
		}
		value := parent.NewField(field)
		if field.IsList() {
			value = value.List().NewElement()
		}
		return value, bind(value.Message(), text)
	case protoreflect.StringKind:
		if text.Kind != pb.TextField_STRING {
			return none, valueError(text, "%s takes a string in quotes", text.Name)
		}
		return protoreflect.ValueOfString(string(text.Value)), nil
	case protoreflect.BoolKind:
		truth, err := strconv.ParseBool(string(text.Value))
		if err != nil || text.Kind == pb.TextField_STRING {
			return none, valueError(text, "%s takes true or false, without quotes", text.Name)
		}
		return protoreflect.ValueOfBool(truth), nil
	case protoreflect.EnumKind:
		return enumValue(field.Enum(), text)
	default:
		return integerValue(field.Kind(), text)
	}
}

func enumValue(enum protoreflect.EnumDescriptor, text *pb.TextField) (protoreflect.Value, error) {
	if text.Kind == pb.TextField_WORD {
		return protoreflect.ValueOfEnum(enum.Values().ByName(protoreflect.Name(text.Value)).Number()), nil
	}
	number, err := strconv.ParseInt(string(text.Value), 10, 32)
	if err != nil || text.Kind != pb.TextField_NUMBER {
		return protoreflect.Value{}, valueError(text, "%s takes a name without quotes, such as %s", text.Name, enum.Values().Get(1).Name())
	}
	return protoreflect.ValueOfEnum(protoreflect.EnumNumber(number)), nil
}

func integerValue(kind protoreflect.Kind, text *pb.TextField) (protoreflect.Value, error) {
	if text.Kind != pb.TextField_NUMBER {
		return protoreflect.Value{}, valueError(text, "%s takes a number, without quotes", text.Name)
	}
	digits := string(text.Value)
	var value protoreflect.Value
	var err error
	var lowest int64
	var highest uint64
	switch kind {
	case protoreflect.Int32Kind:
		var n int64
		n, err = strconv.ParseInt(digits, 10, 32)
		value, lowest, highest = protoreflect.ValueOfInt32(int32(n)), math.MinInt32, math.MaxInt32
	case protoreflect.Uint32Kind:
		var n uint64
		n, err = strconv.ParseUint(digits, 10, 32)
		value, highest = protoreflect.ValueOfUint32(uint32(n)), math.MaxUint32
	default:
		var n uint64
		n, err = strconv.ParseUint(digits, 10, 64)
		value, highest = protoreflect.ValueOfUint64(n), math.MaxUint64
	}
	if err != nil {
		return value, valueError(text, "%s takes a whole number from %d to %d, not %s", text.Name, lowest, highest, digits)
	}
	return value, nil
}

// unbind is the reverse of bind: it returns message as it would be written.
func unbind(message protoreflect.Message, notesFor func(proto.Message) *pb.Notes) *pb.TextField {
	notes := notesFor(message.Interface())
	where := originsIn(notes)
	written := copyPosition(notes.Self)
	for _, field := range fieldsSet(message) {
		name := string(field.Name())
		for _, value := range valuesOf(message, field) {
			var text *pb.TextField
			if field.Message() != nil {
				text = unbind(value.Message(), notesFor)
			} else {
				kind, spelling := scalarText(field, value)
				origin := where.element(name, string(spelling))
				if origin == nil && (!field.IsList() || where.field(name).GetLine() == 0) {
					origin = where.field(name)
				}
				text = copyPosition(origin)
				text.Kind, text.Value = kind, spelling
			}
			text.Name = name
			written.Fields = append(written.Fields, text)
		}
	}
	written.Fields = append(written.Fields, notes.Foreign...)
	return written
}

func copyPosition(origin *pb.TextField) *pb.TextField {
	return &pb.TextField{File: origin.GetFile(), Line: origin.GetLine(), Column: origin.GetColumn()}
}

func scalarText(field protoreflect.FieldDescriptor, value protoreflect.Value) (pb.TextField_Kind, []byte) {
	switch field.Kind() {
	case protoreflect.StringKind:
		return pb.TextField_STRING, []byte(value.String())
	case protoreflect.BoolKind:
		return pb.TextField_WORD, []byte(value.String())
	case protoreflect.EnumKind:
		if known := field.Enum().Values().ByNumber(value.Enum()); known != nil {
			return pb.TextField_WORD, []byte(known.Name())
		}
	}
	return pb.TextField_NUMBER, []byte(value.String())
}
