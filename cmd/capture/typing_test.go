package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/capture/capture/internal/sim/simulator"
)

func TestGooglesCommandLinesWork(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{UserBuild: true})
	d.run("--out", d.path("a.pb"), "-t", "100ms", "-b", "32mb", "-n", "sched", "gfx", "vendor_thing", "-a*", "--bin", "--origin", "http://localhost:10000").
		expect(t, exitOK, "The trace is good", "left out category vendor_thing")
	d.run("-o", d.path("a.pb"), "-t100ms", "--no-open", "sched/sched_switch", "power/*").expect(t, exitOK)
	var sources []string
	for _, source := range d.Phone().Sessions()[1].Config.GetDataSources() {
		sources = append(sources, source.GetConfig().GetName())
	}
	if slices.Contains(sources, "linux.sys_stats") {
		t.Errorf("plain events brought the default presets: %v", sources)
	}
	writeFile(t, d.path("tracebox"), "\x7fELF")
	d.run("-o", d.path("a.pb"), "-t", "100ms", "--sideload-path", d.path("tracebox"), "-u", "sched").expect(t, exitOK)
	d.run("-o", d.path("a.pb"), "-t", "100ms", "sched", "--no-open-browser", "--ui-route", "page", "--ui-wait", "10ms").expect(t, exitOK, "Open this in a browser")
	d.run("--list").expect(t, exitOK, "gfx - Graphics")
	d.run("--list-ftrace").expect(t, exitOK, "sched/sched_switch\n")
}

func TestAMistypedWordGetsAHint(t *testing.T) {
	t.Parallel()
	for hint, args := range map[string][]string{
		"did you mean analyze?": {"analyse", "sched"},
		"put -p before it":      {"cpu"},
		"use -e gfx":            {"-p", "gfx"},
		"needs -o before it":    {"sched", "out/trace.pb"},
		"did you mean --time?":  {"-tmie", "1s"},
	} {
		runCapture(t, args...).expect(t, exitUsage, hint)
	}
}

func TestAppsAndTimesAreTakenAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	for want, spellings := range map[string][][]string{
		`atrace_apps: "com.example"`:                {{"-a", "package:com.example"}, {"-a", "com.example/.Main"}, {"-a", "com.example\r"}},
		`atrace_apps: "/system/bin/surfaceflinger"`: {{"-a", "/system/bin/surfaceflinger"}},
		"duration_ms: 10000\n":                      {{"-t", "10sec"}, {"-t", "10 Seconds"}},
		"duration_ms: 90000\n":                      {{"-t", "1min30secs"}, {"--time=1.5min"}},
	} {
		for _, args := range spellings {
			runCapture(t, append([]string{"config"}, args...)...).expect(t, exitOK, want)
		}
	}
	d := newDesk(t, simulator.DeviceSpec{Packages: []simulator.Package{{Name: "com.example", LeakCanary: true}}})
	d.run("-a", "com.example/.Missing", "--launch", "cold", "--max-time", "1hour", "-o", d.path("a.pb")).expect(t, exitBadTrace, "com.example/.Missing")
	d.run("-a", "package:com.example", "--launch", "cold", "--only", "frames", "-o", d.path("a.pb")).expect(t, exitOK, "App: com.example")
	runCapture(t, "query", d.path("a.pb"), "SELECT 1 AS a, 2 AS b", "--format", "CSV").expect(t, exitOK, "a,b")
}

func TestAVariableForOneCommandSparesTheOthers(t *testing.T) {
	d := newDesk(t, simulator.DeviceSpec{})
	t.Setenv("CAPTURE_APP", "com.example\r")
	t.Setenv("ANDROID_SERIAL", "sim-1\r")
	d.run("-t", "100ms", "-o", d.path("a.pb")).expect(t, exitOK, "App: com.example\n")
	t.Setenv("CAPTURE_FORMAT", "csv")
	t.Setenv("CAPTURE_FETCH_FROM", d.path("a.pb"))
	t.Setenv("CAPTURE_USER", "a name that is no switch")
	for _, output := range []string{d.path("results") + string(os.PathSeparator), d.path("a.pb"), d.path("new.html"), d.path("new.pftrace")} {
		t.Setenv("CAPTURE_OUTPUT", output)
		runCapture(t, "profile", d.path("a.pb")).expect(t, exitOK, "Choreographer")
	}
	runCapture(t, "compare", d.path("a.pb"), d.path("a.pb")).expect(t, exitOK)
	runCapture(t, "query", d.path("a.pb"), "SELECT 1 AS a, 2 AS b").expect(t, exitOK, "a,b")
	d.run("-t", "100ms").expect(t, exitOK, "new.pftrace")
	t.Setenv("CAPTURE_PROFILE_OUTPUT", d.path("flame.html"))
	runCapture(t, "profile", d.path("a.pb")).expect(t, exitOK, "Wrote "+d.path("flame.html"))
	t.Setenv("CAPTURE_SDK", "9")
	runCapture(t, "simulate", "--failing", "2").expect(t, exitUsage, "--failing must be")
	t.Setenv("CAPTURE_FETCH_FROM", "")
	t.Setenv("CAPTURE_FROM", "1ms")
	runCapture(t, "fetch", "tracebox", "--unpinned").expect(t, exitUsage, "needs --from")
	t.Setenv("CAPTURE_FORMAT", "nonsense")
	if o := runCapture(t, "compare", d.path("a.pb"), d.path("a.pb")).expect(t, exitUsage); !strings.Contains(o.stderr, "nonsense") {
		t.Error(o.stderr)
	}
}
