package perfetto

import (
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/capture/capture/internal/base/text/utf8text"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/slab"
)

// The numbers of some events.
const (
	switchEvent  = 4
	wakingEvent  = 20
	bufferEvent  = 323 // binder_transaction_alloc_buf
	genericEvent = 327
)

// rawEvents keeps each ftrace event for the table ftrace_event. Its fields are decoded only when they are read.
type rawEvents struct {
	*trace.Builder
	isWanted bool
	entries  slab.Rows[rawEntry]
	// payloads are in chunks, since one slice would be copied again and again as it grew.
	payloads [][]byte
	scratch  []byte
	names    []trace.StringID // by number
	// partial has the events that were seen with a field that is not described.
	partial eventSet
	// running has each CPU's last compact switch.
	running [maxCPUs]event
}

type rawEntry struct {
	chunk, start, end int32
	cpu, number       uint16
	// symbol is the name of the kernel function that the event refers to.
	symbol trace.StringID
}

func (r *rawEvents) start(b *trace.Builder) {
	if r.Builder, r.isWanted, r.payloads = b, b.Wants(trace.RawTable), [][]byte{nil}; r.isWanted {
		if b.Wants(trace.ArgTable) { // otherwise the trace need not keep the importer
			b.Trace.Raw.Decode = r.values
		}
		for _, kind := range eventKinds() {
			r.names = append(r.names, b.Intern(kind.name))
		}
	}
}

func (r *rawEvents) store(entry rawEntry, payload []byte) int32 {
	const chunkBytes = 256 << 10
	if last := r.payloads[len(r.payloads)-1]; len(payload) > cap(last)-len(last) {
		r.payloads = append(r.payloads, make([]byte, 0, max(chunkBytes, len(payload))))
	}
	chunk := &r.payloads[len(r.payloads)-1]
	entry.chunk, entry.start, entry.end = int32(len(r.payloads)-1), int32(len(*chunk)), int32(len(*chunk)+len(payload))
	*chunk = append(*chunk, payload...)
	place, row := r.entries.Add(&r.Memory)
	*row = entry
	return place
}

// keep copies the payloads of a bundle's events out of their block. An event that needs none has its CPU in its arg, as a complement.
func (r *rawEvents) keep(events []event, payloads [][]byte, cpu uint16, s *sequence) {
	for i := range events {
		e := &events[i]
		if e.kind != rawFtrace {
			continue
		}
		payload, kind := payloads[e.arg], kindOfEvent(e.aux)
		if e.aux == genericEvent {
			m := parse(payload)
			e.name = r.InternBytes(m.bytes(1))
		} else if kind.symbolField > 0 {
			m := parse(payload)
			e.name = s.tables.stringID(r.Builder, internedKernelSymbols, m.uint(kind.symbolField))
		}
		if e.arg = ^int32(cpu); r.Wants(trace.ArgTable) || detailsOf(uint64(e.aux)) != nil {
			e.arg = r.store(rawEntry{cpu: cpu, number: e.aux, symbol: e.name}, payload)
		}
		if r.isWanted && r.Wants(trace.ArgTable) && e.aux != genericEvent && kind.name != "" && !r.partial.has(uint64(e.aux)) && kind.lacksFieldsOf(payload) {
			r.partial.include(uint64(e.aux))
			r.Unread("fields of "+kind.name, trace.RawArgs)
		}
	}
}

func (r *rawEvents) add(e *event) {
	if !r.isWanted || kindOfEvent(e.aux).name == "" || r.Trace.Format == trace.SystraceFormat && e.aux != switchEvent { // as in trace_processor
		return
	}
	name, cpu := r.names[e.aux], uint16(^e.arg)
	if e.aux == genericEvent {
		name = e.name
	}
	if e.arg >= 0 {
		cpu = r.entries.At(e.arg).cpu
	}
	r.Raw(trace.RawEvent{TS: e.ts, Thread: r.Tasks.Thread(e.tid).ID, Name: name, CPU: cpu}, e.arg)
}

func (r *rawEvents) payload(place int32) []byte {
	entry := r.entries.At(place)
	return r.payloads[entry.chunk][entry.start:entry.end]
}

func (r *rawEvents) addDetails(e *event) {
	if apply := detailsOf(uint64(e.aux)); apply != nil {
		m := parse(r.payload(e.arg))
		apply(r.Builder, e, int32(r.entries.At(e.arg).cpu), &m)
	}
}

func (r *rawEvents) addCompact(e *event) {
	if r.isWanted {
		r.expand(e)
	}
}

// expand writes a compact event as a full one. That needs the switch before it.
func (r *rawEvents) expand(e *event) {
	previous, number := r.running[e.aux], uint16(wakingEvent)
	if e.kind == compactSwitch {
		r.running[e.aux], number = *e, switchEvent
	}
	if previous.kind != compactSwitch {
		return
	}
	row := trace.RawEvent{TS: e.ts, Thread: r.Sched.Current(e.aux), Name: r.names[number], CPU: e.aux}
	if r.scratch = r.scratch[:0]; !r.Wants(trace.ArgTable) {
		r.Raw(row, 0)
		return
	}
	write := func(first protowire.Number, task *event, last int64) {
		r.scratch = protowire.AppendString(protowire.AppendTag(r.scratch, first, protowire.BytesType), r.Trace.Text(task.name))
		for i, value := range []int64{int64(task.tid), int64(task.nextPriority()), last} {
			r.scratch = protowire.AppendVarint(protowire.AppendTag(r.scratch, first+1+protowire.Number(i), protowire.VarintType), uint64(value))
		}
	}
	if number == switchEvent {
		write(1, &previous, int64(e.previousState()))
		write(5, e, 0)
	} else {
		const targetCPU = 5<<3 | varintType
		write(1, e, 1)
		r.scratch = protowire.AppendVarint(append(r.scratch, byte(targetCPU)), uint64(e.previousState()))
	}
	r.Raw(row, r.store(rawEntry{number: number}, r.scratch))
}

func (r *rawEvents) values(place int32) (values []trace.Value) {
	entry, payload := r.entries.At(place), r.payload(place)
	if entry.number == genericEvent {
		return genericValues(payload)
	}
	kind, m := kindOfEvent(entry.number), parse(payload)
	for i, v := range kind.fields {
		number := uint(i + 1)
		if v.Key == "" || !m.has(number) {
			continue
		}
		v.Number, v.Text = m.int(number), utf8text.Repair(m.text(number))
		if number == kind.symbolField && entry.symbol != trace.NoString {
			v.Kind, v.Text = trace.TextArg, r.Trace.Text(entry.symbol)
		}
		values = append(values, v)
	}
	return values
}

func genericValues(payload []byte) (values []trace.Value) {
	const fields, name, text, signed, unsigned = 2, 1, 3, 4, 5
	for entry := range each(payload, fields) {
		m := parse(entry)
		v := trace.Value{Key: m.text(name), Number: m.int(signed) | m.int(unsigned), Text: m.text(text)}
		if m.has(text) {
			v.Kind = trace.TextArg
		}
		values = append(values, v)
	}
	return values
}
