package compare

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics/longslices"
	"github.com/capture/capture/internal/diagnose/topics/stacks"
	"github.com/capture/capture/internal/testkit/browsertest"
)

func pageOf(t *testing.T, base, next []*Run, gate Gate) []byte {
	t.Helper()
	var page bytes.Buffer
	if err := mustCompare(t, &Side{Runs: base}, &Side{Runs: next}, gate).WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	return page.Bytes()
}

func TestThePageShowsEachRunAndWhatChanged(t *testing.T) {
	const hostile = `<img src=x onerror="alert(1)">`
	base, next := pixels(8, metric.Values{startup: 400, jank: 1}), pixels(6, metric.Values{startup: 500})
	for i, run := range append(base[:8:8], next...) {
		cost := float64(10 + 90*(i/8))
		run.Slices = map[string]longslices.SliceTotal{hostile: {Count: 1, Self: units.Duration(cost * 1e6), MainSelf: units.Duration(cost * 1e6)}}
		run.Stacks = map[stacks.Site]float64{{Measure: stacks.Samples}: cost, {Measure: stacks.Samples, Stack: "parse < load"}: cost}
	}
	page := browsertest.New(t)
	page.OpenHTML(pageOf(t, base, next, Gate{Budgets: []metric.Budget{{Metric: startup, Limit: 450}}}))
	for _, want := range []string{"The gate failed", "startup.duration_ms\n+24.5%, worse", "frames.jank_pct\nnot measured", hostile + "\n10.0 ms", "parse < load"} {
		if text := page.Text("main"); !strings.Contains(text, want) {
			t.Errorf("the page lacks %q:\n%s", want, text)
		}
	}
	lefts := browsertest.Eval[[][]float64](page, `[...document.querySelector(".dots").querySelectorAll(".track")]
		.map((track) => [...track.querySelectorAll("i")].map((dot) => dot.offsetLeft))`)
	if len(lefts) != 2 || len(lefts[0]) != 8 || len(lefts[1]) != 6 || lefts[0][0] >= lefts[0][7] || lefts[0][7]+100 > lefts[1][0] {
		t.Errorf("the runs are drawn at %v", lefts)
	}
	page.BePhone()
	page.ExpectNothingCutOff("the page")
	page.ExpectSelfContained()
}

func TestThePageOfALargeFarmStaysSmall(t *testing.T) {
	values := metric.Values{}
	for i := range 100 {
		values[fmt.Sprintf("section.s%d.total_ms", i)] = 100
	}
	var runs []*Run
	for model := range 30 {
		runs = append(runs, runsOf(20, fmt.Sprint("model", model), values)...)
	}
	if page := pageOf(t, runs, runs, Gate{}); len(page) > 2e6 || !bytes.Contains(page, []byte("no room to draw")) {
		t.Errorf("the page has %d bytes, or hides that plots are left out", len(page))
	}
}

func TestThePlotsAgreeWithTheTablesAndTheAnswerLeads(t *testing.T) {
	base, next := pixels(6, metric.Values{jank: 1.99}), pixels(6, metric.Values{jank: 7.97})
	page := browsertest.New(t)
	page.BePhone()
	page.OpenHTML(pageOf(t, base, next, Gate{}))
	if plotted := page.Text(".dots .n"); plotted == "" || !strings.Contains(page.Text("table"), plotted+" ") {
		t.Errorf("the plot says %q, and the table %q", plotted, page.Text("table"))
	}
	if bottom := browsertest.Eval[float64](page, `document.querySelector("#gate").getBoundingClientRect().bottom`); bottom > 800 {
		t.Errorf("the answer ends %v pixels down", bottom)
	}
}
