package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/internal/sim/simulator"
	"github.com/capture/capture/internal/testkit/simtest"
)

// launches is a job of cold launches that are over at once.
func launches(more ...string) []string {
	return append(strings.Fields("-p startup -a com.example --launch cold --cooldown 0s --warmup 0 -t 200ms"), more...)
}

func readManifest(t *testing.T, dir string) (m results.Manifest) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, results.ManifestName))
	if err != nil || json.Unmarshal(text, &m) != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return m
}

func TestTwoBuildsTakeTurnsAndAreResumed(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{})
	writeFile(t, d.path("a.apk"), "version-code=1")
	writeFile(t, d.path("b.apk"), "version-code=2\nslow-start=100ms")
	job := launches("--apk", "base="+d.path("a.apk"), "--apk", "new="+d.path("b.apk"), "--compile", "speed", "--runs", "4", "--label", "commit=abc", "-o", d.path("night"))
	gate := []string{"compare", d.path("night/base"), d.path("night/new"), "--fail-over", "startup.duration_ms=5%"}

	d.begin(job...).await("Recording", 3).interrupt().end().expect(t, exitPartial, "not made")
	runCapture(t, gate...).expect(t, exitCheckFailed, "cannot judge", "--resume")
	d.run(append(job, "--resume", "--compile", "verify")...).expect(t, exitUsage, "another --compile")
	d.run(append(job, "--resume")...).expect(t, exitOK, "Saved 8 of 8")
	runCapture(t, gate...).expect(t, exitCheckFailed, "(4 runs). New", "past its limit", "Analytics.init")

	for version, build := range []string{"base", "new"} {
		m := readManifest(t, d.path("night/"+build))
		made := slices.DeleteFunc(m.Captures, func(c results.Capture) bool { return !c.Measures() })
		if len(made) != 4 || m.ExitCodes == nil || len(m.ExitCodes) > 0 {
			t.Errorf("%s has %d runs and the exit codes %v", build, len(made), m.ExitCodes)
		}
		for _, c := range made {
			if app := c.Apps[0]; *app.VersionCode != int64(version+1) || app.Compilation != "speed" || c.Labels["commit"] != "abc" || c.Build != build {
				t.Errorf("%s, run %d: %+v, %v", build, c.Run, app, c.Labels)
			}
		}
	}
	sessions := len(d.Phone().Sessions())
	d.run(append(job, "--resume")...).expect(t, exitOK, "Saved 8 of 8")
	if left := simtest.Leftovers(d.Phone()); len(left) > 0 || len(d.Phone().Sessions()) > sessions {
		t.Errorf("a whole job was recorded again, or left %v", left)
	}
}

func TestACancelledRunIsNoMeasurement(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{})
	d.begin("-t", "1m", "--runs", "3", "-o", d.path("cut")).await("Recording", 1).interrupt().end().expect(t, exitPartial, "of 3")
	expectSummary(t, d.path("cut"), "sim-1:cancelled sim-1:not_made sim-1:not_made")
	if m := readManifest(t, d.path("cut")); m.Captures[0].Trace == nil || m.Captures[0].Measures() || m.Jobs[0].Plan.Runs != 3 {
		t.Errorf("%+v", m)
	}
	// A later job that succeeds does not hide it, and Ctrl-C is the normal end of that one.
	d.begin("-o", d.path("cut")+"/").await("Recording", 1).interrupt().end().expect(t, exitOK)
	if m := readManifest(t, d.path("cut")); len(m.Jobs) != 2 || !slices.Equal(m.ExitCodes, []int{int(exitPartial)}) {
		t.Errorf("%+v, %v", m.Jobs, m.ExitCodes)
	}
}

func TestTheNextCommandTakesInWhatAKilledJobSaved(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{})
	job := launches("--runs", "3", "-o", d.path("out"))
	d.run(job...).expect(t, exitOK)
	// As if it had been killed between saving its second trace and listing it.
	m := readManifest(t, d.path("out"))
	os.Remove(d.path("out/" + m.Captures[2].Trace.Path))
	stray := m.Captures[1]
	m.Captures, m.Jobs[0].ExitCodes, m.ExitCodes = m.Captures[:1], nil, nil
	text, _ := json.Marshal(m)
	writeFile(t, d.path("out/manifest.json"), string(text))

	runCapture(t, "compare", d.path("out"), d.path("out"), "--min-runs", "3").expect(t, exitCheckFailed, "2 of 3 runs", "its job was killed")
	d.run(append(job, "--resume")...).expect(t, exitOK, "Saved 3 of 3")
	m = readManifest(t, d.path("out"))
	if got := m.Captures[1]; got.Trace.SHA256 != stray.Trace.SHA256 || got.Run != 2 || got.Metrics["startup.duration_ms"] != stray.Metrics["startup.duration_ms"] {
		t.Errorf("%+v", got)
	}
	if len(d.Phone().Sessions()) != 4 || !m.Jobs[0].Killed {
		t.Errorf("%d sessions, %+v", len(d.Phone().Sessions()), m.Jobs)
	}
}

func TestARunThatWasMadeAgainNoLongerCountsAsFailed(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{})
	d.run(launches("-o", d.path("out")+"/")...).expect(t, exitOK)
	// The job that resumes also collects the run that the killed one left.
	cut := func(m *results.Manifest) {
		left := m.Captures[0]
		left.Trace, left.Errors = nil, []results.Error{{ID: results.Cancelled}}
		m.Captures = append(m.Captures, left)
	}
	again := copyResults(t, d.path("out"), d.path("again"), cut)
	runCapture(t, "compare", again, again, "--budget", "startup.duration_ms=5s").expect(t, exitOK)
	twin := copyResults(t, again, d.path("twin"), func(m *results.Manifest) { m.Captures[1].Device.Server = "127.0.0.1:1" })
	runCapture(t, "compare", twin, twin, "--budget", "startup.duration_ms=5s").expect(t, exitCheckFailed, "1 failed")
}

