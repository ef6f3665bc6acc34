package trace

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/capture/capture/internal/datasource"
)

// source returns the data source that writes a kind of packet, or "".
func (k payloadKind) source() string {
	switch k {
	case ftracePayload:
		return datasource.Ftrace
	case processTreePayload, processStatsPayload:
		return datasource.ProcessStats
	case sysStatsPayload:
		return datasource.SysStats
	case cpuInfoPayload:
		return datasource.SystemInfo
	case perfSamplePayload:
		return datasource.Perf
	case batteryPayload, powerRailsPayload, energyEstimatePayload, stateResidencyPayload:
		return datasource.Power
	case logPayload:
		return datasource.Log
	case packagesPayload:
		return datasource.Packages
	case displayStatePayload:
		return datasource.PolledState
	case heapProfilePayload:
		return datasource.Heapprofd
	case heapGraphPayload:
		return datasource.HeapDump
	case gpuMemoryPayload:
		return datasource.GPUMemory
	case timelinePayload:
		return datasource.FrameTimeline
	case graphicsFramePayload:
		return datasource.GraphicsFrame
	case gpuCountersPayload:
		return datasource.GPUCounters
	case renderStagePayload:
		return datasource.RenderStages
	case trackEventPayload:
		return datasource.TrackEvent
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
			contents.Sleeps += int64(e.previousState() & uint16(Sleeping))
			contents.Blocks += int64(flagOf(e.previousState()&uint16(Uninterruptible) != 0))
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
		signs := c.process(frame.int32(4))
		if signs.Frames++; signs.Window == "" {
			signs.Window = packageOfLayer(frame.bytes(5))
		}
	}
}

// activityLayer matches the layers that an activity's own process draws. The system draws those
// that only mention it, such as "Splash Screen PACKAGE" and "Surface(name=PACKAGE/CLASS)".
var activityLayer = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:TX - )?(?:[0-9a-f]{1,8} )?(?:VRI-|SurfaceView\[|SurfaceView - )?(\w+(?:\.\w+)+)/`)
})

func packageOfLayer(layer []byte) string {
	if match := activityLayer().FindSubmatch(layer); match != nil {
		return string(match[1])
	}
	return ""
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
			c.trace.Contents.Records[datasource.Packages]++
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
		contents.Records[datasource.Ftrace] = c.events
	}
	for i := range len(c.tasks) {
		if signs := &c.tasks[i].signs; strings.HasPrefix(signs.Comm, "binder:") || strings.HasPrefix(signs.Comm, "Binder:") {
			contents.BinderRuns += signs.Runs
		}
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
