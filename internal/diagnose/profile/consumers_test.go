package profile

import (
	"debug/elf"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/pprof/driver"
	pprof "github.com/google/pprof/profile"

	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/testkit/testenv"
)

// consume runs a program on the profile in a format, and returns what it printed.
func consume(t *testing.T, p *Profile, format Format, program string, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "profile")
	if err := os.WriteFile(path, []byte(written(t, p, format)), 0o600); err != nil {
		t.Fatal(err)
	}
	var complaints strings.Builder
	command := exec.CommandContext(t.Context(), testenv.Program(t, program), append(args, path)...)
	command.Stderr = &complaints
	out, err := command.Output()
	if err != nil || program != "go" && complaints.Len() > 0 {
		t.Fatalf("%s: %v\n%s", program, err, &complaints)
	}
	return string(out)
}

// figures reads a table whose rows match a pattern with a number and then a name.
func figures(t *testing.T, table, pattern string) map[string]int64 {
	t.Helper()
	found := map[string]int64{}
	for _, row := range regexp.MustCompile("(?m)"+pattern).FindAllStringSubmatch(table, -1) {
		value, err := strconv.ParseInt(strings.ReplaceAll(row[1], ",", ""), 10, 64)
		if err != nil {
			t.Fatal(err)
		}
		found[row[2]] += value
	}
	return found
}

func expectFigures(t *testing.T, p *Profile, what string, got map[string]int64, want func(*Function) Cost) {
	t.Helper()
	for _, f := range p.Functions() {
		if got[f.Name] != want(f).Net() {
			t.Errorf("%s of %q is %d, and ours %d", what, f.Name, got[f.Name], want(f).Net())
		}
	}
}

func self(f *Function) Cost  { return f.Self }
func total(f *Function) Cost { return f.Total }

func loadShared(t *testing.T, name string) *trace.Trace {
	t.Helper()
	tr, err := ingest.Load(t.Context(), testenv.Shared(t, "traces/"+name+".pftrace"), ingest.Options{Tables: trace.AllTables})
	if err != nil {
		t.Fatal(err)
	}
	return tr
}

// forEachProfile runs a check on fixtures and on real traces.
func forEachProfile(t *testing.T, check func(*testing.T, *Profile)) {
	for name, load := range map[string]func(*testing.T) *trace.Trace{
		"recursion": func(t *testing.T) *trace.Trace {
			return sampled(t, "main;a;b;a;b;a", "main;a;a", "b;main", "main;(1) odd name;a.B.<init>")
		},
		"heap":         func(t *testing.T) *trace.Trace { return heapTrace(t) },
		"slices":       func(t *testing.T) *trace.Trace { return sliceTrace(t) },
		"real samples": func(t *testing.T) *trace.Trace { return loadShared(t, "a12-emu-perf-sched-stacks") },
		"real heap":    func(t *testing.T) *trace.Trace { return loadShared(t, "a16-cf-heapprofd-before") },
	} {
		t.Run(name, func(t *testing.T) { check(t, build(t, load(t), Options{})) })
	}
}

func pprofTop(t *testing.T, p *Profile) string {
	unit := map[Unit]string{UnitBytes: "B", UnitNanoseconds: "ns", UnitCount: "minimum"}[p.Unit()]
	return consume(t, p, FormatPprof, "go", "tool", "pprof", "-top", "-nodefraction=0", "-symbolize=demangle=default", "-unit="+unit)
}

const (
	pprofSelf  = `^ *(-?\d+)\S* +\S+% +\S+% +\S+ +\S+%  (.*)$`
	pprofTotal = `^ *\S+ +\S+% +\S+% +(-?\d+)\S* +\S+%  (.*)$`
)

func TestPprofAgrees(t *testing.T) {
	forEachProfile(t, func(t *testing.T, p *Profile) {
		table := pprofTop(t, p)
		expectFigures(t, p, "pprof's flat", figures(t, table, pprofSelf), self)
		expectFigures(t, p, "pprof's cum", figures(t, table, pprofTotal), total)
	})
}

