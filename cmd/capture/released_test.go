package main

import (
	"cmp"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/diagnose/topics/startup"
	"github.com/capture/capture/internal/history/compare"
	"github.com/capture/capture/internal/history/trend"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/internal/testkit/testenv"
	"github.com/capture/capture/verdict"
)

// holdToRelease checks that nothing is gone from a list of what the released manual shows.
func holdToRelease(t *testing.T, name string, today []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", "released", name))
	if err != nil || len(text) == 0 {
		t.Fatalf("%s lists nothing: %v", name, err)
	}
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); !slices.Contains(today, line) {
			t.Errorf("released, but now gone or changed: %s", line)
		}
	}
}

func TestReleasedFlagsRemain(t *testing.T) {
	var today []string
	for _, command := range newProgram(&console.Console{}).Commands {
		for _, f := range command.Flags {
			for _, name := range f.Names() {
				today = append(today, fmt.Sprintf("%s %s takes a value: %t", command.Name, name, f.TakesValue()))
			}
		}
	}
	holdToRelease(t, "flags.txt", today)
}

// The release's manual showed these commands, flags, variables, keys, metrics and ids. One that is gone is in the changelog.
func TestReleasedNamesStayInTheManual(t *testing.T) {
	manual := readSource(t, "README.md") + readSource(t, "CHANGELOG.md")
	pages, _ := filepath.Glob(filepath.Join(testenv.Root(t), "docs", "*.md"))
	for _, page := range pages {
		manual += readSource(t, "docs/"+filepath.Base(page))
	}
	var words []string
	for _, word := range regexp.MustCompile(`[\w.*-]+`).FindAllString(manual, -1) {
		words = append(words, strings.TrimRight(word, "."))
	}
	holdToRelease(t, "manual.txt", words)
}

const module = "github.com/capture/capture/"

func TestReleasedAPIRemains(t *testing.T) {
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		file, err := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path).Output()
		if err != nil {
			return nil, err
		}
		return os.Open(strings.TrimSpace(string(file)))
	})
	api := apiList{seen: map[*types.Named]bool{}}
	for _, name := range []string{"adb", "analyze", "config", "presets", "recorder", "verdict"} {
		pkg, err := compiled.Import(module + name)
		if err != nil {
			t.Fatal(err)
		}
		for _, member := range pkg.Scope().Names() {
			api.add(name, pkg.Scope().Lookup(member))
		}
	}
	holdToRelease(t, "api.txt", api.lines)
}

// apiList has a line for each exported name, and for the members of the types that those lead to.
type apiList struct {
	lines []string
	seen  map[*types.Named]bool
}

func (l *apiList) add(owner string, object types.Object) {
	if !object.Exported() {
		return
	}
	line := owner + "." + object.Name() + " " + l.describe(object.Type())
	if constant, ok := object.(*types.Const); ok {
		line += " = " + constant.Val().ExactString()
	}
	l.lines = append(l.lines, line)
}

// describe leaves out the names of parameters, which callers cannot depend on.
func (l *apiList) describe(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Signature:
		return fmt.Sprintf("func(%s) (%s) variadic: %t", l.describe(t.Params()), l.describe(t.Results()), t.Variadic())
	case *types.Tuple:
		var parts []string
		for v := range t.Variables() {
			parts = append(parts, l.describe(v.Type()))
		}
		return strings.Join(parts, ", ")
	case *types.Pointer:
		return "*" + l.describe(t.Elem())
	case *types.Slice:
		return "[]" + l.describe(t.Elem())
	case *types.Named:
		l.addMembers(t)
	}
	return types.TypeString(types.Unalias(t), (*types.Package).Name)
}

func (l *apiList) addMembers(t *types.Named) {
	if pkg := t.Obj().Pkg(); l.seen[t] || pkg == nil || !strings.HasPrefix(pkg.Path(), module) {
		return
	}
	l.seen[t] = true
	name := types.TypeString(t, (*types.Package).Name)
	for method := range t.Methods() {
		l.add(name, method)
	}
	if fields, ok := t.Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			l.add(name, field)
		}
	} else {
		l.lines = append(l.lines, name+" is "+l.describe(t.Underlying()))
	}
}

func TestReleasedJSONKeysRemain(t *testing.T) {
	var today []string
	for path, value := range jsonRoots() {
		today = appendKeys(today, path, reflect.TypeOf(value))
	}
	for _, topic := range topics.All().Names() {
		today = append(today, "some "+topic)
	}
	// The commands wrap those in structs that have no name, whose keys are known only by their tags.
	tag := regexp.MustCompile(`json:"(\w+)`)
	root := testenv.Root(t)
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") || strings.HasSuffix(path, ".pb.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range tag.FindAllSubmatch(source, -1) {
			today = append(today, "some "+string(match[1]))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	holdToRelease(t, "json.txt", today)
}

// jsonRoots has a value of each type whose keys the manual shows, by where it stands.
func jsonRoots() map[string]any {
	return map[string]any{
		"manifest": results.Manifest{}, "compare": compare.Result{}, "trend": trend.Result{},
		"report.trace": analysis.TraceInfo{}, "report.verdict": verdict.Verdict{}, "report.app": analysis.App{},
		"report.findings": []finding.Finding{}, "report.budgets": []metric.BudgetResult{},
		"report.startup": startup.Result{},
	}
}

func appendKeys(keys []string, path string, t reflect.Type) []string {
	if t == reflect.TypeFor[trace.Moment]() { // it is written as text
		return append(keys, path+" string")
	}
	if strings.HasSuffix(path, ".children[]") { // a tree's nodes are all alike
		return keys
	}
	switch t.Kind() {
	case reflect.Pointer:
		return appendKeys(keys, path, t.Elem())
	case reflect.Slice, reflect.Map:
		return appendKeys(keys, path+"[]", t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			switch key, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
			case key == "" && field.Anonymous:
				keys = appendKeys(keys, path, field.Type)
			case key != "-" && field.IsExported():
				keys = appendKeys(keys, path+"."+cmp.Or(key, field.Name), field.Type)
			}
		}
	}
	return append(keys, path+" "+t.Kind().String())
}
