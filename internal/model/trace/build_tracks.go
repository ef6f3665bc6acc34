package trace

import (
	"github.com/capture/capture/internal/model/trace/lookup"
)

// TrackKind is a type of track. Its address identifies it, so declare each kind once.
type TrackKind struct {
	// Type is Perfetto's name for it.
	Type      string
	Scope     Scope
	Unit      string
	IsCounter bool
}

// SliceKind declares a kind of track that holds slices.
func SliceKind(trackType string, scope Scope) *TrackKind {
	return &TrackKind{Type: trackType, Scope: scope}
}

// CounterKind declares a kind of track that holds a counter.
func CounterKind(trackType string, scope Scope, unit string) *TrackKind {
	return &TrackKind{trackType, scope, unit, true}
}

// trackKey identifies a track, or a group of lanes. It has no padding, which makes it quick to hash.
type trackKey struct {
	kind  *TrackKind
	owner int32
	name  StringID
}

// TrackBuilder finds and creates tracks. An owner is a thread's or a process's id, or the number of
// a CPU or a GPU, according to the track's scope.
type TrackBuilder struct {
	*common
	byKey map[trackKey]TrackID
	open  []sliceStack // by TrackID
}

// Get returns the one track of a kind, owner and name.
func (b *TrackBuilder) Get(kind *TrackKind, owner int32, name StringID) TrackID {
	key := trackKey{kind, owner, name}
	id, ok := b.byKey[key]
	if !ok {
		id = b.newTrackFor(key)
		lookup.Put(&b.byKey, key, id)
	}
	return id
}

func (b *TrackBuilder) newTrackFor(key trackKey) TrackID {
	kind := key.kind
	return b.New(kind.Scope, key.owner, Track{
		Name: b.Trace.Text(key.name), Type: kind.Type, Unit: kind.Unit, IsCounter: kind.IsCounter,
	})
}

// New adds a track that no kind describes.
func (b *TrackBuilder) New(scope Scope, owner int32, track Track) TrackID {
	track.Scope, track.Thread, track.Process, track.Parent = scope, NoThread, NoProcess, NoTrack
	switch scope {
	case ThreadScope:
		track.Thread = ThreadID(owner)
	case ProcessScope:
		track.Process = ProcessID(owner)
	case CPUScope, GPUScope:
		track.Core = owner
	}
	b.Trace.Tracks = append(b.Trace.Tracks, track)
	b.open = append(b.open, sliceStack{top: NoSlice})
	return TrackID(len(b.Trace.Tracks) - 1)
}

// OfThread returns a thread's own track.
func (b *TrackBuilder) OfThread(t *Task) TrackID {
	if t.track == NoTrack {
		t.track = b.New(ThreadScope, int32(t.ID), Track{Type: ThreadTrack})
	}
	return t.track
}
