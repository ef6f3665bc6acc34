package profile

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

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

	matched := browsertest.Eval[string](page, `(() => {
		const search = document.querySelector("input");
		search.value = "^DR.w";
		search.dispatchEvent(new Event("input"));
		return document.querySelector(".flame-matched").textContent;
	})()`)
	if matched != "Matches: 2 samples (50%)" {
		t.Errorf("the search says %q; recursion should count once", matched)
	}

	page.Click(".flame-match")
	if share("draw") != 100 || share("text") != 50 || share("load") != 0 {
		t.Errorf("zoomed to draw, the widths are %v%%, %v%% and %v%%, want 100, 50 and 0", share("draw"), share("text"), share("load"))
	}
	page.Click("button")
	if share("load") != 25 {
		t.Errorf("after the reset, load is %v%% wide", share("load"))
	}
	if images := browsertest.Eval[int](page, "document.images.length"); images != 0 {
		t.Error("a name became an element")
	}
	page.ExpectSelfContained()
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
	if len(fragment) > limit || data.Folded != 2000 || len(data.Frames) != 3 || data.Frames[0][3] != 4000 {
		t.Errorf("%d bytes, with %d frames folded, hold %v", len(fragment), data.Folded, data.Frames)
	}
}
