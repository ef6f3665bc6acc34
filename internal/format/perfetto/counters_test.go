package perfetto_test

import (
	"fmt"
	"testing"

	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
)

func TestMemoryCountersFindTheirProcess(t *testing.T) {
	rss := func(member, size, isOwn, space int64) msg {
		return msg{}.Int(1, member).Int(2, size).Int(3, isOwn).Int(4, space)
	}
	g := tracegen.New()
	owner, other := g.Unlisted(1, 11, ""), g.Unlisted(2, 22, "")
	owner.Event(10, 313, rss(1, 100, 1, 7))
	other.Event(20, 313, rss(1, 90, 0, 7))
	other.Event(30, 313, rss(1, 80, 0, 8)) // nobody's
	other.Event(40, 313, msg{}.Int(1, 0).Int(2, 5))
	other.Event(45, 313, msg{}.Int(1, 0).Int(2, -5))
	other.Event(50, 359, msg{}.Int(1, 0).Int(2, 2).Int(3, 7).Int(4, 70))
	other.Event(60, 326, msg{}.Int(2, 0xffff-799).Int(3, 11))
	owner.Print(70, "B|1|now its process is known")
	owner.Exit(80)
	other.Event(90, 313, rss(1, 60, 0, 7))
	tr := read(t, g.Bytes())
	checkRows(t, counterRows(tr), "p1 10 mem.rss.anon=100", "p1 20 mem.rss.anon=90", "t22 40 mem.rss.file=5", "p1 50 mem.swap=70", "p1 60 oom_score_adj=-800")
	anon := tr.ProcessCounter(tr.Threads[threadWith(tr, 11)].Process, "mem.rss.anon")
	check(t, []trace.CounterID{tr.CounterAt(anon, 9), tr.CounterAt(anon, 19), tr.CounterAt(anon, 20)}, []trace.CounterID{trace.NoCounter, 0, 1})
}

func TestHardwareCounters(t *testing.T) {
	g := tracegen.New()
	th := g.Process(1, "app")
	th.Event(10, 11, msg{}.Int(1, 300000).Int(2, 5))
	g.CPUIdle(20, 1, tracegen.NotIdle)
	g.GPUFrequency(30, 400)
	th.Event(31, 509, msg{}.Int(1, 5).Int(2, 1))
	g.Temperature(40, "skin", -5000)
	th.Event(50, 342, msg{}.Int(1, 2).Str(2, "fan"))
	th.Event(51, 16, msg{}.Str(1, "ddr").Int(2, 9))
	th.GPUMemory(60, 4096)
	th.Event(61, 340, msg{}.Int(2, 999).Int(3, 1)) // of no living process
	th.Event(62, 340, msg{}.Int(3, 8192))
	g.Packet(70, 71, msg{}.Int(2, 3).Int(3, 1))
	checkRows(t, counterRows(read(t, g.Bytes())), "cpu5 10 cpufreq=300000", "cpu1 20 cpuidle=4294967295", "gpu0 30 gpufreq=400", "gpu1 31 gpufreq=5000",
		"global 40 skin Temperature=-5000", "global 50 fan Cooling Device=2", "global 51 ddr Frequency=9",
		"p1 60 GPU Memory=4096", "global 62 GPU Memory=8192", "p3 70 GPU Memory=1")
}

func TestPolledCounters(t *testing.T) {
	g := tracegen.New()
	g.Packet(10, 9, msg{}.Sub(1, msg{}.Int(1, 5).Int(4, 2).Int(10, -100).Int(21, 7)))
	g.Packet(20, 7, msg{}.Sub(1, msg{}.Int(1, 3).Int(2, 4)).Sub(2, msg{}.Int(1, 50).Int(2, 6)).Sub(3, msg{}.Int(1, 2).Int(5, 8)).
		Int(11, 100).Int(11, 200).Sub(17, msg{3}).Sub(14, msg{}.Int(1, 5).Int(2, 9)).Sub(15, msg{}.Int(2, 40).Str(3, "skin")).Int(4, 11))
	g.Packet(30, 38, msg{}.Float(2, 50.5).Int(3, -2_000_000).Int(6, 8).Int(7, 4_000_000).Str(5, "aux"))
	checkRows(t, counterRows(read(t, g.Bytes())), "p5 10 mem.rss.anon=2048", "p5 10 oom_score_adj=-100", "p5 10 runtime.user_ns=7",
		"global 20 MemAvailable=4096", "global 20 pgmajfault=6", "cpu2 20 cpu.times.idle_ns=8", "cpu0 20 cpufreq=100", "cpu1 20 cpufreq=200",
		"gpu0 20 gpufreq=3", "global 20 psi.mem.some=9", "global 20 skin=40", "global 20 num_forks=11",
		"global 30 batt.aux.charge_uah=2", "global 30 batt.aux.capacity_pct=50.5", "global 30 batt.aux.current_ua=-2000000",
		"global 30 batt.aux.voltage_uv=4000000", "global 30 batt.aux.power_mw=8000")
}

