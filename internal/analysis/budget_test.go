package analysis_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/trace"
)

func TestParseBudgets(t *testing.T) {
	for text, want := range map[string]string{
		"startup.duration_ms=500":                "[startup.duration_ms<=500]",
		"startup.duration_ms <= 1.5 s":           "[startup.duration_ms<=1500]",
		"startup.duration_ms=500ms":              "[startup.duration_ms<=500]",
		"frames.jank_pct=2.5%,frames.count>=100": "[frames.jank_pct<=2.5 frames.count>=100]",
		"memory.rss_peak_mb=200mb":               "[memory.rss_peak_mb<=200]",
		"memory.rss_peak_mb=1GiB":                "[memory.rss_peak_mb<=1073.741824]",
		"memory.available_min_mb=300":            "[memory.available_min_mb>=300]",
		"power.rail.cpu_big_mw=250mW":            "[power.rail.cpu_big_mw<=250]",
		"startup.duration_ms":                    "is not METRIC=VALUE",
		"startup.duraton_ms=1":                   "did you mean startup.duration_ms?",
		"speed=1":                                `there is no metric "speed"`,
		"startup.duration_ms=1,500":              `"1,500" is not a number of ms`,
		"memory.rss_peak_mb=1,5GB":               `"1,5GB" is not a number of MB`,
		"startup.duration_ms=NaN":                "is not a number",
		"startup.duration_ms=5MB":                "is not a number of ms",
		"frames.janky_count=":                    "is not a number",
	} {
		budgets, err := analysis.ParseBudgets(text)
		got := fmt.Sprint(budgets)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gave %s, want %s", text, got, want)
		}
	}
}

func TestBudgetsBringTheirTopicsAndFailWhenUnmeasured(t *testing.T) {
	budgets, err := analysis.ParseBudgets("startup.duration_ms=2000,startup.duration_ms=1999,frames.count>=2,memory.rss_peak_mb=100")
	if err != nil {
		t.Fatal(err)
	}
	s := newScene(34)
	s.coldStart(34)
	r := s.analyzeWith(t, analysis.Options{Only: []analysis.Topic{analysis.TopicFrames}, Budgets: budgets})
	var outcomes []string
	for _, result := range r.Budgets {
		outcomes = append(outcomes, fmt.Sprint(result.Passed, " ", result.Message))
	}
	equal(t, "outcomes", outcomes, []string{
		"true startup.duration_ms is 2000 ms, within its budget of 2000 ms",
		"false startup.duration_ms is 2000 ms, over its budget of 1999 ms",
		"false frames.count is 1, under its budget of 2",
		"false memory.rss_peak_mb was not measured, so its budget of 100 MB fails: the trace has no such memory counter; record with --preset memory",
	})
	if r.CPU != nil || r.Slices != nil {
		t.Error("topics that nothing asked for were computed")
	}
}

func TestMetricNamesStartWithTheirTopic(t *testing.T) {
	seen := map[string]bool{}
	for _, metric := range analysis.KnownMetrics() {
		topic, _, _ := strings.Cut(metric.Name, ".")
		if _, err := analysis.ParseTopic(topic); err != nil || seen[metric.Name] || metric.Meaning == "" {
			t.Errorf("%+v: topic error %v, repeated %t", metric, err, seen[metric.Name])
		}
		seen[metric.Name] = true
	}
}

func TestUnitsInSentences(t *testing.T) {
	equal(t, "texts",
		fmt.Sprintln(3*analysis.Microsecond, ms/4, 16667*analysis.Microsecond, 3469*ms, 68512*ms, analysis.Bytes(16998400), analysis.Percent(0.01), analysis.Percent(99.7), analysis.Count(1204, "frame")),
		"0.003 ms 0.25 ms 16.7 ms 3469 ms 68.5 s 17.0 MB <0.1% 99.7% 1,204 frames\n")
}

func TestAnalyzeStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := analysis.Analyze(ctx, &trace.Trace{}, analysis.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
