package rig_test

import (
	"bytes"
	"testing"

	"github.com/capture/capture/test/rig"
)

var guests rig.Pool

func TestMain(m *testing.M) {
	defer guests.Close()
	m.Run()
}

// The end-to-end tests trust these levers, so each is pulled here with nothing but adb.
func TestGuest(t *testing.T) {
	g := guests.Get(t, 33)
	if sdk := g.Shell(t, "getprop ro.build.version.sdk"); sdk != "33" {
		t.Errorf("the API level is %q", sdk)
	}
	pid := g.StartApp(t, "com.example")
	if err := g.Command(t.Context(), "push", rig.Tracebox(t), "/data/local/tmp/tracebox").Run(); err != nil {
		t.Fatal(err)
	}
	for _, program := range []string{"perfetto", "/data/local/tmp/tracebox"} {
		g.Shell(t, `pid=$(echo 'buffers { size_kb: 4096 }
			data_sources { config { name: "linux.ftrace" ftrace_config { ftrace_events: "sched/sched_switch" ftrace_events: "ftrace/print" } } }
			data_sources { config { name: "linux.process_stats" } }' | `+program+` --background-wait --txt -c - -o /tmp/trace) &&
			sleep 0.7 && kill $pid && while [ -d /proc/$pid ]; do sleep 0.1; done`)
		trace, err := g.Command(t.Context(), "exec-out", "cat /tmp/trace; rm /tmp/trace").Output()
		if err != nil || !bytes.Contains(trace, []byte("|inflate")) || !bytes.Contains(trace, []byte("com.example")) {
			t.Errorf("%s: the trace of %d bytes lacks process %d or its slices (%v)", program, len(trace), pid, err)
		}
	}

	cut := g.CutAfter(1 << 20)
	received, _ := g.Command(t.Context(), "exec-out", "head -c 8000000 /dev/zero").Output()
	if <-cut; len(received) > 1<<20 || g.Command(t.Context(), "shell", "true").Run() == nil {
		t.Errorf("the cut let %d bytes through, or did not last", len(received))
	}
	g.Restore(t)
	g.KillServer()
	g.StartServer(t)
	if name := g.Shell(t, "cat /proc/$(pidof com.example)/comm"); name != "com.example" {
		t.Errorf("after reconnecting, the app's name is %q", name)
	}
}
