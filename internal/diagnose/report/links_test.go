package report_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/browsertest"
	"github.com/capture/capture/internal/testkit/scene"
)

// isInView reports whether an element shows, and all of its width and its top lie in the window.
func isInView(page *browsertest.Page, selector string) bool {
	return browsertest.Eval[bool](page, fmt.Sprintf(`{ const element = document.querySelector(%q), box = element.getBoundingClientRect();
		element.checkVisibility() && box.top >= 0 && box.top < innerHeight && box.left >= 0 && box.right <= innerWidth }`, selector))
}

func TestEachLateFramesBarLeadsToItsTreeAndTimeline(t *testing.T) {
	page := opened(t, jankyList().Analyze(t, scene.App))
	scene.Equal(t, "bars and frames", [2]int{page.Count("#frames .chart a"), page.Count(`#frames details[id^="frame-"]`)}, [2]int{12, 12})
	wantOpen := func(how string, number int, at string) {
		t.Helper()
		frame := fmt.Sprint("#frame-", number)
		page.WaitFor(fmt.Sprintf(`location.hash === %q && document.querySelector("%[1]s .lanes")`, frame))
		wantText(t, page, frame, "Frame at "+at, "Feed.bind, running", "36.0 ms at "+at)
		if !isInView(page, frame) {
			t.Errorf("%s leaves %s out of view", how, frame)
		}
	}
	bar := func(number int) browsertest.Point {
		return page.Find(fmt.Sprintf("#frames .chart a:nth-of-type(%d)", number), 0.5)
	}
	at := bar(12)
	page.Do(chromedp.MouseClickXY(at.X+2, at.Y))
	wantOpen("a click", 12, "4.300 s")

	page.Press("#frames .chart", kb.Home+kb.ArrowDown+kb.ArrowDown)
	wantText(t, page, "#frames .readout", "36.0 ms at 1.600 s")
	page.Press("#frames .chart", kb.Enter)
	wantOpen("the keyboard", 3, "1.600 s")

	page.BePhone()
	page.Touch([]browsertest.Point{bar(11)})
	wantOpen("a tap", 11, "4.000 s")
}

func TestAFrameThatBeganLateKeepsItsWorkApartFromThatBefore(t *testing.T) {
	s := scene.New(34)
	s.Frame(1, 1000, 1100, tracegen.JankApp)
	scene.Slice(s.Main, 1001, 1091, "Feed.inflate")
	scene.Run(s.Main, 1000, 1120)
	scene.Slice(s.Main, 1100, 1118, "Choreographer#doFrame 2")
	scene.Slice(s.Main, 1101, 1111, "Feed.bind")
	scene.Slice(s.Render, 1118, 1120, "DrawFrames 2")
	s.Trace.Frame(tracegen.Frame{PID: 100, Token: 2, Start: scene.At(1016), Dur: 104 * tracegen.Ms, Budget: 16 * tracegen.Ms, Jank: tracegen.JankApp})
	page := opened(t, s.Analyze(t, scene.App))
	page.Click("#frame-1 > summary")
	wantText(t, page, "#frame-1", "began 84.0 ms late, then took 20.0 ms", "most time went to the frame at 1.000 s")
	wantText(t, page, "#frame-1 .tree", "before it began\n84.0 ms", "its own work\n20.0 ms")
	if own := page.Text("#frame-1 table"); !strings.Contains(own, "Feed.bind") || strings.Contains(own, "Feed.inflate") {
		t.Errorf("its slices are:\n%s", own)
	}
}

