package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	json "github.com/go-json-experiment/json/v1"

	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/internal/sim/simulator"
)

// copyResults copies a result folder, and edits the copy's manifest.
func copyResults(t *testing.T, from, to string, edit func(*results.Manifest)) string {
	t.Helper()
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		t.Fatal(err)
	}
	m := readManifest(t, to)
	edit(&m)
	text, _ := json.Marshal(m)
	writeFile(t, filepath.Join(to, results.ManifestName), string(text))
	return to
}

// asFirstRelease takes out all that the first release did not store.
func asFirstRelease(m *results.Manifest) {
	m.Jobs = nil
	for i := range m.Captures {
		c := &m.Captures[i]
		c.ID, c.Job, c.Config, c.Apps[0].InstalledAt, c.Apps[0].APKs = "abcdef", "", "buffers {\n  size_kb: 64\n}\n", "", nil
	}
}

func TestResumeContinuesOnlyTheSameJob(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{Packages: []simulator.Package{{Name: "com.example"}, {Name: "com.other"}}})
	resume := func(dir string, more ...string) []string {
		return launches(append([]string{"--resume", "-o", dir}, more...)...)
	}
	out := d.path("out")
	d.run(resume(out)...).expect(t, exitOK)
	old := copyResults(t, out, d.path("old"), asFirstRelease)
	for want, flags := range map[string][]string{
		"another config: --preset startup --time 200ms": {"-p", "memory"},
		"another command":  {"--", "true"},
		"another --before": {"--before", "true"},
		"another window":   {"--from", "10ms"},
	} {
		d.run(resume(out, flags...)...).expect(t, exitUsage, want)
	}
	for _, dir := range []string{out, old} {
		d.run("-p", "startup", "-a", "com.other", "--launch", "cold", "-t", "200ms", "--resume", "-o", dir).expect(t, exitUsage, "another --app: com.example")
		d.run(resume(dir, "--scroll", "1")...).expect(t, exitUsage, "another --scroll")
		d.run(resume(dir)...).expect(t, exitOK, "Saved 1 of 1")
	}
	other := copyResults(t, old, d.path("other"), func(m *results.Manifest) { m.Captures[0].Config = "name: \"android.power\"\n" })
	d.run(resume(other)...).expect(t, exitUsage, "another config, which has name: \"android.power\"")
	if sessions := len(d.Phone().Sessions()); sessions != 1 {
		t.Errorf("%d sessions", sessions)
	}

	install := func(apk string) {
		writeFile(t, d.path("app.apk"), apk)
		d.run(launches("--apk", d.path("app.apk"), "-o", d.path("installed.pb"))...).expect(t, exitOK)
	}
	install("slow-start=100ms") // of the same version
	d.run(resume(out, "--budget", "startup.duration_ms=5s")...).expect(t, exitUsage, "the device now has")
	hashed := d.path("hashed")
	d.run(resume(hashed)...).expect(t, exitOK)
	install("slow-start=100ms")
	d.run(resume(hashed)...).expect(t, exitOK, "Saved 1 of 1")
	install("version-code=2")
	for _, dir := range []string{old, hashed} {
		d.run(resume(dir)...).expect(t, exitUsage, "the device now has version 1.2")
		if captures := loadResults(t, dir); len(captures) != 1 {
			t.Errorf("a refusal left %s", summarize(captures))
		}
	}
}

