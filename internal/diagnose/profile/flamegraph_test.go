package profile

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	json "github.com/go-json-experiment/json/v1"

	"github.com/capture/capture/internal/testkit/browsertest"
)

func TestFlameGraphInABrowser(t *testing.T) {
	const hostile = `</script><img src=x onerror="document.title='run'"><!--`
	page := browsertest.New(t)
	page.OpenHTML([]byte(written(t, build(t, sampled(t, "main;draw;text;draw", "main;draw", "main;load", "main;"+hostile), Options{}), FormatFlameGraph)))
	share := func(name string) float64 {
		return browsertest.Eval[float64](page, fmt.Sprintf(`(() => {
			const frame = [...document.querySelectorAll(".flame-frame")].find((f) => f.textContent === %q);
			return frame ? Math.round(100 * frame.offsetWidth / frame.parentElement.offsetWidth) : 0;
		})()`, name))
	}
	if share("main") != 100 || share("draw") != 50 || share(hostile) != 25 {
		t.Errorf("the widths are %v%%, %v%% and %v%%, want 100, 50 and 25", share("main"), share("draw"), share(hostile))
	}

	matched := search(page, "/^DR.w/")
	if matched != "Matches: 2 samples (50%)" {
		t.Errorf("the search says %q; recursion should count once", matched)
	}

	page.Click(".flame-match")
	if share("draw") != 100 || share("text") != 50 || share("load") != 0 {
		t.Errorf("zoomed to draw, the widths are %v%%, %v%% and %v%%, want 100, 50 and 0", share("draw"), share("text"), share("load"))
	}
	page.Click(".flame-reset")
	if share("load") != 25 {
		t.Errorf("after the reset, load is %v%% wide", share("load"))
	}
	if images := browsertest.Eval[int](page, "document.images.length"); images != 0 {
		t.Error("a name became an element")
	}
	page.ExpectSelfContained()
}

func search(page *browsertest.Page, text string) string {
	browsertest.Eval[bool](page, fmt.Sprintf(`{ const search = document.querySelector("input"); search.value = %q; search.dispatchEvent(new Event("input")) }`, text))
	return page.Text(".flame-matched")
}

func flamePage(t *testing.T, maxBytes int, stacks ...string) *browsertest.Page {
	page := browsertest.New(t)
	fragment := build(t, sampled(t, stacks...), Options{}).FlameGraphFragment(maxBytes)
	page.OpenHTML([]byte(`<!doctype html><meta charset="utf-8"><style>` + flameStyle + "</style>" + fragment + "<script>" + flameScript + "</script>"))
	return page
}

