package query

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/capture/capture/internal/explore/query/output"
	"github.com/capture/capture/internal/explore/query/tables"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
)

// csvOf runs SQL on a trace loaded as the command would load it, and returns the rows without the header.
func csvOf(t *testing.T, data []byte, sql string) (string, error) {
	t.Helper()
	script, err := Read("SQL", strings.NewReader(sql))
	if err != nil {
		return "", err
	}
	loaded, err := ingest.Read(t.Context(), bytes.NewReader(data), script.Options())
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	out, _ := output.New(&text, "csv")
	err = errors.Join(script.Run(t.Context(), Source{Trace: loaded}, out), out.Close())
	_, rows, _ := strings.Cut(text.String(), "\n")
	return strings.TrimSuffix(rows, "\n"), err
}

func expectRows(t *testing.T, data []byte, sql string, want ...string) {
	t.Helper()
	got, err := csvOf(t, data, sql)
	if err != nil {
		t.Errorf("%s: %v", sql, err)
	} else if diff := cmp.Diff(strings.Join(want, "\n"), got); diff != "" {
		t.Errorf("%s:\n%s", sql, diff)
	}
}

func smallTrace() []byte {
	g := tracegen.New()
	g.System(tracegen.System{SDK: 34})
	main := g.ProcessWith(tracegen.ProcessInfo{PID: 100, PPID: 1, UID: 1010123, Name: "com.example"})
	worker := main.Thread(101, "worker")
	main.Run(1000, 300, 0, tracegen.Sleeping)
	worker.Run(1100, 600, 1, tracegen.Uninterruptible)
	worker.Wake(1500, main)
	worker.Blocked(1701, true, "read_pages")
	main.Run(1600, 400, 0, tracegen.Sleeping)
	main.Slice(1010, 900, "activityStart")
	main.Slice(1020, 100, "inflate")
	main.Slice(1030, 10, "café")
	main.Slice(1620, 200, "inflate")
	worker.Begin(1200, "never ends")
	main.AsyncSlice(1050, 50, "download")
	main.Counter(1060, "queue", 7)
	main.Log(1070, tracegen.LogMain, tracegen.Warn, "Net", "slow")
	g.CPUFrequency(1080, 1, 1800000)
	g.Packages(tracegen.Package{Name: "com.example", UID: 10123, VersionCode: 42, Profileable: true})
	return g.Bytes()
}

