package trend

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/history/compare"
	"github.com/capture/capture/internal/record/results"
)

func TestAHistoryPoolsOnlyLikeRuns(t *testing.T) {
	type identity = results.Identity
	// Each gives the identity of a night's run, and whether that is slow.
	for want, describe := range map[string]func(night, run int) (identity, bool){
		"8 builds; Pixel, a: 8; Pixel, b: 8": func(_, run int) (identity, bool) { return identity{App: string(rune('a' + run%2))}, run%2 == 1 },
		"8 builds; Pixel, 30: 4; Pixel, 34: 4": func(night, _ int) (identity, bool) {
			return identity{Android: strconv.Itoa(30 + night/4*4)}, night >= 4
		},
		"8 builds; Pixel, speed: 4; Pixel, verify: 4": func(night, _ int) (identity, bool) {
			return identity{Compilation: []string{"speed", "verify"}[night%2]}, night%2 == 1
		},
		"8 builds; Pixel: 8, at 4 [The compilation state changed there too, from speed to verify.]": func(night, _ int) (identity, bool) {
			return identity{Compilation: []string{"speed", "verify"}[night/4]}, night >= 4
		},
		"9 builds; Pixel: 9, at 5 (build 2) []": func(night, run int) (identity, bool) {
			isSlow := night > 5 || night == 5 && run >= 3
			return identity{Build: results.Build{APKs: fmt.Sprint(night, isSlow)}}, isSlow
		},
	} {
		side := &compare.Side{}
		for i := range 8 * 6 {
			id, isSlow := describe(i/6, i%6)
			run := &compare.Run{Identity: id, Labels: results.Labels{"night": strconv.Itoa(i / 6)}, Metrics: metric.Values{followed: float64(500 + i%6)}}
			if run.Model = "Pixel"; isSlow {
				run.Metrics[followed] += 100
			}
			side.Runs = append(side.Runs, run)
		}
		r, err := Follow(t.Context(), side, Options{By: "night"})
		if err != nil {
			t.Fatal(err)
		}
		got := []string{fmt.Sprint(len(r.Builds), " builds")}
		for _, g := range r.Groups {
			text := fmt.Sprint(g.Name(), ": ", len(g.Metrics[0].Points))
			for _, change := range g.Changes {
				text += fmt.Sprint(", at ", change.Build, " ", change.Also)
			}
			got = append(got, text)
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}
