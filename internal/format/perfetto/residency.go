package perfetto

import (
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

var residencyKind = globalCounter("entity_state")

// applyResidency reads for how many milliseconds since boot each part of the device has been in each of its states.
func applyResidency(b *importer, ts trace.Nanos, payload []byte) {
	const descriptors, readings = 1, 2
	const entity, state, entityName, stateName, millis = 1, 2, 3, 4, 3
	for entry := range each(payload, descriptors) {
		m := parse(entry)
		lookup.Put(&b.entityStates, [2]int32{m.int32(entity), m.int32(state)}, b.Intern("Entity residency: "+m.text(entityName)+" is "+m.text(stateName)))
	}
	for entry := range each(payload, readings) {
		m := parse(entry)
		if name, isKnown := b.entityStates[[2]int32{m.int32(entity), m.int32(state)}]; isKnown {
			b.Counters.AddTo(ts, residencyKind, 0, name, float64(m.uint(millis)))
		}
	}
}
