package main

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"testing"

	json "github.com/go-json-experiment/json/v1"
	"mvdan.cc/sh/v3/shell"

	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/explore/explain"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/browsertest"
	"github.com/capture/capture/internal/testkit/scene"
	"github.com/capture/capture/verdict"
)

// scrollTrace has 40 frames. Each binds a row, which in two of them decodes a photo, once behind a worker.
func scrollTrace(t *testing.T) string {
	s := scene.New(34)
	for i := range 40 {
		from, to, jank := float64(1000+100*i), float64(1010+100*i), tracegen.JankNone
		switch i {
		case 10:
			to, jank = from+60, tracegen.JankApp
			scene.Slice(s.Main, from+2, from+52, "Photo.decode")
			scene.Run(s.Main, from, to-2)
		case 20:
			to, jank = from+90, tracegen.JankApp
			scene.Slice(s.Main, from+2, from+82, "Photo.decode")
			scene.Run(s.Main, from, from+2)
			scene.Work(s.Worker, from+2, from+82, "Disk.read")
			scene.Wake(s.Worker, from+82, s.Main)
			scene.Run(s.Main, from+82, to-2)
		default:
			scene.Run(s.Main, from, to-2)
		}
		scene.Slice(s.Main, from+1, to-5, "Row.bind")
		s.Frame(int64(i+1), from, to, jank)
	}
	scene.Work(s.Thread(104, "pool-1-thread-1"), 100, 130, "Row.prefetch")
	scene.Work(s.Thread(105, "pool-1-thread-2"), 100, 110, "Row.prefetch")
	scene.Work(s.Server, 100, 120, "Row.bind")
	return s.File(t)
}

func decode[T any](t *testing.T, got seen) (document T) {
	t.Helper()
	if err := json.Unmarshal([]byte(got.stdout), &document); err != nil {
		t.Fatalf("%v in:\n%s%s", err, got.stdout, got.stderr)
	}
	return document
}

func explainJSON(t *testing.T, path string, flags ...string) explain.Document {
	t.Helper()
	return decode[explain.Document](t, runCapture(t, append([]string{"explain", path, "--json"}, flags...)...).expect(t, exitOK))
}

func TestExplainGivesTheTreeOfEachSubject(t *testing.T) {
	path := scrollTrace(t)
	const bind, doFrame = "Row.bind > ", "Choreographer#doFrame > "
	waited := scene.Shares{
		doFrame + "running": 4, doFrame + bind + "running": 4, "DrawFrames > running": 2,
		doFrame + bind + "Photo.decode > thread@worker > Disk.read > running": 80,
	}
	for flags, want := range map[string]scene.Shares{
		"--finding 1": waited, "": waited, "--frame 3s": waited, "--frame 3.05s": waited, "--frame 103000000000": waited,
		"--slice Photo.decode":                    {"running": 50, "thread@worker > Disk.read > running": 80},
		"--slice Photo.* --to 2.5s":               {"running": 50},
		"--slice Row.bind --depth 1":              {"running": 38*4 + 4 + 4, "Photo.decode": 130},
		"--slice Row.prefetch":                    {"running": 40},
		"--slice Row.prefetch --thread 105":       {"running": 10},
		"--thread WORKER --from 3.002s --to 3.1s": {"idle": 18, "Disk.read > running": 80},
		"--from 3.01s --to 3.02s":                 {doFrame + bind + "Photo.decode > thread@worker > Disk.read > running": 10},
		"--thread main --during Disk.read":        {doFrame + bind + "Photo.decode > thread@worker > Disk.read > running": 80},
	} {
		got := explainJSON(t, path, append(strings.Fields(flags), "--app", scene.App)...)
		scene.Equal(t, flags, scene.SharesOf(got.Tree), want)
	}
}

func TestAFrameIsSetAgainstTheSmoothOnes(t *testing.T) {
	path := scrollTrace(t)
	if got := explainJSON(t, path, "--frame", "2s"); got.Smooth.Time != 10*scene.Ms || got.Cause.Name != "Photo.decode" || got.Advice == "" {
		t.Errorf("got %+v", got)
	}
	if smooth := explainJSON(t, path, "--frame", "1s"); smooth.Tree.Time != 10*scene.Ms || smooth.Advice != "" {
		t.Errorf("of a frame in good time, got %+v", smooth)
	}
	text := runCapture(t, "explain", path, "--frame", "2s").expect(t, exitOK).stdout
	for _, line := range []string{`time +smooth +share +count`, `54.0 ms +4.0 ms +90% +1 +Row.bind`, `50.0 ms +- +83% +1 +Photo.decode, running  <- the cause`} {
		if !regexp.MustCompile(line).MatchString(text) {
			t.Errorf("no line is %s:\n%s", line, text)
		}
	}
}

