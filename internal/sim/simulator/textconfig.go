package simulator

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/protocolbuffers/txtpbfmt/ast"
	"github.com/protocolbuffers/txtpbfmt/parser"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/capture/capture/internal/base/pb"
)

// knownElsewhere reports whether Perfetto has a field that package pb leaves out. The simulator
// accepts these few and ignores them, so that a config can hold one that only the device knows.
func knownElsewhere(message protoreflect.Name, field string) bool {
	return slices.Contains(map[protoreflect.Name][]string{
		"TraceConfig":        {"enable_extra_guardrails", "statsd_metadata", "allow_user_build_tracing", "notify_traceur", "incident_report_config"},
		"DataSourceConfig":   {"trace_duration_ms", "chrome_config", "inode_file_config"},
		"FtraceConfig":       {"ksyms_mem_policy", "print_filter", "preserve_ftrace_buffer"},
		"ProcessStatsConfig": {"quirks"},
	}[message], field)
}

// compileText encodes a text config as an API level's perfetto --txt does, with its errors.
func compileText(file, text string, level int) ([]byte, error) {
	nodes, err := parser.Parse([]byte(text))
	config := &pb.TraceConfig{}
	if err == nil {
		checker := textChecker{file: file, text: text, level: level}
		if err := errors.Join(checker.check(nodes, config.ProtoReflect().Descriptor())...); err != nil {
			return nil, fmt.Errorf("%w\n", err) //nolint:revive,staticcheck // perfetto prints an empty line there
		}
		err = prototext.UnmarshalOptions{DiscardUnknown: true}.Unmarshal([]byte(text), config)
	}
	if err != nil {
		return nil, fmt.Errorf("%s:1:1 error: %w", file, err)
	}
	return proto.Marshal(config)
}

type textChecker struct {
	file, text string
	level      int
}

func (t textChecker) check(nodes []*ast.Node, message protoreflect.MessageDescriptor) []error {
	var errs []error
	for _, node := range nodes {
		field := message.Fields().ByTextName(node.Name)
		switch {
		case node.Name == "": // a comment
		case node.ValuesAsList || node.ChildrenAsList: // Perfetto's parser has no lists
			errs = append(errs, t.errorAt(node, "[", "Unexpected character '['"))
		case knownElsewhere(message.Name(), node.Name):
		case field == nil || pb.FieldSince(field) > t.level:
			errs = append(errs, t.errorAt(node, node.Name, fmt.Sprintf("No field named %q in proto %s", node.Name, message.Name())))
		case field.Message() != nil:
			errs = append(errs, t.check(node.Children, field.Message())...)
		case field.Enum() != nil:
			for _, value := range node.Values {
				known := field.Enum().Values().ByName(protoreflect.Name(value.Value))
				if protoreflect.Name(value.Value).IsValid() && (known == nil || pb.ValueSince(known) > t.level) {
					errs = append(errs, t.errorAt(node, value.Value, fmt.Sprintf("Unexpected value '%s' for enum field %s in proto %s", value.Value, node.Name, message.Name())))
				}
			}
		}
	}
	return errs
}

// errorAt points at the first place in a node, comments aside, where a token stands.
func (t textChecker) errorAt(node *ast.Node, token, message string) error {
	offset := min(int(node.Start.Byte), len(t.text))
	for line := range strings.Lines(t.text[offset:]) {
		code, _, _ := strings.Cut(line, "#")
		if i := strings.Index(code, token); i >= 0 {
			offset += i
			break
		}
		offset += len(line)
	}
	lineStart := strings.LastIndex(t.text[:offset], "\n") + 1
	line, _, _ := strings.Cut(t.text[lineStart:], "\n")
	return fmt.Errorf("%s:%d:%d error: %s\n%s\n%s^%s", t.file, strings.Count(t.text[:offset], "\n")+1, offset-lineStart+1, message,
		line, strings.Repeat(" ", offset-lineStart), strings.Repeat("~", len(token)-1))
}

// forgetNewer clears the fields that an API level does not have.
func forgetNewer(message protoreflect.Message, level int) {
	for field, value := range message.Range {
		switch {
		case pb.FieldSince(field) > level:
			message.Clear(field)
		case field.Message() != nil && field.IsList():
			for i := range value.List().Len() {
				forgetNewer(value.List().Get(i).Message(), level)
			}
		case field.Message() != nil:
			forgetNewer(value.Message(), level)
		}
	}
}
