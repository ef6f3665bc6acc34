package query

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/sim/tracegen"
)

func expectUnread(t *testing.T, g *tracegen.Trace, sql string, want ...string) {
	t.Helper()
	script, _ := Read("SQL", strings.NewReader(sql))
	loaded, err := ingest.Read(t.Context(), bytes.NewReader(g.Bytes()), script.Options())
	if err != nil {
		t.Fatal(err)
	}
	if got := script.Unread(loaded); !slices.Equal(got, want) {
		t.Errorf("%s: got %q, want %q", sql, got, want)
	}
}

func TestSkippedFtraceEventsWarnOnlyTheirTables(t *testing.T) {
	const ext4Sync, rename, fenceInit, devfreq = 43, 236, 414, 541
	g := tracegen.New()
	main := g.Process(7, "app")
	main.Event(10, devfreq, nil)
	main.Event(20, ext4Sync, msg{}.Int(1, 1))
	main.Event(30, fenceInit, nil)
	main.Event(40, rename, msg{}.Int(1, 7).Int(9, 1))
	expectUnread(t, g, "SELECT * FROM counter", "devfreq_frequency")
	expectUnread(t, g, "SELECT * FROM slice", "dma_fence_init")
	expectUnread(t, g, "SELECT * FROM instant", "dma_fence_init")
	expectUnread(t, g, "SELECT * FROM flow", "dma_fence_init")
	expectUnread(t, g, "SELECT * FROM thread_slice, process_counter_track, ftrace_event, sched, android_startups")
	expectUnread(t, g, "CREATE TABLE slice(a); SELECT * FROM slice")
	expectUnread(t, g, "SELECT EXTRACT_ARG(arg_set_id, 'dev') FROM ftrace_event", "fields of ext4_sync_file_enter", "fields of task_rename")
}

func TestWhatIsUnknownWarnsEveryTable(t *testing.T) {
	for want, write := range map[string]func(*tracegen.Trace){
		"field 777 of TracePacket":       func(g *tracegen.Trace) { g.Packet(1, 777, msg{}.Int(1, 1)) },
		"field 778 of TracePacket":       func(g *tracegen.Trace) { g.Raw(msg{}.Int(8, 1).Int(778, 1).Sub(2, nil)) },
		"field 30 of ftrace_events":      func(g *tracegen.Trace) { g.Raw(msg{}.Sub(1, msg{}.Int(1, 0).Int(30, 1))) },
		"ftrace events of unknown kinds": func(g *tracegen.Trace) { g.Process(7, "app").Event(1, 70000, nil) },
		"packets of other machines":      func(g *tracegen.Trace) { g.Raw(msg{}.Int(8, 1).Int(98, 5).Sub(2, nil)) },
		"field 779 of TracePacket": func(g *tracegen.Trace) {
			carrier := tracegen.Deflate(msg{}.Sub(1, msg{}.Int(8, 1).Sub(779, nil)))
			packet, _ := protowire.ConsumeBytes(carrier[1:])
			g.Raw(packet)
		},
	} {
		g := tracegen.New()
		g.Packet(1, 2, nil)
		write(g)
		for _, table := range []string{"slice", "thread", "sched", "counter", "heap_graph_class", "android_frames", "android_suspend_state"} {
			expectUnread(t, g, "SELECT * FROM "+table, want)
		}
		expectUnread(t, g, "SELECT 1")
	}
}

