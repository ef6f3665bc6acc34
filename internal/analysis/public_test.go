package analysis_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/testenv"
	"github.com/capture/capture/internal/trace"
)

func analyzePublic(t *testing.T, name string, apps ...string) *analysis.Report {
	t.Helper()
	loaded, err := trace.Load(t.Context(), testenv.Shared(t, "traces/"+name+".pftrace"), analysis.LoadOptions())
	if err != nil {
		t.Fatal(err)
	}
	return analyze(t, loaded, analysis.Options{Apps: apps})
}

func TestSlowInitializersOnAndroid16(t *testing.T) {
	r := analyzePublic(t, "a16-cf-startup-before")
	equal(t, "worst finding", r.Findings[0].ID, "startup")
	wantFinding(t, r, "startup", "cold start", "took 3469 ms", "ImageLoader.init (1201 ms), CrashReporter.init (801 ms) and Analytics.init (551 ms)")
}

func TestMonitorWaitsThatPerfettoDrops(t *testing.T) {
	r := analyzePublic(t, "a16-cf-lock-contention", "com.example.perfetto.lockcontention")
	wantFinding(t, r, "monitor_contention", "68.5 s in 54 monitor waits, none on the main thread", "LockActivity")
}

func TestColdStartThatNeverResumesOnAndroid7(t *testing.T) {
	wantFinding(t, analyzePublic(t, "a7-nexus5x-startup-cold"), "startup", "cold start", "took 270 ms")
}

func TestOwnersWithoutKernelTidsOnAndroid12(t *testing.T) {
	monitors := analyzePublic(t, "a12-pixel4-startup-cold").Contention.Elsewhere.Monitors
	equal(t, "waits and known owners", [2]int{monitors.Count, monitors.OwnerKnown}, [2]int{60, 60})
}

// TestEveryPublicTrace also reads each cut short, which leaves slices, frames and launches open.
func TestEveryPublicTrace(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "traces"), "*.pftrace"))
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, size := range []int{len(data), len(data) * 2 / 3} {
				loaded, err := trace.Read(t.Context(), bytes.NewReader(data[:size]), analysis.LoadOptions())
				if err != nil {
					t.Fatal(err)
				}
				r := analyze(t, loaded, analysis.Options{})
				first, _ := json.Marshal(r)
				second, _ := json.Marshal(analyze(t, loaded, analysis.Options{}))
				if !bytes.Equal(first, second) {
					t.Error("two analyses differ")
				}
				for _, metric := range analysis.KnownMetrics() {
					_, measured := r.Metrics[metric.Name]
					if named := analysis.CheckMetricName(metric.Name) == nil; named && !measured && r.WhyNotMeasured(metric.Name) == "" {
						t.Errorf("%s is absent without a reason", metric.Name)
					}
				}
			}
		})
	}
}
