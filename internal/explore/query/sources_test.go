package query

import (
	"fmt"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/capture/capture/internal/sim/tracegen"
)

func TestAFailedReplyEndsTheServing(t *testing.T) {
	const buffer, command, answer, bcReply, brFailedReply = 323, 485, 486, 0x40406301, 0x7211
	g := tracegen.New()
	client, server := g.Process(7, "app"), g.Process(9, "server")
	id := client.BinderSend(10, 0, server)
	client.Event(11, buffer, msg{}.Int(1, 96).Int(3, 8))
	server.BinderReceive(20, id)
	server.Event(30, command, msg{}.Int(1, bcReply))
	server.Event(35, answer, msg{}.Int(1, brFailedReply))
	expectRows(t, g.Bytes(), "SELECT name, dur, EXTRACT_ARG(arg_set_id, 'data size') FROM slice", "binder transaction,-1,96", "binder reply,15,")
}

func TestEventsOfASystrace(t *testing.T) {
	text := "# tracer: nop\n"
	for i, event := range []string{
		"binder_command: cmd=0x40406300 BC_TRANSACTION",
		"binder_transaction: transaction=5 dest_node=1 dest_proc=9 dest_thread=0 reply=0 flags=0x0 code=0x1",
		"binder_return: cmd=0x7205 BR_DEAD_REPLY",
		"workqueue_execute_start: work struct 00000000abcd: function flush_all",
		"workqueue_execute_end: work struct 00000000abcd",
		"cpu_frequency_limits: min=300 max=900 cpu_id=1",
		"cpu_frequency_limits: cpu_id=2 max_freq=800 min_freq=200",
		"cpu_frequency_limits: max=700 cpu_id=3",
	} {
		text += fmt.Sprintf("app-7 (7) [000] .... %d.000000: %s\n", i+1, event)
	}
	expectRows(t, []byte(text), "SELECT name, dur FROM slice", "binder transaction,1000000000", "flush_all,1000000000")
	expectRows(t, []byte(text), "SELECT name, value FROM counters ORDER BY name", "Cpu 1 Max Freq Limit,900.0", "Cpu 1 Min Freq Limit,300.0",
		"Cpu 2 Max Freq Limit,800.0", "Cpu 2 Min Freq Limit,200.0", "Cpu 3 Max Freq Limit,700.0")
}

func TestAHeapGraphOfAnOlderRelease(t *testing.T) {
	const graph, names, zygote = 56, 64, 2
	class := func(id int64, name string, location int64) msg {
		return msg{}.Sub(9, msg{}.Int(1, id).Int(2, location).Str(3, name))
	}
	named := func(number protowire.Number, id int64, name string) msg {
		return msg{}.Sub(number, msg{}.Int(1, id).Str(2, name))
	}
	g := tracegen.New()
	g.Packet(10, graph, slices.Concat(msg{}.Int(1, 7).Int(10, 4096).Bool(5, true),
		msg{}.Sub(2, msg{}.Int(1, 1).Int(2, 1).Int(4, 1).Int(5, 2).Int(9, zygote)).Sub(2, msg{}.Int(1, 2).Int(2, 2).Int(4, 2).Int(5, 1).Int(4, 3).Int(5, 0)),
		class(1, "java.lang.Class<a>", 1), class(2, "java.lang.Class<b>", 1), class(3, "a", 1), class(4, "b", 1), class(5, "a", 2),
		named(4, 1, "java.lang.Class.superClass"), named(4, 2, "a.x"), named(4, 3, "a.y"),
		named(8, 1, "/data/app/com.one-1/base.apk"), named(8, 2, "/data/app/com.two-1/base.apk")))
	g.Packet(11, names, msg{}.Str(1, "com.one").Sub(3, msg{}.Str(1, "a").Str(2, "One").Sub(3, msg{}.Str(1, "x").Str(2, "count"))))
	g.Packet(11, names, msg{}.Str(1, "com.two").Sub(3, msg{}.Str(1, "a").Str(2, "Two")))
	expectRows(t, g.Bytes(), `SELECT c.deobfuscated_name, s.name FROM heap_graph_class c LEFT JOIN heap_graph_class s ON s.id = c.superclass_id
		WHERE c.name = 'a' ORDER BY 1`, "One,b", "Two,")
	expectRows(t, g.Bytes(), "SELECT reference_set_id, heap_type, field_name, deobfuscated_field_name FROM heap_graph_object JOIN heap_graph_reference USING (reference_set_id)",
		"0,HEAP_TYPE_ZYGOTE,java.lang.Class.superClass,", "1,HEAP_TYPE_ZYGOTE,a.x,One.count", "1,HEAP_TYPE_ZYGOTE,a.y,")
	expectRows(t, g.Bytes(), "SELECT ts, heap_size, truncated FROM heap_graph", "10,4096,1")
}

