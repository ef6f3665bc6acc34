package scene

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	json "github.com/go-json-experiment/json/v1"
	"github.com/google/go-cmp/cmp"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/timeline"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/testkit/testenv"
)

// Analyze also checks what holds of every report.
func Analyze(t testing.TB, loaded *trace.Trace, o analysis.Options) *analysis.Report {
	t.Helper()
	if o.Inspect == nil {
		o.Inspect = timeline.Draw
	}
	r, err := topics.All().Analyze(t.Context(), loaded, o)
	if err != nil {
		t.Fatal(err)
	}
	for name := range r.Metrics {
		if _, ok := topics.All().Metrics().Lookup(name); !ok {
			t.Errorf("metric %s is in no topic's list", name)
		}
		if reason, ok := r.NotMeasured[name]; ok {
			t.Errorf("metric %s is both measured and not: %s", name, reason)
		}
	}
	for _, f := range r.Findings {
		declares := func(topic analysis.Topic) bool {
			return string(topic.Name) == f.Topic && topic.Findings[f.ID] != ""
		}
		if !slices.ContainsFunc(topics.All(), declares) {
			t.Errorf("finding %s is not in the list of %s", f.ID, f.Topic)
		}
	}
	for _, warning := range r.Warnings {
		t.Error(warning)
	}
	if _, err := json.Marshal(r); err != nil {
		t.Error(err)
	}
	return r
}

// Equal fails the test with the difference.
func Equal[Value any](t testing.TB, what string, got, want Value) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// WantMetrics checks some of the metrics.
func WantMetrics(t testing.TB, r *analysis.Report, want metric.Values) {
	t.Helper()
	for name, value := range want {
		if got, ok := r.Metrics[name]; !ok || got != value {
			t.Errorf("%s = %v (measured: %t), want %v", name, got, ok, value)
		}
	}
}

// WantUnmeasured checks that metrics are absent, each with a reason.
func WantUnmeasured(t testing.TB, r *analysis.Report, metrics ...string) {
	t.Helper()
	for _, name := range metrics {
		if value, ok := r.Metrics[name]; ok || r.NotMeasured.Why(name) == "" {
			t.Errorf("%s = %v (measured: %t), with reason %q; want only a reason", name, value, ok, r.NotMeasured.Why(name))
		}
	}
}

// FindingIDs lists the findings in order.
func FindingIDs(r *analysis.Report) []string {
	var ids []string
	for _, f := range r.Findings {
		ids = append(ids, string(f.ID))
	}
	return ids
}

// WantFinding returns the worst finding of a kind, which must say each text.
func WantFinding(t testing.TB, r *analysis.Report, id string, texts ...string) finding.Finding {
	t.Helper()
	i := slices.Index(FindingIDs(r), id)
	if i < 0 {
		t.Fatalf("no %s finding among:\n%s", id, Summaries(r))
	}
	said := r.Findings[i].Summary + "\n" + strings.Join(r.Findings[i].Causes, "\n")
	for _, text := range texts {
		if !strings.Contains(said, text) {
			t.Errorf("the %s finding lacks %q:\n%s", id, text, said)
		}
	}
	return r.Findings[i]
}

// AnalyzeBytes reads a trace as a report does, and calls Analyze.
func AnalyzeBytes(t testing.TB, data []byte, o analysis.Options) *analysis.Report {
	t.Helper()
	loaded, err := ingest.Read(t.Context(), bytes.NewReader(data), topics.All().LoadOptions(o))
	if err != nil {
		t.Fatal(err)
	}
	return Analyze(t, loaded, o)
}

// AnalyzeFile reports on the apps in a file.
func AnalyzeFile(t testing.TB, path string, apps ...string) *analysis.Report {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return AnalyzeBytes(t, data, analysis.Options{Apps: apps})
}

// AnalyzePublic reports on a trace of ../shared/traces, and skips the test without it.
func AnalyzePublic(t testing.TB, name string, apps ...string) *analysis.Report {
	t.Helper()
	return AnalyzeFile(t, testenv.Shared(t, "traces/"+name+".pftrace"), apps...)
}

// Summaries has a line for each finding.
func Summaries(r *analysis.Report) (lines string) {
	for _, f := range r.Findings {
		lines += fmt.Sprintf("[%s] %s: %s\n", f.Severity, f.ID, f.Summary)
	}
	return lines
}

// WantCause returns the worst finding of a kind. Its root must have a kind and a name, as in "io Db.query", and
// cost a time in milliseconds.
func WantCause(t testing.TB, r *analysis.Report, id, root string, cost float64) finding.Finding {
	t.Helper()
	f := WantFinding(t, r, id)
	if f.Cause == nil || string(f.Cause.Kind)+" "+f.Cause.Name != root || math.Abs(f.Cost.Millis()-cost) > cost/100 {
		t.Fatalf("the cause is %+v at a cost of %v, not %s at %v ms: %s", f.Cause, f.Cost, root, cost, f.Summary)
	}
	return f
}
