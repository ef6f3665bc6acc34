package query

import (
	"testing"

	"github.com/capture/capture/internal/tracegen"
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
