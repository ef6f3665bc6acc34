package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/capture/capture/internal/record/device/launch"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/internal/sim/simulator"
)

// loadResults also checks each trace against its hash.
func loadResults(t *testing.T, dir string) []results.Capture {
	t.Helper()
	captures, err := results.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, capture := range captures {
		if capture.Trace != nil {
			data, err := os.ReadFile(capture.Trace.Path)
			if fmt.Sprintf("%x", sha256.Sum256(data)) != capture.Trace.SHA256 || strings.ContainsAny(filepath.Base(capture.Trace.Path), `<>:"\|?* `) {
				t.Errorf("%s is unsafe or does not match its hash: %v", capture.Trace.Path, err)
			}
		}
	}
	return captures
}

// summarize gives "serial:errors" for each capture, sorted.
func summarize(captures []results.Capture) string {
	var lines []string
	for _, capture := range captures {
		line := capture.Device.Serial + ":"
		for _, problem := range capture.Errors {
			line += string(problem.ID)
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return strings.Join(lines, " ")
}

func expectSummary(t *testing.T, dir, want string) {
	t.Helper()
	if got := summarize(loadResults(t, dir)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAFailingDeviceNeverHoldsUpTheOthers(t *testing.T) {
	t.Parallel()
	d := newDesk(t,
		simulator.DeviceSpec{Serial: "ok:5555"}, simulator.DeviceSpec{Serial: "locked", State: "unauthorized"},
		simulator.DeviceSpec{Serial: "full", Rejection: "Failed to allocate tracing buffers"},
		simulator.DeviceSpec{Serial: "stuck"}, simulator.DeviceSpec{Serial: "unplugged"})
	other := newDesk(t, simulator.DeviceSpec{Serial: "ok:5555"})
	dead := newDesk(t)
	dead.Pause()
	d.Server.Device("stuck").Intercept(func(string) simulator.Fault { return simulator.Fault{Action: simulator.Stall} })

	r := d.begin("--server", other.Addr(), "--server", dead.Addr(), "--all", "--max-pulls", "1", "--reconnect-timeout", "2s",
		"-o", d.path("out"), "--junit", d.path("out/junit.xml")).await("Recording", 3)
	d.Server.Device("unplugged").Unplug()
	r.interrupt().await("Done: good", 2)
	if got := summarize(loadResults(t, d.path("out"))); strings.Count(got, "ok:5555:") != 2 {
		t.Errorf("before the end, the manifest has %s", got)
	}
	r.end().expect(t, exitPartial, "Saved 2 of 7", "Collect it with: capture stop --server")
	expectSummary(t, d.path("out"), ":no_server full:rejected locked:unauthorized ok:5555: ok:5555: stuck:cancelled unplugged:device_not_found")
	if junit, _ := os.ReadFile(d.path("out/junit.xml")); strings.Count(string(junit), "<error") != 5 || strings.Count(string(junit), "run 1: verdict") != 2 {
		t.Errorf("%s", junit)
	}

	d.Server.Device("unplugged").Plug()
	d.run("stop", "-s", "unplugged", "-o", d.path("out")).expect(t, exitOK, "holds 7 captures already")
	if captures := loadResults(t, d.path("out")); len(captures) != 8 || captures[7].Trace == nil {
		t.Errorf("after recovery: %s", summarize(captures))
	}
}

func TestAPhoneOnUSBAndWiFiIsRecordedOnce(t *testing.T) {
	t.Parallel()
	d := newDesk(t,
		simulator.DeviceSpec{Serial: "usb"}, simulator.DeviceSpec{Serial: "wifi:5555", SameAs: "usb"},
		simulator.DeviceSpec{Serial: "cheap1", HardwareSerial: "0123456789ABCDEF"}, simulator.DeviceSpec{Serial: "cheap2", HardwareSerial: "0123456789ABCDEF"})
	d.run("--all", "-t", "100ms", "-o", d.path("out")).expect(t, exitOK, "the same phone as usb")
	expectSummary(t, d.path("out"), "cheap1: cheap2: usb:")
}

func TestFiltersAndStepsTakeTheSameSelection(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{Model: "Pixel 6", SDK: 33}, simulator.DeviceSpec{Model: "Pixel 9", SDK: 36},
		simulator.DeviceSpec{Model: "Galaxy", SDK: 36}, simulator.DeviceSpec{Model: "Pixel 8", SDK: 34})
	d.run("start", "--model", "pixel_*", "--api", "34+", "--id", "night").expect(t, exitOK)
	if got := d.run("status", "--all").expect(t, exitOK); strings.Count(got.stdout, "night") != 2 {
		t.Errorf("%s", got.stdout)
	}
	d.run("stop", "--all", "-o", d.path("out")).expect(t, exitOK, "Saved 2 of 2")
	expectSummary(t, d.path("out"), "sim-2: sim-4:")
	d.run("--api", "-20", "-o", d.path("none")).expect(t, exitFault, "matches")
	d.run("-s", "sim-1,gone", "-t", "100ms", "-o", d.path("some")).expect(t, exitPartial, "gone, run 1: device not found")
}

func TestLaunchesAreOfTheTypeAskedFor(t *testing.T) {
	t.Parallel()
	for _, kind := range []launch.Type{launch.Cold, launch.Warm, launch.Hot} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, simulator.DeviceSpec{})
			d.run("-p", "startup", "-a", "com.example", "--launch", string(kind), "--runs", "2", "--cooldown", "0s", "-o", d.path("out")).
				expect(t, exitOK, "Warming up", "startup.duration_ms")
			captures := loadResults(t, d.path("out"))
			for i, c := range captures {
				if c.Run != i+1 || c.Launch.Observed != kind || c.Metrics["startup.duration_ms"] == 0 || !c.Measures() ||
					c.Apps[0].Compilation != "speed-profile" || *c.Conditions.BatteryPercent != 85 || !c.Device.Simulated {
					t.Errorf("%+v", c)
				}
			}
			if len(captures) != 2 || len(d.Phone().Sessions()) != 2 {
				t.Errorf("%d captures from %d sessions", len(captures), len(d.Phone().Sessions()))
			}
		})
	}
}

