package report_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	json "github.com/go-json-experiment/json/v1"
	"github.com/google/go-cmp/cmp"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/report"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/render/doc"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
	"github.com/capture/capture/internal/testkit/testenv"
	"github.com/capture/capture/verdict"
)

var rewrite = flag.Bool("update", false, "rewrite the golden files in testdata")

// slowApp is a trace of an app with a slow start, a frame that waits for a lock, a slow binder call
// and a crash. Every name that an app chooses ends with suffix.
func slowApp(suffix string) *tracegen.Trace {
	const ms = tracegen.Ms
	at := func(millis int64) int64 { return 100*tracegen.Sec + millis*ms }
	g := tracegen.New()
	g.System(tracegen.System{SDK: 34, Fingerprint: "acme/phone" + suffix + "/phone:14/A1/1:user/release-keys"})
	main, system := g.Process(100, "com.example"), g.Process(50, "system_server")
	render, worker, server := main.Thread(101, "RenderThread"), main.Thread(102, "worker"+suffix), system.Thread(51, "binder:50_1")
	system.Launch(at(0), 900*ms, 34, "com.example", "cold")
	main.Slice(at(100), 700*ms, "bindApplication")
	main.Slice(at(150), 600*ms, "Database.open"+suffix)
	main.Run(at(50), 150*ms, 0, tracegen.Uninterruptible)
	main.Blocked(at(600), true, "")
	main.Run(at(700), 200*ms, 0, tracegen.Sleeping)
	for i := range int64(20) {
		start, dur, jank := at(850+100*i), int64(8*ms), tracegen.JankNone
		if i == 10 {
			dur, jank = 80*ms, tracegen.JankApp
		}
		main.Slice(start, dur-2*ms, fmt.Sprint("Choreographer#doFrame ", 1+i))
		render.Slice(start+dur-2*ms, 2*ms, fmt.Sprint("DrawFrames ", 1+i))
		render.Run(start+dur-2*ms, 2*ms, 1, tracegen.Sleeping)
		g.Frame(tracegen.Frame{PID: 100, Token: 1 + i, Start: start, Dur: dur, Budget: 16 * ms, Jank: jank})
	}
	main.Run(at(1850), 5*ms, 0, tracegen.Sleeping)
	main.Slice(at(1855), 70*ms, "monitor contention with owner worker (102) at void com.example.Cache.load"+suffix+
		"()(Cache.java:12) waiters=0 blocking from int com.example.Cache.size()(Cache.java:40)")
	worker.Wake(at(1925), main)
	main.Run(at(1925), 3*ms, 0, tracegen.Sleeping)
	worker.Slice(at(1800), 130*ms, "decode"+suffix)
	worker.Run(at(1800), 130*ms, 2, tracegen.Sleeping)
	main.Binder(at(2900), 30*ms, server)
	server.Slice(at(2901), 28*ms, "AIDL::java::IPackageManager::getPackageInfo::server")
	server.Run(at(2900), 30*ms, 3, tracegen.Sleeping)
	main.Log(at(3000), tracegen.LogCrash, tracegen.Error, "AndroidRuntime", "FATAL EXCEPTION: main\nProcess: com.example, PID: 100\njava.lang.Error: oops"+suffix)
	g.ProcessStats(at(1000), tracegen.Memory{PID: 100, AnonKB: 40_000, FileKB: 60_000})
	g.CPUFrequency(at(0), 0, 600_000)
	g.CPUFrequency(at(1000), 0, 1_800_000)
	g.GPUFrequency(at(0), 300_000)
	g.Rails(at(0), "PANEL"+suffix)
	g.RailEnergy(at(0), 0)
	g.RailEnergy(at(2000), 400_000)
	return g
}

func textOf(t *testing.T, r *analysis.Report, o report.TextOptions) string {
	t.Helper()
	var text strings.Builder
	if err := report.Text(&text, r, o); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestGoldenReports(t *testing.T) {
	r := scene.AnalyzeBytes(t, slowApp("").Bytes(), analysis.Options{Path: "trace.pb", Judged: &verdict.Verdict{Status: verdict.Good}})
	var document strings.Builder
	if err := report.JSON(&document, r, nil); err != nil {
		t.Fatal(err)
	}
	var markdown strings.Builder
	if err := report.Markdown(&markdown, r, false); err != nil {
		t.Fatal(err)
	}
	for name, got := range map[string]string{
		"short.txt":   textOf(t, r, report.TextOptions{}),
		"verbose.txt": textOf(t, r, report.TextOptions{Verbose: true}),
		"report.json": document.String(),
		"short.md":    markdown.String(),
	} {
		path := filepath.Join("testdata", name)
		if *rewrite {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(path)
		if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
			t.Errorf("%s differs; if that is meant, run go test -update. %v\n%s", path, err, diff)
		}
	}
}

func TestNamesCannotDriveTheTerminal(t *testing.T) {
	const attack = "\x1b]0;x\x07\r\u009b2J\u202e%s"
	r := scene.AnalyzeBytes(t, slowApp(attack).Bytes(), analysis.Options{Path: attack, Judged: &verdict.Verdict{
		Status: verdict.Incomplete, Problems: []verdict.Problem{{Message: attack}}, Notes: []string{attack}, DeviceLog: []string{attack},
	}})
	for _, verbose := range []bool{false, true} {
		text := textOf(t, r, report.TextOptions{Verbose: verbose})
		if i := strings.IndexFunc(text, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }); i >= 0 {
			t.Errorf("a control character got through: %q", text[max(0, i-40):i+1])
		}
		if !strings.Contains(text, `Database.open\x1b]0;x`) || strings.Contains(text, "%!") {
			t.Errorf("the name is not shown as it was written:\n%s", text)
		}
	}
}

