package perfetto

import (
	"maps"
	"slices"
	"sort"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

// excerpter leaves out the frequent events that lie outside the excerpt. Those that are rare and whose
// effect lasts all stay: tasks, clock rates, launches, wakelocks. So do the ends of whatever crosses its edges.
type excerpter struct {
	*reader
	// pids has the process that each thread last claimed in a marker.
	pids *lookup.IDMap
	// ends are the first and last events left out, which count towards the trace's bounds.
	ends      extent
	crossings *crossings
	cpus      map[uint16]*edgeSwitches
	// switches has the times of the bundle's compact switches, and outside is for its events that crossings needs.
	switches []trace.Nanos
	outside  []event
}

// edgeSwitches are a CPU's last switch before the excerpt and its first after it, or have no time.
type edgeSwitches struct{ before, after event }

func newExcerpter(r *reader) *excerpter {
	return &excerpter{reader: r, pids: &lookup.IDMap{}, crossings: newCrossings(r.builder), cpus: map[uint16]*edgeSwitches{}}
}

// keeps places the excerpt by the first event that it is asked about.
func (x *excerpter) keeps(ts trace.Nanos) bool {
	if x.trace.Excerpt == nil {
		x.trace.Excerpt = new(x.builder.Options.Excerpt.Around(max(ts, x.trace.Contents.Started)))
	}
	return x.trace.Excerpt.Start <= ts && ts <= x.trace.Excerpt.End
}

// noteSwitches takes a bundle's compact switches, before its streams are sifted.
func (x *excerpter) noteSwitches(switches []event) {
	x.switches = x.switches[:0]
	for i := range switches {
		x.switches = append(x.switches, switches[i].ts)
	}
}

// edgesOfSlices picks the events of a stream that may begin or end a slice which crosses an edge. It
// leaves out a B and its E if the thread stayed on this CPU between them, as most do.
func (x *excerpter) edgesOfSlices(events []event) []event {
	picked, from, next, excerpt := x.outside[:0], 0, 0, *x.trace.Excerpt
	for i := range events {
		e := &events[i]
		switch {
		case e.kind == extension:
			continue
		case e.kind == binderSend, e.kind == binderReceive, e.kind == binderReturn && trace.IsBinderFailure(uint32(e.arg)):
			picked = append(picked, events[from:i+1]...)
		case e.kind != marker || e.flag != 'B' && e.flag != 'E':
		case excerpt.Start <= e.ts && e.ts <= excerpt.End:
		case e.flag == 'E' && len(picked) > 0:
			for next < len(x.switches) && x.switches[next] <= e.ts {
				next++
			}
			last := &picked[len(picked)-1]
			isPair := last.kind == marker && last.flag == 'B' && last.tid == e.tid
			stayed := next < len(x.switches) && (next == 0 || x.switches[next-1] < last.ts)
			spansExcerpt := last.ts < excerpt.Start && e.ts > excerpt.End
			if isPair && stayed && !spansExcerpt {
				picked = picked[:len(picked)-1]
				break
			}
			fallthrough
		default:
			picked = append(picked, *e)
		}
		from = i + 1
	}
	x.outside = picked
	return picked
}

// noteEdgeSwitches finds those of a stream's switches that say what ran at the excerpt's edges.
func (x *excerpter) noteEdgeSwitches(cpu uint16, events []event, resolve func([]event)) {
	edges := x.cpus[cpu]
	if edges == nil {
		edges = &edgeSwitches{}
		x.cpus[cpu] = edges
	}
	note := func(edge *event, e event) {
		one := []event{e}
		resolve(one)
		*edge = one[0]
		edge.kind = compactSwitch // which needs no extension
	}
	isSwitch := func(e event) bool { return e.kind == compactSwitch || e.kind == fullSwitch }
	earlier := events[:sort.Search(len(events), func(i int) bool { return events[i].ts >= x.trace.Excerpt.Start })]
	for _, e := range slices.Backward(earlier) {
		if isSwitch(e) && e.ts >= edges.before.ts {
			note(&edges.before, e)
			break
		}
	}
	isKnown := edges.after.ts != 0 && edges.after.ts <= events[0].ts
	if isKnown || events[len(events)-1].ts <= x.trace.Excerpt.End {
		return
	}
	if i := slices.IndexFunc(events, func(e event) bool { return isSwitch(e) && e.ts > x.trace.Excerpt.End }); i >= 0 {
		note(&edges.after, events[i])
	}
}

// take returns the events of one stream of a bundle that belong in the excerpt. resolve gives events the trace's names.
func (x *excerpter) take(cpu uint16, stream int, events []event, names []string, resolve func([]event)) []event {
	x.keeps(events[0].ts)
	if stream == otherStream {
		edges := x.edgesOfSlices(events)
		resolve(edges)
		x.crossings.sorter.push(x.crossings.sorter.cpuQueue(cpu, 0), edges...)
	}
	if stream == switchStream || stream == otherStream && len(x.switches) == 0 {
		x.noteEdgeSwitches(cpu, events, resolve)
	}
	return x.sift(events, names)
}

func (x *excerpter) sift(events []event, names []string) []event {
	if x.keeps(events[0].ts) && x.keeps(events[len(events)-1].ts) {
		return events
	}
	first, last := &events[0], &events[len(events)-1]
	isCompact := first.kind == compactSwitch || first.kind == compactWaking
	if isCompact && (last.ts < x.trace.Excerpt.Start || first.ts > x.trace.Excerpt.End) {
		events = events[len(events)-1:] // none of them lasts, so only the trace's end may move
	}
	kept, from, excerpt := events[:0], 0, *x.trace.Excerpt
	for i := range events {
		e := &events[i]
		if e.kind == extension {
			continue
		}
		switch {
		case excerpt.Start <= e.ts && e.ts <= excerpt.End || x.lasts(e, names):
			kept = append(kept, events[from:i+1]...)
		case e.ts >= x.trace.Contents.Started && e.kind != compactSwitch && e.kind != compactWaking:
			x.ends.include(e.ts)
		case x.ends.isSet: // a CPU's first of those does not start a trace
			x.ends.End = max(x.ends.End, e.ts)
		}
		from = i + 1
	}
	return kept
}

func (x *excerpter) lasts(e *event, names []string) bool {
	switch e.kind {
	case newTask, renameTask, freeTask, cpuFrequency, cpuLimits, wakeupSource, suspendResume, kernelKill, oomScore:
		return true
	case marker:
	default:
		return false
	}
	switch e.flag {
	case 'S', 'F', 'G', 'H', 'N':
		return true
	case 'C':
		return trace.IsLastingCounter(names[e.name])
	case 'B':
		// It may be all that says whose thread this is. As an instant it says so too, and disturbs no slice.
		if e.ts < x.trace.Excerpt.Start && x.pids.Get(e.tid) != e.arg {
			x.pids.Set(e.tid, e.arg)
			e.flag = 'I'
			return true
		}
	}
	return false
}

// addCrossings queues what began before the excerpt and was still under way, and what ended after it.
func (x *excerpter) addCrossings() {
	if x.trace.Excerpt == nil {
		return
	}
	x.sorter.push(x.sorter.newQueue(), x.crossings.finish()...)
	for _, cpu := range slices.Sorted(maps.Keys(x.cpus)) {
		queue, edges := x.sorter.newQueue(), x.cpus[cpu]
		if edges.before.ts != 0 {
			// What became of the previous thread is not known, so the CPU seems to have been idle.
			x.sorter.push(queue, event{ts: edges.before.ts, kind: compactSwitch, aux: cpu}, edges.before)
		}
		if edges.after.ts != 0 {
			x.sorter.push(queue, edges.after)
		}
	}
}

func (x *excerpter) finish() {
	if x.ends.isSet {
		x.builder.Touch(x.ends.Start)
		x.builder.Touch(x.ends.End)
	}
}
