package query

import (
	"testing"

	"github.com/capture/capture/internal/sim/tracegen"
)

func TestFramesKeepPerfettosFlaws(t *testing.T) {
	g := tracegen.New()
	draw := func(main *tracegen.Thread, id string, ts, dur int64) {
		main.Slice(ts, 10, "Choreographer#doFrame "+id)
		main.Thread(main.PID+1, "RenderThread").Slice(ts+10, dur-10, "DrawFrames "+id)
	}
	app, other := g.Process(100, "app"), g.Process(200, "other")
	draw(app, "1", 1000, 50)
	g.Frame(tracegen.Frame{PID: 100, Token: 1, Layer: "a", Start: 990, Dur: 70, Budget: 60, Jank: tracegen.JankApp})
	g.Frame(tracegen.Frame{PID: 100, Token: 1, Layer: "b", Start: 995, Dur: 90})
	draw(app, "2", 2000, 30) // has no timeline, so it takes the other process's times
	draw(other, "2", 1900, 80)
	g.Frame(tracegen.Frame{PID: 200, Token: 2, Layer: "c", Start: 1900, Dur: 99, Budget: 60})
	app.Slice(3000, 10, "Choreographer#doFrame 3") // never drawn
	expectRows(t, g.Bytes(), "SELECT frame_id, ts, dur, upid IS NULL, process_name FROM android_frames",
		"1,990,90,0,app", "2,1900,80,1,app", "2,1900,99,0,other")
	expectRows(t, g.Bytes(), "SELECT name, layer_name, jank_type, jank_tag FROM actual_frame_timeline_slice WHERE ts = 990",
		"1,a,App Deadline Missed,Self Jank")
	expectRows(t, g.Bytes(), "SELECT surface_frame_token, dur FROM expected_frame_timeline_slice", "1,60", "2,60")
}

func TestAnAppsFrameFlowsIntoTheDisplaysFrame(t *testing.T) {
	g := tracegen.New()
	g.Frame(tracegen.Frame{PID: 100, Token: 1, DisplayToken: 7, Layer: "a", Start: 1000, Dur: 70, Budget: 60})
	g.Frame(tracegen.Frame{PID: 200, Token: 2, DisplayToken: 7, Layer: "b", Start: 1010, Dur: 70})
	g.Frame(tracegen.Frame{PID: 200, Token: 3, DisplayToken: 8, Layer: "b", Start: 1090, Dur: 70})
	g.DisplayFrame(tracegen.Frame{PID: 50, Token: 7, Start: 1100, Dur: 20, Budget: 20})
	expectRows(t, g.Bytes(), flowNames, "1,7", "2,7")
	expectRows(t, g.Bytes(), "SELECT name, EXTRACT_ARG(arg_set_id, 'Is Buffer?') FROM actual_frame_timeline_slice WHERE ts > 1050", "3,Yes", "7,")
}

func TestFramesWithoutTimelineHaveARowForEachDraw(t *testing.T) {
	g := tracegen.New()
	app := g.Process(100, "app")
	render := app.Thread(101, "RenderThread")
	app.Slice(1000, 10, "Choreographer#doFrame")
	render.Slice(1010, 10, "DrawFrame")
	render.Slice(1030, 10, "DrawFrame")
	app.Slice(2000, 10, "Choreographer#doFrame")
	app.Slice(3000, 10, "Choreographer#doFrame 7")
	render.Slice(3010, 10, "DrawFrames 7")
	expectRows(t, g.Bytes(), "SELECT frame_id, ts, dur FROM android_frames", "1,1000,40", "2,1000,40")
}

func TestStartupWithoutResumeHasNoType(t *testing.T) {
	g := tracegen.New()
	g.System(tracegen.System{SDK: 25})
	g.Process(50, "system_server").Launch(1000, 9000, 25, "com.example", "cold")
	g.Process(100, "com.example").Slice(4000, 100, "bindApplication")
	expectRows(t, g.Bytes(), "SELECT package, startup_type, ts, dur, ts_end FROM android_startups", "com.example,,3000,7000,10000")
}

func TestMonitorContentionNeedsBothMethods(t *testing.T) {
	g := tracegen.New()
	main := g.Process(100, "app")
	main.Thread(101, "worker")
	const waiter = " waiters=2 blocking from void a.B.get()(B.java:9)"
	main.Slice(1000, 50, "monitor contention with owner worker (101) at int a.B.put(int, long)(B.java:5)"+waiter)
	main.Slice(1001, 48, "Lock contention on a monitor lock (owner tid: 101)")
	main.Slice(2000, 60, "monitor contention with owner worker (7) at int a.B.put()(B.java:5)"+waiter)
	main.Slice(3000, 70, "monitor contention with owner worker (101)"+waiter)
	main.Slice(3500, 75, "monitor contention with owner worker (101) at int a.B.put()(B.java:5) waiters=0 blocking from null(:0)")
	main.Slice(4000, 80, "Lock contention on a monitor lock (owner tid: 101)")
	expectRows(t, g.Bytes(), `SELECT dur, blocking_tid, blocking_thread_tid, blocking_thread_name, short_blocking_method, blocking_src,
		blocked_method, waiter_count, is_blocked_thread_main, binder_reply_id FROM android_monitor_contention`,
		"50,101,101,worker,a.B.put,B.java:5,void a.B.get(),2,1,", "60,7,,worker,a.B.put,B.java:5,void a.B.get(),2,1,")
}

