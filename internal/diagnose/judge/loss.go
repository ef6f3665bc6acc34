package judge

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/problem"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/model/trace"
)

// lossJudge reports data that was recorded and is gone.
type lossJudge struct {
	recording
	*findings
	whole *wholeTime
}

func (j lossJudge) judgeLoss() {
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

// addScattered notes a loss that may lie anywhere in the trace.
func (j lossJudge) addScattered(id, message, remedy string) {
	j.whole.isScattered = true
	j.add(lost, id, message, remedy)
}

// reachedFileLimit reports that the service stopped writing because the next packet would not fit.
func (j lossJudge) reachedFileLimit() bool {
	const largestPacket = 512 << 10
	limit := j.Setup.MaxFileBytes
	slack := min(limit/2, largestPacket)
	if j.request.Interrupted != "" { // it is known to have ended early, so a small file is no mere copy cut short
		slack = largestPacket
	}
	return limit > 0 && j.Contents.Disabled == 0 && j.Contents.FileBytes >= limit-slack
}

func (j lossJudge) judgeEnding() {
	endsEarly := func(id, message, remedy string) { j.add(lost, id, message+j.whole.keepUntilCut(), remedy) }
	switch {
	case j.reachedFileLimit():
		limit := units.Bytes(j.Setup.MaxFileBytes).Binary()
		endsEarly(problem.FileLimit, fmt.Sprintf("The capture ended when the file reached its limit of %s.", limit),
			"Free space on the device, raise max_file_size_bytes, "+
				"or record less with a shorter --time or fewer presets.")
	case j.request.Interrupted != "":
		endsEarly(problem.Interrupted, fmt.Sprintf("The capture ended early: %s.", sentencePart(j.request.Interrupted)), "")
	case j.CutOff:
		endsEarly(problem.CutOff, "The file is cut off; it was read up to the cut.", copyRemedy)
	case j.lacksEnding():
		endsEarly(problem.CutOff, "The file lacks its ending: perfetto was killed, or the file was copied too early.",
			copyRemedy)
	case j.probes().died():
		endsEarly(problem.ProbesCrashed, "Ftrace stops long before the capture does: traced_probes probably crashed.",
			crashRemedy)
	}
	if n := j.Loss.Damaged; n > 0 {
		j.addScattered(problem.Damaged,
			fmt.Sprintf("The file is damaged in %s, which had to be skipped.", units.Count(n, "place")), copyRemedy)
	}
	if j.Loss.SeizedForBugreport {
		j.addScattered(problem.Seized, "A bug report took the trace's data.",
			"Look for it in the bug report, or remove bugreport_score from the config.")
	}
	if n := j.Loss.Unplaced; n > 0 {
		j.addScattered(problem.UnknownClock, "The time of "+units.Count(n, "event")+" is unknown: "+
			"the device's clock was set back, or the trace has no snapshot of it.",
			"Record again, without disable_clock_snapshotting in the config.")
	}
}

// judgeBuffer reports whether a buffer was too small.
func (j lossJudge) judgeBuffer(i int, stats trace.BufferStats) bool {
	if stats.ChunksOverwritten == 0 && stats.BytesOverwritten == 0 && stats.ChunksDiscarded == 0 {
		return false
	}
	var sources []string
	name := fmt.Sprintf("The %s buffer", units.Bytes(stats.Size).Binary())
	if i < len(j.Setup.Buffers) && len(j.Setup.Buffers[i].Sources) > 0 {
		sources = j.Setup.Buffers[i].Sources
		name += " of " + list(sources)
	}
	writesEvents := func(source string) bool { return datasource.Lookup(source).Output != datasource.Metadata }
	hasEvents := sources == nil || slices.ContainsFunc(sources, writesEvents)
	hasFtrace := sources == nil || slices.Contains(sources, datasource.Ftrace)
	span := j.Contents.Span
	if hasFtrace && j.Loss.Ftrace.End != 0 {
		span = j.Loss.Ftrace
	}
	overwritten := units.Bytes(stats.BytesOverwritten).Binary() + " of " + units.Bytes(stats.BytesWritten).Binary()
	ringRemedy := fmt.Sprintf("To keep it all, use --buffer %s, or record without --ring.",
		bufferFlag(stats.BytesWritten))
	isWithin := func(g trace.Gap) bool { return g.Start >= span.Start && !g.Restarted }
	isAsked := func(source string) bool { return !j.isOptional(source) }
	isMeantToWrap := j.Setup.AwaitsEvent && stats.ChunksDiscarded == 0
	switch {
	case !hasEvents && isMeantToWrap: // the names are stated anew every few seconds
	case isMeantToWrap && !slices.ContainsFunc(j.Loss.Gaps, isWithin):
		j.judgeRing(span.Start, hasFtrace)
	case sources != nil && !slices.ContainsFunc(sources, isAsked):
		j.tolerate(problem.BufferOverrun, "Some call stacks were lost, since their buffer was full.")
	case !hasEvents:
		j.add(lost, problem.MetadataLost, name+" overflowed, so some processes may lack their names.",
			"Raise that buffer's size_kb in a config (-c).")
	case stats.ChunksDiscarded > 0:
		needed := j.sizeForWholeCapture(stats.Size, span.End)
		j.add(lost, problem.BufferFull,
			name+" filled up, and the rest of the capture was discarded."+j.whole.keepUntil(span.End),
			fmt.Sprintf("Use --buffer %s, or a shorter --time.", bufferFlag(needed)))
	case j.Setup.Streams:
		j.addScattered(problem.BufferOverrun,
			name+" filled faster than it was written to the file, and "+overwritten+" was lost, leaving gaps.",
			fmt.Sprintf("Use --buffer %s, or fewer presets.", bufferFlag(4*stats.Size)))
	case slices.ContainsFunc(j.Loss.Gaps, isWithin):
		// traced may write a ring to its file once before the end. judgeGaps says what is whole.
		j.add(lost, problem.RingWrapped, name+" wrapped around, and "+overwritten+" was overwritten.", ringRemedy)
	default:
		kept := j.whole.keep(trace.Span{Start: span.Start, End: math.MaxInt64})
		j.add(lost, problem.RingWrapped, name+" wrapped around, and the first "+overwritten+" was overwritten."+kept,
			ringRemedy)
	}
	return true
}

// sizeForWholeCapture scales a buffer that filled at a given time to the length of the capture.
func (j lossJudge) sizeForWholeCapture(size uint64, filledAt trace.Nanos) uint64 {
	factor := 4.0
	held, all := filledAt-j.whole.origin(), j.Contents.Disabled-j.whole.origin()
	if held > 0 && all > held {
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
func (j lossJudge) judgeWriters() {
	loss := &j.Loss
	var dropped uint64
	for _, stats := range loss.Buffers {
		dropped += stats.PatchesFailed + stats.ABIViolations + stats.WriterLoss
	}
	if n := max(dropped, uint64(loss.SequenceGaps)); n > 0 {
		j.addScattered(problem.PacketsLost, "Data was lost in "+units.Count(n, "place")+
			" between its source and the tracing service, which could not keep up.",
			"Record less: fewer presets or -e events.")
	}
	const slowRemedy = "A frozen or very busy app is the usual cause. Raise flush_timeout_ms in a config (-c)."
	switch {
	case loss.FinalFlushFailed || j.request.FinalFlushFailed:
		j.add(lost, problem.FlushFailed,
			"A data source did not hand over its last data in time, so the end of the capture may be missing.",
			slowRemedy)
	case loss.FlushesFailed > 0:
		j.add(lost, problem.FlushFailed,
			fmt.Sprintf("A data source did not hand over its data in time (%s), so some may be missing.",
				units.Count(loss.FlushesFailed, "time")), slowRemedy)
	}
}

func (j lossJudge) judgeKernelLoss() {
	loss := &j.Loss
	if loss.KernelEvents > 0 || loss.KernelGaps > 0 {
		what := "events"
		if loss.KernelEvents > 0 {
			what = units.Count(loss.KernelEvents, "event")
		}
		j.add(lost, problem.FtraceOverrun,
			"The kernel's ftrace buffer overran, and lost "+what+"."+j.whole.keepOutside(loss.KernelGapSpan),
			"Record fewer presets or -e events, or raise ftrace_config's buffer_size_kb in a config (-c).")
	}
	if loss.FtraceParseErrors > 0 {
		j.addScattered(problem.FtraceUnreadable,
			"The device could not decode some of the kernel's ftrace data. The Perfetto UI refuses such a trace.",
			"This is a fault of the kernel or of its Perfetto; try --sideload.")
	}
}

func (j lossJudge) judgeSampleLoss() {
	loss := &j.Loss
	taken := uint64(j.Contents.Records[datasource.Perf])
	if n := loss.SamplesLost + loss.SamplesSkipped; n > 0 {
		share := 100 * float64(n) / float64(taken+loss.SamplesLost)
		message := fmt.Sprintf("The CPU profiler could not keep up, and lost %s (%.0f%%).",
			units.Count(n, "sample"), share)
		if j.isOptional(datasource.Perf) {
			j.tolerate(problem.SamplesLost, message)
			return
		}
		j.add(lost, problem.SamplesLost, message+j.whole.keepOutside(loss.SampleGapSpan),
			"Sample less: name one app with --app, or lower the frequency or raise ring_buffer_pages in a config (-c).")
	}
	const stopped = "The CPU profiler stopped early, on reaching its memory limit."
	if loss.ProfilerStopped && j.isOptional(datasource.Perf) {
		j.tolerate(problem.ProfilerStopped, stopped)
	} else if loss.ProfilerStopped {
		j.addScattered(problem.ProfilerStopped, stopped,
			"Name one app with --app, or raise max_daemon_memory_kb in a config (-c).")
	}
}

func (j lossJudge) judgeHeapLoss() {
	for _, trouble := range []struct {
		has                 func(trace.HeapProfile) bool
		id, message, remedy string
	}{
		{func(p trace.HeapProfile) bool { return p.BufferOverran }, problem.HeapOverrun,
			"The heap profile of %s ends early: it allocated faster than heapprofd could follow.",
			"Raise shmem_size_bytes or sampling_interval_bytes, or set block_client, in a config (-c)."},
		{func(p trace.HeapProfile) bool { return p.BufferCorrupted || p.ClientError && !p.BufferOverran },
			problem.HeapError, "The heap profile of %s ends early: the profiler failed inside the process.",
			"Record again, with a larger sampling_interval_bytes in a config (-c)."},
		{func(p trace.HeapProfile) bool { return p.HitGuardrail }, problem.HeapGuardrail,
			"The heap profile of %s ends early: heapprofd reached its CPU or memory limit.",
			"Raise sampling_interval_bytes in a config (-c)."},
		{func(p trace.HeapProfile) bool { return p.RejectedConcurrent }, problem.HeapRejected,
			"The heap of %s was not profiled: another session was already profiling it.",
			"Stop that session; `capture doctor` lists the sessions."},
		{func(p trace.HeapProfile) bool { return !p.Whole }, problem.HeapUnfinished,
			"The last heap dump of %s is unfinished, and was left out.", bufferRemedy},
	} {
		var names []string
		for _, profile := range j.HeapProfiles {
			name := processName(j.Trace, profile.PID)
			if trouble.has(profile) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		if len(names) > 0 {
			j.addScattered(trouble.id, fmt.Sprintf(trouble.message, list(names)), trouble.remedy)
		}
	}
	if j.Loss.HeapPacketsLost > 0 {
		j.addScattered(problem.HeapPacketsLost,
			"Parts of the heap profile are missing, so its totals are too low.", bufferRemedy)
	}
	for _, dump := range j.HeapDumps {
		if !dump.Whole {
			j.add(lost, problem.HeapDumpUnfinished,
				fmt.Sprintf("The Java heap dump of %s is unfinished.", processName(j.Trace, dump.PID)),
				"Use a larger --buffer, and a longer --time.")
		}
	}
}

func processName(t *trace.Trace, pid int32) string {
	if p := t.Contents.Process(pid); p != nil && len(p.Names) > 0 {
		return p.Names[len(p.Names)-1]
	}
	return fmt.Sprintf("process %d", pid)
}
