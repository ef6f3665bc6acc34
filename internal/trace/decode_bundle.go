package trace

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
	cpu     uint16
	isValid bool
	// followsLoss says that the kernel lost events just before these.
	followsLoss bool
	// hasGPUWork says that some events are on another clock than the rest.
	hasGPUWork bool

	clock            uint64
	clockTS, bootTS  Nanos // one moment on both clocks, if given
	previousEnd      Nanos
	knowsPreviousEnd bool
}

func (d *decoder) decodeBundle(b []byte) bundle {
	m := &d.fields
	events := &d.block.events
	var out bundle
	// The CPU may come after the events, but only switches need it; they are given it below.
	from := len(*events)
	header := d.compact.header[:0]
	for i := 0; i < len(b); {
		start := i
		var tag, length uint64
		switch tag, length, i = field(b, i); {
		case tag == 2<<3|bytesType:
			d.decodeFtraceEvent(tail(b, length, i), &out)
		case i == malformed:
			d.block.damaged++
		case tag == 4<<3|bytesType:
			d.compact.data = tail(b, length, i)
		case tag&7 == varintType:
			header = append(header, b[start:i]...)
		}
	}
	d.compact.header = header
	out.streams[otherStream].from, out.streams[otherStream].to = from, len(*events)

	m.reset(header)
	out.cpu, out.isValid = uint16(m.uint(1)), m.has(1) && m.uint(1) < maxCPUs
	out.followsLoss = m.bool(3)
	out.clock, out.clockTS, out.bootTS = m.uint(5), m.int(6), m.int(7)
	out.previousEnd, out.knowsPreviousEnd = m.int(9), m.has(9) || m.has(10)
	if m.has(10) {
		out.previousEnd = m.int(10)
	}
	if d.hasFullSwitch {
		for i := range (*events)[from:] {
			if e := &(*events)[from+i]; e.kind == fullSwitch {
				e.aux = out.cpu
			}
		}
	}
	d.decodeCompact(&out)
	d.compact.data, d.hasFullSwitch = nil, false
	return out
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
	data, header []byte
	columns      [compactColumns][]uint64
	comms        []StringID
}

func (d *decoder) splitCompact() {
	c := &d.compact
	c.comms = c.comms[:0]
	for i := range c.columns {
		c.columns[i] = c.columns[i][:0]
	}
	for i := 0; i < len(c.data); {
		var tag, value uint64
		tag, value, i = field(c.data, i)
		switch number := tag >> 3; {
		case tag == commTable<<3|bytesType:
			c.comms = append(c.comms, d.name(tail(c.data, value, i)))
		case number >= compactColumns:
		case tag&7 == bytesType:
			c.columns[number] = appendPacked(c.columns[number], tail(c.data, value, i))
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

func (d *decoder) decodeCompact(out *bundle) {
	d.splitCompact()
	c, events := &d.compact, d.block.events

	out.streams[switchStream].from = len(events)
	var ts Nanos
	for i := range c.rows(switchComms, switchTimes, switchStates, switchPIDs, switchPrios) {
		ts += Nanos(c.columns[switchTimes][i])
		events = append(events, event{
			ts: ts, kind: compactSwitch, aux: out.cpu,
			tid:  int32(c.columns[switchPIDs][i]),
			name: c.comms[c.columns[switchComms][i]],
			arg:  switchArg(c.columns[switchStates][i], c.columns[switchPrios][i]),
		})
	}
	out.streams[switchStream].to = len(events)

	out.streams[wakingStream].from = len(events)
	ts = 0
	flags := c.columns[wakingFlags]
	for i := range c.rows(wakingComms, wakingTimes, wakingPIDs, wakingCPUs, wakingPrios) {
		ts += Nanos(c.columns[wakingTimes][i])
		events = append(events, event{
			ts: ts, kind: compactWaking, aux: out.cpu,
			tid:  int32(c.columns[wakingPIDs][i]),
			flag: flagOf(i < len(flags) && flags[i]&inInterruptBits != 0),
		})
	}
	out.streams[wakingStream].to = len(events)
	d.block.events = events
}
