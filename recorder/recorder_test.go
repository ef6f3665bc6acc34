package recorder_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/sim/simulator"
	"github.com/capture/capture/internal/testkit/simtest"
	"github.com/capture/capture/internal/testkit/testenv"
	"github.com/capture/capture/presets"
	"github.com/capture/capture/recorder"
)

func TestMain(m *testing.M) {
	testenv.OverlapWaits()
	goleak.VerifyTestMain(m)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func build(t *testing.T, request presets.Request) *config.Config {
	t.Helper()
	cfg, err := presets.Build(request)
	must(t, err)
	return cfg
}

func fromText(t *testing.T, text string) presets.Request {
	t.Helper()
	cfg, err := config.Read("test.pbtx", strings.NewReader(`buffers { size_kb: 4096 }
data_sources { config { name: "linux.ftrace" ftrace_config { ftrace_events: "sched/sched_switch" } } }
`+text))
	must(t, err)
	return presets.Request{Config: cfg}
}

func fakeTracebox(t *testing.T) func(context.Context, string) (string, error) {
	path := filepath.Join(t.TempDir(), "tracebox")
	must(t, os.WriteFile(path, []byte("\x7fELF"), 0o666))
	return func(context.Context, string) (string, error) { return path, nil }
}

// bench is a simulated device with a place for its trace, and the warnings so far.
type bench struct {
	simtest.Lab
	t        *testing.T
	output   string
	options  recorder.Options
	warnings []string
}

func newBench(t *testing.T, spec simulator.DeviceSpec) *bench {
	t.Parallel()
	spec.SmallTrace = true
	b := &bench{Lab: simtest.Start(t, spec), t: t, output: filepath.Join(t.TempDir(), "trace.pb")}
	b.options.Progress = func(event recorder.Event) {
		if event.Kind == recorder.EventWarning {
			b.warnings = append(b.warnings, event.Message)
		}
	}
	return b
}

func (b *bench) tryStart(request presets.Request) (*recorder.Session, error) {
	session, err := recorder.Prepare(b.t.Context(), b.Device(b.t), build(b.t, request), b.options)
	if err != nil {
		return nil, err
	}
	b.t.Cleanup(session.Close)
	return session, session.Start(b.t.Context())
}

func (b *bench) start(request presets.Request) *recorder.Session {
	b.t.Helper()
	session, err := b.tryStart(request)
	must(b.t, err)
	return session
}

// collect also checks that the file is what the device wrote last.
func (b *bench) collect(session *recorder.Session) *recorder.Result {
	b.t.Helper()
	must(b.t, session.Stop(b.t.Context()))
	var written [][]byte
	for _, s := range b.Phone().Sessions() {
		written = append(written, slices.Clone(s.Trace))
	}
	result, err := session.Collect(b.t.Context(), b.output)
	must(b.t, err)
	saved, err := os.ReadFile(result.Path)
	must(b.t, err)
	if !slices.ContainsFunc(written, func(trace []byte) bool { return bytes.Equal(trace, saved) }) {
		b.t.Errorf("the %d bytes saved are no session's", len(saved))
	}
	return result
}

func (b *bench) list() []*recorder.Session {
	b.t.Helper()
	sessions, err := recorder.List(b.t.Context(), b.Device(b.t), b.options)
	must(b.t, err)
	for _, session := range sessions {
		b.t.Cleanup(session.Close)
	}
	return sessions
}

func (b *bench) expectWarning(text string) {
	b.t.Helper()
	if all := strings.Join(b.warnings, "\n"); !strings.Contains(all, text) {
		b.t.Errorf("no warning has %q:\n%s", text, all)
	}
}

func (b *bench) expectClean() {
	b.t.Helper()
	if files := simtest.Leftovers(b.Phone()); len(files) > 0 {
		b.t.Errorf("left on the device: %v", files)
	}
}

func expectProblem(t *testing.T, result *recorder.Result, text string) {
	t.Helper()
	if all := fmt.Sprint(result.Verdict.Problems); !strings.Contains(all, text) || !result.Verdict.Fails(true) {
		t.Errorf("the verdict is %s and lacks %q: %s", result.Verdict.Status, text, all)
	}
}

func TestEveryAPILevelGivesTheAppsSlices(t *testing.T) {
	t.Parallel()
	for level := 26; level <= 36; level++ {
		for _, v1 := range []bool{false, true} {
			t.Run(fmt.Sprintf("API %d, shell v1 %v", level, v1), func(t *testing.T) {
				b := newBench(t, simulator.DeviceSpec{SDK: level, ShellV1Only: v1, TracedDisabled: level == 28 || level == 29})
				if level < 28 {
					b.options.Tracebox = fakeTracebox(t)
				}
				session := b.start(presets.Request{Apps: []string{"com.example"}, Events: []string{"no_such_category"}, Duration: 500 * time.Millisecond})
				session.Wait(t.Context())
				verdict := b.collect(session).Verdict
				if verdict.Fails(false) || !slices.Contains(verdict.Apps[0].Recorded, "slices") {
					t.Errorf("%+v", verdict)
				}
				b.expectWarning("no_such_category")
				if level != 28 {
					b.expectClean()
				}
			})
		}
	}
}

func TestAndroid8NeedsSideloading(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{SDK: 27})
	if _, err := b.tryStart(presets.Request{}); !errors.Is(err, recorder.ErrUnsupported) || !strings.Contains(err.Error(), "--sideload") {
		t.Errorf("got %v", err)
	}
}

