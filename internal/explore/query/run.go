package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/capture/capture/internal/base/headroom"
	"github.com/capture/capture/internal/explore/query/tables"
	"github.com/capture/capture/internal/explore/query/vtab"
	"github.com/capture/capture/internal/model/trace"
)

// Sink takes a result: the names of its columns, and then each row, which it must not keep.
type Sink interface {
	Columns(names []string) error
	Row(values []vtab.Value) error
}

// eachResult is a Sink that may want the rows of every query, rather than of the last.
type eachResult interface{ TakesEachResult() bool }

type discard struct{}

func (discard) Columns([]string) error { return nil }
func (discard) Row([]vtab.Value) error { return nil }

// session is one script's run on one trace.
type session struct {
	script *Script
	memory int64
	// reserve is nil if the indexes have no limit.
	reserve vtab.Reserve
	conn    *sqlite3.Conn
	// functions are the bodies of the script's own.
	functions []*sqlite3.Stmt
	macros    map[string]macro
	// own has the names that the script defines.
	own map[string]bool
	// stepping says that the current statement compiled, and is being carried out.
	stepping bool
}

// Run carries out the script, and gives out the rows of its last query. A fault in the SQL is an *Error.
func (s *Script) Run(ctx context.Context, source Source, out Sink) error {
	limit, room, err := roomBesideTraces()
	if err != nil {
		return err
	}
	// Indexes alone may fill the room. A statement that fills SQLite's share reads tables too, so that leaves them a third.
	limited, stop := headroom.Now().Watch(ctx, room)
	defer stop()
	err = (&session{script: s, memory: min(maxMemory(), int64(max(room/3*2, leastMemory))), reserve: reserveWithin(limit)}).run(limited, source, out)
	if err != nil && ctx.Err() == nil && limited.Err() != nil {
		return s.errorAt(s.statements[s.lastQuery()][0].offset, needsMemory(int64(limit)))
	}
	return err
}

// Check finds the mistakes that show without a trace, to spare the wait for a large one to load.
func (s *Script) Check(ctx context.Context) error { return s.check(ctx, discard{}) }

func (s *Script) check(ctx context.Context, out Sink) error {
	ctx, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	trial := &session{script: s, memory: maxMemory()}
	if err := trial.run(ctx, Source{Trace: &trace.Trace{}}, out); !trial.stepping && ctx.Err() == nil {
		return err
	}
	return nil
}

func (s *session) run(ctx context.Context, source Source, out Sink) error {
	diagnosis, err := source.diagnose(ctx, s.script.needs())
	if err != nil {
		return err
	}
	defer s.close()
	if err := s.open(ctx, source.Trace); err != nil {
		return err
	}
	s.conn.SetInterrupt(ctx)
	if err := cmp.Or(s.offerDiagnosis(diagnosis), s.offer(source.Trace, s.script.needs())); err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	result := s.script.lastQuery()
	each, mayTakeEach := out.(eachResult)
	for i, statement := range s.script.statements {
		sink := Sink(discard{})
		if i == result || statement.isQuery() && mayTakeEach && each.TakesEachResult() {
			sink = out
		}
		if err := s.guarded(statement, sink); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) close() {
	for _, body := range s.functions {
		_ = body.Close()
	}
	_ = s.conn.Close()
}

func (s *session) open(ctx context.Context, t *trace.Trace) (err error) {
	if s.conn, err = sqlite3.OpenContext(sqlite3.WithMaxMemory(ctx, s.memory), ":memory:"); err != nil {
		return err
	}
	errs := []error{s.conn.Exec("PRAGMA temp_store = MEMORY"), s.conn.SetAuthorizer(authorize), addFunctions(s.conn, t)}
	// Queries written for trace_processor put text in double quotes, and make views of its tables.
	for _, option := range []sqlite3.DBConfig{sqlite3.DBCONFIG_DQS_DML, sqlite3.DBCONFIG_DQS_DDL, sqlite3.DBCONFIG_TRUSTED_SCHEMA} {
		_, err := s.conn.Config(option, true)
		errs = append(errs, err)
	}
	s.macros = map[string]macro{}
	return errors.Join(errs...)
}

// offer makes the tables that are needed. A script that reads the schema finds them all there.
func (s *session) offer(t *trace.Trace, n needs) error {
	var errs []error
	if s.own = n.own; n.listsSchema() {
		for _, name := range publicNames() {
			n.add(statement{{text: name}})
		}
	}
	over := func(d tables.Definition) vtab.Table {
		table := d.Over(t)
		table.Reserve = s.reserve
		return table
	}
	for _, table := range tables.All() {
		if n.listsSchema() && !n.own[table.Name] && !table.IsFunction() {
			errs = append(errs, vtab.Create(s.conn, over(table)))
		} else if n.names[table.Name] {
			errs = append(errs, vtab.Register(s.conn, over(table)))
		}
	}
	return errors.Join(append(errs, s.define(n.definitions))...)
}

// authorize closes the ways from SQL to a file: ATTACH, which VACUUM INTO uses too, and pragmas.
func authorize(action sqlite3.AuthorizerActionCode, name, _, _, _ string) sqlite3.AuthorizerReturnCode {
	harmless := []string{"table_info", "table_xinfo", "table_list", "function_list", "case_sensitive_like"}
	if action == sqlite3.AUTH_ATTACH || action == sqlite3.AUTH_PRAGMA && !slices.Contains(harmless, strings.ToLower(name)) {
		return sqlite3.AUTH_DENY
	}
	return sqlite3.AUTH_OK
}

// guarded carries out a statement, and words its failure.
func (s *session) guarded(statement statement, out Sink) (err error) {
	defer func() {
		// The library reports a full memory by a panic, with a value that it does not export.
		switch cause := recover(); {
		case fmt.Sprint(cause) == "sqlite3: out of memory":
			err = s.script.errorAt(statement[0].offset, needsMemory(s.memory))
		case cause != nil:
			panic(cause)
		}
	}()
	s.stepping = false
	return s.script.explain(statement, s.execute(statement, out))
}

// query runs one statement of plain SQLite.
func (s *session) query(sql string, out Sink) error {
	s.stepping = false
	statement, _, err := s.conn.Prepare(sql)
	if err != nil {
		return err
	}
	s.stepping = true
	// Not deferred: after a panic, SQLite is in no state to be called.
	err = drain(statement, out)
	_ = statement.Close()
	return err
}

func columnNames(statement *sqlite3.Stmt) []string {
	names := make([]string, statement.ColumnCount())
	for i := range names {
		names[i] = statement.ColumnName(i)
	}
	return names
}

func drain(statement *sqlite3.Stmt, out Sink) error {
	names := columnNames(statement)
	// Stepping first keeps a header from being printed for a statement that fails at once.
	more := statement.Step()
	if statement.Err() == nil && len(names) > 0 {
		if err := out.Columns(names); err != nil {
			return err
		}
	}
	for row := make([]vtab.Value, len(names)); more; more = statement.Step() {
		for i := range row {
			row[i] = vtab.From(statement.ColumnValue(i))
		}
		if err := out.Row(row); err != nil {
			return err
		}
	}
	return statement.Err()
}
