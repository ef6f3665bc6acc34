package trace

import (
	"slices"
	"sort"
)

type (
	// CounterID is a row of Counters.
	CounterID int32
	// LogID is a row of Logs.
	LogID int32
)

// NoCounter refers to no row of Counters.
const NoCounter CounterID = -1

// Counter is one value of a counter track. It holds until the track's next one.
type Counter struct {
	TS    Nanos
	Value float64
	Track TrackID
	// Writer is the thread that wrote an atrace counter, or else NoThread.
	Writer ThreadID
}

// TrackCounters lists a counter track's values in time order.
func (t *Trace) TrackCounters(track TrackID) []CounterID {
	if track == NoTrack {
		return nil
	}
	return t.countersByTrack().of(int(track))
}

// CounterAt returns the track's last value at or before ts, or NoCounter.
func (t *Trace) CounterAt(track TrackID, ts Nanos) CounterID {
	ids := t.TrackCounters(track)
	if n := sort.Search(len(ids), func(i int) bool { return t.Counters.At(ids[i]).TS > ts }); n > 0 {
		return ids[n-1]
	}
	return NoCounter
}

// ProcessTracks lists the slice and counter tracks in a process's scope.
func (t *Trace) ProcessTracks(process ProcessID) []TrackID {
	return t.tracksByProcess().of(int(process))
}

// ProcessCounter returns a process's counter track, such as "mem.rss.anon" or "Heap size (KB)", or
// NoTrack.
func (t *Trace) ProcessCounter(process ProcessID, name string) TrackID {
	for _, id := range t.ProcessTracks(process) {
		if track := &t.Tracks[id]; track.IsCounter && track.Name == name {
			return id
		}
	}
	return NoTrack
}

// Log is one line of logcat.
type Log struct {
	TS           Nanos
	Thread       ThreadID // IdleThread if the line names none
	Tag, Message StringID
	Priority     uint8 // 2 to 7: verbose, debug, info, warning, error, fatal
	Buffer       uint8 // 0 to 7: main, radio, events, system, crash, stats, security, kernel
}

// TracksOfType lists the tracks of one type.
func (t *Trace) TracksOfType(trackType string) []TrackID {
	var ids []TrackID
	for id := range t.Tracks {
		if t.Tracks[id].Type == trackType {
			ids = append(ids, TrackID(id))
		}
	}
	return ids
}

// NamedTrack returns the first track of a type with the given name, or NoTrack.
func (t *Trace) NamedTrack(trackType, name string) TrackID {
	return TrackID(slices.IndexFunc(t.Tracks, func(track Track) bool { return track.Type == trackType && track.Name == name }))
}
