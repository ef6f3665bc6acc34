package judge

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/model/trace"
)

// judgeFile reports the faults that a file of any format may have. They leave no part of it sure.
func (j *judge) judgeFile() {
	if j.Loss.Corrupt {
		j.add(lost, "damaged", "The file is damaged: its compressed data is invalid or fails its checksum, "+
			"so anything in it may be wrong or missing.", "Copy it again from where it came.")
	}
	if j.isJoined() {
		j.add(lost, "joined", fmt.Sprintf("The file joins %s. Their events are mixed, and some may be lost or counted twice.",
			units.Count(j.Contents.Sessions, "recording")), "Analyze each of the original files by itself.")
	}
}

func (j *judge) isJoined() bool { return j.Contents.Sessions > 1 }

func (j *judge) judgeLoss() {
	if j.Loss.Corrupt || j.isJoined() { // its account of its own losses cannot be relied on
		return
	}
	j.judgeEnding()
	isExplained := false
	for i, stats := range j.Loss.Buffers {
		isExplained = j.judgeBuffer(i, stats) || isExplained
	}
	if !isExplained { // a full buffer also breaks packets and sequences
		j.judgeWriters()
	}
	j.judgeGaps()
	j.judgeStatistics()
	j.judgeKernelLoss()
	j.judgeSampleLoss()
	j.judgeHeapLoss()
}

// origin is when recording began.
func (j *judge) origin() trace.Nanos {
	if j.Contents.Started != 0 {
		return j.Contents.Started
	}
	return j.Contents.Span.Start
}

// at writes a time as a report does, from the start of the trace.
func (j *judge) at(ts trace.Nanos) string { return seconds(ts - j.Span.Start) }

func seconds(dur trace.Nanos) string { return fmt.Sprintf("%.2f s", float64(max(0, dur))/1e9) }

// keep narrows the time that is whole, and returns a sentence about what one loss has left.
func (j *judge) keep(s trace.Span) string {
	s = trace.Span{Start: max(s.Start, j.origin(), j.Contents.Span.Start), End: min(s.End, j.Contents.Span.End)}
	j.hasLoss = true
	j.whole = trace.Span{Start: max(j.whole.Start, s.Start), End: min(j.whole.End, s.End)}
	if s.Dur() <= 0 || j.Loss.Damaged > 0 { // damage may lie anywhere
		return ""
	}
	const noticeable = 1e8
	whole := fmt.Sprintf(" It is whole from %s to %s", j.at(s.Start), j.at(s.End))
	if gone := j.Span.Start - j.origin(); gone >= noticeable {
		return fmt.Sprintf("%s, counted from the first event that is left, which came %s into the capture.", whole, seconds(gone))
	}
	return whole + "."
}

func (j *judge) keepUntil(end trace.Nanos) string { return j.keep(trace.Span{End: end}) }

// keepOutside says when a span of losses was, and keeps its longer side.
func (j *judge) keepOutside(gaps trace.Span) string {
	if gaps.End == 0 {
		j.isScattered = true
		return ""
	}
	when := fmt.Sprintf(" That was between %s and %s.", j.at(gaps.Start), j.at(gaps.End))
	if j.at(gaps.Start) == j.at(gaps.End) {
		when = fmt.Sprintf(" That was at %s.", j.at(gaps.Start))
	}
	return when + j.keepLongerSide(gaps)
}

func (j *judge) keepLongerSide(gaps trace.Span) string {
	if gaps.Start-j.origin() >= j.Contents.Span.End-gaps.End {
		return j.keepUntil(gaps.Start)
	}
	return j.keep(trace.Span{Start: gaps.End, End: math.MaxInt64})
}

// lastWholeTime is where a trace that stops short stops for the first of its CPUs.
func (j *judge) lastWholeTime() trace.Nanos {
	if j.Loss.Ftrace.End != 0 {
		return j.Loss.Ftrace.End
	}
	return j.Contents.Span.End
}