func TestOneJobADevice(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{})
	holder := d.begin("-a", "com.example", "--launch", "cold", "-t", "1m", "-o", d.path("first.pb")).await("Recording", 1)
	d.run(launches("-o", d.path("second.pb"))...).expect(t, exitFault, "another job holds the device", "first.pb", "--wait")
	d.run("-t", "100ms", "-o", d.path("onlooker.pb")).expect(t, exitOK)
	waiter := d.begin(launches("--wait", "1m", "-o", d.path("third.pb"))...).await("first.pb", 1)
	holder.interrupt().end()
	waiter.end().expect(t, exitOK)
}

func TestOneCommandClearsWhatKilledJobsLeft(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{})
	leave := func() {
		for _, id := range []string{"a", "b", "c"} {
			d.leaveAsKilled(id)
		}
	}
	leave()
	d.run("stop").expect(t, exitUsage, "--leftovers")
	d.run("stop", "--leftovers", "-o", d.path("found")).expect(t, exitOK, "Saved 3 of 3")
	leave()
	d.run("stop", "--leftovers", "--discard").expect(t, exitOK)
	d.run("stop", "--leftovers", "--discard").expect(t, exitOK)
	if left := simtest.Leftovers(d.Phone()); len(left) > 0 {
		t.Errorf("left: %v", left)
	}
}

func TestStepsBeforeAndDuringARun(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{ThermalStatus: 2, CoolsIn: 300 * time.Millisecond})
	d.run("-a", "com.example", "--scroll", "2", "--cool-to", "none", "--cool-limit", "2s", "--runs", "2", "--cooldown", "0s",
		"--before", "echo ready for $CAPTURE_RUN_NUMBER", "-o", d.path("out")).expect(t, exitOK, "ready for 1", "ready for 2")
	if swipes := strings.Count(strings.Join(d.Phone().Started(), "\n"), "input swipe"); swipes != 4 {
		t.Errorf("%d swipes", swipes)
	}
	if status := loadResults(t, d.path("out"))[0].Conditions.ThermalStatus; *status != 0 {
		t.Errorf("recorded at %v", *status)
	}
}

func TestARunThatCannotBeFairFails(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]struct {
		spec  simulator.DeviceSpec
		flags []string
	}{
		"too_hot":        {simulator.DeviceSpec{ThermalStatus: 3}, []string{"--cool-to", "light", "--cool-limit", "100ms"}},
		"scroll_failed":  {simulator.DeviceSpec{DeniesInput: true}, []string{"--scroll", "1"}},
		"command_failed": {simulator.DeviceSpec{}, []string{"--before", "exit 3"}},
		"compile_failed": {simulator.DeviceSpec{Packages: []simulator.Package{{Name: "com.example", Debuggable: true}}}, []string{"--compile", "speed"}},
	} {
		d := newDesk(t, c.spec)
		got := d.run(append(c.flags, "-a", "com.example", "-t", "2s", "-o", d.path("out")+"/")...)
		if captures := loadResults(t, d.path("out")); got.code == exitOK || summarize(captures) != "sim-1:"+want || captures[0].Measures() {
			t.Errorf("%s: exit %d, %s", want, got.code, summarize(captures))
		}
	}
}

func TestNoEarlyFailureLeavesAGreenJUnitFile(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	for _, args := range []string{"compare gone gone2", "compare --fail-over five a b", "compare --no-such-flag", "--preset none-such", "--runs 0", "--all -t 1s"} {
		writeFile(t, d.path("junit.xml"), `<testsuites tests="1" failures="0"></testsuites>`)
		args := append(strings.Fields(args), "--junit", d.path("junit.xml"))
		if args[0] != "compare" {
			args = append(args, "--server", d.Addr(), "-o", d.path("out"))
		}
		got := runCapture(t, args...)
		if xml, _ := os.ReadFile(d.path("junit.xml")); got.code == exitOK || !strings.Contains(string(xml), "<error") || strings.Contains(string(xml), "was killed") {
			t.Errorf("%s: exit %d with\n%s", args, got.code, xml)
		}
	}
}

func TestBadFlagsOfANightlyJob(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{})
	writeFile(t, d.path("a.apk"), "x")
	writeFile(t, d.path("a.aab"), "x")
	for flags, want := range map[string]string{
		"--apk DIR/gone.apk":                      "gone.apk",
		"--apk DIR/a.aab":                         "bundletool",
		"--apk ../up=DIR/a.apk":                   "cannot name a build's folder",
		"--apk base=DIR/a.apk --apk DIR/a.apk":    "name every build or none",
		"--apk base=DIR/a.apk --apk n=DIR/a.apk":  "must end by itself",
		"--compile fast":                          "none, verify, speed-profile or speed",
		"--reinstall":                             "needs --apk",
		"--label commit":                          "KEY=VALUE",
		"--label commit=a --label commit=b -t 1s": "two values",
		"--cool-to cold":                          "--cool-to",
	} {
		args := strings.Fields("-a com.example -o DIR/out/ " + flags)
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], "DIR", d.dir)
		}
		d.run(args...).expect(t, exitUsage, want)
	}
	if started := d.Phone().Started(); len(started) > 0 {
		t.Errorf("the device ran %q", started)
	}
}
