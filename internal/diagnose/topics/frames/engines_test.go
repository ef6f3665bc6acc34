package frames_test

import (
	"testing"

	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

func TestEachOfFluttersThreadsHasAWholePeriod(t *testing.T) {
	s := scene.New(34)
	ui, raster := s.Main.Thread(110, "1.ui"), s.Main.Thread(111, "1.raster")
	for i := range 40 {
		start, end := float64(100*i+100), float64(100*i+124)
		scene.Slice(ui, start, start+12, "Animator::BeginFrame")
		if i%4 == 0 {
			end += 20
			scene.Slice(raster, start+20, start+40, "saveLayer")
		}
		scene.Slice(raster, start+12, end, "GPURasterizer::Draw")
	}
	r := s.Analyze(t, scene.App)
	scene.WantMetrics(t, r, metric.Values{"frames.count": 40, "frames.janky_count": 10})
	scene.Equal(t, "caveat", resultOf(r).Caveat(), "")
	scene.Equal(t, "engine", resultOf(r).Engine, android.Flutter)
	scene.WantFinding(t, r, "jank", "10 janky frames", "200 ms (45%) went to saveLayer")
}

func TestAGameIsHeldToItsOwnPace(t *testing.T) {
	s := scene.New(34)
	game, start := s.Main.Thread(110, "UnityMain"), 100.0
	for i := range 100 {
		end := start + 33
		if i%10 == 9 {
			end += 40
			scene.Slice(game, start+5, start+45, "Pathfinder.Update")
		}
		scene.Slice(game, start, end, "PlayerLoop")
		scene.Slice(game, end-1, end-0.5, "queueBuffer")
		start = end + 0.25
	}
	r := s.Analyze(t, scene.App)
	scene.WantMetrics(t, r, metric.Values{"frames.count": 100, "frames.janky_count": 10})
	scene.WantFinding(t, r, "jank", "10 janky frames", "400 ms (55%) went to Pathfinder.Update")
}

// swapping has a game queue a buffer every 33 ms, with none of its own marks.
func swapping(s scene.Scene, work func(game *tracegen.Thread, swapped float64)) {
	game := s.Main.Thread(110, "UnityMain")
	for i := range 30 {
		swapped := float64(100 + 33*i)
		scene.Slice(game, swapped-1, swapped, "eglSwapBuffersWithDamageKHR")
		scene.Slice(game, swapped-0.5, swapped, "queueBuffer")
		scene.Slice(game, swapped+10, swapped+11, "dequeueBuffer")
		work(game, swapped)
	}
}

func TestAGamesFrameHasItsWorkOnBothSidesOfItsPauses(t *testing.T) {
	s := scene.New(30)
	swapping(s, func(game *tracegen.Thread, swapped float64) {
		scene.Run(game, swapped-2, swapped+16)
		scene.Run(game, swapped+22, swapped+24)
	})
	want := metric.Values{"frames.count": 30, "frames.janky_count": 0, "frames.p50_ms": 20, "frames.max_ms": 20}
	scene.WantMetrics(t, s.Analyze(t, scene.App), want)
}

func TestAGameWithoutMarksOrStatesHasNoFrameTimes(t *testing.T) {
	s := scene.New(30)
	swapping(s, func(*tracegen.Thread, float64) {})
	wantNoFigures(t, s.Analyze(t, scene.App), "30 of 30 frames is unknown")
}

func TestFlutterWithoutMarksIsToldToStartCold(t *testing.T) {
	s := scene.New(34)
	scene.Slice(s.Main, 100, 101, "deliverInputEvent")
	scene.Run(s.Main.Thread(111, "1.raster"), 100, 110)
	wantNoFigures(t, s.Analyze(t, scene.App), "--launch cold")
}

func TestAVideoIsNoGame(t *testing.T) {
	s := scene.New(34)
	decoder := s.Main.Thread(110, "MediaCodec_loop")
	for i := range 50 {
		scene.Slice(decoder, float64(100+42*i), float64(101+42*i), "queueBuffer")
	}
	scene.WantUnmeasured(t, s.Analyze(t, scene.App), "frames.count")
}
