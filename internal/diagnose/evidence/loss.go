package evidence

import (
	"slices"

	"github.com/capture/capture/internal/diagnose/problem"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/verdict"
)

// All is every kind.
const All = ^Kinds(0)

// Losses says which figures a trace's lost data may have altered.
type Losses struct {
	Verdict verdict.Verdict
	// Trace is nil if only the verdict is left.
	Trace *trace.Trace
}

// Spoiler gives the id of a problem that touches evidence of these kinds within a span, or "". A nil
// span is the whole capture, and no kind stands for ftrace.
func (l Losses) Spoiler(of Kinds, span *trace.Span) string {
	whole := l.Verdict.Whole
	// Whole does not allow for a sampler that nobody asked for.
	if span != nil && whole != nil && (of&CPUSamples == 0 || len(l.Verdict.Tolerated) == 0) && span.Start >= whole.StartNS && span.End <= whole.EndNS {
		return ""
	}
	sources := l.sourcesOf(of)
	for _, problem := range slices.Concat(l.Verdict.Problems, l.Verdict.Tolerated) {
		if slices.ContainsFunc(sources, func(source string) bool { return l.touches(problem.ID, source, span) }) {
			return problem.ID
		}
	}
	return ""
}

func (l Losses) sourcesOf(of Kinds) (sources []string) {
	frames := []string{datasource.FrameTimeline}
	if l.Trace == nil || l.Trace.Timeline.Len() == 0 {
		frames = append(frames, datasource.Ftrace)
	}
	rest := of
	for kind, own := range map[Kinds][]string{
		Threads | MainThreads: nil, Frames: frames, Log: {datasource.Log}, CPUSamples: {datasource.Perf}, NativeHeap | JavaHeap: {datasource.Heapprofd},
		Memory: {datasource.Ftrace, datasource.ProcessStats, datasource.SysStats}, GPU: {datasource.Ftrace, datasource.GPUCounters}, Power: {datasource.Power},
		HeapDump: {datasource.HeapDump},
	} {
		if of&kind != 0 {
			sources, rest = append(sources, own...), rest&^kind
		}
	}
	if rest != 0 || len(sources) == 0 {
		sources = append(sources, datasource.Ftrace)
	}
	return sources
}

func (l Losses) touches(id, source string, span *trace.Span) bool {
	switch id {
	case problem.CutOff, problem.Damaged, problem.FileLimit, problem.Interrupted, problem.Joined, problem.PacketsLost, problem.Seized, problem.UnknownClock:
		return true
	case problem.FlushFailed:
		const unflushed = 1e9
		return span == nil || span.End > l.Trace.Span.End-unflushed
	case problem.BufferFull, problem.BufferOverrun, problem.RingWrapped:
		return l.Trace == nil || overflowed(l.Trace, source)
	case problem.FtraceGap:
		return source == datasource.Ftrace && (span == nil ||
			slices.ContainsFunc(l.Verdict.Gaps, func(gap verdict.Span) bool { return gap.StartNS < span.End && gap.EndNS > span.Start }))
	case problem.FtraceOverrun, problem.FtraceUnreadable:
		return source == datasource.Ftrace
	case problem.ProbesCrashed:
		return slices.Contains([]string{datasource.Ftrace, datasource.ProcessStats, datasource.SysStats, datasource.Log, datasource.Power}, source)
	case problem.SamplesLost, problem.ProfilerStopped:
		return source == datasource.Perf
	case problem.HeapOverrun, problem.HeapError, problem.HeapGuardrail, problem.HeapUnfinished, problem.HeapPacketsLost:
		return source == datasource.Heapprofd
	case problem.HeapDumpUnfinished:
		return source == datasource.HeapDump
	}
	return false // what never came leaves its figures absent
}

// overflowed reports whether the buffer that took a source's data, or may have, was too small.
func overflowed(t *trace.Trace, source string) bool {
	for i, stats := range t.Loss.Buffers {
		isIts := i >= len(t.Setup.Buffers) || slices.Contains(t.Setup.Buffers[i].Sources, source)
		if isIts && stats.ChunksOverwritten+stats.BytesOverwritten+stats.ChunksDiscarded > 0 {
			return true
		}
	}
	return false
}
