package trace

import "strings"

type gpuCounterSpec struct {
	name              StringID
	description, unit string
	// looksForward says that a value describes the time after its packet, not the time before.
	looksForward bool
}

func (b *builder) declareGPUCounters(payload []byte) {
	m := parse(payload)
	for entry := range each(m.bytes(1), 1) {
		spec := parse(entry)
		if _, isKnown := b.counters.gpuSpecs[spec.uint(1)]; isKnown || !spec.has(1) || !spec.has(2) {
			continue
		}
		unit := gpuUnits(appendInts(nil, entry, 7))
		if per := gpuUnits(appendInts(nil, entry, 8)); per != "" {
			unit += "/" + per
		}
		put(&b.counters.gpuSpecs, spec.uint(1), gpuCounterSpec{b.intern(spec.text(2)), spec.text(3), unit, spec.uint(11) == 2})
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

func (b *builder) gpuCounters(ts Nanos, payload []byte) {
	packet := parse(payload)
	var m message
	for entry := range each(payload, 2) {
		m.reset(entry)
		spec, isKnown := b.counters.gpuSpecs[m.uint(1)]
		if !isKnown || !m.has(2) && !m.has(3) {
			continue
		}
		value := m.double(3)
		if m.has(2) {
			value = float64(m.int(2))
		}
		track := b.track(gpuCounterKind, packet.int32(3), spec.name)
		previous := b.counters.gpuRows[track]
		if previous == nil {
			b.trace.Tracks[track].Unit, b.trace.Tracks[track].Description = spec.unit, spec.description
		}
		row := b.addCounter(ts, track, 0)
		put(&b.counters.gpuRows, track, row)
		if spec.looksForward {
			row.Value = value
		} else if previous != nil {
			previous.Value = value
		}
	}
}

// initialGPUMemory applies a value that android.gpu.memory reports at the start.
func (b *builder) initialGPUMemory(ts Nanos, payload []byte) {
	m := parse(payload)
	b.gpuMemory(ts, m.int32(2), float64(m.uint(3)))
}
