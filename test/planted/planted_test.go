package planted

import (
	"fmt"
	"path/filepath"
	"testing"
)

// The traces are those that BenchmarkCauses left with -keep, compressed.
func TestRecordedRuns(t *testing.T) {
	paths, _ := filepath.Glob("testdata/seed-*.pftrace.gz")
	if len(paths) == 0 {
		t.Fatal("no traces")
	}
	for _, path := range paths {
		var seed int
		if _, err := fmt.Sscanf(filepath.Base(path), "seed-%d", &seed); err != nil {
			t.Fatal(err)
		}
		if err := PlanOf(seed).Check(t, path); err != nil {
			t.Errorf("%s: %v", path, err)
		}
		if other := PlanOf(4); other.Check(t, path) == nil {
			t.Errorf("%s also passes for %v", path, other)
		}
	}
}
