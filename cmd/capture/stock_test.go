package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/sim/simulator"
	"github.com/capture/capture/internal/testkit/testenv"
)

func TestNoOutputDestroysATraceOrAnInput(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{})
	a, b, config := d.path("a.pb"), d.path("b"), d.path("config.pbtx")
	d.run("-t", "100ms", "-o", a).expect(t, exitOK)
	d.run("-t", "100ms", "-o", b).expect(t, exitOK)
	d.run("-t", "100ms", "-o", d.path("runs")+"/").expect(t, exitOK)
	writeFile(t, config, runCapture(t, "config").stdout)
	for _, args := range [][]string{
		{"compare", a, b, "--junit", a},
		{"compare", a, a, "--junit", b},
		{"compare", a, d.path("runs"), "--junit", d.path("runs/manifest.json")},
		{"analyze", a, "--html", b},
		{"profile", a, "-o", b},
		{"--demo", "-t", "100ms", "-o", a, "--html", b},
		{"--demo", "-t", "100ms", "-o", a, "--junit", b},
		{"--demo", "-t", "100ms", "-c", config, "-o", config},
		{"--demo", "-t", "100ms", "-o", a, "-c", config, "--html", config},
	} {
		kept := args[len(args)-1]
		before, _ := os.ReadFile(kept)
		runCapture(t, args...).expect(t, exitUsage, "would overwrite")
		if after, _ := os.ReadFile(kept); len(after) == 0 || string(after) != string(before) {
			t.Errorf("%v changed the file", args)
		}
	}
}

func TestASecondCaptureToOneFileIsRefused(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{})
	first := d.begin("-o", d.path("a.pb")).await("Recording", 1)
	d.run("-t", "100ms", "-o", d.path("a.pb")).expect(t, exitUsage, "another capture is being saved")
	first.interrupt().end().expect(t, exitOK)
	d.expectSaved("a.pb")
}

func TestAHeapDumpFindsTheLaunchedApp(t *testing.T) {
	t.Parallel()
	for _, level := range []int{31, 34} {
		d := newDesk(t, simulator.DeviceSpec{SDK: level, UserBuild: true})
		o := d.run("-p", "heap-dump", "-a", "com.example", "--launch", "cold", "-t", "1500ms", "--strict", "--json", "-o", d.path("a.pb"))
		o.expect(t, exitOK, `"heap_dump"`)
		if launch := decodeCaptures(t, o.stdout).Captures[0].Launch; (launch != nil) != (level >= 33) {
			t.Errorf("API %d: the launch in the trace is %+v", level, launch)
		}
	}
}

func TestAWarmLaunchSurvivesTheGPUsRestart(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{UserBuild: true})
	d.run("-p", "gpu", "-a", "com.example", "--launch", "hot", "--strict", "-o", d.path("a.pb")).expect(t, exitOK, "was restarted")
}

func TestStartWarnsOfACaptureThatUnpluggingEnds(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{})
	if o := d.run("start", "--ring").expect(t, exitOK); strings.Contains(o.stderr, "unplugging") {
		t.Error(o.stderr)
	}
	d.run("start", "-p", "native-heap", "-a", "com.example", "-t", "1m").expect(t, exitOK, "unplugging may end this capture")
}

func TestDoctorCountsOnlyTheShellsSessions(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{SDK: 35, UserBuild: true})
	startAs := func(uid int, names string) {
		for name := range strings.FieldsSeq(names) {
			if _, err := d.Phone().StartSessionAs(uid, name); err != nil {
				t.Fatal(err)
			}
		}
	}
	startAs(1066, "a b c")
	startAs(2000, "d e f g")
	d.run("doctor").expect(t, exitOK, "sessions of other tools or the system: 7")
	d.run("-t", "100ms", "-o", d.path("a.pb")).expect(t, exitOK) // in the last place that traced has
	startAs(2000, "h")
	d.run("doctor").expect(t, exitFault, "the shell has 5 sessions")
}

func TestDoctorFindsTracesThatWereNeverDeleted(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{SDK: 29, UserBuild: true})
	d.run("-t", "100ms", "-o", d.path("a.pb")).expect(t, exitOK)
	if o := d.run("doctor").expect(t, exitOK); strings.Contains(o.stdout, "leftovers") {
		t.Error(o.stdout)
	}
	if err := d.Phone().WriteFile("/data/misc/perfetto-traces/capture-a.b.pftrace", make([]byte, 3<<20)); err != nil {
		t.Fatal(err)
	}
	d.run("doctor").expect(t, exitOK, "3.0 MiB in traces")
}

func TestTwinsWithoutPortsAreToldApart(t *testing.T) {
	t.Parallel()
	twin := simulator.DeviceSpec{Serial: "0123", NoUSBPort: true}
	d := newDesk(t, twin, twin)
	d.run("-s", "0123", "-t", "100ms", "-o", d.path("a.pb")).expect(t, exitFault, "transport_id:N")
	d.run("-s", "transport_id:2", "-t", "100ms", "-o", d.path("a.pb")).expect(t, exitOK)
	if first, second := d.Devices()[0].Sessions(), d.Devices()[1].Sessions(); len(first) != 0 || len(second) != 1 {
		t.Errorf("the twins have %d and %d sessions", len(first), len(second))
	}
}

func TestAWarmUpHasTheLimitOfARun(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{})
	d.run("--warmup", "1", "--cooldown", "0s", "--max-time", "300ms", "-o", d.path("a.pb"), "--", testenv.Program(t, "sh"), "-c", `[ $CAPTURE_RUN_NUMBER = 1 ] || sleep 600`).
		expect(t, exitOK, "stopped after 300ms in a warm-up run")
}

// stuckWriter is a pager that never reads on.
type stuckWriter struct{ reached, released chan struct{} }

func (w stuckWriter) Write([]byte) (int, error) {
	select {
	case w.reached <- struct{}{}:
	case <-w.released:
	}
	<-w.released
	return 0, io.ErrClosedPipe
}

func TestAnInterruptEndsTheReport(t *testing.T) {
	t.Parallel()
	stdout, signals := stuckWriter{make(chan struct{}), make(chan struct{})}, make(chan os.Signal)
	defer close(stdout.released)
	go func() {
		<-stdout.reached
		signals <- os.Interrupt
	}()
	var stderr syncBuffer
	con := &console.Console{Stdout: stdout, Stderr: &stderr, Signals: func() <-chan os.Signal { return signals }}
	code := run(t.Context(), []string{"--demo", "-t", "100ms", "-o", filepath.Join(t.TempDir(), "a.pb")}, con)
	seen{code: code, stderr: stderr.String()}.expect(t, exitPartial, "the report was interrupted; 1 trace saved")
}