func TestAGateUsesAllOfLikeSides(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{})
	writeFile(t, d.path("a.apk"), "version-code=1")
	writeFile(t, d.path("b.apk"), "version-code=2")
	d.run(launches("--apk", "base="+d.path("a.apk"), "--apk", "new="+d.path("b.apk"), "--runs", "4", "-o", d.path("night"))...).expect(t, exitOK)
	base, next := d.path("night/base"), d.path("night/new")
	gate := func(base, next string, more ...string) []string {
		return append([]string{"compare", base, next, "--fail-over", "startup.duration_ms=25%"}, more...)
	}
	variant := func(name string, edit func(*results.Manifest)) string {
		return copyResults(t, next, d.path(name), edit)
	}
	unchanged := func(*results.Manifest) {}
	traceOf := func(dir string) string { return loadResults(t, dir)[0].Trace.Path }

	runCapture(t, gate(base, next)...).expect(t, exitOK, "differ in build: base has version 1.1 code 1 APK")
	runCapture(t, gate(copyResults(t, base, d.path("old"), asFirstRelease), next)...).expect(t, exitOK)
	runCapture(t, gate(next, variant("copy", unchanged))...).expect(t, exitCheckFailed, "the same runs")
	mixed := variant("mixed", func(m *results.Manifest) {
		m.Jobs = append(m.Jobs, results.Job{ID: "later", Plan: new(*m.Jobs[0].Plan), ExitCodes: []int{}})
		m.Jobs[1].Plan.APKs, m.Captures[3].ID, m.Captures[3].Job = []string{"0123456789"}, "later-4", "later"
	})
	runCapture(t, "compare", base, mixed, "--budget", "startup.duration_ms=5s").expect(t, exitCheckFailed, "two builds: 3 runs", "APK 01234567")

	longer := variant("longer", func(m *results.Manifest) { m.Jobs[0].Plan.Config = "--preset startup --time 1s" })
	runCapture(t, gate(base, longer)...).expect(t, exitCheckFailed, "--vary config")
	runCapture(t, gate(base, longer, "--vary", "config")...).expect(t, exitOK)
	runCapture(t, gate(base, longer, "--vary", "app")...).expect(t, exitUsage, "compilation, android or config")

	changed := variant("changed", unchanged)
	replaced := traceOf(changed)
	writeFile(t, replaced, "another trace")
	runCapture(t, gate(base, changed)...).expect(t, exitCheckFailed, "does not match 1 trace")
	os.Remove(replaced)
	runCapture(t, gate(base, changed)...).expect(t, exitOK, "is missing")

	beside := variant("beside", unchanged)
	data, _ := os.ReadFile(traceOf(beside))
	writeFile(t, filepath.Join(beside, "copy.pb"), string(data))
	runCapture(t, gate(base, beside)...).expect(t, exitOK, "a copy of a listed trace")
	saveStartups(t, filepath.Join(beside, "by-hand"), 1, 900)
	runCapture(t, gate(base, beside)...).expect(t, exitCheckFailed, "no manifest lists")

	benchmarked := variant("benchmarked", unchanged)
	saveBenchmarks(t, filepath.Join(benchmarked, "app-benchmarkData.json"), 900, 10)
	runCapture(t, "compare", base, benchmarked, "--fail-over", "25%").expect(t, exitCheckFailed, "Starts_cold: base has 0 runs and new 8")

	bare := variant("bare", unchanged)
	os.Remove(filepath.Join(bare, results.ManifestName))
	runCapture(t, gate(base, bare)...).expect(t, exitOK)
	for _, name := range []string{"a.pftrace", "b.pftrace"} {
		writeFile(t, filepath.Join(bare, name), "")
	}
	runCapture(t, gate(base, bare)...).expect(t, exitCheckFailed, "4 of 6 runs in new")

	writeFile(t, d.path("none.sql"), "SELECT sum(dur) FROM slice WHERE name = 'no such slice'")
	for _, question := range [][]string{{"--section", "Analytcs.init"}, {"--metric", "none=" + d.path("none.sql")}} {
		runCapture(t, slices.Concat([]string{"compare", base, next, "--fail-over", "500%"}, question)...).expect(t, exitCheckFailed, "matched nothing on either side")
	}
	runCapture(t, gate(base, next, "--from", "100ms", "--to", "1m")...).expect(t, exitCheckFailed, "window")
}

func TestTwoTestsOfOneFileAreCompared(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "night#1", "app-benchmarkData.json")
	saveBenchmarks(t, file, 400, 10)
	runCapture(t, "compare", file+"#cold", file+"#com.example.Starts#warm", "--fail-over", "5%").expect(t, exitOK, "403.5 ms", "93.5 ms", "differ in scenario")
	runCapture(t, "compare", file+"#Starts.warm", file+"#Starts_cold", "--fail-over", "5%").expect(t, exitCheckFailed, "past its limit")
	runCapture(t, "compare", file+"#cold", file+"#cold", "--fail-over", "5%").expect(t, exitCheckFailed, "the same runs")
	runCapture(t, "compare", file+"#hot", file).expect(t, exitUsage, "its tests are Scrolls_feed, Starts_cold, Starts_warm")
	runCapture(t, "compare", file+"#cold", file+"#warm", "--html", file).expect(t, exitUsage, "overwrite")
}
