package perfetto

import (
	"fmt"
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
	legacyFlowID           = 8
	legacyFlowDirection    = 13
	maxAnnotationDepth     = 16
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
	switch s.legacyThreadTime += m.int(legacyDelta) * nanosPerMicro; {
	case m.has(legacyDelta):
		return s.legacyThreadTime, true
	case m.has(legacyAbsolute):
		return m.int(legacyAbsolute) * nanosPerMicro, true
	}
	return threadTime, hasThreadTime
}

// enqueueThreadTime follows an event with its thread's CPU time, for the slice that it begins or ends.
func enqueueThreadTime(r *reader, m *message, e *event, threadTime trace.Nanos) {
	const legacyThreadDuration = 4
	legacy, kind := m.message(eventLegacy), e.flag&^isAsync
	dur := legacy.int(legacyThreadDuration) * nanosPerMicro
	r.sorter.push(r.sorter.queues[trackEventQueue], r.importer.hold(e.ts, func(b *importer, _ trace.Nanos, _ []byte) {
		if kind != endEvent {
			b.Slices.SetThreadStart(b.trackEvents.lastSlice, threadTime)
		}
		if kind != beginEvent {
			b.Slices.SetThreadEnd(b.trackEvents.lastSlice, threadTime+dur)
		}
	}, nil))
}

// enqueueDetails follows an event with its arguments and flows, for the slice that it turns out to make.
func enqueueDetails(r *reader, m *message, s *sequence, ts trace.Nanos) {
	const flowsOut = 2
	var args []trace.Arg
	for annotation := range each(m.data, eventAnnotations) {
		args = appendAnnotation(args, r.builder, s.tables, "debug", annotation, 0)
	}
	flows := appendFixed(appendInts(nil, m.data, eventOldFlows), m.data, eventFlows)
	ending := appendFixed(appendInts(nil, m.data, eventOldEndingFlows), m.data, eventEndingFlows)
	if legacy := m.message(eventLegacy); legacy.uint(legacyFlowDirection)&flowsOut != 0 {
		flows = append(flows, legacy.uint(legacyFlowID))
	} else if legacy.uint(legacyFlowDirection) != 0 {
		ending = append(ending, legacy.uint(legacyFlowID))
	}
	if len(args)+len(flows)+len(ending) == 0 {
		return
	}
	r.sorter.push(r.sorter.queues[trackEventQueue], r.importer.hold(ts, func(b *importer, _ trace.Nanos, _ []byte) {
		for _, arg := range args {
			b.Args.Add(b.trackEvents.lastSlice, arg)
		}
		for i, flow := range append(flows, ending...) {
			b.Args.Flow(b.trackEvents.lastSlice, flow, i >= len(flows))
		}
	}, nil))
}

// appendAnnotation flattens a DebugAnnotation into arguments such as debug.list[0].name.
func appendAnnotation(args []trace.Arg, b *trace.Builder, tables *internTables, key string, annotation []byte, depth int) []trace.Arg {
	const nameID, text, json, name, entries, elements, textID = 1, 6, 9, 10, 11, 12, 17
	m := parse(annotation)
	if m.has(nameID) {
		key += "." + string(tables.bytes(internedArgumentNames, m.uint(nameID)))
	} else if m.has(name) {
		key += "." + m.text(name)
	}
	add := func(kind trace.ArgKind, value int64) {
		args = append(args, trace.Arg{Key: b.Intern(key), Kind: kind, Number: value})
	}
	for number, kind := range []trace.ArgKind{trace.BoolArg, trace.UintArg, trace.IntArg, trace.RealArg, trace.TextArg, trace.PointerArg} {
		if number := uint(number + 2); m.has(number) && number != text {
			add(kind, m.int(number))
		}
	}
	switch {
	case m.has(text) || m.has(json):
		add(trace.TextArg, int64(b.Intern(m.text(text)+m.text(json))))
	case m.has(textID):
		add(trace.TextArg, int64(tables.stringID(b, internedArgumentValues, m.uint(textID))))
	case depth < maxAnnotationDepth:
		for entry := range each(annotation, entries) {
			args = appendAnnotation(args, b, tables, key, entry, depth+1)
		}
		for i, element := range slices.Collect(each(annotation, elements)) {
			args = appendAnnotation(args, b, tables, fmt.Sprintf("%s[%d]", key, i), element, depth+1)
		}
	}
	return args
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
