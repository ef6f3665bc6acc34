package chromejson

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

var (
	asyncKind          = trace.SliceKind("legacy_async_process_slice", trace.ProcessScope)
	processInstantKind = trace.SliceKind("chrome_process_instant", trace.ProcessScope)
	globalInstantKind  = trace.SliceKind("legacy_chrome_global_instants", trace.GlobalScope)
	overlapKind        = trace.SliceKind("thread_overlapping_slice", trace.ThreadScope)
	counterKind        = trace.CounterKind("json_counter", trace.ProcessScope, "")
)

type kind uint8

const (
	dropped kind = iota
	whole
	begin
	end
	asyncBegin
	asyncEnd
	asyncInstant
	processInstant
	globalInstant
	counter
)

var kinds = map[scalar]kind{
	"X": whole, "B": begin, "E": end, "I": whole, "i": whole, "R": whole, "C": counter,
	"b": asyncBegin, "S": asyncBegin, "e": asyncEnd, "F": asyncEnd, "n": asyncInstant, "T": asyncInstant, "p": asyncInstant,
}

// event is a row without pointers.
type event struct {
	ts trace.Nanos
	// value is a duration, an async event's cookie, or a counter's bits.
	value int64
	// owner is a thread for the first three kinds, and a process for the others.
	owner int32
	name  trace.StringID
	// args and endArgs are one more than their places in events.args.
	args, endArgs int32
	category      trace.CategoryID
	kind          kind
}

// events holds slices and counters until they can be added in order.
type events struct {
	b       *trace.Builder
	tasks   *tasks
	rows    []event
	args    []jsontext.Value
	cookies map[[4]scalar]int64
}

func (all *events) add(f *fields) {
	e := event{kind: kinds[f.Phase], name: all.b.Intern(string(f.Name)), category: trace.NoCategory}
	ts, hasTime := f.TS.nanos()
	switch {
	case e.kind == dropped && slices.Contains([]scalar{"s", "t", "f"}, f.Phase):
		all.b.Skip("flow events", 1)
		all.b.Unread("flow events", trace.FlowRows)
		return
	case e.kind == dropped:
		all.b.Skip("events of objects, memory and other kinds", 1)
		return
	case !all.b.Options.Corrected && slices.Contains([]scalar{"S", "T", "p", "F"}, f.Phase): // as in trace_processor
		all.b.Skip("async events of the older kind", 1)
		return
	case !hasTime || ts < 0:
		all.b.Trace.Loss.Damaged++
		return
	}
	process := all.tasks.process(f.PID)
	all.tasks.signs[process].Markers++
	if e.ts, e.owner = ts, int32(process); f.Category != "" {
		e.category = all.b.Slices.Category([]byte(f.Category))
	}
	switch {
	case e.kind == counter:
		all.addCounters(e, f)
		return
	case e.kind >= asyncBegin:
		e.value = all.cookie(f)
	case f.Phase != "X" && e.kind == whole && f.Reach == "p":
		e.kind = processInstant
	case f.Phase != "X" && e.kind == whole && f.Reach == "g":
		e.kind = globalInstant
	default:
		dur, hasDur := f.Dur.nanos()
		if e.owner, e.value = int32(all.tasks.thread(f.PID, f.TID).ID), dur; e.kind == begin ||
			f.Phase == "X" && (!hasDur || dur < 0) {
			e.value = trace.Unfinished
		}
	}
	if len(f.Args) > len("{}") && all.b.Wants(trace.ArgTable) {
		all.args = append(all.args, f.Args)
		e.args = int32(len(all.args))
	}
	all.rows = append(all.rows, e)
}

// cookie stands for what pairs an async event's two ends. Only a global id reaches beyond its process.
func (all *events) cookie(f *fields) int64 {
	key := [4]scalar{f.Category, cmp.Or(f.ID, f.ID2.Local, f.ID2.Global), f.IDScope, f.PID}
	if f.ID2.Global != "" {
		key[3] = ""
	}
	if all.cookies[key] == 0 {
		lookup.Put(&all.cookies, key, int64(len(all.cookies)+1))
	}
	return all.cookies[key]
}

// addCounters adds one for each argument, named as trace_processor names it.
func (all *events) addCounters(e event, f *fields) {
	eachArg("", f.Args, func(v trace.Value) {
		value, err := float64(v.Number), error(nil)
		switch v.Kind {
		case trace.RealArg:
			value = math.Float64frombits(uint64(v.Number))
		case trace.TextArg: // as Dart writes them
			value, err = strconv.ParseFloat(v.Text, 64)
		}
		if err == nil && v.Key != "" {
			e.name, e.value = all.b.Intern(string(f.Name)+prose.After(" id: ",
				string(f.ID))+" "+v.Key[1:]), int64(math.Float64bits(value))
			all.rows = append(all.rows, e)
		}
	})
}

