package perfetto

import (
	"slices"

	"github.com/capture/capture/internal/model/trace"
)

// atomLayout says where one of statsd's atoms has its fields. Its first is the chain of uids to blame.
type atomLayout struct {
	kind        trace.AtomKind
	name, state uint
	// begins and ends list the states that mean so. Without a state, the atom is a moment.
	begins, ends []uint64
}

// atoms is by the number of the field in Atom.
var atoms = map[uint64]atomLayout{
	8:  {trace.JobAtom, 2, 3, []uint64{1}, []uint64{0}},
	10: {trace.WakelockAtom, 3, 4, []uint64{1, 3}, []uint64{0, 2}},
	11: {trace.LongWakelockAtom, 2, 4, []uint64{1}, []uint64{0}},
	35: {kind: trace.AlarmAtom, name: 2},
	36: {kind: trace.WakeupAtom, name: 1},
}

func enqueueAtoms(r *reader, p timedPacket) {
	const atomField = 1
	times := appendInts(nil, p.payload, atomTimestamps)
	for atom := range each(p.payload, atomField) {
		ts := p.time
		if len(times) > 0 {
			ts, times = trace.Nanos(times[0]), times[1:]
		}
		r.push(r.importer.hold(ts, applyAtom, atom))
	}
}

func applyAtom(b *importer, ts trace.Nanos, payload []byte) {
	const chain, uid, level, partialLevel = 1, 1, 2, 1
	if b.Touch(ts); len(payload) == 0 {
		return
	}
	tag, length, end := field(payload, 0)
	if tag == jobAtom<<3|bytesType && !b.Options.Corrected {
		addJobSlice(b, ts, tail(payload, length, end))
	} else {
		b.Unread("statsd's atoms, other than those of jobs", trace.OtherSlices)
	}
	layout, ok := atoms[tag>>3]
	if !ok || tag&7 != bytesType {
		return
	}
	m := parse(tail(payload, length, end))
	atom := trace.Atom{TS: ts, Kind: layout.kind, UID: trace.NoUID, Name: b.InternBytes(m.bytes(layout.name))}
	for node := range each(m.data, chain) { // the first is the app on whose behalf the others act
		if first := parse(node); layout.kind != trace.WakeupAtom {
			atom.UID = first.int32(uid)
		}
		break
	}
	state := m.uint(layout.state)
	atom.Ends = slices.Contains(layout.ends, state)
	holdsScreen := layout.kind == trace.WakelockAtom && m.uint(level) > partialLevel
	if !holdsScreen && (layout.state == 0 || atom.Ends || slices.Contains(layout.begins, state)) {
		b.Trace.Atoms = append(b.Trace.Atoms, atom)
	}
}