func TestHundredsOfLateFramesFitInAPage(t *testing.T) {
	s := scene.New(34)
	for i := range 900 {
		start := float64(100 + 40*i)
		s.Frame(int64(i+1), start, start+30+float64(i%7), tracegen.JankApp)
		scene.Work(s.Main, start+1, start+20, "Feed.bind")
	}
	page := string(htmlOf(t, s.Analyze(t, scene.App)))
	bars, frames := strings.Count(page, `<a href="#frame-`), strings.Count(page, ` id="frame-`)
	if len(page) > 2e6 || bars < 500 || frames < bars || !strings.Contains(page, fmt.Sprintf("no room for %d more janky frames", 900-frames)) {
		t.Errorf("%d bytes have %d bars and %d frames", len(page), bars, frames)
	}
}

func TestABarOfATreeLeadsToItsPlace(t *testing.T) {
	page := opened(t, scene.LockedStart("a", 50, 900).Analyze(t, scene.App))
	const bar = "#finding-1 .branch.cause .track"
	for how, use := range map[string]func(){
		"a click": func() { page.Click(bar) },
		"Enter":   func() { page.Press(bar, kb.Enter) },
		"a tap":   func() { page.BePhone(); page.Touch([]browsertest.Point{page.Find(bar, 0.5)}) },
	} {
		page.Click("#finding-1 .tree summary .track")
		wantText(t, page, "#finding-1 .told", "all of it")
		use()
		page.WaitFor(`!document.querySelector("#finding-1 .told").innerText.includes("all of it")`)
		wantText(t, page, "#finding-1 .told", "sync-1 (103)")
		if !isInView(page, "#finding-1 .spot i") {
			t.Errorf("%s leaves the place out of view", how)
		}
		page.Do(chromedp.EmulateViewport(1280, 900))
	}
	page.Click("#finding-1 .tree summary > :first-child")
	scene.Equal(t, "the cause, once the top is folded", page.Text(bar), "")
}

func TestAnAddressUnfoldsItsFindingAndTheThemeOutlastsAReload(t *testing.T) {
	page := opened(t, appWithEverything(t, ""))
	page.SetDark(false)
	const background = "getComputedStyle(document.body).backgroundColor"
	light := browsertest.Eval[string](page, background)
	page.Click("#theme")
	address := browsertest.Eval[string](page, "location.href")
	page.Open("about:blank")
	page.Open(address + "#finding-4")
	page.WaitFor(`document.querySelector("#finding-4").open`)
	if browsertest.Eval[string](page, background) == light || !isInView(page, "#finding-4") {
		t.Error("the theme is lost, or the finding is out of view")
	}
}

func TestALongNameCanBeReadOnAPhone(t *testing.T) {
	name := strings.Repeat("com.example.feed.VeryLongName.", 6)
	s := scene.New(34)
	scene.Work(s.Main, 100, 900, name)
	page := browsertest.New(t)
	page.BePhone()
	page.OpenHTML(htmlOf(t, s.Analyze(t, scene.App)))
	page.Touch([]browsertest.Point{page.Find(cause, 0.5)})
	wantText(t, page, told, name)
	if isCut := browsertest.Eval[bool](page, `[...document.querySelectorAll(".told, .told *, .lane")].some((e) => e.scrollHeight > e.clientHeight + 1 || e.scrollWidth > e.clientWidth + 1)`); isCut || !isInView(page, told) {
		t.Error("the reading is cut, or out of view")
	}
}

func TestACommandIsSetAsCodeAndANameKeepsItsBackticks(t *testing.T) {
	s := scene.New(34)
	scene.Work(s.Main, 100, 900, "test `does a thing`")
	r := s.AnalyzeWith(t, analysis.Options{Apps: []string{scene.App}})
	r.Warnings = []string{"Run `capture doctor <b>` first."}
	page := string(htmlOf(t, r))
	if !strings.Contains(page, "Run <code>capture doctor &lt;b&gt;</code> first.") || !strings.Contains(page, "test `does a thing`") || strings.Contains(page, "`capture") {
		t.Errorf("the page has backticks in the wrong places: %q", regexp.MustCompile(".{20}`.{20}").FindAllString(page[:strings.LastIndex(page, "<script>")], 9))
	}
}