func TestAHeapGraphsStatisticsTakeTheNearestReading(t *testing.T) {
	const processStats, graph = 9, 56
	g := tracegen.New()
	for ts, kb := range map[int64]int64{10: 1, 110: 2, 200: 3} {
		g.Packet(ts, processStats, msg{}.Sub(1, msg{}.Int(1, 7).Int(24, kb)))
	}
	g.Packet(100, graph, msg{}.Int(1, 7).Sub(2, msg{}.Int(1, 1).Int(2, 1).Int(3, 64)))
	expectRows(t, g.Bytes(), "SELECT total_heap_size, dmabuf_rss_size FROM android_heap_graph_stats", "64,2048")
}

func snapshotOf(clocksAndTimes ...int64) (snapshot msg) {
	for pair := range slices.Chunk(clocksAndTimes, 2) {
		snapshot = snapshot.Sub(1, msg{}.Int(1, pair[0]).Int(2, pair[1]))
	}
	return msg{}.Sub(6, snapshot)
}

func TestAProfileOfThePeakWithoutATime(t *testing.T) {
	const coarse, boot, profile = 4, 6, 37
	g := tracegen.New()
	g.Raw(snapshotOf(boot, 0, coarse, 10))
	g.Packet(50, profile, msg{}.Sub(2, msg{}.Int(1, 1)).Sub(3, msg{}.Int(1, 1).Int(2, 1)).
		Sub(5, msg{}.Int(1, 7).Int(13, 1).Sub(2, msg{}.Int(1, 1).Int(8, 900).Int(9, 6))))
	expectRows(t, g.Bytes(), "SELECT ts, count, size FROM heap_profile_allocation", "-10,6,900")
}

func TestFunctionsOfTime(t *testing.T) {
	const realtime, monotonic, boot = 1, 3, 6
	g := tracegen.New()
	g.Raw(snapshotOf(boot, 1000, monotonic, 100, realtime, 86400e9))
	g.Raw(snapshotOf(boot, 5000, monotonic, 200, realtime, 86400e9+4000))
	expectRows(t, g.Bytes(), "SELECT TO_MONOTONIC(1005), TO_MONOTONIC(5001), TO_REALTIME(1005), ABS_TIME_STR(1005), TO_REALTIME(NULL)",
		"105,201,86400000000005,1970-01-02T00:00:00.000000005,")
	expectRows(t, g.Bytes(), "SELECT TO_MONOTONIC(900), TO_MONOTONIC(3000), TO_MONOTONIC(5000)", "100,200,200")
	g = tracegen.New()
	g.Packet(1, 2, nil)
	expectRows(t, g.Bytes(), "SELECT 1, TO_REALTIME(1), ABS_TIME_STR(1)", "1,,")
}

func TestTriggersAndTheConfig(t *testing.T) {
	const clone = 113
	g := tracegen.New()
	g.Config(msg{}.Int(3, 10).Sub(1, msg{}.Int(1, 64).Int(4, 2)).Str(22, "run"))
	g.Trigger(20, "second")
	g.Trigger(10, "first")
	expectRows(t, g.Bytes(), "SELECT replace(str_value, char(10), '|') FROM metadata WHERE name IN ('trace_config_pbtxt', 'trace_trigger') ORDER BY name",
		`"duration_ms: 10|buffers {|  size_kb: 64|  fill_policy: DISCARD|}|unique_session_name: ""run"""`, "first")
	g.Packet(30, clone, msg{}.Str(1, "snapshot").Str(2, "app"))
	expectRows(t, g.Bytes(), "SELECT str_value, value FROM metadata m, stats s WHERE m.name = 'trace_trigger' AND s.name = 'traced_clone_trigger_timestamp_ns'", "snapshot,30")
	expectRows(t, g.Bytes(), "SELECT t.name, s.name, EXTRACT_ARG(arg_set_id, 'producer_name') FROM slice s JOIN track t ON t.id = track_id WHERE ts > 10",
		"Trace Triggers,second,", "Trace Triggers,snapshot,app")
}

