package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/testkit/testenv"
)

const minorMetric = "power.rail.changed_mw"

// lab draws runs whose metrics have the shapes that real ones do.
type lab struct {
	metrics, runs int
	// causes, unless 0, is how many things sway all the metrics of a run. Otherwise most are independent.
	causes int
	// changed names the metric that has 3% of noise, and is made worse.
	changed string
}

func (l lab) String() string {
	return fmt.Sprintf("%s among %d metrics with %d causes, %d runs", l.changed, l.metrics, l.causes, l.runs)
}

func (l lab) run(random *rand.Rand, factor float64) *Run {
	run := &Run{Metrics: metric.Values{l.changed: 500 * factor * (1 + 0.03*random.NormFloat64())}}
	heat, causes := random.NormFloat64(), make([]float64, l.causes)
	for i := range causes {
		causes[i] = random.NormFloat64()
	}
	for i := 1; i < l.metrics; i++ {
		name, noise := fmt.Sprintf("power.rail.r%03d_mw", i), random.NormFloat64()
		if i < 9 && l.metrics > 9 {
			name = Headline()[i]
		}
		if l.causes > 0 {
			noise = 0.95*causes[i%l.causes] + 0.31*noise
		}
		switch i % 6 {
		case 0:
			run.Metrics[name] = 500 * (1 + 0.03*noise)
		case 1: // skewed
			run.Metrics[name] = 10 * math.Exp(noise)
		case 2: // correlated
			run.Metrics[name] = 100 + 10*heat + 3*noise
		case 3: // a small count, with many ties
			run.Metrics[name] = math.Floor(math.Abs(noise) * 1.5)
		case 4: // two modes, as with big and little cores
			run.Metrics[name] = 50 + noise + 30*float64(random.IntN(2))
		case 5: // a minor one is measured in only some runs
			if i < 9 && l.metrics > 9 || random.Float64() < 0.7 {
				run.Metrics[name] = 20 + noise
			}
		}
	}
	return run
}

// failureRate returns the percentage of trials in which the whole gate fails.
func (l lab) failureRate(t *testing.T, trials int, factor, limit float64) float64 {
	random, failures := rand.New(rand.NewPCG(7, uint64(l.metrics))), 0
	for range trials {
		base, next := &Side{}, &Side{}
		for range l.runs {
			base.Runs, next.Runs = append(base.Runs, l.run(random, 1)), append(next.Runs, l.run(random, factor))
		}
		if mustCompare(t, base, next, Gate{Limits: []Limit{{Pattern: "*", Percent: limit}}}).Failed() {
			failures++
		}
	}
	return 100 * float64(failures) / float64(trials)
}

// sampleError is two standard errors of a percentage, which a short run is allowed and a full one is not.
func sampleError(percent float64, trials int) float64 {
	if testenv.IsExhaustive() {
		return 0
	}
	return 2 * math.Sqrt(percent*(100-percent)/float64(trials))
}

// A limit of 0% is the worst case: significance alone decides.
func TestEqualDistributionsRarelyFailTheGate(t *testing.T) {
	for _, l := range []lab{{1, 4, 0, startup}, {1, 10, 0, startup}, {5, 60, 0, startup}, {134, 6, 0, startup}, {134, 6, 5, startup}, {134, 10, 0, startup}} {
		t.Run(l.String(), func(t *testing.T) {
			t.Parallel()
			trials := testenv.Trials(500, 12)
			rate := l.failureRate(t, trials, 1, 0)
			if t.Logf("%.1f%% of %d gates failed", rate, trials); rate > 5+sampleError(5, trials) {
				t.Error("over 5%")
			}
		})
	}
}

func TestARegressionOf10PercentFailsTheGate(t *testing.T) {
	for l, atLeast := range map[lab]float64{
		{1, 6, 0, startup}: 90, {134, 6, 0, startup}: 90, {134, 6, 5, startup}: 90, {134, 10, 0, minorMetric}: 90,
		// Six runs are too few to single out one minor metric of so many as surely.
		{134, 6, 5, minorMetric}: 50, {134, 6, 0, minorMetric}: 50,
	} {
		t.Run(l.String(), func(t *testing.T) {
			t.Parallel()
			trials := testenv.Trials(300, 8)
			rate := l.failureRate(t, trials, 1.10, 5)
			if t.Logf("%.1f%% of %d gates failed", rate, trials); rate < atLeast-sampleError(atLeast, trials) {
				t.Errorf("under %g%%", atLeast)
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
