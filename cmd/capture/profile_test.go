package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/ingesttest"
	"github.com/capture/capture/internal/testkit/testenv"
)

func sampledTraceFile(t *testing.T, function string, samples int) string {
	g := tracegen.New()
	main, profiler := g.Process(100, "com.example"), g.Profiler(100)
	for i := range samples {
		profiler.Sample(tracegen.Sec+int64(i)*10*tracegen.Ms, main, tracegen.Stack{"main", function})
	}
	return g.File(t)
}

func TestProfileTakesTheFormatFromTheFileName(t *testing.T) {
	path := sampledTraceFile(t, "work", 3)
	for name, start := range map[string]string{
		"a.html": "<!doctype html>", "a.dot": "digraph", "a.pb.gz": "\x1f\x8b", "callgrind.out.1": "# callgrind format",
		"a.folded": "main;work 3\n", "a.txt": "CPU profile: 3 samples",
	} {
		output := filepath.Join(t.TempDir(), name)
		for range 2 { // the second time, over the first
			runCapture(t, "profile", path, "-o", output).expect(t, exitOK, "Wrote")
		}
		if data, err := os.ReadFile(output); err != nil || !strings.HasPrefix(string(data), start) {
			t.Errorf("%s begins %.30q, want %q (%v)", name, data, start, err)
		}
	}
}

func TestEveryViewOfATraceGivesItsLosses(t *testing.T) {
	const sample, pid, tid, callstack, unwindError, invalidMap = 66, 2, 3, 4, 16, 5
	g := tracegen.New()
	main, profiler := g.Process(100, "com.example"), g.Profiler(100)
	stack := tracegen.Stack{"main", "work"}
	stackless := func() tracegen.Msg { return tracegen.Msg{}.Int(pid, 100).Int(tid, 100) }
	profiler.Sample(tracegen.Sec, main, stack)
	profiler.Packet(2*tracegen.Sec, sample, stackless())
	cutShort := stackless().Int(callstack, profiler.Callstack(stack)).Int(unwindError, invalidMap)
	profiler.Packet(3*tracegen.Sec, sample, cutShort)
	profiler.LostSamples(4*tracegen.Sec, 0, 7)
	path := g.File(t)
	views := [][]string{{"analyze"}, {"analyze", "--json"}}
	for _, format := range []string{"top", "folded", "pprof", "callgrind", "dot", "flamegraph"} {
		views = append(views, []string{"profile", "--format", format})
	}
	for _, view := range views {
		got := runCapture(t, append(view, path)...)
		said := strings.Join(strings.Fields(got.stdout+got.stderr), " ")
		for _, want := range []string{"lost 7 samples", "are left out: 1 of 3.", "totals too low: 1 of 2."} {
			if !strings.Contains(said, want) {
				t.Errorf("%v does not say %q:\n%.600s", view, want, said)
			}
		}
	}
}

func TestProfileComparesTwoBuilds(t *testing.T) {
	mapping := func(name string) string {
		path := filepath.Join(t.TempDir(), "mapping.txt")
		if err := os.WriteFile(path, []byte("com.example.Feed -> "+name+":\r\n    void load() -> x\r\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	runCapture(t, "profile", sampledTraceFile(t, "b.x", 5), "--mapping", mapping("b"),
		"--base", sampledTraceFile(t, "a.x", 2), "--base-mapping", mapping("a"), "--format", "folded",
	).expect(t, exitOK, "main;com.example.Feed.load 3\n")
}

func TestAMethodTraceTellsOverloadsApart(t *testing.T) {
	const exit = 1
	header := "*version\n3\nclock=wall\n*threads\n7\tmain\n*methods\n" +
		"0x4\tk.c\ta\t(I)V\tS\n0x8\tk.c\ta\t(Lk/c;)V\tS\n*end\n"
	data := ingesttest.Bytes(header+"SLOW").Uint(2, 3, 32).Uint(8, 1000, 10, 0)
	for _, record := range [][]uint64{{4, 0}, {4 | exit, 90}, {8, 90}, {8 | exit, 100}} {
		data = data.Uint(2, 7).Uint(4, record...)
	}
	path, mapping := filepath.Join(t.TempDir(), "methods.trace"), filepath.Join(t.TempDir(), "mapping.txt")
	const names = "app.Store -> k.c:\n    void evict(int) -> a\n    void merge(app.Store) -> a\n"
	if os.WriteFile(path, data, 0o600) != nil || os.WriteFile(mapping, []byte(names), 0o600) != nil {
		t.Fatal("cannot write the files")
	}
	for _, source := range []string{"slices", "cpu"} {
		runCapture(t, "profile", path, "--mapping", mapping, "--source", source, "--format", "folded").
			expect(t, exitOK, "app.Store.evict 90000\napp.Store.merge 10000\n")
	}
}

func TestProfileRefusesBadInput(t *testing.T) {
	path := sampledTraceFile(t, "work", 3)
	for want, args := range map[string][]string{
		"one trace":           {path, path},
		"takes top, folded":   {path, "--format", "png"},
		"not a percentage":    {path, "--node-threshold", "NaN"},
		"such as 1.5s":        {path, "--from", "1.5"},
		"belongs to one":      {path, "--base", path, "--to", "1000000001"},
		"mapping file":        {path, "--mapping", path},
		"would overwrite":     {path, "-o", sampledTraceFile(t, "other", 1)},
		"cannot write":        {path, "-o", filepath.Join(path, "below")},
		"matches no function": {path, "--root", "zzzzzzzz"},
		"missing.pb":          {filepath.Join(t.TempDir(), "missing.pb")},
	} {
		runCapture(t, append([]string{"profile"}, args...)...).expect(t, exitUsage, want)
	}
	runCapture(t, "profile", path, "--source", "java").expect(t, exitBadTrace, "--preset java-alloc", "--source cpu")
}

func TestProfileOfPublicTraces(t *testing.T) {
	shared := func(name string) string { return testenv.Shared(t, "traces/"+name+".pftrace") }
	runCapture(t, "profile", shared("a12-emu-perf-sched-stacks")).expect(t, exitOK, "5,003 samples")
	before, after := shared("a16-cf-heapprofd-before"), shared("a16-cf-heapprofd-after")
	runCapture(t, "profile", before, "--leaf", "malloc").expect(t, exitOK, "retained: 16,998,400 bytes")
	runCapture(t, "profile", after, "--leaf", "malloc").expect(t, exitOK, "retained: 0 bytes")
	runCapture(t, "profile", after, "--base", before, "--leaf", "malloc").expect(t, exitOK, "-16,998,400 bytes")
}
