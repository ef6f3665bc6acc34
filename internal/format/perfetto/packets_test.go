package perfetto_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
)

const (
	realtime, monotonic, boot, private = 1, 3, 6, 64
	begin, end, instant, counter       = 1, 2, 3, 4
)

// snapshot takes pairs of a clock and its value.
func snapshot(readings ...int64) (m msg) {
	for i := 0; i < len(readings); i += 2 {
		m = m.Sub(1, msg{}.Int(1, readings[i]).Int(2, readings[i+1]))
	}
	return m
}

func instantAt(clock, ts int64, name string) msg {
	return msg{}.Int(8, ts).Int(58, clock).Int(10, 2).Sub(11, msg{}.Int(9, instant).Str(23, name))
}

func TestClocks(t *testing.T) {
	g := tracegen.New()
	g.Raw(instantAt(monotonic, 20, "waits for a snapshot"))
	g.Raw(msg{}.Sub(6, snapshot(boot, 1000, monotonic, 100, realtime, 9000)))
	g.Raw(msg{}.Sub(6, snapshot(boot, 2000, monotonic, 200, realtime, 8000)))
	g.Raw(msg{}.Int(10, 2).Sub(6, snapshot(monotonic, 150, private, 0))) // another writer's, so not a step back
	g.Raw(instantAt(monotonic, 199, "before a suspend"))
	g.Raw(instantAt(monotonic, 200, "after it"))
	g.Raw(instantAt(private, 5, "by two hops"))
	g.Raw(instantAt(realtime, 9000, "on a clock that stepped back"))
	g.Raw(instantAt(private, 5, "on another sequence's clock").Int(10, 3))
	g.Raw(msg{}.Int(10, 2).Sub(11, msg{}.Int(9, instant).Str(23, "without a time")))
	tr := read(t, g.Bytes())
	checkRows(t, sliceRows(tr), "global 920+0 0 waits for a snapshot", "global 1055+0 0 by two hops", "global 1099+0 0 before a suspend",
		"global 2000+0 0 after it", "global 2000+0 1 without a time")
	check(t, tr.Loss.Unsorted, 2)
}

func TestFtraceOnOtherClocks(t *testing.T) {
	g := tracegen.New()
	g.Raw(msg{}.Sub(6, snapshot(boot, 1000, monotonic, 100).Int(2, monotonic)))
	g.Raw(bundle(0, nil, printed(1010, "I|1|boot")))
	g.Raw(bundle(0, msg{}.Int(5, 2).Int(6, 50).Int(7, 1000), printed(70, "C|1|global|1")))
	g.Raw(bundle(0, msg{}.Int(5, 1), printed(70, "C|1|unknown|1")))
	tr := read(t, g.Bytes())
	checkRows(t, append(sliceRows(tr), counterRows(tr)...), "t1 110+0 0 boot", "p1 120 global=1")
	check(t, tr.Loss.Unplaced, 1)
}

func TestEventsTooLateForTheWindowAreDropped(t *testing.T) {
	g := tracegen.New()
	period := func(events ...msg) {
		g.Raw(bundle(0, nil, events...))
		g.Service(1, tracegen.AllDataSourcesFlushed)
		g.Service(1, tracegen.AllDataSourcesFlushed)
		g.Service(1, tracegen.ReadBuffersCompleted)
	}
	period(printed(100, "I|1|a"), printed(300, "I|1|c"))
	period(printed(200, "I|1|b")) // releases a, and stops at b
	period(printed(50, "C|1|late|1"), printed(150, "I|1|just in time"))
	tr := read(t, g.Bytes())
	checkRows(t, sliceRows(tr), "t1 100+0 0 a", "t1 150+0 0 just in time", "t1 200+0 0 b", "t1 300+0 0 c")
	check(t, []int64{tr.Loss.Unsorted, int64(tr.Counters.Len())}, []int64{1, 0})
}

