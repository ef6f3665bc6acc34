package query

import (
	"testing"

	"github.com/capture/capture/internal/sim/tracegen"
)

type msg = tracegen.Msg

func TestArgumentsAndFlowsOfABinderCall(t *testing.T) {
	g := tracegen.New()
	g.Process(7, "app").Binder(100, 5e6, g.Process(9, "server"))
	expectRows(t, g.Bytes(), `SELECT EXTRACT_ARG(a.arg_set_id, 'destination process'), EXTRACT_ARG(a.arg_set_id, 'destination thread'), b.name
		FROM flow JOIN slice a ON a.id = slice_out JOIN slice b ON b.id = slice_in`, "9,9,binder reply")
	expectRows(t, g.Bytes(), "SELECT value_type, int_value, display_value FROM args WHERE key = 'reply transaction?'", "bool,0,false", "bool,1,true")
}

func TestFtraceEventsHaveTheirFields(t *testing.T) {
	const generic = 327
	g := tracegen.New()
	main := g.Process(7, "app")
	main.Run(100, 100, 0, tracegen.Sleeping)
	main.Rename(150, "renamed")
	main.Event(160, generic, msg{}.Str(1, "vendor_event").Sub(2, msg{}.Str(1, "level").Int(4, -2)))
	expectRows(t, g.Bytes(), `SELECT ts, e.name, tid, key, display_value FROM ftrace_event e JOIN thread USING (utid) JOIN args USING (arg_set_id)
		WHERE ts > 100 AND key IN ('newcomm', 'level', 'prev_state') ORDER BY ts`,
		"150,task_rename,7,newcomm,renamed", "160,vendor_event,7,level,-2", "200,sched_switch,7,prev_state,1")
}

func TestInterruptsAndBuffers(t *testing.T) {
	const softEntry, softExit, entry, exit, dmaHeap = 24, 25, 36, 37, 351
	g := tracegen.New()
	main := g.Process(7, "app")
	main.Event(10, entry, msg{}.Str(2, "touch"))
	main.Event(15, exit, nil)
	main.Event(20, softEntry, msg{}.Int(1, 1))
	main.Event(27, softExit, nil)
	main.Event(30, dmaHeap, msg{}.Int(1, 4).Int(2, 8192).Int(3, 8192))
	main.Event(39, dmaHeap, msg{}.Int(1, 4).Int(2, -8192))
	expectRows(t, g.Bytes(), "SELECT t.name, s.name, dur FROM slice s JOIN track t ON t.id = track_id ORDER BY ts",
		"Irq Cpu 0,IRQ (touch),5", "SoftIrq Cpu 0,TIMER,7", "mem.dma_buffer,8 kB,9")
	expectRows(t, g.Bytes(), "SELECT value FROM counters WHERE name = 'mem.dma_heap_change'", "8192.0", "-8192.0")
}

func TestFactsAboutTheTrace(t *testing.T) {
	expectRows(t, smallTrace(), "SELECT int_value, str_value FROM metadata WHERE name = 'android_sdk_version'", "34,")
	expectRows(t, smallTrace(), "SELECT cpu FROM cpu", "0", "1")
	g := tracegen.New()
	g.Stats(tracegen.BufferStats{}, tracegen.BufferStats{ChunksDiscarded: 3})
	expectRows(t, g.Bytes(), "SELECT idx, value FROM stats WHERE name = 'traced_buf_chunks_discarded'", "0,0", "1,3")
}