// follow runs the command that an output ends with.
func follow(t *testing.T, got seen) seen {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(got.stdout), "\n")
	_, command, _ := strings.Cut(lines[len(lines)-1], ": capture ")
	words, err := shell.Fields(command, nil)
	if err != nil || len(words) == 0 {
		t.Fatalf("it ends with no command (%v):\n%s", err, got.stdout)
	}
	return runCapture(t, words...)
}

func TestTheCommandsThatAreSuggestedWork(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("they are quoted for another shell")
	}
	data, _ := os.ReadFile(scrollTrace(t))
	t.Chdir(t.TempDir())
	const path = "-it's $(a) trace.pb"
	writeFile(t, path, string(data))
	follow(t, runCapture(t, "analyze", "--", path)).expect(t, exitOK, "(89%) went to Disk.read")
	follow(t, runCapture(t, "analyze", "--to", "2.5s", "--only", "frames", "--budget", "frames.count=99", "--", path)).
		expect(t, exitOK, "(83%) went to Photo.decode")
	merged := runCapture(t, "explain", "--slice", "Photo.decode", "--", path).expect(t, exitOK, "130 ms in 2 occasions", "The worst, at 3.002 s, took 80.0 ms")
	follow(t, merged).expect(t, exitOK, "Photo.decode of com.example at 3.002 s took 80.0 ms")
}

func TestExplainOffersCandidates(t *testing.T) {
	path := scrollTrace(t)
	for flags, wants := range map[string][]string{
		"--slice Photo.decod":       {"nearest", "--slice Photo.decode"},
		"--slice Nothing":           {"took longest", "--slice Row.bind"},
		"--slice Row.*":             {"matches several", "--slice Row.prefetch --app com.example", "40.0 ms in 2 occasions"},
		"--slice Row.bind":          {"--app com.example", "--app system_server"},
		"--slice Disk.read --to 1s": {"the first is at 3.002 s"},
		"--thread pool-*":           {"2 threads", "--thread 104  pool-1-thread-1 of com.example, which ran for 30.0 ms", "--thread 105"},
		"--thread wroker":           {"nearest", "--thread 102"},
		"--thread 999":              {"ran most", "--thread 100"},
		"--frame 500ms":             {"no frame was under way", "--frame 1s", "--frame 3s", "90.0 ms, janky"},
		"--finding 9":               {"has 2 findings", "--finding 2"},
		"--finding 1 --slice x":     {"contradict"},
		"--from 20s":                {"past the end"},
		"--depth 0":                 {"at least 1"},
	} {
		if got := runCapture(t, append([]string{"explain", path}, strings.Fields(flags)...)...).expect(t, exitUsage, wants...); got.stdout != "" {
			t.Errorf("%s printed %s", flags, got.stdout)
		}
	}
	runCapture(t, "explain", path, "--app", "com.absent", "--thread", "102").expect(t, exitBadTrace, "The trace is bad")
}

func TestATreeFitsAScreenUnlessADepthIsGiven(t *testing.T) {
	s := scene.New(34)
	scene.Run(s.Main, 100, 1100)
	for depth := range 60 {
		scene.Slice(s.Main, 100+float64(depth)/100, 1100-float64(depth)/100, "Layer."+strings.Repeat("x", depth+1))
	}
	for i := range 70 {
		scene.Slice(s.Main, float64(101+10*i), float64(110+10*i), fmt.Sprintf("Step.%c%c", 'a'+i/26, 'a'+i%26))
	}
	scene.Slice(s.Main, 810, 1090, "Heavy.work")
	path := s.File(t)
	short := runCapture(t, "explain", path, "--app", scene.App).expect(t, exitOK, "… 59 slices …", "Heavy.work, running", "--depth 62 shows all")
	deep := runCapture(t, "explain", path, "--app", scene.App, "--depth", "62").expect(t, exitOK, "Step.cr")
	if lines := strings.Count(short.stdout, "\n"); lines > 50 || strings.Count(deep.stdout, "\n") < 130 {
		t.Errorf("%d lines:\n%s\nand with --depth:\n%s", lines, short.stdout, deep.stdout)
	}
}

