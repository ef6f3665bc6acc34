package perfetto

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/capture/capture/internal/model/trace"
)

var networkKind = trace.SliceKind("network_packets", trace.GlobalScope)

// traffic is some network packets with one context: their socket, interface and direction.
type traffic struct{ count, length, dur int64 }

func enqueuePacket(r *reader, p timedPacket) {
	const length = 3
	m := parse(p.payload)
	r.push(r.importer.hold(p.time, traffic{1, m.int(length), 0}.apply, p.payload))
}

func enqueuePacketBundle(r *reader, p timedPacket) {
	const contextID, inlineContext, times, lengths, totalCount, totalDur, totalLength = 1, 2, 3, 4, 5, 6, 7
	m := parse(p.payload)
	context := m.bytes(inlineContext)
	if m.has(contextID) {
		context = p.state.tables.bytes(internedPacketContexts, m.uint(contextID))
	}
	if m.has(totalLength) {
		r.push(r.importer.hold(p.time, traffic{m.int(totalCount), m.int(totalLength), max(0, m.int(totalDur))}.apply, context))
		return
	}
	context = bytes.Clone(context) // one copy serves them all
	sizes := appendInts(nil, p.payload, lengths)
	for i, delay := range appendInts(nil, p.payload, times) {
		if i < len(sizes) {
			r.push(r.importer.hold(p.time+int64(delay), func(b *importer, ts trace.Nanos, _ []byte) {
				traffic{1, int64(sizes[i]), 0}.apply(b, ts, context)
			}, nil))
		}
	}
}

func (t traffic) apply(b *importer, ts trace.Nanos, context []byte) {
	const direction, device, uid, tag, protocol, flags, localPort, remotePort, icmpType, icmpCode = 1, 2, 4, 5, 6, 7, 8, 9, 10, 11
	const uidsPerUser = 100_000
	b.Touch(ts)
	b.Touch(ts + t.dur)
	m := parse(context)
	title := fmt.Sprint("uid=", m.uint(uid))
	if i := slices.IndexFunc(b.Trace.Packages, func(p trace.Package) bool { return p.UID == m.int32(uid)%uidsPerUser }); i >= 0 && m.uint(uid) > 0 {
		title = b.Trace.Packages[i].Name
	}
	track := m.text(device) + " " + cmp.Or(nameAt(m.uint(direction), "Received", "Transmitted"), "DIR_UNKNOWN")
	slice := b.Slices.AddOnLane(ts, t.dur, b.Slices.Lanes(networkKind, 0, b.Intern(track)), b.Intern(title), b.Slices.Category([]byte(track)))
	transport := map[uint64]string{1: "IPPROTO_ICMP", 6: "IPPROTO_TCP", 17: "IPPROTO_UDP", 58: "IPPROTO_ICMPV6"}[m.uint(protocol)]
	b.Args.Values(slice, trace.Value{Key: "packet_count", Number: t.count}, trace.Value{Key: "packet_length", Number: t.length},
		trace.TextValue("packet_transport", cmp.Or(transport, fmt.Sprintf("IPPROTO (%d)", m.uint(protocol)))),
		trace.Value{Key: "socket_uid", Number: m.int(uid)}, trace.TextValue("socket_tag", fmt.Sprintf("%#x", m.uint(tag))))
	for number, key := range []string{localPort: "local_port", remotePort: "remote_port", icmpType: "packet_icmp_type", icmpCode: "packet_icmp_code"} {
		if key != "" && m.has(uint(number)) {
			b.Args.Values(slice, trace.Value{Key: key, Number: m.int(uint(number))})
		}
	}
	if letters := []byte("fsrpauec"); m.has(flags) {
		for bit := range letters {
			if m.uint(flags)>>bit&1 == 0 {
				letters[bit] = '.'
			}
		}
		b.Args.Values(slice, trace.TextValue("packet_tcp_flags", string(letters)))
	}
}
