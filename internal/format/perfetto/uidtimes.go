package perfetto

import (
	"fmt"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

var (
	uidTimeKind   = trace.CounterKind("android_cpu_per_uid", trace.GlobalScope, "ms")
	totalTimeKind = trace.CounterKind("android_cpu_per_uid_totals", trace.GlobalScope, "ms")
)

// uidTimes follows the CPU time of each uid on each cluster.
type uidTimes struct {
	// tables are those of the sequence when it last gave absolute times.
	tables   *internTables
	clusters uint64
	// since has the sums of what that sequence has given, and last the same whatever was cleared.
	since, last map[[2]uint64]uint64
	byName      map[string]*timeSeries
	series      []*timeSeries
}

// timeSeries is a counter of which only the changes, and the readings just before them, are kept.
type timeSeries struct {
	kind           *trace.TrackKind
	name           string
	value, written uint64
	seenAt         trace.Nanos
	// hasBegun says that it has a reading, and isBehind that the one at seenAt was not kept.
	hasBegun, isBehind bool
}

func (u *uidTimes) named(kind *trace.TrackKind, subject string, cluster uint64) *timeSeries {
	name := fmt.Sprintf("CPU for %s CL%d", subject, cluster)
	if u.byName[name] == nil {
		lookup.Put(&u.byName, name, &timeSeries{kind: kind, name: name})
		u.series = append(u.series, u.byName[name])
	}
	return u.byName[name]
}

func (u *uidTimes) add(uid, cluster, ms uint64) {
	const perUser, perRange, firstApp, sharedRange, isolatedRange = 100_000, 10_000, 10_000, 5, 9
	key := [2]uint64{uid, cluster}
	now := u.since[key] + ms
	lookup.Put(&u.since, key, now)
	var grown uint64
	if before, ok := u.last[key]; ok && now > before {
		grown = now - before
	}
	lookup.Put(&u.last, key, now)
	u.named(totalTimeKind, map[bool]string{true: "System", false: "Apps"}[uid%perUser < firstApp], cluster).value += grown
	if place := uid % perUser / perRange; place == sharedRange || place == isolatedRange { // these share one counter
		u.named(uidTimeKind, fmt.Sprint("UID ", uid-uid%perRange), cluster).value += grown
	} else {
		u.named(uidTimeKind, fmt.Sprint("UID ", uid), cluster).value = now
	}
}

func enqueueUIDTimes(r *reader, p timedPacket) {
	const clusterCount, uidList, timeList, mostSeries = 1, 2, 3, 1 << 15
	u, m := &r.importer.uidTimes, parse(p.payload)
	if u.tables != p.state.tables {
		u.tables, u.since = p.state.tables, nil
	}
	if m.has(clusterCount) {
		u.clusters = m.uint(clusterCount)
	}
	uids, clusters := appendInts(nil, p.payload, uidList), max(1, u.clusters)
	for i, ms := range appendInts(nil, p.payload, timeList) {
		if place := uint64(i) / clusters; place < uint64(len(uids)) && len(u.series) < mostSeries {
			u.add(uids[place], uint64(i)%clusters, ms)
		}
	}
	for _, s := range u.series {
		write := func(ts trace.Nanos, value uint64) {
			r.push(r.importer.hold(ts, func(b *importer, ts trace.Nanos, _ []byte) {
				b.Counters.AddTo(ts, s.kind, 0, b.Intern(s.name), float64(value))
			}, nil))
		}
		changes := !s.hasBegun || s.value != s.written
		if changes && s.isBehind {
			write(s.seenAt, s.written)
		}
		if changes {
			write(p.time, s.value)
		}
		s.written, s.seenAt, s.hasBegun, s.isBehind = s.value, p.time, true, !changes
	}
}
