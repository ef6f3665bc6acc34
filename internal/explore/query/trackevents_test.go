package query

import (
	"math"
	"slices"
	"testing"

	"github.com/capture/capture/internal/sim/tracegen"
)

const (
	trackEventPacket, threadPacket, descriptorPacket = 11, 44, 60
	beginsSlice, endsSlice, isInstant                = 1, 2, 3
)

// legacyWriter returns a function that writes an event of the thread 8, in the process 7.
func legacyWriter(g *tracegen.Trace) func(ts int64, name string, phase byte, legacy, event msg) {
	g.Raw(sequenced(5, 0).Int(13, 1).Sub(threadPacket, msg{}.Int(1, 7).Int(2, 8).Int(7, 1).Int(8, 100)))
	return func(ts int64, name string, phase byte, legacy, event msg) {
		g.Raw(sequenced(5, ts).Sub(trackEventPacket, event.Str(22, "cat").Str(23, name).Sub(6, legacy.Int(2, int64(phase)))))
	}
}

const flowNames = "SELECT a.name, b.name FROM flow JOIN slice a ON a.id = slice_out JOIN slice b ON b.id = slice_in ORDER BY flow.id"

func TestFlowsThatAreEventsOfTheirOwn(t *testing.T) {
	g := tracegen.New()
	write := legacyWriter(g)
	within := func(ts int64, name string, phase byte, legacy msg) {
		write(ts, name, 'B', nil, nil)
		write(ts+1, "flow", phase, legacy.Int(6, 1), nil)
		write(ts+2, name, 'E', nil, nil)
	}
	within(10, "start", 's', nil)
	within(20, "step", 't', nil)
	within(30, "around", 'f', msg{}.Bool(12, true))
	within(40, "before", 'f', nil)
	write(50, "next", 'I', nil, nil)
	write(60, "later", 'I', nil, nil)
	expectRows(t, g.Bytes(), flowNames, "start,step", "step,around", "step,next")
}

func TestAFlowBoundToSlicesMayArriveTwice(t *testing.T) {
	const in, out, through = 1, 2, 3
	g := tracegen.New()
	write := legacyWriter(g)
	for i, direction := range []int64{through, out, in, in} {
		write(10*int64(i+1), "abcd"[i:i+1], 'I', msg{}.Int(8, 5).Int(13, direction), nil)
	}
	expectRows(t, g.Bytes(), flowNames, "b,c", "b,d")
}

func TestLegacyAsyncEvents(t *testing.T) {
	g := tracegen.New()
	write, id := legacyWriter(g), msg{}.Int(6, 3)[:2:2]
	write(10, "load", 'S', id, nil)
	write(12, "other", 'S', id, nil)
	write(15, "load", 'T', id, nil)
	write(20, "load", 'F', id, nil)
	write(30, "other", 'F', id, nil)
	expectRows(t, g.Bytes(), `SELECT t.name, dur, depth, EXTRACT_ARG(arg_set_id, 'legacy_event.phase'), EXTRACT_ARG(arg_set_id, 'legacy_trace_source_id'),
		(SELECT tid FROM thread WHERE utid = EXTRACT_ARG(slice.arg_set_id, 'legacy_event.passthrough_utid')) FROM slice JOIN track t ON t.id = track_id ORDER BY ts`,
		"load,10,0,S,3,8", "other,18,0,S,3,8", "load,0,1,T,3,8")
}

func TestLegacyOwnersAndCounters(t *testing.T) {
	const global, process = 1, 2
	g := tracegen.New()
	write := legacyWriter(g)
	write(10, "mine", 'I', nil, msg{}.Int(2, 2).Int(8, 5))
	write(20, "theirs", 'I', msg{}.Int(19, 9), nil)
	write(30, "process", 'I', msg{}.Int(14, process), nil)
	write(40, "all", 'I', msg{}.Int(14, global), nil)
	write(50, "thread_name", 'M', nil, msg{}.Sub(4, msg{}.Str(10, "name").Str(6, "worker")))
	expectRows(t, g.Bytes(), "SELECT name, tid, thread_name, pid FROM thread_or_process_slice ORDER BY ts", "mine,8,worker,7", "theirs,9,,7", "process,,,7")
	expectRows(t, g.Bytes(), "SELECT count(*) FROM slice", "4")
	expectRows(t, g.Bytes(), "SELECT name, value FROM counters", "thread_time,3000.0", "thread_instruction_count,105.0")
}