func TestColorChangesNothingElse(t *testing.T) {
	r := scene.AnalyzeBytes(t, slowApp("").Bytes(), analysis.Options{})
	colored := textOf(t, r, report.TextOptions{Screen: doc.Screen{Color: true}})
	parts := strings.Split(colored, "\x1b[")
	for i := 1; i < len(parts); i++ {
		_, parts[i], _ = strings.Cut(parts[i], "m")
	}
	if diff := cmp.Diff(textOf(t, r, report.TextOptions{}), strings.Join(parts, "")); diff != "" || len(parts) == 1 {
		t.Errorf("%d escapes; without them:\n%s", len(parts)-1, diff)
	}
}

func TestASimulatedTraceSaysSo(t *testing.T) {
	g := tracegen.New()
	g.System(tracegen.System{Fingerprint: "capture/simulator/phone:14/A1/1:user/release-keys"})
	if text := textOf(t, scene.AnalyzeBytes(t, g.Bytes(), analysis.Options{}), report.TextOptions{}); !strings.Contains(text, "describe no real device") {
		t.Error(text)
	}
}

func TestOnlyGivesItsTopicsInFullOrSaysWhyNot(t *testing.T) {
	r := scene.AnalyzeBytes(t, slowApp("").Bytes(), analysis.Options{Only: []analysis.TopicName{"frames", "stacks"}})
	text := textOf(t, r, report.TextOptions{})
	for want, present := range map[string]bool{"From its vsync": true, "stacks: the trace has no": true, "Startup": false, "Metrics": false} {
		if strings.Contains(text, want) != present {
			t.Errorf("%q should be present: %t\n%s", want, present, text)
		}
	}
}

func TestJSONKeysNameTheirUnits(t *testing.T) {
	var document bytes.Buffer
	if err := report.JSON(&document, scene.AnalyzeBytes(t, slowApp("").Bytes(), analysis.Options{}), []int{3, 4}); err != nil {
		t.Fatal(err)
	}
	var got struct {
		Version int   `json:"schema_version"`
		Codes   []int `json:"exit_codes"`
		Startup struct {
			Launches []struct {
				Millis float64 `json:"duration_ms"`
				Nanos  int64   `json:"ts_ns"`
			}
		}
	}
	if err := json.Unmarshal(document.Bytes(), &got); err != nil {
		t.Fatal(err)
	}
	if text := fmt.Sprint(got); text != "{1 [3 4] {[{900 100000000000}]}}" {
		t.Error(text)
	}
}

func TestPublicTracesFitAScreen(t *testing.T) {
	for _, path := range testenv.Traces(t) {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(textOf(t, scene.AnalyzeBytes(t, data, analysis.Options{}), report.TextOptions{}), "\n")
		if len(lines) > 60 {
			t.Errorf("%s takes %d lines", filepath.Base(path), len(lines))
		}
		for _, line := range lines {
			if utf8.RuneCountInString(line) > 100 {
				t.Errorf("%s has too long a line: %s", filepath.Base(path), line)
			}
		}
	}
}

// FuzzReport checks that whatever the reader accepts can be analysed and shown.
func FuzzReport(f *testing.F) {
	f.Add(slowApp("").Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		loaded, err := ingest.Read(t.Context(), bytes.NewReader(data), topics.All().LoadOptions(analysis.Options{}))
		if err != nil {
			return
		}
		r := scene.Analyze(t, loaded, analysis.Options{})
		text := textOf(t, r, report.TextOptions{Verbose: true})
		if err := errors.Join(report.JSON(io.Discard, r, nil), report.HTML(io.Discard, r, nil)); err != nil || strings.Contains(text, "capture has a bug") {
			t.Error(err, text)
		}
	})
}