func TestBaseTables(t *testing.T) {
	data := smallTrace()
	for sql, want := range map[string][]string{
		"SELECT name, AVG(dur)/1000 FROM slice WHERE name = 'inflate' GROUP BY name":                {"inflate,0.15"},
		"SELECT c.name, c.depth, p.name FROM slice c JOIN slice p ON c.parent_id = p.id ORDER BY 1": {"café,2,inflate", "inflate,1,activityStart", "inflate,1,activityStart"},
		"SELECT s.dur, t.name, s.category, s.parent_id FROM slice s JOIN thread_track k ON k.id = s.track_id " +
			"JOIN thread t USING (utid) WHERE tid = 101": {"-1,worker,,"},
		"SELECT name, tid, is_main_thread, process_name FROM thread_slice WHERE depth = 0":             {"activityStart,100,1,com.example", "never ends,101,0,com.example"},
		"SELECT name, track_name, pid FROM process_slice":                                              {"download,download,100"},
		"SELECT a.name FROM slice s, ancestor_slice(s.id) a WHERE s.name = 'café'":                     {"activityStart", "inflate"},
		"SELECT COUNT(*) FROM descendant_slice(0) UNION ALL SELECT COUNT(*) FROM descendant_slice(99)": {"3", "0"},
		"SELECT uid, android_appid, android_user_id, start_ts FROM process WHERE pid = 100":            {"1010123,10123,10,"},
		"SELECT ts, ts_end, cpu, end_state FROM sched_slice JOIN thread USING (utid) WHERE tid = 101":  {"1100,1700,1,D"},
		"SELECT s.state, s.cpu, w.tid FROM thread_state s JOIN thread t USING (utid) LEFT JOIN thread w ON w.utid = s.waker_utid " +
			"WHERE t.tid = 100 ORDER BY s.ts": {"Running,0,", "S,,", "R,,101", "Running,0,", "S,,"},
		"SELECT io_wait, blocked_function FROM thread_state WHERE state = 'D'":                            {"1,read_pages"},
		"SELECT name, value FROM counter JOIN process_counter_track k ON k.id = track_id":                 {"queue,7.0"},
		"SELECT name, cpu, value FROM counter JOIN cpu_counter_track k ON k.id = track_id":                {"cpufreq,1,1800000.0"},
		"SELECT prio, tag, msg, tid FROM android_logs JOIN thread USING (utid)":                           {"5,Net,slow,100"},
		"SELECT package_name, version_code, profileable_from_shell FROM package_list":                     {"com.example,42,1"},
		"SELECT start_ts, end_ts, trace_start(), trace_end(), trace_dur() FROM trace_bounds":              {"1000,2000,1000,2000,1000"},
		`SELECT COUNT(*) FROM "Slice" WHERE name = "inflate" AND slice_id = id AND name REGEXP '^in.*e$'`: {"2"},
		"SELECT str_split('a b', ' ', 1), str_split('a', ' ', 1), time_to_ms(2500000), time_from_us(1.5)": {"b,,2,1500.0"},
		"SELECT percentile(dur, 50), percentile(dur, 100) FROM slice WHERE name = 'inflate'":              {"150.0,200.0"},
	} {
		expectRows(t, data, sql, want...)
	}
}

func TestProfileTables(t *testing.T) {
	g := tracegen.New()
	main := g.Process(100, "com.example")
	g.Profiler(100).Sample(1000, main, tracegen.Stack{"main", "/lib/libc.so!malloc"})
	g.Profiler(0).Dump(2000, tracegen.HeapDump{PID: 100, Heap: "libc.malloc", Allocations: []tracegen.Allocation{
		{Stack: tracegen.Stack{"main"}, Bytes: 64, Count: 2, FreedBytes: 32, FreedCount: 1},
	}})
	expectRows(t, g.Bytes(), `SELECT f.name, c.depth, m.name FROM perf_sample JOIN stack_profile_callsite c ON c.id = callsite_id
		JOIN stack_profile_frame f ON f.id = frame_id JOIN stack_profile_mapping m ON m.id = mapping`, "malloc,1,/lib/libc.so")
	expectRows(t, g.Bytes(), "SELECT heap_name, count, size FROM heap_profile_allocation", "libc.malloc,2,64", "libc.malloc,-1,-32")
}

func TestEveryTableCanBeRead(t *testing.T) {
	for _, table := range tables.All() {
		from := table.Name
		if table.IsFunction() {
			from += "(0)"
		}
		if _, err := csvOf(t, smallTrace(), "SELECT * FROM "+from); err != nil {
			t.Error(err)
		}
	}
}

func TestLoadsOnlyWhatIsNamed(t *testing.T) {
	for sql, want := range map[string]trace.Tables{
		"SELECT * FROM thread -- not slice":             0,
		"SELECT * FROM SCHED JOIN thread USING (utid)":  trace.SchedTable,
		"CREATE VIEW v AS SELECT * FROM [thread_slice]": trace.SliceTable,
		"INCLUDE PERFETTO MODULE android.*; SELECT 1":   0,
	} {
		script, _ := Read("SQL", strings.NewReader(sql))
		if got := script.Options().Tables; got != want {
			t.Errorf("%s loads %b, want %b", sql, got, want)
		}
	}
}

