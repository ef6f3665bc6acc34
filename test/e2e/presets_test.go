package e2e

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/base/pb"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/presets"
	"github.com/capture/capture/test/rig"
)

// These tests give Perfetto a config as text, which has only names. The config that it echoes in
// the trace has its numbers for them, and must mean the same as our own encoding.

const echoPath = "/data/misc/perfetto-traces/echo"

// feedPerfetto runs perfetto on the guest with a config on stdin.
func feedPerfetto(t *testing.T, guest *rig.Guest, input []byte, flags string) (string, error) {
	t.Helper()
	cmd := guest.Command(t.Context(), "shell", "perfetto -c - "+flags)
	cmd.Stdin = bytes.NewReader(input)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func mustFeedPerfetto(t *testing.T, guest *rig.Guest, input []byte, flags string) string {
	t.Helper()
	output, err := feedPerfetto(t, guest, input, flags)
	if err != nil {
		t.Fatalf("perfetto: %v\n%s", err, output)
	}
	return output
}

// takeEcho moves a trace off the guest, and returns the config in it.
func takeEcho(t *testing.T, guest *rig.Guest, remote string) []byte {
	t.Helper()
	local := filepath.Join(t.TempDir(), "echo")
	if output, err := guest.Command(t.Context(), "pull", remote, local).CombinedOutput(); err != nil {
		t.Fatalf("pull: %v\n%s", err, output)
	}
	guest.Shell(t, "rm -f "+echoPath+"*")
	surveyed, err := ingest.Survey(t.Context(), local)
	if err != nil {
		t.Fatal(err)
	}
	return surveyed.Config
}

func expectSameMeaning(t *testing.T, c *config.Config, echo []byte) {
	t.Helper()
	var ours, theirs pb.TraceConfig
	encoded, _ := c.Encode()
	if err := proto.Unmarshal(encoded, &ours); err != nil {
		t.Fatal(err)
	}
	if err := proto.Unmarshal(echo, &theirs); err != nil {
		t.Fatal(err)
	}
	theirs.ProtoReflect().SetUnknown(nil) // perfetto adds the trace's UUID
	if c.HasTriggers() {
		theirs.DurationMs = nil // traced keeps the triggers' timeouts there
	}
	if diff := cmp.Diff(&ours, &theirs, protocmp.Transform()); diff != "" {
		t.Errorf("(-ours +Perfetto's):\n%s", diff)
	}
}

func TestPerfettoReadsEveryPresetAsWeEncodeIt(t *testing.T) {
	guest := guests.Get(t, 34)
	list, err := presets.List("")
	if err != nil {
		t.Fatal(err)
	}
	for _, preset := range list {
		t.Run(preset.Name, func(t *testing.T) {
			c, err := presets.Build(presets.Request{Presets: []string{preset.Name}, Apps: []string{"com.example"}, Duration: 50 * time.Millisecond})
			if err != nil {
				t.Fatal(err)
			}
			mustFeedPerfetto(t, guest, []byte(c.Text()), "--txt -o "+echoPath)
			expectSameMeaning(t, c, takeEcho(t, guest, echoPath))
		})
	}
}

// fillEveryField sets each field from its number. Successive variants go through every enum value
// and every choice of a oneof, and set bools in patterns that tell them apart.
func fillEveryField(message protoreflect.Message, variant int) {
	fields := message.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if oneof := field.ContainingOneof(); oneof != nil && oneof.Fields().Get(variant%oneof.Fields().Len()) != field {
			continue
		}
		switch {
		case field.Message() != nil:
			fillEveryField(message.Mutable(field).Message(), variant)
		case field.IsList():
			message.Mutable(field).List().Append(sampleValue(field, variant))
		default:
			message.Set(field, sampleValue(field, variant))
		}
	}
}

func sampleValue(field protoreflect.FieldDescriptor, variant int) protoreflect.Value {
	number := int(field.Number())
	switch field.Kind() {
	case protoreflect.BoolKind:
		return protoreflect.ValueOfBool(number>>(variant%5)&1 == 1)
	case protoreflect.EnumKind:
		return protoreflect.ValueOfEnum(field.Enum().Values().Get(variant % field.Enum().Values().Len()).Number())
	case protoreflect.StringKind:
		return protoreflect.ValueOfString(string(field.Name()) + " \"é\\\x01")
	case protoreflect.Int32Kind:
		return protoreflect.ValueOfInt32(int32(number))
	case protoreflect.Uint32Kind:
		return protoreflect.ValueOfUint32(uint32(number))
	}
	return protoreflect.ValueOfUint64(1<<40 + uint64(number))
}

// everySourceField returns data sources that no producer offers, so their settings need make no sense.
func everySourceField() string {
	var all pb.TraceConfig
	for variant := range pb.MeminfoCounters(0).Descriptor().Values().Len() { // the longest enum
		settings := &pb.DataSourceConfig{}
		fillEveryField(settings.ProtoReflect(), variant)
		all.DataSources = append(all.DataSources, &pb.TraceConfig_DataSource{
			Config: settings, ProducerNameFilter: []string{"exact"}, ProducerNameRegexFilter: []string{"pattern"}})
	}
	return prototext.Format(&all)
}

