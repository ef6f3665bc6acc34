package perfetto

import (
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

// Fields of InternedData.
const (
	internedCategories       = 1
	internedEventNames       = 2
	internedLocations        = 4
	internedFunctionNames    = 5
	internedFrames           = 6
	internedCallstacks       = 7
	internedBuildIDs         = 16
	internedMappingPaths     = 17
	internedMappings         = 19
	internedLogBodies        = 20
	internedGraphicsContexts = 23
	internedStages           = 24
	internedKernelSymbols    = 26
	internedPacketContexts   = 30
	internedGPUCounters      = 47
)

// serviceSequence is the one on which the tracing service writes its own packets.
const serviceSequence = 1

// sequence is what one writer's packets say that its later ones depend on.
type sequence struct {
	isValid bool
	tables  *internTables

	defaultClock    uint32
	defaultTrack    uint64
	hasDefaultTrack bool
	// These are the default tracks of the counters that ride on track events.
	counterTracks, doubleTracks []uint64

	// The legacy form of track events names a thread once, and then gives times as differences.
	legacyTrack                  int32 // 0, or one more than its place among the importer's descriptors
	legacyTime, legacyThreadTime trace.Nanos
	legacyInstructions           int64

	heap heapSequence
	// sampler is the place of its samples' timebase among the trace's.
	sampler uint8
	session *perfSession
	// hasStart says that the trace has its writer's first packet.
	hasStart bool
}

type internKey struct {
	table uint32
	iid   uint64
}

// internTables is a sequence's interned data from one clearing to the next.
type internTables struct {
	entries map[internKey][]byte
	// The rest are caches of what the entries stand for.
	strings   map[internKey]trace.StringID
	callsites map[uint64]trace.CallsiteID
	frames    map[uint64]trace.FrameID
	mappings  map[uint64]trace.MappingID
	gpuSpecs  map[uint64]gpuSpecs
	totals    map[uint64]float64 // of incremental counters
}

func newInternTables() *internTables { return &internTables{} }

func (t *internTables) add(table uint32, entry []byte) {
	m := parse(entry)
	key := internKey{table, m.uint(internedID)}
	if _, ok := t.entries[key]; !ok {
		lookup.Put(&t.entries, key, append([]byte{}, entry...))
	}
}

func (t *internTables) addAll(interned []byte) {
	for i := 0; i < len(interned); {
		var tag, length uint64
		if tag, length, i = field(interned, i); tag&7 != bytesType {
			continue
		}
		switch table := uint32(tag >> 3); table {
		case internedCategories, internedEventNames, internedFunctionNames, internedFrames, internedCallstacks,
			internedBuildIDs, internedMappingPaths, internedMappings, internedKernelSymbols, internedArgumentNames, internedArgumentValues,
			internedPacketContexts, internedGPUCounters, internedLocations, internedLogBodies, internedGraphicsContexts, internedStages:
			t.add(table, tail(interned, length, i))
		}
	}
}

// bytes returns the text of an entry in a table of strings.
func (t *internTables) bytes(table uint32, iid uint64) []byte {
	m := parse(t.entries[internKey{table, iid}])
	return m.bytes(internedText)
}

func (t *internTables) stringID(b *trace.Builder, table uint32, iid uint64) trace.StringID {
	key := internKey{table, iid}
	id, ok := t.strings[key]
	if !ok {
		if _, isKnown := t.entries[key]; isKnown {
			id = b.InternBytes(t.bytes(table, iid))
			lookup.Put(&t.strings, key, id)
		}
	}
	return id
}

// sequenceOf applies a packet's header to its sequence. It returns nil if the packet depends on
// state that was lost.
func (r *reader) sequenceOf(p *packet) *sequence {
	if p.kind == configPayload || p.kind == serviceEventPayload {
		r.noteSession(p)
	}
	s := r.sequences[p.sequence]
	if s == nil {
		s = &sequence{tables: newInternTables()}
		r.sequences[p.sequence] = s
	} else if p.dropped && !p.isFirst {
		r.trace.Loss.SequenceGaps++
	}
	if s.hasStart = s.hasStart || p.isFirst; p.flags&stateCleared != 0 {
		*s = sequence{
			isValid: true, tables: newInternTables(), heap: s.heap, sampler: s.sampler, session: s.session, hasStart: s.hasStart,
			legacyTrack: s.legacyTrack, legacyTime: s.legacyTime, legacyThreadTime: s.legacyThreadTime, legacyInstructions: s.legacyInstructions,
		}
	} else if p.dropped {
		s.isValid = false
	}
	if p.defaults != nil {
		r.readDefaults(s, p.defaults)
	}
	if p.interned != nil && s.isValid && r.importer != nil {
		s.tables.addAll(p.interned)
	}
	if p.flags&needsState != 0 && !s.isValid {
		return nil
	}
	return s
}

func (r *reader) readDefaults(s *sequence, defaults []byte) {
	m := parse(defaults)
	trackEvents := m.message(defaultsTrackEvents)
	s.defaultClock = uint32(m.uint(defaultsClock))
	s.defaultTrack, s.hasDefaultTrack = trackEvents.uint(eventDefaultsTrack), trackEvents.has(eventDefaultsTrack)
	s.counterTracks, s.doubleTracks = appendInts(nil, trackEvents.data, eventCounterTracks), appendInts(nil, trackEvents.data, eventDoubleTracks)
	if m.has(defaultsSamples) {
		samples := m.message(defaultsSamples)
		r.trace.Timebase = readTimebase(samples.message(sampleDefaultsTimebase))
		s.sampler = r.builder.Stacks.Sampler(r.trace.Timebase)
		if r.importer != nil {
			r.perfSession(s).nameCounters(r.trace.Timebase.Name, samples.data)
		}
	}
}