func TestDialect(t *testing.T) {
	expectRows(t, smallTrace(), `
		INCLUDE PERFETTO MODULE android.startup.startups; include perfetto module android.frames.*; INCLUDE PERFETTO MODULE *;
		CREATE PERFETTO TABLE long(name STRING, dur DURATION) AS SELECT name, dur FROM slice WHERE dur > 500; -- a comment; with semicolons;
		CREATE OR REPLACE PERFETTO TABLE long AS SELECT name, dur FROM slice WHERE dur >= 200;
		CREATE PERFETTO INDEX by_dur ON long(dur); CREATE PERFETTO INDEX by_ts ON slice(ts); DROP PERFETTO INDEX by_ts ON slice;
		CREATE PERFETTO FUNCTION label(unused INT, text STRING) RETURNS STRING AS SELECT $text || ';' || 'it''s';
		CREATE PERFETTO VIEW labelled /* ; */ AS SELECT label(0, name) AS name FROM long;
		SELECT 'dropped';
		SELECT * FROM labelled ORDER BY 1;
		DROP VIEW labelled;;`, "activityStart;it's", "inflate;it's")
}

func TestErrorsNameTheCause(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT 1;\nSELECT *\nFROM slise":                                    "line 3: no such table: slise; did you mean slice?",
		"SELECT * FROM surfaceflinger_layer":                                 "--engine trace_processor",
		"SELECT\n s.nme FROM slice s":                                        "line 2: no such column: s.nme; did you mean name?",
		"INCLUDE PERFETTO MODULE android.bindr":                              "no such module: android.bindr; did you mean android.binder?",
		"INCLUDE PERFETTO MODULE chrome.*":                                   "no such module: chrome.*",
		"SELECT to_ftrace(1)":                                                "no such function: to_ftrace\nFor all of PerfettoSQL",
		"SELECT nope!(1)":                                                    "no such macro: nope",
		"SELECT cast_int!(1, 2)":                                             "takes (value)",
		"CREATE PERFETTO MACRO m() RETURNS Expr AS m!(); SELECT m!()":        "calls itself",
		"CREATE PERFETTO FUNCTION f() RETURNS TABLE(a INT) AS SELECT 1 AS b": "declares the column a",
		"CREATE PERFETTO TABLE t AS\n\nSELEC 1":                              `line 3: near "SELEC": syntax error`,
		"CREATE PERFETTO":                                                    "needs a kind",
		"SELECT * FROM ancestor_slice":                                       "needs an id",
		"SELECT 'open":                                                       "unrecognized token",
		"DELETE FROM slice":                                                  "may not be modified",
		"-- nothing\n;":                                                      "holds no SQL",
		"SELECT\n‘a’":                                                        "line 2: \"‘a’\" holds U+2018",
		"SELECT\u00a01":                                                      "U+00A0",
		"SELECT 'caf\xe9'":                                                   "not in UTF-8",
		"S\x00E\x00":                                                         "UTF-16 without a byte order mark",
		"SELECT 1" + strings.Repeat(" ", 1<<20):                              "over the limit of 1 MiB",
		"CREATE PERFETTO FUNCTION f() RETURNS INT AS SELECT id FROM slice; SELECT f()": "more than one row",
	} {
		if _, err := csvOf(t, smallTrace(), sql); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gave %v, want %q", sql, err, want)
		}
	}
}

func TestCheckReportsOnlyWhatEveryTraceWould(t *testing.T) {
	for sql, fails := range map[string]bool{
		"CREATE TABLE t AS SELECT dur FROM slice; SELECT nope FROM t":                          true,
		"SELECT json(IFNULL((SELECT MAX(ts) FROM slice), 'not json'))":                         false,
		"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n) SELECT COUNT(*) FROM n": false,
	} {
		script, _ := Read("SQL", strings.NewReader(sql))
		if err := script.Check(t.Context()); (err != nil) != fails {
			t.Errorf("%s: %v", sql, err)
		}
	}
}

