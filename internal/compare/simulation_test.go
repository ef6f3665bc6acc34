package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

// lab draws runs whose metrics have the shapes that real ones do.
type lab struct {
	random  *rand.Rand
	metrics int
	runs    int
}

// side multiplies the first metric, which has 3% of noise, by factor.
func (l lab) side(factor float64) *Side {
	side := &Side{}
	for range l.runs {
		run := &Run{Model: "Pixel", Metrics: map[string]float64{}}
		heat := l.random.NormFloat64() // slows several metrics of a run at once
		for i := range l.metrics {
			name := fmt.Sprintf("power.rail.r%03d_mw", i)
			switch noise := l.random.NormFloat64(); i % 6 {
			case 0:
				run.Metrics[name] = 500 * (1 + 0.03*noise)
			case 1: // skewed
				run.Metrics[name] = 10 * math.Exp(noise)
			case 2: // correlated
				run.Metrics[name] = 100 + 10*heat + 3*noise
			case 3: // a small count, with many ties
				run.Metrics[name] = math.Floor(math.Abs(noise) * 1.5)
			case 4: // two modes, as with big and little cores
				run.Metrics[name] = 50 + noise + 30*float64(l.random.IntN(2))
			case 5: // measured in only some runs
				if l.random.Float64() < 0.7 {
					run.Metrics[name] = 20 + noise
				}
			}
		}
		run.Metrics["power.rail.r000_mw"] *= factor
		side.Runs = append(side.Runs, run)
	}
	return side
}

// failureRate returns the percentage of trials in which the whole gate fails.
func (l lab) failureRate(t *testing.T, trials int, factor, limit float64) float64 {
	failures := 0
	for range trials {
		if mustCompare(t, l.side(1), l.side(factor), Gate{Limits: []Limit{{Pattern: "*", Percent: limit}}}).Failed() {
			failures++
		}
	}
	return 100 * float64(failures) / float64(trials)
}

// A limit of 0% is the worst case: significance alone decides.
func TestEqualDistributionsRarelyFailTheGate(t *testing.T) {
	for _, size := range []struct{ metrics, runs, trials int }{{1, 5, 2000}, {1, 10, 2000}, {6, 10, 1000}, {30, 10, 400}, {120, 10, 200}, {5, 60, 500}} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			t.Parallel()
			rate := lab{rand.New(rand.NewPCG(7, uint64(size.metrics))), size.metrics, size.runs}.failureRate(t, size.trials, 1, 0)
			t.Logf("%d metrics, %d runs a side: %.1f%% of %d gates failed", size.metrics, size.runs, rate, size.trials)
			if rate > 5 {
				t.Error("over 5%")
			}
		})
	}
}

func TestRealRegressionFailsTheGate(t *testing.T) {
	for _, size := range []struct{ metrics, trials int }{{1, 500}, {30, 100}, {120, 100}} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			t.Parallel()
			rate := lab{rand.New(rand.NewPCG(8, uint64(size.metrics))), size.metrics, 10}.failureRate(t, size.trials, 1.10, 5)
			t.Logf("one of %d metrics 10%% worse, 10 runs a side: %.1f%% of %d gates failed", size.metrics, rate, size.trials)
			if rate < 90 {
				t.Error("under 90%")
			}
		})
	}
}

func mustCompare(t *testing.T, base, next *Side, gate Gate) *Result {
	t.Helper()
	result, err := Compare(base, next, gate)
	if err != nil {
		t.Fatal(err)
	}
	return result
}
