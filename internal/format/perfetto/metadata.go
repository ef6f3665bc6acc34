package perfetto

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/capture/capture/internal/base/pb"
	"github.com/capture/capture/internal/model/trace"
)

// metadataState is what the trace's own facts lack for the table metadata.
type metadataState struct {
	kernelVersion string
	timezone      []trace.Value
	flushes       []trace.Value
	slowStarts    []trace.Value
	setupErrors   []trace.Value
	// trigger is the first that cloned the session, or else the first of any kind.
	trigger     []trace.Value
	triggerTime trace.Nanos
	isClone     bool
}

func (f *figures) readMetadata(p *packet, m *message) {
	const systemInfo, trigger, cloneTrigger, kernelVersion, timezone = 45, 46, 113, 2, 7
	const slowStarts, sources, producer, source = 7, 1, 1, 2
	switch s := &f.facts; p.kind {
	case systemInfo:
		kernel := m.message(systemKernel)
		if s.kernelVersion = cmp.Or(kernel.text(kernelVersion), s.kernelVersion); m.has(timezone) {
			s.timezone = []trace.Value{{Number: int64(m.int32(timezone))}}
		}
	case serviceEventPayload:
		if m.bool(allSourcesFlushed) {
			s.flushes = append(s.flushes, trace.Value{Number: p.ts})
		}
		for entry := range each(m.bytes(slowStarts), sources) {
			slow := parse(entry)
			s.slowStarts = append(s.slowStarts, trace.TextValue("", slow.text(producer)+" "+slow.text(source)))
		}
	case trigger, cloneTrigger:
		if isClone := p.kind == cloneTrigger; s.trigger == nil || isClone && !s.isClone || isClone == s.isClone && p.ts < s.triggerTime {
			s.trigger, s.triggerTime, s.isClone = []trace.Value{trace.TextValue("", m.text(triggerName))}, p.ts, isClone
		}
	}
}

// readSetupErrors lists the events and the categories that could not be switched on, and reports whether there were any.
func (f *figures) readSetupErrors(m *message) bool {
	var all []byte
	for _, list := range []struct {
		number uint64
		form   string
	}{
		{ftraceStatsFailedEvents, "Ftrace event failed: %s\n"}, {ftraceStatsUnknownEvents, "Ftrace event unknown: %s\n"},
		{ftraceStatsAtraceErrors, "Atrace failures: %s"},
	} {
		for text := range each(m.data, list.number) {
			if len(text) > 0 {
				all = fmt.Appendf(all, list.form, text)
				f.stat(setupErrors, info)[trace.NoIndex]++
			}
		}
	}
	if all != nil {
		f.facts.setupErrors = append(f.facts.setupErrors, trace.TextValue("", string(all)))
	}
	return all != nil
}

func (f *figures) finishMetadata(clock clockID) {
	const sessionName, uuidHigh, uuidLow = 22, 27, 28 // in TraceConfig
	t, s, config := f.Trace, &f.facts, parse(f.Trace.Config)
	d, c, all := t.Device, &t.Contents, t.Figures.Metadata
	uuid := t.UUID
	if uuid == "" && config.uint(uuidHigh)|config.uint(uuidLow) != 0 {
		uuid = formatUUID(config.uint(uuidHigh), config.uint(uuidLow))
	}
	for name, text := range map[string]string{
		"android_build_fingerprint": d.Fingerprint, "android_soc_model": d.SoC, "android_device_manufacturer": d.Manufacturer,
		"system_name": d.System, "system_release": d.KernelRelease, "system_machine": d.Machine, "system_version": s.kernelVersion,
		"trace_uuid": uuid, "trace_type": "proto",
	} {
		if all[name] = nil; text != "" {
			all[name] = []trace.Value{trace.TextValue("", text)}
		}
	}
	for name, number := range map[string]int64{
		"android_sdk_version": int64(d.SDK), "tracing_started_ns": c.Started, "tracing_disabled_ns": c.Disabled,
		"all_data_source_started_ns": c.AllStarted, "trace_time_clock_id": int64(clock), "trace_size_bytes": c.FileBytes,
	} {
		if all[name] = nil; number != 0 {
			all[name] = []trace.Value{{Number: number}}
		}
	}
	all["timezone_off_mins"], all["all_data_source_flushed_ns"], all["trace_trigger"] = s.timezone, s.flushes, s.trigger
	all["slow_start_data_source"], all[setupErrors] = s.slowStarts, s.setupErrors
	if s.isClone {
		f.stat("traced_clone_trigger_timestamp_ns", info)[trace.NoIndex] = s.triggerTime
	}
	if all["unique_session_name"] = nil; config.has(sessionName) {
		all["unique_session_name"] = []trace.Value{trace.TextValue("", config.text(sessionName))}
	}
	if all[trace.ConfigText] = nil; t.Config != nil {
		lines := f.appendText(nil, t.Config, (&pb.TraceConfig{}).ProtoReflect().Descriptor(), "")
		all[trace.ConfigText] = []trace.Value{trace.TextValue("", strings.Join(lines, "\n"))}
	}
}

// appendText adds the lines of a message in the order of its fields, which prototext would not keep.
func (f *figures) appendText(lines []string, data []byte, schema protoreflect.MessageDescriptor, indent string) []string {
	for i := 0; i < len(data); {
		var tag, value uint64
		tag, value, i = field(data, i)
		known := schema.Fields().ByNumber(protoreflect.FieldNumber(tag >> 3))
		if known == nil {
			f.Unread("settings that capture has no names for, in "+trace.ConfigText, trace.ConfigRow)
			continue
		}
		head, values := indent+string(known.Name()), []uint64{value}
		if tag&7 == bytesType {
			switch contents := tail(data, value, i); known.Kind() {
			case protoreflect.MessageKind:
				lines = append(f.appendText(append(lines, head+" {"), contents, known.Message(), indent+"  "), indent+"}")
				continue
			case protoreflect.StringKind, protoreflect.BytesKind:
				lines = append(lines, head+": "+strconv.Quote(string(contents)))
				continue
			default:
				values = appendPacked(nil, contents)
			}
		}
		for _, value := range values {
			lines = append(lines, head+": "+scalarText(known, value))
		}
	}
	return lines
}

func scalarText(field protoreflect.FieldDescriptor, value uint64) string {
	switch field.Kind() {
	case protoreflect.BoolKind:
		return strconv.FormatBool(value != 0)
	case protoreflect.Uint32Kind, protoreflect.Uint64Kind:
		return strconv.FormatUint(value, 10)
	case protoreflect.EnumKind:
		if named := field.Enum().Values().ByNumber(protoreflect.EnumNumber(value)); named != nil {
			return string(named.Name())
		}
	}
	return strconv.FormatInt(int64(value), 10)
}
