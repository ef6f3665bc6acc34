package perfetto

import (
	"strings"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

var gpuCounterKind = trace.CounterKind(trace.GPUCounterTrack, trace.GPUScope, "")

type gpuState struct {
	// specs are those that the packets themselves declare, which all writers share.
	specs gpuSpecs
	// rows has the last row of each counter's track.
	rows         map[trace.TrackID]*trace.Counter
	renderStages renderStages
}

// gpuSpecs is by a counter's id.
type gpuSpecs map[uint64]gpuCounterSpec

type gpuCounterSpec struct {
	name              trace.StringID
	description, unit string
	// gpu is that of the packet that declared it.
	gpu int32
	// looksForward says that a value describes the time after its packet, not the time before.
	looksForward bool
}

func declareGPUCounters(r *reader, p timedPacket) {
	m := parse(p.payload)
	r.importer.gpu.specs = r.importer.gpu.specs.with(r.builder, m.bytes(gpuEventDescriptor), m.int32(gpuEventGPU))
}

func (specs gpuSpecs) with(b *trace.Builder, descriptor []byte, gpu int32) gpuSpecs {
	const forward = 2 // a value of ValueDirection
	for entry := range each(descriptor, gpuDescriptorSpecs) {
		spec := parse(entry)
		if _, isKnown := specs[spec.uint(specID)]; isKnown || !spec.has(specID) || !spec.has(specName) {
			continue
		}
		unit := gpuUnits(appendInts(nil, entry, specUnits))
		if per := gpuUnits(appendInts(nil, entry, specPerUnits)); per != "" {
			unit += "/" + per
		}
		lookup.Put(&specs, spec.uint(specID), gpuCounterSpec{
			name: b.Intern(spec.text(specName)), description: spec.text(specDescription),
			unit: unit, gpu: gpu, looksForward: spec.uint(specDirection) == forward,
		})
	}
	return specs
}

func enqueueGPUCounters(r *reader, p timedPacket) {
	const descriptorID, descriptor, gpuID = 4, 2, 3
	m, tables := parse(p.payload), p.state.tables
	specs, gpu := &r.importer.gpu.specs, m.int32(gpuEventGPU)
	if iid := m.uint(descriptorID); m.has(descriptorID) {
		interned := parse(tables.entries[internKey{internedGPUCounters, iid}])
		if tables.gpuSpecs[iid] == nil {
			lookup.Put(&tables.gpuSpecs, iid, gpuSpecs(nil).with(r.builder, interned.bytes(descriptor), interned.int32(gpuID)))
		}
		if specs = new(tables.gpuSpecs[iid]); interned.has(gpuID) {
			gpu = interned.int32(gpuID)
		}
	}
	r.push(r.importer.hold(p.time, func(b *importer, ts trace.Nanos, payload []byte) { b.addGPUCounters(ts, payload, *specs, gpu) }, p.payload))
}

func gpuUnits(units []uint64) string {
	var names []string
	for _, unit := range units {
		name := nameAt(unit, "b", "Kb", "Mb", "Gb", "Tb", "Pb", "B", "KB", "MB", "GB", "TB", "PB",
			"Hz", "KHz", "MHz", "GHz", "THz", "PHz", "ns", "us", "ms", "s", "min", "h", "Vertex", "Pixel", "Triangle",
			"mW", "W", "kW", "J", "V", "A", "°C", "°F", "K", "%", "Primitive", "Fragment", "Instruction")
		if name != "" {
			names = append(names, name)
		}
	}
	return strings.Join(names, ":")
}

func (b *importer) addGPUCounters(ts trace.Nanos, payload []byte, specs gpuSpecs, gpu int32) {
	var m message
	for entry := range each(payload, gpuEventCounters) {
		m.reset(entry)
		spec, isKnown := specs[m.uint(gpuValueID)]
		if !isKnown || !m.has(gpuValueInt) && !m.has(gpuValueDouble) {
			continue
		}
		value := m.double(gpuValueDouble)
		if m.has(gpuValueInt) {
			value = float64(m.int(gpuValueInt))
		}
		if !b.Options.Corrected { // trace_processor ignores the GPU that a value names
			gpu = spec.gpu
		}
		track := b.Tracks.Get(gpuCounterKind, gpu, spec.name)
		previous := b.gpu.rows[track]
		if previous == nil {
			b.Trace.Tracks[track].Unit, b.Trace.Tracks[track].Description = spec.unit, spec.description
		}
		row := b.Counters.Add(ts, track, 0)
		lookup.Put(&b.gpu.rows, track, row)
		if spec.looksForward {
			row.Value = value
		} else if previous != nil {
			previous.Value = value
		}
	}
}

// applyGPUMemory applies a value that android.gpu.memory reports at the start.
func applyGPUMemory(b *importer, ts trace.Nanos, payload []byte) {
	m := parse(payload)
	b.Counters.GPUMemory(ts, m.int32(gpuTotalPID), float64(m.uint(gpuTotalSize)))
}
