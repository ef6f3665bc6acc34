package config

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/capture/capture/internal/base/pb"
)

// Encode returns the config for `perfetto -c`. It is binary, which every device reads, unless a
// text file had fields that this package does not know: then it is text, and needs --txt.
func (c *Config) Encode() (data []byte, isText bool) {
	if text, _ := hasForeign(c.trace); text {
		return []byte(c.Text()), true
	}
	trace := proto.CloneOf(c.trace)
	eachMessage(trace, func(message proto.Message) {
		var unknown []byte
		for _, field := range notesOf(message).Foreign {
			unknown = append(unknown, field.Value...)
		}
		message.ProtoReflect().SetUnknown(unknown)
	})
	return marshal(trace), false
}

// Text returns the config as a text proto that `perfetto --txt` reads. Fields of a binary config
// that this package does not know have no name, and appear as comments.
func (c *Config) Text() string {
	var p printer
	p.fields(unbind(c.trace.ProtoReflect(), notesOf), "")
	return p.text.String()
}

// printer writes one field a line, so that a line number from the device names a field.
type printer struct {
	text  strings.Builder
	lines []*pb.TextField // the field that starts on each line; nil for a closing brace
}

func (p *printer) fields(message *pb.TextField, indent string) {
	for _, field := range message.Fields {
		p.lines = append(p.lines, field)
		switch field.Kind {
		case pb.TextField_MESSAGE:
			fmt.Fprintf(&p.text, "%s%s {\n", indent, field.Name)
			p.fields(field, indent+"  ")
			p.lines = append(p.lines, nil)
			fmt.Fprintf(&p.text, "%s}\n", indent)
		case pb.TextField_STRING:
			fmt.Fprintf(&p.text, "%s%s: %s\n", indent, field.Name, quote(field.Value))
		case pb.TextField_WIRE:
			fmt.Fprintf(&p.text, "%s# field %s, sent as it is: % x\n", indent, field.Name, field.Value)
		default:
			fmt.Fprintf(&p.text, "%s%s: %s\n", indent, field.Name, field.Value)
		}
	}
}

// quote differs from strconv.Quote in using no \x or \u escapes, which Perfetto refuses.
func quote(value []byte) string {
	var quoted strings.Builder
	for len(value) > 0 {
		r, size := utf8.DecodeRune(value)
		switch {
		case strings.ContainsRune("\"\\\n\r\t", r):
			quoted.WriteString(strconv.Quote(string(r))[1:3])
		case unicode.IsPrint(r) && r != utf8.RuneError:
			quoted.WriteRune(r)
		default:
			for _, b := range value[:size] {
				fmt.Fprintf(&quoted, `\%03o`, b)
			}
		}
		value = value[size:]
	}
	return `"` + quoted.String() + `"`
}
