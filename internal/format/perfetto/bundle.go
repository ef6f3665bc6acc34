package perfetto

import (
	"slices"

	"github.com/capture/capture/internal/model/trace"
)

// maxCPUs is trace_processor's limit. Bundles of higher CPUs are skipped.
const maxCPUs = 1024

// The three streams of a CPU's events, each of which is in time order.
const (
	switchStream = iota
	wakingStream
	otherStream
	streamsPerCPU
)

// bundle is a decoded FtraceEventBundle. Its times are still on its own clock.
type bundle struct {
	// streams are ranges of the block's events.
	streams [streamsPerCPU]struct{ from, to int }
	// firstMarker is that of its runs in the block's markers, and dropped a range of the block's.
	firstMarker int
	dropped     struct{ from, to int }
	cpu         uint16
	isValid     bool
	// followsLoss says that the kernel lost events just before these.
	followsLoss bool
	// hasGPUWork says that some events are on another clock than the rest.
	hasGPUWork bool
	kinds      trace.EventKinds
	// numbers are those of its events, for SQL.
	numbers eventSet

	clock            uint64
	clockTS, bootTS  trace.Nanos // one moment on both clocks, if given
	previousEnd      trace.Nanos
	knowsPreviousEnd bool
}

// decodeBundle takes the events last, since condensing them needs the switches.
func (d *decoder) decodeBundle(b []byte) bundle {
	const eventTag = bundleEvent<<3 | byte(bytesType)
	out := &d.bundle
	*out = bundle{}
	var compact []byte
	for i := 0; i < len(b); {
		for i+1 < len(b) && b[i] == eventTag && b[i+1] < 0x80 {
			i += 2 + int(b[i+1])
		}
		if i >= len(b) {
			d.block.damaged += int(flagOf(i > len(b)))
			break
		}
		var tag, value uint64
		switch tag, value, i = field(b, i); {
		case tag == bundleCompactSched<<3|bytesType:
			compact = tail(b, value, i)
		case i == malformed:
			d.block.damaged++
		case tag&7 == varintType:
			out.setField(tag>>3, value)
		}
	}
	d.compact.split(compact, d)
	d.appendSwitches(out)
	d.appendWakings(out)
	out.streams[otherStream].from = len(d.block.events)
	d.startCondensing(out)
	for i := 0; i < len(b); {
		if event := shortField(b, i, eventTag); event != nil {
			if i += 2 + len(event); !d.decodeUsualMarker(event) {
				d.decodeFtraceEvent(event)
			}
			continue
		}
		var tag, length uint64
		if tag, length, i = field(b, i); tag == uint64(eventTag) {
			d.decodeFtraceEvent(tail(b, length, i))
		}
	}
	d.stopCondensing(out)
	out.streams[otherStream].to = len(d.block.events)
	return *out
}

func (b *bundle) setField(number, value uint64) {
	switch number {
	case bundleCPU:
		b.cpu, b.isValid = uint16(value), value < maxCPUs
	case bundleLostEvents:
		b.followsLoss = value != 0
	case bundleClock:
		b.clock = value
	case bundleClockTime:
		b.clockTS = trace.Nanos(value)
	case bundleBootTime:
		b.bootTS = trace.Nanos(value)
	case bundleLastRead, bundlePreviousEnd: // the second replaced the first
		if number == bundlePreviousEnd || !b.knowsPreviousEnd {
			b.previousEnd, b.knowsPreviousEnd = trace.Nanos(value), true
		}
	}
}

// Columns of CompactSched, by field number.
const (
	switchTimes     = 1
	switchStates    = 2
	switchPIDs      = 3
	switchPrios     = 4
	commTable       = 5
	switchComms     = 6
	wakingTimes     = 7
	wakingPIDs      = 8
	wakingCPUs      = 9
	wakingPrios     = 10
	wakingComms     = 11
	wakingFlags     = 12
	compactColumns  = 13
	inInterruptBits = 0x18 // of common_flags
)

// compactSched is a decoder's scratch space for a bundle.
type compactSched struct {
	columns [compactColumns][]uint64
	comms   []trace.StringID
}

func (c *compactSched) split(data []byte, d *decoder) {
	c.comms = c.comms[:0]
	for i := range c.columns {
		c.columns[i] = c.columns[i][:0]
	}
	for i := 0; i < len(data); {
		var tag, value uint64
		tag, value, i = field(data, i)
		switch number := tag >> 3; {
		case tag == commTable<<3|bytesType:
			c.comms = append(c.comms, d.name(tail(data, value, i)))
		case number >= compactColumns:
		case tag&7 == bytesType:
			c.columns[number] = appendPacked(c.columns[number], tail(data, value, i))
		default:
			c.columns[number] = append(c.columns[number], value)
		}
	}
}

// rows returns the length of the shortest column, cut at the first bad index in the comms column.
func (c *compactSched) rows(comms int, others ...int) int {
	n := len(c.columns[comms])
	for _, column := range others {
		n = min(n, len(c.columns[column]))
	}
	for i, index := range c.columns[comms][:n] {
		if index >= uint64(len(c.comms)) {
			return i
		}
	}
	return n
}

// grow adds n events to a stream at the end of the block, and returns them to be filled.
func (d *decoder) grow(out *bundle, stream, n int) []event {
	from := len(d.block.events)
	d.block.events = slices.Grow(d.block.events, n)[:from+n]
	out.streams[stream].from, out.streams[stream].to = from, from+n
	return d.block.events[from:]
}

func (d *decoder) appendSwitches(out *bundle) {
	c := &d.compact
	events := d.grow(out, switchStream, c.rows(switchComms, switchTimes, switchStates, switchPIDs, switchPrios))
	var ts trace.Nanos
	for i := range events {
		ts += trace.Nanos(c.columns[switchTimes][i])
		e := &events[i]
		e.ts, e.kind, e.aux, e.flag = ts, compactSwitch, out.cpu, 0
		e.tid, e.name = int32(c.columns[switchPIDs][i]), c.comms[c.columns[switchComms][i]]
		e.arg = switchArg(c.columns[switchStates][i], c.columns[switchPrios][i])
	}
}

func (d *decoder) appendWakings(out *bundle) {
	c := &d.compact
	events := d.grow(out, wakingStream, c.rows(wakingComms, wakingTimes, wakingPIDs, wakingCPUs, wakingPrios))
	if len(events) > 0 {
		out.kinds |= trace.Wakings
	}
	flags := c.columns[wakingFlags]
	var ts trace.Nanos
	for i := range events {
		ts += trace.Nanos(c.columns[wakingTimes][i])
		e := &events[i]
		e.ts, e.kind, e.aux, e.flag = ts, compactWaking, out.cpu, flagOf(i < len(flags) && flags[i]&inInterruptBits != 0)
		e.tid, e.name, e.arg = int32(c.columns[wakingPIDs][i]), trace.NoString, 0
		if d.tables&trace.RawTable != 0 {
			e.name, e.arg = c.comms[c.columns[wakingComms][i]], switchArg(c.columns[wakingCPUs][i], c.columns[wakingPrios][i])
		}
	}
}
