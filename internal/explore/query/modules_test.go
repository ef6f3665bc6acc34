package query

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capture/capture/internal/sim/tracegen"
)

func TestAllOfTheLibraryRuns(t *testing.T) {
	for _, name := range Modules() {
		expectRows(t, smallTrace(), "INCLUDE PERFETTO MODULE "+name+"; SELECT 1", "1")
	}
	entries, err := catalog(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range entries {
		call := map[bool]string{true: "(" + strings.Repeat("100, ", strings.Count(e.parameters, ",")) + "100)"}[e.parameters != ""]
		if len(e.columns) > 0 {
			expectRows(t, smallTrace(), "CREATE TABLE t AS SELECT * FROM "+e.name+call+"; SELECT 1", "1")
		} else if !strings.HasPrefix(e.parameters, "!") {
			expectRows(t, smallTrace(), "SELECT "+e.name+call+"; SELECT 1", "1")
		}
	}
}

func TestSlicesAndScheduling(t *testing.T) {
	data := smallTrace()
	expectRows(t, data, "SELECT thread_name, process_name, cpu FROM sched_with_thread_process WHERE ts = 1100", "worker,com.example,1")
	expectRows(t, data, "SELECT name, thread_name, process_name FROM thread_or_process_slice WHERE name IN ('download', 'never ends') ORDER BY ts",
		"download,,com.example", "never ends,worker,com.example")
	expectRows(t, data, "SELECT self_dur, cpu_time FROM slice_self_dur JOIN thread_slice_cpu_time USING (id) WHERE name = 'activityStart'", "600,600")
	expectRows(t, data, "SELECT state, dur FROM thread_slice_time_in_state WHERE name = 'activityStart' ORDER BY 1", "R,100", "Running,600", "S,200")
	expectRows(t, data, "SELECT millicycles, runtime, max_freq FROM cpu_cycles_per_process", "1080000,1300,1800000")
	expectRows(t, data, "SELECT millicycles, runtime FROM cpu_cycles_per_process_in_interval(1200, 100)", "180000,200")
	expectRows(t, data, "SELECT package_name, uid, user_id, version_code FROM android_process_metadata WHERE pid = 100", "com.example,10123,10,42")
}

func TestIntervals(t *testing.T) {
	const spans = "CREATE VIEW s AS SELECT column1 AS ts, column2 AS dur FROM (VALUES (0, 10), (5, 10), (17, 3), (40, -1)); "
	expectRows(t, smallTrace(), spans+"SELECT group_concat(ts || ':' || value, ' ') FROM intervals_overlap_count!(s, ts, dur)", "0:1 5:2 10:1 15:0 17:1 20:0 40:1")
	expectRows(t, smallTrace(), spans+"SELECT * FROM interval_merge_overlapping!((SELECT * FROM s WHERE dur > 0), 0)", "0,15", "17,3")
	expectRows(t, smallTrace(), spans+"SELECT * FROM interval_merge_overlapping!((SELECT * FROM s WHERE dur > 0), 2)", "0,20")
	expectRows(t, smallTrace(), spans+"SELECT * FROM interval_merge_overlapping_partitioned!((SELECT *, dur > 5 AS long, 'a' AS name FROM s WHERE dur > 0), (long, name))",
		"17,3,0,a", "0,15,1,a")
	expectRows(t, smallTrace(), `CREATE VIEW c AS SELECT column1 AS id, column1 AS ts, 0 AS track_id, column2 AS value FROM (VALUES (1, 5), (2, 5), (3, 5), (4, 5), (5, 8));
		SELECT ts, dur, delta_value FROM counter_leading_intervals!(c)`, "1,1,", "2,2,0.0", "4,1,0.0", "5,1995,3.0")
}

func TestWhatTheSystemDidToAnApp(t *testing.T) {
	g := tracegen.New()
	server, app := g.Process(9, "system_server"), g.Process(7, "com.example")
	server.Slice(100, 10, "Start proc: com.example")
	app.Slice(200, 50, "bindApplication")
	app.Slice(300, 40, "serviceCreate: CreateServiceData{token=1 className=com.example.Sync packageName=com.example}")
	app.RSS(310, 1, 4096)
	app.OOMScore(320, 905)
	server.Instant(390, "expired(1,7,10123,SERVICE_TIMEOUT,20000)")
	server.Counter(400, "ErrorId:com.example 7#id", 1)
	server.Counter(400, "Subject(for ErrorId id):executing service com.example/.Sync, waited", 1)
	g.Process(5, "lmkd").Slice(500, 5, "lmk,7,8,905")
	data := g.Bytes()
	expectRows(t, data, "SELECT reason, intent, bind_app_dur, total_dur FROM android_app_process_starts", "service,com.example.Sync,50,240")
	expectRows(t, data, "SELECT ts, bucket, anon_rss_and_swap FROM memory_oom_score_with_rss_and_swap_per_process WHERE ts < 400", "310,,4096", "320,cached,4096")
	expectRows(t, data, "SELECT pid, anr_type, component, timer_delay, anr_dur_ms FROM android_anrs", "7,EXECUTING_SERVICE,com.example/.Sync,10,20000")
	expectRows(t, data, "SELECT process_name, kill_reason, oom_score_adj FROM android_lmk_events", "com.example,LOW_MEM,905")
}

func TestInputAndTheBattery(t *testing.T) {
	const suspend = 113
	g := tracegen.New()
	dispatcher, app := g.Process(9, "system_server").Thread(10, "InputDispatcher"), g.Process(7, "com.example")
	const message = "Message(inputChannel=1a com.example/.Main, seq=0x5, type="
	dispatcher.Slice(100, 1, "send"+message+"MOTION)")
	app.Slice(130, 1, "receive"+message+"MOTION)")
	app.Slice(180, 1, "send"+message+"FINISHED)")
	dispatcher.Slice(190, 1, "receive"+message+"FINISHED)")
	dispatcher.Print(200, `N|9|battery_stats.job|-job=10123:"old"`)
	dispatcher.Print(210, `N|9|battery_stats.job|+job=10123:"new"`)
	app.Event(300, suspend, msg{}.Str(1, "syscore_resume").Int(3, 1))
	app.Event(900, suspend, msg{}.Str(1, "syscore_resume"))
	data := g.Bytes()
	expectRows(t, data, "SELECT dispatch_latency_dur, handling_latency_dur, total_latency_dur, normalized_event_channel FROM android_input_events", "30,50,90,com.example/.Main")
	expectRows(t, data, "SELECT ts, dur, safe_dur, str_value, int_value FROM android_battery_stats_event_slices ORDER BY ts", "100,100,100,old,10123", "210,-1,690,new,10123")
	expectRows(t, data, "SELECT ts, dur, power_state FROM android_suspend_state", "100,200,awake", "300,600,suspended")
}

func TestHeapsAndStacks(t *testing.T) {
	g, h := tracegen.New(), &tracegen.Heap{}
	node := h.Class("com.example.Node", 16, nil)
	h.Root(h.New(node).Set("next", h.New(node).Set("data", h.Bytes(100))))
	h.New(node)
	app := g.Process(7, "com.example")
	g.HeapGraph(100, 7, h)
	profiler := g.Profiler(100)
	profiler.Sample(10, app, tracegen.Stack{"main", "_Z4drawv"})
	profiler.Sample(20, app, tracegen.Stack{"main"})
	data := g.Bytes()
	expectRows(t, data, `SELECT obj_count, reachable_obj_count, dominated_obj_count, dominated_size_bytes FROM android_heap_graph_class_aggregation
		WHERE type_name = 'com.example.Node'`, "3,2,3,132")
	expectRows(t, data, `SELECT field_name, root_distance, depth FROM heap_graph_reference JOIN heap_graph_object o ON o.id = owned_id
		JOIN heap_graph_dominator_tree d ON d.id = o.id ORDER BY 2`, "com.example.Node.next,1,2", "com.example.Node.data,2,3")
	expectRows(t, data, "SELECT total_obj_count - reachable_obj_count, total_heap_size - reachable_heap_size FROM android_heap_graph_stats", "1,16")
	expectRows(t, data, "SELECT name, self_count, cumulative_count FROM cpu_profiling_summary_tree", "main,1,2", "draw(),1,1")
}

func TestSlicesByStackAndByFlow(t *testing.T) {
	g := tracegen.New()
	main := g.Process(7, "app")
	for i, outer := range []string{"a", "a", "b"} {
		ts := 100 * int64(i+1)
		main.Slice(ts, 50, outer)
		main.Slice(ts+1, 20, "inner")
	}
	main.Binder(305, 5, g.Process(9, "server"))
	const stack = "((SELECT stack_id FROM slice_with_stack_id WHERE ts = %d))"
	expectRows(t, g.Bytes(), "SELECT count(DISTINCT stack_id), count(DISTINCT parent_stack_id) FROM slice_with_stack_id WHERE name = 'inner'", "2,2")
	expectRows(t, g.Bytes(), "SELECT ts FROM ancestor_slice_by_stack"+fmt.Sprintf(stack, 101), "100", "101", "200", "201")
	expectRows(t, g.Bytes(), "SELECT name FROM descendant_slice_by_stack"+fmt.Sprintf(stack, 300), "b", "inner", "binder transaction")
	expectRows(t, g.Bytes(), `INCLUDE PERFETTO MODULE slices.flow;
		SELECT name, parent_node_id = root_node_id FROM _slice_following_flow!(slice) JOIN slice ON id = node_id ORDER BY ts, id`, "binder transaction,", "binder reply,1")
	expectRows(t, g.Bytes(), `SELECT name, (SELECT count() FROM following_flow(s.id)), (SELECT count() FROM preceding_flow(s.id)),
		(SELECT count() FROM directly_connected_flow(s.id)) FROM slice s WHERE name IN ('b', 'binder reply') ORDER BY 1`, "b,1,0,0", "binder reply,0,1,1")
}

func TestClustersAndTheirClocks(t *testing.T) {
	const sysStats, cpuInfo = 7, 67
	g, cpus := tracegen.New(), msg{}
	for _, capacity := range []int64{100, 100, 500, 1024} {
		cpus = cpus.Sub(1, msg{}.Int(3, capacity))
	}
	g.Packet(0, cpuInfo, cpus)
	for i, rate := range []int64{100, 300, 100} {
		idle := msg{}.Int(1, 0).Sub(2, msg{}.Str(1, "C1").Int(2, 250*int64(i)))
		g.Packet([]int64{0, 1e6, 4e6}[i], sysStats, msg{}.Sub(16, idle).Sub(10, msg{}.Str(1, "domain@0").Int(2, rate)).Sub(10, msg{}.Str(1, "other").Int(2, 1)))
	}
	expectRows(t, g.Bytes(), "SELECT cluster_type FROM android_cpu_cluster_mapping", "little", "little", "medium", "big")
	expectRows(t, g.Bytes(), "SELECT * FROM android_dvfs_counter_stats", "domain@0 Frequency,300.0,100.0,1000000,250.0")
	expectRows(t, g.Bytes(), "SELECT value, pct FROM android_dvfs_counter_residency", "100.0,25.0", "300.0,75.0")
	expectRows(t, g.Bytes(), "SELECT state, idle_percentage, time_slice FROM linux_cpu_idle_time_in_state_counters WHERE ts = 1e6", "C0,75.0,1000", "C1,25.0,1000")
}

func TestThreadLevelParallelism(t *testing.T) {
	g := tracegen.New()
	first, second := g.Process(7, "app"), g.Process(9, "server")
	first.Run(100, 100, 0, tracegen.Sleeping)
	first.Wake(120, second)
	second.Run(150, 100, 1, tracegen.Sleeping)
	expectRows(t, g.Bytes(), "SELECT ts, active_cpu_count FROM sched_active_cpu_count WHERE machine_id = 0", "100,1", "150,2", "200,1", "250,0")
	expectRows(t, g.Bytes(), "SELECT ts, runnable_thread_count FROM sched_runnable_thread_count", "120,1", "150,0")
}

func TestTimeInStatesAndLatency(t *testing.T) {
	data := smallTrace()
	const main = "(SELECT utid FROM thread WHERE tid = 100)"
	expectRows(t, data, "SELECT total_runtime, state, time_in_state, percentage_in_state FROM sched_time_in_state_for_thread WHERE utid = "+main,
		"999,R,100,10", "999,Running,700,70", "999,S,199,19")
	expectRows(t, data, "SELECT running, runnable, runnable_preempted, sleeping, other FROM sched_percentage_of_time_in_state WHERE utid = "+main, "70,10,,19,")
	expectRows(t, data, "SELECT state, dur FROM sched_time_in_state_for_thread_in_interval(1250, 280, "+main+")", "S,200", "Running,50", "R,30")
	expectRows(t, data, "SELECT state, cpu, dur FROM sched_time_in_state_and_cpu_for_thread_in_interval(1550, 200, "+main+")", "Running,0,150", "R,,50")
	expectRows(t, data, "SELECT * FROM sched_time_in_state_for_cpu_in_interval(1, 0, 1200)", "D,100")
	expectRows(t, data, "SELECT ts, latency_dur FROM sched_latency_for_running_interval JOIN sched ON id = sched_id", "1600,100")
}

func TestIdleCPUsAndDozingDevices(t *testing.T) {
	const cpuIdle, awake = 13, 1<<32 - 1
	g := tracegen.New()
	system := g.Process(7, "system_server")
	for i, state := range []int64{awake, 0, awake, 2, awake, 0} {
		system.Event(100*int64(i), cpuIdle, msg{}.Int(1, state).Int(2, 3))
	}
	system.Counter(200, "DozeLightState", 4)
	system.Counter(300, "DozeLightState", 2)
	system.Counter(800, "DozeDeepState", 9)
	system.Counter(700, "DozeDeepState", 3)
	expectRows(t, g.Bytes(), "SELECT ts, idle, cpu FROM cpu_idle_counters LIMIT 2", "0,-1,3", "100,0,3")
	expectRows(t, g.Bytes(), "SELECT * FROM cpu_idle_stats", "3,1,2,400,200,50.0", "3,3,1,100,100,12.5")
	expectRows(t, g.Bytes(), "SELECT ts, dur, light_idle_state FROM android_light_idle_state", "200,100,idle", "300,500,unmapped")
	expectRows(t, g.Bytes(), "SELECT deep_idle_state FROM android_deep_idle_state", "sensing", "unmapped")
}

func TestKinOfASlice(t *testing.T) {
	const inflate = "(SELECT min(id) FROM slice WHERE name = 'inflate')"
	expectRows(t, smallTrace(), "SELECT name FROM _slice_ancestor_and_self("+inflate+")", "inflate", "activityStart")
	expectRows(t, smallTrace(), "SELECT name FROM _slice_descendant_and_self("+inflate+")", "inflate", "café")
	expectRows(t, smallTrace(), "SELECT name FROM slice WHERE slice_is_ancestor(id, "+inflate+")", "activityStart")
}

func TestHowBusyAClusterWas(t *testing.T) {
	const snapshot, monotonic, boot = 6, 3, 6
	g := tracegen.New()
	main := g.Process(7, "app")
	main.Run(50, 100, 0, tracegen.Sleeping)
	main.Run(190, 100, 1, tracegen.Sleeping)
	expectRows(t, g.Bytes(), "SELECT * FROM android_cpu_cluster_utilization_in_interval(100, 100)", "unknown,2,60,0.3")
	for _, both := range [][2]int64{{1, 1}, {180, 155}} { // 25 ns of suspend
		ts, awake := both[0], both[1]
		g.Packet(ts, snapshot, msg{}.Sub(1, msg{}.Int(1, boot).Int(2, ts)).Sub(1, msg{}.Int(1, monotonic).Int(2, awake)))
	}
	expectRows(t, g.Bytes(), "SELECT * FROM android_cpu_cluster_utilization_in_interval(100, 100)", "unknown,2,60,0.4")
}

func TestTheGPUsClockAndMemory(t *testing.T) {
	g := tracegen.New()
	app := g.Process(7, "com.example")
	g.GPUFrequency(100, 300)
	app.GPUMemory(120, 4096)
	g.GPUFrequency(150, 800)
	app.GPUMemory(200, 8192)
	expectRows(t, g.Bytes(), "SELECT * FROM android_gpu_frequency", "100,50,0,300,,800", "150,50,0,800,300,")
	expectRows(t, g.Bytes(), "SELECT ts, dur, pid, gpu_memory FROM android_gpu_memory_per_process JOIN process USING (upid)", "120,80,7,4096", "200,0,7,8192")
}

func TestFrozenProcesses(t *testing.T) {
	g := tracegen.New()
	server := g.Process(9, "system_server")
	g.Process(7, "com.example:sync")
	for i, mark := range []string{
		"Freeze com.example:sync:7 -1", "Freeze gone:8 -1", "Unfreeze com.example:sync:7 29", "Freeze com.example:sync:7 -1",
		"Unfreeze com.example:sync:7 14", "Freeze com.example:sync:7 -1", "last",
	} {
		server.Instant(int64(100+10*i), mark)
	}
	expectRows(t, g.Bytes(), "SELECT pid, ts, dur, unfreeze_reason_int, unfreeze_reason_str FROM android_freezer_events",
		"7,100,20,29,component_disabled", "7,130,10,14,", "7,150,10,,")
}

func TestHowLongPacketsKeepARadioUp(t *testing.T) {
	const packets = `CREATE VIEW p(id, ts, dur, iface, packet_count, packet_length) AS
		VALUES (1, 0, 0, 'a', 1, 10), (2, 30, 40, 'a', 3, 20), (3, 50, 0, 'a', 1, 30), (4, 500, 0, 'a', 1, 40), (5, 40, 0, 'b', 2, 50); `
	expectRows(t, smallTrace(), packets+"SELECT * FROM android_network_uptime_spans!(p, (iface), 100)", "a,0,170,5,60", "a,500,100,1,40", "b,40,100,2,50")
	expectRows(t, smallTrace(), packets+"SELECT uptime_cost FROM android_network_uptime_cost!(p, (iface), 100) ORDER BY id", "100", "60", "10", "100", "100")
}

func TestTheNameOfAUID(t *testing.T) {
	g := tracegen.New()
	g.Process(7, "app").Instant(1, "mark")
	g.Packages(tracegen.Package{Name: "com.android.providers.notes", UID: 10050}, tracegen.Package{Name: "com.notes", UID: 10050},
		tracegen.Package{Name: "com.other", UID: 10060}, tracegen.Package{Name: "com.google.android.gms", UID: 10060}, tracegen.Package{Name: "nfc", UID: 1027})
	for uid, want := range map[string]string{
		"1110050": "com.notes", "10060": "com.google.android.gms", "0": "AID_ROOT", "1027": "AID_NFC", "1093": "AID_UPROBESTATS",
		"1094": "uid=1094", "999": "uid=999", "50001": "SHARED_GID", "99000": "ISOLATED_UID", "NULL": "none",
	} {
		expectRows(t, g.Bytes(), "SELECT ifnull(package_lookup("+uid+"), 'none')", want)
	}
}

func TestTheLastValueInAWindow(t *testing.T) {
	const rows = " FROM (VALUES (1, NULL), (2, 'a'), (3, NULL), (4, NULL), (5, 'b'))"
	expectRows(t, smallTrace(), "SELECT last_non_null(column2) OVER (ORDER BY column1), last_non_null(column2) OVER (ORDER BY column1 ROWS 1 PRECEDING)"+rows,
		",", "a,a", "a,a", "a,", "b,b")
}
