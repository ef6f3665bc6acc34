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
	wouldFill   trace.Tables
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
	kind.wouldFill = map[string]trace.Tables{"S": trace.SliceTable, "C": trace.CounterTable, "SC": trace.SliceTable | trace.CounterTable}[word]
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
