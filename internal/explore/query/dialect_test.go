package query

import (
	"strings"
	"testing"

	"github.com/capture/capture/internal/model/trace"
)

func TestMacros(t *testing.T) {
	expectRows(t, smallTrace(), `
		CREATE PERFETTO MACRO twice(n Expr) RETURNS Expr AS ($n) * 2;
		CREATE PERFETTO MACRO longest(source TableOrSubquery, n Expr) RETURNS TableOrSubquery AS
		  (SELECT name, '$n!(' AS kept, dur >= 1.5e2 AS is_long FROM $source ORDER BY dur DESC LIMIT twice!($n));
		SELECT * FROM longest!((SELECT * FROM slice WHERE name IN ('inflate', 'café')), max(0, 1)) WHERE 1 != (2)`, "inflate,$n!(,1", "inflate,$n!(,0")
}

func TestAFunctionThatReturnsATableMayBeJoinedToItself(t *testing.T) {
	expectRows(t, smallTrace(), `
		CREATE PERFETTO FUNCTION named(unused INT, name STRING) RETURNS TABLE(dur LONG, name STRING) AS SELECT * FROM slice WHERE name = $name;
		SELECT a.dur, b.dur FROM named(0, 'inflate') a, named(0, a.name) b WHERE a.dur < b.dur`, "100,200")
}

func TestSpanOuterJoin(t *testing.T) {
	expectRows(t, smallTrace(), `
		CREATE VIEW a AS SELECT 0 AS ts, 10 AS dur, 1 AS p, 'a' AS x;
		CREATE VIEW b AS SELECT 5 AS ts, 10 AS dur, 1 AS p, 'b' AS y UNION SELECT 0, 3, 2, 'c';
		CREATE VIRTUAL TABLE j USING SPAN_OUTER_JOIN(a PARTITIONED p, b PARTITIONED p);
		SELECT * FROM j`, "0,5,1,a,", "5,5,1,a,b", "10,5,1,,b", "0,3,2,,c")
}

func TestATriggerIsOneStatement(t *testing.T) {
	expectRows(t, smallTrace(), `CREATE TABLE a(n); CREATE TABLE b(n);
		CREATE TEMP TRIGGER copy AFTER INSERT ON a BEGIN INSERT INTO b VALUES (CASE WHEN 1 THEN new.n END); INSERT INTO b VALUES (2); END;
		INSERT INTO a VALUES (5); SELECT sum(n) FROM b`, "7")
}

func TestTheSchemaListsEveryTable(t *testing.T) {
	expectRows(t, smallTrace(), "SELECT name, (SELECT count() FROM thread) > 0 FROM sqlite_master WHERE name IN ('slice', 'android_anrs') ORDER BY 1", "android_anrs,1", "slice,1")
}

func TestAScriptMayReuseOurNames(t *testing.T) {
	expectRows(t, smallTrace(), `CREATE VIEW cpu AS SELECT 0 AS ts, 9 AS dur; CREATE TABLE counters AS SELECT 4 AS ts, 9 AS dur;
		CREATE VIRTUAL TABLE stats USING SPAN_JOIN(cpu, counters); SELECT * FROM stats`, "4,5")
}

func TestAScriptPaysOnlyForWhatItNames(t *testing.T) {
	for sql, want := range map[string]trace.Tables{
		"INCLUDE PERFETTO MODULE android.*; SELECT * FROM thread": 0,
		"SELECT * FROM sched_with_thread_process":                 trace.SchedTable,
		"SELECT name FROM ftrace_event":                           trace.RawTable,
		"SELECT EXTRACT_ARG(arg_set_id, 'a') FROM ftrace_event":   trace.RawTable | trace.ArgTable,
	} {
		if script, _ := Read("SQL", strings.NewReader(sql)); script.Options().Tables != want {
			t.Errorf("%s loads %b", sql, script.Options().Tables)
		}
	}
}

func TestFunctionsOfText(t *testing.T) {
	data := smallTrace()
	expectRows(t, data, "SELECT unhex(' 0X1f'), unhex('ff'), unhex(NULL), unhex('0xffffffffffffffff')", "31,255,,-1")
	expectRows(t, data, `SELECT ifnull(regexp_extract(column1, 'tid(?:=(\d+))?'), 'none') FROM (VALUES ('a tid=42'), ('tid'), ('pid'), (NULL))`, "42", "tid", "none", "none")
	expectRows(t, data, "SELECT to_timecode(90061002003004), to_timecode(NULL)", "25:01:01 002 003 004,")
	for _, sql := range []string{"SELECT unhex('xyz')", "SELECT regexp_extract('a', '(a)(b)')", "SELECT regexp_extract('a', '(')"} {
		if got, err := csvOf(t, data, sql); err == nil {
			t.Errorf("%s gave %s", sql, got)
		}
	}
}
