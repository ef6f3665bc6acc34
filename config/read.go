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
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/capture/capture/internal/base/pb"
	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/base/text/utf8text"
)

const maxFileBytes = 1 << 20

// Read reads a TraceConfig of at most 1 MiB: binary, or text in UTF-8 or UTF-16, alone or inside
// the adb command that the Perfetto UI shows.
//
// Errors, warnings and omissions give name as the file. An empty name marks a config that a
// program supplies rather than its user: [Config.Fit] then adapts it more freely.
func Read(name string, r io.Reader) (*Config, error) {
	name = safetext.Line(name)
	label := cmp.Or(name, "the config")
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", label, err)
	}
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s is over 1 MiB, the limit for a config; is it a trace instead?", label)
	}
	root, err := decode(name, label, data)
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

// binaryMarks are in every binary config that has a buffer or a data source, and in UTF-16 without a byte order mark.
const binaryMarks = "\x00\x08\x12"

// The patterns that tell a config's text from a command that holds one.
var (
	commentOrString = pattern(`#.*|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'`)
	shellWord       = pattern(`<<|\b(adb|echo)\b`)
	hereDocument    = pattern(`(?m)^[^#\n{]*<<-?[ \t]*['"\\]?(\w+).*\n`)
	base64Pipe      = pattern(`echo\s+['"]?([A-Za-z0-9+/=]+)['"]?[\s\\]*\|[\s\\]*base64`)
)

func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

// decode decides which form a config has, and reads it in that form.
func decode(name, label string, data []byte) (*pb.TextField, error) {
	if root, isBinary := decodeBinary(name, data); isBinary {
		return root, nil
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(utf8text.Decode(data)))
	syntax := commentOrString().ReplaceAllString(text, "")
	isCommand := shellWord().MatchString(syntax)
	switch {
	case strings.ContainsAny(syntax, binaryMarks):
		const fault = " is neither a whole binary TraceConfig nor text; if it is text, save it as UTF-8"
		return nil, errors.New(label + fault)
	case isCommand && hereDocument().MatchString(text):
		return parse(name, bodyOfHereDocument(text))
	case isCommand && base64Pipe().MatchString(text):
		binary, err := base64.StdEncoding.DecodeString(base64Pipe().FindStringSubmatch(text)[1])
		root, isBinary := decodeBinary(name, binary)
		if err != nil || !isBinary {
			return nil, fmt.Errorf("the base64 in %s is no whole TraceConfig; copy it again", label)
		}
		return root, nil
	}
	return parse(name, text)
}

// decodeBinary relies on the tags of buffer sizes, data sources and the duration being control bytes.
func decodeBinary(name string, data []byte) (root *pb.TextField, isBinary bool) {
	var trace pb.TraceConfig
	isControl := func(r rune) bool { return r < '\t' || r > '\r' && r < ' ' }
	if !bytes.ContainsFunc(data, isControl) || proto.Unmarshal(data, &trace) != nil {
		return nil, false
	}
	return unbind(trace.ProtoReflect(), wireNotes(name)), true
}

// bodyOfHereDocument returns what a shell command feeds to perfetto with <<EOF, on its original lines.
func bodyOfHereDocument(text string) string {
	opening := hereDocument().FindStringSubmatchIndex(text)
	delimiter := text[opening[2]:opening[3]]
	var body strings.Builder
	body.WriteString(strings.Repeat("\n", strings.Count(text[:opening[1]], "\n")))
	for line := range strings.Lines(text[opening[1]:]) {
		if strings.TrimSpace(line) == delimiter {
			break
		}
		body.WriteString(line)
	}
	return body.String()
}
