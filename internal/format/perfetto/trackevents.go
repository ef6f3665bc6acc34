package perfetto

import (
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
	threadTime, hasThreadTime := enqueueExtraCounters(r, &m, s, ts)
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
		} else if e.flag&isAsync != 0 {
			r.sorter.push(queue, asyncExtension(r.builder, &legacy, ts))
		}
	case e.flag > counterEvent:
		e.flag = 0
	}
	if r.sorter.push(queue, e); r.builder.Wants(trace.ArgTable) {
		enqueueDetails(r, &m, s, ts)
	}
	if hasThreadTime && !r.builder.Options.Corrected {
		enqueueThreadTime(r, &m, &e, threadTime)
	}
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

// legacyType translates the phases of Chrome's JSON format that make slices.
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
	case 'b', 'S':
		return isAsync | beginEvent
	case 'e', 'F':
		return isAsync | endEvent
	case 'n', 'T', 'p':
		return isAsync | instantEvent
	}
	return 0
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

// asyncKey names the track of some legacy events. Only a local id is a process's own.
type asyncKey struct {
	id       int64
	scope    trace.StringID
	category uint16
	pid      int32
}

// asyncExtension has an event's id and its scope, and in its flag whether the id is local.
func asyncExtension(b *trace.Builder, legacy *message, ts trace.Nanos) event {
	const unscopedID, scope, localID, globalID = 6, 7, 10, 11
	e := valueExtension(ts, legacy.int(unscopedID)|legacy.int(localID)|legacy.int(globalID), b.InternBytes(legacy.bytes(scope)))
	e.flag = flagOf(legacy.has(localID))
	return e
}

func (b *importer) asyncTrack(d *descriptor, e *event) trace.TrackID {
	key := asyncKey{b.extra.value(), b.extra.name, e.aux, d.pid * int32(b.extra.flag)}
	track, ok := b.trackEvents.asyncTracks[key]
	if !ok {
		kind := map[bool]string{true: "legacy_async_process_slice", false: "legacy_async_global_slice"}[b.extra.flag != 0]
		track = b.Tracks.New(trace.ProcessScope, int32(b.Tasks.Process(d.pid)), trace.Track{Name: b.Trace.Text(e.name), Type: kind})
		lookup.Put(&b.trackEvents.asyncTracks, key, track)
	}
	return track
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
}
