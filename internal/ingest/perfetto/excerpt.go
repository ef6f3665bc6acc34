package perfetto

import (
	"github.com/capture/capture/internal/trace"
	"github.com/capture/capture/internal/trace/lookup"
)

// excerpter leaves out the frequent events that lie outside the excerpt. Those that are rare and whose
// effect lasts all stay: tasks, clock rates, launches, wakelocks.
type excerpter struct {
	*reader
	// pids has the process that each thread last claimed in a marker.
	pids *lookup.IDMap
	// ends are the first and last events left out, which count towards the trace's bounds.
	ends extent
}

// keeps places the excerpt by the first event that it is asked about.
func (x *excerpter) keeps(ts trace.Nanos) bool {
	if x.trace.Excerpt == nil {
		x.trace.Excerpt = new(x.builder.Options.Excerpt.Around(max(ts, x.trace.Contents.Started)))
	}
	return x.trace.Excerpt.Start <= ts && ts <= x.trace.Excerpt.End
}

// sift takes one stream of a bundle.
func (x *excerpter) sift(events []event, names []string) []event {
	if x.keeps(events[0].ts) && x.keeps(events[len(events)-1].ts) {
		return events
	}
	kept, from := events[:0], 0
	for i := range events {
		e := &events[i]
		if e.kind == extension {
			continue
		}
		switch {
		case x.keeps(e.ts) || x.lasts(e, names):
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
		// It may be all that says whose thread this is. An end says so too, and makes no slice.
		if e.ts < x.trace.Excerpt.Start && x.pids.Get(e.tid) != e.arg {
			x.pids.Set(e.tid, e.arg)
			e.flag = 'E'
			return true
		}
	}
	return false
}

func (x *excerpter) finish() {
	if x.ends.isSet {
		x.builder.Touch(x.ends.Start)
		x.builder.Touch(x.ends.End)
	}
}
