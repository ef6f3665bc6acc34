package perfetto

import (
	"cmp"
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

var (
	renderStageKind = trace.SliceKind("gpu_render_stage", trace.GPUScope)
	vulkanKind      = trace.SliceKind("vulkan_events", trace.GPUScope)
	gpuLogKind      = trace.SliceKind("gpu_log", trace.GPUScope)
)

// Fields of GpuRenderStageEvent.
const (
	stageQueue          = 3
	stageKind           = 4
	stageContext        = 5
	stageExtras         = 6
	stageSpecifications = 7
	stageTarget         = 8
	stagePass           = 9
	stageSubmission     = 10
	stageGPU            = 11
	stageCommands       = 12
	stageQueueIID       = 13
	stageKindIID        = 14
	stageSubpasses      = 15
	stagePassInstance   = 16
	stageName           = 17
	stageNameIID        = 20
)

// label names a queue or a stage.
type label struct{ name, description string }

// renderStages has the labels that older drivers list once, by their numbers.
type renderStages struct {
	queues, stages []label
	// unnamed has the first track of each queue that was used before it was listed.
	unnamed map[uint64]trace.TrackID
	// objectNames are those that apps gave to Vulkan's objects.
	objectNames map[vulkanObject]string
}

// vulkanObject is a handle of one of the kinds in VkObjectType.
type vulkanObject struct{ kind, handle uint64 }

func enqueueRenderStage(r *reader, p timedPacket) {
	m, tables := parse(p.payload), p.state.tables
	switch {
	case !r.builder.Options.Corrected:
		r.push(r.importer.hold(p.time, func(b *importer, ts trace.Nanos, payload []byte) { b.addRenderStage(ts, parse(payload), tables) }, p.payload))
	case m.has(stageID): // a report takes only its time
		r.push(event{ts: p.time, kind: boundingPacket})
		r.push(event{ts: p.time + m.int(stageDuration), kind: boundingPacket})
	default:
		r.push(event{ts: p.time, kind: ignoredPacket})
	}
}

func appendLabels(labels []label, specifications []byte, number uint64) []label {
	for entry := range each(specifications, number) {
		m := parse(entry)
		labels = append(labels, label{m.text(1), m.text(2)})
	}
	return labels
}

// labelOf finds an event's queue or stage, by the field that refers to an interned one or else by its number.
func labelOf(m *message, tables *internTables, iid uint, number uint64, listed []label, unknown string) label {
	const name, description = 2, 3
	if m.has(iid) {
		interned := parse(tables.entries[internKey{internedStages, m.uint(iid)}])
		return label{interned.text(name), interned.text(description)}
	}
	if number < uint64(len(listed)) {
		return listed[number]
	}
	return label{name: fmt.Sprintf(unknown, number)}
}

func (s *renderStages) listQueues(t *trace.Trace, queues []label) {
	s.queues = queues
	for number, queue := range queues {
		if track, ok := s.unnamed[uint64(number)]; ok {
			t.Tracks[track].Name, t.Tracks[track].Description = queue.name, queue.description
			delete(s.unnamed, uint64(number))
		}
	}
}

func (b *importer) addRenderStage(ts trace.Nanos, m message, tables *internTables) {
	const listedContext, listedQueues, listedStages, contextPID = 1, 2, 3, 2
	known, specifications := &b.gpu.renderStages, m.message(stageSpecifications)
	if queues := appendLabels(nil, specifications.data, listedQueues); queues != nil {
		known.listQueues(b.Trace, queues)
	}
	known.stages = appendLabels(known.stages, specifications.data, listedStages)
	queueID := uint64(uint32(m.uint(stageQueue)))
	queue := labelOf(&m, tables, stageQueueIID, queueID, known.queues, "Unknown GPU Queue %d")
	if !m.has(stageID) || m.has(stageQueueIID) && queue.name == "" {
		return
	}
	stage := labelOf(&m, tables, stageKindIID, m.uint(stageKind), known.stages, "render stage(%d)")
	lanes := b.Slices.Lanes(renderStageKind, m.int32(stageGPU), b.Intern(queue.name))
	lanes.Describe = func(track trace.TrackID, _ int) {
		b.Trace.Tracks[track].Description = queue.description
		if _, ok := known.unnamed[queueID]; !ok && !m.has(stageQueueIID) && queueID >= uint64(len(known.queues)) {
			lookup.Put(&known.unnamed, queueID, track)
		}
	}
	name := cmp.Or(string(tables.bytes(internedEventNames, m.uint(stageNameIID))), m.text(stageName), stage.name)
	slice := b.Slices.AddOnLane(ts, max(0, m.int(stageDuration)), lanes, b.Intern(name), trace.NoCategory)
	if stage.description != "" {
		b.Args.Values(slice, trace.TextValue("description", stage.description))
	}
	if instance := m.uint(stagePassInstance); instance != 0 {
		b.Args.Values(slice, trace.TextValue("correlation_id", fmt.Sprint("rp:#", instance)))
	}
	for entry := range each(m.data, stageExtras) {
		extra := parse(entry)
		b.Args.Values(slice, trace.TextValue(extra.text(pairKey), extra.text(pairValue)))
	}
	context := specifications.message(listedContext)
	if interned, ok := tables.entries[internKey{internedGraphicsContexts, m.uint(stageContext)}]; ok {
		context = parse(interned)
	}
	b.Args.Values(slice, handle("context_id", m.uint(stageContext)), handle("render_target", m.uint(stageTarget)), handle("render_pass", m.uint(stagePass)),
		handle("command_buffer", m.uint(stageCommands)), trace.Value{Key: "submission_id", Number: m.int(stageSubmission)},
		handle("hw_queue_id", cmp.Or(m.uint(stageQueueIID), queueID)), trace.Value{Key: "upid", Number: int64(b.Tasks.Process(context.int32(contextPID)))})
	const commandBuffer, renderPass, framebuffer = 6, 18, 24
	named := func(key string, kind uint64, number uint) {
		if name, ok := known.objectNames[vulkanObject{kind, m.uint(number)}]; ok {
			b.Args.Values(slice, trace.TextValue(key, name))
		}
	}
	named("render_target_name", framebuffer, stageTarget)
	named("render_pass_name", renderPass, stagePass)
	named("command_buffer_name", commandBuffer, stageCommands)
	var subpasses []string
	for i, mask := range appendInts(nil, m.data, stageSubpasses) {
		for ; mask != 0; mask &= mask - 1 {
			subpasses = append(subpasses, strconv.Itoa(64*i+bits.TrailingZeros64(mask)))
		}
	}
	if subpasses != nil {
		b.Args.Values(slice, trace.TextValue("render_subpasses", strings.Join(subpasses, ",")))
	}
}

func handle(key string, value uint64) trace.Value {
	return trace.Value{Key: key, Kind: trace.UintArg, Number: int64(value)}
}

// applyVulkanCall reads the naming of an object, or a submission to a queue.
func applyVulkanCall(b *importer, ts trace.Nanos, payload []byte) {
	const naming, objectType, object, objectName = 1, 3, 4, 5
	const submit, duration, pid, tid, buffers, submission = 2, 1, 2, 3, 5, 6
	call := parse(payload)
	if m := call.message(naming); call.has(naming) {
		lookup.Put(&b.gpu.renderStages.objectNames, vulkanObject{m.uint(objectType), m.uint(object)}, m.text(objectName))
	}
	if m := call.message(submit); call.has(submit) {
		slice := b.Slices.Add(ts, max(0, m.int(duration)), b.Tracks.Get(vulkanKind, 0, b.Intern("Vulkan Events")), b.Intern("vkQueueSubmit"), trace.NoCategory)
		b.Args.Values(slice, trace.Value{Key: "pid", Number: m.int(pid)}, trace.Value{Key: "tid", Number: m.int(tid)})
		for i, buffer := range appendInts(nil, m.data, buffers) {
			if i == 0 {
				b.Args.Values(slice, handle("command_buffer", buffer))
			}
			b.Args.Values(slice, handle(fmt.Sprintf("command_buffers[%d]", i), buffer))
		}
		b.Args.Values(slice, trace.Value{Key: "submission_id", Number: m.int(submission)})
	}
}

func applyGPULog(b *importer, ts trace.Nanos, payload []byte) {
	const severity, tag, text = 1, 2, 3
	m := parse(payload)
	name := cmp.Or(nameAt(m.uint(severity)+1, "UNSPECIFIED", "VERBOSE", "DEBUG", "INFO", "WARNING", "ERROR"), "UNKNOWN_SEVERITY")
	slice := b.Slices.Add(ts, 0, b.Tracks.Get(gpuLogKind, 0, b.Intern("GPU Log")), b.Intern(name), trace.NoCategory)
	b.Args.Values(slice, trace.TextValue("tag", m.text(tag)), trace.TextValue("message", m.text(text)))
}
