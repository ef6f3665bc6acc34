package trace

import (
	"cmp"
	"iter"
	"slices"
	"sort"
)

type (
	// TrackID is a row of Tracks.
	TrackID int32
	// SliceID is a row of Slices.
	SliceID int32
	// BinderID is a row of Binder.
	BinderID int32
)

// Ids that refer to no row.
const (
	NoTrack TrackID = -1
	NoSlice SliceID = -1
)

// Scope says what a track belongs to.
type Scope uint8

// The scopes of tracks.
const (
	GlobalScope Scope = iota
	ThreadScope
	ProcessScope
	CPUScope
	GPUScope
)

// Track is a stack of slices or a series of counter values.
type Track struct {
	Name string // "" for a thread's own track
	// Type is Perfetto's track type, such as "thread_execution" or "cpu_frequency".
	Type      string
	IsCounter bool
	Scope     Scope
	Thread    ThreadID  // NoThread outside ThreadScope
	Process   ProcessID // NoProcess outside ProcessScope
	Core      int32     // the CPU or GPU, in those scopes
	Parent    TrackID   // or NoTrack
	// Unit and Description are given for some counters.
	Unit, Description string
}

// Track types that analyses look for.
const (
	ThreadTrack       = "thread_execution"
	AsyncTrack        = "atrace_async_slice"
	ExpectedTrack     = "android_expected_frame_timeline"
	ActualTrack       = "android_actual_frame_timeline"
	CPUFrequencyTrack = "cpu_frequency"
	CPUIdleTrack      = "cpu_idle"
	GPUFrequencyTrack = "gpu_frequency"
	GPUMemoryTrack    = "gpu_memory"         // global
	GPUProcessTrack   = "process_gpu_memory" // per process
	GPUCounterTrack   = "gpu_counter"
	GPUWorkTrack      = "android_gpu_work_period"
	MemoryTrack       = "process_memory"
	MeminfoTrack      = "meminfo"
	PowerRailTrack    = "power_rails"
	BatteryTrack      = "battery_counter"
	ThermalTrack      = "thermal_temperature"
	AtraceCounter     = "atrace_counter"
)

// CategoryID names a slice's category. See Trace.Category.
type CategoryID uint16

// The categories that every trace has. Track events add others.
const (
	NoCategory CategoryID = iota
	BinderCategory
	WorkqueueCategory
)

// Slice is a named span of time on a track. An instant has Dur 0.
type Slice struct {
	TS, Dur  Nanos // Dur may be Unfinished
	Name     StringID
	Track    TrackID
	Parent   SliceID // or NoSlice
	Depth    uint16
	Category CategoryID
}

// BinderCall links the two ends of a binder transaction.
type BinderCall struct {
	// Client is the sender's "binder transaction" or "binder transaction async" slice.
	Client SliceID
	// Server is the receiver's "binder reply" or "binder async rcv" slice. It is NoSlice if the
	// trace did not see the call arrive.
	Server SliceID
	// ToPID is the process that the call was addressed to, and Code its method number.
	ToPID  int32
	Code   uint32
	OneWay bool
	// Failed reports a dead, frozen or failed reply, which only binder_return events reveal.
	Failed bool
}

// Category returns the text of a slice's category.
func (t *Trace) Category(id CategoryID) string { return t.index.categories[id] }

// SliceName returns the name of a slice.
func (t *Trace) SliceName(id SliceID) string { return t.Text(t.Slices.Name(id)) }

// SliceSpan returns the time that a slice covers; an unfinished one lasts to the end of the trace.
func (t *Trace) SliceSpan(id SliceID) Span {
	s := t.Slices.At(id)
	return t.SpanOf(s.TS, s.Dur)
}

// SliceThread returns the thread of a slice on a thread's track, or else NoThread.
func (t *Trace) SliceThread(id SliceID) ThreadID { return t.Tracks[t.Slices.Track(id)].Thread }

// SliceProcess returns the process of a slice's track or thread, or NoProcess.
func (t *Trace) SliceProcess(id SliceID) ProcessID {
	track := &t.Tracks[t.Slices.Track(id)]
	if track.Thread != NoThread {
		return t.Threads[track.Thread].Process
	}
	return track.Process
}

// SliceThreadStart returns Perfetto's thread_ts, which only some track events have.
func (t *Trace) SliceThreadStart(id SliceID) (Nanos, bool) {
	used, ok := t.index.threadStarts[id]
	return used, ok
}

// SliceThreadDur returns Perfetto's thread_dur: a track event's CPU time, or a GPU work period's active time.
func (t *Trace) SliceThreadDur(id SliceID) (Nanos, bool) {
	dur, ok := t.index.threadDurs[id]
	return dur, ok
}

// TrackSlices lists a track's slices by start time, so each comes just before its descendants.
func (t *Trace) TrackSlices(track TrackID) []SliceID {
	if track == NoTrack {
		return nil
	}
	return t.slicesByTrack().of(int(track))
}

// ThreadSlices lists the slices on a thread's own track, as TrackSlices does.
func (t *Trace) ThreadSlices(thread ThreadID) []SliceID {
	return t.TrackSlices(t.Threads[thread].Track)
}

