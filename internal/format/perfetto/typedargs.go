package perfetto

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

const trackEventType, annotationType = ".perfetto.protos.TrackEvent", ".perfetto.protos.DebugAnnotation"

// argumentTypes are the messages with which a trace says that it extends TrackEvent, by their full names.
type argumentTypes struct {
	fields map[typedField]*descriptorpb.FieldDescriptorProto
	values map[typedField]string // of enums
}

type typedField struct {
	typeName string
	number   int32
}

func declareArgumentTypes(r *reader, p timedPacket) {
	const files = 1
	var set descriptorpb.FileDescriptorSet
	if m := parse(p.payload); r.builder.Wants(trace.ArgTable) && proto.Unmarshal(m.bytes(files), &set) == nil {
		for _, file := range set.GetFile() {
			whole := &descriptorpb.DescriptorProto{NestedType: file.GetMessageType(), EnumType: file.GetEnumType(), Extension: file.GetExtension()}
			r.importer.trackEvents.types.add(strings.TrimSuffix("."+file.GetPackage(), "."), whole)
		}
	}
}

func (t *argumentTypes) add(name string, message *descriptorpb.DescriptorProto) {
	for _, field := range slices.Concat(message.GetField(), message.GetExtension()) {
		lookup.Put(&t.fields, typedField{cmp.Or(field.GetExtendee(), name), field.GetNumber()}, field)
	}
	for _, enum := range message.GetEnumType() {
		for _, value := range enum.GetValue() {
			lookup.Put(&t.values, typedField{name + "." + enum.GetName(), value.GetNumber()}, value.GetName())
		}
	}
	for _, nested := range message.GetNestedType() {
		t.add(name+"."+nested.GetName(), nested)
	}
}

// addTyped adds the arguments that are fields of the event: Perfetto's own, and those that the trace has described.
func (a eventArguments) addTyped(m *message) {
	const task, log, location, locationID, correlation, correlationText, firstTyped = 5, 21, 33, 34, 52, 53, 24
	const postedFrom, logLocation, logBody = 1, 1, 2
	for i := 0; i < len(m.data); {
		var tag, value uint64
		tag, value, i = field(m.data, i)
		var contents []byte
		if tag&7 == bytesType {
			contents = tail(m.data, value, i)
		}
		switch number := tag >> 3; number {
		case task:
			inner := parse(contents)
			a.addLocation("task.posted_from.", a.tables.entries[internKey{internedLocations, inner.uint(postedFrom)}])
		case log:
			inner := parse(contents)
			a.addText("track_event.log_message.message", string(a.tables.bytes(internedLogBodies, inner.uint(logBody))))
			a.addLocation("track_event.log_message.", a.tables.entries[internKey{internedLocations, inner.uint(logLocation)}])
		case location:
			a.addLocation("source_location.", contents)
		case locationID:
			a.addLocation("source.", a.tables.entries[internKey{internedLocations, value}])
			a.add("source_location_iid", trace.UintArg, int64(value))
		case correlation:
			a.addText("correlation_id", fmt.Sprintf("tp:#%d", value))
		case correlationText:
			a.addText("correlation_id", string(contents))
		case eventIntValue, eventCounterTracks, eventOldFlows, eventOldEndingFlows, eventDoubleValue, eventDoubleTracks, eventDoubleValues, eventFlows, eventEndingFlows:
		default:
			if number >= firstTyped {
				a.addField("", trackEventType, tag, value, contents, 0)
			}
		}
	}
}

func (a eventArguments) addLocation(prefix string, location []byte) {
	const file, function, line = 2, 3, 4
	if m := parse(location); location != nil {
		a.addText(prefix+"file_name", m.text(file))
		if a.addText(prefix+"function_name", m.text(function)); m.has(line) {
			a.add(prefix+"line_number", trace.UintArg, m.int(line))
		}
	}
}

func (a eventArguments) addField(prefix, typeName string, tag, value uint64, contents []byte, depth int) {
	known := a.trackEvents.types.fields[typedField{typeName, int32(tag >> 3)}]
	if known == nil || depth == maxArgumentDepth {
		a.Unread("typed arguments of track events that the trace does not describe", trace.ArgRows)
		return
	}
	key := func() string {
		if known.GetLabel() == descriptorpb.FieldDescriptorProto_LABEL_REPEATED {
			return a.nextElement(prefix + known.GetName())
		}
		return prefix + known.GetName()
	}
	switch kind := protoreflect.Kind(known.GetType()); {
	case known.GetTypeName() == annotationType:
		a.addAnnotation(prefix+known.GetName(), contents, depth+1)
	case kind == protoreflect.MessageKind:
		for i, own := 0, key()+"."; i < len(contents); {
			var inner []byte
			if tag, value, i = field(contents, i); tag&7 == bytesType {
				inner = tail(contents, value, i)
			}
			a.addField(own, known.GetTypeName(), tag, value, inner, depth+1)
		}
	case kind == protoreflect.StringKind:
		a.addText(key(), string(contents))
	case tag&7 != bytesType:
		a.addScalar(key(), known, value)
	case kind <= protoreflect.Int32Kind && kind >= protoreflect.Int64Kind, kind == protoreflect.Uint32Kind, kind == protoreflect.EnumKind, kind == protoreflect.BoolKind:
		for _, value := range appendPacked(nil, contents) {
			a.addScalar(key(), known, value)
		}
	default:
		a.Unread("typed arguments of track events that are bytes, or packed", trace.ArgRows)
	}
}

func (a eventArguments) addScalar(key string, known *descriptorpb.FieldDescriptorProto, value uint64) {
	switch name, isNamed := a.trackEvents.types.values[typedField{known.GetTypeName(), int32(value)}]; protoreflect.Kind(known.GetType()) {
	case protoreflect.BoolKind:
		a.add(key, trace.BoolArg, int64(flagOf(value != 0)))
	case protoreflect.DoubleKind:
		a.add(key, trace.RealArg, int64(value))
	case protoreflect.FloatKind:
		a.Args.Values(a.slice, trace.RealValue(key, float64(math.Float32frombits(uint32(value)))))
	case protoreflect.Uint32Kind, protoreflect.Uint64Kind, protoreflect.Fixed32Kind, protoreflect.Fixed64Kind:
		a.add(key, trace.UintArg, int64(value))
	case protoreflect.Sint32Kind, protoreflect.Sint64Kind:
		a.add(key, trace.IntArg, protowire.DecodeZigZag(value))
	case protoreflect.Int32Kind, protoreflect.Sfixed32Kind, protoreflect.EnumKind:
		if isNamed {
			a.addText(key, name)
		} else {
			a.add(key, trace.IntArg, int64(int32(value)))
		}
	default:
		a.add(key, trace.IntArg, int64(value))
	}
}