func TestAndroid9ShrinksTheTraceThatItCannotDelete(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{SDK: 28})
	saved := b.collect(b.start(presets.Request{Duration: 400 * time.Millisecond})).Bytes
	for _, file := range simtest.Leftovers(b.Phone()) {
		if data, _ := b.Phone().ReadFile(file); int64(len(data)) > saved/10 {
			t.Errorf("%s still has %d bytes", file, len(data))
		}
	}
	if signals := b.Phone().Signals(); len(signals) > 0 {
		t.Errorf("signals: %v", signals)
	}
}

func TestARejectedSessionFailsAtStart(t *testing.T) {
	t.Parallel()
	for _, level := range []int{29, 30, 31, 33, 34} {
		t.Run(fmt.Sprint(level), func(t *testing.T) {
			b := newBench(t, simulator.DeviceSpec{SDK: level, Rejection: "Failed to allocate tracing buffers"})
			if _, err := b.tryStart(presets.Request{}); !errors.Is(err, recorder.ErrRejected) || !strings.Contains(err.Error(), "lower --buffer") {
				t.Errorf("got %v", err)
			}
			b.expectClean()
		})
	}
}

func TestFieldsThatTheDeviceRejectsAreDropped(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{})
	b.collect(b.start(fromText(t, "vendor_block { a: 1 }\nvendor_field: 2")))
	b.expectWarning("vendor_block (test.pbtx, line 3)")
	b.expectWarning("vendor_field (test.pbtx, line 4)")
}

func TestAMistypedAppIsWarnedOfAndBad(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{})
	if result := b.collect(b.start(presets.Request{Apps: []string{"com.exmaple"}})); !result.Verdict.Fails(false) {
		t.Errorf("%+v", result.Verdict)
	}
	b.expectWarning("did you mean com.example?")
}

func TestWaitingStartsNoProcess(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{})
	session := b.start(presets.Request{Duration: 1200 * time.Millisecond})
	before := b.Phone().Started()
	session.Wait(t.Context())
	if after := b.Phone().Started(); len(after) != len(before) || session.Info().State != recorder.StateFinished {
		t.Errorf("the capture is %s, and started %q", session.Info().State, after[len(before):])
	}
}

func TestTwoCapturesKeepToThemselves(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{})
	b.options.ID = "first"
	first := b.start(presets.Request{})
	if _, err := b.tryStart(presets.Request{}); err == nil || !strings.Contains(err.Error(), "already has a capture") {
		t.Errorf("a second capture with the same id: %v", err)
	}
	b.options.ID = "first-2"
	second := b.start(presets.Request{})
	b.collect(first)
	left := b.list()
	if len(left) != 1 || left[0].Info().ID != "first-2" || left[0].Info().State != recorder.StateRecording || !left[0].Info().Attended {
		t.Fatalf("got %d captures: %+v", len(left), left)
	}
	b.collect(second)
	b.expectClean()
}

func TestTwoCollectorsStopOnceAndBothWait(t *testing.T) {
	t.Parallel()
	for signals, name := range []string{"detached", "in the background"} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, simulator.DeviceSpec{StopDelay: 300 * time.Millisecond})
			if signals > 0 {
				b.options.Tracebox = fakeTracebox(t)
			}
			var stopping sync.WaitGroup
			session := b.start(presets.Request{})
			for _, collector := range []*recorder.Session{session, b.list()[0]} {
				stopping.Go(func() {
					if err := collector.Stop(t.Context()); err != nil || b.Phone().Sessions()[0].Running {
						t.Errorf("Stop returned %v, with the session running: %v", err, b.Phone().Sessions()[0].Running)
					}
				})
			}
			stopping.Wait()
			if b.collect(session); len(b.Phone().Signals()) != signals {
				t.Errorf("signals: %v", b.Phone().Signals())
			}
		})
	}
}

