package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/internal/testkit/testenv"
	"github.com/capture/capture/test/rig"
)

const appSlices = "SELECT COUNT(*) FROM thread_slice WHERE name = 'inflate' AND process_name = 'com.example'"

// mark writes a slice on the guest.
func (s *station) mark(name string) {
	s.Shell(s.t, fmt.Sprintf(`echo "B|$$|%s" >/sys/kernel/tracing/trace_marker; echo "E|$$" >/sys/kernel/tracing/trace_marker`, name))
}

func (s *station) expectMarks(trace string, names ...string) {
	s.t.Helper()
	if got := s.count(trace, "SELECT COUNT(*) FROM slice WHERE name IN ('"+strings.Join(names, "','")+"')"); got != len(names) {
		s.t.Errorf("%s has %d of the slices %q", trace, got, names)
	}
}

func TestTheMainJob(t *testing.T) {
	// The guest's Perfetto stays the same, but each level takes another way to start it.
	for _, sdk := range []int{34, 30} {
		t.Run(fmt.Sprint("API ", sdk), func(t *testing.T) {
			s := newStation(t, sdk)
			s.StartApp(t, "com.example")
			p := s.capture("--preset", "cpu", "--app", "com.example", "-o", "trace.pb").await("Recording")
			s.mark("at once")
			time.Sleep(time.Second) // of the app's work
			s.mark("last")
			p.signal(os.Interrupt).expect(0, "Saved trace.pb", "App: com.example")
			s.expectMarks("trace.pb", "at once", "last")
			if s.count("trace.pb", appSlices) < 3 || s.count("trace.pb", "SELECT COUNT(*) FROM sched") < 50 {
				t.Error("the trace lacks the app's slices or scheduling")
			}
			if trace, _ := os.ReadFile(filepath.Join(s.dir, "trace.pb")); !bytes.Contains(trace, []byte("sched/sched_waking")) {
				t.Error("the trace does not echo the config")
			}
			s.expectClean()
		})
	}
}

func TestAMistypedAppIsABadTrace(t *testing.T) {
	s := newStation(t, 34)
	s.StartApp(t, "com.example")
	s.capture("-p", "cpu", "-a", "com.exmaple", "-t", "2s", "-o", "trace.pb").expect(3, "Saved", "com.example")
}

func TestWaitingStartsNoProcess(t *testing.T) {
	s := newStation(t, 34)
	p := s.capture("-p", "cpu,apps", "-o", "trace.pb", "--no-analyze").await("Recording")
	time.Sleep(time.Second)
	s.mark("from")
	time.Sleep(3 * time.Second) // the wait that is under test
	s.mark("to")
	p.signal(syscall.SIGTERM).expect(0)
	// Each mark's own shell is the one that wrote it. Kernel threads are not ours.
	const started = `SELECT COUNT(*) FROM process p LEFT JOIN process parent ON p.parent_upid = parent.upid
		WHERE p.start_ts > (SELECT ts FROM slice WHERE name = 'from') AND p.start_ts < (SELECT ts FROM slice WHERE name = 'to')
		AND parent.pid IS NOT 2`
	if got := s.count("trace.pb", started); got != 1 {
		t.Errorf("%d processes started between the marks, want only the second mark's shell", got)
	}
}

func TestEverySharedConfigIsAccepted(t *testing.T) {
	configs, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "configs"), "*"))
	s := newStation(t, 34)
	for _, config := range configs {
		p := s.capture("-c", config, "--time", "1s", "--no-analyze", "-o", filepath.Base(config)+".pb")
		if filepath.Base(config) == "no-data-sources.pbtx" {
			p.expect(2, "no data sources")
			continue
		}
		_ = p.Wait()
		if code := p.ProcessState.ExitCode(); code != 0 && code != 3 || !strings.Contains(p.text(), "Recording") {
			t.Errorf("%s: exit %d:\n%s", config, code, p.text())
		}
	}
	s.expectClean()
}

func (s *station) writeConfig(extra string) string {
	text := `buffers { size_kb: 4096 }
data_sources { config { name: "linux.ftrace" ftrace_config { ftrace_events: "sched/sched_switch" ftrace_events: "ftrace/print" } } }
` + extra
	if err := os.WriteFile(filepath.Join(s.dir, "config.pbtx"), []byte(text), 0o666); err != nil {
		s.t.Fatal(err)
	}
	return "config.pbtx"
}

