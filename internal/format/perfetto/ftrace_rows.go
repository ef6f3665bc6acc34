package perfetto

import (
	"cmp"

	"github.com/capture/capture/internal/model/trace"
)

// decodeFunc packs a message into e, which has its time and its emitter already.
type decodeFunc func(d *decoder, e *event, m *message)

// ftraceRow says how to read one kind of ftrace event. The types below make the usual rows. Their
// fields of type uint are field numbers, and 0 where the event has no such field.
type ftraceRow struct {
	name   string
	decode decodeFunc
	// kind is noted in Contents.Events.
	kind trace.EventKinds
	// inSurvey says that it is decoded even when no events are kept.
	inSurvey bool
	// track is that of a counter.
	track *trace.TrackKind
}

// packed copies fields into an event of a kind that the importer knows.
type packed struct {
	kind     eventKind
	arg, aux uint
	flag     uint8
}

func (p packed) decode(_ *decoder, e *event, m *message) {
	e.kind, e.flag = p.kind, p.flag
	e.arg, e.aux = m.int32(p.arg), uint16(m.uint(p.aux))
}

// counter is an event that gives a counter's value. The counter is called by the text in subject,
// and then name.
type counter struct {
	track                 *trace.TrackKind
	name                  string
	subject, owner, value uint
	isInt32               bool
	// scale is 1 if 0.
	scale float64
}

func (c counter) row(eventName string) ftraceRow {
	return ftraceRow{name: eventName, track: c.track, decode: func(d *decoder, e *event, m *message) {
		value := float64(m.uint(c.value))
		if c.isInt32 {
			value = float64(m.int32(c.value))
		}
		d.extend(floatExtension(e.ts, value*cmp.Or(c.scale, 1)))
		e.kind, e.arg, e.name = ftraceCounter, m.int32(c.owner), d.labelOf(m.bytes(c.subject), c.name)
	}}
}

// anySlice lets an event end whichever slice is open on its thread.
const anySlice = ""

// begins is an event that starts a slice on its thread.
func begins(eventName, slice string) ftraceRow { return sliceRow(eventName, kernelBegin, slice) }

// ends is an event that ends a slice on its thread.
func ends(eventName, slice string) ftraceRow { return sliceRow(eventName, kernelEnd, slice) }

func sliceRow(eventName string, kind eventKind, slice string) ftraceRow {
	return ftraceRow{name: eventName, decode: func(d *decoder, e *event, _ *message) {
		e.kind, e.name = kind, d.labelOf(nil, slice)
	}}
}

// instant is an event that makes a slice of no length: on the thread that it names, or else its own.
type instant struct {
	name   string
	thread uint
}

func (i instant) row(eventName string) ftraceRow {
	return ftraceRow{name: eventName, decode: func(d *decoder, e *event, m *message) {
		e.kind, e.name, e.arg = kernelInstant, d.labelOf(nil, i.name), e.tid
		if i.thread != 0 {
			e.arg = m.int32(i.thread)
		}
	}}
}

// driverMarker is an event in which a driver writes an atrace marker.
type driverMarker struct {
	pid, name, value uint
	// The letter is given as such, as whether a slice begins, or as one bit each for B, E and C.
	letter, begins, letterBits uint
	isInt64                    bool
	// pidOnlyForCounters is for the DPU's driver, whose pid trace_processor distrusts in slices.
	pidOnlyForCounters bool
}

func (layout driverMarker) row(eventName string) ftraceRow {
	return ftraceRow{name: eventName, decode: layout.decode}
}

func (layout driverMarker) decode(d *decoder, e *event, m *message) {
	letter := layout.letterOf(m)
	switch letter {
	case 'C':
		value := int64(m.int32(layout.value))
		if layout.isInt64 {
			value = m.int(layout.value)
		}
		d.extend(valueExtension(e.ts, value, trace.NoString))
	case 'B', 'E', 'I':
	default:
		return
	}
	e.kind, e.flag, e.name = marker, letter, d.label(m.bytes(layout.name))
	if letter == 'C' || !layout.pidOnlyForCounters {
		e.arg = m.int32(layout.pid)
	}
}

func (layout driverMarker) letterOf(m *message) byte {
	for bit, letter := range []byte("BEC") {
		if m.uint(layout.letterBits)&(1<<bit) != 0 {
			return letter
		}
	}
	switch letter := byte(m.uint(layout.letter)); {
	case letter != 0:
		return letter
	case m.bool(layout.begins):
		return 'B'
	case m.has(layout.begins) || m.has(layout.letter):
		return 'E'
	}
	return 0
}