func TestASecondCollectorCannotHarmTheFirstsFile(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{TracePadding: 1 << 20})
	slow := b.start(presets.Request{})
	pulling, failed := make(chan struct{}), make(chan error)
	first := sync.OnceFunc(func() { close(pulling) })
	b.Phone().Intercept(func(request string) simulator.Fault {
		if !strings.HasPrefix(request, "sync:RECV") {
			return simulator.Fault{}
		}
		first()
		return simulator.Fault{BytesPerSecond: 1 << 20}
	})
	go func() {
		_, err := slow.Collect(t.Context(), filepath.Join(filepath.Dir(b.output), "slow.pb"))
		failed <- err
	}()
	<-pulling
	b.Phone().Intercept(nil)
	result := b.collect(b.list()[0])
	err := <-failed
	if info, _ := os.Stat(b.output); info.Size() != result.Bytes {
		t.Errorf("%d of %d bytes remain after the other collector ended with: %v", info.Size(), result.Bytes, err)
	}
}

func TestOnlyAnEarlyEndIsAnInterruption(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{})
	request := fromText(t, "write_into_file: true file_write_period_ms: 100 duration_ms: 1500")
	b.start(request).Close()
	testenv.Eventually(t, "a first write", func() bool { return len(b.Phone().Sessions()[0].Trace) > 0 })
	b.Phone().Kill(b.Phone().Sessions()[0].PID)
	time.Sleep(1500 * time.Millisecond) // so that its age says it ran its time, which its trace does not
	expectProblem(t, b.collect(b.list()[0]), "ended by itself")

	session := b.start(request)
	b.awaitItsEnd(t, session)
	b.Phone().Reboot()
	if verdict := b.collect(b.list()[0]).Verdict; verdict.Fails(true) {
		t.Errorf("a reboot after the end gave %+v", verdict)
	}
}

func TestAForgottenCaptureEndsAndSaysSo(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{})
	b.options.MaxDuration = 200 * time.Millisecond
	session := b.start(presets.Request{})
	b.awaitItsEnd(t, session)
	expectProblem(t, b.collect(session), "--max-time")
}

// awaitItsEnd also waits for the device's own timer, which a busy machine may serve after the host's.
func (b *bench) awaitItsEnd(t *testing.T, session *recorder.Session) {
	t.Helper()
	session.Wait(t.Context())
	testenv.Eventually(t, "the session's end", func() bool {
		return !slices.ContainsFunc(b.Phone().Sessions(), func(s simulator.Session) bool { return s.Running })
	})
}

func TestANearlyFullDeviceCapsTheFile(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{FreeBytes: 20 << 20})
	b.collect(b.start(presets.Request{}))
	b.expectWarning("capped at 10.5 MB")
	if limit := b.Phone().Sessions()[0].Config.GetMaxFileSizeBytes(); limit == 0 || limit > 10<<20 {
		t.Errorf("max_file_size_bytes is %d", limit)
	}
	b.Phone().SetFreeBytes(1 << 20)
	if _, err := b.tryStart(presets.Request{}); !errors.Is(err, recorder.ErrNoSpace) {
		t.Errorf("got %v", err)
	}
}

func TestADeviceThatFillsUpCanStillBeStopped(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{})
	session := b.start(presets.Request{})
	session.Close()
	b.Phone().SetFreeBytes(0)
	must(t, b.list()[0].Stop(t.Context()))
	if b.Phone().Sessions()[0].Running {
		t.Error("it still runs")
	}
}

func TestARebootKeepsWhatWasStreamed(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{})
	session := b.start(fromText(t, "write_into_file: true file_write_period_ms: 100"))
	testenv.Eventually(t, "a first write", func() bool { return len(b.Phone().Sessions()[0].Trace) > 0 })
	b.Phone().Reboot()
	session.Wait(t.Context())
	expectProblem(t, b.collect(session), "rebooted")
}

func TestAPartialCopyIsResumedAndVerified(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]byte{"sound": 0, "damaged": 1} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, simulator.DeviceSpec{})
			session := b.start(presets.Request{})
			must(t, session.Stop(t.Context()))
			written := b.Phone().Sessions()[0]
			part := slices.Clone(written.Trace[:1000])
			part[500] ^= damage
			must(t, os.WriteFile(filepath.Join(filepath.Dir(b.output), "."+filepath.Base(written.Output)+"~killed.partial"), part, 0o666))
			b.collect(session)
			started := strings.Join(b.Phone().Started(), "\n")
			if !strings.Contains(started, "tail -c +1001") || !strings.Contains(started, "sha256sum") || (len(b.warnings) > 0) != (damage > 0) {
				t.Errorf("warnings %q after:\n%s", b.warnings, started)
			}
		})
	}
}

