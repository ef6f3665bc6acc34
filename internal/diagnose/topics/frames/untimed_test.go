package frames_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

func wantNoFigures(t *testing.T, r *analysis.Report, reason string) {
	t.Helper()
	scene.WantUnmeasured(t, r, "frames.p50_ms", "frames.max_ms", "frames.jank_pct")
	if got := r.NotMeasured.Why("frames.p50_ms"); !strings.Contains(got, reason) {
		t.Errorf("the reason is %q, want %q", got, reason)
	}
	if got := strings.Join(r.Caveats(), " "); !strings.Contains(got, reason) {
		t.Errorf("the caveats are %q, want %q", got, reason)
	}
}

// losingEnds has 40 frames of 6 ms, without the end marks that the test picks.
func losingEnds(losesDoFrame, losesDraw func(i int) bool) scene.Scene {
	s := scene.New(31)
	mark := func(thread *tracegen.Thread, start float64, name string, isLost bool) {
		if isLost {
			thread.Begin(scene.At(start), name)
		} else {
			scene.Slice(thread, start, start+3, name)
		}
	}
	for i := range 40 {
		mark(s.Main, float64(100+20*i), fmt.Sprint("Choreographer#doFrame ", i+1), losesDoFrame(i))
		mark(s.Render, float64(103+20*i), fmt.Sprint("DrawFrames ", i+1), losesDraw(i))
	}
	return s
}

func TestFramesWithoutEndMarksHaveNoDuration(t *testing.T) {
	never, always := func(int) bool { return false }, func(int) bool { return true }
	for _, s := range []scene.Scene{losingEnds(always, never), losingEnds(never, always), losingEnds(always, always)} {
		wantNoFigures(t, s.Analyze(t, scene.App), "end marks are missing")
	}

	s := losingEnds(never, func(i int) bool { return i == 7 })
	s.Render.End(scene.At(2000)) // a stray mark
	r := s.Analyze(t, scene.App)
	scene.WantMetrics(t, r, metric.Values{"frames.count": 40, "frames.max_ms": 6})
	scene.Equal(t, "untimed frames", resultOf(r).Untimed.Count, 1)
}

func TestAnAppThatSkipsVsyncsDoesNotSlowTheDisplay(t *testing.T) {
	s := scene.New(30)
	for i := range 40 {
		start := float64(100 + 32*i)
		s.System.Counter(scene.At(start), "VSYNC-app", int64(i%2))
		s.System.Counter(scene.At(start), "VSYNC-sf", 0)
		s.System.Counter(scene.At(start+16), "VSYNC-sf", 1)
		scene.Slice(s.Main, start, start+23, "Choreographer#doFrame")
		scene.Slice(s.Render, start+23, start+25, "DrawFrame")
	}
	r := s.Analyze(t, scene.App)
	scene.Equal(t, "the budget", resultOf(r).Budget.Millis(), 16)
	scene.WantMetrics(t, r, metric.Values{"frames.janky_count": 40})
}
