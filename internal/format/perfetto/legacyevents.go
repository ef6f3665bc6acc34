package perfetto

import (
	"cmp"
	"strings"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

// These read the track events that stand for those of Chrome's JSON format.

// Fields of TrackEvent.LegacyEvent.
const (
	legacyID            = 6
	legacyIDScope       = 7
	legacyFlowID        = 8
	legacyLocalID       = 10
	legacyGlobalID      = 11
	legacyBindsAround   = 12
	legacyFlowDirection = 13
	legacyInstantScope  = 14
	legacyPID           = 18
	legacyTID           = 19
)

// legacyType translates the phases that make slices.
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

// legacyOwner is a thread, a process if it has no tid, or else the whole trace.
type legacyOwner struct{ pid, tid int32 }

func (s *trackEventState) ownerPlace(owner legacyOwner, describe func(*descriptor)) int32 {
	place, ok := s.legacyOwners[owner]
	if !ok {
		place = s.add()
		lookup.Put(&s.legacyOwners, owner, place)
		d := s.descriptors[place]
		d.pid, d.tid, d.isLegacy = owner.pid, owner.tid, true
		describe(d)
	}
	return place
}

// legacyPlace returns the descriptor of an event that names no track, and may be written on behalf of another thread.
func (s *trackEventState) legacyPlace(legacy *message, place int32, in *sequence) int32 {
	var owner legacyOwner
	if in.legacyTrack != 0 {
		place = in.legacyTrack - 1
		owner = legacyOwner{s.descriptors[place].pid, s.descriptors[place].tid}
	}
	if legacy.has(legacyPID) {
		owner = legacyOwner{legacy.int32(legacyPID), legacy.int32(legacyPID)}
	}
	if owner.tid = cmp.Or(legacy.int32(legacyTID), owner.tid); owner.pid == 0 || !legacy.has(legacyPID) && !legacy.has(legacyTID) {
		return place
	}
	return s.ownerPlace(owner, func(d *descriptor) { d.root = trace.ThreadScope })
}

// instantPlace returns the descriptor of an instant, which may be its process's or the whole trace's.
func (s *trackEventState) instantPlace(legacy *message, place int32) int32 {
	const global, process = 1, 2
	switch pid := s.descriptors[place].pid; {
	case legacy.uint(legacyInstantScope) == global:
		return s.ownerPlace(legacyOwner{}, func(d *descriptor) { d.instants = "legacy_chrome_global_instants" })
	case legacy.uint(legacyInstantScope) == process && pid != 0:
		return s.ownerPlace(legacyOwner{pid: pid}, func(d *descriptor) { d.root, d.instants = trace.ProcessScope, "chrome_process_instant" })
	}
	return place
}

// asyncKey names the track of some asynchronous events. Only a local id is a process's own.
type asyncKey struct {
	id    int64
	scope trace.StringID
	pid   int32
}

func idOf(legacy *message) int64 {
	return legacy.int(legacyID) | legacy.int(legacyLocalID) | legacy.int(legacyGlobalID)
}

// asyncExtension has an event's id and its scope, and in its flag whether the id is local.
func asyncExtension(b *trace.Builder, legacy *message, of *event) event {
	scope := b.Trace.Category(trace.CategoryID(of.aux))
	if legacy.has(legacyIDScope) {
		scope += ":" + legacy.text(legacyIDScope)
	} else if strings.ContainsRune("STpF", rune(legacy.uint(legacyPhase))) { // these do not nest, and go by their names
		scope = b.Trace.Text(of.name)
	}
	e := valueExtension(of.ts, idOf(legacy), b.Intern(scope))
	e.flag = flagOf(legacy.has(legacyLocalID))
	return e
}

func (b *importer) asyncTrack(d *descriptor, e *event) trace.TrackID {
	key, name := asyncKey{b.extra.value(), b.extra.name, d.pid * int32(b.extra.flag)}, b.Trace.Text(e.name)
	track, ok := b.trackEvents.asyncTracks[key]
	// An id may be used again, for something of another name.
	if !ok || e.flag == isAsync|beginEvent && b.Slices.Top(track) == trace.NoSlice && b.Trace.Tracks[track].Name != name {
		kind := map[bool]string{true: "legacy_async_process_slice", false: "legacy_async_global_slice"}[b.extra.flag != 0]
		track = b.Tracks.New(trace.ProcessScope, int32(b.Tasks.Process(d.pid)), trace.Track{Name: name, Type: kind})
		lookup.Put(&b.trackEvents.asyncTracks, key, track)
	}
	return track
}

var (
	threadTimeKind   = trace.CounterKind("thread_time", trace.ThreadScope, "")
	instructionsKind = trace.CounterKind("thread_instructions", trace.ThreadScope, "")
)

// enqueueLegacyCounters adds the CPU time and the instructions that an event gives in fields of its own.
func enqueueLegacyCounters(r *reader, m *message, s *sequence, d *descriptor, ts trace.Nanos) {
	const timeDelta, time, instructionsDelta, instructions = 2, 17, 8, 20
	add := func(kind *trace.TrackKind, name string, delta, absolute uint, total, given int64) {
		if m.has(absolute) {
			total = given
		}
		if !m.has(absolute) && !m.has(delta) || total == overflowed {
			return
		}
		r.sorter.push(r.sorter.queues[trackEventQueue], r.importer.hold(ts, func(b *importer, ts trace.Nanos, _ []byte) {
			if b.resolve(d); d.scope == trace.ThreadScope {
				b.Counters.AddTo(ts, kind, d.owner, b.Intern(name), float64(total))
			}
		}, nil))
	}
	s.legacyInstructions += m.int(instructionsDelta)
	add(threadTimeKind, "thread_time", timeDelta, time, s.legacyThreadTime, afterMicros(0, m.int(time)))
	add(instructionsKind, "thread_instruction_count", instructionsDelta, instructions, s.legacyInstructions, m.int(instructions))
}

// flowKey names a flow whose steps are events of their own.
type flowKey struct {
	id       uint64
	name     trace.StringID
	category uint16
}

// applyLegacy does what an event means beyond its slice: a step of a flow, or the name of its thread or process.
func (b *importer) applyLegacy(m, legacy *message, e *event, d *descriptor) {
	const annotationText = 6
	s := &b.trackEvents
	switch phase := legacy.uint(legacyPhase); phase {
	case 's', 't', 'f':
		key, track := flowKey{legacy.uint(legacyID), e.name, e.aux}, b.describedTrack(d, e.name, 0)
		if _, ok := s.flowIDs[key]; !ok {
			lookup.Put(&s.flowIDs, key, uint64(len(s.flowIDs)))
		}
		if phase == 'f' && !legacy.bool(legacyBindsAround) {
			lookup.Put(&s.waitingFlows, track, append(s.waitingFlows[track], s.flowIDs[key]))
		} else {
			b.Args.Flow(b.Slices.Top(track), s.flowIDs[key], map[uint64]trace.FlowStep{'s': trace.FlowBegins, 't': trace.FlowGoesOn, 'f': trace.FlowBranches}[phase])
		}
	case 'M':
		annotation := m.message(eventAnnotations)
		switch name := annotation.text(annotationText); {
		case name == "" || d.root != trace.ThreadScope:
		case b.Trace.Text(e.name) == "thread_name":
			b.Tasks.ThreadIn(d.tid, d.pid).Rename(b.Intern(name), trace.DeclaredName)
		case b.Trace.Text(e.name) == "process_name":
			b.Tasks.SuggestName(b.Tasks.Process(d.pid), name)
		}
	}
	if steps := []trace.FlowStep{trace.FlowBranches, trace.FlowBegins, trace.FlowGoesOn}; legacy.has(legacyFlowID) && legacy.uint(legacyFlowDirection)-1 < 3 {
		b.Args.Flow(s.lastSlice, legacy.uint(legacyFlowID), steps[legacy.uint(legacyFlowDirection)-1])
	}
}
