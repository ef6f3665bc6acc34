package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/capture/capture/internal/history/compare"
	"github.com/capture/capture/internal/history/summary"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/internal/sim/simulator"
	"github.com/capture/capture/internal/testkit/scene"
	"github.com/capture/capture/internal/testkit/simtest"
)

// saveLocked writes starts on a board, which differ by a millisecond. wait gives each one's wait for the lock.
func saveLocked(t *testing.T, dir, board string, runs int, fonts float64, wait func(run int) float64) {
	for run := range runs {
		writeFile(t, filepath.Join(dir, fmt.Sprintf("%s-%02d.pb", board, run)), string(scene.LockedStart(board, fonts+float64(run), wait(run)).Bytes()))
	}
}

func always(wait float64) func(int) float64 { return func(int) float64 { return wait } }

func analyzeJSON(t *testing.T, args ...string) summary.Summary {
	t.Helper()
	return decode[summary.Summary](t, runCapture(t, append([]string{"analyze", "--json"}, args...)...).expect(t, exitOK))
}

func TestAFolderRanksItsCauses(t *testing.T) {
	t.Chdir(t.TempDir())
	saveLocked(t, "farm", "quick", 5, 20, always(0))
	saveLocked(t, "farm", "slow", 5, 400, always(0))
	writeFile(t, "farm/notes.pb", "no trace")
	writeFile(t, "farm/empty.pb", "")
	got := analyzeJSON(t, "farm")
	if got.Runs != 10 || len(got.LeftOut) != 2 || len(got.Groups) != 1 || len(got.Causes) != 2 {
		t.Fatalf("got %+v", got)
	}
	fonts := got.Causes[0]
	scene.Equal(t, "the first cause", fmt.Sprint(fonts.Cause.Name, fonts.Runs, fonts.Cost, fonts.Median, fonts.Models, fonts.ParticularTo, fonts.Example.Trace, fonts.Example.Finding),
		fmt.Sprint("Fonts.load", 5, 2010*scene.Ms, 402*scene.Ms, []string{"acme slow"}, []string{"acme slow"}, filepath.Join("farm", "slow-02.pb"), 1))
	runCapture(t, "analyze", "farm", "--html", "farm.html", "--markdown", "farm.md").expect(t, exitOK,
		"10 runs, 2 left out", "notes.pb", "1. [medium] 2010 ms in all went to Fonts.load.", "It is particular to acme slow (5 of 5, 402 ms); no other model has it.", "Analysed 12 of 12")
	for _, file := range []string{"farm.html", "farm.md"} {
		if text, _ := os.ReadFile(file); !strings.Contains(string(text), "slow-02.pb --finding 1") {
			t.Errorf("%s lacks the example", file)
		}
	}
	if page, _ := os.ReadFile("farm.html"); !regexp.MustCompile(`its findings in 5 runs(.|\n)*branch cause"><span[^>]*>Fonts.load, running</span><span>2010 ms`).Match(page) {
		t.Error("the page lacks the cause's tree")
	}
	runCapture(t, "analyze", "farm", "--strict").expect(t, exitBadTrace, "Fonts.load", "2 runs left out")
	runCapture(t, "analyze", "farm/notes.pb", "farm/empty.pb").expect(t, exitBadTrace, "every run is left out")
	if several := analyzeJSON(t, "farm/slow-00.pb", "farm/slow-01.pb", "./farm/slow-01.pb"); several.Runs != 2 || several.Causes[0].ParticularTo != nil {
		t.Errorf("got %+v", several)
	}
}

func TestWhatSetsTheSlowestTenthApart(t *testing.T) {
	t.Chdir(t.TempDir())
	saveLocked(t, "some", "a", 20, 300, func(run int) float64 { return map[int]float64{4: 120, 9: 120}[run] })
	saveLocked(t, "none", "a", 20, 300, always(0))
	slowest := analyzeJSON(t, "some").Groups[0].Slowest
	const want = "120 ms more waiting for the lock in Cache.put (Cache.java:12) held by sync-1 in Db.vacuum."
	if len(slowest) != 1 || slowest[0].Runs != 2 || !strings.HasSuffix(slowest[0].Summary, want) || filepath.Base(slowest[0].Trace) != "a-09.pb" {
		t.Errorf("got %+v", slowest)
	}
	runCapture(t, "analyze", "none").expect(t, exitOK, "Nothing sets them apart")
}

