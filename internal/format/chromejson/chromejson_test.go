package chromejson_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/testkit/ingesttest"
	"github.com/capture/capture/internal/testkit/scene"
)

// events has a whole slice written after those within it, as Dart writes one.
const events = `{"ph":"M","name":"thread_name","pid":7,"tid":"8","args":{"name":"worker (8)"}},
{"ph":"B","name":"inner","ts":10,"pid":7,"tid":8,"args":{"a":{"b":[1,"x"]}}},{"ph":"E","ts":"12.5","pid":7,"tid":8,"args":{"c":true}},
{"ph":"X","name":"outer","ts":10,"dur":20,"pid":7,"tid":8},{"ph":"X","name":"astride","ts":25,"dur":10,"pid":7,"tid":8},
{"ph":"E","ts":5,"pid":7,"tid":8},{"ph":"i","name":"mark","ts":4e1,"pid":7,"tid":8},{},
{"ph":"b","name":"load","cat":"net","id":"0x1","ts":11,"pid":7,"tid":8},{"ph":"b","name":"load","cat":"net","id":2,"ts":12,"pid":7,"tid":8},
{"ph":"e","name":"load","cat":"net","id":"0x1","ts":50,"pid":7,"tid":9},
{"ph":"C","name":"heap","ts":20,"pid":7,"args":{"used":"3.5","free":4}}`

var wantSlices = []string{
	"outer 10000+20000 0", "inner 10000+2500 1", "load 11000+39000 0", "load 12000+-1 0", "astride 25000+10000 0", "mark 40000+0 0",
}

func slicesOf(t *trace.Trace) (lines []string) {
	for id, s := range t.Slices.All() {
		lines = append(lines, fmt.Sprintf("%s %d+%d %d", t.SliceName(id), s.TS, s.Dur, s.Depth))
	}
	return lines
}

func TestEveryFormOfTheFileGivesTheSame(t *testing.T) {
	for name, text := range map[string]string{
		"an array": "[" + events + "]", "an open array": "[" + events, "an open array with a comma": "[\n" + events + ",\n", "a last comma": "[" + events + ",]",
		"an object":                 "\ufeff" + `{"traceEvents":[` + events + `],"displayTimeUnit":"ms"}`,
		"a last comma in an object": `{"traceEvents":[` + events + ",\n]}",
		"late events":               `{"metadata":{"a":"` + strings.Repeat("x", 2000) + `"},"traceEvents":[` + events + `]}`,
		"from DevTools":             `{"devToolsSnapshot":true,"performance":{"traceEvents":[` + events + `]}}`,
	} {
		loaded := ingesttest.Read(t, []byte(text))
		if scene.Equal(t, name, slicesOf(loaded), wantSlices); loaded.CutOff || loaded.Loss.InvalidAt > 0 {
			t.Errorf("%s is not whole: %+v", name, loaded.Loss)
		}
	}
}

func TestNamesArgumentsAndCounters(t *testing.T) {
	loaded := ingesttest.Read(t, []byte("["+events+"]"))
	got := []string{loaded.Threads[loaded.SliceThread(1)].Name}
	for _, arg := range loaded.SliceArgs(1) {
		got = append(got, loaded.Text(arg.Key))
	}
	for _, c := range loaded.Counters.All() {
		got = append(got, fmt.Sprint(loaded.Tracks[c.Track].Name, "=", c.Value))
	}
	scene.Equal(t, "details", got, []string{"worker", "args.a.b[0]", "args.a.b[1]", "args.c", "heap used=3.5", "heap free=4"})
}

func TestATimeSince1970KeepsItsNanoseconds(t *testing.T) {
	loaded := ingesttest.Read(t, []byte(`[{"ph":"X","name":"a","ts":1767225600000000.123,"dur":0.5,"pid":"app","tid":"ui"}]`))
	scene.Equal(t, "slices", slicesOf(loaded), []string{"a 1767225600000000123+500 0"})
	scene.Equal(t, "thread", loaded.Threads[loaded.SliceThread(0)].Name, "ui")
}

func TestACutFileIsReadUpToTheCutAndSaysSo(t *testing.T) {
	for _, text := range []string{"[" + events + `,{"ph":"X","na`, `{"traceEvents":[` + events, `{"traceEvents":[` + events + ",oops]}"} {
		loaded := ingesttest.Read(t, []byte(text))
		if scene.Equal(t, "slices", slicesOf(loaded), wantSlices); !loaded.CutOff && loaded.Loss.InvalidAt == 0 {
			t.Errorf("…%s is called whole", text[len(text)-20:])
		}
	}
}