// lacksEnding reports that the file stops between two packets, before those that the service writes
// last: the session's end in a file that it streams to, and statistics in any other.
func (j *judge) lacksEnding() bool {
	c := &j.Contents
	return c.FromService && c.Started != 0 && (len(j.Loss.Buffers) == 0 || j.Setup.Streams && c.Disabled == 0)
}

func (j *judge) endsEarly() bool { return j.CutOff || j.lacksEnding() || j.request.Interrupted != "" }

// reachedFileLimit reports that the service stopped writing because the next packet would not fit.
func (j *judge) reachedFileLimit() bool {
	const largestPacket = 512 << 10
	limit := j.Setup.MaxFileBytes
	slack := min(limit/2, largestPacket)
	if j.request.Interrupted != "" { // it is known to have ended early, so a small file is no mere copy cut short
		slack = largestPacket
	}
	return limit > 0 && j.Contents.Disabled == 0 && j.Contents.FileBytes >= limit-slack
}

func (j *judge) judgeEnding() {
	const again = "Copy it from the device again, if it is still there."
	switch {
	case j.reachedFileLimit():
		j.add(lost, "file_limit", fmt.Sprintf("The capture ended when the file reached its limit of %s.", units.Bytes(j.Setup.MaxFileBytes).Binary())+
			j.keepUntil(j.lastWholeTime()), "Free space on the device, raise max_file_size_bytes, or record less with a shorter --time or fewer presets.")
	case j.request.Interrupted != "":
		j.add(lost, "interrupted", fmt.Sprintf("The capture ended early: %s.", sentencePart(j.request.Interrupted))+j.keepUntil(j.lastWholeTime()), "")
	case j.CutOff:
		j.add(lost, "cut_off", "The file is cut off; it was read up to the cut."+j.keepUntil(j.lastWholeTime()), again)
	case j.lacksEnding():
		j.add(lost, "cut_off", "The file lacks its ending: perfetto was killed, or the file was copied too early."+j.keepUntil(j.lastWholeTime()), again)
	case j.probesDied():
		j.add(lost, "probes_crashed", "Ftrace stops long before the capture does: traced_probes probably crashed."+j.keepUntil(j.lastWholeTime()),
			"Record again. `adb logcat -b crash` may say why.")
	}
	if n := j.Loss.Damaged; n > 0 {
		j.isScattered = true
		j.add(lost, "damaged", fmt.Sprintf("The file is damaged in %s, which had to be skipped.", units.Count(n, "place")), again)
	}
	if j.Loss.SeizedForBugreport {
		j.isScattered = true
		j.add(lost, "seized", "A bug report took the trace's data.", "Look for it in the bug report, or remove bugreport_score from the config.")
	}
	if n := j.Loss.Unplaced; n > 0 {
		j.isScattered = true
		j.add(lost, "unknown_clock", fmt.Sprintf("The time of %s is unknown: the device's clock was set back, or the trace has no snapshot of it.", units.Count(n, "event")),
			"Record again, without disable_clock_snapshotting in the config.")
	}
}

