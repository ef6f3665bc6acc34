package analysis_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"weak"

	json "github.com/go-json-experiment/json/v1"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/report"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
	"github.com/capture/capture/internal/testkit/testenv"
)

func TestBudgetsBringTheirTopicsAndFailWhenUnmeasured(t *testing.T) {
	budgets, err := topics.All().Metrics().ParseBudgets("startup.duration_ms=2000,startup.duration_ms=1999,frames.count>=2,memory.rss_peak_mb=100")
	if err != nil {
		t.Fatal(err)
	}
	s := scene.New(34)
	s.ColdStart(34)
	r := s.AnalyzeWith(t, analysis.Options{Only: []analysis.TopicName{"frames"}, Budgets: budgets})
	var outcomes []string
	for _, result := range r.Budgets {
		outcomes = append(outcomes, fmt.Sprint(result.Passed, " ", result.Message))
	}
	scene.Equal(t, "outcomes", outcomes, []string{
		"true startup.duration_ms is 2000 ms, within its budget of 2000 ms",
		"false startup.duration_ms is 2000 ms, over its budget of 1999 ms",
		"false frames.count is 1, under its budget of 2",
		"false memory.rss_peak_mb was not measured, so its budget of 100 MB fails: the trace has no such memory counter; record with `capture --app com.example --preset +memory`",
	})
	if len(r.Results) != 2 {
		t.Error("topics that nothing asked for were computed")
	}
}

func TestAnalyzeStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := topics.All().Analyze(ctx, &trace.Trace{}, analysis.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

type remark string

func (r remark) Describe(p *analysis.Page) { p.Heading("Remark", "%s", r) }

func (r remark) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]string{"text": string(r)})
}

func TestATopicThatPanicsIsNotMeasuredAndTheOthersAre(t *testing.T) {
	all := analysis.Topics{
		{Name: "broken", Analyze: func(s *analysis.Scope, out *analysis.Output) analysis.Result {
			out.Measure("broken.count", 1)
			out.Find(finding.Finding{ID: "half_done"})
			return remark(s.Trace.Threads[1000].Name)
		}},
		{Name: "sound", Analyze: func(_ *analysis.Scope, out *analysis.Output) analysis.Result {
			out.Measure("sound.count", 2)
			return remark("<fine>")
		}},
	}
	r, err := all.AnalyzeFile(t.Context(), scene.New(34).File(t), analysis.Options{Budgets: []metric.Budget{{Metric: "broken.count", Limit: 5}}})
	if err != nil {
		t.Fatal(err)
	}
	scene.Equal(t, "metrics", r.Metrics, metric.Values{"sound.count": 2})
	if len(r.Findings) > 0 || r.Budgets[0].Passed || !strings.Contains(r.NotMeasured.Why("broken.count"), "index out of range") {
		t.Errorf("findings %v, budgets %v, not measured %v", r.Findings, r.Budgets, r.NotMeasured)
	}
	var text strings.Builder
	if err := errors.Join(report.Text(&text, r, report.TextOptions{}), report.JSON(&text, r, nil)); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"Warning. The topic broken was not measured", "Remark  <fine>", `"sound": {`, `"warnings": [`} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("no %q in:\n%s", want, &text)
		}
	}
}

func TestTheLimitOnMemoryHoldsForTopics(t *testing.T) {
	t.Setenv("CAPTURE_MAX_MEMORY", "30MB")
	runtime.GC()
	greedy := analysis.Topics{{Name: "greedy", Analyze: func(*analysis.Scope, *analysis.Output) analysis.Result {
		held := make([]byte, 100e6)
		<-t.Context().Done()
		runtime.KeepAlive(held)
		return nil
	}}}
	path := scene.New(34).File(t)
	_, err := greedy.AnalyzeFile(t.Context(), path, analysis.Options{})
	if _, ok := errors.AsType[*ingest.InputError](err); !ok || !strings.HasPrefix(err.Error(), path+": it needs more than the limit") {
		t.Errorf("got %v", err)
	}
}

func TestAReportDoesNotKeepItsTraceInMemory(t *testing.T) {
	s := scene.New(34)
	s.ColdStart(34)
	s.Profiler(100).Sample(scene.At(500), s.Main, tracegen.Stack{"main", "work"})
	scene.Slice(s.Worker, 3000, 3300, "Background concurrent copying GC")
	var loaded weak.Pointer[trace.Trace]
	r, err := topics.All().AnalyzeFile(t.Context(), s.File(t), analysis.Options{
		Inspect: func(s *analysis.Scope, _ *analysis.Report) { loaded = weak.Make(s.Trace) },
	})
	if err != nil || len(r.Results) < 7 || loaded == (weak.Pointer[trace.Trace]{}) {
		t.Fatal(r, err)
	}
	runtime.GC()
	if loaded.Value() != nil {
		t.Error("the trace is still reachable")
	}
	runtime.KeepAlive(r)
}

func checkShortReport(t *testing.T, path string) {
	t.Helper()
	text := func(isShort bool) string {
		r, err := topics.All().AnalyzeFile(t.Context(), path, analysis.Options{IsShort: isShort, Outlines: true})
		if err != nil {
			t.Fatal(err)
		}
		var text strings.Builder
		out := json.NewEncoder(&text)
		if err := errors.Join(report.Text(&text, r, report.TextOptions{}), out.Encode(r.Metrics), out.Encode(r.Digest())); err != nil {
			t.Fatal(err)
		}
		return text.String()
	}
	scene.Equal(t, path, text(true), text(false))
}

func TestSparingBreakdownsChangesNoShortReportMetricOrDigest(t *testing.T) {
	s := scene.New(34)
	s.ColdStart(34)
	checkShortReport(t, s.File(t))
	t.Run("real", func(t *testing.T) {
		for _, path := range testenv.Traces(t) {
			checkShortReport(t, path)
		}
	})
}
