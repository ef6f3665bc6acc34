package metric_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capture/capture/internal/diagnose/topics"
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
		budgets, err := topics.All().Metrics().ParseBudgets(text)
		got := fmt.Sprint(budgets)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gave %s, want %s", text, got, want)
		}
	}
}
