package perfetto

import (
	"strconv"

	"github.com/capture/capture/internal/model/trace"
)

func enqueueLogs(r *reader, p timedPacket) {
	const defaultPriority = 4 // info: lines of the events buffer have none
	var m message
	for entry := range each(p.payload, logLines) {
		m.reset(entry)
		ts, ok := r.clocks.convert(realtimeClock, m.int(lineTime))
		if !ok {
			continue
		}
		e := event{
			ts: ts, kind: logLine, tid: m.int32(lineTID), arg: m.int32(linePID),
			flag: uint8(m.uint(linePriority)), aux: uint16(m.uint(lineBuffer)),
		}
		if e.flag == 0 {
			e.flag = defaultPriority
		}
		tag := trace.NoString
		if r.builder.Wants(trace.LogTable) {
			e.name, tag = r.builder.InternBytes(logText(&m)), r.builder.InternBytes(m.bytes(lineTag))
		}
		r.push(valueExtension(ts, 0, tag), e)
	}
}

// logText returns a line's message, followed by its arguments as name=value.
func logText(line *message) []byte {
	text := line.bytes(lineMessage) // appending copies it, as it has no spare capacity
	for entry := range each(line.data, lineArgs) {
		arg := parse(entry)
		if !arg.has(logArgName) {
			continue
		}
		if len(text) > 0 {
			text = append(text, ' ')
		}
		text = append(append(text, arg.bytes(logArgName)...), '=')
		switch {
		case arg.has(logArgText):
			text = append(append(append(text, '"'), arg.bytes(logArgText)...), '"')
		case arg.has(logArgInt):
			text = strconv.AppendInt(text, arg.int(logArgInt), 10)
		case arg.has(logArgFloat):
			text = strconv.AppendFloat(text, float64(arg.float(logArgFloat)), 'f', 6, 32)
		}
	}
	return text
}

func applyLogLine(b *importer, e *event) {
	thread := trace.IdleThread
	if e.tid != 0 {
		thread = b.Tasks.ThreadIn(e.tid, e.arg).ID
	}
	b.Log(trace.Log{TS: e.ts, Thread: thread, Tag: b.extra.name, Message: e.name, Priority: e.flag, Buffer: uint8(e.aux)})
}
