package query

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/capture/capture/internal/explore/query/tables"
)

// moduleFiles are the modules that are written in SQL. Each is called as its file is.
//
//go:embed modules/*.sql
var moduleFiles embed.FS

// builtInModule has what trace_processor offers without an INCLUDE.
const builtInModule = "prelude"

// definition is a statement of the library, which makes a table, a view, a function or a macro.
type definition struct {
	module    string
	script    *Script
	statement statement
}

// library is by name. A script is given only what it names, whichever modules it includes.
var library = sync.OnceValue(func() map[string]definition {
	definitions := map[string]definition{}
	entries, _ := fs.ReadDir(moduleFiles, "modules")
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), ".sql")
		text, _ := moduleFiles.ReadFile("modules/" + entry.Name())
		script, err := Read("module "+name, bytes.NewReader(text))
		if err != nil {
			panic(err) // the tests use every module
		}
		for _, statement := range script.statements {
			definitions[statement.defines()] = definition{name, script, statement}
		}
	}
	return definitions
})

// publicNames lists the library's, other than those of its own parts.
func publicNames() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(library())), func(name string) bool { return strings.HasPrefix(name, "_") })
}

// defines returns the name of what a statement creates, in lower case, or "".
func (s statement) defines() string {
	if rest, ok := s.cut("CREATE"); ok {
		for _, word := range rest {
			if !word.isAny("OR", "REPLACE", "PERFETTO", "VIRTUAL", "TEMP", "TEMPORARY", "TABLE", "VIEW", "FUNCTION", "MACRO", "IF", "NOT", "EXISTS") {
				return strings.ToLower(word.name())
			}
		}
	}
	return ""
}

// Modules lists the names that can be included.
func Modules() []string {
	names := []string{timeModule}
	for _, d := range library() {
		names = append(names, d.module)
	}
	for _, table := range tables.All() {
		names = append(names, table.Module)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" || name == builtInModule })
}

// checkInclude only makes sure that some module matches a name or a wildcard.
func checkInclude(pattern string) error {
	prefix, isWildcard := strings.CutSuffix(pattern, "*")
	known := Modules()
	if slices.ContainsFunc(known, func(name string) bool { return name == pattern || isWildcard && strings.HasPrefix(name, prefix) }) {
		return nil
	}
	return mistake(fmt.Sprintf("no such module: %s%s\ncapture query --tables lists the modules. %s", pattern, nearest(pattern, known), fullEngineHint))
}

// define carries out some of the library's statements.
func (s *session) define(definitions []definition) error {
	defer func(outer *Script) { s.script = outer }(s.script)
	for _, d := range definitions {
		s.script = d.script
		if err := s.guarded(d.statement, discard{}); err != nil {
			return err
		}
	}
	return nil
}