func TestUnlikeRunsStayApartAndBudgetsHoldOnEachModel(t *testing.T) {
	t.Chdir(t.TempDir())
	saveLocked(t, "farm", "quick", 3, 20, always(0))
	saveLocked(t, "farm", "slow", 3, 400, always(0))
	runCapture(t, "analyze", "farm", "--budget", "startup.duration_ms=800").expect(t, exitOK, "The gate passed: 2 checks")
	runCapture(t, "analyze", "farm", "--budget", "startup.duration_ms=600").expect(t, exitCheckFailed, "FAIL acme slow: startup.duration_ms is 701 ms")
	runCapture(t, "analyze", "farm", "--budget", "section.Fonts.load.max_ms=100").expect(t, exitCheckFailed, "PASS acme quick", "FAIL acme slow")
	runCapture(t, "analyze", "farm", "--budget", "frames.p90_ms=16").expect(t, exitCheckFailed, "measured in 0 of 3 runs", "`capture --app com.example`")
	for i := range 4 {
		writeFile(t, fmt.Sprintf("farm/lost%d.pb", i), "")
	}
	runCapture(t, "analyze", "farm", "--budget", "startup.duration_ms=800").expect(t, exitCheckFailed, "only 6 of 10 runs can be used")

	scroll, _ := os.ReadFile(scrollTrace(t))
	writeFile(t, "farm/scroll.pb", string(scroll))
	writeFile(t, "farm/scroll-copy.pb", string(scroll))
	got := analyzeJSON(t, "farm", "--app", scene.App)
	if len(got.Groups) != 2 || got.Groups[0].Name != "com.example, cold launch" || got.Groups[1].Runs != 2 || !strings.Contains(fmt.Sprint(got.Warnings), "copies") {
		t.Errorf("got %+v, %v", got.Groups, got.Warnings)
	}
}

func TestManifestsFromManyHostsMergeWithoutTheirTraces(t *testing.T) {
	dir := t.TempDir()
	for _, model := range []string{"Pixel 8", "Galaxy A15"} {
		lab := simtest.Start(t, simulator.DeviceSpec{Model: model, Serial: model[:1] + "1", SmallTrace: true}, simulator.DeviceSpec{Model: model, Serial: model[:1] + "2", SmallTrace: true})
		got := runCapture(t, "--server", lab.Addr(), "--all", "-a", "com.example", "--launch", "cold", "-o", filepath.Join(dir, model)).expect(t, exitOK)
		if _, end, _ := strings.Cut(got.stdout, "Saved 2 of 2"); !strings.Contains(end, "went to Analytics.init") {
			t.Errorf("the capture does not end with its causes:\n%s", got.stdout)
		}
	}
	describe := func(s summary.Summary) (lines []string) {
		for _, c := range s.Causes {
			lines = append(lines, fmt.Sprint(c.Cause, c.Phrase, c.Route, c.Runs, c.Cost, c.ByModel, c.Example.Trace, c.Example.Finding))
		}
		return lines
	}
	fresh := analyzeJSON(t, dir)
	traces, _ := results.TraceFiles(dir)
	for _, path := range traces {
		_ = os.Remove(path)
	}
	kept := analyzeJSON(t, dir)
	scene.Equal(t, "the causes", describe(kept), describe(fresh))
	if kept.Runs != 4 || len(kept.Groups) != 1 || len(kept.Causes[0].Models) != 2 || !kept.Causes[0].Example.IsGone || kept.Groups[0].Start.Time != fresh.Groups[0].Start.Time {
		t.Errorf("got %+v", kept)
	}
}