func TestPprofReadsADifference(t *testing.T) {
	p, err := Difference(sampled(t, "main;a", "main;a", "main;a"), sampled(t, "main;a", "main;b"), Options{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	expectFigures(t, p, "pprof's flat", figures(t, pprofTop(t, p), pprofSelf), self)
}

func TestCallgrindAnnotateAgrees(t *testing.T) {
	const row = `^ *([\d,]+) +(?:\([ \d.%]+\) +)?\?\?\?:(.*?)(?: \[\S.*\])?$`
	forEachProfile(t, func(t *testing.T, p *Profile) {
		own := consume(t, p, FormatCallgrind, "callgrind_annotate", "--threshold=100", "--auto=no")
		expectFigures(t, p, "Callgrind's self cost", figures(t, own, row), self)
		if got := figures(t, own, `^ *([\d,]+) .*(PROGRAM TOTALS)`)["PROGRAM TOTALS"]; got != p.Total().Value {
			t.Errorf("Callgrind's total is %d, and ours %d", got, p.Total().Value)
		}
		// It stops listing at 100% of the summary, which inclusive costs pass at once.
		inclusive := figures(t, consume(t, p, FormatCallgrind, "callgrind_annotate", "--threshold=100", "--auto=no", "--inclusive=yes"), row)
		expectFigures(t, p, "Callgrind's inclusive cost", inclusive, total)
	})
}

func TestGraphvizKeepsNamesAsText(t *testing.T) {
	testenv.Program(t, "dot")
	names := []string{`a"]; x -> y [b="`, `<script>alert(1)</script>`, `back\slash\N\l`, `operator&&amp`}
	var texts []string
	decoder := xml.NewDecoder(strings.NewReader(written(t, build(t, sampledStack(t, names), Options{}), FormatSVG)))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok {
			texts = append(texts, string(text))
		}
	}
	for _, name := range names {
		if !strings.Contains(strings.Join(texts, "\n"), "\n"+name+"\n") {
			t.Errorf("the picture has no text %q", name)
		}
	}
}

func TestGraphvizReadsTheGraph(t *testing.T) {
	p := build(t, sliceTrace(t), Options{})
	layout := consume(t, p, FormatDot, "dot", "-Tplain")
	for _, want := range []string{`Choreographer#doFrame\n100.00% (40.00%)\n20.000 ms, 2×`, `60.00% (40.00%)\n12.000 ms, 4×`, "#c81414"} {
		if !strings.Contains(layout, want) {
			t.Errorf("the layout lacks %s:\n%s", want, layout)
		}
	}
}

func TestSVGWithoutGraphviz(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if err := build(t, sliceTrace(t), Options{}).Write(t.Context(), io.Discard, FormatSVG, View{}); !errors.Is(err, ErrNoGraphviz) {
		t.Errorf("error %v, want %v", err, ErrNoGraphviz)
	}
}

func TestUnsymbolizedFramesKeepTheirBuildID(t *testing.T) {
	tr := sampled(t, "main;/system/lib64/libgl.so!0x1a2b")
	parsed, err := pprof.ParseData([]byte(written(t, build(t, tr, Options{}), FormatPprof)))
	if err != nil {
		t.Fatal(err)
	}
	leaf := parsed.Sample[0].Location[0]
	m := leaf.Mapping
	if len(m.BuildID) != 32 || m.File != "/system/lib64/libgl.so" || m.HasFunctions || leaf.Address != 0x1a2b {
		t.Errorf("the frame is at %#x in %+v", leaf.Address, m)
	}
}

func TestPprofNamesFramesFromTheLibrary(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the host's compiler makes no ELF library")
	}
	folder := t.TempDir()
	library := filepath.Join(folder, "libgame.so")
	compile := exec.CommandContext(t.Context(), testenv.Program(t, "gcc"), "-g", "-shared", "-Wl,--build-id=0xc0ffee12", "-xc", "-o", library, "-")
	compile.Stdin = strings.NewReader("int other(void) { return 1; }\nint render_scene(void) { return 2; }\n")
	if out, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	file, err := elf.Open(library)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	symbols, err := file.Symbols()
	if err != nil {
		t.Fatal(err)
	}
	address := symbols[slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == "render_scene" })].Value

	p := build(t, sampled(t, fmt.Sprintf("main;/data/app/com.example/lib/arm64/libgame.so!%#x", address+1)), Options{})
	p.data.Sample[0].Location[0].Mapping.BuildID = "c0ffee12"
	t.Setenv("PPROF_BINARY_PATH", folder)
	// "go tool pprof" reads only Go's symbols. The driver is the standalone pprof, which runs addr2line.
	testenv.Program(t, "addr2line")
	input, output := filepath.Join(folder, "cpu.pprof"), filepath.Join(folder, "top.txt")
	if err := os.WriteFile(input, []byte(written(t, p, FormatPprof)), 0o600); err != nil {
		t.Fatal(err)
	}
	flags := pprofFlags{flag.NewFlagSet("pprof", flag.PanicOnError), []string{"-top", "-output", output, input}}
	if err := driver.PProf(&driver.Options{Flagset: flags}); err != nil {
		t.Fatal(err)
	}
	if table, err := os.ReadFile(output); err != nil || figures(t, string(table), pprofSelf)["render_scene"] != 1 {
		t.Errorf("pprof did not find the symbol (%v):\n%s", err, table)
	}
}

// pprofFlags is a command line for pprof's driver.
type pprofFlags struct {
	*flag.FlagSet
	args []string
}

func (f pprofFlags) StringList(name, value, usage string) *[]*string {
	return &[]*string{f.String(name, value, usage)}
}
func (pprofFlags) ExtraUsage() string   { return "" }
func (pprofFlags) AddExtraUsage(string) {}
func (f pprofFlags) Parse(func()) []string {
	_ = f.FlagSet.Parse(f.args)
	return f.Args()
}
