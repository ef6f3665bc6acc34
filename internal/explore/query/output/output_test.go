package output

import (
	"math"
	"strings"
	"testing"

	json "github.com/go-json-experiment/json/v1"
	"github.com/google/go-cmp/cmp"

	"github.com/capture/capture/internal/explore/query/vtab"
)

func render(t *testing.T, format string, columns []string, rows ...[]vtab.Value) string {
	t.Helper()
	var text strings.Builder
	w, err := New(&text, format)
	if err != nil || w.Columns(columns) != nil {
		t.Fatal(err)
	}
	for _, row := range rows {
		if err := w.Row(row); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestFormats(t *testing.T) {
	columns := []string{"name", "dur", "name"}
	rows := [][]vtab.Value{
		{vtab.String("日本\x1b[2J\u009b"), vtab.Int(int64(-1<<53 - 1)), {}},
		{vtab.String(`a,"b"`), vtab.Float(1800000), {Kind: vtab.Blob, Text: "\x00\xff"}},
	}
	for format, want := range map[string]string{
		"table": `name                             dur  name
-----------------  -----------------  ----
日本\x1b[2J\u009b  -9007199254740993  NULL
a,"b"                    1800000.000  00ff
`,
		"csv": `name,dur,name
日本\x1b[2J\u009b,-9007199254740993,
"a,""b""",1800000.0,00ff
`,
		"json": `{
  "schema_version": 1,
  "columns": ["name", "dur", "name:1"],
  "rows": [
    {"name": "日本\u001b[2J\u009b", "dur": -9007199254740993, "name:1": null},
    {"name": "a,\"b\"", "dur": 1800000.0, "name:1": "00ff"}
  ]
}
`,
	} {
		if diff := cmp.Diff(want, render(t, format, columns, rows...)); diff != "" {
			t.Errorf("%s:\n%s", format, diff)
		}
	}
}

func TestJSONIsAlwaysValid(t *testing.T) {
	for _, rows := range [][][]vtab.Value{nil, {{vtab.Float(math.Inf(1))}, {vtab.Float(1e-30)}, {vtab.String("\xff\\\n")}}} {
		if text := render(t, "json", []string{`"`}, rows...); !json.Valid([]byte(text)) {
			t.Error(text)
		}
	}
}

func TestCSVChangesOnlyActiveText(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+cmd|' /C calc'!A0": "'+cmd|' /C calc'!A0", "-2+3": "'-2+3", "@SUM(A1)": "'@SUM(A1)", "-f(x)": "'-f(x)",
		"\t=1": "'\t=1", "\r=1": `\r=1`, "-1": "-1", "-thread-2": "-thread-2", "a=b": "a=b", "a\tb\nc": "\"a\tb\nc\"", "": `""`,
	} {
		if got := render(t, "csv", []string{"a"}, []vtab.Value{vtab.String(text)}); got != "a\n"+want+"\n" {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestLongTableStreams(t *testing.T) {
	rows := make([][]vtab.Value, measuredRows+2)
	for i := range rows {
		rows[i] = []vtab.Value{vtab.Int(i)}
	}
	if text := render(t, "table", []string{"n"}, rows...); strings.Count(text, "\n") != len(rows)+2 || !strings.HasSuffix(text, "999\n1000\n1001\n") {
		t.Errorf("ends with %q", text[len(text)-30:])
	}
}
