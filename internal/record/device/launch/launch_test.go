package launch_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/capture/capture/internal/record/device/launch"
	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/internal/sim/simulator"
	"github.com/capture/capture/internal/testkit/simtest"
)

func shellOn(t *testing.T, spec simulator.DeviceSpec) (*link.Link, *simulator.Device) {
	t.Helper()
	spec.SmallTrace = true
	lab := simtest.Start(t, spec)
	shell := &link.Link{Device: lab.Device(t), MaxOutage: link.BriefWait}
	t.Cleanup(shell.Close)
	return shell, lab.Phone()
}

func launcherOn(t *testing.T, name string, kind launch.Type) *launch.Launcher {
	t.Helper()
	shell, _ := shellOn(t, simulator.DeviceSpec{})
	return &launch.Launcher{Shell: shell, Package: name, Type: kind}
}

// pidOf returns "" if the app is not running.
func pidOf(t *testing.T, l *launch.Launcher) string {
	t.Helper()
	output, err := l.Shell.Run(t.Context(), "pidof "+l.Package)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(output.Text)
}

func TestOnlyAColdLaunchStartsANewProcess(t *testing.T) {
	for _, kind := range []launch.Type{launch.Cold, launch.Warm, launch.Hot} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			l := launcherOn(t, "com.example", kind)
			if err := errors.Join(l.Restart(t.Context()), l.Prepare(t.Context())); err != nil {
				t.Fatal(err)
			}
			prepared := pidOf(t, l)
			if err := l.Start(t.Context()); err != nil {
				t.Fatal(err)
			}
			started := pidOf(t, l)
			if isCold := kind == launch.Cold; started == "" || (prepared == "") != isCold || (started != prepared) != isCold {
				t.Errorf("the pid was %q when prepared, and %q when started", prepared, started)
			}
		})
	}
}

func TestWhatCannotBeLaunchedIsNamed(t *testing.T) {
	mistyped := launcherOn(t, "com.exampel", launch.Cold)
	if err := mistyped.Prepare(t.Context()); !errors.Is(err, launch.ErrFailed) || !strings.Contains(err.Error(), "did you mean com.example?") {
		t.Errorf("a mistyped package: %v", err)
	}
	l := launcherOn(t, "com.example", launch.Warm)
	l.Activity = ".Nowhere; reboot"
	if err := l.Prepare(t.Context()); !errors.Is(err, launch.ErrFailed) || !strings.Contains(err.Error(), "Nowhere; reboot") {
		t.Errorf("an activity that does not exist: %v", err)
	}
}