// pairEnds makes a whole slice of each begin and its end, so that it can be ordered by its length among the others.
func (all *events) pairEnds() {
	open := map[int32][]*event{}
	for i := range all.rows {
		switch e := &all.rows[i]; e.kind {
		case begin:
			open[e.owner] = append(open[e.owner], e)
		case end:
			// An end without a begin is of a slice from before the recording.
			if stack := open[e.owner]; len(stack) > 0 {
				first := stack[len(stack)-1]
				first.value, first.endArgs, open[e.owner] = e.ts-first.ts, e.args, stack[:len(stack)-1]
			}
		}
	}
}

// length puts an enclosing slice before those that start with it. An unfinished one is the longest.
func (e event) length() uint64 {
	if e.kind == whole || e.kind == begin {
		return uint64(e.value)
	}
	return 0
}

func (all *events) replay() {
	slices.SortStableFunc(all.rows, func(a, b event) int { return cmp.Compare(a.ts, b.ts) })
	all.pairEnds()
	slices.SortStableFunc(all.rows, func(a, b event) int { return cmp.Or(cmp.Compare(a.ts, b.ts), cmp.Compare(b.length(), a.length())) })
	p := player{Builder: all.b, open: map[int64][]openAsync{}}
	for _, e := range all.rows {
		slice := p.play(e)
		for _, args := range []int32{e.args, e.endArgs} {
			if args > 0 && slice != trace.NoSlice {
				eachArg("args", all.args[args-1], func(v trace.Value) { all.b.Args.Values(slice, v) })
			}
		}
	}
	lookup.Put(&all.b.Trace.Contents.Records, datasource.TrackEvent, int64(len(all.rows)))
}

// player adds events that are in order.
type player struct {
	*trace.Builder
	// open has the async slices that have not ended, by their cookies.
	open     map[int64][]openAsync
	overlaps int
}

type openAsync struct {
	name  trace.StringID
	lanes *trace.Lanes
	slice trace.SliceID
}

func (p *player) play(e event) trace.SliceID {
	switch e.kind {
	case whole, begin:
		return p.addOnThread(e)
	case asyncBegin, asyncInstant:
		lanes := p.Slices.Lanes(asyncKind, e.owner, e.name)
		slice := p.Slices.BeginOnLane(e.ts, lanes, e.value, e.name, e.category)
		if e.kind == asyncInstant {
			p.Slices.EndOnLane(e.ts, lanes, e.value)
		} else {
			p.open[e.value] = append(p.open[e.value], openAsync{e.name, lanes, slice})
		}
		return slice
	case asyncEnd:
		return p.endAsync(e)
	case processInstant:
		return p.Slices.Add(e.ts, 0, p.Tracks.Get(processInstantKind, e.owner, trace.NoString), e.name, e.category)
	case globalInstant:
		return p.Slices.Add(e.ts, 0, p.Tracks.Get(globalInstantKind, 0, trace.NoString), e.name, e.category)
	case counter:
		p.Counters.AddTo(e.ts, counterKind, e.owner, e.name, math.Float64frombits(uint64(e.value)))
	}
	return trace.NoSlice
}

// addOnThread puts a slice that straddles another's end on a track beside its thread's.
func (p *player) addOnThread(e event) trace.SliceID {
	const mostOverlaps = 10_000 // each may search all the lanes
	slice := p.Slices.Add(e.ts, e.value, p.Tracks.OfThread(p.Tasks.At(trace.ThreadID(e.owner))), e.name, e.category)
	if slice != trace.NoSlice {
		return slice
	}
	if p.overlaps++; p.overlaps > mostOverlaps || e.value == trace.Unfinished {
		p.Skip("slices that do not nest", 1)
		return trace.NoSlice
	}
	return p.Slices.AddOnLane(e.ts, e.value, p.Slices.Lanes(overlapKind, e.owner, p.Intern("overlapping")), e.name, e.category)
}

// endAsync ends the innermost slice of the event's cookie that has its name, if it gives one.
func (p *player) endAsync(e event) trace.SliceID {
	const lookBack = 64
	open := p.open[e.value]
	for i := len(open) - 1; i >= max(0, len(open)-lookBack); i-- {
		if first := open[i]; first.name == e.name || p.Trace.Text(e.name) == "" {
			p.Slices.EndOnLane(e.ts, first.lanes, e.value)
			if p.open[e.value] = slices.Delete(open, i, i+1); len(open) == 1 {
				delete(p.open, e.value)
			}
			return first.slice
		}
	}
	return trace.NoSlice
}
