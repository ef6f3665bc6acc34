package report_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/capture/capture/internal/render/doc"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/browsertest"
	"github.com/capture/capture/internal/testkit/scene"
)

// jankyList has 12 frames that bind for 30 ms, among 24 that bind for 2.
func jankyList() scene.Scene {
	s := scene.New(34)
	for i := range 36 {
		start, bind, jank := float64(1000+100*i), 2.0, tracegen.JankNone
		if i%3 == 0 {
			bind, jank = 30, tracegen.JankApp
		}
		s.Frame(int64(i+1), start, start+bind+6, jank)
		scene.Slice(s.Main, start+1, start+1+bind, "Feed.bind")
		scene.Run(s.Main, start, start+bind+4)
	}
	return s
}

const cause, told = ".timeline .row .cause", ".timeline .told"

func causeWidth(page *browsertest.Page) float64 {
	return browsertest.Eval[float64](page, fmt.Sprintf(`document.querySelector(%q).getBoundingClientRect().width`, cause))
}

func TestATimelineByPointerAndKeyboard(t *testing.T) {
	page := opened(t, jankyList().Analyze(t, scene.App))
	wantText(t, page, "#finding-1 .moment:first-child", "A typical case: 36.0 ms", "janky frame", "main (100)", "RenderThread (101)")
	wantText(t, page, "#finding-1 .moment:last-child", "A smooth one: 8.0 ms", "Feed.bind")
	scene.Equal(t, "the cause", page.Text(cause), "Feed.bind")
	scene.Equal(t, "causes and deadlines", [2]int{page.Count(cause), page.Count(".timeline .due")}, [2]int{1, 2})

	page.Hover(page.Find(cause, 0.5))
	wantText(t, page, told, "Feed.bind", "30 ms", "main (100)")
	page.Hover(browsertest.Point{})

	whole := causeWidth(page)
	page.Press(".lanes", kb.ArrowRight+kb.ArrowUp)
	wantText(t, page, told, "Choreographer#doFrame", "34 ms")
	page.Press(".lanes", kb.ArrowUp)
	wantText(t, page, told, "running", "on CPU 0")
	page.Press(".lanes", "+")
	if zoomed := causeWidth(page); zoomed < 1.4*whole {
		t.Errorf("zooming takes the cause from %v to %v pixels", whole, zoomed)
	}
	before := page.Text(".lanes .ruler")
	page.Press(".lanes", "dd")
	if after := page.Text(".lanes .ruler"); after == before {
		t.Errorf("panning leaves the ruler at %q", after)
	}
	page.Press(".lanes", kb.Escape)
	scene.Equal(t, "the width after Escape", causeWidth(page), whole)
}

func TestATimelineByTouch(t *testing.T) {
	type fingers = []browsertest.Point
	page := browsertest.New(t)
	page.BePhone()
	page.OpenHTML(htmlOf(t, jankyList().Analyze(t, scene.App)))
	at := page.Find(cause, 0.5)
	page.Touch(fingers{at})
	wantText(t, page, told, "Feed.bind", "30 ms")

	apart := func(by float64) fingers { return fingers{{X: at.X - by, Y: at.Y}, {X: at.X + by, Y: at.Y}} }
	whole := causeWidth(page)
	page.Touch(apart(30), apart(60), apart(100))
	if zoomed := causeWidth(page); zoomed < 1.3*whole {
		t.Errorf("a pinch takes the cause from %v to %v pixels", whole, zoomed)
	}
	before := page.Text(".lanes .ruler")
	page.Touch(fingers{at}, fingers{{X: at.X - 40, Y: at.Y}}, fingers{{X: at.X - 150, Y: at.Y}})
	if after := page.Text(".lanes .ruler"); after == before {
		t.Errorf("a drag leaves the ruler at %q", after)
	}
}

func TestFindingsLinkToTheirEvidence(t *testing.T) {
	page := opened(t, appWithEverything(t, ""))
	wantText(t, page, "#overview", "Startup", "1. ", "4. ")
	scene.Equal(t, "timelines drawn while folded", page.Count("#finding-4 .lanes"), 0)
	page.Click(`#finding-4 a[href="#finding-4-timeline"]`)
	page.WaitFor(`document.querySelector("#finding-4 .lanes")?.checkVisibility()`)
	if dead := browsertest.Eval[[]string](page, `[...document.querySelectorAll('main a')].map((a) => a.hash).filter((hash) => !document.querySelector(hash))`); len(dead) > 0 {
		t.Errorf("links lead nowhere: %q", dead)
	}
	scene.Equal(t, "links", page.Count(".finding .links a"), 2*page.Count(".finding"))
	page.ExpectNothingCutOff("the page")
	page.WaitFor(`[...document.querySelectorAll(".lanes")].some((lanes) => lanes.querySelector(".arrow")?.offsetHeight > 10 &&
		lanes.querySelector(".lane span").innerText === "main (100) waits for its lock")`)
}

func TestTimelinesGiveWayToThePagesSize(t *testing.T) {
	r := appWithEverything(t, "")
	var pieces []doc.Piece
	for i := range 600 {
		pieces = append(pieces, doc.Piece{Ts: int64(i), Dur: 1, Name: fmt.Sprint(i, strings.Repeat("<", 190))})
	}
	for i := range r.Findings {
		r.Findings[i].Picture = doc.Picture{Timelines: []doc.Timeline{{{Lanes: []doc.Lane{{Pieces: pieces}}}}}}
	}
	page := htmlOf(t, r)
	if len(page) > 2e6 || !bytes.Contains(page, []byte(`id="finding-1-timeline"`)) || !bytes.Contains(page, []byte("Its timeline is left out")) {
		t.Errorf("the page has %d bytes, lacks the worst finding's timeline, or hides that others are left out", len(page))
	}
}
