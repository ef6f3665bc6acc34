package trace

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const simulatorFingerprint = "capture/simulator"

// readFacts reads a packet if it describes the trace as a whole, and reports whether it did.
func (r *reader) readFacts(p *packet) bool {
	t := r.trace
	switch p.kind {
	case clockSnapshotPayload:
		r.clocks.readSnapshot(p.payload, p.sequence)
	case configPayload:
		t.Config = bytes.Clone(p.payload)
		t.Setup = readSetup(p.payload)
	case systemInfoPayload:
		t.Device.read(p.payload)
		t.Simulated = strings.HasPrefix(t.Device.Fingerprint, simulatorFingerprint)
	case packagesPayload:
		r.census.readPackages(p.payload)
	case uuidPayload:
		m := parse(p.payload)
		hex := fmt.Sprintf("%016x%016x", m.uint(1), m.uint(2))
		t.UUID = strings.Join([]string{hex[:8], hex[8:12], hex[12:16], hex[16:20], hex[20:]}, "-")
	case traceStatsPayload:
		t.Loss.readTraceStats(p.payload)
		t.Loss.CountedUntil = max(r.serviceTime, r.census.span.End)
	case ftraceStatsPayload:
		r.readFtraceStats(p.payload)
	case syncMarkerPayload:
		t.Contents.FromService = true
	default:
		return false
	}
	return true
}

func (d *Device) read(systemInfo []byte) {
	m := parse(systemInfo)
	kernel := m.message(1)
	for _, f := range []struct {
		to   *string
		text string
	}{
		{&d.System, kernel.text(1)}, {&d.KernelRelease, kernel.text(3)}, {&d.Machine, kernel.text(4)},
		{&d.Fingerprint, m.text(2)}, {&d.PerfettoVersion, m.text(4)}, {&d.SoC, m.text(9)}, {&d.Manufacturer, m.text(14)},
	} {
		if f.text != "" {
			*f.to = f.text
		}
	}
	d.CPUs = max(d.CPUs, int(m.int32(8)))
	if m.has(5) {
		d.SDK = int(m.int32(5))
	} else if d.SDK == 0 {
		d.SDK = sdkOf(d.Fingerprint)
	}
}

// sdkOf infers the API level from a fingerprint such as "google/oriole/oriole:12/SD1A…". Devices
// state theirs from Android 12 on.
func sdkOf(fingerprint string) int {
	_, rest, _ := strings.Cut(fingerprint, ":")
	release, _, isFingerprint := strings.Cut(rest, "/")
	if !isFingerprint {
		return 0
	}
	majorText, minor, _ := strings.Cut(release, ".")
	major, _ := strconv.Atoi(majorText)
	pointRelease := int(flagOf(strings.HasPrefix(minor, "1")))
	switch {
	case major == 5:
		return 21 + pointRelease
	case major == 6:
		return 23
	case major == 7 || major == 8:
		return 24 + 2*(major-7) + pointRelease
	case major >= 9 && major <= 12:
		return major + 19
	case major >= 13 && major < 100:
		return major + 20
	}
	return map[string]int{"P": 28, "Q": 29, "R": 30, "S": 31}[release]
}

// readTraceStats replaces the figures, which are running totals.
func (l *Loss) readTraceStats(stats []byte) {
	const flushFailed = 2
	l.Buffers = nil
	for buffer := range each(stats, 1) {
		m := parse(buffer)
		l.Buffers = append(l.Buffers, BufferStats{
			Size: m.uint(12), BytesWritten: m.uint(1), BytesOverwritten: m.uint(13),
			ChunksOverwritten: m.uint(3), ChunksDiscarded: m.uint(18),
			PatchesFailed: m.uint(6), ABIViolations: m.uint(9), WriterLoss: m.uint(19),
		})
	}
	m := parse(stats)
	l.FlushesFailed, l.FinalFlushFailed = m.uint(14), m.uint(15) == flushFailed
}

func (r *reader) readFtraceStats(stats []byte) {
	const startPhase, endPhase = 1, 2
	// Empty pages are common, and harmless.
	const zeroLengthPage = 12
	m, f, loss := parse(stats), &r.ftrace, &r.trace.Loss
	phase := m.uint(1)
	var lost uint64
	for entry := range each(stats, 2) {
		cpu := parse(entry)
		count := cpu.uint(3) + cpu.uint(4) + cpu.uint(8)
		if phase == startPhase {
			put(&f.lostAtStart, cpu.uint(1), count)
		} else if before, ok := f.lostAtStart[cpu.uint(1)]; ok && count > before {
			lost += count - before
		}
	}
	switch phase {
	case startPhase:
		loss.FtraceStarted = true
		f.keepsOldEvents = f.keepsOldEvents || m.bool(8)
	case endPhase:
		loss.FtraceEnded = true
		loss.KernelEvents = max(loss.KernelEvents, lost)
	}
	if text := strings.TrimSpace(m.text(5)); text != "" {
		loss.AtraceErrors = text
	}
	for name := range each(stats, 6) {
		loss.UnknownEvents = addName(loss.UnknownEvents, string(name))
	}
	for name := range each(stats, 7) {
		loss.FailedEvents = addName(loss.FailedEvents, string(name))
	}
	codes := slices.DeleteFunc(appendInts(nil, stats, 9), func(code uint64) bool { return code == zeroLengthPage })
	loss.FtraceParseErrors = max(loss.FtraceParseErrors, len(codes))
}

// addName adds a name to a short list of distinct ones. No real trace comes near the limit.
func addName(names []string, name string) []string {
	const limit = 1000
	if name == "" || len(names) >= limit || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}