const hermes = `{"traceEvents":[{"ph":"M","name":"thread_name","pid":7,"tid":"8","args":{"name":"mqt_js"}}],
"samples":[{"ts":"1000","tid":"8","sf":3},{"ts":"2000","tid":"8","sf":3},{"ts":"3000","tid":"8","sf":1},{"ts":"90000","tid":"8","sf":2}],
"stackFrames":{"1":{"name":"[root]"},"2":{"name":"render(http://host/index.bundle?dev=true:12:3)","parent":1},"3":{"name":"[Native] now","parent":2}}}`

const v8 = `[{"ph":"P","name":"Profile","id":"0x1","ts":1,"pid":7,"tid":8,"args":{"data":{"startTime":1000}}},
{"ph":"P","name":"ProfileChunk","id":"0x1","ts":9000,"pid":7,"tid":99,"args":{"data":{"timeDeltas":[0,1000,1000,1000],"cpuProfile":{"samples":[3,3,4,2],"nodes":[
{"id":1,"callFrame":{"functionName":"(root)"}},{"id":2,"parent":1,"callFrame":{"functionName":"render"}},
{"id":3,"parent":2,"callFrame":{"functionName":"[Native] now"}},{"id":4,"parent":1,"callFrame":{"functionName":"(idle)"}}]}}}}]`

func TestASampleWeighsTheUsualTimeBetweenTwo(t *testing.T) {
	for _, text := range []string{hermes, v8} {
		loaded := ingesttest.Read(t, []byte(text))
		scene.Equal(t, "stacks", ingesttest.Stacks(loaded, &loaded.Samples), map[string]int64{"render;[Native] now": 2e6, "render": 1e6})
		scene.Equal(t, "tid", loaded.Threads[loaded.Samples.At(0).Thread].TID, 8)
	}
}

func TestFluttersSlowFrameIsExplained(t *testing.T) {
	text := `[{"ph":"M","name":"thread_name","pid":7,"tid":8,"args":{"name":"io.flutter.1.ui (8)"}},
{"ph":"M","name":"thread_name","pid":7,"tid":9,"args":{"name":"io.flutter.1.raster (9)"}}`
	slice := func(name string, tid, ts, dur int) {
		text += fmt.Sprintf(`,{"ph":"X","name":%q,"pid":7,"tid":%d,"ts":%d,"dur":%d}`, name, tid, ts, dur)
	}
	for frame, ts := 0, 1_000_000; frame < 40; frame++ {
		build := 3000
		if frame == 20 {
			build = 120_000
		}
		slice("BUILD", 8, ts+100, build-200)
		slice("Animator::BeginFrame", 8, ts, build)
		slice("GPURasterizer::Draw", 9, ts+build, 2000)
		ts += (build/16667 + 1) * 16667
	}
	r := scene.AnalyzeBytes(t, []byte(text), analysis.Options{})
	if len(r.Findings) != 1 || r.Findings[0].Cause.Name != "BUILD" || r.Metrics["frames.count"] != 40 {
		t.Errorf("%v\n%v", scene.Summaries(r), r.NotMeasured)
	}
}

func TestALargeOneIsHeldToTheLimitOnMemory(t *testing.T) {
	ingesttest.ExpectTooLarge(t, func() []byte {
		return []byte("[" + strings.Repeat(`{"ph":"X","name":"a","ts":1,"dur":1,"args":{"a":1}},`, 400_000))
	})
}

func FuzzRead(f *testing.F) { ingesttest.Fuzz(f, []byte("["+events), []byte(hermes), []byte(v8)) }

func TestATraceThatGivesNothingSaysWhy(t *testing.T) {
	for text, want := range map[string]string{
		`[{"ph":"X","ts":1,"dur":2,"args":{"a":1,}}]`: "JSON is invalid after byte ",
		`{"traceEvents":[{name:"a"}]}`:                "JSON is invalid after byte 17,",
		`{"traceEvents":[{"ph":"X","na`:               "cut off",
		`[{"ph":"O","ts":1},{"ph":"X"}]`:              "none of its JSON events can be read",
		`{"traceEvents":[]}`:                          "no trace events",
		`{"name":"app",}`:                             "no trace events",
	} {
		if _, err := ingesttest.Try(t, []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAPhaseIsItsFirstLetter(t *testing.T) {
	loaded := ingesttest.Read(t, []byte(`[{"ph":"Begin","name":"a","ts":1},{"ph":"End","ts":4}]`))
	scene.Equal(t, "slices", slicesOf(loaded), []string{"a 1000+3000 0"})
}
