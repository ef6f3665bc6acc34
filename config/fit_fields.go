package config

import (
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/capture/capture/internal/base/pb"
)

// fitFields removes the fields and enum values that the device's Perfetto is too old for. In
// binary it would ignore them without a word; in text one of them would fail the whole config.
func (f *fitter) fitFields() {
	eachMessage(f.trace, func(message proto.Message) {
		notes := notesOf(message)
		where := originsIn(notes)
		for _, field := range fieldsSet(message.ProtoReflect()) {
			name := string(field.Name())
			if since := pb.FieldSince(field); since > f.perfettoLevel {
				message.ProtoReflect().Clear(field)
				if origin := where.field(name); origin != nil || selectsData(field) {
					f.omit(KindField, name, origin, needs(since))
				}
			} else if field.Enum() != nil {
				f.fitEnum(message.ProtoReflect(), field, where)
			}
		}
		if f.perfettoLevel < android10 {
			notes.Foreign = slices.DeleteFunc(notes.Foreign, func(field *pb.TextField) bool {
				if field.Kind != pb.TextField_WIRE {
					f.omit(KindField, describe(field), field, "capture does not know it, and Android 9 cannot read a text config")
				}
				return field.Kind != pb.TextField_WIRE
			})
			setNotes(message, notes)
		}
	})
}

// selectsData tells a preset's fields that choose what is recorded from those that only tune how.
// The user hears about the first kind.
func selectsData(field protoreflect.FieldDescriptor) bool {
	switch field.ContainingMessage().Name() {
	case "AndroidPowerConfig", "ProcessStatsConfig":
		return true
	case "SysStatsConfig":
		return field.Name() != "cpufreq_period_ms" // ftrace has the changes of frequency
	}
	return false
}

func (f *fitter) fitEnum(message protoreflect.Message, field protoreflect.FieldDescriptor, where origins) {
	values := valuesOf(message, field)
	message.Clear(field)
	for _, value := range values {
		known := field.Enum().Values().ByNumber(value.Enum())
		if known == nil || pb.ValueSince(known) <= f.perfettoLevel {
			addValue(message, field, value)
		} else if origin := where.element(string(field.Name()), string(known.Name())); origin != nil {
			f.omit(KindField, string(field.Name())+": "+string(known.Name()), origin, needs(pb.ValueSince(known)))
		}
	}
}

// describe names a field, with its value if that is the name of an enum value.
func describe(field *pb.TextField) string {
	if value := string(field.Value); field.Kind == pb.TextField_WORD && value != "true" && value != "false" {
		return field.Name + ": " + value
	}
	return field.Name
}
