package judge_test

import (
	"testing"

	"github.com/capture/capture/internal/diagnose/judge"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/sim/tracegen"
)

func TestSamplesWithoutStacksAreNoProfile(t *testing.T) {
	const skippedWhenRead = 1
	traceOf := func(perfConfig msg) string {
		g := session(only(source(datasource.Perf).Sub(111, perfConfig), source(datasource.ProcessStats)))
		g.Packages(tracegen.Package{Name: app, UID: 10001})
		g.Process(100, app)
		g.Profiler(100).Packet(start+sec, 66, msg{}.Int(2, 100).Int(3, 100).Int(18, skippedWhenRead))
		return g.File(t)
	}
	aimed := traceOf(msg{}.Sub(16, msg{}.Sub(1, msg{}.Str(2, app))))
	for _, request := range []judge.Request{{}, forApp(app)} {
		expect(t, judgeFile(t, aimed, request), "bad no_data source_missing", "neither profileable nor debuggable")
	}
	expect(t, judgeFile(t, traceOf(msg{}.Sub(16, msg{}.Bool(2, true))), judge.Request{}), "bad no_data source_missing")
	countersOnly := traceOf(msg{}.Sub(15, msg{}.Int(2, 100)))
	expect(t, judgeFile(t, countersOnly, judge.Request{}), "good")
}

func TestProfilersNameAProgramWithoutFolderOrVersion(t *testing.T) {
	for _, target := range []string{"android.hardware.foo", "/system/bin/android.hardware.foo@2.0-service"} {
		g := session(only(heapprofd(target), source(datasource.ProcessStats)))
		g.Process(100, "/vendor/bin/hw/android.hardware.foo@1.0-service")
		g.Profiler(0).Dump(end, tracegen.HeapDump{PID: 100, Allocations: []tracegen.Allocation{{Stack: tracegen.Stack{"f"}, Bytes: 1}}})
		expect(t, judgeFile(t, g.File(t), judge.Request{}), "good")
	}
}

func TestConfigForEveryAppNeedsNoneInParticular(t *testing.T) {
	g := session(tracegen.ConfigOf([]string{datasource.Ftrace}, "com.optional", "*"))
	work(g.Process(100, app), start, end)
	expect(t, judgeFile(t, g.File(t), judge.Request{}), "good")
	expect(t, judgeFile(t, g.File(t), forApp("com.optional")), "bad app_not_found")
}
