package judge_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capture/capture/internal/diagnose/judge"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/testenv"
	"github.com/capture/capture/verdict"
)

type msg = tracegen.Msg

const (
	app        = "com.example"
	sec        = tracegen.Sec
	start, end = 100 * sec, 110 * sec
	userBuild  = "acme/phone/phone:14/UP1A/1:user/release-keys"
)

// configOf returns a config with one buffer, scheduling and the app's slices, and further sources.
func configOf(sources ...msg) msg {
	config := tracegen.ConfigOf([]string{datasource.Ftrace, datasource.ProcessStats}, app)
	for _, source := range sources {
		config = config.Sub(2, msg{}.Sub(1, source))
	}
	return config
}

func only(sources ...msg) (config msg) {
	for _, source := range sources {
		config = config.Sub(2, msg{}.Sub(1, source))
	}
	return config
}

func source(name string) msg { return msg{}.Str(1, name) }

func heapprofd(target string) msg {
	return source(datasource.Heapprofd).Sub(105, msg{}.Str(2, target))
}

// session starts a trace that has nothing but metadata.
func session(config msg) *tracegen.Trace {
	g := tracegen.New()
	g.Config(config)
	g.System(tracegen.System{Fingerprint: userBuild, SDK: 34})
	g.Service(start, tracegen.TracingStarted)
	g.Service(end, tracegen.TracingDisabled)
	return g
}

// work makes a thread run and write a slice every second of a span.
func work(th *tracegen.Thread, from, to int64) {
	for ts := from; ts <= to; ts += sec {
		th.Run(ts, 1000, 0, tracegen.Sleeping)
		th.Slice(ts+1, 10, "work")
	}
}

// healthy returns a whole trace of the app.
func healthy(sources ...msg) *tracegen.Trace {
	g := session(configOf(sources...))
	g.FtraceStats(tracegen.FtraceStats{Overruns: []int64{7}})
	work(g.Process(100, app), start, end)
	g.FtraceStats(tracegen.FtraceStats{End: true, Overruns: []int64{7}})
	return g
}

func judgeFile(t *testing.T, path string, r judge.Request) verdict.Verdict {
	t.Helper()
	survey, err := ingest.Survey(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := ingest.Load(t.Context(), path, ingest.Options{Tables: trace.AllTables})
	if err != nil {
		t.Fatal(err)
	}
	v := judge.Trace(survey, r)
	if diff := cmp.Diff(v, judge.Trace(loaded, r)); diff != "" {
		t.Errorf("Survey and Load give different verdicts:\n%s", diff)
	}
	return v
}

// expect checks a verdict's status and problem ids, written as "status id…", and what it says.
func expect(t *testing.T, v verdict.Verdict, want string, phrases ...string) {
	t.Helper()
	got := string(v.Status)
	for _, p := range v.Problems {
		got += " " + p.ID
	}
	text := fmt.Sprint(v.Problems, v.DeviceLog)
	if got != want {
		t.Errorf("got %q, want %q: %s", got, want, text)
	}
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("no %q in %s", phrase, text)
		}
	}
}

func forApp(names ...string) judge.Request { return judge.Request{Apps: names} }

func TestHealthyTrace(t *testing.T) {
	g := healthy(source(datasource.TrackEvent), source(datasource.FrameTimeline), source(datasource.Packages), source("vendor.thing"))
	g.FtraceStats(tracegen.FtraceStats{End: true, UnknownEvents: []string{"vendor/event"}, AtraceErrors: "unknown category foo"})
	v := judgeFile(t, g.File(t), judge.Request{Apps: []string{app}, DeviceLog: "E perfetto: noise"})
	expect(t, v, "good")
	if v.Fails(true) || v.Whole != nil || v.DeviceLog != nil || len(v.Notes) != 2 {
		t.Errorf("got %+v", v)
	}
	var states []string
	for _, s := range v.Sources {
		states = append(states, string(s.State))
	}
	if got := strings.Join(states, " "); got != "recorded recorded silent silent silent unchecked" {
		t.Errorf("the sources are %s", got)
	}
	if diff := cmp.Diff([]verdict.App{{Name: app, Found: true, PIDs: []int32{100}, Recorded: []string{"scheduling", "slices"}}}, v.Apps); diff != "" {
		t.Error(diff)
	}
}

