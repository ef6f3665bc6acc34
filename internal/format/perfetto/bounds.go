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

func enqueueRenderStage(r *reader, p timedPacket) {
	m := parse(p.payload)
	if !m.has(stageID) { // it only names the stages
		r.push(event{ts: p.time, kind: ignoredPacket})
		return
	}
	r.push(event{ts: p.time, kind: boundingPacket})
	r.push(event{ts: p.time + m.int(stageDuration), kind: boundingPacket})
}
