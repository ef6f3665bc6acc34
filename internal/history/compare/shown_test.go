package compare

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics/stacks"
)

func TestSingleRunsShowWhatMovedFar(t *testing.T) {
	base := pixels(1, metric.Values{startup: 500, "runtime.threads_peak": 242, "gc.count": 100})
	next := pixels(1, metric.Values{startup: 500, "runtime.threads_peak": 29, "gc.count": 104})
	if text := textOf(t, mustCompare(t, &Side{Runs: base}, &Side{Runs: next}, Gate{})); !strings.Contains(text, "threads_peak") || strings.Contains(text, "gc.count") {
		t.Error(text)
	}
}

func TestStacksThatChanged(t *testing.T) {
	samples := func(sort, draw float64) *Side {
		site := func(stack string) stacks.Site { return stacks.Site{Measure: stacks.Samples, Stack: stack} }
		return &Side{Runs: []*Run{{Stacks: map[stacks.Site]float64{site(""): sort + draw, site("sort"): sort, site("draw"): draw}}}}
	}
	want := []StackChange{{Measure: stacks.Samples, Stack: "sort", Base: 10, New: 400, Change: 390}}
	if diff := cmp.Diff(want, mustCompare(t, samples(10, 600), samples(400, 610), Gate{}).Groups[0].Stacks); diff != "" {
		t.Error(diff)
	}
}