func TestAnyByteOfALargeConfigPassesThroughTheShell(t *testing.T) {
	s := newStation(t, 34)
	padding := strings.Repeat("é", 40_000) // more than a pipe holds
	config := s.writeConfig(`unique_session_name: "-n ' \\c \\x41 %s $T \n\000` + padding + `"`)
	s.capture("-c", config, "-t", "1s", "--no-analyze", "-o", "trace.pb").expect(0)
	if trace, _ := os.ReadFile(filepath.Join(s.dir, "trace.pb")); !bytes.Contains(trace, []byte("-n ' \\c \\x41 %s $T \n\x00"+padding)) {
		t.Error("the trace does not echo the name")
	}
}

func TestTheDevicesParserJudgesFieldsThatWeLack(t *testing.T) {
	s := newStation(t, 34)
	config := s.writeConfig("bugreport_filename: \"known-to-the-device\"\nvendor_knob: 1\n")
	output := s.capture("-c", config, "-t", "1s", "-o", "trace.pb").expect(0, "vendor_knob (config.pbtx, line 4)")
	if trace, _ := os.ReadFile(filepath.Join(s.dir, "trace.pb")); !bytes.Contains(trace, []byte("known-to-the-device")) {
		t.Errorf("the field did not take effect:\n%s", output)
	}
}

func TestARejectedSessionIsNoticedAtOnce(t *testing.T) {
	s := newStation(t, 34)
	config := s.writeConfig(`unique_session_name: "only-one"`)
	s.capture("start", "-c", config).expect(0)
	if output := s.capture("-c", config, "-o", "second.pb").expect(1, "already exists"); strings.Contains(output, "Recording") {
		t.Errorf("it claimed to record:\n%s", output)
	}
	s.capture("stop", "-o", "first.pb").expect(0)
	s.expectClean()
}

func TestAFlightRecorder(t *testing.T) {
	s := newStation(t, 34)
	s.capture("start", "--ring", "-p", "cpu,apps", "--setprop", "debug.flight=it's on").expect(0)
	s.mark("before")
	s.capture("snapshot", "-o", "snapshot.pb").expect(0)
	s.mark("after")
	s.capture("status").expect(0, "recording")
	during := s.Shell(t, "getprop debug.flight")
	s.capture("stop", "-o", "trace.pb").expect(0)
	s.expectMarks("snapshot.pb", "before")
	s.expectMarks("trace.pb", "before", "after")
	if after := s.Shell(t, "getprop debug.flight"); during != "it's on" || after != "" {
		t.Errorf("the property was %q, and is %q", during, after)
	}
	s.expectClean()
}

func TestEverySnapshotOfATriggerIsCollected(t *testing.T) {
	s := newStation(t, 35)
	config := s.writeConfig(`trigger_config { trigger_mode: CLONE_SNAPSHOT trigger_timeout_ms: 600000 triggers { name: "jank" } }`)
	p := s.capture("-c", config, "-o", "trace.pb", "--no-analyze").await("Recording")
	for i := range 2 {
		s.mark(fmt.Sprint("jank ", i))
		s.Shell(t, fmt.Sprintf(`echo 'activate_triggers: "jank"' | perfetto --txt -c -
until [ -s /data/misc/perfetto-traces/capture-*.pftrace.%d ]; do sleep 0.1; done`, i))
	}
	p.signal(os.Interrupt).expect(0, "trace.2.pb")
	saved, _ := filepath.Glob(filepath.Join(s.dir, "trace.?.pb"))
	s.expectMarks(saved[len(saved)-1], "jank 0", "jank 1")
	s.expectClean()
}

func TestSideloading(t *testing.T) {
	s := newStation(t, 26)
	s.StartApp(t, "com.example")
	s.capture("-a", "com.example", "-t", "1s").expect(1, "--sideload")
	s.capture("-a", "com.example", "--tracebox", rig.Tracebox(t), "-o", "trace.pb", "--", "sleep", "2").expect(0)
	if s.count("trace.pb", appSlices) == 0 {
		t.Error("the trace lacks the app's slices")
	}
	s.expectClean()
}

func TestTwoGuestsOnTwoServers(t *testing.T) {
	s, other := newStation(t, 34), rig.Boot(t, 33)
	s.StartApp(t, "com.example")
	other.StartApp(t, "com.example")
	s.capture("--all", "--server", s.ServerAddress, "--server", other.ServerAddress, "-p", "cpu", "-a", "com.example", "-o", "results/",
		"--", "sh", "-c", `adb shell 'sleep 1; echo level $(getprop ro.build.version.sdk)'`).expect(0, "Saved 2 of 2", "level 33", "level 34")
	captures, err := results.Load(filepath.Join(s.dir, "results"))
	if err != nil || len(captures) != 2 {
		t.Fatalf("%d captures, %v", len(captures), err)
	}
	for _, capture := range captures {
		if s.count(capture.Trace.Path, appSlices) == 0 {
			t.Errorf("%s lacks the app's slices", capture.Trace.Path)
		}
	}
}
