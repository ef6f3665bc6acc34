package perfetto_test

import (
	"fmt"
	"testing"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/ingesttest"
)

func TestATrackEventKeepsItsDetails(t *testing.T) {
	g := tracegen.New()
	event := func(ts int64, m msg) { g.Raw(msg{}.Int(8, ts).Int(10, 2).Sub(11, m)) }
	g.Raw(msg{}.Int(10, 2).Int(13, 1).Sub(60, msg{}.Int(1, 9).Str(2, "bytes").Sub(8, nil)))
	event(10, msg{}.Int(9, instant).Str(23, "post").Int(36, 5).Int(31, 9).Int(12, 77).
		Sub(4, msg{}.Str(10, "size").Int(4, -3)).Sub(4, msg{}.Str(10, "list").Sub(12, msg{}.Sub(11, msg{}.Str(10, "id").Int(3, 4)))))
	event(20, msg{}.Int(9, instant).Str(23, "run").Int(42, 5).Sub(24, msg{}.Int(1, 1)))
	event(30, msg{}.Int(9, instant).Str(23, "after the flow's end").Int(36, 5))
	event(40, msg{}.Str(23, "load").Sub(6, msg{}.Int(2, 'b').Int(6, 1)))
	event(70, msg{}.Str(23, "load").Sub(6, msg{}.Int(2, 'e').Int(6, 1)))
	tr := read(t, g.Bytes())
	var args []string
	for _, arg := range tr.SliceArgs(0) {
		args = append(args, fmt.Sprint(tr.Text(arg.Key), "=", arg.Number))
	}
	checkRows(t, args, "debug.size=-3", "debug.list[0].id=4")
	check(t, tr.Flows, []trace.Flow{{From: 0, To: 1, ID: 5}})
	check(t, []float64{tr.Counters.At(0).Value, float64(tr.Slices.At(3).Dur)}, []float64{77, 30})
	check(t, tr.Contents.Skipped, map[string]int64{"typed arguments of track events": 1})
}

func TestTheNamesThatATraceCarriesAreUsed(t *testing.T) {
	g := tracegen.New()
	g.Profiler(100).Sample(1000, g.Process(7, "com.example"), tracegen.Stack{"/base.odex!a.b.c", "/libgame.so!0x40"})
	library := read(t, g.Bytes()).Mappings[1]
	var id []byte
	_, _ = fmt.Sscanf(library.BuildID, "%x", &id)
	g.Raw(msg{}.Sub(61, msg{}.Str(1, library.Name).Sub(2, id).Sub(3, msg{}.Int(1, 0x40).Sub(2, msg{}.Str(1, "inlined")).Sub(2, msg{}.Str(1, "caller")))))
	g.Raw(msg{}.Sub(64, msg{}.Str(1, "com.example").Sub(3, msg{}.Str(1, "a.b").Str(2, "com.example.Main").Sub(4, msg{}.Str(1, "c").Str(2, "draw")))))
	tr := ingesttest.Read(t, g.Bytes())
	check(t, ingesttest.Stacks(tr, &tr.Samples), map[string]int64{"com.example.Main.draw;caller;inlined": 0})
}