func TestAWaitOutsideAnySliceIsFollowedWhileAFrameIsDue(t *testing.T) {
	s := scene.New(34)
	s.Trace.Frame(tracegen.Frame{PID: 100, Token: 1, Start: scene.At(1000), Dur: 210 * tracegen.Ms, Budget: 16 * tracegen.Ms, Jank: tracegen.JankApp})
	scene.Run(s.Main, 890, 900)
	scene.Work(s.Worker, 900, 1200, "Feed.sort")
	scene.Wake(s.Worker, 1200, s.Main)
	scene.Work(s.Main, 1200, 1208, "Choreographer#doFrame 1")
	scene.Work(s.Render, 1208, 1210, "DrawFrames 1")
	path := s.File(t)
	scene.Equal(t, "the tree", scene.SharesOf(explainJSON(t, path, "--from", "950ms", "--to", "1.1s").Tree),
		scene.Shares{"idle": 50, "thread@worker > Feed.sort > running": 100})
	const sql = "SELECT kind, p.name, p.dur FROM thread t, capture_path(t.utid, 100950000000, 150000000) p WHERE tid = 100"
	runCapture(t, "query", path, sql, "--format", "csv").expect(t, exitOK, "idle,,50000000\nrunning,Feed.sort,100000000\n")
}

func TestExplainWritesAPageWithTheTimelineAndTheTree(t *testing.T) {
	file := filepath.Join(t.TempDir(), "frame.html")
	s := scene.New(34)
	const hostile = "<img src=x onerror=alert(1)>\x1b[2J"
	scene.Work(s.Main, 100, 400, hostile)
	got := runCapture(t, "explain", s.File(t), "--slice", "<img*", "--html", file).expect(t, exitOK, `\x1b[2J`)
	html, _ := os.ReadFile(file)
	if strings.Contains(got.stdout, "\x1b") || strings.Contains(string(html), "<img") || strings.Contains(string(html), filepath.Dir(file)) {
		t.Errorf("the slice's name is live, or the page has a folder:\n%s", got.stdout)
	}
	runCapture(t, "explain", scrollTrace(t), "--frame", "3s", "--html", file).expect(t, exitOK)
	html, _ = os.ReadFile(file)
	p := browsertest.New(t)
	p.OpenHTML(html)
	p.WaitFor(`document.querySelector(".timeline .row") !== null`)
	if lanes, cause := p.Text(".timeline"), p.Text(".tree .cause"); !strings.Contains(lanes, "worker (102)") || !strings.Contains(cause, "Disk.read") {
		t.Errorf("the timeline has %q, and the cause is %q", lanes, cause)
	}
	p.BePhone()
	p.ExpectNothingCutOff("the explanation")
	p.ExpectSelfContained()
}

func TestAFindingThatIsNoDelayHasNoTree(t *testing.T) {
	s := scene.New(34)
	for i := range int64(10) {
		s.ProcessStats(scene.At(float64(1000*i)), tracegen.Memory{PID: 100, AnonKB: 100_000 + 50_000*i})
	}
	got := explainJSON(t, s.File(t), "--app", scene.App)
	if got.Tree != nil || got.NotMeasured["tree"] == "" || !strings.Contains(got.Summary, "grew") {
		t.Errorf("got %+v", got)
	}
	runCapture(t, "explain", s.File(t), "--app", scene.App).expect(t, exitOK, "peak RSS")
}

