package recorder_test

// These tests play what the user builds of stock phones do.

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/simulator"
	"github.com/capture/capture/internal/testkit/simtest"
	"github.com/capture/capture/internal/testkit/testenv"
	"github.com/capture/capture/presets"
	"github.com/capture/capture/recorder"
)

var exampleApp = []string{"com.example"}

func expectGood(t *testing.T, result *recorder.Result) {
	t.Helper()
	if result.Verdict.Fails(true) {
		t.Errorf("the verdict is %s: %+v", result.Verdict.Status, result.Verdict.Problems)
	}
}

func TestACaptureOutlivesADB(t *testing.T) {
	t.Parallel()
	for _, level := range []int{29, 30, 32, 34, 36} {
		for _, ring := range []bool{false, true} {
			t.Run(fmt.Sprintf("API %d, ring %v", level, ring), func(t *testing.T) {
				b := newBench(t, simulator.DeviceSpec{SDK: level, UserBuild: true})
				b.start(presets.Request{Ring: ring, Apps: exampleApp}).Close()
				b.Phone().RestartADB()
				session := b.list()[0]
				if info := session.Info(); info.State != recorder.StateRecording || info.TiedToADB != "" || !b.Phone().Sessions()[0].Running {
					t.Fatalf("after the restart: %+v", info)
				}
				if limit := b.Phone().Sessions()[0].Config.GetDurationMs(); time.Duration(limit)*time.Millisecond != recorder.DefaultMaxDuration {
					t.Errorf("its limit is %d ms", limit)
				}
				if ring && level >= 34 {
					snapshot, err := session.Snapshot(t.Context(), b.output)
					must(t, err)
					expectGood(t, snapshot)
				}
				expectGood(t, b.collect(session))
			})
		}
	}
}

func TestACaptureThatDiesWithADBSaysSo(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{UserBuild: true})
	session := b.start(fromText(t, `trigger_config { trigger_mode: STOP_TRACING trigger_timeout_ms: 60000 triggers { name: "go" } }`))
	b.Phone().RestartADB()
	session.Wait(t.Context())
	_, err := session.Collect(t.Context(), b.output)
	if !errors.Is(err, recorder.ErrNoTrace) || !strings.Contains(err.Error(), "adbd restarted") || !strings.Contains(err.Error(), "triggers") {
		t.Errorf("got %v", err)
	}

	b.options.Tracebox = fakeTracebox(t)
	session = b.start(fromText(t, "write_into_file: true file_write_period_ms: 100"))
	testenv.Eventually(t, "a first write", func() bool { return len(b.Phone().Sessions()[1].Trace) > 0 })
	b.Phone().RestartADB()
	session.Wait(t.Context())
	expectProblem(t, b.collect(session), "tracebox runs under adbd")
}

func TestASessionIsStoppedAsTheUserWhoStartedIt(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{})
	session := b.start(presets.Request{Ring: true})
	b.Phone().Root()
	expectGood(t, b.collect(session))
}

func TestASessionThatCannotBeReachedStays(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{UserBuild: true}) // which has no su
	session := b.start(presets.Request{Ring: true})
	b.Phone().Root()
	_, err := session.Collect(t.Context(), b.output)
	if !errors.Is(err, recorder.ErrLeftOnDevice) || !strings.Contains(err.Error(), "adb root") || !b.Phone().Sessions()[0].Running {
		t.Errorf("got %v", err)
	}
}

func TestAFullFileEndsTheWaitAndFreesTheSession(t *testing.T) {
	t.Parallel()
	for _, level := range []int{29, 31, 34} {
		t.Run(fmt.Sprint(level), func(t *testing.T) {
			b := newBench(t, simulator.DeviceSpec{SDK: level})
			session := b.start(fromText(t, "write_into_file: true file_write_period_ms: 100 max_file_size_bytes: 3000 flush_timeout_ms: 1 data_source_stop_timeout_ms: 1"))
			session.Wait(t.Context())
			if result := b.collect(session); b.Phone().Sessions()[0].Running || level > 29 && !result.Verdict.Fails(true) {
				t.Errorf("running %v, with the verdict %+v", b.Phone().Sessions()[0].Running, result.Verdict)
			}
		})
	}
}

