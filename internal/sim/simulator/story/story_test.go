package story

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/capture/capture/internal/base/pb"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
)

const (
	begins    = 100 * sec
	appName   = "com.example"
	buffer    = `buffers { size_kb: 65536 } `
	profilers = `data_sources { config { name: "linux.perf" perf_event_config { sampling_frequency: 200 } } }
		data_sources { config { name: "android.heapprofd" heapprofd_config { process_cmdline: "com.example" all_heaps: true } } } `
	polls = `data_sources { config { name: "android.log" } }
		data_sources { config { name: "android.power" android_power_config { battery_poll_ms: 250 battery_counters: BATTERY_COUNTER_CURRENT collect_power_rails: true } } }
		data_sources { config { name: "linux.sys_stats" sys_stats_config { meminfo_period_ms: 500 stat_period_ms: 1000 } } } `
)

// ftrace returns the sources that explain an app, with more in the ftrace config.
func ftrace(more string) string {
	return `data_sources { config { name: "linux.ftrace" ftrace_config { atrace_apps: "com.example" ftrace_events: "sched_process_free"
		atrace_categories: ["sched", "am", "wm", "view", "gfx", "dalvik", "binder_driver", "freq"] ` + more + ` } } }
		data_sources { config { name: "linux.process_stats" process_stats_config { proc_stats_poll_ms: 250 } } }
		data_sources { config { name: "android.surfaceflinger.frametimeline" } } `
}

func session(t testing.TB, sdk int, text string) Session {
	t.Helper()
	config := &pb.TraceConfig{}
	if err := prototext.Unmarshal([]byte(text), config); err != nil {
		t.Fatal(err)
	}
	echo, _ := proto.Marshal(config)
	app := App{Package: tracegen.Package{Name: appName, UID: 10100, Profileable: true}, PID: 5000, Opening: &Launch{Kind: Cold, PID: 5000, Pace: 1}}
	phone := Phone{System: tracegen.System{SDK: sdk}, DebugBuild: true, PerfHooks: true, GPUCounters: true, Apps: []App{app}}
	return Session{Phone: phone, Config: config, Echo: echo, Start: begins}
}

