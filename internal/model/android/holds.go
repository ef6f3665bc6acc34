package android

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/capture/capture/internal/model/trace"
)

// HoldKind is a way of keeping a device awake, or of waking it. Scripts may depend on it.
type HoldKind string

// The kinds. The last two are the kernel's, and belong to no app.
const (
	Wakelock     HoldKind = "wakelock"
	Job          HoldKind = "job"
	Alarm        HoldKind = "alarm"
	WakeupSource HoldKind = "wakeup_source"
	Wakeup       HoldKind = "wakeup"
)

// Hold is one time that something kept the device awake. An alarm and a wakeup have no length.
type Hold struct {
	Kind HoldKind
	Name string
	UID  int32 // or NoUID
	Span trace.Span
}

// Holds lists them all. Several sources may tell of one kind, and the best of them counts. What began
// before the trace, or has not ended, is held to that end of recorded.
func Holds(t *trace.Trace, recorded trace.Span) []Hold {
	f := holdFinder{t, recorded}
	firstFound := func(sources ...[]Hold) []Hold {
		if i := slices.IndexFunc(sources, func(holds []Hold) bool { return len(holds) > 0 }); i >= 0 {
			return sources[i]
		}
		return nil
	}
	long := firstFound(f.fromAtoms(trace.LongWakelockAtom, Wakelock), f.fromHistory("longwake", Wakelock))
	jobs := firstFound(f.fromAtoms(trace.JobAtom, Job), f.fromTrack("JobScheduler", Job), f.fromHistory("job", Job))
	return slices.Concat(
		firstFound(f.fromAtoms(trace.WakelockAtom, Wakelock), withOwners(f.fromTrack("WakeLocks", Wakelock), long, jobs), long),
		jobs,
		firstFound(f.fromAtoms(trace.AlarmAtom, Alarm), f.fromHistory("alarm", Alarm)),
		firstFound(f.fromAtoms(trace.WakeupAtom, Wakeup), f.fromTrack("wakeup_reason", Wakeup)),
		f.fromSlices(WakeupSource, func(track trace.Track) bool { return track.Type == trace.WakeupSourceTrack }))
}

type holdFinder struct {
	t        *trace.Trace
	recorded trace.Span
}

// edge is a hold's beginning or its end, at its Span's start.
type edge struct {
	Hold
	ends bool
}

// pair joins edges. An app may hold two wakelocks of one name at once.
func (f holdFinder) pair(edges []edge) (holds []Hold) {
	open := map[Hold][]int{}
	for _, e := range edges {
		key, ts := Hold{Name: e.Name, UID: e.UID}, e.Span.Start
		places, isKnown := open[key]
		switch {
		case e.Kind == Alarm || e.Kind == Wakeup:
			if e.Span.End = ts; !e.ends {
				holds = append(holds, e.Hold)
			}
		case !e.ends:
			e.Span.End = max(ts, f.recorded.End)
			open[key], holds = append(places, len(holds)), append(holds, e.Hold)
		case len(places) > 0:
			holds[places[0]].Span.End, open[key] = ts, places[1:]
		case !isKnown:
			e.Span = trace.Span{Start: min(ts, f.recorded.Start), End: ts}
			open[key], holds = nil, append(holds, e.Hold)
		}
	}
	return holds
}

func (f holdFinder) fromAtoms(atoms trace.AtomKind, kind HoldKind) []Hold {
	var edges []edge
	for _, atom := range f.t.Atoms {
		if atom.Kind == atoms {
			edges = append(edges, edge{Hold{kind, f.t.Text(atom.Name), atom.UID, trace.Span{Start: atom.TS}}, atom.Ends})
		}
	}
	return f.pair(edges)
}

var (
	historyEvent = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([+-]?)\w+=(\d+):"(.*)"$`) })
	// jobSlice is *job*<UID>PACKAGE/SERVICE#ID, perhaps with flags before the uid.
	jobSlice = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\*job\*\w*<(\d+)>(.*?)(?:#-?\d+)?$`) })
)

func parseUID(text string) int32 {
	if uid, err := strconv.ParseInt(text, 10, 32); err == nil {
		return int32(uid)
	}
	return trace.NoUID
}

// fromHistory reads the battery's history, whose events are such as +job=10100:"NAME".
func (f holdFinder) fromHistory(event string, kind HoldKind) []Hold {
	var edges []edge
	for _, hold := range f.fromTrack("battery_stats."+event, kind) {
		if parts := historyEvent().FindStringSubmatch(hold.Name); parts != nil {
			edges = append(edges, edge{Hold{kind, parts[3], parseUID(parts[2]), hold.Span}, parts[1] == "-"})
		}
	}
	return f.pair(edges)
}

func (f holdFinder) fromTrack(name string, kind HoldKind) []Hold {
	holds := f.fromSlices(kind, func(track trace.Track) bool { return track.Name == name && !track.IsCounter })
	for i := range holds {
		if _, reason, ok := strings.Cut(holds[i].Name, " "); kind == Wakeup && ok { // after a time
			holds[i].Name = reason
		} else if kind != Job {
			continue
		} else if parts := jobSlice().FindStringSubmatch(holds[i].Name); parts != nil {
			holds[i].UID, holds[i].Name = parseUID(parts[1]), parts[2]
		}
	}
	return holds
}

func (f holdFinder) fromSlices(kind HoldKind, isWanted func(trace.Track) bool) (holds []Hold) {
	for track := range f.t.Tracks {
		if !isWanted(f.t.Tracks[track]) {
			continue
		}
		for _, id := range f.t.TrackSlices(trace.TrackID(track)) {
			span := f.t.SliceSpan(id)
			if f.t.Slices.At(id).Dur == trace.Unfinished {
				span.End = max(span.End, f.recorded.End)
			}
			holds = append(holds, Hold{kind, f.t.SliceName(id), trace.NoUID, span})
		}
	}
	slices.SortStableFunc(holds, func(a, b Hold) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	return holds
}

// withOwners gives wakelocks that have only a tag the uid of a long wakelock or a job of that name, if
// only one app has used it.
func withOwners(wakelocks, long, jobs []Hold) []Hold {
	owners := map[string]int32{}
	for _, hold := range slices.Concat(long, jobs) {
		if other, ok := owners[hold.Name]; ok && other != hold.UID {
			hold.UID = trace.NoUID
		}
		owners[hold.Name] = hold.UID
	}
	for i, wakelock := range wakelocks {
		_, job, _ := strings.Cut(wakelock.Name, "/") // of *job*/NAME
		if uid, ok := owners[wakelock.Name]; ok {
			wakelocks[i].UID = uid
		} else if uid, ok := owners[job]; ok && strings.HasPrefix(wakelock.Name, "*job*") {
			wakelocks[i].UID = uid
		}
	}
	return wakelocks
}

// AppsOfUID lists the packages that have a uid, or else the processes that do.
func AppsOfUID(t *trace.Trace, uid int32) (names []string) {
	const firstApp = 10000
	owner := trace.Process{UID: uid}
	switch {
	case uid == trace.NoUID:
		return nil
	case owner.AppID() < firstApp: // dozens of packages share these
		return []string{"the system (uid " + strconv.Itoa(int(uid)) + ")"}
	}
	for _, p := range t.Packages {
		if p.UID == owner.AppID() {
			names = append(names, p.Name)
		}
	}
	for _, p := range t.Processes {
		if app, _, _ := strings.Cut(p.Name, ":"); len(names) == 0 && p.UID == uid && app != "" {
			return []string{app}
		}
	}
	if len(names) == 0 {
		return []string{"uid " + strconv.Itoa(int(uid))}
	}
	return names
}
