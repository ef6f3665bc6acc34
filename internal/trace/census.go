package trace

import (
	"cmp"
	"slices"
	"strings"
)

// Names of data sources, as in a config and in Contents.Records.
const (
	FtraceSource        = "linux.ftrace"
	ProcessStatsSource  = "linux.process_stats"
	SysStatsSource      = "linux.sys_stats"
	SystemInfoSource    = "linux.system_info"
	PerfSource          = "linux.perf"
	PowerSource         = "android.power"
	LogSource           = "android.log"
	PackagesSource      = "android.packages_list"
	PolledStateSource   = "android.polled_state"
	HeapprofdSource     = "android.heapprofd"
	HeapDumpSource      = "android.java_hprof"
	GPUMemorySource     = "android.gpu.memory"
	TimelineSource      = "android.surfaceflinger.frametimeline"
	GraphicsFrameSource = "android.surfaceflinger.frame"
	GPUCountersSource   = "gpu.counters"
	RenderStagesSource  = "gpu.renderstages"
	TrackEventSource    = "track_event"
)

// source returns the data source that writes a kind of packet, or "".
func (k payloadKind) source() string {
	switch k {
	case ftracePayload:
		return FtraceSource
	case processTreePayload, processStatsPayload:
		return ProcessStatsSource
	case sysStatsPayload:
		return SysStatsSource
	case cpuInfoPayload:
		return SystemInfoSource
	case perfSamplePayload:
		return PerfSource
	case batteryPayload, powerRailsPayload, energyEstimatePayload, stateResidencyPayload:
		return PowerSource
	case logPayload:
		return LogSource
	case packagesPayload:
		return PackagesSource
	case displayStatePayload:
		return PolledStateSource
	case heapProfilePayload:
		return HeapprofdSource
	case heapGraphPayload:
		return HeapDumpSource
	case gpuMemoryPayload:
		return GPUMemorySource
	case timelinePayload:
		return TimelineSource
	case graphicsFramePayload:
		return GraphicsFrameSource
	case gpuCountersPayload:
		return GPUCountersSource
	case renderStagePayload:
		return RenderStagesSource
	case trackEventPayload:
		return TrackEventSource
	}
	return ""
}

func (k payloadKind) isKnown() bool {
	switch k {
	case clockSnapshotPayload, configPayload, ftraceStatsPayload, traceStatsPayload, syncMarkerPayload,
		legacyProcessPayload, legacyThreadPayload, systemInfoPayload, triggerPayload, deflatedPayload,
		trackDescriptorPayload, smapsPayload, serviceEventPayload, uuidPayload, snapshotTriggerPayload, zstdPayload:
		return true
	}
	return k.source() != ""
}

// census counts what a trace holds, in file order. Its memory depends on the number of thread ids,
// not of events.
type census struct {
	trace            *Trace
	span, sampleGaps extent
	places           idMap // one more than a tid's place in tasks
	tasks            []task
	packages         map[string]bool
	events           int64 // of ftrace
	// openHeapDumps has, by pid, the places in Trace.HeapDumps of those that are being written.
	openHeapDumps map[int32]int
	lastHeapDump  int
}

// task is what was seen of one thread id. The counts in signs are those of the thread itself, or
// were addressed to it as a process.
type task struct {
	signs   ProcessSigns
	process int32 // its pid, or 0 if unknown
	creator int32 // the thread that cloned it within a process, or 0
}

func newCensus(t *Trace) *census {
	t.Contents.Records = map[string]int64{}
	return &census{trace: t, packages: map[string]bool{}}
}

func (c *census) task(tid int32) *task {
	if place := c.places.get(tid); place != 0 {
		return &c.tasks[place-1]
	}
	return c.newTask(tid)
}

func (c *census) newTask(tid int32) *task {
	c.tasks = append(c.tasks, task{signs: ProcessSigns{PID: tid, UID: NoUID}})
	c.places.set(tid, int32(len(c.tasks)))
	return &c.tasks[len(c.tasks)-1]
}

func (c *census) process(pid int32) *ProcessSigns {
	t := c.task(pid)
	t.process = pid
	return &t.signs
}

func (c *census) countFtrace(events []event, names []string) {
	contents := &c.trace.Contents
	c.events += int64(len(events))
	for i := range events {
		switch e := &events[i]; e.kind {
		case extension:
			c.events--
		case compactSwitch, fullSwitch:
			contents.Switches++
			signs := &c.task(e.tid).signs
			signs.Runs++
			signs.Comm = names[e.name]
		case marker:
			if e.aux != 0 && e.flag != 0 {
				contents.Markers++
				if e.flag != 'E' {
					c.countMarker(e, names)
				}
			}
		case exitTask, freeTask:
			contents.TaskEvents++
		case newTask:
			contents.TaskEvents++
			t := c.task(e.arg)
			t.signs.Comm = names[e.name]
			if e.flag != 0 {
				t.creator = e.tid
			} else {
				t.process = e.arg
			}
		case renameTask:
			contents.TaskEvents++
			c.task(e.arg).signs.Comm = names[e.name]
		}
	}
}

func (c *census) countMarker(e *event, names []string) {
	c.process(e.arg).Markers++
	switch e.flag {
	case 'B':
		c.task(e.tid).process = e.arg
	case 'S':
		if app, ok := strings.CutPrefix(names[e.name], "launching: "); ok {
			c.trace.Contents.Launched = addName(c.trace.Contents.Launched, app)
		}
	}
}

