package perfetto

import (
	"github.com/capture/capture/internal/model/trace"
)

// maxLeafDur is what a leafSlice has room for.
const maxLeafDur = 1<<24 - 1

// condense shortens a bundle's other events by a third before they are sorted, where the trace need
// not be trace_processor's in the order of events with equal times. switches are the bundle's own.
func (r *reader) condense(events, switches []event) []event {
	o := &r.builder.Options
	if !o.Corrected || len(switches) == 0 || events[0].ts < max(r.trace.Contents.Started, r.ftrace.allCPUsFrom) {
		return events
	}
	keepsIdleStates, last, n := o.Tables&trace.BulkCounters != 0, len(events)-1, 1
	for i := 1; i <= last; i++ {
		e, before := &events[i], &events[n-1]
		switch {
		case e.kind == marker && e.flag == 'E' && before.kind == marker && before.flag == 'B' && before.tid == e.tid:
			for len(switches) > 0 && switches[0].ts < before.ts {
				switches = switches[1:]
			}
			// A thread that stayed on this CPU can have written nothing on another.
			dur, stayed := e.ts-before.ts, len(switches) > 0 && switches[0].ts > e.ts
			if stayed && uint64(dur) <= maxLeafDur && e.aux&before.aux == 1 && (e.arg == before.arg || e.arg == 0) {
				before.kind, before.aux, before.flag = leafSlice, uint16(dur), uint8(dur>>16)
				continue
			}
		case e.kind == ignoredFtrace, e.kind == cpuIdle && !keepsIdleStates:
			if i < last && (e.tid == 0 || e.tid == before.tid) { // it would make no row, no thread and no bound
				continue
			}
		}
		events[n] = *e
		n++
	}
	return events[:n]
}
