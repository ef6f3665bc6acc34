package trace

// enqueueUnread gives a packet that makes no rows its turn in the order. Where trace_processor does
// make rows of it, their times count towards the trace's bounds.
func (r *reader) enqueueUnread(p *packet, ts Nanos) {
	bound := func(ts Nanos) { r.push(event{ts: ts, kind: ignoredPacket, flag: 1}) }
	switch p.kind {
	case graphicsFramePayload, smapsPayload, energyEstimatePayload, stateResidencyPayload, triggerPayload,
		snapshotTriggerPayload, systemPropertyPayload, wakelockPayload, cpuPerUIDPayload:
		if p.hasTS && len(p.payload) > 0 {
			bound(ts)
			return
		}
	case renderStagePayload:
		if m := parse(p.payload); m.has(1) { // one without an id only names the stages
			bound(ts)
			bound(ts + m.int(2))
			return
		}
	case atomsPayload:
		for _, atomTS := range appendInts(nil, p.payload, 2) {
			bound(Nanos(atomTS))
		}
		return
	}
	r.push(event{ts: ts, kind: ignoredPacket})
}
