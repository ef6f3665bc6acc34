package lifecycle

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/dump"
	"github.com/capture/capture/internal/model/trace"
)

// A dump's time has no fraction on older releases, and an ANR's waits its turn.
const earliestDump, latestDump = -2 * time.Second, time.Minute

// pair gives each of the trace's failures its dump, and adds one for a dump that surely lies within the trace.
func pair(s *analysis.Scope, events []Event, dumps []*Dump) []Event {
	// The earliest first, as the events are.
	for _, d := range slices.Backward(dumps) {
		kind, at := Crashed, d.source.At
		if d.Kind == dump.ANR {
			kind = ANR
		}
		ts, isPlaced := traceTime(s.Trace, at)
		nearest, least := -1, latestDump
		for n, e := range events {
			var delay time.Duration
			if isPlaced {
				delay = withoutZone(time.Duration(ts-e.Ts), at)
			}
			if e.Kind == kind && mayBeOne(e.ProcessRef, d.ProcessRef) && delay >= earliestDump && delay.Abs() < least &&
				(e.dump == nil || isPlaced && kind == Crashed) {
				nearest, least = n, delay.Abs()
			}
		}
		if ts, isWithin := placeWithin(s, d); nearest < 0 && isWithin {
			nearest, events = len(events), append(events, Event{Kind: kind, ProcessRef: d.ProcessRef, Ts: ts})
		}
		if nearest >= 0 {
			e := &events[nearest]
			e.dump, e.Pid, e.Detail, d.isInTrace = d, cmp.Or(e.Pid, d.Pid), cmp.Or(e.Detail, d.Reason), true
		}
	}
	return events
}

// mayBeOne reports whether two reports agree on a process. Either may lack its pid or its name, and the kernel keeps
// only a part of a name.
func mayBeOne(traced, dumped analysis.ProcessRef) bool {
	if traced.Pid == 0 || dumped.Pid == 0 {
		return traced.Process == dumped.Process
	}
	return traced.Pid == dumped.Pid && (dumped.Process == "" || strings.Contains(dumped.Process, traced.Process))
}

// placeWithin finds the time of a failure that the trace does not mark. Without a zone it can only be that of a crash,
// by the end of its process.
func placeWithin(s *analysis.Scope, d *Dump) (trace.Nanos, bool) {
	at := d.source.At
	ts, isPlaced := traceTime(s.Trace, at)
	for _, id := range s.Processes {
		if !isPlaced || !mayBeOne(s.ProcessRef(id), d.ProcessRef) {
			continue
		}
		if at.HasZone {
			return ts, ts >= s.Trace.Span.Start && ts <= s.Trace.Span.End
		}
		end := s.Trace.ProcessEnd(id)
		if delay := withoutZone(time.Duration(ts-end), at); d.Kind == dump.Crash && end > 0 && delay.Abs() < latestDump {
			return end, true
		}
	}
	return 0, false
}

// traceTime puts a dump's time on the trace's clock. One without a zone is taken for UTC.
func traceTime(t *trace.Trace, at dump.Time) (trace.Nanos, bool) {
	for _, reading := range slices.Backward(t.Contents.ClockReadings) {
		if reading.Realtime != 0 && at.IsKnown() {
			utc := at.Before(dump.Time{Wall: time.Unix(0, reading.Realtime)}).Wall.Add(-at.Zone)
			return reading.TS + int64(utc.Sub(time.Unix(0, reading.Realtime))), true
		}
	}
	return 0, false
}

// withoutZone takes the nearest zone out of a delay that may include one. Zones are whole quarters of an hour.
func withoutZone(delay time.Duration, at dump.Time) time.Duration {
	const farthestZone = 14*time.Hour + latestDump
	if at.HasZone || delay.Abs() > farthestZone {
		return delay
	}
	return delay - delay.Round(15*time.Minute)
}
