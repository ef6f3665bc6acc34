package report_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/browsertest"
	"github.com/capture/capture/internal/testkit/scene"
	"github.com/capture/capture/verdict"
)

func opened(t *testing.T, r *analysis.Report) *browsertest.Page {
	t.Helper()
	page := browsertest.New(t)
	page.OpenHTML(htmlOf(t, r))
	t.Cleanup(func() {
		if errors := page.Errors(); len(errors) > 0 {
			t.Errorf("the console has errors: %q", errors)
		}
	})
	return page
}

func wantText(t *testing.T, page *browsertest.Page, selector string, parts ...string) {
	t.Helper()
	text := page.Text(selector)
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s shows %q, which lacks %q", selector, text, part)
		}
	}
}

func TestAPageGivesNoFalseAllClear(t *testing.T) {
	s := scene.New(34)
	s.ColdStart(34)
	page := opened(t, s.AnalyzeWith(t, analysis.Options{Only: []analysis.TopicName{"cpu"}}))
	wantText(t, page, "#only", "Topics were left out.", "covers cpu")

	healthy := scene.New(34)
	scene.Run(healthy.Main, 100, 101)
	page.OpenHTML(htmlOf(t, healthy.AnalyzeWith(t, analysis.Options{Judged: &verdict.Verdict{Status: verdict.Bad}})))
	if text := page.Text("main"); strings.Contains(text, "No findings") || !strings.Contains(text, "The trace is bad.") {
		t.Errorf("the page of a bad trace says:\n%s", text)
	}
}

func TestPhasesAreDrawnWhenTheyRan(t *testing.T) {
	s := scene.New(34)
	s.System.Launch(scene.At(1000), tracegen.Sec, 34, scene.App, "cold")
	scene.Run(s.Main, 1100, 1990)
	scene.Slice(s.Main, 1400, 1600, "bindApplication")
	scene.Slice(s.Main, 1800, 1900, "activityResume")
	page := opened(t, s.Analyze(t, scene.App))
	got := browsertest.Eval[string](page, `[...document.querySelectorAll("#startup .marks svg")].map((svg) =>
		svg.previousElementSibling.previousElementSibling.textContent + " " + svg.lastChild.getBBox().x + "+" + svg.lastChild.getBBox().width).join()`)
	scene.Equal(t, "phases, in percent", got, "before the app ran 0+10,bindApplication 40+20,activityResume 80+10,other 10+90")
}

func TestLinesKeepTheirSignAndRunToTheirEnd(t *testing.T) {
	s := scene.New(34)
	s.Rails(scene.At(0), "PANEL")
	for i, energy := range []int64{0, 100_000, 900_000} {
		s.RailEnergy(scene.At(float64(1000*i)), energy)
		s.Battery(scene.At(float64(1000*i)), tracegen.Battery{CurrentUA: -200_000 * int64(i+1)})
		s.Main.RSS(scene.At(float64(1+1000*i)), tracegen.RSSAnon, int64(10*(i+1))<<20)
	}
	s.ProcessStats(scene.At(0), tracegen.Memory{PID: 100, AnonKB: 1000, FileKB: 1000})
	read := func(page *browsertest.Page, chart string, share float64) string {
		page.Hover(page.Find(chart, share))
		return page.Text(chart + " .readout")
	}
	const rails, current, memory = "#power figure:first-child .chart", "#power figure:last-child .chart", "#memory .chart"
	page := opened(t, s.Analyze(t, scene.App))
	for _, c := range []struct {
		chart string
		share float64
		want  string
		shown bool
	}{{rails, 0.15, "PANEL: 800 mW", true}, {rails, 0.5, "PANEL", false}, {current, 0.15, "-400 mA", true}, {memory, 0.95, "anonymous: 31.5 MB", true}} {
		if got := read(page, c.chart, c.share); strings.Contains(got, c.want) != c.shown {
			t.Errorf("%s at %v reads %q; want %q: %v", c.chart, c.share, got, c.want, c.shown)
		}
	}
	if height := browsertest.Eval[float64](page, fmt.Sprintf(`document.querySelector("%s .steps").getBBox().height`, current)); height < 500 {
		t.Errorf("a current from -200 to -600 mA is drawn %v high, of 1000", height)
	}

	page.OpenHTML(htmlOf(t, s.AnalyzeWith(t, analysis.Options{Apps: []string{scene.App}, Window: scene.Between(0, 5*time.Second)})))
	if within, after := read(page, memory, 0.45), read(page, memory, 0.6); !strings.Contains(within, "MB") || strings.Contains(after, "MB") {
		t.Errorf("within the window it reads %q, and after it %q", within, after)
	}
	s.Main.Exit(scene.At(3000))
	page.OpenHTML(htmlOf(t, s.Analyze(t, scene.App)))
	if got := read(page, memory, 0.6); strings.Contains(got, "MB") {
		t.Errorf("after the process ended it reads %q", got)
	}
}