func TestCancelAndMemoryLimit(t *testing.T) {
	script, _ := Read("SQL", strings.NewReader("CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n) SELECT zeroblob(100000) FROM n"))
	err := (&session{script: script, memory: 16 << 20}).run(t.Context(), Source{Trace: &trace.Trace{}}, discard{})
	if err == nil || !strings.Contains(err.Error(), "of memory") {
		t.Errorf("a full memory gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := script.Run(ctx, Source{Trace: &trace.Trace{}}, discard{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run gave %v", err)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	const sql = "-- résumé\nSELECT dur, length('\n') AS n FROM slice\nWHERE name = 'café';\n"
	windows := strings.ReplaceAll(sql, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(windows)
	for _, saved := range []string{sql, "\ufeff" + windows, little, big, strings.ReplaceAll(sql, "\n", "\r"), strings.Replace(sql, "résumé", "r\xe9sum\xe9", 1)} {
		expectRows(t, smallTrace(), saved, "10,1")
	}
}

func TestCannotTouchFiles(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "new.db")
	for _, sql := range []string{
		"ATTACH '" + path + "' AS other; CREATE TABLE other.t(a)", "VACUUM INTO '" + path + "'",
		"PRAGMA temp_store = FILE", "SELECT writefile('" + path + "', 'x')", "SELECT load_extension('" + path + "')",
	} {
		if _, err := csvOf(t, smallTrace(), sql); err == nil {
			t.Errorf("%s was allowed", sql)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("SQL made %v", entries)
	}
}

func busyTrace() []byte {
	g, random := tracegen.New(), rand.New(rand.NewPCG(3, 4))
	main := g.Process(100, "com.example")
	for cpu, thread := range []*tracegen.Thread{main, main.Thread(101, "worker")} {
		for ts := int64(1000); ts < 9000; ts += 100 {
			thread.Run(ts+random.Int64N(40), 10+random.Int64N(40), cpu, tracegen.Sleeping)
			if ts%500 == 0 {
				thread.Slice(ts+random.Int64N(40), 300+random.Int64N(100), "outer")
				thread.Slice(ts+50, 1+random.Int64N(200), "inner")
			}
		}
	}
	return g.Bytes()
}

// Unary plus hides a sum from the rewriting and a column from the indexes, which gives the plain answer.
func TestJoinsOnTime(t *testing.T) {
	data := busyTrace()
	const overlaps = `SELECT s.name, t.state, SUM(MIN(s.ts + s.dur, t.ts + t.dur) - MAX(s.ts, t.ts)) FROM thread_slice s JOIN thread_state t
		ON t.utid = s.utid AND @t.ts < @s.ts + s.dur AND (@t.ts + t.dur) > @s.ts AND t.dur > 0 GROUP BY 1, 2`
	want, err := csvOf(t, data, strings.ReplaceAll(overlaps, "@", "+"))
	if err != nil || strings.Count(want, "\n") != 3 {
		t.Fatal(want, err)
	}
	plain := strings.ReplaceAll(overlaps, "@", "")
	expectRows(t, data, plain, want)
	expectRows(t, data, "CREATE VIEW v AS "+plain+"; SELECT * FROM v", want)
	expectRows(t, data, "WITH copied AS (SELECT * FROM thread_state) "+strings.Replace(plain, "JOIN thread_state", "JOIN copied", 1), want)
	const views = "CREATE VIEW a AS SELECT ts, dur, utid, name FROM thread_slice; CREATE VIEW b AS SELECT ts, dur, utid, state FROM thread_state WHERE dur > 0;"
	expectRows(t, data, views+`CREATE VIRTUAL TABLE j USING SPAN_JOIN(a PARTITIONED utid, b PARTITIONED utid);
		SELECT name, state, SUM(dur) FROM j GROUP BY 1, 2`, want)
	expectRows(t, data, views+`CREATE VIRTUAL TABLE j USING SPAN_LEFT_JOIN(a PARTITIONED utid, sched PARTITIONED utid);
		CREATE VIRTUAL TABLE k USING span_join(a PARTITIONED utid, sched PARTITIONED utid);
		SELECT SUM(dur) = (SELECT SUM(dur) FROM a), SUM(dur * (cpu NOT NULL)) = (SELECT SUM(dur) FROM k), COUNT(cpu) < COUNT(*) FROM j`, "1,1,1")
	expectRows(t, data, `CREATE VIEW w AS SELECT 2000 AS ts, 1000 AS dur; CREATE VIRTUAL TABLE j USING SPAN_JOIN(w, sched PARTITIONED cpu);
		SELECT cpu, SUM(dur) FROM j GROUP BY 1`, "0,1000", "1,1000")
}

func TestOnlyWholeSumsInConditionsAreReplaced(t *testing.T) {
	for sql, want := range map[string]int{
		"SELECT 1 FROM slice s WHERE s.ts + s.dur > 5 AND 7 BETWEEN s.ts AND s.ts+s.dur":             2,
		"SELECT MAX(s.ts + s.dur) FROM slice s":                                                      0,
		"SELECT 1 FROM slice s WHERE s.ts + s.dur / 2 > 5 AND 9 - s.ts + s.dur > 5":                  0,
		"SELECT 1 FROM (SELECT * FROM slice) s WHERE s.ts + s.dur > 5":                               0,
		"SELECT (SELECT 1 FROM (SELECT 1 ts, 2 dur) s WHERE s.ts + s.dur > 5) FROM slice s":          0,
		"SELECT 1 FROM sched JOIN (SELECT 1 ts, 2 dur) w ON w.ts + w.dur < sched.ts + sched.dur - 0": 0,
	} {
		script, _ := Read("SQL", strings.NewReader(sql))
		s := &session{script: script, memory: maxMemory()}
		if err := errors.Join(s.open(t.Context(), &trace.Trace{}), s.offer(&trace.Trace{}, script.needs())); err != nil {
			t.Fatal(err)
		}
		if got := s.indexable(script.statements[0]); strings.Count(got, `"ts + dur"`) != want {
			t.Errorf("%s became %s", sql, got)
		}
		s.close()
	}
}

func FuzzScript(f *testing.F) {
	for _, sql := range []string{
		"CREATE PERFETTO FUNCTION f(a INT) RETURNS INT AS SELECT $a; SELECT f(1)", "CREATE OR REPLACE PERFETTO TABLE t(a INT) AS SELECT 1",
		"CREATE VIRTUAL TABLE j USING SPAN_JOIN(slice PARTITIONED id, sched)", "CREATE VIEW v AS SELECT 1 FROM slice s WHERE s.ts + s.dur > 'a''' /* ",
	} {
		f.Add(sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		if script, err := Read("SQL", strings.NewReader(sql)); err == nil {
			if err := script.Check(t.Context()); err != nil && !errors.As(err, new(*Error)) {
				t.Errorf("an error without a line: %v", err)
			}
		}
	})
}

func TestTheLimitOnMemoryHoldsForAQuery(t *testing.T) {
	t.Setenv("CAPTURE_MAX_MEMORY", "20MiB")
	const rows = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT %d) "
	for _, sql := range []string{
		"CREATE TABLE t AS " + fmt.Sprintf(rows, 1000) + "SELECT zeroblob(100000) FROM n",
		// A function's rows are on Go's heap.
		"CREATE PERFETTO FUNCTION f() RETURNS TABLE(b BYTES) AS " + fmt.Sprintf(rows, 20000) + "SELECT zeroblob(100000) AS b FROM n; SELECT count() FROM f()",
	} {
		script, _ := Read("SQL", strings.NewReader(sql))
		if err := script.Run(t.Context(), Source{Trace: &trace.Trace{}}, discard{}); err == nil || !strings.Contains(err.Error(), "raise CAPTURE_MAX_MEMORY") {
			t.Errorf("%s gave %v", sql, err)
		}
	}
}
