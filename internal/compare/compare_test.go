package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capture/capture/internal/metric"
	"github.com/capture/capture/internal/topics"
	"github.com/capture/capture/internal/topics/longslices"
	"github.com/capture/capture/internal/units"
)

const startup, jank = "startup.duration_ms", "frames.jank_pct"

// runsOf makes runs in which each metric is its given value plus the run's number.
func runsOf(count int, model string, metrics metric.Values) []*Run {
	var runs []*Run
	for i := range count {
		run := &Run{Model: model, Metrics: metric.Values{}}
		for name, value := range metrics {
			run.Metrics[name] = value + float64(i)
		}
		runs = append(runs, run)
	}
	return runs
}

func pixels(count int, metrics metric.Values) []*Run { return runsOf(count, "Pixel", metrics) }

func textOf(t *testing.T, r *Result) string {
	t.Helper()
	var text strings.Builder
	if err := r.WriteText(&text, false); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestGate(t *testing.T) {
	type metrics = metric.Values
	fast, slow, both := metrics{startup: 500}, metrics{startup: 600}, metrics{startup: 500, jank: 10}
	many := metrics{}
	for i := range 20 {
		many[fmt.Sprintf("power.rail.r%d_mw", i)] = 100
	}
	for name, c := range map[string]struct {
		base, next []*Run
		rules      []string
		passes     bool
		says       string
	}{
		"regression":          {pixels(10, fast), pixels(10, slow), []string{"5%"}, false, "from 504.5 ms to 604.5 ms (+19.8%, p<0.001), past its limit of 5%"},
		"improvement":         {pixels(10, slow), pixels(10, fast), []string{"5%"}, true, "better"},
		"under the limit":     {pixels(10, fast), pixels(10, slow), []string{"25%"}, true, "worse"},
		"named limit wins":    {pixels(10, fast), pixels(10, slow), []string{startup + "=25%", "startup.*=1%", "0%"}, true, "1 check"},
		"within noise":        {pixels(10, metrics{jank: 1}), pixels(10, metrics{jank: 2}), []string{"5%"}, true, "within the noise of these runs: " + jank},
		"from zero":           {pixels(1, metrics{jank: 0}), pixels(1, metrics{jank: 2}), nil, true, "from zero"},
		"four runs":           {pixels(4, fast), pixels(4, slow), []string{startup + "=5%"}, false, "past its limit"},
		"three runs":          {pixels(3, fast), pixels(3, fast), []string{startup + "=5%"}, false, "record at least 4 a side"},
		"one against many":    {pixels(1, fast), pixels(60, metrics{startup: 900}), []string{"5%"}, false, "too few"},
		"too few for so many": {pixels(5, many), pixels(5, many), []string{"5%"}, false, "among 20 metrics; record at least 6 a side"},
		"never measured":      {pixels(10, fast), pixels(10, fast), []string{jank + "=5%"}, false, "not measured on either side"},
		"no match":            {pixels(10, fast), pixels(10, fast), []string{"frames.*=5%"}, false, "no metric that matches frames.*"},
		"nothing measured":    {pixels(10, nil), pixels(10, nil), []string{"5%"}, false, "no metric that matches"},
		"vanished":            {pixels(10, both), pixels(10, fast), []string{"5%"}, false, jank + " was measured in 10 of 10 runs in base and 0 of 10 in new"},
		"appeared":            {pixels(10, fast), pixels(10, both), []string{"5%"}, true, "Not checked, as too few runs have them: " + jank},
		"named, one side":     {pixels(10, fast), pixels(10, both), []string{jank + "=5%"}, false, "0 of 10 runs in base"},
		"model missing":       {slices.Concat(pixels(10, fast), runsOf(10, "Galaxy", slow)), pixels(10, fast), []string{"5%"}, false, "Galaxy has 10 runs in base and 0 in new"},
		"models kept apart": {
			slices.Concat(pixels(20, fast), runsOf(5, "Galaxy", slow)), slices.Concat(pixels(5, fast), runsOf(20, "Galaxy", metrics{startup: 590})),
			[]string{"5%"}, true, "2 checks",
		},
		"budget met":        {pixels(1, slow), pixels(3, fast), []string{"budget " + startup + "=501"}, true, "passed"},
		"budget broken":     {pixels(1, fast), pixels(3, fast), []string{"budget " + startup + "=500"}, false, "501 ms, over its budget"},
		"budget unmeasured": {pixels(1, both), slices.Concat(pixels(1, both), pixels(2, fast)), []string{"budget " + jank + "=50"}, false, "1 of 3 runs in new"},
	} {
		var gate Gate
		for _, rule := range c.rules {
			if text, ok := strings.CutPrefix(rule, "budget "); ok {
				budget, _ := topics.All().Metrics().ParseBudget(text)
				gate.Budgets = append(gate.Budgets, budget)
			} else if limit, err := ParseLimit(rule, catalogue()); err == nil {
				gate.Limits = append(gate.Limits, limit)
			} else {
				t.Fatal(err)
			}
		}
		result := mustCompare(t, &Side{Runs: c.base}, &Side{Runs: c.next}, gate)
		if text := textOf(t, result); result.Failed() == c.passes || !strings.Contains(text, c.says) {
			t.Errorf("%s: want passed=%t and %q in\n%s", name, c.passes, c.says, text)
		}
	}
}

func TestParseLimitRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"five": "not PERCENT", "-5%": "not PERCENT", "NaN": "not PERCENT", "2,5%": "not PERCENT", "": "not PERCENT",
		"0.05": "0.05% or 5%", "nothing.*=5%": "no metric matches", "frames.count=5%": "--budget",
	} {
		if _, err := ParseLimit(text, catalogue()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

// Seven ones fall among 16 runs in 11440 ways, and in 10 of those all six of one side get one.
func TestTiesGiveTheExactPInEitherOrder(t *testing.T) {
	ones, zeros := Summarize([]float64{1, 1, 1, 1, 1, 1}), Summarize([]float64{0, 0, 0, 0, 0, 0, 0, 0, 0, 1})
	forward, _ := test(ones, zeros)
	backward, _ := test(zeros, ones)
	if want := 2 * 10.0 / 11440; math.Abs(forward-want) > 1e-12 || forward != backward {
		t.Errorf("p is %v and %v, want %v", forward, backward, want)
	}
}

func TestPairing(t *testing.T) {
	launched := func(kind string) []*Run {
		runs := pixels(2, nil)
		for _, run := range runs {
			run.RequestedLaunch = kind
		}
		return runs
	}
	both := func() *Side { return &Side{Runs: slices.Concat(launched("cold"), launched("hot"))} }
	want := "  Pixel, cold launch: 2 in base, 2 in new\n  Pixel, hot launch: 2 in base, 2 in new"
	if got := describeGroups(mustCompare(t, both(), both(), Gate{}).Groups); got != want {
		t.Errorf("the groups are\n%s", got)
	}
	if _, err := Compare(&Side{Runs: pixels(2, nil)}, &Side{Runs: runsOf(2, "Galaxy", nil)}, Gate{}); err == nil {
		t.Error("folders of different models were compared")
	}
	files := mustCompare(t, &Side{IsFile: true, Runs: pixels(1, nil)}, &Side{IsFile: true, Runs: runsOf(1, "Galaxy", nil)}, Gate{})
	if text := textOf(t, files); !strings.Contains(text, "differ in model of device") {
		t.Error(text)
	}
}

func TestDoubts(t *testing.T) {
	base, next := pixels(2, nil), pixels(2, nil)
	for i := range 2 {
		base[i].SentConfig = fmt.Sprintf("unique_session_name: \"a%d\"\nbuffers {\n  size_kb: 64\n}\n", i)
		next[i].SentConfig = "unique_session_name: \"b\"\nmax_file_size_bytes: 5\nbuffers {\n  size_kb:  64\n}\n"
		base[i].Version, next[i].Version = "1", "2"
	}
	if got := mustCompare(t, &Side{Runs: base}, &Side{Runs: next}, Gate{}).Groups[0].Warnings; got != nil {
		t.Errorf("like runs gave %q", got)
	}
	next[0].SentConfig += "atrace_categories: \"view\"\n"
	next[1].Version, next[1].Warnings = "3", []string{"The battery is low."}
	want := []string{
		"The runs of a side differ in app version: base has 1; new has 2, 3.",
		`The sides differ in trace config, and so in what tracing costs. Only in base: none. Only in new: atrace_categories: "view".`,
		"In 1 of 2 runs in new: The battery is low.",
	}
	if diff := cmp.Diff(want, mustCompare(t, &Side{Runs: base}, &Side{Runs: next}, Gate{}).Groups[0].Warnings); diff != "" {
		t.Error(diff)
	}
}

func TestSlicesThatChanged(t *testing.T) {
	const hostile = "<b>a|b</b> @you \x1b[2J"
	base, next := pixels(6, nil), pixels(6, nil)
	for i := range 6 {
		noisy := units.Duration(i) * 100 * units.Millisecond
		base[i].Slices = map[string]longslices.SliceTotal{"noisy": {Self: noisy}, "moved": {Count: 1, Self: 30e6}}
		next[i].Slices = map[string]longslices.SliceTotal{
			"noisy": {Self: noisy + 50e6}, "moved": {Count: 1, Self: 30e6, MainSelf: 30e6}, hostile: {Count: 2, Self: 40e6},
		}
	}
	result := mustCompare(t, &Side{Runs: base}, &Side{Runs: next}, Gate{})
	var got []string
	for _, change := range result.Groups[0].Slices {
		got = append(got, fmt.Sprint(change.Name, " ", change.MainThread, change.ChangeMs))
	}
	if diff := cmp.Diff([]string{"moved true 30", hostile + " false 40", "moved false -30"}, got); diff != "" {
		t.Error(diff)
	}
	var markdown strings.Builder
	if err := result.WriteMarkdown(&markdown, false); err != nil || !strings.Contains(markdown.String(), `| \<b\>a\|b\</b\> @&zwj;you \\x1b\[2J |`) {
		t.Errorf("%v in\n%s", err, markdown.String())
	}
	if strings.Contains(textOf(t, result), "\x1b") {
		t.Error("the text holds an escape")
	}
}
func TestAPatternCoversOnlyWatchedMetrics(t *testing.T) {
	newer := &Metric{Name: "frames.newer_ms", info: metric.Lower("frames.newer_ms", "")}
	newTopic := &Metric{Name: "heap.retained_mb", info: metric.Lower("heap.retained_mb", "")}
	watched := &Metric{Name: "frames.p90_ms", info: infoOf("frames.p90_ms")}
	for pattern, want := range map[string][3]bool{
		"*": {true, false, false}, "frames.*": {true, false, false}, "frames.newer_ms": {false, true, false}, "heap.*": {false, false, true},
	} {
		limit := Limit{Pattern: pattern}
		if got := [3]bool{limit.covers(watched), limit.covers(newer), limit.covers(newTopic)}; got != want {
			t.Errorf("%s covers %v, want %v", pattern, got, want)
		}
	}
}

func infoOf(name string) metric.Info {
	info, _ := catalogue().Lookup(name)
	return info
}
