package perfetto

import (
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/model/trace"
)

// payloadKind is the number of the TracePacket field that holds a packet's data.
type payloadKind uint32

// The kinds that the reader treats specially.
const (
	ftracePayload       payloadKind = 1
	configPayload       payloadKind = 33
	deflatedPayload     payloadKind = 50
	symbolsPayload      payloadKind = 61
	javaNamesPayload    payloadKind = 64
	serviceEventPayload payloadKind = 69
	timelinePayload     payloadKind = 76
	zstdPayload         payloadKind = 133
)

// timedPacket is a packet on its way through the reader.
type timedPacket struct {
	*packet
	// time is on the trace's clock.
	time  trace.Nanos
	state *sequence
}

// packetRow says what to do with one kind of packet. The functions that are not nil are called in
// this order.
type packetRow struct {
	name string
	// source is the data source that writes it, if it is data.
	source string
	// isUnread says that a report uses nothing but its time, and that it counts as of an unknown kind.
	isUnread bool
	// isUntimed says that its time is not that of its data.
	isUntimed bool
	// isPoll says that one of Perfetto's own processes was running at its time.
	isPoll bool

	// facts reads a packet that describes the trace as a whole. No other function is then called.
	facts func(r *reader, p *packet)
	// count notes what it holds, even in a survey, and returns how many records that is. Without it
	// a packet is one record.
	count func(c *inventory, p timedPacket) int64
	// declare applies what it says about ids, which events from before its time may use.
	declare func(r *reader, p timedPacket)
	// enqueue turns it into events at once. For frequent kinds that takes less memory than apply,
	// for which the packet's bytes are held until the sorter reaches its time.
	enqueue func(r *reader, p timedPacket)
	apply   applyFunc
}

