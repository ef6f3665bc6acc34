package trace

import "strconv"

func (r *reader) enqueueLogs(payload []byte) {
	const defaultPriority = 4 // info: lines of the events buffer have none
	all := &r.trace.strings
	var m message
	for entry := range each(payload, 1) {
		m.reset(entry)
		ts, ok := r.clocks.convert(realtimeClock, m.int(5))
		if !ok {
			continue
		}
		e := event{ts: ts, kind: logLine, tid: m.int32(3), arg: m.int32(2), flag: uint8(m.uint(7)), aux: uint16(m.uint(1))}
		if e.flag == 0 {
			e.flag = defaultPriority
		}
		tag := NoString
		if r.builder.skip&LogTable == 0 {
			e.name, tag = all.internBytes(logText(&m)), all.internBytes(m.bytes(6))
		}
		r.push(valueExtension(ts, 0, tag), e)
	}
}

// logText returns a line's message, followed by its arguments as name=value.
func logText(line *message) []byte {
	text := line.bytes(8) // appending copies it, as it has no spare capacity
	for entry := range each(line.data, 9) {
		arg := parse(entry)
		if !arg.has(1) {
			continue
		}
		if len(text) > 0 {
			text = append(text, ' ')
		}
		text = append(append(text, arg.bytes(1)...), '=')
		switch {
		case arg.has(4):
			text = append(append(append(text, '"'), arg.bytes(4)...), '"')
		case arg.has(2):
			text = strconv.AppendInt(text, arg.int(2), 10)
		case arg.has(3):
			text = strconv.AppendFloat(text, float64(arg.float(3)), 'f', 6, 32)
		}
	}
	return text
}

func (b *builder) logLine(e *event) {
	thread := IdleThread
	if e.tid != 0 {
		thread = b.threadIn(e.tid, e.arg).id
	}
	b.touch(e.ts)
	if b.skip&LogTable == 0 {
		_, row := b.trace.Logs.add()
		*row = Log{TS: e.ts, Thread: thread, Tag: b.extra.name, Message: e.name, Priority: e.flag, Buffer: uint8(e.aux)}
	}
}
