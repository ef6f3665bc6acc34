package perfetto

import (
	"slices"
	"sort"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
	"github.com/capture/capture/internal/model/trace/slab"
)

// runImporter adds runs of markers to their threads, ahead of what other threads did meanwhile.
type runImporter struct {
	// runs has their markers, until they are applied.
	runs slab.Lists[runMarker]
	// shared has the threads to whose tracks other events may add slices meanwhile: track events, and signals.
	// Their runs are taken apart again, and wait in due, which is in time order.
	shared lookup.IDMap
	due    []event
}

// keepRuns moves the markers of a bundle's runs out of their block.
func (r *reader) keepRuns(events []event, in *bundle, b *block) {
	f, markers := &r.importer.ftrace, b.markers[in.firstMarker:]
	for i := range events {
		switch e := &events[i]; e.kind {
		case kernelInstant:
			f.shared.Set(e.arg, 1)
		case markerRun:
			place, kept := f.runs.Add(&f.Memory, int(e.aux))
			for n := range kept {
				kept[n] = runMarker{markers[n].after, b.names.ids[markers[n].name]}
			}
			e.name, markers = trace.StringID(place), markers[e.aux:]
		default:
		}
	}
	// One that was dropped may have been the session's first.
	dropped, started := b.dropped[in.dropped.from:in.dropped.to], r.trace.Contents.Started
	if first, _ := slices.BinarySearch(dropped, started); first < len(dropped) && events[0].ts < started {
		f.Touch(dropped[first])
	}
}

func (b *ftraceImporter) applyRun(run *event) {
	markers, isWhole := b.runs.At(int32(run.name), int(run.aux)), run.ts >= b.useFrom && b.shared.Get(run.tid) == 0
	var emitter *trace.Task
	if isWhole {
		emitter = b.Tasks.Thread(run.tid)
		b.Touch(run.ts)
		b.Touch(run.ts + trace.Nanos(markers[len(markers)-1].after))
	}
	for _, m := range markers {
		ts, letter := run.ts+trace.Nanos(m.after), "EB"[flagOf(m.name != trace.NoString)]
		if isWhole && b.Markers.AddPlain(ts, emitter, letter, run.arg, m.name) {
			continue
		}
		if e := (event{ts: ts, tid: run.tid, name: m.name, arg: run.arg, aux: 1, kind: marker, flag: letter}); isWhole {
			b.apply(&e)
			emitter = b.Tasks.Thread(run.tid)
		} else {
			b.due = slices.Insert(b.due, sort.Search(len(b.due), func(i int) bool { return b.due[i].ts > ts }), e)
		}
	}
	b.runs.Drop(&b.Memory, int32(run.name))
}

// applyDue applies the markers that are due by a time.
func (b *ftraceImporter) applyDue(ts trace.Nanos) {
	for ; len(b.due) > 0 && b.due[0].ts <= ts; b.due = b.due[1:] {
		b.applyEarly(&b.due[0])
	}
}
