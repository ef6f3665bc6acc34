package analysis

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/capture/capture/internal/android"
	"github.com/capture/capture/internal/r8"
	"github.com/capture/capture/internal/tracegen"
)

func TestRuntimeEvents(t *testing.T) {
	a := newJavaApp()
	a.System(tracegen.System{SDK: 34})
	a.Process(50, "system_server").Launch(nanosIn(100), 400*tracegen.Ms, 34, "com.example", "cold")
	a.heap(a.main, 1, 1000)
	a.slice(a.main, 110, 300, "bindApplication")
	a.slice(a.main, 120, 150, "OpenDexFilesFromOat(/data/app/x/base.apk)")
	a.slice(a.main, 121, 125, "Open dex file /data/app/x/base.apk")
	a.slice(a.main, 160, 200, "La/b;")
	a.slice(a.main, 165, 175, "Lcom/example/Base;")
	a.slice(a.main, 180, 190, "VerifyClass a.b")
	a.slice(a.main, 210, 215, "dlopen: libapp.so")
	a.slice(a.main, 211, 214, "dlopen: libapp.so - loading and linking")
	a.slice(a.main, 310, 320, "activityResume")
	a.slice(a.worker, 600, 602, "Lcom/example/Late;")
	a.slice(a.worker, 700, 720, "JIT compiling void a.b.c() (kind=Optimized) from /data/app/x/base.apk")
	a.slice(a.worker, 800, 803, "SuspendThreadByThreadId suspended main id=1")
	a.slice(a.worker, 810, 811, "SuspendThreadByPeer suspended io for peer=0x1")
	a.slice(a.Process(200, "com.other"), 100, 900, "Lcom/other/Slow;")

	mapping, err := r8.Read("mapping.txt", strings.NewReader("com.example.Feed -> a.b:\n    void parse() -> c\n"))
	if err != nil {
		t.Fatal(err)
	}
	r := a.analyze(t, Options{Mapping: mapping})
	expectMetricValues(t, r, Metrics{
		"runtime.class_load_count": 3, "runtime.class_load_ms": 42, "runtime.class_load_main_ms": 40, "runtime.class_load_startup_ms": 40,
		"runtime.class_verify_ms": 10, "runtime.dex_load_count": 1, "runtime.dex_load_ms": 30,
		"runtime.library_load_count": 1, "runtime.library_load_ms": 5, "runtime.jit_ms": 20, "runtime.jit_main_ms": 0,
		"runtime.suspension_count": 2, "runtime.suspension_main_ms": 3,
	})
	expectFindingText(t, r, "runtime_on_main", "spent 75.0 ms", "com.example.Feed (40.0 ms)")
	jit := r.Runtime.Events[slices.Index(android.RuntimeKinds(), android.JITCompilation)]
	if got := jit.Worst[0].Subject; got != "void com.example.Feed.parse() (kind=Optimized)" {
		t.Errorf("the longest compilation is of %q", got)
	}
	if r.WhyNotMeasured("runtime.threads_created") == "" {
		t.Error("threads were counted without task events")
	}
}

func TestThreadChurn(t *testing.T) {
	spawn := func(count int) *Report {
		a := newJavaApp()
		a.slice(a.main, 0, 5000, "onClick")
		for i := range count {
			thread := a.Unlisted(100, 1000+i, fmt.Sprint("Thread-", i))
			a.main.Spawn(nanosIn(float64(10+10*i)), thread)
			thread.Exit(nanosIn(float64(15 + 10*i)))
		}
		return a.analyze(t, Options{})
	}
	r := spawn(50)
	expectMetricValues(t, r, Metrics{"runtime.threads_created": 50, "runtime.threads_exited": 50, "runtime.threads_created_per_s": 5})
	expectFindingText(t, r, "thread_churn", "50 threads named Thread-N", "main (100) in onClick", "median life of 5.0 ms")
	if r := spawn(10); len(r.Findings) > 0 {
		t.Errorf("ten threads are no churn: %+v", r.Findings)
	}
}

func TestThreadSpamStandsOut(t *testing.T) {
	if r := analyzePublicTrace(t, "a16-cf-thread-spam", TopicRuntime); len(r.Findings) == 0 || r.Findings[0].ID != "thread_churn" {
		t.Errorf("the findings are %+v", r.Findings)
	}
	for _, name := range []string{"a16-cf-startup-after", "a15-go32-startup-cold-compose", "a16-cf-lock-contention"} {
		if r := analyzePublicTrace(t, name, TopicRuntime); slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.ID == "thread_churn" }) {
			t.Errorf("%s has no churn, yet: %+v", name, r.Findings)
		}
	}
}
