package perfetto

import (
	"cmp"
	"fmt"
	"math"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

// Values of TrackEvent.type, and one for the legacy event that has its duration.
const (
	beginEvent    = 1
	endEvent      = 2
	instantEvent  = 3
	counterEvent  = 4
	completeEvent = 5
	// isAsync marks a legacy event whose track is named by an id.
	isAsync = 8
)

const nanosPerMicro = 1000

// overflowed stands for a time that nanoseconds cannot hold, and for any that counts from it.
const overflowed trace.Nanos = math.MinInt64

// afterMicros adds a legacy event's microseconds to a time.
func afterMicros(ts trace.Nanos, micros int64) trace.Nanos {
	step := micros * nanosPerMicro
	if ts == overflowed || step/nanosPerMicro != micros || (ts+step < ts) != (step < 0) {
		return overflowed
	}
	return ts + step
}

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
	legacy := m.message(eventLegacy)
	if iid := cmp.Or(m.uint(eventNameID), legacy.uint(legacyNameID)); iid != 0 || m.has(eventNameID) {
		e.name = s.tables.stringID(r.builder, internedEventNames, iid)
	} else {
		e.name = r.builder.InternBytes(m.bytes(eventName))
	}
	if m.has(eventLegacy) && uuid == 0 {
		e.arg = state.legacyPlace(&legacy, e.arg, s)
	}
	writer := state.descriptors[e.arg]
	threadTime, hasThreadTime := enqueueExtraCounters(r, &m, s, ts)
	if !r.builder.Options.Corrected {
		enqueueLegacyCounters(r, &m, s, writer, ts)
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
		switch e.flag = legacyType(legacy.uint(legacyPhase)); {
		case e.flag == completeEvent && afterMicros(ts, max(0, legacy.int(legacyDuration))) == overflowed:
			e.flag = 0
		case e.flag == completeEvent:
			r.sorter.push(queue, valueExtension(ts, max(0, legacy.int(legacyDuration))*nanosPerMicro, trace.NoString))
		case e.flag&isAsync != 0:
			r.sorter.push(queue, asyncExtension(r.builder, &legacy, &e))
		case e.flag == instantEvent:
			e.arg = state.instantPlace(&legacy, e.arg)
		}
	case e.flag > counterEvent:
		e.flag = 0
		r.builder.Unread("track events of other types", trace.AnySlices)
	}
	r.sorter.push(queue, e)
	enqueueDetails(r, &m, s, &e, writer)
	if hasThreadTime && !r.builder.Options.Corrected {
		enqueueThreadTime(r, &m, &e, threadTime)
	}
}

func trackEventTime(r *reader, m *message, s *sequence, packetTS trace.Nanos) (trace.Nanos, bool) {
	var ts trace.Nanos
	switch {
	case m.has(eventTimeDelta):
		s.legacyTime = afterMicros(s.legacyTime, m.int(eventTimeDelta))
		ts = s.legacyTime
		if !s.isValid {
			return 0, false
		}
	case m.has(eventTime):
		ts = afterMicros(0, m.int(eventTime))
	default:
		return packetTS, true
	}
	if ts == overflowed { // a writer's mark for no time
		return 0, false
	}
	if converted, ok := r.clocks.convert(monotonicClock, ts); ok {
		ts = converted
	}
	return ts, true
}

func counterValue(m *message, d *descriptor, uuid uint64, tables *internTables) float64 {
	value := m.double(eventDoubleValue)
	if m.has(eventIntValue) {
		value = float64(m.int(eventIntValue))
	}
	return d.reading(value, uuid, tables)
}

// reading turns a value as written into the counter's.
func (d *descriptor) reading(value float64, uuid uint64, tables *internTables) float64 {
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
		name := t.Text(s.tables.stringID(r.builder, internedCategories, iid))
		if name == "" && len(state.iids) == 1 && !r.builder.Options.Corrected {
			name = fmt.Sprintf("unknown(%d)", iid)
		}
		text = append(append(text, name...), ',')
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
	d, made := b.trackEvents.descriptors[e.arg], &b.trackEvents.lastSlice
	if *made = trace.NoSlice; e.flag == 0 || d.isCounter != (e.flag == counterEvent) {
		return
	}
	var track trace.TrackID
	if e.flag&isAsync != 0 {
		track = b.asyncTrack(d, e)
	} else {
		track = b.describedTrack(d, e.name, 0)
		if d.lanes != nil {
			track = b.Slices.Lane(d.lanes, int64(e.arg), opened(e.flag))
		}
	}
	switch category := trace.CategoryID(e.aux); e.flag &^ isAsync {
	case beginEvent:
		*made = b.Slices.Add(e.ts, trace.Unfinished, track, e.name, category)
	case endEvent:
		*made = b.Slices.End(e.ts, track, e.name, category)
	case instantEvent:
		*made = b.Slices.Add(e.ts, 0, track, e.name, category)
	case completeEvent:
		*made = b.Slices.Add(e.ts, b.extra.value(), track, e.name, category)
	case counterEvent:
		b.Counters.Add(e.ts, track, b.extra.float())
	}
	if waiting := b.trackEvents.waitingFlows; len(waiting) > 0 && *made != trace.NoSlice && e.flag&^isAsync != endEvent {
		for _, flow := range waiting[track] {
			b.Args.Flow(*made, flow, trace.FlowBranches)
		}
		delete(waiting, track)
	}
}

// opened is how many slices an event of a type leaves open.
func opened(eventType uint8) int {
	return int(flagOf(eventType == beginEvent)) - int(flagOf(eventType == endEvent))
}
