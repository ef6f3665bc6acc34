package analysis_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/trace"
	"github.com/capture/capture/internal/tracegen"
)

const (
	app = "com.example"
	ms  = analysis.Millisecond
)

// scene is a device with an app and system_server. Its times are milliseconds into a trace of 10 s.
// Each thread has a core of its own.
type scene struct {
	*tracegen.Trace
	main, render, worker, system, server *tracegen.Thread
}

func at(millis float64) int64 { return 100*tracegen.Sec + int64(millis*tracegen.Ms) }

func newScene(sdk int) scene {
	g := tracegen.New()
	g.System(tracegen.System{SDK: sdk})
	main, system := g.Process(100, app), g.Process(50, "system_server")
	s := scene{g, main, main.Thread(101, "RenderThread"), main.Thread(102, "worker"), system, system.Thread(51, "binder:50_1")}
	s.render.CPU, s.worker.CPU, s.system.CPU, s.server.CPU = 1, 2, 3, 4
	system.Instant(at(0), "start")
	system.Instant(at(10000), "end")
	return s
}

func slice(thread *tracegen.Thread, from, to float64, name string) {
	thread.Slice(at(from), at(to)-at(from), name)
}

// run has a thread run and then sleep.
func run(thread *tracegen.Thread, from, to float64) {
	thread.Run(at(from), at(to)-at(from), thread.CPU, tracegen.Sleeping)
}

// frame writes a frame whose render thread takes the last 2 ms, with a budget of 16 ms.
func (s scene) frame(id int64, from, to float64, jank tracegen.Jank) {
	number := strconv.FormatInt(id, 10)
	slice(s.main, from, to-2, "Choreographer#doFrame "+number)
	slice(s.render, to-2, to, "DrawFrames "+number)
	run(s.render, to-2, to)
	s.Frame(tracegen.Frame{PID: 100, Token: id, Start: at(from), Dur: at(to) - at(from), Budget: 16 * tracegen.Ms, Jank: jank})
}

func (s scene) analyze(t *testing.T, apps ...string) *analysis.Report {
	t.Helper()
	return s.analyzeWith(t, analysis.Options{Apps: apps})
}

func (s scene) analyzeWith(t *testing.T, o analysis.Options) *analysis.Report {
	t.Helper()
	loaded, err := trace.Read(t.Context(), bytes.NewReader(s.Bytes()), analysis.LoadOptions())
	if err != nil {
		t.Fatal(err)
	}
	return analyze(t, loaded, o)
}

// analyze also checks what holds of every report.
func analyze(t *testing.T, loaded *trace.Trace, o analysis.Options) *analysis.Report {
	t.Helper()
	r, err := analysis.Analyze(t.Context(), loaded, o)
	if err != nil {
		t.Fatal(err)
	}
	for name := range r.Metrics {
		if _, ok := analysis.LookupMetric(name); !ok {
			t.Errorf("metric %s is in no topic's list", name)
		}
		if reason, ok := r.NotMeasured[name]; ok {
			t.Errorf("metric %s is both measured and not: %s", name, reason)
		}
	}
	if _, err := json.Marshal(r); err != nil {
		t.Error(err)
	}
	return r
}

func equal[Value any](t *testing.T, what string, got, want Value) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantMetrics(t *testing.T, r *analysis.Report, want analysis.Metrics) {
	t.Helper()
	for name, value := range want {
		if got, ok := r.Metrics[name]; !ok || got != value {
			t.Errorf("%s = %v (measured: %t), want %v", name, got, ok, value)
		}
	}
}

func wantUnmeasured(t *testing.T, r *analysis.Report, metrics ...string) {
	t.Helper()
	for _, name := range metrics {
		if value, ok := r.Metrics[name]; ok || r.WhyNotMeasured(name) == "" {
			t.Errorf("%s = %v (measured: %t), with reason %q; want only a reason", name, value, ok, r.WhyNotMeasured(name))
		}
	}
}

func findingIDs(r *analysis.Report) []string {
	var ids []string
	for _, f := range r.Findings {
		ids = append(ids, f.ID)
	}
	return ids
}

// wantFinding returns the worst finding of a kind, which must say each text.
func wantFinding(t *testing.T, r *analysis.Report, id string, texts ...string) analysis.Finding {
	t.Helper()
	i := slices.Index(findingIDs(r), id)
	if i < 0 {
		t.Fatalf("no %s finding among %+v", id, r.Findings)
	}
	said := r.Findings[i].Summary + "\n" + strings.Join(r.Findings[i].Causes, "\n")
	for _, text := range texts {
		if !strings.Contains(said, text) {
			t.Errorf("the %s finding lacks %q:\n%s", id, text, said)
		}
	}
	return r.Findings[i]
}