// judgeBuffer reports whether a buffer was too small.
func (j *judge) judgeBuffer(i int, stats trace.BufferStats) bool {
	if stats.ChunksOverwritten == 0 && stats.BytesOverwritten == 0 && stats.ChunksDiscarded == 0 {
		return false
	}
	var sources []string
	name := fmt.Sprintf("The %s buffer", units.Bytes(stats.Size).Binary())
	if i < len(j.Setup.Buffers) && len(j.Setup.Buffers[i].Sources) > 0 {
		sources = j.Setup.Buffers[i].Sources
		name += " of " + list(sources)
	}
	hasEvents := sources == nil || slices.ContainsFunc(sources, func(s string) bool { return datasource.Lookup(s).Output != datasource.Metadata })
	span := j.Contents.Span
	if j.Loss.Ftrace.End != 0 && (sources == nil || slices.Contains(sources, datasource.Ftrace)) {
		span = j.Loss.Ftrace
	}
	switch {
	case !hasEvents:
		j.add(lost, "metadata_lost", name+" overflowed, so some processes may lack their names.", "Raise that buffer's size_kb in a config (-c).")
	case stats.ChunksDiscarded > 0:
		j.add(lost, "buffer_full", name+" filled up, and the rest of the capture was discarded."+j.keepUntil(span.End),
			fmt.Sprintf("Use --buffer %s, or a shorter --time.", bufferFlag(j.sizeForWholeCapture(stats.Size, span.End))))
	case j.Setup.Streams:
		j.isScattered = true
		j.add(lost, "buffer_overrun", fmt.Sprintf("%s filled faster than it was written to the file, and %s of %s was lost, leaving gaps.",
			name, units.Bytes(stats.BytesOverwritten).Binary(), units.Bytes(stats.BytesWritten).Binary()),
			fmt.Sprintf("Use --buffer %s, or fewer presets.", bufferFlag(4*stats.Size)))
	case slices.ContainsFunc(j.Loss.Gaps, func(g trace.Gap) bool { return g.Start >= span.Start && !g.Restarted }):
		// traced may write a ring to its file once before the end. judgeGaps says what is whole.
		j.add(lost, "ring_wrapped", fmt.Sprintf("%s wrapped around, and %s of %s was overwritten.",
			name, units.Bytes(stats.BytesOverwritten).Binary(), units.Bytes(stats.BytesWritten).Binary()),
			fmt.Sprintf("To keep it all, use --buffer %s, or record without --ring.", bufferFlag(stats.BytesWritten)))
	default:
		j.add(lost, "ring_wrapped", fmt.Sprintf("%s wrapped around, and the first %s of %s was overwritten.",
			name, units.Bytes(stats.BytesOverwritten).Binary(), units.Bytes(stats.BytesWritten).Binary())+j.keep(trace.Span{Start: span.Start, End: math.MaxInt64}),
			fmt.Sprintf("To keep it all, use --buffer %s, or record without --ring.", bufferFlag(stats.BytesWritten)))
	}
	return true
}

// sizeForWholeCapture scales a buffer that filled at a given time to the length of the capture.
func (j *judge) sizeForWholeCapture(size uint64, filledAt trace.Nanos) uint64 {
	factor := 4.0
	if held, all := filledAt-j.origin(), j.Contents.Disabled-j.origin(); held > 0 && all > held {
		factor = float64(all) / float64(held)
	}
	return uint64(min(float64(size)*factor, math.MaxUint32))
}

// bufferFlag writes a value for --buffer with room to spare for the given size.
func bufferFlag(bytes uint64) string {
	const largestMB = 2048
	return fmt.Sprintf("%dmb", min(uint64(1)<<bits.Len64((bytes+bytes/8)>>20), largestMB))
}

// judgeWriters reports loss between the data sources and the service.
func (j *judge) judgeWriters() {
	loss := &j.Loss
	var dropped uint64
	for _, stats := range loss.Buffers {
		dropped += stats.PatchesFailed + stats.ABIViolations + stats.WriterLoss
	}
	if n := max(dropped, uint64(loss.SequenceGaps)); n > 0 {
		j.isScattered = true
		j.add(lost, "packets_lost", fmt.Sprintf("Data was lost in %s between its source and the tracing service, which could not keep up.", units.Count(n, "place")),
			"Record less: fewer presets or -e events.")
	}
	const slowRemedy = "A frozen or very busy app is the usual cause. Raise flush_timeout_ms in a config (-c)."
	switch {
	case loss.FinalFlushFailed || j.request.FinalFlushFailed:
		j.add(lost, "flush_failed", "A data source did not hand over its last data in time, so the end of the capture may be missing.", slowRemedy)
	case loss.FlushesFailed > 0:
		j.add(lost, "flush_failed", fmt.Sprintf("A data source did not hand over its data in time (%s), so some may be missing.",
			units.Count(loss.FlushesFailed, "time")), slowRemedy)
	}
}