func TestAFolderWithoutDiagnosesStillOpens(t *testing.T) {
	dir := t.TempDir()
	saveResults(t, dir, 3, 400, "verify")
	runCapture(t, "analyze", dir).expect(t, exitOK, "went to Database.open", "run 4 on A1: device offline")
	traces, _ := results.TraceFiles(dir)
	for _, path := range traces {
		_ = os.Remove(path)
	}
	got := runCapture(t, "analyze", dir, "--budget", "startup.duration_ms=800").expect(t, exitOK, "No cause is known of 3 runs", "startup.duration_ms 702 ms")
	if strings.Contains(got.stdout, "No run has a delay") {
		t.Errorf("it gives an all-clear:\n%s", got.stdout)
	}
}

// Db.vacuum takes as long in both builds, so no table of self times names it.
func TestARegressionComesWithItsCause(t *testing.T) {
	t.Chdir(t.TempDir())
	// One disturbed run, and a change too small to matter, must not be blamed.
	saveLocked(t, "history/1", "a", 8, 50, always(0))
	saveLocked(t, "history/2", "a", 8, 57, always(97))
	writeFile(t, "history/2/a-08.pb", string(scene.LockedStart("a", 900, 97).Bytes()))
	const why = " ms slower: 97.0 ms more waiting for the lock in Cache.put (Cache.java:12) held by sync-1 in Db.vacuum."
	for command, want := range map[string]string{
		"compare history/1 history/2":                                     `^Worse in \d+ metrics, and better in 0.\n\n- The start is 10\d`,
		"compare history/1 history/2 --fail-over startup.duration_ms=50%": `^The gate passed: 1 check.\n\n- The start is 10\d`,
		"compare history/1 history/2 --fail-over 5% --format markdown":    `^\*\*The gate failed: .*\*\*\n\n- The start is 10\d`,
		"compare history/1/a-00.pb history/2/a-00.pb":                     `^There are too few runs .*\n\n- The start is 104`,
		"trend history":                   `^Worse at 2: startup.duration_ms went from .*\n\n- The start is 10\d`,
		"trend history --format markdown": `^\*\*Worse at 2:\*\* .*\n\n- The start is 10\d`,
	} {
		if got := runCapture(t, strings.Fields(command)...); !regexp.MustCompile(want + regexp.QuoteMeta(why)).MatchString(got.stdout) {
			t.Errorf("%s printed:\n%s%s", command, got.stdout, got.stderr)
		}
	}
	runCapture(t, "compare", "history/2", "history/1").expect(t, exitOK, "Better in", "ms faster: 97.0 ms less waiting for the lock")
	runCapture(t, "compare", "history/1", "history/2", "--fail-over", "5%", "--html", "gate.html", "--junit", "gate.xml").expect(t, exitCheckFailed)
	runCapture(t, "trend", "history", "--html", "trend.html").expect(t, exitOK)
	for _, file := range []string{"gate.html", "gate.xml", "trend.html"} {
		text, _ := os.ReadFile(file)
		if at := strings.Index(string(text), why); at < 0 || strings.Contains(string(text[:at]), "<table") {
			t.Errorf("%s does not lead with the cause", file)
		}
	}
	part := decode[compare.Result](t, runCapture(t, "compare", "history/1", "history/2", "--json")).Groups[0].Causes[0].Parts[0]
	if part.Cause.Name != "Db.vacuum" || part.Base != 0 || part.Change != 97*scene.Ms {
		t.Errorf("got %+v", part)
	}
}

func TestEqualBuildsHaveNoCauseAndTwoRunsNoTrend(t *testing.T) {
	t.Chdir(t.TempDir())
	saveLocked(t, "even/1", "a", 6, 50, always(10))
	saveLocked(t, "even/2", "a", 6, 50.5, always(10))
	if got := runCapture(t, "compare", "even/1", "even/2"); !strings.HasPrefix(got.stdout, "No metric is significantly better or worse.\n\nBase:") {
		t.Errorf("got %s", got.stdout)
	}
	runCapture(t, "trend", "even").expect(t, exitOK, "No metric stepped.")
	saveLocked(t, "few/1", "a", 1, 50, always(0))
	saveLocked(t, "few/2", "a", 1, 50, always(100))
	if got := runCapture(t, "trend", "few").expect(t, exitOK, "too few builds and runs"); strings.Contains(got.stdout, "No step") {
		t.Errorf("got %s", got.stdout)
	}
}