func TestATimedProfileKeepsItsLastDump(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{UserBuild: true})
	b.start(presets.Request{Presets: []string{"heap-dump"}, Apps: exampleApp, Duration: 300 * time.Millisecond}).Close()
	testenv.Eventually(t, "the session's end", func() bool { return !b.Phone().Sessions()[0].Running })
	if recorded := b.collect(b.list()[0]).Verdict.Apps[0].Recorded; !slices.Contains(recorded, "heap_dump") {
		t.Errorf("it has only %v", recorded)
	}
}

func TestAndroid10EmptiesTheTraceThatItCannotDelete(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{SDK: 29, UserBuild: true, TracePadding: 1 << 20})
	b.collect(b.start(presets.Request{}))
	b.expectWarning("emptied")
	left := simtest.Leftovers(b.Phone())
	if data, _ := b.Phone().ReadFile(left[0]); len(left) != 1 || len(data) > 4096 {
		t.Errorf("%v are left, the first with %d bytes", left, len(data))
	}
}

func TestACopyThatTheHostCannotReadKeepsTheDevices(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{})
	session := b.start(presets.Request{})
	// Storage that hands back other bytes than it was given. Each write is reported before it is read back.
	must(t, session.Stop(t.Context()))
	session.Close()
	b.options.Progress = func(event recorder.Event) {
		if event.Kind == recorder.EventPulling {
			for _, partial := range partialFiles(t, b.output) {
				must(t, os.WriteFile(partial, make([]byte, event.Done), 0o666))
			}
		}
	}
	if _, err := b.list()[0].Collect(t.Context(), b.output); !errors.Is(err, recorder.ErrLeftOnDevice) || !errors.Is(err, recorder.ErrOutput) {
		t.Fatalf("got %v", err)
	}
	b.options.Progress = nil
	expectGood(t, b.collect(b.list()[0]))
}

func partialFiles(t *testing.T, output string) []string {
	names, err := filepath.Glob(filepath.Join(filepath.Dir(output), ".capture-*.partial"))
	must(t, err)
	return names
}

func TestAFailedLastFlushIsALoss(t *testing.T) {
	t.Parallel()
	for name, request := range map[string]presets.Request{
		"stopped":           {},
		"in the background": {Presets: []string{"cpu", "callstacks"}, Apps: exampleApp, Duration: time.Hour},
		"at its time":       {Duration: 200 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, simulator.DeviceSpec{FlushFails: true})
			session := b.start(request)
			if name == "at its time" {
				testenv.Eventually(t, "the session's end", func() bool { return !b.Phone().Sessions()[0].Running })
			}
			expectProblem(t, b.collect(session), "did not hand over its last data")
		})
	}
}

func TestTheF2FSCrashIsNamed(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{SDK: 33, UserBuild: true, NewF2FS: true})
	result := b.collect(b.start(presets.Request{}))
	expectProblem(t, result, "f2fs")
	expectProblem(t, result, "--sideload")
	b.options.Tracebox = fakeTracebox(t)
	expectGood(t, b.collect(b.start(presets.Request{})))
}

func TestARestartOfTracedProbesLeavesAGap(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{})
	session := b.start(presets.Request{})
	for _, step := range []func(){b.Phone().CrashProbes, b.Phone().RestartProbes, func() {}} {
		time.Sleep(600 * time.Millisecond) // the story follows the real clock
		step()
	}
	result := b.collect(session)
	if expectProblem(t, result, "started again"); len(result.Verdict.Gaps) != 1 {
		t.Errorf("gaps: %v", result.Verdict.Gaps)
	}
}

func TestEveryPresetWithSchedulingHasWakeupsOnAndroid10And11(t *testing.T) {
	t.Parallel()
	for _, level := range []int{29, 30} {
		for _, preset := range []string{"cpu", "frames", "startup", "binder", "io", "gc"} {
			t.Run(fmt.Sprint(preset, level), func(t *testing.T) {
				b := newBench(t, simulator.DeviceSpec{SDK: level, UserBuild: true})
				result := b.collect(b.start(presets.Request{Presets: []string{preset}, Apps: exampleApp}))
				expectGood(t, result)
				survey, err := ingest.Survey(t.Context(), result.Path)
				must(t, err)
				if survey.Contents.Events&(trace.Wakeups|trace.Wakings) != trace.Wakeups {
					t.Errorf("the events are %b", survey.Contents.Events)
				}
			})
		}
	}
}