func TestPropertiesAndTimesByUID(t *testing.T) {
	const properties, uidTimes = 86, 119
	g := tracegen.New()
	g.Packet(5, properties, msg{}.Sub(1, msg{}.Str(1, "debug.tracing.battery_stats.wifi").Str(2, "1")).Sub(1, msg{}.Str(1, "other").Str(2, "1")))
	for i, ms := range []int64{100, 0, 0, 30} {
		g.Packet(10*int64(i+1), uidTimes, msg{}.Int(1, 1).Int(2, 10123).Int(3, ms))
	}
	expectRows(t, g.Bytes(), "SELECT track_name, value_name, dur FROM android_battery_stats_state", "battery_stats.wifi,on,-1")
	expectRows(t, g.Bytes(), "SELECT ts, value FROM counters WHERE name = 'CPU for UID 10123 CL0'", "10,100.0", "30,100.0", "40,130.0")
	expectRows(t, g.Bytes(), "SELECT max(value) FROM counters WHERE name = 'CPU for Apps CL0'", "30.0")
}

func TestNetworkPackets(t *testing.T) {
	const bundle = 92
	g := tracegen.New()
	g.Packages(tracegen.Package{Name: "com.example", UID: 10123})
	socket := msg{}.Int(1, 2).Str(2, "wlan0").Int(6, 6).Int(7, 2)
	g.Packet(100, bundle, msg{}.Sub(2, socket.Int(4, 1010123)).Int(5, 9).Int(6, 50).Int(7, 900))
	g.Packet(110, bundle, msg{}.Sub(2, socket.Int(4, 12332)).Int(3, 5).Int(4, 60))
	expectRows(t, g.Bytes(), "SELECT ts, dur, package_name, iface, direction, packet_count, packet_length, packet_tcp_flags FROM android_network_packets ORDER BY ts",
		"100,50,com.example,wlan0,Transmitted,9,900,.s......", "115,0,uid=12332,wlan0,Transmitted,1,60,.s......")
}

func TestJobs(t *testing.T) {
	const atoms, finished, started = 84, 0, 1
	g := tracegen.New()
	for i, state := range []int64{started, finished} {
		job := msg{}.Sub(1, msg{}.Int(1, 10123)).Str(2, "com.example/.Sync").Int(3, state).Int(4, 3).Int(6, 8).Bool(7, true)
		g.Packet(100+300*int64(i), atoms, msg{}.Sub(1, msg{}.Sub(8, job)))
	}
	server := g.Process(9, "system_server")
	server.Print(110, "G|9|JobScheduler|*job*<10123>com.example/.Sync#8|1")
	server.Print(390, "H|9|JobScheduler|1")
	expectRows(t, g.Bytes(), "SELECT dur, uid, job_id, package_name, has_charging_constraint, internal_stop_reason FROM android_job_scheduler_states",
		"300,10123,8,com.example,1,INTERNAL_STOP_REASON_TIMEOUT")
	expectRows(t, g.Bytes(), "SELECT dur, uid, job_id, package_name, job_service_name FROM android_job_scheduler_events", "280,10123,8,com.example,.Sync")
}

func TestTheNamesOfTracks(t *testing.T) {
	const descriptor, event, instant = 60, 11, 3
	g := tracegen.New()
	for _, name := range []string{"first", "second"} {
		g.Packet(1, descriptor, msg{}.Int(1, 1).Str(2, name))
		g.Packet(1, descriptor, msg{}.Int(1, 2).Str(2, name).Int(15, 2))
	}
	g.Packet(1, descriptor, msg{}.Int(1, 0))
	for uuid := range int64(3) {
		g.Packet(10+uuid, event, msg{}.Int(9, instant).Int(11, uuid).Str(23, "event"))
	}
	expectRows(t, g.Bytes(), "SELECT t.name FROM slice JOIN track t ON t.id = track_id ORDER BY ts", "event", "first", "second")
}