func TestPowerRails(t *testing.T) {
	g := tracegen.New()
	g.Packet(1, 40, msg{}.Sub(1, msg{}.Int(1, 0).Str(2, "S2S_VDD_G3D")).Sub(1, msg{}.Int(1, 1).Str(2, "OTHER")).Sub(1, msg{}.Int(1, 2).Str(2, "S9S_VDD_G3D")))
	g.Packet(7, 40, msg{}.Sub(2, msg{}.Int(1, 0).Int(2, 3).Int(3, 10)).Sub(2, msg{}.Int(1, 1).Int(3, 20)).Sub(2, msg{}.Int(1, 2).Int(3, 30)).Sub(2, msg{}.Int(1, 9)))
	tr := read(t, g.Bytes())
	checkRows(t, counterRows(tr), "global 7 power.OTHER_uws=20", "global 7 power.rails.gpu=30", "global 3000000 power.rails.gpu=10")
	check(t, len(tr.Tracks), 3)
}

func TestGPUCounterDescribesTheTimeBeforeIt(t *testing.T) {
	g := tracegen.New()
	g.Packet(0, 52, msg{}.Sub(1, msg{}.Sub(1, msg{}.Int(1, 1).Str(2, "reads").Int(7, 7).Int(8, 22)).Sub(1, msg{}.Int(1, 2).Str(2, "ahead").Int(11, 2))))
	for i := range int64(3) {
		g.Packet(10+i, 52, msg{}.Sub(2, msg{}.Int(1, 1).Int(2, 5+i)).Sub(2, msg{}.Int(1, 2).Double(3, 0.5)).Sub(2, msg{}.Int(1, 3).Int(2, 1)))
	}
	tr := read(t, g.Bytes())
	checkRows(t, counterRows(tr), "gpu0 10 reads=6", "gpu0 10 ahead=0.5", "gpu0 11 reads=7", "gpu0 11 ahead=0.5", "gpu0 12 reads=0", "gpu0 12 ahead=0.5")
	check(t, tr.Tracks[0].Unit, "B/s")
	check(t, tr.Span, trace.Span{Start: 10, End: 12})
}

func TestLogs(t *testing.T) {
	g := tracegen.New()
	g.Clocks(1)
	g.Process(1, "app").Log(200, tracegen.LogCrash, tracegen.Fatal, "tag", "boom")
	g.Packet(300, 39, msg{}.Sub(1, msg{}.Int(1, 2).Int(5, g.RealtimeOffset+100).Str(6, "am_anr").
		Sub(9, msg{}.Str(1, "pid").Int(2, 5)).Sub(9, msg{}.Str(1, "app").Str(4, "a b")).Sub(9, msg{}.Str(1, "f").Float(3, 1.5))))
	tr := read(t, g.Bytes())
	var rows []string
	for _, l := range tr.Logs.All() {
		rows = append(rows, fmt.Sprintf("%d t%d %d/%d %s: %s", l.TS, tr.Threads[l.Thread].TID, l.Buffer, l.Priority, tr.Text(l.Tag), tr.Text(l.Message)))
	}
	checkRows(t, rows, `100 t0 2/4 am_anr: pid=5 app="a b" f=1.500000`, "200 t1 4/7 tag: boom")
}

func TestBulkCountersAreLoadedOnlyOnRequest(t *testing.T) {
	g := tracegen.New()
	g.CPUFrequency(10, 0, 300)
	g.CPUIdle(20, 0, 1)
	tr, err := ingest.Load(t.Context(), g.File(t), ingest.Options{Tables: trace.CounterTable})
	if err != nil {
		t.Fatal(err)
	}
	checkRows(t, counterRows(tr), "cpu0 10 cpufreq=300")
	check(t, tr.Span, trace.Span{Start: 10, End: 20})
}
