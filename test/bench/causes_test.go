package bench

import (
	"cmp"
	"flag"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/capture/capture/test/planted"
	"github.com/capture/capture/test/rig"
)

var (
	firstSeed = flag.Int("seed", 1, "the seed of BenchmarkCauses' first run")
	keepIn    = flag.String("keep", "", "a folder in which BenchmarkCauses leaves its traces")
)

// BenchmarkCauses records the app with a planted cause once an iteration, and logs each miss. It needs
// the rig and an idle host.
func BenchmarkCauses(b *testing.B) {
	recorder, dir := planted.Install(b, rig.Boot(b, 34), buildCapture(b)), cmp.Or(*keepIn, b.TempDir())
	counts := map[string]float64{"planted": 0, "named-first": 0, "healthy": 0, "quiet": 0}
	for seed := *firstSeed; b.Loop(); seed++ {
		plan, path := planted.PlanOf(seed), filepath.Join(dir, fmt.Sprintf("seed-%d.pftrace", seed))
		recorder.Record(b, plan, path)
		runs, right := "planted", "named-first"
		if plan.Kind == planted.Healthy {
			runs, right = "healthy", "quiet"
		}
		counts[runs]++
		if err := plan.Check(b, path); err != nil {
			b.Logf("seed %d: %v", seed, err)
		} else {
			counts[right]++
		}
	}
	b.ReportMetric(0, "ns/op")
	for unit, count := range counts {
		b.ReportMetric(count, unit)
	}
}
