package main

import (
	"testing"

	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/internal/testkit/scene"
)

const verifySQL = "SELECT SUM(dur) / 1e6 FROM slice WHERE name GLOB 'VerifyClass*'"

func TestOwnMetricsInBudgets(t *testing.T) {
	path := launchTrace().File(t)
	t.Chdir(t.TempDir())
	writeFile(t, "verify.sql", verifySQL)
	writeFile(t, "none.sql", "SELECT dur FROM slice WHERE name = 'absent'")
	runCapture(t, "analyze", path, "--budget", "section.bindApplication.sum_ms=500").expect(t, exitCheckFailed, "700 ms, over its budget")
	runCapture(t, "analyze", path, "--metric", "verify_ms=verify.sql", "--budget", "sql.verify_ms=600").expect(t, exitOK, "PASS")
	runCapture(t, "analyze", path, "--metric", "verify_ms=verify.sql", "--budget", "sql.verify_ms=599").expect(t, exitCheckFailed, "FAIL")
	runCapture(t, "analyze", path, "--metric", "n=none.sql", "--budget", "sql.n=1").expect(t, exitCheckFailed, "no row, or NULL")
}

func TestBadQuestions(t *testing.T) {
	path := launchTrace().File(t)
	t.Chdir(t.TempDir())
	writeFile(t, "verify.sql", verifySQL)
	writeFile(t, "two.sql", "SELECT ts, dur FROM slice")
	for want, args := range map[string][]string{
		"--to must be later":      {"--from", "2s", "--to", "1s"},
		"--during is empty":       {"--during", ""},
		`the nearest is "bindApp`: {"--during", "bindAplication"},
		"give NAME=FILE":          {"--metric", "verify.sql"},
		"2 columns":               {"--metric", "n=two.sql"},
		"names n twice":           {"--metric", "n=verify.sql", "--metric", "n=verify.sql"},
		"add --metric n=FILE":     {"--budget", "sql.n=1"},
		"verify.sql":              {"--metric", "n=verify.sql", "--html", "verify.sql"},
	} {
		runCapture(t, append([]string{"analyze", path}, args...)...).expect(t, exitUsage, want)
	}
}

func TestAQuietReportSaysWhatItLookedAt(t *testing.T) {
	s := scene.New(34)
	s.Frame(1, 100, 108, 0)
	runCapture(t, "analyze", s.File(t), "--app", scene.App).expect(t, exitOK, "No findings: nothing stands out in lifecycle, frames", "for startup")
}

func TestOwnMetricsInGates(t *testing.T) {
	t.Chdir(t.TempDir())
	saveStartups(t, "base", 5, 100)
	saveStartups(t, "new", 5, 200)
	writeFile(t, "open.sql", "SELECT dur / 1e6 FROM slice WHERE name = 'Database.open'")
	runCapture(t, "compare", "base", "new", "--fail-over", "section.Database.open.sum_ms=5%").expect(t, exitCheckFailed, "from 102 ms to 202 ms")
	runCapture(t, "compare", "base", "new", "--metric", "open_ms=open.sql", "--fail-over", "sql.open_ms=5%").expect(t, exitCheckFailed, "sql.open_ms went from 102")
	runCapture(t, "compare", "base", "new", "--during", "activityStart", "--section", "Database.open", "--budget", "section.Database.open.count=0").expect(t, exitOK)
}

func TestAManifestKeepsTheQuestionAndItsAnswers(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "one.sql", "SELECT 41 + 1")
	runCapture(t, "--demo", "--app", "com.example", "--time", "1s", "--runs", "1", "-o", "out/", "--during", "bindApplication", "--metric", "n=one.sql").expect(t, exitOK)
	runCapture(t, "compare", "out", "out", "--budget", "sql.n=41").expect(t, exitCheckFailed, "42")
	captures, err := results.Load("out")
	if err != nil || captures[0].Window.During != "bindApplication" {
		t.Errorf("%+v, %v", captures, err)
	}
}

func TestCompareListsASliceThatWentWithTheAppsLast(t *testing.T) {
	before, after := scene.New(34), scene.New(34)
	scene.Slice(before.Main, 100, 400, "warmCache")
	scene.Run(before.Main, 100, 400)
	scene.Run(after.Main, 100, 101)
	runCapture(t, "compare", before.File(t), after.File(t), "--app", scene.App).expect(t, exitOK, "warmCache", "-300")
}

func TestAMetricSaysWhatItsTablesLack(t *testing.T) {
	const unknownPacket = 777
	g := launchTrace()
	g.Packet(1, unknownPacket, nil)
	path := g.File(t)
	t.Chdir(t.TempDir())
	writeFile(t, "verify.sql", verifySQL)
	runCapture(t, "analyze", path, "--metric", "verify_ms=verify.sql").expect(t, exitOK, "warning: sql.verify_ms: ", "field 777 of TracePacket")
}
