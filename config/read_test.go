package config

import (
	"bytes"
	"encoding/base64"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/capture/capture/internal/testkit/testenv"
)

const clean = `buffers {
  size_kb: 1024
  fill_policy: DISCARD
}
data_sources {
  config {
    name: "linux.ftrace"
    ftrace_config {
      atrace_categories: "am"
      atrace_categories: "wm"
      symbolize_ksyms: true
    }
  }
}
`

func utf16(t *testing.T, order unicode.Endianness, bom unicode.BOMPolicy, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, bom).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestEveryWayOfSavingGivesTheSameConfig(t *testing.T) {
	binary, _ := users(t, clean).Encode()
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, text := range map[string]string{
		"clean":            clean,
		"notepad":          "\uFEFF" + crlf,
		"old mac":          "# a comment\r" + strings.ReplaceAll(clean, "\n", "\r"),
		"powershell":       utf16(t, unicode.LittleEndian, unicode.UseBOM, crlf),
		"big endian":       utf16(t, unicode.BigEndian, unicode.UseBOM, clean),
		"latin-1 comment":  "# caf\xe9\n" + clean,
		"quotes a command": "# adb shell perfetto <<EOF \x08\n# echo CgA= | base64 -d\n" + clean,
		"from a web page":  "\u200b" + strings.ReplaceAll(clean, " ", "\u00a0"),
		"binary":           string(binary),
		"pasted":           "adb shell perfetto \\\n  -c - --txt -o /data/misc/perfetto-traces/t \\\n<<EOF\n\n" + clean + "\nEOF\n",
		"pasted, windows":  utf16(t, unicode.LittleEndian, unicode.UseBOM, "adb shell perfetto -c - --txt <<EOF\r\n"+crlf+"EOF"),
		"script":           "#!/bin/sh\n# feeds it <<HERE\ncat <<-'END' | adb shell perfetto -c - --txt\n" + clean + "\tEND\nadb pull x\n",
		"pasted base64":    "echo '" + base64.StdEncoding.EncodeToString(binary) + "' |\nbase64 --decode |\nadb shell \"perfetto -c -\"\n",
		"perfetto grammar": `buffers{size_kb 01024;fill_policy=DISCARD};data_sources:{config{name"linux.ftrace"ftrace_config{atrace_categories:"am";atrace_categories:"wm" symbolize_ksyms:true#on` + "\n}}}",
		"protobuf grammar": `buffers:[<size_kb:0x400,fill_policy:2>] data_sources{config{name:'linux.' "ftr\141\x63e" ftrace_config{atrace_categories:["am",'wm'],symbolize_ksyms:True}}}`,
		"harmless repeat":  strings.Replace(clean, "size_kb: 1024", "size_kb: 1024 size_kb: 1024", 1),
	} {
		t.Run(name, func(t *testing.T) {
			c := users(t, text)
			expectProto(t, sent(t, c), clean)
			if c.Text() != clean {
				t.Errorf("the text is\n%s", c.Text())
			}
		})
	}
}

