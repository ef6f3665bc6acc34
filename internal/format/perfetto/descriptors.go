package perfetto

import (
	"cmp"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

type trackEventState struct {
	descriptors []*descriptor
	byUUID      map[uint64]int32 // places in descriptors
	// threadOwners and processOwners have the descriptor of each thread and process.
	threadOwners  map[trace.ThreadID]*descriptor
	processOwners map[trace.ProcessID]*descriptor
	// asyncTracks are those of Chrome's older asynchronous events.
	asyncTracks map[asyncKey]trace.TrackID
	// lastSlice is the one that the latest event began or ended, or NoSlice.
	lastSlice trace.SliceID
	text      []byte // scratch space
	iids      []uint64
}

// descriptor is what a track's uuid stands for.
type descriptor struct {
	isDeclared bool
	name       trace.StringID
	parent     *descriptor
	pid, tid   int32
	// root is ThreadScope or ProcessScope if it describes a thread or a process itself.
	root       trace.Scope
	isSeparate bool // from the thread's atrace slices
	isLegacy   bool // it has no uuid

	isCounter, isIncremental, isThreadTime bool
	multiplier                             float64
	unit                                   string

	// These are set when it is first used.
	isResolved bool
	scope      trace.Scope
	owner      int32
	track      trace.TrackID
}

func (s *trackEventState) add() int32 {
	s.descriptors = append(s.descriptors, &descriptor{track: trace.NoTrack})
	return int32(len(s.descriptors) - 1)
}

func (s *trackEventState) place(uuid uint64) int32 {
	place, ok := s.byUUID[uuid]
	if !ok {
		place = s.add()
		lookup.Put(&s.byUUID, uuid, place)
	}
	return place
}

func (s *trackEventState) descriptor(uuid uint64) *descriptor {
	place := s.place(uuid)
	return s.descriptors[place]
}

func declareTrack(r *reader, p timedPacket) {
	b, m := r.importer, parse(p.payload)
	d := b.trackEvents.descriptor(m.uint(trackUUID))
	const mergeBehavior, neverMerged = 15, 2 // only such a track may be renamed
	name := cmp.Or(m.text(trackName), m.text(trackStaticName), m.text(trackAtraceName))
	if isRenamed := name != "" && m.uint(mergeBehavior) == neverMerged; isRenamed || d.name == trace.NoString {
		if d.name = b.Intern(name); isRenamed && d.track != trace.NoTrack && d.root != trace.ThreadScope {
			b.Trace.Tracks[d.track].Name = name
		}
	}
	if d.isDeclared {
		return
	}
	d.isDeclared, d.isSeparate = true, m.bool(trackIsSeparate)
	if m.uint(trackParent) != 0 {
		d.parent = b.trackEvents.descriptor(m.uint(trackParent))
	}
	switch thread, process, counter := m.message(trackThread), m.message(trackProcess), m.message(trackCounter); {
	case thread.has(threadPID) && thread.has(threadTID):
		d.root, d.pid, d.tid = trace.ThreadScope, thread.int32(threadPID), thread.int32(threadTID)
	case process.has(processPID):
		d.root, d.pid = trace.ProcessScope, process.int32(processPID)
	case m.has(trackCounter):
		d.isCounter, d.isIncremental, d.multiplier = true, counter.bool(counterIsIncremental), float64(max(1, counter.int(counterMultiplier)))
		d.unit = cmp.Or(nameAt(counter.uint(counterUnit), "ns", "count", "bytes"), counter.text(counterUnitName))
		const builtInType, threadTime = 1, 1
		if counter.uint(builtInType) == threadTime {
			d.isThreadTime, d.unit, d.name = true, "ns", cmp.Or(d.name, b.Intern("thread_time"))
		}
	}
}

func declareLegacyThread(r *reader, p timedPacket) {
	m, s, state := parse(p.payload), p.state, &r.importer.trackEvents
	const referenceThreadTime = 7
	s.legacyTime, s.legacyThreadTime = m.int(threadReferenceTime)*nanosPerMicro, m.int(referenceThreadTime)*nanosPerMicro
	if s.legacyTrack != 0 && state.descriptors[s.legacyTrack-1].tid == m.int32(threadTID) {
		return
	}
	s.legacyTrack = state.add() + 1
	d := state.descriptors[s.legacyTrack-1]
	d.root, d.pid, d.tid, d.isLegacy = trace.ThreadScope, m.int32(threadPID), m.int32(threadTID), true
}

// resolve finds the thread or process that a track belongs to. A second descriptor for one means
// that its id was reused.
func (b *importer) resolve(d *descriptor) {
	if d.isResolved {
		return
	}
	d.isResolved = true // first, which also ends a loop of parents
	s := &b.trackEvents
	switch {
	case d.root == trace.ThreadScope:
		t := b.Tasks.ThreadIn(d.tid, d.pid)
		if !d.isLegacy {
			if s.threadOwners[t.ID] != nil && d.tid != 0 {
				b.Tasks.Start(d.tid, 0)
				t = b.Tasks.ThreadIn(d.tid, d.pid)
			}
			lookup.Put(&s.threadOwners, t.ID, d)
		}
		d.scope, d.owner = trace.ThreadScope, int32(t.ID)
	case d.root == trace.ProcessScope:
		if s.processOwners[b.Tasks.Process(d.pid)] != nil {
			b.Tasks.EndProcess(d.pid)
		}
		lookup.Put(&s.processOwners, b.Tasks.Process(d.pid), d)
		d.scope, d.owner = trace.ProcessScope, int32(b.Tasks.Process(d.pid))
	case d.parent != nil:
		top := d.parent
		for depth := 0; top.root == trace.GlobalScope && top.parent != nil && depth < maxTrackDepth; depth++ {
			top = top.parent
		}
		if top.root != trace.GlobalScope {
			b.resolve(top)
			d.scope, d.owner = top.scope, top.owner
		}
	}
}

// maxTrackDepth bounds the walk up a track's parents, which may form a loop.
const maxTrackDepth = 100

func (b *importer) describedTrack(d *descriptor, eventName trace.StringID, depth int) trace.TrackID {
	if d.track != trace.NoTrack {
		return d.track
	}
	b.resolve(d)
	if d.root == trace.ThreadScope && !d.isSeparate {
		d.track = b.Tracks.OfThread(b.Tasks.At(trace.ThreadID(d.owner)))
		return d.track
	}
	name := b.Trace.Text(d.name)
	if place, ok := b.trackEvents.byUUID[0]; ok && b.trackEvents.descriptors[place] == d && !d.isDeclared {
		name = "Default Track"
	} else if d.root == trace.GlobalScope && !d.isCounter {
		name = cmp.Or(name, b.Trace.Text(eventName))
	}
	typeName := [...]string{trace.GlobalScope: "global", trace.ThreadScope: "thread", trace.ProcessScope: "process"}[d.scope]
	if d.isCounter {
		typeName += "_counter"
	}
	d.track = b.Tracks.New(d.scope, d.owner, trace.Track{Name: name, Type: typeName + "_track_event", IsCounter: d.isCounter, Unit: d.unit})
	if d.root == trace.GlobalScope && d.parent != nil && d.parent.root == trace.GlobalScope && depth < maxTrackDepth {
		parent := b.describedTrack(d.parent, trace.NoString, depth+1)
		b.Trace.Tracks[d.track].Parent = parent
	}
	return d.track
}

// applyTrackDescriptor applies the names in a descriptor, at its time.
func applyTrackDescriptor(b *importer, ts trace.Nanos, payload []byte) {
	m := parse(payload)
	d := b.trackEvents.descriptor(m.uint(trackUUID))
	b.resolve(d)
	switch d.root {
	case trace.ThreadScope:
		applyThreadDescriptor(b, ts, m.bytes(trackThread))
	case trace.ProcessScope:
		applyProcessDescriptor(b, ts, m.bytes(trackProcess))
	}
}

func applyThreadDescriptor(b *importer, _ trace.Nanos, payload []byte) {
	m := parse(payload)
	if m.has(threadPID) && m.has(threadTID) {
		b.Tasks.ThreadIn(m.int32(threadTID), m.int32(threadPID)).Rename(b.InternBytes(m.bytes(threadName)), trace.DeclaredName)
	}
}

func applyProcessDescriptor(b *importer, _ trace.Nanos, payload []byte) {
	m := parse(payload)
	if !m.has(processPID) {
		return
	}
	if id := b.Tasks.Process(m.int32(processPID)); m.has(processName) {
		b.Tasks.SuggestName(id, m.text(processName))
	}
}
