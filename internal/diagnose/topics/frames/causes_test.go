package frames_test

import (
	"fmt"
	"testing"

	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

// scroll draws 60 frames, 100 ms apart. Each lays out for 10 ms, and every second one then takes 12 ms more.
func scroll(s scene.Scene, extra func(i int, from float64)) {
	for i := range 60 {
		start, end, jank := float64(100*(i+1)), float64(100*(i+1)+14), tracegen.JankNone
		if i%2 == 1 {
			end, jank = end+12, tracegen.JankApp
		}
		s.Frame(int64(i+1), start, end, jank)
		scene.Run(s.Main, start, end-2)
		scene.Slice(s.Main, start+1, start+11, "measure")
		if i%2 == 1 {
			extra(i, start+11.5)
		}
	}
}

func TestTheCauseIsWhatJankyFramesHaveAndSmoothOnesLack(t *testing.T) {
	for want, extra := range map[string]func(s scene.Scene, i int, from float64){
		"240 ms (31%) went to bindPrice.": func(s scene.Scene, _ int, from float64) {
			scene.Slice(s.Main, from, from+8, "bindPrice") // shorter than measure, which every frame has
		},
		"360 ms (46%) went to toggle#N.": func(s scene.Scene, i int, from float64) {
			scene.Slice(s.Main, from, from+12, fmt.Sprintf("toggle#%d", i))
		},
		"It ran 360 times, 0.90 ms each.": func(s scene.Scene, _ int, from float64) {
			for call := range 12 {
				scene.Slice(s.Main, from+float64(call), from+float64(call)+0.9, "format")
			}
		},
		"360 ms (46%) went to Grid.bind, with all that it called.": func(s scene.Scene, _ int, from float64) {
			scene.Slice(s.Main, from, from+12, "Grid.bind")
			for step, name := range []string{"a", "b", "c", "d", "e", "f"} {
				scene.Slice(s.Main, from+2*float64(step), from+2*float64(step+1), name)
			}
		},
	} {
		s := scene.New(34)
		scroll(s, func(i int, from float64) { extra(s, i, from) })
		r := s.Analyze(t, scene.App)
		scene.Equal(t, "severity", scene.WantFinding(t, r, "jank", want).Severity, finding.High)
		scene.Equal(t, "findings", scene.FindingIDs(r), []string{"jank"})
	}
}

func TestWhatAddsUpComesBeforeALouderStall(t *testing.T) {
	s := scene.New(34)
	scroll(s, func(_ int, from float64) { scene.Slice(s.Main, from, from+12, "bindPrice") })
	s.Frame(100, 8000, 8250, tracegen.JankApp)
	scene.Slice(s.Main, 8001, 8240, "openDialog")
	scene.Run(s.Main, 8000, 8248)
	r := s.Analyze(t, scene.App)
	scene.Equal(t, "findings", scene.FindingIDs(r), []string{"jank", "slow_frame"})
	scene.Equal(t, "advice", scene.WantFinding(t, r, "jank", "30 of 31 janky frames", "bindPrice").Advice,
		"Do less in bindPrice: cache its result, split it up, or move what you can off this thread.")
	scene.WantFinding(t, r, "slow_frame", "openDialog")
}

func TestAFrameThatOnlyFollowedASlowOneIsNoSecondFinding(t *testing.T) {
	s := scene.New(34)
	s.Frame(1, 100, 200, tracegen.JankApp)
	scene.Slice(s.Main, 101, 197, "decode")
	scene.Slice(s.Main, 200, 203, "Choreographer#doFrame 2")
	scene.Slice(s.Render, 203, 205, "DrawFrames 2")
	s.Trace.Frame(tracegen.Frame{PID: 100, Token: 2, Start: scene.At(200), Dur: 5 * tracegen.Ms, Budget: 16 * tracegen.Ms, Delay: 84 * tracegen.Ms, Jank: tracegen.JankApp})
	scene.Run(s.Main, 100, 203)
	r := s.Analyze(t, scene.App)
	scene.Equal(t, "findings", scene.FindingIDs(r), []string{"slow_frame"})
	scene.WantFinding(t, r, "slow_frame", "decode", "held up 1 later frame")
}

func TestSamplesNameWhatRanInAGap(t *testing.T) {
	s := scene.New(34)
	profiler := s.Profiler(1000)
	scroll(s, func(_ int, from float64) {
		for i := range 12 {
			profiler.Sample(scene.At(from+float64(i)), s.Main, tracegen.Stack{"main", "com.example.Feed.sort"})
		}
	})
	r := s.Analyze(t, scene.App)
	scene.Equal(t, "first finding", r.Findings[0].ID, "jank")
	scene.WantFinding(t, r, "jank", "Feed.sort")
}

func TestAPredictionErrorAloneIsNoJank(t *testing.T) {
	const predictionError = 4
	s := scene.New(34)
	s.Frame(1, 100, 108, predictionError)
	s.Frame(2, 200, 230, predictionError|tracegen.JankApp)
	scene.WantMetrics(t, s.Analyze(t, scene.App), metric.Values{"frames.count": 2, "frames.janky_count": 1})
}

func TestTheBudgetFollowsTheRefreshRate(t *testing.T) {
	s := scene.New(30)
	for i := range 100 {
		s.System.Counter(scene.At(float64(8*i)), "VSYNC-app", int64(i%2))
		s.System.Counter(scene.At(float64(800+16*i)), "VSYNC-app", int64(i%2))
	}
	for _, start := range []float64{400, 1200, 1600} {
		scene.Slice(s.Main, start, start+10, "Choreographer#doFrame")
		scene.Slice(s.Render, start+10, start+12, "DrawFrame")
	}
	r := s.Analyze(t, scene.App)
	scene.WantMetrics(t, r, metric.Values{"frames.count": 3, "frames.janky_count": 1})
	scene.Equal(t, "the janky frame", resultOf(r).Worst[0].Ts, scene.At(400))
}
