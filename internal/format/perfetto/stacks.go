package perfetto

import (
	"cmp"
	"encoding/hex"
	"strings"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

// callsite returns the innermost callsite of an interned stack, or NoCallsite if any of it is missing.
func callsite(b *trace.Builder, tables *internTables, iid uint64) trace.CallsiteID {
	if id, ok := tables.callsites[iid]; ok {
		return id
	}
	id := trace.NoCallsite
	for _, frameIID := range appendInts(nil, tables.entries[internKey{internedCallstacks, iid}], callstackFrames) {
		frame, ok := frameOf(b, tables, frameIID)
		if !ok {
			return trace.NoCallsite
		}
		id = b.Stacks.Callsite(id, frame)
	}
	if id != trace.NoCallsite {
		lookup.Put(&tables.callsites, iid, id)
	}
	return id
}

func frameOf(b *trace.Builder, tables *internTables, iid uint64) (trace.FrameID, bool) {
	if id, ok := tables.frames[iid]; ok {
		return id, true
	}
	entry, ok := tables.entries[internKey{internedFrames, iid}]
	if !ok {
		return 0, false
	}
	m := parse(entry)
	frame := trace.Frame{RelPC: m.uint(stackFrameRelPC)}
	if frame.Mapping, ok = mappingOf(b, tables, m.uint(stackFrameMapping)); !ok {
		return 0, false
	}
	if m.has(stackFrameFunction) {
		frame.Name = tables.stringID(b, internedFunctionNames, m.uint(stackFrameFunction))
	}
	id := b.Stacks.Frame(frame)
	lookup.Put(&tables.frames, iid, id)
	return id, true
}

func mappingOf(b *trace.Builder, tables *internTables, iid uint64) (trace.MappingID, bool) {
	if id, ok := tables.mappings[iid]; ok {
		return id, true
	}
	entry, ok := tables.entries[internKey{internedMappings, iid}]
	if !ok && iid != 0 { // 0 is for frames that have no mapping
		return 0, false
	}
	m := parse(entry)
	var path strings.Builder
	for _, part := range appendInts(nil, entry, mappingPath) {
		path.WriteByte('/')
		path.Write(tables.bytes(internedMappingPaths, part))
	}
	mapping := trace.Mapping{
		Name: path.String(), BuildID: hex.EncodeToString(tables.bytes(internedBuildIDs, m.uint(mappingBuildID))),
		StartOffset: m.uint(mappingStartOffset), Start: m.uint(mappingStart), End: m.uint(mappingEnd),
		LoadBias: m.uint(mappingLoadBias), ExactOffset: m.uint(mappingExactOffset),
	}
	if strings.HasPrefix(mapping.Name, "//") {
		mapping.Name = mapping.Name[1:]
	}
	id := b.Stacks.Mapping(mapping)
	lookup.Put(&tables.mappings, iid, id)
	return id, true
}

// counterName names what a counter of the profiler counts. The arguments are the numbers of the message's fields.
func counterName(m *message, name, tracepoint, counter uint) string {
	point := m.message(tracepoint)
	return cmp.Or(m.text(name), point.text(tracepointName), nameAt(m.uint(counter), "cpu-clock", "page-faults", "task-clock",
		"context-switches", "cpu-migrations", "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "cpu-cycles", "instructions",
		"cache-references", "cache-misses", "branch-instructions", "branch-misses"))
}

func readTimebase(m message) trace.Timebase {
	name := counterName(&m, timebaseName, timebaseTracepoint, timebaseCounter)
	return trace.Timebase{Name: name, Period: m.uint(timebasePeriod), Frequency: m.uint(timebaseFrequency)}
}

// isSample tells a PerfSample that is one from those that report a loss or the profiler's state.
func isSample(m *message) bool { return m.uint(sampleRecordsLost) == 0 && !m.has(sampleProducerEvent) }

func enqueueSample(r *reader, p timedPacket) {
	m, ts := parse(p.payload), p.time
	if !isSample(&m) {
		r.push(event{ts: ts, kind: ignoredPacket})
		return
	}
	site, unwindError := trace.NoCallsite, ""
	if m.has(sampleCallstack) {
		site = callsite(r.builder, p.state.tables, m.uint(sampleCallstack))
	}
	if m.has(sampleUnwindError) {
		unwindError = nameAt(m.uint(sampleUnwindError)+1, "unknown", "none", "memory_invalid", "unwind_info", "unsupported",
			"invalid_map", "max_frames_exceeded", "repeated_frame", "invalid_elf", "system_call", "thread_timeout",
			"thread_does_not_exist", "bad_arch", "maps_parse", "invalid_parameter", "ptrace_call")
	}
	extension := valueExtension(ts, m.int(sampleCount), r.builder.Intern(unwindError))
	session := r.perfSession(p.state)
	extension.flag, extension.aux = p.state.sampler, session.id
	r.push(extension, event{
		ts: ts, kind: cpuSample, tid: m.int32(sampleTID), arg: m.int32(samplePID), name: trace.StringID(site),
		aux: uint16(m.uint(sampleCPU)), flag: uint8(m.uint(sampleMode)),
	})
	if m.has(sampleFollowers) && !r.builder.Options.Corrected {
		r.push(r.importer.hold(ts, session.addFollowers, p.payload))
	}
}

func applySample(b *importer, e *event) {
	b.perfSessions[b.extra.aux].count(b, e.ts, int32(e.aux), 0, b.extra.value())
	mode := cmp.Or(nameAt(uint64(e.flag), "kernel", "user", "hypervisor", "guest_kernel", "guest_user"), "unknown")
	b.Stacks.Sample(trace.Sample{
		TS: e.ts, Thread: b.Tasks.ThreadIn(e.tid, e.arg).ID, Callsite: trace.CallsiteID(e.name), CPU: uint32(e.aux),
		Mode: b.Intern(mode), UnwindError: b.extra.name, Sampler: b.extra.flag, Session: b.extra.aux,
	})
}
