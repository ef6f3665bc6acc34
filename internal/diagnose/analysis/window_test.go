package analysis_test

import (
	"bytes"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
	"github.com/capture/capture/internal/testkit/testenv"
	"github.com/capture/capture/verdict"
)

var (
	// wholeEvents are the times of frames, starts and touches, which no window cuts.
	wholeEvents = regexp.MustCompile(`^(frames|startup|input)\.`)
	// notSums are the other times that do not add up. A new metric is held to be a sum until it is listed.
	notSums = regexp.MustCompile(`(max|mean|first|longest)_ms$`)
	// onOneThread matches the times that cannot exceed their window, in an app of one process.
	onOneThread = regexp.MustCompile(`^slices\.|main_thread|main_wait|(max|mean|first|longest)_ms$|[^n]_main_ms$|^gc\.(time|pause|conc)`)
)

func isCutTime(name string) bool {
	return strings.HasSuffix(name, "_ms") && !wholeEvents.MatchString(name)
}

func load(t *testing.T, data []byte, o analysis.Options) *trace.Trace {
	t.Helper()
	loaded, err := ingest.Read(t.Context(), bytes.NewReader(data), topics.All().LoadOptions(o))
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

// checkAdjoiningWindows cuts a span at each of some times, and returns the sums that a cut divided.
func checkAdjoiningWindows(
	t *testing.T, loaded *trace.Trace, o analysis.Options, from, to time.Duration, cuts ...time.Duration,
) map[string]bool {
	t.Helper()
	measure := func(from, to time.Duration) metric.Values {
		o.Window = scene.Between(from, to)
		metrics := scene.Analyze(t, loaded, o).Metrics
		for name, value := range metrics {
			if isCutTime(name) && onOneThread.MatchString(name) && value > units.Duration(to-from).Millis() {
				t.Errorf("%s is %v from %v to %v", name, value, from, to)
			}
		}
		return metrics
	}
	union, divided := measure(from, to), map[string]bool{}
	for _, cut := range cuts {
		first, second := measure(from, cut), measure(cut, to)
		for name, whole := range union {
			const rounding = 0.002
			if !isCutTime(name) || notSums.MatchString(name) {
				continue
			}
			if math.Abs(first[name]+second[name]-whole) > rounding {
				t.Errorf("%s, cut at %v: %v + %v is not %v", name, cut, first[name], second[name], whole)
			}
			divided[name] = divided[name] || first[name] > 0 && second[name] > 0
		}
	}
	return divided
}

// longEvents has one event of each kind, each 200 ms long and starting on a second.
func longEvents() scene.Scene {
	s := scene.New(34)
	scene.Slice(s.Main, 1000, 1200, "load")
	scene.Run(s.Main, 1000, 1200)
	scene.Slice(s.Main, 2000, 2200, "Lock contention on a monitor lock (owner tid: 102)")
	s.Main.Binder(scene.At(3000), 200*tracegen.Ms, s.Server)
	scene.Slice(s.Main, 4000, 4200, "VerifyClass a.B")
	scene.Slice(s.Worker, 5000, 5200, "Background concurrent copying GC")
	scene.Slice(s.Worker, 5090, 5110, "Mutator threads suspended")
	scene.Run(s.Worker, 5000, 5200)
	scene.Slice(s.Main, 5050, 5150, "GC: Wait For Completion Alloc")
	s.Main.AsyncSlice(scene.At(6000), 200*tracegen.Ms, "upload")
	s.Frame(1, 7000, 7200, tracegen.JankApp)
	return s
}

func TestTimesInAdjoiningWindowsAddUp(t *testing.T) {
	var cuts []time.Duration
	for second := range time.Duration(7) {
		cuts = append(cuts, (second+1)*time.Second, (second+1)*time.Second+100*time.Millisecond)
	}
	o := analysis.Options{Apps: []string{scene.App}, Sections: []string{"load", "upload"}}
	divided := checkAdjoiningWindows(t, load(t, longEvents().Bytes(), o), o, 500*time.Millisecond, 9*time.Second, cuts...)
	for _, name := range []string{
		"slices.long_ms", "contention.monitor_ms", "binder.main_thread_ms",
		"runtime.class_verify_ms", "runtime.suspension_ms",
		"gc.time_ms", "gc.pause_total_ms", "gc.cpu_ms", "gc.main_wait_ms", "cpu.app_ms",
		"section.load.sum_ms", "section.upload.sum_ms",
	} {
		if !divided[name] {
			t.Errorf("no cut divided %s", name)
		}
	}
}

func TestTimesInAdjoiningWindowsAddUpOnRealTraces(t *testing.T) {
	const ms = time.Millisecond
	for name, window := range map[string]struct{ from, length time.Duration }{
		"a15-go32-startup-cold-compose": {0, 2700 * ms}, "a12-pixel4-startup-cold": {450 * ms, 360 * ms},
		"a7-nexus5x-startup-cold": {0, 2900 * ms}, "a16-cf-lock-contention": {0, 7000 * ms},
	} {
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile(testenv.Shared(t, "traces/"+name+".pftrace"))
			if err != nil {
				t.Fatal(err)
			}
			o := analysis.Options{Sections: []string{"bindApplication", "Choreographer#doFrame*"}}
			loaded, middle := load(t, data, o), window.from+window.length/2
			checkAdjoiningWindows(t, loaded, o, window.from, window.from+window.length, window.from+window.length/3, middle)
			checkAdjoiningWindows(t, loaded, o, middle, middle+10*ms, middle+3*ms)
		})
	}
}

