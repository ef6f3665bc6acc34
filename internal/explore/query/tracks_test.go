package query

import (
	"testing"

	"github.com/capture/capture/internal/sim/tracegen"
)

func TestTheDimensionsOfCounters(t *testing.T) {
	const sysStats, processStats, battery, memoryEvent, clockRate = 7, 9, 38, 328, 16
	g := tracegen.New()
	main := g.Process(7, "app")
	g.Packet(1, battery, msg{}.Int(4, 5))
	g.Packet(2, battery, msg{}.Str(5, "spare.1").Int(3, 5))
	g.Packet(3, processStats, msg{}.Sub(1, msg{}.Int(1, 7).Int(4, 1).Int(18, 1)))
	g.Packet(4, sysStats, msg{}.Sub(16, msg{}.Int(1, 2).Sub(2, msg{}.Str(1, "WFI").Int(2, 9))))
	main.Event(5, memoryEvent, msg{}.Int(4, 1))
	main.Event(6, clockRate, msg{}.Str(1, "ddr bus").Int(2, 1))
	const sql = `SELECT type, name, group_concat(key || '=' || display_value, ' ' ORDER BY args.id) FROM track JOIN args ON arg_set_id = dimension_arg_set_id
		WHERE key != 'upid' AND name NOT GLOB '*_lat' GROUP BY track.id ORDER BY 1, 2`
	expectRows(t, g.Bytes(), sql,
		"battery_counter,batt.current.avg_ua,battery_name= counter_name=current.avg_ua",
		"battery_counter,batt.spare.1.current_ua,battery_name=spare.1 counter_name=current_ua",
		"clock_frequency,ddr bus Frequency,linux_device=ddr bus",
		"cpu_idle_state,cpuidle2.WFI,cpu=2 state=WFI",
		"mm_event,mem.mm.maj_flt.count,mm_event_type=maj_flt mm_event_metric=count",
		"process_memory,mem.rss.anon,process_memory_key=rss.anon",
		"smaps,mem.smaps.pss.anon,smaps_key=pss.anon")
	expectUnread(t, g, sql)
	expectUnread(t, g, "SELECT description FROM process_counter_track", "the column description")
}

func TestRailsAreListedBeforeTheirReadings(t *testing.T) {
	const rails = 40
	g := tracegen.New()
	g.Packet(1, rails, msg{}.Sub(1, msg{}.Int(1, 0).Str(2, "S4M_VDD_TPU").Str(3, "ml")).Sub(1, msg{}.Int(1, 1).Str(2, "ODD")))
	g.Process(7, "app").Counter(2, "power.level", 1)
	expectRows(t, g.Bytes(), "SELECT power_rail_name, raw_power_rail_name, friendly_name, subsystem_name FROM android_power_rails_metadata",
		"power.rails.tpu,S4M_VDD_TPU,tpu,ml", "power.ODD_uws,ODD,,")
	expectRows(t, g.Bytes(), "SELECT count() FROM android_power_rails_counters", "0")
}

func TestWhatTheProcessListSaysOfTheKernel(t *testing.T) {
	const tree, start, isKernel = 2, 7, 8
	g := tracegen.New()
	process := func(pid int64) msg { return msg{}.Int(1, pid).Str(3, "p") }
	g.Packet(1, tree, msg{}.Sub(1, process(2).Int(start, 0).Bool(isKernel, true)).Sub(1, process(3).Int(isKernel, 0)).Sub(1, process(4)))
	expectRows(t, g.Bytes(), "SELECT pid, start_ts, EXTRACT_ARG(arg_set_id, 'is_kthread') FROM process WHERE pid > 0", "2,0,1", "3,,0", "4,,")
	expectRows(t, g.Bytes(), "SELECT pid, display_value FROM process JOIN args USING (arg_set_id)", "2,true", "3,false")
}

func TestVulkansCallsAndNames(t *testing.T) {
	const stage, call, renderPass, framebuffer = 53, 65, 18, 24
	g := tracegen.New()
	g.Packet(1, call, msg{}.Sub(1, msg{}.Int(3, renderPass).Int(4, 40).Str(5, "shadows")))
	g.Packet(2, call, msg{}.Sub(1, msg{}.Int(3, framebuffer).Int(4, 41).Str(5, "unused")))
	g.Packet(3, call, msg{}.Sub(2, msg{}.Int(1, 4).Int(3, 8).Int(5, 70).Int(5, 71).Int(6, 9)))
	g.Packet(10, stage, msg{}.Int(1, 1).Int(2, 5).Int(8, 40).Int(9, 40).Int(10, 9).Int(12, 71))
	const sql = `SELECT name, dur, submission_id, command_buffer, EXTRACT_ARG(arg_set_id, 'command_buffers[1]'), render_pass_name, render_target_name
		FROM gpu_slice ORDER BY ts`
	expectRows(t, g.Bytes(), sql, "vkQueueSubmit,4,9,70,71,,", "render stage(0),5,9,71,,shadows,")
	expectUnread(t, g, sql)
}

func TestAGPUQueueMayBeNamedLate(t *testing.T) {
	const stage, queue, passInstance = 53, 3, 16
	g := tracegen.New()
	g.Packet(10, stage, msg{}.Int(1, 1).Int(2, 5).Int(passInstance, 9))
	g.Packet(20, stage, msg{}.Sub(7, msg{}.Sub(2, msg{}.Str(1, "blits").Str(2, "copies"))))
	g.Packet(30, stage, msg{}.Int(1, 2).Int(2, 5).Int(queue, -2))
	const sql = `SELECT t.name, description, hw_queue_id, EXTRACT_ARG(arg_set_id, 'correlation_id')
		FROM gpu_slice JOIN gpu_track t ON t.id = track_id ORDER BY ts`
	expectRows(t, g.Bytes(), sql, "blits,copies,0,rp:#9", "Unknown GPU Queue 4294967294,,4294967294,")
	expectUnread(t, g, sql)
}
