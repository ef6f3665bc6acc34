package trace

import (
	"sync"
)

// index holds what the Trace's accessors need beyond the tables. Groupings are built on first use.
type index struct {
	categories               []string
	threadStarts, threadDurs map[SliceID]Nanos
	binderByServer           []BinderID
	// args is in the order of the slices.
	args []Arg

	slicesByTrack, slicesByName grouping[SliceID]
	statesByThread              grouping[StateID]
	countersByTrack             grouping[CounterID]
	tracksByProcess             grouping[TrackID]
}

// grouping lists row ids by a small integer key, each group in ascending order. It is a counting
// sort: count the keys, then start, then place each row.
type grouping[ID ~int32] struct {
	once sync.Once
	// ends holds each group's size at first, and at last where it ends in ids.
	ends []int32
	ids  []ID
}

func (g *grouping[ID]) count(key int32) {
	for int(key) >= len(g.ends) {
		g.ends = append(g.ends, 0)
	}
	g.ends[key]++
}

func (g *grouping[ID]) start() {
	var total int32
	for key, size := range g.ends {
		g.ends[key] = total
		total += size
	}
	g.ids = make([]ID, total)
}

func (g *grouping[ID]) place(key int32, id ID) {
	g.ids[g.ends[key]] = id
	g.ends[key]++
}

func (g *grouping[ID]) of(key int) []ID {
	if key < 0 || key >= len(g.ends) {
		return nil
	}
	start, end := int32(0), g.ends[key]
	if key > 0 {
		start = g.ends[key-1]
	}
	return g.ids[start:end:end]
}

// The builder has counted the keys of slices and states, which saves a pass over those tables.

func (t *Trace) slicesByTrack() *grouping[SliceID] {
	g := &t.index.slicesByTrack
	g.once.Do(func() {
		g.start()
		for id := range SliceID(t.Slices.Len()) {
			g.place(int32(t.Slices.Track(id)), id)
		}
	})
	return g
}

func (t *Trace) slicesByName() *grouping[SliceID] {
	g := &t.index.slicesByName
	g.once.Do(func() {
		g.start()
		for id := range SliceID(t.Slices.Len()) {
			g.place(int32(t.Slices.Name(id)), id)
		}
	})
	return g
}

func (t *Trace) statesByThread() *grouping[StateID] {
	g := &t.index.statesByThread
	g.once.Do(func() {
		g.start()
		for id := range StateID(t.States.Len()) {
			g.place(int32(t.States.Thread(id)), id)
		}
	})
	return g
}

func (t *Trace) countersByTrack() *grouping[CounterID] {
	g := &t.index.countersByTrack
	g.once.Do(func() {
		for _, c := range t.Counters.All() {
			g.count(int32(c.Track))
		}
		g.start()
		for id, c := range t.Counters.All() {
			g.place(int32(c.Track), id)
		}
	})
	return g
}

func (t *Trace) tracksByProcess() *grouping[TrackID] {
	g := &t.index.tracksByProcess
	g.once.Do(func() {
		for i := range t.Tracks {
			if process := t.Tracks[i].Process; process != NoProcess {
				g.count(int32(process))
			}
		}
		g.start()
		for i := range t.Tracks {
			if process := t.Tracks[i].Process; process != NoProcess {
				g.place(int32(process), TrackID(i))
			}
		}
	})
	return g
}
