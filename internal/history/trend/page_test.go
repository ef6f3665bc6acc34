package trend

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/history/compare"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/internal/testkit/browsertest"
)

func TestTheKeyboardReadsEachBuildOfAChart(t *testing.T) {
	const builds = 7 // whose edges are no whole hundredths of a percent
	side, value := &compare.Side{}, func(build int) float64 { return 1.99 + float64(build) }
	for build := range builds {
		labels := results.Labels{"build": strconv.Itoa(100 + build)}
		side.Runs = append(side.Runs, &compare.Run{Labels: labels, Metrics: metric.Values{"frames.jank_pct": value(build)}})
	}
	r, err := Follow(t.Context(), side, Options{By: "build"})
	var html bytes.Buffer
	if err != nil || r.WriteHTML(&html) != nil {
		t.Fatal("there is no page:", err)
	}
	page := browsertest.New(t)
	page.BePhone()
	page.OpenHTML(html.Bytes())
	if bottom := browsertest.Eval[float64](page, `document.querySelector(".banner").getBoundingClientRect().bottom`); bottom > 800 {
		t.Errorf("the answer ends %v pixels down", bottom)
	}
	for build := range builds {
		page.Press(".chart", kb.ArrowRight)
		if got, want := page.Text(".readout"), fmt.Sprintf("%d\nmedian: %.2f%%", 100+build, value(build)); !strings.HasPrefix(got, want) {
			t.Errorf("it reads %q, want %q", got, want)
		}
	}
}
