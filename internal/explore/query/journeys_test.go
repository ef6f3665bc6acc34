package query

import (
	"fmt"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/capture/capture/internal/sim/tracegen"
)

func TestJourneysAndTheirFrames(t *testing.T) {
	const ms, timeline = 1_000_000, 76
	g := tracegen.New()
	main := g.Process(7, "systemui")
	render := main.Thread(8, "RenderThread")
	mark := func(ts int64, journey, text string) { main.Print(ts*ms, "N|7|"+journey+"|"+text) }
	main.AsyncSlice(10*ms, 50*ms, "J<SHADE>")
	main.Instant(11*ms, "J<SHADE>#UIThread")
	mark(12, "J<SHADE>", "FT#beginVsync#2")
	mark(13, "J<SHADE>", "FT#layerId#5")
	mark(50, "J<SHADE>", "FT#endVsync#3")
	mark(51, "J<SHADE>", "FT#end#0")
	main.AsyncSlice(70*ms, 10*ms, "J<LOST>")
	mark(71, "J<LOST>", "FT#cancel#16")
	main.AsyncSlice(90*ms, 2*ms, "J<SHORT>")
	main.AsyncSlice(100*ms, 5*ms, "L<UNLOCK>")
	mark(105, "L<UNLOCK>", "timeout")
	cookie := int64(0)
	for vsync, ts := range []int64{1: 1, 2: 20, 3: 40} {
		if vsync == 0 {
			continue
		}
		main.Slice((ts+1)*ms, 2*ms, fmt.Sprint("Choreographer#doFrame ", vsync))
		render.Slice((ts+3)*ms, 2*ms, fmt.Sprint("DrawFrames ", vsync))
		for _, layer := range []struct {
			kind protowire.Number
			name string
		}{{3, "Shade#5"}, {4, "Shade#5"}, {4, "Bar#6"}} {
			cookie++
			g.Packet(ts*ms, timeline, msg{}.Sub(layer.kind, msg{}.Int(1, cookie).Int(2, int64(vsync)).Int(3, 1).Int(4, 7).Str(5, layer.name)))
			g.Packet((ts+8)*ms, timeline, msg{}.Sub(5, msg{}.Int(1, cookie)))
		}
	}
	for sql, want := range map[string][]string{
		"SELECT frame_id, actual_frame_timeline_count, expected_frame_timeline_count, draw_frame_count FROM android_frames LIMIT 1": {"1,2,1,1"},
		"SELECT layer_id, layer_name, ts_end FROM android_frames_layers WHERE frame_id = 2 ORDER BY 1":                              {"5,Shade#5,28000000", "6,Bar#6,28000000"},
		"SELECT frame_id FROM android_first_frame_after(20000000)":                                                                  {"3"},
		"SELECT cuj_id, cuj_name, dur, state, layer_id, begin_vsync, end_vsync FROM android_jank_cuj":                               {"1,SHADE,50000000,completed,5,2,3"},
		"SELECT * FROM android_jank_cuj_layer_name":                                                                                 {"1,Shade#5"},
		"SELECT cuj_id, name FROM android_jank_cuj_render_thread":                                                                   {"1,RenderThread"},
		"INCLUDE PERFETTO MODULE android.cujs.*; SELECT cuj_type, cuj_name, ts, dur, state FROM android_jank_latency_cujs": {
			"jank,SHADE,20000000,23000000,completed", "latency,UNLOCK,100000000,5000000,timeout",
		},
	} {
		expectRows(t, g.Bytes(), sql, want...)
	}
}
