package report_test

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/report"
	"github.com/capture/capture/internal/diagnose/topics/gc"
	"github.com/capture/capture/internal/diagnose/topics/gpu"
	"github.com/capture/capture/internal/render/doc"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/browsertest"
	"github.com/capture/capture/internal/testkit/scene"
	"github.com/capture/capture/internal/testkit/testenv"
)

// appWithEverything adds a growing heap, a collection and call stacks to slowApp.
func appWithEverything(t *testing.T, suffix string) *analysis.Report {
	t.Helper()
	g := slowApp(suffix)
	at := func(millis int64) int64 { return 100*tracegen.Sec + millis*tracegen.Ms }
	main := g.Process(100, "com.example")
	main.Thread(103, "HeapTaskDaemon").Slice(at(2000), 250*tracegen.Ms, "Background concurrent copying GC")
	profiler := g.Profiler(100)
	for i := range int64(10) {
		main.Counter(at(1000+200*i), "Heap size (KB)", 8000+1000*(i%6))
		main.RSS(at(1001+200*i), tracegen.RSSAnon, (40+i)<<20)
		profiler.Sample(at(1000+10*i), main, tracegen.Stack{"main", "draw" + suffix})
	}
	g.GPUFrequency(at(1500), 600_000)
	g.RailEnergy(at(2500), 600_000)
	return scene.AnalyzeBytes(t, g.Bytes(), analysis.Options{Path: "/home/private/trace.pb"})
}

func htmlOf(t *testing.T, r *analysis.Report, links ...string) []byte {
	t.Helper()
	var page bytes.Buffer
	if err := report.HTML(&page, r, links); err != nil {
		t.Fatal(err)
	}
	return page.Bytes()
}

func TestHTMLHasEveryFigureOfTheText(t *testing.T) {
	r := appWithEverything(t, "")
	page := html.UnescapeString(string(htmlOf(t, r)))
	text := textOf(t, r, report.TextOptions{Verbose: true, Screen: doc.Screen{Width: 1000}})
	figures := regexp.MustCompile(`\d[\d.,]*( ms| s\b| MB| MHz| mW|%)`).FindAllString(text, -1)
	if len(figures) < 100 {
		t.Fatalf("only %d figures in:\n%s", len(figures), text)
	}
	for _, finding := range r.Findings {
		figures = append(append(figures, finding.Summary), finding.Causes...)
	}
	for _, figure := range figures {
		if !strings.Contains(page, figure) {
			t.Errorf("the page lacks %q", figure)
		}
	}
	if strings.Contains(page, "/home/private") || strings.Contains(page, "ZgotmplZ") {
		t.Error("the page has the trace's folder, or a value that the template refused")
	}
}

func TestHTMLHasOnlyTopicsWithData(t *testing.T) {
	g := tracegen.New()
	g.System(tracegen.System{SDK: 34, Fingerprint: "capture/simulator/x:14/A/1:user/keys"})
	g.Process(100, "com.example").Run(tracegen.Sec, tracegen.Sec, 0, tracegen.Sleeping)
	page := string(htmlOf(t, scene.AnalyzeBytes(t, g.Bytes(), analysis.Options{})))
	for fragment, want := range map[string]bool{
		`id="cpu"`: true, "Simulated.": true,
		`id="frames"`: false, `id="power"`: false, "flame-frame": false, "Open in Perfetto": false,
	} {
		if strings.Contains(page, fragment) != want {
			t.Errorf("has %s: want %v", fragment, want)
		}
	}
}

func TestHTMLStaysSmall(t *testing.T) {
	r := appWithEverything(t, "")
	collected := analysis.ResultOf[*gc.Result](r)
	process := collected.Processes[0]
	collection := process.Collections[0]
	collection.Collector = strings.Repeat("<", 300)
	process.Collections = slices.Repeat([]gc.Collection{collection}, 1000)
	collected.Processes = slices.Repeat([]gc.Process{process}, 4)
	if page := htmlOf(t, r); len(page) > 2e6 || !bytes.Contains(page, []byte("more are left out")) {
		t.Errorf("the page has %d bytes, or hides that rows were cut", len(page))
	}
}

