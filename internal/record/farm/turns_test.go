package farm

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/history/compare"
	"github.com/capture/capture/internal/testkit/testenv"
)

func TestTurnsGoBackAndForth(t *testing.T) {
	for _, c := range []struct {
		builds, device int
		want           string
	}{{1, 0, "A1 A2 A3 "}, {2, 0, "A1 B1 B2 A2 A3 B3 "}, {2, 1, "B1 A1 A2 B2 B3 A3 "}, {3, 0, "A1 B1 C1 C2 B2 A2 A3 B3 C3 "}} {
		got := ""
		for _, turn := range turnsOf(c.builds, 3, c.device) {
			got += fmt.Sprintf("%c%d ", 'A'+turn.build, turn.run)
		}
		if got != c.want {
			t.Errorf("%d builds on device %d: %s", c.builds, c.device, got)
		}
	}
}

// failedNights is the percentage of nights that fail the gate. The phone slows by 10% in each, the runs
// have 1% of noise, and the second build is slower by a factor.
func failedNights(t *testing.T, turns []turn, factor, limit float64) float64 {
	nights := testenv.Trials(1000, 50)
	random, failed := rand.New(rand.NewPCG(14, 0)), 0
	for range nights {
		sides := []*compare.Side{{}, {}}
		for i, turn := range turns {
			ms := 500 * (1 + 0.1*float64(i)/float64(len(turns)-1)) * (1 + 0.01*random.NormFloat64()) * []float64{1, factor}[turn.build]
			sides[turn.build].Runs = append(sides[turn.build].Runs, &compare.Run{Metrics: metric.Values{"startup.duration_ms": ms}})
		}
		result, err := compare.Compare(sides[0], sides[1], compare.Gate{Limits: []compare.Limit{{Pattern: "*", Percent: limit}}})
		if err != nil {
			t.Fatal(err)
		}
		if result.Failed() {
			failed++
		}
	}
	return 100 * float64(failed) / float64(nights)
}

func TestTakingTurnsCancelsDrift(t *testing.T) {
	inTurns := turnsOf(2, 10, 0)
	oneByOne := slices.SortedStableFunc(slices.Values(inTurns), func(a, b turn) int { return a.build - b.build })
	// The drift puts 5% between the two halves of a night, so a limit of 5% is a toss-up.
	for limit, atLeast := range map[float64]float64{3: 95, 5: 40} {
		fooled, fair, caught := failedNights(t, oneByOne, 1, limit), failedNights(t, inTurns, 1, limit), failedNights(t, inTurns, 1.1, limit)
		t.Logf("limit %g%%: equal builds fail %.1f%% of nights one by one and %.1f%% in turns; one 10%% slower fails %.1f%%", limit, fooled, fair, caught)
		if fooled < atLeast || fair > 1 || caught < 95 {
			t.Fail()
		}
	}
}
