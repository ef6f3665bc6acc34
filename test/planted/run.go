package planted

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	json "github.com/go-json-experiment/json/v1"
)

// Run is a recording. A folder keeps it as seed-N.json, with the trace beside it.
type Run struct {
	Plan  Plan  `json:"plan"`
	Truth Truth `json:"truth"`
	// Trace is the trace's path.
	Trace string `json:"-"`
}

// Truth is what the app measured, summed over the episodes. Time counts only while the episode's thread was waiting
// for it through the whole chain.
type Truth struct {
	RootMillis float64    `json:"root_ms"`
	Hops       []HopTruth `json:"hops"`
}

// HopTruth is how long a hop's waiter waited, and how much of that passed before the next thread was done.
type HopTruth struct {
	WaitMillis float64 `json:"wait_ms"`
	NextMillis float64 `json:"next_ms"`
}

func runPath(dir string, seed int) string {
	return filepath.Join(dir, fmt.Sprintf("seed-%d.json", seed))
}

func tracePath(runPath string) string { return strings.TrimSuffix(runPath, ".json") + ".pftrace.gz" }

// Load returns the runs in a folder, by seed.
func Load(t testing.TB, dir string) []Run {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "seed-*.json"))
	must(t, err)
	if len(paths) == 0 {
		t.Fatalf("%s has no runs", dir)
	}
	runs := make([]Run, len(paths))
	for i, path := range paths {
		text, err := os.ReadFile(path)
		must(t, err)
		must(t, json.Unmarshal(text, &runs[i]))
		runs[i].Trace = tracePath(path)
	}
	slices.SortFunc(runs, func(a, b Run) int { return a.Plan.Seed - b.Plan.Seed })
	return runs
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
