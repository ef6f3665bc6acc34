package main

import (
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	json "github.com/go-json-experiment/json/v1"

	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/testenv"
)

func saveForQuery(t *testing.T, path string, data []byte) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o777); err != nil {
		t.Fatal(err)
	}
	return path
}

func traceWithSlice(dur int64) []byte {
	g := tracegen.New()
	g.Process(100, "com.example").Slice(1000, dur, "inflate")
	return g.Bytes()
}

func TestQuery(t *testing.T) {
	t.Chdir(t.TempDir())
	saveForQuery(t, "a.pb", traceWithSlice(5))
	saveForQuery(t, filepath.Join("runs", "b.pftrace"), traceWithSlice(7))
	saveForQuery(t, "junk.pb", []byte("<html>"))
	saveForQuery(t, "q.sql", []byte("-- all\nSELECT name, dur FROM slice"))
	const sql = "SELECT name, dur FROM slice"
	inFolder := filepath.Join("runs", "b.pftrace")

	runCapture(t, "query", "a.pb", sql).expect(t, exitOK, "name     dur\n-------  ---\ninflate    5\n")
	runCapture(t, "query", "a.pb", "-- first\n"+sql, "--json").expect(t, exitOK, `{"name": "inflate", "dur": 5}`)
	runCapture(t, "query", "--format", "csv", "-f", "q.sql", "a.pb", "runs").expect(t, exitOK, "trace,name,dur\na.pb,inflate,5\n"+inFolder+",inflate,7\n")
	runCaptureWithInput(t, "SELECT 1; "+sql, "query", "a.pb", "-f", "-", "--json").expect(t, exitOK, "inflate", "only the last")
	runCapture(t, "query", "a.pb", "SELECT 1 AS one; "+sql).expect(t, exitOK, "one\n---\n  1\n\nname ")
	runCapture(t, "query", "a.pb", "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count() FROM n", "--timeout", "50ms").
		expect(t, exitFault, "no answer within the --timeout of 50ms")
	runCapture(t, "query", "a.pb", sql+" WHERE 0").expect(t, exitOK, "(no rows)")
	runCapture(t, "query", "a.pb", "CREATE TABLE t(a)").expect(t, exitOK, "no statement asked for rows")
	runCapture(t, "query", "--tables").expect(t, exitOK, "android_frames  (module android.frames.timeline)", "blocked_function")
	runCapture(t, "query", "--tables", "--format", "csv").expect(t, exitOK, "counter,,value,REAL\n")

	runCapture(t, "query", "junk.pb", "a.pb", sql).expect(t, exitUsage, "junk.pb", "inflate")
	runCapture(t, "query", "junk.pb", "SELECT * FROM protolog").expect(t, exitUsage, "no such table: protolog", "--engine trace_processor")
	runCapture(t, "query", "gone.pb", sql).expect(t, exitUsage, "gone.pb")
	runCapture(t, "query", "a.pb").expect(t, exitUsage, "traces and then SQL")
	runCapture(t, "query", "a.pb", "q.sql").expect(t, exitUsage, "with -f")
	runCapture(t, "query", sql, "a.pb").expect(t, exitUsage, "traces and then SQL")
	runCapture(t, "query", "a.pb", "SELECT", "name", "FROM", "slice").expect(t, exitUsage, "in quotes")
	runCapture(t, "query", "a.pb", sql, "--format", "xml").expect(t, exitUsage, "table, csv or json")
	runCapture(t, "query", "a.pb", sql, "--engine", "tp").expect(t, exitUsage, "embedded or trace_processor")
}

// The stand-in takes trace_processor's arguments, and answers in its format with what it was given.
const processorStandIn = `#!/bin/sh
[ "$1" = -q ] && [ -f "$3" ] || exit 9
printf 'Loading trace: 1 MB\rLoading trace: 2 MB\n' >&2
read -r sql < "$2"
case $sql in *nope*) echo "[012.345] shell.cc:99 no such table: nope" >&2; exit 1;; esac
printf '"sql","n","mean"\n"%s",%s,"[NULL]"\n' "$sql" 3
`

func TestQueryThroughTraceProcessor(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in is a shell script")
	}
	dir := t.TempDir()
	path := saveForQuery(t, filepath.Join(dir, "a.pb"), traceWithSlice(5))
	scratch := t.TempDir()
	for name, value := range map[string]string{"HOME": dir, "XDG_CACHE_HOME": dir, "PATH": dir, "TMPDIR": scratch} {
		t.Setenv(name, value)
	}
	const sql = `SELECT "a", m!(1) FROM heap_graph_object`
	runCapture(t, "query", "--engine", "trace_processor", path, sql).expect(t, exitFault, "capture fetch")

	saveForQuery(t, filepath.Join(dir, "trace_processor_shell"), []byte(processorStandIn))
	runCapture(t, "query", "--engine", "trace_processor", path, path, sql, "--json").expect(t, exitOK,
		`"columns": ["trace", "sql", "n", "mean"]`, `"sql": "SELECT \"a\", m!(1) FROM heap_graph_object", "n": 3, "mean": null},`)
	runCapture(t, "query", "--engine", "trace_processor", path, "SELECT * FROM nope").expect(t, exitUsage, ":\nno such table: nope")
	runCapture(t, "query", path, "SELECT 'a' FROM protolog").expect(t, exitUsage, "\n  capture query --engine trace_processor '"+path+`' 'SELECT '\''a'\'' FROM protolog'`)
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

// The answers in ../shared/conformance are those of Perfetto's trace_processor.
func TestQueryAgreesWithTraceProcessor(t *testing.T) {
	answers, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "conformance/expected"), "*.json"))
	for _, file := range testenv.Sample(t, answers, 4) {
		name := strings.TrimSuffix(filepath.Base(file), ".json")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var cases map[string][][]json.RawMessage
			if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &cases) != nil {
				t.Fatalf("cannot read %s", file)
			}
			for query, want := range cases {
				result := runCapture(t, "query", "--format", "csv", "-f", testenv.Shared(t, "conformance/queries/"+query+".sql"),
					testenv.Shared(t, "traces/"+name+".pftrace")).expect(t, exitOK)
				got, err := csv.NewReader(strings.NewReader(result.stdout)).ReadAll()
				if err != nil || !slices.EqualFunc(want, got[1:], func(w []json.RawMessage, g []string) bool { return slices.EqualFunc(w, g, sameAnswer) }) {
					t.Errorf("%s gave\n%s\nwant %s", query, result.stdout, want)
				}
			}
		})
	}
}

func sameAnswer(want json.RawMessage, got string) bool {
	var text string
	if json.Unmarshal(want, &text) == nil { // text, or null
		return got == text
	}
	if !strings.ContainsAny(string(want), ".e") {
		return got == string(want)
	}
	wanted, _ := strconv.ParseFloat(string(want), 64)
	number, err := strconv.ParseFloat(got, 64)
	return err == nil && math.Abs(number-wanted) <= 1e-6*max(1, math.Abs(wanted))
}
