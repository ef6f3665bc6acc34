package query

import (
	"slices"
	"strings"

	"github.com/capture/capture/internal/explore/query/tables"
)

// execute carries out a statement, translating what PerfettoSQL adds to SQLite.
func (s *session) execute(statement statement, out Sink) error {
	if pattern, ok := statement.cut("INCLUDE", "PERFETTO", "MODULE"); ok {
		return checkInclude(s.script.source(pattern))
	}
	// A macro's own body is expanded where it is called.
	if statement.firstCall() >= 0 && !slices.ContainsFunc(statement[:min(5, len(statement))], func(t token) bool { return t.is("MACRO") }) {
		expanded, err := s.expand(statement)
		if err != nil {
			return err
		}
		defer func(outer *Script) { s.script = outer }(s.script)
		s.script, statement = expanded, expanded.statements[0]
	}
	if rest, ok := statement.cut("CREATE", "PERFETTO"); ok {
		return s.create(rest, false)
	}
	if rest, ok := statement.cut("CREATE", "OR", "REPLACE", "PERFETTO"); ok {
		return s.create(rest, true)
	}
	if rest, ok := statement.cut("DROP", "PERFETTO", "INDEX"); ok && len(rest) > 0 {
		return s.exec("DROP INDEX IF EXISTS " + rest[0].text)
	}
	if join, ok := parseSpanJoin(statement); ok {
		return s.spanJoin(join)
	}
	return s.query(s.indexable(statement), out)
}

func (s *session) exec(sql string) error { return s.query(sql, discard{}) }

// create carries out what follows CREATE PERFETTO.
func (s *session) create(definition statement, replace bool) error {
	if len(definition) < 3 {
		return mistake("CREATE PERFETTO needs a kind, a name and a definition")
	}
	kind, name := strings.ToUpper(definition[0].text), definition[1]
	head, body, hasBody := definition[2:].split("AS")
	switch {
	case kind == "INDEX":
		return s.createIndex(name, definition[2:])
	case !definition[0].isAny("TABLE", "VIEW", "FUNCTION", "MACRO"):
		return mistake("CREATE PERFETTO " + kind + " is not supported\n" + fullEngineHint)
	case !hasBody || len(body) == 0:
		return mistake("CREATE PERFETTO " + kind + " needs AS and a query")
	case kind == "MACRO":
		return s.createMacro(name.name(), head, body)
	case kind == "FUNCTION":
		return s.createFunction(name.name(), head, body)
	}
	if replace {
		if err := s.exec("DROP " + kind + " IF EXISTS " + name.text); err != nil {
			return err
		}
	}
	// The list of columns in head only documents those of the query.
	return s.exec("CREATE " + kind + " " + name.text + " AS " + s.indexable(body))
}

func (s *session) isBuiltIn(table string) bool {
	_, ok := tables.Find(table)
	return ok && !s.own[strings.ToLower(table)]
}

func (s *session) createIndex(name token, target statement) error {
	if rest, ok := target.cut("ON"); ok && len(rest) > 0 && !s.own[strings.ToLower(rest[0].name())] && slices.Contains(tableNames(), strings.ToLower(rest[0].name())) {
		return nil // ours index themselves
	}
	return s.exec("CREATE INDEX IF NOT EXISTS " + name.text + " " + s.script.source(target))
}
