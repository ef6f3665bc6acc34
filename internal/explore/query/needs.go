package query

import (
	"slices"
	"strings"

	"github.com/capture/capture/internal/explore/query/tables"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
)

// needs is what a script uses.
type needs struct {
	// names has every word of the script and of definitions, and own those that the script defines itself.
	names, own map[string]bool
	// texts has those of the words that are in quotes.
	texts map[string]bool
	// definitions are the library's, each after those that it uses.
	definitions []definition
}

func (s *Script) needs() needs {
	n := needs{names: map[string]bool{}, own: map[string]bool{}, texts: map[string]bool{}}
	for _, statement := range s.statements {
		n.own[statement.defines()] = true
	}
	for _, statement := range s.statements {
		n.add(statement)
	}
	return n
}

func (n *needs) add(words statement) {
	for _, word := range words {
		if word.isQuoted() {
			n.texts[word.name()] = true
		}
		if name := strings.ToLower(word.name()); !n.names[name] {
			n.use(name)
		}
	}
}

func (n *needs) use(name string) {
	n.names[name] = true
	if d, ok := library()[name]; ok && !n.own[name] {
		n.add(d.statement)
		n.definitions = append(n.definitions, d)
	}
}

// listsSchema reports whether the script asks which tables there are.
func (n *needs) listsSchema() bool { return n.names["sqlite_master"] || n.names["sqlite_schema"] }

// tables lists those whose name appears anywhere in the script, or in what it uses of the library.
func (s *Script) tables() []tables.Definition {
	named := s.needs().names
	return slices.DeleteFunc(tables.All(), func(table tables.Definition) bool { return !named[table.Name] })
}

// Options asks the reader for no more than the tables that the script names.
func (s *Script) Options() ingest.Options {
	var load ingest.Options
	for _, table := range s.tables() {
		load.Tables |= table.Needs
	}
	if s.needs().names["arg_set_id"] {
		load.Tables |= trace.ArgTable
	}
	return load
}
