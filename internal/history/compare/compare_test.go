package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/diagnose/topics/longslices"
	"github.com/capture/capture/internal/record/results"
)

const startup, jank = "startup.duration_ms", "frames.jank_pct"

// runsOf makes runs in which each metric is its given value plus the run's number.
func runsOf(count int, model string, metrics metric.Values) []*Run {
	var runs []*Run
	for i := range count {
		run := &Run{Identity: results.Identity{Model: model}, Metrics: metric.Values{}}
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
	const slice, sql, leaks = "section.bind.count", "sql.stalls", "heap.leak_count"
	// steady makes runs in which every metric has just its given value.
	steady := func(count int, values metrics) []*Run {
		runs := pixels(count, nil)
		for _, run := range runs {
			run.Metrics = values
		}
		return runs
	}
	farm := func(models int) (runs []*Run) {
		for i := range models {
			runs = append(runs, runsOf(4, fmt.Sprint("model", i), fast)...)
		}
		return runs
	}
	disturbed := pixels(10, fast)
	disturbed[3].Metrics[startup] = 5000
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
		"too few for so many": {farm(3), farm(3), []string{"5%"}, false, "among 3 groups; record at least 5 a side"},
		"one disturbed run":   {disturbed, pixels(10, slow), []string{"5%"}, false, "past its limit"},
		"two limits":          {pixels(10, fast), pixels(10, slow), []string{startup + "=5%", startup + "=50%"}, false, "past its limit of 5%"},
		"two patterns":        {pixels(10, fast), pixels(10, slow), []string{"startup.*=5%", "*.duration_ms=50%"}, false, "past its limit of 5%"},
		"under an amount":     {pixels(10, fast), pixels(10, slow), []string{startup + "=0.2s"}, true, "1 check"},
		"past an amount":      {pixels(10, fast), pixels(10, slow), []string{"startup.*=90ms"}, false, "past its limit of 90ms"},
		"past only the share": {pixels(10, fast), pixels(10, slow), []string{"5%,150ms"}, true, "1 check"},
		"past both":           {pixels(10, fast), pixels(10, slow), []string{"5%,50ms"}, false, "past its limit of 5% and 50ms"},
		"points":              {pixels(10, metrics{jank: 10}), pixels(10, metrics{jank: 30}), []string{jank + "=25pp"}, true, "1 check"},
		"leaks":               {steady(4, metrics{leaks: 1}), steady(4, metrics{leaks: 50}), []string{"5%,2ms"}, false, "past its limit of 5%"},
		"misspelt section":    {steady(4, metrics{slice: 0}), steady(4, metrics{slice: 0}), []string{"section.*=5%"}, false, "matched nothing on either side"},
		"section gone":        {steady(4, metrics{slice: 3}), steady(4, metrics{slice: 0}), []string{"5%"}, false, "matched nothing in new"},
		"SQL from zero":       {steady(4, metrics{sql: 0}), steady(4, metrics{sql: 3}), []string{"5%"}, false, "past its limit"},
		"budget on nothing":   {steady(1, metrics{sql: 0}), steady(1, metrics{sql: 0}), []string{"budget " + sql + "=5"}, false, "matched nothing"},
		"budget for nothing":  {steady(1, metrics{sql: 2}), steady(1, metrics{sql: 0}), []string{"budget " + sql + "=0"}, true, "passed"},
		"mostly vanished": {
			pixels(10, both), slices.Concat(pixels(4, both), pixels(6, fast)), []string{"5%"}, false, "10 of 10 runs in base and 4 of 10 in new",
		},
		"vanished from four": {
			pixels(4, metrics{startup: 500, leaks: 1}), pixels(4, fast), []string{"5%"}, false, leaks + " was measured in 4 of 4 runs in base and 0 of 4",
		},
		"never measured":   {pixels(10, fast), pixels(10, fast), []string{jank + "=5%"}, false, "not measured on either side"},
		"no match":         {pixels(10, fast), pixels(10, fast), []string{"frames.*=5%"}, false, "no metric that matches frames.*"},
		"nothing measured": {pixels(10, nil), pixels(10, nil), []string{"5%"}, false, "no metric that matches"},
		"vanished":         {pixels(10, both), pixels(10, fast), []string{"5%"}, false, jank + " was measured in 10 of 10 runs in base and 0 of 10 in new"},
		"appeared":         {pixels(10, fast), pixels(10, both), []string{"5%"}, true, "Not checked, as too few runs have them: " + jank},
		"named, one side":  {pixels(10, fast), pixels(10, both), []string{jank + "=5%"}, false, "0 of 10 runs in base"},
		"model missing":    {slices.Concat(pixels(10, fast), runsOf(10, "Galaxy", slow)), pixels(10, fast), []string{"5%"}, false, "Galaxy: base has 10 runs and new 0"},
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
		"2,5ms": "not PERCENT", "5%,2,5ms": "not PERCENT", "5%,": "not PERCENT", "5%,6%": "not PERCENT",
		startup + "=2MB": "unit of", "frames.*=2MB": "unit of", startup + "=5%,-1": "unit of", "2 parsecs": "unit of",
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

func TestDoubts(t *testing.T) {
	base, next := pixels(2, nil), pixels(2, nil)
	for i := range 2 {
		base[i].SentConfig = fmt.Sprintf("unique_session_name: \"a%d\"\nbuffers {\n  size_kb: 64\n}\n", i)
		next[i].SentConfig = "unique_session_name: \"b\"\nmax_file_size_bytes: 5\nbuffers {\n  size_kb:  64\n}\n"
		base[i].Build.VersionCode, next[i].Build.VersionCode = "1", "2"
	}
	if got := mustCompare(t, &Side{Runs: base}, &Side{Runs: next}, Gate{}).Groups[0].Warnings; got != nil {
		t.Errorf("like runs gave %q", got)
	}
	next[0].SentConfig += "atrace_categories: \"view\"\n"
	base[1].Fingerprint, next[1].Fingerprint, next[1].Warnings = "March", "April", []string{"The battery is low."}
	want := []string{
		"The runs differ in Android build: base has March; new has April.",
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

func TestABlanketLimitCoversEveryMetricThatCanWorsen(t *testing.T) {
	for _, info := range catalogue() {
		m := &Metric{Name: strings.ReplaceAll(info.Name, "*", "x"), info: info}
		if isCovered := len(Gate{Limits: []Limit{{Pattern: "*"}}}.limitsOn(m)) > 0; isCovered != (info.Direction != metric.Neutral) {
			t.Errorf("%s: covered is %t", info.Name, isCovered)
		}
	}
}

func TestAnIntervalBelowZeroHasAWidthAboveIt(t *testing.T) {
	if got := Summarize([]float64{-11, -10, -10, -10, -10, -9}).spread(); got != " ±10%" {
		t.Errorf("got %q", got)
	}
}
