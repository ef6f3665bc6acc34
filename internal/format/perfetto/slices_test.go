package perfetto_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
)

// markers reads texts that thread 11 writes at times 10, 20 and so on.
func markers(t *testing.T, texts ...string) *trace.Trace {
	t.Helper()
	g := tracegen.New()
	thread := g.Unlisted(1, 11, "")
	for i, text := range texts {
		thread.Print(int64(10*(i+1)), text)
	}
	return read(t, g.Bytes())
}

func TestAtraceText(t *testing.T) {
	for name, c := range map[string]struct{ texts, want []string }{
		"nesting":       {[]string{"E|1", "B|1|a|b\n", "B|1|", "E", "I|1|i|x", "E|1|other\n\x00", "B|1|open"}, []string{"t11 20+40 0 a|b", "t11 30+10 1 [empty slice name]", "t11 50+0 1 i", "t11 70-1 0 open"}},
		"bad lines":     {[]string{"B|x|a", "B", "hello", "", "I|1|", "S|1|a|1.5", "S|1|a", "B|-1|a", "B|99999999999|a", "trace_event_clock_sync: parent_ts=1"}, nil},
		"bad pid in E":  {[]string{"B|1|a", "E|x"}, []string{"t11 10+10 0 a"}},
		"invalid UTF-8": {[]string{"B|1|a\xffb"}, []string{"t11 10-1 0 ab"}},
		"async":         {[]string{"S|2|a|1", "S|2|a|1", "S|2|a|-2", "F|2|a|1", "F|2|a|9", "F|2|a|-2|extra"}, []string{"p2 10+30 0 a", "p2 30+30 0 a"}},
		"named track":   {[]string{"G|2|k|a|1", "G|2|k|b|1", "N|2|k|n", "H|2|k|1", "H|2|k|a|1"}, []string{"p2 10+40 0 a", "p2 20+20 1 b", "p2 30+0 0 n"}},
		"device state":  {[]string{"N|2|DeviceStateChanged|folded"}, []string{"global 10+0 0 folded"}},
	} {
		t.Run(name, func(t *testing.T) { check(t, sliceRows(markers(t, c.texts...)), c.want) })
	}
}

func TestAsyncSlicesReuseTheFirstFreeTrack(t *testing.T) {
	tr := markers(t, "S|2|a|1", "S|2|a|2", "F|2|a|1", "S|2|a|3")
	check(t, tr.Slices.Track(2), tr.Slices.Track(0))
	check(t, len(tr.ProcessTracks(tr.SliceProcess(0))), 2)
}

func TestAtraceCounters(t *testing.T) {
	tr := markers(t, "C|2|n|-5", "C|2|n|1.5", "C|2|n|9223372036854775807|cat", "C|2|ScreenState|2", "C|2|battery_stats.gps|1")
	checkRows(t, counterRows(tr), "p2 10 n=-5", "p2 30 n=9.22337203685e+18", "global 40 ScreenState=2", "global 50 battery_stats.gps=1")
	check(t, tr.Counters.At(0).Writer, threadWith(tr, 11))
	check(t, tr.Threads[threadWith(tr, 11)].Process, trace.NoProcess)
}

func TestLowMemoryKills(t *testing.T) {
	tr := markers(t, "B|1|lmk,77,8,900,1234", "E|1", "C|1|kill_one_process|88", "C|1|kill_one_process|0", "B|1|lmk,x")
	check(t, tr.Kills, []trace.LowMemoryKill{
		{TS: 10, PID: 77, Process: 2, Reason: "low memory", OOMScore: 900, HasDetails: true}, {TS: 30, PID: 88, Process: 3},
	})
	check(t, len(tr.SlicesNamed(func(name string) bool { return name == "mem.lmk" })), 2)
	check(t, counterRows(tr)[0], "p77 10 oom_score_adj=900")
}

