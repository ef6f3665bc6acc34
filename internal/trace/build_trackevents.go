package trace

import (
	"cmp"
	"math"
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

type trackEventState struct {
	descriptors []*descriptor
	byUUID      map[uint64]int32 // places in descriptors
	categories  map[string]CategoryID
	// threadOwners and processOwners have the descriptor of each thread and process.
	threadOwners  map[ThreadID]*descriptor
	processOwners map[ProcessID]*descriptor
	text          []byte // scratch space
	iids          []uint64
}

// descriptor is what a track's uuid stands for.
type descriptor struct {
	isDeclared bool
	name       StringID
	parent     *descriptor
	pid, tid   int32
	// root is ThreadScope or ProcessScope if it describes a thread or a process itself.
	root       Scope
	isSeparate bool // from the thread's atrace slices
	isLegacy   bool // it has no uuid

	isCounter, isIncremental bool
	multiplier               float64
	unit                     string

	// These are set when it is first used.
	isResolved bool
	scope      Scope
	owner      int32
	track      TrackID
}

func (s *trackEventState) add() int32 {
	s.descriptors = append(s.descriptors, &descriptor{track: NoTrack})
	return int32(len(s.descriptors) - 1)
}

func (s *trackEventState) place(uuid uint64) int32 {
	place, ok := s.byUUID[uuid]
	if !ok {
		place = s.add()
		put(&s.byUUID, uuid, place)
	}
	return place
}

func (s *trackEventState) descriptor(uuid uint64) *descriptor {
	place := s.place(uuid)
	return s.descriptors[place]
}

func (b *builder) declareTrack(payload []byte) {
	m := parse(payload)
	d := b.trackEvents.descriptor(m.uint(1))
	if d.name == NoString {
		d.name = b.intern(cmp.Or(m.text(2), m.text(10), m.text(13)))
	}
	if d.isDeclared {
		return
	}
	d.isDeclared, d.isSeparate = true, m.bool(9)
	if m.uint(5) != 0 {
		d.parent = b.trackEvents.descriptor(m.uint(5))
	}
	switch thread, process, counter := m.message(4), m.message(3), m.message(8); {
	case thread.has(1) && thread.has(2):
		d.root, d.pid, d.tid = ThreadScope, thread.int32(1), thread.int32(2)
	case process.has(1):
		d.root, d.pid = ProcessScope, process.int32(1)
	case m.has(8):
		d.isCounter, d.isIncremental, d.multiplier = true, counter.bool(5), float64(max(1, counter.int(4)))
		d.unit = cmp.Or(nameAt(counter.uint(3), "ns", "count", "bytes"), counter.text(6))
	}
}

func (r *reader) declareLegacyThread(payload []byte, s *sequence) {
	m, state := parse(payload), &r.builder.trackEvents
	s.legacyTime = m.int(6) * nanosPerMicro
	if s.legacyTrack != 0 && state.descriptors[s.legacyTrack-1].tid == m.int32(2) {
		return
	}
	s.legacyTrack = state.add() + 1
	d := state.descriptors[s.legacyTrack-1]
	d.root, d.pid, d.tid, d.isLegacy = ThreadScope, m.int32(1), m.int32(2), true
}

func (r *reader) enqueueTrackEvent(payload []byte, s *sequence, ts Nanos) {
	m, state := parse(payload), &r.builder.trackEvents
	ts, ok := r.trackEventTime(&m, s, ts)
	if !ok {
		return
	}
	e := event{ts: ts, kind: trackEvent, flag: uint8(m.uint(9)), aux: uint16(r.trackEventCategory(&m, s))}
	uuid := s.defaultTrack
	if m.has(11) {
		uuid = m.uint(11)
	}
	if !m.has(11) && !s.hasDefaultTrack && s.legacyTrack != 0 {
		e.arg = s.legacyTrack - 1
	} else {
		e.arg = state.place(uuid)
	}
	if m.has(10) {
		e.name = s.tables.stringID(&r.trace.strings, internedEventNames, m.uint(10))
	} else {
		e.name = r.trace.strings.internBytes(m.bytes(23))
	}
	queue := r.sorter.queues[trackEventQueue]
	switch {
	case e.flag == counterEvent:
		if d := state.descriptors[e.arg]; d.isCounter && (m.has(30) || m.has(44)) {
			r.sorter.push(queue, floatExtension(ts, counterValue(&m, d, uuid, s.tables)))
		} else {
			e.flag = 0
		}
	case e.flag == 0 && m.has(6):
		legacy := m.message(6)
		if e.flag = legacyType(legacy.uint(2)); e.flag == completeEvent {
			r.sorter.push(queue, valueExtension(ts, max(0, legacy.int(3)*nanosPerMicro), NoString))
		}
	case e.flag > counterEvent:
		e.flag = 0
	}
	r.sorter.push(queue, e)
}

func (r *reader) trackEventTime(m *message, s *sequence, packetTS Nanos) (Nanos, bool) {
	var ts Nanos
	switch {
	case m.has(1):
		s.legacyTime += m.int(1) * nanosPerMicro
		ts = s.legacyTime
		if !s.isValid {
			return 0, false
		}
	case m.has(16):
		ts = m.int(16) * nanosPerMicro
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
	value := m.double(44)
	if m.has(30) {
		value = float64(m.int(30))
	}
	value *= d.multiplier
	if d.isIncremental {
		value += tables.totals[uuid]
		put(&tables.totals, uuid, value)
	}
	return value
}

func (r *reader) trackEventCategory(m *message, s *sequence) CategoryID {
	if !m.has(3) && !m.has(22) {
		return NoCategory
	}
	t, state := r.trace, &r.builder.trackEvents
	text := state.text[:0]
	state.iids = appendInts(state.iids[:0], m.data, 3)
	for _, iid := range state.iids {
		text = append(append(text, t.Text(s.tables.stringID(&t.strings, internedCategories, iid))...), ',')
	}
	for name := range each(m.data, 22) {
		text = append(append(text, name...), ',')
	}
	state.text = text
	if len(text) <= 1 {
		return NoCategory
	}
	text = text[:len(text)-1]
	id, ok := state.categories[string(text)]
	if !ok && len(t.index.categories) <= math.MaxUint16 {
		id = CategoryID(len(t.index.categories))
		t.index.categories = append(t.index.categories, string(text))
		put(&state.categories, string(text), id)
	}
	return id
}

// resolve finds the thread or process that a track belongs to. A second descriptor for one means
// that its id was reused.
func (b *builder) resolve(d *descriptor) {
	if d.isResolved {
		return
	}
	d.isResolved = true // first, which also ends a loop of parents
	s := &b.trackEvents
	switch {
	case d.root == ThreadScope:
		t := b.threadIn(d.tid, d.pid)
		if !d.isLegacy {
			if s.threadOwners[t.id] != nil && d.tid != 0 {
				b.startThread(d.tid, 0)
				t = b.threadIn(d.tid, d.pid)
			}
			put(&s.threadOwners, t.id, d)
		}
		d.scope, d.owner = ThreadScope, int32(t.id)
	case d.root == ProcessScope:
		if s.processOwners[b.process(d.pid)] != nil {
			b.endProcess(d.pid)
		}
		put(&s.processOwners, b.process(d.pid), d)
		d.scope, d.owner = ProcessScope, int32(b.process(d.pid))
	case d.parent != nil:
		top := d.parent
		for depth := 0; top.root == GlobalScope && top.parent != nil && depth < maxTrackDepth; depth++ {
			top = top.parent
		}
		if top.root != GlobalScope {
			b.resolve(top)
			d.scope, d.owner = top.scope, top.owner
		}
	}
}

// maxTrackDepth bounds the walk up a track's parents, which may form a loop.
const maxTrackDepth = 100

func (b *builder) describedTrack(d *descriptor, eventName StringID, depth int) TrackID {
	if d.track != NoTrack {
		return d.track
	}
	b.resolve(d)
	if d.root == ThreadScope && !d.isSeparate {
		d.track = b.threadTrack(b.threads.At(ThreadID(d.owner)))
		return d.track
	}
	name := b.trace.Text(d.name)
	if place, ok := b.trackEvents.byUUID[0]; ok && b.trackEvents.descriptors[place] == d {
		name = cmp.Or(name, "Default Track")
	} else if d.root == GlobalScope && !d.isCounter {
		name = cmp.Or(name, b.trace.Text(eventName))
	}
	typeName := [...]string{GlobalScope: "global", ThreadScope: "thread", ProcessScope: "process"}[d.scope]
	if d.isCounter {
		typeName += "_counter"
	}
	d.track = b.newTrack(d.scope, d.owner, Track{Name: name, Type: typeName + "_track_event", IsCounter: d.isCounter, Unit: d.unit})
	if d.root == GlobalScope && d.parent != nil && d.parent.root == GlobalScope && depth < maxTrackDepth {
		parent := b.describedTrack(d.parent, NoString, depth+1)
		b.trace.Tracks[d.track].Parent = parent
	}
	return d.track
}

func (b *builder) trackEvent(e *event) {
	d := b.trackEvents.descriptors[e.arg]
	if e.flag == 0 || d.isCounter != (e.flag == counterEvent) {
		return
	}
	track, category := b.describedTrack(d, e.name, 0), CategoryID(e.aux)
	switch e.flag {
	case beginEvent:
		b.addSlice(e.ts, Unfinished, track, e.name, category)
	case endEvent:
		b.endSlice(e.ts, track, e.name, category)
	case instantEvent:
		b.addSlice(e.ts, 0, track, e.name, category)
	case completeEvent:
		b.addSlice(e.ts, b.extra.value(), track, e.name, category)
	case counterEvent:
		b.addCounter(e.ts, track, b.extra.float())
	}
}

// describeTrack applies the names in a descriptor, at its time.
func (b *builder) describeTrack(payload []byte) {
	m := parse(payload)
	d := b.trackEvents.descriptor(m.uint(1))
	b.resolve(d)
	switch d.root {
	case ThreadScope:
		b.describeThread(m.message(4))
	case ProcessScope:
		b.describeProcess(m.message(3))
	}
}

func (b *builder) describeThread(m message) {
	if m.has(1) && m.has(2) {
		b.threadIn(m.int32(2), m.int32(1)).rename(b.trace.strings.internBytes(m.bytes(5)), descriptorName)
	}
}

func (b *builder) describeProcess(m message) {
	if !m.has(1) {
		return
	}
	if id := b.process(m.int32(1)); m.has(6) && !b.processes[id].hasRealName {
		b.trace.Processes[id].Name = m.text(6)
	}
}
