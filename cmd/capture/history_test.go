package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capture/capture/internal/sim/simulator"
)

// saveBenchmarks writes Macrobenchmark's results for a start that takes about startMs, and a scroll whose
// slowest frames take about frameMs.
func saveBenchmarks(t *testing.T, path string, startMs, frameMs int) {
	var starts, frames []string
	for i := range 8 {
		starts, frames = append(starts, fmt.Sprint(startMs+i)), append(frames, fmt.Sprintf("[4, %d.%d, 5, 4]", frameMs, i))
	}
	writeFile(t, path, fmt.Sprintf(`{"context": {"build": {"model": "Pixel 8", "fingerprint": "google/shiba/shiba:14/UQ1A/1:user/release-keys"}},
"benchmarks": [
  {"name": "cold", "className": "com.example.Starts", "metrics": {"timeToInitialDisplayMs": {"median": 1, "runs": [%s]}}, "sampledMetrics": {}},
  {"name": "warm", "className": "com.example.Starts", "metrics": {"timeToInitialDisplayMs": {"runs": [90, 91, 92, 93, 94, 95, 96, 97]}}},
  {"name": "feed", "className": "com.example.Scrolls", "metrics": {}, "sampledMetrics": {"frameDurationCpuMs": {"P50": 1, "runs": [%s]}}}]}`,
		strings.Join(starts, ","), strings.Join(frames, ",")))
}

func TestCompareMacrobenchmarksResults(t *testing.T) {
	t.Chdir(t.TempDir())
	saveBenchmarks(t, "base/app-benchmarkData.json", 400, 10)
	saveBenchmarks(t, "slow-start.json", 500, 10)
	saveBenchmarks(t, "janky/device/app-benchmarkData.json", 400, 20)
	writeFile(t, "cut/app-benchmarkData.json", `{"context": {"build": `)
	writeFile(t, "package.json", `{"name": "a web app"}`)
	saveBenchmarks(t, "again.json", 401, 10)
	runCapture(t, "compare", "base", "again.json", "--fail-over", "5%").expect(t, exitOK, "Pixel 8, Starts_cold", "Pixel 8, Starts_warm")
	runCapture(t, "compare", "base", "slow-start.json", "--fail-over", "5%").expect(t, exitCheckFailed, "timeToInitialDisplayMs went from 403.5 ms to 503.5 ms", "1 check failed")
	runCapture(t, "compare", "base", "janky", "--fail-over", "frameDurationCpuMs_p99=5%").expect(t, exitCheckFailed, "frameDurationCpuMs_p99 went from")
	runCapture(t, "compare", "base", "again.json", "--fail-over", "frameDurationCpuMs_p99=5%").expect(t, exitOK)
	runCapture(t, "compare", "base", "cut/app-benchmarkData.json").expect(t, exitUsage, "is damaged")
	runCapture(t, "compare", "base", "package.json").expect(t, exitUsage, "not Macrobenchmark's")
}

func TestMacrobenchmarksTracesArePairedByTest(t *testing.T) {
	t.Chdir(t.TempDir())
	// Pooled, the new side's extra warm starts would hide its slower cold ones.
	for dir, tests := range map[string]map[string][2]int{"base": {"cold": {5, 200}, "warm": {5, 10}}, "new": {"cold": {5, 260}, "warm": {12, 15}}} {
		for test, size := range tests {
			for i := range size[0] {
				saveForQuery(t, fmt.Sprintf("%s/Starts_%s_iter%03d_2026-01-02-03-04-%02[3]d.perfetto-trace", dir, test, i), startupTrace(int64(size[1]+i)))
			}
		}
	}
	runCapture(t, "compare", "base", "new", "--fail-over", "startup.duration_ms=5%").expect(t, exitCheckFailed, "Starts_cold", "1 check failed, 1 passed")
}

func TestCompareChecksEachTracesHash(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{})
	d.run(launches("-o", d.path("out")+"/")...).expect(t, exitOK)
	path := loadResults(t, d.path("out"))[0].Trace.Path
	data, _ := os.ReadFile(path)
	data[len(data)/2] ^= 1
	writeFile(t, path, string(data))
	runCapture(t, "compare", d.path("out"), d.path("out")).expect(t, exitOK, "SHA-256 hash differs")
}

func TestTrendNamesTheBuildAndTheSliceWithoutTraces(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{})
	for i, commit := range []string{"f00d", "=1+1", "beef", "<b>c0de", "abba", "dada"} {
		writeFile(t, d.path("app.apk"), fmt.Sprintf("slow-start=%dms", i/3*150))
		d.run(launches("--apk", d.path("app.apk"), "--runs", "3", "--label", "commit="+commit, "-o", d.path(fmt.Sprint("history/night", 9-i)))...).expect(t, exitOK)
	}
	traces, _ := filepath.Glob(d.path("history/*/*.pftrace"))
	for _, path := range traces {
		os.Remove(path)
	}
	trend := []string{"trend", d.path("history"), "--by", "commit", "--only", "startup"}
	runCapture(t, append(trend, "--html", d.path("trend.html"))...).expect(t, exitOK, "6 builds in order of time", "At <b>c0de, after beef", "Analytics.init", "worse")
	runCapture(t, append(trend, "--json")...).expect(t, exitOK, `"previous": "beef"`)
	if page, _ := os.ReadFile(d.path("trend.html")); !strings.Contains(string(page), "<svg") || strings.Contains(string(page), "<b>c0de") {
		t.Error("the page lacks its charts, or takes a label for markup")
	}
	rows, err := csv.NewReader(strings.NewReader(runCapture(t, append(trend, "--format", "csv")...).stdout)).ReadAll()
	rows = slices.DeleteFunc(rows, func(row []string) bool { return row[3] != "startup.duration_ms" })
	if err != nil || len(rows) != 6 || rows[1][4] != "'=1+1" || rows[3][10] != "worse" || rows[2][10] != "" {
		t.Errorf("%v in %q", err, rows)
	}
	runCapture(t, "trend", d.path("history"), "--by", "version").expect(t, exitUsage, `no run has the label "version", only commit`)
	runCapture(t, "trend", d.path("history"), "--only", "nothing.*").expect(t, exitUsage, "no sound measurement of nothing.*")
}

func TestTrendReadsMacrobenchmarksResultsInOrderOfName(t *testing.T) {
	t.Chdir(t.TempDir())
	for build := 7; build <= 14; build++ {
		saveBenchmarks(t, fmt.Sprintf("ci/build-%d/app-benchmarkData.json", build), 400+build%3, 10+build/11*4)
	}
	got := runCapture(t, "trend", "ci").expect(t, exitOK, "from build-7 to build-14", "At build-11, after build-10", "frameDurationCpuMs_p99")
	if strings.Count(got.stdout, "No step") != 2 {
		t.Errorf("%s", got.stdout)
	}
}
