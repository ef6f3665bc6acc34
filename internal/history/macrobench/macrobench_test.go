package macrobench

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/record/results"
)

const sample = `{"context": {"compilationMode": "run-from-apk",
  "build": {"model": "Fern 3", "device": "fern", "fingerprint": "acme/fern/fern:14/A/7:user/release-keys", "version": {"sdk": 34}}},
"benchmarks": [{"name": "open", "className": "com.acme.Feed", "params": {"mode": "WARM", "size": 3},
  "profilerOutputs": [{"filename": "Feed_open_iter000_2026-01-02-03-04-05.perfetto-trace"}],
  "metrics": {"loadCount": {"runs": [2, 0]}, "loadSumMs": {"runs": [8, 0]}, "artJitSumMs": {"runs": [0, null]}, "frameCount": {"runs": [4, 1]}},
  "sampledMetrics": {"frameOverrunMs": {"runs": [[4, 1, 3, 2], [104]]}}}]}`

func read(t *testing.T, name, text string) ([]Iteration, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func TestIterationsHaveWhatTheFileSays(t *testing.T) {
	its, err := read(t, "results.json", sample)
	if err != nil || len(its) != 2 {
		t.Fatalf("%d iterations, %v", len(its), err)
	}
	first, second := its[0], its[1]
	if want := (results.Identity{Model: "Fern 3", Board: "fern", Android: "API 34", Launch: "warm"}); first.Identity != want {
		t.Errorf("the identity is %+v", first.Identity)
	}
	want := metric.Values{
		"loadCount": 2, "loadSumMs": 8, "artJitSumMs": 0, "frameCount": 4,
		"frameOverrunMs_p50": 2, "frameOverrunMs_p90": 4, "frameOverrunMs_p95": 4, "frameOverrunMs_p99": 4,
	}
	if diff := cmp.Diff(want, first.Metrics); diff != "" || first.Benchmark != "Feed_open" || first.Time.Second() != 5 {
		t.Errorf("%s at %v: %s", first.Benchmark, first.Time, diff)
	}
	if _, hasTime := second.Metrics["loadSumMs"]; hasTime || !strings.Contains(second.NotMeasured["loadSumMs"], "never ran") {
		t.Errorf("a section that never ran has %v, %v", second.Metrics, second.NotMeasured)
	}
	for name, isUsers := range map[string]bool{"loadCount": true, "loadSumMs": true, "artJitSumMs": false, "frameCount": false} {
		if info, _ := first.Describe().Lookup(name); info.UserNamed != isUsers {
			t.Errorf("%+v", info)
		}
	}
	// Among 1, 2, 3, 4 and 104, the 90th percentile lies six tenths of the way from the fourth to the fifth.
	if got := Pooled("frameOverrunMs_p90", []Samples{first.Samples, second.Samples}); got == nil || *got < 63.99 || *got > 64.01 {
		t.Errorf("the pooled P90 is %v", got)
	}
	if Pooled("loadSumMs", []Samples{first.Samples}) != nil {
		t.Error("a metric without samples is pooled")
	}
}

func TestACopyIsKnownHoweverItIsSaved(t *testing.T) {
	digest := func(text string) string {
		its, err := read(t, "results.json", text)
		if err != nil {
			t.Fatal(err)
		}
		return its[0].Digest
	}
	if digest(sample) != digest("\ufeff"+strings.ReplaceAll(sample, "\n", "\r\n\t")) || digest(sample) == digest(strings.Replace(sample, "104", "105", 1)) {
		t.Error("the digest does not follow the content")
	}
}

func TestOtherFilesAreRefusedWithTheirCause(t *testing.T) {
	if _, err := read(t, "package.json", `{"name": "a web app"}`); !errors.Is(err, ErrOtherJSON) {
		t.Errorf("got %v", err)
	}
	for text, want := range map[string]string{sample[:200]: "is damaged", `{"benchmarks": []}`: "no benchmark with any runs"} {
		if _, err := read(t, "app-benchmarkData.json", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