func TestChartsTakeTheKeyboardAndKeepLabelsOffTheData(t *testing.T) {
	page := opened(t, appWithEverything(t, ""))
	wantText(t, page, "#frames figcaption", "usual budget 16.0 ms")
	scene.Equal(t, "text on the budget's line", page.Text("#frames .limit"), "")
	page.Press("#frames .chart", strings.Repeat(kb.ArrowRight, 11))
	wantText(t, page, "#frames .readout", "at 1.850 s", "janky frames: 80.0 ms")
}

func TestThePageOnAPhone(t *testing.T) {
	page := browsertest.New(t)
	page.BePhone()
	page.OpenHTML(htmlOf(t, appWithEverything(t, strings.Repeat("VeryLongName", 6))))
	isOnScreen := func(selector string) bool {
		return browsertest.Eval[bool](page, fmt.Sprintf(
			`{ const box = document.querySelector(%q).getBoundingClientRect(); box.width > 0 && box.left >= 0 && box.right <= innerWidth }`, selector))
	}
	if !isOnScreen("#theme") {
		t.Error("the theme switch is off the screen")
	}
	for _, share := range []float64{0.02, 0.5, 0.6} {
		page.Touch([]browsertest.Point{page.Find("#power .chart", share)})
		wantText(t, page, "#power .readout", "PANEL", "mW")
		if !isOnScreen("#power .readout") {
			t.Errorf("the reading at %v leaves the screen", share)
		}
	}
	page.ExpectNothingCutOff("the page")
	label := browsertest.Eval[string](page, `getComputedStyle(document.querySelector("#power td.n"), "::before").content`)
	scene.Equal(t, "a figure's label", label, `"mean mW "`)
}

func TestPrintingCutsNothing(t *testing.T) {
	s := scene.New(34)
	for i := range 45 {
		scene.Slice(s.Main, float64(100*i), float64(100*i+50), "step "+strings.Repeat(string(rune('a'+i%26)), 1+i/26))
	}
	page := opened(t, s.Analyze(t, scene.App))
	hidden := `Math.max(...[...document.querySelectorAll(".scroll")].map((box) => box.scrollHeight - box.clientHeight))`
	page.ExpectNothingCutOff("the page")
	onScreen := browsertest.Eval[float64](page, hidden)
	browsertest.Eval[bool](page, `document.querySelector("details").open = false`)
	page.BePaper()
	if onPaper := browsertest.Eval[float64](page, hidden); onScreen < 100 || math.Abs(onPaper) > 1 || page.Count("details:not([open])") > 0 {
		t.Errorf("a table hides %v pixels on screen and %v on paper, or something stays folded", onScreen, onPaper)
	}
	page.ExpectNothingCutOff("the printed page")
}

func TestFiguresSayWhatTheyAreOf(t *testing.T) {
	page := opened(t, appWithEverything(t, ""))
	page.ExpectNothingCutOff("the page")
	wantText(t, page, "#frames", "States of main and RenderThread")
	wantText(t, page, "#slices", "States of main\n", "self on main")
	wantText(t, page, "#contention", "main waited", "all waited")
}
