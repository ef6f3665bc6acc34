package artruntime_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/finding"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics/artruntime"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/r8"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

var resultOf = analysis.ResultOf[*artruntime.Result]

func TestRuntimeEvents(t *testing.T) {
	a := scene.NewJavaApp()
	a.System(tracegen.System{SDK: 34})
	a.Process(50, "system_server").Launch(scene.At(100), 400*tracegen.Ms, 34, "com.example", "cold")
	a.Heap(a.Main, 1, 1000)
	scene.Slice(a.Main, 110, 300, "bindApplication")
	scene.Slice(a.Main, 120, 150, "OpenDexFilesFromOat(/data/app/x/base.apk)")
	scene.Slice(a.Main, 121, 125, "Open dex file /data/app/x/base.apk")
	scene.Slice(a.Main, 160, 200, "La/b;")
	scene.Slice(a.Main, 165, 175, "Lcom/example/Base;")
	scene.Slice(a.Main, 180, 190, "VerifyClass a.b")
	scene.Slice(a.Main, 210, 215, "dlopen: libapp.so")
	scene.Slice(a.Main, 211, 214, "dlopen: libapp.so - loading and linking")
	scene.Slice(a.Main, 310, 320, "activityResume")
	scene.Slice(a.Worker, 600, 602, "Lcom/example/Late;")
	scene.Slice(a.Worker, 700, 720, "JIT compiling void a.b.c() (kind=Optimized) from /data/app/x/base.apk")
	scene.Slice(a.Worker, 800, 803, "SuspendThreadByThreadId suspended main id=1")
	scene.Slice(a.Worker, 810, 811, "SuspendThreadByPeer suspended io for peer=0x1")
	scene.Slice(a.Process(200, "com.other"), 100, 900, "Lcom/other/Slow;")

	mapping, err := r8.Read("mapping.txt", strings.NewReader("com.example.Feed -> a.b:\n    void parse() -> c\n"))
	if err != nil {
		t.Fatal(err)
	}
	r := a.Analyze(t, analysis.Options{Mapping: mapping})
	scene.WantMetrics(t, r, metric.Values{
		"runtime.class_load_count": 3, "runtime.class_load_ms": 42, "runtime.class_load_main_ms": 40, "runtime.class_load_startup_ms": 40,
		"runtime.class_verify_ms": 10, "runtime.dex_load_count": 1, "runtime.dex_load_ms": 30,
		"runtime.library_load_count": 1, "runtime.library_load_ms": 5, "runtime.jit_ms": 20, "runtime.jit_main_ms": 0,
		"runtime.suspension_count": 2, "runtime.suspension_main_ms": 3,
	})
	scene.WantFinding(t, r, "runtime_on_main", "spent 75.0 ms", "com.example.Feed (40.0 ms)")
	jit := resultOf(r).Events[slices.Index(android.RuntimeKinds(), android.JITCompilation)]
	if got := jit.Worst[0].Subject; got != "void com.example.Feed.parse() (kind=Optimized)" {
		t.Errorf("the longest compilation is of %q", got)
	}
	if r.NotMeasured.Why("runtime.threads_created") == "" {
		t.Error("threads were counted without task events")
	}
}

func TestThreadChurn(t *testing.T) {
	spawn := func(count int) *analysis.Report {
		a := scene.NewJavaApp()
		scene.Slice(a.Main, 0, 5000, "onClick")
		for i := range count {
			thread := a.Unlisted(100, 1000+i, fmt.Sprint("Thread-", i))
			a.Main.Spawn(scene.At(float64(10+10*i)), thread)
			thread.Exit(scene.At(float64(15 + 10*i)))
		}
		return a.Analyze(t, analysis.Options{})
	}
	r := spawn(50)
	scene.WantMetrics(t, r, metric.Values{"runtime.threads_created": 50, "runtime.threads_exited": 50, "runtime.threads_created_per_s": 5})
	scene.WantFinding(t, r, "thread_churn", "50 threads named Thread-N", "main (100) in onClick", "median life of 5.0 ms")
	if r := spawn(10); len(r.Findings) > 0 {
		t.Errorf("ten threads are no churn: %+v", r.Findings)
	}
}

func TestThreadSpamStandsOut(t *testing.T) {
	if r := scene.AnalyzePublic(t, "a16-cf-thread-spam"); len(r.Findings) == 0 || r.Findings[0].ID != "thread_churn" {
		t.Errorf("the findings are %+v", r.Findings)
	}
	for _, name := range []string{"a16-cf-startup-after", "a15-go32-startup-cold-compose", "a16-cf-lock-contention"} {
		if r := scene.AnalyzePublic(t, name); slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.ID == "thread_churn" }) {
			t.Errorf("%s has no churn, yet: %+v", name, r.Findings)
		}
	}
}
