package pb

import (
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"
)

func TestEveryFieldHasAnAPILevel(t *testing.T) {
	var check func(protoreflect.MessageDescriptors)
	check = func(messages protoreflect.MessageDescriptors) {
		for i := range messages.Len() {
			fields := messages.Get(i).Fields()
			for j := range fields.Len() {
				if level := FieldSince(fields.Get(j)); level < 28 {
					t.Errorf("%s has API level %d", fields.Get(j).FullName(), level)
				}
			}
			check(messages.Get(i).Messages())
		}
	}
	check(File_internal_base_pb_trace_config_proto.Messages())
	check(File_internal_base_pb_service_state_proto.Messages())
}

func TestValueSince(t *testing.T) {
	modes := TraceConfig_TriggerConfig_CLONE_SNAPSHOT.Descriptor().Values()
	for name, want := range map[protoreflect.Name]int{"CLONE_SNAPSHOT": 35, "STOP_TRACING": 0} {
		if got := ValueSince(modes.ByName(name)); got != want {
			t.Errorf("%s: level %d, want %d", name, got, want)
		}
	}
}