func TestFlameGraphSearch(t *testing.T) {
	stacks := slices.Concat(slices.Repeat([]string{"main;hot"}, 3990), slices.Repeat([]string{"[audioserver];mix"}, 8), []string{"main;a;rare", "main;b;rare"})
	page := flamePage(t, 1<<20, stacks...)
	for text, want := range map[string]string{"[audioserver]": "Matches: 8 samples (0.2%)", "m.x": "No match", "/m.x/": "Matches: 8 samples (0.2%)", "/(/": "No match"} {
		if got := search(page, text); got != want {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
	search(page, "rare")
	for _, caller := range []string{"a", "b", "a"} {
		page.Press("input", kb.Enter)
		if got, want := page.Text(".flame-frames"), "rare\n"+caller+"\nmain\nall"; got != want {
			t.Errorf("the next match shows %q, want %q", got, want)
		}
	}
	if got := page.Text(".flame-matched"); got != "In this zoom: 1 sample (0.03%). Matches: 2 samples (0.05%) in all" {
		t.Errorf("after a zoom the search says %q", got)
	}
}

func TestFlameGraphSearchCountsFramesThatAreLeftOut(t *testing.T) {
	var stacks []string
	for i := range 500 {
		stacks = append(stacks, fmt.Sprintf("main;caller%d;/lib/libc.so!copy", i), "main;/lib/libc.so!copy", "main;/lib/libc.so!fill", "main;idle")
	}
	page := flamePage(t, 2000, stacks...)
	for text, want := range map[string]string{
		"copy": "Matches: 1,000 samples (50%)", "libc.so": "Matches: 1,500 samples (75%)", "/copy|fill/": "Matches: at least 1,000 samples (50%)",
		"caller7": "No match, unless in a narrow frame that is left out",
	} {
		if got := search(page, text); got != want {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
}

func TestFlameGraphKeepsWhatMattersInView(t *testing.T) {
	platform := strings.Repeat("/system/lib64/libart.so!invoke;", 70)
	page := flamePage(t, 1<<20, platform+"/data/app/x/lib/arm64/libgame.so!tick;"+platform+"leaf")
	isInView := func(selector string) bool {
		return browsertest.Eval[bool](page, fmt.Sprintf(`{ const box = document.querySelector(%q).getBoundingClientRect();
			document.elementFromPoint(box.left + 5, box.top + 5)?.matches(%[1]q) ?? false }`, selector))
	}
	if !isInView(".flame-frame.flame-app") {
		t.Error("the app's frame is out of view at first")
	}
	page.Press(".flame-frames", strings.Repeat(kb.ArrowDown, 120))
	if !isInView(".flame-current") {
		t.Error("the selected frame is out of view")
	}
}

func TestFragmentFoldsNarrowFramesToFit(t *testing.T) {
	var stacks []string
	for i := range 2000 {
		stacks = append(stacks, fmt.Sprintf("main;rare%d", i), "main;hot")
	}
	const limit = 4000
	fragment := build(t, sampled(t, stacks...), Options{}).FlameGraphFragment(limit)
	_, content, _ := strings.Cut(fragment, `json">`)
	var data flameData
	if err := json.NewDecoder(strings.NewReader(content)).Decode(&data); err != nil {
		t.Fatal(err)
	}
	if len(fragment) > limit || data.Folded != 2000 || string(data.Frames) != "[[0,0,4000,4000,0,0],[1,1,4000,4000,0,0],[2,2,2000,2000,2000,0]]" {
		t.Errorf("%d bytes, with %d frames folded, hold %s", len(fragment), data.Folded, data.Frames)
	}
}

func TestFlameGraphListsItsHottestFunctions(t *testing.T) {
	stacks := slices.Repeat([]string{"main;idle"}, 300)
	for i := range 500 { // copy is the hottest, though each of its frames is left out
		stacks = append(stacks, fmt.Sprintf("main;caller%d;copy", i))
	}
	page := flamePage(t, 2000, stacks...)
	want := "The hottest functions, by their own cost\ncopy\nself 500 samples (62.5%) · total 500 samples (62.5%) · libapp.so\nidle\nself 300 samples (37.5%) · total 300 samples (37.5%) · libapp.so"
	if got := page.Text(".flame-hottest"); got != want {
		t.Errorf("the list is %q", got)
	}
	page.Click(".flame-hottest button:last-child")
	if got := page.Text(".flame-match") + " " + page.Text(".flame-detail div"); got != "idle idle" {
		t.Errorf("the list leads to %q", got)
	}
}

func TestFlameGraphIsReadByPointerAndKeyboardInTurn(t *testing.T) {
	long := strings.Repeat("VeryLongName", 20)
	page := flamePage(t, 1<<20, "main;a;a1", "main;a;a1", "main;b;"+long)
	want := func(how, name string) {
		t.Helper()
		if got := page.Text(".flame-detail div"); got != name {
			t.Errorf("%s reads %q, want %q", how, got, name)
		}
	}
	top := page.Find(".flame-frames", 0.9)
	top.Y = browsertest.Eval[float64](page, `document.querySelector(".flame-frames").getBoundingClientRect().top`)
	page.Hover(browsertest.Point{X: top.X, Y: top.Y + 2*19 + 18.5})
	want("the gap under a frame", "b")
	page.Press(".flame-frames", strings.Repeat(kb.ArrowDown, 3))
	page.Hover(browsertest.Point{X: top.X, Y: top.Y + 2*19 + 18.5})
	want("the keyboard, with the pointer at rest", "a1")
	page.Press(".flame-frames", kb.ArrowRight)
	want("a step to a cousin", long)
	page.BePhone()
	if isCut := browsertest.Eval[bool](page, `[...document.querySelectorAll(".flame-detail, .flame-detail *")].some((e) => e.scrollHeight > e.clientHeight + 1 || e.scrollWidth > e.clientWidth + 1)`); isCut {
		t.Error("the name is cut on a phone")
	}
}