func TestMistakesAreLocated(t *testing.T) {
	binary, _ := users(t, clean).Encode()
	for text, want := range map[string]string{
		"":                                        "my.pbtx is empty",
		"# nothing\n":                             "my.pbtx is empty",
		"\nbuffers {\n  size_kb: 1\n":             `my.pbtx:2:1: the block buffers is never closed`,
		"duration_ms: 1\n  }":                     `my.pbtx:2:3: expected a field name, found '}'`,
		"duration_ms:":                            "my.pbtx:1:13: expected a value for duration_ms, but the file ends",
		"duration_ms:\nflush_period_ms: 1":        "my.pbtx:1:1: duration_ms has no value",
		"duration_ms: 10s":                        `my.pbtx:1:14: "10s" is not a number`,
		"duration_ms: 10,000":                     "my.pbtx:1:14: write the number without commas",
		"duration_ms: 1.5":                        "my.pbtx:1:14: duration_ms takes a whole number",
		"duration_ms: -1":                         "from 0 to 4294967295, not -1",
		"duration_ms: 4294967296":                 "from 0 to 4294967295",
		"duration_ms: 700000000":                  "my.pbtx:1:1: duration_ms is over 7 days",
		`duration_ms: "1"`:                        "my.pbtx:1:14: duration_ms takes a number",
		"duration_ms: 1\nduration_ms: 2":          "my.pbtx:2:1: duration_ms is already set on line 1",
		"write_into_file: yes":                    "takes true or false",
		"buffers: 3":                              "buffers takes a block",
		`buffers { fill_policy: "DISCARD" }`:      "such as RING_BUFFER",
		"// note":                                 "my.pbtx:1:1: expected a field name, found '/'; comments start with #",
		"output_path: “a”":                        "my.pbtx:1:14: expected a value for output_path, found '“'; use straight quotes",
		"output_path: com.example":                "need quotes",
		"output_path: \"a\nx: \"b\"":              "my.pbtx:1:14: this string is not closed on its line",
		`output_path: "a`:                         "my.pbtx:1:14: this string is never closed",
		`output_path: "C:\Users"`:                 "my.pbtx:1:17: unknown escape",
		"output_path: \"caf\xe9\"":                "save the file as UTF-8",
		"echo CgMIgA | base64 -d":                 "no whole TraceConfig",
		"output_path: \"a<<b\"\n}":                "my.pbtx:2:1: expected a field name",
		`{"buffers": []}`:                         "not JSON",
		"adb shell perfetto \\\n<<EOF\n\n }\nEOF": "my.pbtx:4:2: expected a field name",
		strings.Repeat("a {", 100_000):            "nested more than 64 deep",
		string(binary[:len(binary)-3]):            "neither a whole binary TraceConfig nor text",

		utf16(t, unicode.LittleEndian, unicode.IgnoreBOM, clean):                 "save it as UTF-8",
		oneBuffer + source("a", "target_buffer: 1"):                              "my.pbtx:2:35: a has target_buffer 1, but the config has 1 buffers",
		oneBuffer + "data_sources { config {} }":                                 "my.pbtx:2:1: this data source has no name",
		"buffers { size_kib: 1 }\n" + source("a", ""):                            "size_kib should be size_kb",
		strings.Repeat(oneBuffer, 129):                                           "Perfetto allows 128",
		source("a", "perf_event_config { timebase { period: 1 frequency: 2 } }"): "exclude each other",
	} {
		_, err := Read("my.pbtx", strings.NewReader(text))
		expectError(t, err, want)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestSizeLimit(t *testing.T) {
	atLimit := clean + strings.Repeat("#", maxFileBytes-len(clean))
	expectProto(t, sent(t, users(t, atLimit)), clean)
	for _, r := range []io.Reader{strings.NewReader(atLimit + "#"), endless{}} {
		_, err := Read("big", r)
		expectError(t, err, "big is over 1 MiB")
	}
}

func TestUnknownTextFieldsGoToTheDevice(t *testing.T) {
	c := users(t, oneBuffer+source("a", `sys_stats_config { vmstat_counters: VMSTAT_NEW } new_config { mask: 0x10 blob: "\000é\"\n" }`))
	data, isText := mustMerge(t, Plan{Base: c}).Encode()
	for _, want := range []string{"vmstat_counters: VMSTAT_NEW\n", "new_config {\n", "mask: 16\n", `blob: "\000é\"\n"`} {
		if !isText || !bytes.Contains(data, []byte(want)) {
			t.Errorf("text is %v and lacks %q:\n%s", isText, want, data)
		}
	}
}

func TestUnknownBinaryFieldsAreKept(t *testing.T) {
	trace := sent(t, users(t, clean))
	unknown := protowire.AppendVarint(protowire.AppendTag(nil, 500001, protowire.VarintType), 7) // a number that notes use
	trace.DataSources[0].Config.FtraceConfig.ProtoReflect().SetUnknown(unknown)
	base := users(t, string(marshal(trace)))

	fitted, _ := mustFit(t, mustMerge(t, Plan{Base: base, Events: []string{"gfx"}}), Device{APILevel: 28})
	if got := sent(t, fitted).DataSources[0].Config.FtraceConfig.ProtoReflect().GetUnknown(); !bytes.Equal(got, unknown) {
		t.Errorf("the unknown field is % x, want % x", got, unknown)
	}
	if !strings.Contains(fitted.Text(), "# field 500001") {
		t.Errorf("the text hides the field:\n%s", fitted.Text())
	}
	_, err := Merge(Plan{Base: base, Parts: []*Config{users(t, source("a", "new_field: 1"))}})
	expectError(t, err, "give both as text")
}

func TestPublicConfigs(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "configs"), "*"))
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			c, err := Merge(Plan{Base: users(t, string(data))})
			if strings.Contains(path, "no-data-sources") {
				expectError(t, err, "no data sources")
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			for level := android11; level <= android16; level++ {
				mustFit(t, c, Device{APILevel: level})
			}
		})
	}
}

// FuzzRead checks that whatever is read can be merged, fitted and printed, and reads back the same.
func FuzzRead(f *testing.F) {
	f.Add([]byte(clean))
	f.Add([]byte(clean + `x { y: [1, -2.5, "a\001", B] } trigger_config { trigger_mode: 3 }`))
	f.Add([]byte("\n\x03\x08\x80\x08\x12\x05\n\x03\n\x01a\x8a\x01\x04\x08\x02\x20\x01"))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := Read("fuzz", bytes.NewReader(data))
		if err != nil {
			return
		}
		if _, wire := hasForeign(c.trace); !wire {
			if again := users(t, c.Text()).Text(); again != c.Text() {
				t.Fatalf("read back as\n%s\nnot\n%s", again, c.Text())
			}
		}
		merged, err := Merge(Plan{Base: c, Parts: []*Config{c}, Apps: []string{"a.b"}, BufferBytes: 1 << 20, Ring: len(data)%2 == 0})
		if err != nil {
			return
		}
		for _, level := range []int{android9, android11, android16} {
			if fitted, _, err := merged.Fit(Device{APILevel: level}, Session{MaxFileBytes: 1 << 20}); err == nil {
				fitted.WithoutRejected("The trace config is invalid")
				fitted.Encode()
			}
		}
	})
}
