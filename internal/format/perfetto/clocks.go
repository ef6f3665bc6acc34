package perfetto

import (
	"slices"
	"sort"

	"github.com/capture/capture/internal/model/trace"
)

// clockID names a clock. One that is private to a sequence has the sequence's id in its upper half.
type clockID uint64

const (
	realtimeClock        clockID = 1
	monotonicClock       clockID = 3
	monotonicCoarseClock clockID = 4
	monotonicRawClock    clockID = 5
	bootClock            clockID = 6

	firstPrivateClock = 64
	lastPrivateClock  = 127
	// A snapshot links each of its clocks to every other, so their number is bounded.
	maxSnapshotClocks = 32
)

func clockOf(id, sequence uint32) clockID {
	if id >= firstPrivateClock && id <= lastPrivateClock {
		return clockID(sequence)<<32 | clockID(id)
	}
	return clockID(id)
}

// reading is one clock's part of a snapshot.
type reading struct {
	clock         clockID
	value, unit   int64
	isIncremental bool
}

func (r reading) nanos() trace.Nanos { return r.value * r.unit }

type clock struct {
	unit          int64
	isIncremental bool
	running       trace.Nanos // of an incremental clock
	latest        trace.Nanos // in the last snapshot
	// previous has its last value in snapshots of each set of clocks. Snapshots of different sets
	// come from different writers, so they are in no order.
	previous    map[uint64]trace.Nanos
	steppedBack bool
	links       []*link
	linkTo      map[*clock]*link

	// path leads to the trace's clock. It is valid for one version of the graph.
	path        []*link
	pathVersion int
}

// link holds the moments at which two clocks were both read.
type link struct {
	target   *clock
	from, to []trace.Nanos
}

func (l *link) convert(ts trace.Nanos) trace.Nanos {
	i := len(l.from) - 1
	if ts < l.from[i] {
		i = max(0, sort.Search(i, func(i int) bool { return l.from[i] > ts })-1)
	}
	return ts + l.to[i] - l.from[i]
}

// convertWithin stays between the first reading and the next, as trace_processor does: the target may have stood still.
func (l *link) convertWithin(ts trace.Nanos) trace.Nanos {
	switch next, _ := slices.BinarySearch(l.from, ts); next {
	case 0:
		return l.to[0]
	case len(l.from):
		return l.convert(ts)
	default:
		return min(l.convert(ts), l.to[next])
	}
}

// clocks converts times to the trace's clock by way of the snapshots read so far.
type clocks struct {
	primary clockID
	isFixed bool // a time was converted, so the primary clock can no longer change
	byID    map[clockID]*clock
	version int
}

func newClocks() clocks { return clocks{primary: bootClock, byID: map[clockID]*clock{}} }

func (c *clocks) readSnapshot(payload []byte, sequence uint32) (readings []reading) {
	for entry := range each(payload, snapshotClocks) {
		m := parse(entry)
		readings = append(readings, reading{
			clock: clockOf(uint32(m.uint(readingClock)), sequence), value: m.int(readingTime),
			unit: max(1, m.int(readingUnit)), isIncremental: m.bool(readingIsIncremental),
		})
	}
	if m := parse(payload); m.uint(snapshotPrimary) != 0 && !c.isFixed {
		c.primary = clockID(m.uint(snapshotPrimary))
		c.version++
	}
	c.add(readings[:min(len(readings), maxSnapshotClocks)]...)
	return readings
}

func (c *clocks) add(readings ...reading) {
	var set uint64
	for _, r := range readings {
		set = set*1099511628211 ^ uint64(r.clock)
	}
	for _, r := range readings {
		source := c.byID[r.clock]
		ts := r.nanos()
		if source == nil {
			source = &clock{previous: map[uint64]trace.Nanos{}, linkTo: map[*clock]*link{}}
			c.byID[r.clock] = source
		}
		if previous, ok := source.previous[set]; ok && ts < previous && !source.steppedBack {
			source.steppedBack = true
			c.version++
		}
		source.previous[set] = ts
		source.unit, source.isIncremental, source.running, source.latest = r.unit, r.isIncremental, ts, ts
	}
	for _, from := range readings {
		for _, to := range readings {
			if from.clock != to.clock {
				c.link(c.byID[from.clock], c.byID[to.clock])
			}
		}
	}
}