func TestSnapshotLeavesTheRingRunning(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{})
	b.start(presets.Request{Ring: true}).Close()
	session := b.list()[0]
	result, err := session.Snapshot(t.Context(), b.output)
	must(t, err)
	if result.Verdict.Fails(false) || !b.Phone().Sessions()[0].Running {
		t.Errorf("%+v", result)
	}
	// One that cannot be saved now is saved with the rest.
	if _, err := session.Snapshot(t.Context(), filepath.Join(b.output, "nowhere")); !errors.Is(err, recorder.ErrLeftOnDevice) {
		t.Errorf("got %v", err)
	}
	if result := b.collect(session); len(result.Snapshots) != 1 {
		t.Errorf("%d snapshots", len(result.Snapshots))
	}
	b.expectClean()
}

func TestSnapshotNeedsAndroid14(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{SDK: 33})
	if _, err := b.start(presets.Request{Ring: true}).Snapshot(t.Context(), b.output); !errors.Is(err, recorder.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}

func TestEverySnapshotOfATriggerIsCollected(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{SDK: 35})
	session := b.start(fromText(t, `trigger_config { trigger_mode: CLONE_SNAPSHOT trigger_timeout_ms: 60000 triggers { name: "jank" } }`))
	for fired := 1; fired <= 3; fired++ {
		b.Phone().Trigger("jank")
		testenv.Eventually(t, "the snapshot", func() bool {
			return slices.ContainsFunc(simtest.Leftovers(b.Phone()), func(f string) bool { return strings.HasSuffix(f, fmt.Sprint(".pftrace.", fired-1)) })
		})
	}
	result, err := session.Collect(t.Context(), b.output)
	must(t, err)
	if saved, _ := filepath.Glob(filepath.Join(filepath.Dir(b.output), "trace*.pb")); len(saved) < 3 || len(saved) != 1+len(result.Snapshots) {
		t.Errorf("saved %v", saved)
	}
	b.expectClean()
}

func TestAnUnfiredTriggerIsBadAndKeepsTheOldFile(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{})
	must(t, os.WriteFile(b.output, []byte(oldOutput), 0o666))
	request := fromText(t, `trigger_config { trigger_mode: START_TRACING trigger_timeout_ms: 60000 triggers { name: "go" } }`)
	request.Duration = 100 * time.Millisecond
	result, err := recorder.Record(t.Context(), b.Device(t), build(t, request), b.output, nil, b.options)
	must(t, err)
	expectProblem(t, result, "trigger")
	if kept, _ := os.ReadFile(b.output); string(kept) != oldOutput {
		t.Errorf("the file now holds %q", kept)
	}
}

func TestADeniedPropertyFailsAndTheOthersAreRestored(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{Properties: map[string]string{"debug.a": "was it's"}})
	b.options.Properties = map[string]string{"debug.a": "1", "vendor.trace": "1"}
	if _, err := b.tryStart(presets.Request{}); err == nil || !strings.Contains(err.Error(), "vendor.trace") {
		t.Errorf("got %v", err)
	}
	if got := b.Phone().Property("debug.a"); got != "was it's" {
		t.Errorf("debug.a is %q", got)
	}
	b.expectClean()
}

// TestFormat1StaysReadable holds the files that the first release leaves on a device. Never change them.
func TestFormat1StaysReadable(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{})
	b.collect(b.start(presets.Request{Presets: []string{"cpu"}}))
	const base = "/data/local/tmp/capture-nightly.abc234"
	for name, content := range map[string]string{
		base + ".json": `{"schema_version":1,"id":"nightly","key":"abc234","host":"lab1","model":"Pixel","api_level":34,"fingerprint":"f",` +
			`"config":"","session_name":"s","sources":["linux.ftrace"],"max_duration_ms":43200000,"streams":true,"restore":{"debug.x":"old"}}` + "\n",
		base + ".launch": "4000 an-earlier-boot/100\n",
		base + ".pid":    "4002 an-earlier-boot/101\n",
		base + ".out":    "0 12.50 1700000000.000000\n4002\n",
		base + ".armed":  "\n",
		"/data/misc/perfetto-traces/capture-nightly.abc234.pftrace": string(b.Phone().Sessions()[0].Trace),
	} {
		must(t, b.Phone().WriteFile(name, []byte(content)))
	}
	sessions := b.list()
	if len(sessions) != 1 || sessions[0].Info().Host != "lab1" {
		t.Fatalf("got %+v", sessions)
	}
	if verdict := b.collect(sessions[0]).Verdict; verdict.Fails(false) {
		t.Errorf("%+v", verdict)
	}
	if got := b.Phone().Property("debug.x"); got != "old" {
		t.Errorf("debug.x is %q", got)
	}
	b.expectClean()
}