// packets is by payloadKind.
var packets = [...]packetRow{
	ftracePayload:       {name: "ftrace_events", source: datasource.Ftrace},
	2:                   {name: "process_tree", source: datasource.ProcessStats, isUntimed: true, count: countProcessTree, apply: applyProcessTree},
	6:                   {name: "clock_snapshot", facts: readClockSnapshot},
	7:                   {name: "sys_stats", source: datasource.SysStats, isPoll: true, apply: applySysStats},
	9:                   {name: "process_stats", source: datasource.ProcessStats, isPoll: true, count: countProcessStats, apply: applyProcessStats},
	11:                  {name: "track_event", source: datasource.TrackEvent, count: countTrackEvent, enqueue: enqueueTrackEvent},
	configPayload:       {name: "trace_config", facts: readConfig},
	34:                  {name: "ftrace_stats", facts: readFtraceStats},
	35:                  {name: "trace_stats", facts: readTraceStats},
	36:                  {name: "synchronization_marker", facts: readSyncMarker},
	37:                  {name: "profile_packet", source: datasource.Heapprofd, count: countHeapProfile, enqueue: enqueueHeapProfile},
	38:                  {name: "battery", source: datasource.Power, isPoll: true, count: countUnlessEmpty, apply: applyBattery},
	39:                  {name: "android_log", source: datasource.Log, isUntimed: true, count: countLogs, enqueue: enqueueLogs},
	40:                  {name: "power_rails", source: datasource.Power, count: countIfItHas(railsEnergy), declare: declareRails, enqueue: enqueueRails},
	43:                  {name: "process_descriptor", apply: applyProcessDescriptor},
	44:                  {name: "thread_descriptor", declare: declareLegacyThread, apply: applyThreadDescriptor},
	45:                  {name: "system_info", facts: readSystemInfo},
	46:                  {name: "trigger", count: countTrigger, enqueue: forSQL(held(applyTrigger))},
	47:                  {name: "packages_list", source: datasource.Packages, facts: readPackages},
	deflatedPayload:     {name: "compressed_packets"},
	52:                  {name: "gpu_counter_event", source: datasource.GPUCounters, count: countIfItHas(gpuEventCounters), declare: declareGPUCounters, enqueue: enqueueGPUCounters},
	53:                  {name: "gpu_render_stage_event", source: datasource.RenderStages, count: countIfItHas(stageID), enqueue: enqueueRenderStage},
	56:                  {name: "heap_graph", source: datasource.HeapDump, count: countHeapGraph, declare: declareHeapGraph},
	57:                  {name: "graphics_frame_event", source: datasource.GraphicsFrame, enqueue: extendBounds},
	60:                  {name: "track_descriptor", count: countDescriptor, declare: declareTrack, apply: applyTrackDescriptor},
	symbolsPayload:      {name: "module_symbols", facts: readSymbols},
	63:                  {name: "gpu_log", isUnread: true, enqueue: forSQL(held(applyGPULog))},
	javaNamesPayload:    {name: "deobfuscation_mapping", facts: readJavaNames},
	65:                  {name: "vulkan_api_event", isUnread: true, enqueue: forSQL(held(applyVulkanCall))},
	66:                  {name: "perf_sample", source: datasource.Perf, count: countSample, enqueue: enqueueSample},
	67:                  {name: "cpu_info", source: datasource.SystemInfo, declare: listCPUs},
	68:                  {name: "smaps_packet", enqueue: extendBounds},
	serviceEventPayload: {name: "service_event"},
	70:                  {name: "initial_display_state", source: datasource.PolledState, apply: applyDisplayState},
	71:                  {name: "gpu_mem_total_event", source: datasource.GPUMemory, apply: applyGPUMemory},
	72:                  {name: "extension_descriptor", isUnread: true, declare: declareArgumentTypes},
	timelinePayload:     {name: "frame_timeline_event", source: datasource.FrameTimeline, count: countFrame, apply: applyTimelineEvent},
	77:                  {name: "android_energy_estimation_breakdown", source: datasource.Power, enqueue: extendBounds},
	83:                  {name: "android_game_intervention_list", isUnread: true, declare: listGames},
	84:                  {name: "statsd_atom", source: datasource.Statsd, enqueue: enqueueAtoms},
	86:                  {name: "android_system_property", isUnread: true, enqueue: forSQL(held(applyProperties))},
	88:                  {name: "network_packet", isUnread: true, enqueue: forSQL(enqueuePacket)},
	92:                  {name: "network_packet_bundle", isUnread: true, enqueue: forSQL(enqueuePacketBundle)},
	89:                  {name: "trace_uuid", facts: readUUID},
	91:                  {name: "entity_state_residency", source: datasource.Power, enqueue: forSQL(held(applyResidency))},
	113:                 {name: "clone_snapshot_trigger", count: countTrigger, enqueue: forSQL(held(applyTrigger))},
	115:                 {name: "kernel_wakelock_data", isUnread: true, enqueue: extendBounds},
	118:                 {name: "generic_kernel_cpu_freq_event", isUnread: true, enqueue: forSQL(held(frequencyOf(trace.CPUFrequencyKind, "cpufreq")))},
	119:                 {name: "cpu_per_uid_data", isUnread: true, enqueue: forSQL(enqueueUIDTimes)},
	127:                 {name: "android_aflags", isUnread: true, declare: listFlags},
	129:                 {name: "generic_gpu_frequency_event", isUnread: true, enqueue: forSQL(held(frequencyOf(gpuFrequencyKind, "gpufreq")))},
	zstdPayload:         {name: "zstd_compressed_packets"},
}

// forSQL reads a packet only for SQL. A report takes no more than its time.
func forSQL(enqueue func(*reader, timedPacket)) func(*reader, timedPacket) {
	return func(r *reader, p timedPacket) {
		if extendBounds(r, p); !r.builder.Options.Corrected {
			enqueue(r, p)
		}
	}
}

// held is for an enqueue that only waits for the packet's time.
func held(apply applyFunc) func(*reader, timedPacket) {
	return func(r *reader, p timedPacket) { r.push(r.importer.hold(p.time, apply, p.payload)) }
}

// row returns an empty one for a kind that the table lacks.
func (k payloadKind) row() *packetRow {
	if int(k) >= len(packets) {
		k = 0
	}
	return &packets[k]
}

func (k payloadKind) isKnown() bool { return k.row().name != "" && !k.row().isUnread }