func TestBinderTransactions(t *testing.T) {
	g := tracegen.New()
	app, server := g.Process(100, "app"), g.Process(50, "system_server").Thread(51, "binder:50_1")
	app.Binder(10000, 9000, server)
	server.Slice(12000, 500, "AIDL::java::IFoo::b::server")
	server.Slice(13000, 400, "AIDL::java::IFoo::a::server")
	server.BinderReceive(21000, app.BinderSend(20000, tracegen.BinderOneWay, server))
	app.BinderSend(30000, tracegen.BinderCall, server) // never arrives
	expectRows(t, g.Bytes(), `SELECT is_sync, is_main_thread, client_process, client_dur, server_thread, server_dur, aidl_name, aidl_dur
		FROM android_binder_txns`, "1,1,app,9000,binder:50_1,7000,AIDL::java::IFoo::a::server,400", "0,1,app,0,binder:50_1,0,,")
}

func TestCollectionsKeepPerfettosFlaws(t *testing.T) {
	g := tracegen.New()
	main := g.Process(100, "app")
	daemon := main.Thread(101, "HeapTaskDaemon")
	daemon.Slice(500, 100, "Explicit concurrent copying GC") // before the heap counter begins
	daemon.Slice(700, 1, "trim")
	main.Counter(900, "Heap size (KB)", 8000)
	daemon.Run(990, 50, 0, tracegen.Sleeping)
	daemon.Run(1060, 500, 0, tracegen.Sleeping)
	daemon.Slice(1000, 100, "Background young concurrent copying GC")
	main.Counter(1050, "Heap size (KB)", 9000)
	daemon.Slice(1200, 30, "Background concurrent copying GC") // is added to the one before
	daemon.Counter(1140, "Heap size (KB)", 3000)
	main.Slice(1300, 100, "work")
	main.Slice(1310, 50, "Alloc concurrent copying GC") // nested
	expectRows(t, g.Bytes(), `SELECT gc_type, gc_ts, gc_dur, gc_running_dur, gc_int_dur, min_heap_mb, max_heap_mb, reclaimed_mb, tid
		FROM android_garbage_collection_events`, "young,1000,130,110,20,3.0,9.0,6.0,101", "full,1200,30,30,0,,,,101")
}

func TestOverlappingCollectionsShareNoSampleOrState(t *testing.T) {
	g := tracegen.New()
	main := g.Process(100, "app")
	daemon := main.Thread(101, "HeapTaskDaemon")
	daemon.Slice(1000, 100, "Background young concurrent copying GC") // is taken to end at 1300
	daemon.Slice(1150, 200, "Background concurrent copying GC")
	main.Counter(900, "Heap size (KB)", 9000)
	main.Counter(1250, "Heap size (KB)", 5000)
	main.Counter(1320, "Heap size (KB)", 6000)
	main.Counter(1360, "Heap size (KB)", 2000)
	daemon.Run(990, 210, 0, tracegen.Sleeping)
	daemon.Run(1280, 500, 0, tracegen.Sleeping)
	expectRows(t, g.Bytes(), "SELECT gc_dur, gc_running_dur, min_heap_mb, max_heap_mb FROM android_garbage_collection_events",
		"300,220,5.0,9.0", "200,70,2.0,6.0")
}

func TestUnfinishedCollectionCountsItsOpenState(t *testing.T) {
	g := tracegen.New()
	main := g.Process(100, "app")
	daemon := main.Thread(101, "HeapTaskDaemon")
	main.Counter(900, "Heap size (KB)", 9000)
	daemon.Begin(1000, "Background concurrent mark compact GC")
	daemon.Run(990, 110, 0, tracegen.Sleeping)
	g.Switch(1200, 0, tracegen.Sleeping, daemon)
	main.Instant(1500, "last")
	expectRows(t, g.Bytes(), "SELECT gc_dur, gc_running_dur, max_heap_mb FROM android_garbage_collection_events", "500,99,")
}

func TestFramesTakeVendorsNamesAndTheEarliestDoFrame(t *testing.T) {
	g := tracegen.New()
	app := g.Process(100, "app")
	render, second := app.Thread(101, "RenderThread"), app.Thread(102, "ui")
	app.Slice(1000, 10, "Choreographer#doFrame 1,skipped=0")
	render.Slice(1010, 10, "DrawFrames 1")
	g.Frame(tracegen.Frame{PID: 100, Token: 1, Start: 990, Dur: 70, Budget: 60})
	second.Slice(1950, 5, "Choreographer#doFrame 2")
	app.Slice(2000, 10, "Choreographer#doFrame 2")
	app.Slice(2001, 5, "traversal")
	render.Slice(2010, 10, "DrawFrames 2")
	expectRows(t, g.Bytes(), "SELECT frame_id, ts, dur FROM android_frames", "1,990,70", "2,1950,70")
}

func TestStartupTypeComesFromEveryProcessOfThePackage(t *testing.T) {
	const name = "com.example.longer.name"
	g := tracegen.New()
	g.System(tracegen.System{SDK: 25})
	g.Process(50, "system_server").Launch(1000, 9000, 25, name, "cold")
	first, second := g.Process(100, name+":splash"), g.Process(200, name)
	g.ProcessTree(500)
	second.Rename(3500, name[len(name)-15:])
	first.Slice(3900, 10, "bindApplication")
	for i, main := range []*tracegen.Thread{first, second} {
		main.Slice(int64(4000+1000*i), 10, "activityStart")
		main.Slice(int64(4100+1000*i), 10, "activityResume")
	}
	expectRows(t, g.Bytes(), "SELECT startup_type FROM android_startups", "warm")
}
