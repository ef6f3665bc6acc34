package trace

import "sync"

// index holds what the Trace's accessors need beyond the tables. Groupings are built on first use.
type index struct {
	categories     []string
	threadDurs     map[SliceID]Nanos
	binderByServer []BinderID

	slicesByTrack, slicesByName grouping[SliceID]
	statesByThread              grouping[StateID]
	countersByTrack             grouping[CounterID]
	tracksByProcess             grouping[TrackID]
}

// grouping lists row ids by a small integer key, each group in ascending order.
type grouping[ID ~int32] struct {
	once sync.Once
	ends []int32
	ids  []ID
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

// build is a counting sort of rows 0 to rows-1. A row with a negative key is left out.
func (g *grouping[ID]) build(rows, keys int, key func(ID) int32) {
	next := make([]int32, keys)
	for id := range ID(rows) {
		if k := key(id); k >= 0 {
			next[k]++
		}
	}
	var total int32
	for k, count := range next {
		next[k] = total
		total += count
	}
	g.ids = make([]ID, total)
	for id := range ID(rows) {
		if k := key(id); k >= 0 {
			g.ids[next[k]] = id
			next[k]++
		}
	}
	g.ends = next
}

func (t *Trace) slicesByTrack() *grouping[SliceID] {
	g := &t.index.slicesByTrack
	g.once.Do(func() {
		g.build(t.Slices.Len(), len(t.Tracks), func(id SliceID) int32 { return int32(t.Slices.At(id).Track) })
	})
	return g
}

func (t *Trace) slicesByName() *grouping[SliceID] {
	g := &t.index.slicesByName
	g.once.Do(func() {
		g.build(t.Slices.Len(), t.StringCount(), func(id SliceID) int32 { return int32(t.Slices.At(id).Name) })
	})
	return g
}

func (t *Trace) statesByThread() *grouping[StateID] {
	g := &t.index.statesByThread
	g.once.Do(func() {
		g.build(t.States.Len(), len(t.Threads), func(id StateID) int32 { return int32(t.States.At(id).Thread) })
	})
	return g
}

func (t *Trace) countersByTrack() *grouping[CounterID] {
	g := &t.index.countersByTrack
	g.once.Do(func() {
		g.build(t.Counters.Len(), len(t.Tracks), func(id CounterID) int32 { return int32(t.Counters.At(id).Track) })
	})
	return g
}

func (t *Trace) tracksByProcess() *grouping[TrackID] {
	g := &t.index.tracksByProcess
	g.once.Do(func() {
		g.build(len(t.Tracks), len(t.Processes), func(id TrackID) int32 { return int32(t.Tracks[id].Process) })
	})
	return g
}