func TestTrackEventsOnASequence(t *testing.T) {
	g := tracegen.New()
	packet := func(delta int64) msg { return msg{}.Int(10, 5).Int(13, 2).Int(8, delta) }
	start := func(name string) msg {
		clocks := snapshot(boot, 1000).Sub(1, msg{}.Int(1, private).Int(2, 100).Bool(3, true).Int(4, 10))
		return msg{}.Int(10, 5).Int(13, 1).Sub(6, clocks).Sub(59, msg{}.Int(58, private).Sub(11, msg{}.Int(11, 7))).
			Sub(12, msg{}.Sub(2, msg{}.Int(1, 1).Str(2, name)).Sub(2, msg{}.Int(1, 1).Str(2, "ignored")).Sub(1, msg{}.Int(1, 1).Str(2, "gfx")))
	}
	g.Raw(packet(1).Sub(11, msg{}.Int(9, instant).Str(23, "before the state is valid")))
	g.Raw(start("first"))
	g.Raw(packet(1).Sub(11, msg{}.Int(9, begin).Int(10, 1).Int(3, 1).Str(22, "ui")))
	g.Raw(packet(2).Sub(11, msg{}.Int(9, end)))
	g.Raw(packet(1).Int(42, 1).Sub(11, msg{}.Int(9, instant).Str(23, "after a loss")))
	g.Raw(start("second"))
	g.Raw(packet(9).Sub(11, msg{}.Int(9, instant).Int(10, 1)))
	g.Raw(msg{}.Int(10, 6).Sub(60, msg{}.Int(1, 7).Sub(4, msg{}.Int(1, 1).Int(2, 11).Str(5, "described"))))
	g.Unlisted(1, 11, "").Slice(1015, 5, "atrace")
	tr := read(t, g.Bytes())
	checkRows(t, sliceRows(tr), "t11 1010+20 0 first", "t11 1015+5 1 atrace", "t11 1090+0 0 second")
	check(t, tr.Category(tr.Slices.At(0).Category), "gfx,ui")
	check(t, tr.Threads[threadWith(tr, 11)].Name, "described")
	check(t, tr.Loss.SequenceGaps, 1)
}

func TestTrackDescriptors(t *testing.T) {
	g := tracegen.New()
	describe := func(uuid int64, m msg) { g.Packet(1, 60, m.Int(1, uuid)) }
	event := func(ts, uuid, kind int64, m msg) { g.Packet(ts, 11, m.Int(11, uuid).Int(9, kind)) }
	named := func(name string) msg { return msg{}.Str(23, name) }
	describe(1, msg{}.Sub(3, msg{}.Int(1, 1).Str(6, "app")))
	describe(2, msg{}.Sub(4, msg{}.Int(1, 1).Int(2, 11)).Bool(9, true))
	describe(3, msg{}.Int(5, 1).Str(2, "loads"))
	describe(4, msg{}.Int(5, 2))
	describe(5, msg{}.Int(5, 3).Str(2, "bytes").Sub(8, msg{}.Int(3, 3).Int(4, 10).Bool(5, true)))
	describe(6, msg{}.Int(5, 7))
	describe(7, msg{}.Int(5, 6))
	g.Unlisted(1, 11, "").Slice(5, 100, "atrace")
	event(10, 2, instant, named("apart from atrace"))
	event(20, 3, begin, named("a"))
	event(21, 3, begin, named("b"))
	event(22, 3, end, named("a"))
	event(25, 3, instant, named("c"))
	event(30, 4, instant, named("under a thread"))
	event(40, 5, counter, msg{}.Int(30, 1))
	event(41, 5, counter, msg{}.Double(44, 0.5))
	event(50, 6, instant, named("in a loop of parents"))
	g.Packet(60, 60, msg{}.Int(1, 8).Sub(3, msg{}.Int(1, 1).Str(6, "reborn")))
	tr := read(t, g.Bytes())
	checkRows(t, sliceRows(tr), "t11 5-1 0 atrace", "t11 10+0 0 apart from atrace", "p1 20+2 0 a", "p1 21+1 1 b", "p1 25+0 0 c",
		"t11 30+0 0 under a thread", "global 50+0 0 in a loop of parents")
	checkRows(t, counterRows(tr), "p1 40 bytes=10", "p1 41 bytes=15")
	check(t, []string{tr.Processes[1].Name, tr.Processes[2].Name}, []string{"app", "reborn"})
}

func TestLegacyTrackEvents(t *testing.T) {
	g := tracegen.New()
	g.Raw(msg{}.Int(10, 5).Bool(41, true).Sub(44, msg{}.Int(1, 1).Int(2, 11).Int(6, 100)))
	g.Raw(msg{}.Int(10, 5).Sub(11, msg{}.Int(1, 1).Str(23, "whole").Sub(6, msg{}.Int(2, 'X').Int(3, 5))))
	g.Raw(msg{}.Int(10, 5).Sub(11, msg{}.Int(1, 1).Str(23, "straddles").Sub(6, msg{}.Int(2, 'X').Int(3, 50))))
	g.Raw(msg{}.Int(10, 5).Sub(11, msg{}.Int(16, 103).Str(23, "inside").Int(9, instant)))
	checkRows(t, sliceRows(read(t, g.Bytes())), "t11 101000+5000 0 whole", "t11 103000+0 1 inside")
}

func stackOf(tr *trace.Trace, id trace.CallsiteID) string {
	if id == trace.NoCallsite {
		return ""
	}
	site := tr.Callsites[id]
	return strings.TrimPrefix(stackOf(tr, site.Parent)+">"+tr.Text(tr.Frames[site.Frame].Name), ">")
}

