package trace

import (
	"slices"

	"github.com/capture/capture/internal/model/trace/lookup"
)

// Lanes spreads slices that may overlap over tracks of one name, so that each has depth 0.
type Lanes struct {
	key       trackKey
	lanes     []lane
	byCookie  map[int64]int // the busy ones
	firstFree int           // no lane before it is free
	// Describe, if not nil, is told of each new track.
	Describe func(track TrackID, place int)
}

type lane struct {
	track TrackID
	open  int
	// busyUntil is the end of the last whole slice.
	busyUntil Nanos
}

// Lanes returns the lanes of a kind, owner and name.
func (b *SliceBuilder) Lanes(kind *TrackKind, owner int32, name StringID) *Lanes {
	key := trackKey{kind, owner, name}
	g := b.lanes[key]
	if g == nil {
		g = NewLanes(kind, owner, name)
		lookup.Put(&b.lanes, key, g)
	}
	return g
}

// NewLanes returns lanes that no others share, whatever their name.
func NewLanes(kind *TrackKind, owner int32, name StringID) *Lanes {
	return &Lanes{key: trackKey{kind, owner, name}, byCookie: map[int64]int{}}
}

func (b *SliceBuilder) addLane(g *Lanes) {
	track := b.tracks.newTrackFor(g.key)
	if !b.Options.Corrected {
		lookup.Put(&b.Trace.TrackArguments, track, TrackArguments{Dimensions: []Value{{Key: "track_compressor_idx", Number: int64(len(g.lanes))}}})
	}
	if g.lanes = append(g.lanes, lane{track: track}); g.Describe != nil {
		g.Describe(track, len(g.lanes)-1)
	}
}

// FirstLane returns the track that stands for them all.
func (b *SliceBuilder) FirstLane(g *Lanes) TrackID {
	if len(g.lanes) == 0 {
		b.addLane(g)
	}
	return g.lanes[0].track
}

// Lane returns the cookie's track, or else the first free one, for an event that opens 1, 0 or -1 slices.
func (b *SliceBuilder) Lane(g *Lanes, cookie int64, opens int) TrackID {
	i, ok := g.byCookie[cookie]
	if !ok {
		for i = g.firstFree; i < len(g.lanes) && g.lanes[i].open > 0; {
			i++
		}
		if i == len(g.lanes) {
			b.addLane(g)
		}
		g.byCookie[cookie], g.firstFree = i, i+1
	}
	if g.lanes[i].open = max(0, g.lanes[i].open+opens); g.lanes[i].open == 0 {
		delete(g.byCookie, cookie)
		g.firstFree = min(g.firstFree, i)
	}
	return g.lanes[i].track
}

// BeginOnLane opens a slice on the cookie's lane, or else on the first free one.
func (b *SliceBuilder) BeginOnLane(ts Nanos, g *Lanes, cookie int64, name StringID, category CategoryID) SliceID {
	return b.Add(ts, Unfinished, b.Lane(g, cookie, 1), name, category)
}

// AddOnLane adds a whole slice on the first lane that is free by then. Its lanes must have no others.
func (b *SliceBuilder) AddOnLane(ts, dur Nanos, g *Lanes, name StringID, category CategoryID) SliceID {
	i := slices.IndexFunc(g.lanes, func(l lane) bool { return l.busyUntil <= ts })
	if i < 0 {
		i = len(g.lanes)
		b.addLane(g)
	}
	g.lanes[i].busyUntil = ts + dur
	return b.Add(ts, dur, g.lanes[i].track, name, category)
}

// EndOnLane ends the cookie's innermost slice, if it has one.
func (b *SliceBuilder) EndOnLane(ts Nanos, g *Lanes, cookie int64) {
	if _, ok := g.byCookie[cookie]; ok {
		b.End(ts, b.Lane(g, cookie, -1), NoString, NoCategory)
	}
}

// Top returns the innermost slice that a track's events have not yet left behind, or NoSlice.
func (b *SliceBuilder) Top(track TrackID) SliceID { return b.tracks.open[track].top }

// Open returns a track's innermost unfinished slice, of a name, or else NoSlice.
func (b *SliceBuilder) Open(track TrackID, name StringID) SliceID {
	id := b.Top(track)
	for id != NoSlice && (b.Trace.Slices.At(id).Dur != Unfinished || b.Trace.Slices.Name(id) != name) {
		id = b.Trace.Slices.Parent(id)
	}
	return id
}
