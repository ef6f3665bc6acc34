package launch_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/capture/capture/internal/record/device/launch"
	"github.com/capture/capture/internal/sim/simulator"
)

func TestEveryColdLaunchTracesComposables(t *testing.T) {
	t.Parallel()
	app := simulator.Package{Name: simulator.DefaultApp, ComposeTracing: 2}
	shell, phone := shellOn(t, simulator.DeviceSpec{Packages: []simulator.Package{app}})
	launcher := &launch.Launcher{Shell: shell, Package: app.Name, Type: launch.Cold}
	composition := &launch.Composition{Shell: shell, Package: app.Name}
	// The run that is not launched leaves the app armed, as a killed job does.
	for run, isLaunched := range []bool{true, true, false, true} {
		if why, err := composition.Enable(t.Context(), true); why != "" || err != nil {
			t.Fatalf("run %d: %q, %v", run, why, err)
		}
		if !isLaunched {
			continue
		}
		if err := errors.Join(launcher.Prepare(t.Context()), launcher.Start(t.Context())); err != nil {
			t.Fatal(err)
		}
		if !phone.TracesComposables(app.Name) {
			t.Errorf("run %d is not traced", run)
		}
	}
}

func TestScrollSwipesThePhonesOwnScreen(t *testing.T) {
	t.Parallel()
	shell, phone := shellOn(t, simulator.DeviceSpec{IsCasting: true})
	if err := launch.Scroll(t.Context(), shell, 1); err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(phone.Started(), "input swipe 540 1800 540 600 200") {
		t.Errorf("it ran %q", phone.Started())
	}
}
