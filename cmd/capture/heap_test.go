package main

import (
	"strings"
	"testing"

	"github.com/capture/capture/internal/diagnose/profile"
	"github.com/capture/capture/internal/sim/simulator"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/simtest"
)

func cacheDump(entries int) []byte {
	h := &tracegen.Heap{}
	var last *tracegen.Object
	for range entries {
		last = h.New(h.Class("com.example.Entry", 0, nil)).Set("next", last).Set("data", h.Bytes(1000))
	}
	h.Class("com.example.Cache", 0, nil).Statics.Set("first", last)
	return h.Hprof(tracegen.JVM, "x")
}

func TestHeapDumpsAreComparedProfiledAndGated(t *testing.T) {
	t.Chdir(t.TempDir())
	saveForQuery(t, "before/app.hprof", cacheDump(100))
	saveForQuery(t, "after.hprof", cacheDump(2000))
	runCapture(t, "compare", "before", "after.hprof").expect(t, exitOK, "com.example.Entry", "100 → 2,000", "static com.example.Cache.first")
	runCapture(t, "analyze", "after.hprof", "--budget", "heap.retained_mb=1", "--budget", "heap.leak_count=0", "--html", "page.html").expect(t, exitCheckFailed, "PASS", "FAIL")
	runCapture(t, "profile", "after.hprof", "--format", "folded").expect(t, exitOK, "java.lang.Class<com.example.Cache>;com.example.Entry;byte[] 2000000")
	runCapture(t, "profile", "after.hprof", "--base", "before/app.hprof", "--measure", "retained-count").expect(t, exitOK, "+3,800 objects")
	for _, format := range profile.Formats() {
		if format != profile.FormatSVG {
			runCapture(t, "profile", "after.hprof", "--source", "heap", "--format", string(format), "-o", "out").expect(t, exitOK, "2,000,008 bytes")
		}
	}
	saveForQuery(t, "cut.hprof", cacheDump(100)[:5000])
	runCapture(t, "analyze", "cut.hprof").expect(t, exitUsage, "cut off after 5,000 bytes")
}

func TestTheHeapIsDumpedBeforeAndAfterTheSwipes(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{})
	d.run("-p", "heap-dump", "-a", "com.example", "--scroll", "3", "-o", d.dir).expect(t, exitOK)
	saved := loadResults(t, d.dir)[0]
	runCapture(t, "analyze", saved.Trace.Path).expect(t, exitOK, "The trace is good", "DetailActivity may have leaked: 4 instances", "from 1 instance to 4")
	if left := simtest.Leftovers(d.Phone()); len(left) > 0 || saved.Metrics["heap.growth_mb"] < 7 {
		t.Errorf("left %v, and measured %v", left, saved.Metrics)
	}
}

func TestATraceIsSavedThoughItsSecondDumpFails(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{})
	d.Phone().Intercept(func(request string) simulator.Fault {
		if strings.Contains(request, "dump-") {
			d.Phone().Shell("am force-stop com.example")
		}
		return simulator.Fault{}
	})
	d.run("-p", "heap-dump", "-a", "com.example", "-o", d.path("trace.pb"), "--strict", "--", "true").expect(t, exitBadTrace, "lacks the second Java heap dump", "Java heap")
	if left := simtest.Leftovers(d.Phone()); len(left) > 0 {
		t.Errorf("left: %v", left)
	}
}