func TestMistypedApp(t *testing.T) {
	g := healthy()
	g.Packages(tracegen.Package{Name: "com.installed", UID: 10005})
	path := g.File(t)
	expect(t, judgeFile(t, path, forApp("com.exmaple")), "bad app_not_found", "Did you mean --app com.example?")
	expect(t, judgeFile(t, path, forApp("com.exampl")), "bad app_not_found")
	expect(t, judgeFile(t, path, forApp(app, "com.installed")), "bad app_not_found", "installed, but was not running")
	expect(t, judgeFile(t, path, forApp("org.\x1b[2Jother")), "bad app_not_found", "pm list packages")
	if v := judgeFile(t, path, forApp("org.\x1b[2Jother")); strings.Contains(v.Problems[0].Message, "\x1b") || !v.Fails(false) {
		t.Errorf("got %+v", v)
	}
}

func TestAppsOfTheConfig(t *testing.T) {
	traceOf := func(apps ...string) string {
		g := session(tracegen.ConfigOf([]string{datasource.Ftrace}, apps...))
		work(g.Process(100, app), start, end)
		return g.File(t)
	}
	expect(t, judgeFile(t, traceOf("com.exmaple"), judge.Request{}), "bad app_not_found", app)
	expect(t, judgeFile(t, traceOf(app, "com.optional"), judge.Request{}), "good")
	expect(t, judgeFile(t, traceOf("*"), judge.Request{}), "good")
}

