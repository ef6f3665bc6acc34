package perfetto

import (
	"strings"

	"github.com/capture/capture/internal/trace"
	"github.com/capture/capture/internal/trace/lookup"
)

var gpuCounterKind = trace.CounterKind(trace.GPUCounterTrack, trace.GPUScope, "")

type gpuState struct {
	specs map[uint64]gpuCounterSpec
	// rows has the last row of each counter's track.
	rows map[trace.TrackID]*trace.Counter
}

type gpuCounterSpec struct {
	name              trace.StringID
	description, unit string
	// looksForward says that a value describes the time after its packet, not the time before.
	looksForward bool
}

func declareGPUCounters(r *reader, p timedPacket) {
	const forward = 2 // a value of ValueDirection
	b, m := r.importer, parse(p.payload)
	for entry := range each(m.bytes(gpuEventDescriptor), gpuDescriptorSpecs) {
		spec := parse(entry)
		if _, isKnown := b.gpu.specs[spec.uint(specID)]; isKnown || !spec.has(specID) || !spec.has(specName) {
			continue
		}
		unit := gpuUnits(appendInts(nil, entry, specUnits))
		if per := gpuUnits(appendInts(nil, entry, specPerUnits)); per != "" {
			unit += "/" + per
		}
		lookup.Put(&b.gpu.specs, spec.uint(specID), gpuCounterSpec{
			name: b.Intern(spec.text(specName)), description: spec.text(specDescription),
			unit: unit, looksForward: spec.uint(specDirection) == forward,
		})
	}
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

func applyGPUCounters(b *importer, ts trace.Nanos, payload []byte) {
	packet := parse(payload)
	var m message
	for entry := range each(payload, gpuEventCounters) {
		m.reset(entry)
		spec, isKnown := b.gpu.specs[m.uint(gpuValueID)]
		if !isKnown {
			b.Trace.Contents.NoteUnread("GPU counters whose descriptors are interned or missing", trace.CounterTable)
		}
		if !isKnown || !m.has(gpuValueInt) && !m.has(gpuValueDouble) {
			continue
		}
		value := m.double(gpuValueDouble)
		if m.has(gpuValueInt) {
			value = float64(m.int(gpuValueInt))
		}
		track := b.Tracks.Get(gpuCounterKind, packet.int32(gpuEventGPU), spec.name)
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
