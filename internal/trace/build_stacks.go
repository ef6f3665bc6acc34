package trace

import (
	"encoding/hex"
	"strings"
)

// stackState gives equal mappings, frames and callsites one id, whichever sequence they came from.
type stackState struct {
	mappings  map[Mapping]MappingID
	frames    map[Frame]FrameID
	callsites map[callsiteKey]CallsiteID
}

type callsiteKey struct {
	parent CallsiteID
	frame  FrameID
}

// callsite returns the innermost callsite of an interned stack, or NoCallsite if any of it is missing.
func (b *builder) callsite(tables *internTables, iid uint64) CallsiteID {
	if id, ok := tables.callsites[iid]; ok {
		return id
	}
	id := NoCallsite
	for depth, frameIID := range appendInts(nil, tables.entries[internKey{internedCallstacks, iid}], 2) {
		frame, ok := b.frame(tables, frameIID)
		if !ok {
			return NoCallsite
		}
		id = intern(&b.stacks.callsites, callsiteKey{id, frame}, &b.trace.Callsites, Callsite{id, frame, int32(depth)})
	}
	if id != NoCallsite {
		put(&tables.callsites, iid, id)
	}
	return id
}

// intern returns the id of the row with a key, adding the row if there is none.
func intern[Key comparable, ID ~int32, Row any](ids *map[Key]ID, key Key, rows *[]Row, row Row) ID {
	id, ok := (*ids)[key]
	if !ok {
		id = ID(len(*rows))
		*rows = append(*rows, row)
		put(ids, key, id)
	}
	return id
}

func (b *builder) frame(tables *internTables, iid uint64) (FrameID, bool) {
	if id, ok := tables.frames[iid]; ok {
		return id, true
	}
	entry, ok := tables.entries[internKey{internedFrames, iid}]
	if !ok {
		return 0, false
	}
	m := parse(entry)
	frame := Frame{RelPC: m.uint(4)}
	if frame.Mapping, ok = b.mapping(tables, m.uint(3)); !ok {
		return 0, false
	}
	if m.has(2) {
		frame.Name = tables.stringID(&b.trace.strings, internedFunctionNames, m.uint(2))
	}
	id := intern(&b.stacks.frames, frame, &b.trace.Frames, frame)
	put(&tables.frames, iid, id)
	return id, true
}

func (b *builder) mapping(tables *internTables, iid uint64) (MappingID, bool) {
	if id, ok := tables.mappings[iid]; ok {
		return id, true
	}
	entry, ok := tables.entries[internKey{internedMappings, iid}]
	if !ok && iid != 0 { // 0 is for frames that have no mapping
		return 0, false
	}
	m := parse(entry)
	var path strings.Builder
	for _, part := range appendInts(nil, entry, 7) {
		path.WriteByte('/')
		path.Write(tables.bytes(internedMappingPaths, part))
	}
	mapping := Mapping{
		Name: path.String(), BuildID: hex.EncodeToString(tables.bytes(internedBuildIDs, m.uint(2))),
		StartOffset: m.uint(3), Start: m.uint(4), End: m.uint(5), LoadBias: m.uint(6), ExactOffset: m.uint(8),
	}
	if strings.HasPrefix(mapping.Name, "//") {
		mapping.Name = mapping.Name[1:]
	}
	id := intern(&b.stacks.mappings, mapping, &b.trace.Mappings, mapping)
	put(&tables.mappings, iid, id)
	return id, true
}

func readTimebase(m message) Timebase {
	name := m.text(10)
	if tracepoint := m.message(3); name == "" {
		name = tracepoint.text(1)
	}
	if name == "" {
		name = nameAt(m.uint(4), "cpu-clock", "page-faults", "task-clock", "context-switches", "cpu-migrations",
			"minor-faults", "major-faults", "alignment-faults", "emulation-faults", "cpu-cycles", "instructions",
			"cache-references", "cache-misses", "branch-instructions", "branch-misses")
	}
	return Timebase{Name: name, Period: m.uint(1), Frequency: m.uint(2)}
}

// isSample tells a PerfSample that is one from those that report a loss or the profiler's state.
func isSample(m *message) bool { return m.uint(17) == 0 && !m.has(19) }

func (r *reader) enqueueSample(payload []byte, s *sequence, ts Nanos) {
	m := parse(payload)
	if !isSample(&m) {
		r.push(event{ts: ts, kind: ignoredPacket})
		return
	}
	callsite, unwindError := NoCallsite, ""
	if m.has(4) {
		callsite = r.builder.callsite(s.tables, m.uint(4))
	}
	if m.has(16) {
		unwindError = nameAt(m.uint(16)+1, "unknown", "none", "memory_invalid", "unwind_info", "unsupported",
			"invalid_map", "max_frames_exceeded", "repeated_frame", "invalid_elf", "system_call", "thread_timeout",
			"thread_does_not_exist", "bad_arch", "maps_parse", "invalid_parameter", "ptrace_call")
	}
	r.push(valueExtension(ts, m.int(6), r.trace.strings.intern(unwindError)), event{
		ts: ts, kind: cpuSample, tid: m.int32(3), arg: m.int32(2), name: StringID(callsite), aux: uint16(m.uint(1)), flag: uint8(m.uint(5)),
	})
}

func (b *builder) sample(e *event) {
	t := b.trace
	b.addCounter(e.ts, b.track(perfCounterKind, int32(e.aux), b.intern(t.Timebase.Name)), float64(b.extra.value()))
	mode := enumText(e.flag, "unknown", "kernel", "user", "hypervisor", "guest_kernel", "guest_user")
	_, row := t.Samples.add()
	*row = Sample{
		TS: e.ts, Thread: b.threadIn(e.tid, e.arg).id, Callsite: CallsiteID(e.name), CPU: uint32(e.aux),
		Mode: b.intern(mode), UnwindError: b.extra.name,
	}
}
