package perfetto

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/capture/capture/internal/base/pb"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/until"
)

// eventProducer is on the trigger that stands for an event from logcat. A stock phone keeps its log out of
// traces, and as a trigger the event shows in the Perfetto UI too.
const eventProducer, noProcess = "capture", "-"

// EventPacket returns what to add to a trace for it to hold an event.
func EventPacket(e until.Event) []byte {
	text := func(to []byte, field protowire.Number, value []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(to, field, protowire.BytesType), value)
	}
	number := func(to []byte, field protowire.Number, value uint64) []byte {
		return protowire.AppendVarint(protowire.AppendTag(to, field, protowire.VarintType), value)
	}
	const packetField, timeField, sequenceField, triggerField = 1, 8, 10, 46
	name := fmt.Appendf(nil, "%s %d %s: %s", e.Kind, e.PID, cmp.Or(e.Process, noProcess), e.Detail)
	trigger := text(text(nil, triggerName, name), triggerProducer, []byte(eventProducer))
	header := number(number(nil, timeField, uint64(e.TS)), sequenceField, serviceSequence)
	return text(nil, packetField, text(header, triggerField, trigger))
}

func countTrigger(c *inventory, p timedPacket) int64 {
	m, contents := parse(p.payload), &c.trace.Contents
	name := m.text(triggerName)
	contents.Triggers = addName(contents.Triggers, name)
	event := until.Event{Kind: until.Trigger, TS: p.time, Detail: name}
	head, detail, _ := strings.Cut(name, ": ")
	if words := strings.SplitN(head, " ", 3); m.text(triggerProducer) == eventProducer && len(words) == 3 {
		pid, _ := strconv.ParseInt(words[1], 10, 32) // 0 is unknown
		event = until.Event{Kind: until.Kind(words[0]), TS: p.time, PID: int32(pid), Detail: detail}
		if words[2] != noProcess {
			event.Process = words[2]
		}
	}
	isFirst := contents.Event == nil || event.TS < contents.Event.TS
	if c.trace.Setup.AwaitsEvent && isFirst && !strings.HasPrefix(name, pb.StopTriggerPrefix) {
		contents.Event = &event
	}
	return 1
}

var triggerKind = trace.SliceKind("triggers", trace.GlobalScope)

func applyTrigger(b *importer, ts trace.Nanos, payload []byte) {
	const producerUID = 3
	m := parse(payload)
	slice := b.Slices.Add(ts, 0, b.Tracks.Get(triggerKind, 0, b.Intern("Trace Triggers")), b.InternBytes(m.bytes(triggerName)), trace.NoCategory)
	if b.Args.Values(slice, trace.TextValue("producer_name", m.text(triggerProducer))); m.has(producerUID) {
		b.Args.Values(slice, trace.Value{Key: "trusted_producer_uid", Number: int64(m.int32(producerUID))})
	}
}
