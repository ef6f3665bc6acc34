package symbols_test

import (
	"archive/zip"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/capture/capture/internal/model/symbols"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/testkit/testenv"
)

const (
	buildID = "0123456789abcdef0123456789abcdef01234567"
	arm     = "arm-linux-gnueabihf-"
)

func run(t testing.TB, input, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), testenv.Program(t, program), args...)
	command.Stdin = strings.NewReader(input)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
	return string(output)
}

// compile makes a library whose functions each have two levels of inlined calls.
func compile(t testing.TB, prefix, path string, functions int, flags ...string) string {
	source := "volatile int sink;\nstatic inline int leaf(int n) {\n sink = n;\n return sink * 3;\n}\nstatic inline int middle(int n) {\n sink += leaf(n);\n return leaf(n + 1);\n}\n"
	for i := range functions {
		source += fmt.Sprintf("int step%d(int n) {\n sink = %d;\n return middle(n) + sink;\n}\n", i, i)
	}
	file := filepath.Join(t.TempDir(), "game.c")
	if os.MkdirAll(filepath.Dir(path), 0o777) != nil || os.WriteFile(file, []byte(source), 0o666) != nil {
		t.Fatal("cannot write the source")
	}
	run(t, "", prefix+"gcc", append([]string{"-g", "-O1", "-shared", "-fPIC", "-nostdlib", "-Wl,--build-id=0x" + buildID, "-o", path, file}, flags...)...)
	return path
}

// addressesIn lists every other address of a library's functions, as numbers and as addr2line takes them.
func addressesIn(t testing.TB, path string, most int) (addresses []uint64, text string) {
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	all, _ := file.Symbols()
	var lines strings.Builder
	for _, s := range all {
		for at := uint64(0); at < s.Size && strings.HasPrefix(s.Name, "step") && len(addresses) < most; at += 2 {
			addresses = append(addresses, s.Value&^uint64(map[elf.Machine]int{elf.EM_ARM: 1}[file.Machine])+at)
			fmt.Fprintf(&lines, "%x\n", addresses[len(addresses)-1])
		}
	}
	return addresses, lines.String()
}

func name(t testing.TB, where string, library trace.Mapping, addresses []uint64) (text, otherBuild string) {
	store, err := symbols.Open([]string{where})
	if err != nil {
		t.Fatal(err)
	}
	found, otherBuild := store.Name(library, addresses)
	var out strings.Builder
	for _, lines := range found {
		for _, line := range lines {
			fmt.Fprintf(&out, "%s\n%s:%d\n", line.Function, line.File, line.Line)
		}
	}
	return out.String(), otherBuild
}

func addr2line(t testing.TB, prefix, path, addresses string) string {
	return regexp.MustCompile(` \(discriminator \d+\)`).ReplaceAllString(run(t, addresses, prefix+"addr2line", "-fi", "-e", path), "")
}

func game() trace.Mapping {
	return trace.Mapping{Name: "/data/app/base.apk!libgame.so", BuildID: buildID, HasFileAddresses: true}
}

func TestNamesAreThoseOfAddr2line(t *testing.T) {
	for _, c := range []struct{ prefix, flag string }{{"", "-gdwarf-4"}, {"", "-gdwarf-5"}, {"", "-gz"}, {arm, "-mthumb"}, {arm, "-marm"}} {
		dir := t.TempDir()
		path := compile(t, c.prefix, filepath.Join(dir, "intermediates/cxx/obj/libgame.so"), 3, c.flag)
		compile(t, c.prefix, filepath.Join(dir, "a_stripped/libgame.so"), 3, c.flag, "-s")
		addresses, text := addressesIn(t, path, 1000)
		if got, _ := name(t, dir, game(), addresses); got != addr2line(t, c.prefix, path, text) || !strings.Contains(got, "leaf\n") {
			t.Errorf("%v: got\n%.600s\nwant\n%.600s", c, got, addr2line(t, c.prefix, path, text))
		}
	}
}

func TestAZipOfSymbolsWorksAndAnotherBuildDoesNot(t *testing.T) {
	path, zipPath := compile(t, "", filepath.Join(t.TempDir(), "libgame.so"), 1), filepath.Join(t.TempDir(), "symbols.zip")
	file, _ := os.Create(zipPath)
	archive := zip.NewWriter(file)
	if archive.AddFS(os.DirFS(filepath.Dir(path))) != nil || archive.Close() != nil || file.Close() != nil {
		t.Fatal("cannot write the zip")
	}
	addresses, text := addressesIn(t, path, 20)
	library := game()
	if got, _ := name(t, zipPath, library, addresses); got != addr2line(t, "", path, text) {
		t.Error(got)
	}
	library.BuildID = "ff" + buildID[2:]
	if got, other := name(t, zipPath, library, addresses); got != "" || other != filepath.Join(zipPath, "libgame.so") {
		t.Errorf("named %q, by %q", got, other)
	}
}

// Some recorders give an offset in the file, which lld makes differ from the address.
func TestAMissingLoadBiasIsMadeUpFor(t *testing.T) {
	path := compile(t, "", filepath.Join(t.TempDir(), "libgame.so"), 1, "-Wl,-Ttext-segment=0x10000")
	addresses, text := addressesIn(t, path, 1)
	if got, _ := name(t, path, trace.Mapping{BuildID: buildID}, []uint64{addresses[0] - 0x10000}); got != addr2line(t, "", path, text) {
		t.Error(got)
	}
}

func TestALoadBiasIsFoundInAFileOfSymbolsAlone(t *testing.T) {
	const bias = 0x10000
	path := compile(t, "", filepath.Join(t.TempDir(), "libgame.so"), 300, "-Wl,-Ttext-segment=0x10000,-z,separate-code")
	symbolsOnly := filepath.Join(t.TempDir(), "libgame.so.dbg")
	run(t, "", "objcopy", "--only-keep-debug", path, symbolsOnly)
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	code := file.Progs[slices.IndexFunc(file.Progs, func(p *elf.Prog) bool { return p.Flags&elf.PF_X != 0 })]
	addresses, text := addressesIn(t, path, 1)
	for what, library := range map[string]trace.Mapping{
		"Android 10":         {},
		"a part of the bias": {LoadBias: 0x1000},
		"inside an APK":      {StartOffset: 0x80000, ExactOffset: 0x80000 + code.Off},
		"the whole bias":     {ExactOffset: code.Off, LoadBias: bias},
	} {
		library.BuildID = buildID
		recorded := []uint64{addresses[0] - bias + library.LoadBias}
		if got, _ := name(t, symbolsOnly, library, recorded); got != addr2line(t, "", path, text) {
			t.Errorf("%s: %q", what, got)
		}
	}
}

func BenchmarkAgainstAddr2line(b *testing.B) {
	path := compile(b, "", filepath.Join(b.TempDir(), "libgame.so"), 6000)
	addresses, text := addressesIn(b, path, 100_000)
	var ours, theirs time.Duration
	for b.Loop() {
		start := time.Now()
		got, _ := name(b, path, game(), addresses)
		between := time.Now()
		want := run(b, text, "addr2line", "-fi", "-e", path)
		if ours, theirs = ours+between.Sub(start), theirs+time.Since(between); got != want {
			b.Fatal("the names differ")
		}
	}
	b.ReportMetric(float64(len(addresses)), "addresses")
	b.ReportMetric(ours.Seconds()/theirs.Seconds(), "x-addr2line")
}
