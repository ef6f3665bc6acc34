package perfetto

// These packets make no rows here. They do in trace_processor, so their times count towards the
// trace's bounds.

func extendBounds(r *reader, p timedPacket) {
	kind := ignoredPacket
	if p.hasTS && len(p.payload) > 0 {
		kind = boundingPacket
	}
	r.push(event{ts: p.time, kind: kind})
}
