package perfetto_test

import (
	"math"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
)

func TestSlicesOfProbesAndVendorsEvents(t *testing.T) {
	g := tracegen.New()
	th := g.Process(1, "app")
	kprobe := func(kind int64) msg { return msg{}.Str(1, "fsync").Int(2, kind) }
	th.Event(10, 542, kprobe(1))
	th.Event(11, 542, kprobe(3))
	th.Event(12, 542, kprobe(2))
	th.Begin(20, "outer")
	th.Event(21, 539, msg{}.Int(1, 1)) // its start was not traced, and it must not end another slice
	th.Event(22, 538, msg{}.Int(1, 1))
	th.Event(24, 539, msg{}.Int(1, 1))
	th.Event(30, 465, msg{}.Int(1, 1))
	th.Event(33, 466, msg{}.Int(1, 1))
	th.Event(34, 576, msg{}.Int(1, 1))
	th.Event(40, 28, msg{}.Int(1, 3).Int(2, 0))
	th.Event(41, 27, msg{}.Int(1, 3).Int(2, 1))
	th.Event(44, 29, msg{}.Int(1, 3).Int(2, 2))
	th.Event(50, 490, msg{}.Int(1, 1).Str(4, "panel").Int(5, 'B'))
	th.Event(55, 490, msg{}.Int(1, 1).Int(5, 'E'))
	th.End(60)
	checkRows(t, sliceRows(read(t, g.Bytes())), "t1 10+2 0 fsync", "t1 11+0 1 fsync", "t1 20+40 0 outer",
		"t1 22+2 1 kswapd_efficiency", "t1 30+3 1 mm_cma_alloc", "t1 40+4 1 i2c-3", "t1 50+5 1 panel")
}

func TestFrameThatEndsAtTheEndOfTimeIsUnfinished(t *testing.T) {
	g := tracegen.New()
	g.Packet(10, 76, msg{}.Sub(2, msg{}.Int(1, 1).Int(2, 5).Int(3, 9)))
	g.Packet(math.MaxInt64, 76, msg{}.Sub(5, msg{}.Int(1, 1)))
	tr := read(t, g.Bytes())
	checkRows(t, sliceRows(tr), "p9 10-1 0 5")
	check(t, []trace.Span{tr.Span, tr.Contents.Span}, []trace.Span{{Start: 10, End: 11}, {Start: 10, End: 10}})
}

func TestNamesOfKernelThreads(t *testing.T) {
	kernelThread := func(pid int64, name string) msg { return msg{}.Int(1, pid).Int(2, 2).Str(3, name).Bool(9, true) }
	g := tracegen.New()
	g.Packet(10, 2, msg{}.Sub(1, kernelThread(5, "irq/9-Touch pad")).Sub(1, kernelThread(6, "kworker/0:1-events")).
		Sub(2, msg{}.Int(1, 6).Str(2, "kworker/0:1-events").Int(3, 6)))
	tr := read(t, g.Bytes())
	check(t, []string{tr.Threads[threadWith(tr, 5)].Name, tr.Threads[threadWith(tr, 6)].Name}, []string{"irq/9-Touch pad", "kworker/0:1"})
}

func TestForkForgetsEarlierHoldersOfItsID(t *testing.T) {
	g := tracegen.New()
	parent, ghost := g.Process(1, "parent"), g.Unlisted(7, 7, "")
	ghost.Print(10, "B|0|old")
	parent.Event(20, 235, msg{}.Int(1, 7).Str(2, "child"))
	parent.Event(30, 240, msg{}.Int(2, 7))
	ghost.Print(40, "E")
	checkRows(t, sliceRows(read(t, g.Bytes())), "t7 10-1 0 old")
}

func TestPacketsThatMoveTheBounds(t *testing.T) {
	for name, c := range map[string]struct {
		ts      int64
		field   protowire.Number
		payload msg
		want    trace.Span
	}{
		"display state":      {5, 70, msg{}.Int(1, 2), trace.Span{Start: 5, End: 20}},
		"state of the UI":    {5, 78, msg{}.Int(1, 2), trace.Span{Start: 10, End: 20}},
		"trigger":            {5, 46, msg{}.Str(1, "jank"), trace.Span{Start: 5, End: 20}},
		"snapshot's trigger": {25, 113, msg{}.Str(1, "jank"), trace.Span{Start: 10, End: 25}},
		"render stage":       {15, 53, msg{}.Int(1, 1).Int(2, 30), trace.Span{Start: 10, End: 45}},
		"names of stages":    {0, 53, msg{}.Sub(7, msg{}.Sub(3, msg{}.Str(1, "binning"))), trace.Span{Start: 10, End: 20}},
		"atoms":              {99, 84, msg{}.Sub(1, msg{}.Int(1, 1)).Int(2, 7), trace.Span{Start: 7, End: 20}},
		"system property":    {5, 86, msg{}.Sub(1, msg{}.Str(1, "debug.tracing.screen_state").Str(2, "2")), trace.Span{Start: 5, End: 20}},
	} {
		t.Run(name, func(t *testing.T) {
			g := tracegen.New()
			g.Process(1, "app").Slice(10, 10, "work")
			g.Raw(msg{}.Int(8, c.ts).Sub(c.field, c.payload))
			check(t, read(t, g.Bytes()).Span, c.want)
		})
	}
}