func TestAFailedFreezeEndsItsSuspend(t *testing.T) {
	const suspendResume, activate, deactivate = 113, 404, 405
	g := tracegen.New()
	main := g.Process(7, "system_server")
	step := func(ts int64, action string, begins bool) {
		main.Event(ts, suspendResume, msg{}.Str(1, action).Bool(3, begins))
	}
	step(10, "suspend_enter", true)
	step(20, "freeze_processes", true)
	step(25, "thaw_processes", true)
	step(29, "thaw_processes", false)
	step(30, "freeze_processes", false)
	step(50, "suspend_enter", true)
	step(55, "suspend_enter", true)
	step(60, "suspend_enter", false)
	main.Event(70, activate, msg{}.Str(1, "keys"))
	main.Event(75, deactivate, msg{}.Str(1, "keys"))
	expectRows(t, g.Bytes(), "SELECT name, dur, depth FROM slice ORDER BY ts",
		"suspend_enter(0),19,0", "freeze_processes(0),10,0", "thaw_processes(0),4,0", "suspend_enter(0),-1,0", "suspend_enter(0),5,1", "Wakelock(keys),5,0")
}

func TestKernelCallsAndMemoryEvents(t *testing.T) {
	const memoryEvent, entry, exit = 328, 437, 438
	g := tracegen.New()
	main := g.Process(7, "app")
	main.Event(10, entry, msg{}.Int(2, 0xab))
	main.Event(18, exit, msg{}.Int(3, 0xab))
	main.Event(20, memoryEvent, msg{}.Int(1, 4).Int(2, 5).Int(3, 8).Int(4, 1))
	expectRows(t, g.Bytes(), "SELECT t.name, s.name, dur FROM slice s JOIN thread_track t ON t.id = track_id", "Funcgraph,0xab,8")
	expectRows(t, g.Bytes(), "SELECT name, value FROM counter JOIN process_counter_track t ON t.id = track_id",
		"mem.mm.maj_flt.count,5.0", "mem.mm.maj_flt.max_lat,8.0", "mem.mm.maj_flt.avg_lat,4.0")
}

// sequenced writes a packet on a writer's own sequence.
func sequenced(sequence, ts int64) msg { return msg{}.Int(10, sequence).Int(8, ts) }

func TestInternedGPUCountersBelongToTheirWriter(t *testing.T) {
	g := tracegen.New()
	for gpu, name := range []string{"Vertices", "Pixels"} {
		writer, descriptor := int64(50+gpu), msg{}.Sub(1, msg{}.Int(1, 1).Str(2, name))
		g.Raw(sequenced(writer, 1).Int(13, 1).Sub(12, msg{}.Sub(47, msg{}.Int(1, 1).Sub(2, descriptor).Int(3, int64(gpu)))))
		for ts := range int64(2) {
			g.Raw(sequenced(writer, 10+ts).Sub(52, msg{}.Int(4, 1).Sub(2, msg{}.Int(1, 1).Int(2, writer))))
		}
	}
	expectRows(t, g.Bytes(), "SELECT name, gpu_id, value FROM counter JOIN gpu_counter_track t ON t.id = track_id WHERE ts = 10 ORDER BY 2", "Vertices,0,50.0", "Pixels,1,51.0")
}

func TestThreadTimeOfTrackEvents(t *testing.T) {
	const writer, threadTrack, clockTrack = 50, 1, 2
	g := tracegen.New()
	g.Raw(sequenced(writer, 1).Int(13, 1).Sub(60, msg{}.Int(1, threadTrack).Sub(4, msg{}.Int(1, 7).Int(2, 7))))
	g.Raw(sequenced(writer, 1).Sub(60, msg{}.Int(1, clockTrack).Int(5, threadTrack).Sub(8, msg{}.Int(1, 1).Int(4, 1000).Bool(5, true))))
	event := msg{}.Int(11, threadTrack)
	g.Raw(sequenced(writer, 10).Sub(11, event.Int(9, 1).Str(23, "counted").Int(31, clockTrack).Int(12, 5)))
	g.Raw(sequenced(writer, 20).Sub(11, event.Int(9, 2).Int(31, clockTrack).Int(12, 2)))
	g.Raw(sequenced(writer, 30).Sub(11, event.Int(9, 3).Str(23, "legacy").Int(17, 9)))
	g.Raw(sequenced(writer, 40).Sub(11, event.Int(9, 3).Str(23, "untimed")))
	expectRows(t, g.Bytes(), "SELECT name, thread_ts, thread_dur FROM slice", "counted,5000,2000", "legacy,9000,0", "untimed,,")
}

