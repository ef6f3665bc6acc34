package query

import (
	"fmt"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/capture/capture/internal/sim/tracegen"
)

func TestJourneysAndTheirFrames(t *testing.T) {
	const ms, timeline, appMissed = 1_000_000, 76, 64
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
			g.Packet(ts*ms, timeline, msg{}.Sub(layer.kind, msg{}.Int(1, cookie).Int(2, int64(vsync)).Int(3, 1).Int(4, 7).Str(5, layer.name).
				Int(9, map[int]int64{3: appMissed}[vsync])))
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
		"SELECT name, state, total_frames, missed_app_frames, missed_sf_frames, ts, dur FROM android_jank_cuj_slice_summary": {
			"J<SHADE>,completed,2,1,0,20000000,23000000", "J<LOST>,canceled,,,,70000000,10000000", "J<SHORT>,,,,,90000000,2000000",
		},
		"INCLUDE PERFETTO MODULE android.cujs.*; SELECT cuj_type, cuj_name, ts, dur, state FROM android_jank_latency_cujs": {
			"jank,SHADE,20000000,23000000,completed", "latency,UNLOCK,100000000,5000000,timeout",
		},
	} {
		expectRows(t, g.Bytes(), sql, want...)
	}
}

func TestCallsThatBlockAJourney(t *testing.T) {
	g := tracegen.New()
	g.Process(3, "other").Thread(4, "idle").Slice(100, 50, "inflate")
	main := g.Process(7, "launcher")
	main.AsyncSlice(100, 100, "L<OPEN>")
	main.Slice(90, 15, "layout")
	for i, name := range []string{
		"own work", "Lock contention on a heap lock (owner tid: 9)", "inflate 0x7f0b row 12 of bed", "android.os.Handler: com.app.Tile$1",
		"android.os.Handler: com.app.InputQueue$1", "com.app.Loader$Main: #2", "relayoutWindow#first=true",
	} {
		main.Slice(110+5*int64(i), 2, name)
	}
	main.Thread(8, "RenderThread").Slice(190, 30, "DrawFrames 41")
	main.Thread(9, "worker").Slice(150, 5, "inflate")
	expectRows(t, g.Bytes(), "SELECT tid FROM android_jank_latency_cujs JOIN thread ON utid = ui_thread", "7")
	expectRows(t, g.Bytes(), "SELECT name, ts, dur FROM android_cuj_blocking_calls ORDER BY ts",
		"layout,100,5", "Lock contention on a heap lock <...>,115,2", "inflate 0x<num> row <num> of bed,120,2", "Handler: com.app.Tile,125,2",
		"Handler: com.app.Loader,135,2", "relayoutWindow <...>,140,2", "DrawFrames,190,10")
}

func TestASecondOpinionOfAFrame(t *testing.T) {
	const timeline, display, surface = 76, 2, 4
	g := tracegen.New()
	g.Packet(1, timeline, msg{}.Sub(surface, msg{}.Int(1, 1).Int(2, 5).Int(3, 6).Int(4, 7).Float(13, 1.5).Float(14, 0.25).Float(15, 3).Int(16, 64).Int(17, 2)))
	g.Packet(2, timeline, msg{}.Sub(surface, msg{}.Int(1, 2).Int(2, 6).Int(3, 6).Int(4, 7)))
	g.Packet(3, timeline, msg{}.Sub(display, msg{}.Int(1, 3).Int(2, 6).Int(3, 8).Float(10, 2.5).Float(11, 4).Int(12, 8).Int(13, 3)))
	expectRows(t, g.Bytes(), `SELECT group_concat(display_value, '/' ORDER BY key) FROM slice JOIN args USING (arg_set_id)
		WHERE key GLOB '*(experimental)' GROUP BY ts`,
		"3.0/Self Jank/App Deadline Missed/1.5/Late Present/0.25", "0.0/Unspecified/Unspecified/0.0/Unspecified Present/0.0", "4.0/Self Jank/Display HAL/2.5/Early Present")
	const lanes = "SELECT EXTRACT_ARG(dimension_arg_set_id, 'track_compressor_idx') FROM track WHERE type = 'android_actual_frame_timeline'"
	expectRows(t, g.Bytes(), lanes, "0", "1", "0")
	expectUnread(t, g, lanes)
}
