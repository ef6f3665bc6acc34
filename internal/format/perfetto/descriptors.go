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
	// legacyOwners has the places of the descriptors that those events make up.
	legacyOwners map[legacyOwner]int32
	// flowIDs numbers their flows, and waitingFlows has those that end at a track's next slice.
	flowIDs      map[flowKey]uint64
	waitingFlows map[trace.TrackID][]uint64
	siblings     map[siblingKey]*trace.Lanes
	arrayLengths map[arrayKey]int
	types        argumentTypes
	// lastSlice is the one that the latest event began or ended, or NoSlice.
	lastSlice trace.SliceID
	text      []byte // scratch space
	iids      []uint64
}

// descriptor is what a track's uuid stands for.
type descriptor struct {
	isDeclared bool
	uuid       uint64
	name       trace.StringID
	parent     *descriptor
	pid, tid   int32
	// root is ThreadScope or ProcessScope if it describes a thread or a process itself.
	root       trace.Scope
	isSeparate bool // from the thread's atrace slices
	isLegacy   bool // it has no uuid
	// instants is the type of a track that has only legacy instants.
	instants string
	// details is what only SQL shows of it.
	details trackDetails

	isCounter, isIncremental, isThreadTime bool
	multiplier                             float64
	unit                                   string

	// These are set when it is first used.
	isResolved bool
	scope      trace.Scope
	owner      int32
	track      trace.TrackID
	lanes      *trace.Lanes // if it shares its tracks with its siblings
}

func (s *trackEventState) add() int32 {
	s.descriptors = append(s.descriptors, &descriptor{track: trace.NoTrack})
	return int32(len(s.descriptors) - 1)
}

func (s *trackEventState) place(uuid uint64) int32 {
	place, ok := s.byUUID[uuid]
	if !ok {
		place = s.add()
		s.descriptors[place].uuid = uuid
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
	name := cmp.Or(m.text(trackName), m.text(trackStaticName), m.text(trackAtraceName))
	// Only a track that is never merged may be renamed.
	if isRenamed := name != "" && m.uint(trackMerging) == neverMerged; isRenamed || d.name == trace.NoString {
		if d.name = b.Intern(name); isRenamed && d.track != trace.NoTrack && d.root != trace.ThreadScope {
			b.Trace.Tracks[d.track].Name = name
		}
	}
	// A thread's descriptor also says who writes the sequence.
	if thread := m.message(trackThread); p.state.isValid && thread.has(threadPID) && thread.has(threadTID) {
		declareWriter(b, p.state, &thread)
	}
	if d.isDeclared {
		return
	}
	d.isDeclared, d.isSeparate = true, m.bool(trackIsSeparate)
	if m.uint(trackParent) != 0 {
		d.parent = b.trackEvents.descriptor(m.uint(trackParent))
	}
	switch thread, process := m.message(trackThread), m.message(trackProcess); {
	case thread.has(threadPID) && thread.has(threadTID):
		d.root, d.pid, d.tid = trace.ThreadScope, thread.int32(threadPID), thread.int32(threadTID)
	case process.has(processPID):
		d.root, d.pid = trace.ProcessScope, process.int32(processPID)
	}
	if counter := m.message(trackCounter); m.has(trackCounter) {
		d.isCounter, d.isIncremental, d.multiplier = true, counter.bool(counterIsIncremental), float64(max(1, counter.int(counterMultiplier)))
		d.unit = cmp.Or(nameAt(counter.uint(counterUnit), "ns", "count", "bytes"), counter.text(counterUnitName))
		const builtInType, threadTime, instructions = 1, 1, 2
		switch counter.uint(builtInType) {
		case threadTime:
			d.isThreadTime, d.unit, d.name = true, "ns", cmp.Or(d.name, b.Intern("thread_time"))
		case instructions:
			d.unit, d.name = "count", cmp.Or(d.name, b.Intern("thread_instruction_count"))
		}
	}
	if !b.Options.Corrected {
		d.details = readTrackDetails(&m, p.state)
	}
}

func declareLegacyThread(r *reader, p timedPacket) {
	m := parse(p.payload)
	declareWriter(r.importer, p.state, &m)
}

// declareWriter notes the thread of the events that name no track, and the times from which theirs count.
func declareWriter(b *importer, s *sequence, m *message) {
	const referenceThreadTime, referenceInstructions = 7, 8
	state := &b.trackEvents
	s.legacyInstructions = m.int(referenceInstructions)
	s.legacyTime, s.legacyThreadTime = afterMicros(0, m.int(threadReferenceTime)), afterMicros(0, m.int(referenceThreadTime))
	if s.legacyTrack != 0 {
		if d := state.descriptors[s.legacyTrack-1]; d.pid == m.int32(threadPID) && d.tid == m.int32(threadTID) {
			return
		}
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
		if !d.isLegacy {
			if s.processOwners[b.Tasks.Process(d.pid)] != nil {
				b.Tasks.EndProcess(d.pid)
			}
			lookup.Put(&s.processOwners, b.Tasks.Process(d.pid), d)
		}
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

// applyTrackDescriptor applies the names in a descriptor, at its time.
func applyTrackDescriptor(b *importer, ts trace.Nanos, payload []byte) {
	m := parse(payload)
	d := b.trackEvents.descriptor(m.uint(trackUUID))
	b.resolve(d)
	const chromeProcess, chromeThread = 6, 7
	thread, process := m.message(trackThread), m.message(trackProcess)
	if m.has(chromeThread) && !thread.has(threadName) || m.has(chromeProcess) && !process.has(processName) {
		b.Unread("the names of Chrome's threads and processes", trace.TaskRows)
	}
	switch d.root {
	case trace.ThreadScope: // a writer may repeat it after the thread has ended
		b.Tasks.At(trace.ThreadID(d.owner)).Rename(b.InternBytes(thread.bytes(threadName)), trace.DeclaredName)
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
	id := b.Tasks.Process(m.int32(processPID))
	if m.has(processName) {
		b.Tasks.SuggestName(id, m.text(processName))
	}
	const startTime = 7
	if p := &b.Trace.Processes[id]; p.Start == 0 && !b.Options.Corrected {
		p.Start = max(0, m.int(startTime))
	}
}