func TestLossesByBufferAndCPU(t *testing.T) {
	const dropped, needsState = 42, 2
	g := tracegen.New()
	g.Raw(sequenced(20, 1).Int(dropped, 1))
	g.Raw(sequenced(21, 1).Int(dropped, 1))
	g.Raw(sequenced(21, 2).Int(dropped, 3).Int(13, needsState))
	g.Raw(msg{}.Sub(35, msg{}.Int(17, 64).Sub(18, msg{}.Int(1, 20).Int(4, 0)).Sub(18, msg{}.Int(1, 21).Int(4, 1))))
	g.FtraceStats(tracegen.FtraceStats{Overruns: []int64{7}})
	g.FtraceStats(tracegen.FtraceStats{End: true, Overruns: []int64{12}})
	expectRows(t, g.Bytes(), "SELECT name, idx, value FROM stats WHERE severity = 'data_loss' AND value > 0",
		"ftrace_cpu_overrun_delta,0,5", "traced_buf_incremental_sequences_dropped,1,1", "traced_buf_sequence_packet_loss,1,1")
}

func TestFollowersOfSamples(t *testing.T) {
	const sample, cycles, instructions = 66, 10, 11
	g := tracegen.New()
	for writer := int64(20); writer < 22; writer++ {
		defaults := msg{}.Sub(1, msg{}.Int(4, cycles)).Sub(4, msg{}.Int(1, instructions)).Sub(4, msg{}.Str(4, "mine"))
		g.Raw(sequenced(writer, 1).Int(13, 1).Sub(59, msg{}.Sub(12, defaults)).Sub(12, msg{}.Sub(6, msg{}.Int(1, 1)).Sub(7, msg{}.Int(1, 1).Int(2, 1))))
	}
	g.Raw(sequenced(20, 10).Sub(sample, msg{}.Int(1, 2).Int(2, 7).Int(3, 7).Int(4, 1).Int(6, 100).Int(7, 50).Int(7, 5)))
	g.Raw(sequenced(21, 20).Sub(sample, msg{}.Int(1, 2).Int(2, 7).Int(3, 7).Int(6, 200)))
	expectRows(t, g.Bytes(), "SELECT perf_session_id, cpu, name, is_timebase, value FROM counter c JOIN perf_counter_track t ON t.id = track_id ORDER BY c.id",
		"0,2,cpu-cycles,1,100.0", "0,2,instructions,0,50.0", "0,2,mine,0,5.0", "1,2,cpu-cycles,1,200.0")
	expectRows(t, g.Bytes(), `SELECT ts, s.source, timebase_unit, sum(value) FROM stack_sample s JOIN stack_sample_session ON stack_sample_session.id = session_id
		JOIN stack_sample_counter ON stack_sample_id = s.id GROUP BY s.id`, "10,linux.perf,cycles,155.0")
}