func TestTheGPUsSourcesAreSetUpAndTakenDown(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{UserBuild: true})
	request := presets.Request{Presets: []string{"gpu"}, Apps: exampleApp}
	first, second := b.start(request), b.start(request)
	b.expectWarning("com.example was restarted")
	runsProducer := func() bool { _, status := b.Phone().Shell("pidof gpu_counter_producer"); return status == 0 }
	for _, session := range []*recorder.Session{first, second} {
		if sources := session.Info().Sources; !slices.Contains(sources, "gpu.counters.adreno") || !slices.Contains(sources, "gpu.renderstages.adreno") || !runsProducer() {
			t.Errorf("the sources are %v, and the producer runs: %v", sources, runsProducer())
		}
		expectGood(t, b.collect(session))
	}
	if value := b.Phone().Property("debug.graphics.gpu.profiler.perfetto"); value != "" || runsProducer() {
		t.Errorf("the switch is left at %q, and the producer runs: %v", value, runsProducer())
	}
	b.expectClean()
}

func TestAnAbsentGPUSourceGetsAdvice(t *testing.T) {
	t.Parallel()
	for advice, spec := range map[string]simulator.DeviceSpec{
		"Android GPU Inspector": {SDK: 33},
		"name one with --app":   {},
		"cannot be profiled":    {Properties: map[string]string{"graphics.gpu.profiler.support": "false"}},
	} {
		t.Run(advice, func(t *testing.T) {
			b := newBench(t, spec)
			expectProblem(t, b.collect(b.start(presets.Request{Presets: []string{"gpu"}})), advice)
		})
	}
}

func TestAColdStartIsSampledFromItsBeginning(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{
		UserBuild: true, ProfilerDelay: 700 * time.Millisecond, Packages: []simulator.Package{{Name: "com.example", Stopped: true}},
	})
	session := b.start(presets.Request{Presets: []string{"callstacks"}, Apps: exampleApp})
	b.Phone().Shell("am start -W -n com.example/.MainActivity")
	loaded, err := ingest.Load(t.Context(), b.collect(session).Path, ingest.Options{Tables: trace.AllTables})
	must(t, err)
	if samples := loaded.Contents.Records["linux.perf"]; samples < 20 { // the launch alone has about 30
		t.Errorf("%d samples", samples)
	}
}

func TestASamsungsPackagesAreListed(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{UserBuild: true, SecureFolder: true})
	b.collect(b.start(presets.Request{Apps: []string{"com.exmaple"}}))
	b.expectWarning("did you mean com.example?")
}

func TestAFullDeviceIsNamed(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{})
	session := b.start(presets.Request{Ring: true})
	b.Phone().SetFreeBytes(2000)
	expectProblem(t, b.collect(session), "storage filled up")

	b.Phone().SetFreeBytes(1 << 30)
	session, err := recorder.Prepare(t.Context(), b.Device(t), build(t, presets.Request{}), b.options)
	must(t, err)
	b.Phone().SetFreeBytes(0)
	if err := session.Start(t.Context()); !errors.Is(err, recorder.ErrNoSpace) {
		t.Errorf("got %v", err)
	}
	b.expectClean()
}

func TestOverlappingCapturesShareAProperty(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		second     string
		endsFirst  int
		afterwards string
	}{{"1", 0, "1"}, {"2", 0, "2"}, {"2", 1, "1"}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			b := newBench(t, simulator.DeviceSpec{Properties: map[string]string{"debug.a": "old"}})
			var sessions []*recorder.Session
			for _, value := range []string{"1", c.second} {
				b.options.Properties = map[string]string{"debug.a": value}
				sessions = append(sessions, b.start(presets.Request{}))
			}
			for i, want := range []string{c.afterwards, "old"} {
				must(t, sessions[(c.endsFirst+i)%2].Stop(t.Context()))
				if got := b.Phone().Property("debug.a"); got != want {
					t.Errorf("after %d have ended it is %q, want %q", i+1, got, want)
				}
			}
		})
	}
}

func TestAFailedRestoreIsReported(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{})
	b.start(presets.Request{}).Close()
	record := simtest.Leftovers(b.Phone())[slices.IndexFunc(simtest.Leftovers(b.Phone()), func(f string) bool { return strings.HasSuffix(f, ".json") })]
	text, _ := b.Phone().ReadFile(record)
	// As if it had been set under `adb root`.
	must(t, b.Phone().WriteFile(record, []byte(strings.Replace(string(text), "{", `{"restore":{"vendor.trace":"0"},`, 1))))
	b.collect(b.list()[0])
	b.expectWarning("setprop 'vendor.trace' '0'")
}

