package main

import (
	"cmp"
	"flag"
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

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/diagnose/topics/artruntime"
	"github.com/capture/capture/internal/diagnose/topics/battery"
	"github.com/capture/capture/internal/diagnose/topics/binder"
	"github.com/capture/capture/internal/diagnose/topics/contention"
	"github.com/capture/capture/internal/diagnose/topics/cpu"
	"github.com/capture/capture/internal/diagnose/topics/frames"
	"github.com/capture/capture/internal/diagnose/topics/gc"
	"github.com/capture/capture/internal/diagnose/topics/gpu"
	"github.com/capture/capture/internal/diagnose/topics/heat"
	"github.com/capture/capture/internal/diagnose/topics/input"
	"github.com/capture/capture/internal/diagnose/topics/javaheap"
	"github.com/capture/capture/internal/diagnose/topics/lifecycle"
	"github.com/capture/capture/internal/diagnose/topics/longslices"
	"github.com/capture/capture/internal/diagnose/topics/memory"
	"github.com/capture/capture/internal/diagnose/topics/power"
	"github.com/capture/capture/internal/diagnose/topics/repeats"
	"github.com/capture/capture/internal/diagnose/topics/sections"
	"github.com/capture/capture/internal/diagnose/topics/sqlmetrics"
	"github.com/capture/capture/internal/diagnose/topics/stacks"
	"github.com/capture/capture/internal/diagnose/topics/startup"
	"github.com/capture/capture/internal/history/compare"
	"github.com/capture/capture/internal/history/trend"
	"github.com/capture/capture/internal/record/doctor"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/internal/testkit/testenv"
	"github.com/capture/capture/verdict"
)

var release = flag.Bool("release", false, "add today's API, flags and JSON keys to testdata/released")

// holdToRelease checks that nothing in a list of what was released is gone. The lists only grow.
func holdToRelease(t *testing.T, name string, today []string) {
	t.Helper()
	path := filepath.Join("testdata", "released", name)
	text, err := os.ReadFile(path)
	released := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	if err != nil || len(released) == 0 && !*release {
		t.Fatalf("%s lists nothing: %v", path, err)
	}
	for _, line := range released {
		if !slices.Contains(today, line) {
			t.Errorf("released, but now gone or changed: %s", line)
		}
	}
	if *release && !t.Failed() {
		slices.Sort(today)
		if err := os.WriteFile(path, []byte(strings.Join(slices.Compact(today), "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestReleasedFlagsRemain(t *testing.T) {
	var today []string
	for _, command := range newApp(&console{}).Commands {
		for _, f := range command.Flags {
			for _, name := range f.Names() {
				today = append(today, fmt.Sprintf("%s %s takes a value: %t", command.Name, name, f.(cli.DocGenerationFlag).TakesValue()))
			}
		}
	}
	holdToRelease(t, "flags.txt", today)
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

// jsonRoots has a value of each type that is written, by where it stands.
func jsonRoots() map[string]any {
	return map[string]any{
		"manifest": results.Manifest{}, "compare": compare.Result{}, "doctor": doctor.Diagnosis{}, "trend": trend.Result{},
		"report.trace": analysis.TraceInfo{}, "report.verdict": verdict.Verdict{}, "report.app": analysis.App{},
		"report.findings": []analysis.Finding{}, "report.budgets": []metric.BudgetResult{},
		"report.lifecycle": lifecycle.Result{}, "report.startup": startup.Result{}, "report.frames": frames.Result{},
		"report.contention": contention.Result{}, "report.slices": longslices.Result{}, "report.binder": binder.Result{},
		"report.cpu": cpu.Result{}, "report.gc": gc.Result{}, "report.runtime": artruntime.Result{}, "report.stacks": stacks.Result{},
		"report.memory": memory.Result{}, "report.gpu": gpu.Result{}, "report.power": power.Result{},
		"report.section": sections.Result{}, "report.sql": sqlmetrics.Result{}, "report.input": input.Result{},
		"report.repeats": repeats.Result{}, "report.heap": javaheap.Result{}, "report.heat": heat.Result{},
		"report.battery": battery.Result{},
	}
}

func appendKeys(keys []string, path string, t reflect.Type) []string {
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
