package perfetto

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/capture/capture/internal/model/r8"
	"github.com/capture/capture/internal/model/trace"
)

// IsSupplement reports whether data starts as a file does that has only names for another trace.
func IsSupplement(head []byte) bool {
	_, start := varint(head, 1)
	tag, _ := varint(head, start)
	return Recognize(head) && (payloadKind(tag>>3) == symbolsPayload || payloadKind(tag>>3) == javaNamesPayload)
}

func readSymbols(r *reader, p *packet) {
	const path, buildID, addresses, address, lines, function, file, number = 1, 2, 3, 1, 2, 1, 2, 3
	if r.importer == nil {
		return
	}
	library := parse(p.payload)
	for entry := range each(p.payload, addresses) {
		var found []trace.SourceLine
		for line := range each(entry, lines) {
			m := parse(line)
			found = append(found, trace.SourceLine{Function: m.text(function), File: m.text(file), Line: m.int32(number)})
		}
		m := parse(entry)
		r.builder.Stacks.Symbol(library.text(path), hex.EncodeToString(library.bytes(buildID)), m.uint(address), found)
	}
}

// readJavaNames writes the names as R8 would, for the one reader of mappings.
func readJavaNames(r *reader, p *packet) {
	const app, classes, obfuscated, original, fields, methods = 1, 3, 1, 2, 3, 4
	if r.importer == nil {
		return
	}
	var text strings.Builder
	write := func(format string, entry []byte) {
		m := parse(entry)
		fmt.Fprintf(&text, format, m.bytes(original), m.bytes(obfuscated))
	}
	for class := range each(p.payload, classes) {
		write("%s -> %s:\n", class)
		for field := range each(class, fields) {
			m := parse(field)
			name := m.text(original) // it may have its class in front
			fmt.Fprintf(&text, "  int %s -> %s\n", name[strings.LastIndexByte(name, '.')+1:], m.bytes(obfuscated))
		}
		for method := range each(class, methods) {
			write("  void %s() -> %s\n", method)
		}
	}
	m := parse(p.payload)
	if mapping, err := r8.Read("", strings.NewReader(text.String())); err == nil {
		r.builder.Stacks.JavaNames(m.text(app), mapping)
	} else if text.Len() > 0 {
		r.builder.Skip("mappings of Java names that are damaged", 1)
		r.builder.Unread("a damaged mapping of Java names", trace.StackRows|trace.HeapRows)
	}
}
