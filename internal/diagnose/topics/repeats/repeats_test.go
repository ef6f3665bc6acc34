package repeats_test

import (
	"testing"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/topics/repeats"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

// every calls do a number of times, from 100 ms on.
func every(period float64, count int, do func(at float64)) {
	for i := range count {
		do(100 + period*float64(i))
	}
}

func TestWhatAddsUp(t *testing.T) {
	tests := map[string]struct {
		play            func(scene.Scene)
		id, says, cause string
		cost            float64
	}{
		"binder calls": {func(s scene.Scene) {
			every(20, 200, func(at float64) { s.Main.Binder(scene.At(at), 4*tracegen.Ms, s.Server) })
		}, "repeated_wait", "800 ms in 200 short binder calls to system_server", "binder ", 800},
		"disk writes": {func(s scene.Scene) {
			every(40, 100, func(at float64) {
				scene.Slice(s.Main, at, at+8, "Prefs.commit")
				s.Main.Run(scene.At(at), tracegen.Ms, 0, tracegen.Uninterruptible)
				s.Main.Blocked(scene.At(at+2), true, "")
				scene.Run(s.Main, at+7, at+8)
			})
		}, "repeated_wait", "600 ms in 100 short", "io Prefs.commit", 600},
		"sleeps": {func(s scene.Scene) {
			every(40, 20, func(at float64) {
				scene.Slice(s.Main, at, at+7, "retry")
				scene.Run(s.Main, at, at+1)
				s.Idle(0).Wake(scene.At(at+6), s.Main)
				scene.Run(s.Main, at+6, at+7)
			})
		}, "repeated_wait", "100 ms in 20 short sleeps", "sleep retry", 100},
		"messages": {func(s scene.Scene) {
			every(12, 500, func(at float64) { scene.Slice(s.Main, at, at+8, "onLocation") })
		}, "repeated_work", "4000 ms on 500 short tasks", "slice onLocation", 4000},
		"a worker": {func(s scene.Scene) {
			every(100, 90, func(at float64) {
				scene.Slice(s.Worker, at, at+70, "job")
				scene.Slice(s.Worker, at+5, at+65, "hash")
				scene.Run(s.Worker, at, at+70)
			})
		}, "busy_worker", "It ran 90 times, 60.0 ms each", "running hash", 5400},
		"a poll": {func(s scene.Scene) {
			s.Frame(1, 9800, 9808, tracegen.JankNone)
			every(10, 501, func(at float64) { scene.Run(s.Worker, at, at+0.1) })
		}, "idle_wakeups", "woke 500 times while the app drew nothing, once every 10.0 ms", "running ", 50},
		"a slow and costly poll": {func(s scene.Scene) {
			every(250, 31, func(at float64) { scene.Run(s.Worker, at, at+20) })
		}, "idle_wakeups", "once every 250 ms", "running ", 600},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := scene.New(34)
			test.play(s)
			r := s.Analyze(t, scene.App)
			f := scene.WantFinding(t, r, test.id, test.says)
			scene.Equal(t, "findings", scene.FindingIDs(r), []string{test.id})
			scene.Equal(t, "severity", f.Severity, finding.Low)
			scene.WantCause(t, r, test.id, test.cause, test.cost)
			scene.Equal(t, "has advice", f.Advice != "", true)
		})
	}
}

func TestOrdinaryRepeatsAreNoFindings(t *testing.T) {
	tick := func(thread *tracegen.Thread) { every(10, 500, func(at float64) { scene.Run(thread, at, at+0.1) }) }
	for name, play := range map[string]func(scene.Scene){
		"a few calls": func(s scene.Scene) {
			every(900, 9, func(at float64) { s.Main.Binder(scene.At(at), 8*tracegen.Ms, s.Server) })
		},
		"a timer while the app draws": func(s scene.Scene) {
			every(100, 52, func(at float64) { s.Frame(int64(at), at, at+8, tracegen.JankNone) })
			tick(s.Worker)
		},
		"sound": func(s scene.Scene) { tick(s.Main.Thread(110, "AudioTrack")) },
		"a worker that another thread feeds": func(s scene.Scene) {
			every(10, 500, func(at float64) {
				s.Render.Wake(scene.At(at-0.1), s.Worker)
				scene.Run(s.Worker, at, at+0.1)
			})
		},
	} {
		s := scene.New(34)
		play(s)
		scene.Equal(t, name, scene.FindingIDs(s.Analyze(t, scene.App)), nil)
	}
}

func TestComposablesAreSummedBySelfTime(t *testing.T) {
	s := scene.New(34)
	every(100, 3, func(at float64) {
		scene.Slice(s.Main, at, at+10, "com.shop.Cart (Cart.kt:8)")
		scene.Slice(s.Main, at+1, at+4, "com.shop.Price (Price.kt:12)")
		scene.Slice(s.Main, at+5, at+9, "com.shop.Price (Price.kt:12)")
	})
	scene.Equal(t, "composables", analysis.ResultOf[*repeats.Result](s.Analyze(t, scene.App)).Composables, []repeats.Composable{
		{Name: "com.shop.Price (Price.kt:12)", Count: 6, Self: 21 * scene.Ms}, {Name: "com.shop.Cart (Cart.kt:8)", Count: 3, Self: 9 * scene.Ms},
	})
}
