package perfetto

import (
	"math"
	"slices"

	"github.com/capture/capture/internal/model/trace"
)

// extent is a Span that grows to include the times that it is shown.
type extent struct {
	trace.Span
	isSet bool
}

func (e *extent) include(ts trace.Nanos) {
	if !e.isSet {
		*e = extent{trace.Span{Start: ts, End: ts}, true}
	}
	e.Start, e.End = min(e.Start, ts), max(e.End, ts)
}

// ftraceState is what the reader remembers about ftrace from one bundle to the next.
type ftraceState struct {
	cpus []cpuHistory
	// allCPUsFrom is the time from which every CPU's events are in the trace.
	allCPUsFrom trace.Nanos
	// keepsOldEvents is preserve_ftrace_buffer: events from before the session count.
	keepsOldEvents bool
	lastClockTS    trace.Nanos
	gaps           extent
	coverage       coverage
	// lostAtStart has each CPU's count of lost events when the session began.
	lostAtStart map[uint64]uint64
	numbers     eventSet
}

type cpuHistory struct {
	hasBundle bool
	events    extent
}

func (f *ftraceState) finish(loss *trace.Loss) {
	loss.KernelGapSpan = f.gaps.Span
	if stretches := f.coverage.stretches; len(stretches) > 0 {
		loss.FtraceFirst = stretches[0].Start
	}
	whole, hasEvents := trace.Span{Start: f.allCPUsFrom, End: math.MaxInt64}, false
	for _, cpu := range f.cpus {
		if cpu.events.isSet {
			hasEvents, whole.End = true, min(whole.End, cpu.events.End)
			loss.FtraceLast = max(loss.FtraceLast, cpu.events.End)
			if f.allCPUsFrom == 0 {
				whole.Start = max(whole.Start, cpu.events.Start)
			}
		}
	}
	if hasEvents {
		loss.Ftrace = whole
	}
}

// clockOfBundle returns the clock of a bundle's events, and takes in the snapshot that it may carry.
func (r *reader) clockOfBundle(in *bundle, sequence uint32) clockID {
	const unspecified, global, local, monotonicRaw = 0, 2, 3, 4 // FtraceClock
	var clock clockID
	switch in.clock {
	case unspecified:
		return bootClock
	case global, local:
		clock = clockOf(firstPrivateClock, sequence)
	case monotonicRaw:
		clock = monotonicRawClock
	default:
		return 0
	}
	if in.clockTS != 0 && (in.clockTS != r.ftrace.lastClockTS || r.clocks.byID[clock] == nil) {
		r.ftrace.lastClockTS = in.clockTS
		r.clocks.add(reading{clock: clock, value: in.clockTS, unit: 1}, reading{clock: bootClock, value: in.bootTS, unit: 1})
	}
	return clock
}

func (r *reader) readBundle(in *bundle, b *block, sequenceID uint32, s *sequence) {
	if !in.isValid {
		return
	}
	clock := r.clockOfBundle(in, sequenceID)
	if switches := in.streams[switchStream]; r.excerpt != nil {
		if clock != r.clocks.primary { // their times would not compare with those of the markers
			switches.to = switches.from
		}
		r.excerpt.noteSwitches(b.events[switches.from:switches.to])
	}
	var times extent
	for stream, positions := range in.streams {
		events := b.events[positions.from:positions.to]
		if clock != r.clocks.primary || stream == otherStream && in.hasGPUWork {
			events = r.convertTimes(events, clock)
		}
		if len(events) == 0 {
			continue
		}
		r.clocks.isFixed = true
		times.include(events[0].ts)
		times.include(events[len(events)-1].ts)
		r.ftrace.coverage.addEvents(events, sequenceID)
		r.inventory.countFtrace(events, b.names.texts)
		if r.importer != nil {
			if r.excerpt != nil {
				events = r.excerpt.take(in.cpu, stream, events, b.names.texts, func(some []event) {
					r.resolveNames(some, b.names.ids, s)
				})
			}
			if r.resolveNames(events, b.names.ids, s); len(b.payloads) > 0 {
				r.importer.ftrace.raw.keep(events, b.payloads, in.cpu, s)
			}
			if stream == otherStream && r.builder.Options.Corrected {
				r.keepRuns(events, in, b)
			}
			r.sorter.push(r.sorter.cpuQueue(in.cpu, stream), events...)
		}
	}
	r.trace.Contents.Events |= in.kinds
	r.inventory.events += int64(in.dropped.to - in.dropped.from)
	r.ftrace.numbers.add(&in.numbers)
	r.noteBundle(in, clock, times)
}

// convertTimes puts events on the trace's clock, and drops those for which that fails.
func (r *reader) convertTimes(events []event, usualClock clockID) []event {
	const unplaced = math.MinInt64
	clock := usualClock
	for i := range slices.Backward(events) { // so that an extension follows its event
		e := &events[i]
		if e.kind == gpuWork {
			clock = monotonicRawClock
		} else if e.kind != extension {
			clock = usualClock
		}
		var ok bool
		if e.ts, ok = r.clocks.convert(clock, e.ts); !ok {
			e.ts = unplaced
			r.trace.Loss.Unplaced += int64(flagOf(e.kind != extension))
		}
	}
	return slices.DeleteFunc(events, func(e event) bool { return e.ts == unplaced })
}

// resolveNames replaces the decoder's numbers for strings with the trace's.
func (r *reader) resolveNames(events []event, ids []trace.StringID, s *sequence) {
	for i := range events {
		e := &events[i]
		if e.name >= 0 {
			e.name = ids[e.name]
		} else {
			e.name = s.tables.stringID(r.builder, internedKernelSymbols, uint64(-e.name))
		}
	}
}

// noteBundle keeps track of the time that each CPU's bundles cover.
func (r *reader) noteBundle(in *bundle, clock clockID, times extent) {
	f := &r.ftrace
	for len(f.cpus) <= int(in.cpu) {
		f.cpus = append(f.cpus, cpuHistory{})
	}
	cpu := &f.cpus[in.cpu]
	if !cpu.hasBundle && in.knowsPreviousEnd {
		if ts, ok := r.clocks.convert(clock, in.previousEnd); ok {
			f.allCPUsFrom = max(f.allCPUsFrom, ts)
		}
	}
	cpu.hasBundle = true
	if in.followsLoss {
		r.trace.Loss.KernelGaps++
		if cpu.events.isSet {
			f.gaps.include(cpu.events.End)
		} else if started := r.trace.Contents.Started; started != 0 {
			f.gaps.include(started)
		}
		if times.isSet {
			f.gaps.include(times.Start)
		}
	}
	if times.isSet {
		cpu.events.include(times.Start)
		cpu.events.include(times.End)
		r.inventory.span.include(max(times.Start, min(times.End, r.trace.Contents.Started)))
		r.inventory.span.include(times.End)
	}
}