func TestHTMLChartsSurviveOddValues(t *testing.T) {
	r := appWithEverything(t, "")
	for _, value := range []float64{math.NaN(), math.Inf(1), -5, 1e-320, math.MaxFloat64, 1e200} {
		analysis.ResultOf[*gpu.Result](r).FrequencySeries.Points[0].Value = value
		if page := htmlOf(t, r); bytes.Contains(page, []byte("NaN")) || bytes.Contains(page, []byte("ZgotmplZ")) {
			t.Errorf("%g breaks the page", value)
		}
	}
}

func TestHTMLInABrowser(t *testing.T) {
	const hostile = `</script><img src=x onerror="window.broken=1">'{{.}}`
	page := browsertest.New(t)
	page.OpenHTML(htmlOf(t, appWithEverything(t, hostile), "http://127.0.0.1:1/view?finding=1"))
	page.WaitFor(`document.querySelector(".flame-frame")`)
	text := func(expression string) string { return browsertest.Eval[string](page, expression) }
	count := page.Count

	// Names stay text.
	if count("img") > 0 || text("typeof window.broken") != "undefined" {
		t.Error("a name became markup")
	}
	for _, topic := range []string{"findings", "startup", "cpu", "stacks", "power"} {
		if !strings.Contains(text(fmt.Sprintf("document.getElementById(%q).innerText", topic)), "</script><img src=x") {
			t.Errorf("%s does not show the name", topic)
		}
	}

	// Each figure is drawn.
	for _, selector := range []string{"#frames .stems.alarm", "#frames summary .bar .sleeping", "#startup .bar .io", "#cpu .rows .running",
		"#memory .band", "#gpu .steps", "#power .steps", `#finding-1 a[href$="finding=1"]`} {
		if count(selector) == 0 {
			t.Errorf("nothing matches %s", selector)
		}
	}

	// Tables sort by value.
	const cells = `[...document.querySelector("#cpu table").tBodies[0].rows].map((row) => row.cells[0])`
	text(cells + `.forEach((cell, i) => { cell.textContent = ["900 ms", "10.5 s"][i]; }) ?? ""`)
	for _, want := range []string{"10.5 s,900 ms", "900 ms,10.5 s"} {
		page.Click("#cpu th")
		if got := text(cells + `.map((cell) => cell.textContent).join()`); got != want {
			t.Errorf("the order is %s, want %s", got, want)
		}
	}

	// The pointer reads a chart.
	page.Hover(page.Find("#memory .band", 0.5))
	page.WaitFor(`/MB\nGC #1 .*250/.test(document.querySelector(".reading .readout")?.textContent)`)

	// Dark follows the system and the switch.
	const background = "getComputedStyle(document.body).backgroundColor"
	page.SetDark(false)
	light := text(background)
	page.SetDark(true)
	dark := text(background)
	page.Click("#theme")
	if switched := text(background); dark == light || switched != light {
		t.Errorf("light %s, dark %s, switched %s", light, dark, switched)
	}

	page.ExpectSelfContained()
}

func TestHTMLOfPublicTraces(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "traces"), "*.pftrace"))
	paths = testenv.Sample(t, paths, 2)
	page := browsertest.New(t)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		page.OpenHTML(htmlOf(t, scene.AnalyzeBytes(t, data, analysis.Options{})))
		page.ExpectNothingCutOff(path + " at a desk")
		page.BePhone()
		page.ExpectNothingCutOff(path + " on a phone")
		page.Do(chromedp.EmulateViewport(1280, 900))
	}
	if len(page.Errors()) > 0 || len(page.Requests()) != len(paths) {
		t.Errorf("errors %q, requests %q", page.Errors(), page.Requests())
	}
}
