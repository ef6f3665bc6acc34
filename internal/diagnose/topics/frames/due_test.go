package frames_test

import (
	"testing"

	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

// ticking has no frame timeline, a vsync every 16 ms, and an animated frame at the one at 96 ms.
func ticking() scene.Scene {
	s := scene.New(30)
	for i := range 100 {
		s.System.Counter(scene.At(float64(16*i)), "VSYNC-app", int64(i%2))
	}
	animate(s, 96.5)
	return s
}

func animate(s scene.Scene, at float64) {
	scene.Slice(s.Main, at, at+2, "Choreographer#doFrame")
	scene.Slice(s.Main, at+0.1, at+1, "animation")
	scene.Run(s.Main, at, at+2)
	scene.Work(s.Render, at+2, at+3, "DrawFrame")
}

func TestOnlyAPendingFrameTellsAWaitFromIdleness(t *testing.T) {
	compute := func(s scene.Scene) {
		scene.Work(s.Worker, 99, 500, "cluster")
		scene.Wake(s.Worker, 500, s.Main)
	}
	blocked := ticking()
	compute(blocked)
	animate(blocked, 500)
	scene.WantCause(t, blocked.Analyze(t, scene.App), "slow_frame", "running cluster", 388)

	idle := ticking()
	compute(idle)
	scene.Run(idle.Main, 500, 501)
	scene.Wake(idle.Idle(0), 512.5, idle.Main)
	animate(idle, 512.5)
	scene.WantMetrics(t, idle.Analyze(t, scene.App), metric.Values{"frames.janky_count": 0})
}

func TestMessagesThatStopAnAnimationMakeItsFrameLate(t *testing.T) {
	s := ticking()
	for i := range 50 {
		scene.Slice(s.Main, float64(100+2*i), float64(102+2*i), "apply")
	}
	scene.Run(s.Main, 100, 200)
	animate(s, 200)
	scene.WantCause(t, s.Analyze(t, scene.App), "slow_frame", "running apply", 88)
}

func TestAFrameOnALeashIsNotTheMainThreads(t *testing.T) {
	s := scene.New(31)
	animator := s.System.Thread(55, "android.anim.lf")
	animator.CPU = 6
	s.Trace.Frame(tracegen.Frame{
		PID: 50, Token: 7, Layer: "TX - Surface(name=Task=1) - animation-leash#0",
		Start: scene.At(100), Dur: 60 * tracegen.Ms, Budget: 16 * tracegen.Ms, Jank: tracegen.JankApp,
	})
	scene.Work(s.System, 100, 160, "unrelated")
	scene.Work(animator, 100, 160, "applyTransformation")
	scene.WantCause(t, s.Analyze(t), "slow_frame", "running applyTransformation", 60)
}
