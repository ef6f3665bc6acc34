package perfetto

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

const simulatorFingerprint = "capture/simulator"

func readClockSnapshot(r *reader, p *packet) {
	readings := r.clocks.readSnapshot(p.payload, p.sequence)
	boot := slices.IndexFunc(readings, func(in reading) bool { return in.clock == bootClock })
	monotonic := slices.IndexFunc(readings, func(in reading) bool { return in.clock == monotonicClock })
	if boot < 0 || monotonic < 0 || p.sequence > serviceSequence || r.clocks.primary != bootClock {
		return
	}
	// The monotonic clock stands still in suspend.
	ts, awake := readings[boot].nanos(), readings[monotonic].nanos()
	contents := &r.trace.Contents
	read := trace.ClockReading{TS: ts, Suspended: ts - awake}
	if wall := slices.IndexFunc(readings, func(in reading) bool { return in.clock == realtimeClock }); wall >= 0 {
		read.Realtime = readings[wall].nanos()
	}
	contents.ClockReadings = append(contents.ClockReadings, read)
}

func readConfig(r *reader, p *packet) {
	r.trace.Config = bytes.Clone(p.payload)
	r.trace.Setup = readSetup(p.payload)
}

func readSyncMarker(r *reader, _ *packet) { r.trace.Contents.FromService = true }

func readUUID(r *reader, p *packet) {
	m := parse(p.payload)
	r.trace.UUID = formatUUID(m.uint(uuidHigh), m.uint(uuidLow))
}

func formatUUID(high, low uint64) string {
	hex := fmt.Sprintf("%016x%016x", high, low)
	return strings.Join([]string{hex[:8], hex[8:12], hex[12:16], hex[16:20], hex[20:]}, "-")
}

func readSystemInfo(r *reader, p *packet) {
	m, d := parse(p.payload), &r.trace.Device
	kernel := m.message(systemKernel)
	for _, f := range []struct {
		to   *string
		text string
	}{
		{&d.System, kernel.text(kernelSystem)}, {&d.KernelRelease, kernel.text(kernelRelease)}, {&d.Machine, kernel.text(kernelMachine)},
		{&d.Fingerprint, m.text(systemFingerprint)}, {&d.PerfettoVersion, m.text(systemVersion)},
		{&d.SoC, m.text(systemSoC)}, {&d.Manufacturer, m.text(systemManufacturer)},
	} {
		if f.text != "" {
			*f.to = f.text
		}
	}
	r.trace.Simulated = strings.HasPrefix(d.Fingerprint, simulatorFingerprint)
	d.CPUs = max(d.CPUs, int(m.int32(systemCPUs)))
	if m.has(systemSDK) {
		d.SDK = int(m.int32(systemSDK))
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
func readTraceStats(r *reader, p *packet) {
	const flushFailed = 2
	stats, l := p.payload, &r.trace.Loss
	l.CountedUntil = max(r.serviceTime, r.inventory.span.End)
	l.Buffers = nil
	for buffer := range each(stats, statsBuffers) {
		m := parse(buffer)
		l.Buffers = append(l.Buffers, trace.BufferStats{
			Size: m.uint(bufferSize), BytesWritten: m.uint(bufferBytesWritten), BytesOverwritten: m.uint(bufferBytesOverwritten),
			ChunksOverwritten: m.uint(bufferChunksOverwritten), ChunksDiscarded: m.uint(bufferChunksDiscarded),
			PatchesFailed: m.uint(bufferPatchesFailed), ABIViolations: m.uint(bufferABIViolations), WriterLoss: m.uint(bufferWriterLoss),
		})
	}
	m := parse(stats)
	l.FlushesFailed, l.FinalFlushFailed = m.uint(statsFlushesFailed), m.uint(statsFinalFlush) == flushFailed
}

func readFtraceStats(r *reader, p *packet) {
	const startPhase, endPhase = 1, 2
	stats := p.payload
	m, f, loss := parse(stats), &r.ftrace, &r.trace.Loss
	phase := m.uint(ftraceStatsPhase)
	var lost uint64
	for entry := range each(stats, ftraceStatsCPUs) {
		cpu := parse(entry)
		count := cpu.uint(cpuStatsOverrun) + cpu.uint(cpuStatsCommitOverrun) + cpu.uint(cpuStatsDropped)
		if phase == startPhase {
			lookup.Put(&f.lostAtStart, cpu.uint(cpuStatsCPU), count)
		} else if before, ok := f.lostAtStart[cpu.uint(cpuStatsCPU)]; ok && count > before {
			lost += count - before
		}
	}
	switch phase {
	case startPhase:
		loss.FtraceStarted = true
		f.keepsOldEvents = f.keepsOldEvents || m.bool(ftraceStatsKeepsBuffer)
	case endPhase:
		loss.FtraceEnded = true
		loss.KernelEvents = max(loss.KernelEvents, lost)
	}
	if text := strings.TrimSpace(m.text(ftraceStatsAtraceErrors)); text != "" {
		loss.AtraceErrors = text
	}
	for name := range each(stats, ftraceStatsUnknownEvents) {
		loss.UnknownEvents = addName(loss.UnknownEvents, string(name))
	}
	for name := range each(stats, ftraceStatsFailedEvents) {
		loss.FailedEvents = addName(loss.FailedEvents, string(name))
	}
	codes := slices.DeleteFunc(appendInts(nil, stats, ftraceStatsParseErrors), func(code uint64) bool { return code == zeroLengthPage })
	loss.FtraceParseErrors = max(loss.FtraceParseErrors, len(codes))
}

// zeroLengthPage is the one error in parsing ftrace that is common, and harmless.
const zeroLengthPage = 12

// addName adds a name to a short list of distinct ones. No real trace comes near the limit.
func addName(names []string, name string) []string {
	const limit = 1000
	if name == "" || len(names) >= limit || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}
