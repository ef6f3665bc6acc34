package planted

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/capture/capture/internal/testkit/testenv"
)

// captureProgram returns TEST_CAPTURE, or builds the program.
func captureProgram(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("TEST_CAPTURE"); path != "" {
		return path
	}
	path := filepath.Join(t.TempDir(), "capture.exe")
	output(t, exec.Command("go", "build", "-o", path, filepath.Join(testenv.Root(t), "cmd", "capture")))
	return path
}

// The runs in testdata are copies of some that BenchmarkCauses recorded.
func TestRecordedRuns(t *testing.T) {
	capture := captureProgram(t)
	for _, run := range Load(t, "testdata") {
		if miss := run.Check(t, capture).Miss; miss != "" {
			t.Errorf("seed %d: %v: %s", run.Plan.Seed, run.Plan, miss)
		}
	}
}

// BenchmarkCauses records those of TEST_PLANTED_SEEDS, such as 1-60, that the folder TEST_PLANTED_DIR lacks. It then
// checks every run in the folder, and prints each miss.
func BenchmarkCauses(b *testing.B) {
	dir, seeds := os.Getenv("TEST_PLANTED_DIR"), os.Getenv("TEST_PLANTED_SEEDS")
	if dir == "" && seeds == "" {
		b.Skip("set TEST_PLANTED_SEEDS to record, or TEST_PLANTED_DIR to check earlier recordings")
	}
	dir = cmp.Or(dir, b.TempDir())
	if seeds != "" {
		var first, last int
		if _, err := fmt.Sscanf(seeds, "%d-%d", &first, &last); err != nil {
			b.Fatalf("TEST_PLANTED_SEEDS must be a range such as 1-60: %v", err)
		}
		RecordMissing(b, dir, first, last)
	}
	capture := captureProgram(b)
	var planted, healthy []Result
	for _, run := range Load(b, dir) {
		result := run.Check(b, capture)
		if run.Plan.IsHealthy() {
			healthy = append(healthy, result)
		} else {
			planted = append(planted, result)
		}
		if result.Miss != "" {
			fmt.Printf("seed %d: %v: %s\n", run.Plan.Seed, run.Plan, result.Miss) // b.Log keeps only ten lines
		}
	}
	b.ReportMetric(0, "ns/op")
	reportRate(b, "root-first", planted, func(r Result) bool { return r.HasRoot })
	reportRate(b, "exact-kind", planted, func(r Result) bool { return r.HasExactKind })
	reportRate(b, "true-time", planted, func(r Result) bool { return r.HasTime })
	reportRate(b, "true-hops", planted, func(r Result) bool { return r.HasHops })
	reportRate(b, "all-right", planted, func(r Result) bool { return r.Miss == "" })
	reportRate(b, "quiet", healthy, func(r Result) bool { return r.IsQuiet })
}

func reportRate(b *testing.B, name string, results []Result, holds func(Result) bool) {
	b.Helper()
	if len(results) == 0 {
		return
	}
	count := 0
	for _, result := range results {
		if holds(result) {
			count++
		}
	}
	fmt.Printf("%s: %d of %d\n", name, count, len(results))
	b.ReportMetric(100*float64(count)/float64(len(results)), "%"+name)
}