const sliceArguments = "SELECT key, display_value FROM slice JOIN args USING (arg_set_id) ORDER BY key"

func TestArgumentsOfABeginAndItsEndAreMerged(t *testing.T) {
	g := tracegen.New()
	annotation := func(name string, value msg) msg { return msg{}.Sub(4, value.Str(10, name)) }
	nested := msg{}.Sub(8, msg{}.Int(1, 1).Str(2, "list").Sub(3, msg{}.Int(1, 2).Sub(4, msg{}.Int(5, 1))))
	g.Packet(10, trackEventPacket, slices.Concat(msg{}.Int(9, beginsSlice), annotation("a", nested), annotation("b.c", msg{}.Int(4, 1))))
	g.Packet(20, trackEventPacket, slices.Concat(msg{}.Int(9, endsSlice),
		annotation("a", msg{}.Str(9, `{"list": [2.5, "x"], "ok": true}`)), annotation("b.c", msg{}.Int(4, 2)), annotation("cut", msg{}.Str(9, `{"a`))))
	expectRows(t, g.Bytes(), sliceArguments,
		"debug.a.list[0],1", "debug.a.list[1],2.5", "debug.a.list[2],x", "debug.a.ok,true", "debug.b_c,2", `debug.cut,"{""a"`)
}

func TestTypedArguments(t *testing.T) {
	const extensions, int32Type, stringType, messageType, enumType, repeated = 72, 5, 9, 11, 14, 3
	field := func(name string, number, kind int64) msg { return msg{}.Str(1, name).Int(3, number).Int(5, kind) }
	file := msg{}.Str(2, "app").
		Sub(4, msg{}.Str(1, "Job").Sub(2, field("tag", 1, stringType)).Sub(2, field("sizes", 2, int32Type).Int(4, repeated)).
			Sub(2, field("mode", 3, enumType).Str(6, ".app.Mode"))).
		Sub(5, msg{}.Str(1, "Mode").Sub(2, msg{}.Str(1, "FAST").Int(2, 1))).
		Sub(7, field("job", 9900, messageType).Str(2, ".perfetto.protos.TrackEvent").Str(6, ".app.Job"))
	g := tracegen.New()
	g.Raw(sequenced(5, 0).Int(13, 1).Sub(12, msg{}.Sub(4, msg{}.Int(1, 1).Str(2, "a.cc").Str(3, "Run").Int(4, 9))).Sub(extensions, msg{}.Sub(1, msg{}.Sub(1, file))))
	g.Raw(sequenced(5, 10).Sub(trackEventPacket, msg{}.Int(9, isInstant).Sub(5, msg{}.Int(1, 1)).
		Sub(9900, msg{}.Str(1, "sync").Int(2, -4).Sub(2, msg{5}).Int(3, 1))))
	expectRows(t, g.Bytes(), sliceArguments, "job.mode,FAST", "job.sizes[0],-4", "job.sizes[1],5", "job.tag,sync",
		"task.posted_from.file_name,a.cc", "task.posted_from.function_name,Run", "task.posted_from.line_number,9")
	expectUnread(t, g, sliceArguments)
}

func TestSiblingsOfOneNameShareTheirTracks(t *testing.T) {
	g := tracegen.New()
	g.Packet(1, descriptorPacket, msg{}.Int(1, 9).Str(2, "group").Str(14, "all of them"))
	for uuid := int64(1); uuid <= 3; uuid++ {
		g.Packet(1, descriptorPacket, msg{}.Int(1, uuid).Int(5, 9).Str(2, "work"))
		start := []int64{10, 15, 30}[uuid-1]
		g.Packet(start, trackEventPacket, msg{}.Int(9, beginsSlice).Int(11, uuid))
		g.Packet(start+10, trackEventPacket, msg{}.Int(9, endsSlice).Int(11, uuid))
	}
	expectRows(t, g.Bytes(), `SELECT dur, depth, t.type, EXTRACT_ARG(t.dimension_arg_set_id, 'track_compressor_idx'), EXTRACT_ARG(p.source_arg_set_id, 'description')
		FROM slice JOIN track t ON t.id = track_id JOIN track p ON p.id = t.parent_id ORDER BY ts`,
		"10,0,global_merged_track_event,0,all of them", "10,0,global_merged_track_event,1,all of them", "10,0,global_merged_track_event,0,all of them")
}