func (j *judge) judgeKernelLoss() {
	loss := &j.Loss
	if loss.KernelEvents > 0 || loss.KernelGaps > 0 {
		what := "events"
		if loss.KernelEvents > 0 {
			what = units.Count(loss.KernelEvents, "event")
		}
		j.add(lost, "ftrace_overrun", fmt.Sprintf("The kernel's ftrace buffer overran, and lost %s.", what)+j.keepOutside(loss.KernelGapSpan),
			"Record fewer presets or -e events, or raise ftrace_config's buffer_size_kb in a config (-c).")
	}
	if loss.FtraceParseErrors > 0 {
		j.isScattered = true
		j.add(lost, "ftrace_unreadable", "The device could not decode some of the kernel's ftrace data. The Perfetto UI refuses such a trace.",
			"This is a fault of the kernel or of its Perfetto; try --sideload.")
	}
}

func (j *judge) judgeSampleLoss() {
	loss := &j.Loss
	taken := uint64(j.Contents.Records[datasource.Perf])
	if n := loss.SamplesLost + loss.SamplesSkipped; n > 0 {
		share := 100 * float64(n) / float64(taken+loss.SamplesLost)
		remedy := "Sample less: name one app with --app, or lower the frequency or raise ring_buffer_pages in a config (-c)."
		j.add(lost, "samples_lost", fmt.Sprintf("The CPU profiler could not keep up, and lost %s (%.0f%%).", units.Count(n, "sample"), share)+
			j.keepOutside(loss.SampleGapSpan), remedy)
	}
	if loss.ProfilerStopped {
		j.isScattered = true
		j.add(lost, "profiler_stopped", "The CPU profiler stopped early, on reaching its memory limit.",
			"Name one app with --app, or raise max_daemon_memory_kb in a config (-c).")
	}
}

func (j *judge) judgeHeapLoss() {
	for _, trouble := range []struct {
		has                 func(trace.HeapProfile) bool
		id, message, remedy string
	}{
		{func(p trace.HeapProfile) bool { return p.BufferOverran }, "heap_overrun",
			"The heap profile of %s ends early: it allocated faster than heapprofd could follow.",
			"Raise shmem_size_bytes or sampling_interval_bytes, or set block_client, in a config (-c)."},
		{func(p trace.HeapProfile) bool { return p.BufferCorrupted || p.ClientError && !p.BufferOverran }, "heap_error",
			"The heap profile of %s ends early: the profiler failed inside the process.", "Record again, with a larger sampling_interval_bytes in a config (-c)."},
		{func(p trace.HeapProfile) bool { return p.HitGuardrail }, "heap_guardrail",
			"The heap profile of %s ends early: heapprofd reached its CPU or memory limit.", "Raise sampling_interval_bytes in a config (-c)."},
		{func(p trace.HeapProfile) bool { return p.RejectedConcurrent }, "heap_rejected",
			"The heap of %s was not profiled: another session was already profiling it.", "Stop that session; `capture doctor` lists the sessions."},
		{func(p trace.HeapProfile) bool { return !p.Whole }, "heap_unfinished",
			"The last heap dump of %s is unfinished, and was left out.", "Use a larger --buffer."},
	} {
		var names []string
		for _, profile := range j.HeapProfiles {
			if name := j.processName(profile.PID); trouble.has(profile) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		if len(names) > 0 {
			j.isScattered = true
			j.add(lost, trouble.id, fmt.Sprintf(trouble.message, list(names)), trouble.remedy)
		}
	}
	if j.Loss.HeapPacketsLost > 0 {
		j.isScattered = true
		j.add(lost, "heap_packets_lost", "Parts of the heap profile are missing, so its totals are too low.", "Use a larger --buffer.")
	}
	for _, dump := range j.HeapDumps {
		if !dump.Whole {
			j.add(lost, "heap_dump_unfinished", fmt.Sprintf("The Java heap dump of %s is unfinished.", j.processName(dump.PID)),
				"Use a larger --buffer, and a longer --time.")
		}
	}
}

func (j *judge) processName(pid int32) string {
	if p := j.Contents.Process(pid); p != nil && len(p.Names) > 0 {
		return p.Names[len(p.Names)-1]
	}
	return fmt.Sprintf("process %d", pid)
}
