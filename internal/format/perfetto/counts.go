package perfetto

import (
	"cmp"
	"regexp"
	"slices"
	"sync"

	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/model/trace"
)

// add notes what a packet holds, and reports whether that is data.
func (c *inventory) add(row *packetRow, p timedPacket) bool {
	records := int64(1)
	if row.count != nil {
		records = row.count(c, p)
	}
	if row.source != "" && records > 0 {
		c.trace.Contents.Records[row.source] += records
		return true
	}
	if p.kind != 0 && (row.name == "" || row.isUnread) && p.sequence != serviceSequence {
		c.trace.Contents.UnknownPackets++
		c.trace.Contents.Skip(cmp.Or(row.name, "other")+" packets", 1)
	}
	return false
}

// countIfItHas is for the packets that, without a certain field, only describe those to come.
func countIfItHas(field uint) func(*inventory, timedPacket) int64 {
	return func(_ *inventory, p timedPacket) int64 {
		m := parse(p.payload)
		return int64(flagOf(m.has(field)))
	}
}

func countUnlessEmpty(_ *inventory, p timedPacket) int64 { return int64(flagOf(len(p.payload) > 0)) }

func countProcessStats(c *inventory, _ timedPacket) int64 {
	c.trace.Contents.ProcessPolls++
	return 1
}

func countTrackEvent(c *inventory, p timedPacket) int64 {
	countSkippedParts(&c.trace.Contents, p.payload)
	if p.trustedPID != 0 {
		c.process(p.trustedPID).Markers++
	}
	return 1
}

func countProcessTree(c *inventory, p timedPacket) int64 {
	for entry := range each(p.payload, treeProcesses) {
		m := parse(entry)
		signs := c.process(m.int32(listedPID))
		name, _ := commandLine(&m)
		addProcessName(signs, name)
		if m.has(listedUID) {
			signs.UID = m.int32(listedUID)
		}
	}
	for entry := range each(p.payload, treeThreads) {
		m := parse(entry)
		thread := c.task(m.int32(listedThreadTID))
		thread.process = m.int32(listedThreadPID)
		if thread.signs.Comm == "" { // without scheduling, nothing else names it
			thread.signs.Comm = m.text(listedThreadName)
		}
	}
	return 1
}

// addProcessName keeps a pid's latest names: in a long trace it may be used by many processes.
func addProcessName(p *trace.ProcessSigns, name string) {
	const limit = 16
	p.Names = addName(p.Names, name)
	if len(p.Names) > limit {
		p.Names = slices.Delete(p.Names, 0, 1)
	}
}

func countDescriptor(c *inventory, p timedPacket) int64 {
	m := parse(p.payload)
	if process := m.message(trackProcess); process.has(processPID) {
		addProcessName(c.process(process.int32(processPID)), process.text(processName))
	}
	return 1
}

func countFrame(c *inventory, p timedPacket) int64 {
	if m := parse(p.payload); m.has(actualSurfaceFrame) {
		frame := m.message(actualSurfaceFrame)
		signs := c.process(frame.int32(surfacePID))
		signs.Frames++
		if signs.Window == "" {
			signs.Window = packageOfLayer(frame.bytes(surfaceLayer))
		}
	}
	return 1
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

func countSample(c *inventory, p timedPacket) (samples int64) {
	const queueFull, guardrail = 3, 1
	m, loss := parse(p.payload), &c.trace.Loss
	if m.uint(sampleRecordsLost) > 0 || m.uint(sampleSkipReason) == queueFull {
		c.sampleGaps.include(p.time)
	}
	if !isSample(&m) {
		producer := m.message(sampleProducerEvent)
		loss.SamplesLost += m.uint(sampleRecordsLost)
		loss.ProfilerStopped = loss.ProfilerStopped || producer.uint(producerStopReason) == guardrail
		return 0
	}
	if m.uint(sampleSkipReason) == queueFull {
		loss.SamplesSkipped++
	}
	signs := c.process(m.int32(samplePID))
	signs.Samples++
	if m.has(sampleCallstack) {
		signs.Stacks++
	}
	return 1
}

func countLogs(c *inventory, p timedPacket) (lines int64) {
	for entry := range each(p.payload, logLines) {
		lines++
		line := parse(entry)
		if _, ok := c.clocks.convert(realtimeClock, line.int(lineTime)); !ok {
			c.trace.Loss.Unplaced++
		}
	}
	m := parse(p.payload)
	if stats := m.message(logStats); stats.has(logStatsFailed) {
		c.trace.Loss.LogsFailed = stats.uint(logStatsFailed)
	}
	return lines
}

func readPackages(r *reader, p *packet) {
	c := r.inventory
	for entry := range each(p.payload, listPackages) {
		m := parse(entry)
		if name := m.text(packageName); !c.packages[name] {
			c.packages[name] = true
			c.trace.Contents.Records[datasource.Packages]++
			c.trace.Packages = append(c.trace.Packages, trace.Package{
				Name: name, UID: m.int32(packageUID), VersionCode: m.int(packageVersion),
				Debuggable: m.bool(packageDebuggable), Profileable: m.bool(packageProfileable),
			})
		}
	}
}
