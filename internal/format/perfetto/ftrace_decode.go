package perfetto

import (
	"encoding/binary"
	"math"

	"github.com/capture/capture/internal/model/trace"
)

// decodeFtraceEvent appends one FtraceEvent to the block.
func (d *decoder) decodeFtraceEvent(b []byte) {
	ts, tid, number, payload := usualFtraceFields(b)
	if number == 0 {
		var ok bool
		if ts, tid, number, payload, ok = ftraceFields(b); !ok {
			return
		}
	}
	if d.forSQL {
		d.keepForSQL(trace.Nanos(ts), int32(tid), number, payload)
	}
	e, row := &d.event, &ftraceEvents[0] // which no event has
	*e = event{ts: trace.Nanos(ts), tid: int32(tid), kind: ignoredFtrace}
	if number < uint64(len(ftraceEvents)) {
		row = &ftraceEvents[number]
	}
	d.bundle.kinds |= row.kind
	var text []byte
	if number == printEvent {
		if text = printedText(payload); d.dropsCounter(e, text) {
			return
		}
	} else if (row.decode == nil || row.kind == trace.IdleStates && d.tables&trace.BulkCounters == 0) && d.drops(e.ts, e.tid) {
		return
	}
	if d.keep(e.ts, e.tid); number == printEvent {
		d.decodePrint(e, text)
	} else if row.decode != nil && (d.isFull || row.inSurvey) {
		d.fields.reset(payload)
		if row.decode(d, e, &d.fields); e.kind == ftraceCounter {
			e.aux = uint16(number)
		}
	}
	// Copying e whole would stall the processor on the narrow stores that have just filled it.
	d.block.events = append(d.block.events, event{})
	last := &d.block.events[len(d.block.events)-1]
	last.ts, last.tid, last.name, last.arg, last.aux, last.kind, last.flag = e.ts, e.tid, e.name, e.arg, e.aux, e.kind, e.flag
	d.noteAdded(e)
}

func (d *decoder) keepForSQL(ts trace.Nanos, tid int32, number uint64, payload []byte) {
	d.bundle.numbers.include(number)
	if d.tables&trace.RawTable != 0 || detailsOf(number) != nil && (number != bufferEvent || d.tables&trace.ArgTable != 0) {
		d.extend(event{ts: ts, tid: tid, kind: rawFtrace, aux: uint16(min(number, math.MaxUint16)), arg: int32(len(d.block.payloads))})
		d.block.payloads = append(d.block.payloads, payload)
	}
}

// usualFtraceFields reads an FtraceEvent laid out as traced_probes writes it: time, tid and payload,
// in that order. It returns number 0 for any other layout. Most of a trace passes through here.
func usualFtraceFields(b []byte) (ts, tid, number uint64, payload []byte) {
	const shortest = 16 // so that both varints can be read as words
	if len(b) < shortest || uint64(b[0]) != ftraceTimestamp<<3|varintType {
		return 0, 0, 0, nil
	}
	ts, n := wordVarint(binary.LittleEndian.Uint64(b[1:]))
	if n > 8 || uint64(b[1+n]) != ftracePID<<3|varintType {
		return 0, 0, 0, nil
	}
	i := 2 + n
	tid, n = wordVarint(uint64(binary.LittleEndian.Uint32(b[i:])))
	if n > 4 {
		return 0, 0, 0, nil
	}
	if payload = shortField(b, i+n, printEvent<<3|byte(bytesType)); i+n+2+len(payload) == len(b) && payload != nil {
		return ts, tid, printEvent, payload
	}
	tag, length, end := field(b, i+n)
	if tag&7 != bytesType || end != len(b) {
		return 0, 0, 0, nil
	}
	return ts, tid, tag >> 3, tail(b, length, end)
}

func ftraceFields(b []byte) (ts, tid, number uint64, payload []byte, ok bool) {
	var hasTS, hasTID bool
	for i := 0; i < len(b); {
		var tag, value uint64
		switch tag, value, i = field(b, i); {
		case tag == ftraceTimestamp<<3|varintType:
			ts, hasTS = value, true
		case tag == ftracePID<<3|varintType:
			tid, hasTID = value, true
		case tag&7 == bytesType:
			number, payload = tag>>3, tail(b, value, i)
		}
	}
	return ts, tid, number, payload, hasTS && hasTID
}

func (d *decoder) extend(e event) { d.block.events = append(d.block.events, e) }

// labelOf is label for the two texts joined.
func (d *decoder) labelOf(start []byte, end string) trace.StringID {
	d.scratch = append(append(d.scratch[:0], start...), end...)
	return d.label(d.scratch)
}
