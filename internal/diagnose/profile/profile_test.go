package profile

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/r8"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
)

const (
	ms    = tracegen.Ms
	start = 10 * tracegen.Sec
)

func read(t testing.TB, g *tracegen.Trace) *trace.Trace {
	t.Helper()
	tr, err := ingest.Read(t.Context(), bytes.NewReader(g.Bytes()), ingest.Options{Tables: trace.AllTables})
	if err != nil {
		t.Fatal(err)
	}
	return tr
}

func build(t testing.TB, tr *trace.Trace, o Options) *Profile {
	t.Helper()
	p, err := Build(tr, o)
	if err != nil {
		t.Fatal(err)
	}
	if err := p.data.CheckValid(); err != nil {
		t.Fatal(err)
	}
	return p
}

func written(t testing.TB, p *Profile, format Format) string {
	t.Helper()
	var out strings.Builder
	if err := p.Write(t.Context(), &out, format, View{NodePercent: DefaultNodePercent, EdgePercent: DefaultEdgePercent}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func expectFolded(t *testing.T, p *Profile, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, strings.Split(strings.TrimSpace(written(t, p, FormatFolded)), "\n")); diff != "" {
		t.Errorf("stacks (-want +got):\n%s", diff)
	}
}

func function(t *testing.T, p *Profile, name string) *Function {
	t.Helper()
	for _, f := range p.callGraph() {
		if f.Name == name {
			return f
		}
	}
	t.Fatalf("no function %q in:\n%s", name, written(t, p, FormatTop))
	return nil
}

func moment(t *testing.T, text string) trace.Moment {
	t.Helper()
	m, err := trace.ParseMoment(text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// sampled has each stack once a millisecond, on one thread. Frames are parted by semicolons.
func sampled(t testing.TB, stacks ...string) *trace.Trace {
	g := tracegen.New()
	main, profiler := g.Process(100, "com.example"), g.Profiler(1000)
	for i, stack := range stacks {
		profiler.Sample(start+int64(i)*ms, main, strings.Split(stack, ";"))
	}
	return read(t, g)
}

func sampledStack(t testing.TB, stack tracegen.Stack) *trace.Trace {
	g := tracegen.New()
	g.Profiler(1000).Sample(start, g.Process(100, "com.example"), stack)
	return read(t, g)
}

func TestRecursionIsCountedOnce(t *testing.T) {
	p := build(t, sampled(t, "main;a;b;a;b;a", "main;a;a", "main;b", "main"), Options{})
	for name, want := range map[string][2]int64{"main": {1, 4}, "a": {2, 2}, "b": {1, 2}} {
		if f := function(t, p, name); f.Self.Value != want[0] || f.Total.Value != want[1] {
			t.Errorf("%s has self %d and total %d, want %v", name, f.Self.Value, f.Total.Value, want)
		}
	}
	for _, e := range function(t, p, "a").callees {
		if e.total.Value != 1 {
			t.Errorf("a to %s counts %d stacks, want 1", e.callee.Name, e.total.Value)
		}
	}
}

func TestNames(t *testing.T) {
	mapping, err := r8.Read("mapping.txt", strings.NewReader("com.example.Feed -> a.b:\n    1:2:void load():5:6 -> c\n"))
	if err != nil {
		t.Fatal(err)
	}
	tr := sampled(t, "_ZN3art6Thread3RunEPv;_ZNSt3__16vectorIiE4growEm;a.b.c;/system/lib64/libgl.so!0x1a2b", "_Znonsense")
	expectFolded(t, build(t, tr, Options{Mapping: mapping}),
		"_Znonsense 1", "art::Thread::Run;std::__1::vector::grow;com.example.Feed.load;libgl.so+0x1a2b 1")
	expectFolded(t, build(t, tr, Options{FullNames: true}),
		"_Znonsense 1", "art::Thread::Run(void*);std::__1::vector<int>::grow(unsigned long);a.b.c;libgl.so+0x1a2b 1")
}

func TestFilters(t *testing.T) {
	g := tracegen.New()
	app, profiler := g.Process(100, "com.example"), g.Profiler(1000)
	worker := app.Thread(101, "DefaultDispatch")
	for i, thread := range []*tracegen.Thread{app, worker, g.Process(200, "com.example:sync"), g.Process(300, "/system/bin/other")} {
		profiler.Sample(start+int64(i)*100*ms, thread, tracegen.Stack{string(rune('a' + i))})
	}
	tr := read(t, g)
	for want, filter := range map[string]Filter{
		"a 1,b 1,c 1": {Processes: []string{"com.example"}},
		"c 1,d 1":     {Processes: []string{"*:sync", "other"}},
		"a 1":         {Processes: []string{"100"}, Threads: []string{"main"}},
		"b 1":         {Threads: []string{"DefaultDispatcher-worker-1"}},
		"b 1,c 1":     {From: moment(t, "100ms"), To: moment(t, "250ms")},
		"d 1":         {From: moment(t, "10250000000"), To: moment(t, "1h")},
	} {
		expectFolded(t, build(t, tr, Options{Filter: filter}), strings.Split(want, ",")...)
	}
	grouped := build(t, tr, Options{Filter: Filter{Processes: []string{"100"}}})
	grouped.Group(GroupAuto)
	expectFolded(t, grouped, "a 1", "b 1")
	grouped.Group(GroupThread)
	expectFolded(t, grouped, "[com.example];[DefaultDispatch];b 1", "[com.example];[main];a 1")
	for want, filter := range map[string]Filter{
		`did you mean "com.example"`: {Processes: []string{"com.exampel"}},
		"matches no thread":          {Processes: []string{"other"}, Threads: []string{"101"}},
		"add a unit":                 {From: moment(t, "2")},
		"past the end":               {From: moment(t, "5s")},
		"later than":                 {From: moment(t, "200ms"), To: moment(t, "100ms")},
		"is empty":                   {From: moment(t, "10ms"), To: moment(t, "20ms")},
	} {
		if _, err := Build(tr, Options{Filter: filter}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one with %q", err, want)
		}
	}
}

func TestRootAndLeaf(t *testing.T) {
	tr := sampled(t, "main;draw;text;draw;blit", "main;draw;blit;copy", "main;load;copy", "main")
	focus := func(roots, leaves []string) *Profile {
		p := build(t, tr, Options{})
		if err := p.Focus(roots, leaves); err != nil {
			t.Fatal(err)
		}
		return p
	}
	expectFolded(t, focus([]string{"dr?w"}, nil), "draw;blit;copy 1", "draw;text;draw;blit 1")
	expectFolded(t, focus(nil, []string{"draw", "lo*"}), "main;draw 1", "main;draw;text;draw 1", "main;load 1")
	both := focus([]string{"draw"}, []string{"copy"})
	expectFolded(t, both, "draw;blit;copy 1")
	if top := written(t, both, FormatTop); !strings.Contains(top, "25.00% of the whole") {
		t.Errorf("shares were rescaled:\n%s", top)
	}
	if err := build(t, tr, Options{}).Focus([]string{"drav"}, nil); err == nil || !strings.Contains(err.Error(), `"draw"`) {
		t.Errorf("error %v does not suggest draw", err)
	}
}

func TestHide(t *testing.T) {
	p := build(t, sampled(t, "main;nterp_helper;draw;nterp_op", "main;draw", "nterp_op"), Options{})
	if err := p.Hide([]string{"nterp_*"}); err != nil {
		t.Fatal(err)
	}
	expectFolded(t, p, "main;draw 2", "nterp_op 1")
}

func heapTrace(t testing.TB) *trace.Trace {
	g := tracegen.New()
	g.Process(100, "com.example")
	profiler := g.Profiler(0)
	leak, churn := tracegen.Stack{"main", "leak"}, tracegen.Stack{"main", "churn"}
	profiler.Dump(start, tracegen.HeapDump{PID: 100, Heap: tracegen.NativeHeap, Allocations: []tracegen.Allocation{
		{Stack: leak, Bytes: 100, Count: 1}, {Stack: churn, Bytes: 5000, Count: 50, FreedBytes: 4000, FreedCount: 40},
	}})
	profiler.Dump(start+1000*ms, tracegen.HeapDump{PID: 100, Heap: tracegen.NativeHeap, Allocations: []tracegen.Allocation{
		{Stack: leak, Bytes: 300, Count: 3}, {Stack: churn, Bytes: 6000, Count: 60, FreedBytes: 6000, FreedCount: 60},
	}})
	profiler.Dump(start+1000*ms, tracegen.HeapDump{PID: 100, Heap: tracegen.JavaHeap, Allocations: []tracegen.Allocation{
		{Stack: tracegen.Stack{"com.example.Feed.<init>"}, Bytes: 77, Count: 7},
	}})
	return read(t, g)
}

func TestAllocations(t *testing.T) {
	tr := heapTrace(t)
	for want, o := range map[string]Options{
		"main;leak 300":                 {},
		"main;leak 3":                   {Measure: RetainedCount},
		"main;churn 6000,main;leak 300": {Measure: AllocatedBytes},
		"main;churn 60,main;leak 3":     {Measure: AllocatedCount},
		"main;churn 1000,main;leak 100": {Filter: Filter{To: moment(t, "500ms")}},
		"main;leak 200":                 {Filter: Filter{From: moment(t, "500ms")}},
		"com.example.Feed.<init> 77":    {Source: SourceJava},
		"com.example.Feed.<init> 7":     {Source: SourceJava, Measure: AllocatedCount},
	} {
		expectFolded(t, build(t, tr, o), strings.Split(want, ",")...)
	}
	for want, o := range map[string]Options{
		"no frees":            {Source: SourceJava, Measure: RetainedBytes},
		"which thread":        {Filter: Filter{Threads: []string{"main"}}},
		"none falls in":       {Filter: Filter{From: moment(t, "100ms"), To: moment(t, "200ms")}},
		"--preset callstacks": {Source: SourceCPU},
		"has no measure":      {Source: SourceNative, Measure: WallTime},
	} {
		if _, err := Build(tr, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one with %q", err, want)
		}
	}
}

// sliceTrace has two frames of 10 ms. Their thread runs for only the first 5 ms.
func sliceTrace(t testing.TB) *trace.Trace {
	g := tracegen.New()
	main := g.Process(100, "com.example")
	main.Run(start, 5*ms, 0, tracegen.Sleeping)
	for i, name := range []string{"Choreographer#doFrame 7", "Choreographer#doFrame 8"} {
		ts := start + int64(i)*20*ms
		main.Slice(ts, 10*ms, name)
		main.Slice(ts+1*ms, 6*ms, "inflate")
		main.Slice(ts+2*ms, 1*ms, "inflate")
		main.Slice(ts+4*ms, 2*ms, "Lcom/example/Row;")
	}
	main.AsyncSlice(start, 30*ms, "not a call")
	return read(t, g)
}

func TestSlices(t *testing.T) {
	tr := sliceTrace(t)
	p := build(t, tr, Options{})
	const frame = "Choreographer#doFrame"
	expectFolded(t, p, frame+" 8000000", frame+";inflate 6000000", frame+";inflate;Lcom/example/Row: 4000000", frame+";inflate;inflate 2000000")
	if f := function(t, p, "inflate"); f.Calls.Value != 4 || f.Total.Value != 12*ms {
		t.Errorf("inflate has %d calls and %d ns, want 4 and 12 ms", f.Calls.Value, f.Total.Value)
	}
	if calls := function(t, p, frame).callees[0].calls.Value; calls != 2 {
		t.Errorf("frames call inflate %d times, want 2", calls)
	}
	if err := p.Focus(nil, []string{"inflate"}); err != nil {
		t.Fatal(err)
	}
	if f := function(t, p, "inflate"); f.Calls.Value != 4 || f.Self.Value != 12*ms {
		t.Errorf("as a leaf, inflate has %d calls and %d ns of its own, want 4 and 12 ms", f.Calls.Value, f.Self.Value)
	}

	expectFolded(t, build(t, tr, Options{Filter: Filter{From: moment(t, "5ms"), To: moment(t, "8ms")}}),
		frame+" 1000000", frame+";inflate 1000000", frame+";inflate;Lcom/example/Row: 1000000")
	expectFolded(t, build(t, tr, Options{Measure: CPUTime}),
		frame+" 1000000", frame+";inflate 2000000", frame+";inflate;Lcom/example/Row: 1000000", frame+";inflate;inflate 1000000")
	function(t, build(t, tr, Options{FullNames: true}), frame+" 8")
}

func TestSlicesWithoutAnEnd(t *testing.T) {
	g := tracegen.New()
	main := g.Process(100, "com.example")
	main.Begin(start, "draw")
	main.Slice(start+10*ms, 2*ms, "draw")
	main.Begin(start+20*ms, "hang")
	main.Instant(start+50*ms, "end")
	expectFolded(t, build(t, read(t, g), Options{}), "draw 2000000", "hang 30000000")
}

func TestSamplesOfATracepointAreNotCalledCPUTime(t *testing.T) {
	g := tracegen.New()
	g.Profiler(0).Sample(start, g.Process(100, "com.example"), tracegen.Stack{"wait", "/system/lib64/libc.so!poll", "/kernel!__traceiter_sched_switch"})
	p := build(t, read(t, g), Options{})
	if p.Title != "Stacks at sched_switch" || p.Originators()[0].Name != "wait" {
		t.Errorf("%q begins with %s", p.Title, p.Originators()[0].Name)
	}
}

func TestDifference(t *testing.T) {
	mapping := func(name string) *r8.Mapping {
		m, err := r8.Read("mapping.txt", strings.NewReader("app.Feed -> "+name+":\n"))
		if err != nil {
			t.Fatal(err)
		}
		return m
	}
	before := sampled(t, "main;gone", "main;gone", "main;same", "main;a.load")
	after := sampled(t, "main;same", "main;b.load", "main;b.load", "main;b.load", "main;new")
	p, err := Difference(after, before, Options{Mapping: mapping("b")}, mapping("a"))
	if err != nil {
		t.Fatal(err)
	}
	expectFolded(t, p, "main;app.Feed.load 2", "main;gone -2", "main;new 1")
	if top := written(t, p, FormatTop); !strings.Contains(top, "+1 sample (from 4 to 5)") || strings.Contains(top, "same") {
		t.Errorf("the table should give both totals, and only what changed:\n%s", top)
	}
	if _, err := Difference(after, heapTrace(t), Options{}, nil); !errors.Is(err, ErrNoData) || !strings.Contains(err.Error(), "in the base") {
		t.Errorf("error %v does not say that the base lacks samples", err)
	}
}

func TestThresholdsDropWithoutReconnecting(t *testing.T) {
	p := build(t, sampled(t, "main;big", "main;big", "main;big", "main;rare;big", "main;other;tiny", "main;other;big"), Options{})
	graph := func(view View) (nodes, edges int) {
		var out strings.Builder
		if err := p.Write(t.Context(), &out, FormatDot, view); err != nil {
			t.Fatal(err)
		}
		return strings.Count(out.String(), "fillcolor"), strings.Count(out.String(), " -> ")
	}
	for view, want := range map[View][2]int{{}: {5, 6}, {NodePercent: 20}: {3, 3}, {NodePercent: 20, EdgePercent: 20}: {3, 2}} {
		if nodes, edges := graph(view); nodes != want[0] || edges != want[1] {
			t.Errorf("%+v leaves %d nodes and %d edges, want %v", view, nodes, edges, want)
		}
	}
}

func TestNamesCannotReachTheTerminal(t *testing.T) {
	p := build(t, sampled(t, "evil\x1b[2J\nname\t1"), Options{})
	for _, format := range []Format{FormatTop, FormatFolded, FormatCallgrind, FormatDot, FormatFlameGraph} {
		if out := written(t, p, format); strings.ContainsAny(out, "\x1b\t") || strings.Contains(out, "\nname") {
			t.Errorf("%s holds a raw control character", format)
		}
	}
}

func FuzzBuild(f *testing.F) {
	g := tracegen.New()
	main, profiler := g.Process(100, "com.example"), g.Profiler(100)
	main.Run(start, 5*ms, 0, tracegen.Sleeping)
	main.Slice(start, 4*ms, "outer 1")
	main.Begin(start+ms, "inner")
	profiler.Sample(start, main, tracegen.Stack{"_Z1fv", "/system/lib64/libc.so!0x10"})
	for _, heap := range []string{tracegen.NativeHeap, tracegen.JavaHeap} {
		profiler.Dump(start, tracegen.HeapDump{PID: 100, Heap: heap, Allocations: []tracegen.Allocation{{Stack: tracegen.Stack{"malloc"}, Bytes: 9, Count: 1}}})
	}
	f.Add(g.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		tr, err := ingest.Read(t.Context(), bytes.NewReader(data), ingest.Options{Tables: trace.AllTables})
		if err != nil {
			return
		}
		for _, source := range SourcesIn(tr) {
			for _, measure := range source.Measures() {
				p, err := Build(tr, Options{Source: source, Measure: measure})
				if err != nil {
					continue
				}
				if err := p.data.CheckValid(); err != nil {
					t.Fatal(err)
				}
				p.Group(GroupThread)
				for _, format := range []Format{FormatTop, FormatFolded, FormatCallgrind, FormatDot, FormatFlameGraph} {
					if err := p.Write(t.Context(), io.Discard, format, View{}); err != nil {
						t.Fatal(err)
					}
				}
			}
		}
	})
}
