package perfetto

import (
	"math"

	"github.com/capture/capture/internal/model/trace"
)

// condenser makes a third as many events of a bundle, where the trace need not be trace_processor's. It drops
// those that would make no row, and makes one run of the markers that a thread wrote while it stayed on the CPU.
// Such a thread can have written nothing on another.
type condenser struct {
	isOn bool
	// switches are the bundle's that are still to come.
	switches []event
	// run and counter are places in the block's events, or 0. The run takes markers from before runUntil.
	run, counter int
	runUntil     trace.Nanos
	// latest is the time of the last event, and kept that of the last that the block has, which was tid's.
	latest, kept trace.Nanos
	tid          int32
}

// runMarker is a B, or an E if it has no name.
type runMarker struct {
	// after counts from the run's first marker.
	after uint32
	name  trace.StringID
}

func (d *decoder) startCondensing(out *bundle) {
	switches := d.block.events[out.streams[switchStream].from:out.streams[switchStream].to]
	d.condenser = condenser{isOn: d.condenses && len(switches) > 0 && out.clock == 0, switches: switches}
	out.firstMarker, out.dropped.from = len(d.block.markers), len(d.block.dropped)
}

func (d *decoder) stopCondensing(out *bundle) {
	d.keepLatest()
	out.dropped.to = len(d.block.dropped)
}

// addToRun takes a B or an E.
func (d *decoder) addToRun(ts trace.Nanos, tid, pid int32, name trace.StringID) {
	c, b := &d.condenser, d.block
	run := &b.events[c.run]
	if ts >= c.runUntil || ts < c.latest || tid != run.tid || pid != run.arg || run.aux == math.MaxUint8 {
		for len(c.switches) > 0 && c.switches[0].ts <= ts {
			c.switches = c.switches[1:]
		}
		if c.runUntil = ts + trace.MostDisorder; len(c.switches) > 0 {
			c.runUntil = min(c.runUntil, c.switches[0].ts)
		}
		d.keep(ts, tid)
		c.run, b.events = len(b.events), append(b.events, event{ts: ts, tid: tid, arg: pid, kind: markerRun})
		run = &b.events[c.run]
	}
	b.markers = append(b.markers, runMarker{uint32(ts - run.ts), name})
	run.aux, run.flag, c.latest = run.aux+1, run.flag+flagOf(name != trace.NoString), ts
}

// drops is asked about an event that would make no row. The first of a thread's may yet make the thread.
func (d *decoder) drops(ts trace.Nanos, tid int32) bool {
	c := &d.condenser
	if !c.isOn || tid != 0 && tid != c.tid || ts-c.kept >= minGap || ts < c.latest || c.kept == 0 {
		return false
	}
	c.latest, d.block.dropped = ts, append(d.block.dropped, ts)
	return true
}

// dropsCounter leaves the first of a process's counters in a row, and counts the others in its extension.
func (d *decoder) dropsCounter(e *event, text []byte) bool {
	c, events := &d.condenser, d.block.events
	if !c.isOn || c.counter == 0 || len(text) == 0 || text[0] != 'C' || d.tables&trace.BulkCounters != 0 {
		return false
	}
	pid, rest, _ := markerPID(text)
	name, rest := cutBar(rest)
	_, isValid := parseDecimal(rest)
	isRepeat := isValid && len(name) > 0 && pid != 0 && events[c.counter].arg == pid && events[c.counter-1].aux < math.MaxUint16
	if !isRepeat || !trace.IsBulkCounter(name) || !d.drops(e.ts, e.tid) {
		return false
	}
	events[c.counter-1].aux++
	return true
}

// keep is called before an event and its extensions are added. A silence must show where it was, and nowhere else.
func (d *decoder) keep(ts trace.Nanos, tid int32) {
	c := &d.condenser
	if ts-c.kept >= minGap {
		d.keepLatest()
	}
	c.kept, c.latest, c.tid = ts, ts, tid
}

func (d *decoder) keepLatest() {
	if c := &d.condenser; c.latest > c.kept {
		d.extend(event{ts: c.latest, kind: standIn})
		c.kept = c.latest
	}
}

// noteAdded ends the run at an event that may touch its thread's slices, or change whose thread that is.
func (d *decoder) noteAdded(e *event) {
	switch c := &d.condenser; e.kind {
	case ignoredFtrace, cpuIdle, cpuFrequency, cpuLimits, blockedReason, wakeup, fullWaking, diskRequest, ftraceCounter, rssStat:
	case marker:
		if e.flag == 'C' && e.aux == 1 {
			c.counter = len(d.block.events) - 1
		} else if e.flag == 'B' || e.flag == 'E' || e.flag == 'I' {
			c.runUntil = 0
		}
	default:
		c.runUntil, c.counter = 0, 0
	}
}
