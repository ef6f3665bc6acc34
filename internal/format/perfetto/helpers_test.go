package perfetto_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
)

func TestMain(m *testing.M) {
	// The fuzzing engine leaves a goroutine that waits for signals.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.NotifyContext.func1"))
}

type msg = tracegen.Msg

func read(t testing.TB, data []byte) *trace.Trace {
	t.Helper()
	tr, err := ingest.Read(t.Context(), bytes.NewReader(data), ingest.Options{Tables: trace.AllTables})
	if err != nil {
		t.Fatal(err)
	}
	return tr
}

func check[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func checkRows(t testing.TB, got []string, want ...string) {
	t.Helper()
	check(t, got, want)
}

func ownerOf(tr *trace.Trace, id trace.TrackID) string {
	switch track := &tr.Tracks[id]; track.Scope {
	case trace.ThreadScope:
		return fmt.Sprintf("t%d", tr.Threads[track.Thread].TID)
	case trace.ProcessScope:
		return fmt.Sprintf("p%d", tr.Processes[track.Process].PID)
	case trace.CPUScope:
		return fmt.Sprintf("cpu%d", track.Core)
	case trace.GPUScope:
		return fmt.Sprintf("gpu%d", track.Core)
	}
	return "global"
}

// sliceRows writes each slice as "owner ts+dur depth name".
func sliceRows(tr *trace.Trace) (rows []string) {
	for _, s := range tr.Slices.All() {
		rows = append(rows, fmt.Sprintf("%s %d%+d %d %s", ownerOf(tr, s.Track), s.TS, s.Dur, s.Depth, tr.Text(s.Name)))
	}
	return rows
}

// counterRows writes each value as "owner ts name=value".
func counterRows(tr *trace.Trace) (rows []string) {
	for _, c := range tr.Counters.All() {
		rows = append(rows, fmt.Sprintf("%s %d %s=%.12g", ownerOf(tr, c.Track), c.TS, tr.Tracks[c.Track].Name, c.Value))
	}
	return rows
}

// stateRows writes a thread's states as "ts+dur state", with any waker.
func stateRows(tr *trace.Trace, tid int32) (rows []string) {
	for _, id := range tr.ThreadStates(threadWith(tr, tid)) {
		s := tr.States.At(id)
		row := fmt.Sprintf("%d%+d %s", s.TS, s.Dur, s.State)
		if s.Waker() != trace.NoThread {
			row += fmt.Sprintf(" by %d", tr.Threads[s.Waker()].TID)
		}
		rows = append(rows, row)
	}
	return rows
}

// threadWith returns the last thread with a tid.
func threadWith(tr *trace.Trace, tid int32) trace.ThreadID {
	found := trace.NoThread
	for id := range tr.Threads {
		if tr.Threads[id].TID == tid {
			found = trace.ThreadID(id)
		}
	}
	return found
}

// busyTrace has a little of everything.
func busyTrace() *tracegen.Trace {
	g := tracegen.New()
	g.Compact = true
	g.Clocks(1)
	g.System(tracegen.System{Fingerprint: "acme/phone/phone:14/UP1A/1:user/release-keys", SDK: 34})
	g.Config(tracegen.ConfigOf([]string{"linux.ftrace", "linux.perf"}, "com.example"))
	g.Packages(tracegen.Package{Name: "com.example", UID: 10100})
	app, server := g.Process(100, "com.example"), g.Process(200, "system_server")
	worker := app.Thread(101, "worker")
	cpu, heap := g.Profiler(100), g.Profiler(0)
	g.Rails(5, "S2S_VDD_G3D")
	g.DescribeGPUCounters(tracegen.GPUCounter{ID: 1, Name: "busy"})
	for i := range int64(8) {
		ts := 1000 + i*1000
		app.Run(ts, 600, 0, tracegen.Sleeping)
		app.Slice(ts+10, 500, fmt.Sprint("frame ", i))
		app.Binder(ts+20, 3000/10, server)
		app.Wake(ts+400, worker)
		app.Counter(ts+450, "queue", i)
		app.RSS(ts+460, tracegen.RSSAnon, i<<20)
		app.AsyncSlice(ts+470, 1500, "load")
		worker.Run(ts+500, 300, 1, tracegen.Uninterruptible)
		worker.Blocked(ts+810, true, "io_schedule")
		worker.Log(ts+600, tracegen.LogMain, tracegen.Info, "tag", "message")
		g.Frame(tracegen.Frame{PID: 100, Token: 10 * (i + 1), Start: ts, Dur: 700, Budget: 600})
		g.Battery(ts, tracegen.Battery{Percent: 50})
		g.Meminfo(ts, 100, 50, 70)
		g.GPUCounters(ts, tracegen.GPUCounter{ID: 1, Value: 2})
		cpu.Sample(ts+30, app, tracegen.Stack{"main", "draw"})
		heap.Dump(ts, tracegen.HeapDump{PID: 100, Allocations: []tracegen.Allocation{{Stack: tracegen.Stack{"main", "malloc"}, Bytes: 64 * i, Count: i}}})
		g.Flush()
	}
	g.Stats(tracegen.BufferStats{Size: 1 << 20})
	return g
}