// SlicesStartingIn lists the slices of a track that start within the span.
func (t *Trace) SlicesStartingIn(track TrackID, span Span) []SliceID {
	ids := t.TrackSlices(track)
	ids = ids[t.firstSliceFrom(ids, span.Start):]
	return ids[:t.firstSliceFrom(ids, span.End)]
}

// SlicesOverlapping visits the slices of a track that are open at the span's start, outermost
// first, and then those that start later within it.
func (t *Trace) SlicesOverlapping(track TrackID, span Span) iter.Seq[SliceID] {
	return func(yield func(SliceID) bool) {
		var open []SliceID
		for id := t.SliceAt(track, span.Start); id != NoSlice; id = t.Slices.Parent(id) {
			if t.Slices.Start(id) < span.Start {
				open = append(open, id)
			}
		}
		for _, id := range slices.Backward(open) {
			if !yield(id) {
				return
			}
		}
		for _, id := range t.SlicesStartingIn(track, span) {
			if !yield(id) {
				return
			}
		}
	}
}

// SliceAt returns the innermost slice of a track that is open at ts, or NoSlice.
func (t *Trace) SliceAt(track TrackID, ts Nanos) SliceID {
	ids := t.TrackSlices(track)
	n := t.firstSliceFrom(ids, ts+1)
	if n == 0 {
		return NoSlice
	}
	id := ids[n-1]
	for id != NoSlice {
		s := t.Slices.At(id)
		if s.Dur == Unfinished || s.TS+s.Dur > ts {
			break
		}
		id = s.Parent
	}
	return id
}

func (t *Trace) firstSliceFrom(ids []SliceID, ts Nanos) int {
	return sort.Search(len(ids), func(i int) bool { return t.Slices.Start(ids[i]) >= ts })
}

// Descendants lists all slices nested in one, by start time.
func (t *Trace) Descendants(id SliceID) []SliceID {
	s := t.Slices.At(id)
	ids := t.TrackSlices(s.Track)
	position, _ := slices.BinarySearch(ids, id)
	ids = ids[position+1:]
	n := 0
	for n < len(ids) && t.Slices.At(ids[n]).Depth > s.Depth {
		n++
	}
	return ids[:n]
}

// Children visits the slices directly nested in one, by start time.
func (t *Trace) Children(id SliceID) iter.Seq[SliceID] {
	return func(yield func(SliceID) bool) {
		for _, inner := range t.Descendants(id) {
			if t.Slices.Parent(inner) == id && !yield(inner) {
				return
			}
		}
	}
}

// SlicesWithName lists the slices that have a name, by id.
func (t *Trace) SlicesWithName(name StringID) []SliceID { return t.slicesByName().of(int(name)) }

// SlicesNamed returns a new list of the slices whose name matches, by start time. It calls match
// once for each distinct name, so it is much faster than a scan of Slices.
func (t *Trace) SlicesNamed(match func(name string) bool) []SliceID {
	byName := t.slicesByName()
	var found []SliceID
	for name := range t.StringCount() {
		if ids := byName.of(name); len(ids) > 0 && match(t.Text(StringID(name))) {
			found = append(found, ids...)
		}
	}
	return t.ByStart(found)
}

// ByStart sorts slices by start time. Their ids are in that order on each track, but only roughly so across tracks.
func (t *Trace) ByStart(ids []SliceID) []SliceID {
	type start struct {
		ts Nanos
		id SliceID
	}
	starts := make([]start, len(ids))
	for i, id := range ids {
		starts[i] = start{t.Slices.Start(id), id}
	}
	slices.SortFunc(starts, func(a, b start) int { return cmp.Or(cmp.Compare(a.ts, b.ts), cmp.Compare(a.id, b.id)) })
	for i := range starts {
		ids[i] = starts[i].id
	}
	return ids
}

// BinderCallFrom returns the call whose client slice is given, or nil.
func (t *Trace) BinderCallFrom(client SliceID) *BinderCall {
	i := sort.Search(t.Binder.Len(), func(i int) bool { return t.Binder.At(BinderID(i)).Client >= client })
	if i == t.Binder.Len() || t.Binder.At(BinderID(i)).Client != client {
		return nil
	}
	return t.Binder.At(BinderID(i))
}

// BinderCallTo returns the call whose server slice is given, or nil.
func (t *Trace) BinderCallTo(server SliceID) *BinderCall {
	ids := t.index.binderByServer
	i := sort.Search(len(ids), func(i int) bool { return t.Binder.At(ids[i]).Server >= server })
	if i == len(ids) || t.Binder.At(ids[i]).Server != server {
		return nil
	}
	return t.Binder.At(ids[i])
}

// LivedSpan is a slice's span, which for an unfinished one ends with its thread.
func (t *Trace) LivedSpan(id SliceID) Span {
	span := t.SliceSpan(id)
	if thread := t.SliceThread(id); t.Slices.At(id).Dur == Unfinished && thread != NoThread {
		if end := t.ThreadEnd(thread); end != 0 {
			span.End = max(span.Start, min(span.End, end))
		}
	}
	return span
}