// countPacket notes what a packet holds, and reports whether that is data with a time.
func (c *census) countPacket(p *packet, s *sequence, ts Nanos, clocks *clocks) bool {
	contents := &c.trace.Contents
	records := int64(1)
	switch p.kind {
	case processTreePayload:
		c.readProcessTree(p.payload)
	case processStatsPayload:
		contents.ProcessPolls++
	case timelinePayload:
		c.countFrame(p.payload)
	case perfSamplePayload:
		records = c.countSample(p.payload, ts)
	case heapProfilePayload:
		records = c.countHeapProfile(p.payload, s, ts)
	case heapGraphPayload:
		c.countHeapGraph(p.payload, ts)
	case logPayload:
		records = c.countLogs(p.payload, clocks)
	case gpuCountersPayload, powerRailsPayload: // field 2 has the values; the rest describes them
		m := parse(p.payload)
		records = int64(flagOf(m.has(2)))
	case renderStagePayload: // one without an id only names the stages
		m := parse(p.payload)
		records = int64(flagOf(m.has(1)))
	case batteryPayload:
		records = int64(flagOf(len(p.payload) > 0))
	case trackEventPayload:
		if p.trustedPID != 0 {
			c.process(p.trustedPID).Markers++
		}
	case trackDescriptorPayload:
		c.readDescriptor(p.payload)
	case triggerPayload, snapshotTriggerPayload:
		m := parse(p.payload)
		contents.Triggers = addName(contents.Triggers, m.text(1))
	}
	source := p.kind.source()
	if source != "" && records > 0 {
		contents.Records[source] += records
		return p.kind != processTreePayload && p.kind != logPayload
	}
	if p.kind != 0 && !p.kind.isKnown() && p.sequence != serviceSequence {
		contents.UnknownPackets++
	}
	return false
}

func (c *census) readProcessTree(tree []byte) {
	for entry := range each(tree, 1) {
		m := parse(entry)
		signs := c.process(m.int32(1))
		name, _ := commandLine(&m)
		signs.addName(name)
		if m.has(5) {
			signs.UID = m.int32(5)
		}
	}
	for entry := range each(tree, 2) {
		m := parse(entry)
		c.task(m.int32(1)).process = m.int32(3)
	}
}

// addName keeps a pid's latest names: in a long trace it may be used by many processes.
func (p *ProcessSigns) addName(name string) {
	const limit = 16
	if p.Names = addName(p.Names, name); len(p.Names) > limit {
		p.Names = slices.Delete(p.Names, 0, 1)
	}
}

func (c *census) readDescriptor(descriptor []byte) {
	m := parse(descriptor)
	if process := m.message(3); process.has(1) {
		c.process(process.int32(1)).addName(process.text(6))
	}
}

func (c *census) countFrame(payload []byte) {
	if m := parse(payload); m.has(actualSurfaceFrame) {
		frame := m.message(actualSurfaceFrame)
		c.process(frame.int32(4)).Frames++
	}
}

func (c *census) countSample(payload []byte, ts Nanos) (samples int64) {
	const queueFull, guardrail = 3, 1
	m, loss := parse(payload), &c.trace.Loss
	if m.uint(17) > 0 || m.uint(18) == queueFull {
		c.sampleGaps.include(ts)
	}
	if !isSample(&m) {
		producer := m.message(19)
		loss.SamplesLost += m.uint(17)
		loss.ProfilerStopped = loss.ProfilerStopped || producer.uint(1) == guardrail
		return 0
	}
	if m.uint(18) == queueFull {
		loss.SamplesSkipped++
	}
	signs := c.process(m.int32(2))
	signs.Samples++
	if m.has(4) {
		signs.Stacks++
	}
	return 1
}

func (c *census) countLogs(payload []byte, clocks *clocks) (lines int64) {
	for entry := range each(payload, 1) {
		lines++
		line := parse(entry)
		if _, ok := clocks.convert(realtimeClock, line.int(5)); !ok {
			c.trace.Loss.Unplaced++
		}
	}
	m := parse(payload)
	if stats := m.message(2); stats.has(2) {
		c.trace.Loss.LogsFailed = stats.uint(2)
	}
	return lines
}

func (c *census) readPackages(list []byte) {
	for entry := range each(list, 1) {
		m := parse(entry)
		if name := m.text(1); !c.packages[name] {
			c.packages[name] = true
			c.trace.Contents.Records[PackagesSource]++
			c.trace.Packages = append(c.trace.Packages, Package{name, m.int32(2), m.int(5), m.bool(3), m.bool(4)})
		}
	}
}

// finish credits each thread's runs to its process, and lists the processes. A thread whose process
// is unknown may be a main thread, so it is listed as one.
func (c *census) finish() {
	contents := &c.trace.Contents
	contents.Span, c.trace.Loss.SampleGapSpan = c.span.Span, c.sampleGaps.Span
	if c.events > 0 {
		contents.Records[FtraceSource] = c.events
	}
	for i := range len(c.tasks) {
		if pid := c.processOf(c.tasks[i]); pid != 0 && pid != c.tasks[i].signs.PID {
			runs := c.tasks[i].signs.Runs
			c.process(pid).Runs += runs
		}
	}
	for _, t := range c.tasks {
		isThread := t.creator != 0 && t.process == 0 || t.process != 0 && t.process != t.signs.PID
		if t.signs.PID != 0 && (!isThread || len(t.signs.Names) > 0) {
			contents.Processes = append(contents.Processes, t.signs)
		}
	}
	slices.SortFunc(contents.Processes, func(a, b ProcessSigns) int { return cmp.Compare(a.PID, b.PID) })
}

// processOf follows a thread's creators until one's process is known.
func (c *census) processOf(t task) int32 {
	const maxSteps = 8
	for step := 0; t.process == 0 && t.creator != 0 && step < maxSteps; step++ {
		t = *c.task(t.creator)
	}
	return t.process
}
