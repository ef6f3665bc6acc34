// Package pb holds the parts of Perfetto's config and service protos that capture uses.
//
// The proto package is capture.pb, so that a program can link Perfetto's own generated code too.
package pb

//go:generate protoc -I ../../.. --go_out=../../.. --go_opt=paths=source_relative internal/base/pb/since.proto internal/base/pb/trace_config.proto internal/base/pb/service_state.proto internal/base/pb/notes.proto

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// StartingApp is the command line of every app until bindApplication. traced_perf reads a process's
// name once, so a config must target this one to sample an app that starts during the capture.
const StartingApp = "<pre-initialized>"

// FieldSince returns the first Android API level that has the field.
func FieldSince(field protoreflect.FieldDescriptor) int {
	return int(proto.GetExtension(field.Options(), E_Since).(int32))
}

// ValueSince returns the first Android API level that has the enum value,
// or 0 if the value is as old as its enum.
func ValueSince(value protoreflect.EnumValueDescriptor) int {
	return int(proto.GetExtension(value.Options(), E_ValueSince).(int32))
}
