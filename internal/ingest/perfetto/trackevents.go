package perfetto

import (
	"github.com/capture/capture/internal/trace"
	"github.com/capture/capture/internal/trace/lookup"
)

// Values of TrackEvent.type, and one for the legacy event that has its duration.
const (
	beginEvent    = 1
	endEvent      = 2
	instantEvent  = 3
	counterEvent  = 4
	completeEvent = 5
)

const nanosPerMicro = 1000

func enqueueTrackEvent(r *reader, p timedPacket) {
	m, s, state := parse(p.payload), p.state, &r.importer.trackEvents
	ts, ok := trackEventTime(r, &m, s, p.time)
	if !ok {
		return
	}
	e := event{ts: ts, kind: trackEvent, flag: uint8(m.uint(eventType)), aux: uint16(trackEventCategory(r, &m, s))}
	uuid := s.defaultTrack
	if m.has(eventTrack) {
		uuid = m.uint(eventTrack)
	}
	if !m.has(eventTrack) && !s.hasDefaultTrack && s.legacyTrack != 0 {
		e.arg = s.legacyTrack - 1
	} else {
		e.arg = state.place(uuid)
	}
	if m.has(eventNameID) {
		e.name = s.tables.stringID(r.builder, internedEventNames, m.uint(eventNameID))
	} else {
		e.name = r.builder.InternBytes(m.bytes(eventName))
	}
	queue := r.sorter.queues[trackEventQueue]
	switch {
	case e.flag == counterEvent:
		if d := state.descriptors[e.arg]; d.isCounter && (m.has(eventIntValue) || m.has(eventDoubleValue)) {
			r.sorter.push(queue, floatExtension(ts, counterValue(&m, d, uuid, s.tables)))
		} else {
			e.flag = 0
		}
	case e.flag == 0 && m.has(eventLegacy):
		legacy := m.message(eventLegacy)
		e.flag = legacyType(legacy.uint(legacyPhase))
		if e.flag == completeEvent {
			r.sorter.push(queue, valueExtension(ts, max(0, legacy.int(legacyDuration)*nanosPerMicro), trace.NoString))
		}
	case e.flag > counterEvent:
		e.flag = 0
	}
	r.sorter.push(queue, e)
}

func trackEventTime(r *reader, m *message, s *sequence, packetTS trace.Nanos) (trace.Nanos, bool) {
	var ts trace.Nanos
	switch {
	case m.has(eventTimeDelta):
		s.legacyTime += m.int(eventTimeDelta) * nanosPerMicro
		ts = s.legacyTime
		if !s.isValid {
			return 0, false
		}
	case m.has(eventTime):
		ts = m.int(eventTime) * nanosPerMicro
	default:
		return packetTS, true
	}
	if converted, ok := r.clocks.convert(monotonicClock, ts); ok {
		ts = converted
	}
	return ts, true
}

// legacyType translates the phases of Chrome's JSON format that make slices on a thread.
func legacyType(phase uint64) uint8 {
	switch phase {
	case 'B':
		return beginEvent
	case 'E':
		return endEvent
	case 'I', 'i', 'R':
		return instantEvent
	case 'X':
		return completeEvent
	}
	return 0
}

func counterValue(m *message, d *descriptor, uuid uint64, tables *internTables) float64 {
	value := m.double(eventDoubleValue)
	if m.has(eventIntValue) {
		value = float64(m.int(eventIntValue))
	}
	value *= d.multiplier
	if d.isIncremental {
		value += tables.totals[uuid]
		lookup.Put(&tables.totals, uuid, value)
	}
	return value
}

func trackEventCategory(r *reader, m *message, s *sequence) trace.CategoryID {
	if !m.has(eventCategoryIDs) && !m.has(eventCategories) {
		return trace.NoCategory
	}
	t, state := r.trace, &r.importer.trackEvents
	text := state.text[:0]
	state.iids = appendInts(state.iids[:0], m.data, eventCategoryIDs)
	for _, iid := range state.iids {
		text = append(append(text, t.Text(s.tables.stringID(r.builder, internedCategories, iid))...), ',')
	}
	for name := range each(m.data, eventCategories) {
		text = append(append(text, name...), ',')
	}
	state.text = text
	if len(text) <= 1 {
		return trace.NoCategory
	}
	return r.builder.Slices.Category(text[:len(text)-1])
}

func (b *importer) trackEvent(e *event) {
	d := b.trackEvents.descriptors[e.arg]
	if e.flag == 0 || d.isCounter != (e.flag == counterEvent) {
		return
	}
	track, category := b.describedTrack(d, e.name, 0), trace.CategoryID(e.aux)
	switch e.flag {
	case beginEvent:
		b.Slices.Add(e.ts, trace.Unfinished, track, e.name, category)
	case endEvent:
		b.Slices.End(e.ts, track, e.name, category)
	case instantEvent:
		b.Slices.Add(e.ts, 0, track, e.name, category)
	case completeEvent:
		b.Slices.Add(e.ts, b.extra.value(), track, e.name, category)
	case counterEvent:
		b.Counters.Add(e.ts, track, b.extra.float())
	}
}
