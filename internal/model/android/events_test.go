package android

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
)

const (
	example = "com.example"
	milli   = tracegen.Ms
	origin  = 100 * tracegen.Sec
)

func load(t *testing.T, g *tracegen.Trace) *trace.Trace {
	t.Helper()
	loaded, err := ingest.Read(t.Context(), bytes.NewReader(g.Bytes()), ingest.Options{Tables: trace.AllTables})
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestParseContention(t *testing.T) {
	for name, want := range map[string]*Contention{
		"monitor contention with owner pool (a) 1 (7) at void a.B.c(int, long)(B.java:12) waiters=2 blocking from int a.B.d()(:-1)": {
			Described: true, OwnerName: "pool (a) 1", OwnerTID: 7, OwnerMethod: "void a.B.c(int, long)", OwnerSource: "B.java:12",
			WaiterMethod: "int a.B.d()", WaiterSource: ":-1", Waiters: 2,
		},
		"monitor contention with owner main (7) waiters=0 blocking from int a.B.d()(B.java:3)": {
			Described: true, OwnerName: "main", OwnerTID: 7, WaiterMethod: "int a.B.d()", WaiterSource: "B.java:3",
		},
		"monitor contention with owner main (7) at void a.B.c(in":                             {Described: true, OwnerName: "main", OwnerTID: 7, OwnerMethod: "void a.B.c(in"},
		"Lock contention on a monitor lock (owner tid: 9)":                                    {OwnerTID: 9},
		"Lock contention on thread list lock (owner tid: 18446744073709551615)":               {Lock: "thread list lock"},
		"monitor contention with owner main (7) at null(:0) waiters=0 blocking from null(:0)": {Described: true, OwnerName: "main", OwnerTID: 7},
		"monitor": nil,
	} {
		if diff := cmp.Diff(want, parseContention(name)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestOwnersAreFoundWithoutTheirTids(t *testing.T) {
	tests := map[string]struct {
		owner string
		waker int
		want  int32
	}{
		"by tid":                  {"whoever (102)", 0, 102},
		"by name":                 {"loader (9)", 0, 104},
		"by the start of a name":  {"AsyncTask worker 12 (9)", 0, 105},
		"by the end of a name":    {"com.example.net.Dispatcher (9)", 0, 106},
		"the main thread":         {"main (1)", 0, 100},
		"a repeated name's waker": {"Binder:100_1 (9)", 103, 103},
		"by name, not any waker":  {"loader (9)", 103, 104},
	}
	for name, test := range tests {
		g := tracegen.New()
		main := g.Process(100, example)
		waiter, threads := main.Thread(101, "waiter"), map[int]*tracegen.Thread{}
		for i, comm := range []string{"Binder:100_1", "Binder:100_1", "loader", "AsyncTask worke", ".net.Dispatcher"} {
			threads[102+i] = main.Thread(102+i, comm)
		}
		waiter.Slice(origin, 10*milli, "monitor contention with owner "+test.owner+" waiters=0 blocking from void a.B.c()(B.java:1)")
		waiter.Run(origin, milli, 1, tracegen.Sleeping)
		if test.waker != 0 {
			threads[test.waker].Wake(origin+9*milli, waiter)
		}
		loaded := load(t, g)
		locks := FindLocks(loaded)
		wait := locks.Wait(locks.Slices()[0])
		if wait.Owner == trace.NoThread || loaded.Threads[wait.Owner].TID != test.want {
			t.Errorf("%s: the owner is thread %d, want tid %d", name, wait.Owner, test.want)
		}
		if (wait.OwnerByTID != trace.NoThread) != (name == "by tid") {
			t.Errorf("%s: OwnerByTID is %d", name, wait.OwnerByTID)
		}
	}
}

func TestStartupTypes(t *testing.T) {
	tests := []struct {
		sdk          int
		marked       string
		steps        []string
		want, listed StartupType
	}{
		{34, "warm", nil, Warm, Warm},
		{31, "", []string{bindApplication, activityStart, activityResume}, Cold, Cold},
		{31, "", []string{activityStart, activityResume}, Warm, Warm},
		{29, "", []string{activityResume}, Hot, Hot},
		{24, "", []string{bindApplication, activityStart}, Cold, ""},
		{24, "", nil, "", ""},
	}
	for _, test := range tests {
		g := tracegen.New()
		g.System(tracegen.System{SDK: test.sdk})
		main := g.Process(100, example)
		g.Process(50, "system_server").Launch(origin, 100*milli, test.sdk, example, test.marked)
		for i, step := range test.steps {
			main.Slice(origin+int64(i+1)*10*milli, milli, step)
		}
		loaded := load(t, g)
		startups := Startups(loaded, nil)
		if len(startups) != 1 {
			t.Fatalf("%+v: got %+v", test, startups)
		}
		got := startups[0]
		if got.Type != test.want || got.PerfettoType != test.listed || got.Unlisted || loaded.Processes[got.Process].PID != 100 {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}

func TestLaunchesThatPerfettoOmits(t *testing.T) {
	g := tracegen.New()
	g.System(tracegen.System{SDK: 34})
	main, system := g.Process(100, example), g.Process(50, "system_server")
	// A move between the app's own activities, a launch that came to nothing, and one without its marker.
	system.Launch(origin, 100*milli, 34, example, "same-process")
	main.Slice(origin+10*milli, milli, activityResume)
	system.AsyncSlice(origin+200*milli, 50*milli, launchPrefix+example)
	system.AsyncSlice(origin+400*milli, 70*milli, launchPrefix+example)
	main.Slice(origin+410*milli, milli, activityResume)
	startups := Startups(load(t, g), nil)
	if len(startups) != 1 || !startups[0].Unlisted || startups[0].Type != Hot || startups[0].Span.Dur() != 70*milli {
		t.Errorf("got %+v", startups)
	}
}

func TestAResumeWithoutALaunchIsAHotStartBeforeAndroid10(t *testing.T) {
	g := tracegen.New()
	g.System(tracegen.System{SDK: 28})
	main := g.Process(100, example)
	main.Slice(origin, milli, activityResume)
	main.Slice(origin+10*milli, 5*milli, doFrameName)
	main.Thread(101, "RenderThread").Slice(origin+14*milli, 6*milli, drawFrameName)
	loaded := load(t, g)
	startups := Startups(loaded, Frames(loaded))
	if len(startups) != 1 || startups[0].Type != Hot || startups[0].Package != example || startups[0].Span.Dur() != 20*milli {
		t.Errorf("got %+v", startups)
	}
}

func TestFramesAreMatchedWithinTheirProcess(t *testing.T) {
	g := tracegen.New()
	for i, pid := range []int{100, 200} {
		main := g.Process(pid, fmt.Sprint("app", pid))
		main.Slice(origin, 4*milli, doFrameName+" 7")
		main.Slice(origin+milli, milli, doFrameName+" - resynced to 8 in 1.0ms")
		main.Thread(pid+1, "RenderThread").Slice(origin+4*milli, int64(1+10*i)*milli, "DrawFrames 7")
	}
	g.Frame(tracegen.Frame{PID: 200, Token: 7, Layer: "window", Start: origin, Dur: 18 * milli, Budget: 16 * milli})
	g.Frame(tracegen.Frame{PID: 200, Token: 7, Layer: "dialog", Start: origin, Dur: 20 * milli, Jank: tracegen.JankApp})
	loaded := load(t, g)
	var got []string
	for _, frame := range Frames(loaded) {
		got = append(got, fmt.Sprint(loaded.Processes[frame.Process].PID, frame.Span.Dur()/milli, len(frame.Actual), frame.Jank&trace.JankByApp != 0))
	}
	if diff := cmp.Diff([]string{"100 5 0 false", "200 20 2 true"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestTwoUIThreadsShareAFrame(t *testing.T) {
	g := tracegen.New()
	main := g.Process(100, example)
	second := main.Thread(102, "wmshell.main")
	main.Slice(origin, milli, doFrameName+" 7")
	second.Slice(origin+milli, 5*milli, doFrameName+" 7")
	second.Slice(origin+2*milli, 3*milli, "traversal")
	main.Thread(101, "RenderThread").Slice(origin+4*milli, 4*milli, "DrawFrames 7")
	g.Frame(tracegen.Frame{PID: 100, Token: 7, Start: origin, Dur: 9 * milli, Budget: 16 * milli})
	loaded := load(t, g)
	frames := Frames(loaded)
	if len(frames) != 1 || len(frames[0].Draws) != 1 || len(frames[0].Actual) != 1 || loaded.Threads[loaded.SliceThread(frames[0].DoFrame)].TID != 102 {
		t.Errorf("got %+v", frames)
	}
}

func TestInApp(t *testing.T) {
	const long = "com.example.wallpaper"
	g := tracegen.New()
	g.Packages(tracegen.Package{Name: long, UID: 10050}, tracegen.Package{Name: "android", UID: 1000})
	want := map[int32]bool{}
	for _, p := range []struct {
		pid, uid int
		name     string
		in       bool
	}{
		{100, 10050, long, true}, {101, 99001, long + ":sandbox", true}, {102, 1010050, "org.other.name", true},
		{103, 10051, long + ".test", false}, {104, 1000, "system_server", false},
	} {
		g.ProcessWith(tracegen.ProcessInfo{PID: p.pid, UID: p.uid, Name: p.name})
		want[int32(p.pid)] = p.in
	}
	child := g.Unlisted(105, 105, "main")
	g.Process(10, "zygote").Spawn(origin, child)
	child.Rename(origin+milli, long[len(long)-trace.CommLength:])
	want[105] = true
	loaded := load(t, g)
	for id, process := range loaded.Processes {
		if got := InApp(loaded, trace.ProcessID(id), long); got != want[process.PID] {
			t.Errorf("%s (%d): got %t", process.Name, process.PID, got)
		}
	}
}

func TestCompilationFilter(t *testing.T) {
	g := tracegen.New()
	main := g.Process(100, example)
	main.Slice(origin, milli, "location=/system/framework/x.jar status=up-to-date filter=speed reason=prebuilt")
	main.Slice(origin+2*milli, milli, "location=/data/app/~~a/com.example-b/base.apk status=up-to-date filter=speed-profile reason=install")
	loaded := load(t, g)
	if got := CompilationFilter(loaded, []trace.ProcessID{loaded.SliceProcess(0)}); got != "speed-profile" {
		t.Errorf("got %q", got)
	}
}

func FuzzParseContention(f *testing.F) {
	f.Add("owner (7) at void a.B.c()(B.java:1) waiters=0 blocking from void a.B.d()(B.java:2)")
	f.Fuzz(func(t *testing.T, rest string) {
		if c := parseContention(monitorPrefix + rest); c == nil || c.OwnerTID < 0 || len(ShortMethod(c.OwnerMethod)) > len(rest) {
			t.Errorf("got %+v", c)
		}
	})
}