func TestInstantsAtOneTimeNestOnlyInEachOther(t *testing.T) {
	g := tracegen.New()
	app := g.Process(1, "app")
	app.Instant(10, "a")
	app.Instant(10, "b")
	app.Slice(10, 5, "c")
	checkRows(t, sliceRows(read(t, g.Bytes())), "t1 10+0 0 a", "t1 10+0 1 b", "t1 10+5 0 c")
}

func TestDepthLimit(t *testing.T) {
	check(t, markers(t, slices.Repeat([]string{"B|1|deep"}, 600)...).Slices.Len(), 512)
}

func TestSliceLookups(t *testing.T) {
	tr := markers(t, "B|1|outer", "B|1|first", "B|1|inner", "E", "E", "B|1|second", "E", "E", "B|1|open")
	names := func(ids []trace.SliceID) string {
		var all []string
		for _, id := range ids {
			all = append(all, tr.SliceName(id))
		}
		return strings.Join(all, " ")
	}
	track := tr.Threads[threadWith(tr, 11)].Track
	check(t, names(tr.Descendants(0)), "first inner second")
	check(t, names(slices.Collect(tr.Children(0))), "first second")
	check(t, names(tr.SlicesStartingIn(track, trace.Span{Start: 20, End: 60})), "first inner")
	check(t, names(slices.Collect(tr.SlicesOverlapping(track, trace.Span{Start: 45, End: 61}))), "outer first second")
	check(t, names([]trace.SliceID{tr.SliceAt(track, 30), tr.SliceAt(track, 40), tr.SliceAt(track, 55), tr.SliceAt(track, 999)}), "inner first outer open")
	check(t, tr.SliceAt(track, 85), trace.NoSlice)
	check(t, names(tr.SlicesNamed(func(name string) bool { return strings.HasPrefix(name, "o") })), "outer open")
}

func TestDriverMarkers(t *testing.T) {
	g := tracegen.New()
	thread, ts := g.Unlisted(1, 11, ""), int64(0)
	write := func(field protowire.Number, m msg) {
		ts += 10
		thread.Event(ts, field, m)
	}
	write(80, msg{}.Int(1, 1).Str(2, "mdss").Int(3, 1))
	write(80, msg{}.Int(1, 1).Str(2, "no phase"))
	write(331, msg{}.Int(1, 2).Int(3, 1))
	write(333, msg{}.Int(1, 1).Str(2, "sde").Int(5, 1))
	write(484, msg{}.Int(1, 1).Int(4, 0))
	write(348, msg{}.Int(1, 999).Str(4, "dpu").Int(5, 'I'))
	write(349, msg{}.Int(1, 1).Str(4, "g2d").Int(5, 'S'))
	write(350, msg{}.Str(1, "mali").Int(2, 5).Int(3, 'C').Int(4, -3))
	write(467, msg{}.Int(2, 'C').Int(3, 5).Str(4, "lwis").Int(5, 1<<35))
	tr := read(t, g.Bytes())
	checkRows(t, sliceRows(tr), "t11 10+20 0 mdss", "t11 40+10 0 sde", "t11 60+0 0 dpu")
	checkRows(t, counterRows(tr), "p5 80 mali=-3", "p5 90 lwis=34359738368")
	check(t, tr.SliceThread(2), tr.SliceThread(0))
}

func TestIdleTaskJoinsNoProcess(t *testing.T) {
	g := tracegen.New()
	g.Idle(0).Print(10, "I|5|from an interrupt")
	tr := read(t, g.Bytes())
	check(t, []int{int(tr.SliceThread(0)), int(tr.SliceProcess(0)), len(tr.Threads)}, []int{0, 0, 1})
}

