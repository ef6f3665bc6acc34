// Package thin takes one kind of event out of a Perfetto trace, as if it had never been recorded. It
// works on the wire format, and shares no code with the reader that it is used to test.
package thin

import (
	"bytes"
	"compress/zlib"
	"io"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// Fields of TracePacket, FtraceEventBundle and FtraceEvent.
const (
	ftraceBundle      = 1
	compressedPackets = 50
	bundleEvent       = 2
	compactSched      = 4
	printEvent        = 3
	printText         = 2
)

type numbers = []protowire.Number

// Kind is what to take out.
type Kind struct {
	Name string
	// packets, events and compact are fields of TracePacket, FtraceEvent and CompactSched.
	packets, events, compact numbers
	// markers has the first letters of atrace's markers.
	markers string
}

// Kinds lists every kind that a config can leave out by itself.
func Kinds() []Kind {
	wakings := numbers{7, 8, 9, 10, 11, 12}
	return []Kind{
		{Name: "scheduling", events: numbers{4, 17, 18, 20}, compact: append(numbers{1, 2, 3, 4, 5, 6}, wakings...)},
		{Name: "switches", events: numbers{4}, compact: numbers{1, 2, 3, 4, 6}},
		{Name: "wakings", events: numbers{20}, compact: wakings},
		{Name: "wakings and wakeups", events: numbers{17, 20}, compact: wakings},
		{Name: "blocked reasons", events: numbers{18}},
		{Name: "new tasks", events: numbers{235}},
		{Name: "exits", events: numbers{238, 240}},
		{Name: "binder", events: numbers{50, 51, 53, 54, 55, 323, 485, 486}},
		{Name: "binder receipts", events: numbers{51}},
		{Name: "frequencies", events: numbers{11, 13, 332}},
		{Name: "rss events", events: numbers{313, 359}},
		{Name: "markers", events: numbers{printEvent}},
		{Name: "end marks", markers: "E"},
		{Name: "async marks", markers: "SFGH"},
		{Name: "counters", markers: "C"},
		{Name: "frame timeline", packets: numbers{76}},
		{Name: "log", packets: numbers{39}},
		{Name: "polled memory", packets: numbers{7, 9}},
		{Name: "power", packets: numbers{38, 40}},
		{Name: "profiles", packets: numbers{37, 66}},
		{Name: "config", packets: numbers{33}},
	}
}

// From returns a whole trace without the kind, uncompressed, and whether it had any.
func (k Kind) From(trace []byte) (thinned []byte, hadAny bool) {
	plain := inflate(trace)
	thinned = rewrite(plain, func(_ protowire.Number, packet []byte) ([]byte, bool) {
		return rewrite(packet, k.packetField), true
	})
	return thinned, len(thinned) < len(rewrite(plain, func(_ protowire.Number, packet []byte) ([]byte, bool) {
		return rewrite(packet, Kind{}.packetField), true
	}))
}

func (k Kind) packetField(field protowire.Number, value []byte) ([]byte, bool) {
	if field == ftraceBundle {
		return rewrite(value, k.bundleField), true
	}
	return value, !slices.Contains(k.packets, field)
}

func (k Kind) bundleField(field protowire.Number, value []byte) ([]byte, bool) {
	switch field {
	case compactSched:
		return rewrite(value, func(field protowire.Number, value []byte) ([]byte, bool) {
			return value, !slices.Contains(k.compact, field)
		}), true
	case bundleEvent:
		text := fieldOf(fieldOf(value, printEvent), printText)
		isMarker := len(text) > 0 && strings.IndexByte(k.markers, text[0]) >= 0
		return value, !isMarker && !slices.ContainsFunc(k.events, func(event protowire.Number) bool { return fieldOf(value, event) != nil })
	}
	return value, true
}

func inflate(trace []byte) (plain []byte) {
	rewrite(trace, func(field protowire.Number, packet []byte) ([]byte, bool) {
		if packets, err := zlib.NewReader(bytes.NewReader(fieldOf(packet, compressedPackets))); err == nil {
			inner, _ := io.ReadAll(packets)
			plain = append(plain, inner...)
		} else {
			plain = protowire.AppendBytes(protowire.AppendTag(plain, field, protowire.BytesType), packet)
		}
		return nil, false
	})
	return plain
}

func fieldOf(message []byte, wanted protowire.Number) (found []byte) {
	rewrite(message, func(field protowire.Number, value []byte) ([]byte, bool) {
		if field == wanted {
			found = value
		}
		return nil, false
	})
	return found
}

// rewrite copies a message, with each field that has a length changed or dropped.
func rewrite(message []byte, change func(protowire.Number, []byte) (changed []byte, keep bool)) (out []byte) {
	for len(message) > 0 {
		field, wireType, size := protowire.ConsumeField(message)
		if size < 0 {
			return out
		}
		whole := message[:size]
		if message = message[size:]; wireType != protowire.BytesType {
			out = append(out, whole...)
			continue
		}
		_, _, tagSize := protowire.ConsumeTag(whole)
		value, _ := protowire.ConsumeBytes(whole[tagSize:])
		if changed, keep := change(field, value); keep {
			out = protowire.AppendBytes(protowire.AppendTag(out, field, wireType), changed)
		}
	}
	return out
}