func TestADescriptorRepeatedAfterItsThreadEnded(t *testing.T) {
	const processFree = 240
	g := tracegen.New()
	g.Packet(10, descriptorPacket, msg{}.Int(1, 1).Sub(4, msg{}.Int(1, 7).Int(2, 8)))
	g.Idle(0).Event(20, processFree, msg{}.Int(2, 8))
	g.Packet(30, descriptorPacket, msg{}.Int(1, 1).Sub(4, msg{}.Int(1, 7).Int(2, 8).Str(5, "worker")))
	g.Packet(40, trackEventPacket, msg{}.Int(9, isInstant).Int(11, 1).Int(16, math.MinInt64/999))
	expectRows(t, g.Bytes(), "SELECT name, (SELECT count() FROM slice) FROM thread WHERE tid = 8", "worker,0")
}

func TestAThreadsDescriptorNamesItsSequencesWriter(t *testing.T) {
	const cleared, processScope = 1, 2
	g := tracegen.New()
	g.Raw(sequenced(5, 1).Int(13, cleared).Sub(descriptorPacket, msg{}.Int(1, 1).Sub(4, msg{}.Int(1, 7).Int(2, 8))))
	for _, pid := range []int64{7, 9} {
		g.Raw(sequenced(5, 1).Sub(descriptorPacket, msg{}.Int(1, pid).Sub(3, msg{}.Int(1, pid))))
	}
	for i, event := range []msg{
		msg{}.Int(9, isInstant), msg{}.Sub(6, msg{}.Int(2, 'I').Int(14, processScope)),
		msg{}.Int(9, isInstant).Int(11, 7), msg{}.Int(9, isInstant).Int(11, 9), msg{}.Int(9, isInstant).Int(11, 0),
	} {
		g.Raw(sequenced(5, int64(10+i)).Sub(trackEventPacket, event))
	}
	expectRows(t, g.Bytes(), `SELECT type, (SELECT tid FROM thread WHERE utid = EXTRACT_ARG(s.arg_set_id, 'legacy_event.passthrough_utid'))
		FROM slice s JOIN track t ON t.id = track_id ORDER BY ts`,
		"thread_execution,", "chrome_process_instant,8", "process_track_event,8", "process_track_event,", "global_merged_track_event,")
}

func TestMicrosecondsThatOverflowGiveNoTime(t *testing.T) {
	const most, delta, threadTime = math.MaxInt64 / 1000, 1, 17
	g := tracegen.New()
	for i, times := range [][]int64{{10, 5}, {-most, -7}, {most, 3, -most}, {20, 1 << 61, 1}, {1<<61 + 30, 1}} {
		writer := int64(20 + i)
		g.Raw(sequenced(writer, 0).Int(13, 1).Sub(threadPacket, msg{}.Int(1, 7).Int(2, writer).Int(6, times[0])))
		for _, step := range times[1:] {
			g.Raw(sequenced(writer, 0).Sub(trackEventPacket, msg{}.Int(delta, step).Int(9, isInstant).Str(23, "step")))
		}
	}
	write := legacyWriter(g)
	write(20_000, "too long", 'X', msg{}.Int(3, 1<<61+2), nil)
	write(30_000, "too busy", 'X', msg{}.Int(3, 2), msg{}.Int(threadTime, 1<<61+2))
	expectRows(t, g.Bytes(), "SELECT name, ts, dur, thread_ts FROM slice", "step,15000,0,", "too busy,30000,2000,")
	expectRows(t, g.Bytes(), "SELECT count() FROM counter", "0")
}