func TestOnlyFindingsIsSmallWhateverTheTraceHolds(t *testing.T) {
	s := scene.New(34)
	for i := range 30 {
		from := float64(100 + 300*i)
		scene.Run(s.Main, from, from+200)
		for depth := range 12 {
			scene.Slice(s.Main, from+1+float64(depth)/10, from+190-float64(depth)/10, fmt.Sprintf("com.example.feature.Screen%c%c.load%s", 'a'+i/26, 'a'+i%26, strings.Repeat("More", depth)))
		}
		if i%2 == 0 {
			s.Frame(int64(i+1), from, from+200, tracegen.JankApp)
		}
	}
	type document struct {
		Verdict  verdict.Verdict
		Findings []finding.Finding
		LeftOut  int `json:"findings_left_out"`
		Metrics  metric.Values
		Frames   *struct{}
	}
	path := s.File(t)
	brief := runCapture(t, "analyze", path, "--json", "--only", "findings", "--app", scene.App).expect(t, exitOK)
	got, whole := decode[document](t, brief), decode[document](t, runCapture(t, "analyze", path, "--json", "--app", scene.App))
	if len(brief.stdout) >= 20_000 || got.Frames != nil || len(got.Findings)+got.LeftOut != len(whole.Findings) || len(whole.Findings) < 15 {
		t.Errorf("%d bytes, with %d and %d of %d findings", len(brief.stdout), len(got.Findings), got.LeftOut, len(whole.Findings))
	}
	scene.Equal(t, "the verdict and the metrics", document{Verdict: got.Verdict, Metrics: got.Metrics}, document{Verdict: whole.Verdict, Metrics: whole.Metrics})
	if !reflect.DeepEqual(got.Findings[0].Cause, whole.Findings[0].Cause) {
		t.Errorf("the first cause is %+v, not %+v", got.Findings[0].Cause, whole.Findings[0].Cause)
	}
	if both := decode[document](t, runCapture(t, "analyze", path, "--json", "--only", "findings,frames")); both.Frames == nil {
		t.Error("the topic that was named is gone")
	}
}

func TestSQLJoinsTheDiagnosis(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "runs/a.pb", string(scene.LockedStart("a", 20, 0).Bytes()))
	writeFile(t, "runs/b.pb", string(scene.LockedStart("a", 20, 140).Bytes()))
	const waits = `SELECT f.id, s.name, t.name, p.wait_kind, ROUND(SUM(p.dur) / 1e6) FROM capture_finding f, capture_path(f.utid, f.ts, f.dur) p
		JOIN slice s ON s.id = p.slice_id JOIN thread t ON t.utid = p.utid WHERE p.hops > 0 GROUP BY 1, 2, 3, 4`
	got := runCapture(t, "query", "runs", waits, "--format", "csv").expect(t, exitOK)
	if _, rows, _ := strings.Cut(got.stdout, "\n"); rows != filepath.Join("runs", "b.pb")+",startup,Db.vacuum,sync-1,lock,140.0\n" {
		t.Errorf("got %s", got.stdout)
	}
	for sql, want := range map[string]string{
		"SELECT number, cause_kind, cause_name, cost, p.name FROM capture_finding JOIN process p USING (upid) WHERE number = 1": "1,running,bindApplication,",
		"SELECT SUM(p.dur) = f.dur FROM capture_finding f, capture_path(f.utid, f.ts, f.dur) p WHERE number = 1":                "\n1\n",
		"SELECT COUNT(*) FROM capture_path(NULL, 1, 2), capture_path(99999, 1, 2), capture_path(1, 5, -7)":                      "\n0\n",
	} {
		runCapture(t, "query", "runs/b.pb", sql, "--format", "csv").expect(t, exitOK, want)
	}
	writeFile(t, "cost.sql", "SELECT COUNT(*) FROM capture_finding WHERE id = 'startup'")
	runCapture(t, "analyze", "runs/b.pb", "--metric", "starts=cost.sql", "--budget", "sql.starts=0").expect(t, exitCheckFailed, "sql.starts is 1")
	runCapture(t, "query", "runs/b.pb", "SELECT * FROM capture_path('main', 1, 2)").expect(t, exitUsage, "three numbers")
	runCapture(t, "query", "runs/b.pb", "SELECT * FROM capture_finding", "--app", "com.absent").expect(t, exitUsage, "it is bad")
	runCapture(t, "query", "runs/b.pb", "SELECT * FROM capture_finding", "--engine", "trace_processor").expect(t, exitUsage, "leave out --engine")
	runCapture(t, "query", "--tables").expect(t, exitOK, "capture_finding\n", "capture_path(utid, ts, dur)")
}

func TestTheMainThreadOfAnAppThatWasStartedAgain(t *testing.T) {
	s := scene.New(34)
	scene.Slice(s.Main, 100, 200, "First.life")
	s.Main.Run(scene.At(100), 100*tracegen.Ms, 0, tracegen.Dead)
	again := s.Process(200, scene.App)
	s.System.Spawn(scene.At(300), again)
	scene.Work(again, 400, 450, "Second.life")
	shares := scene.SharesOf(explainJSON(t, s.File(t), "--thread", "main", "--app", scene.App).Tree)
	if shares["First.life > running"] != 100 || shares["Second.life > running"] != 50 {
		t.Errorf("got %v", shares)
	}
}
