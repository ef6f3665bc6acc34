package config

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/capture/capture/internal/base/pb"
	"github.com/capture/capture/internal/base/text/suggest"
)

// WithoutRejected returns the config without the fields that `perfetto --txt` complained of in
// perfettoOutput, when given the text from [Config.Encode]. No omissions means that it failed for
// another reason. Perfetto stops reading at the first unknown block, so it can take several rounds.
func (c *Config) WithoutRejected(perfettoOutput string) (*Config, []Omission) {
	if text, _ := hasForeign(c.trace); !text {
		return c, nil
	}
	root := unbind(c.trace.ProtoReflect(), notesOf)
	var p printer
	p.fields(root, "")
	rejected := complaints(perfettoOutput, p.lines)
	if len(rejected) == 0 && !parserFailed(perfettoOutput) {
		return c, nil
	}
	omissions := prune(root, c.trace.ProtoReflect().Descriptor(), rejected)
	pruned := &Config{trace: &pb.TraceConfig{}, apps: c.apps, duration: c.duration, warnings: c.warnings}
	if err := bind(pruned.trace.ProtoReflect(), root); err != nil {
		return c, nil
	}
	return pruned, omissions
}

// complaints returns what perfetto said about each field that it refused.
func complaints(output string, lines []*pb.TextField) map[*pb.TextField]string {
	rejected := map[*pb.TextField]string{}
	for _, match := range regexp.MustCompile(`:(\d+):\d+:? error: ([^\r\n]*)`).FindAllStringSubmatch(output, -1) {
		row, _ := strconv.Atoi(match[1])
		if row < 1 || row > len(lines) || lines[row-1] == nil || !strings.Contains(match[2], lines[row-1].Name) {
			continue
		}
		field := lines[row-1]
		rejected[field] = match[2]
		// Old releases read on into an unknown block, and all that they say after it is wrong.
		if field.Kind == pb.TextField_MESSAGE {
			break
		}
	}
	return rejected
}

// parserFailed recognises the text parser giving up without a line. Old releases abort on an enum
// name that they do not know.
func parserFailed(output string) bool {
	return strings.Contains(output, "The trace config is invalid") || strings.Contains(output, "txt_to_pb.cc")
}

// prune removes the rejected fields under message, or if none is known, every foreign one.
// schema is nil inside a foreign block.
func prune(message *pb.TextField, schema protoreflect.MessageDescriptor, rejected map[*pb.TextField]string) []Omission {
	var omissions []Omission
	message.Fields = slices.DeleteFunc(message.Fields, func(text *pb.TextField) bool {
		var field protoreflect.FieldDescriptor
		var inner protoreflect.MessageDescriptor
		if schema != nil {
			field = schema.Fields().ByName(protoreflect.Name(text.Name))
		}
		if field != nil {
			inner = field.Message()
		}
		complaint, refused := rejected[text]
		switch {
		case refused:
			omissions = append(omissions, omission(KindField, describe(text), text, rejectionReason(text, complaint, schema, field)))
		case len(rejected) == 0 && isForeign(field, text):
			omissions = append(omissions, omission(KindField, describe(text), text, "the device could not read the config, and this is a field that capture does not know"))
		default:
			omissions = append(omissions, prune(text, inner, rejected)...)
			return false
		}
		return true
	})
	return omissions
}

func rejectionReason(text *pb.TextField, complaint string, schema protoreflect.MessageDescriptor, field protoreflect.FieldDescriptor) string {
	var written string
	var known []string
	switch {
	case strings.HasPrefix(complaint, "No field named"):
		written = text.Name
		if schema != nil && field == nil {
			known = fieldNames(schema)
		}
	case strings.HasPrefix(complaint, "Unexpected value"):
		written = string(text.Value)
		if field != nil && isForeign(field, text) {
			known = valueNames(field.Enum())
		}
	default:
		return "the device's Perfetto refused it: " + complaint
	}
	reason := "the device's Perfetto does not know it"
	if nearest, ok := suggest.Nearest(written, known); ok {
		reason += "; did you mean " + nearest + "?"
	}
	return reason
}