func withBudgets(t *testing.T, window trace.Window, budgets string) analysis.Options {
	t.Helper()
	parsed, err := topics.All().Metrics().ParseBudgets(budgets)
	if err != nil {
		t.Fatal(err)
	}
	return analysis.Options{Apps: []string{scene.App}, Window: window, Budgets: parsed}
}

func passes(r *analysis.Report) (passed []bool) {
	for _, budget := range r.Budgets {
		passed = append(passed, budget.Passed)
	}
	return passed
}

func TestAWindowInsideALongFramePassesNoBudgetOnIt(t *testing.T) {
	inside := scene.Between(7100*time.Millisecond, 7110*time.Millisecond)
	r := longEvents().AnalyzeWith(t, withBudgets(t, inside,
		"frames.max_ms=16,frames.janky_count=0,slices.long_count=0,slices.long_ms=16,slices.main_thread_max_ms=16"))
	scene.WantMetrics(t, r, metric.Values{"frames.max_ms": 200, "slices.long_count": 1, "slices.main_thread_max_ms": 10})
	scene.Equal(t, "passed", passes(r), make([]bool, 5))

	r = longEvents().AnalyzeWith(t, withBudgets(t, inside, "slices.main_thread_max_ms=250"))
	scene.Equal(t, "a budget that the whole frame keeps", passes(r), []bool{true})
}

func TestAWindowInsideAStartTellsOfItsStalls(t *testing.T) {
	s := scene.New(34)
	s.ColdStart(34)
	r := s.AnalyzeWith(t, analysis.Options{Apps: []string{scene.App}, Window: scene.Between(600*time.Millisecond, time.Second)})
	scene.WantUnmeasured(t, r, "startup.duration_ms")
	scene.WantFinding(t, r, "long_slice", "for 400 ms at 0.600 s", "Database.open")
}

func TestALevelHoldsIntoAWindow(t *testing.T) {
	s := scene.New(34)
	s.Main.RSS(scene.At(1000), tracegen.RSSAnon, 300e6)
	s.Main.RSS(scene.At(3000), tracegen.RSSAnon, 100e6)
	r := s.AnalyzeWith(t, analysis.Options{Apps: []string{scene.App}, Window: scene.Between(2*time.Second, 4*time.Second)})
	scene.WantMetrics(t, r, metric.Values{"memory.anon_peak_mb": 300, "memory.anon_growth_mb": -200})
}

func TestABudgetNeedsATraceThatCoversItsWindow(t *testing.T) {
	s := longEvents()
	s.Main.AsyncBegin(scene.At(8000), "journey", 1)
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		window    trace.Window
		isCovered bool
	}{
		"far past the end":         {scene.Between(time.Second, time.Minute), false},
		"a second past the end":    {scene.Between(0, 11*time.Second), false},
		"mostly past the end":      {scene.Between(9990*ms, 10050*ms), false},
		"a timestamp past the end": {trace.Window{To: trace.MomentAt(scene.At(20000))}, false},
		"an unfinished slice":      {trace.Window{During: "journey"}, false},
		"its recorded part":        {trace.Window{During: "journey", To: trace.MomentAfter(9 * time.Second)}, true},
		"a moment short":           {scene.Between(9*time.Second, 10060*ms), true},
		"from the start":           {trace.Window{From: trace.MomentAfter(0)}, true},
		"a slice within a limit":   {trace.Window{During: "load", To: trace.MomentAfter(time.Minute)}, true},
	} {
		o := withBudgets(t, c.window, "cpu.app_ms=5000")
		r, err := topics.All().Analyze(t.Context(), load(t, s.Bytes(), o), o)
		if err != nil {
			t.Fatal(err)
		}
		if r.Budgets[0].Passed != c.isCovered || (len(r.Warnings) == 0) != c.isCovered {
			t.Errorf("%s: %s; warnings: %q", name, r.Budgets[0].Message, r.Warnings)
		}
		if sound := r.Spoiled.Sound(r.Metrics); !c.isCovered && len(sound) > 0 {
			t.Errorf("%s: these count as sound: %v", name, sound)
		}
	}
}

func TestAWindowIsHeldAgainstTheTimeOfTheCapture(t *testing.T) {
	for name, c := range map[string]struct {
		started, disabled float64
		to                time.Duration
		isCovered         bool
	}{
		"its sources were slow to start":  {-700, 10300, 11 * time.Second, true},
		"it was shorter even so":          {-700, 10300, 12 * time.Second, false},
		"it began late within the window": {6000, 10000, 7500 * time.Millisecond, false},
	} {
		s := longEvents()
		s.Service(scene.At(c.started), tracegen.TracingStarted)
		s.Service(scene.At(c.disabled), tracegen.TracingDisabled)
		s.Battery(scene.At(0), tracegen.Battery{Percent: 50})
		o := withBudgets(t, scene.Between(0, c.to), "frames.max_ms=5000")
		o.Judged = &verdict.Verdict{Status: verdict.Good}
		r, err := topics.All().Analyze(t.Context(), load(t, s.Bytes(), o), o)
		if err != nil {
			t.Fatal(err)
		}
		if isCovered := len(r.Spoiled) == 0; isCovered != c.isCovered || r.Budgets[0].Passed != c.isCovered {
			t.Errorf("%s: %s; warnings: %q", name, r.Budgets[0].Message, r.Warnings)
		}
	}
}

func TestBothOfTwoBudgetsOnOneMetricHold(t *testing.T) {
	r := longEvents().AnalyzeWith(t, withBudgets(t, trace.Window{}, "frames.max_ms=100,frames.max_ms=300,frames.max_ms=150"))
	scene.Equal(t, "passed", passes(r), []bool{false, true, false})
}
