package judge_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capture/capture/internal/diagnose/judge"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/verdict"
)

const ms = tracegen.Ms

// served returns a service's trace in which the app runs ten times a second, except from 103 s to 107 s.
// It is on a CPU, inside a slice, when that silence begins.
func served(during func(*tracegen.Trace)) *tracegen.Trace {
	g := session(configOf())
	g.Raw(msg{}.Sub(36, msg{})) // the service's sync marker
	g.Clocks(start)
	th := g.Process(100, app)
	for ts := int64(start); ts <= end; ts += 100 * ms {
		if ts == 103*sec {
			g.Switch(ts, 0, tracegen.Sleeping, th)
			th.Begin(ts, "cut")
			during(g)
			ts = 107 * sec
		}
		th.Run(ts, ms, 0, tracegen.Sleeping)
		th.Slice(ts+1, 10, "work")
	}
	g.Stats(tracegen.BufferStats{Size: 1 << 20})
	return g
}

func suspend(g *tracegen.Trace, dur int64) {
	g.Raw(msg{}.Sub(6, msg{}.Sub(1, msg{}.Int(1, 6).Int(2, end)).Sub(1, msg{}.Int(1, 3).Int(2, end-dur))))
}

func TestAHoleInFtraceIsALoss(t *testing.T) {
	for cause, during := range map[string]func(*tracegen.Trace){
		"started again":         (*tracegen.Trace).RestartProbes,
		"switched ftrace off":   func(*tracegen.Trace) {},
		"from 3.00 s to 7.00 s": func(g *tracegen.Trace) { suspend(g, 4*sec); g.Meminfo(105*sec, 3, 2, 1) }, // awake after all
	} {
		g := served(during)
		v := judgeFile(t, g.File(t), judge.Request{})
		expect(t, v, "incomplete ftrace_gap", cause)
		if diff := cmp.Diff([]verdict.Span{{StartNS: 103 * sec, EndNS: 107 * sec}}, v.Gaps); diff != "" {
			t.Errorf("%s: %s", cause, diff)
		}
		loaded, err := ingest.Load(t.Context(), g.File(t), ingest.Options{Tables: trace.AllTables, Corrected: true})
		if err != nil {
			t.Fatal(err)
		}
		for _, thread := range loaded.Threads {
			if thread.TID == 100 && thread.CPUTime != 61*ms {
				t.Errorf("%s: the app ran for %d ns", cause, thread.CPUTime)
			}
		}
		for _, s := range loaded.Slices.All() {
			if s.Dur == trace.Unfinished || s.Dur > ms || s.Depth > 0 {
				t.Errorf("%s: a slice lasts through the gap, or lies in one that does: %+v", cause, s)
			}
		}
		for _, s := range loaded.States.All() {
			if s.Dur > sec {
				t.Errorf("%s: a state lasts through the gap: %+v", cause, s)
			}
		}
	}
}

func TestASuspendIsNoHole(t *testing.T) {
	expect(t, judgeFile(t, served(func(g *tracegen.Trace) { suspend(g, 3900*ms) }).File(t), judge.Request{}), "good")
}

func TestFtraceThatBeginsLateHasAHole(t *testing.T) {
	g := session(configOf())
	g.Raw(msg{}.Sub(36, msg{}))
	g.Service(start, tracegen.AllDataSourcesStarted)
	work(g.Process(100, app), 106*sec, end)
	g.Stats(tracegen.BufferStats{Size: 1 << 20})
	expect(t, judgeFile(t, g.File(t), judge.Request{}), "incomplete ftrace_gap", "for the 6.00 s before its first event")
}

func expectCaveat(t *testing.T, v verdict.Verdict, text string) {
	t.Helper()
	expect(t, v, "good")
	if !strings.Contains(strings.Join(v.Caveats, "\n"), text) || strings.Contains(judge.Assurance(v), "holds what") {
		t.Errorf("%s %q lacks %q", judge.Assurance(v), v.Caveats, text)
	}
}

func TestEventsThatHappenedAndAreAbsent(t *testing.T) {
	judge := func(event string, each func(*tracegen.Trace, *tracegen.Thread, int64)) verdict.Verdict {
		g := session(only(source(datasource.Ftrace).Sub(100, msg{}.Str(1, "sched/sched_switch").Str(1, event))))
		th := g.Process(100, "system_server").Thread(101, "binder:100_1")
		for ts := int64(start); ts <= end; ts += 100 * ms {
			each(g, th, ts)
			th.Run(ts+1, ms, 0, tracegen.Sleeping)
		}
		return judgeFile(t, g.File(t), judge.Request{})
	}
	nothing := func(*tracegen.Trace, *tracegen.Thread, int64) {}
	expect(t, judge("sched/sched_waking", nothing), "incomplete events_absent", "wake-up")
	expect(t, judge("binder/*", nothing), "incomplete events_absent", "binder")
	expect(t, judge("irq/*", nothing), "good")
	expect(t, judge("sched_waking", func(g *tracegen.Trace, th *tracegen.Thread, ts int64) { g.Idle(0).Wake(ts, th) }), "good")
	expectCaveat(t, judge("sched_waking", func(g *tracegen.Trace, th *tracegen.Thread, ts int64) { g.Wakeup(ts, th) }), "who woke")
	expectCaveat(t, judge("power/cpu_idle", nothing), "no cpu_idle")
}

func TestWhatWasNotCheckedIsSaid(t *testing.T) {
	g := healthy(source("vendor.thing"))
	expectCaveat(t, judgeFile(t, g.File(t), judge.Request{}), "vendor.thing seems to have written nothing")
	expect(t, judgeFile(t, g.File(t), judge.Request{Unoffered: []string{"vendor.thing"}}), "incomplete source_missing", "nothing on the device offers it")
	g.Packet(start, 999, msg{}.Int(1, 1))
	expectCaveat(t, judgeFile(t, g.File(t), judge.Request{}), "vendor.thing was not checked")
	expect(t, judgeFile(t, healthy(source("linux.sysstats")).File(t), judge.Request{}), "incomplete source_missing", "Did you mean linux.sys_stats?")

	g = tracegen.New()
	g.Config(configOf().Bool(8, true))
	g.Service(start, tracegen.TracingStarted)
	g.Service(102*sec, tracegen.ReadBuffersCompleted)
	g.Stats(tracegen.BufferStats{Size: 1 << 20})
	work(g.Process(100, app), start, end)
	g.Service(end, tracegen.TracingDisabled)
	expectCaveat(t, judgeFile(t, g.File(t), judge.Request{}), "The last 8.0 s were not checked")
}

func TestAnAppIsKnownByItsWindow(t *testing.T) {
	g := session(only(source(datasource.FrameTimeline)))
	for pid, layer := range map[int]string{7: "TX - Splash Screen com.other#1", 8: "TX - com.example/com.example.Main#2", 9: "TX - Surface(name=1 com.other/.A)#3"} {
		g.Frame(tracegen.Frame{PID: pid, Layer: layer, Token: int64(pid), Start: start, Dur: ms, Budget: 16 * ms})
	}
	v := judgeFile(t, g.File(t), judge.Request{Apps: []string{app}})
	if expect(t, v, "good"); !cmp.Equal(v.Apps[0].PIDs, []int32{8}) {
		t.Errorf("%+v", v.Apps)
	}
	expect(t, judgeFile(t, g.File(t), judge.Request{Apps: []string{"com.other"}}), "bad app_not_found", "no process names")
}
