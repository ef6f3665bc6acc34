package perfetto

import (
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/capture/capture/internal/model/trace"
)

// Fields of TrackEvent that say more of it. The defaults have the same numbers for the counters' tracks.
const (
	eventAnnotations       = 4
	eventCounterValues     = 12
	eventCounterTracks     = 31
	eventOldFlows          = 36
	eventOldEndingFlows    = 42
	eventDoubleTracks      = 45
	eventDoubleValues      = 46
	eventFlows             = 47
	eventEndingFlows       = 48
	internedArgumentNames  = 3
	internedArgumentValues = 29
)

// appendFixed appends the values of a repeated fixed64 or double, whether packed or not.
func appendFixed(values []uint64, b []byte, number uint64) []uint64 {
	for i := 0; i < len(b); {
		var tag, value uint64
		switch tag, value, i = field(b, i); tag {
		case number<<3 | fixed64Type:
			values = append(values, value)
		case number<<3 | bytesType:
			for word := range slices.Chunk(tail(b, value, i), 8) {
				packed, _ := protowire.ConsumeFixed64(word)
				values = append(values, packed)
			}
		}
	}
	return values
}

// enqueueExtraCounters adds the values of other tracks that ride on an event. One may be its thread's CPU time.
func enqueueExtraCounters(r *reader, m *message, s *sequence, ts trace.Nanos) (threadTime trace.Nanos, hasThreadTime bool) {
	add := func(tracksField uint64, defaults, values []uint64, toFloat func(uint64) float64) {
		tracks := appendInts(nil, m.data, tracksField)
		if len(tracks) == 0 {
			tracks = defaults
		}
		for i, uuid := range tracks[:min(len(tracks), len(values))] {
			place := r.importer.trackEvents.place(uuid)
			if d := r.importer.trackEvents.descriptors[place]; d.isCounter {
				value := floatExtension(ts, d.reading(toFloat(values[i]), uuid, s.tables))
				r.sorter.push(r.sorter.queues[trackEventQueue], value, event{ts: ts, kind: trackEvent, flag: counterEvent, arg: place})
				if d.isThreadTime {
					threadTime, hasThreadTime = trace.Nanos(value.float()), true
				}
			}
		}
	}
	if m.has(eventCounterValues) {
		add(eventCounterTracks, s.counterTracks, appendInts(nil, m.data, eventCounterValues), func(value uint64) float64 { return float64(int64(value)) })
	}
	if m.has(eventDoubleValues) {
		add(eventDoubleTracks, s.doubleTracks, appendFixed(nil, m.data, eventDoubleValues), math.Float64frombits)
	}
	const legacyDelta, legacyAbsolute = 2, 17
	switch s.legacyThreadTime = afterMicros(s.legacyThreadTime, m.int(legacyDelta)); {
	case m.has(legacyDelta):
		return s.legacyThreadTime, true
	case m.has(legacyAbsolute):
		return afterMicros(0, m.int(legacyAbsolute)), true
	}
	return threadTime, hasThreadTime
}

// enqueueThreadTime follows an event with its thread's CPU time, for the slice that it begins or ends.
func enqueueThreadTime(r *reader, m *message, e *event, threadTime trace.Nanos) {
	const legacyThreadDuration = 4
	if threadTime == overflowed {
		return
	}
	legacy, kind := m.message(eventLegacy), e.flag&^isAsync
	end := afterMicros(threadTime, legacy.int(legacyThreadDuration))
	r.sorter.push(r.sorter.queues[trackEventQueue], r.importer.hold(e.ts, func(b *importer, _ trace.Nanos, _ []byte) {
		if kind != endEvent {
			b.Slices.SetThreadStart(b.trackEvents.lastSlice, threadTime)
		}
		if kind != beginEvent && end != overflowed {
			b.Slices.SetThreadEnd(b.trackEvents.lastSlice, end)
		}
	}, nil))
}

// hasDetails reports whether an event has more than what makes its row.
func hasDetails(m *message) bool {
	const plain = 1<<eventTimeDelta | 1<<2 | 1<<eventCategoryIDs | 1<<8 | 1<<eventType | 1<<eventNameID | 1<<eventTrack | 1<<eventCounterValues |
		1<<eventTime | 1<<17 | 1<<20 | 1<<eventCategories | 1<<eventName | 1<<eventIntValue | 1<<eventCounterTracks | 1<<eventDoubleValue |
		1<<eventDoubleTracks | 1<<eventDoubleValues
	for i := 0; i < len(m.data); {
		var tag uint64
		if tag, _, i = field(m.data, i); uint64(plain)>>(tag>>3)&1 == 0 {
			return true
		}
	}
	return false
}

// enqueueDetails follows an event with its arguments and flows, for the slice that it turns out to make.
func enqueueDetails(r *reader, m *message, s *sequence, of *event, writer *descriptor) {
	b := r.importer
	if !b.Wants(trace.ArgTable) && (b.Options.Corrected || !m.has(eventLegacy)) {
		return
	}
	e, tables, thread := *of, s.tables, writer
	if writer.uuid != 0 && writer.root != trace.ThreadScope && s.legacyTrack != 0 && e.flag != counterEvent {
		thread = b.trackEvents.descriptors[s.legacyTrack-1]
	} else if !hasDetails(m) {
		return
	}
	r.sorter.push(r.sorter.queues[trackEventQueue], b.hold(e.ts, func(b *importer, _ trace.Nanos, payload []byte) {
		m, slice := parse(payload), b.trackEvents.lastSlice
		legacy := m.message(eventLegacy)
		if b.applyLegacy(&m, &legacy, &e, writer); !b.Wants(trace.ArgTable) {
			return
		}
		if e.flag == counterEvent {
			b.Unread("the arguments of track events' counters", trace.CounterArgs)
		}
		for _, flow := range appendFixed(appendInts(nil, payload, eventOldFlows), payload, eventFlows) {
			b.Args.Flow(slice, flow, trace.FlowThrough)
		}
		for _, flow := range appendFixed(appendInts(nil, payload, eventOldEndingFlows), payload, eventEndingFlows) {
			b.Args.Flow(slice, flow, trace.FlowEnds)
		}
		if slice != trace.NoSlice {
			eventArguments{b, tables, slice}.addAll(&m, &e, thread)
		}
	}, m.data))
}

// countSkippedParts notes what of a track event is not read.
func countSkippedParts(c *trace.Contents, payload []byte) {
	const legacyMetadata = 'M'
	m := parse(payload)
	if legacy := m.message(eventLegacy); m.uint(eventType) > counterEvent ||
		m.uint(eventType) == 0 && legacyType(legacy.uint(legacyPhase)) == 0 && legacy.uint(legacyPhase) != legacyMetadata {
		c.Skip("track events of other types", 1)
		return
	}
	for i := 0; i < len(payload); {
		var tag uint64
		if tag, _, i = field(payload, i); tag&7 == bytesType && !slices.Contains([]uint64{
			eventCategoryIDs, eventAnnotations, eventLegacy, eventCounterValues, eventCategories, eventName, eventCounterTracks,
			eventOldFlows, eventOldEndingFlows, eventDoubleTracks, eventDoubleValues, eventFlows, eventEndingFlows,
		}, tag>>3) {
			c.Skip("typed arguments of track events", 1)
		}
	}
}