func TestBinder(t *testing.T) {
	g := tracegen.New()
	app, server := g.Process(1, "app"), g.Process(2, "server")
	app.Binder(1000, 9000, server)
	server.BinderReceive(12000, app.BinderSend(11000, tracegen.BinderOneWay, server))
	server.BinderReceive(13000, 12345) // sent before the trace began
	app.BinderSend(14000, tracegen.BinderCall, server)
	tr := read(t, g.Bytes())
	checkRows(t, sliceRows(tr), "t1 1000+9000 0 binder transaction", "t2 2000+7000 0 binder reply",
		"t1 11000+0 0 binder transaction async", "t2 12000+0 0 binder async rcv", "t1 14000-1 0 binder transaction")
	check(t, tr.BinderCallFrom(0).Server, 1)
	check(t, []any{tr.BinderCallTo(3).Client, tr.BinderCallTo(3).OneWay}, []any{trace.SliceID(2), true})
	check(t, []int32{int32(tr.BinderCallFrom(4).Server), tr.BinderCallFrom(4).ToPID}, []int32{-1, 2})
	check(t, tr.BinderCallFrom(1) == nil && tr.BinderCallTo(0) == nil, true)
	check(t, tr.Category(tr.Slices.At(0).Category), "binder")
}

func TestFailedBinderCallEnds(t *testing.T) {
	const command, reply, transaction, complete, deadReply = 485, 486, 0x40406300, 0x7206, 0x7205
	g := tracegen.New()
	app, server := g.Process(1, "app"), g.Process(2, "server")
	app.Begin(5, "outer")
	app.Event(10, command, msg{}.Int(1, transaction))
	app.BinderSend(11, tracegen.BinderCall, server)
	app.Event(12, reply, msg{}.Int(1, complete))
	app.Event(20, reply, msg{}.Int(1, deadReply))
	app.Event(30, command, msg{}.Int(1, transaction)) // this one fails before it is sent
	app.Event(31, reply, msg{}.Int(1, deadReply))
	tr := read(t, g.Bytes())
	checkRows(t, sliceRows(tr), "t1 5-1 0 outer", "t1 11+9 1 binder transaction")
	check(t, tr.Binder.At(0).Failed, true)
}

func TestSystemCalls(t *testing.T) {
	const enter, exit, write, ioctl, sigreturn = 329, 330, 64, 29, 139 // on arm64
	g := tracegen.New()
	g.System(tracegen.System{})
	app, server := g.Process(1, "app"), g.Process(2, "server")
	call := func(th *tracegen.Thread, from, to, number int64) {
		th.Event(from, enter, msg{}.Int(1, number))
		th.Event(to, exit, msg{}.Int(1, number))
	}
	call(app, 10, 14, write)
	app.Slice(12, 20, "marked")
	call(app, 20, 22, 500)
	call(app, 30, 34, write)
	app.Event(40, enter, msg{}.Int(1, sigreturn))
	// A reply starts in one ioctl and would end in the next.
	call(server, 50, 60, ioctl)
	server.BinderReceive(55, app.BinderSend(52, tracegen.BinderCall, server))
	call(server, 70, 80, ioctl)
	checkRows(t, sliceRows(read(t, g.Bytes())), "t1 10+2 0 sys_write", "t1 12+20 0 marked", "t1 20+2 1 sys_500", "t1 30+2 1 sys_write",
		"t1 40+0 0 sys_rt_sigreturn", "t2 50+10 0 sys_ioctl", "t1 52-1 0 binder transaction", "t2 55+5 1 binder reply", "t2 70+10 0 sys_ioctl")
}

func TestKernelSlices(t *testing.T) {
	g := tracegen.New()
	g.Raw(msg{}.Sub(6, msg{}.Sub(1, msg{}.Int(1, 6).Int(2, 1000)).Sub(1, msg{}.Int(1, 5).Int(2, 0))))
	th := g.Unlisted(1, 11, "")
	th.Event(10, 46, nil)
	th.Event(20, 47, nil)
	th.Event(30, 58, msg{}.Int(2, 0xabc))
	th.Event(40, 57, nil)
	th.Event(50, 325, msg{}.Int(4, 12))
	th.Event(60, 53, nil)
	th.Event(61, 54, nil)
	th.Event(63, 55, nil)
	th.Event(70, 113, msg{}.Str(1, "timekeeping_freeze").Int(2, 3).Int(3, 1))
	th.Event(80, 113, msg{}.Str(1, "timekeeping_freeze").Int(2, 5))
	th.Event(9000, 488, msg{}.Int(1, 0).Int(2, 10100).Int(3, 100).Int(4, 500).Int(5, 100))
	th.Event(9001, 488, msg{}.Int(3, 500).Int(4, 100))
	tr := read(t, g.Bytes())
	checkRows(t, sliceRows(tr), "t11 10+10 0 mm_vmscan_direct_reclaim", "t11 30+10 0 0xabc", "t12 50+0 0 signal_generate",
		"t11 60+1 0 binder lock waiting", "t11 61+2 0 binder lock held", "global 70+10 0 timekeeping_freeze(0)", "gpu0 1100+400 0 %25.00")
	active, _ := tr.SliceThreadDur(6)
	check(t, active, 100)
}