func TestWaysToRecognizeAnApp(t *testing.T) {
	const long = "com.example.application.demo"
	for name, process := range map[string]func(g *tracegen.Trace) *tracegen.Thread{
		"sub-process":     func(g *tracegen.Trace) *tracegen.Thread { return g.Process(7, long+":remote") },
		"path":            func(g *tracegen.Trace) *tracegen.Thread { return g.Process(7, "/data/local/tmp/"+long) },
		"end of the name": func(g *tracegen.Trace) *tracegen.Thread { return g.Unlisted(7, 7, long[len(long)-15:]) },
		"its start":       func(g *tracegen.Trace) *tracegen.Thread { return g.Unlisted(7, 7, long[:15]) },
		"uid": func(g *tracegen.Trace) *tracegen.Thread {
			g.Packages(tracegen.Package{Name: long, UID: 10042})
			return g.ProcessWith(tracegen.ProcessInfo{PID: 7, UID: 1010042, Name: "custom.process"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := healthy()
			th := process(g)
			th.Run(start+sec/2, 10, 1, tracegen.Sleeping)
			expect(t, judgeFile(t, g.File(t), forApp(long)), "good")
		})
	}
	g := healthy()
	g.Process(7, long).Run(start+sec/2, 10, 1, tracegen.Sleeping)
	expect(t, judgeFile(t, g.File(t), forApp("con"+long[3:])), "bad app_not_found")
	expect(t, judgeFile(t, g.File(t), forApp(long+"s")), "bad app_not_found")
}

func TestAppThatLacksItsData(t *testing.T) {
	idle := session(configOf())
	idle.Process(100, app)
	work(idle.Process(200, "other"), start, end)
	expect(t, judgeFile(t, idle.File(t), forApp(app)), "incomplete app_idle")

	mute := session(configOf())
	mute.Process(100, app).Thread(101, "worker").Run(start+5000, 10, 0, tracegen.Sleeping)
	work(mute.Process(200, "other"), start, end)
	expect(t, judgeFile(t, mute.File(t), judge.Request{Apps: []string{app}, AtraceOnlyIfDebuggable: true}), "incomplete app_no_slices", "debuggable")
}

func TestMissingSources(t *testing.T) {
	path := healthy(source(datasource.Log), source("gpu.counters.adreno"), source(datasource.Power)).File(t)
	expect(t, judgeFile(t, path, judge.Request{}), "incomplete source_missing source_missing source_missing", "userdebug", "GPU's producer", "battery")

	leftOut := []judge.LeftOut{{Source: datasource.Perf, Reason: "the device lacks it"}, {Source: datasource.Packages, Reason: "likewise"}}
	v := judgeFile(t, healthy().File(t), judge.Request{LeftOut: leftOut, DeviceLog: "E perfetto: noise"})
	expect(t, v, "incomplete source_unsupported", "the device lacks it")
	if v.Fails(false) || !v.Fails(true) || v.DeviceLog != nil {
		t.Errorf("got %+v", v)
	}
}

func TestMetadataIsNotData(t *testing.T) {
	names := func(config msg) *tracegen.Trace {
		g := session(config)
		g.Process(100, app).Rename(start+1, "renamed")
		return g
	}
	taskEvents := source(datasource.Ftrace).Sub(100, msg{}.Str(1, "task/task_rename"))
	listing := source(datasource.ProcessStats)

	g := names(only(heapprofd(app), listing, taskEvents))
	g.Packages(tracegen.Package{Name: app, UID: 10001})
	expect(t, judgeFile(t, g.File(t), forApp(app)), "bad no_data source_missing", "neither profileable nor debuggable", "<profileable")
	expect(t, judgeFile(t, names(only(heapprofd("com.other"), listing)).File(t), forApp(app)), "bad no_data source_missing", "com.other was not running")

	slices := source(datasource.Ftrace).Sub(100, msg{}.Str(1, "task/task_rename").Str(2, "view"))
	expect(t, judgeFile(t, names(only(slices, listing)).File(t), judge.Request{}), "bad no_data source_missing", "atrace")
	expect(t, judgeFile(t, names(only(source(datasource.FrameTimeline), listing)).File(t), judge.Request{}), "bad no_data", "no frame was drawn")
	expect(t, judgeFile(t, names(only(listing)).File(t), judge.Request{LeftOut: []judge.LeftOut{{Source: datasource.Perf}}}), "bad no_data source_unsupported")
	expect(t, judgeFile(t, names(only(listing, taskEvents)).File(t), judge.Request{}), "good")
}

func TestWhyFtraceIsMissing(t *testing.T) {
	alive := session(configOf(source(datasource.SysStats)))
	alive.Meminfo(start, 3, 2, 1)
	alive.Process(100, app)
	log := "--------- beginning of main\nI perfetto: Connected\nE perfetto: ftrace in use by non-Perfetto\x1b\n"
	v := judgeFile(t, alive.File(t), judge.Request{DeviceLog: log})
	expect(t, v, "bad no_data source_missing", "another tracer is using ftrace", "in use by non-Perfetto")
	if len(v.DeviceLog) != 1 || strings.Contains(v.DeviceLog[0], "\x1b") {
		t.Errorf("it quotes %q", v.DeviceLog)
	}
	expect(t, judgeFile(t, session(configOf()).File(t), forApp(app)), "bad no_data source_missing", "traced_probes")

	crashed := session(configOf(source(datasource.SysStats)))
	crashed.Process(100, app)
	if v := judgeFile(t, crashed.File(t), judge.Request{}); strings.Count(fmt.Sprint(v.Problems), "crashed") != 2 {
		t.Errorf("got %v", v.Problems)
	}
}

func TestAtraceFailedAlone(t *testing.T) {
	g := session(configOf())
	g.FtraceStats(tracegen.FtraceStats{AtraceErrors: "error: unknown tracing category \"foo\"\nmore"})
	g.Process(100, app).Run(start, end-start, 0, tracegen.Sleeping)
	expect(t, judgeFile(t, g.File(t), forApp(app)), "incomplete no_slices", "unknown tracing category")
}

func TestTriggers(t *testing.T) {
	config := configOf().Sub(17, msg{}.Sub(2, msg{}.Str(1, "jank")))
	expect(t, judgeFile(t, session(config).File(t), judge.Request{}), "bad no_trigger", "trigger_perfetto")
	expect(t, judge.Empty(judge.Request{Sources: []string{datasource.Ftrace}}, true), "bad no_trigger")
	expect(t, judge.Empty(judge.Request{DeviceLog: "E perfetto: Service error: no memory"}, false), "bad no_data", "no memory")
	expect(t, judge.Empty(judge.Request{Interrupted: "the device rebooted"}, true), "bad no_data", "rebooted")
}

func TestBufferLoss(t *testing.T) {
	const size = 32 << 20
	partial := func(config msg, from, to int64, stats tracegen.BufferStats) verdict.Verdict {
		g := session(config)
		work(g.Process(100, app), from, to)
		stats.Size = size
		g.Stats(stats)
		return judgeFile(t, g.File(t), judge.Request{})
	}
	full := partial(configOf(), start, start+2*sec, tracegen.BufferStats{ChunksDiscarded: 9, PacketLoss: 3})
	expect(t, full, "incomplete buffer_full", "from 0.00 s to 2.00 s", "--buffer 256mb")
	if diff := cmp.Diff(&verdict.Span{StartNS: start, EndNS: start + 2*sec + 1000}, full.Whole); diff != "" {
		t.Error(diff)
	}
	wrapped := tracegen.BufferStats{BytesWritten: 3 * size, BytesOverwritten: 2 * size, ChunksOverwritten: 9}
	expect(t, partial(configOf(), start+7*sec, end, wrapped), "incomplete ring_wrapped", "from 0.00 s to 3.00 s", "7.00 s into the capture", "--buffer 128mb")
	if v := partial(configOf().Bool(8, true), start, end, wrapped); v.Whole != nil {
		t.Errorf("a trace with gaps is whole for %+v", v.Whole)
	} else {
		expect(t, v, "incomplete buffer_overrun")
	}
	expect(t, partial(configOf(), start, end, tracegen.BufferStats{PacketLoss: 3}), "incomplete packets_lost", "3 places")
	expect(t, partial(configOf(), start, start+2*sec, tracegen.BufferStats{}), "incomplete probes_crashed", "to 2.00 s")
}

func TestFileThatStopsBetweenPackets(t *testing.T) {
	unfinished := func(config msg) string {
		g := tracegen.New()
		g.Raw(msg{}.Str(36, "sync marker"))
		g.Config(config)
		g.Service(start, tracegen.TracingStarted)
		g.Stats(tracegen.BufferStats{})
		work(g.Process(100, app), start, start+4*sec)
		return g.File(t)
	}
	streaming := func() msg { return configOf().Bool(8, true) }
	expect(t, judgeFile(t, unfinished(streaming()), judge.Request{}), "incomplete cut_off", "lacks its ending", "to 4.00 s")
	expect(t, judgeFile(t, unfinished(streaming().Int(10, 1500)), judge.Request{Interrupted: "it ended"}), "incomplete file_limit")
	expect(t, judgeFile(t, unfinished(configOf()), judge.Request{}), "good") // a snapshot of a session that goes on
}

func TestKernelLoss(t *testing.T) {
	g := session(configOf())
	th := g.Process(100, app)
	g.FtraceStats(tracegen.FtraceStats{Overruns: []int64{7}})
	work(th, start, start+2*sec)
	g.LostEvents(0)
	work(th, start+4*sec, end)
	g.FtraceStats(tracegen.FtraceStats{End: true, Overruns: []int64{1507}})
	expect(t, judgeFile(t, g.File(t), judge.Request{}), "incomplete ftrace_overrun", "1,500 events", "between 2.00 s and 4.00 s", "whole from 4.00 s to 10.00 s")
}

func TestProfilerLoss(t *testing.T) {
	g := healthy(source(datasource.Perf), heapprofd(app))
	cpu, heap := g.Profiler(100), g.Profiler(0)
	cpu.Sample(start+sec, g.Unlisted(100, 100, ""), tracegen.Stack{"main"})
	cpu.LostSamples(start+8*sec, 0, 3)
	heap.Dump(end, tracegen.HeapDump{PID: 100, BufferOverran: true, Allocations: []tracegen.Allocation{{Stack: tracegen.Stack{"f"}, Bytes: 1}}})
	g.Packet(end, 56, msg{}.Int(1, 100).Bool(5, true))
	expect(t, judgeFile(t, g.File(t), forApp(app)), "incomplete samples_lost heap_overrun heap_dump_unfinished", "3 samples (75%)", "at 8.00 s", "of com.example")
}

func TestEndings(t *testing.T) {
	data := healthy().Bytes()
	cut, err := ingest.Read(t.Context(), bytes.NewReader(append(data, 0x0a, 0x20, 1)), ingest.Options{Tables: trace.AllTables})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, judge.Trace(cut, judge.Request{}), "incomplete cut_off")
	expect(t, judge.Trace(cut, judge.Request{Interrupted: "the device rebooted."}), "incomplete interrupted", "the device rebooted. It is whole")

	lacking := healthy(source(datasource.Power)).File(t)
	expect(t, judgeFile(t, lacking, judge.Request{Interrupted: "x"}), "incomplete interrupted source_missing", "ends before any of its data")

	g := healthy()
	g.Raw(msg{}.Sub(35, msg{}.Int(8, 5000).Int(15, 2)))
	expect(t, judgeFile(t, g.File(t), judge.Request{}), "incomplete flush_failed")
}

func TestRealTraces(t *testing.T) {
	folder := testenv.Shared(t, "traces")
	exceptions := map[string]string{
		"a15dev-pixel6-empty":       "bad no_data",
		"rig-buffer-full":           "incomplete buffer_full",
		"rig-ring-wrapped":          "incomplete ring_wrapped",
		"a12-emu-perf-sched-stacks": "incomplete samples_lost",
		"a11-samsung-s20-sched":     "incomplete source_missing",                   // the log, on a user build
		"a7-nexus5x-startup-cold":   "incomplete events_absent source_unsupported", // wake-ups; the frame timeline
		"a16-cf-startup-before":     "incomplete events_absent",                    // binder
		"a16-cf-startup-after":      "incomplete events_absent",
	}
	paths, _ := filepath.Glob(filepath.Join(folder, "*.pftrace"))
	lossy, _ := filepath.Glob(filepath.Join(folder, "lossy", "*.pftrace"))
	for _, path := range append(paths, lossy...) {
		name := strings.TrimSuffix(filepath.Base(path), ".pftrace")
		t.Run(name, func(t *testing.T) {
			want, ok := exceptions[name]
			if !ok {
				want = "good"
			}
			expect(t, judgeFile(t, path, judge.Request{}), want)
		})
	}
}