func TestCPUSamples(t *testing.T) {
	g := tracegen.New()
	app := g.Process(1, "app")
	first, second := g.Profiler(100), g.Profiler(100)
	first.Sample(30, app, tracegen.Stack{"main", "/system/lib.so!draw"})
	second.Sample(10, app, tracegen.Stack{"main"})
	first.Packet(20, 66, msg{}.Int(2, 1).Int(3, 1).Int(5, 1).Int(18, 3))
	first.LostSamples(40, 0, 5)
	tr := read(t, g.Bytes())
	var rows []string
	for _, s := range tr.Samples.All() {
		rows = append(rows, fmt.Sprintf("%d %s %s", s.TS, tr.Text(s.Mode), stackOf(tr, s.Callsite)))
	}
	checkRows(t, rows, "10 user main", "20 kernel ", "30 user main>draw")
	check(t, len(tr.Callsites), 2)
	check(t, tr.Mappings[tr.Frames[1].Mapping].Name, "/system/lib.so")
	check(t, tr.Timebase, trace.Timebase{Name: "cpu-clock", Frequency: 100})
	check(t, []uint64{tr.Loss.SamplesLost, tr.Loss.SamplesSkipped}, []uint64{5, 1})
}

func allocationRows(tr *trace.Trace) (rows []string) {
	for _, a := range tr.Allocations.All() {
		rows = append(rows, fmt.Sprintf("%d %s %s %d/%d", a.TS, tr.Text(a.Heap), stackOf(tr, a.Callsite), a.Size, a.Count))
	}
	return rows
}

func TestHeapProfilesAreDifferences(t *testing.T) {
	g := tracegen.New()
	p := g.Profiler(0)
	dump := func(ts int64, heap string, bytes, freed int64) {
		p.Dump(ts, tracegen.HeapDump{PID: 1, Heap: heap, Allocations: []tracegen.Allocation{
			{Stack: tracegen.Stack{"main", "new"}, Bytes: bytes, Count: bytes / 10, FreedBytes: freed, FreedCount: freed / 10},
		}})
	}
	dump(10, tracegen.NativeHeap, 100, 0)
	dump(20, tracegen.NativeHeap, 100, 30)
	dump(30, tracegen.NativeHeap, 50, 30) // totals cannot fall
	dump(40, tracegen.NativeHeap, 120, 30)
	dump(50, tracegen.JavaHeap, 70, 70)
	checkRows(t, allocationRows(read(t, g.Bytes())), "10 libc.malloc main>new 100/10", "20 libc.malloc main>new -30/-3",
		"40 libc.malloc main>new 20/2", "50 com.android.art main>new 70/7")
}

func TestOldHeapProfileWithInlineTables(t *testing.T) {
	dump := msg{}.Int(1, 1).Sub(2, msg{}.Int(1, 9).Int(8, 64).Int(9, 2))
	g := tracegen.New()
	g.Packet(10, 37, msg{}.Sub(5, dump).Bool(6, true).Int(7, 0))
	g.Packet(11, 37, msg{}.Int(7, 1).Sub(1, msg{}.Int(1, 1).Str(2, "f")).Sub(1, msg{}.Int(1, 2).Str(2, "/lib.so")).
		Sub(4, msg{}.Int(1, 1).Int(2, 1).Int(7, 2)).Sub(2, msg{}.Int(1, 1).Int(2, 1).Int(3, 1)).Sub(3, msg{}.Int(1, 9).Int(2, 1)))
	g.Packet(12, 37, msg{}.Sub(5, dump).Bool(6, true).Int(7, 3))
	tr := read(t, g.Bytes())
	checkRows(t, allocationRows(tr), "11 unknown f 64/0")
	check(t, tr.Mappings, []trace.Mapping{{Name: "/lib.so", BuildID: "66"}})
	check(t, []bool{tr.HeapProfiles[0].Whole, tr.HeapProfiles[1].Whole, tr.Loss.HeapPacketsLost == 1}, []bool{true, false, true})
}

func TestFacts(t *testing.T) {
	g := tracegen.New()
	g.System(tracegen.System{Fingerprint: "capture/simulator/phone:8.1.0/X/1:user/keys"})
	g.UUID(0x0123456789abcdef, -1)
	g.Packages(tracegen.Package{Name: "a", UID: 10001, Profileable: true}, tracegen.Package{Name: "a", UID: 2})
	g.Config(tracegen.ConfigOf([]string{"linux.ftrace"}, "a", "a:*", "*", "lmkd"))
	g.HeapGraph(5, 7, &tracegen.Heap{})
	g.Raw(instantAt(0, 9, "in a guest").Int(98, 1))
	tr := read(t, g.Bytes())
	check(t, []any{tr.Simulated, tr.Device.SDK, tr.UUID}, []any{true, 27, "01234567-89ab-cdef-ffff-ffffffffffff"})
	check(t, tr.Packages, []trace.Package{{Name: "a", UID: 10001, Profileable: true}})
	check(t, tr.Setup.Apps, []string{"a"})
	check(t, []any{tr.HeapDumps[0].Whole, tr.Processes[tr.HeapDumps[0].Process].PID}, []any{true, int32(7)})
	check(t, []int64{tr.Contents.ForeignPackets, int64(tr.Slices.Len())}, []int64{1, 0})
}
