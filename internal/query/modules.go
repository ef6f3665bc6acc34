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

	"github.com/capture/capture/internal/query/tables"
)

// moduleFiles are the modules that are written in SQL. Each is called as its file is.
//
//go:embed modules/*.sql
var moduleFiles embed.FS

// sqlModules reads those modules, by name.
var sqlModules = sync.OnceValue(func() map[string]*Script {
	modules := map[string]*Script{}
	entries, _ := fs.ReadDir(moduleFiles, "modules")
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), ".sql")
		text, _ := moduleFiles.ReadFile("modules/" + entry.Name())
		script, err := Read("module "+name, bytes.NewReader(text))
		if err != nil {
			panic(err) // the tests include every module
		}
		modules[name] = script
	}
	return modules
})

// Modules lists the names that can be included. The tables and functions of those that are written
// in Go are there regardless.
func Modules() []string {
	names := append(slices.Collect(maps.Keys(sqlModules())), timeModule)
	for _, table := range tables.All() {
		if table.Module != "" {
			names = append(names, table.Module)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// included returns the name or the wildcard that a statement includes, if it is such a statement.
func (s *Script) included(statement statement) (pattern string, ok bool) {
	rest, ok := statement.cut("INCLUDE", "PERFETTO", "MODULE")
	return s.source(rest), ok
}

func modulesMatching(pattern string) []string {
	prefix, isWildcard := strings.CutSuffix(pattern, "*")
	return slices.DeleteFunc(Modules(), func(name string) bool {
		return name != pattern && (!isWildcard || !strings.HasPrefix(name, prefix))
	})
}

// withModules adds to scripts this one, and the SQL modules that it includes at any depth.
func (s *Script) withModules(scripts []*Script) []*Script {
	if s == nil || slices.Contains(scripts, s) {
		return scripts
	}
	scripts = append(scripts, s)
	for _, statement := range s.statements {
		if pattern, ok := s.included(statement); ok {
			for _, name := range modulesMatching(pattern) {
				scripts = sqlModules()[name].withModules(scripts)
			}
		}
	}
	return scripts
}

// include runs the SQL modules that match, each at most once in a session.
func (s *session) include(pattern string) error {
	names := modulesMatching(pattern)
	if len(names) == 0 {
		known := Modules()
		return mistake(fmt.Sprintf("no such module: %s%s\nThe modules here are %s. %s",
			pattern, nearest(pattern, known), strings.Join(known, ", "), fullEngineHint))
	}
	defer func(outer *Script) { s.script = outer }(s.script)
	for _, name := range names {
		module := sqlModules()[name]
		if module == nil || slices.Contains(s.included, module) {
			continue
		}
		s.included, s.script = append(s.included, module), module
		for _, statement := range module.statements {
			if err := s.execute(statement, discard{}); err != nil {
				return mistake(module.explain(statement, err).Error())
			}
		}
	}
	return nil
}