func TestSlicesAndClocksOfTheGPU(t *testing.T) {
	const stage, log, frequency, clockRate = 53, 63, 129, 322
	g := tracegen.New()
	g.Packet(1, stage, msg{}.Sub(7, msg{}.Sub(2, msg{}.Str(1, "queue").Str(2, "main")).Sub(3, msg{}.Str(1, "binning"))))
	g.Packet(10, stage, msg{}.Int(1, 1).Int(2, 20).Int(5, 42).Int(15, 5))
	g.Packet(15, stage, msg{}.Int(1, 2).Int(2, 20).Int(4, 3))
	g.Packet(40, log, msg{}.Int(1, 5).Str(3, "fault"))
	g.Packet(50, frequency, msg{}.Int(1, 1).Int(2, 500))
	g.Process(7, "app").Event(60, clockRate, msg{}.Str(1, "bus").Int(2, 9))
	expectRows(t, g.Bytes(), "SELECT t.name, description, s.name, dur, depth, context_id, render_subpasses FROM gpu_slice s JOIN gpu_track t ON t.id = track_id ORDER BY ts",
		`queue,main,binning,20,0,42,"0,2"`, "queue,main,render stage(3),20,0,0,", "GPU Log,,ERROR,0,0,,")
	expectRows(t, g.Bytes(), "SELECT name, value FROM counters", "gpufreq,500.0", "bus Frequency,9.0")
	expectRows(t, g.Bytes(), "SELECT gpu_id, machine_id FROM gpu_counter_track", "1,0")
}

func TestSleepsPartTheTimeAwake(t *testing.T) {
	const minimal = 481
	g := tracegen.New()
	main := g.Process(7, "app")
	main.Slice(10, 90, "work")
	for i, ts := range []int64{20, 30, 50, 50} {
		main.Event(ts, minimal, msg{}.Bool(1, i%2 == 0))
	}
	expectRows(t, g.Bytes(), "SELECT * FROM android_suspend_state", "10,10,awake,0", "20,10,suspended,0", "30,20,awake,0", "50,50,awake,0")
}

func TestWhatWentWrongInStarting(t *testing.T) {
	const ftraceStats, traceStats, serviceEvent, start, end, emptyPage = 34, 35, 69, 1, 2, 12
	g := tracegen.New()
	for range 2 {
		g.Raw(sequenced(5, 1).Sub(ftraceStats, msg{}.Int(1, start).Str(5, "no gfx").Str(6, "a/b").Str(7, "c/d")))
	}
	g.Packet(2, serviceEvent, msg{}.Sub(7, msg{}.Sub(1, msg{}.Str(1, "app").Str(2, "track_event"))))
	g.Packet(3, ftraceStats, msg{}.Int(1, end).Int(9, emptyPage))
	g.Packet(4, traceStats, msg{}.Sub(11, msg{}.Int(2, 900).Int(20, 0).Int(20, 70)))
	expectRows(t, g.Bytes(), `SELECT name, idx, value FROM stats WHERE name REGEXP 'filter|^ftrace_(abi|setup)' AND value > 0`,
		"filter_input_bytes,,900", "ftrace_abi_errors_skipped_zero_data_length,,1", "ftrace_setup_errors,,3", "traced_buf_bytes_filtered_out,1,70")
	expectRows(t, g.Bytes(), `SELECT key_type, replace(str_value, char(10), '; ') FROM metadata WHERE name REGEXP '^(slow|ftrace)'`,
		"multi,Ftrace event failed: c/d; Ftrace event unknown: a/b; Atrace failures: no gfx", "multi,app track_event")
	expectRows(t, g.Bytes(), "SELECT int_value FROM metadata WHERE name = 'trace_size_bytes'", fmt.Sprint(len(g.Bytes())))
}

func TestACPUProfileLeavesOutSamplesOfOtherEvents(t *testing.T) {
	const sample, pageFaults, cycles = 66, 2, 10
	for _, events := range [][]int64{{pageFaults, cycles}, {cycles, pageFaults}} {
		g := tracegen.New()
		for _, event := range events {
			stack := msg{}.Sub(6, msg{}.Int(1, 1)).Sub(7, msg{}.Int(1, 1).Int(2, 1))
			g.Raw(sequenced(20+event, 1).Int(13, 1).Sub(59, msg{}.Sub(12, msg{}.Sub(1, msg{}.Int(4, event)))).Sub(12, stack))
			g.Raw(sequenced(20+event, 100*event).Sub(sample, msg{}.Int(2, 7).Int(3, 7).Int(4, 1)))
		}
		expectRows(t, g.Bytes(), "SELECT ts FROM perf_sample", "200", "1000")
		expectRows(t, g.Bytes(), "SELECT ts FROM cpu_profiling_samples", "1000")
		expectRows(t, g.Bytes(), "SELECT self_count FROM cpu_profiling_summary_tree", "1")
	}
}
