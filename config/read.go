package config

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/protobuf/proto"

	"github.com/capture/capture/internal/base/pb"
)

const maxFileBytes = 1 << 20

// Read reads a TraceConfig of at most 1 MiB: binary, or text in UTF-8 or UTF-16, alone or inside
// the adb command that the Perfetto UI shows.
//
// Errors, warnings and omissions give name as the file. An empty name marks a config that a
// program supplies rather than its user: [Config.Fit] then adapts it more freely.
func Read(name string, r io.Reader) (*Config, error) {
	name = strings.ToValidUTF8(name, "\uFFFD")
	label := cmp.Or(name, "the config")
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", label, err)
	}
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s is over 1 MiB, the limit for a config; is it a trace instead?", label)
	}
	root, err := decode(name, data)
	if err != nil {
		return nil, err
	}
	if len(root.Fields) == 0 {
		return nil, fmt.Errorf("%s is empty: a config needs at least one data_sources block", label)
	}
	c := &Config{trace: &pb.TraceConfig{}}
	if err := bind(c.trace.ProtoReflect(), root); err != nil {
		return nil, err
	}
	c.duration = milliseconds(c.trace.GetDurationMs())
	if name != "" {
		c.lint()
	}
	if err := c.check(); err != nil {
		return nil, err
	}
	return c, nil
}

func decode(name string, data []byte) (*pb.TextField, error) {
	if root, ok := decodeBinary(name, data); ok {
		return root, nil
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	root, err := parse(name, text)
	if err == nil {
		return root, nil
	}
	if hasControlBytes(data) && strings.ContainsAny(text, "\x00\x08\x12") {
		return nil, errors.New(cmp.Or(name, "the config") + " is neither a whole binary TraceConfig nor text; if it is text, save it as UTF-8")
	}
	if body, ok := hereDocument(text); ok {
		return parse(name, body)
	}
	if root, ok := decodeBinary(name, base64Argument(text)); ok {
		return root, nil
	}
	return nil, err
}

// decodeBinary relies on the tags of buffer sizes, data sources and the duration being control bytes.
func decodeBinary(name string, data []byte) (*pb.TextField, bool) {
	var trace pb.TraceConfig
	if !hasControlBytes(data) || proto.Unmarshal(data, &trace) != nil {
		return nil, false
	}
	return unbind(trace.ProtoReflect(), wireNotes(name)), true
}

func hasControlBytes(data []byte) bool {
	return bytes.ContainsFunc(data, func(r rune) bool { return r < '\t' || r > '\r' && r < ' ' })
}

// hereDocument returns what a shell command feeds to perfetto with <<EOF, on its original lines.
func hereDocument(text string) (string, bool) {
	opening := regexp.MustCompile(`(?m)^[^#\n{]*<<-?[ \t]*['"\\]?(\w+).*\n`).FindStringSubmatchIndex(text)
	if opening == nil {
		return "", false
	}
	delimiter := text[opening[2]:opening[3]]
	var body strings.Builder
	body.WriteString(strings.Repeat("\n", strings.Count(text[:opening[1]], "\n")))
	for line := range strings.Lines(text[opening[1]:]) {
		if strings.TrimSpace(line) == delimiter {
			break
		}
		body.WriteString(line)
	}
	return body.String(), true
}

// base64Argument returns the config in "echo CONFIG | base64 --decode | adb shell perfetto", or nil.
func base64Argument(text string) []byte {
	match := regexp.MustCompile(`echo\s+['"]?([A-Za-z0-9+/=]+)['"]?[\s\\]*\|[\s\\]*base64`).FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	data, err := base64.StdEncoding.DecodeString(match[1])
	if err != nil {
		return nil
	}
	return data
}