func TestATwinIsNotTakenForTheLostDevice(t *testing.T) {
	twin := simulator.DeviceSpec{Serial: "0123456789ABCDEF", NoUSBPort: true, SmallTrace: true}
	lab := simtest.Start(t, twin, twin)
	devices, err := lab.Client.Devices(t.Context())
	must(t, err)
	session, err := recorder.Prepare(t.Context(), devices[1], build(t, presets.Request{}), recorder.Options{})
	must(t, err)
	defer session.Close()
	must(t, session.Start(t.Context()))
	lab.Pause()
	must(t, lab.Resume()) // which swaps their transport ids
	result, err := session.Collect(t.Context(), filepath.Join(t.TempDir(), "trace.pb"))
	must(t, err)
	expectGood(t, result)
}

func TestOneFileTakesOneCaptureAtATime(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{})
	stop, done := make(chan struct{}), make(chan error)
	device, cfg := b.Device(t), build(t, presets.Request{})
	go func() {
		_, err := recorder.Record(t.Context(), device, cfg, b.output, stop, recorder.Options{})
		done <- err
	}()
	testenv.Eventually(t, "a session", func() bool { return len(b.Phone().Sessions()) > 0 })
	if _, err := recorder.Record(t.Context(), device, cfg, b.output, stop, recorder.Options{}); !errors.Is(err, recorder.ErrOutput) {
		t.Errorf("the second capture: %v", err)
	}
	close(stop)
	must(t, <-done)
	if files, _ := os.ReadDir(filepath.Dir(b.output)); len(files) != 1 {
		t.Errorf("the folder has %v", files)
	}
}

// TestARunningCaptureOfFormat1IsStopped starts one as the first release did. Never change the script.
func TestARunningCaptureOfFormat1IsStopped(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{})
	output, status := b.Phone().Shell(`B=/data/local/tmp/capture-old.abc234; read -r boot </proc/sys/kernel/random/boot_id
echo '{"schema_version":1,"id":"old","key":"abc234","api_level":34,"sources":["linux.ftrace"],"max_duration_ms":43200000}' >$B.json
pid=$(echo 'buffers { size_kb: 4096 } data_sources { config { name: "linux.ftrace" ftrace_config { ftrace_events: "sched/sched_switch" } } }' |
perfetto --txt --background-wait -c - -o /data/misc/perfetto-traces/capture-old.abc234.pftrace)
read -r stat </proc/$pid/stat; set -- $stat; echo "$pid $boot/${22}" >$B.pid
echo "1 $boot/1" >$B.launch; echo >$B.armed; echo "0 12.50" >$B.out`)
	if status != 0 {
		t.Fatal(output)
	}
	expectGood(t, b.collect(b.list()[0]))
	b.expectClean()
}

// TestFormat2StaysReadable holds the files of a detached capture. Never change the script.
func TestFormat2StaysReadable(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{})
	output, status := b.Phone().Shell(`B=/data/local/tmp/capture-ring.abc234; read -r boot </proc/sys/kernel/random/boot_id
echo '{"schema_version":2,"id":"ring","key":"abc234","api_level":34,"uid":2000,"session_name":"s","sources":["linux.ftrace"],'\
'"max_duration_ms":43200000,"stop_timeout_ms":10000,"restore":{"debug.x":"old"},"properties":{"debug.x":"new"}}' >$B.json
echo 'buffers { size_kb: 4096 } data_sources { config { name: "linux.ftrace" ftrace_config { ftrace_events: "sched/sched_switch" } } }
unique_session_name: "s" write_into_file: true file_write_period_ms: 604800000' |
perfetto --txt --detach=capture-ring-abc234 -c - -o /data/misc/perfetto-traces/capture-ring.abc234.pftrace
echo "1 $boot/1" >$B.launch; echo traced >$B.held; echo "0 12.50" >$B.out`)
	if status != 0 {
		t.Fatal(output)
	}
	expectGood(t, b.collect(b.list()[0]))
	if got := b.Phone().Property("debug.x"); got != "old" {
		t.Errorf("debug.x is %q", got)
	}
	b.expectClean()
}
