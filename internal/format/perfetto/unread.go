package perfetto

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

//go:embed packet_fields.txt
var fieldsText string

// readFields is what packet_fields.txt says of a message.
type readFields struct {
	name     string
	subjects trace.Subjects
	// read is nil for a field that is passed over whole.
	read  []numberRange
	inner map[uint64]*readFields
	// low has a bit for each of read's numbers below 64, which are nearly all that come.
	low uint64
}

type numberRange struct{ first, last uint64 }

func parseRanges(list string) (ranges []numberRange) {
	for item := range strings.SplitSeq(list, ",") {
		firstText, lastText, _ := strings.Cut(item, "-")
		first, _ := strconv.ParseUint(firstText, 10, 64)
		last, _ := strconv.ParseUint(cmp.Or(lastText, firstText), 10, 64)
		ranges = append(ranges, numberRange{first, last})
	}
	return ranges
}

var subjectNames = map[string]trace.Subjects{
	"any": trace.AnyRows, "none": 0, "slices": trace.AnySlices, "thread-slices": trace.ThreadSlices, "process-slices": trace.ProcessSlices,
	"other-slices": trace.OtherSlices, "frames": trace.FrameRows, "counters": trace.AnyCounters, "task-counters": trace.TaskCounters,
	"other-counters": trace.OtherCounters, "sched": trace.SchedRows, "tasks": trace.TaskRows, "args": trace.ArgRows, "track-args": trace.TrackArgs,
	"task-args": trace.TaskArgs, "flows": trace.FlowRows, "raw": trace.RawRows, "stacks": trace.StackRows, "heaps": trace.HeapRows, "logs": trace.LogRows, "device": trace.DeviceRows,
}

// packetFields is the root of the tree, which is TracePacket.
var packetFields = sync.OnceValue(func() *readFields {
	byPath := map[string]*readFields{}
	for line := range strings.Lines(fieldsText) {
		words := strings.Fields(line)
		if line[0] == '#' {
			continue
		}
		node := &readFields{name: words[1]}
		for name := range strings.SplitSeq(words[2], ",") {
			subjects, ok := subjectNames[name]
			if node.subjects |= subjects; !ok {
				panic("packet_fields.txt has no such subject: " + name) // any test of SQL shows it
			}
		}
		if len(words) > 3 {
			node.read = parseRanges(words[3])
			for number := range uint64(64) {
				node.low |= uint64(flagOf(node.reads(number))) << number
			}
		}
		dot := strings.LastIndexByte(words[0], '.')
		if byPath[words[0]] = node; words[0] == "0" {
			continue
		}
		if len(words) > 3 && words[3] == "all" { // it need not be a message
			node = nil
		}
		parent := byPath[cmp.Or(words[0][:max(dot, 0)], "0")]
		for _, numbers := range parseRanges(words[0][dot+1:]) {
			for number := numbers.first; number <= numbers.last; number++ {
				if node == nil {
					parent.read = append(parent.read, numberRange{number, number})
				} else {
					lookup.Put(&parent.inner, number, node)
				}
			}
		}
	}
	return byPath["0"]
})

// unreadField is a field that was passed over: the one that a line stands for, or else the one with a number in its message.
type unreadField struct {
	line   *readFields
	number uint64
}

func (f *readFields) reads(number uint64) bool {
	return slices.ContainsFunc(f.read, func(r numberRange) bool { return r.first <= number && number <= r.last })
}

// appendUnread adds those of a message's fields that are passed over, at any depth, each once.
func (f *readFields) appendUnread(found []unreadField, data []byte) []unreadField {
	const mostInBlock = 256
	for i := 0; i < len(data); {
		var tag, length uint64
		if tag, length, i = field(data, i); tag == 0 || f.low>>(tag>>3)&1 != 0 || f.reads(tag>>3) {
			continue
		}
		unread := unreadField{f, tag >> 3}
		if inner := f.inner[tag>>3]; inner != nil && inner.read == nil {
			unread = unreadField{line: inner}
		} else if inner != nil && tag&7 == bytesType {
			found = inner.appendUnread(found, tail(data, length, i))
			continue
		}
		if len(found) >= mostInBlock && unread.number != 0 { // which bounds the work on made-up fields
			unread = unreadField{line: f}
		}
		if unread.line.subjects != 0 && !slices.Contains(found, unread) {
			found = append(found, unread)
		}
	}
	return found
}

func (u unreadField) note(b *trace.Builder) {
	if u.number == 0 {
		b.Unread(u.line.name, u.line.subjects)
	} else {
		b.Unread(fmt.Sprintf("field %d of %s", u.number, u.line.name), u.line.subjects)
	}
}
