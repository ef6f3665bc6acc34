package perfetto

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"

	"github.com/capture/capture/internal/model/trace"
)

//go:embed ftrace_kinds.txt
var kindsText string

// describedEvent is what ftrace_kinds.txt says of an event.
type describedEvent struct {
	name string
	// fields are in the order of their numbers, from 1.
	fields      []trace.Value
	symbolField uint
	// unread is what trace_processor makes of it, and we do not.
	unread trace.Subjects
}

// eventKinds is by number.
var eventKinds = sync.OnceValue(func() (kinds []describedEvent) {
	for line := range strings.Lines(kindsText) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		words := strings.Fields(line)
		first, _ := strconv.Atoi(words[0])
		kinds = append(kinds, make([]describedEvent, first-len(kinds))...)
		prefix := ""
		for _, word := range words[1:] {
			if strings.HasSuffix(word, "*") {
				prefix = strings.TrimSuffix(word, "*")
			} else {
				kinds = append(kinds, describeEvent(prefix+word))
			}
		}
	}
	return kinds
})

func describeEvent(word string) (kind describedEvent) {
	word, fields, _ := strings.Cut(strings.TrimSuffix(word, ")"), "(")
	kind.name, word, _ = strings.Cut(word, "/")
	for _, letter := range word {
		kind.unread |= map[rune]trace.Subjects{'S': trace.AnySlices, 'O': trace.OtherSlices, 'C': trace.AnyCounters, 'G': trace.OtherCounters, 'A': trace.ArgRows}[letter]
	}
	for field := range strings.SplitSeq(fields, ",") {
		key, letter, _ := strings.Cut(field, ":")
		if fields != "" {
			kind.fields = append(kind.fields, trace.Value{Key: key, Kind: map[string]trace.ArgKind{"s": trace.TextArg, "u": trace.UintArg, "k": trace.UintArg}[letter]})
		}
		if letter == "k" {
			kind.symbolField = uint(len(kind.fields))
		}
	}
	return kind
}

func kindOfEvent(number uint16) *describedEvent {
	kinds := eventKinds()
	if int(number) >= len(kinds) {
		number = 0
	}
	return &kinds[number]
}

// lacksFieldsOf reports whether an event has a field that is not described.
func (kind *describedEvent) lacksFieldsOf(payload []byte) bool {
	for i := 0; i < len(payload); {
		var tag uint64
		if tag, _, i = field(payload, i); tag>>3 > uint64(len(kind.fields)) || tag != 0 && kind.fields[tag>>3-1].Key == "" {
			return true
		}
	}
	return false
}

// eventSet has a bit for each number of an event. The last stands for all higher ones too.
type eventSet [10]uint64

const lastInSet = uint64(len(eventSet{})*64 - 1)

func (s *eventSet) include(number uint64) {
	s[min(number, lastInSet)/64] |= 1 << (min(number, lastInSet) % 64)
}

func (s *eventSet) has(number uint64) bool { return s[number/64]>>(number%64)&1 != 0 }

func (s *eventSet) add(other *eventSet) {
	for i, word := range other {
		s[i] |= word
	}
}

// noteUnread owns up to those of the events that trace_processor makes more of than we do.
func (s *eventSet) noteUnread(b *trace.Builder) {
	for number := uint64(1); number <= lastInSet; number++ {
		if !s.has(number) {
			continue
		}
		switch kind := kindOfEvent(uint16(number)); {
		case kind.name == "":
			b.Unread("ftrace events of unknown kinds", trace.AnyRows)
		case kind.unread == trace.ArgRows:
			b.Unread("fields of "+kind.name, kind.unread)
		case kind.unread != 0:
			b.Unread(kind.name, kind.unread)
		}
	}
}