func TestListsAboutTheDevice(t *testing.T) {
	const cpuInfo, games, flags = 67, 83, 127
	g := tracegen.New()
	g.Packet(5, cpuInfo, msg{}.Sub(1, msg{}.Str(1, "big").Int(2, 300).Int(2, 2000)).Sub(1, msg{}.Str(1, "little").Int(2, 1000)))
	g.Packet(5, games, msg{}.Sub(1, msg{}.Str(1, "com.game").Int(3, 2).Sub(4, msg{}.Int(1, 2).Float(4, 60))))
	g.Packet(5, flags, msg{}.Sub(1, msg{}.Str(2, "fast").Str(3, "gfx").Str(5, "enabled").Int(7, 2).Int(8, 3)))
	expectRows(t, g.Bytes(), "SELECT processor, cluster_id, capacity, max(freq) FROM cpu JOIN cpu_freq USING (cpu) GROUP BY cpu", "big,1,,2000", "little,0,,1000")
	expectRows(t, g.Bytes(), "SELECT package_name, perf_mode_supported, perf_mode_fps, battery_mode_supported, battery_mode_fps FROM android_game_intervention_list", "com.game,1,60.0,0,")
	expectRows(t, g.Bytes(), "SELECT ts, package, name, value, permission, value_picked_from FROM android_aflags", "5,gfx,fast,enabled,read-write,local")
}

func TestJobsAreSplitByTheStateOfTheDevice(t *testing.T) {
	const atoms, job, started, finished = 84, 8, 1, 0
	g := tracegen.New()
	system := g.Process(7, "system_server")
	system.Counter(10, "BatteryStatus", 3)
	system.Counter(30, "ScreenState", 2)
	system.Counter(50, "BatteryStatus", 4)
	system.Instant(100, "end")
	for ts, state := range map[int64]int64{20: started, 70: finished} {
		g.Packet(ts, atoms, msg{}.Sub(1, msg{}.Sub(job, msg{}.Str(2, "com.example/.Sync").Int(3, state).Int(6, 4).Int(39, 1002))).Int(2, ts))
	}
	expectRows(t, g.Bytes(), "SELECT ts, dur, job_name, charging_state, screen_state, proc_state FROM android_job_scheduler_with_screen_charging_states ORDER BY ts",
		"20,10,com.example/.Sync_4,Discharging,Unknown,PROCESS_STATE_TOP", "30,20,com.example/.Sync_4,Discharging,Screen on,PROCESS_STATE_TOP",
		"50,20,com.example/.Sync_4,Not charging,Screen on,PROCESS_STATE_TOP")
	expectRows(t, smallTrace(), "SELECT short_charging_state, simple_screen_state FROM android_charging_states, android_screen_state", "unknown,unknown")
}

func TestTheClassTreeOfAHeap(t *testing.T) {
	g, h := tracegen.New(), &tracegen.Heap{}
	cache, entry := h.Class("Cache", 16, nil).Declare("first", "second"), h.Class("Entry", 24, nil)
	h.Root(h.New(cache).Set("first", h.New(entry)).Set("second", h.New(entry)))
	h.New(entry)
	g.HeapGraph(10, 7, h)
	expectRows(t, g.Bytes(), "SELECT name, root_type, self_count, cumulative_count, cumulative_size FROM android_heap_graph_class_summary_tree WHERE name IN ('Cache', 'Entry')",
		"Cache,ROOT_JNI_GLOBAL,1,3,64", "Entry,,2,2,48")
	expectRows(t, g.Bytes(), "SELECT field_type_name FROM heap_graph_reference WHERE field_name = 'Cache.first'", "java.lang.Object")
}