func readConfigText(t *testing.T, text string) *config.Config {
	t.Helper()
	c, err := config.Read("test", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

const threeBuffers = `buffers { size_kb: 64 fill_policy: UNSPECIFIED } buffers { size_kb: 128 fill_policy: RING_BUFFER }
	buffers { size_kb: 256 fill_policy: DISCARD }`

func TestPerfettoAgreesWithEveryFieldOfOurSchema(t *testing.T) {
	guest := guests.Get(t, 34)
	var tried strings.Builder
	for i, clock := range []string{"UNKNOWN", "REALTIME", "MONOTONIC", "MONOTONIC_RAW", "BOOTTIME"} {
		c := readConfigText(t, threeBuffers+everySourceField()+fmt.Sprintf(`
			duration_ms: 50 write_into_file: true file_write_period_ms: 109 max_file_size_bytes: 10000000000 flush_period_ms: 1300
			flush_timeout_ms: 1400 incremental_state_config { clear_period_ms: 2100 } unique_session_name: "schema"
			data_source_stop_timeout_ms: 2300 compression_type: COMPRESSION_TYPE_%s output_path: %q bugreport_score: 30
			prefer_suspend_clock_for_duration: false
			builtin_data_sources { disable_clock_snapshotting: %t disable_trace_config: false disable_system_info: %t
				disable_service_events: %t primary_trace_clock: BUILTIN_CLOCK_%s snapshot_interval_ms: 6000 }`,
			[]string{"UNSPECIFIED", "DEFLATE"}[i%2], echoPath, i == 0, i == 1, i == 2, clock))
		mustFeedPerfetto(t, guest, []byte(c.Text()), "--txt")
		expectSameMeaning(t, c, takeEcho(t, guest, echoPath))
		tried.WriteString(c.Text())
	}
	// Nothing is written unless this fires the trigger, which proves the number of its one field.
	firing := readConfigText(t, `activate_triggers: "go"`)
	fire, _ := firing.Encode()
	for mode, written := range map[string]string{"START_TRACING": echoPath, "STOP_TRACING": echoPath, "CLONE_SNAPSHOT": echoPath + ".0"} {
		c := readConfigText(t, threeBuffers+`data_sources { config { name: "linux.system_info" } } trigger_config { trigger_mode: `+mode+`
			trigger_timeout_ms: 60000 use_clone_snapshot_if_available: false triggers { name: "go" producer_name_regex: ".*" stop_delay_ms: 30 } }`)
		mustFeedPerfetto(t, guest, []byte(c.Text()), "--txt --background -o "+echoPath)
		for deadline := time.Now().Add(30 * time.Second); guest.Shell(t, "[ -s "+written+" ] && echo written; true") == "" && time.Now().Before(deadline); {
			mustFeedPerfetto(t, guest, fire, "")
		}
		guest.Shell(t, "kill $(pidof perfetto) 2>/dev/null; while pidof perfetto >/dev/null; do sleep 0.1; done")
		expectSameMeaning(t, c, takeEcho(t, guest, written))
		tried.WriteString(c.Text())
	}
	expectEveryFieldIn(t, tried.String()+firing.Text(), (&pb.TraceConfig{}).ProtoReflect().Descriptor())
}

func expectEveryFieldIn(t *testing.T, text string, message protoreflect.MessageDescriptor) {
	t.Helper()
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		if field.Message() != nil {
			expectEveryFieldIn(t, text, field.Message())
		} else if !strings.Contains(text, string(field.Name())+": ") {
			t.Errorf("%s is not tried", field.FullName())
		}
	}
}

func TestPerfettoJudgesTheFieldsThatWeDoNotKnow(t *testing.T) {
	guest := guests.Get(t, 34)
	c := readConfigText(t, `duration_ms: 50
		bugreport_filename: "known-to-the-device"
		buffers { size_kb: 64 fill_policy: NO_SUCH_POLICY }
		data_sources { config { name: "android.system_property"
			no_such_block { a: 1 }
			android_system_property_config { property_name: "debug.tracing.kept"
				no_such_field: 1 } } }
		no_such_setting: true`)
	var dropped []string
	for {
		text, _ := c.Encode()
		output, err := feedPerfetto(t, guest, text, "--txt -o "+echoPath)
		if err == nil {
			break
		}
		var omissions []config.Omission
		if c, omissions = c.WithoutRejected(output); len(omissions) == 0 {
			t.Fatalf("perfetto: %v\n%s", err, output)
		}
		for _, omission := range omissions {
			dropped = append(dropped, fmt.Sprintf("%d %s", omission.Line, omission.Name))
		}
	}
	if diff := cmp.Diff([]string{"3 fill_policy: NO_SUCH_POLICY", "5 no_such_block", "7 no_such_field", "8 no_such_setting"}, dropped); diff != "" {
		t.Errorf("dropped (-want +got):\n%s", diff)
	}
	if echo := takeEcho(t, guest, echoPath); !bytes.Contains(echo, []byte("known-to-the-device")) || !bytes.Contains(echo, []byte("debug.tracing.kept")) {
		t.Errorf("a field that the device knows is missing from %q", echo)
	}
}