func TestALaunchOfAnotherTypeIsNotRetried(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{})
	d.Phone().Intercept(func(request string) simulator.Fault {
		if strings.Contains(request, "--detach") { // the system kills the app after it was prepared
			d.Phone().Shell("am force-stop com.example")
		}
		return simulator.Fault{}
	})
	d.run("-a", "com.example", "--launch", "hot", "--no-analyze", "-o", d.dir).expect(t, exitBadTrace, "a hot launch was asked for, but the trace shows one of type cold")
	if captures := loadResults(t, d.dir); len(captures) != 1 || captures[0].Measures() {
		t.Errorf("%+v", captures)
	}
}

func TestWhatSpoilsAMeasurementIsWarnedOf(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{
		Emulator: true, BatteryPercent: 9, ThermalStatus: 3, ScreenOff: true,
		Packages: []simulator.Package{{Name: "com.example", Debuggable: true}, {Name: "com.service", NoLauncher: true}},
	})
	got := d.run("-a", "com.example", "--runs", "2", "-t", "100ms", "--cooldown", "1ms", "-o", d.path("out")).
		expect(t, exitOK, "debuggable", "emulator", "battery is at 9%", "throttled", "screen is off")
	if strings.Count(got.stderr, "debuggable") != 1 || len(loadResults(t, d.path("out"))[1].Warnings) < 5 {
		t.Errorf("a warning should be shown once, and kept for each run:\n%s", got.stderr)
	}
	d.run("-a", "com.service", "--launch", "cold", "-o", d.path("t.pb")).expect(t, exitFault, "--activity")
}

func TestASlowerBuildFailsTheGate(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var runs []*running
	for name, slowdown := range map[string]time.Duration{"baseline": 0, "results": 150 * time.Millisecond} {
		specs := make([]simulator.DeviceSpec, 8)
		for i := range specs {
			specs[i] = simulator.DeviceSpec{Seed: uint64(i), Packages: []simulator.Package{{Name: "com.example", SlowStart: slowdown}}}
		}
		runs = append(runs, newDesk(t, specs...).begin("--all", "-p", "startup", "-a", "com.example", "--launch", "cold", "-o", filepath.Join(dir, name, "host1")))
	}
	for _, r := range runs {
		r.end().expect(t, exitOK)
	}
	runCapture(t, "compare", filepath.Join(dir, "baseline"), filepath.Join(dir, "results"), "--fail-over", "5%").expect(t, exitCheckFailed, "Analytics.init")
}