func TestAChainOfOneClassIsOneNode(t *testing.T) {
	g, h := tracegen.New(), &tracegen.Heap{}
	link := h.Class("Link", 16, nil)
	h.Root(h.New(link).Set("next", h.New(link).Set("next", h.New(link).Set("value", h.New(h.Class("Leaf", 8, nil))))))
	g.HeapGraph(10, 7, h)
	expectRows(t, g.Bytes(), `SELECT c.name, p.name, c.self_count FROM _heap_graph_class_tree c LEFT JOIN _heap_graph_class_tree p ON p.id = c.parent_id
		WHERE c.name IN ('Link', 'Leaf') ORDER BY c.id`, "Link,,3", "Leaf,Link,1")
}

func TestBuffersBelongToWhoAskedForThem(t *testing.T) {
	const transaction, received, dmaHeap = 50, 51, 351
	g := tracegen.New()
	app, allocator := g.Process(7, "app"), g.Process(9, "/vendor/bin/hw/android.hardware.graphics.allocator-service")
	app.Event(5, dmaHeap, msg{}.Int(1, 3).Int(2, -64))
	app.Event(10, transaction, msg{}.Int(1, 1).Int(3, 9))
	allocator.Event(11, received, msg{}.Int(1, 1))
	allocator.Event(12, dmaHeap, msg{}.Int(1, 4).Int(2, 4096))
	allocator.Event(13, transaction, msg{}.Int(1, 2).Int(3, 7).Int(4, 7).Int(5, 1))
	app.Event(14, received, msg{}.Int(1, 2))
	allocator.Event(20, dmaHeap, msg{}.Int(1, 5).Int(2, 512))
	allocator.Event(30, dmaHeap, msg{}.Int(1, 4).Int(2, -4096))
	expectRows(t, g.Bytes(), "SELECT ts, buf_size, inode, pid FROM android_dmabuf_allocs", "12,4096,4,7", "20,512,5,9", "30,-4096,4,7")
	expectRows(t, g.Bytes(), "SELECT value FROM android_memory_cumulative_dmabuf", "4096", "512", "0")
}

func TestRailsAndResidency(t *testing.T) {
	const rails, residency, ms = 40, 91, 1_000_000
	g := tracegen.New()
	g.Packet(3*ms, rails, msg{}.Sub(1, msg{}.Int(1, 0).Str(2, "VDD")).Sub(2, msg{}.Int(1, 0).Int(2, 2).Int(3, 50)))
	g.Packet(4*ms, residency, msg{}.Sub(1, msg{}.Int(1, 2).Int(2, 1).Str(3, "Modem").Str(4, "Up")).Sub(2, msg{}.Int(1, 2).Int(2, 1).Int(3, 30)))
	g.Packet(8*ms, residency, msg{}.Sub(2, msg{}.Int(1, 2).Int(2, 1).Int(3, 31)).Sub(2, msg{}.Int(1, 9).Int(3, 1)))
	expectRows(t, g.Bytes(), "SELECT ts, key, int_value FROM counter JOIN args USING (arg_set_id)", "2000000,packet_ts,3000000")
	expectRows(t, g.Bytes(), "SELECT entity_name, state_name, state_time_since_boot, state_time_ratio FROM android_entity_state_residency",
		"Modem,Up,30000000,0.25", "Modem,Up,31000000,")
}

func TestAGPUCounterIsOfTheGPUThatDeclaredIt(t *testing.T) {
	const counters, looksForward = 52, 2
	g := tracegen.New()
	g.Packet(1, counters, msg{}.Int(3, 2).Sub(1, msg{}.Sub(1, msg{}.Int(1, 6).Str(2, "Busy").Int(11, looksForward))))
	g.Packet(10, counters, msg{}.Sub(2, msg{}.Int(1, 6).Int(2, 40)))
	g.Packet(20, counters, msg{}.Int(3, 5).Sub(2, msg{}.Int(1, 6).Int(2, 70)))
	expectRows(t, g.Bytes(), "SELECT gpu_id, value FROM counter JOIN gpu_counter_track t ON t.id = track_id", "2,40.0", "2,70.0")
}
