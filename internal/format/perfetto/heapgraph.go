package perfetto

import (
	"cmp"
	"io"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/capture/capture/internal/model/heap"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

// Fields of HeapGraph.
const (
	graphPID        = 1
	graphObjects    = 2
	graphFields     = 4
	graphContinued  = 5
	graphIndex      = 6
	graphRoots      = 7
	graphLocations  = 8
	graphTypes      = 9
	graphAllocated  = 10
	graphFrameRoots = 11
)

// openDump is a Java heap dump whose last packet has not come.
type openDump struct {
	place              int // in Trace.HeapDumps
	nextIndex          uint64
	lostSome, hasEnded bool
	graph              *graphReader
}

// graphKey tells apart the dumps that are written at one time.
type graphKey struct {
	pid      int32
	sequence uint32
}

func countHeapGraph(c *inventory, p timedPacket) int64 {
	m, t := parse(p.payload), c.trace
	key := graphKey{m.int32(graphPID), p.sequence}
	open := c.openHeapDumps[key]
	if open == nil || m.has(graphIndex) && m.uint(graphIndex) == 0 {
		open = &openDump{place: len(t.HeapDumps)}
		lookup.Put(&c.openHeapDumps, key, open)
		t.HeapDumps = append(t.HeapDumps, trace.HeapDump{TS: p.time, PID: key.pid, Process: trace.NoProcess})
		c.process(key.pid)
	}
	open.lostSome = open.lostSome || m.has(graphIndex) && m.uint(graphIndex) != open.nextIndex
	open.nextIndex++
	t.HeapDumps[open.place].Bytes += int64(len(p.payload))
	t.HeapDumps[open.place].Allocated = max(t.HeapDumps[open.place].Allocated, m.int(graphAllocated))
	if !m.bool(graphContinued) {
		t.HeapDumps[open.place].Whole, open.hasEnded = !open.lostSome, true
		delete(c.openHeapDumps, key)
	}
	c.lastHeapDump = open
	return 1
}

// declareHeapGraph reads the objects at once, so that their packets need not be held.
func declareHeapGraph(r *reader, p timedPacket) {
	open := r.inventory.lastHeapDump
	if r.builder.Wants(trace.HeapTable) {
		if open.graph == nil {
			open.graph = &graphReader{classes: map[uint64]heap.ClassID{}, fields: map[uint64]heap.FieldID{}}
		}
		// trace_processor keeps what there is of a dump that lost some packets.
		if open.graph.read(p.payload); r.trace.HeapDumps[open.place].Whole || open.hasEnded && !r.builder.Options.Corrected {
			r.trace.HeapDumps[open.place].Graph, _ = open.graph.Finish() // one that is too large has none
			open.graph = nil
		}
	}
	r.push(r.importer.hold(p.time, func(b *importer, ts trace.Nanos, _ []byte) {
		b.Touch(ts)
		if dump := &b.Trace.HeapDumps[open.place]; dump.Process == trace.NoProcess {
			dump.Process = b.Tasks.Process(dump.PID)
		}
	}, nil))
}

// finishCutGraphs keeps what there is of the dumps whose last packet never came, as trace_processor does.
func (r *reader) finishCutGraphs() {
	for _, open := range r.inventory.openHeapDumps {
		if open.graph != nil {
			r.trace.HeapDumps[open.place].Graph, _ = open.graph.Finish()
		}
	}
}

// graphReader reads one dump, whose classes and fields mostly come after its objects.
type graphReader struct {
	heap.Builder
	classes     map[uint64]heap.ClassID
	fields      map[uint64]heap.FieldID
	lastAddress uint64
	// internal stands for the references that the runtime keeps outside any field.
	internal *heap.FieldID
	// These are kept to spare an allocation for each object.
	object         message
	names, targets []uint64
}

func (g *graphReader) class(id uint64) heap.ClassID {
	class, ok := g.classes[id]
	if !ok {
		class = g.AddClass("(unknown class)")
		g.classes[id] = class
	}
	return class
}

func (g *graphReader) field(id uint64) heap.FieldID {
	field, ok := g.fields[id]
	if !ok {
		field = g.AddField(heap.Field{})
		g.fields[id] = field
	}
	return field
}

func (g *graphReader) read(payload []byte) {
	for object := range each(payload, graphObjects) {
		g.readObject(object)
	}
	for entry := range each(payload, graphTypes) {
		g.readClass(entry)
	}
	for entry := range each(payload, graphFields) {
		m := parse(entry)
		name, field := m.text(internedText), g.field(m.uint(internedID))
		if fieldType, rest, ok := strings.Cut(name, " "); ok {
			name = rest
			lookup.Put(&g.FieldTypes, field, fieldType)
		}
		dot := strings.LastIndexByte(name, '.')
		g.Fields[field] = heap.Field{Class: name[:max(dot, 0)], Name: name[dot+1:]}
	}
	for entry := range each(payload, graphLocations) {
		m := parse(entry)
		lookup.Put(&g.Locations, m.uint(internedID), m.text(internedText))
	}
	const rootObjects, rootKind = 1, 2
	for entry := range each(payload, graphRoots) {
		m, kind := parse(entry), heap.UnknownRoot
		if m.uint(rootKind) < uint64(heap.SoftRoot) {
			kind = heap.RootKind(m.uint(rootKind))
		}
		for _, address := range appendInts(nil, entry, rootObjects) {
			g.AddRoot(heap.Address(address), kind, 0)
		}
	}
	for entry := range each(payload, graphFrameRoots) {
		m := parse(entry)
		g.AddRoot(heap.Address(m.uint(rootObjects)), heap.JavaFrame, 0)
	}
}

func (g *graphReader) readClass(entry []byte) {
	const id, location, name, size, super, fields, kind = 1, 2, 3, 4, 5, 6, 7
	m := parse(entry)
	class := heap.Class{Name: m.text(name), Size: m.int(size), Super: heap.NoClass, Location: m.uint(location), Kind: nameAt(m.uint(kind),
		"KIND_NORMAL", "KIND_NOREFERENCES", "KIND_STRING", "KIND_ARRAY", "KIND_CLASS", "KIND_CLASSLOADER", "KIND_DEXCACHE",
		"KIND_SOFT_REFERENCE", "KIND_WEAK_REFERENCE", "KIND_FINALIZER_REFERENCE", "KIND_PHANTOM_REFERENCE")}
	if m.uint(super) != 0 {
		class.Super = g.class(m.uint(super))
	}
	for _, field := range appendInts(nil, entry, fields) {
		class.Fields = append(class.Fields, g.field(field))
	}
	place := g.class(m.uint(id))
	g.Classes[place] = class
}

func (g *graphReader) readObject(entry []byte) {
	const id, class, size, fields, targets, targetBase, idDelta, registeredSize, heapType, internalTargets = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
	m := &g.object
	m.reset(entry)
	if g.lastAddress += m.uint(idDelta); m.uint(idDelta) == 0 {
		g.lastAddress = m.uint(id)
	}
	g.names, g.targets = appendInts(g.names[:0], entry, fields), appendInts(g.targets[:0], entry, targets)
	for i, target := range g.targets {
		field := heap.Element(i)
		if i < len(g.names) {
			field = g.field(g.names[i])
		}
		if target != 0 {
			target += m.uint(targetBase)
		}
		g.Refer(field, heap.Address(target))
	}
	if m.has(internalTargets) {
		if g.internal == nil {
			g.internal = new(g.AddField(heap.Field{Name: "runtimeInternalObjects"}))
		}
		for _, target := range appendInts(nil, entry, internalTargets) {
			g.Refer(*g.internal, heap.Address(target))
		}
	}
	if m.has(heapType) {
		g.StartSpace(cmp.Or(nameAt(m.uint(heapType), "HEAP_TYPE_APP", "HEAP_TYPE_ZYGOTE", "HEAP_TYPE_BOOT_IMAGE"), "HEAP_TYPE_UNKNOWN"))
	}
	if m.has(registeredSize) {
		const isMalloced = 1
		g.SetNumber(m.int(registeredSize) &^ isMalloced)
	}
	g.EndObject(heap.Address(g.lastAddress), g.class(m.uint(class)), m.int(size))
}

// CopyHeapDumps writes the Java heap dumps of an uncompressed trace, in a form that can follow another
// session's packets.
func CopyHeapDumps(w io.Writer, from []byte) error {
	const heapGraph, unusedSequences = 56, 1 << 30
	for data := range each(from, tracePacket) {
		var p packet
		if p.decode(data) && p.kind == heapGraph {
			// Of a field that comes twice, the last counts.
			data = protowire.AppendVarint(protowire.AppendVarint(data, packetSequence<<3|varintType), unusedSequences+uint64(p.sequence))
			if _, err := w.Write(protowire.AppendBytes([]byte{byte(firstPacketTag)}, data)); err != nil {
				return err
			}
		}
	}
	return nil
}