func TestFrameTimeline(t *testing.T) {
	g := tracegen.New()
	g.Frame(tracegen.Frame{PID: 1, Token: 7, Layer: "a", Start: 100, Dur: 50, Budget: 30, Jank: tracegen.JankApp | tracegen.JankBufferStuffing})
	g.Frame(tracegen.Frame{PID: 1, Token: 7, Layer: "b", Start: 100, Dur: 20, Budget: 30})
	g.DisplayFrame(tracegen.Frame{PID: 2, Token: 8, Start: 200, Dur: 10, Jank: tracegen.JankSurfaceFlinger})
	g.Packet(300, 76, msg{}.Sub(4, msg{}.Int(1, 99).Int(2, 9).Int(4, 1))) // no display token
	tr := read(t, g.Bytes())
	checkRows(t, sliceRows(tr), "p1 100+30 0 7", "p1 100+50 0 7", "p1 100+20 0 7", "p2 200+10 0 8")
	var rows []string
	for _, f := range tr.Timeline.All() {
		if f.Actual {
			rows = append(rows, tr.Text(f.Layer)+"/"+f.Jank.String()+"/"+f.JankTag())
		}
	}
	checkRows(t, rows, "a/App Deadline Missed, Buffer Stuffing/Self Jank", "b/None/No Jank", "/SurfaceFlinger CPU Deadline Missed/Self Jank")
	check(t, tr.TimelineFrameOf(3).IsDisplay, true)
}

func TestJankTags(t *testing.T) {
	for want, frame := range map[string]trace.TimelineFrame{
		"Unspecified":             {},
		"Self Jank":               {Jank: trace.JankUnknown | trace.JankDisplayHAL},
		"Other Jank":              {Jank: trace.JankDisplayHAL | trace.JankBufferStuffing},
		"Buffer Stuffing":         {Jank: trace.JankBufferStuffing},
		"SurfaceFlinger Stuffing": {Jank: trace.JankSurfaceFlingerStuffing, IsDisplay: true},
		"Dropped Frame":           {Jank: trace.JankNone, Present: trace.PresentDropped},
		"Non-perceivable Jank":    {Jank: trace.JankDisplayNotOn},
		"No Jank":                 {Jank: trace.JankAppDeadline, IsDisplay: true},
	} {
		check(t, frame.JankTag(), want)
	}
}
func TestArgumentsAreLoadedOnlyOnRequest(t *testing.T) {
	g := tracegen.New()
	app, server := g.Process(100, "app"), g.Process(200, "server")
	app.Print(10, "S|100|load|42")
	app.Slice(20, 5, "plain")
	app.Binder(30, 10, server)
	argsOf := func(tables trace.Tables) (rows []string) {
		tr, err := ingest.Load(t.Context(), g.File(t), ingest.Options{Tables: tables})
		if err != nil {
			t.Fatal(err)
		}
		for id := range tr.Slices.All() {
			for _, arg := range tr.SliceArgs(id) {
				if key := tr.Text(arg.Key); key == "cookie" || key == "destination process" {
					rows = append(rows, fmt.Sprintf("%s: %s=%d", tr.SliceName(id), key, arg.Number))
				}
			}
		}
		return rows
	}
	checkRows(t, argsOf(trace.SliceTable|trace.ArgTable), "load: cookie=42", "binder transaction: destination process=200")
	checkRows(t, argsOf(trace.SliceTable))
}