func load(t *testing.T, data []byte) *trace.Trace {
	t.Helper()
	loaded, err := ingest.Read(t.Context(), bytes.NewReader(data), ingest.Options{Tables: trace.AllTables})
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func analyze(t *testing.T, loaded *trace.Trace) *analysis.Report {
	t.Helper()
	report, err := topics.All().Analyze(t.Context(), loaded, analysis.Options{Apps: []string{appName}})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func count(loaded *trace.Trace, prefix string) int {
	return len(loaded.SlicesNamed(func(name string) bool { return strings.HasPrefix(name, prefix) }))
}

func TestTwoSecondsTellTheWholeStory(t *testing.T) {
	for sdk := 28; sdk <= 36; sdk++ {
		compact := fmt.Sprintf("compact_sched { enabled: %v }", sdk%2 == 0)
		loaded := load(t, Whole(session(t, sdk, buffer+ftrace(compact)+profilers+polls), nil, begins+2*sec))
		metrics := analyze(t, loaded).Metrics
		least := metric.Values{
			"startup.duration_ms": 300, "startup.uninterruptible_ms": 40, "frames.count": 70, "frames.janky_count": 5, "contention.main_thread_ms": 55,
			"binder.main_thread_max_ms": 30, "gc.count": 2, "gc.main_wait_ms": 35, "runtime.jit_count": 2, "cpu.app_ms": 800,
		}
		if sdk >= 31 {
			least["stacks.cpu_samples"], least["stacks.native_retained_mb"], least["stacks.java_allocated_mb"], least["power.rails_mean_mw"] = 150, 4, 10, 1000
		}
		for name, want := range least {
			if metrics[name] < want {
				t.Errorf("API %d: %s is %v, want at least %v", sdk, name, metrics[name], want)
			}
		}
		if length := loaded.Span.End - loaded.Span.Start; math.Abs(float64(length-2*sec)) > 100*ms || loaded.Loss.Damaged > 0 {
			t.Errorf("API %d: it lasts %d ns, with %d damaged packets", sdk, length, loaded.Loss.Damaged)
		}
	}
}

func TestStreamingTellsWhatOneWriteDoes(t *testing.T) {
	s := session(t, 34, buffer+ftrace("compact_sched { enabled: true }")+"compression_type: COMPRESSION_TYPE_DEFLATE")
	r := Begin(s)
	var streamed []byte
	for ts := int64(begins); ts < begins+10*sec; ts += 100 * ms {
		streamed = append(streamed, r.Until(ts)...)
	}
	parts, whole := load(t, append(streamed, r.Finish(begins+10*sec)...)), load(t, Whole(s, nil, begins+10*sec))
	if parts.Slices.Len() != whole.Slices.Len() || parts.States.Len() != whole.States.Len() {
		t.Errorf("%d slices and %d states, against %d and %d", parts.Slices.Len(), parts.States.Len(), whole.Slices.Len(), whole.States.Len())
	}
	for _, id := range parts.SlicesNamed(func(string) bool { return true }) {
		if parts.Slices.At(id).Dur == trace.Unfinished {
			t.Fatalf("%s never ends", parts.SliceName(id))
		}
	}
}

func TestLaunchesAreOfTheirKindAndLength(t *testing.T) {
	for _, sdk := range []int{28, 31, 34} {
		for _, launch := range []Launch{{Cold, 6000, 1.1, 0}, {Cold, 6000, 1, 200 * time.Millisecond}, {Warm, 5000, 1, 0}, {Hot, 5000, 0.9, 0}} {
			s := session(t, sdk, buffer+ftrace(""))
			s.Phone.Apps[0].Hidden = true
			events := []Event{{At: begins + 50*ms, Kind: Launched, Name: appName, Launch: launch}}
			if launch.Kind == Cold {
				events = append([]Event{{At: begins + 20*ms, Kind: Killed, Name: appName}}, events...)
			}
			loaded := load(t, Whole(s, events, begins+60*ms)) // a launch is never cut short
			metrics, want := analyze(t, loaded).Metrics, float64(launch.Duration())/ms
			kind := []LaunchKind{Hot, Warm, Cold}[count(loaded, "activityStart")+count(loaded, "bindApplication")]
			if got := metrics["startup.duration_ms"]; kind != launch.Kind || metrics["startup.count"] != 1 || math.Abs(got-want) > 0.06*want+3 {
				t.Errorf("API %d, %+v: a %s start of %v ms, want %v ms", sdk, launch, kind, got, want)
			}
		}
	}
}

func TestWhatIsRecordedDependsOnConfigAndPhone(t *testing.T) {
	type contents struct{ sched, platform, sections, samples, logs bool }
	userBuild := func(s *Session) { s.Phone.DebugBuild, s.Phone.Apps[0].Profileable = false, false }
	for name, c := range map[string]struct {
		sdk    int
		config string
		change func(*Session)
		want   contents
	}{
		"everything":              {34, ftrace("") + profilers + polls, nil, contents{true, true, true, true, true}},
		"only polls":              {34, polls, nil, contents{logs: true}},
		"only scheduling":         {34, `data_sources { config { name: "linux.ftrace" ftrace_config { ftrace_events: "sched/*" } } }`, nil, contents{sched: true}},
		"unknown category, old":   {32, ftrace(`atrace_categories: "nope"`), nil, contents{sched: true}},
		"unknown category, new":   {33, ftrace(`atrace_categories: "nope"`), nil, contents{sched: true, platform: true, sections: true}},
		"illegal app name":        {30, ftrace(`atrace_apps: "a:remote"`), nil, contents{}},
		"event with a group":      {28, ftrace(`ftrace_events: "sched/sched_switch"`), nil, contents{}},
		"release app, user build": {31, ftrace("") + profilers + polls, userBuild, contents{sched: true, platform: true, sections: true}},
		"the same on Android 11":  {30, ftrace(""), userBuild, contents{sched: true, platform: true}},
		"sideloaded":              {26, ftrace("") + profilers, func(s *Session) { s.Phone.Sideloaded = true }, contents{sched: true, platform: true, sections: true}},
	} {
		s := session(t, c.sdk, buffer+c.config)
		if c.change != nil {
			c.change(&s)
		}
		loaded := load(t, Whole(s, nil, begins+sec))
		got := contents{loaded.Sched.Len() > 0, count(loaded, "Choreographer") > 0, count(loaded, "FeedAdapter") > 0, loaded.Samples.Len() > 0, loaded.Logs.Len() > 0}
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestAFullBufferKeepsOneEnd(t *testing.T) {
	const end = begins + 3600*sec
	for policy, keepsEnd := range map[string]bool{"RING_BUFFER": true, "DISCARD": false} {
		data := Whole(session(t, 34, "buffers { size_kb: 256 fill_policy: "+policy+" }"+ftrace("")), nil, end)
		loaded := load(t, data)
		stats := loaded.Loss.Buffers[0]
		if len(data) > 300<<10 || len(data) < 200<<10 || loaded.Span.End > end-sec != keepsEnd || stats.ChunksOverwritten > 0 != keepsEnd || stats.ChunksDiscarded > 0 == keepsEnd {
			t.Errorf("%s: %d bytes, span %v, %+v", policy, len(data), loaded.Span, stats)
		}
	}
}

func TestLossesShow(t *testing.T) {
	s := session(t, 34, buffer+ftrace(""))
	s.Phone.Overruns, s.Phone.Padding = 7, 100_000
	if data := Whole(s, nil, begins+100*ms); load(t, data).Loss.KernelEvents != 7 || len(data) < 100_000 {
		t.Errorf("%d bytes, %+v", len(data), load(t, data).Loss)
	}
	crashed := load(t, Whole(s, []Event{{At: begins + sec, Kind: ProbesCrashed}}, begins+3*sec))
	if crashed.Loss.FtraceEnded || crashed.Loss.FtraceLast > begins+1100*ms || crashed.Span.End < begins+2900*ms {
		t.Errorf("after a crash of traced_probes: span %v, %+v", crashed.Span, crashed.Loss)
	}
}

func BenchmarkFiveSeconds(b *testing.B) {
	for name, small := range map[string]bool{"usual": false, "small": true} {
		b.Run(name, func(b *testing.B) {
			s := session(b, 34, buffer+ftrace("compact_sched { enabled: true }"))
			s.Phone.Small = small
			for b.Loop() {
				b.SetBytes(int64(len(Whole(s, nil, begins+5*sec))))
			}
		})
	}
}