func TestSkippedFieldsOfMessagesThatAreRead(t *testing.T) {
	const processTree, sysStats, trackEvent, protoLog = 2, 7, 11, 104
	g := tracegen.New()
	g.Packet(1, sysStats, msg{}.Int(4, 1).Sub(13, nil).Int(60, 1).Sub(1, msg{}.Int(1, 999).Int(2, 1)))
	g.Packet(2, processTree, msg{}.Sub(2, msg{}.Int(1, 7).Int(3, 7).Int(4, 1)))
	g.Packet(3, trackEvent, msg{}.Int(9, 3).Str(23, "typed").Sub(2005, nil))
	g.Packet(4, protoLog, nil)
	expectUnread(t, g, "SELECT * FROM counters", "field 60 of sys_stats", "sys_stats.disk_stat", "unknown counters of meminfo")
	expectUnread(t, g, "SELECT * FROM thread", "nstid")
	expectUnread(t, g, "SELECT * FROM slice")
	expectUnread(t, g, "SELECT * FROM slice JOIN args USING (arg_set_id)", "typed arguments of track events that the trace does not describe")
}

func TestMadeUpFieldsAreBounded(t *testing.T) {
	g, stats := tracegen.New(), msg{}
	for number := range 50_000 {
		stats = stats.Int(protowire.Number(100+number), 1)
	}
	g.Packet(1, 7, stats)
	script, _ := Read("SQL", strings.NewReader("SELECT * FROM counter"))
	loaded, err := ingest.Read(t.Context(), bytes.NewReader(g.Bytes()), script.Options())
	if count := len(script.Unread(loaded)); err != nil || count == 0 || count > 500 {
		t.Errorf("%d names, %v", count, err)
	}
}

func TestTablesThatAreNeverWhole(t *testing.T) {
	const most = "the rows of stats and metadata other than those of the device, the session and its losses"
	g := tracegen.New()
	g.Config(msg{}.Int(3, 10).Int(999, 1))
	g.Meminfo(1, 4, 2, 3)
	g.Process(7, "app").Print(1, "N|7|lane|work")
	expectUnread(t, g, "SELECT * FROM stats WHERE severity = 'data_loss'", most)
	expectUnread(t, g, "SELECT * FROM stats WHERE name IN ('traced_buf_bytes_read', 'parse_trace_duration_ns')", "rows of stats or metadata named parse_trace_duration_ns")
	expectUnread(t, g, "SELECT * FROM metadata WHERE name = 'trace_trigger'")
	expectUnread(t, g, "SELECT * FROM metadata WHERE name = 'trace_config_pbtxt'", "settings that capture has no names for, in trace_config_pbtxt")
	expectUnread(t, g, "SELECT count(*) FROM args", "the arguments of tables that the SQL does not name")
	expectUnread(t, g, "SELECT EXTRACT_ARG(dimension_arg_set_id, 'key') FROM track", "the arguments of atrace_async_slice_for_track tracks")
	expectUnread(t, g, "SELECT description FROM stats WHERE name = 'traced_flushes_failed'", "the column description")
	expectUnread(t, g, "SELECT EXTRACT_ARG(dimension_arg_set_id, 'utid') FROM track WHERE type = 'thread_execution'")
	expectUnread(t, g, "SELECT * FROM perf_counter_track")
}

func TestArgumentsWarnOnlyWithTheirOwners(t *testing.T) {
	const labels, counterEvent = 8, 4
	g := tracegen.New()
	g.Packet(1, descriptorPacket, msg{}.Int(1, 2).Sub(8, nil))
	g.Packet(1, trackEventPacket, msg{}.Int(9, counterEvent).Int(11, 2).Int(30, 1).Sub(4, msg{}.Str(10, "a").Int(4, 1)))
	g.Packet(2, descriptorPacket, msg{}.Int(1, 1).Sub(3, msg{}.Int(1, 7).Str(labels, "tab")))
	expectUnread(t, g, "SELECT * FROM slice JOIN args USING (arg_set_id)")
	expectUnread(t, g, "SELECT * FROM counter, process")
	expectUnread(t, g, "SELECT EXTRACT_ARG(c.arg_set_id, 'a') FROM slice, counter c", "the arguments of track events' counters")
	expectUnread(t, g, "SELECT EXTRACT_ARG(arg_set_id, 'a') FROM process", "process_descriptor.hints")
}
