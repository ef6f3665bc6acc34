package topics_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/testkit/scene"
	"github.com/capture/capture/internal/testkit/testenv"
	"github.com/capture/capture/internal/testkit/thin"
	"github.com/capture/capture/verdict"
)

// leeway is the share by which a metric may move, since each kind of event also says a little about
// the rest: when the trace began, or whose a thread is.
func leeway(without thin.Kind, name string) float64 {
	switch {
	case without.Name == "frame timeline" && metric.Matches("frames.*_ms", name):
		return 0.5 // slices end before the GPU does; a report says which of the two measured its frames
	case without.Name == "wakings" && metric.Matches("*runnable_ms", name):
		return 0.25 // sched_wakeup comes later than sched_waking, by much on an emulator
	case without.Name == "new tasks" && (metric.Matches("*runnable_ms", name) || metric.Matches("*_per_s", name)):
		return 0.1 // these count from a process's first moment
	}
	return 0.03
}

func TestWithoutAKindOfEventEveryMetricKeepsItsValueOrGoes(t *testing.T) {
	for _, path := range testenv.Traces(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			whole, o := scene.AnalyzeBytes(t, data, analysis.Options{}), analysis.Options{}
			if whole.App != nil {
				o.Apps = whole.App.Names
			}
			for _, kind := range testenv.Sample(t, thin.Kinds(), 3) {
				thinned, hadAny := kind.From(data)
				if !hadAny {
					continue
				}
				r := scene.AnalyzeBytes(t, thinned, o)
				if whole.Verdict.Status == verdict.Good && whole.App != nil {
					checkAdvice(t, kind, r)
				}
				for _, name := range r.Metrics.Names() {
					want, wasMeasured := whole.Metrics[name]
					if got := r.Metrics[name]; !wasMeasured || math.Abs(got-want) > leeway(kind, name)*math.Abs(want) {
						t.Errorf("without %s, %s is %v; it was %v (measured: %t)", kind.Name, name, got, want, wasMeasured)
					}
				}
			}
		})
	}
}

// checkAdvice knows that the trace's config asked for what was taken out.
func checkAdvice(t *testing.T, without thin.Kind, r *analysis.Report) {
	t.Helper()
	advice, ok := map[string]string{"scheduling": "cpu.busy_pct", "binder": "binder.count", "markers": "slices.long_count"}[without.Name]
	if reason := r.NotMeasured.Why(advice); ok && strings.Contains(reason, "record with") {
		t.Errorf("without %s, the advice is to record what was recorded: %s", without.Name, reason)
	}
}