func (c *clocks) link(source, target *clock) {
	l := source.linkTo[target]
	if l == nil {
		l = &link{target: target}
		source.linkTo[target], source.links = l, append(source.links, l)
		c.version++
	}
	// Clocks that keep in step need no further entry.
	n := sort.Search(len(l.from), func(i int) bool { return l.from[i] > source.latest })
	if !source.steppedBack && (n == 0 || l.to[n-1]-l.from[n-1] != target.latest-source.latest) {
		l.from, l.to = slices.Insert(l.from, n, source.latest), slices.Insert(l.to, n, target.latest)
	}
}

// convert returns a clock's time on the trace's clock, if the snapshots so far allow it.
func (c *clocks) convert(id clockID, ts trace.Nanos) (trace.Nanos, bool) {
	c.isFixed = true
	if id == c.primary {
		return ts, true
	}
	source := c.byID[id]
	if source == nil {
		return 0, false
	}
	if source.pathVersion != c.version {
		source.path, source.pathVersion = shortestPath(source, c.byID[c.primary]), c.version
	}
	if source.path == nil {
		return 0, false
	}
	ts *= source.unit
	if source.isIncremental {
		source.running += ts
		ts = source.running
	}
	for _, l := range source.path {
		ts = l.convert(ts)
	}
	return ts, true
}

func shortestPath(source, target *clock) []*link {
	const maxHops = 4
	paths := map[*clock][]*link{source: nil}
	for queue := []*clock{source}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		path := paths[from]
		path = path[:len(path):len(path)]
		if from.steppedBack || len(path) == maxHops {
			continue
		}
		if l := from.linkTo[target]; l != nil {
			return append(path, l)
		}
		for _, l := range from.links {
			if _, seen := paths[l.target]; !seen {
				paths[l.target], queue = append(path, l), append(queue, l.target)
			}
		}
	}
	return nil
}

// awakeDuring returns the least part of a span on the boot clock for which the device was not
// suspended, or 0 if the snapshots cannot tell. The monotonic clock stands still in suspend.
func (c *clocks) awakeDuring(s trace.Span) trace.Nanos {
	boot := c.byID[bootClock]
	if boot == nil || c.primary != bootClock {
		return 0
	}
	l := boot.linkTo[c.byID[monotonicClock]]
	if l == nil || len(l.from) == 0 {
		return 0
	}
	before := max(0, sort.Search(len(l.from), func(i int) bool { return l.from[i] > s.Start })-1)
	after := min(len(l.from)-1, sort.Search(len(l.from), func(i int) bool { return l.from[i] >= s.End }))
	suspended := (l.from[after] - l.to[after]) - (l.from[before] - l.to[before])
	return s.Dur() - suspended
}

// converter returns convert for one clock, once no snapshot is to come, or nil if that cannot work.
func (c *clocks) converter(id clockID) func(trace.Nanos) trace.Nanos {
	if _, ok := c.convert(id, 0); !ok || id == c.primary {
		return nil
	}
	return along(c.byID[id].path, (*link).convert)
}

func along(path []*link, convert func(*link, trace.Nanos) trace.Nanos) func(trace.Nanos) trace.Nanos {
	return func(ts trace.Nanos) trace.Nanos {
		for _, l := range path {
			ts = convert(l, ts)
		}
		return ts
	}
}

// reverser is converter the other way round.
func (c *clocks) reverser(id clockID) func(trace.Nanos) trace.Nanos {
	if id == c.primary {
		return along(nil, nil)
	}
	if source := c.byID[c.primary]; source != nil {
		if path := shortestPath(source, c.byID[id]); path != nil {
			return along(path, (*link).convertWithin)
		}
	}
	return nil
}
